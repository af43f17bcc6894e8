"""The columns of an event study's tables, in the files' order."""

import pandas as pd

from marketmodel.core.arrays import Columns
from marketmodel.core.columns import Column, Tabled, Unit
from marketmodel.output import tables

_TEXT, _COUNT, _RETURN, _NUMBER, _P = Unit.TEXT, Unit.COUNT, Unit.RETURN, Unit.NUMBER, Unit.P_VALUE

_GROUP = Column("group", _TEXT, "Group")
_EVENT = (
    Column("stock", _TEXT, "Stock"),
    Column("date", _TEXT, "Date"),
    Column("day0", _TEXT, "Day 0"),
)
_WINDOW = (Column("from", _COUNT, "From day"), Column("to", _COUNT, "To day"))
_DAY, _EVENTS = Column("day", _COUNT, "Day"), Column("n", _COUNT, "Events")
_CAR, _MEAN_CAR = Column("car", _RETURN, "CAR"), Column("caar", _RETURN, "Mean CAR")


def _with_bounds(column: Column) -> tuple[Column, ...]:
    name, unit, label = column
    return column, *(Column(f"{name}_{end}", unit, f"{label}, {end}") for end in ("low", "high"))


EVENTS = (
    *_EVENT,
    *_WINDOW,
    Column("status", _TEXT, "Status"),
    Column("reason", _TEXT, "Reason"),
    Column("n", _COUNT, "Estimation days"),
    Column("alpha", Unit.ANY_SIZE, "Alpha"),
    Column("beta", _NUMBER, "Beta"),
    _CAR,
    Column("car_se", Unit.FRACTION, "Standard error"),
    Column("car_t", _NUMBER, "t"),
    Column("car_p", _P, "p of t"),
    Column("sq_p", _P, "p of SQ"),
    Column("bhar", _RETURN, "Buy-and-hold abnormal return"),
    Column("crosscheck", _TEXT, "Cross-check"),
    *_with_bounds(_CAR)[1:],
    _GROUP,
    Column("index", _TEXT, "Index"),
    Column("flags", _TEXT, "Flags"),
    Column("residual_sd", Unit.FRACTION, "Residual standard deviation"),
    Column("time", _TEXT, "Time at the exchange"),
)
SUMMARY = (
    *(_GROUP, *_WINDOW, _EVENTS, *_with_bounds(_MEAN_CAR)),
    Column("p", _P, "Headline p"),
    Column("finding", _TEXT, "Against 0"),
    *_with_bounds(Column("weighted", _RETURN, "Weighted mean CAR")),
    Column("median", _RETURN, "Median CAR"),
    Column("positive", Unit.FRACTION, "CARs above 0"),
    Column("bhar", _RETURN, "Mean buy-and-hold abnormal return"),
    Column("correlation", Unit.ANY_SIZE, "Mean correlation of two CARs"),
    Column("test", _TEXT, "Headline test"),
    Column("statistic", _NUMBER, "Headline statistic"),
)
REGRESSION = (
    *(*_WINDOW, Column("term", _TEXT, "Term"), Column("estimate", Unit.ANY_SIZE, "Estimate")),
    Column("se_hc3", Unit.ANY_SIZE, "Standard error, HC3"),
    Column("se_cluster", Unit.ANY_SIZE, "Standard error, clustered by day 0"),
    *(Column("p", _P, "p"), Column("t", _NUMBER, "t")),
    *(Column(end, Unit.ANY_SIZE, f"Estimate, {end}") for end in ("low", "high")),
    *(_EVENTS, Column("dates", _COUNT, "Distinct days 0"), Column("r2", Unit.FRACTION, "R²")),
    Column("crosscheck", _TEXT, "Cross-check"),
)
TESTS = (
    *(_GROUP, *_WINDOW, Column("test", _TEXT, "Test"), _EVENTS, _MEAN_CAR),
    *(Column("statistic", _NUMBER, "Statistic"), Column("p", _P, "p")),
)
BY_DAY = (
    *(_GROUP, _DAY, _EVENTS, *_with_bounds(Column("aar", _RETURN, "Mean abnormal return"))),
    Column("positive", Unit.FRACTION, "Above 0"),
    *_with_bounds(Column("caar", _RETURN, "Running sum")),
)
_ABNORMAL_RETURNS = (
    *(*_EVENT, _DAY, Column("trading_day", _TEXT, "Trading day")),
    Column("return", _RETURN, "Return"),
    Column("expected", _RETURN, "Expected"),
    Column("ar", _RETURN, "Abnormal"),
    Column("ar_se", Unit.FRACTION, "Standard error"),
    Column("ar_t", _NUMBER, "t"),
    Column("ar_p", _P, "p"),
)


def declared(columns: tuple[Column, ...], values: Columns) -> Tabled:
    """Those of the columns that this study has."""
    return {column: values[column.name] for column in columns if column.name in values}


def daily_frame(abnormal_returns: Columns) -> pd.DataFrame:
    return tables.frame(declared(_ABNORMAL_RETURNS, abnormal_returns))
