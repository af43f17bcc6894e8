"""What the command line prints."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from marketmodel.pipeline import Outcome
from marketmodel.records.results import RegressionResult, Result
from marketmodel.report import assemble, words
from marketmodel.report.formats import figures, fixed, level, p_value, percent, signed_percent
from marketmodel.report.tables import records
from marketmodel.text import counted, printable
from marketmodel.worker import Progress, no_progress

_MOST_ROWS = 20
_PLAIN = str.maketrans("−–\n", "-- ")  # Not every terminal's code page has a true minus sign.


@contextmanager
def progress_bar() -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield no_progress
        return
    import rich.console
    import rich.progress

    with rich.progress.Progress(console=rich.console.Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Starting", total=None)
        yield lambda step, done, total: bar.update(
            task, description=step, completed=done, total=total
        )


def print_table(rows: Sequence[Sequence[object]], align: str = ">") -> None:
    cells = [[printable(str(cell)).translate(_PLAIN) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for first, *rest in cells:
        others = (f"{cell:{align}{width}}" for cell, width in zip(rest, widths[1:], strict=True))
        print("  ".join([first.ljust(widths[0]), *others]).rstrip())


def warn(lines: Sequence[str]) -> None:
    more = [f"… and {len(lines) - _MOST_ROWS:,} more."] if len(lines) > _MOST_ROWS else []
    sys.stdout.flush()
    for line in [*lines[:_MOST_ROWS], *more]:
        print(printable(line), file=sys.stderr)


def summarise(outcome: Outcome) -> None:
    if isinstance(outcome.result, Result):
        _market(outcome.result)
    else:
        _regression(outcome.result)
    warn(outcome.notes)
    print(printable(f"Report: {outcome.folder / outcome.files[0]}"))


def _market(result: Result) -> None:
    sample, table, labels = result.sample, result.table, result.sample.periods.labels
    ok, origin = (
        table[table["status"] == "ok"],
        " (sample data)" * (result.job.data.origin == "sample"),
    )
    print(printable(assemble.market_title(result) + origin))
    returns = words.returns_name(sample).capitalize()
    print(printable(f"{returns} against {sample.roles.index}, {labels[0]} to {labels[-1]}\n"))
    interval = f"{level(result.job.model.confidence)} interval"
    print_table(
        [
            ["stock", "beta", interval, "alpha a year", "p", "R²", "n", "cross-check"],
            *(
                [
                    row["stock"],
                    fixed(row["beta"]),
                    f"{fixed(row['beta_low'])} to {fixed(row['beta_high'])}",
                    signed_percent(row["alpha_annual"]),
                    p_value(row["alpha_p"]),
                    percent(row["r2"], 0),
                    row["n"],
                    row["crosscheck"],
                ]
                for row in records(ok.head(_MOST_ROWS))
            ),
        ]
    )
    print(f"… and {len(ok) - _MOST_ROWS:,} more\n" if len(ok) > _MOST_ROWS else "")
    warn(
        [
            f"{name} failed. {why}"
            for name, why in table.loc[table["status"] == "failed", "reason"].items()
        ]
    )
    warn(
        [
            f"{name}: our OLS and statsmodels disagree; do not use it."
            for name in ok.index[ok["crosscheck"] == "fail"]
        ]
    )
    warn(
        [f"{name}: look at {flags} in the report." for name, flags in ok["flags"].items() if flags]
    )
    if skipped := int((table["status"] == "skipped").sum()):
        warn([f"Skipped {counted(skipped, 'stock')} with too few returns."])


def _regression(result: RegressionResult) -> None:
    stats, method = result.equation.stats, result.equation.method
    print(printable(assemble.regression_title(result)) + "\n")
    rows = [[term, *map(figures, row)] for term, *row in result.coefficients.itertuples()]
    print_table([["term", *result.coefficients.columns], *rows])
    r2 = "R²" if method.intercept else "uncentred R²"
    print(
        f"\nn = {stats['n']:,}, {r2} = {fixed(stats['r2'], 4)}, "
        f"{words.ERRORS[method.errors]} errors, cross-check: {result.check.verdict[0]}"
    )
    if result.rows_left_out:
        warn(
            [f"Left out {counted(len(result.rows_left_out), 'row')} with an empty cell or a total."]
        )
