"""Hold published numbers against statsmodels' fit of the same returns.

A quantity is named as (term, part), such as (1, "se_hc3"), or as (None, "r2"). Its value and its
tolerance come from statsmodels' numbers alone, so that an error of ours cannot excuse itself.
"""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np

from marketmodel.core.arrays import EPSILON, Array, Columns, blocks, stacked
from marketmodel.core.worker import Progress, Shared
from marketmodel.estimation.refit import LONE_LEVERAGE, refit
from marketmodel.estimation.results import Method, Regression

TOLERANCE = 1e-8
"""The largest relative gap between our numbers and statsmodels' that counts as agreement."""


class Compared(NamedTuple):
    ours: Array
    theirs: Array
    gap: Array


@dataclass(frozen=True)
class Check:
    """Each array has one value for each thing that was fitted, such as a stock."""

    compared: Mapping[Hashable, Compared]
    gap: Array  # The worst.
    verdict: Array  # "pass", "fail", "ill-conditioned", or empty where nothing was fitted.
    of_stocks: bool = True
    """The rows are the run's stocks, so the verdicts go in their `crosscheck` column."""
    reference: Columns = field(default_factory=dict)
    """statsmodels' own numbers."""


PendingCheck = Callable[[Columns, Progress], Check]
"""Given the stocks' columns as they will be published, it waits for statsmodels and compares."""


_BATCH_CELLS = 200_000
_WORTH_AN_IMPORT = 8  # Batches that the second process would need longer for than our import.
_ILL_CONDITIONED = 1e4
_SANDWICH_LOSS = 1e-4  # The most that is forgiven for its squaring of the condition number.
_ROUNDING = 200 * EPSILON
_TESTS = ("se", "t", "p", "low", "high")
_WHOLE_FIT = ("r2", "adj_r2", "f", "f_p", "sst", "ssr", "sse", "mse")
Quantity = tuple[int | None, str]


class Expected(NamedTuple):
    value: Array
    scale: Array  # What a difference is divided by: the size, widened by rounding in the data.
    undefined: Array | bool = False  # We leave it empty, and statsmodels divides rounding.

    def times(self, factor: Array) -> "Expected":
        return Expected(self.value * factor, self.scale * factor, self.undefined)


class CrossCheck:
    """Starts on the second core when it is made, and gives its verdicts when asked."""

    def __init__(self, designs: Sequence[tuple[Array, Array]], method: Method) -> None:
        self._method = method
        batches = [
            [(y[rows], x) for rows in blocks(len(y), max(y.shape[1], 300), _BATCH_CELLS)]
            for y, x in designs
        ]
        self._sizes = list(map(len, batches))
        self._work = Shared(partial(_refit, method=method), [b for each in batches for b in each])

    def references(self, progress: Progress) -> list[Columns]:
        """statsmodels' numbers for each design."""
        parts = iter(self._work.finish("Cross-checking", progress, _WORTH_AN_IMPORT))
        return [stacked([next(parts) for _ in range(size)]) for size in self._sizes]

    def against(self, ours: Mapping[Quantity, Array], progress: Progress) -> Check:
        return compare(ours, self.references(progress)[0], self._method)


def _refit(batch: tuple[Array, Array], method: Method) -> Columns:
    return refit(*batch, method)


def quantities(fit: Regression) -> dict[Quantity, Array]:
    """Everything in a regression that can be compared."""
    by_term = {"estimate": fit.reported.estimate}
    by_term |= {part: getattr(fit.reported, part) for part in _TESTS}
    by_term |= {f"{part}_headline": getattr(fit.headline, part) for part in ("p", "low", "high")}
    by_term |= {f"se_{kind}": tests.se for kind, tests in fit.by_errors.items()}
    of_terms: dict[Quantity, Array] = {
        (term, part): column
        for part, values in by_term.items()
        for term, column in enumerate(values.T)
    }
    return of_terms | {(None, name): getattr(fit, name) for name in _WHOLE_FIT}


def compare(ours: Mapping[Quantity, Array], theirs: Columns, method: Method) -> Check:
    expected = expect(theirs, method, np.ones(len(theirs["df"])))
    return verdicts({key: (values, expected[key]) for key, values in ours.items()}, theirs)


def verdicts(pairs: Mapping[Hashable, tuple[Array, Expected]], theirs: Columns) -> Check:
    """Each of our numbers against what is expected. `theirs` has each design's `condition`."""
    compared = {}
    with np.errstate(all="ignore"):
        for key, (ours, (value, scale, undefined)) in pairs.items():
            gap = np.where((ours == value) | undefined, 0.0, abs(ours - value) / scale)
            compared[key] = Compared(ours, value, np.where(np.isnan(gap), np.inf, gap))
    worst = np.max([each.gap for each in compared.values()], axis=0)
    explained = theirs["condition"] > _ILL_CONDITIONED
    explained &= np.minimum(worst, 1) <= _squaring_loss(theirs)
    verdict = np.where(worst <= TOLERANCE, "pass", np.where(explained, "ill-conditioned", "fail"))
    fitted = ~np.isnan([each.ours for each in compared.values()]).all(axis=0)
    gap = np.where(fitted & np.isfinite(worst), worst, np.nan)
    return Check(compared, gap, np.where(fitted, verdict, "").astype(object), reference=theirs)


