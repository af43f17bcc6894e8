from contextlib import suppress
from pathlib import Path

import numpy as np
import openpyxl
import pytest

import marketmodel as mm
from marketmodel.core.text import digest
from marketmodel.data.reader.columns import Columns
from marketmodel.valuation.analysis import PeerValuation
from marketmodel.valuation.peers.table import read_peers
from marketmodel.valuation.settings import PeersEntry
from tests.helpers import make_prices, true_beta

PLAIN = "stock,market_cap,debt,cash,tax_rate\nACME,2000,500,250,0.21\nBOLT,800,1200,,0.255\n"


def read(text, **keys):
    Path("peers.csv").write_text(text, "utf-8")
    return read_peers(Path("peers.csv"), PeersEntry(path="peers.csv", **keys))


def figures(companies):
    return {name: (c.ratio, c.tax_rate, round(c.cash_share, 9)) for name, c in companies.items()}


@pytest.mark.parametrize(
    "text",
    [
        PLAIN,
        "Peer group\n\nCompany,Ticker,Market Cap ($m),Total Debt ($m),Cash & Equivalents,Tax Rate\n"
        'Acme Inc,ACME,"$2,000.0",$500,$250,21%\nBolt,BOLT,$800,"$1,200.0",-,25.5%\n\n'
        "Median,,1400,850,,23%\n,Average,1400,850,,\nSource: made up,,,,,\n",
        "Symbol;Mkt cap (bn);Debt (m);Cash (m);Tax (%)\nACME;2,0;500;250;21\nBOLT;0,8;1.200;0;25,5",
        "ticker,mcap,debt,cash,tax %\nACME,2B,500M,0.25bn,0.21\nBOLT,800m,1.2B,0,0.255\n",
        "stock,market cap,D/E,cash,tax\nACME,2000,0.25x,250,21%\nBOLT,800,150%,,0.255\n",
        "stock,mcap,D/E (%),debt,cash,tax\nACME,2000,25,500,250,21%\nBOLT,800,150,1200,,25.5%",
    ],
)
def test_a_peers_file_as_analysts_keep_it(text):
    assert figures(read(text)[0]) == {"ACME": (0.25, 0.21, 0.1), "BOLT": (1.5, 0.255, 0)}


def test_cells_formatted_as_percentages_hold_fractions():
    book = openpyxl.Workbook()
    for row in (["Ticker", "D/E (%)", "Tax rate (%)"], ["A", 4.5, 0.21], [7203, 3.5, 0.3]):
        book.active.append(row)
    for cell in ("B2", "B3", "C2", "C3"):
        book.active[cell].number_format = "0.0%"
    book.save("peers.xlsx")
    companies = read_peers(Path("peers.xlsx"), PeersEntry(path="peers.xlsx"))[0]
    assert figures(companies) == {"A": (4.5, 0.21, 0), "7203": (3.5, 0.3, 0)}


def test_net_debt_does_not_count_the_cash_twice():
    companies, file, _ = read("stock,market cap,net debt,cash,tax\nLOW,100,(20),30,21%\n")
    assert figures(companies) == {"LOW": (-0.2, 0.21, 0)}
    assert file.unused_columns == ("cash",)


@pytest.mark.parametrize(
    "heading",
    [
        *("Debt (net)", "Total debt [Net]", "Debt, net", "NetDebt", "Net borrowings", "NIBD"),
        *("Debt (net of cash)", "Debt less cash", "Debt (ex-cash)", "Debt (excl. cash)"),
        *("Debt (net, $m)", "Debt ($m) (net)", "Net debt / (cash)", "Total net debt"),
        *("Financial debt (after cash)", "Debt (debt - cash)", "Net interest-bearing debt"),
    ],
)
def test_every_spelling_of_net_debt_goes_without_the_cash(heading):
    companies = read(f'stock,market cap,"{heading}",cash,tax\nA,100,20,30,21%\nB,100,-5,9,0\n')[0]
    assert figures(companies) == {"A": (0.2, 0.21, 0), "B": (-0.05, 0, 0)}


