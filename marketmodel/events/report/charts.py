"""Charts of abnormal returns around events."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from marketmodel.core.arrays import Array, Columns, take
from marketmodel.events.event_list import EVERY_GROUP
from marketmodel.events.report.wording import as_return, window_name
from marketmodel.events.study import Study
from marketmodel.output.charts.plot import (
    BLUE,
    GREY,
    PALE,
    RUST,
    Chart,
    Plot,
    Scale,
    numbers,
    short_names,
)

GROUP_COLOURS = (BLUE, RUST, "#2e7d5b", "#7a4fa0")
_SHADES = ("#e4e2da", "#efeee9", "#f7f6f3")
_TAIL = 0.005
_ENOUGH_FOR_BARS = 8


def _days(day: Array, unit: str) -> Scale:
    scale = numbers(f"{unit.capitalize()}s from the event", [day[0] - 1, day[-1]])
    return replace(scale, ticks=[tick for tick in scale.ticks if tick[0] == round(tick[0])])


def _from(start: float, values: Array) -> Array:
    return np.append(start, values)


def overview(study: Study) -> dict[str, Chart]:
    """The charts of all the events, and of the largest groups if there are several."""
    by_day = study.by_day
    paths = {name: take(by_day, by_day["group"] == name) for name in pd.unique(by_day["group"])}
    every = paths.pop(EVERY_GROUP)
    charts = {
        "car": _running_sum(study, every),
        "days": each_day(study, every, "aar", "Mean abnormal return"),
    }
    largest = sorted(paths, key=lambda name: -paths[name]["n"].max())[: len(GROUP_COLOURS)]
    if len(largest) > 1:
        charts["groups"] = _groups(study, {name: paths[name] for name in largest})
    return charts


def shaded_windows(study: Study) -> list[tuple[int, int]]:
    """The first few windows, the shortest first, which is the darkest."""
    return sorted(study.settings.windows[: len(_SHADES)], key=lambda ends: ends[1] - ends[0])


def _plot(study: Study, day: Array, y: Scale, opens: float = -1, key: bool = False) -> Plot:
    """With the windows shaded. A sum's first day `opens` at the close of the day before."""
    plot = Plot(_days(day, study.unit), y, key=key)
    for window, shade in reversed(list(zip(shaded_windows(study), _SHADES, strict=False))):
        left, right = np.clip([window[0] + opens, window[1] + opens + 1], plot.x.low, plot.x.high)
        plot.area([left, left, right, right], [y.low, y.high, y.high, y.low], shade)
    return plot


def _running_sum(study: Study, path: Columns) -> Chart:
    """The mean CAR with its band, from zero at the close before the first day."""
    day = _from(path["day"][0] - 1, path["day"])
    middle, low, high = (_from(0, path[f"caar{end}"]) for end in ("", "_low", "_high"))
    plot = _plot(study, path["day"], numbers("Mean CAR", middle, low, high, percent=True))
    plot.band(day, low, high)
    _guides(plot, path["day"], 0)
    plot.line(day, middle, width=2)
    return plot.svg(f"The mean CAR by {study.unit}")


def _guides(plot: Plot, day: Array, level: float) -> None:
    plot.level(level)
    if day[0] <= 0 <= day[-1]:
        plot.line([0, 0], [plot.y.low, plot.y.high], GREY, 0.9, dashed=True)


def each_day(study: Study, path: Columns, name: str, title: str) -> Chart:
    """A dot and its interval for each day. One whose interval leaves out zero stands out."""
    day, middle, low, high = path["day"], *(path[name + end] for end in ("", "_low", "_high"))
    plot = _plot(study, day, numbers(title, middle, low, high, [0], percent=True), opens=-0.5)
    unit = study.unit
    pairs = zip(day.tolist(), middle.tolist(), strict=True)
    names = np.array([f"{window_name(at, at, unit)}: {as_return(value)}" for at, value in pairs])
    plot.level(0)
    differs = (low > 0) | (high < 0)
    for some, colour in ((~differs, BLUE), (differs, RUST)):
        plot.segments(day[some], low[some], day[some], high[some], colour, 1)
        plot.dots(day[some], middle[some], colour, 5 if len(day) < 70 else 2.5, names[some])
    return plot.svg(f"{title} on each {unit}")


def price_and_model(study: Study, daily: Columns) -> Chart:
    day = _from(daily["day"][0] - 1, daily["day"])
    price, expected = (100 * _from(1, daily[name]) for name in ("price", "expected_price"))
    plot = _plot(study, daily["day"], numbers("Value of 100", price, expected), key=True)
    _guides(plot, daily["day"], np.nan)
    plot.line(day, expected, RUST)
    plot.line(day, price, width=2)
    plot.key("The stock", BLUE)
    plot.key("The model's path", RUST)
    return plot.svg("The stock's price and the path that the model expected")


def _groups(study: Study, paths: Mapping[str, Columns]) -> Chart:
    """Up to one running sum for each of GROUP_COLOURS."""
    every_day = np.unique(np.concatenate([path["day"] for path in paths.values()]))
    y = numbers("Mean CAR", [0], *(path["caar"] for path in paths.values()), percent=True)
    plot = _plot(study, every_day, y, key=True)
    _guides(plot, every_day, 0)
    names = short_names(list(paths), 50 // len(paths) - 4)
    for name, path, colour in zip(names, paths.values(), GROUP_COLOURS, strict=False):
        plot.line(_from(path["day"][0] - 1, path["day"]), _from(0, path["caar"]), colour, 2)
        plot.key(name, colour)
    return plot.svg(f"Each group's mean CAR by {study.unit}")


def distributions(study: Study) -> list[Chart]:
    windows = study.settings.windows
    cars = (car[~np.isnan(car)] for car in study.events["car"].reshape(-1, len(windows)).T)
    return [
        _distribution(car, window_name(*window, study.unit))
        for car, window in zip(cars, windows, strict=True)
        if len(car) >= _ENOUGH_FOR_BARS
    ]


def _distribution(cars: Array, window: str) -> Chart:
    """The end bars also hold the few CARs that lie beyond them."""
    low, high = np.quantile(cars, [_TAIL, 1 - _TAIL], method="nearest")
    bars = int(np.clip(2 * np.sqrt(len(cars)), 4, 40))
    step = (high - low) / bars or 0.01
    edges = step * np.arange(np.floor(low / step), np.floor(high / step) + 2)  # Zero is an edge.
    counts = np.histogram(np.clip(cars, edges[0], edges[-1]), edges)[0]
    y = numbers("Events", [0, counts.max()])
    y = replace(y, low=0, ticks=[tick for tick in y.ticks if tick[0] == round(tick[0])])
    plot = Plot(numbers(f"CAR, {window}", edges, [0, cars.mean()], percent=True), y, key=True)
    for left, right, count in zip(edges, edges[1:], counts, strict=False):
        if count:
            plot.area([left, left, right, right, left], [0, count, count, 0, 0], PALE, BLUE)
    plot.line([cars.mean()] * 2, [0, y.high], RUST)
    plot.key("The mean", RUST)
    return plot.svg(f"The distribution of CARs over {window}")
