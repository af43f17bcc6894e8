"""Which rows of a body are data. Anything with numbers in it is either used or explained."""

import re
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from marketmodel.config.files import File
from marketmodel.core.arrays import Array
from marketmodel.core.text import counted
from marketmodel.data.pivot import pivot
from marketmodel.data.prices import Clash
from marketmodel.data.reader import dates
from marketmodel.data.reader.cells import Cells
from marketmodel.data.reader.extent import range_advice
from marketmodel.data.reader.layout import Layout
from marketmodel.data.reader.numbers import is_number
from marketmodel.data.reader.sheet import Labels
from marketmodel.data.reader.vocabulary import CORPORATE_ACTION, SUMMARY, plain
from marketmodel.errors import DataError

_ABOVE_A_LOW_RATE = 1
_DIGITS_OF_A_DATE, _LETTERS_OF_PROSE = 4, 12


@dataclass(frozen=True)
class DatedRows:
    cells: Cells
    layout: Layout
    rows: Array  # positions in the body
    calendar: Array  # the distinct dates, ascending
    slots: Array  # each row's position in `calendar`
    notes: list[str]

    def take(self, array: Array, columns: list[int]) -> Array:
        return self.cells.take(array, columns, self.rows)

    def values(self, columns: list[int]) -> Array:
        return self.take(self.cells.values, columns)

    def labels(self, columns: list[int]) -> Labels:
        return self.cells.joined(columns).take(self.rows)


class SeriesGrid(NamedTuple):
    """Where the values of dated rows go in a table of series by dates."""

    dated: DatedRows
    names: list[str]
    series: Array
    """Whose each value is: (columns, 1) in a wide table, and (1, rows) in a long one."""

    def arrange(self, values: Array) -> tuple[Array, tuple[Clash, ...]]:
        names, calendar, slots = self.names, self.dated.calendar, self.dated.slots
        if values.shape == (len(names), len(calendar)) and len(self.series) == len(names):
            in_order = (np.diff(slots) > 0).all()
            return values if in_order else values.take(np.argsort(slots), axis=1), ()
        return pivot(names, calendar, self.series, slots, values)

    def spread(self, values: Array | float) -> Array:
        """For a column that comes with the values. Where two rows clash, the last counts."""
        table = np.full((len(self.names), len(self.dated.calendar)), np.nan)
        owners, slots, cells = np.broadcast_arrays(self.series, self.dated.slots, values)
        known = ~np.isnan(cells)  # A row may be there twice, and blank in one.
        table[owners[known], slots[known]] = cells[known]
        return table


def dated_rows(
    cells: Cells, layout: Layout, parts: list[int], columns: list[int], spec: File
) -> DatedRows:
    source, (codes, texts) = cells.sheet.source, cells.joined(parts)
    parsed = dates.parse(texts, spec)
    if parsed.fault:
        raise DataError(f"{source}: {parsed.fault}.")
    in_use = ~np.isnat(parsed.days)
    actions = _corporate_actions(cells, layout, columns)
    rows, notes = np.arange(len(codes)), [f"{source}: {parsed.repair}."] if parsed.repair else []
    end = _before_zeros(cells, columns, in_use[codes], spec)
    if actions or end < len(codes) or not in_use.all():
        dated = in_use[codes]
        if zeros := int(dated[end:].sum()):
            notes.append(f"{source}: {counted(zeros, 'row')} of zeros under the data left out.")
        dated[end:] = False
        if skipped := _account_for_the_rest(cells, layout, parts[0], columns, in_use[codes]):
            notes.append(
                f"{source}: {counted(skipped, 'row')} of notes, totals or headings left out."
            )
        if listed := int(dated[actions].sum()):
            notes.append(f"{source}: {counted(listed, 'row')} of dividends or splits left out.")
        dated[actions] = False
        rows = np.flatnonzero(dated)
        codes = codes[rows]
        in_use = np.bincount(codes, minlength=len(texts)) > 0
    if not len(rows):
        raise DataError(f"{source} has no rows of data under its header.")
    calendar = np.unique(parsed.days[in_use])
    slots = calendar.searchsorted(parsed.days).take(codes)
    return DatedRows(cells, layout, rows, calendar, slots, notes)


def _before_zeros(cells: Cells, columns: list[int], dated: Array, spec: File) -> int:
    """How many rows come before the zeros that formulas leave where they were filled too far."""
    rows, at = np.flatnonzero(dated), [cells.at[column] for column in columns]
    if not len(rows) or np.nan_to_num(cells.values[at, rows[-1]]).any():
        return len(dated)
    values = cells.take(cells.values, columns, rows)
    last = np.flatnonzero(np.nan_to_num(values).any(axis=0)).max(initial=0)
    zeros = values[:, last + 1 :] == 0
    # A rate may sink to 0, but not from a price's height. One series' returns may be 0 too.
    is_filler = zeros.any() and (values[:, last] > _ABOVE_A_LOW_RATE).any()
    if spec.holds != "prices":
        is_filler = np.count_nonzero(zeros.sum(axis=0) > 1) > 1
    return int(rows[last]) + 1 if is_filler else len(dated)


