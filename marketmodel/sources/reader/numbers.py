"""Numbers as people write them. The decimal mark is decided for a column, never for a cell."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from math import nan

import numpy as np
import pandas as pd

from marketmodel.arrays import Array
from marketmodel.sources.reader.vocabulary import is_missing

MARKS = (".", ",")
# Not any three capitals: HAM1 and DAX 40 are names.
_CODES = "USD|EUR|GB[PXp]|JPY|CHF|CAD|AUD|NZD|MXN|BRL|INR|CNY|HKD|SGD|KRW|ZAR|SEK|NOK|DKK|PLN"
_CURRENCY = rf"(?:[A-Z]{{0,3}}[$€£¥₹₩₽₺₪]|{_CODES}|Rs\.?|kr\.?|zł)"
_DRESSED = re.compile(
    rf"([-+(]?) ?{_CURRENCY}? ?([-+(]?)([.,]?\d(?:[\d.,' ]*\d)?[.,]?(?:[eE][-+]?\d+)?)"
    rf" ?(%?)(\)?) ?{_CURRENCY}?([-)]?)"
)
_POINT, _COMMA = (
    re.compile(
        # Groups of two are India's lakhs and crores.
        rf"(?:\d*|[1-9]\d{{0,2}}(?:[{group}' ]\d{{2,3}})*[{group}' ]\d{{3}})"
        rf"(?:[{mark}]\d*)?(?:[eE][-+]?\d+)?"
    )
    for mark, group in (MARKS, MARKS[::-1])
)
_AS_POINT, _AS_COMMA = str.maketrans("", "", ",' "), str.maketrans(",", ".", ".' ")
_SIGNS = {"": 1, "+": 1, "-": -1, "()": -1}
_INFINITY = re.compile(r"[-+]?inf(inity)?", re.IGNORECASE)
_TYPOGRAPHY = str.maketrans("−–’", "--'")


def readings(cell: str) -> tuple[float, float, bool]:
    """The value with a decimal point and with a decimal comma, and whether it has a % sign."""
    text = cell if cell.isascii() else unicodedata.normalize("NFKC", cell).translate(_TYPOGRAPHY)
    if not (match := _DRESSED.fullmatch(text := text.strip().lstrip("'"))):
        value = float(text) if _INFINITY.fullmatch(text) else nan
        return value, value, False
    opening, sign, digits, percent, bracket, closing = match.groups()
    if (direction := _SIGNS.get(opening + sign + bracket + closing)) is None:
        return nan, nan, False
    point = float(digits.translate(_AS_POINT)) if _POINT.fullmatch(digits) else nan
    comma = float(digits.translate(_AS_COMMA)) if _COMMA.fullmatch(digits) else nan
    return direction * point, direction * comma, bool(percent)


def is_number(cell: str) -> bool:
    point, comma, _ = readings(cell)
    return point == point or comma == comma


def evident_mark(cells: Iterable[str]) -> str | None:
    """The decimal mark, if some cells can be read in only one way and they all agree."""
    values = (readings(cell)[:2] for cell in cells)
    marks = {
        MARKS[point != point] for point, comma in values if (point == point) != (comma == comma)
    }
    return marks.pop() if len(marks) == 1 else None


@dataclass(frozen=True)
class Parsed:
    values: Array  # (columns, rows), as written: "5%" is 5
    unreadable: Array  # (columns, rows)
    percent: Array  # (columns, rows) cells with a % sign
    undecided: Array  # (columns, rows) cells such as 1.234 that nothing in the file explains


def parse(cells: Array, mark: str | None) -> Parsed:
    """Read (columns, rows) cells, each text or already a number."""
    codes, distinct = pd.factorize(cells.ravel(), use_na_sentinel=False)
    table = np.array([_read_cell(cell) for cell in distinct], float).reshape(-1, 4)
    point, comma, percent, missing = (column[codes].reshape(cells.shape) for column in table.T)
    undecided = np.zeros(cells.shape, bool)
    if mark is None:
        point_votes = (np.isnan(comma) & ~np.isnan(point)).sum(axis=1)
        comma_votes = (np.isnan(point) & ~np.isnan(comma)).sum(axis=1)
        silent = point_votes + comma_votes == 0
        use_comma = np.where(silent, comma_votes.any(), comma_votes > point_votes)
        if point_votes.any() == comma_votes.any():
            undecided = silent[:, None] & (point != comma) & ~np.isnan(point)
        # Until the caller rules otherwise, an undecided cell's mark is a decimal one.
        values = np.where(use_comma[:, None], comma, point)
        values = np.where(undecided, np.where(abs(point) < abs(comma), point, comma), values)
    else:
        values = comma if mark == "," else point
    return Parsed(values, np.isnan(values) & (missing == 0), percent == 1, undecided)


def _read_cell(cell: object) -> tuple[float, float, bool, bool]:
    if isinstance(cell, int | float) and not isinstance(cell, bool):
        return cell, cell, False, cell != cell
    point, comma, percent = readings(text := str(cell))
    return point, comma, percent, point != point and is_missing(text)
