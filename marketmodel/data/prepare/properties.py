"""The six things that real returns always do, tested for stocks, their index and any factors.

There is no end to the ways of spoiling a column, so these tests look for none of them. A stock
fails only where the data show a better alignment or dating beyond doubt. Anything else could be
true of a bond fund, a gold miner or a penny stock, and is a flag.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from functools import lru_cache
from pathlib import PurePath
from typing import Any, NamedTuple

import numpy as np

from marketmodel.core.arrays import Array, divide, in_blocks, runs, take
from marketmodel.core.notices import Notice, notice
from marketmodel.data import thresholds as limits
from marketmodel.data.prepare import comoving
from marketmodel.data.prepare.periods import DAY, month_start, weekday
from marketmodel.data.prepare.relation import REVERSED, Reference, Relation, Rival, z_of
from marketmodel.data.prepare.series import row_counts
from marketmodel.data.prices import Origin

# Robert Shiller's ie_data has "S&P Comp.", and the OECD's share prices on FRED start SPASTT01.
_AVERAGES = re.compile(
    r"(month|week)(ly)?[ _-]*(average|avg|mean)|\b(average|avg|mean)[ _.-]*(close|price|of daily)"
    r"|S&P Comp\.|\bie_data|shiller|SPASTT01",
    re.IGNORECASE,
)
# FRED's, Yahoo's and the usual names of rates that are quoted by the year.
_YIELD = re.compile(
    r"\^(IRX|FVX|TNX|TYX)|D?TB\d+(MS|WK|YR)?|D?GS\d+(MO?)?|FEDFUNDS|DFF|SOFR"
    r"|CETES.*|.*(YIELD|ANNUAL).*",
    re.IGNORECASE,
)


class Property(Enum):
    """Each with the codes of the notices that say it does not hold."""

    ALIGNED = ("maybe_out_of_step", "partly_late", "partly_early", "factor_out_of_step")
    RELATED = ("unrelated", "moves_against", "relation_vanishes", "stocks_part", "changes_scale")
    UNPREDICTABLE = ("autocorrelated", "reverses", "one_sign", "averaged", "headed_as_averages")
    FRESH = ("often_unchanged", "unchanged_prices", "equal_steps", "repeats_itself", "capped")
    DISTINCT = ("calmer_than_index", "wilder_than_index", "copy", "better_index")
    ON_TRADING_DAYS = ("days_and_months_swapped",)


@dataclass(frozen=True)
class ReturnsToCheck:
    """Log or simple returns on one calendar, with NaN for a blank."""

    names: Sequence[str]
    stocks: Array  # (m, n) less any `risk_free`
    index_name: str
    index: Array  # (n,) likewise
    labels: Array  # (n,) what a message calls each period; its last day, if there are dates
    unit: str  # "day", "week", "month", or "period" if unknown
    per_year: float  # NaN if unknown
    risk_free: Array | None = None
    rate_name: str | None = None
    """If the user gave `risk_free` as a series of each period's own return."""
    factor_names: Sequence[str] = ()
    factors: Array | None = None  # (n, factors)
    sources: Sequence[str] | None = None
    """Each stock's file, since a file's stocks are evidence for each other. By default, one."""


class DataCheck(NamedTuple):
    failures: dict[str, Notice]
    """Of stocks."""
    flags: list[Notice]
    """Of stocks, the index, the factors and the rate."""
    on_time: frozenset[str]
    """The stocks that clearly follow the index, and on time."""


class _Profile(NamedTuple):
    """What the tests need to know of each series, besides its relation to the index."""

    size: Array  # The mean absolute return,
    relative_size: Array  # over the reference's in the same periods.
    relative_volatility: Array
    rises: Array
    zeros: Array
    zero_weight: Array  # The share of the reference's variance in those periods.
    steps: Array  # Returns that repeat the change before them.
    step_weight: Array
    may_halt: Array
    at_limits: Array  # Returns that equal the highest or the lowest.
    repeats: Array  # Runs of three returns that occur again.
    as_reference: Array  # Returns that equal the reference's.
    fingerprint: Array


