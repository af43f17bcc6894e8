"""Any table with a header, dated or not: its columns by heading, as text, numbers or dates."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from marketmodel.config.files import CellRange, File
from marketmodel.core.arrays import Array
from marketmodel.core.text import folded, listing, quoted, suggestion
from marketmodel.data.reader import dates, extent
from marketmodel.data.reader.cells import Cells, read_cells
from marketmodel.data.reader.formats import encoding_notes, errors_with, open_sheet, refuse_keys
from marketmodel.data.reader.numbers import is_number
from marketmodel.data.reader.sheet import Request, Sheet, without
from marketmodel.data.reader.vocabulary import is_missing, is_unit, plain
from marketmodel.errors import ConfigError, DataError

Wanted = Mapping[str, Sequence[str]]
"""For each key of the caller's, the headings that it may have, the likeliest first."""
Suits = Callable[[str, str], bool]
"""Whether a key may take a heading that matches one of its own."""
_SERIES_KEYS = ("name", "column", "date_row", "dated", "adjusted")
_ROLE_OF_KEY = {"id_column": "stock", "date_column": "date"}


@dataclass(frozen=True)
class Numbers:
    values: Array  # (n,) as written, so "21%" is 21; NaN where empty or unreadable
    percent: Array  # (n,) the cell has a % sign
    unreadable: dict[int, str]
    """By position: a sentence with the cell's place, its text and the fix."""


@dataclass(frozen=True)
class Days:
    values: Array  # (n,) datetime64[D]; NaT where empty or unreadable
    unreadable: dict[int, str]


