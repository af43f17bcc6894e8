"""Preparation, as one straight line of steps, for the job and the library.

clean the series → form groups → for each: take returns, choose the window, check, add histories
"""

from dataclasses import replace
from datetime import date
from typing import NamedTuple

import numpy as np

from marketmodel.config.job import Job
from marketmodel.core.notices import Notice, notice
from marketmodel.data.prepare import groups, influence, properties, tally, units, window
from marketmodel.data.prepare.cleaning import Cleaned, clean, passed_on
from marketmodel.data.prepare.corrections import accepted_whole
from marketmodel.data.prepare.fitting import as_fitted
from marketmodel.data.prepare.group_returns import GroupSeries, series_of
from marketmodel.data.prepare.histories import with_histories
from marketmodel.data.prepare.periods import covering
from marketmodel.data.prepare.properties import DataCheck, ReturnsToCheck, check_returns
from marketmodel.data.prepare.series import value_counts
from marketmodel.data.prices import Market, Roles, series_origins
from marketmodel.data.returns import Gap, Returns, Sample, Severity


class _PreparedGroup(NamedTuple):
    sample: Sample
    failures: dict[str, Notice]
    flags: list[Notice]
    notes: list[Notice]


def prepare(market: Market, job: Job, today: date, *, keep_odd_prices: bool = False) -> Returns:
    """With `keep_odd_prices`, no stock fails for one: the caller judges `Sample.odd_prices`."""
    roles, day = market.roles, np.datetime64(today)
    cleaned = clean(market, job, day)
    unavailable = {name: notice("stated", name, text=t) for name, t in market.unavailable.items()}
    failures = cleaned.failures | unavailable
    formed, mismatched = groups.form(cleaned.sets, roles, job.data, failures)
    failures |= mismatched
    parts = [
        _prepare_group(group, cleaned, roles, job, day, set(failures), keep_odd_prices)
        for group in formed
    ]
    samples = tuple(part.sample for part in parts)
    failures = {name: why for part in parts for name, why in part.failures.items()} | failures

    origins = dict(series_origins(market.panels))
    values_read: dict[str, int] = {}
    for panel in market.panels:
        values_read |= dict(zip(panel.names, value_counts(panel.values).tolist(), strict=True))
    flags = [flag for part in parts for flag in part.flags]
    flags += [dating for dating in cleaned.datings if not dating.values["sure"]]
    flags += [
        replace(flag, series=name)
        for name, origin in origins.items()
        for flag in origin.flags
        if job.data.convert_currency or flag.code != "currency_unknown"
    ]
    lost = (count for each in samples for count in tally.lost_returns(each, failures))
    merged = (n for each in samples for n in tally.merged_rows(each, failures, cleaned.sets))
    notes = tally.notes([*cleaned.dropped, *lost, *merged])
    notes += [notice("stated", text=note) for panel in market.panels for note in panel.notes]
    notes += [*market.notes, *cleaned.datings, *(note for part in parts for note in part.notes)]
    return Returns(
        roles,
        samples,
        {name: failures[name] for name in roles.stocks if name in failures},
        tuple({(f.code, f.series, f.values.get("date")): f for f in flags}.values()),
        tuple(notes),
        origins,
        values_read,
    )