def check_returns(returns: ReturnsToCheck, accepted: Collection[str] = ()) -> DataCheck:
    """Test the first five properties. `swapped_dates` tests the sixth, which needs only dates.

    Nothing is said of the `accepted` series.
    """
    if not len(returns.names) or np.isfinite(returns.index).sum() < limits.FEWEST_RETURNS:
        return DataCheck({}, [], frozenset())
    stocks = _Tests(returns, returns.names, returns.stocks, returns.risk_free)
    failures, misaligned, clear = stocks.alignment()
    flags = [*misaligned, *stocks.relatedness({flag.series for flag in misaligned})]
    flags += [*stocks.predictability(), *stocks.freshness(), *stocks.distinctness()]
    flags += [*stocks.steadiness(), *_of_regressors(returns, stocks), *_high_rate(returns)]
    # Averaging shows as a delay too, and is told once.
    averaged = {flag.series for flag in flags if flag.code == "averaged"}
    flags = [f for f in flags if f.code != "partly_late" or f.series not in averaged]
    flags = [f for f in flags if f.code != "partly_early" or returns.index_name not in averaged]
    return DataCheck(
        {name: why for name, why in failures.items() if name not in accepted},
        [f for f in flags if f.series not in accepted and f.series not in failures],
        frozenset(np.array(returns.names)[clear].tolist()),
    )


