"""The tables of the pricing tests, for the page, the terminal and a paper. Returns are annual."""

from typing import Any

import numpy as np

from marketmodel.core.arrays import divide
from marketmodel.core.columns import Tabled, Unit
from marketmodel.output.tables import Field, Table
from marketmodel.pricing.analysis import ModelTest, SecondPass
from marketmodel.pricing.report import wording


def _terms(test: ModelTest) -> Field:
    return Field("Term", ["Intercept", *test.terms[1:]])


def joint_tests(tests: list[ModelTest]) -> Table:
    return Table(
        [
            Field("Model", [wording.model_name(test).removeprefix("the ") for test in tests]),
            Field("GRS", [test.grs.statistic for test in tests], Unit.NUMBER, term=wording.GRS),
            Field("Classical p", [test.grs.p for test in tests], Unit.P_VALUE),
            Field("Robust p", [test.grs.p_robust for test in tests], Unit.P_VALUE),
            Field("Assets", [test.assets for test in tests], Unit.COUNT),
            Field("Periods", [test.grs.shared.sum() for test in tests], Unit.COUNT),
        ],
        "Tests that every alpha is 0",
        ["The robust p allows for uneven variance. The periods are those that all assets share."],
    )


def against_the_model(
    test: ModelTest, second: SecondPass, per_year: int, for_paper: bool = False
) -> Table:
    """What each unit of beta earned, against what the model predicts."""
    predictions = second.predictions
    expected, gap, se, p = predictions.expected, predictions.gap, predictions.se, predictions.p
    annual: dict[str, Any] = {"unit": Unit.RETURN, "decimals": 2}
    fields = [
        _terms(test),
        Field("Premium", second.premia.estimate * per_year, **annual, term=wording.PREMIUM),
        Field("Predicted", expected * per_year, **annual, term=wording.PREDICTED),
    ]
    if not for_paper:
        return Table([*fields, Field("p of the difference", p, Unit.P_VALUE)])
    t = Field("t", divide(gap, se), Unit.NUMBER)
    return Table(
        [*fields, Field("Difference", gap * per_year, **annual, statistic=t, stars=p)],
        f"Fama-MacBeth premia a year, against those of {wording.model_name(test)}",
        ["The predicted premia allow for error in the betas."],
    )


def errors(test: ModelTest, second: SecondPass, per_year: int) -> Table:
    """The textbook's errors and test against 0."""
    premia = second.premia
    kinds = {"Standard error": premia.se, "Newey-West": premia.se_hac, "Shanken": premia.se_shanken}
    return Table(
        [
            _terms(test),
            Field("Premium", premia.estimate * per_year, Unit.RETURN, decimals=2),
            *(Field(kind, se * per_year, Unit.FRACTION, decimals=2) for kind, se in kinds.items()),
            # Error in the betas lifts the intercept, so its test against 0 rejects far too often.
            Field("p against 0", [None, *premia.p[1:]], Unit.P_VALUE),
        ],
        f"Errors of the premia a year, for {wording.model_name(test)}",
        [
            f"Over {premia.periods:,} periods, with Newey-West lags up to {premia.lags}.",
            "Each p uses the widest error.",
        ],
    )


def portfolio_names(groups: int) -> list[str]:
    return ["1 (low)", *map(str, range(2, groups)), f"{groups} (high)", "High less low"]


def portfolios(table: Tabled, for_paper: bool = False) -> Table:
    """From pricing_portfolios.csv."""
    declared = {column.name: (column, np.asarray(values)) for column, values in table.items()}
    groups = len(declared["portfolio"][1]) - 1
    fields = [Field("Portfolio", portfolio_names(groups))]
    fields += [Field.of(*declared[name]) for name in ("mean_annual", "beta_before", "beta")]
    for stem in filter(lambda stem: f"{stem}_p" in declared, ("alpha", "factor_alpha")):
        p = Field.of(*declared[f"{stem}_p"], label="p")
        if for_paper:
            fields.append(Field.of(*declared[f"{stem}_annual"], statistic=p, stars=p.values))
        else:
            fields += [Field.of(*declared[f"{stem}_annual"]), p]
    caption = "Portfolios sorted on beta" if for_paper else ""
    return Table(fields, caption, status=["ok"] * groups + ["total"])
