import re

import numpy as np
import pandas as pd
import pytest

from marketmodel.analyses.regression import infer, judge, widest
from marketmodel.records.regression import Finding, Method
from tests.helpers import make_prices


def page(outcome):
    return (outcome.folder / "report.html").read_text("utf-8").replace("&#39;", "'")


HTML = {"formats": ["html"], "detail": "all"}


@pytest.mark.parametrize(
    ("estimate", "errors", "finding"),
    [
        (2, (0.1, 0.2, 0.3), Finding.ABOVE),
        (0, (0.1, 0.2, 0.3), Finding.BELOW),
        (2, (0.1, 0.9, 0.3), Finding.UNSETTLED),
        (2, (0.9, 0.9, 0.3), Finding.UNSETTLED),
        (2, (0.1, np.nan, 0.3), Finding.ABOVE),  # An undefined test is no dissent.
        (2, (0.6, 0.9, 0.7), Finding.NOT_DISTINCT),
        (2, (0, 0, 0), Finding.UNTESTABLE),
    ],
)
def test_a_verdict_agrees_with_the_widest_interval(estimate, errors, finding):
    by_kind = {kind: np.array([[se]]) for kind, se in zip(Method().kinds, errors, strict=True)}
    tests = infer(np.array([[estimate]]), by_kind, np.array([60.0]), Method())
    verdict, headline = judge(tests, 1, Method()), widest(tests.values())
    assert verdict.finding == finding
    assert headline.se == np.nanmax(errors)
    if finding != Finding.UNTESTABLE:
        assert verdict.differs == (not headline.low < 1 < headline.high)


def test_the_words_and_the_interval_follow_the_headline(run):
    sample = {"source": "sample", "index": "^GSPC", "stocks": "XRX", "start": "2017-06"}
    outcome = run(data=sample, report=HTML)
    row = outcome.table.iloc[0]
    assert row["beta_low_robust"] < 1 < row["beta_low"]
    assert f"interval {row['beta_low_robust']:.2f} to {row['beta_high_robust']:.2f}" in page(
        outcome
    )
    assert (
        f"cannot tell this beta from 1 (p = {row['beta_one_p_robust']:.2f}), though a less cautious"
        in page(outcome)
    )
    assert "Sample data" in page(outcome)
    named = page(run(data=sample, model={"errors": "classical"}, report=HTML))
    assert f"interval {row['beta_low']:.2f} to {row['beta_high']:.2f}" in named
    assert "Beta is above 1: the stock has amplified" in named


@pytest.mark.parametrize(
    ("beta", "words"),
    [
        (2.5, "moved 2.5.% the same way.*Beta is above 1: the stock has amplified"),
        (0.3, "moved 0.3.% the same way.*Beta is below 1: the stock has damped"),
        (-0.5, "moved 0.4.% the other way.*Beta is below 1: the stock has not followed"),
    ],
)
def test_the_sentence_about_beta_points_the_right_way(run, prices, beta, words):
    noise = (prices["BOLT"] / 100) ** 0.02
    made = prices.assign(ACME=(prices["MKT"] / 100) ** beta * noise)
    assert re.search(words, page(run(made, data={"stocks": "ACME"}, report=HTML)))


@pytest.mark.parametrize("adjusted", [True, None])
def test_underperformed_needs_prices_known_to_hold_dividends(run, prices, adjusted):
    prices["ACME"] *= 0.96 ** np.arange(len(prices))
    outcome = run(
        prices,
        entry={"adjusted": True} if adjusted else {},
        data={"stocks": "ACME", "index_includes_dividends": True},
        model={"returns": "simple", "risk_free": 0.02},
        report=HTML,
    )
    assert ("ACME underperformed" in page(outcome)) == bool(adjusted)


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
    significant = outcome.table[outcome.table["alpha_p_robust"] < 0.05]
    assert len(significant) > 0
    assert "Luck alone makes 5% of stocks look that way, or about 10 here" in page(outcome)
    assert "having tried 200 stocks, and none passes it" in page(outcome)


def test_what_holds_by_construction_is_not_called_a_test(run):
    random = np.random.default_rng(0)
    x = random.normal(0, 0.04, 200)
    returns = pd.DataFrame(
        {"ACME": x + random.normal(size=200) * x, "MKT": x}, make_prices(200, start="2000").index
    )
    text = page(run(returns, entry={"holds": "returns"}, report=HTML))
    assert text.count("By construction") == 2
    assert 'variance is constant</td><td class="rejected">' in text
