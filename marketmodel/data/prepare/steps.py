"""Preparation, as one straight line of steps, for the job and the library.

clean the series → form groups → for each: align, choose the window, check, fit, add histories
"""

from dataclasses import dataclass
from datetime import date

import numpy as np

from marketmodel.config.job import Job
from marketmodel.core.arrays import Array, in_blocks
from marketmodel.core.notices import Notice, Stopped, notice
from marketmodel.data.prepare import (
    aligning,
    corrections,
    fitting,
    groups,
    histories,
    influence,
    properties,
    tally,
    units,
    window,
)
from marketmodel.data.prepare.cleaning import Cleaned, clean, require_sound
from marketmodel.data.prepare.dividends import includes_dividends
from marketmodel.data.prepare.groups import Group
from marketmodel.data.prepare.periods import covering
from marketmodel.data.prepare.series import row_counts
from marketmodel.data.prices import Market
from marketmodel.data.returns import Gap, Returns, Sample, Severity


@dataclass(frozen=True)
class _Part:
    sample: Sample
    failures: dict[str, Notice]
    flags: list[Notice]
    notes: list[Notice]
    merged: list[tally.Count]


def prepare(market: Market, job: Job, today: date, *, keep_odd_prices: bool = False) -> Returns:
    """With `keep_odd_prices`, no stock fails for one: the caller judges `Sample.odd_prices`."""
    roles, panels = market.roles, market.panels
    cleaned = clean(market, job, np.datetime64(today))
    if cleaned.rate and cleaned.rate.series and not cleaned.rate.can_make(job.data.frequency):
        raise Stopped(
            groups.too_coarse(str(roles.risk_free), cleaned.rate.series, job.data.frequency)
        )
    failures = {name: notice("stated", name, text=why) for name, why in market.unavailable.items()}
    failures = _passed_on(cleaned.failures, market) | failures
    formed, mismatched = groups.form(cleaned.sets, roles, job.data, failures)
    failures |= mismatched
    parts = [
        _prepare_group(
            group, cleaned, market, job, np.datetime64(today), set(failures), keep_odd_prices
        )
        for group in formed
    ]

    failures = {name: why for part in parts for name, why in part.failures.items()} | failures
    origins = {n: o for panel in panels for n, o in zip(panel.names, panel.origins, strict=True)}
    flags = [flag for part in parts for flag in part.flags]
    flags += [dating for dating in cleaned.datings if not dating.values["sure"]]
    flags += [
        Notice(flag.code, name, flag.values)
        for name, origin in origins.items()
        for flag in origin.flags
        if job.data.convert_currency or flag.code != "currency_unknown"
    ]
    lost = (count for part in parts for count in tally.lost_returns(part.sample, failures))
    merged = (count for part in parts for count in part.merged)
    notes = tally.notes([*cleaned.dropped, *lost, *merged])
    notes += [notice("stated", text=note) for panel in panels for note in panel.notes]
    notes += [*market.notes, *cleaned.datings, *(note for part in parts for note in part.notes)]
    counts = (in_blocks(_count_values, panel.values).tolist() for panel in panels)
    return Returns(
        roles,
        tuple(part.sample for part in parts),
        {name: failures[name] for name in roles.stocks if name in failures},
        tuple({(f.code, f.series, f.values.get("date")): f for f in flags}.values()),
        tuple(notes),
        origins,
        {
            n: c
            for panel, own in zip(panels, counts, strict=True)
            for n, c in zip(panel.names, own, strict=True)
        },
    )


def _passed_on(failures: dict[str, Notice], market: Market) -> dict[str, Notice]:
    """A regressor's fault stops the run, and an exchange rate's fails the stocks that need it."""
    require_sound(failures, market)
    return {
        stock: notice("exchange_rate_unusable", stock, cause=failures[pair])
        for stock, pair in market.roles.exchange_rates.items()
        if pair in failures
    } | failures


