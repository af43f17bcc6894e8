"""A file of prices, returns or rates, as panels."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from marketmodel.config.files import File
from marketmodel.core.text import listing
from marketmodel.data.prices import Panel, series_names
from marketmodel.data.reader import across, identity, layout, workings
from marketmodel.data.reader.content import file_hash
from marketmodel.data.reader.description import Description, describe
from marketmodel.data.reader.formats import (
    SeveralSheetsError,
    encoding_notes,
    errors_with,
    open_sheet,
    refuse_keys,
)
from marketmodel.data.reader.panels import FileSeries, read_by
from marketmodel.data.reader.sheet import Sheet
from marketmodel.errors import ConfigError, DataError

_FEWEST_PRICES = 3


class SheetRead(NamedTuple):
    spec: File
    """The entry that reads this sheet alone."""
    description: Description
    series: FileSeries


class FileRead(NamedTuple):
    sheets: list[FileSeries]
    sha256: str

    @classmethod
    def of(cls, sheets: list[SheetRead], sha256: str) -> "FileRead":
        return cls([sheet.series for sheet in sheets], sha256)


def read_series(path: Path, spec: File) -> tuple[list[Panel], str]:
    """The file's panels and its hash."""
    sheets, sha256 = FileRead.of(*read_sheets(path, spec))
    return named(sheets), sha256


def read_sheets(path: Path, spec: File) -> tuple[list[SheetRead], str]:
    """A file's one table, or each of a workbook's sheets of prices if they do not disagree."""
    try:
        sheet, digest = _read_sheet(path, spec, stem(path))
    except SeveralSheetsError as several:
        with suppress(ConfigError, DataError):
            if not spec.name and (sheets := _sheets_of_prices(path, spec, several.sheets)):
                return sheets, file_hash(path)
        raise
    return [sheet], digest


def _sheets_of_prices(path: Path, spec: File, names: Sequence[str]) -> list[SheetRead]:
    """A sheet's one series takes the sheet's name. Sheets of returns, and copies, are left out."""
    sheets: list[SheetRead] = []
    seen: dict[str, bytes] = {}
    for name in names if spec.holds == "prices" else ():
        own = spec.model_copy(update={"sheet": name})
        sheet, _ = _read_sheet(path, own, name.strip() or stem(path))
        if not any(map(_has_prices, sheet.series.panels)):
            continue
        contents = {
            ticker: panel.dates[row > 0].tobytes() + row[row > 0].tobytes()
            for panel in sheet.series.panels
            for ticker, row in zip(panel.names, panel.values, strict=True)
        }
        if any(seen.get(ticker, content) != content for ticker, content in contents.items()):
            return []
        if {*contents.values()} - {*seen.values()}:
            if list(contents) == [name.strip()]:
                own = own.model_copy(update={"name": name.strip()})
            sheets.append(sheet._replace(spec=own))
            seen |= contents
    if sheets:
        panels = sheets[0].series.panels
        note = (
            f"{path.name} has tables on sheets {listing(names)}. Prices were read from "
            f"{listing([sheet.spec.sheet for sheet in sheets])}; set sheet to choose."
        )
        panels[0] = replace(panels[0], notes=(note, *panels[0].notes))
    return sheets


def _has_prices(panel: Panel) -> bool:
    """Not returns, perhaps with a rate beside them, nor a summary with a few dates in it."""
    is_long = (panel.values > 0).sum(axis=1).max() >= _FEWEST_PRICES
    return panel.holds == "prices" and is_long and workings.are_returns(panel.values).mean() < 0.5


def _read_sheet(path: Path, spec: File, name: str) -> tuple[SheetRead, str]:
    def has_table(sheet: Sheet) -> bool:
        return layout.has_dates(sheet, spec) or (
            not spec.date_row and across.date_row(sheet, spec) is not None
        )

    because = "which holds series. Name its columns with date_column, id_column and column"
    refuse_keys(path.name, spec, ["columns"], because)
    sheet, digest = open_sheet(path, spec, has_table)
    with errors_with(notes := encoding_notes(sheet, spec)):
        description = describe(sheet, spec)
        description.columns.notes.extend(notes)
        return SheetRead(spec, description, read_by(description, spec, name)), digest.result()


def stem(path: Path) -> str:
    """ACME for ACME.csv and ACME.csv.gz, and BRK.B for BRK.B.zip."""
    inner = Path(path.stem)
    is_packed = path.suffix.lower() in (".gz", ".zip")
    is_format = inner.suffix.lower() in (".csv", ".tsv", ".txt", ".dta", ".xlsx", ".parquet")
    return inner.stem if is_packed and is_format else path.stem


def named(files: Sequence[FileSeries]) -> list[Panel]:
    """The files' panels. Ids are named by what all the files say, since a ticker may pass on."""
    names, notes = identity.names(file.tickers for file in files)
    panels = []
    for file in files:
        panels += file.panels
        if file.tickers:
            at = len(panels) - len(file.panels)
            panels[at], notes = _renamed(panels[at], names, notes), []
    taken = set(map(str.casefold, series_names(panels)))
    unasked = (panel for file in files for panel in file.unasked)
    return panels + [panel for panel in unasked if panel.names[0].casefold() not in taken]


def _renamed(panel: Panel, names: dict[str, tuple[str, ...]], notes: list[str]) -> Panel:
    return replace(
        panel,
        names=tuple(names[owner][0] for owner in panel.names),
        origins=tuple(
            origin._replace(aliases=names[owner][1:])
            if names[owner][1:] or origin.aliases
            else origin
            for owner, origin in zip(panel.names, panel.origins, strict=True)
        ),
        clashes=tuple(clash._replace(series=names[clash.series][0]) for clash in panel.clashes),
        unreadable={names[owner][0]: why for owner, why in panel.unreadable.items()},
        notes=(*panel.notes, *notes),
    )