class _Tests:
    """Some series, measured against a reference: for stocks, their index."""

    def __init__(
        self,
        returns: ReturnsToCheck,
        names: Sequence[str],
        values: Array,
        rate: Array | None,
        reference: Array | None = None,
    ) -> None:
        self.returns, self.names, self.values, self.rate = returns, names, values, rate
        self.sources = returns.sources or ["the table"] * len(names)
        self.labels, self.is_daily = returns.labels.astype(str), returns.unit == "day"
        self.per_year = float(np.nan_to_num(returns.per_year, nan=12))
        self.x = _total(returns.index, returns.risk_free) if reference is None else reference
        self.reference, self.terms = Reference(self.x, self.per_year), _terms(self.x)
        self.relation, self.profile = in_blocks(self._statistics, values)
        self.tested = (self.relation.n >= limits.FEWEST_RETURNS) & (self.profile.size > 0)
        self.tries = np.ones(len(names))  # Series that could look late by chance; see `alignment`.
        if reference is None:  # An index may be fitted on itself.
            self.tested &= np.array(names) != returns.index_name

    def total(self, rows: slice | Array | int) -> Array:
        """With the rate put back, which would hide a return of exactly 0."""
        return _total(self.values[rows], self.rate)

    def _statistics(self, values: Array) -> tuple[Relation, _Profile]:
        y = _total(values, self.rate).astype("f4")
        present = (np.abs(y) < 1e15) & self.reference.known
        np.copyto(y, 0, where=~present)
        return self.reference.relate(y, present), _profile(y, present, *self.terms)

    def notices(self, code: str, where: Array, **values: Any) -> Iterator[Notice]:
        """One for each tested series in `where`, with its own entry of each array in `values`."""
        rows = np.flatnonzero(where & self.tested)
        own = {k: v[rows].tolist() for k, v in values.items() if isinstance(v, np.ndarray)}
        shared = values | {"unit": self.returns.unit, "index": self.returns.index_name}
        for at, row in enumerate(rows.tolist()):
            yield Notice(code, self.names[row], shared | {k: v[at] for k, v in own.items()})

    def label(self, periods: Array) -> Array:
        return np.asarray(self.labels.take(periods, mode="clip"))

    @property
    def is_thin(self) -> Array:
        share = limits.THIN_SHARE_DAILY if self.is_daily else limits.THIN_SHARE
        return np.asarray(self.profile.zeros >= np.maximum(share * self.relation.n, 2))

    def alignment(self) -> tuple[dict[str, Notice], list[Notice], Array]:
        """The failures, the flags, and which stocks are clearly on time.

        A file whose mean return is out of step fails as a whole. One that is in step vouches for
        its stocks, which then need stronger evidence against them.
        """
        own = self.relation

        def beyond_doubt(relation: Relation, tries: int, thin: Array) -> Array:
            rival = relation.rival
            return np.asarray(
                (relation.n >= limits.FEWEST_RETURNS)
                & (rival.lead > limits.MISALIGNED + np.log(max(tries, 1)))
                & (abs(rival.z_on_time) < limits.ON_TIME_SHARE * rival.z)
                & ~(thin & (rival.lag > 0))
            )

        alone = beyond_doubt(own, self.tested.sum(), self.is_thin)
        files = comoving.files_of(self.sources)
        file_size = np.bincount(files, self.tested)[files]
        thin_files = np.bincount(files, self.is_thin & self.tested)[files] > file_size / 2
        # A few spoilt columns must not take the sound ones beside them down too.
        strays = alone & (np.bincount(files, alone)[files] <= file_size / 2)
        means = comoving.file_means(files, self.values, strays)
        of_files = own if means is self.values else self._statistics(means)[0]
        shared = take(of_files, files)
        clear = (own.z > limits.VOUCHING_Z) & (own.rival.lead < 0)
        with_file = beyond_doubt(shared, len(means), thin_files) & (file_size > 1) & ~alone
        spared = (own.rival.lead < 0) & (own.z**2 / 2 > limits.MISALIGNED + np.log(len(files)))
        with_file &= ~(spared & shared.rival.is_whole)
        vouched = (file_size >= limits.WITNESSES) & (shared.z > limits.VOUCHING_Z)
        vouched &= shared.rival.lead < 0
        least_lead = np.where(vouched, limits.VOUCHED_MISALIGNED, limits.MAYBE_MISALIGNED)
        hinted = own.rival.lead > least_lead

        kind = "days" if self.is_daily else "periods"
        failures = [
            *self._out_of_step(f"{kind}_out_of_step", alone, own.rival),
            *self._out_of_step(f"file_{kind}_out_of_step", with_file, shared.rival),
        ]
        enough = limits.DELAY_Z_DAILY if self.is_daily else limits.DELAY_Z

        def is_delayed(relation: Relation, tries: Array | int) -> Array:
            off = np.maximum(relation.z_late, relation.z_early)
            share = limits.DELAY_SHARE * abs(relation.z)
            return np.asarray(off > np.maximum(_among(enough, tries), share))

        # Of many stocks, one looks late by chance, unless it is thin or its whole file is late.
        self.tries = np.where(is_delayed(shared, 1) | self.is_thin, 1, file_size)
        off, delayed = np.maximum(own.z_late, own.z_early), is_delayed(own, self.tries)
        hinted &= ~(delayed & (own.z > limits.RELATED_Z) & own.rival.is_whole)
        hinted &= ~(self.is_thin & (own.rival.lag > 0))
        delayed &= ~hinted
        flags = [
            *self._out_of_step("maybe_out_of_step", hinted, own.rival),
            *self.notices("partly_late", delayed & (own.z_late == off), t_off=off, t_on_time=own.z),
            *self.notices("partly_early", delayed & (own.z_late < off), t_off=off, t_on_time=own.z),
        ]
        return {why.series: why for why in failures}, flags, clear & self.tested

    def _out_of_step(self, code: str, where: Array, rival: Rival) -> Iterator[Notice]:
        unit, index = self.returns.unit, self.returns.index_name
        for row in np.flatnonzero(where & self.tested).tolist():
            lag, when = int(rival.lag[row]), ""
            t_off, t_on_time = float(rival.z[row]), float(rival.z_on_time[row])
            seen = {"source": self.sources[row], "t_off": t_off, "t_on_time": t_on_time, "lag": lag}
            if not rival.is_whole[row]:
                first, last = self.label(np.array(take(rival.stretch, row))).tolist()
                seen |= {"first": first, "last": last}
                when = f" from about {first} to {last}"
            seen |= {"unit": unit, "index": index, "shift": _shift(lag, unit), "when": when}
            yield Notice(code, self.names[row], seen)

    def relatedness(self, explained: Collection[str]) -> Iterator[Notice]:
        own = self.relation
        unexplained = ~np.isin(self.names, list(explained))
        usual = np.maximum(z_of(np.array(limits.USUAL_CORRELATION), own.n), 1e-9)
        slight = np.maximum(z_of(np.array(limits.SLIGHT_CORRELATION), own.n), limits.RELATED_Z)
        least = np.minimum(usual / 2 - limits.UNRELATED_LEAD / usual, slight)
        against = own.z < -limits.RELATED_Z
        yield from self.notices("moves_against", against & unexplained, correlation=own.correlation)
        absent = (own.z < least) & ~against
        yield from self.notices("unrelated", absent & unexplained, correlation=own.correlation)
        yield from self.vanishing("relation_vanishes", unexplained & ~absent & ~against)

    def vanishing(self, code: str, where: Array) -> Iterator[Notice]:
        weak = self.relation.weakest
        clearly = limits.VANISHED_Z[self.returns.unit]
        vanishes = (weak.z > clearly) & (weak.share >= limits.LONG_STRETCH)
        vanishes &= weak.outside > limits.STRONG_CORRELATION
        vanishes &= weak.inside < limits.VANISHED_CORRELATION
        first, last = map(self.label, weak.stretch)
        seen = {"inside": weak.inside, "outside": weak.outside, "first": first, "last": last}
        return self.notices(code, vanishes & where, **seen)

    def steadiness(self) -> Iterator[Notice]:
        change, error, stretch = self.relation.rescaled
        rescaled = abs(change) > np.log(limits.RESCALED) + limits.RESCALED_Z * error
        first, last = map(self.label, stretch)
        seen = {"ratio": np.exp(abs(change)), "way": np.where(change > 0, "larger", "smaller")}
        return self.notices("changes_scale", rescaled, first=first, last=last, **seen)

    def predictability(self, follows_reference: bool = True) -> Iterator[Notice]:
        own, rho = self.relation, self.relation.autocorrelation
        z, moves = z_of(rho, own.n), np.maximum(own.n - self.profile.zeros, 1)
        strong = (abs(rho) > limits.AUTOCORRELATION) & (abs(z) > limits.AUTOCORRELATION_Z)
        # An average over a period moves half in that period and half in the next.
        together = (z + own.z_late) / np.sqrt(2)
        averaged = together > _among(limits.AVERAGED_Z, self.tries)
        averaged &= rho > limits.AVERAGED_AUTOCORRELATION
        averaged &= own.z_late > limits.DELAY_SHARE * own.z
        averaged &= own.z > limits.AVERAGED_ON_TIME_SHARE * own.z_late
        averaged &= follows_reference and not self.is_daily
        yield from self.notices("averaged", averaged, autocorrelation=rho)
        yield from self.notices("autocorrelated", strong & (z > 0) & ~averaged, autocorrelation=rho)
        yield from self.notices("reverses", strong & (z < 0) & ~self.is_thin, autocorrelation=rho)
        excess = abs(2 * self.profile.rises / moves - 1)
        one_sign = excess > np.maximum(
            min(limits.ONE_SIGN / np.sqrt(self.per_year), limits.MOST_ONE_SIGN),
            limits.ONE_SIGN_Z / np.sqrt(moves),
        )
        way = np.where(2 * self.profile.rises > moves, "rises", "falls")
        yield from self.notices("one_sign", one_sign, way=way, share=(1 + excess) / 2)

    def freshness(self) -> Iterator[Notice]:
        own, n = self.profile, np.maximum(self.relation.n, 1)
        stale = (own.zero_weight > limits.STALE_SHARE) & (own.zeros >= limits.FEWEST_STALE)
        halts = {row: self._halt(row) for row in np.flatnonzero(own.may_halt).tolist()}
        for row, halt in halts.items():
            # One halt is told by its dates. If that is not most of the zeros, trading is thin.
            if halt and (not stale[row] or 2 * halt.values["prices"] > own.zeros[row]):
                stale[row] = False
                yield halt
        yield from self.notices("often_unchanged", stale, share=own.zeros / n)
        chance = limits.EQUAL_STEPS_BY_CHANCE * n
        even = own.steps > chance + limits.EQUAL_STEPS_Z * np.sqrt(chance)
        even &= (own.step_weight > limits.STALE_SHARE) & ~stale
        yield from self.notices("equal_steps", even, share=own.steps / n)
        capped = own.at_limits >= np.maximum(limits.CAPPED_SHARE * n, limits.FEWEST_CAPPED)
        yield from self.notices("capped", capped & ~stale & ~even, count=own.at_limits)
        fewest = np.maximum(limits.REPEATED_SHARE * n, limits.FEWEST_REPEATED)
        for row in np.flatnonzero((own.repeats >= fewest) & ~even & ~stale & self.tested).tolist():
            yield from self._repeated_block(row, fewest[row])

    def _halt(self, row: int) -> Notice | None:
        """The longest run of one price, if it is long. A blank does not end it."""
        values = self.total(row)
        periods = np.flatnonzero(~np.isnan(values))
        _, first, last = runs((values[periods] == 0)[None])
        at = (last - first).argmax()
        start, end = periods[[first[at], last[at]]]
        prices = int(end - start) + 2
        if last[at] - first[at] + 2 < limits.STALE_RUN[self.returns.unit]:
            return None
        since, until = self.label(np.array([start - 1, end])).tolist()
        return notice("unchanged_prices", self.names[row], prices=prices, first=since, last=until)

    def _repeated_block(self, row: int, fewest: float) -> Iterator[Notice]:
        """Coarse prices repeat by chance, but not at one distance."""
        keys = _triples(np.nan_to_num(self.total(row)).astype("f4")[None])[0]
        order = np.argsort(keys, kind="stable")
        twins = np.flatnonzero(keys[order[1:]] == keys[order[:-1]])
        distances = order[twins + 1] - order[twins]
        distance = int(np.bincount(distances, minlength=1).argmax())
        later = order[twins + 1][distances == distance]
        if len(later) >= fewest and 2 * len(later) > len(twins) and distance > 1:
            first, last = self.label(np.array([later.min(), later.max() + 2])).tolist()
            earlier = (distance, self.returns.unit)
            yield notice("repeats_itself", self.names[row], first=first, last=last, earlier=earlier)

    def distinctness(self) -> Iterator[Notice]:
        own, relation = self.profile, self.relation
        ratio = own.relative_volatility
        error = np.sqrt((1 - relation.correlation**2) / np.maximum(relation.n, 1))
        calm = ratio * np.exp(limits.CALM_Z * error) < limits.CALM
        calm &= own.relative_size < 1  # One wrong price in the index does not make a stock calm.
        yield from self.notices("calmer_than_index", calm, ratio=ratio)
        yield from self.too_wild()
        yield from self.copies()
        if (self.tested.sum() > limits.WITNESSES) and (calm & self.tested).any():
            yield from self._better_index(np.flatnonzero(calm & self.tested))

    def too_wild(self) -> Iterator[Notice]:
        ratio = self.profile.relative_size
        return self.notices("wilder_than_index", ratio > limits.VOLATILE, ratio=ratio)

    def copies(self) -> Iterator[Notice]:
        """Of the reference, in whole or part, or of one of the series before it."""
        own, n = self.profile, np.maximum(self.relation.n, 1)
        copied = own.as_reference > np.maximum(limits.COPIED_SHARE * n, limits.FEWEST_REPEATED)
        index = self.returns.index_name
        yield from self.notices("copy", copied, other=index, share=own.as_reference / n)
        rows = np.flatnonzero(self.tested & ~copied)
        rows = rows[np.argsort(own.fingerprint[rows], kind="stable")]
        tolerance = limits.SAME_RETURN * own.size[rows[1:]]
        close = np.diff(own.fingerprint[rows]) <= tolerance
        close &= abs(np.diff(own.size[rows])) <= tolerance
        for one, other in zip(rows[:-1][close].tolist(), rows[1:][close].tolist(), strict=True):
            same = abs(self.values[one] - self.values[other]) <= limits.SAME_RETURN * own.size[one]
            share = float(np.count_nonzero(same & (self.total(one) != 0)) / n[one])
            if share > limits.TWIN_SHARE:
                for row, twin in ((one, other), (other, one)):
                    seen = {"other": self.names[twin], "share": share, "unit": self.returns.unit}
                    yield notice("copy", self.names[row], **seen)

    def _better_index(self, calm: Array) -> Iterator[Notice]:
        """A calm stock that the rest follow more closely than the index may be the index."""
        rest = np.setdiff1d(np.flatnonzero(self.tested), calm)
        if len(rest) < limits.WITNESSES:
            return
        mean = comoving.mean_return(self.total(comoving.enough_of(rest)))
        rivals = np.vstack([self.x, self.total(calm[: comoving.ENOUGH_STOCKS])])
        r, n = comoving.correlations(rivals, mean)
        r[n < n[0] / 2] = 0
        best = int(r.argmax())
        if r[best] > max(r[0] + limits.BETTER_INDEX, limits.BETTER_INDEX_CORRELATION):
            yield notice("better_index", self.returns.index_name, other=self.names[calm[best - 1]])


