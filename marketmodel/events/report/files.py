"""Which files make up the report of `events`."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from marketmodel.events.report import columns
from marketmodel.events.report.tables import paper
from marketmodel.events.report.view import EventReport
from marketmodel.output import tables
from marketmodel.output.files import Contents

Notes = Sequence[tuple[str, str]]
"""Labelled lines on where the data came from."""
_SHEETS = {
    "event_summary": "Summary",
    "events": "Events",
    "event_tests": "Tests",
    "event_days": "By day",
    "event_regression": "Regression",
}


def contents(report: EventReport, notes: Notes) -> Contents:
    frames = dict(report.tables)
    if report.job.report.tables:
        daily = report.study.abnormal_returns()
        frames["abnormal_returns"] = tables.frame(columns.declared(columns.ABNORMAL_RETURNS, daily))
    return Contents(
        partial(_page, report, notes),
        frames,
        partial(_document, report, notes),
        partial(_workbook, report, notes),
        "events.json",
        partial(paper, report),
    )


def _page(report: EventReport, notes: Notes) -> bytes:
    from marketmodel.events.report.page import page

    return page(report, notes)


def _document(report: EventReport, notes: Notes) -> dict[str, Any]:
    study, settings = report.study, report.study.settings
    return {
        "title": report.title,
        "conventions": {
            "indexes": study.index_names,
            "factors": study.returns.roles.factors,
            "returns": study.returns.main.kind,
            "excess_returns": report.excess,
            "unit": report.unit,
            "model": settings.model,
            "close": settings.close,
            "estimation": settings.estimation,
            "windows": settings.windows,
            "min_observations": settings.fewest_days(len(study.returns.roles.factors)),
            "confidence": study.confidence,
        },
        "answers": report.answers,
        "caveats": report.caveats,
        "notes": [f"{label}: {text}" for label, text in notes],
        **{name.removeprefix("event_"): table for name, table in report.tables.items()},
    }


def _workbook(report: EventReport, notes: Notes) -> bytes:
    from marketmodel.output.workbook import MAX_ROWS, Book

    book = Book(report.title)
    lines = [("Answer", answer) for answer in (*report.answers, *report.caveats)]
    lines += [("Model", report.model), ("Events", report.accounting)]
    lines += [("Flags", report.flag_counts), *notes]
    for name, title in _SHEETS.items():
        if name not in report.tables:
            continue
        if len(report.tables[name]) < MAX_ROWS:
            book.table(book.sheet(title), report.tabled[name])
        else:
            lines.append((title, f"It has more rows than a sheet holds; see {name}.csv."))
    book.notes(book.sheet("About"), report.title, lines)
    return book.to_bytes()
