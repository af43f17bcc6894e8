"""Ragged synthetic markets, and side-by-side timing."""

import secrets
import subprocess
import sys
import time
from contextlib import suppress
from statistics import median

import numpy as np
import pandas as pd
import psutil

SEED = secrets.randbelow(10**6)  # New on every run, so that nothing is tuned to one data set.
COMMAND = [sys.executable, "-m", "marketmodel"]


def ragged_returns(stocks, periods, daily=False, gaps=0.005):
    """Log returns with late listings, delistings and gaps; the index is the last column, MKT."""
    random = np.random.default_rng(SEED)
    scale = 0.01 if daily else 0.04
    market = random.normal(scale / 8, scale, periods)
    values = np.empty((stocks + 1, periods))
    position = np.arange(periods)
    for row in values[:-1]:
        row[:] = random.normal(1, 0.4) * market + random.normal(0, 1.7 * scale, periods)
        if stocks > 1:
            first = random.integers(-periods, periods * 0.4)
            last = random.integers(periods * 0.7, periods * 2)
            row[(position < first) | (position > last) | (random.random(periods) < gaps)] = np.nan
    values[-1] = market
    dates = pd.date_range(end="2025-12-31", periods=periods, freq="B" if daily else "ME")
    names = [f"S{number:05}" for number in range(stocks)] + ["MKT"]
    return pd.DataFrame(values.T, dates.rename("Date"), names, copy=False)


def ragged_prices(stocks, periods, daily=False):
    returns = ragged_returns(stocks, periods + 1, daily)
    logs = np.nancumsum(returns.to_numpy(), axis=0) + returns.to_numpy() * 0
    return pd.DataFrame((1000 * np.exp(logs)).round(4), returns.index, returns.columns)


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def race(*contestants, rounds=7):
    """Each one's median time. They take turns, so that a slow spell hits all alike."""
    times = [[seconds(work) for work in contestants] for _ in range(rounds)]
    return [median(column) for column in zip(*times, strict=True)]


def execute(*command):
    subprocess.run(list(map(str, command)), check=True, capture_output=True)


def peak_megabytes(*command):
    """The peak memory of a command and its children, with shared pages counted once (Linux)."""
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process, peak = psutil.Popen(list(map(str, command)), **quiet), 0
    while process.poll() is None:
        with suppress(psutil.Error):
            family = [member.memory_full_info() for member in (process, *process.children(True))]
            shared = max(member.rss - member.uss for member in family)
            peak = max(peak, shared + sum(member.uss for member in family))
        time.sleep(0.005)
    return peak / 1e6


def report(work, ours, peer, target, extra=""):
    verdict = "met" if peer / ours >= target else "MISSED"
    print(
        f"{work}: ours {ours:.3g} s, peer {peer:.3g} s, {peer / ours:.2f} times as fast "
        f"(target {target:.2g}: {verdict}){extra}",
        flush=True,
    )