def _among(z: float, tries: Array | int) -> Array:
    """The z that chance reaches in so many tries about as seldom as it reaches `z` in one."""
    return np.asarray(np.sqrt(z**2 + 2 * np.log(np.clip(tries, 1, limits.MOST_TRIES))))


def _total(excess: Array, rate: Array | None) -> Array:
    return excess if rate is None else excess + rate


def _shift(lag: int, unit: str) -> str:
    """A better alignment in words, such as "one month late"."""
    if lag == REVERSED:
        return "in reverse order"
    side = "late" if lag > 0 else "early"
    return f"one {unit} {side}" if abs(lag) == 1 else f"{abs(lag)} {unit}s {side}"


def _triples(y: Array) -> Array:
    """A number for each three returns in a row, or NaN if one of them is 0 or blank."""
    keys = y[:, 2:] + np.float32(np.e) * y[:, 1:-1] + np.float32(np.pi**2) * y[:, :-2]
    idle = y == 0
    np.copyto(keys, np.nan, where=idle[:, 2:] | idle[:, 1:-1] | idle[:, :-2])
    return keys


def _terms(reference: Array) -> tuple[Array, Array]:
    """(n, 5) what `_profile` sums over a series' periods; and arbitrary weights, to tell it by."""
    x = np.nan_to_num(reference, posinf=0, neginf=0).astype("f4")
    # No one period may carry so much weight that a single zero raises a flag.
    weight = np.minimum(x**2, limits.CLIP**2 * np.mean(x**2))
    arbitrary = np.cos(np.arange(len(x), dtype="f4") ** 2)
    return np.column_stack([np.ones_like(x), weight, x, x**2, abs(x)]), arbitrary


