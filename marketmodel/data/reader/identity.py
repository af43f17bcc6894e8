"""Whose row each is in a long table, and what a series with a permanent id is called."""

import re
from collections import Counter
from collections.abc import Iterable

import numpy as np
import pandas as pd

from marketmodel.core.arrays import Array
from marketmodel.core.text import folded, listing
from marketmodel.data.reader.rows import DatedRows
from marketmodel.data.reader.sheet import Labels
from marketmodel.errors import DataError

Tickers = dict[str, dict[str, str]]
"""For each permanent id, its tickers, with the last date of each."""
# Spreadsheets guard a code's zeros as '0700 or ="0700", and pandas writes 10001 as 10001.0.
_GUARDED = re.compile(r"""^'(?=\w)|^="|"$|(?<=\d{5})\.0$""")


def owners(dated: DatedRows) -> Labels:
    """The series of each dated row."""
    ids = dated.labels(dated.layout.ids)
    ids = ids.renamed([_GUARDED.sub("", text) for text in ids.texts])
    if "" in ids.texts:
        row = dated.rows[np.argmax(ids.codes == ids.texts.index(""))]
        raise DataError(
            f"{dated.cells.place(row, dated.layout.ids[0])}: the row has no ticker. Fill it in, "
            "or set id_column to a column that every row has."
        )
    return _merge_spellings(ids, dated.slots)


def _merge_spellings(ids: Labels, slots: Array) -> Labels:
    """ACME and acme are one stock unless they share a date, as a share and its preferred do."""
    keys = pd.factorize(np.array(list(map(folded, ids.texts)), object))[0]
    if keys.max() + 1 == len(ids.texts):
        return ids
    usual, counts = np.arange(len(keys)), np.bincount(ids.codes)
    for key in np.flatnonzero(np.bincount(keys) > 1):
        spellings = np.flatnonzero(keys == key)
        days = np.concatenate([np.unique(slots[ids.codes == one]) for one in spellings])
        if len(np.unique(days)) == len(days):
            usual[spellings] = spellings[counts[spellings].argmax()]
    return ids.renamed([ids.texts[i] for i in usual])


def tickers(dated: DatedRows, ids: Labels) -> Tickers:
    histories: Tickers = {name: {} for name in ids.texts}
    if dated.layout.ticker is not None:
        written = dated.labels([dated.layout.ticker])
        codes, pairs = pd.factorize(ids.paired(written))
        last = np.zeros(len(pairs), dated.slots.dtype)
        np.maximum.at(last, codes, dated.slots)
        for pair, day in zip(pairs.tolist(), dated.calendar[last].astype(str), strict=True):
            owner, ticker = divmod(pair, len(written.texts))
            if written.texts[ticker].strip("."):
                histories[ids.texts[owner]][written.texts[ticker]] = day
    return histories


def names(histories: Iterable[Tickers]) -> tuple[dict[str, tuple[str, ...]], list[str]]:
    """Each id's name and then its aliases, from all the files at once, and a note if one is due."""
    merged: Tickers = {}
    for history in histories:
        for owner, days in history.items():
            known = merged.setdefault(owner, {})
            known |= {ticker: max(day, known.get(ticker, "")) for ticker, day in days.items()}
    if all(not days and owner.isdigit() and owner[0] != "0" for owner, days in merged.items()):
        return {owner: (owner,) for owner in merged}, []  # PERMNOs alone have no other names.
    options = {}
    for owner, days in merged.items():
        company = re.sub(r"(?<=^\d{6})-\w+$", "", owner)  # Compustat's id, without the issue.
        latest_first = sorted(days, key=days.__getitem__, reverse=True)
        options[owner] = latest_first[:1], [company, owner, company.lstrip("0"), *latest_first[1:]]
    uses = Counter(n for first, rest in options.values() for n in {*map(folded, {*first, *rest})})
    spellings, shared = {}, []
    for owner, (first, rest) in options.items():
        unique = (name for name in first + rest if name == owner or uses[folded(name)] == 1)
        spellings[owner] = tuple(dict.fromkeys(filter(None, unique)))
        shared += [
            f"{spellings[owner][0]} ({name})" for name in first if name != spellings[owner][0]
        ]
    note = (
        f"These go by their ids, because another security had the same ticker: {listing(shared)}."
    )
    return spellings, [note] if shared else []
