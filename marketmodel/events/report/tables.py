"""The tables that people read: on the page, in the terminal and in a paper."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from marketmodel.core.arrays import Array, Columns, take
from marketmodel.core.columns import Unit
from marketmodel.core.text import counted, listing
from marketmodel.estimation.report import terms as shared
from marketmodel.events.event_list import EVERY_GROUP
from marketmodel.events.report import wording as words
from marketmodel.events.report.view import EventReport
from marketmodel.output.formats import EMPTY, signed
from marketmodel.output.tables import Field, OpenedRows, Table

Item = TypeVar("Item")
_return = partial(Field, unit=Unit.RETURN, decimals=2)
_effect = partial(Field, unit=Unit.ANY_SIZE, decimals=3)
_p = partial(Field, unit=Unit.P_VALUE)
_MOST_ACROSS = 6


def _of_group(table: Columns, group: str = EVERY_GROUP) -> Columns:
    return take(table, table["group"] == group)


def _windows(report: EventReport, table: Columns) -> Field:
    return Field("Window", [row["window"] for row in report.rows(table)])


def _with_interval(label: str, table: Columns, name: str, **more: Any) -> Field:
    bounds = table[f"{name}_low"], table[f"{name}_high"]
    return _return(label, table[name], interval=bounds, interval_term=shared.INTERVAL, **more)


def means(report: EventReport, by_group: bool = False) -> Table:
    """The mean CAR and the headline test, for all the events or for each group."""
    summary = report.study.summary
    rows = np.flatnonzero((summary["group"] != EVERY_GROUP) == by_group)
    table = take(summary, rows[np.argsort(rows % len(report.windows), kind="stable")])
    names = _windows(report, table)
    fields = [
        Field("Group", table["group"]) if by_group else names,
        _with_interval("Mean CAR", table, "caar", term=words.CAR),
        *([names] if by_group else []),
        _p("p", table["p"], term=words.HEADLINE_TEST),
        Field("Against 0", [words.EFFECTS[effect] for effect in table["finding"]]),
        Field("Events", table["n"], Unit.COUNT),
    ]
    notes = [
        f"{row['group'] + ', ' if by_group else ''}{row['window']}: {words.INTERVAL_DISAGREES}"
        for row in report.rows(table)
        if words.disagreement(row)
    ]
    noun = "group" if len(rows) > 2 * len(report.windows) * _MOST_ACROSS else ""
    return Table(fields, notes=notes[:10], confidence=report.study.confidence, row_noun=noun)


def other_averages(report: EventReport) -> Table:
    table = _of_group(report.study.summary)
    fields = [
        _windows(report, table),
        _with_interval("Weighted mean", table, "weighted", term=words.WEIGHTED_MEAN),
        _return("Median", table["median"]),
        Field("CARs above 0", table["positive"], Unit.FRACTION, decimals=0),
        _return("Buy and hold", table["bhar"], term=words.BUY_AND_HOLD),
    ]
    return Table(fields, confidence=report.study.confidence)


def _each_test(report: EventReport) -> dict[str, Columns]:
    tests = _of_group(report.study.tests)
    return {code: take(tests, tests["test"] == code) for code in words.TESTS}


def tests(report: EventReport) -> Table:
    p = np.array([each["p"] for each in _each_test(report).values()])
    return Table(
        [
            Field("Test", [test.name for test in words.TESTS.values()]),
            *(_p(f"p, {row['window']}", p[:, i]) for i, row in enumerate(report.overall)),
            Field("When it misleads", [test.misleads for test in words.TESTS.values()]),
        ],
        notes=[report.without_history],
    )


def regression(report: EventReport) -> Table | None:
    if not (table := report.regression):
        return None
    bounds = table["low"], table["high"]
    fields = [
        Field("Term", table["term"]),
        _effect(
            "Effect on the CAR", table["estimate"], interval=bounds, interval_term=shared.INTERVAL
        ),
        _p("p", table["p"], term=shared.P),
        _windows(report, table),
        Field("Events", table["n"], Unit.COUNT),
        Field("R²", table["r2"], Unit.FRACTION, term=shared.R2),
    ]
    return Table(fields, notes=report.regression_notes, confidence=report.study.confidence)


def by_day(report: EventReport) -> Table:
    table = _of_group(report.study.by_day)
    fields = [
        _days(report, table),
        _with_interval("Mean abnormal return", table, "aar"),
        _with_interval("Running sum", table, "caar"),
        Field("Above 0", table["positive"], Unit.FRACTION, decimals=0),
        Field("Events", table["n"], Unit.COUNT),
    ]
    return Table(fields, confidence=report.study.confidence)


def _days(report: EventReport, table: Columns) -> Field:
    texts = [signed(day, 0) for day in table["day"].tolist()]
    return Field(report.unit.capitalize(), table["day"], Unit.COUNT, texts=texts)


def event_windows(report: EventReport, events: Sequence[int]) -> Table:
    """Some events' own tests, in each window that was estimated."""
    table = report.estimates(events)
    fields = [
        _windows(report, table),
        _with_interval("CAR", table, "car", term=words.CAR),
        Field("t", table["car_t"], Unit.NUMBER, term=shared.T),
        _p("p of t", table["car_p"], term=shared.P),
        _p("p of SQ", table["sq_p"], term=words.SQ_TEST),
        _return("Buy and hold", table["bhar"], term=words.BUY_AND_HOLD),
    ]
    if len(events) > 1:
        fields.insert(0, Field("Event", table["stock"] + " " + table["date"]))
    notes = words.own_test_limits(report.rows(table), report.study.confidence, report.unit)
    return Table(fields, notes=notes, confidence=report.study.confidence)


