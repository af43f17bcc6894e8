"""Dates as people write them. The order of day, month and year is decided for a whole column."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import cache, lru_cache

import numpy as np

from marketmodel.config.files import File
from marketmodel.core.arrays import Array
from marketmodel.core.text import counted
from marketmodel.data.reader.numbers import is_number
from marketmodel.data.reader.vocabulary import plain

_ORDERS = ("dmy", "mdy", "ymd")
_LANGUAGES = ("en", "es", "de", "fr", "pt", "it", "nl")
# The time and its offset are dropped, so the date stays the local one.
_TIME = re.compile(r"[t ,]+\d\d?:\d\d.*$")
_ISO_COLUMN = re.compile(r"(?:[12]\d{3}-\d\d-\d\d(?:[T ]\d\d:\d\d[^\n]*)?\n)+")
_FILLER = frozenset(map(plain, ["de", "del", "of", "st", "nd", "rd", "th", "er", *"m年月日년월일"]))
_EXCEL_EPOCH = date(1899, 12, 30)
_ZERO = re.compile(r"[0:]+|(1899-12-3[01]|1900-01-00|(0?[01]\W){2}(19)?00)( [0:]+)?")
_CONVERTED = re.compile(r"\s*(\d{4}-|\d{5}$)")  # As a spreadsheet's own dates come.
_SERIALS = range(10_000, 73_051)  # 1927 to 2099
_PLAIN_NUMBER = re.compile(r"-?\d*\.?\d*")  # A quick way past most cells.
_CLEARLY_ROUGHER = 3  # Times the most even order of a column.
_HALF_SWAPPED = (
    "the dates are in two formats and out of order, so a spreadsheet may have swapped some days "
    "and months. Export the file again, or write them all like 2020-01-31"
)
_FEWEST_SWAPS = 4  # With fewer, a list in two spellings may look half swapped by chance.
_NONE = (None, None, None)
_EPOCH_FORMAT = "%s"
_EPOCH = re.compile(r"-?(\d{9,10}|\d{12,13}|\d{16}|\d{19})(\.0*)?")
_WHOLE = re.compile(r"-?\d{1,19}(\.0*)?")
_UTC = re.compile(r"[12]\d{3}-\d\d-\d\d[T ]\d\d:\d\d[\d:.]* ?(Z|UTC|\+00:?00)")
_LATEST = 1e10  # Seconds. A larger number counts thousandths of them, or finer still.
# Hours. A day in Sydney or Tokyo starts on the eve in UTC, and New York's evening is its morrow.
_OFFSETS = (13, -8)
DayByOrder = tuple[date | None, ...]


@dataclass(frozen=True)
class Dates:
    days: Array  # datetime64[D], NaT where the text is not a date
    fault: str | None = None
    """Why the column cannot be trusted as read."""
    repair: str | None = None
    """What was put right."""
    order: str | None = None
    """Of day, month and year, where that matters."""


def is_date(cell: str, pattern: str | None = None) -> bool:
    if pattern and pattern != _EPOCH_FORMAT:
        return _by_pattern(cell, pattern) is not None
    return any(by_each_order(cell)) or _is_epoch(cell)


def is_zero(cell: str) -> bool:
    """What a spreadsheet shows for a formula that looks up an empty cell as a date."""
    return bool(_ZERO.fullmatch(cell))


def is_written(cell: str) -> bool:
    """A date that could not be a number."""
    return not (_PLAIN_NUMBER.fullmatch(cell) or is_number(cell)) and any(by_each_order(cell))


def parse(texts: Sequence[str], spec: File) -> Dates:
    """Read a column's distinct cells, given in the order in which they first appear."""
    order, pattern = spec.date_order, spec.date_format
    if pattern and pattern != _EPOCH_FORMAT:
        if pattern == "%Y.%m" and any(".0" in text for text in texts):
            texts = [text.ljust(7, "0") for text in texts]  # As a number, October lost its zero.
        return Dates(np.array([_by_pattern(text, pattern) for text in texts], "datetime64[D]"))
    texts = _as_local_dates(texts, is_stated=bool(pattern))
    texts = ["" if is_zero(text) else text for text in texts]
    if (days := iso_days(texts)) is not None:
        return Dates(days)
    ordinals = [[day.toordinal() if day else 0 for day in by_each_order(text)] for text in texts]
    table = np.array(ordinals, int).reshape(-1, 3).T
    options = dict(zip(_ORDERS, table, strict=True))
    best = _plausible({order: options[order]} if order else options)
    name, chosen = next(iter(best.items()))
    days = np.where(chosen > 0, np.datetime64("0000-12-31") + chosen, np.datetime64("NaT", "D"))
    if len(best) > 1:
        at = np.flatnonzero(np.ptp(list(best.values()), axis=0))[0]
        ways = " or ".join(
            f'date_order = "{name}" for {date.fromordinal(option[at])}'
            for name, option in best.items()
            if option[at]
        )
        return Dates(days, f'"{texts[at]}" and the other dates can be read two ways. Set {ways}')
    if (swapped := _unswapped(texts, days)) is not None:
        if not _in_order(swapped):
            return Dates(days, _HALF_SWAPPED)
        repair = (
            f"a spreadsheet had swapped day and month in {counted(_changed(days, swapped), 'date')}"
            ". They were swapped back, which alone keeps the rows in order"
        )
        return Dates(swapped, repair=repair, order=name)
    return Dates(days, order=name if (table[0] != table[1]).any() or name == "ymd" else None)