def _profile(y: Array, present: Array, terms: Array, arbitrary: Array) -> _Profile:
    """`y` has 0 where it is not `present`."""
    weight, x = terms.T[1:3].copy()
    n, weights, sx, xx, x_size = (present.astype("f4") @ terms).T
    n = np.maximum(n, 1)
    size, moved = np.abs(y).sum(axis=1) / n, y != 0
    # A day on which the reference stood still too is a holiday.
    zero = present & ~moved & (x != 0)
    # Equal changes of price make each return smaller than the last by about its square.
    change, slack = y[:, 1:] - y[:, :-1], (limits.EQUAL_STEP * size)[:, None]
    even = (np.abs(change + y[:, :-1] ** 2) < slack) | (change == 0)
    even &= moved[:, 1:] & moved[:, :-1]
    keys = _triples(y)
    keys.sort(axis=1)
    same = (np.abs(y - x) < (limits.SAME_RETURN * size)[:, None]) & moved
    # Putting the rate back leaves equal returns a rounding error apart.
    highest, lowest = np.array([y.max(axis=1), y.min(axis=1)])[..., None] * np.float32(1 - 1e-5)
    variances = np.vecdot(y, y) - y.sum(axis=1) ** 2 / n, xx - sx**2 / n
    return _Profile(
        size=size,
        relative_size=divide(size * n, x_size),
        relative_volatility=np.sqrt(abs(divide(*variances))),
        rises=row_counts(y > 0),
        zeros=row_counts(zero),
        zero_weight=divide(zero.astype("f4") @ weight, weights),
        steps=row_counts(even),
        step_weight=divide(even.astype("f4") @ weight[1:], weights),
        may_halt=(zero[:, 2:] & zero[:, 1:-1] & zero[:, :-2]).any(axis=1),
        at_limits=row_counts(((y >= highest) | (y <= lowest)) & moved),
        repeats=row_counts(keys[:, 1:] == keys[:, :-1]),
        as_reference=row_counts(same),
        fingerprint=y @ arbitrary / np.sqrt(n),
    )


