"""A regression's arithmetic, step by step. A small table's starts from its rows."""

from collections.abc import Iterator, Sequence
from functools import partial
from math import fsum, isclose, isfinite
from typing import NamedTuple

import numpy as np
from markupsafe import Markup

from marketmodel.core.arrays import Array
from marketmodel.core.text import counted, listing
from marketmodel.estimation.equation import MOST_WORKED_ROWS, MOST_WORKED_TERMS, Equation
from marketmodel.estimation.report.wording import ERRORS, intervals
from marketmodel.output.formats import figures, level
from marketmodel.output.maths import formula
from marketmodel.output.tables import Table

_MOST_IN_A_COLUMN = 12
_NARROW_MATRIX = 4  # Columns. A wider one takes the whole line, in smaller type.
_LINES = Markup("<br>")


class Step(NamedTuple):
    name: str
    maths: Markup
    note: str = ""
    is_wide: bool = False


class Sums(NamedTuple):
    """A line for each row of the data, and the columns' totals."""

    note: str
    headings: list[str]
    rows: list[list[str]]
    totals: list[str]

    def table(self) -> Table:
        status = [*["ok"] * len(self.rows), "total"]
        return Table.of_texts(self.headings, [*self.rows, self.totals], status=status)


def steps(equation: Equation) -> list[Step | Sums]:
    simple = len(equation.x_names) == 1
    estimates = (_line if equation.method.intercept else _origin) if simple else _matrices
    worked = [*estimates(equation), *_fit(equation), *_errors(equation)]
    if simple and equation.is_worked and "hc3" in equation.method.headline:
        worked += _hc3(equation)
    return [*worked, *_prediction(equation)]


def left_out(equation: Equation) -> str:
    """What the steps do not work through, and why."""
    said, is_simple = [], len(equation.x_names) == 1
    if not equation.is_worked:
        is_long = len(equation.y) > MOST_WORKED_ROWS
        limit = f"{MOST_WORKED_ROWS} rows" if is_long else f"{MOST_WORKED_TERMS} coefficients"
        said.append(
            f"With over {limit}, the row-by-row tables{'' if is_simple else ', the matrices'} and "
            "the working of t and F are left out."
        )
    worked = ("classical", "hc3") if is_simple and equation.is_worked else ("classical",)
    if others := [ERRORS[kind] for kind in equation.method.headline if kind not in worked]:
        said.append(f"The {listing(others)} errors are not worked here.")
    return " ".join(said)


def _sums(eq: Equation, note: str, columns: Sequence[tuple[str, Array]]) -> Sums:
    shown = partial(figures, digits=eq.digits)

    def total(values: Array) -> float:
        return fsum(values) if abs(fsum(values)) > 1e-9 * abs(values).max() else 0

    cells = zip(eq.labels.tolist(), *(map(shown, v) for _, v in columns), strict=True)
    totals = [shown(total(values)) for _, values in columns]
    return Sums(note, ["", *(h for h, _ in columns)], list(map(list, cells)), ["Sum, Σ", *totals])


def _columns(eq: Equation, **headings: str) -> list[tuple[str, Array]]:
    """Some of the equation's `rows`, under headings in notation."""
    return [(formula(heading), eq.rows[key]) for key, heading in headings.items()]


