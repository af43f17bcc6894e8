"""Made-up positions in the layouts that brokers export."""

from pathlib import Path

import openpyxl
import pytest

import marketmodel as mm
from marketmodel.config.files import File
from marketmodel.portfolio.holdings_file import read_holdings
from marketmodel.portfolio.symbols import Symbols

HELD = {"ACME": 12_345.5, "BRK-B": 4000, "BOLT": -500, "Cash": 1250}
LAYOUTS = {
    "typed": """stock,value
ACME,12345.5
BRK.B,4000
BOLT,-500
cash,1250
,17095.5
""",
    "fidelity": """\ufeffAccount Number,Account Name,Symbol,Description,Quantity,Last Price,\
Last Price Change,Current Value,Percent Of Account,Cost Basis Total,Type
X100,Individual,SPAXX**,HELD IN MONEY MARKET,,,,$1300.00,8%,,Cash,
X100,Individual,ACME,ACME TOTAL RETURN INC,100,$100.00,+$0.10,"$10,000.00",60%,$900.00,Cash,
X100,Individual,BRKB,BERKSHIRE CL B,10,$400.00,-$1.00,"$4,000.00",30%,$300.00,Margin,
X100,Individual,BOLT,BOLT CORP,-50,$10.00,-$1.00,-$500.00,-3%,$300.00,Short,
X100,Individual,Pending Activity,,,,,-$50.00,,,,
2200,Roth IRA,ACME,ACME TOTAL RETURN INC,23.455,$100.00,+$0.10,"$2,345.50",100%,--,Cash,

"The data in this spreadsheet are for your use only, and are not for distribution."

"Date downloaded Jan-02-2024 8:05 a.m ET"
""",
    "schwab": """"Positions for All-Accounts as of 09:13 PM ET, 02/04/2024"

"Individual ...123"
"Symbol","Description","Qty (Quantity)","Price","Price Chng % (Price Change %)",\
"Mkt Val (Market Value)","% of Acct (% of Account)","Security Type",
"ACME","ACME INC","100","$100.00","0.1%","$10,000.00","70%","Equity",
"BRK/B","BERKSHIRE","10","$400.00","0.1%","$4,000.00","28%","Equity",
"BOLT","BOLT CORP","-50","$10.00","N/A","($500.00)","N/A","Equity",
"Cash & Cash Investments","--","--","--","--","$250.00","2%","Cash and Money Market",
"Account Total","--","--","--","--","$13,750.00","--","--",

"Roth ...456"
"Symbol","Description","Qty (Quantity)","Price","Price Chng % (Price Change %)",\
"Mkt Val (Market Value)","% of Acct (% of Account)","Security Type",
"ACME","ACME INC","23.455","$100.00","0.1%","$2,345.50","70%","Equity",
"SWVXX","PRIME MONEY INVESTOR","1,000","$1.00","0%","$1,000.00","30%","Cash and Money Market",
"Account Total","--","--","--","--","$3,345.50","--","--",
""",
    "vanguard": """Account Number,Investment Name,Symbol,Shares,Share Price,Total Value,
111,ACME TOTAL STOCK MARKET,ACME,100,100,10000,
111,BERKSHIRE CL B,BRK B,10,400,4000,
111,BOLT CORP,BOLT,-50,10,-500,
111,FEDERAL MONEY MARKET INVESTOR,VMFXX,1000,1,1000,

222,ACME TOTAL STOCK MARKET,ACME,23.455,100,2345.5,
222,CASH,null,250,1,250,


Account Number,Trade Date,Settlement Date,Transaction Type,Transaction Description,\
Investment Name,Symbol,Shares,Share Price,Principal Amount,Net Amount,Account Type,
111,2024-03-02,2024-03-04,Buy,Buy,ACME TOTAL STOCK MARKET,ACME,10,100,-1000,-1000,CASH,
""",
    "interactive brokers": """Statement,Header,Field Name,Field Value
Statement,Data,Period,"July 25, 2024"
Account Information,Header,Field Name,Field Value
Account Information,Data,Base Currency,USD
Net Asset Value,Header,Asset Class,Prior Total,Current Long,Current Short,Current Total,Change
Net Asset Value,Data,Cash ,1000,1250,0,1250,250
Net Asset Value,Data,Total,17000,17595.5,-500,17095.5,95.5
"""
    + "Mark-to-Market Performance Summary,Data,Stocks,ACME,100,100,99,100\n" * 150
    + """Open Positions,Header,DataDiscriminator,Asset Category,Currency,Symbol,Quantity,Mult,\
Cost Price,Cost Basis,Close Price,Value,Unrealized P/L,Code
Open Positions,Data,Summary,Stocks,USD,ACME,123.455,1,50,6000,100,12345.5,10,
Open Positions,Data,Lot,Stocks,USD,ACME,123.455,,50,6000,100,12345.5,10,ST
Open Positions,Data,Summary,Stocks,USD,BRK B,10,1,50,500,400,4000,10,
Open Positions,Data,Summary,Stocks,USD,BOLT,-50,1,11,-550,10,-500,50,
Open Positions,Total,,Stocks,USD,,,,,5950,,15845.5,70,
Trades,Header,DataDiscriminator,Asset Category,Currency,Symbol,Date/Time,Quantity,T. Price,\
C. Price,Proceeds,Comm/Fee,Basis,Realized P/L,MTM P/L,Code
Trades,Data,Order,Stocks,USD,ACME,"2024-07-02, 10:00:00",20,120,120,-2400,-1,2401,0,0,O
""",
    "degiro": """Product,Symbool/ISIN,Aantal,Slotkoers,Lokale waarde,,Waarde in EUR
CASH & CASH FUND & FTX CASH (EUR),,,,EUR,"1250,00","1250,00"
ACME NV,NL0000000001,100,"123,455",EUR,"12345,50","12345,50"
BERKSHIRE,BRK.B,10,"440,00",USD,"4400,00","4000,00"
BOLT,BOLT,-50,"11,00",USD,"-550,00","-500,00"
""",
    "a side, and a total on top": """Ticker;Long/Short;Market value
Total;;17.095,50 €
ACME;Long;12.345,50 €
BRK-B;Long;4.000,00 €
BOLT;Short;500,00 €
USD Cash;;1.250,00 €
""",
    "shares and prices": """Symbol,Shares,Last price
ACME,123.455,100
BRK.B,10,400
BOLT,-50,10
Cash,1250,1
""",
}


