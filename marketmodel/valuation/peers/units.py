"""A peers file's figures in one unit: 21% as 0.21, and $2.1bn beside a debt in millions."""

import re
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from marketmodel.core.arrays import Array
from marketmodel.data.reader.columns import Columns
from marketmodel.data.reader.numbers import by_each_mark
from marketmodel.errors import ConfigError
from marketmodel.valuation.peers.currencies import CURRENCY, in_pence

_POWERS = {
    word: power
    for power, words in {
        3: "k 000 000s ths thousand thousands miles milliers tsd",
        5: "lakh lakhs",
        6: "m mm mn mil mill mio mln mns million millions millones milhões millionen mdp",
        7: "cr crore crores",
        9: "b bn bil bln billion billions md mds mrd mld milliard milliards milliarden bilhões",
        12: "t tn trn trillion trillions",
    }.items()
    for word in words.split()
}
_UNITS = {3: "thousands", 5: "lakhs", 6: "millions", 7: "crores", 9: "billions", 12: "trillions"}
_SPELLINGS = {
    r"(?i)mil(es de)? millones|'?000 ?(mm?|millions?)\b": " bn ",
    r"\b[TkK](?=EUR|USD|CHF|GBP|SEK|DKK|NOK|€)": " k ",  # TEUR is German for thousands.
    r"\bM(?=EUR|USD|CHF|GBP|SEK|DKK|NOK)": " m ",
    r"(?i)\b[ls][/.-]t\b|class \w\b|\bm\.? ?(cap|v)\b": "no unit",
}
_SUFFIXED = re.compile(rf"(?i)(.*\d) ?(x|×|{'|'.join(filter(str.isalpha, _POWERS))})(\)?)")
_ZERO_IF_EMPTY = ("cash", "debt_beta")  # But #REF! or n/a is not known to be 0.
_BLANK = "-–—$€£ "
_MOST_SHARES = 1e12  # A count that its table's unit would take past this has no unit.
_SURELY_PERCENT = 3  # A typical D/E of 3 is 3%, not 300%.


class Figures(NamedTuple):
    values: Array  # NaN where empty or at fault
    faults: dict[int, str]


def scaled(value: float, power: int) -> float:
    """In decimal arithmetic, so that 21.1% is the same number as 0.211."""
    return float(Decimal(repr(float(value))).scaleb(power))


def _read(table: Columns, key: str, rows: list[int]) -> tuple[Figures, Array, dict[int, str]]:
    """The numbers as written, which of them have a % sign, and the suffixes of others."""
    numbers, texts = table.numbers(key), table.text(key)
    values, faults, suffixes = np.full(len(texts), np.nan), {}, {}
    values[rows] = numbers.values[rows]
    for at in (at for at in rows if at in numbers.unreadable):
        match = _SUFFIXED.fullmatch(texts[at])
        point, comma, _ = by_each_mark(match[1] + match[3]) if match else (np.nan, np.nan, False)
        mark = table.spec.decimal or table.cells.mark
        options = {point, comma} - {v for v in (point, comma) if np.isnan(v)}
        if match and options and (len(options) == 1 or mark):
            values[at] = options.pop() if len(options) == 1 else comma if mark == "," else point
            suffixes[at] = match[2].lower()
        else:
            faults[at] = numbers.unreadable[at]
    zero_if_empty = key in _ZERO_IF_EMPTY or key not in table.heading_of  # Or part of a sum.
    for at in rows if zero_if_empty else ():
        if np.isnan(values[at]) and at not in faults and texts[at].strip(_BLANK):
            faults[at] = (
                f'{table.place(at, key)}: "{texts[at]}" is not a number. Fill it in, or empty the '
                "cell for none."
            )
    return Figures(values, faults), numbers.percent, suffixes


def total(parts: list[Figures]) -> Figures:
    """An empty cell counts as 0, unless all are empty."""
    values = np.array([part.values for part in parts])
    faults = {at: fault for part in parts for at, fault in part.faults.items()}
    return Figures(np.where(np.isnan(values).all(axis=0), np.nan, np.nansum(values, 0)), faults)


def plain_numbers(table: Columns, key: str, rows: list[int]) -> Figures:
    figures, signed, suffixes = _read(table, key, rows)
    return _refusing(table, key, figures, [at for at in rows if signed[at] or at in suffixes])


def market_caps(table: Columns, shares: Figures, rows: list[int]) -> Figures:
    """Price times shares, in the unit of the shares."""
    prices, texts = plain_numbers(table, "price", rows), table.text("price")
    values, faults = prices.values * shares.values, prices.faults | shares.faults
    for at in rows:
        pence = in_pence(texts[at]) or in_pence(table.heading_of["price"])
        values[at] = float(f"{values[at] / (100 if pence else 1):.13g}")
        for key, figures in (("price", prices), ("shares", shares)):
            if not figures.values[at] > 0:
                faults.setdefault(at, f"{table.place(at, key)} needs a number above 0.")
    return Figures(values, faults)


