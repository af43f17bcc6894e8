"""Kinds of table that need more than a header and a column of dates."""

import gzip
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xlsxwriter
from numpy.testing import assert_allclose

import marketmodel as mm
from marketmodel.data.reader import content, delimited, numbers
from tests.data.reader.reading import (
    make_bars,
    origins,
    panels,
    printed_entry,
    read,
    read_both_ways,
)
from tests.helpers import make_prices


def library(separator=","):
    def table(title, level, labels):
        rows = (f"{label},{level + i / 10:6.2f},  -1.50" for i, label in enumerate(labels))
        return f"  {title}\n" + "\n".join([",A,B", *rows, "\n"]).replace(",", separator)

    months = [f"2019{month:02}" for month in range(1, 13)]
    return (
        "Made from 202003 data, by us.\n\n"
        + table("Value Weighted Returns -- Monthly", 1, months)
        + table("Equal Weighted Returns -- Monthly", 5, months)
        + table("Equal Weighted Returns -- Annual", 9, ["  2018", "  2019"])
        + "Copyright 2020"
    )


@pytest.mark.parametrize("separator", [",", "   "])
@pytest.mark.parametrize("keys", [{"table": "equal weighted"}, {"table": 2}, {"header_row": 19}])
def test_a_table_is_chosen_by_title_number_or_row(keys, separator):
    found = read_both_ways(library(separator), holds="returns", percent=True, **keys)
    assert_allclose(found["A"], 5 + np.arange(12) / 10)
    source = origins(panels(None, holds="returns", **keys))["A"].source
    assert source == 'prices.csv, table "Equal Weighted Returns -- Monthly"'


def test_the_first_table_is_read_with_a_note_of_the_others():
    (panel,) = panels(library(), holds="returns")
    assert panel.values[0, 0] == 1
    assert "Value Weighted" in panel.origins[0].source
    assert '2 "Equal Weighted Returns -- Monthly"' in panel.notes[0]


def test_rows_of_a_later_table_keep_the_files_numbers():
    with pytest.raises(mm.DataError, match=r'row 21, column B \(A\): cannot read "5.1x"'):
        read(library().replace("5.10", "5.1x"), holds="returns", table=2)


def test_tables_in_a_workbook(prices):
    with pd.ExcelWriter("book.xlsx") as book:
        for row, title, table in ((0, "Raw", prices), (70, "Adjusted", prices * 2)):
            table.to_excel(book, sheet_name="S", startrow=row + 1)
            book.sheets["S"].write(row, 0, title)
    assert_allclose(read_both_ways(None, "book.xlsx", table="adjusted"), prices * 2)


def test_a_header_on_each_page_is_one_table(prices):
    pages = "".join(f"Page {n}\n{prices.iloc[n * 20 :][:20].to_csv()}\n" for n in range(4))
    assert_allclose(read(pages), prices)


def test_header_row_reaches_past_a_long_preamble(prices):
    assert_allclose(read_both_ways("A remark\n" * 300 + prices.to_csv(), header_row=301), prices)


MISTAKES = {
    "sheet does not apply.*set table": {"sheet": "Equal"},
    r'does not single out.*3 tables: 1 "Value': {"table": "Monthly"},
    "does not single out a table": {"table": 4},
    "no row 900": {"header_row": 900},
    '(?s)no column for date_column = "When".*first rows': {"date_column": "When"},
    "does not have a column of names": {"date_row": 4},
}


@pytest.mark.parametrize("message", MISTAKES)
def test_a_key_that_does_not_fit_is_an_error(message):
    with pytest.raises(mm.ConfigError, match=message):
        read(library(), holds="returns", **MISTAKES[message])


def test_encoding_does_not_apply_to_a_workbook(prices):
    prices.to_excel("book.xlsx")
    with pytest.raises(mm.ConfigError, match="encoding does not apply"):
        read(None, "book.xlsx", encoding="gbk")


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"encoding": "klingon"}, "should be a text encoding"),
        ({"date_format": "dd/mm/yyyy"}, "should be a strftime pattern"),
        ({"date_format": "%Y", "date_order": "dmy"}, "not both"),
    ],
)
def test_keys_are_checked(keys, message):
    with pytest.raises(mm.ConfigError, match=message):
        printed_entry("prices.csv", **keys)


ODD = "made 31|12|21,2 rows,,\nq1,q2,q3,q4\n0,28w09w68,A,1.5\n1,31w10w68,A,1.6\n2,31w10w68,B,7\n"


