"""Reading files and preparing their returns, beside a bare `pandas.read_csv`. All data are made up.

python benchmarks/reading.py [tables] [dressed] [many] [headings] [wide] [wrds]
"""

import sys
import tempfile
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
from common import COMMAND, SEED, execute, peak_megabytes, race, ragged_prices, ragged_returns

import marketmodel as mm
from marketmodel.config.files import File
from marketmodel.config.job import Job
from marketmodel.core.worker import no_progress
from marketmodel.data.files import read_files
from marketmodel.data.inputs import read_inputs
from marketmodel.data.prepare.steps import prepare

WRDS_NEEDED = ["PERMNO", "date", "TICKER", "DLRET", "RET", "vwretd"]


def read(file):
    return read_files([File(path=file.name)], file.parent, no_progress)[0]


def read_and_prepare(file, index="MKT"):
    job = Job.model_validate({"data": {"index": index, "files": [file.name]}})
    inputs = read_inputs(job, file.parent)
    return prepare(inputs.market, inputs.job, inputs.today)


def check(panels, expected):
    found = pd.concat([pd.DataFrame(p.values.T, p.dates, p.names) for p in panels], axis=1)
    np.testing.assert_allclose(found[expected.columns], expected, rtol=1e-12, atol=1e-12)


def compare(label, ours, bare, limit=None, rounds=7, peer="read_csv"):
    mine, theirs = race(ours, bare, rounds=rounds)
    verdict = (
        f" (at most {limit}: {'met' if mine <= limit * theirs else 'MISSED'})" if limit else ""
    )
    times = f"ours {mine:.3f} s, {peer} {theirs:.3f} s"
    print(f"{label}: {times}, {mine / theirs:.2f} times{verdict}", flush=True)


def peak(function, file):
    return peak_megabytes(sys.executable, __file__, "--once", function, file)


def tables(folder):
    file = folder / "prices.csv"
    contestants = lambda: read_and_prepare(file), lambda: pd.read_csv(file)
    prices = ragged_prices(5000, 360)
    prices.to_csv(file)
    check(read(file), prices)
    compare("wide, 5,000 by 360, prepared", *contestants, 3)
    for count, periods, daily in ((6100, 360, False), (880, 2520, True)):
        prices = ragged_prices(count, periods, daily)
        long = prices.rename_axis(columns="Ticker").unstack().dropna().rename("Adj Close")
        long.to_csv(file)
        check(read(file), prices)
        label = f"long, {len(long):,} {'daily' if daily else 'monthly'} rows, prepared"
        compare(label, *contestants, 3)


def dressed(folder):
    file, prices = folder / "dressed.csv", ragged_prices(500, 2520, daily=True).round(2)
    prices.map("${:,.2f}".format, na_action="ignore").to_csv(file)
    check(read(file), prices)

    def by_hand():
        text = pd.read_csv(file, index_col=0, dtype=str)
        return text.apply(lambda column: column.str.replace("[$,]", "", regex=True).astype(float))

    compare("$1,234.50, 500 by 2,520, beside read_csv and replace", lambda: read(file), by_hand)


def many(folder):
    prices = ragged_prices(499, 1260, daily=True)
    for name, close in prices.items():
        bars = {field: (close * 1.01).round(6) for field in ("Open", "High", "Low", "Close")}
        table = pd.DataFrame(bars | {"Adj Close": close, "Volume": 1_200_000})
        table[close.notna()].to_csv(folder / f"{name}.csv")
    files = folder / "*.csv"
    check(read(files), prices)
    loop = lambda: [pd.read_csv(file) for file in folder.glob("*.csv")]  # noqa: E731
    compare("500 Yahoo files of five years, read", lambda: read(files), loop, 1)
    compare("the same, prepared", lambda: read_and_prepare(files), loop, 1.5)