def event_days(report: EventReport, event: int) -> Table:
    table = report.daily[event]
    return Table(
        [
            _days(report, table),
            _return("Abnormal", table["ar"]),
            Field("Date", table["trading_day"]),
            _return("Return", table["return"]),
            _return("Expected", table["expected"]),
            Field("t", table["ar_t"], Unit.NUMBER),
            _p("p", table["ar_p"]),
            _return("Running sum", table["car"]),
        ]
    )


def events(report: EventReport, anchors: Mapping[int, str]) -> Table:
    """A row for each listed event, with the windows side by side."""
    table = {name: values.reshape(report.shape) for name, values in report.events.items()}
    fields = [Field("Event", list(map(report.name, range(report.shape[0]))))]
    for number, row in enumerate(report.overall):
        fields.append(_return(f"CAR, {row['window']}", table["car"][:, number]))
        fields.append(_p("p", table["car_p"][:, number]))
    is_estimated = report.study.ok.any(axis=1)
    for label, name in ((f"{report.unit.capitalize()} 0", "day0"), ("Group", "group")):
        if name in table:  # Left empty, they make room for the reason why a row failed.
            fields.append(Field(label, np.where(is_estimated, table[name][:, 0], EMPTY)))
    remarks = [
        "; ".join(filter(None, dict.fromkeys([*why, *"; ".join(flags).split("; ")])))
        for flags, why in zip(table["flags"].tolist(), table["reason"].tolist(), strict=True)
    ]
    status = np.select(
        [(report.status == "failed").any(axis=1), ~is_estimated, np.array(remarks, object) != ""],
        ["failed", "skipped", "flagged"],
        "ok",
    )

    def known(name: str) -> Array:
        return np.asarray(np.fmax.reduce(table[name], axis=1))

    numbers = [
        Field("Beta", known("beta"), Unit.NUMBER),
        Field("Residual deviation", known("residual_sd"), Unit.FRACTION, decimals=2),
        Field(f"Estimation {report.unit}s", known("n"), Unit.COUNT),
    ]
    alerts = {at: list(map(report.parts, each)) for at, each in report.flags_by_event.items()}
    return Table(
        fields,
        row_noun="event",
        status=status.tolist(),
        remarks=remarks,
        anchors=anchors,
        opened=OpenedRows(numbers, alerts),
    )


