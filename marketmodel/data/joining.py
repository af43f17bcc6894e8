"""One series from the pieces that several tables hold, such as one export for each year."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from marketmodel.core.arrays import Array
from marketmodel.core.text import listing
from marketmodel.data.pivot import pivot
from marketmodel.data.prices import Halts, Origin, Panel, merged, series_names
from marketmodel.errors import DataError

_FEWEST_SHARED = 3  # Dates that can show a factor to be common.
_HALF_A_CENT, _DRIFT, _MOST_ROUNDING = 0.0051, 2e-4, 0.01
Piece = tuple[Panel, int]


def join_namesakes(panels: Sequence[Panel]) -> list[Panel]:
    # Only a whole series shows every change of currency: one may fall between two files.
    return list(map(_levelled, _joined(panels)))


def _joined(panels: Sequence[Panel]) -> list[Panel]:
    counts = Counter(series_names(panels))
    pieces: dict[str, list[Piece]] = defaultdict(list)
    joined = []
    for panel in panels:
        alone = []
        for row, name in enumerate(panel.names):
            if counts[name] > 1:
                pieces[name].append((panel, row))
            else:
                alone.append(row)
        if len(alone) == len(panel.names):
            joined.append(panel)
        elif alone:
            names = tuple(panel.names[row] for row in alone)
            origins = tuple(panel.origins[row] for row in alone)
            joined.append(replace(panel, names=names, values=panel.values[alone], origins=origins))
    by_tables: dict[tuple[int, ...], dict[str, list[Piece]]] = defaultdict(dict)
    for name, parts in pieces.items():
        by_tables[tuple(id(panel) for panel, _ in parts)][name] = parts
    return joined + list(map(_join, by_tables.values()))


def _join(pieces: dict[str, list[Piece]]) -> Panel:
    """Join series that come from the same set of tables."""
    names = tuple(pieces)
    panels = [panel for panel, _ in pieces[names[0]]]
    calendar, slots = np.unique(np.concatenate([p.dates for p in panels]), return_inverse=True)
    piece_slots = np.split(slots, np.cumsum([len(panel.dates) for panel in panels])[:-1])
    origins, values, rescaled = {}, [], []
    for name, parts in pieces.items():
        origin, own = _origin(name, parts), [panel.values[i].copy() for panel, i in parts]
        if origin.has_factor_already:  # What one file shows holds for those that cannot show it.
            own = [v / p.origins[i].flat_factor for v, (p, i) in zip(own, parts, strict=True)]
        if panels[0].holds == "prices":
            seams, is_rescaled = _chain(own, piece_slots, len(calendar))
            origin = origin._replace(seams=tuple(calendar[seams].astype(str).tolist()))
            rescaled += [name] if is_rescaled else []
        origins[name] = origin
        values.append(np.concatenate(own))
    table, clashes = pivot(names, calendar, np.arange(len(names))[:, None], slots, np.array(values))
    panel = merged(panels, calendar, table, origins)
    note = (
        f"The files of {listing(rescaled)} differ by one factor where they overlap, as downloads "
        "from different days do. They are chained on the scale of the latest."
    )
    notes = (note, *panel.notes) if rescaled else panel.notes
    return replace(panel, clashes=clashes + panel.clashes, notes=notes)


def _origin(name: str, parts: list[Piece]) -> Origin:
    each = [panel.origins[i] for panel, i in parts]
    sources = listing(list(dict.fromkeys(origin.source for origin in each)), 3)
    kinds = {
        (panel.holds, panel.dated, origin.percent, origin.currency, origin.adjusted)
        for (panel, _), origin in zip(parts, each, strict=True)
    }
    if len(kinds) > 1:
        raise DataError(
            f"{sources} each hold a series called {name}, but differ in holds, percent, "
            "adjusted, dated or currency. Give one of them another name, or the same settings."
        )
    aliases = tuple(dict.fromkeys(alias for origin in each for alias in origin.aliases))
    spells = sorted(spell for origin in each for spell in origin.currencies)
    halts = [origin.halts for origin in each if origin.halts]
    restarts = sorted(day for own in halts for day in own.restarts)
    return each[0]._replace(
        source=sources,
        rows=sum(origin.rows for origin in each),
        aliases=aliases,
        evidence=tuple(own for origin in each for own in origin.evidence),
        halts=Halts(all(own.are_known for own in halts), tuple(restarts)) if halts else None,
        currencies=tuple(next(run) for _, run in groupby(spells, lambda spell: spell[1])),
        has_factor_already=any(origin.has_factor_already for origin in each),
    )


def _chain(prices: list[Array], piece_slots: list[Array], days: int) -> tuple[list[int], bool]:
    """Put earlier pieces on the scale of later ones, in place, where an overlap shows the factor.

    Returns the slots at which a piece starts with no overlap, and whether any was rescaled.
    """
    known, seams, rescaled = np.full(days, np.nan), [], False
    held = [
        (own, slots, slots[~np.isnan(own)]) for own, slots in zip(prices, piece_slots, strict=True)
    ]
    for own, slots, used in sorted((h for h in held if len(h[2])), key=lambda h: -h[2][-1]):
        shared = np.flatnonzero((own > 0) & (known[slots] > 0))
        later = np.flatnonzero(~np.isnan(known))
        if len(later) and not len(shared):
            seams += later[later > used[-1]][:1].tolist()
        elif factor := _common_factor(own[shared], known[slots[shared]]):
            own *= factor
            own[shared] = np.nan
            rescaled |= abs(factor - 1) > _DRIFT
        known[slots] = np.where(np.isnan(known[slots]), own, known[slots])
    return seams, rescaled


def _common_factor(old: Array, new: Array) -> float | None:
    """The one ratio that the shared prices have, within rounding, if they have one."""
    if len(old) > _FEWEST_SHARED:  # The older download's last price may be from during that day.
        old, new = old[:-1], new[:-1]
    if not len(old):
        return None
    factor = float(np.median(new / old)) if len(old) >= _FEWEST_SHARED else 1.0
    rounding = np.minimum(_HALF_A_CENT * (1 + factor) / new, _MOST_ROUNDING) + _DRIFT
    return factor if (abs(old * factor / new - 1) <= rounding).all() else None


def _levelled(panel: Panel) -> Panel:
    """Without the jump where a series changes currency, as Compustat's do when a listing moves.

    Preparation leaves out the return across it. If the entry states one of the currencies, only
    the values in that one are kept.
    """
    rows = [row for row, origin in enumerate(panel.origins) if len(origin.currencies) > 1]
    if not rows:
        return panel
    values, notes = panel.values.copy(), []
    for row in rows:
        origin, own = panel.origins[row], values[row]
        days, codes = zip(*origin.currencies, strict=True)
        spells = np.split(own, panel.dates.searchsorted(np.array(days[1:], "datetime64[D]")))
        changes = listing([f"to {code} on {day}" for day, code in origin.currencies[1:]], 4)
        note = f"{origin.source}: {panel.names[row]} changes from {codes[0]} {changes}."
        if (stated := (origin.currency or "").upper()) in codes:
            for spell, code in zip(spells, codes, strict=True):
                if code != stated:
                    spell[:] = np.nan
            notes.append(f"{note} Only its values in {stated}, the entry's currency, are used.")
            continue
        priced = [spell for spell in spells if panel.holds == "prices" and (spell > 0).any()]
        for later, earlier in zip(priced[::-1], priced[-2::-1], strict=False):
            earlier *= later[later > 0][0] / earlier[earlier > 0][-1]
        notes.append(
            f"{note} A return across a change is left out, and the others are in the currency of "
            "their time."
        )
    return replace(panel, values=values, notes=(*panel.notes, *notes))
