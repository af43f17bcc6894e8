"""What the config says about single prices: `ignore`, `accept` and `splits`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from marketmodel.config.data import Data
from marketmodel.config.fields import day_range
from marketmodel.core.notices import Notice, notice
from marketmodel.data import thresholds as limits
from marketmodel.data.prepare.series import SeriesSet, among
from marketmodel.data.prices import Clash, Origin, Panel
from marketmodel.errors import ConfigError


def require_known_dates(sets: Sequence[SeriesSet], data: Data) -> None:
    """A date in `ignore` or `accept` on which its series has no value is a mistake."""
    mistakes = [
        f"data.{key}: {why}"
        for key, table in (("ignore", data.ignore), ("accept", data.accept))
        for each in among(sets, table)
        for name in each.names
        for why in _unmatched(each.only(name), table[name], data)
    ]
    if mistakes:
        raise ConfigError("\n".join(mistakes))


def _unmatched(series: SeriesSet, days: Sequence[str], data: Data) -> Iterator[str]:
    for day in days if len(series.written) else ():
        if day == "all" or series.on(day).any():
            continue
        wanted = np.datetime64(day_range(day)[0])
        # A download's span moves with today, and leaves old dates behind.
        if data.origin != "yahoo" or series.written[0] <= wanted <= series.written[-1]:
            nearest = series.written[np.abs(series.written - wanted).argmin()]
            yield f'{series.names[0]} has no value on "{day}". The nearest is on "{nearest}".'


def accepted_whole(data: Data) -> set[str]:
    """The series whose dates, moves and units the config vouches for."""
    return {name for name, days in data.accept.items() if "all" in days}


def open_clashes(panels: Sequence[Panel], data: Data) -> dict[str, list[Clash]]:
    """The dates with two values that the config does not ignore, by series."""
    by_series: dict[str, list[Clash]] = {}
    for clash in (clash for panel in panels for clash in panel.clashes):
        if not clash.date.startswith(data.ignore.get(clash.series, ())):
            by_series.setdefault(clash.series, []).append(clash)
    return by_series


def clash_notice(clashes: Sequence[Clash]) -> Notice:
    name, date, one, other = min(clashes, key=lambda clash: clash.date)
    dates = sorted({clash.date for clash in clashes})
    values = {"date": date, "one": one, "other": other, "count": len(dates), "last": dates[-1]}
    return notice("two_values" if len(dates) == 1 else "many_two_values", name, **values)


def left_out(series: SeriesSet, data: Data, clashes: dict[str, list[Clash]]) -> SeriesSet:
    """Without the values to ignore, and without those that their own file contradicts."""
    if not series.rows_of({*data.ignore, *clashes}):
        return series
    values = series.values.copy()
    for row, name in enumerate(series.names):
        for day in data.ignore.get(name, ()):
            values[row, series.on(day)] = np.nan
        if name in clashes:
            dates = np.array([clash.date for clash in clashes[name]], "datetime64[D]")
            values[row, np.isin(series.written, dates)] = np.nan
    return replace(series, values=values)


def split_adjusted(series: SeriesSet, data: Data) -> tuple[SeriesSet, list[Notice]]:
    """Earlier prices restated in new shares, and the declared splits that the prices lack."""
    if not series.rows_of(data.splits):
        return series, []
    values, failures = series.values.copy(), []
    quoted_on = np.maximum(series.written, series.dates)
    for name, prices, origin in zip(series.names, values, series.origins, strict=True):
        for day, ratio in data.splits.get(name, {}).items():
            first = np.datetime64(day_range(day)[0])
            if _source_applied_it(origin, first):
                continue
            old = quoted_on < first
            before, after = prices[old & (prices > 0)], prices[~old & (prices > 0)]
            if not (series.is_prices and len(before) and len(after)):
                failures.append(notice("split_outside_prices", name, ratio=ratio, date=day))
            elif abs((move := np.log(after[0] / before[-1])) + np.log(ratio)) < abs(move):
                prices[old] /= ratio
            else:
                seen = {"before": before[-1], "after": after[0]}
                failures.append(notice("split_not_there", name, ratio=ratio, date=day, **seen))
    return replace(series, values=values), failures


def _source_applied_it(origin: Origin, day: np.datetime64) -> bool:
    return any(
        repair.code == "split_applied"
        and abs(np.datetime64(repair.values["date"]) - day) <= limits.SAME_SPLIT
        for repair in origin.repairs
    )