def read(text, symbols=None, **entry):
    Path("holdings.csv").write_text(text, "utf-8")
    spec = File(path="holdings.csv", **entry)
    return read_holdings(Path(spec.path), spec, Symbols(symbols or {}))[0]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_gives_the_same_positions(layout):
    positions = read(LAYOUTS[layout], {"nl0000000001": "ACME"})
    assert positions.amounts == pytest.approx(HELD)
    assert (positions.in_money, positions.cautions) == (True, ())


@pytest.mark.parametrize(
    "text",
    [
        "Ticker,Weight\nACME,0.7\nBOLT,-0.2\nCash,0.5",
        "Ticker,Weight\nACME,70%\nBOLT,(20%)\nCash,50%\nTotal,100%",
        "Name,Ticker,Weight (%)\nAcme,ACME,70\nBolt,BOLT,-20\nCash,,50",
    ],
)
def test_weights_are_fractions_or_percentages(text):
    positions = read(text)
    assert positions.amounts == pytest.approx({"ACME": 0.7, "BOLT": -0.2, "Cash": 0.5})
    assert not positions.in_money


def test_tickers_that_look_like_cash_or_totals_are_stocks():
    rows = "".join(f"{name},2,50,100\n" for name in ("CASH", "USD", "SUM", "VOD.L", "NA"))
    positions = read(f"Symbol,Quantity,Price,Value\n{rows}Total Bond Fund,2,50,100")
    assert list(positions.amounts) == ["CASH", "USD", "SUM", "VOD.L", "NA", "Total Bond Fund"]


@pytest.mark.parametrize("cell", ['"$8,000"', '"8,000"', "8.000 €"])
def test_money_has_no_three_decimals(cell):
    assert read(f"Symbol;Value\nACME;{cell}\nBOLT;50").amounts == {"ACME": 8000, "BOLT": 50}


@pytest.mark.parametrize("label", ["Total", ""])
def test_a_negative_quantity_makes_a_holding_short_but_not_a_total(label):
    positions = read(f"Symbol,Quantity,Value\nACME,1,900\nBOLT,-50,100\n{label},-49,800")
    assert (positions.amounts, positions.cautions) == ({"ACME": 900, "BOLT": -100}, ())


@pytest.mark.parametrize(
    ("heading", "word"), [("Side", "Sell Short"), ("Buy/Sell", "S"), ("Position", "short")]
)
def test_a_word_makes_a_holding_short(heading, word):
    amounts = read(f"Symbol,{heading},Value\nACME,Long,900\nBOLT,{word},100").amounts
    assert amounts == {"ACME": 900, "BOLT": -100}


def test_tax_lots_are_long_and_are_added_up():
    rows = "ACME,2020-01-02,Long,S,5\nBOLT,2020-01-02,Long,S,4\nACME,2023-05-02,Short,S,2"
    assert read(f"Symbol,Date,Term,Type,Value\n{rows}").amounts == {"ACME": 7, "BOLT": 4}