def _prepare_group(
    group: Group,
    cleaned: Cleaned,
    market: Market,
    job: Job,
    today: np.datetime64,
    failed: set[str],
    keep_odd_prices: bool,
) -> _Part:
    data, roles, days = job.data, market.roles, cleaned.index_days[group.index]
    members = aligning.members(group, cleaned, roles, job, failed)
    closures = cleaned.closures[group.index]
    every, unfinished = window.finished(
        covering(days, data.frequency, group.closing, group.own_days, closures), days, today, data
    )
    aligned = aligning.align(members, every, cleaned, with_gaps=True)
    # An event's window may run on past its stock's delisting.
    span = fitting.choose_window(members, aligned, data, days, to_index_end=keep_odd_prices)
    periods, accepted = every[span], corrections.accepted_whole(data)
    if cleaned.rate and aligned.rate is not None:
        cleaned.rate.require_likely_size(aligned.rate[span], periods, roles.risk_free in accepted)

    excluded = window.excluded(data, periods)
    odd = [
        each
        for each in influence.odd_in_window(members, aligned, span)
        if not excluded[max(each.first, 0) : each.last + 1].all()
    ]
    failures = {
        each.notice.series: each.notice
        for each in reversed(odd)
        if each.severity > Severity.COULD_BE_REAL
        and not (keep_odd_prices and each.notice.series not in roles.regressors)
    }
    named = (*members.names, *filter(None, [roles.risk_free]))
    failures |= influence.clashes_in_window(named, cleaned.clashes, every, span)
    failures = _passed_on(failures, market)
    units.require_varying_index(group.index, aligned.returns[members.stocks, span])
    flags = influence.before_window(members, aligned, span)
    flags += [
        flag
        for series, _, _ in members.sets
        if series.spacing != "daily"
        for name, origin in zip(series.names, series.origins, strict=True)
        if name not in accepted and (flag := properties.headed_as_averages(name, origin))
    ]

    fitted = fitting.as_fitted(members, aligned, span, job, today)
    stocks = fitted.stocks.copy() if keep_odd_prices else fitted.stocks
    if not all(each.series.is_prices for each in members.sets):
        for row, column, loss in influence.total_losses(group.stocks, stocks, periods):
            stocks[row, column], fitted.gaps[row, column] = np.nan, Gap.TOTAL_LOSS
            flags.append(loss)
    is_return = cleaned.rate is not None and cleaned.rate.spec.quote == "period_return"
    checked = histories.check(
        members,
        periods,
        stocks,
        fitted.index,
        job,
        risk_free=fitted.risk_free,
        rate_name=roles.risk_free if is_return else None,
        factor_names=roles.factors,
        factors=fitted.factors,
    )
    failures = checked.failures | failures
    faulty = np.array([name in failures or name in failed for name in group.stocks])
    counts = in_blocks(_count_values, stocks)
    thin = counts < job.model.min_observations
    for row in np.flatnonzero(thin & ~faulty).tolist():
        failures[group.stocks[row]] = _too_few(
            group.stocks[row], counts[row], fitted.gaps[row], job
        )
    sortable = None
    if job.needs.returns_until_fault:
        faults = influence.first_faults(odd, cleaned.clashes, every, span)
        sortable = influence.returns_until(
            faults, group.stocks, stocks, roles.exchange_rates, checked.failures
        )
    for values in (stocks, *(fitted.with_excluded or ())[:1]):
        values[faulty | thin] = np.nan

    fitted.gaps[[name in failed for name in group.stocks]] = Gap.NONE  # It was never sampled.
    other = histories.gather(members, aligned, periods, faulty, cleaned, job, today)
    sample = Sample(
        index_name=group.index,
        names=group.stocks,
        rows=np.array([roles.row_of[name] for name in group.stocks]),
        periods=periods,
        kind=job.model.returns,
        index=fitted.index,
        stocks=stocks,
        risk_free=fitted.risk_free,
        factors=fitted.factors,
        gaps=fitted.gaps,
        counts=counts,
        index_includes_dividends=includes_dividends(
            group.index, members.index.origins[0], data.index_includes_dividends
        ),
        odd_prices=tuple(odd),
        histories=other.by_frequency,
        weeks_by_day=other.weeks_by_day,
        with_excluded=fitted.with_excluded,
        until_fault=sortable,
    )
    last = unfinished if span.stop == len(every) else None
    notes = fitting.window_notes(group.index, periods, data, last, today)
    daily = other.daily_check
    flags += properties.with_daily_evidence(checked.flags, daily) if daily else checked.flags
    flags += [] if keep_odd_prices else other.flags
    used = {group.index, *group.stocks} - failed - set(failures)
    merged = list(tally.merged_rows(cleaned.sets, used, periods))
    return _Part(sample, failures, flags, notes, merged)


def _count_values(values: Array) -> Array:
    return row_counts(~np.isnan(values))


def _too_few(name: str, count: int, gaps: np.ndarray, job: Job) -> Notice:
    """With what cost the stock most periods, unless it simply has no prices."""
    too_few = notice("too_few_returns", name, count=int(count), minimum=job.model.min_observations)
    lost = np.bincount(gaps, minlength=len(Gap))
    lost[[Gap.NONE, Gap.NO_PRICE, Gap.NOT_STARTED, Gap.ENDED]] = 0
    if not lost.any():
        return too_few
    return too_few.plus(
        cause=notice("periods_lost", count=int(lost.max()), gap=Gap(int(lost.argmax())))
    )
