"""Abnormal returns around events, each from a fit on its own estimation days.

    AR = y − x′b,    var(ΣAR) = s² (L + c′(X′X)⁻¹c),    c = Σx over the L days

The mean-adjusted model fixes the slope at 0. The market-adjusted one fixes it at 1 and the
intercept at 0. What is fixed has zeros in (X′X)⁻¹, so one set of formulas serves all three.

Days are positions in the index's calendar, and offsets count from an event's day 0. Events that are
close in time share one stretch of regressors, so the solver fits them together.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from marketmodel.core.arrays import Array, Columns, blocks, divide, row_means, stacked
from marketmodel.events.settings import ReturnModel
from marketmodel.stats import ols
from marketmodel.stats.inference import two_sided_p

Offsets: TypeAlias = tuple[int, int]
"""The first and last day, both included."""

BLOCK_CELLS = 64_000
_FEWEST_SUMS = 40  # Among fewer, no rank is rare enough to give the SQ test a p under 5%.
_AMPLE_DAYS = 50  # Estimation days a coefficient, from which one day's fitting error is slight.
_STRETCH = 64  # Days 0 that share a fit. More wastes columns, and fewer wastes calls.
_VIOLENT_DEVIATIONS = 3  # Times the index's usual move on the estimation days.
_VIOLENT_DAY = 0.05  # An index's move that is violent even after a volatile year.
_TIE = 1e-11  # Sums this close, in units of s, differ by rounding alone.


@dataclass(frozen=True)
class EventFits:
    """N events, k terms, T estimation days and S days in `span`. NaN where there is no return."""

    estimation: Offsets
    span: Offsets
    estimated: int  # How many of the k coefficients are not fixed.
    day0: Array  # (N,)
    design: Array  # (k, days): the constant, then the regressors
    coefficients: Array  # (N, k)
    unscaled: Array  # (N, k, k): (X′X)⁻¹
    n: Array  # (N,)
    s: Array  # (N,) the residuals' standard deviation, over `df`; NaN without enough days
    r2: Array  # (N,) NaN if nothing is estimated
    residuals: Array  # (N, T)
    actual: Array  # (N, S)
    abnormal: Array  # (N, S)
    listed: Array  # (N, S) False after a delisting, where both returns are then 0

    @property
    def df(self) -> Array:
        spare = self.n - self.estimated
        return np.where(spare > 0, spare, np.nan)


def days_of(window: Offsets, span: Offsets) -> slice:
    """Where a window's days are, among the days of a span that holds it."""
    return slice(window[0] - span[0], window[1] - span[0] + 1)


def around(values: Array, rows: Array, day0: Array, offsets: Offsets) -> Array:
    """(N, days) of each event's row of `values`, with NaN for days beyond either end."""
    days = day0[:, None] + np.arange(offsets[0], offsets[1] + 1)
    inside = np.clip(days, 0, values.shape[1] - 1)
    return np.where(inside == days, values[rows[:, None], inside], np.nan)


def fit_events(
    y: Array,
    x: Array,
    stock: Array,
    day0: Array,
    estimation: Offsets,
    span: Offsets,
    model: ReturnModel = "market",
) -> EventFits:
    """Fit row `stock` of `y` (m, days) on `x` (days, p), for each of N events."""
    count, k = len(stock), x.shape[1] + 1
    fitted = {"market": k, "mean_adjusted": 1, "market_adjusted": 0}[model]
    whole = (min(estimation[0], span[0]), max(estimation[1], span[1]))
    width = whole[1] - whole[0] + 1
    fitted_days, shown_days = days_of(estimation, whole), days_of(span, whole)
    out = EventFits(
        estimation,
        span,
        fitted,
        day0,
        design=np.vstack([np.ones(len(x)), x.T]),
        coefficients=np.zeros((count, k)),
        unscaled=np.zeros((count, k, k)),
        n=np.empty(count, int),
        s=np.empty(count),
        r2=np.full(count, np.nan),
        residuals=np.empty((count, estimation[1] - estimation[0] + 1)),
        actual=np.empty((count, span[1] - span[0] + 1)),
        abnormal=np.empty((count, span[1] - span[0] + 1)),
        listed=np.ones((count, span[1] - span[0] + 1), bool),
    )
    out.coefficients[:, 1] = model == "market_adjusted"
    for events in _neighbours(day0, width):
        shift = day0[events] - day0[events[0]]
        first = day0[events[0]] + whole[0]
        stop = first + shift[-1] + width
        ys, xs = _stretch(y, stock[events], first, stop), _stretch(x.T, slice(None), first, stop)
        if fitted:
            lag = np.arange(stop - first) - shift[:, None]
            mask = (lag >= fitted_days.start) & (lag < fitted_days.stop) & ~np.isnan(xs[0])
            fit = ols.fit(ys, xs[: fitted - 1].T, mask=mask)
            out.coefficients[events, :fitted] = fit.coefficients
            out.unscaled[events, :fitted, :fitted] = fit.unscaled
            out.n[events], out.s[events], out.r2[events] = fit.n, np.sqrt(fit.sse / fit.df), fit.r2
        ys[np.isinf(ys)] = xs[np.isinf(xs)] = np.nan  # On an estimation day, it spoilt the fit.

        actual = sliding_window_view(ys, width, axis=1)[np.arange(len(events)), shift]
        # Term by term, so that days with equal returns have exactly equal residuals, and tie.
        abnormal = actual - out.coefficients[events, :1]
        for slope, regressor in zip(out.coefficients[events].T[1:], xs, strict=True):
            abnormal -= slope[:, None] * sliding_window_view(regressor, width)[shift]
        out.residuals[events] = abnormal[:, fitted_days]
        out.actual[events], out.abnormal[events] = actual[:, shown_days], abnormal[:, shown_days]
    if not fitted:
        out.n[:] = np.count_nonzero(~np.isnan(out.residuals), axis=1)
        out.s[:] = np.sqrt(divide(np.nansum(out.residuals**2, axis=1), out.n))
    return out