@pytest.mark.parametrize("gross", ["Debt (gross)", "Debt (net of issuance costs)", "Borrowings"])
def test_gross_debt_is_preferred_to_net_debt_beside_it(gross):
    text = f"stock,market cap,Debt (net),{gross},Cash (net),Cash,tax\nA,100,10,25,-10,15,0\n"
    assert figures(read(text)[0]) == {"A": (0.25, 0, 0.12)}


def test_a_ratio_of_gross_debt_cannot_be_below_0():
    with pytest.raises(mm.ConfigError, match=r"-0.4 for A is below 0.*Net D/E"):
        read("stock,Total debt/equity,tax\nA,-0.4,0\n")
    assert read("stock,Net D/E,tax\nA,-0.4,0\n")[0]["A"].ratio == -0.4


def test_debt_below_0_is_refused_in_the_config_and_net_debt_replays(run, prices):
    company = {"market_cap": 100, "debt": -20, "tax_rate": 0}
    with pytest.raises(mm.ConfigError, match="For net cash"):
        run(prices, valuation={"companies": {"ACME": company}})
    Path("peers.csv").write_text("stock,market cap,net debt,tax\nACME,100,-20,0\n")
    outcome = run(prices, valuation={"peers": "peers.csv"})
    again = mm.run(outcome.folder / "replay.toml", "again")
    assert again.table["beta_unlevered"]["ACME"] == pytest.approx(true_beta(prices) / 0.8)


@pytest.mark.parametrize(
    ("headings", "cells"),
    [
        ("mcap,debt", "MXN 175bn,USD 7.5bn"),
        ("mcap,debt", "€200,$50"),
        ("mcap,debt", "C$200,US$50"),
        ("mcap,debt", "200 SEK,50 NOK"),
        ("mcap,debt", "GBp 20000,£50"),
        ("mcap,debt,cash", "€200,€50,£5"),
        ("mcap (MXN m),debt", "200,USD 50"),
        ("mcap (MXNm),debt ($m)", "200,50"),
        ("mcap (TWD m),debt (usd m)", "200,50"),
        ("mcap (local),debt (USD)", "200,50"),
        ("mcap,debt (USD),Currency", "200,50,MXN"),
        ("mcap,debt,currency,financialCurrency", "200,50,USD,TWD"),
    ],
)
def test_two_currencies_in_a_row_are_refused(headings, cells):
    with pytest.raises(mm.ConfigError, match="different currencies"):
        read(f"stock,{headings},tax\nA,{cells},21%\n")


@pytest.mark.parametrize(
    ("headings", "cells"),
    [
        ("mcap,debt", "MXN 200bn,MXN 50bn"),
        ("mcap,debt", "€200,EUR 50"),
        ("mcap,debt,cash", "US$200,$50,€0"),
        ("mcap (CAD m),debt", "200,$50"),
        ("mcap (EURbn),debt (M€)", "0.2,50"),
        ("mcap (USD),debt (USD),Currency", "200,50,MXN"),
        ("mcap,debt,Currency", "$200,50,AUD"),
    ],
)
def test_one_currency_may_be_written_in_several_ways(headings, cells):
    assert read(f"stock,{headings},tax\nA,{cells},21%\n")[0]["A"].ratio == 0.25


