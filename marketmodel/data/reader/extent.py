"""Where a table ends in a sheet that holds other things too: notes, results and side tables."""

import re
from collections.abc import Collection, Sequence
from itertools import groupby

import numpy as np

from marketmodel.core.text import listing
from marketmodel.data.reader import dates
from marketmodel.data.reader.cells import Cells
from marketmodel.data.reader.numbers import is_number
from marketmodel.data.reader.sheet import Rows, Sheet
from marketmodel.data.reader.vocabulary import FIELDS, is_missing, plain

_FEWEST_IN_A_SERIES = 3
_NEARLY_ALL = 0.9
_MOST_RANGES = 4
_PLAIN_NUMBER = re.compile(r"-?\d{1,4}(\.\d+)?")


def is_figure(cell: str) -> bool:
    return is_number(cell) or dates.is_date(cell)


def is_words(cell: str) -> bool:
    is_code = len(cell) == 1 and cell.isascii()  # As a database has for a missing value.
    return cell[:1].isalpha() and not (is_code or is_missing(cell) or is_figure(cell))


def column_blocks(rows: Rows) -> list[list[int]]:
    """The runs of columns that empty ones divide."""
    filled = list(map(any, zip(*rows, strict=True)))
    return [list(run) for is_on, run in groupby(range(len(filled)), filled.__getitem__) if is_on]


def beside_dates(head: Rows, dated: list[int], kept: Collection[int]) -> list[int]:
    """The columns of notes and side tables, which do not run along with the `dated` rows.

    `kept` are the dates' own column, first, and any that the entry names.
    """
    cells = list(zip(*(head[row] for row in dated), strict=True))
    heading = head[dated[0] - 1] if dated[0] else [""] * len(cells)
    beside: list[int] = []
    for block in column_blocks([heading, *head[dated[0] :]]):
        if not {*kept} & {*block} and _is_side_table([cells[column] for column in block]):
            beside += block
            continue
        # Results that touch the table: a few labels, and the figures next to them.
        labelled: list[bool] = []
        for column in block:
            filled = [bool(cell) for cell in cells[column]]
            count, words = sum(filled), 0
            is_free = column not in kept and plain(heading[column]) not in FIELDS  # Not dividends.
            if is_free and count < len(dated):
                words = sum(map(is_words, cells[column]))
            next_to = sum(a and b for a, b in zip(filled, labelled, strict=False))
            # Under its labels, Excel's regression lists a residual for each row.
            first = set(filter(is_words, [*filter(None, cells[column])][:_FEWEST_IN_A_SERIES]))
            is_listing = len(first) == _FEWEST_IN_A_SERIES and 0 < 2 * words < len(dated)
            is_sparse = 2 * count < len(dated) or (count < len(dated) and count <= sum(labelled))
            if is_listing or (is_free and is_sparse and 2 * max(words, next_to) > count):
                beside.append(column)
                labelled = filled
            else:
                labelled = []
    return beside


def _is_side_table(columns: list[tuple[str, ...]]) -> bool:
    """It starts with labels, as a column of tickers in every row does not, or ends early."""
    first, rows = list(filter(None, columns[0])), len(columns[0])
    words = list(filter(is_words, first))
    if len(set(words)) >= _FEWEST_IN_A_SERIES or 2 * len(words) >= len(first) > 0:
        return len(words) < _NEARLY_ALL * rows
    longest = max(sum(map(bool, column)) for column in columns)
    ends = not any(column[-1] for column in columns)
    scale = [float(cell) for cell in first if _PLAIN_NUMBER.fullmatch(cell)]
    is_scale = len(scale) > 2 and np.allclose(np.diff(scale, 2), 0)  # Years, bins or weights.
    return ends and (is_scale or 0 < longest < min(_FEWEST_IN_A_SERIES, rows / 2))


