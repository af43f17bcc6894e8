"""The risk-free rate that each period earns."""

from dataclasses import dataclass, replace

import numpy as np

from marketmodel.config.fields import AMBIGUOUS_RATE
from marketmodel.config.model import RiskFree
from marketmodel.core.arrays import Array, shifted
from marketmodel.core.notices import Stopped, notice
from marketmodel.data import thresholds as limits
from marketmodel.data.prepare import sampling
from marketmodel.data.prepare.periods import DAY, OWN, month_start
from marketmodel.data.prepare.series import SeriesSet
from marketmodel.data.returns import Periods

_YAHOO_YIELDS = ("^IRX", "^FVX", "^TNX", "^TYX")  # Always in percent, however low.


@dataclass(frozen=True)
class Rate:
    spec: RiskFree
    series: SeriesSet | None  # As written; None for a constant.

    @property
    def is_daily_return(self) -> bool:
        daily = self.series is not None and self.series.spacing == "daily"
        return daily and self.spec.quote == "period_return"

    def can_make(self, frequency: str) -> bool:
        if self.series is None or self.series.can_make(frequency):
            return True
        # A weekly quote is still a month's last quote, though weekly returns cannot make months.
        weekly_for_months = (self.series.spacing, frequency) == ("weekly", "monthly")
        return self.spec.quote != "period_return" and weekly_for_months

    def logs(self, periods: Periods) -> Array:
        """ln(1 + rate) for each period."""
        spec, series = self.spec, self.series
        if series is None:
            return np.full(len(periods), np.log1p((spec.rate or 0.0) / periods.per_year))
        if series.spacing == "monthly" and periods.closing in (OWN, *range(16, 31)):
            # Such periods are mostly the month that labels them, and may hold two rows or none.
            starts = month_start(periods.ends)
            periods = replace(periods, starts=starts, ends=month_start(starts, 1) - DAY)
        percent = spec.quote == "annual_percent" or series.origins[0].percent
        values = series.values / (100 if percent else 1)
        with np.errstate(all="ignore"):  # `require_likely_size` reports a rate below -100%.
            if spec.quote == "period_return":
                logs = values if series.holds == "log_returns" else np.log1p(np.maximum(values, -1))
                returns = replace(series, values=logs, holds="log_returns")
                no_index = np.full(len(periods), "NaT", "datetime64[D]")
                earned, _ = sampling.sample([(returns, np.arange(1))], 1, periods, no_index)
                return np.asarray(earned[0])
            quotes = sampling.closing_values(replace(series, values=values), periods)[0]
            earned = shifted(quotes, 1) if spec.timing == "start" else quotes
            return np.asarray(np.log1p(np.maximum(earned / periods.per_year, -1)))

    def require_likely_size(self, logs: Array, periods: Periods, accepted: bool) -> None:
        """`logs` are the window's. With `accepted`, the user vouches for the unit."""
        if self.series is None:
            return
        name, quote = self.series.names[0], self.spec.quote
        if np.isnan(logs).all():
            raise Stopped(notice("rate_empty", name))
        annual = np.expm1(np.minimum(logs, 100)) * periods.per_year
        worst, usual = int(np.nanargmax(np.abs(annual))), float(np.nanmedian(annual))
        in_percent = quote == "annual_percent" or self.series.origins[0].percent
        if accepted and annual[worst] > -1:
            return
        # In percent, a high rate is plainly meant, unless a yield was taken for a period's return.
        plainly_meant = in_percent and quote != "period_return"
        if abs(annual[worst]) > limits.HIGHEST_RATE or (
            usual >= AMBIGUOUS_RATE and not plainly_meant
        ):
            raise Stopped(
                notice("rate_too_large", name, rate=annual[worst], period=periods.labels[worst])
            )
        quotes = self.series.values[~np.isnan(self.series.values)]
        # Yields that really are this low are published to two decimals.
        has_two_decimals = np.allclose(quotes, quotes.round(2), 0, 1e-7)
        as_published = has_two_decimals or name.upper() in _YAHOO_YIELDS
        unsigned = quote == "annual_percent" and not self.series.origins[0].percent
        if unsigned and abs(quotes).max() < AMBIGUOUS_RATE and not as_published:
            raise Stopped(notice("rate_too_small", name, largest=abs(quotes).max()))