def headings(folder):
    """Whole jobs on a file for each stock, headed by its name, beside the same data in one file."""
    for periods, frequency in ((360, "monthly"), (1260, "daily")):
        prices, home = ragged_prices(1999, periods, frequency == "daily"), folder / frequency
        (home / "each").mkdir(parents=True)
        prices.to_csv(home / "all.csv")
        for name, close in prices.items():
            close.dropna().to_csv(home / "each" / f"{name}.csv")
        check(read(home / "each/*.csv"), prices)
        configs = home / "many.toml", home / "one.toml"
        for config, files in zip(configs, ("each/*.csv", "all.csv"), strict=True):
            config.write_text(
                f'[data]\nindex = "MKT"\nfiles = ["{files}"]\nfrequency = "{frequency}"\n'
                '[report]\nformats = ["csv"]\n'
            )
        mm.run(configs[1])  # To warm it.
        for way, run in (("command", partial(execute, *COMMAND, "run")), ("mm.run", mm.run)):
            label = f"2,000 files of {periods:,} {frequency} returns, {way}"
            compare(label, *(partial(run, c) for c in configs), 1.5, rounds=3, peer="one file")


def wide(folder):
    file, prices = folder / "wide.csv", ragged_prices(3000, 5040, daily=True)
    prices.to_csv(file)
    check(read(file), prices)
    compare("wide, 3,000 by 5,040, read", lambda: read(file), lambda: pd.read_csv(file))
    print(f"  peak memory: ours {peak('read', file):.0f} MB, read_csv {peak('bare', file):.0f} MB")


def write_wrds(file, stocks=1120, days=5040):
    """CRSP's daily file with 60 columns, of which most are codes, dates and empty cells."""
    returns = np.expm1(ragged_returns(stocks, days, daily=True, gaps=0)).round(6)
    market = returns.pop("MKT")
    spare = ["11", "3", "3571", "03783310", "", "", "2019-12-31", "N", "A", "R", "", "", "14.5"]
    spare = (spare * 4)[:46]
    header = (
        "PERMNO,date,TICKER,COMNAM,{},DLRET,PRC,VOL,RET,SHROUT,vwretd,vwretx,ewretd,ewretx,sprtrn"
    )
    dates = returns.index.strftime("%Y-%m-%d")
    indexes = [",".join([f"{value:.6f}"] * 5) for value in market]
    with file.open("w") as out:
        print(header.format(",".join(f"ITEM{n}" for n in range(len(spare)))), file=out)
        for number, (name, series) in enumerate(returns.items()):
            company = f'"{name}, INC"' if number % 50 == 49 else f"{name} INC"
            middle, values = ",".join([name, company, *spare]), series.to_numpy()
            listed = np.flatnonzero(series.notna())
            out.writelines(
                f"{10000 + number},{dates[day]},{middle},,{20 + day / 64:.5f},{day * 37},"
                f"{'C' if day == listed[0] else format(values[day], '.6f')},51234,{indexes[day]}\n"
                for day in listed
            )
            returns.iloc[listed[0], number] = np.nan
    return pd.concat([returns, market.rename("vwretd")], axis=1)


def wrds(folder):
    file = folder / "wrds.csv"
    returns = write_wrds(file)
    check(read(file), returns)
    label = f"WRDS, {returns.count().sum():,} rows of 60 columns, prepared"
    needed = lambda: pd.read_csv(file, usecols=WRDS_NEEDED, na_values=["C"])  # noqa: E731
    compare(label, lambda: read_and_prepare(file, "vwretd"), needed, 2, rounds=3)
    megabytes = peak("crsp", file)
    verdict = "met" if megabytes < 1500 else "MISSED"
    print(f"  peak memory: {megabytes:.0f} MB (under 1,500: {verdict})")


if __name__ == "__main__":
    if sys.argv[1:2] == ["--once"]:
        once = {"read": read, "bare": pd.read_csv, "crsp": lambda f: read_and_prepare(f, "vwretd")}
        once[sys.argv[2]](Path(sys.argv[3]))
        sys.exit()
    print("seed", SEED, "with pyarrow" if find_spec("pyarrow") else "without pyarrow")
    for work in (tables, dressed, many, headings, wide, wrds):
        if work.__name__ in sys.argv or len(sys.argv) == 1:
            with tempfile.TemporaryDirectory() as scratch:
                work(Path(scratch))
