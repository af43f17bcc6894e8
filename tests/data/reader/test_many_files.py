import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import marketmodel as mm
from marketmodel.config.files import File
from marketmodel.core.worker import no_progress
from marketmodel.data import files
from marketmodel.data.reader.series import read_series
from tests.data.reader.reading import as_frame, origins
from tests.helpers import make_prices

MISHAPS = {
    "none": lambda text: text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "lone return": lambda text: text.replace(",7\n", ",7\r", 1),
    "true": lambda text: text + "2031-01-02,1,TRUE,3\n",
    "zero date": lambda text: text.replace("Volume\n", "Volume\n1899-12-30,,,\n"),
    "newest first": lambda text: "\n".join([(lines := text.splitlines())[0], *lines[:0:-1]]),
    "null row": lambda text: text + "2031-01-02,null,null,null\n",
    "twice": lambda text: text + text.splitlines()[-1],
    "conflict": lambda text: text + text.splitlines()[-1][:10] + ",1,2,3",
    "bad cell": lambda text: text + "2031-01-02,1,1_0,3\n",
    "thousands": lambda text: text + '2031-01-02,1,"1,000.5",3\n',
    "footer": lambda text: text + "Source: us,,,\n",
    "month": lambda text: text + "2031-01,1,2,3\n",
    "local times": lambda text: text.replace(",9.5,", " 00:00:00-05:00,9.5,"),
    "utc times": lambda text: text.replace(",9.5,", "T00:00:00Z,9.5,"),
    "empty adjusted": lambda text: "\n".join(
        [text.splitlines()[0], *(line[:10] + ",9.5,,7" for line in text.splitlines()[1:])]
    ),
}


def write_files(frequency="B"):
    prices = make_prices(300, frequency, [f"S{n:02}" for n in range(11)])
    for n, (name, close) in enumerate(prices.items()):
        table = pd.DataFrame({"Close": 9.5, "Adj Close": close, "Volume": 7})
        table.iloc[n % 3 * 20 :].rename_axis("Date").to_csv(f"{name}.csv", lineterminator="\n")
    return sorted(Path().glob("*.csv"))


def read_all():
    return files.read_files([File(path="*.csv")], Path(), no_progress)


@pytest.mark.parametrize("at", [0, 7])
@pytest.mark.parametrize("mishap", MISHAPS)
def test_many_files_read_as_each_does_alone(mishap, at):
    paths = write_files()
    paths[at].write_bytes(MISHAPS[mishap](paths[at].read_text()).encode())
    found, entries = read_all()
    alone, hashes = zip(*(read_series(path, File(path="x")) for path in paths), strict=True)
    alone = [panel for panels in alone for panel in panels]
    pd.testing.assert_frame_equal(as_frame(found), as_frame(alone), check_freq=False)
    assert origins(found) == origins(alone)
    assert [entry.sha256 for entry in entries] == list(hashes)
    for part in ("notes", "clashes", "unreadable"):
        told, expected = ([x for p in side for x in getattr(p, part)] for side in (found, alone))
        assert told == expected


def test_plain_files_take_the_short_road_and_come_as_one_panel(monkeypatch):
    write_files()
    calls, general = [], files.read_sheets
    monkeypatch.setattr(files, "read_sheets", lambda *a: calls.append(a) or general(*a))
    (panel,) = read_all()[0]
    assert (len(calls), len(panel.names)) == (1, 12)


HEADERS = {
    "name": "Date,{0}",
    "compound": "Date,{0}.Open,{0}.Adjusted",
    "yfinance": "Price,Open,Close\nTicker,{0},{0}\nDate,,",
}


@pytest.mark.parametrize("header", HEADERS.values(), ids=HEADERS)
@pytest.mark.parametrize(
    "odd", ["BRK.B", "7203", "^GSPC", "Low", "Close", "X Adj Close", "É", "1.5"]
)
def test_files_with_their_own_headings_read_as_each_does_alone(header, odd, monkeypatch):
    for n, (name, close) in enumerate(make_prices(40, "B", list("ABCDEFGHIJ")).items()):
        table = pd.concat([close * 2, close][-header.split("\n")[0].count(",") :], axis=1)
        text = header.format(odd if n == 5 else name) + "\n" + table.to_csv(header=False)
        Path(f"{n:02}.csv").write_text(text, "utf-8")
    try:
        alone = [read_series(path, File(path="x"))[0][0] for path in sorted(Path().glob("*.csv"))]
    except mm.DataError as error:
        with pytest.raises(mm.DataError, match=re.escape(str(error)[:60])):
            read_all()
        return
    calls, general = [], files.read_sheets
    monkeypatch.setattr(files, "read_sheets", lambda *a: calls.append(a) or general(*a))
    together = read_all()[0]
    pd.testing.assert_frame_equal(as_frame(together), as_frame(alone), check_freq=False)
    assert origins(together) == origins(alone)
    assert len(calls) <= 2


def test_a_file_of_another_calendar_keeps_its_own_panel():
    write_files()
    pd.Series(np.arange(1.0, 99), pd.date_range("2020-01-01", periods=98), name="Z").to_csv("Z.csv")
    assert [len(panel.names) for panel in read_all()[0]] == [12, 1]


def test_damage_and_a_changed_hash_are_refused_among_many():
    paths = write_files()
    entries = read_all()[1]
    paths[9].write_text(paths[9].read_text().replace(",9.5,", ",", 1))
    with pytest.raises(mm.DataError, match="has changed since"):
        files.read_files(entries, Path(), no_progress)
    with pytest.raises(mm.DataError, match="row 2 has 3 cells"):
        read_all()


def test_monthly_files_of_other_lengths_join_one_calendar_and_a_quarterly_one_does_not():
    paths = write_files("ME")
    quarterly = pd.read_csv(paths[0], index_col=0).iloc[::3]
    quarterly.to_csv("Z.csv")
    panels = read_all()[0]
    assert [len(panel.names) for panel in panels] == [12, 1]
    for path in paths:
        own = pd.read_csv(path, index_col=0)["Adj Close"]
        np.testing.assert_allclose(as_frame(panels[:1])[path.stem].dropna(), own)
