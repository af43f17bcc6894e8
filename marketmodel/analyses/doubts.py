"""What the data leave in doubt for each stock: its flags, and the periods that it lost."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from marketmodel.arrays import Array, blocks, runs
from marketmodel.records.columns import Column, Unit
from marketmodel.records.facts import Fact
from marketmodel.records.market import Roles
from marketmodel.records.results import Findings, Results
from marketmodel.records.returns import Sample
from marketmodel.stats import ols

_NOTHING_EXCLUDED = (
    Column("beta_all_periods", Unit.NUMBER, "Beta with nothing excluded"),
    Column("alpha_annual_all_periods", Unit.RETURN, "Alpha a year with nothing excluded"),
)


class Stretch(NamedTuple):
    """A run of periods without a return."""

    first: str
    last: str
    periods: int
    why: int  # A Gap.


@dataclass(frozen=True)
class Doubts:
    left_out: Mapping[str, list[Stretch]]


def analyse(results: Results) -> Findings:
    """A flag's `series` is the stock, and its value `of` is the series in doubt."""
    returns, estimated = results.returns, results.facts("market_model").estimated
    flags: list[Fact] = []
    left_out: dict[str, list[Stretch]] = {}
    for sample in returns.samples:
        users = _users(sample, returns.roles, estimated[sample.rows])
        flags += _without_each_price(sample, users)
        flags += [
            Fact(flag.code, sample.names[row], {**flag.values, "of": flag.series})
            for flag in returns.flags
            for row in users.get(flag.series, ())
        ]
        left_out |= _left_out(sample)
    columns = {}
    if results.job.data.exclude:
        columns = dict(zip(_NOTHING_EXCLUDED, returns.each(_with_excluded), strict=True))
    return Findings(Doubts(left_out), columns, flags=flags)


def _users(sample: Sample, roles: Roles, estimated: Array) -> dict[str, list[int]]:
    """For each series, the sample's estimated stocks whose numbers rest on it."""
    rows = np.flatnonzero(estimated).tolist()
    users = {sample.names[row]: [row] for row in rows}
    for row in rows if roles.exchange_rates else ():
        if pair := roles.exchange_rates.get(sample.names[row]):
            users.setdefault(pair, []).append(row)
    shared = (sample.index_name, *roles.factors, *filter(None, [roles.risk_free]))
    return users | dict.fromkeys(shared, rows)


def _without_each_price(sample: Sample, users: Mapping[str, list[int]]) -> list[Fact]:
    """Each odd price that stays in, with beta and alpha as they would be without its returns."""
    cases = [
        (odd, row)
        for odd in sample.odd_prices
        for row in users.get(odd.fact.series, ())
        if not np.isnan(sample.stocks[row, max(odd.first, 0) : odd.last + 1]).all()
    ]
    rows = np.array([row for _, row in cases], int)
    first, last = np.array([(odd.first, odd.last) for odd, _ in cases], int).reshape(-1, 2).T
    periods, found = np.arange(len(sample.index)), np.empty((len(cases), 2))
    for part in blocks(len(cases), len(periods), 1_000_000):
        keep = (periods < first[part, None]) | (periods > last[part, None])
        found[part] = ols.fit(sample.stocks[rows[part]], sample.index, mask=keep).coefficients
    per_year = sample.periods.per_year
    return [
        Fact(odd.fact.code, sample.names[row], odd.fact.values).plus(
            of=odd.fact.series, beta_without=beta, alpha_annual_without=alpha * per_year
        )
        for (odd, row), (alpha, beta) in zip(cases, found.tolist(), strict=True)
    ]


def _left_out(sample: Sample) -> dict[str, list[Stretch]]:
    rows, first, last = runs(sample.gaps)
    labels = sample.periods.labels.astype(object)
    found: dict[str, list[Stretch]] = {}
    stretches = zip(
        labels[first],
        labels[last],
        (last - first + 1).tolist(),
        sample.gaps[rows, first].tolist(),
        strict=True,
    )
    for row, stretch in zip(rows.tolist(), map(Stretch._make, stretches), strict=True):
        found.setdefault(sample.names[row], []).append(stretch)
    return found


def _with_excluded(sample: Sample) -> tuple[Array, Array]:
    alpha, beta = ols.fit(*(sample.with_excluded or (sample.stocks, sample.index))).coefficients.T
    return beta, alpha * sample.periods.per_year
