"""The page of an event study."""

from collections.abc import Sequence

from marketmodel.core.text import quoted
from marketmodel.estimation.report import terms as shared
from marketmodel.events.report import charts, tables
from marketmodel.events.report import wording as words
from marketmodel.events.report.view import EventReport
from marketmodel.output import html

_TERMS = (
    *(words.ABNORMAL_RETURN, words.CAR, words.HEADLINE_TEST, words.SQ_TEST, words.DAY_0),
    *(shared.INTERVAL, shared.P, shared.BETA, shared.ALPHA, shared.R2, shared.LOG_RETURN),
    words.RESIDUAL_DEVIATION,
)


def page(report: EventReport, sources: Sequence[tuple[str, str]]) -> bytes:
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