@dataclass(frozen=True)
class Columns:
    """A table's rows, without the empty ones. A `key` is a role that it has, or one of `others`."""

    sheet: Sheet
    spec: File
    header: list[str]
    """Each column's heading, or its letter if the table has no headings."""
    start: int
    """The first row under the header."""
    positions: dict[str, int]
    heading_of: dict[str, str]
    """The file's heading for each wanted key that it has."""
    sha256: str
    beside: list[int]
    """The columns of side tables, which `sheet` no longer has."""
    sums: dict[str, list[str]]
    """For a role that `columns` gives a list, a key for each of the columns that are added up."""
    rows_are_full: bool = False

    def parts(self, key: str) -> list[str]:
        """The keys of the columns that make up a role: its own, unless it is a sum."""
        return self.sums.get(key, [key])

    @property
    def width(self) -> int:
        return max(self.positions.values(), default=0) + 1

    @property
    def source(self) -> str:
        return self.sheet.source

    @property
    def notes(self) -> tuple[str, ...]:
        """What the user should be told about how the file was read."""
        notes = encoding_notes(self.sheet, self.spec)
        if self.beside:
            notes.append(extent.left_out(self.sheet, self.beside, "notes or another table"))
        if self.cells.sheet is not self.sheet:
            notes.append(
                f"{self.source}: the table ends at row {self.row_numbers[-1]}, and what is under "
                "it was not read. If it goes on, set range to all its cells."
            )
        return tuple(notes)

    @property
    def headings(self) -> list[str]:
        return [heading for heading in self.header if heading]

    @property
    def others(self) -> list[str]:
        """The headings of the columns that no key took."""
        taken = {*self.heading_of, *(part for parts in self.sums.values() for part in parts)}
        return [key for key in self.positions if key not in taken]

    @cached_property
    def cells(self) -> Cells:
        """Every column, so a column's number is also its position in the arrays."""
        request = Request(self.start, [])
        cells = read_cells(self.sheet, request, self.spec.decimal)
        if self.spec.range and CellRange.of(self.spec.range).rows.stop:
            return cells
        used = {self.positions[part] for key in self.heading_of for part in self.parts(key)}
        used = used if len(used) > 1 else set(self.positions.values())
        if (last := extent.last_row(cells, self.header, sorted(used), self.rows_are_full)) is None:
            return cells
        table = self.sheet.part(slice(0, self.start + last + 1))
        return read_cells(table, request, self.spec.decimal)

    @cached_property
    def rows(self) -> Array:
        return np.flatnonzero(self.cells.filled.any(axis=0))

    @property
    def row_numbers(self) -> Array:
        """As a spreadsheet or an editor shows them."""
        return np.asarray(self.rows + self.cells.row_number(0))

    def place(self, position: int, key: str) -> str:
        return self.cells.place(
            self.rows[position], self.positions[key], self.heading_of.get(key, key)
        )

    def text(self, key: str) -> Array:
        """As written, without spaces around it: 0700 and NA stay as they are."""
        if key in self.sums:
            cells = zip(*map(self.text, self.sums[key]), strict=True)
            return np.array([" + ".join(filter(None, row)) for row in cells], object)
        column = self.positions[key]
        codes, texts = self.sheet.body(Request(self.start, [column], []), ".").labels[column]
        return np.asarray(np.array(texts, object)[codes[self.rows]])

    def numbers(self, key: str) -> Numbers:
        """In a sum, an empty cell counts as 0, unless all are empty."""
        if key in self.sums:
            parts = list(map(self.numbers, self.sums[key]))
            each = np.array([part.values for part in parts])
            total = np.where(np.isnan(each).all(axis=0), np.nan, np.nansum(each, axis=0))
            faults = dict(sorted(fault for part in parts for fault in part.unreadable.items()))
            total[list(faults)] = np.nan
            return Numbers(total, np.any([part.percent for part in parts], axis=0), faults)
        cells, column, rows = self.cells, self.positions[key], self.rows
        values, unreadable = cells.values[column, rows], {}
        spilt = (~np.isnan(cells.values[self.width :, rows])).any(axis=0)
        if cells.widths is not None:
            spilt |= cells.widths[rows] > len(cells.values)
        for faulty, explain in (
            (spilt, cells.overflows),
            (cells.undecided[column, rows], cells.ambiguous_mark),
            (cells.unreadable[column, rows] | np.isinf(values), cells.not_a_number),
        ):
            for at in np.flatnonzero(faulty).tolist():
                unreadable[at] = explain(rows[at], column, self.heading_of.get(key, key))
        values[list(unreadable)] = np.nan
        return Numbers(values, cells.percent[column, rows], dict(sorted(unreadable.items())))

    def dates(self, key: str) -> Days:
        """Whole dates, in no particular order and perhaps in several spellings."""
        cells = zip(*map(self.text, self.parts(key)), strict=True)  # Such as year, month and day.
        days, faults = dates.parse_scattered(["-".join(filter(None, c)) for c in cells], self.spec)
        return Days(days, {at: f"{self.place(at, key)}: {why}." for at, why in faults.items()})


def read_columns(
    path: Path,
    spec: File,
    wanted: Wanted,
    required: Collection[str] = (),
    suits: Suits | None = None,
    rows_are_full: bool = False,
) -> Columns:
    """The table whose header has most of `wanted`. A `required` key that it lacks is an error.

    The keys of `wanted` are the roles that the entry's `columns` may name. `rows_are_full` says
    that every row needs its figures, so that shorter ones under an empty row are notes.
    """
    refuse_keys(path.name, spec, _SERIES_KEYS, "which is not read as a series. Remove it")
    sought = {**wanted, **_stated_roles(path.name, spec, wanted)}

    def has_table(sheet: Sheet) -> bool:
        try:
            return bool(columns_of(sheet, spec, wanted, suits, "", required).heading_of)
        except ConfigError:
            return False
        except DataError:  # It has the headings, and a fault that the user must hear of.
            return bool(sheet.head and _match(_header(sheet, spec, sought)[1], sought))

    sheet, digest = open_sheet(path, spec, has_table)
    with errors_with(encoding_notes(sheet, spec)):
        try:
            table = columns_of(sheet, spec, wanted, suits, digest.result(), required)
        except (ConfigError, DataError) as error:
            raise type(error)(f"{error} {extent.range_advice(sheet)}".strip()) from None
    return replace(table, rows_are_full=rows_are_full)


