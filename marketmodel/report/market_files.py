"""Which files make up the report of `run`."""

from operator import call
from typing import Any

from marketmodel.records.results import Results
from marketmodel.report import datafiles, tables
from marketmodel.report.report import Drawings, Report
from marketmodel.worker import Progress, Shared

_WORTH_SHARING = 24  # Drawings that take longer than a second import of matplotlib.
_STOCK_PLACES = {"tile", "figure", "fold"}


def draw(results: Results, progress: Progress) -> Drawings:
    """What the page needs besides the cross-check, made while that runs."""
    from marketmodel.report import html

    sections, details = Report(results).sections, results.facts("details")
    wanted = [(row, d) for row in details for s in sections if (d := s.stock_charts(row))]
    drawings = [drawing for _, drawing in wanted]
    work = Shared(call, drawings) if len(drawings) >= _WORTH_SHARING else None
    html.precompile(
        *("page.html", "parts.html", "terms.html", "market.html"),
        *("overview.html",) * (len(results.returns.roles.stocks) > 1 or not details),
        *("stock.html", "equation.html") * bool(details),
        *(
            f"sections/{section.name}.html"
            for section in sections
            if set(section.places) - (set() if details else _STOCK_PLACES)
        ),
    )
    page = {name: svg for section in sections for name, svg in section.charts().items()}
    drawn = work.finish("Drawing", progress) if work else map(call, drawings)
    stocks: dict[int, dict[str, str]] = {}
    for (row, _), charts in zip(wanted, drawn, strict=True):
        stocks.setdefault(row, {}).update(charts)
    return Drawings(page, stocks)


def page(report: Report) -> bytes:
    from marketmodel.report import html

    return html.page("market.html", title=report.title, report=report)


def files(report: Report, progress: Progress) -> dict[str, bytes]:
    settings, written = report.job.report, {}
    progress("Writing", 0, 3)
    if "html" in settings.formats:
        written["report.html"] = page(report)
    progress("Writing", 1, 3)
    for name, table in {"results": report.table, **report.tables}.items():
        written |= datafiles.table_files(name, table, settings.formats, name in settings.tables)
    if "json" in settings.formats:
        written["results.json"] = datafiles.json_bytes(document(report))
    progress("Writing", 2, 3)
    if "xlsx" in settings.formats:
        from marketmodel.report.workbook.market import MarketBook

        written["report.xlsx"] = MarketBook(report).write()
    return written


def document(report: Report) -> dict[str, Any]:
    stocks, sections = tables.records(report.table), report.sections
    for section in sections:
        for row, entry in enumerate(stocks):
            entry |= section.stock_document(row)
    return {
        "title": report.title,
        "conventions": {k: v for section in sections for k, v in section.conventions().items()},
        "notes": report.notes,
        **{key: value for section in sections for key, value in section.document().items()},
        "stocks": stocks,
    }
