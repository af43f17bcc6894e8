"""How many observations the rules left out or merged, by reason."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from marketmodel.core.arrays import BLOCK, Array, blocks, runs
from marketmodel.core.notices import Notice, notice
from marketmodel.data.prepare import sampling
from marketmodel.data.prepare.series import SeriesSet, row_counts
from marketmodel.data.returns import Gap, Sample

# A stock loses nothing before its first return or after its last, nor by what the user excludes.
_NO_LOSS = (Gap.NONE, Gap.NOT_STARTED, Gap.ENDED, Gap.EXCLUDED)


class Count(NamedTuple):
    """The observations of some series that one rule touched."""

    code: str
    noun: str
    by_series: dict[str, int]
    first: str  # The earliest one's date or period.
    gap: Gap = Gap.NONE


def _by_series(names: Sequence[str], counts: Array) -> dict[str, int]:
    return {name: int(count) for name, count in zip(names, counts.tolist(), strict=True) if count}


def of_rows(code: str, series: SeriesSet, chosen: Array) -> Iterator[Count]:
    """The values in some of a set's columns, or in some of its cells."""
    if chosen.any() and (cells := chosen & ~np.isnan(series.values)).any():
        noun = "price" if series.is_prices else "return"
        first = str(series.written[cells.any(axis=0).argmax()])
        yield Count(code, noun, _by_series(series.names, row_counts(cells)), first)


def lost_returns(sample: Sample, failed: Collection[str]) -> Iterator[Count]:
    # In blocks, since a large job's memory is at its peak here.
    pieces = blocks(len(sample.names), len(sample.periods), 4 * BLOCK)
    by_block = [np.add(runs(sample.gaps[piece]), [[piece.start], [0], [0]]) for piece in pieces]
    rows, first, last = np.hstack(by_block)
    reasons, noun = sample.gaps[rows, first], f"{sample.periods.frequency} return"
    sound = np.array([name not in failed for name in sample.names])[rows]
    for gap in Gap:
        if gap not in _NO_LOSS and (lost := sound & (reasons == gap)).any():
            counts = np.bincount(rows[lost], (last - first + 1)[lost], len(sample.names))
            earliest = str(sample.periods.labels[first[lost].min()])
            yield Count("returns_lost", noun, _by_series(sample.names, counts), earliest, gap)


def merged_rows(
    sample: Sample, failed: Collection[str], sets: Sequence[SeriesSet]
) -> Iterator[Count]:
    """The rows inside the window that would each make a period, and close none."""
    periods, names = sample.periods, {sample.index_name, *sample.names}.difference(failed)
    for each in sets:
        if each.spacing != periods.frequency or not (rows := each.rows_of(names)):
            continue
        inside = (each.dates >= periods.starts[0]) & (each.dates <= periods.ends[-1])
        if each.spacing == "daily":
            off = inside & ~np.isin(each.dates, periods.ends)
            if off.any():
                yield from of_rows("off_calendar", each.rows(rows), off)
        elif each.is_prices and not np.diff(periods.ends.searchsorted(each.dates[inside])).all():
            own = each.rows(rows).columns(inside)
            yield from of_rows("superseded", own, ~sampling.closing_cells(own, periods))


def notes(counts: Iterable[Count]) -> list[Notice]:
    """One for each reason, however many series and indexes there are."""
    by_reason = defaultdict(list)
    for count in counts:
        by_reason[count.code, count.noun, count.gap].append(count)
    notices = []
    for (code, noun, gap), parts in by_reason.items():
        totals: Counter[str] = Counter()
        for part in parts:
            totals |= Counter(part.by_series)  # An index is counted with each of its groups.
        names, first = [name for name, _ in totals.most_common()], min(p.first for p in parts)
        notices.append(
            notice(code, amount=(totals.total(), noun), names=names, first=first, gap=gap)
        )
    return notices
