"""One stock's charts. They may be drawn in the second process, so their input is small."""

from typing import NamedTuple

import numpy as np

from marketmodel.arrays import Array
from marketmodel.records.results import Detail, Result
from marketmodel.report.charts import regression
from marketmodel.report.charts.plot import (
    BLUE,
    GREY,
    PALE,
    Plot,
    Scale,
    days,
    multiples,
    numbers,
    shorten,
)
from marketmodel.report.formats import level


class Subject(NamedTuple):
    detail: Detail
    ends: Array
    returns: str
    window: str
    moving: tuple[Array, Array, Array]  # beta, and its interval


def subjects(result: Result) -> list[Subject]:
    sample, moving = result.sample, result.moving
    excess = "" if sample.risk_free is None else "excess "
    return [
        Subject(
            detail,
            sample.periods.ends.astype(int),
            f"{sample.periods.frequency} {excess}{sample.kind} return",
            f"{moving.window} {sample.periods.unit}s",
            moving.paths[detail.row],
        )
        for detail in result.details.values()
    ]


def _time(title: str, ends: Array) -> Scale:
    return days(title, int(ends[0]), int(ends[-1]))


def _growth(detail: Detail) -> str:
    (dates, stock, index), equation = detail.growth, detail.equation
    ends = dates.astype(int)
    plot = Plot(_time("Date", ends), multiples("Value of 1 invested", stock, index), key=True)
    for name, values, colour in (
        (equation.y_name, stock, BLUE),
        (equation.x_names[0], index, GREY),
    ):
        plot.line(ends, values, colour)
        plot.key(shorten(name, 18), colour)
    return plot.svg(f"Growth of one unit in {equation.y_name} and in the index")


def _residuals(subject: Subject) -> str:
    ends, residuals = subject.ends[subject.detail.used], subject.detail.equation.residuals
    plot = Plot(_time("Date", ends), numbers("Residual return", residuals, [0], percent=True), 220)
    width = float(np.clip(160 / len(ends), 0.4, 2.5))
    plot.segments(ends, np.zeros(len(ends)), ends, residuals, BLUE, width, capstyle="butt")
    plot.level(0)
    return plot.svg("Residuals over time")


def _moving(subject: Subject) -> str:
    known = np.flatnonzero(~np.isnan(subject.moving[0]))
    if len(known) < 2:
        return ""
    ends, beta, low, high = (
        part[known[0] : known[-1] + 1] for part in (subject.ends, *subject.moving)
    )
    plot = Plot(_time("End of the window", ends), numbers("Beta", low, high, [1]), 220, key=True)
    plot.band(ends, low, high)
    plot.level(1, dashed=True)
    plot.line(ends, beta)
    plot.key(f"Beta over {subject.window}", BLUE)
    plot.key(f"{level(subject.detail.equation.method.confidence)} interval", PALE, 8)
    return plot.svg(f"Beta over a moving window of {subject.window}")


def draw(subject: Subject) -> dict[str, str]:
    return regression.draw(subject.detail.equation, subject.returns) | {
        "growth": _growth(subject.detail),
        "residuals": _residuals(subject),
        "moving": _moving(subject),
    }
