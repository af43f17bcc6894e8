"""The same valuation under other choices: windows, frequencies, weekdays, betas and premiums."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import date, timedelta
from math import nan
from typing import NamedTuple

import numpy as np
import pandas as pd

from marketmodel.core.arrays import Array, divide
from marketmodel.data.returns import History, Sample
from marketmodel.estimation.fitting import fit_regressions
from marketmodel.market import estimates
from marketmodel.market.estimates import Estimates
from marketmodel.market.model import MarketModel
from marketmodel.market.results import AnalysisOutput, Results
from marketmodel.market.rolling_beta import most_of
from marketmodel.valuation import chain
from marketmodel.valuation.chain import Chain, Priced
from marketmodel.valuation.group import PeerGroup, Window, valuation_date, windows_of
from marketmodel.valuation.settings import Valuation

YEARS = (2, 5, 10)
FREQUENCIES = ("daily", "weekly", "monthly")
PREMIUM_STEPS = (-0.01, -0.005, 0.0, 0.005, 0.01)
INTERVAL_STEPS = (-1.0, -0.5, 0.0, 0.5, 1.0)
_FEWEST_RETURNS = 12


class Variant(NamedTuple):
    priced: Priced
    peers: int


class WindowStudy(NamedTuple):
    """One window and frequency. Weekly betas are averaged over the days on which weeks can end."""

    frequency: str
    years: int
    betas: Array  # (peers,) as are the next five
    errors: Array
    ratios: Array  # D/E over this window
    unlevered: Array
    lowest: Array  # NaN for a peer with only one closing day
    highest: Array
    mean: Variant
    low: Priced  # The group on its lowest and highest day.
    high: Priced


class Grid(NamedTuple):
    betas: list[float]
    steps: tuple[float, ...]  # From the config's premium to each of `premiums`.
    premiums: list[float]
    costs: list[list[float]]  # The WACC, or else the cost of equity, by beta and then premium.


@dataclass(frozen=True)
class SensitivityStudy:
    windows: tuple[WindowStudy, ...]
    variants: Mapping[str, Variant]
    betas_all_periods: Array | None  # (peers,)
    grid: Grid | None


def study(results: Results, group: PeerGroup) -> SensitivityStudy:
    settings, rows = results.job.table(Valuation), group.rows
    fit, by_name = results.of(MarketModel).fit, results.of(Estimates).by_name
    everything = _with_nothing_excluded(results)[rows] if results.job.data.exclude else None
    betas = {} if everything is None else {"all_periods": everything}
    betas |= {n: by_name[n].beta[rows] for n in ("ols", "blume", "dimson") if n != settings.beta}
    betas["total"] = divide(abs(fit.beta), np.sqrt(fit.r2))[rows]
    other = "harris_pringle" if settings.unlevering == "hamada" else "hamada"
    structures = [peer.structure for peer in group.peers]

    def variant(betas: Array, settings: Valuation) -> Variant:
        return _mean(chain.unlever(betas, structures, settings.unlevering), Chain(settings))

    variants = {
        "median": Variant(group.median, len(rows)),
        other: variant(
            by_name[settings.beta].beta[rows], settings.model_copy(update={"unlevering": other})
        ),
        **{name: variant(others, settings) for name, others in betas.items()},
    }
    windows = [_window_study(results, group, f, years) for f in FREQUENCIES for years in YEARS]
    return SensitivityStudy(tuple(windows), variants, everything, _grid(group))


def _mean(unlevered: Array, target: Chain) -> Variant:
    """Over the peers that have such a beta."""
    known = unlevered[~np.isnan(unlevered)].tolist()
    return Variant(target.priced(sum(known) / (len(known) or nan)), len(known))


def _with_nothing_excluded(results: Results) -> Array:
    """Every stock's beta by the valuation's estimator, as a run with no `exclude` would give it."""

    def whole(sample: Sample) -> Sample:
        stocks, index = sample.with_excluded or (sample.stocks, sample.index)
        histories = {
            frequency: replace(history, excluded=np.zeros_like(history.excluded))
            for frequency, history in sample.histories.items()
        }
        return replace(sample, stocks=stocks, index=index, histories=histories)

    returns = replace(results.returns, samples=tuple(map(whole, results.returns.samples)))
    fit = returns.each(lambda s: fit_regressions(s.stocks, s.index[:, None], results.method))
    model = AnalysisOutput(replace(results.of(MarketModel), fit=fit))
    again = Results(results.job, returns, np.array([], int), {MarketModel: model})
    return np.asarray(
        estimates.analyse(again).record.by_name[results.job.table(Valuation).beta].beta
    )


def _window_study(results: Results, group: PeerGroup, frequency: str, years: int) -> WindowStudy:
    count, structures = len(group.peers), [peer.structure for peer in group.peers]
    by_day, errors = np.full((2, 5, count), nan)
    several = np.zeros(count, bool)
    for sample, held, rows in results.returns.by_sample(group.rows):
        if not (histories := _histories(sample, frequency)):
            continue
        last = valuation_date(results, sample.periods)
        whole = Window(_first_day(last, years), last)
        recent = [_recent(history, rows, whole.first, years) for history in histories]
        fits = np.array([_fitted(results, history, years) for history in recent])
        by_day[:, held], errors[:, held], several[held] = fits[:, 0], fits[:, 1], len(fits) > 1
        if (fitted := ~np.isnan(by_day[-1, held])).any():
            windows = windows_of(
                recent[-1].stocks[fitted], recent[-1].index, recent[-1].periods, whole
            )
            for at, window in zip(held[fitted], windows, strict=True):
                structures[at] = chain.structure_over(group.peers[at].history, *window)
    by_day[:, np.isnan(by_day).any(axis=0)] = nan  # So that every day has the same peers.
    unlevered = chain.unlever(by_day, structures, results.job.table(Valuation).unlevering)
    days = sorted(_mean(day, group.chain).priced for day in unlevered)
    if not several.any():
        days = [group.chain.priced(nan)]
    betas = by_day.mean(axis=0)
    lowest, highest = np.where(several, [by_day.min(axis=0), by_day.max(axis=0)], nan)
    se, ratios = np.where(
        np.isnan(betas), nan, [errors.mean(axis=0), [s.ratio for s in structures]]
    )
    own = unlevered.mean(axis=0)
    mean = _mean(own, group.chain)
    return WindowStudy(
        frequency, years, betas, se, ratios, own, lowest, highest, mean, days[0], days[-1]
    )


def _histories(sample: Sample, frequency: str) -> list[History]:
    """One for each of the five days on which a week can end, or else one."""
    if frequency == "weekly" and sample.weeks_by_day:
        return list(sample.weeks_by_day.values())
    return [sample.histories[frequency]] if frequency in sample.histories else []


def _first_day(day: date, years: int) -> date:
    """Of the calendar years that end on `day`."""
    first: date = (pd.Timestamp(day + timedelta(1)) - pd.DateOffset(years=years)).date()
    return first


def _recent(history: History, rows: Array, first: date, years: int) -> History:
    """Some stocks' periods from `first` on, as a config that starts on that day would have."""
    periods = history.periods
    start = int(periods.ends.searchsorted(np.datetime64(first)))
    kept = slice(-12 * years if periods.frequency == "monthly" else start, None)
    return History(
        periods[kept], history.index[kept], history.stocks[rows, kept], 0, history.excluded[kept]
    )