def _prepare_group(
    group: groups.Group,
    cleaned: Cleaned,
    roles: Roles,
    job: Job,
    today: np.datetime64,
    failed: set[str],
    keep_odd_prices: bool,
) -> _PreparedGroup:
    data, count, accepted = job.data, len(group.stocks), accepted_whole(job.data)
    series = series_of(group, cleaned, roles, job, failed)
    days, closures = series.calendar
    every = covering(days, data.frequency, group.closing, group.own_days, closures)
    every, unfinished = window.finished(every, days, today, data)
    returns = series.returns(every)
    # An event's window may run on past its stock's delisting.
    span = window.chosen(every, returns.gaps[: count + 1], group.index, days, data, keep_odd_prices)
    periods = every[span]
    notes = window.notes(
        group.index, periods, data, unfinished if span.stop == len(every) else None, today
    )
    if cleaned.rate and returns.rate is not None:
        cleaned.rate.require_likely_size(returns.rate[span], periods, roles.risk_free in accepted)

    excluded = window.excluded(data, periods)
    odd = influence.odd_in_window(returns, count, span)
    odd = [each for each in odd if not excluded[max(each.first, 0) : each.last + 1].all()]
    faults = [each.notice for each in reversed(odd) if each.severity > Severity.COULD_BE_REAL]
    failures = {f.series: f for f in faults if not keep_odd_prices or f.series in roles.regressors}
    named = (*series.names, *filter(None, [roles.risk_free]))
    clashes = influence.clashes_in_window(named, cleaned.clashes, every, span)
    failures = passed_on(failures | clashes, roles)
    units.require_varying_index(group.index, returns.logs[count, span])

    sample, losses = as_fitted(series, returns, span, odd, roles, job, today)
    if keep_odd_prices:  # The histories, which may be the same array, are about to lose them.
        sample = replace(sample, stocks=sample.stocks.copy())
    to_check = _to_check(sample, series, roles)
    checked = check_returns(to_check, accepted)
    failures = checked.failures | failures
    faulty = np.array([name in failures or name in failed for name in group.stocks])
    thin = sample.counts < job.model.min_observations
    for row in np.flatnonzero(thin & ~faulty).tolist():
        failures[group.stocks[row]] = _too_few(sample, row, job.model.min_observations)
    if job.needs.returns_until_fault:
        kept = influence.until_fault(sample, clashes, checked.failures, roles.exchange_rates)
        sample = replace(sample, until_fault=kept)
    sample.stocks[faulty | thin] = np.nan
    if sample.with_excluded:
        sample.with_excluded[0][faulty | thin] = np.nan
    sample.gaps[[name in failed for name in group.stocks]] = Gap.NONE  # It was never sampled.

    sample, left_out = with_histories(sample, series, returns, faulty, job, today)
    flags = [*influence.before_window(returns, span), *_headings(series, accepted), *losses]
    if data.frequency != "daily" and "daily" in sample.histories:
        sample, daily = _check_days(sample, to_check, accepted)
        flags += properties.with_daily_evidence(checked.flags, daily)
    else:
        flags += checked.flags
    return _PreparedGroup(sample, failures, flags if keep_odd_prices else flags + left_out, notes)


def _to_check(sample: Sample, group: GroupSeries, roles: Roles) -> ReturnsToCheck:
    sources = np.full(len(group.names), "", object)
    for series, rows, _ in group.members:
        sources[rows] = [origin.source for origin in series.origins]
    is_return = group.rate is not None and group.rate.spec.quote == "period_return"
    return ReturnsToCheck(
        sample.names,
        sample.stocks,
        sample.index_name,
        sample.index,
        sample.periods.ends,
        sample.periods.unit,
        sample.periods.per_year,
        sample.risk_free,
        roles.risk_free if is_return else None,
        roles.factors,
        sample.factors,
        list(sources[: len(sample.names)]),
    )


def _check_days(
    sample: Sample, fitted: ReturnsToCheck, accepted: set[str]
) -> tuple[Sample, DataCheck]:
    """Test the window's days too. A stock that fails there loses only its daily history."""
    daily = sample.histories["daily"]
    inside = slice(daily.window_start, None)
    days = ReturnsToCheck(
        sample.names,
        daily.stocks[:, inside],
        sample.index_name,
        daily.index_kept[inside],
        daily.periods.ends[inside],
        daily.periods.unit,
        daily.periods.per_year,
        sources=fitted.sources,
    )
    checked = check_returns(days, accepted)
    withheld = {name: replace(why, code="no_daily_beta") for name, why in checked.failures.items()}
    daily.stocks[[name in withheld for name in sample.names]] = np.nan
    histories = {**sample.histories, "daily": replace(daily, withheld=withheld)}
    return replace(sample, histories=histories), checked


def _headings(group: GroupSeries, accepted: set[str]) -> list[Notice]:
    return [
        flag
        for series, _, _ in group.members
        if series.spacing != "daily"
        for name, origin in zip(series.names, series.origins, strict=True)
        if name not in accepted and (flag := properties.headed_as_averages(name, origin))
    ]


def _too_few(sample: Sample, row: int, minimum: int) -> Notice:
    """With what cost the stock most periods, unless it simply has no prices."""
    name, count = sample.names[row], int(sample.counts[row])
    too_few = notice("too_few_returns", name, count=count, minimum=minimum)
    lost = np.bincount(sample.gaps[row], minlength=len(Gap))
    lost[[Gap.NONE, Gap.NO_PRICE, Gap.NOT_STARTED, Gap.ENDED]] = 0
    if not lost.any():
        return too_few
    return too_few.plus(
        cause=notice("periods_lost", count=int(lost.max()), gap=Gap(int(lost.argmax())))
    )
