"""The report of `events`: its files, and what it says in the terminal."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from marketmodel.core.text import quoted
from marketmodel.estimation.report import terms as shared
from marketmodel.events.report import columns, tables
from marketmodel.events.report import wording as words
from marketmodel.events.report.view import A_FEW, EventReport
from marketmodel.output.files import Contents
from marketmodel.output.printout import Printout, Warnings

Sources = Sequence[tuple[str, str]]
"""Labelled lines on where the data came from."""
_TERMS = (
    *(words.ABNORMAL_RETURN, words.CAR, words.HEADLINE_TEST, words.SQ_TEST, words.DAY_0),
    *(shared.INTERVAL, shared.P, shared.BETA, shared.ALPHA, shared.R2, shared.LOG_RETURN),
    words.RESIDUAL_DEVIATION,
)
_SHEETS = {
    "event_summary": "Summary",
    "events": "Events",
    "event_tests": "Tests",
    "event_days": "By day",
    "event_regression": "Regression",
}


def contents(report: EventReport, sources: Sources) -> Contents:
    frames = dict(report.tables)
    if report.job.report.tables:
        frames["abnormal_returns"] = columns.daily_frame(report.study.abnormal_returns())
    return Contents(
        partial(page, report, sources),
        frames,
        partial(_document, report, sources),
        partial(_workbook, report, sources),
        "events.json",
        partial(tables.paper, report),
    )


def page(report: EventReport, sources: Sources) -> bytes:
    from marketmodel.events.report import charts
    from marketmodel.output import html

    study, several = report.study, len(report.estimated) > 1
    anchors = {event: f"event-{event + 1}" for event in report.daily} if several else {}
    return html.page(
        "events/report/events.html",
        title=report.title,
        report=report,
        several=several,
        sources=sources,
        charts=charts,
        drawn=charts.overview(study) if several else {},
        tables=tables,
        listed=tables.events(report, anchors) if report.shape[0] > 1 else None,
        terms=_TERMS,
        shading=words.shading(charts.shaded_windows(study), report.unit),
        example=quoted(study.listed.stocks[report.estimated[-1]]),
    )


def _document(report: EventReport, sources: Sources) -> dict[str, Any]:
    study, settings = report.study, report.study.settings
    return {
        "title": report.title,
        "conventions": {
            "indexes": study.index_names,
            "factors": report.factors,
            "returns": study.returns.main.kind,
            "excess_returns": report.excess,
            "unit": report.unit,
            "model": settings.model,
            "close": settings.close,
            "estimation": settings.estimation,
            "windows": settings.windows,
            "min_observations": settings.fewest_days(len(report.factors)),
            "confidence": study.confidence,
        },
        "answers": report.answers,
        "caveats": report.caveats,
        "notes": [f"{label}: {text}" for label, text in sources],
        **{name.removeprefix("event_"): table for name, table in report.tables.items()},
    }


def _workbook(report: EventReport, sources: Sources) -> bytes:
    from marketmodel.output.workbook import MAX_ROWS, Book

    book = Book(report.title)
    lines = [("Answer", answer) for answer in (*report.answers, *report.caveats)]
    lines += [("Model", report.model), ("Events", report.accounting)]
    lines += [("Flags", report.flag_counts), *sources]
    for name, title in _SHEETS.items():
        if name not in report.tables:
            continue
        if len(report.tables[name]) < MAX_ROWS:
            book.table(book.sheet(title), report.tabled[name])
        else:
            lines.append((title, f"It has more rows than a sheet holds; see {name}.csv."))
    book.notes(book.sheet("About"), report.title, lines)
    return book.to_bytes()


def printout(report: EventReport) -> Printout:
    count, several_windows = len(report.estimated), len(report.windows) > 1
    shown = [
        tables.means(report) if count > 1 and several_windows else None,
        tables.means(report, by_group=True) if count > 1 and report.by_group else None,
        None if report.explains_by_group else tables.regression(report),
        tables.event_windows(report, report.estimated.tolist()) if count <= A_FEW else None,
    ]
    disputed = [f"{n}: our OLS and statsmodels disagree; do not use it." for n in report.disputed]
    return [
        *(report.title, f"{report.model}\n", *report.opening, *report.caveats, ""),
        *(part for table in shown if table is not None for part in (table, "")),
        f"{report.accounting} {report.checked}".strip(),
        Warnings([f"{lead} {report.sentence(why)}" for lead, why in report.failures_shown]),
        Warnings([f"{names}: {report.sentence(why)}" for names, why in report.window_flags]),
        Warnings(list(filter(None, [report.flag_counts]))),
        Warnings(disputed),
    ]
