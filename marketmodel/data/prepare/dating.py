"""The day on which each weekly or monthly row closes.

A date can be the day of the price ("day"), or the start of the period whose last price the row
holds ("label"). Custom settles some cases; in the others, the dating under which the series moves
with a reference wins, if it does so clearly.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from marketmodel.config.data import WEEKDAYS
from marketmodel.core.arrays import Array
from marketmodel.core.notices import Notice, notice
from marketmodel.data import thresholds as limits
from marketmodel.data.prepare import comoving
from marketmodel.data.prepare.periods import (
    DAY,
    FIRST,
    OWN,
    month_start,
    never_closes,
    plain_closing,
    weekday,
)
from marketmodel.data.prepare.series import EARLY_DAYS, NO_USUAL_DAY, SeriesSet, series_named
from marketmodel.data.prices import Roles

LABEL, DAY_OF_PRICE = "label", "day"
_MONDAY, _FRIDAY = 0, 4


def _customary(series: SeriesSet) -> str | None:
    """The dating that the entry gives, or that nearly every such file has."""
    if series.dated or series.spacing != "weekly":
        return series.dated or LABEL
    return {_MONDAY: LABEL, _FRIDAY: DAY_OF_PRICE}.get(series.usual_day or 0)


def _is_ambiguous(series: SeriesSet) -> bool:
    """Whether the dates leave the dating to be decided."""
    early = series.spacing == "monthly" and series.usual_day == 1 and series.is_prices
    return series.dated is None and (early or series.spacing == "weekly")


def dated(
    sets: Sequence[SeriesSet], roles: Roles
) -> tuple[list[SeriesSet], dict[str, Notice], list[Notice]]:
    """The sets on their closing days, the series that cannot be dated, and what was decided."""
    dated_sets, failures, decided = [], {}, []
    indexes: dict[str, tuple[SeriesSet, str | None]] = {}
    all_week = any(never_closes(series_named(sets, name).dates) for name in roles.indexes)
    sure = [read_as(each) for each in sets if not _is_ambiguous(each) or each.usual_day == _FRIDAY]
    for name in roles.indexes:
        index = series_named(sets, name)
        witness = comoving.mean_stock(sure, roles.row_of) if _is_ambiguous(index) else None
        dating = _customary(index)
        if witness and index.usual_day != witness.usual_day:
            dating = next(_datings(index, witness, all_week))[0] or dating
        indexes[name] = read_as(index, dating, all_week), dating

    for each in sets:
        if not _is_ambiguous(each):
            dated_sets.append(read_as(each, None, all_week))
            continue
        rows_by_dating: dict[str | None, list[int]] = {}
        homes = [roles.index_of(name) if name in roles.row_of else name for name in each.names]
        for home in dict.fromkeys(homes):
            index, shared = indexes.get(home) or indexes[roles.indexes[0]]
            rows = [row for row, own in enumerate(homes) if own == home]
            if (index.spacing, index.usual_day) == (each.spacing, each.usual_day):
                rows_by_dating.setdefault(shared, []).extend(rows)  # Dated as its index is.
            elif home not in indexes:  # A factor or a currency need not move with the index.
                rows_by_dating.setdefault(None, []).extend(rows)
            else:
                choices = _datings(each.rows(rows), index, all_week)
                for row, (dating, why) in zip(rows, choices, strict=True):
                    rows_by_dating.setdefault(dating, []).append(row)
                    if why and dating:
                        decided.append(why)
                    elif why:
                        failures[why.series] = why
        dated_sets += [
            read_as(each.rows(sorted(rows)), how, all_week) for how, rows in rows_by_dating.items()
        ]
    return dated_sets, failures, decided


def _datings(
    series: SeriesSet, reference: SeriesSet, all_week: bool
) -> Iterator[tuple[str | None, Notice | None]]:
    """Each series' dating, None if it is unclear, and what there is to say about it."""
    sources = [origin.source for origin in series.origins]
    files, likelihoods = comoving.files_of(sources), {}
    for dating in (LABEL, DAY_OF_PRICE):
        read = read_as(series, dating, all_week)
        means = comoving.file_means(files, comoving.log_moves(read))
        on_first = read.closing == FIRST and reference.spacing == "daily"
        level = comoving.log_level(reference, read.dates + on_first * DAY, forward=on_first)
        r, n = comoving.correlations(means, np.diff(level, prepend=np.nan))
        likelihoods[dating] = (-n / 2 * np.log1p(-(r.clip(0) ** 2)))[files]
    custom, unit = _customary(series), "week" if series.spacing == "weekly" else "month"
    day = WEEKDAYS[series.usual_day or 0].capitalize() + "s" if unit == "week" else "the 1st"
    leads = likelihoods[LABEL] - likelihoods[DAY_OF_PRICE]
    for name, source, lead in zip(series.names, sources, leads.tolist(), strict=True):
        best = LABEL if lead > 0 else DAY_OF_PRICE
        about = {"source": source, "day": day, "unit": unit, "index": reference.names[0]}
        if custom and (best == custom or abs(lead) < limits.DATING_OVERTURNS):
            yield custom, None
        elif abs(lead) < limits.DATING_CLEAR:
            coarse = reference.spacing != "daily" and (series.usual_day or 0) < _FRIDAY
            # Against weeks that end on another day, neither dating would help.
            yield (DAY_OF_PRICE, None) if coarse else (None, notice("dates_unclear", name, **about))
        else:
            sure = abs(lead) > limits.DATING_CERTAIN or not custom
            yield best, notice(f"dated_{best}", name, sure=sure, **about)