def iso_days(texts: Sequence[str]) -> Array | None:
    """None unless every text is a real date like 2020-01-31. A time after it is dropped."""
    if _ISO_COLUMN.fullmatch("\n".join(texts) + "\n"):
        with suppress(ValueError):
            return np.array(texts, "U10").astype("datetime64[D]")
    return None


def _unswapped(texts: Sequence[str], days: Array) -> Array | None:
    """A spreadsheet in the wrong locale converts the dates it can, swapped, and leaves the rest.

    The days with that undone, where it can be; None if they are in order, or all spelt one way.
    """
    known = ~np.isnat(days)
    converted = known & [bool(_CONVERTED.match(text)) for text in texts]
    if not 0 < converted.sum() < known.sum() or _in_order(days):
        return None
    swapped, own = days.copy(), days[converted].tolist()
    if all(day.day <= 12 for day in own):
        swapped[converted] = [date(day.year, day.day, day.month) for day in own]
    return swapped


def _changed(days: Array, swapped: Array) -> int:
    return int(np.count_nonzero(days.view(np.int64) != swapped.view(np.int64)))


def parse_scattered(
    texts: Sequence[str], spec: File, as_written: bool = False
) -> tuple[Array, dict[int, str]]:
    """Whole dates whose order and spacing say nothing, and the fault of each that is not read."""
    uses = Counter(texts)  # A long list has few distinct dates.
    every = {text: dict(zip(_ORDERS, by_each_order(text), strict=True)) for text in uses}
    counts = {name: sum(n for text, n in uses.items() if every[text][name]) for name in _ORDERS}
    likeliest = [name for name in _ORDERS if counts[name] == max(counts.values())]
    orders = [spec.date_order] if spec.date_order else likeliest
    distinct, fault_of = np.full(len(uses), "NaT", "datetime64[D]"), {}
    stated = parse(list(uses), spec).days if spec.date_format else None
    for at, (text, ways) in enumerate(every.items()):
        options = {day: name for name in orders[::-1] if (day := ways[name])}
        if stated is not None:
            distinct[at] = stated[at]
        elif len(options) > 1:
            choices = (f'date_order = "{name}" for {day}' for day, name in options.items())
            fault_of[text] = f'"{text}" can be read two ways. Set {" or ".join(choices)}'
        elif options and _names_a_day(text):
            distinct[at] = next(iter(options))
        if text and np.isnat(distinct[at]) and text not in fault_of:
            fault_of[text] = f'cannot read "{text[:60]}" as a date. Write it like 2020-01-31'
    position = {text: at for at, text in enumerate(uses)}
    days = distinct[[position[text] for text in texts]]
    faults = {at: fault_of[text] for at, text in enumerate(texts) if text in fault_of}
    swapped = None if as_written else _unswapped(texts, days)
    left = zip(texts, days.tolist(), strict=True)
    are_left_late = all(day.day > 12 for text, day in left if day and not _CONVERTED.match(text))
    if swapped is not None and are_left_late and _changed(days, swapped) >= _FEWEST_SWAPS:
        if _in_order(swapped):
            return swapped, faults
        for at in np.flatnonzero(days.view(np.int64) != swapped.view(np.int64)).tolist():
            days[at], faults[at] = np.datetime64("NaT"), _HALF_SWAPPED
    return days, faults