def _fitted(results: Results, history: History, years: int) -> Array:
    """The betas and their standard errors; NaN where the returns cover too little of the years."""
    wanted = years * history.periods.per_year - int(history.excluded.sum())
    needed = max(most_of(wanted), _FEWEST_RETURNS)
    if len(history.periods) < needed:
        return np.full((2, len(history.stocks)), nan)
    convert = np.expm1 if results.job.model.returns == "simple" else np.asarray
    method = results.method.only(results.method.reported)
    fit = fit_regressions(convert(history.stocks), convert(history.index_kept)[:, None], method)
    return np.where(fit.n >= needed, [fit.beta, fit.reported.beta.se], nan)


def _grid(group: PeerGroup) -> Grid | None:
    target, beta = group.chain, group.mean.beta_relevered
    if "cost_of_equity" not in target.steps:
        return None
    cost = "wacc" if "wacc" in target.steps else "cost_of_equity"
    betas = [beta + step * (group.high.beta_relevered - beta) for step in INTERVAL_STEPS]
    premiums = [target.inputs["equity_premium"] + step for step in PREMIUM_STEPS]
    costs = [[target.values(beta=b, equity_premium=p)[cost] for p in premiums] for b in betas]
    return Grid(betas, PREMIUM_STEPS, premiums, costs)
