"""Numbers as people write them. The decimal mark is decided for a column, never for a cell."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import copysign, log10, nan

import numpy as np
import pandas as pd

from marketmodel.core.arrays import Array
from marketmodel.data.reader.vocabulary import is_missing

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
_SHAPE = bytes.maketrans(b"23456789", b"11111111")
_NOT_DIGITS = bytes(set(range(1, 256)) - set(b"0123456789"))
_NOT_BY_SHAPE = re.compile(r"(?i)\d[.,]?e[-+]?\d|inf")
_TYPOGRAPHY = str.maketrans("−–’", "--'", "\u200b\u200e\u200f")


def by_each_mark(cell: str) -> tuple[float, float, bool]:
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
    point, comma, _ = by_each_mark(cell)
    return point == point or comma == comma


def evident_mark(cells: Iterable[str]) -> str | None:
    """The decimal mark, if some cells can be read in only one way and they all agree."""
    values = (by_each_mark(cell)[:2] for cell in cells)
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
    mark: str | None
    """The decimal mark, unless the columns differ or none shows it."""


def parse(cells: Array, decimal: str | None, likely: str | None, missing: Sequence[str]) -> Parsed:
    """Read (columns, rows) cells, each text or already a number.

    `decimal` is the user's word on the mark, and `likely` what the file's other columns show.
    """
    flat: Array = cells.ravel()
    is_empty = pd.isna(flat)
    is_text = ~is_empty
    point: Array = np.full(len(flat), nan)
    if pd.api.types.infer_dtype(flat, skipna=True) != "string":
        is_typed = np.array(
            [isinstance(c, int | float) and type(c) is not bool for c in flat], bool
        )
        point[is_typed], is_text = flat[is_typed], is_text & ~is_typed
        flat = np.array(list(map(str, np.where(is_text, flat, ""))), object)
    comma, percent = point.copy(), np.zeros(len(flat), bool)
    if is_text.any():
        read = _read_texts(flat[is_text].tolist(), missing)
        point[is_text], comma[is_text], percent[is_text], is_empty[is_text] = read
    point, comma = point.reshape(cells.shape), comma.reshape(cells.shape)
    undecided, mark = np.zeros(cells.shape, bool), decimal
    if decimal:
        values = comma if decimal == "," else point
    else:
        votes = (np.isnan(point).sum(axis=1) - np.isnan(comma).sum(axis=1))[:, None]
        shown = {likely, "," if (votes > 0).any() else None, "." if (votes < 0).any() else None}
        mark = next(iter(marks)) if len(marks := shown - {None}) == 1 else None
        values = np.where((votes > 0) | ((votes == 0) & (mark == ",")), comma, point)
        if mark is None:
            undecided = (votes == 0) & (point != comma) & ~np.isnan(point) & ~np.isnan(comma)
            # Until the caller rules otherwise, an undecided cell's mark is a decimal one.
            values = np.where(undecided & (abs(comma) < abs(point)), comma, values)
    unreadable = np.isnan(values) & ~is_empty.reshape(cells.shape)
    return Parsed(values, unreadable, percent.reshape(cells.shape), undecided, mark)


def _read_texts(texts: list[str], missing: Sequence[str]) -> Array:
    """(4, texts): `by_each_mark`, and whether the cell is empty.

    $1,250.50 and $3,490.70 have one shape, which says how both scale their digits.
    """
    joined = "\0".join(texts).encode(errors="replace")
    if joined.count(b"\0") >= len(texts):
        return _read_texts([text.replace("\0", "?") for text in texts], missing)
    codes, shapes = pd.factorize(np.array(joined.translate(_SHAPE).split(b"\0"), object))
    table = np.array([_scales(shape.decode(), missing) for shape in shapes]).T[:, codes]
    digits = b"0" + joined.translate(None, _NOT_DIGITS).replace(b"\0", b" 0")
    table[:2] = np.fromstring(digits, np.int64, sep=" ") / table[:2]
    for at in np.flatnonzero(table[4]):
        table[:3, at] = by_each_mark(texts[at])
    return table[:4]


def _scales(shape: str, missing: Sequence[str]) -> tuple[float, float, bool, bool, bool]:
    """What each mark divides the digits by; percent; empty; whether that will not do."""
    point, comma, percent = by_each_mark(shape)
    digits = float("0" + re.sub("[^01]", "", shape))
    irregular = digits > 1e18 or bool(_NOT_BY_SHAPE.search(shape))
    irregular |= any(sign.isnumeric() for sign in shape if not sign.isascii())

    def scale(value: float) -> float:
        if irregular or value != value:
            return nan
        return copysign(10.0 ** round(log10(digits / abs(value))) if value else 1.0, value)

    return (
        scale(point),
        scale(comma),
        percent,
        is_missing(shape) or shape.strip() in missing,
        irregular,
    )