def test_a_percent_heading_over_small_ratios_is_settled_by_a_key():
    text = "stock,D/E %,tax\nA,0.5,21%\nB,2,21%\n"
    with pytest.raises(mm.ConfigError, match=r"0.5 could be 0.5% or 50%.*percent = true"):
        read(text)
    assert read(text, percent=True)[0]["B"].ratio == 0.02


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("800", "0", r"row 3, column B \(market_cap\): 0 for BOLT should be greater than 0"),
        ("0.21", "21", r"row 2, column E \(tax_rate\): 21 for ACME .* write 0.21 for 21%"),
        ("0.255", "", r"row 3, column E \(tax_rate\) is empty for BOLT"),
        ("1200", "", "row 3: BOLT needs debt_to_equity, or market_cap and debt"),
        ("1200", "lots", r'row 3, column C \(debt\): cannot read "lots"'),
        ("1200", "1200000", "row 3: BOLT has a D/E of 1500.*one unit"),
        ("250", "#REF!", r'row 2, column D \(cash\): "#REF!" is not a number'),
        ("market_cap", "Equity value (book)", "at market value"),
        ("2000", "2B", r"row 2, column C \(debt\): 500 has no unit"),
        ("250", "2500", "row 2: ACME has cash of 1 times"),
        ("500", "-500", r"row 2, column C \(debt\): -500 for ACME is below 0.*Net debt"),
        ("500", "(500)", "ACME is below 0"),
        ("250", "-250", r"column D \(cash\): -250 for ACME should be greater than or equal to 0"),
        ("2000,500", "-2000,-500", "ACME is below 0"),
        ("2000", "-2000", "-2000 for ACME should be greater than 0"),
        ("BOLT", "acme", "row 3.*acme is also in row 2"),
        ("BOLT", "", r"row 3, column A \(stock\) is empty"),
        ("debt,", "owed,", 'needs a column "debt_to_equity", or both'),
        ("cash", "d/e", "row 2.*250 for ACME should be a ratio"),
        ("cap,debt", "cap (USD),debt (EUR)", "different currencies"),
        ("cap,debt", "cap (bn),debt (m)", "different units"),
    ],
)
def test_a_mistake_names_its_row_and_fix(old, new, message):
    with pytest.raises(mm.ConfigError, match=message):
        read(PLAIN.replace(old, new, 1))


def test_a_book_ratio_beside_market_amounts_is_refused():
    with pytest.raises(mm.ConfigError, match=r"debt_to_equity of 1.9, but .* is 0.25"):
        read("stock,market cap,debt,d/e,tax\nA,2000,500,1.9,21%\n")


def test_the_peers_join_the_run_on_their_own_indexes_and_replay(run):
    prices = make_prices(stocks=["ACME", "BOLT", "IPC", "OTHER"])
    Path("peers.csv").write_text("stock,d/e,tax,index\nacme,2500%,0,\nBOLT,100%,0,ipc\n")
    valuation, report = {"peers": "peers.csv"}, {"formats": ["csv", "html"]}
    outcome = run(prices, data={"stocks": ["OTHER"]}, valuation=valuation, report=report)
    assert outcome.table["index"].to_dict() == {"OTHER": "MKT", "ACME": "MKT", "BOLT": "IPC"}
    local = true_beta(prices.assign(MKT=prices["IPC"]), "BOLT")
    assert outcome.table["beta_unlevered"].tolist() == pytest.approx(
        [np.nan, true_beta(prices) / 26, local / 2], nan_ok=True
    )
    again = mm.run(outcome.folder / "replay.toml", "again")
    for name in ("valuation.csv", "report.html"):
        assert (again.folder / name).read_bytes() == (outcome.folder / name).read_bytes()


@pytest.mark.parametrize("data", [{}, {"stocks": ["ACME"]}])
def test_a_peer_with_no_prices_names_its_row(run, prices, data):
    Path("peers.csv").write_text(PLAIN.replace("BOLT", "BOLD"))
    with pytest.raises(mm.ConfigError, match=r'BOLD \(peers.csv, row 3\) has no prices.*"BOLT"'):
        run(prices, data=data, valuation={"peers": "peers.csv"})


