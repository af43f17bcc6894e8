"""The sources as sentences, which an event study lists, say what run's table says."""

from marketmodel.data.sources import source_lines
from tests.helpers import make_prices


def lines_of(outcome):
    return source_lines(outcome.result.returns, outcome.result.job.data, {}, [])


def test_series_read_the_same_way_share_a_line_and_corrections_are_spelt_out(run):
    prices = make_prices(stocks=["A", "B"])
    month = str(prices.index[5])[:7]
    lines = lines_of(run(prices, data={"exclude": [month]}, report={"formats": ["csv"]}))
    said = [text for label, text in lines if label == "Prices"]
    assert [text.partition(":")[0] for text in said] == ["MKT", "A and B"]
    assert all(f", {len(prices)} rows read, " in text for text in said)
    assert lines[-1] == ("Set in the config", f"{month} excluded.")


def test_many_stocks_from_one_file_share_a_line(run):
    prices = make_prices(stocks=[f"S{number}" for number in range(31)])
    lines = lines_of(run(prices, report={"formats": ["csv"]}))
    _, stocks = (text for label, text in lines if label == "Prices")
    assert stocks.startswith("S0, S1, S2, S3, S4, S5, S6, S7 and 23 more: ")
    assert "rows read" not in stocks
