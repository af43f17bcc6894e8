"""Reading a file and preparing its returns, beside a bare `pandas.read_csv`.

python benchmarks/reading.py
"""

import tempfile
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
from common import SEED, race, ragged_prices

from marketmodel.config.schema import Job
from marketmodel.pipeline import read_inputs
from marketmodel.prepare.sample import prepare

LIMIT = 3


def compare(label, file, prices):
    job = Job.model_validate({"data": {"index": "MKT", "files": [file.name]}})

    def ours():
        inputs = read_inputs(job, file.parent)
        return prepare(inputs.market, inputs.job, inputs.today)

    sample = ours()
    expected = np.log(prices[list(sample.roles.stocks)].resample("ME").last()).diff().iloc[1:]
    used = ~np.isnan(sample.stocks)
    assert used.mean() > 0.7
    np.testing.assert_allclose(sample.stocks[used], expected.to_numpy().T[used], atol=1e-12)
    mine, bare = race(ours, lambda: pd.read_csv(file))
    verdict = "met" if mine <= LIMIT * bare else "MISSED"
    times = f"ours {mine:.3f} s, read_csv {bare:.3f} s"
    print(f"{label}: {times}, {mine / bare:.2f} times (at most {LIMIT}: {verdict})")


if __name__ == "__main__":
    print("seed", SEED, "with pyarrow" if find_spec("pyarrow") else "without pyarrow")
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, "prices.csv")
        prices = ragged_prices(5000, 360)
        prices.to_csv(file)
        compare("wide, 5,000 by 360", file, prices)
        for count, periods, daily in ((6100, 360, False), (880, 2520, True)):
            prices = ragged_prices(count, periods, daily)
            long = prices.rename_axis(columns="Ticker").unstack().dropna().rename("Adj Close")
            long.to_csv(file)
            compare(f"long, {len(long):,} {'daily' if daily else 'monthly'} rows", file, prices)