def _refusing(table: Columns, key: str, figures: Figures, rows: list[int]) -> Figures:
    for at, text in zip(rows, table.text(key)[rows] if rows else (), strict=True):
        figures.values[at] = np.nan
        figures.faults[at] = f'{table.place(at, key)}: "{text}" should be a plain number.'
    return figures


def fractions(table: Columns, key: str, rows: list[int]) -> Figures:
    """A tax rate, a gearing or a D/E."""
    figures, signed, suffixes = _read(table, key, rows)
    values, faults = _refusing(
        table, key, figures, [a for a, s in suffixes.items() if s in _POWERS]
    )
    bare = ~signed & (np.nan_to_num(values) != 0) & ~np.isin(np.arange(len(values)), [*suffixes])
    ambiguous = np.zeros(len(values), bool)
    if table.positions[key] in table.sheet.percent_columns():  # Such cells hold fractions.
        bare[:] = False
    in_percent = bool(bare.any()) and _bare_in_percent(table, key, rows, abs(values[bare]))
    if key == "tax_rate":
        ambiguous = bare & in_percent & (abs(values) < 1)
    elif not in_percent and signed[rows].any():
        ambiguous = bare
    for at in np.flatnonzero(ambiguous).tolist():
        faults[at] = (
            f"{table.place(at, key)}: {values[at]:g} stands among percentages. Write "
            f"{values[at]:g}% or {values[at] * 100:g}%."
        )
    for at in np.flatnonzero((signed | (bare & in_percent)) & ~np.isnan(values)).tolist():
        values[at] = scaled(values[at], -2)
    return Figures(np.where(ambiguous, np.nan, values), faults)


def _says_percent(heading: str) -> bool:
    return bool(re.search(r"(?i)%|percent|pct", heading))


def _bare_in_percent(table: Columns, key: str, rows: list[int], sizes: Array) -> bool:
    """Under a heading with %, a spreadsheet's cell may hold 21, or 0.21 shown as 21%."""
    if table.spec.percent or not _says_percent(table.heading_of.get(key, key)):
        return table.spec.percent
    if key != "debt_to_equity":  # The others are always below 1.
        return bool(sizes.max() >= 1)
    if np.median(sizes) >= _SURELY_PERCENT:
        return True
    if "tax_rate" in table.heading_of:
        taxes = table.numbers("tax_rate")  # They show which of the two the file does.
        bare = np.nan_to_num(taxes.values[rows][~taxes.percent[rows]])
        if bare.any() and (bare.max() >= 1 or _says_percent(table.heading_of["tax_rate"])):
            return bool(bare.max() >= 1)
    raise ConfigError(
        f'{table.source}: under "{table.heading_of[key]}", {sizes[0]:g} could be {sizes[0]:g}% or '
        f"{sizes[0] * 100:g}%. For the first, set percent = true in the entry for peers; for the "
        "second, take the % out of the heading."
    )


def amounts(
    table: Columns, keys: list[str], rows: list[int]
) -> tuple[dict[str, Figures], str | None]:
    """In the smallest unit that the headings or the cells state, and that unit's name."""
    units = {key: _unit(table.heading_of.get(key, key)) for key in keys}
    stated = set(units.values()) - {None}
    if len(stated) > 1 and None in units.values():
        headings = ", ".join(f'"{table.heading_of.get(key, key)}"' for key in keys)
        raise ConfigError(
            f"{table.source} has amounts in different units: {headings}. Put them in one, and say "
            "so in each heading."
        )
    shared = next(iter(stated), None)
    columns, powers = {}, {}
    for key in keys:
        figures, signed, suffixes = _read(table, key, rows)
        odd = [at for at in rows if signed[at] or suffixes.get(at, "k") not in _POWERS]
        columns[key] = _refusing(table, key, figures, odd)
        sizes, unit = np.nan_to_num(figures.values), units[key] or shared
        if key == "shares" and not units[key] and sizes.max() * 10 ** (unit or 6) >= _MOST_SHARES:
            unit = 0
        for at in np.flatnonzero(sizes).tolist():
            powers[key, at] = _POWERS.get(suffixes.get(at, ""), unit)
    least = min(filter(None, powers.values()), default=0)
    for (key, at), power in powers.items():
        values, faults = columns[key]
        if power is not None:
            values[at] = scaled(values[at], power - least)
        elif any(powers.get((other, at)) for other in keys):
            faults[at] = (
                f"{table.place(at, key)}: {values[at]:g} has no unit, as the row's other amounts "
                f"do. Add one, such as {values[at]:g}m."
            )
    return columns, _UNITS.get(least) if None not in powers.values() else None


def _unit(heading: str) -> int | None:
    """The power of ten that a heading such as "Debt (EUR m)" states."""
    for spelling, meaning in _SPELLINGS.items():
        heading = re.sub(spelling, meaning, heading)
    words = re.findall(r"[^\W\d_]+|(?<!\d)000s?", CURRENCY.sub(" ", heading).lower()[1:])
    return next(filter(None, map(_POWERS.get, reversed(words))), None)