@pytest.mark.parametrize("companies", [{}, {"CORP": {"debt_to_equity": 1, "tax_rate": 0.2}}])
def test_the_memo_cites_the_config_only_if_it_has_peers(run, companies):
    Path("peers.csv").write_text(PLAIN.replace("BOLT", "BRK.B"))
    prices = make_prices(stocks=["ACME", "BRK-B", "CORP"])
    valuation = {"peers": "peers.csv", "companies": companies}
    outcome = run(prices, valuation=valuation, report={"formats": ["html"]})
    page = (outcome.folder / "report.html").read_text("utf-8")
    assert ("…) and the config." in page) == bool(companies)


def test_the_config_may_not_contradict_the_file(run, prices):
    Path("peers.csv").write_text(PLAIN)
    companies = {"bolt": {"debt_to_equity": 1, "tax_rate": 0.2}}
    with pytest.raises(mm.ConfigError, match=r"bolt has other figures in peers\.csv, row 3"):
        run(prices, valuation={"peers": "peers.csv", "companies": companies})


def test_peers_are_downloaded_though_no_stock_is_listed(yahoo, config):
    prices = make_prices(3000, "B", start="2009-06")
    for name in prices:
        yahoo.list(name, prices[name])
    Path("peers.csv").write_text(PLAIN)
    data = {"start": "2016-01", "end": "2020-10"}
    outcome = mm.run(config(data=data, valuation={"peers": "peers.csv"}))
    assert outcome.table.index.tolist() == ["ACME", "BOLT"]
    assert [w.mean.peers for w in outcome.result.of(PeerValuation).study.windows] == [2] * 9


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        (
            "Clave,Valor,Bonos,Rentas\nACME,2000,400,100\nBOLT,800,1200,\n",
            {"columns": {"stock": "Clave", "market_cap": "B", "debt": ["Bonos", 4]}},
        ),
        (
            "Ticker,Mkt cap ($bn),LT debt ($bn),Leases ($m),Tax\n"
            "ACME,2,0.4,100,9%\nBOLT,0.8,1.2,-,0\n",
            {"columns": {"debt": ["LT debt ($bn)", "Leases ($m)"]}},
        ),
        (
            "ACME,2B,0.3B,200M\nBOLT,800M,1B,200M\n",
            {"header_row": 0, "columns": {"stock": 1, "market_cap": 2, "debt": ["C", "D"]}},
        ),
        (
            "Ticker,D/E,Market ratio\nACME,3,0.25\nBOLT,4,1.5\n",
            {"columns": {"debt_to_equity": "C"}},
        ),
        (
            "Ticker,mcap,Net debt,Cash\nACME,2000,500,90\nBOLT,800,1200,90\n",
            {"columns": {"debt": "Net debt"}},
        ),
        ("Ticker,Gearing (%)\nACME,20\nBOLT,60\n", {}),
        ("Ticker,D,D/(D+E)\nACME,7,20%\nBOLT,9,60%\n", {}),
        ("Ticker,D/E\nLarge caps,\nACME,0.25\nEurope,\nBOLT,1.5\nPeers average,0.9\n", {}),
        ("Ticker,D/E,Year\nACME,0.25,founded\nBOLT,1.5,\n", {}),
        ("Emisora;Capitalización;Deuda total\nACME;2000;500\nBOLT;800;1200\nPromedio;1;2\n", {}),
    ],
)
def test_the_entry_names_columns_and_one_tax_rate(text, keys):
    companies = read(text, tax_rate="25%", **keys)[0]
    expected = {"ACME": (0.25, 0.25, 0), "BOLT": (1.5, 0.25, 0)}
    assert figures(companies) == {name: pytest.approx(own) for name, own in expected.items()}