def _squaring_loss(theirs: Columns) -> Array:
    """The relative error of anything that statsmodels gets by way of X'X."""
    return np.asarray(100 * EPSILON * theirs["condition"] ** 2)


@np.errstate(all="ignore")
def expect(theirs: Columns, method: Method, per_year: Array) -> dict[Quantity, Expected]:
    noise = (
        _ROUNDING * theirs["size"] + 2 * method.rounding * np.sqrt(theirs["df"] + 1)
    ) / TOLERANCE
    residual, total = np.sqrt(theirs["sse"]), np.sqrt(theirs["sst"])
    exact, flat = residual <= 1e3 * TOLERANCE * noise, total <= TOLERANCE * noise
    sse = theirs["sse"] + noise * (2 * residual + noise * TOLERANCE)
    sst = theirs["sst"] + noise * (2 * total + noise * TOLERANCE)
    scales: dict[str, tuple[Array, Array | bool]] = {
        **dict.fromkeys(("r2", "adj_r2"), (1 + noise / total, flat)),
        "f": ((1 + abs(theirs["f"])) * (1 + noise / residual), exact),
        "f_p": (1 + noise / residual, exact),
        **dict.fromkeys(("sst", "ssr"), (sst, False)),
        "sse": (sse, False),
        "mse": (sse / theirs["df"], False),
    }
    expected: dict[Quantity, Expected] = {
        (None, name): Expected(theirs[name], *scale) for name, scale in scales.items()
    }
    for term in range(theirs["estimate"].shape[1]):
        own = {name: v[:, term] if v.ndim == 2 else v for name, v in theirs.items()}
        parts = _of_term(own, method, noise, exact)
        for part in ("estimate", "low", "high", "low_headline", "high_headline"):
            parts[f"{part}_annual"] = parts[part].times(per_year)
        expected |= {(term, part): each for part, each in parts.items()}
    # A root of R² near 0 magnifies its rounding.
    root, (_, r2_scale, _) = np.sqrt(np.maximum(theirs["r2"], 0)), expected[None, "r2"]
    correlation = np.sign(theirs["estimate"][:, -1]) * root
    expected[None, "correlation"] = Expected(correlation, r2_scale / np.fmax(root, 1e-4), flat)
    return expected


def _of_term(theirs: Columns, method: Method, noise: Array, exact: Array) -> dict[str, Expected]:
    slack = noise * theirs["unit_se"]
    estimate = abs(theirs["estimate"]) + theirs["se_classical"] + slack
    expected = {"estimate": Expected(theirs["estimate"], estimate)}
    for kind in method.kinds:
        se, t, low, high = (theirs[f"{part}_{kind}"] for part in ("se", "t", "low", "high"))
        size, lone = np.fmax(se, theirs["se_classical"]), np.zeros(len(se), bool)
        if kind == "hc3":  # It divides by 1 - leverage, and the rounding with it.
            drift = size * EPSILON * theirs["condition"] / TOLERANCE
            scale = size + (slack + drift) / abs(1 - theirs["leverage"])
            # A row that alone decides a coefficient has no HC3 residual.
            lone = theirs["leverage"] > LONE_LEVERAGE
        else:
            loss = np.minimum(_squaring_loss(theirs), _SANDWICH_LOSS) * (kind != "classical")
            scale = size * (1 + loss / TOLERANCE) + slack
            lone = np.isnan(se) & (kind == "jackknife")
        critical = np.nan_to_num(np.fmax((high - low) / (2 * se), 1), posinf=1)
        one_blur = scale / se * (1 + TOLERANCE * estimate / se)
        parts = {
            "se": (scale, lone),
            "t": ((1 + abs(t)) * scale / se, lone | exact),
            "p": (scale / se, lone | exact),
            "one_p": (one_blur, lone | exact),
            **dict.fromkeys(("low", "high"), (estimate + critical * scale, lone)),
        }
        expected |= {
            f"{part}_{kind}": Expected(theirs[f"{part}_{kind}"], *rest)
            for part, rest in parts.items()
        }
    expected |= {part: expected[f"{part}_{method.reported}"] for part in (*_TESTS, "one_p")}
    for name, kinds in (("robust", method.kinds), ("headline", method.headline)):
        for part in ("p", "one_p", "low", "high"):
            each = [expected[f"{part}_{kind}"] for kind in kinds]
            values, scales = (
                [np.where(one.undefined, np.nan, one[i]) for one in each] for i in (0, 1)
            )
            expected[f"{part}_{name}"] = Expected(
                (np.fmin if part == "low" else np.fmax).reduce(values),
                np.fmax.reduce(scales),
                np.all(np.array([one.undefined for one in each]), axis=0),
            )
    return expected