def beside_roles(
    header: list[str], rows: Rows, roles: Sequence[Collection[int]], kept: Collection[int | None]
) -> list[int]:
    """The columns of side tables. Empty columns alone may be spacing within one table.

    `roles` has the columns whose heading fits each role, the stock's or y's first. `kept` are
    those that the entry gives by their letters.
    """

    def count(block: list[int]) -> int:
        return sum(bool({*block} & {*columns}) for columns in roles)

    def filled(block: list[int]) -> set[int]:
        return {i for i, row in enumerate(rows) if any(row[column] for column in block)}

    every = column_blocks([header, *rows])
    main = max(every, key=count, default=[])
    beside = []
    for block in every if len(every) > 1 and count(main) else ():
        if block == main or {*block} & {*kept}:
            continue
        if count(block):
            names_again = all({*own} & {*roles[0]} for own in (block, main))
            is_side = names_again or any(_is_amount(header[column]) for column in block)
        else:
            is_side = not (all(header[c] for c in block) and filled(block) <= filled(main))
        beside += block if is_side else []
    return beside


def _is_amount(cell: str) -> bool:
    return is_number(cell) and not cell.isdigit()  # A whole number may be a year, as a heading.


def last_row(cells: Cells, header: list[str], used: list[int], rows_are_full: bool) -> int | None:
    """Of a table that an empty row divides from another table, or from notes; else None.

    Empty rows between groups of one table do not end it. Unless `rows_are_full`, a short row
    may be data, as a holding of cash is.
    """
    filled = cells.filled
    rows = np.flatnonzero(filled.any(axis=0))
    counts = filled[used].sum(axis=0)
    breaks = rows[:-1][np.diff(rows) > 1].tolist()
    if not breaks or not used:
        return None
    # The fewest cells that a row of data has, and the most that any row further down has.
    fewest = np.minimum.accumulate(np.where(counts > 1, counts, len(used)))
    fewest = fewest if rows_are_full else np.minimum(fewest, 2)
    most = np.maximum.accumulate(counts[::-1])[::-1]
    first = rows[counts[rows].argmax()]
    of_figures = [column for column in used if is_figure(cells.text(first, column))]

    def heads_another(row: int) -> bool:
        if not np.isnan(cells.values[:, row]).all():
            return False
        texts = [cells.text(row, column) for column in range(len(header))]
        if any(map(is_figure, texts)) or list(map(plain, texts)) == list(map(plain, header)):
            return False
        return sum(map(bool, texts)) > 1 and any(is_words(texts[c]) for c in of_figures)

    wide = rows[filled[:, rows].sum(axis=0) > 1]  # A row of one cell is a title.
    for last in breaks:
        following = wide[wide.searchsorted(last, "right") :][:2].tolist()
        labelled = [used[0] in of_figures and is_words(cells.text(r, used[0])) for r in following]
        is_other = any(map(heads_another, following[:1])) or sum(labelled) > 1
        if last >= first and (is_other or most[last + 1] < fewest[last]):
            return int(last)
    return None


def left_out(sheet: Sheet, columns: Sequence[int], what: str) -> str:
    """A note on columns that were not read."""
    letters = listing(list(map(sheet.letter, sorted(columns))), 12)
    if len(columns) > 1:
        return f"{sheet.source}: columns {letters} hold {what}, and were not read."
    return f"{sheet.source}: column {letters} holds {what}, and was not read."


def range_advice(sheet: Sheet, last_row: int | None = None) -> str:
    """The way out of any refusal, with the largest blocks of cells that the first rows show."""

    def large(rows: Rows) -> list[list[int]]:
        sizes = [sum(map(bool, cells)) for cells in zip(*rows, strict=True)]
        every = [(sum(sizes[i] for i in block), block) for block in column_blocks(rows)]
        return [block for size, block in every if 2 * size > max(every)[0]]

    ranges = []
    for columns in large(sheet.head)[:_MOST_RANGES]:
        rows = max(large([[row[column] for row in sheet.head] for column in columns]), key=len)
        filled = [c for c in columns if any(sheet.head[row][c] for row in rows)]
        rows = [row for row in rows if sum(bool(sheet.head[row][c]) for c in filled) > 1] or rows
        top, bottom = sheet.row_number(rows[0]), sheet.row_number(rows[-1])
        end = last_row or ("" if rows[-1] + 1 == len(sheet.head) else bottom)
        ranges.append(f'range = "{sheet.letter(filled[0])}{top}:{sheet.letter(filled[-1])}{end}"')
    if len(ranges) > 1:
        return f"To read tables apart, give the file an entry for each: {listing(ranges)}."
    return "".join(
        f"To read some cells only, set range in the file's entry, such as {r}." for r in ranges
    )