def _line(eq: Equation) -> Iterator[Step | Sums]:
    f, m, n = partial(formula, digits=eq.digits), eq.moments, float(eq.fit.n)
    (b0, b1), mx, my = eq.fit.reported.estimate, m["x_mean"], m["y_mean"]
    cov, var, sx, sy, r = m["covariance"], m["x_variance"], m["x_sd"], m["y_sd"], m["correlation"]
    yield Step("Mean of x", f("x̄ = {Σ x}/{n} = {#}/{#} = #", mx * n, n, mx))
    yield Step("Mean of y", f("ȳ = {Σ y}/{n} = {#}/{#} = #", my * n, n, my))
    if eq.is_worked:
        yield _sums(
            eq,
            "Take each value less its mean: that is its deviation. Then square the deviations, "
            "multiply them in pairs, and add up each column.",
            _columns(eq, x="x", y="y", x_deviation="x − x̄", y_deviation="y − ȳ")
            + _columns(eq, x_square="(x − x̄)^2", product="(x − x̄)(y − ȳ)", y_square="(y − ȳ)^2"),
        )
    yield Step(
        "Variance of x",
        f("Var(x) = {Σ(x − x̄)^2}/{n − 1} = {#}/{#} = #", m["sxx"], n - 1, var),
        f"Why n − 1? The deviations add up to 0, so any {n - 1:.0f} of them fix the last: only "
        "n − 1 are free. They are also measured from the sample's own mean, which lies closer "
        "to the data than the true mean does, so dividing by n would give too little on "
        "average."
        if eq.is_worked
        else "",
    )
    yield Step(
        "Covariance",
        f("Cov(x, y) = {Σ(x − x̄)(y − ȳ)}/{n − 1} = {#}/{#} = #", cov * (n - 1), n - 1, cov),
        "It is positive when x and y tend to be above their means together.",
    )
    yield Step("Standard deviation of x", f("SD(x) = √{Var(x)} = √# = #", var, sx))
    yield Step(
        "Variance of y",
        f("Var(y) = {Σ(y − ȳ)^2}/{n − 1} = {#}/{#} = #", eq.fit.sst, n - 1, sy**2),
    )
    yield Step("Standard deviation of y", f("SD(y) = √{Var(y)} = √# = #", sy**2, sy))
    yield Step(
        "Correlation",
        f("Corr(x, y) = {Cov(x, y)}/{SD(x) × SD(y)} = {#}/{# × #} = #", cov, sx, sy, r),
    )
    yield Step(
        "Slope",
        f("b_1 = {Cov(x, y)}/{Var(x)} = {#}/{#} = #", cov, var, b1),
        "Both were divided by n − 1, so it cancels: the slope is also the ratio of the two sums.",
    )
    yield Step(
        "Slope, another way",
        f("b_1 = Corr(x, y) × {SD(y)}/{SD(x)} = # × {#}/{#} = #", r, sy, sx, b1),
    )
    yield Step("Intercept", f("b_0 = ȳ − b_1 x̄ = # − # × # = #", my, b1, mx, b0))
    yield Step("Fitted equation", f("ŷ = b_0 + b_1 x = # + # x", b0, b1))


def _origin(eq: Equation) -> Iterator[Step | Sums]:
    if eq.is_worked:
        note = "With no intercept the values are measured from 0, not from their means."
        columns = _columns(eq, x="x", y="y", x_square="x^2", product="x y", y_square="y^2")
        yield _sums(eq, note, columns)
    values = eq.moments["raw_xy"], eq.moments["raw_xx"], eq.fit.reported.estimate[0]
    yield Step("Slope", formula("b_1 = {Σ x y}/{Σ x^2} = {#}/{#} = #", *values, digits=eq.digits))


def _matrices(eq: Equation) -> Iterator[Step | Sums]:
    f, b = partial(formula, digits=eq.digits), eq.fit.reported.estimate
    if eq.is_worked:
        exact = partial(formula, digits=eq.matrix_digits)
        ones = ", after a column of ones for the intercept" if eq.method.intercept else ""
        squares = "(y − ȳ)^2" if eq.method.intercept else "y^2"
        columns = zip(eq.x_names, eq.x.T, strict=True)
        note = f"X holds the columns before y{ones}."
        yield _sums(eq, note, [*columns, *_columns(eq, y="y", y_square=squares)])
        yield Step(
            "Sums of products",
            exact("X′X = #", eq.matrices["X'X"]),
            "For the entry at i, j, multiply columns i and j of X row by row, and add up.",
        )
        yield Step("The same with y", exact("X′y = #", eq.matrices["X'y"]))
        yield Step(
            "Inverse",
            exact("(X′X)^{−1} = #", eq.matrices["inverse"]),
            "The matrix that undoes X′X. A calculator's matrix mode gives it, as does MINVERSE in "
            "a spreadsheet.",
            is_wide=len(b) > _NARROW_MATRIX,
        )
    if len(b) > _MOST_IN_A_COLUMN:
        yield Step("Coefficients", f("b = (X′X)^{−1} X′y"), "The table of coefficients lists them.")
    else:
        yield Step("Coefficients", f("b = (X′X)^{−1} X′y = #", b))


