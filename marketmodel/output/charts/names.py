"""Names short enough for a chart, and still told apart."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import zip_longest

_WORD = re.compile(r"\d+|[^\W\d_]+")
_CONTEXT = 3  # Characters kept before a difference deep inside a word.


def shorten(name: str, most: int = 22) -> str:
    """Both ends are kept, since a share class or a series number comes last."""
    name = "".join(c if c.isprintable() else " " for c in name)
    if len(name) <= most:
        return name
    tail = (most - 1) // 3
    return f"{name[: most - 1 - tail].rstrip()}…{name[len(name) - tail :].lstrip()}"


def short_names(names: Iterable[str], most: int = 22) -> list[str]:
    """Where shortening would make two names the same, each shows where they differ."""
    names = list(names)
    by_label: dict[str, list[str]] = {}
    for name in names:
        by_label.setdefault(shorten(name, most), []).append(name)
    short = {
        name: _distinguished(name, group, most) if len(set(group)) > 1 else label
        for label, group in by_label.items()
        for name in group
    }
    uses, seen = Counter(short.values()), Counter[str]()
    for name, label in short.items():
        if uses[label] > 1:
            seen[label] += 1
            short[name] = f"{shorten(label, most - 4)} ({seen[label]})"
    return [short[name] for name in names]


def _distinguished(name: str, group: list[str], most: int) -> str:
    """The name's opening, then the word at each place where it parts from one of the others."""
    partings = {
        next(at for at, (a, b) in enumerate(zip_longest(name, other)) if a != b)
        for other in group
        if other != name
    }
    words = [word.span() for word in _WORD.finditer(name)]
    starts = sorted(
        {
            next((a for a, b in words if a <= at < b and at - a < 8), at - _CONTEXT)
            for at in partings
        }
    )
    starts = [0, *(start for start in starts if start > 0)]
    room = max((most + 1) // len(starts) - 1, 1)
    text = ""
    for start, following in zip(starts, [*starts[1:], len(name)], strict=True):
        piece = name[start:following]
        text += piece if len(piece) <= room + 1 else piece[:room].rstrip() + "…"
    return shorten(text, most + 1)