def _of_regressors(returns: ReturnsToCheck, stocks: _Tests) -> Iterator[Notice]:
    """The index is held against its stocks' mean, and the factors against the index."""
    if not stocks.tested.any():
        return
    sampled = stocks.total(comoving.enough_of(np.flatnonzero(stocks.tested)))
    index = _Tests(
        returns, [returns.index_name], stocks.x[None], None, comoving.mean_return(sampled)
    )
    yield from index.predictability()
    yield from index.freshness()
    yield from index.steadiness()
    if len(sampled) > limits.WITNESSES:
        follow = index.relation.weakest.outside > limits.MARKET_CORRELATION
        yield from index.vanishing("stocks_part", follow)
    if returns.factors is None or not len(returns.factor_names):
        return
    factors = _Tests(returns, returns.factor_names, returns.factors.T, None, stocks.x)
    yield from factors.predictability(follows_reference=False)
    yield from factors.freshness()
    yield from factors.steadiness()
    yield from factors.too_wild()
    yield from factors.copies()
    # A stock may load on a factor with either sign, so only the size of each z counts.
    present = np.isfinite(sampled) & np.isfinite(stocks.x)
    y, x = np.where(present, sampled, 0), np.where(present, stocks.x, 0)
    residuals = y - np.nan_to_num(divide(np.vecdot(x, y), np.vecdot(x, x)))[:, None] * x
    for row in np.flatnonzero(factors.tested).tolist():
        factor = Reference(factors.total(row), stocks.per_year)
        shared = present & factor.known
        r = factor.correlations(factor.scores(residuals * shared, shared), shared)
        z = np.sqrt(np.mean(z_of(r, shared.sum(axis=1)[:, None]) ** 2, axis=0))
        best = int(z.argmax())
        clear = z[best] > limits.FACTOR_OFF_Z * (1 + len(sampled) ** -0.5)
        if clear and z[0] < limits.ON_TIME_SHARE * z[best]:
            lag, name, unit = -int(factor.lags[best]), factors.names[row], returns.unit
            shift = _shift(lag, unit)
            yield notice("factor_out_of_step", name, lag=lag, unit=unit, shift=shift, when="")


