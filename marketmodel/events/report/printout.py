"""What an event study says in the terminal."""

from marketmodel.events.report import tables
from marketmodel.events.report.view import A_FEW, EventReport
from marketmodel.output.printout import Printout, Warnings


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