def _corporate_actions(cells: Cells, layout: Layout, columns: list[int]) -> list[int]:
    """Rows that announce a dividend or a split, as on Yahoo's page, and hold no price."""
    if not cells.written:
        return []
    empty = np.flatnonzero(np.isnan(cells.take(cells.values, columns)).all(axis=0))
    searched = columns if layout.ids else cells.columns  # Dividend may be in a company's name.
    words = np.argwhere(cells.take(cells.unreadable, searched, empty)).tolist()
    texts = ((int(empty[i]), cells.text(empty[i], searched[at])) for at, i in words)
    return sorted({row for row, text in texts if CORPORATE_ACTION.search(text)})


def _account_for_the_rest(
    cells: Cells, layout: Layout, date_column: int, columns: list[int], dated: Array
) -> int:
    """Check each row without a date, and count those that have anything in them."""
    undated = np.flatnonzero(~dated)
    figures = np.any(~np.isnan(cells.take(cells.values, columns, undated)), axis=0)
    words = cells.take(cells.unreadable, columns, undated).sum(axis=0)
    labels = cells.labels[date_column]
    labelled = np.array(list(map(bool, labels.texts)))[labels.codes[undated]]
    last = np.flatnonzero(dated).max(initial=-1) if dated.any() else len(dated)
    filled = np.flatnonzero(figures | (words > 0) | labelled)
    for at in filled:
        row = int(undated[at])
        label = cells.text(row, date_column)
        # Bloomberg's formula stands in the first date's cell, and is #NAME? without its add-in.
        is_formula = label.startswith("#") and not dated[:row].any()
        is_remark = row > last and _is_no_date(label, cells.text(last, date_column), row > last + 1)
        if figures[at] and not (is_formula or is_remark or _is_total(label)):
            raise DataError(
                f'{cells.place(row, date_column)}: cannot read "{label[:60]}" as a date like the '
                "others in that column. Correct it; if it is sound, set date_column or "
                "date_format, or table if it belongs to another table. "
                + range_advice(cells.sheet, cells.row_number(last) if row > last else None)
            )
        is_header = not figures[at] and 2 * words[at] >= len(columns)
        if is_header and row < last and not repeats_header(cells, layout, row):
            raise DataError(
                f"{cells.sheet.source}, row {cells.row_number(row)} starts another table, with "
                f"other headings. Choose one with table. {range_advice(cells.sheet)}"
            )
    return len(filled)


def _is_total(label: str) -> bool:
    in_words = label.startswith("#") or not re.search(r"\d", label)
    return in_words and (plain(label) in SUMMARY or bool(re.search(r"(?i)total|^# ", label)))


def _is_no_date(label: str, last_date: str, set_apart: bool) -> bool:
    """Whether what stands under the last date is plainly not a mistyped date."""
    digits, letters = sum(map(str.isdigit, label)), sum(map(str.isalpha, label))
    if label.startswith("#") or dates.is_zero(label):
        return True
    if digits < min(_DIGITS_OF_A_DATE, sum(map(str.isdigit, last_date))):
        return bool(letters or not digits or set_apart)
    return set_apart and (letters > _LETTERS_OF_PROSE or (is_number(label) and not label.isdigit()))


def repeats_header(cells: Cells, layout: Layout, row: int) -> bool:
    columns = [column for column in cells.written if column in layout.headings]
    words = [plain(cells.text(row, column)) for column in columns]
    return any(
        all(
            text in ("", plain(heading[column]))
            for text, column in zip(words, columns, strict=True)
        )
        for heading in layout.header
    )


def check_widths(cells: Cells, rows: Array, width: int, header_width: int) -> None:
    """Refuse data rows whose cells may have slid into other columns, as only text's can.

    The columns up to `width` are in use. Those up to `header_width` may hold anything.
    """
    if cells.widths is None:
        return
    widths = cells.widths if len(rows) == len(cells.widths) else cells.widths[rows]
    if (widths == width).all():
        return
    beyond = [column for column in cells.columns if column >= header_width]
    spilt = ~np.all(np.isnan(cells.take(cells.values, beyond, rows)), axis=0)
    is_whole = cells.request.columns is None
    spilt |= widths > (cells.sheet.width if is_whole else max(header_width, np.median(widths)))
    # Exports may drop empty cells from the ends of a run of rows. One short row is damage.
    beside = np.pad(widths, 1, constant_values=-1)
    alone = (beside[:-2] != widths) & (beside[2:] != widths)
    short = (widths < width) & (alone | (cells.sheet.keys.get("separator") == " "))
    for wrong, advice in (
        (spilt, "A number or a name with the separator in it must be in quotes"),
        (short & (rows < rows[-1]), "Mend it; a missing value is an empty cell or NA"),
        (short, "The file looks truncated; download or export it again"),
    ):
        if wrong.any():
            raise DataError(
                f"{cells.sheet.source}, row {cells.row_number(rows[wrong.argmax()])} has "
                f"{widths[wrong.argmax()]} cells where the header has {width}. {advice}."
            )
