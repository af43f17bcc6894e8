"""How often each event-study test rejects on real prices, with no effect and with one.

    python benchmarks/event_size.py INDEX FILE... [--draws 4000] [--seed N]

The files are wide CSVs of daily adjusted prices. The figures in docs/events.md are for
PyPortfolioOpt's stock_prices.csv and spy_prices.csv, with the index SPY.
"""

import argparse
from typing import NamedTuple

import numpy as np
import pandas as pd
from common import SEED

import marketmodel as mm

ESTIMATION, WINDOW = (-250, -11), (-1, 1)
HONEST = (3.5, 7.0)
CORRELATION = 0.10


class Design(NamedTuple):
    spread: int | None = None  # Days over which the events are drawn; None for the whole history.
    doubled: bool = False
    common: bool = False
    effect: float = 0.0


DESIGNS = {
    "random dates": Design(),
    "doubled variance": Design(doubled=True),
    "one date": Design(spread=1),
    "one date, correlated": Design(spread=1, common=True),
    "five days, correlated": Design(spread=5, common=True),
    "power at 1%": Design(effect=0.01),
    "power at 2%": Design(effect=0.02),
}


def draw(y, market, design, random):
    """Returns with the design's changes, and one event for each stock that has the days for it."""
    days, count = y.shape
    first, stop = -ESTIMATION[0], days - WINDOW[1] - 5
    day0 = random.integers(first, stop, count)
    if design.spread:
        day0 = day0[0] + random.integers(0, design.spread, count)
    y, factor, listed = y.copy(), random.normal(size=days), []
    for stock, day in enumerate(day0):
        before = slice(day + ESTIMATION[0], day + ESTIMATION[1] + 1)
        during = slice(day + WINDOW[0], day + WINDOW[1] + 1)
        if np.isnan(y[before.start : during.stop, stock]).any():
            continue
        line = np.polyfit(market[before], y[before, stock], 1)
        abnormal = y[:, stock] - np.polyval(line, market)
        if design.doubled:
            y[during, stock] += (np.sqrt(2) - 1) * abnormal[during]
        if design.common:
            y[:, stock] += factor * abnormal[before].std() * np.sqrt(1 / (1 - CORRELATION) - 1)
        y[day, stock] += design.effect
        listed.append((stock, day))
    return y, listed


def rejections(returns, index, design, draws, random):
    stocks, market = returns.drop(columns=index), returns[index]
    found, covered, sizes = [], [], []
    for _ in range(draws):
        y, listed = draw(stocks.to_numpy(), market.to_numpy(), design, random)
        events = [(stocks.columns[stock], stocks.index[day]) for stock, day in listed]
        changed = pd.DataFrame(y, stocks.index, stocks.columns)
        study = mm.event_study(changed, market, events, estimation=ESTIMATION, windows=[WINDOW])
        found.append(study.tests.set_index("test")["p"] < 0.05)
        covered.append(
            study.summary["caar_low"][0] <= design.effect <= study.summary["caar_high"][0]
        )
        sizes.append(len(events))
    others = {"the interval misses": 100 - 100 * np.mean(covered), "events a draw": np.mean(sizes)}
    return pd.concat([100 * pd.DataFrame(found).mean(), pd.Series(others)])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("index")
    parser.add_argument("files", nargs="+")
    parser.add_argument("--draws", type=int, default=4000)
    parser.add_argument("--seed", type=int, default=SEED)
    options = parser.parse_args()
    print("seed", options.seed)
    tables = [pd.read_csv(file, index_col=0, parse_dates=True) for file in options.files]
    prices = pd.concat(tables, axis=1, join="inner").dropna(subset=options.index)
    returns = np.log(prices).diff().iloc[1:]
    random = np.random.default_rng(options.seed)
    table = pd.DataFrame(
        {
            name: rejections(returns, options.index, design, options.draws, random)
            for name, design in DESIGNS.items()
        }
    )
    print(table.round(1).to_string())
    size = table.loc["kp_overlap", [name for name, design in DESIGNS.items() if not design.effect]]
    verdict = "met" if size.between(*HONEST).all() else "MISSED"
    print(f"kp_overlap rejects {size.min():.1f}% to {size.max():.1f}% (target {HONEST}: {verdict})")