@pytest.mark.parametrize(
    ("text", "columns", "message"),
    [
        ("stock,mcap,a,b\nA,9,1,n/a", {"debt": ["a", "b"]}, '"n/a" is not a number'),
        ("stock,mcap,a,b\nA,9,3,-1", {"debt": ["a", "b"]}, "-1 for A is below 0"),
        ("stock,mcap,a (EUR),b (USD)\nA,9,3,1", {"debt": ["C", "D"]}, "different currencies"),
        ("stock,a,b\nA,1,2", {"gearing": ["a", "b"]}, "only amounts can be added up"),
        ("stock,mcap,ST debt,LT debt\nA,9,3,1", None, r'debt = \["ST debt", "LT debt"\]'),
        ("stock,gearing\nA,120%", None, "For debt over equity, use debt_to_equity"),
        ("stock,date,d/e\nA,2020,1\nA,2020-12-31,2", None, "A is also in row 2"),
        ("stock,date,d/e\nA,2020,1\nA,,2", None, "is empty, and A has several rows"),
    ],
)
def test_named_columns_and_dated_rows_are_checked(text, columns, message):
    with pytest.raises(mm.ConfigError, match=message):
        read(text, tax_rate="25%", columns=columns)


def test_a_row_may_be_dated_by_its_year_quarter_or_month():
    days = ["2018", "FY2019", "Q1 2020", "2020Q2", "2020-09", "31/12/2020"]
    rows = read("stock,date,d/e,tax\n" + "".join(f"A,{day},1,0\n" for day in days))[0]["A"]
    assert [row.date for row in rows] == [
        *("2018-12-31", "2019-12-31", "2020-03-31", "2020-06-30", "2020-09-30", "2020-12-31")
    ]


@pytest.mark.parametrize(
    "name", ["Acme Inc. (NYSE:ACME)", "LSE:ACME", "ACME US Equity", "Acme (ACME)"]
)
def test_a_vendor_s_name_gives_a_ticker_that_is_listed(run, prices, name):
    Path("peers.csv").write_text(f"Company,D/E,Tax\n{name},1,0\n")
    outcome = run(prices, data={"stocks": ["ACME"]}, valuation={"peers": "peers.csv"})
    assert outcome.table["beta_unlevered"].tolist() == pytest.approx([true_beta(prices) / 2])
    outcome = run(prices.rename(columns={"ACME": name}), valuation={"peers": "peers.csv"})
    assert outcome.table.index.tolist() == [name]


def test_peers_in_several_currencies_need_one_stated(run, prices):
    Path("peers.csv").write_text("stock,mcap,debt,tax\nACME,$9,$3,0\nBOLT,MXN 9,MXN 3,0\n")
    valuation = {"peers": "peers.csv", "risk_free": 0.04, "equity_premium": 0.05}
    assert "The peers are in MXN and USD" in str(run(prices, valuation=valuation).printout())


@pytest.mark.parametrize("corner", ["", "Ticker", "$m"])
def test_the_peers_may_run_across_the_columns(corner):
    book = openpyxl.Workbook()
    for row in (
        ["Cost of capital"],
        [],
        [None, corner, "ACME", "BOLT", "Average"],
        [None, "Share price", 12.5, 3.125],
        [None, "Market cap", 2.0, 0.8, 1.4],
        [None, "Total debt", 0.5, 1.2, 0.85],
        [None, "Cash", 0.25],
        [None, "Tax rate", 0.21, 0.255, 0.23],
    ):
        book.active.append(row)
    book.save("peers.xlsx")
    companies, _, sha256 = read_peers(Path("peers.xlsx"), PeersEntry(path="peers.xlsx"))
    assert figures(companies) == {"ACME": (0.25, 0.21, 0.1), "BOLT": (pytest.approx(1.5), 0.255, 0)}
    assert sha256 == digest(Path("peers.xlsx").read_bytes())


def test_a_company_under_the_averages_may_be_the_target():
    text = "stock,d/e,tax\nA,1,0\nB,2,0\nMedian,1.5,0\nOURS,3,0\n"
    with pytest.raises(mm.ConfigError, match=r'OURS stands under "Median".*"1:4".*"1:5"'):
        read(text)
    assert list(read(text, range="1:4")[0]) == ["A", "B"]
    assert list(read(text, range="1:5")[0]) == ["A", "B", "OURS"]


