"""Named columns of any table, dated or not, for `regress`."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import compress
from pathlib import Path

import numpy as np
import pandas as pd

from marketmodel.config.files import File
from marketmodel.core.arrays import Array
from marketmodel.core.text import folded
from marketmodel.data.reader.cells import Cells, bare_among_percents
from marketmodel.data.reader.columns import read_columns
from marketmodel.data.reader.rows import check_widths
from marketmodel.data.reader.sheet import Labels
from marketmodel.data.reader.vocabulary import SUMMARY, is_missing, plain
from marketmodel.errors import DataError


@dataclass(frozen=True)
class Variables:
    source: str
    row_numbers: Array  # (n,)
    values: Array  # (columns, n); a column of text is 0, and NaN where it is empty
    entities: Array | None  # (n,) text; empty where the cell is
    texts: Mapping[str, Array] = field(default_factory=dict)
    """The columns that hold text, by the name asked for: (n,) each, as `entities` is."""
    notes: tuple[str, ...] = ()


_FEWEST_ROWS_FOR_A_SUM = 6  # With fewer, the last row may be their sum by chance.


def read_table(
    path: Path,
    spec: File,
    names: Sequence[str],
    entity: str | None,
    may_be_text: Collection[str] = (),
    as_text: Collection[str] = (),
) -> tuple[Variables, str]:
    """The table and its file's hash. A name in `may_be_text` is text if most of its cells are.

    One in `as_text` is text whatever it holds, and only its empty cells are missing.
    """
    wanted = {name: [name] for name in [*names, *([entity] if entity else [])]}
    table = read_columns(path, spec, wanted, wanted)
    cells, columns = table.cells, [table.positions[name] for name in names]
    values, words = cells.values[columns], cells.unreadable[columns]
    is_text = words.sum(axis=1) > np.isfinite(values).sum(axis=1)
    is_text &= [name in may_be_text for name in names]
    is_text |= [name in as_text for name in names]
    values[is_text], words[is_text] = np.nan, False

    data = ~np.all(np.isnan(values), axis=0)
    if data.any():  # Text between the first and last rows of figures is not a footnote.
        first, last = np.flatnonzero(data)[[0, -1]]
        data[first:last] |= words[1:, first:last].any(axis=0)
    rows = np.flatnonzero(data)
    positions = table.rows.searchsorted(rows)
    texts = {
        name: categories(table.text(name)[positions], name in as_text)
        for name in compress(names, is_text)
    }
    ends_in_label = any(any(text[-1:]) for text in texts.values())
    totals = _totals(cells, values[~is_text], rows, ends_in_label)
    checked = np.setdiff1d(rows, totals)
    width = table.width
    if len(checked):
        check_widths(cells, checked, width, width)
    for i, (name, column) in enumerate(zip(names, columns, strict=True)):
        if is_text[i]:
            values[i, rows[texts[name] != ""]] = 0
            continue
        bare = bare_among_percents(values[i], cells.percent[column] & (not spec.percent))
        for faulty, explain in (
            (words[i] | np.isinf(values[i]), cells.not_a_number),
            (cells.undecided[column], cells.ambiguous_mark),
            (bare, cells.lacks_percent_sign),
        ):
            if faulty[checked].any():
                raise DataError(explain(checked[faulty[checked].argmax()], column, name))
    values[:, totals] = np.nan  # They are then listed among the rows left out.
    entities = first_spellings(table.text(entity)[positions]) if entity else None
    variables = Variables(
        table.source, table.row_numbers[positions], values[:, rows], entities, texts, table.notes
    )
    return variables, table.sha256


def _totals(cells: Cells, values: Array, rows: Array, ends_in_label: bool) -> list[int]:
    """Rows labelled as a total or an average, and an unlabelled sum at the foot."""
    in_words = rows[np.isnan(cells.values[0, rows])]
    labels = Labels.of(cells.written.get(0, cells.values[0])[in_words])
    is_summary = np.array([plain(text) in SUMMARY for text in labels.texts], bool)
    totals: list[int] = in_words[is_summary[labels.codes]].tolist()
    # Max and MIN are names too, so only a run of such rows at the foot counts, or the word total.
    foot = rows[~np.isin(rows, totals)].max(initial=-1)
    totals = [row for row in totals if row > foot or "total" in plain(cells.text(row, 0))]
    if len(rows) > _FEWEST_ROWS_FOR_A_SUM and not (totals or ends_in_label):
        sums = np.nansum(values[:, rows[:-1]], axis=1)
        if np.allclose(values[:, rows[-1]], sums, rtol=1e-6, atol=0) and sums.any():
            totals.append(int(rows[-1]))
    return totals


def categories(texts: Array, is_literal: bool) -> Array:
    """None is a category, beside Low and High."""
    codes, distinct = pd.factorize(texts)
    is_absent = [is_missing(t) and t.casefold() not in ("none", "nil") for t in distinct]
    return np.asarray(
        first_spellings(distinct if is_literal else np.where(is_absent, "", distinct))[codes]
    )


def first_spellings(texts: Array) -> Array:
    """Each text as it is first spelt, whatever its case and spacing later."""
    codes, distinct = pd.factorize(texts)
    first: dict[str, str] = {}
    names = [first.setdefault(folded(text), text) for text in distinct.tolist()]
    return np.asarray(np.array(names, object)[codes])
