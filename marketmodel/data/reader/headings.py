"""What the rows above the data call each column: a series, or one of a series' fields."""

import re
from collections import Counter
from itertools import pairwise
from string import digits
from typing import NamedTuple

from marketmodel.data.named_roles import is_index_name
from marketmodel.data.reader import vocabulary
from marketmodel.data.reader.vocabulary import FIELDS, MARKET_COLUMNS, field_and_owner, plain

_HEADER_ROWS = 4
_FIGURE = re.compile(r"|-?\d+\.\d+")  # Or an empty cell. A whole number may be a ticker.
_OWNERS = (*vocabulary.ID, "security")


class Heading(NamedTuple):
    text: str
    """As shown to the user."""
    owner: str
    """The series that the column belongs to; empty if the header does not say."""
    field: str
    """Close, volume and so on, in plain spelling; empty if the column is just its owner."""


Headings = dict[int, Heading]
"""By column."""


def read_header(
    header: dict[int, list[str]],
    named: int | None,
    columns: list[int],
    filled: list[int],
    date_column: int,
    is_long: bool,
) -> tuple[int | None, Headings]:
    """The row that heads the columns, which is `named` if the entry says, and the headings."""
    rows = [i for i, row in header.items() if any(row[column] for column in columns)]
    if not rows or (named is not None and named not in rows):
        return None, dict.fromkeys(columns, Heading("", "", ""))

    def corner(i: int) -> str:
        return plain(header[i][date_column])

    def merit(i: int) -> tuple[int, bool, bool, bool, int]:
        distinct = {header[i][c] for c in filled if not _FIGURE.fullmatch(header[i][c])}
        has_names = not all(map(vocabulary.is_unit, distinct))
        return len(distinct), corner(i) in vocabulary.ID, has_names, corner(i) in vocabulary.DATE, i

    for upper, lower in pairwise(header[i] for i in rows[-_HEADER_ROWS:]):
        for c in columns:  # Such as Adj over Close.
            if upper[c] and lower[c] and plain(whole := f"{upper[c]} {lower[c]}") in FIELDS:
                upper[c], lower[c] = "", whole

    # Bars name their fields in one row, and may name their owners in another.
    near = rows[-_HEADER_ROWS:] if named is None else [named]
    names = max(near, key=merit)
    fields = {i: _count_fields(header[i], columns, is_long) for i in near if i >= names - 2}
    at = max(fields, key=lambda i: (fields[i], i))
    if not fields[at] or (at < names - 1 and corner(names) in vocabulary.DATE):
        return names, _split_compounds(_completed(header, names, columns, filled))

    cells, below = header[at], header.get(at + 1)
    if below and all(below[column] for column in columns):  # Merged cells span their tickers.
        for column in range(1, len(cells)):
            cells[column] = cells[column] or cells[column - 1]
    owners = None if is_long else _row_of_owners(header, at, columns, filled, date_column)
    if owners is None and _most_repeats(cells, columns) > 1:
        owners = _owners_among_fields(cells, columns)
    return at, _fields(cells, owners or [""] * len(cells), set(columns), is_long)


def _most_repeats(cells: list[str], columns: list[int]) -> int:
    return max(Counter(plain(cells[c]) for c in columns if cells[c]).values())


def _row_of_owners(
    header: dict[int, list[str]], at: int, columns: list[int], filled: list[int], date_column: int
) -> list[str] | None:
    """The row that says whose fields those in row `at` are."""
    others = [
        row for i, row in header.items() if i != at and not _count_fields(row, columns, False)
    ]
    for row in reversed(others):
        if plain(row[date_column]) in _OWNERS and any(row[c] for c in columns):
            return row
    repeats = _most_repeats(header[at], columns)
    for row in reversed(others) if repeats > 1 else ():
        names = set(row) - {""}
        if len(names) >= repeats and not any(map(_FIGURE.fullmatch, names)):
            return row
    over = header.get(at - 1)
    if (
        not over or over not in others or plain(over[date_column]) not in ("", *vocabulary.DATE)
    ):  # Prose.
        return None
    names = {over[c] for c in filled}
    return (
        over if len(names) == len(filled) > 1 and not any(map(_FIGURE.fullmatch, names)) else None
    )


