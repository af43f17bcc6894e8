"""From panels to the sample that the model is fitted to, and its history at other frequencies."""

from dataclasses import dataclass, replace
from datetime import date
from typing import get_args

import numpy as np

from marketmodel.arrays import Array
from marketmodel.config.fields import Frequency, day_range
from marketmodel.config.job import Job
from marketmodel.errors import DataError
from marketmodel.prepare import periods as calendar
from marketmodel.prepare import quality, rates, tracks, views
from marketmodel.prepare.views import Series, View
from marketmodel.records.facts import fact
from marketmodel.records.market import Market
from marketmodel.records.prices import Origin
from marketmodel.records.returns import Gap, History, OddPrice, Periods, Returns, Sample, Severity

_FLAT = 1e-5  # No market's returns stay within a thousandth of a percent of each other.
_PRICE_INDICES = {"^GSPC", "^SPX", "^IXIC", "^NDX", "^DJI", "^RUT", "^MXX", "^FTSE", "^N225"}
_TOTAL_RETURN_INDICES = {"^SP500TR", "^RUTTR", "^GDAXI", "MKT-RF"}


def prepare(market: Market, job: Job, today: date, *, keep_odd_prices: bool = False) -> Returns:
    roles, parts = market.roles, []
    for index in roles.indexes:
        own = replace(
            roles, index=index, stocks=tuple(s for s in roles.stocks if roles.index_of(s) == index)
        )
        own = replace(
            own, exchange_rates={s: p for s, p in roles.exchange_rates.items() if s in own.stocks}
        )
        part = _Preparation(replace(market, roles=own), job, np.datetime64(today)).sample(
            keep_odd_prices
        )
        parts.append(
            replace(
                part,
                samples=(
                    replace(part.samples[0], rows=np.array([roles.row_of[s] for s in own.stocks])),
                ),
            )
        )
    return replace(
        parts[0],
        roles=roles,
        samples=tuple(p.samples[0] for p in parts),
        failures={k: v for p in parts for k, v in p.failures.items()},
    )


@dataclass(frozen=True)
class _Returns:
    """A view with currencies converted and the index's rate put back."""

    view: View
    stocks: Array
    gaps: Array
    index: Array
    rate: Array | None