def _fit(eq: Equation) -> Iterator[Step | Sums]:
    f, fit, intercept = partial(formula, digits=eq.digits), eq.fit, eq.method.intercept
    k, slopes = fit.n - fit.df, len(eq.x_names)
    total = "Σ(y − ȳ)^2" if intercept else "Σ y^2"
    if eq.is_worked:
        fitted = "X b" if slopes > 1 else "b_0 + b_1 x" if intercept else "b_1 x"
        note = "Work out each row's fitted value. What it misses by is the row's residual."
        headings = {"fitted": f"ŷ = {fitted}", "residual": "e = y − ŷ", "residual_square": "e^2"}
        yield _sums(eq, note, _columns(eq, y="y", **headings))
    yield Step("Total sum of squares", f(f"SST = {total} = #", fit.sst))
    yield Step("Left unexplained", f("SSE = Σ(y − ŷ)^2 = #", fit.sse), "ŷ is the fitted y.")
    yield Step("Explained", f("SSR = SST − SSE = # − # = #", fit.sst, fit.sse, fit.ssr))
    yield Step(
        "Share explained" if intercept else "Share explained, uncentred",
        f("R^2 = {SSR}/{SST} = {#}/{#} = #", fit.ssr, fit.sst, fit.r2),
    )
    yield Step(
        "Error variance",
        f("MSE = {SSE}/{n − #} = {#}/{#} = #", k, fit.sse, fit.df, fit.mse),
        f"Why n − {k:,.0f}? Fitting {counted(float(k), 'coefficient')}"
        + (", with one for each entity," if eq.method.absorbed else "")
        + f" leaves only {fit.df:,.0f} of the {fit.n:,.0f} residuals free to vary: the degrees of "
        "freedom.",
    )
    if eq.is_worked and fit.sse:
        yield Step(
            "Adjusted R²",
            f(
                "1 − {MSE × #}/{SST} = 1 − {# × #}/{#} = #",
                *(fit.df + slopes, fit.mse, fit.df + slopes, fit.sst, fit.adj_r2),
            ),
            "It allows for the fit that any extra term would gain by chance.",
        )
        yield Step(
            "F", f("F = {SSR}/{# × MSE} = {#}/{# × #} = #", slopes, fit.ssr, slopes, fit.mse, fit.f)
        )


def _errors(eq: Equation) -> Iterator[Step]:
    f, fit, m = partial(formula, digits=eq.digits), eq.fit, eq.moments
    tests, name = fit.by_errors["classical"], "Slope's classical standard error"
    se = tests.se

    def rooted(term: str, position: int, square: str, *values: float | Array) -> Markup:
        error = se[position]
        squared = f(f"{{se({term})}}^2 = {square} = #", *values, error**2)
        return _LINES.join([squared, f(f"se({term}) = √# = #", error**2, error)])

    if len(eq.x_names) > 1:
        lines = [f("{se(b_j)}^2 = MSE × {(X′X)^{−1}}_{j j}")]
        if len(se) <= _MOST_IN_A_COLUMN:
            lines.append(f("se(b) = #", se))
        note = "Each uses its own entry on the inverse's diagonal."
        yield Step("Classical standard errors", _LINES.join(lines), note)
    elif eq.method.intercept:
        yield Step(name, rooted("b_1", 1, "{MSE}/{Σ(x − x̄)^2} = {#}/{#}", fit.mse, m["sxx"]))
        square = "MSE × ({1}/{n} + {x̄^2}/{Σ(x − x̄)^2}) = # × ({1}/{#} + {#^2}/{#})"
        values = fit.mse, fit.n, m["x_mean"], m["sxx"]
        yield Step("Intercept's classical standard error", rooted("b_0", 0, square, *values))
    else:
        yield Step(name, rooted("b_1", 0, "{MSE}/{Σ x^2} = {#}/{#}", fit.mse, m["raw_xx"]))
    if eq.is_worked and fit.sse:
        i = int(eq.method.intercept)
        yield Step(
            f"t for {eq.x_names[0]}",
            f("t = {b_1}/{se(b_1)} = {#}/{#} = #", tests.estimate[i], se[i], tests.t[i]),
        )
        yield _interval(eq, "classical", "Its classical")._replace(
            note=f"{figures(m['critical_t'], eq.digits)} comes from a table of Student's t, as p "
            f"does. With {counted(float(fit.df), 'degree')} of freedom, "
            f"{level(eq.method.confidence)} of that distribution lies within this distance of 0."
        )


