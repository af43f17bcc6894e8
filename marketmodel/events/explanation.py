"""What explains the CARs: in each window, their regression on columns of the events file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from marketmodel.core.arrays import Array, Columns, divide, stacked
from marketmodel.core.text import counted, listing, quoted, suggestion
from marketmodel.core.worker import Progress
from marketmodel.data.reader.table import categories
from marketmodel.errors import ConfigError, DataError, MarketModelError
from marketmodel.estimation import design
from marketmodel.estimation import terms as vocabulary
from marketmodel.estimation.crosscheck import CrossCheck, quantities
from marketmodel.estimation.fitting import fit_regressions, require_independent, widest
from marketmodel.estimation.results import Method
from marketmodel.estimation.terms import Factor, Term
from marketmodel.events.abnormal_returns import Offsets
from marketmodel.events.event_list import NO_GROUP, EventList
from marketmodel.stats import ols

INTERCEPT = "intercept"
FEWEST_DATES = 6
"""A coefficient that compares fewer dates than this, in effect, gets no p-value."""
_SHARES_DATES = 1.5  # How many times its variance grows if each date's events move as one.


@dataclass(frozen=True)
class Explaining:
    """The terms, and their columns for every listed event: numbers, or text for categories."""

    terms: tuple[Term, ...]
    columns: Columns
    is_on_group: bool = False


class Explanation(NamedTuple):
    """The regression of the CARs on the events' own columns."""

    table: Columns  # A row for each window and term; empty if no window could be fitted.
    reasons: Mapping[tuple[int, int], str]  # Why each other window has none.
    is_on_group: bool


def terms_for(listed: EventList, explain: Sequence[str] | None) -> Explaining | None:
    """Without `explain`, the CARs are regressed on the group."""
    if explain is None:
        if listed.groups is None:
            return None
        name, groups = listed.group_heading, np.where(listed.groups == NO_GROUP, "", listed.groups)
        return Explaining((Term(name, (Factor(name, "category"),)),), {name: groups}, True)
    terms = vocabulary.parse_among(explain, listed.variables)
    named = vocabulary.named_as_categories(terms)
    columns = dict(listed.variables)
    for term in terms:
        for factor in term.factors:
            if (column := factor.column) not in listed.variables:
                known = list(listed.variables)
                hint = suggestion(column, known) or f" It can use: {listing(known, 20) or 'none'}."
                raise ConfigError(
                    f"events.explain needs a column {quoted(column)}, which the events lack."
                    f"{hint} {vocabulary.VOCABULARY}"
                )
            if (cells := listed.variables[column]).dtype == object:
                columns[column] = categories(cells, is_literal=column in named)
                if column not in named:
                    design.refuse_amounts(column, columns[column], "events.explain")
                if factor.needs_numbers:
                    raise DataError(
                        f"events.explain: {term.name} needs numbers, and {column} holds none."
                    )
    used = {name: columns[name] for name in vocabulary.columns_of(terms)}
    return Explaining(terms, used) if terms else None


def explain_cars(
    explaining: Explaining,
    cars: Mapping[Offsets, Array],
    day0: Array,
    confidence: float,
    progress: Progress | None,
) -> Explanation:
    """`cars` and `day0` run over the listed events. With `progress`, statsmodels checks each fit.

    A window that cannot be fitted gets a reason. If none can, stated terms are refused.
    """
    known = [v != "" if v.dtype == object else np.isfinite(v) for v in explaining.columns.values()]
    complete, tables, reasons = np.all(known, axis=0), [], {}
    for window, car in cars.items():
        rows = np.flatnonzero(complete & ~np.isnan(car))
        try:
            table = _regression(explaining, rows, car, day0, confidence, progress)
        except MarketModelError as error:
            reasons[window] = str(error)
            continue
        key = {"from": window[0], "to": window[1], "left_out": np.isfinite(car).sum() - table["n"]}
        size = len(table["term"])
        tables.append({name: np.resize(v, size) for name, v in (key | table).items()})
    if not tables and not explaining.is_on_group:
        raise DataError(f"events.explain: {next(iter(reasons.values()))}")
    return Explanation(stacked(tables) if tables else {}, reasons, explaining.is_on_group)