@pytest.mark.parametrize("name", ["$CASH", "CASH_USD", "USD.CASH", "US Dollar", "Kasse", "MMDA1"])
def test_brokers_names_for_cash(name):
    assert read(f"Symbol,Value\nACME,5\n{name},2").amounts == {"ACME": 5, "Cash": 2}


def test_stars_make_no_stock_cash():
    rows = "MSFT**,,1\n**AAPL**,,2\nFCASH**,,4\nFDRXX**,,8\nQPIQQ**,FDIC-INSURED DEPOSIT SWEEP,16"
    assert read(f"Symbol,Name,Value\n{rows}").amounts == {"MSFT**": 1, "**AAPL**": 2, "Cash": 28}


def test_a_company_with_cash_in_its_name_is_a_stock():
    assert read("Symbol,Name,Value\nFCFS,First Cash,5\n,Cash,2").amounts == {"FCFS": 5, "Cash": 2}


def test_a_total_that_the_rows_do_not_reach_is_a_caution():
    (caution,) = read("stock,value\nACME,100\nBOLT,50\nTotal,175").cautions
    assert "its 175.00 is not the sum" in caution


def test_columns_and_range_point_into_a_workbook():
    book = openpyxl.Workbook()
    for row in (
        [],
        [None, "Titel", "Depot A", "Depot B"],
        [None, "ACME", 5, 7],
        [],
        [None, "x", 9],
    ):
        book.active.append(row)
    book.save("book.xlsx")
    spec = File(path="book.xlsx", range="B2:D3", columns={"stock": "B", "value": ["Depot A", "D"]})
    assert read_holdings(Path(spec.path), spec, Symbols({}))[0].amounts == {"ACME": 12}


OPTION = "Symbol,Value\nACME,900\n -ACME260918P200,50"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Symbol,Type,Value\nACME,Long,9\nBOLT,Short,1", "says Short, but the amount is positive"),
        ("Symbol,Value\nACME,9\nShort positions,\nBOLT,1", "BOLT stands under"),
        (
            "Date,Symbol,Value\n2020-01-31,ACME,9\n2020-01-31,BOLT,1\n"
            "2020-02-28,ACME,8\n2020-02-28,BOLT,2",
            "positions on 2 dates",
        ),
        ("stock,value\nACME,100\nBOLT,", r"row 3, column B \(value\) is empty for BOLT"),
        ("stock,value\nACME,100\nbolt,", "is empty for bolt"),
        ("stock,value\nACME,100\nBOLT,lots", 'cannot read "lots"'),
        ("stock,value\nACME,100\nBOLT,20\n,55", "row 4, column A .* is empty"),
        ("stock,value\nACME,1,200\nBOLT,20", "more cells than the header"),
        ("stock,value\nACME,100\nTotal Bond Fund,20", "reads like a total"),
        ("stock,weight\nACME,0.5\nBOLT,0.3", "add up to 0.8"),
        ("stock,weight\nACME,0.5%\nBOLT,0.5%", "add up to 1%"),
        ("stock,shares\nACME,5", 'needs a column "value"'),
        ("stock,amount,price\nACME,5,20", "money or a number of shares"),
        ("stock,value\nACME,$100\nBOLT,€20", r"amounts in \$ and €"),
        ("stock,currency,value\nACME,USD,100\nBOLT,JPY,2000", "amounts in JPY and USD"),
        (
            LAYOUTS["interactive brokers"].replace("Base Currency,USD", "Base Currency,EUR"),
            "EUR and USD",
        ),
        (OPTION, 'symbols = { "-ACME260918P200" = "Cash" }'),
        ("Symbol,Description,Value\n912828YK0,US TREAS NTS 10/15/2026,9", "single bonds"),
    ],
    ids=lambda value: value[:30],
)
def test_what_would_give_a_wrong_answer_is_refused(text, message):
    with pytest.raises(mm.ConfigError, match=message):
        read(text)


def test_the_fixes_that_the_messages_propose_work():
    assert read(OPTION, {"-ACME260918P200": "Cash"}).amounts == {"ACME": 900, "Cash": 50}
    mixed = "stock,currency,value\nACME,USD,100\nBOLT,JPY,20"
    assert read(mixed, currency="USD").amounts == {"ACME": 100, "BOLT": 20}
    vague = "stock,amount,price\nACME,5,20"
    assert read(vague, columns={"quantity": "amount"}).amounts == {"ACME": 100}
    assert read(vague, columns={"value": "amount"}).amounts == {"ACME": 5}