def test_a_table_that_is_not_understood_is_shown_and_can_be_described():
    with pytest.raises(mm.DataError, match=r"(?s)3 \| 0 +\| 28w09w68 \| A.*date_format") as error:
        read(ODD)
    assert "delete" not in str(error.value).lower()
    keys = {"header_row": 2, "date_column": "q2", "date_format": "%dw%mw%y", "id_column": "C"}
    found = read_both_ways(ODD, column="q4", **keys)
    assert found.loc["1968-10-31"].to_dict() == {"A": 1.6, "B": 7}


def test_inspect_prints_every_finding_as_a_key():
    Path("x.txt").write_bytes("Título\nFecha;Ticker;Cierre\n30/01/2020;A;1,5\n".encode("cp1252"))
    assert printed_entry("x.txt", header_row="2", percent=False) == {
        **{"path": "x.txt", "encoding": "cp1252", "separator": ";", "header_row": 2},
        **{"date_column": "Fecha", "date_order": "dmy", "id_column": "Ticker"},
        **{"column": "Cierre", "decimal": ","},
    }


def test_a_stated_encoding():
    text = "日期,股票代码,名称,收盘价,开盘价\n"
    text += "2020-01-30,'000001,样本,1.5,9\n2020-01-31,'000001,样本,1.6,9"
    assert read_both_ways(text.encode("gbk"), encoding="gbk")["000001"].tolist() == [1.5, 1.6]
    with pytest.raises(mm.DataError, match="Set encoding"):
        read(text.encode("gbk"), encoding="utf-8")


@pytest.mark.parametrize("frequency", ["B", "W-MON", "BMS", "MS", "ME"])
@pytest.mark.parametrize(
    ("zone", "hour"),
    [
        *(("America/New_York", hour) for hour in (0, 9.5, 16)),
        *(("Australia/Sydney", hour) for hour in (0, 10)),
        *(("Asia/Tokyo", 0), ("Europe/London", 0), ("Pacific/Auckland", 10), ("UTC", 0)),
    ],
)
def test_moments_in_utc_become_the_exchanges_dates(zone, hour, frequency):
    days = pd.date_range("2020-01-01", periods=130, freq=frequency)
    hour *= frequency not in ("MS", "ME")  # A calendar date is stamped at midnight.
    moments = (days + pd.Timedelta(hours=hour)).tz_localize(zone).tz_convert("UTC")
    seconds = np.array([int(moment.timestamp()) for moment in moments])
    for stamps in (seconds, seconds * 1000, moments.strftime("%Y-%m-%dT%H:%M:%SZ")):
        table = pd.DataFrame({"time": stamps, "close": np.arange(130) + 1.5})
        assert read(table.to_csv(index=False)).index.tolist() == days.tolist()


def test_epoch_dates_of_a_market_that_never_closes_and_from_before_1970():
    days = pd.date_range("1964-01-01", periods=4000)
    table = pd.DataFrame({"time": [int(day.timestamp()) for day in days], "close": 1.5})
    assert read(table.to_csv(index=False)).index.tolist() == days.tolist()


@pytest.mark.parametrize("keys", [{}, {"date_format": "%Y.%m"}])
def test_october_as_a_number(keys):
    found = read("Date,P\n1871.09,4.5\n1871.1,4.6\n1871.11,4.7", **keys)
    assert found.index.month.tolist() == [9, 10, 11]


def test_year_and_month_columns_in_a_long_table():
    rows = [f"{stock},2019,{month},{month}.5" for stock in "AB" for month in (10, 11, 12)]
    found = read_both_ways("\n".join(["ticker,year,month,close", *rows]))
    assert found.loc["2019-11-30"].to_dict() == {"A": 11.5, "B": 11.5}


@pytest.mark.parametrize("pattern", ["%Y-%m-%d", "%Y%m", "%d/%m/%Y"])
def test_dates_across_a_row(pattern):
    prices = make_prices(150, stocks=("NA", "BOLT"))
    table = prices.set_axis(prices.index.strftime(pattern)).T.rename_axis("Name")
    table.insert(0, "Size", [1.5, 2.5, 3.5])
    text = "Closes\n" + table.to_csv() + "\nSource: us"
    found = read_both_ways(text)
    assert found.index.tolist() == prices.index.tolist()
    assert found.columns.tolist() == prices.columns.tolist()
    assert_allclose(found, prices)
    with pytest.raises(mm.DataError, match=r'row 4, column D \(BOLT\): cannot read "x"'):
        read(text.replace(str(prices["BOLT"].iloc[1]), "x"))
    with pytest.raises(mm.DataError, match="row 4 has 151 cells"):
        read(text.replace(f"{prices['BOLT'].iloc[1]},", ""))


@pytest.mark.parametrize("order", ["ohlcv", "ochlv", "cohl", "vchlo", "lhocv"])
@pytest.mark.parametrize("step", [1, -1])
def test_bars_under_unknown_headings_are_one_series(order, step):
    bars = make_bars()
    table = bars[list(order)].iloc[::step].rename(columns="kol_{}".format)
    for header in (True, False):
        found = read_both_ways(table.to_csv(header=header), "ACME.csv")
        assert found.to_dict("list") == {"ACME": bars["c"].tolist()}