def with_daily_evidence(coarse: Sequence[Notice], daily: DataCheck) -> list[Notice]:
    """The flags of weekly or monthly returns, given a check of the daily ones that they came from.

    Days settle what a few dozen months leave to chance, and show a bad stretch that months blur.
    """
    by_chance = (*Property.ALIGNED.value, "unrelated", "relation_vanishes", "averaged")
    flags = [f for f in coarse if not (f.code in by_chance and f.series in daily.on_time)]
    stale = ("unchanged_prices", "equal_steps", "repeats_itself")
    flags += [f for f in daily.flags if f.code in (*stale, "relation_vanishes", "changes_scale")]
    # One day off, as across time zones, hardly changes a longer return.
    shifted = (why for why in daily.failures.values() if abs(why.values["lag"]) != 1)
    return flags + [replace(why, code="maybe_out_of_step") for why in shifted]


def headed_as_averages(name: str, origin: Origin) -> Notice | None:
    """For a weekly or monthly series. A Dow Jones or Nikkei "Average" is not one over time."""
    said = _AVERAGES.search(f"{origin.column} {_file_name(origin.source)}")
    return notice("headed_as_averages", name, words=said[0]) if said else None


@lru_cache(1)  # Thousands of series may share a file.
def _file_name(source: str) -> str:
    return PurePath(source).name


def _high_rate(returns: ReturnsToCheck) -> Iterator[Notice]:
    """An annual yield that was taken for each period's return is 12 or more times too high."""
    if returns.rate_name is None or returns.risk_free is None:
        return
    annual = np.nan_to_num(returns.risk_free * returns.per_year)
    is_old = returns.labels.astype(str) < limits.LOW_RATES_SINCE
    high = annual > np.where(is_old, limits.EARLIER_HIGH_RATE, limits.HIGH_RATE)
    is_named_so = _YIELD.fullmatch(returns.rate_name) and annual.max() > limits.NAMED_YIELD
    if is_named_so or np.count_nonzero(high) >= max(returns.per_year / 4, 1):
        at = int(annual.argmax())
        seen = {"rate": float(annual[at]), "peak": str(returns.labels[at]), "unit": returns.unit}
        yield notice("rate_like_a_yield", returns.rate_name, **seen)


def swapped_dates(name: str, days: Array) -> Notice | None:
    """Whether rows fall on closed days, and no longer do once day and month are swapped.

    The dates after the 12th cannot have been swapped, so they show when the market is open.
    """
    day = (days - month_start(days)).astype(int)
    month, certain = days.astype("datetime64[M]").astype(int) % 12, day >= 12
    if np.count_nonzero(certain) < limits.FEWEST_RETURNS:
        return None
    closed = np.bincount(weekday(days[certain]), minlength=7) < limits.CLOSED_DAY * certain.sum()
    either, january = days[~certain], days[~certain].astype("datetime64[Y]").astype("datetime64[M]")
    swapped = (january + day[~certain]).astype("datetime64[D]") + month[~certain] * DAY
    before, after = closed[weekday(either)], closed[weekday(swapped)]
    count = int(before.sum())
    if count < limits.FEWEST_ON_CLOSED_DAYS or after.sum() > limits.LEFT_AFTER_SWAP * count:
        return None
    at = int((before & ~after).argmax())
    seen = {"count": count, "written": str(either[at]), "meant": str(swapped[at])}
    return notice("days_and_months_swapped", name, **seen)