def paper(report: EventReport) -> list[Table]:
    """Windows as rows, with statistics in brackets and stars."""
    if len(report.estimated) == 1:
        table = report.estimates(report.estimated)
        car = _starred("CAR", table, "car", "car_t", "car_p", "t statistic")
        fields = [_windows(report, table), car, _p("p of SQ", table["sq_p"])]
        fields.append(_return("Buy and hold", table["bhar"]))
        return [
            Table(fields, f"Abnormal returns: {report.name(report.estimated[0])}", [report.model])
        ]
    summary, overall = report.study.summary, _of_group(report.study.summary)
    headline = "the statistic of the headline test (overlap-adjusted BMP)"
    notes = [report.model, report.without_history]

    def mean_car(label: str, table: Columns) -> Field:
        return _starred(label, table, "caar", "statistic", "p", headline)

    fields = [
        _windows(report, overall),
        mean_car("Mean CAR", overall),
        _return("Median CAR", overall["median"]),
        Field("Above 0", overall["positive"], Unit.FRACTION, decimals=0),
        _return("Buy and hold", overall["bhar"]),
        Field("Events", overall["n"], Unit.COUNT),
    ]
    statistics = (
        Field(words.TESTS[code].short_name, each["statistic"], Unit.NUMBER, stars=each["p"])
        for code, each in _each_test(report).items()
    )
    tables = [
        Table(fields, "Cumulative abnormal returns", notes),
        Table([fields[0], *statistics], "Test statistics", [report.without_history]),
    ]
    for some in _page_wide(report.groups):
        groups = {name: _of_group(summary, name) for name in some}
        each = (mean_car(name, table) for name, table in groups.items())
        sizes = [f"{name}, {_count_range(table['n'])}" for name, table in groups.items()]
        tables.append(Table([fields[0], *each], "Mean CAR by group", [f"{'; '.join(sizes)}."]))
    return tables + _regression_for_paper(report)


def _count_range(counts: Array) -> str:
    most = counted(int(counts.max()), "event")
    return most if counts.min() == counts.max() else f"{counts.min():,} to {most}"


def _starred(label: str, table: Columns, name: str, t: str, p: str, in_brackets: str) -> Field:
    statistic = Field(in_brackets, table[t], Unit.NUMBER)
    return _return(label, table[name], statistic=statistic, stars=table[p])


def _regression_for_paper(report: EventReport) -> list[Table]:
    if not (table := report.regression):
        return []
    rows = report.rows(table)
    cells = {(row["window"], row["term"]): row for row in rows}
    windows, terms = {row["window"]: row for row in rows}, pd.unique(table["term"]).tolist()
    fields = []
    for term in terms:  # A category may be in some windows only.
        own = [cells.get((window, term), {}) for window in windows]
        estimate, t, p = ([row.get(name, np.nan) for row in own] for name in ("estimate", "t", "p"))
        fields.append(
            _effect(term, estimate, statistic=Field("t statistic", t, Unit.NUMBER), stars=p)
        )
    names = Field("Window", list(windows))
    fit = [
        Field("Events", [row["n"] for row in windows.values()], Unit.COUNT),
        Field("R²", [row["r2"] for row in windows.values()], Unit.FRACTION),
    ]
    caption, notes = f"Regression of the CAR on {listing(terms[1:], 4)}", report.regression_notes
    return [Table([names, *some, *fit], caption, notes) for some in _page_wide(fields)]


def _page_wide(columns: list[Item]) -> list[list[Item]]:
    return [columns[at : at + _MOST_ACROSS] for at in range(0, len(columns), _MOST_ACROSS)]
