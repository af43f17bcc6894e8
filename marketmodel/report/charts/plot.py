"""The one style of chart.

matplotlib's Axes spend most of their time building ticks. A report can hold hundreds of charts, so
these give paths and text straight to its SVG renderer, at the positions that its locators choose.
"""

import io
import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from html import escape
from typing import Any

import matplotlib
import numpy as np
from matplotlib.backends.backend_svg import RendererSVG
from matplotlib.dates import AutoDateLocator, date2num, num2date
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.ticker import LogLocator, MaxNLocator
from matplotlib.transforms import IdentityTransform

from marketmodel.arrays import Array
from marketmodel.report.formats import figures

BLUE, PALE, RUST, GREY, RULE, INK = "#1f5a96", "#d5e3f1", "#b4531a", "#77808c", "#e6e9ed", "#39424e"
WIDTH, HEIGHT, FONT = 400, 260, 11
_CHARACTER, _CAPITAL = 0.6 * FONT, 0.74 * FONT  # Generous average widths.
_POINTS = IdentityTransform()
_SETTINGS: dict[Any, Any] = {
    "svg.fonttype": "none",
    "font.family": "DejaVu Sans",
    "text.usetex": False,
    "path.effects": [],
    "path.sketch": None,
    "path.snap": False,
}
_NUMBERS = MaxNLocator(6, steps=[1, 2, 5, 10])
Limits = Array | Sequence[float]


@dataclass(frozen=True)
class Scale:
    title: str
    low: float
    high: float
    ticks: Sequence[tuple[float, str]]
    log: bool = False

    def fraction(self, values: Any) -> Array:
        warp = np.log if self.log else np.asarray
        low, high = warp(self.low), warp(self.high)
        return np.asarray((warp(np.asarray(values, float)) - low) / (high - low))


def _extent(values: Sequence[Limits]) -> tuple[float, float]:
    every = np.concatenate([np.ravel(part) for part in values])
    every = every[np.isfinite(every)]
    low, high = (every.min(), every.max()) if len(every) else (0.0, 0.0)
    margin = 0.05 * (high - low) if high - low > 1e-9 * abs(high) else 0.05 * abs(high) or 0.01
    return low - margin, high + margin


def numbers(title: str, *values: Limits, percent: bool = False) -> Scale:
    low, high = _extent(values)
    ticks = [t for t in _NUMBERS.tick_values(low, high) if low <= t <= high]
    digits = 2 + int(np.log10(max(abs(low), abs(high)) / (high - low) * 10))
    labels = [figures(t * 100, digits) + "%" if percent else figures(t, digits) for t in ticks]
    return Scale(title, low, high, list(zip(ticks, labels, strict=True)))


def multiples(title: str, *values: Array) -> Scale:
    """Logarithmic over a wide range, so that equal growth looks equal."""
    low, high = min(part.min() for part in values), max(part.max() for part in values)
    if not 0 < 5 * low < high < np.inf:
        return numbers(title, *values)
    low, high = low / 1.1, high * 1.1
    locator = LogLocator(subs=(1, 2, 5) if high < 300 * low else (1,), numticks=9)
    ticks = [(t, figures(t)) for t in locator.tick_values(low, high) if low <= t <= high]
    return Scale(f"{title} (log scale)", low, high, ticks, log=True)


@lru_cache(maxsize=256)
def days(title: str, first: int, last: int) -> Scale:
    """From one day number to another."""
    low, high = first - (last - first) * 0.02 - 1, last + (last - first) * 0.02 + 1
    epoch = -int(date2num(np.datetime64(0, "D")))
    with warnings.catch_warnings(action="ignore"):
        found = AutoDateLocator(minticks=3, maxticks=8).tick_values(
            *num2date([low - epoch, high - epoch])
        )
    ticks = np.array([t + epoch for t in found if low <= t + epoch <= high], int)
    labels = ticks.astype("datetime64[D]").astype(str).tolist()
    for _ in range(2):
        if all(label.endswith("-01") for label in labels):
            labels = [label[:-3] for label in labels]
    stride = 1 + sum(map(len, labels)) // 42
    return Scale(title, low, high, list(zip(ticks.tolist(), labels, strict=True))[::stride])


def shorten(name: str, most: int = 22) -> str:
    name = "".join(c if c.isprintable() else " " for c in name)
    return name if len(name) <= most else name[: most - 1] + "…"