def read_as(series: SeriesSet, dating: str | None = None, all_week: bool = False) -> SeriesSet:
    """The set on its closing days. Without a `dating`, custom decides."""
    on_a_weekend = (series.usual_day or 0) > _FRIDAY
    dating = dating or _customary(series) or (LABEL if on_a_weekend else DAY_OF_PRICE)
    if not len(series.dates):
        return series
    if series.spacing == "monthly":
        return _months(series, dating)
    if series.spacing != "weekly":
        return series
    usual, written = series.usual_day or 0, series.written
    starts = written - (weekday(written) - usual) % 7 * DAY
    closes = usual if dating == DAY_OF_PRICE else (usual + 6) % 7
    weekend = 0 if all_week else max(closes - _FRIDAY, 0)
    closing = plain_closing(WEEKDAYS[closes - weekend])
    if dating == DAY_OF_PRICE:
        dates = np.where(written == starts, written - weekend * DAY, written)
        return replace(series, dates=dates, closing=closing)
    labels = written - starts <= 2 * DAY
    return replace(_moved(series, starts, starts + (6 - weekend) * DAY, labels), closing=closing)


def _months(series: SeriesSet, dating: str) -> SeriesSet:
    written, starts = series.written, month_start(series.written)
    early = written - starts < EARLY_DAYS * DAY
    if series.usual_day not in (1, None) or not early.any():
        closing = OWN if series.usual_day == NO_USUAL_DAY else series.usual_day
        return replace(series, closing=closing)
    if dating == DAY_OF_PRICE:  # Such a price closes the month before.
        early &= np.append(True, starts[1:] != starts[:-1])
        dates = np.where(early, starts - DAY, written)
        return _in_order(replace(series, dates=dates, closing=FIRST if series.usual_day else None))
    labels = early
    if not series.usual_day:
        # Among month ends, a lone 1st is the day of its price, such as the day of the download.
        labels = written == starts
        beside = np.concatenate([month_start(written[labels], step) for step in (-1, 1)])
        labels &= np.isin(starts, beside)
    return _moved(series, starts, month_start(written, 1) - DAY, labels)


def _moved(series: SeriesSet, starts: Array, ends: Array, labels: Array) -> SeriesSet:
    """Move each label to the end of its period, unless a later row in it overrides the label."""
    written, opens = series.written, np.append(True, starts[1:] != starts[:-1])
    labels = labels & opens
    # A download's last row may be the day's own price, a few days into the period.
    new_year = [written[-1].astype("datetime64[Y]").astype("datetime64[D]")]
    labels[-1] &= np.busday_count(starts[-1], written[-1], holidays=new_year) == 0
    values = series.values if opens.all() else series.values.copy()
    for later in np.flatnonzero(~opens):
        if labels[label := starts.searchsorted(starts[later])]:
            values[~np.isnan(values[:, later]), label] = np.nan
    return _in_order(replace(series, dates=np.where(labels, ends, written), values=values))


def _in_order(series: SeriesSet) -> SeriesSet:
    if (np.diff(series.dates) > 0 * DAY).all():
        return series.columns(series.held)
    order = np.argsort(series.dates, kind="stable")
    order = order[series.held[order]]
    values = series.values.take(order, axis=1)
    return replace(series, written=series.written[order], dates=series.dates[order], values=values)
