"""One series from the pieces that several tables hold."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from marketmodel.errors import DataError
from marketmodel.records.prices import Panel
from marketmodel.sources.pivot import pivot
from marketmodel.text import listing


def join_namesakes(panels: Sequence[Panel]) -> list[Panel]:
    """Make one series of those that several tables hold, such as one export for each year."""
    counts = Counter(name for panel in panels for name in panel.names)
    pieces: dict[str, list[tuple[Panel, int]]] = {name: [] for name in counts if counts[name] > 1}
    joined = []
    for panel in panels:
        alone = [i for i, name in enumerate(panel.names) if name not in pieces]
        for i, name in enumerate(panel.names):
            if name in pieces:
                pieces[name].append((panel, i))
        if len(alone) == len(panel.names):
            joined.append(panel)
        elif alone:
            names = tuple(panel.names[i] for i in alone)
            origins = tuple(panel.origins[i] for i in alone)
            joined.append(replace(panel, names=names, values=panel.values[alone], origins=origins))
    together: dict[tuple[int, ...], list[str]] = {}
    for name, parts in pieces.items():
        together.setdefault(tuple(id(panel) for panel, _ in parts), []).append(name)
    return joined + [_join({name: pieces[name] for name in names}) for names in together.values()]


def _join(pieces: dict[str, list[tuple[Panel, int]]]) -> Panel:
    """Join series that come from the same set of tables."""
    names = tuple(pieces)
    panels = [panel for panel, _ in pieces[names[0]]]
    origins = []
    for name, parts in pieces.items():
        each = [panel.origins[i] for panel, i in parts]
        sources = listing(list(dict.fromkeys(origin.source for origin in each)), 3)
        kinds = {
            (p.holds, p.dated, o.percent, o.currency, o.adjusted)
            for p, o in zip(panels, each, strict=True)
        }
        if len(kinds) > 1:
            raise DataError(
                f"{sources} each hold a series called {name}, but differ in holds, percent, "
                "adjusted, dated or currency. Give one of them another name, or the same settings."
            )
        origins.append(each[0]._replace(source=sources, rows=sum(origin.rows for origin in each)))
    calendar, slots = np.unique(np.concatenate([p.dates for p in panels]), return_inverse=True)
    values = np.array(
        [np.concatenate([p.values[i] for p, i in parts]) for parts in pieces.values()]
    )
    table, clashes = pivot(names, calendar, np.arange(len(names))[:, None], slots, values)
    return replace(
        panels[0],
        names=names,
        dates=calendar,
        values=table,
        origins=tuple(origins),
        clashes=sum((panel.clashes for panel in panels), clashes),
        unreadable={name: why for panel in panels for name, why in panel.unreadable.items()},
        notes=sum((panel.notes for panel in panels), ()),
    )