def _names_a_day(text: str) -> bool:
    text = _TIME.sub("", text.casefold())
    digits = re.findall(r"\d+", text)
    return len(digits[0]) in (5, 8) or len(digits) + bool(re.search(r"[^\W\d]{3}", text)) > 2


def _by_pattern(cell: str, pattern: str) -> date | None:
    """A month or a year alone is its last day."""
    try:
        moment = datetime.strptime(cell, pattern)
    except ValueError:
        return None
    year = f"{moment.year % 100:02}" if "%y" in pattern else str(moment.year)
    month = moment.month if re.search("%[mbBj]", pattern) else 12
    return _day(year, month, str(moment.day) if re.search("%[dj]", pattern) else None)


def _plausible(options: dict[str, Array]) -> dict[str, Array]:
    """The distinct orders that explain most cells, then keep row order, then space evenly."""
    most = max(np.count_nonzero(days) for days in options.values())
    best: dict[str, Array] = {}
    for name, days in options.items():
        if np.count_nonzero(days) == most and not any((days == d).all() for d in best.values()):
            best[name] = days
    if len(best) == 1:
        return best
    best = {name: days for name, days in best.items() if _in_order(days[days > 0])} or best
    roughness = {name: _roughness(days[days > 0]) for name, days in best.items()}
    return {
        name: best[name]
        for name in best
        if roughness[name] < _CLEARLY_ROUGHER * min(roughness.values())
    }


def _in_order(days: Array) -> bool:
    steps = np.diff(days[days == days].astype(np.int64))  # NaT is not equal to itself.
    return bool((steps >= 0).all() or (steps <= 0).all())


def _roughness(days: Array) -> float:
    """About 1 for evenly spaced dates, and about 30 for months misread as days."""
    gaps = np.diff(np.unique(days))
    return float(max(gaps.mean() / np.percentile(gaps, 25), 1.0)) if len(gaps) else 1.0


@lru_cache(maxsize=1 << 16)
def by_each_order(cell: str) -> DayByOrder:
    """The date under each of _ORDERS. A month alone is its last day."""
    if len(cell) > 60:
        return _NONE
    text = _TIME.sub("", unicodedata.normalize("NFKC", cell).casefold().strip().lstrip("'"))
    if re.match(r"\d+\.0-", text):  # Columns of year and month, saved as decimals.
        text = text.replace(".0", "")
    if whole := re.fullmatch(r"(\d{5,8})(?:[.,](\d+))?", text):
        return (_from_number(whole[1], whole[2] or ""),) * 3
    digits = re.findall(r"\d+", text)
    words = [plain(word) for word in re.findall(r"[^\W\d_]+", text)]
    words = [word for word in words if word not in _FILLER]
    if not 0 < len(digits) <= 3 or (re.search(r"^[-+($€£]|%|\d,\d", text) and not words):
        return _NONE
    if words:
        if max(map(len, words)) < 3:  # Not worth loading the month names for.
            return _NONE
        months, weekdays = _calendar_words()
        named = [months[word] for word in words if word in months]
        are_known = all(word in months or word in weekdays for word in words)
        return _with_month(named[-1], digits) if named and are_known and len(digits) < 3 else _NONE
    if len(digits) == 3:
        a, b, c = digits
        if len(a) == 4:
            return (_day(a, b, c),) * 3
        return _day(c, b, a), _day(c, a, b), _day(a, b, c)
    if len(digits) == 2 and 4 in map(len, digits):
        year, month = digits if len(digits[0]) == 4 else digits[::-1]
        if re.fullmatch(r"\d{4}\.1", text):  # As a number, October lost its zero.
            month = "10"
        if "." not in text or len(month) == 2:
            return (_day(year, month, None),) * 3
    return _NONE