def _owners_among_fields(cells: list[str], columns: list[int]) -> list[str] | None:
    """Tickers that head each table's dates, or stand in brackets, as in Close (IBM)."""
    dated = {c: cell for c, cell in enumerate(cells) if c not in columns}
    named = {
        c: cell for c, cell in dated.items() if plain(cell).rstrip(digits) not in vocabulary.DATE
    }
    if len({*named.values()} - {""}) == len(dated) > 1:
        return [named.get(c, "") for c in range(len(cells))]
    inner = [cell.partition("(")[2].rstrip(")") for cell in cells]
    are_tickers = all(
        inner[c].isupper() and not vocabulary.is_unit(inner[c]) for c in columns if cells[c]
    )
    return inner if are_tickers else None


def _completed(
    header: dict[int, list[str]], row: int, columns: list[int], filled: list[int]
) -> dict[int, str]:
    """A row's names, with the rest of each from the next row where they alone repeat."""
    names = [header[row][c] for c in filled if header[row][c]]
    for pair in ((row - 1, row), (row, row + 1)) if len(set(names)) < len(names) else ():
        if all(i in header for i in pair):
            whole = {c: " ".join(header[i][c] for i in pair).strip() for c in columns}
            if len({whole[c] for c in filled}) == len(filled):
                return whole
    return {column: header[row][column] for column in columns}


def _fields(cells: list[str], owners: list[str], columns: set[int], is_long: bool) -> Headings:
    owners = ["" if plain(name) in _OWNERS else name for name in owners]
    first = next((cell for cell, count in Counter(cells).items() if cell and count > 1), None)
    starts = [c for c, cell in enumerate(cells) if cell == first]
    tables = [list(filter(None, owners[a:b])) for a, b in pairwise([*starts, len(cells)])]
    # A table's one name may stand anywhere over it, and a merged cell names those to its right.
    is_centred = (
        len(tables) > 1
        and all(len(names) == 1 for names in tables)
        and not any(owners[: starts[0]])
    )
    headings, owner = {}, ""
    for column, cell in enumerate(cells):
        owner = owners[column] or owner
        if is_centred and column in starts:
            (owner,) = tables[starts.index(column)]
        if column not in columns:
            continue
        field, own = field_and_owner(cell)
        if not cell or field in MARKET_COLUMNS or (is_index_name(cell) and not (is_long or owner)):
            headings[column] = Heading(cell, cell, "")
        else:
            text = " ".join(f"{owner} {cell}".split())
            headings[column] = Heading(text, own or owner, field or cell)
    return headings


def _count_fields(row: list[str], columns: list[int], is_long: bool) -> int:
    """How many fields a row like Open, Close, Volume has, else 0. LOW and OPEN are tickers too."""
    words = [field_and_owner(row[column])[0] for column in columns if row[column]]
    known = [word for word in words if word in FIELDS]
    if vocabulary.database_columns(map(plain, row)):
        is_fields = True
    elif {*known} & {*vocabulary.ADJUSTED, *vocabulary.CLOSE}:
        is_fields = is_long or len(known) == len(words) or len(known) >= 2
    elif {*known} & {*vocabulary.LOOSE_CLOSE, *vocabulary.RETURN, "prc"}:
        is_fields = is_long or 2 * len(known) > len(words)
    else:
        is_fields = len(known) >= 3 and 2 * len(known) > len(words)
    return len(known) * is_fields


def _split_compounds(names: dict[int, str]) -> Headings:
    """One series a column, except that AAPL.Open and AAPL.Close are fields of one."""
    compounds = {}
    for column, name in names.items():
        cuts = [(name[: m.start()], name[m.end() :]) for m in re.finditer(r"[._ ]+", name)]
        for owner, field in [*cuts, *(cut[::-1] for cut in cuts[::-1])]:
            if owner and plain(field) in FIELDS and plain(name) not in FIELDS:
                compounds[column] = Heading(name, owner, plain(field))
                break
    counts = Counter(heading.owner for heading in compounds.values())
    return {
        column: compounds[column]
        if column in compounds and counts[compounds[column].owner] > 1
        else Heading(name, name, "")
        for column, name in names.items()
    }