def _regression(
    explaining: Explaining,
    rows: Array,
    car: Array,
    day0: Array,
    confidence: float,
    progress: Progress | None,
) -> Columns:
    if explaining.is_on_group:  # A group of one event says nothing of its own spread.
        (groups,) = explaining.columns.values()
        rows = rows[pd.Series(groups[rows]).duplicated(keep=False).to_numpy()]
    columns = {name: values[rows] for name, values in explaining.columns.items()}
    _require_categories(explaining.terms, columns)
    built = design.build(explaining.terms, columns, {}, True)
    labels = np.char.add("event ", (rows + 1).astype(str))
    design.require_defined(built.terms, built.data, labels, "Correct the cells, or empty them.")
    x, y = built.matrix(built.data), car[None, rows]
    if len(rows) <= x.shape[1] + 1:
        raise DataError(f"{counted(len(rows), 'event')} cannot fit {x.shape[1] + 1} coefficients.")
    require_independent(x, built.names, True)

    dates, distinct = pd.factorize(day0[rows])
    kinds = ("classical", "hc3", *(["cluster"] if len(distinct) > 1 else []))
    method = Method(confidence=confidence, kinds=kinds, groups=dates)
    fit = fit_regressions(y, x, method)
    wider, hc3 = widest(fit.by_errors[kind] for kind in kinds[1:]), fit.by_errors["hc3"].se[0]
    few_dates = _rests_on_few_dates(ols.traced(y, x)[1].loadings[0], dates)
    # HC3 is undefined if one event alone decides a coefficient, and the clustered error too small.
    tested = ~few_dates & np.isfinite(hc3)
    verdict = np.array([""], object)
    if progress:
        verdict = CrossCheck([(y, x)], method).against(quantities(fit), progress).verdict
    baselines = [f"{name}[{levels[0]}]" for name, levels in built.levels.items()]
    return {
        "term": np.array([INTERCEPT, *built.names], object),
        "estimate": wider.estimate[0],
        "se_hc3": hc3,
        "se_cluster": fit.by_errors["cluster"].se[0] if "cluster" in kinds else hc3 * np.nan,
        **{n: np.where(tested, getattr(wider, n)[0], np.nan) for n in ("t", "p", "low", "high")},
        "few_dates": few_dates,
        "n": np.array(len(rows)),
        "dates": np.array(len(distinct)),
        "r2": fit.r2,
        "baseline": np.array([listing(baselines)], object),
        "heading": np.array([built.terms[0].name], object),
        "crosscheck": verdict,
    }


def _require_categories(terms: Sequence[Term], columns: Columns) -> None:
    named = vocabulary.named_as_categories(terms)
    for name, values in columns.items():
        count = len(pd.unique(values))
        is_usable = 1 < count <= min(design.MOST_CATEGORIES, len(values) - 1)
        if not is_usable and (name in named or values.dtype == object):
            raise DataError(
                f"{name} has {counted(count, 'distinct value')} in the "
                f"{counted(len(values), 'usable event')}. A comparison needs 2 to "
                f"{design.MOST_CATEGORIES}, and more events than that."
            )


def _rests_on_few_dates(loadings: Array, dates: Array) -> Array:
    """For each coefficient, whether a shock that a date's events share could pass for it.

    A date's weight is the square of its events' summed loadings. The effective number of dates is
    (Σw)²/Σw². With few, clustered errors are too small, and HC3 does not see the shared shock.
    """
    weights = np.array([np.bincount(dates, each) for each in loadings]) ** 2
    total = weights.sum(axis=1)
    shares_dates = total > _SHARES_DATES * np.vecdot(loadings, loadings)
    return np.asarray(shares_dates & (divide(total**2, np.vecdot(weights, weights)) < FEWEST_DATES))