@pytest.mark.parametrize("is_fund", [False, True])
def test_an_adjusted_close_under_an_unknown_heading_comes_first(is_fund):
    bars = make_bars()
    bars = bars.assign(**dict.fromkeys("ohl" * is_fund, bars["c"]))
    bars.insert(4, "a", (bars["c"] * np.repeat([0.5, 0.98, 1], 20)).round(4))
    assert read(bars.to_csv(), "X.csv")["X"].tolist() == bars["a"].tolist()


def test_polygons_bars():
    bars = make_bars()
    stamps = [int(day.timestamp() + 5 * 3600) * 1000 for day in bars.index]
    table = bars.assign(vw=(bars["h"] + bars["l"]) / 2, t=stamps)[["v", "vw", *"ochlt"]]
    found = read_both_ways(table.to_csv(index=False), "ACME.csv")
    assert found["ACME"].to_dict() == bars["c"].to_dict()


def test_investings_order_settles_a_fund_that_has_no_range():
    rows = [f"{day:%d.%m.%Y}" + f',"{day.day},25"' * 4 + ',"0,5%"' for day in make_bars().index]
    found = read("\n".join(["Tarih,Şimdi,Açılış,Yüksek,Düşük,Fark %", *rows]), "F.csv")
    assert found.columns.tolist() == ["F"]


@pytest.mark.parametrize("seed", range(40))
def test_stocks_that_keep_their_order_are_not_taken_for_bars(seed):
    prices = make_prices(20, stocks=list("OHLC"), seed=seed)
    prices = prices / prices.iloc[0] * [100, 115, 85, 100, 100]
    assert read(prices.to_csv()).shape[1] == 5


def test_bars_that_do_not_show_their_close_ask_for_it():
    close = make_bars()["c"]
    table = pd.DataFrame({"w": close, "x": close * 0.999, "y": close * 1.01, "z": close * 0.99})
    with pytest.raises(mm.DataError, match="which column to use among w"):
        read(table.to_csv())
    assert read(None, column=["w", "z"]).columns.tolist() == ["w", "z"]


def test_no_header_and_a_column_letter():
    found = read_both_ways("20200130;;2;1.5;7\n20200131;;2;1.6;7", "X.csv", column="D")
    assert found["X"].tolist() == [1.5, 1.6]


def test_bloombergs_spreadsheets():
    days = "\n2020-01-30,1.5,7,2.5,7\n2020-01-31,1.6,7,2.6,7"
    built = (
        "Start Date,2020-01-30\n\n,A US Equity,,B Index,\n,Last Price,Volume,Last Price,Volume\n"
    )
    built += "Dates,PX_LAST,PX_VOLUME,PX_LAST,PX_VOLUME" + days
    preamble = "Field,PX_LAST\n\nFrequency,Daily,,Frequency,Daily\nDato,A US Equity,,Dato,B Index\n"
    preamble += "2020-01-30,1.5,,2020-01-30,2.5\n2020-01-31,1.6,,2020-01-31,2.6"
    for text in (built, preamble):
        found = read_both_ways(text).to_dict("list")
        assert found == {"A US Equity": [1.5, 1.6], "B Index": [2.5, 2.6]}


def test_a_series_named_in_its_file_also_goes_by_the_files_name():
    found = origins(panels("Security,A US Equity\n\nDate,PX_LAST\n2020-01-30,1.5", "grid1.csv"))
    assert found["A US Equity"].aliases == ("grid1",)


def test_economaticas_headings_end_in_the_ticker():
    heading = '"{}\najust p/ prov\nEm moeda orig\n{}"'.format
    header = ["Data", heading("Fechamento", "A3"), heading("Abertura", "A3")]
    text = ",".join([*header, heading("Fechamento", "IBOV")]) + "\n2020-01-30,1.5,9,2.5"
    assert read_both_ways(text).to_dict("list") == {"A3": [1.5], "IBOV": [2.5]}
    assert origins(panels(None))["A3"].adjusted


@pytest.mark.parametrize("step", [1, -1])
def test_columns_with_different_decimal_marks_in_any_row_order(step):
    days = pd.bdate_range("2020-01-01", periods=200).strftime("%Y-%m-%d")
    rows = [
        f"{day};1.5;{'2,5' if i > 150 else 2};{'1.012' if i else 987}" for i, day in enumerate(days)
    ]
    (panel,) = panels("\n".join(["Date;A;B;C", *rows[::step]]))
    assert panel.values[:2, -1].tolist() == [1.5, 2.5]
    assert list(panel.unreadable) == ["C"]
    assert "decimal or a thousands mark" in panel.unreadable["C"]


