"""Paths and text, drawn by matplotlib's SVG renderer in colours that follow the reader's theme.

A report can hold hundreds of charts, so no artist is built for each path or label.
"""

import colorsys
import io
import re
import threading
from collections.abc import Iterable
from functools import cache, lru_cache
from html import escape
from typing import Any, NamedTuple

import matplotlib
from matplotlib.backend_bases import GraphicsContextBase
from matplotlib.backends.backend_svg import RendererSVG
from matplotlib.colors import to_hex, to_rgb, to_rgba
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.transforms import IdentityTransform

INK = "#39424e"
_ONE_AT_A_TIME = threading.Lock()  # Labels share their Text objects and one of rcParams.
_POINTS = IdentityTransform()
_ELEMENT = re.compile(r'(<(?:path|text) (?:d="[^"]*" )?)style="([^"]*)"([^>]*)>([^<]*</text>)?')
_UNTURNED = re.compile(r' transform="rotate\(-?0 [^)]*\)"')
_NO_METADATA = dict.fromkeys(("Creator", "Date", "Format", "Type"))


class Pen(NamedTuple):
    colour: str
    width: float
    fill: str = "none"
    dashed: bool = False
    capstyle: Any = "round"
    alpha: float | None = None


class Label(NamedTuple):
    x: float
    y: float
    words: str
    align: str
    size: float
    rotation: float = 0


def on_dark(colour: str) -> str:
    """The same hue, standing out from a dark page as this one does from white."""
    hue, lightness, saturation = colorsys.rgb_to_hls(*to_rgb(colour))
    return to_hex(colorsys.hls_to_rgb(hue, 0.1 + 0.87 * (1 - lightness) ** 0.8, saturation))


def _themed(paint: str, colour: str) -> str:
    """A browser that does not know light-dark() keeps the plain colour before it."""
    return f"{paint}:{colour};{paint}:light-dark({colour},{on_dark(colour)})"


@lru_cache(maxsize=1024)
def _restyled(style: str) -> str:
    """In both themes' colours, and without the font, which the page sets."""
    style = re.sub(r"font-family: [^;]*;? ?", "", style)
    style = re.sub(r"font: [^;]*?([\d.]+px)[^;]*", r"font-size: \1", style)  # Before version 3.10.
    style = re.sub(r"(fill|stroke): (#\w{6})", lambda found: _themed(*found.groups()), style)
    return style.replace(": ", ":").replace("; ", ";")


@lru_cache(maxsize=1024)
def _context(pen: Pen) -> tuple[GraphicsContextBase, Any]:
    context = GraphicsContextBase()
    context.set_foreground(pen.colour)
    context.set_linewidth(0 if pen.colour == "none" else pen.width)
    context.set_capstyle(pen.capstyle)
    if pen.alpha is not None:
        context.set_alpha(pen.alpha)
    if pen.dashed:
        context.set_dashes(0, [3 * pen.width] * 2)
    return context, None if pen.fill == "none" else to_rgba(pen.fill)


@cache
def _text(align: str, size: float) -> Text:
    return Text(
        ha=align, size=size, family="DejaVu Sans", rotation_mode="anchor", transform=_POINTS
    )


def drawn(
    width: int,
    height: int,
    paths: Iterable[tuple[Path, Pen]],
    labels: Iterable[Label],
    description: str,
) -> str:
    """An inline SVG. Positions are in points from the bottom left."""
    buffer = io.StringIO()
    renderer = RendererSVG(width, height, buffer, metadata=_NO_METADATA)
    for path, pen in paths:
        path.should_simplify = False  # It would drop the strokes of no length that make dots.
        context, fill = _context(pen)
        renderer.draw_path(context, path, _POINTS, fill)
    with _ONE_AT_A_TIME:
        _letter(renderer, labels)
    elements = "".join(
        f'{_compact(start)}style="{_restyled(style)}"{_compact(end)}>{words}'
        for start, style, end, words in _ELEMENT.findall(buffer.getvalue())
    )
    ink = _restyled(f"fill: {INK}")
    label = f'role="img" aria-label="{escape(description)}" style="{ink}"'
    return f'<svg viewBox="0 0 {width} {height}" {label}>{elements}</svg>'


def _letter(renderer: RendererSVG, labels: Iterable[Label]) -> None:
    black = _context(Pen("#000000", 0))[0]  # Which is left unsaid, so the text inherits its ink.
    # rc_context would copy every setting, which takes longer than drawing all the labels.
    before, matplotlib.rcParams["svg.fonttype"] = matplotlib.rcParams["svg.fonttype"], "none"
    try:
        for x, y, words, align, size, angle in labels:
            text = _text(align, size)
            text.set_position((x, y))
            # The browser sets the text, so matplotlib's own layout of it is skipped.
            font = text.get_fontproperties()
            renderer.draw_text(black, x, renderer.height - y, words, font, angle, mtext=text)
    finally:
        matplotlib.rcParams["svg.fonttype"] = before


def _compact(attributes: str) -> str:
    return _UNTURNED.sub("", attributes.replace(" \nL ", "L").replace(" \nM ", "M")).replace(
        " \n", ""
    )
