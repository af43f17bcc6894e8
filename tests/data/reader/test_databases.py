"""CRSP, Compustat and CSMAR, in their own layouts with made-up numbers."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy import nan
from numpy.testing import assert_allclose

import marketmodel as mm
from marketmodel.config.files import File
from marketmodel.core.worker import no_progress
from marketmodel.data.files import read_files
from marketmodel.data.reader import delimited
from tests.data.reader.reading import as_frame, origins, panels, read, read_both_ways
from tests.helpers import make_prices

CRSP = """\
PERMNO,date,NAMEENDT,TICKER,COMNAM,DIVAMT,DLRET,PRC,RET,CFACPR,vwretd,spindx
10001,20200131,,TWIN,"ONE, INC",,,40,C,2,0.01,3000.5
10001,20200228,,TWIN,"ONE, INC",0.1,,-44,0.1,2,-0.02,2900.5
10001,20200228,,TWIN,"ONE, INC",0.2,-0.5,-44,0.1,2,-0.02,2900.5
10002,20200228,,OLD,DIVIDEND FUND,,,10,-66,1,-0.02,2900.5
10002,20200331,20200331,,DIVIDEND FUND,,,0,B,1,0.03,2950.5
10002,20200430,,C,DIVIDEND FUND,,A,12,0.2,1,0.04,3100.5
10002,20200529,,,DIVIDEND FUND,,-1,,,1,0.05,3200.5
10003,20200331,,TWIN,THREE,,,30,-99,2,0.03,2950.5
10003,20200430,,TWIN,THREE,,-55,-16.5,0.1,1,0.04,3100.5
"""
RETURNS = {
    "10001": [nan, 1.1 * 0.5 - 1, nan, nan, nan],
    "C": [nan, nan, nan, 0.2, -1],
    "10003": [nan, nan, nan, 0.1, nan],
    "vwretd": [0.01, -0.02, 0.03, 0.04, 0.05],
    "spindx": [3000.5, 2900.5, 2950.5, 3100.5, 3200.5],
}


def assert_holds(found, expected):
    assert found.columns.tolist() == list(expected)
    assert_allclose(found.T, list(expected.values()))


@pytest.mark.parametrize("suffix", ["csv", "dta", "parquet", "xlsx"])
def test_crsp_as_downloaded(suffix):
    Path("crsp.csv").write_text(CRSP)
    table = pd.read_csv("crsp.csv", keep_default_na=False, dtype={"PERMNO": float})
    if suffix != "csv":
        write = {"dta": table.to_stata, "parquet": table.to_parquet, "xlsx": table.to_excel}
        write[suffix](f"crsp.{suffix}")
    assert_holds(read(None, f"crsp.{suffix}"), RETURNS)


def test_what_is_known_of_crsps_series():
    found = panels(CRSP)
    assert [panel.holds for panel in found] == ["returns", "returns", "prices"]
    assert not any(panel.clashes for panel in found)
    described = {
        n: (o.column, o.is_stock, o.adjusted, o.aliases) for n, o in origins(found).items()
    }
    assert described["C"] == ("RET and DLRET", True, True, ("10002", "OLD"))
    assert described["10001"][3] == ()
    assert described["vwretd"] == ("vwretd", False, True, ())
    assert "2 delisting returns" in found[0].notes[0]
    assert "10001 (TWIN) and 10003 (TWIN)" in found[0].notes[1]


def test_letter_codes_after_a_space():
    assert_holds(read(CRSP.replace(",", ", ")), RETURNS)


def test_the_entry_for_crsp_reads_the_same():
    read_both_ways(CRSP.replace(",-1,", ",-0.9,"))


@pytest.mark.parametrize("keys", [{"column": "prc"}, {"holds": "prices"}])
def test_crsps_prices_are_midpoints_when_negative_and_allow_for_splits(keys):
    found = read(CRSP, **keys)
    assert found["10001"].dropna().tolist() == [20, 22]
    assert found["C"].dropna().tolist() == [10, 12]
    assert found["10003"].dropna().tolist() == [15, 16.5]


def test_prices_without_their_factor_get_a_note():
    (panel,) = panels("permno,date,prc\n10001.0,2020-01-31,-40\n10001.0,2020-02-28,21")
    assert (panel.names, panel.origins[0].adjusted) == (("10001",), False)
    assert "does not allow for splits" in panel.notes[0]


def test_holds_cannot_contradict_a_databases_column():
    with pytest.raises(mm.ConfigError, match="RET holds returns"):
        read(CRSP, column="RET", holds="prices")


def test_ciz_returns_include_the_delisting_already():
    found = read_both_ways(
        "PERMNO,SecInfoStartDt,Ticker,YYYYMM,MthCalDt,MthPrc,MthRet,MthRetx,DelRet,sprtrn\n"
        "10001,2001-03-04,NA,202001,2020-01-31,40,0.1,0.09,,0.01\n"
        "10001,2001-03-04,NA,202002,2020-02-28,20,-0.5,-0.5,-0.4,0.02"
    )
    assert_holds(found, {"NA": [0.1, -0.5], "sprtrn": [0.01, 0.02]})
    assert str(found.index[1].date()) == "2020-02-28"


def test_crsps_index_file_holds_returns_and_levels():
    found = panels("caldt,vwretd,spindx\n20200131,0.01,3000.5\n20200228,-0.02,2900.5")
    assert {p.names[0]: p.holds for p in found} == {"vwretd": "returns", "spindx": "prices"}


def test_compustats_prices_are_adjusted_and_its_issues_kept_apart():
    text = (
        "gvkey,iid,datadate,tic,ajexdi,prccd,trfd\n"
        "001690,01,20200130,A.A,4,400,1.5\n001690,01,20200131,A.A,1,101,1.6\n"
        "001690,02,20200130,A.B,1,7,\n001690,02,20200131,A.B,1,8,\n"
        "002000,01,20200130,,1,3,2\n002000,01,20200131,,1,4,\n"
    )
    assert_holds(read_both_ways(text), {"A.A": [150, 161.6], "A.B": [7, 8], "002000": [6, nan]})
    found = origins(panels(None))
    assert (found["A.A"].column, found["A.A"].adjusted) == ("prccd / ajexdi × trfd", True)
    assert (found["A.A"].aliases, found["002000"].aliases) == (
        ("001690-01",),
        ("002000-01", "2000"),
    )


def test_compustats_monthly_return_is_in_percent():
    (panel,) = panels(
        "gvkey,datadate,tic,prccm,trt1m\n1690,20200131,A,9,-66\n1690,20200229,A,9,2.5"
    )
    assert (panel.holds, panel.origins[0].percent) == ("returns", True)
    assert panel.values.tolist() == [[-66, 2.5]]


def test_csmars_three_rows_of_headings():
    found = read_both_ways(
        "Stkcd,Trddt,Clsprc,Dretwd,Capchgdt\n证券代码,交易日期,日收盘价,日个股回报率,股本变动日期\n"
        "没有单位,没有单位,元/股,没有单位,没有单位\n"
        "000001,2020-01-30,9,0.01,2019-05-06\n000001,2020-01-31,4,-0.02,2020-01-31"
    )
    assert_holds(found, {"000001": [0.01, -0.02]})


def test_ret_elsewhere_is_not_taken_for_crsps():
    (panel,) = panels("date,ticker,close,ret\n2020-01-30,A,9,-66\n2020-01-31,A,8,1")
    assert (panel.holds, panel.origins[0].column) == ("prices", "close")


def test_ids_are_named_by_all_the_files_together():
    header = "PERMNO,date,TICKER,RET\n"
    Path("1.csv").write_text(header + "10001,20191231,TWIN,0.1\n10002,20191231,OLD,0.2")
    Path("2.csv").write_text(header + "10003,20200131,TWIN,0.3\n10002,20200131,NEW,0.4")
    found, entries = read_files([File(path="*.csv")], Path(), no_progress)
    assert [panel.names for panel in found] == [("10001", "NEW"), ("10003", "NEW")]
    assert entries[0].holds == "returns"  # A replay spells out every key.


def long_table(rows=60):
    prices = make_prices(rows, stocks=[f"S{n}" for n in range(6)])
    market = prices.pop("MKT")
    long = prices.rename_axis(columns="Ticker").unstack().to_frame("px").join(market)
    return long, prices.assign(MKT=market)


def test_a_column_that_all_ids_share_is_a_series_of_its_own():
    long, expected = long_table()
    assert_allclose(read_both_ways(long.to_csv())[expected.columns], expected)
    assert not origins(panels(None))["MKT"].is_stock
    assert read(None, column="MKT").columns.tolist() == ["MKT"]


def test_a_shared_column_gives_way_to_a_series_of_its_name():
    long, expected = long_table()
    long.to_csv("long.csv")
    (expected["MKT"] * 2).to_csv("index.csv")
    found, _ = read_files([File(path="*.csv")], Path(), no_progress)
    assert_allclose(as_frame(found)["MKT"], expected["MKT"] * 2)


def test_a_large_file_is_described_by_its_start_and_checked_to_its_end(monkeypatch):
    monkeypatch.setattr(delimited, "_LARGE_BYTES", 1000)
    monkeypatch.setattr(delimited, "_STRETCH", 500)
    long, expected = long_table(100)
    long = long.rename(columns={"px": "Close"}).assign(**{f"Item{n}": n for n in range(9)})
    long["Early"] = np.where(np.arange(len(long)) < 500, long["MKT"], 1.5)
    found = read(long.to_csv())
    assert found.columns.tolist() == expected.columns.tolist()
    assert_allclose(found, expected)
    lines = long.to_csv().splitlines()
    lines[450] = lines[450].replace(",", ",Inc,", 2).replace("Inc,", "", 1)
    with pytest.raises(mm.DataError, match="row 451 has 15 cells"):
        read("\n".join(lines))
    lines[449] = lines[449].rpartition(",")[0]  # A short row does not make up for a long one.
    with pytest.raises(mm.DataError, match="row 451 has 15 cells"):
        read("\n".join(lines))