def _interval(eq: Equation, kind: str, whose: str) -> Step:
    tests = eq.fit.by_errors[kind].term(int(eq.method.intercept))
    parts = tests.estimate, eq.moments["critical_t"], tests.se
    f = partial(formula, digits=eq.digits)
    ends = f("# − # × # = #", *parts, tests.low), f("# + # × # = #", *parts, tests.high)
    return Step(f"{whose} {level(eq.method.confidence)} interval", _LINES.join(ends))


def _prediction(eq: Equation) -> Iterator[Step]:
    """The first row of the table of predictions."""
    f, fit, m, p = partial(formula, digits=eq.digits), eq.fit, eq.moments, eq.predictions
    if not fit.sse:
        return
    b, point, mean = fit.reported.estimate, p.x[0], p.mean[0]
    h, t = m["point_leverage"], m["critical_t"]
    if len(point) > 1:
        column = np.append(np.ones(int(eq.method.intercept)), point)
        shown = [f("x_0 = #", column)] if len(b) <= _MOST_IN_A_COLUMN else []
        expected = _LINES.join([*shown, f("ŷ_0 = x_0′b = #", mean)])
        distance = f("h_0 = x_0′(X′X)^{−1} x_0 = #", h)
    elif eq.method.intercept:
        expected = f("ŷ_0 = b_0 + b_1 x_0 = # + # × # = #", *b, *point, mean)
        distance = f(
            "h_0 = {1}/{n} + {(x_0 − x̄)^2}/{Σ(x − x̄)^2} = {1}/{#} + {(# − #)^2}/{#} = #",
            *(fit.n, *point, m["x_mean"], m["sxx"], h),
        )
    else:
        expected = f("ŷ_0 = b_1 x_0 = # × # = #", *b, *point, mean)
        distance = f("h_0 = {{x_0}^2}/{Σ x^2} = {#^2}/{#} = #", *point, m["raw_xx"], h)
    yield Step("A prediction", expected, "x₀ is the first point in the table of predictions.")
    yield Step("Its distance from the data", distance, "Far from the data the fit is less sure.")

    def ends(margin: float) -> Markup:
        low = f("# − # = #", mean, margin, mean - margin)
        return _LINES.join([low, f("# + # = #", mean, margin, mean + margin)])

    classical, margin = t * (fit.mse * h) ** 0.5, p.high[0] - mean
    is_classical = isclose(classical, margin, rel_tol=1e-6)
    yield Step(
        "Margin for the mean",
        f("t × √{MSE × h_0} = # × √{# × #} = #", t, fit.mse, h, classical),
        f"Here t is Student's {level(eq.method.confidence)} value for "
        f"{counted(float(fit.df), 'degree')} of freedom."
        + (
            ""
            if is_classical
            else f" That is the classical margin. The table uses {intervals(eq.method)}, for "
            f"which it is m = {figures(margin, eq.digits)}."
        ),
    )
    if not isfinite(margin):
        return
    yield Step("Interval for the mean", ends(margin))
    outcome = p.outcome_high[0] - mean
    yield Step(
        "Margin for one outcome",
        f("t × √{MSE × (1 + h_0)} = # × √{# × (1 + #)} = #", t, fit.mse, h, outcome)
        if is_classical
        else f("√{m^2 + t^2 × MSE} = √{#^2 + #^2 × #} = #", margin, t, fit.mse, outcome),
        "One outcome also has an error of its own, whose variance is MSE.",
    )
    yield Step("Prediction interval", ends(outcome))


def _hc3(eq: Equation) -> Iterator[Step | Sums]:
    se = eq.fit.by_errors["hc3"].se[-1]
    if not (isfinite(se) and eq.fit.sse):
        return
    x, lead = ("(x − x̄)", "{1}/{n} + ") if eq.method.intercept else ("x", "")
    change = eq.influence * (eq.rows["x_deviation"] * eq.rows["residual"] != 0)
    yield _sums(
        eq,
        "The HC3 error does not assume that every row is as noisy as the next. It adds up how far "
        "the slope would fall without each row, d. That depends on the row's leverage, h, which "
        "grows with the distance of its x from the others.",
        [
            (formula(f"h = {lead}{{{x}^2}}/{{Σ{x}^2}}"), eq.leverage),
            (formula(f"d = {{{x} e}}/{{(1 − h) Σ{x}^2}}"), change),
            (formula("d^2"), change**2),
        ],
    )
    yield Step("Slope's HC3 error", formula("√{Σ d^2} = √# = #", se**2, se, digits=eq.digits))
    yield _interval(eq, "hc3", "Its HC3")
