import numpy as np
import pandas as pd
import pytest

from marketmodel.report import words
from tests.helpers import make_prices


def page(outcome):
    return (outcome.folder / "report.html").read_text("utf-8").replace("&#39;", "'")


HTML = {"formats": ["html"], "detail": "all"}


@pytest.mark.parametrize(
    ("p_values", "outcome"),
    [
        ((0.01, 0.02, 0.04), "differs"),
        ((0.01, 0.2, 0.04), "split"),
        ((0.2, 0.2, 0.04), "split"),
        ((0.01, np.nan, 0.01), "split"),
        ((0.06, 0.2, 0.3), "same"),
        ((np.nan,) * 3, "untestable"),
    ],
)
def test_a_claim_needs_every_kind_of_error(p_values, outcome):
    kinds = dict(zip(("classical", "hc3", "hac"), p_values, strict=True))
    assert words.verdict(kinds, "classical", 0.95).outcome == outcome


def test_a_split_verdict_is_said_aloud(run):
    sample = {"source": "sample", "index": "^GSPC", "stocks": "XRX", "start": "2017-06"}
    outcome = run(data=sample, report=HTML)
    assert outcome.table["beta_one_p"].item() < 0.05 < outcome.table["beta_one_p_robust"].item()
    assert "Whether this beta differs from 1 is unsettled" in page(outcome)
    assert "Sample data" in page(outcome)


@pytest.mark.parametrize("lacking", [None, "returns", "risk_free", "dividends"])
def test_outperformed_needs_simple_excess_returns_and_dividends(run, prices, lacking):
    prices["ACME"] *= 1.04 ** np.arange(len(prices))
    model = {k: v for k, v in {"returns": "simple", "risk_free": 0.02}.items() if k != lacking}
    data = {"stocks": "ACME", "index_includes_dividends": lacking != "dividends"}
    text = page(run(prices, data=data, model=model, report=HTML))
    assert ("outperformed" in text) == (lacking is None)
    assert ("Jensen" in text) == (lacking != "risk_free")
    assert ("volatility drag" in text) == (lacking == "returns")
    assert ("In simple returns it is" in text) == (lacking == "returns")


def test_many_stocks_are_weighed_against_chance(run):
    outcome = run(make_prices(stocks=[f"S{n}" for n in range(200)]), report={"formats": ["html"]})
    assert "chance alone would give 10 of 200" in page(outcome)
    assert outcome.result.summary["alphas_after_fdr"] == 0


def test_what_holds_by_construction_is_not_called_a_test(run):
    random = np.random.default_rng(0)
    x = random.normal(0, 0.04, 200)
    returns = pd.DataFrame(
        {"ACME": x + random.normal(size=200) * x, "MKT": x}, make_prices(200, start="2000").index
    )
    text = page(run(returns, entry={"holds": "returns"}, report=HTML))
    assert text.count("By construction") == 2
    assert 'variance is constant</td><td class="rejected">' in text