class Plot:
    def __init__(self, x: Scale, y: Scale, height: int = HEIGHT, key: bool = False) -> None:
        self.x, self.y, self.height = x, y, height
        widest = max((len(label) for _, label in y.ticks), default=0)
        self.left = 8 + 16 * bool(y.title) + max(widest, 3) * _CAPITAL
        self.right, self.bottom, self.top = WIDTH - 14, 38, height - 8 - 16 * key
        self._paths: list[tuple[Path, dict[str, Any]]] = []
        self._texts: list[tuple[float, float, str, dict[str, Any]]] = []
        self._key_at = self.left

        across, up = [t for t, _ in x.ticks], [t for t, _ in y.ticks]
        self.segments(
            [x.low] * len(up) + across,
            up + [y.low] * len(across),
            [x.high] * len(up) + across,
            up + [y.high] * len(across),
            RULE,
            0.8,
        )
        for value, label in x.ticks:
            self._write(self._place(value, y.high)[0, 0], self.bottom - 14, label, "center")
        for value, label in y.ticks:
            self._write(self.left - 5, self._place(x.high, value)[0, 1] - 4, label, "right")
        self._write((self.left + self.right) / 2, 5, x.title, "center")
        self._write(11, (self.bottom + self.top) / 2, y.title, "center", rotation=90)

    def _place(self, x: Any, y: Any) -> Array:
        across = self.left + self.x.fraction(x) * (self.right - self.left)
        up = self.bottom + self.y.fraction(y) * (self.top - self.bottom)
        return np.column_stack([across, up]).round(1)  # Short numbers make a small page.

    def _write(self, x: float, y: float, text: str, align: str, **style: Any) -> None:
        if text:
            self._texts.append((round(x, 1), round(y, 1), text, {"ha": align, **style}))

    def _stroke(
        self, points: Array, starts: Array, colour: str, width: float, **style: Any
    ) -> None:
        if len(points):
            path = Path(points, np.where(starts, Path.MOVETO, Path.LINETO))
            path.should_simplify = False  # It would drop the strokes of no length that make dots.
            self._paths.append(
                (
                    path,
                    {
                        "fill": False,
                        "ec": colour,
                        "lw": width,
                        "capstyle": "round",
                        "joinstyle": "round",
                        **style,
                    },
                )
            )

    def line(
        self, x: Any, y: Any, colour: str = BLUE, width: float = 1.6, dashed: bool = False
    ) -> None:
        """A missing value breaks the line."""
        points = self._place(x, y)
        known = ~np.isnan(points.sum(axis=1))
        starts = np.append(True, ~known[:-1])[known]
        self._stroke(points[known], starts, colour, width, ls=(0, (3, 3)) if dashed else "-")

    def segments(
        self, x0: Any, y0: Any, x1: Any, y1: Any, colour: str, width: float, **style: Any
    ) -> None:
        points = np.hstack([self._place(x0, y0), self._place(x1, y1)])
        points = points[~np.isnan(points).any(axis=1)].reshape(-1, 2)
        self._stroke(points, np.arange(len(points)) % 2 == 0, colour, width, **style)

    def dots(self, x: Any, y: Any, colour: str = BLUE, size: float | None = None) -> None:
        crowd = np.size(x)
        self.segments(x, y, x, y, colour, size or (5 if crowd < 150 else 3.5 if crowd < 800 else 2))

    def area(self, x: Any, y: Any, colour: str = PALE, edge: str = "none") -> None:
        self._paths.append((Path(self._place(x, y)), {"fc": colour, "ec": edge, "lw": 0.6}))

    def band(self, x: Array, low: Array, high: Array) -> None:
        known = np.flatnonzero(~np.isnan(low + high))
        for part in np.split(known, np.flatnonzero(np.diff(known) > 1) + 1):
            if len(part):
                self.area(np.append(x[part], x[part][::-1]), np.append(low[part], high[part][::-1]))

    def level(self, y: float, dashed: bool = False) -> None:
        self.line([self.x.low, self.x.high], [y, y], GREY, 0.9, dashed)

    def label(self, x: float, y: float, text: str) -> None:
        across, up = self._place(x, y)[0]
        self._write(across, up + 3, text, "center", size=FONT - 1)

    def key(self, text: str, colour: str, width: float = 2.0) -> None:
        """One more entry in the row above the chart."""
        x, y = self._key_at, self.height - 9
        self._stroke(np.array([[x, y], [x + 12, y]]), np.array([True, False]), colour, width)
        self._write(x + 19, y - 4, text, "left")
        self._key_at += 32 + len(text) * _CHARACTER

    def svg(self, description: str) -> str:
        buffer = io.StringIO()
        with matplotlib.rc_context(_SETTINGS):
            renderer = RendererSVG(WIDTH, self.height, buffer, metadata={"Date": None})
            for path, style in self._paths:
                PathPatch(path, transform=_POINTS, **style).draw(renderer)
            pen = renderer.new_gc()
            pen.set_foreground(INK)
            for x, y, words, style in self._texts:
                options = {"size": FONT, "rotation_mode": "anchor", "transform": _POINTS, **style}
                text = Text(x, y, words, **options)
                font, angle = text.get_fontproperties(), text.get_rotation()
                # The browser sets the text, so matplotlib's own layout of it is skipped.
                renderer.draw_text(pen, x, self.height - y, words, font, angle, mtext=text)
            renderer.finalize()
        # Ids would repeat across the page, and the page's own style sheet sets the font.
        drawn = "".join(re.findall(r"<path [^>]*/>|<text [^>]*>[^<]*</text>", buffer.getvalue()))
        drawn = re.sub(r"<[^>]*>", _tidy, drawn)
        label = f'role="img" aria-label="{escape(description)}"'
        return f'<svg viewBox="0 0 {WIDTH} {self.height}" {label}>{drawn}</svg>'


def _tidy(tag: re.Match[str]) -> str:
    compact = tag[0].replace(" \nL ", "L").replace(" \nM ", "M").replace(" \n", "")
    return re.sub(r"font-family: [^;\"]*;? ?| transform=\"rotate\(-?0 [^)]*\)\"", "", compact)
