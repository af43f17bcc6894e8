"""Time and memory at ten times the size, and how fast a market's page opens.

python benchmarks/growth.py
"""

import shutil
import tempfile
import tracemalloc
from functools import partial
from pathlib import Path

from common import (
    COMMAND,
    SEED,
    execute,
    peak_megabytes,
    race,
    ragged_prices,
    ragged_returns,
    seconds,
)
from playwright.sync_api import sync_playwright

import marketmodel as mm

CONFIG = '[data]\nindex = "MKT"\nfiles = ["p.csv"]\n[report]\nformats = ["html", "csv"]\n'


def job(count, folder):
    ragged_prices(count, 360).to_csv(folder / "p.csv")
    (folder / "job.toml").write_text(CONFIG)
    command = [*COMMAND, "run", folder / "job.toml", "--out", folder / "out"]
    memory, (time,) = peak_megabytes(*command), race(lambda: execute(*command), rounds=3)
    page = folder / "out/report.html"
    with sync_playwright() as playwright:
        options = {
            "executable_path": shutil.which("chromium"),
            "args": ["--disable-background-networking"],
        }
        tab = playwright.chromium.launch(**options).new_page(offline=True)
        opening = seconds(lambda: (tab.goto(page.as_uri()), tab.screenshot()))
    print(
        f"page for {count:,} stocks: {page.stat().st_size / 1e6:.1f} MB, opens in {opening:.2f} s"
    )
    return time, memory


def library(call, count):
    returns = ragged_returns(count, 5040, daily=True)
    stocks, index = returns.iloc[:, :-1], returns["MKT"]
    (time,) = race(lambda: call(stocks, index), rounds=5)
    tracemalloc.start()
    call(stocks, index)
    memory = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    return time, memory


def show(work, small, large):
    print(
        f"{work}: {small[0]:.2f} to {large[0]:.2f} s ({large[0] / small[0]:.1f} times), "
        f"{small[1]:.0f} to {large[1]:.0f} MB ({large[1] / small[1]:.1f} times)"
    )


if __name__ == "__main__":
    print("seed", SEED)
    with tempfile.TemporaryDirectory() as scratch:
        show("job, 5,000 to 50,000 stocks", *(job(n, Path(scratch)) for n in (5000, 50_000)))
    show("fit, 3,000 to 30,000 stocks", *(library(mm.fit, n) for n in (3000, 30_000)))
    # It returns four numbers for each stock and day, so 30,000 stocks would take 5 GB.
    rolling = partial(mm.rolling, window=252)
    show("rolling, 1,000 to 10,000 stocks", *(library(rolling, n) for n in (1000, 10_000)))