def _with_month(month: int, digits: list[str]) -> DayByOrder:
    if len(digits) == 1:
        return (_day(digits[0], month, None),) * 3
    one, other = digits
    year_last, year_first = _day(other, month, one), _day(one, month, other)
    if 4 in (len(one), len(other)):
        return (year_last or year_first,) * 3
    return year_last, year_last, year_first


def _from_number(digits: str, fraction: str) -> date | None:
    if len(digits) == 5:
        return _EXCEL_EPOCH + timedelta(int(digits)) if int(digits) in _SERIALS else None
    if fraction.strip("0") or len(digits) == 7:
        return None
    return _day(digits[:4], digits[4:6], digits[6:] or None)


def _day(year_text: str, month: int | str, day: str | None) -> date | None:
    year, month = int(year_text), int(month)
    if len(year_text) == 2:
        year += 2000 if 2000 + year <= date.today().year + 1 else 1900
    if not (1700 <= year <= 2400 and 1 <= month <= 12 and len(day or "") <= 2):
        return None
    if day is None:
        return date(year + month // 12, month % 12 + 1, 1) - timedelta(1)
    try:
        return date(year, month, int(day))
    except ValueError:
        return None


@cache
def _calendar_words() -> tuple[dict[str, int], set[str]]:
    from babel.dates import get_day_names, get_month_names

    months: dict[str, int] = {"mrz": 3}
    weekdays: set[str] = set()
    for language in _LANGUAGES:
        for width in ("wide", "abbreviated"):
            for number, name in get_month_names(width, locale=language).items():
                months[plain(name)] = number
                if not plain(name).startswith("jui"):  # Juin and juillet share three letters.
                    months.setdefault(plain(name)[:3], number)
            for name in get_day_names(width, locale=language).values():
                weekdays.update(map(plain, name.split("-")))
    return months, weekdays


def _is_epoch(cell: str) -> bool:
    return bool(_EPOCH.fullmatch(cell))


def _as_local_dates(texts: Sequence[str], is_stated: bool) -> Sequence[str]:
    """The column with epoch numbers, or times in UTC, rewritten as ISO dates."""
    sample = [*texts[:1], *texts[len(texts) // 2 :][:1], *texts[-1:]]
    if is_stated or 2 * sum(map(_is_epoch, sample)) > len(sample):
        moments = {text: float(text) for text in texts if _WHOLE.fullmatch(text)}
        seconds = np.array(list(moments.values()))
        while len(seconds) and np.median(abs(seconds)) > _LATEST:
            seconds /= 1000
    elif any(map(_UTC.fullmatch, sample)):
        moments = dict.fromkeys(filter(_UTC.fullmatch, texts), 0.0)
        try:
            seconds = np.array(list(moments), "U16").astype("datetime64[s]").astype(float)
        except ValueError:
            return texts  # An impossible date, which is then pinned to its row.
    else:
        return texts
    local = dict(zip(moments, _exchange_days(seconds).astype(str).tolist(), strict=True))
    return [local.get(text, text) for text in texts]


def _exchange_days(seconds: Array) -> Array:
    """UTC's dates, unless another time zone's clearly fit a market's calendar better."""
    in_utc, *others = (
        ((seconds + 3600 * hours) // 86400).astype("datetime64[D]") for hours in (0, *_OFFSETS)
    )
    is_round = (seconds % 900 == 0).all()
    if is_round and (others[0] == others[0].astype("datetime64[M]")).all():
        return np.asarray(others[0])  # Months that start in the east, not months that end in UTC.
    best = min(others, key=_misfits)
    return np.asarray(best if 4 * _misfits(best) < _misfits(in_utc) else in_utc)


def _misfits(days: Array) -> int:
    """Dates are weekdays, or else every one is a month's first day, or its last."""
    month = days.astype("datetime64[M]")
    fitting = np.is_busday(days), days == month, days + 1 == month + 1
    return min(int(np.count_nonzero(~fits)) for fits in fitting)
