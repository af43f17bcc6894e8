"""The risk-free rate that each period earns."""

from dataclasses import replace

import numpy as np

from marketmodel.arrays import Array, shifted
from marketmodel.config.model import RiskFree
from marketmodel.errors import DataError
from marketmodel.prepare import sampling
from marketmodel.prepare.tracks import Track
from marketmodel.records.returns import Periods


def can_make(spec: RiskFree, track: Track | None, frequency: str) -> bool:
    if track is None or track.can_make(frequency):
        return True
    # A weekly quote is still a month's last quote, though weekly returns cannot make months.
    return spec.quote != "period_return" and (track.spacing, frequency) == ("weekly", "monthly")


def log_rates(spec: RiskFree, track: Track | None, is_log: bool, periods: Periods) -> Array:
    """ln(1 + rate) for each period. `track` holds the series as written; None for a constant."""
    if track is None:
        return np.full(len(periods), np.log1p((spec.rate or 0.0) / periods.per_year))
    percent = spec.quote == "annual_percent" or track.origins[0].percent
    values = track.values / (100 if percent else 1)
    with np.errstate(all="ignore"):  # `check_size` reports a rate below -100%.
        if spec.quote == "period_return":
            logs = values if is_log else np.log1p(np.maximum(values, -1))
            returns = replace(track, values=logs, is_prices=False)
            return np.asarray(sampling.sample(returns, periods, None).returns[0])
        quotes = sampling.values_at(
            replace(track, values=values), sampling.last_columns(track, periods)
        )[0]
        earned = shifted(quotes, 1) if spec.timing == "start" else quotes
        return np.asarray(np.log1p(np.maximum(earned / periods.per_year, -1)))


def check_size(spec: RiskFree, rates: Array, periods: Periods) -> None:
    if np.isnan(rates).all():
        raise DataError(f"The risk-free series {spec.series} has no values in the window.")
    annual = np.expm1(np.minimum(rates, 100)) * periods.per_year
    worst = int(np.nanargmax(np.abs(annual)))
    if abs(annual[worst]) > 1:
        raise DataError(
            f"The risk-free series {spec.series} comes to {annual[worst]:.0%} a year in "
            f'{periods.labels[worst]}. A yield in percent needs quote = "annual_percent"; returns '
            'in percent need holds = "returns" and percent = true for their file.'
        )
