"""The peers' unlevered betas, their mean, and its interval."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from math import nan, sqrt
from typing import NamedTuple

import numpy as np

from marketmodel.config.fields import day_range
from marketmodel.core.arrays import Array, divide, span
from marketmodel.data.returns import Periods
from marketmodel.market.estimates import Estimate
from marketmodel.market.model import MarketModel
from marketmodel.market.results import Results
from marketmodel.market.weighted_beta import WeightedError, covariances, weighted_error
from marketmodel.stats import inference
from marketmodel.valuation import chain
from marketmodel.valuation.chain import CapitalStructure, Chain, Priced
from marketmodel.valuation.settings import Company, Valuation

MOST_COVARIANCES = 60
"""Up to this many peers, the workbook gets the covariances that keep its interval live."""
_DAY, _WEEK = timedelta(1), 7


class Window(NamedTuple):
    first: date
    last: date


class Peer(NamedTuple):
    name: str
    row: int
    window: Window
    history: Sequence[Company]
    """All its dated figures, in order."""
    structure: CapitalStructure
    beta: float
    r2: float
    k: float
    unlevered: float
    weight: float
    """How far the mean moves with this peer's beta."""
    without: Priced


@dataclass(frozen=True)
class PeerGroup:
    peers: tuple[Peer, ...]
    chain: Chain
    mean: Priced
    low: Priced
    high: Priced
    median: Priced
    own: WeightedError
    """The mean's error, from the betas' own."""
    se_if_independent: float
    sd: float
    spread: WeightedError
    """The mean's error, from how far the peers differ."""
    margin: float
    covariances: Mapping[str, Array]

    @property
    def rows(self) -> list[int]:
        return [peer.row for peer in self.peers]

    @property
    def window(self) -> Window:
        """Its last day is the valuation date."""
        firsts, lasts = zip(*(peer.window for peer in self.peers), strict=True)
        return Window(min(firsts), max(lasts))


def valuation_date(results: Results, periods: Periods) -> date:
    """The day that the periods stand for: the last week or trading day may end just beside it."""
    last: date = periods.ends[-1].item()
    if periods.frequency == "monthly":
        return last
    if (end := results.job.data.end) and abs((day_range(end)[1] - last).days) < _WEEK:
        return day_range(end)[1]
    month_end = day_range(f"{last:%Y-%m}")[1]
    return last if np.busday_count(last, month_end + _DAY) > 1 else month_end


def windows_of(stocks: Array, index: Array, periods: Periods, whole: Window) -> list[Window]:
    """The part of `whole` in which each stock has returns."""
    starts = [whole.first, *periods.starts[1:].tolist()]
    ends = [*periods.ends[:-1].tolist(), whole.last]
    spans = zip(*span(stocks, index), strict=True)
    return [Window(starts[first], ends[last]) for first, last in spans]


def _windows(results: Results, rows: Sequence[int]) -> list[Window]:
    windows: dict[int, Window] = {}
    start = results.job.data.start and day_range(results.job.data.start)[0]
    for sample, held, own in results.returns.by_sample(rows):
        periods, first = sample.periods, sample.periods.starts[0].item()
        if start and periods.frequency != "monthly" and abs((start - first).days) < _WEEK:
            first = start
        stocks, index = sample.with_excluded or (sample.stocks, sample.index)
        whole = Window(first, valuation_date(results, periods))
        windows.update(zip(held, windows_of(stocks[own], index, periods, whole), strict=True))
    return [windows[at] for at in range(len(rows))]


def peer_group(results: Results, names: Sequence[str], chosen: Estimate) -> PeerGroup:
    settings, returns, method = results.job.table(Valuation), results.returns, results.method
    rows, n = [returns.roles.row_of[name] for name in names], len(names)
    windows, histories = _windows(results, rows), list(map(settings.rows, names))
    structures = [
        chain.structure_over(history, *window)
        for history, window in zip(histories, windows, strict=True)
    ]
    inputs, target = chain.peer_inputs(structures, settings.unlevering), Chain(settings)
    unlevered = chain.unlevering().value(inputs | {"beta": chosen.beta[rows]})
    weights = chain.unlevering(debt_beta=False).value(inputs | {"beta": 1}) / n
    # Another estimator keeps its own errors, correlated as the OLS ones are.
    fit = results.of(MarketModel).fit
    scale = np.nan_to_num(divide(chosen.se[rows], fit.headline.beta.se[rows]), nan=1.0)
    own = weighted_error(returns, rows, weights * scale, method)
    mean, sd, critical = float(unlevered.mean()), nan, nan
    if n > 1:
        sd = float(unlevered.std(ddof=1))
        critical = float(inference.critical_t(np.array([n - 1.0]), method.confidence)[0])
    spread = WeightedError(sd / sqrt(n), critical, n - 1)
    margin = float(np.fmax(own.margin, spread.margin))
    others = (unlevered.sum() - unlevered) / (n - 1 or nan)
    matrices = covariances(returns, rows, method) if n <= MOST_COVARIANCES else {}
    return PeerGroup(
        peers=tuple(
            Peer(
                name=names[at],
                row=row,
                window=windows[at],
                history=histories[at],
                structure=structures[at],
                beta=float(chosen.beta[row]),
                r2=float(fit.r2[row]),
                k=float(inputs["k"][at]),
                unlevered=float(unlevered[at]),
                weight=float(weights[at]),
                without=target.priced(float(others[at])),
            )
            for at, row in enumerate(rows)
        ),
        chain=target,
        mean=target.priced(mean),
        low=target.priced(mean - margin),
        high=target.priced(mean + margin),
        median=target.priced(float(np.median(unlevered))),
        own=own,
        se_if_independent=float(np.linalg.norm(weights * chosen.se[rows])),
        sd=sd,
        spread=spread,
        margin=margin,
        covariances={kind: matrix * np.outer(scale, scale) for kind, matrix in matrices.items()},
    )
