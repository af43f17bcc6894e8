"""How returns relate to the index: on time, shifted or reversed, throughout or for a stretch."""

from typing import NamedTuple

import numpy as np

from marketmodel.core.arrays import Array, shifted
from marketmodel.data import thresholds as limits
from marketmodel.data.prepare.series import row_counts

_NEAR_LAGS = (0, 1, -1, 2, -2, 3, -3)  # Also tried over stretches. A positive lag is late.
_FURTHEST_LAG = 12
_DAYS_IN_A_YEAR = (250, 251, 252, 253, 260, 261)
_MOST_SEGMENTS, _SHORTEST_SEGMENT = 24, 4
_VOLATILITY_PERIODS = 41
REVERSED = 0  # In place of a lag.


class PeriodRun(NamedTuple):
    """For each series, the first and last of a run of periods."""

    first: Array
    last: Array


class Rival(NamedTuple):
    """For each series, the alignment that does best against the one given."""

    lead: Array  # In log-likelihood, after its handicap.
    lag: Array
    z: Array
    z_on_time: Array  # Over the same periods.
    is_whole: Array
    stretch: PeriodRun


class Weakest(NamedTuple):
    """For each series, the stretch in which it follows the index least."""

    inside: Array  # The correlation there,
    outside: Array  # and in the other periods.
    z: Array  # Of their difference.
    share: Array  # Of the series' periods.
    stretch: PeriodRun


class Rescaled(NamedTuple):
    """For each series, the stretch whose moves differ most in size from the rest."""

    change: Array  # In logs: the lesser of its own change and its change against the index.
    error: Array
    stretch: PeriodRun


class Relation(NamedTuple):
    n: Array
    correlation: Array
    z: Array
    z_late: Array  # Of what the index leaves unexplained, against it one period earlier,
    z_early: Array  # and one later.
    autocorrelation: Array
    rival: Rival
    weakest: Weakest
    rescaled: Rescaled


def _ratio(top: Array, bottom: Array) -> Array:
    return np.asarray(top / np.maximum(bottom, 1e-30))


def _correlation(xy: Array, xx: Array, yy: Array) -> Array:
    return _ratio(xy, np.sqrt(np.maximum(xx * yy, 0))).clip(-0.9999, 0.9999)


def z_of(correlation: Array, n: Array) -> Array:
    """The signed root of the likelihood ratio, so that z²/2 is a lead over no relation."""
    squared = -np.maximum(n - 2.5, 0) * np.log1p(-(correlation**2))
    return np.asarray(np.sign(correlation) * np.sqrt(squared))