def columns_of(
    sheet: Sheet,
    spec: File,
    wanted: Wanted,
    suits: Suits | None,
    sha256: str,
    required: Collection[str] = (),
) -> Columns:
    """As `read_columns`, for a sheet that is open, or that the caller has rearranged."""
    stated = _stated_roles(sheet.source, spec, wanted)
    wanted = {**wanted, **stated}
    if not sheet.head:
        raise DataError(f"{sheet.source} is empty.")
    start, header = _header(sheet, spec, wanted)
    beside = []
    if spec.header_row != 0 and not sheet.is_large:
        fitting = [_match(header, {key: wanted[key]}).get(key, []) for key in wanted]
        names = (n for key, own in wanted.items() if key in stated or len(own) == 1 for n in own)
        lettered = {sheet.lettered(name) for name in names if name not in header}
        beside = extent.beside_roles(header, sheet.head[start:], fitting, lettered)
    if beside:
        sheet, header = sheet.part(emptied=beside), without(header, beside)
    roles = _roles(sheet, header, wanted, stated, required, suits)
    if not any(any(cells) for cells in sheet.head[start:]):
        raise DataError(f"{sheet.source} has no rows of data under its header.")

    # A column without a role of its own takes its heading as its key.
    positions = {key: columns[0] for key, columns in roles.items()}
    key_of = {columns[0]: key for key, columns in roles.items() if len(columns) == 1}
    summed = {column for columns in roles.values() for column in columns} - key_of.keys()
    shown = [heading or sheet.letter(column) for column, heading in enumerate(header)]
    for column, key in enumerate(shown):
        if column in summed or (header[column] and column not in key_of):
            while key in positions:
                key += "_"
            positions[key], key_of[column] = column, key
    heading_of = {key: " + ".join(shown[c] for c in columns) for key, columns in roles.items()}
    sums = {key: [key_of[c] for c in columns] for key, columns in roles.items() if columns[1:]}
    return Columns(sheet, spec, header, start, positions, heading_of, sha256, beside, sums)


def _stated_roles(source: str, spec: File, wanted: Wanted) -> dict[str, Sequence[str]]:
    """The headings, letters or numbers that the entry gives to roles."""
    stated: dict[str, Sequence[str]] = dict(spec.columns or {})
    for role in stated:
        if role not in wanted:
            raise ConfigError(
                f"{source}: columns has no role {quoted(role)}.{suggestion(role, wanted)} "
                f"The roles are: {listing(list(wanted), 30)}."
            )
    for key, role in _ROLE_OF_KEY.items():
        if role not in wanted:
            refuse_keys(source, spec, [key], "which is not read as a series. Remove it")
        elif references := getattr(spec, key):
            if role in stated:
                raise ConfigError(f"{source}: {key} and columns both name the {role}. Remove one.")
            stated[role] = [references] if isinstance(references, str) else references
    return stated


def _roles(
    sheet: Sheet,
    header: list[str],
    wanted: Wanted,
    stated: Wanted,
    required: Collection[str],
    suits: Suits | None,
) -> dict[str, list[int]]:
    """Each key's column, or the columns of its sum. What the entry states comes first."""

    def single(columns: list[int]) -> list[int]:
        if len(columns) > 1:
            raise DataError(
                f'{sheet.source} has {len(columns)} columns "{header[columns[0]]}": '
                f"{listing(list(map(sheet.letter, columns)))}. Rename all but one, or name the "
                "one to use by its letter."
            )
        return columns

    def lacking(spellings: Sequence[str], advice: str = "") -> ConfigError:
        known = [cell for cell in header if cell]
        hint = suggestion(spellings[0], known) or (
            f" Its columns are: {listing(known, 20) or 'none'}."
        )
        names = listing([f'"{spelling}"' for spelling in spellings[:4]], joiner="or")
        return ConfigError(f"{sheet.source} has no column {names}.{hint}{advice}")

    def referred_to(reference: str) -> int:
        headed = single(_match(header, {"": [reference]}).get("", []))
        if (column := headed[0] if headed else sheet.lettered(reference)) is None:
            raise lacking([reference])
        return column

    roles = {role: list(map(referred_to, references)) for role, references in stated.items()}
    taken = [column for columns in roles.values() for column in columns]
    if twice := [column for column in taken if taken.count(column) > 1]:
        raise ConfigError(f"{sheet.source}: columns names column {sheet.letter(twice[0])} twice.")
    free = ["" if column in taken else cell for column, cell in enumerate(header)]
    matches = _match(free, {key: wanted[key] for key in wanted if key not in stated}, suits)
    for key, spellings in wanted.items():
        if key in matches:
            roles[key] = single(matches[key])
        elif key in required and key not in roles:
            if spellings[1:]:
                raise lacking(spellings, f' Name it in the entry: columns = {{ {key} = "B" }}.')
            if spellings[0] != spellings[0].upper():  # A small letter is likelier a slip.
                raise lacking(spellings)
            roles[key] = [referred_to(spellings[0])]
    return {key: roles[key] for key in wanted if key in roles}