def join_fits(parts: Sequence[EventFits]) -> EventFits:
    """Fits on several calendars, as if those were laid end to end."""
    if len(parts) == 1:
        return parts[0]
    starts = np.cumsum([0, *(part.design.shape[1] for part in parts[:-1])])
    moved = [
        replace(part, day0=part.day0 + start, design=part.design.T)
        for part, start in zip(parts, starts, strict=True)
    ]
    whole = stacked(moved)
    return replace(whole, design=whole.design.T)


def _neighbours(day0: Array, width: int) -> Iterator[Array]:
    """Small sets of events whose days 0 are close, each in order of day 0."""
    order = np.argsort(day0, kind="stable")
    for close in np.split(order, np.flatnonzero(np.diff(day0[order] // _STRETCH)) + 1):
        if len(close):
            yield from (close[rows] for rows in blocks(len(close), width, 2 * BLOCK_CELLS))


def _stretch(values: Array, rows: Array | slice, first: int, stop: int) -> Array:
    """Days `first` to `stop` of some rows, with NaN for days beyond either end."""
    low, high = np.clip([first, stop], 0, values.shape[1])
    inside = values[rows, low:high]
    padded = np.full((len(inside), stop - first), np.nan)
    padded[:, low - first : high - first] = inside
    return padded


def window_statistics(fits: EventFits, window: Offsets, log: bool) -> Columns:
    """Each event's car, car_se, car_t, car_p, sq_p and bhar; NaN if the window lacks a return."""
    days, length = days_of(window, fits.span), window[1] - window[0] + 1
    actual, abnormal = fits.actual[:, days], fits.abnormal[:, days]
    car = abnormal.sum(axis=1)
    # Events on one day have the same regressors.
    distinct, which = np.unique(fits.day0, return_inverse=True)
    sums = _regressors(fits, distinct, window).sum(axis=1)[which]
    cut = np.flatnonzero(~fits.listed[:, days].all(axis=1))
    sums[cut] = (_regressors(fits, fits.day0[cut], window) * fits.listed[cut, days, None]).sum(1)
    counted = fits.listed[:, days].sum(axis=1)
    fitting_error = np.einsum("ni,nij,nj->n", sums, fits.unscaled, sums)
    se = fits.s * np.sqrt(counted + fitting_error)
    t = divide(car, se)
    like_residuals = car * _to_residual_scale(fits, se, length)
    sq_p = [
        _sample_quantile_p(fits.residuals[rows], like_residuals[rows], fits.s[rows], length)
        for rows in blocks(len(car), fits.residuals.shape[1], BLOCK_CELLS)
    ]
    return {
        "car": car,
        "car_se": np.where(np.isnan(car), np.nan, se),
        "car_t": t,
        "car_p": two_sided_p(t, fits.df),
        "sq_p": np.concatenate(sq_p),
        "bhar": growth(actual, log)[:, -1] - growth(actual - abnormal, log)[:, -1],
    }


def is_market_violent(fits: EventFits, window: Offsets, daily: bool) -> Array:
    """(N,) whether the index moved so far in the window that an event's own tests mislead."""
    distinct, which = np.unique(fits.day0, return_inverse=True)
    before, during = (
        around(fits.design, np.ones_like(distinct), distinct, days)
        for days in (fits.estimation, window)
    )
    usual = row_means(before**2, np.isfinite(before))
    # A fall and its rebound cancel in the window's return, but not in its days' squares.
    square = np.maximum(during.sum(axis=1) ** 2, np.vecdot(during, during)) / during.shape[1]
    crashed = daily & (abs(during) >= _VIOLENT_DAY).any(axis=1)
    return np.asarray((square > _VIOLENT_DEVIATIONS**2 * usual) | crashed)[which]


def growth(returns: Array, log: bool) -> Array:
    """What 1 has become at the end of each day."""
    return np.asarray(np.exp(returns.cumsum(axis=-1)) if log else (1 + returns).cumprod(axis=-1))


def each_day(fits: EventFits, events: Array, days: Offsets) -> Columns:
    """(events, days) returns, split into the model's part and the rest, with its test."""
    shown = days_of(days, fits.span)
    actual, abnormal = fits.actual[events, shown], fits.abnormal[events, shown]
    se = daily_errors(fits, events, days, cumulative=False)
    return {
        "day": np.broadcast_to(np.arange(days[0], days[1] + 1), actual.shape),
        "return": actual,
        "expected": actual - abnormal,
        "ar": abnormal,
        "ar_se": se,
        "ar_t": divide(abnormal, se),
        "ar_p": two_sided_p(divide(abnormal, se), fits.df[events, None]),
    }


def daily_errors(fits: EventFits, events: Array, days: Offsets, cumulative: bool) -> Array:
    """(events, days) standard errors of each day's abnormal return, or of their running sum.

    A day that the fit used has a residual, whose variance the fit lowers where a forecast's is
    raised: var = s² (L + (c − 2u)′(X′X)⁻¹c), with u the sum of x over such days.
    """
    offsets = np.arange(days[0], days[1] + 1)
    used = (offsets >= fits.estimation[0]) & (offsets <= fits.estimation[1])
    length = 1.0 * fits.listed[events, days_of(days, fits.span)]
    sums = _regressors(fits, fits.day0[events], days) * length[..., None]
    net = sums * np.where(used, -1, 1)[:, None]
    if cumulative:
        sums, net, length = sums.cumsum(axis=1), net.cumsum(axis=1), length.cumsum(axis=1)
    variance = length + np.einsum("ndi,nij,ndj->nd", net, fits.unscaled[events], sums)
    return np.asarray(fits.s[events, None] * np.sqrt(np.maximum(variance, 0)))


def _regressors(fits: EventFits, day0: Array, days: Offsets) -> Array:
    """(events, days, k)"""
    terms = range(len(fits.design))
    return np.stack([around(fits.design, np.full(len(day0), j), day0, days) for j in terms], -1)


def _to_residual_scale(fits: EventFits, se: Array, length: int) -> Array:
    """The deviation of a sum of residuals over that of a CAR.

    The fit's error narrows the first and widens the second, so unscaled CARs look too unusual.
    One day after an ample fit is left as it is, which is the test as published.
    """
    terms = fits.estimated
    variance = length * np.maximum(1 - divide(length + terms - 1 if terms else 0, fits.n), 0)
    published = (length == 1) & (fits.n >= _AMPLE_DAYS * terms)
    return np.where(published, 1.0, divide(fits.s * np.sqrt(variance), se))


def _sample_quantile_p(residuals: Array, car: Array, s: Array, length: int) -> Array:
    """Where each CAR falls among sums of `length` residuals, counted back from the last.

    The sums share no day: overlapping ones are near copies, and would pass for more evidence.
    """
    latest_first = residuals[:, ::-1]
    observed_first = np.argsort(np.isnan(latest_first), axis=1, kind="stable")
    most = residuals.shape[1] // length
    packed = np.take_along_axis(latest_first, observed_first[:, : most * length], axis=1)
    sums = packed.reshape(len(car), most, length).sum(axis=2)
    below = (sums <= (car + _TIE * s)[:, None]).sum(axis=1)
    above = (sums >= (car - _TIE * s)[:, None]).sum(axis=1)
    total = (~np.isnan(sums)).sum(axis=1)
    p = np.minimum(1, 2 * (1 + np.minimum(below, above)) / (total + 1))
    return np.where((total >= _FEWEST_SUMS) & ~np.isnan(car), p, np.nan)