class Reference:
    """An index, with each alignment of it that series are tried against.

    Every period is weighted down by the index's volatility around it, and outliers are held in, so
    that neither a crash nor a wrong price decides a test.
    """

    def __init__(self, index: Array, per_year: float) -> None:
        n, known = len(index), np.isfinite(index)
        self.segments = int(np.clip(n // _SHORTEST_SEGMENT, 1, _MOST_SEGMENTS))
        self.length = -(-n // self.segments)
        self.segments = -(-n // self.length)
        size, kernel = np.where(known, abs(index), 0), np.ones(_VOLATILITY_PERIODS)
        total, count = (np.convolve(v, kernel)[len(kernel) // 2 :][:n] for v in (size, known))
        usual = size.sum() / max(known.sum(), 1)
        self.weights = _ratio(np.ones(n), np.maximum(_ratio(total, count), usual / 2)).astype("f4")
        self.known = known
        self.in_segment = np.eye(self.segments, dtype="f4").repeat(self.length, axis=1)[:, :n]
        self.log_sizes = self._log_sizes(size[None])[0]
        x = self.scores(np.where(known, index, 0)[None], known[None])[0, :n]
        x[~known] = np.nan

        years = _DAYS_IN_A_YEAR if 200 < per_year < 300 else (round(per_year),)
        far = {*range(max(_NEAR_LAGS) + 1, _FURTHEST_LAG + 1), *years}
        lags = [*_NEAR_LAGS, *(s * lag for lag in sorted(far) if 2 * lag < n for s in (1, -1))]
        # Reversed prices turn each return's sign too, and reversed returns do not.
        rivals = np.array([*(shifted(x, lag) for lag in lags), -x[::-1], x[::-1]])
        self.lags = np.array([*lags, REVERSED, REVERSED])
        kinds = ["one_off" if abs(lag) == 1 else "several_off" for lag in lags] + ["reversed"] * 2
        self.handicaps = np.array([limits.HANDICAP[kind] for kind in kinds])
        self.x = np.zeros((self.segments * self.length, len(rivals)), "f4")
        self.x[:n] = np.nan_to_num(rivals.T)
        self.x_squared = self.x**2
        # (segments, near lags, length), to sum over each segment. The squares lead with a row of 1.
        near = self.x[:, : len(_NEAR_LAGS)].reshape(self.segments, self.length, -1).swapaxes(1, 2)
        self.near, self.near_squared = near.copy(), np.insert(near**2, 0, 1, axis=1)
        now, before = self.x[:, 0], self.x[:, 1]
        self.autocorrelation = float(_correlation(now @ before, now @ now, now @ now))

    def scores(self, values: Array, present: Array) -> Array:
        """Weighted, centred and clipped, with 0 for a blank, and padded to whole segments."""
        padded = np.zeros((len(values), self.segments * self.length), "f4")
        y, n = padded[:, : values.shape[1]], np.maximum(row_counts(present), 1, dtype="f4")[:, None]
        np.multiply(values, self.weights, out=y, casting="unsafe")
        bound = limits.CLIP * np.abs(y).sum(axis=1, keepdims=True) / n
        y.clip(-bound, bound, out=y)
        y -= y.sum(axis=1, keepdims=True) / n
        y *= present
        return padded

    def correlations(self, y: Array, present: Array) -> Array:
        """(m, alignments) of some `scores`."""
        xx = present.astype("f4") @ self.x_squared[: present.shape[1]]
        return _correlation(y @ self.x, xx, np.vecdot(y, y)[:, None]).astype(float)

    def relate(self, values: Array, present: Array) -> Relation:
        """`values` are (m, n) returns, with 0 where they are not `present`."""
        y = self.scores(values, present)
        shape = (len(y), self.segments, self.length)
        held = np.zeros(y.shape, "f4")
        held[:, : present.shape[1]] = present
        parts = y.reshape(shape)
        totals = _running(self.near_squared @ held.reshape(shape).transpose(1, 2, 0))
        xy = _running(self.near @ parts.transpose(1, 2, 0))
        sums = _Sums(totals[:, 0], totals[:, 1:], _running(np.vecdot(parts, parts).T), xy)
        n, yy = sums.n[-1].astype(float), sums.yy[-1]
        r = _correlation(y @ self.x, held @ self.x_squared, yy[:, None]).astype(float)
        z = z_of(r, n[:, None])
        on, rho = r[:, :1], self.autocorrelation  # Partial correlations, given the index on time.
        delays = _correlation(r[:, 1:3] - on * rho, 1 - on**2, np.array(1 - rho**2))
        ends = PeriodRun(present.argmax(axis=1), present.shape[1] - 1 - present[:, ::-1].argmax(1))
        return Relation(
            n,
            r[:, 0],
            z[:, 0],
            z_of(delays[:, 0], n),
            z_of(delays[:, 1], n),
            _correlation(np.vecdot(y[:, 1:], y[:, :-1]), yy, yy).astype(float),
            self._rival(z, sums, ends),
            self._weakest(sums, ends),
            self._rescaled(values, ends),
        )

    def _log_sizes(self, values: Array) -> tuple[Array, Array]:
        """(segments, m): the log of the mean size of the moves, and their number."""
        counts = self.in_segment @ (values != 0).astype("f4").T
        return np.log(_ratio(self.in_segment @ abs(values).T, counts) + 1e-30), counts

    def _rescaled(self, values: Array, ends: PeriodRun) -> Rescaled:
        own, counts = self._log_sizes(values)
        counts *= self.log_sizes > np.log(1e-20)
        rows, n = np.arange(len(values)), _running(counts)
        relative, absolute = (
            _running(counts * (sizes - _ratio((counts * sizes).sum(axis=0), n[-1])))
            for sizes in (own - self.log_sizes.astype("f4"), own)
        )
        start, stop = np.sort([relative.argmin(axis=0), relative.argmax(axis=0)], axis=0)
        inside = n[stop, rows] - n[start, rows]
        spread = 1 / np.maximum(inside, 1) + 1 / np.maximum(n[-1] - inside, 1)
        against_index, alone = (
            (total[stop, rows] - total[start, rows]) * spread for total in (relative, absolute)
        )
        change = against_index.clip(np.minimum(alone, 0), np.maximum(alone, 0))
        return Rescaled(change, np.sqrt(spread), self._stretch(start, stop, ends))

    def _stretch(self, start: Array, stop: Array, ends: PeriodRun) -> PeriodRun:
        return PeriodRun(
            np.maximum(start * self.length, ends.first),
            np.minimum(stop * self.length - 1, ends.last),
        )

    def _rival(self, z: Array, sums: "_Sums", ends: PeriodRun) -> Rival:
        rows, on_time = np.arange(len(z)), z[:, 0]
        leads = (np.maximum(z, 0) ** 2 - on_time[:, None] ** 2) / 2 - self.handicaps
        best = leads[:, 1:].argmax(axis=1) + 1

        gains = sums.xy[:, 1:] - sums.xy[:, :1]
        near = _rises(gains).max(axis=0).argmax(axis=0)
        start, stop = _steepest_rise(gains[:, near, rows])
        n, xx, yy, xy = sums.between(start, stop)
        # Among so many stretches a short one can fit perfectly, so this z is never above √n.
        inside = _correlation(xy, xx, yy[:, None]) * np.sqrt(n)[:, None]
        off, on = inside[rows, near + 1], inside[:, 0]
        # It must fit the stretch better, and also the whole series once the stretch is moved.
        moved_xy, moved_xx = (
            total[-1, 0] + part[rows, near + 1] - part[:, 0]
            for total, part in ((sums.xy, xy), (sums.xx, xx))
        )
        overall = z_of(_correlation(moved_xy, moved_xx, sums.yy[-1]), sums.n[-1])
        lead = np.minimum(off.clip(0) ** 2 - on**2, overall.clip(0) ** 2 - on_time**2) / 2
        stretch = self._stretch(start, stop, ends)
        at_an_end = (stretch.first == ends.first) | (stretch.last == ends.last)
        lead -= np.where(at_an_end, limits.HANDICAP["start_or_end"], limits.HANDICAP["middle"])
        lead -= limits.HANDICAP["several_off"] * (near > 1)

        whole = leads[rows, best] >= lead
        return Rival(
            np.where(whole, leads[rows, best], lead),
            self.lags[np.where(whole, best, near + 1)],
            np.where(whole, z[rows, best], off),
            np.where(whole, on_time, on),
            whole,
            PeriodRun(*np.where(whole, ends, stretch)),
        )

    def _weakest(self, sums: "_Sums", ends: PeriodRun) -> Weakest:
        # A stretch is likelier unrelated than related where its slope is under half the whole one.
        sums = sums._replace(xx=sums.xx[:, 0], xy=sums.xy[:, 0])
        start, stop = _steepest_rise(_ratio(sums.xy[-1], sums.xx[-1]) / 2 * sums.xx - sums.xy)
        n, xx, yy, xy = sums.between(start, stop)
        inside, rest = _correlation(xy, xx, yy), sums.n[-1] - n
        outside = _correlation(sums.xy[-1] - xy, sums.xx[-1] - xx, sums.yy[-1] - yy)
        error = np.sqrt(1 / np.maximum(n - 3, 1e-3) + 1 / np.maximum(rest - 3, 1e-3))
        z = (np.arctanh(outside) - np.arctanh(inside)) / error
        return Weakest(inside, outside, z, _ratio(n, sums.n[-1]), self._stretch(start, stop, ends))


class _Sums(NamedTuple):
    """Running totals at each segment's edge: (edges, m), or (edges, lags, m) for `xx` and `xy`."""

    n: Array
    xx: Array
    yy: Array
    xy: Array

    def between(self, start: Array, stop: Array) -> "_Sums":
        rows = np.arange(len(start))
        return _Sums(*(total[stop, ..., rows] - total[start, ..., rows] for total in self))


def _running(by_segment: Array) -> Array:
    totals = np.zeros((len(by_segment) + 1, *by_segment.shape[1:]), "f4")
    for at, segment in enumerate(by_segment):  # Several times as fast as cumsum down this axis.
        np.add(totals[at], segment, out=totals[at + 1])
    return totals


def _rises(totals: Array) -> Array:
    """How far running totals stand, at each edge, above their lowest so far."""
    lowest = totals.copy()
    for at in range(1, len(totals)):
        np.minimum(lowest[at - 1], totals[at], out=lowest[at])
    return np.subtract(totals, lowest, out=lowest)


def _steepest_rise(totals: Array) -> tuple[Array, Array]:
    """The edges between which each column of running totals rises most."""
    stop = _rises(totals).argmax(axis=0)
    before = np.arange(len(totals))[:, None] <= stop
    return np.where(before, totals, np.inf).argmin(axis=0), stop