def test_numbers_read_in_bulk_are_as_if_read_one_by_one():
    random = np.random.default_rng(1)
    parts = [*"0123456789" * 3, *".,.,-$%() e", "Rs.", "１", "€", "inf", "\0"]
    texts = ["".join(random.choice(parts, random.integers(1, 9))) for _ in range(5000)]
    texts += ["$0,123", "-0.00", "1" * 400, "12345678901234567890.5", "(1,234.50)", "1e3"]
    for mark, reading in ((".", 0), (",", 1)):
        found = numbers.parse(np.array([texts], object), mark, None, ())
        assert_allclose(found.values[0], [numbers.by_each_mark(t)[reading] for t in texts], 1e-15)


def test_packed_files(prices):
    assert_allclose(read(gzip.compress(prices.to_csv().encode()), "p.csv.gz"), prices)
    one = gzip.compress(prices["ACME"].rename("Close").to_csv().encode("utf-16"))
    assert read(one, "BRK.B.csv.gz").columns.tolist() == ["BRK.B"]
    with zipfile.ZipFile("p.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.csv", prices.to_csv())
        archive.writestr("read me.txt", "Made up.")
        archive.writestr("terms.pdf", bytes(range(256)))
    assert_allclose(read_both_ways(None, "p.zip"), prices)
    with zipfile.ZipFile("p.zip", "a") as archive:
        archive.writestr("b.csv", (prices * 2).to_csv())
    with pytest.raises(mm.DataError, match=r"in the files a\.csv and b\.csv.*sheet = "):
        read(None, "p.zip")
    assert_allclose(read(None, "p.zip", sheet="b.csv"), prices * 2)
    with pytest.raises(mm.DataError, match="cannot be unpacked"):
        read(one[:-20], "cut.gz")


def test_the_size_limit_holds_when_unpacked(monkeypatch):
    monkeypatch.setattr(content, "MAX_BYTES", 10_000)
    with zipfile.ZipFile("p.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.csv", b"1" * 20_000)
    for data, name in ((gzip.compress(b"1" * 20_000), "p.gz"), (None, "p.zip")):
        with pytest.raises(mm.DataError, match=r"unpacked.*over the limit"):
            read(data, name)


@pytest.mark.parametrize("version", [114, 118])
def test_stata(prices, version):
    prices.rename_axis("date").to_stata("p.dta", convert_dates={"date": "td"}, version=version)
    assert_allclose(read_both_ways(None, "p.dta"), prices)
    with pytest.raises(mm.DataError, match="damaged or truncated"):
        read(Path("p.dta").read_bytes()[:-900], "cut.dta")


def test_a_csv_file_in_one_column_of_a_workbook(prices):
    pd.Series(prices.to_csv().splitlines()).to_excel("p.xlsx", index=False, header=False)
    assert_allclose(read_both_ways(None, "p.xlsx"), prices)


@pytest.mark.parametrize(
    ("pattern", "scales"), [("0.00%", True), ("0.0%", True), ('0.0"%"', False)]
)
def test_excels_percent_cells_are_fractions_already(pattern, scales):
    with xlsxwriter.Workbook("r.xlsx") as book:
        book.add_worksheet("Notes")
        sheet = book.add_worksheet("R & D")
        sheet.write_column("A1", ["Date", "2020-01", "2020-02", "2020-03"])
        sheet.write_column("B1", ["A", 0.01, -0.02, 0.03], book.add_format({"num_format": pattern}))
    assert read(None, "r.xlsx", holds="returns")["A"].iloc[0] == 0.01
    if scales:
        with pytest.raises(mm.DataError, match="column B is formatted as percent"):
            read(None, "r.xlsx", holds="returns", percent=True)
    else:
        assert panels(None, "r.xlsx", holds="returns", percent=True)[0].origins[0].percent


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_a_file_in_many_blocks_reads_as_in_one(monkeypatch, ending):
    monkeypatch.setattr(delimited, "_STRETCH", 500)
    monkeypatch.setattr(delimited, "_BLOCK", 2)
    prices = make_prices(50, stocks=[f"{n:04}" for n in range(110)])
    prices.iloc[:20, 3] = np.nan
    wide = prices.astype(object)
    wide.iloc[30, 5] = f"${prices.iloc[30, 5]}"
    assert_allclose(read(wide.to_csv(lineterminator=ending)), prices)
    few = prices.iloc[:, [-1, 0, 3]]
    long = few.rename_axis(columns="Ticker").unstack().to_frame("Close").assign(Note="a,\nb")
    assert_allclose(read(long.to_csv(lineterminator=ending))[few.columns], few)