@pytest.mark.parametrize(
    ("headings", "cells"),
    [
        ("Share price,Shares outstanding (m),Debt ($m),Cash ($m)", "$20.00,100,500,250"),
        ("Price,Diluted shares,Debt,Cash,Shares", "20,100,500,250,90"),
        ("Price,Shares,Debt ($m),Cash ($m)", "20,100000000,500,250"),
        ("Price,Shares,Debt,Cash", "20,100000000,500M,250M"),
        ("Price,Shares,Debt,Cash", "20,100000000,500000000,250000000"),
        ("Price (p),Shares (m),Debt (£bn),Cash (£m)", "2000,100,0.5,250"),
        ("Price,Shares,Debt,Cash", "GBp 2000,100m,£500m,£250m"),
        ("Price (USD),Price (local),Shares,Market cap,Debt,Cash", "1,2,3,2000,500,250"),
    ],
)
def test_price_times_shares_stands_for_a_market_cap(headings, cells):
    companies = read(f"Ticker,{headings}\nA,{cells}\n", tax_rate=0)[0]
    assert figures(companies) == {"A": (0.25, 0, 0.1)}


def test_price_and_shares_may_be_named_or_run_across():
    named = {"columns": {"price": "prcc", "shares": "csho"}, "tax_rate": 0}
    assert read("stock,mcap,prcc,csho,debt\nA,1,20,100,500\n", **named)[0]["A"].ratio == 0.25
    across = ",A,B\nShare price,20,8\nShares,100,100\nDebt,500,1200\n"
    assert figures(read(across, tax_rate=0)[0]) == {"A": (0.25, 0, 0), "B": (1.5, 0, 0)}
    for cells, message in (("€20,100,$500", "different currencies"), (",100,500", "above 0")):
        with pytest.raises(mm.ConfigError, match=message):
            read(f"stock,price,shares,debt\nA,{cells}\n", tax_rate=0)


@pytest.mark.parametrize(
    "headings",
    [
        *("Cap $bn Dec-23,Debt $m Dec-23", "Cap (bln),Debt (mln)", "Wert (Mio. EUR),Schuld (TEUR)"),
        *("Valor (miles de millones),Deuda (millones)", "Valor (millones),Deuda (miles)"),
        *("Cap (MEUR),Debt (kEUR)", "Cap ($bn),Debt ($m) L/T", "Cap (Mds €),Dette (M€)"),
    ],
)
def test_a_unit_counts_wherever_it_stands_in_a_heading(headings):
    columns = {"market_cap": "B", "debt": "C"}
    companies = read(f"Ticker,{headings}\nA,2,500\n", tax_rate=0, columns=columns)[0]
    assert companies["A"].ratio == 0.25


@pytest.mark.parametrize(
    ("heading", "cell"),
    [
        *(("Net debt (x EBITDA)", 2), ("% Debt", 20), ("Debt (% of capital)", 20)),
        *(("Cash (per share)", 3), ("Tax ($bn)", 0.04)),
    ],
)
def test_a_heading_s_brackets_can_make_it_another_figure(heading, cell):
    text = f"Ticker,Market cap,D/E,{heading},Effective tax\nA,2000,0.25,{cell},21%\n"
    assert figures(read(text)[0]) == {"A": (0.25, 0.21, 0)}


@pytest.mark.parametrize("heading", ["Total Debt/Equity (mrq)", "debtToEquity"])
def test_yahoo_s_ratio_is_at_book_value(heading):
    text = f"symbol,{heading},marketCap,totalDebt\nA,16.1,2000,500\n"
    assert read(text, tax_rate=0)[0]["A"].ratio == 0.25
    with pytest.raises(mm.ConfigError, match="is at book value, so it is not used"):
        read(f"symbol,{heading}\nA,16.1\n", tax_rate=0)