def _header(sheet: Sheet, spec: File, wanted: Wanted) -> tuple[int, list[str]]:
    """The first row of data, and the headings, which may be split over two rows."""
    if spec.header_row == 0:
        return 0, list(map(sheet.letter, range(sheet.width)))
    head = sheet.head
    loose = {plain(name) for names in wanted.values() if names[1:] for name in names}
    exact = {folded(name) for names in wanted.values() for name in names}

    def is_wanted(cell: str) -> bool:
        return bool(cell and ({folded(cell), _without_unit(cell)} & exact or plain(cell) in loose))

    def merit(option: tuple[int, list[str]]) -> tuple[int, int]:
        """How many of the wanted headings it has, and then how many words."""
        words = {cell for cell in option[1] if not (is_number(cell) or is_missing(cell))}
        return len(_match(option[1], wanted)) if any(map(is_wanted, words)) else 0, len(words)

    def whole(upper: str, lower: str) -> str:
        with_unit = f"{upper} ({lower.strip('()')})" if upper and is_unit(lower) else ""
        return next(
            filter(is_wanted, (f"{upper} {lower}".strip(), lower)), with_unit or lower or upper
        )

    def ending_at(row: int) -> list[str]:
        """This row's headings, completed from the row above if they need it."""
        upper, lower = head[max(row - 1, 0)], head[row]
        if not (row and any(upper) and any(lower)):
            return lower
        both = list(map(whole, upper, lower))
        if all(map(is_unit, filter(None, lower))) and not all(map(is_missing, lower)):
            return both
        changed = [c for c, cell in enumerate(both) if cell != lower[c] and is_wanted(cell)]
        if not changed or any(extent.is_figure(cell) for cell in (*upper, *lower)):
            return lower
        adds = sum(map(is_wanted, both)) > sum(map(is_wanted, upper))
        return both if adds or any(both[c] != upper[c] for c in changed) else lower

    rows = [sheet.numbered(spec.header_row)] if spec.header_row else range(len(head))
    options = [(row + 1, ending_at(row)) for row in rows]
    best = max(options, key=merit)
    below = next((option for option in options if option[0] == best[0] + 1), None)
    is_continued = below and below[1] != head[best[0]] and merit(below)[0] >= merit(best)[0]
    return below if below and is_continued else best


def _without_unit(heading: str) -> str:
    name, bracket, unit = heading.rpartition(" (")
    return folded(name if bracket and is_unit(unit) else heading)


def _match(header: list[str], wanted: Wanted, suits: Suits | None = None) -> dict[str, list[int]]:
    """Each key's columns. A caller's one heading is a name; several are matched more loosely."""
    ways: list[Callable[[str], str]] = [str, folded, plain]
    spelt = [(spell, list(map(spell, header))) for spell in ways]
    spelt.insert(2, (folded, list(map(_without_unit, header))))
    matches = {}
    for key, spellings in wanted.items():
        suitable = [at for at, cell in enumerate(header) if not suits or suits(key, cell)]
        options = (
            [column for column in suitable if cells[column] and cells[column] == spell(spelling)]
            for spelling in spellings
            for spell, cells in spelt[: None if len(spellings) > 1 else -1]
        )
        if columns := next(filter(None, options), None):
            matches[key] = columns
    return matches