class _Preparation:
    def __init__(self, market: Market, job: Job, today: np.datetime64) -> None:
        self.market, self.job, self.today = market, job, today
        self.roles = roles = market.roles
        names = [*roles.stocks, roles.index, *roles.factors, *roles.exchange_rates.values()]
        self.series = Series(market.panels, names, job.data, roles.index)
        self._require_essentials(self.series.failures)
        self.reference = self.series.alone(roles.index)
        self.days = views.trading_days(self.reference)
        if len(self.days) < 2:
            raise DataError(f"The index {roles.index} has no returns: its column is all but empty.")
        self.homes = {name: panel for panel in market.panels for name in panel.names}
        self.rate_track = None
        if name := roles.risk_free:
            (self.rate_track,) = tracks.split_by_spacing(self.homes[name], [name], job.data)
            for message in tracks.clashes(self.homes[name], [name], job.data).values():
                raise DataError(message)

    def _require_essentials(self, failures: dict[str, str]) -> None:
        for name in (self.roles.index, *self.roles.factors):
            if name in failures:
                role = "index" if name == self.roles.index else "factor"
                raise DataError(f"The {role} cannot be used. {failures[name]}")

    def sample(self, keep: bool) -> Returns:
        data, roles = self.job.data, self.roles
        start, end = calendar.bounds(data)
        periods, unfinished = views.finished_periods(self.days, data.frequency, self.today, end)
        if self.rate_track and not self._has_rate(data.frequency):
            raise DataError(
                views.coarse_message(self.rate_track.names[0], self.rate_track, data.frequency)
            )
        main = self._returns(periods)
        window = self._window(main, start, end)
        periods = periods[window]

        failures = self.series.failures | main.view.too_coarse
        for fault in main.view.faults:
            if not keep and fault.last >= window.start and fault.first < window.stop:
                failures.setdefault(fault.series, fault.message)
        self._require_essentials(failures)
        for stock, pair in roles.exchange_rates.items():
            if pair in failures:
                failures.setdefault(stock, f"Its exchange rate cannot be used. {failures[pair]}")
        failures |= self.market.unavailable

        stocks, index, gaps = (
            main.stocks[:, window],
            main.index[window],
            main.gaps[:, window].copy(),
        )
        rate = None if main.rate is None else main.rate[window]
        if rate is not None and self.job.model.risk_free:
            rates.check_size(self.job.model.risk_free, rate, periods)
            gaps[(gaps == 0) & np.isnan(rate)] = Gap.NO_RISK_FREE
        gaps[:, (periods.starts <= self.today) & (self.today <= periods.ends)] = Gap.UNFINISHED
        self._check_index(index)
        failures = self._return_failures(stocks, index, periods) | failures
        failures = {name: failures[name] for name in roles.stocks if name in failures}
        failed = [self.series.rows[name] for name in failures]

        def as_fitted(logs: Array, less: Array | None) -> Array:
            convert = np.expm1 if self.job.model.returns == "simple" else np.asarray
            return np.asarray(convert(logs) - (0.0 if less is None else convert(less)))

        fitted = as_fitted(stocks, rate)
        fitted[gaps != 0] = fitted[failed] = np.nan
        factor_rows = [self.series.rows[name] for name in roles.factors]
        origins = {
            n: o for p in self.market.panels for n, o in zip(p.names, p.origins, strict=True)
        }
        everything, index = fitted.copy(), as_fitted(index, rate)
        out = self._excluded(periods)
        fitted[:, out], gaps[:, out] = np.nan, Gap.EXCLUDED
        lacking = np.isin(gaps, (Gap.NO_PRICE, Gap.INCOMPLETE))
        gaps[lacking & ~np.logical_or.accumulate(~lacking, axis=1)] = Gap.NOT_STARTED
        gaps[~np.logical_or.accumulate(~lacking[:, ::-1], axis=1)[:, ::-1]] = Gap.ENDED
        gaps[lacking.all(axis=1)] = Gap.NO_PRICE
        counts, least = np.count_nonzero(~np.isnan(fitted), axis=1), self.job.model.min_observations
        facts = {name: fact("stated", name, text=text) for name, text in failures.items()}
        for row in np.flatnonzero(counts < least):
            name, fitted[row] = roles.stocks[row], np.nan
            failed.append(int(row))
            facts.setdefault(name, fact("too_few_returns", name, count=counts[row], minimum=least))
        odd = [
            OddPrice(
                fact("odd_step", s.series, date=s.date, before=s.before, after=s.after),
                s.period - window.start,
                s.period - window.start,
                Severity.COULD_BE_REAL,
            )
            for s in main.view.steps
            if window.start <= s.period < window.stop
        ] + [
            OddPrice(
                fact("stated", f.series, text=f.message),
                f.first - window.start,
                f.last - window.start,
                Severity.CANNOT_BE_REAL,
            )
            for f in main.view.faults
            if keep and f.last >= window.start and f.first < window.stop
        ]
        histories = self._histories(main, periods, failed)
        weeks = {
            day: histories["weekly"]
            for day in ("monday", "tuesday", "wednesday", "thursday", "friday")
            if "daily" in histories and "weekly" in histories
        }
        sample = Sample(
            roles.index,
            roles.stocks,
            np.arange(len(fitted)),
            periods,
            self.job.model.returns,
            np.where(out, np.nan, index),
            fitted,
            None if rate is None else as_fitted(rate, None),
            as_fitted(main.view.returns[factor_rows, window].T, None),
            gaps,
            counts,
            self._includes_dividends(origins[roles.index]),
            tuple(odd),
            histories,
            weeks,
            (everything, index) if data.exclude else None,
        )
        stale = dict(run for t in self.series.tracks for run in quality.unchanged_runs(t, periods))
        notes = self._notes(periods, unfinished if window.stop == len(main.index) else None)
        return Returns(
            roles,
            (sample,),
            facts,
            tuple(fact("unchanged_prices", name, **run._asdict()) for name, run in stale.items()),
            tuple(fact("stated", text=note) for note in notes),
            origins,
            {
                name: count
                for panel in self.market.panels
                for name, count in zip(
                    panel.names,
                    np.count_nonzero(~np.isnan(panel.values), axis=1).tolist(),
                    strict=True,
                )
            },
        )

    def _excluded(self, periods: Periods) -> Array:
        out = np.zeros(len(periods), bool)
        for first, last in self.job.data.exclude:
            out |= (periods.ends >= np.datetime64(day_range(first)[0])) & (
                periods.starts <= np.datetime64(day_range(last)[1])
            )
        return out

    def _has_rate(self, frequency: Frequency) -> bool:
        spec = self.job.model.risk_free
        return spec is not None and rates.can_make(spec, self.rate_track, frequency)

    def _returns(self, periods: Periods) -> _Returns:
        view, rows = self.series.view(periods, self.reference), self.series.rows
        count, index_row = len(self.roles.stocks), rows[self.roles.index]
        index = view.returns[index_row].copy()
        stocks, gaps = view.returns[:count], view.gaps[:count].copy()
        for stock, pair in self.roles.exchange_rates.items():
            row = rows[stock]
            stocks[row] += view.returns[rows[pair]]
            gaps[row, (gaps[row] == 0) & (view.gaps[rows[pair]] != 0)] = Gap.NO_EXCHANGE_RATE
        gaps[(gaps == 0) & (view.gaps[index_row] != 0)] = Gap.NO_INDEX

        def is_log(name: str | None) -> bool:
            return name is not None and self.homes[name].holds == "log_returns"

        spec, rate = self.job.model.risk_free, None
        if spec and self._has_rate(periods.frequency):
            rate = rates.log_rates(spec, self.rate_track, is_log(self.roles.risk_free), periods)
            if self.job.model.is_excess(self.roles.index):
                with np.errstate(all="ignore"):  # A rate in the wrong unit is reported later.
                    simple = np.log1p(np.expm1(index) + np.expm1(rate))
                    index = index + rate if is_log(self.roles.index) else simple
        return _Returns(view, stocks, gaps, index, rate)

    def _window(
        self, main: _Returns, start: np.datetime64 | None, end: np.datetime64 | None
    ) -> slice:
        """What `start` and `end` select. An open end is where the stocks' returns end."""
        self._require_essentials(main.view.too_coarse)
        periods, name = main.view.periods, self.roles.index
        first = 0 if start is None else periods.starts.searchsorted(start)
        of_index = first + np.flatnonzero(main.view.gaps[self.series.rows[name], first:] == 0)
        if not len(of_index):
            raise DataError(
                f"The index {name} has no {periods.frequency} returns in the window. Its data run "
                f"from {self.days[0]} to {self.days[-1]}; check start and end."
            )
        of_stocks = first + np.flatnonzero((main.gaps[:, first:] == 0).any(axis=0))
        opening, closing = (
            of_stocks if bound is None and len(of_stocks) else of_index for bound in (start, end)
        )
        return slice(int(opening[0]), int(closing[-1]) + 1)

    def _check_index(self, index: Array) -> None:
        known = index[~np.isnan(index)]
        if np.isinf(known).any():
            raise DataError(f"The index {self.roles.index} has a return of -100%; check its data.")
        if len(known) > 1 and np.ptp(known) < _FLAT:
            raise DataError(
                f"The index {self.roles.index} has the same return in every period of the window, "
                "so no beta exists. Check that the index names the right column."
            )

    def _return_failures(self, stocks: Array, index: Array, periods: Periods) -> dict[str, str]:
        names, home = self.roles.stocks, self.homes[self.roles.index]
        failures = {}
        for row, column in zip(
            *np.divmod(np.flatnonzero(np.isinf(stocks)), len(periods)), strict=True
        ):
            if self.job.model.returns == "log":
                failures[names[row]] = (
                    f"{names[row]} loses 100% in {periods.labels[column]}: there is no log return. "
                    'Set returns = "simple", or leave that date out with ignore.'
                )
        others = [
            row
            for row, name in enumerate(names)
            if self.homes.get(name, home) is not home
            and "all" not in self.job.data.accept.get(name, ())
        ]
        finite = np.where(np.isinf(stocks[others]), np.nan, stocks[others])
        return failures | quality.out_of_step(
            [names[i] for i in others], finite, index, periods.unit
        )

    def _includes_dividends(self, origin: Origin) -> bool | None:
        name = self.roles.index.upper()
        if self.job.data.index_includes_dividends is not None:
            return self.job.data.index_includes_dividends
        if name in _TOTAL_RETURN_INDICES or name.endswith((" TR", "_TR", "TOTAL RETURN")):
            return True
        if origin.pays_dividends:  # A fund, whose adjusted price holds them.
            return origin.adjusted
        return False if name in _PRICE_INDICES else None

    def _notes(self, periods: Periods, unfinished: str | None) -> tuple[str, ...]:
        data, labels = self.job.data, periods.labels
        start, end = calendar.bounds(data)
        notes = [note for panel in self.market.panels for note in panel.notes]
        slack = np.timedelta64(6 if data.frequency == "daily" else 0, "D")
        if start is not None and periods.starts[0] > start + slack:
            notes.append(
                f"The index's returns begin in {labels[0]}, later than start = {data.start}."
            )
        if unfinished:
            notes.append(unfinished)
        elif end is not None and periods.ends[-1] < end - slack:
            notes.append(f"The index's returns end in {labels[-1]}, earlier than end = {data.end}.")
        if periods.starts[-1] > self.today:
            notes.append(f"The data run to {labels[-1]}, which is in the future.")
        return tuple(dict.fromkeys(notes))

    def _histories(self, main: _Returns, window: Periods, failed: list[int]) -> dict[str, History]:
        histories = {window.frequency: self._history(main, window, failed)}
        for frequency in get_args(Frequency):
            possible = self.reference.can_make(frequency) and (
                self._has_rate(frequency) or not self.job.model.is_excess(self.roles.index)
            )
            if possible and frequency not in histories:
                periods, _ = views.finished_periods(self.days, frequency, self.today, None)
                kept = np.count_nonzero(calendar.weekdays_after(window.ends[-1], periods.ends) <= 0)
                if kept > 1:
                    histories[frequency] = self._history(
                        self._returns(periods[:kept]), window, failed
                    )
        return {str(frequency): history for frequency, history in histories.items()}

    def _history(self, returns: _Returns, window: Periods, failed: list[int]) -> History:
        periods = returns.view.periods
        if periods.frequency == window.frequency:
            periods = periods[: periods.ends.searchsorted(window.ends[-1], "right")]
        stocks = returns.stocks[:, : len(periods)]
        stocks[failed] = np.nan
        start = int(periods.starts.searchsorted(window.starts[0]))
        return History(
            periods, returns.index[: len(periods)], stocks, start, self._excluded(periods)
        )