@pytest.mark.parametrize("columns", [{}, {"columns": {"debt_to_equity": "B"}}])
def test_a_vendor_s_total_debt_to_equity_is_flagged_unless_named(run, prices, columns):
    Path("peers.csv").write_text("Ticker,Total Debt/Equity,Tax\nACME,1.2,0\n")
    outcome = run(prices, valuation={"peers": {"path": "peers.csv", **columns}})
    assert ("book value of equity" in str(outcome.printout())) != bool(columns)


def test_a_total_with_leases_is_preferred():
    text = "Ticker,Market Cap,Total Debt,Total Debt incl leases (in US $)\nA,2000,400,500\n"
    assert read(text, tax_rate=0)[0]["A"].ratio == 0.25


def test_a_company_set_apart_under_the_peers_may_be_the_target():
    text = "stock,d/e,tax\nA,1,0\nB,2,0\nC,2,0\n\nOURS,3,0\n"
    with pytest.raises(mm.ConfigError, match=r'OURS stands alone.*"1:4".*"1:6"'):
        read(text)
    assert list(read(text, range="1:4")[0]) == ["A", "B", "C"]
    assert len(read(text.replace("\n", "\n\n"))[0]) == 4


def test_a_peer_that_the_sheet_switches_off_is_passed_over():
    companies, file, _ = read("stock,d/e,tax,Include?\nA,1,0,Yes\nB,2,0,No\nC,3,0,\n")
    assert (list(companies), file.unused_rows) == (["A", "C"], ("3 (B)",))


@pytest.mark.parametrize(
    "text",
    [
        "stock,d/e,tax,mcap,Total borrowings\nACME,1,0,100,100\nBOLT,3,0,100,300\n",
        "stock,d/e,tax,mcap,Total borrowings\nACME,1,0,100,7\nBOLT,3,0,100,7\n",
        "stock,d/e,tax\nACME,1,0\nMedian,2,0\nBOLT,3,0\n",
    ],
)
def test_an_old_replay_keeps_its_figures_however_its_file_now_reads(config, prices, text):
    Path("peers.csv").write_text(text)
    peers = {"path": "peers.csv", "sha256": digest(Path("peers.csv").read_bytes())}
    companies = {n: {"debt_to_equity": r, "tax_rate": 0} for n, r in (("ACME", 1), ("BOLT", 3))}
    path = Path(config(prices, valuation={"peers": peers, "companies": companies}))
    path.write_text("# Format version 2.\n" + path.read_text())
    outcome = mm.run(path)
    expected = [true_beta(prices) / 2, true_beta(prices, "BOLT") / 4]
    assert outcome.table["beta_unlevered"].tolist() == pytest.approx(expected)
    assert "those that the replay lists" in str(outcome.notes)
    Path("peers.csv").write_text(text + "\n")
    with pytest.raises(mm.DataError, match="has changed since"):
        mm.run(path)


@pytest.mark.parametrize(
    ("text", "advice", "keys"),
    [
        (
            "stock,D/E,Cash,tax\nA,1,9,25%\n",
            "without the cash",
            {"columns": {"debt_to_equity": "D/E"}},
        ),
        ("stock,D/E,Effective tax\nA,1,NM\n", "one tax rate for all", {"tax_rate": "25%"}),
    ],
)
def test_a_column_that_cannot_be_used_has_a_way_round(text, advice, keys):
    with pytest.raises(mm.ConfigError, match=advice):
        read(text)
    assert figures(read(text, **keys)[0]) == {"A": (1, 0.25, 0)}


@pytest.mark.parametrize("cells", ["0.5,21%", "0.5,21", "-0.5,21%", "2bn,21%"])
def test_more_rows_do_not_read_the_columns_more_often(monkeypatch, cells):
    calls, text = [], Columns.text
    monkeypatch.setattr(Columns, "text", lambda table, key: calls.append(key) or text(table, key))

    def reads(rows):
        calls.clear()
        with suppress(mm.ConfigError):
            read("stock,Gross D/E,tax\n" + "".join(f"S{at},{cells}\n" for at in range(rows)))
        return len(calls)

    assert reads(50) == reads(5)
