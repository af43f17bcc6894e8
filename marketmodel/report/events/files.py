"""Which files make up the report of `events`."""

from collections.abc import Sequence
from typing import Any

from marketmodel.config.events import EventsOutput
from marketmodel.report import datafiles, tables
from marketmodel.report.events import columns
from marketmodel.report.events.view import EventReport
from marketmodel.worker import Progress

Notes = Sequence[tuple[str, str]]
"""Labelled lines on where the data came from."""
_SHEETS = {
    "event_summary": "Summary",
    "events": "Events",
    "event_tests": "Tests",
    "event_days": "By day",
}


def files(
    report: EventReport, settings: EventsOutput, notes: Notes, progress: Progress
) -> dict[str, bytes]:
    written = {}
    progress("Writing", 0, 3)
    if "html" in settings.formats:
        from marketmodel.report.events.page import page

        written["report.html"] = page(report, notes)
    progress("Writing", 1, 3)
    for name, table in report.tables.items():
        written |= datafiles.table_files(name, table, settings.formats, False)
    if daily := report.study.abnormal_returns:
        table = tables.frame(columns.declared(columns.ABNORMAL_RETURNS, daily))
        written |= datafiles.table_files("abnormal_returns", table, settings.formats, True)
    if "json" in settings.formats:
        written["events.json"] = datafiles.json_bytes(_document(report, notes))
    progress("Writing", 2, 3)
    if "xlsx" in settings.formats:
        written["report.xlsx"] = _workbook(report, notes)
    return written


def _document(report: EventReport, notes: Notes) -> dict[str, Any]:
    study, days = report.study, report.study.days
    return {
        "title": report.title,
        "conventions": {
            "indexes": report.index_names,
            "factors": study.returns.factors,
            "returns": study.returns.kind,
            "excess_returns": report.excess,
            "unit": report.unit,
            "estimation": days.estimation,
            "windows": days.windows,
            "min_observations": days.fewest_days(len(study.returns.factors)),
            "confidence": study.confidence,
        },
        "answers": report.answers,
        "notes": [f"{label}: {text}" for label, text in notes],
        **{name.removeprefix("event_"): report.tables[name] for name in _SHEETS},
    }


def _workbook(report: EventReport, notes: Notes) -> bytes:
    from marketmodel.report.workbook.book import MAX_ROWS, Book

    book = Book(report.title)
    lines = [("Answer", answer) for answer in report.answers]
    lines += [("Model", report.model), ("Events", report.accounting)]
    lines += [("Flags", report.flag_counts), *notes]
    for name, title in _SHEETS.items():
        if len(report.tables[name]) < MAX_ROWS:
            book.table(book.sheet(title), report.tabled[name])
        else:
            lines.append((title, f"It has more rows than a sheet holds; see {name}.csv."))
    book.notes(book.sheet("About"), report.title, lines)
    return book.to_bytes()
