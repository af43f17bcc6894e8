"""The events, from a file as people keep it, a config's rows or a call's frame."""

import re
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import time
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from marketmodel.config.files import File
from marketmodel.core.arrays import Array
from marketmodel.core.notices import Notice, Stopped, notice
from marketmodel.core.text import folded, listing, quoted
from marketmodel.data.frames import conversion
from marketmodel.data.reader import numbers, vocabulary
from marketmodel.data.reader.columns import Columns, read_columns
from marketmodel.data.reader.dates import parse_scattered
from marketmodel.data.reader.table import first_spellings
from marketmodel.errors import ConfigError, DataError
from marketmodel.events import timing
from marketmodel.events.settings import NO_CLOSE, EventsJob
from marketmodel.events.swapped_dates import spelling_odds, swapped

EVERY_GROUP = "all"
NO_GROUP = "(no group)"
# A ticker comes before a permanent id, which only some prices have, and a bare "id" comes last,
# because it often numbers the events.
_HEADINGS = {
    "stock": (
        *("stock", *vocabulary.TICKER, "ticker symbol", "stock symbol", "stock ticker"),
        *("security ticker", "stock code", *vocabulary.ID, "security", "firm id", "company id"),
        *("code", "company", "firm", "company name", "empresa", "acción"),
        *(heading for heading in vocabulary.LOOSE_ID if heading != "id"),
        "id",
    ),
    "date": (
        *("event date", "date", "announcement date", "event day", "date of event", "evtdate"),
        *("edate", "ann date", "anndats", "rdq", "announced", "fecha del evento", *vocabulary.DATE),
    ),
    "group": ("group", "event group", "event type", "category", "type", "kind", "grupo", "gruppe"),
}
_TIME_HEADINGS = (
    *("time", "event time", "announcement time", "time of day", "timing", "hour", "anntims"),
    *("earnings call time", "hora", "uhrzeit", "heure"),
)
_NAMES_A_DATE = re.compile(r"(?<![a-z])(date|fecha|datum)(?![a-z])", re.IGNORECASE)
_NAMES_A_TIME = re.compile(r"time|timing|anntims|hour|session|when|bmo|amc")
_TimeColumn = tuple[Callable[[str], time | None], str, Array, Sequence[str]]
"""How to read a cell; the heading; each row's position among the distinct cells; those cells."""
_MENDED = (
    "A spreadsheet had swapped the days and months of some events' dates. They were swapped back, "
    "which puts the rows in order."
)
Roles = dict[str, Hashable]
"""The heading of the stock, the date and any group or time."""


@dataclass(frozen=True)
class EventList:
    """N events as the user listed them, usable or not."""

    stocks: Array  # (N,) str
    dates: Array  # (N,) datetime64[D]; NaT only where there is a fault
    date_texts: Array  # (N,) the same as text; the cell itself, if it could not be read
    times: Array | None  # (N,) HH:MM on the exchange's clock, or ""
    groups: Array | None  # (N,) str
    group_heading: str
    faults: Mapping[int, Notice]
    """By position, why a row names no event that can be studied."""
    swap_odds: float
    """The log odds, from their spelling alone, that the dates' days and months were swapped."""
    notes: tuple[str, ...]
    variables: Mapping[str, Array]
    """The user's other columns and the group's, to explain the CARs: floats, or else text."""
    others: Mapping[str, Array] = field(default_factory=dict)
    """Those other columns as they pass through to the tables."""
    source: Notice | None = None

    def name(self, event: int) -> str:
        return f"{self.stocks[event]} {self.date_texts[event]}".strip()

    def respelt(self, spell: Callable[[str], str]) -> Self:
        codes, names = pd.factorize(self.stocks)
        return replace(self, stocks=np.array(list(map(spell, names)), object)[codes])

    def nothing_estimated(self, reasons: Mapping[int, Notice]) -> Stopped:
        causes = [
            Notice(why.code, self.name(at), {"of": why.series, **why.values})
            for at, why in sorted(reasons.items())
        ]
        return Stopped(notice("no_event_estimated"), causes)


def read_events(job: EventsJob, home: Path) -> tuple[EventList, File | None]:
    """The events, and the file's entry with its full path and its hash."""
    settings = job.events
    cells: dict[str, Any]
    if not (spec := settings.file):
        cells = {role: [(*row, "")[i] for row in settings.list] for i, role in enumerate(_HEADINGS)}
        return _event_list(cells, job, {}), None
    path = spec.path_from(home).absolute()
    table = _open(path, spec, settings.group, settings.close != NO_CLOSE)
    cells = {role: table.text(role) for role in table.heading_of}
    if "date" in table.sums:  # Such as the year, the month and the day; or a date and its time.
        parts = zip(*map(table.text, table.parts("date")), strict=True)
        cells["date"] = [("-" if len(row) == 3 else " ").join(filter(None, row)) for row in parts]
    listed = _event_list(cells, job, table.heading_of, spec, lambda at: table.place(at, "date"))
    kept = {
        key: table.heading_of.get(key, key) for key in (*table.others, *cells.keys() & {"time"})
    }
    variables = {heading: _file_variable(table, key) for key, heading in kept.items()}
    if "group" in cells:
        variables[table.heading_of["group"]] = _file_variable(table, "group")
    return replace(
        listed,
        others={heading: _passed_through(table, key) for key, heading in kept.items()},
        variables=variables,
        source=notice("events_file", source=table.source, columns=list(table.heading_of.values())),
        notes=(*table.notes, *listed.notes),
    ), spec.pinned(path, table.sha256)


def _open(path: Path, spec: File, group: str | None, reads_times: bool) -> Columns:
    if group and "group" in (spec.columns or {}):
        raise ConfigError("events.group and the file's columns both name the group. Remove one.")
    if group:
        spec = spec.model_copy(update={"columns": {**(spec.columns or {}), "group": (group,)}})
    wanted = dict(_HEADINGS)
    if "time" in (spec.columns or {}):
        wanted["time"] = _TIME_HEADINGS
    table = read_columns(path, spec, wanted)
    dated = [heading for heading in table.others if _NAMES_A_DATE.search(heading)]
    if "date" not in table.heading_of and len(dated) == 1:  # Such as "Filing Date".
        table = read_columns(path, spec, wanted := wanted | {"date": tuple(dated)})
    for role in ("stock", "date"):
        if role not in table.heading_of:
            raise ConfigError(
                f'{table.source} has no column that is plainly the {role}, such as "{role}". Its '
                f"columns are {listing(table.headings, 20)}. Name it by its heading or letter: "
                f'file = {{ path = "...", columns = {{ {role} = "B" }} }}. If the first row is an '
                "event, add header_row = 0."
            )
    others = {heading: partial(table.text, heading) for heading in table.others}
    if reads_times and "time" not in wanted and (timed := _time_heading(others)):
        return read_columns(path, spec, wanted | {"time": (timed,)})
    return table


def _time_heading(columns: Mapping[str, Callable[[], Any]]) -> str | None:
    """The column with the time of day. Under an unusual heading, it must hold nothing else."""
    usual, unusual = set(map(vocabulary.plain, _TIME_HEADINGS)), []
    for heading, cells in columns.items():
        is_usual = vocabulary.plain(heading) in usual
        if is_usual or _NAMES_A_TIME.search(heading.casefold()):
            texts = _distinct(cells())[1]
            has_time, is_bare = any(map(timing.has_time, texts)), timing.are_bare_times(texts)
            if is_usual and (has_time or is_bare):
                return heading
            if has_time and is_bare:
                unusual.append(heading)
    if unusual[1:]:
        raise ConfigError(
            f"{listing(list(map(quoted, unusual)))} each hold a time of day. Rename the one with "
            'the time of the news to "Time", or set close = "none" to ignore times.'
        )
    return next(iter(unusual), None)


def _file_variable(table: Columns, key: str) -> Array:
    parsed = table.numbers(key)
    is_text = parsed.unreadable or np.isnan(parsed.values).all()
    return _one_spelling(table.text(key)) if is_text else parsed.values


def _passed_through(table: Columns, heading: str) -> Array:
    """Numbers if every cell is plainly one; else the text, which keeps an id's leading zeros."""
    text = table.text(heading)
    if all(re.fullmatch(r"([-+]?(0|[1-9]\d{0,14})([.,]\d+)?([eE][-+]?\d+)?)?", c) for c in text):
        parsed = table.numbers(heading)
        return text if parsed.unreadable else parsed.values
    return text


def as_events_frame(
    events: Any, group: str | None, reads_times: bool
) -> tuple[pd.DataFrame, Roles]:
    """A call's events, in whatever shape they came."""
    if isinstance(events, Mapping) and not all(map(pd.api.types.is_list_like, events.values())):
        events = list(events.items())
    elif isinstance(events, tuple) and events and not pd.api.types.is_list_like(events[0]):
        events = [events]
    rows = not hasattr(events, "shape") and not isinstance(events, Mapping | str)
    frame = conversion.as_frame(pd.DataFrame(events) if rows else events, "events")
    keeps_index = any(frame.index.names) or frame.shape[1] == 1
    frame = frame.reset_index(drop=not keeps_index, allow_duplicates=True).copy()
    if frame.columns.has_duplicates:
        twice = frame.columns[frame.columns.duplicated()][0]
        raise DataError(f"events has two columns called {quoted(str(twice))}. Drop one.")
    roles = _roles_among(frame.columns)
    if not {"stock", "date"} <= roles.keys():
        labelled = isinstance(events, Mapping) or hasattr(events, "columns")
        if frame.shape[1] not in (2, 3) or (labelled and roles):
            raise DataError(
                'events needs the columns "stock" and "date", and optionally "group", or rows such '
                f'as ("GE", "2015-04-10"). It has {listing(frame.columns.tolist())}.'
            )
        frame.columns = list(_HEADINGS)[: frame.shape[1]]
        roles = {role: role for role in frame.columns}
    spelt = {folded(str(heading)): heading for heading in frame.columns}
    if group is not None:
        if folded(str(group)) not in spelt:
            known = listing(frame.columns.tolist())
            raise ConfigError(f"event_study: group is {group!r}, and the events have {known}.")
        roles["group"] = spelt[folded(str(group))]
    rest = {str(name): frame[name].copy for name in frame.columns if name not in roles.values()}
    if reads_times and (timed := _time_heading(rest)):
        roles["time"] = timed
    return frame, roles


def events_in_frame(frame: pd.DataFrame, roles: Roles, job: EventsJob) -> EventList:
    """As `read_events` reads the same table from a file."""
    cells = {role: frame[heading] for role, heading in roles.items()}
    listed = _event_list(cells, job, roles)
    columns = frame.drop(columns=[roles["stock"], roles["date"]])
    return replace(
        listed,
        others={str(h): v.to_numpy() for h, v in columns.items() if h != roles.get("group")},
        variables={str(heading): _frame_variable(values) for heading, values in columns.items()},
        source=notice("events_given"),
    )


def _frame_variable(cells: pd.Series) -> Array:
    if cells.dtype.kind in "iuf":
        return np.asarray(cells.to_numpy(float, na_value=np.nan))
    texts = _one_spelling(cells)
    parsed = numbers.parse(texts[None], None, ".", ())
    is_text = (parsed.unreadable | parsed.undecided).any() or np.isnan(parsed.values).all()
    return texts if is_text else np.asarray(parsed.values[0])


def _roles_among(columns: Iterable[Hashable]) -> Roles:
    """Which of a frame's columns are the stock, the date and the group."""
    spelt = {vocabulary.plain(str(column)): column for column in columns}
    usual = {key: map(vocabulary.plain, headings) for key, headings in _HEADINGS.items()}
    present = {key: [spelt[h] for h in headings if h in spelt] for key, headings in usual.items()}
    return {key: matches[0] for key, matches in present.items() if matches}


def _event_list(
    cells: Mapping[str, Any],
    job: EventsJob,
    headings: Mapping[str, Hashable],
    spec: File | None = None,
    place: Callable[[int], str] | None = None,
) -> EventList:
    """`cells` and `headings` are by role. `place` says where a row's date is in its file."""
    settings, spec = job.events, spec or File(path="events")
    codes, texts = _distinct(cells["date"])
    bare = texts if spec.date_format else list(map(timing.without_time, texts))
    days, unreadable = parse_scattered(bare, spec, as_written=True)
    swap_odds, notes = spelling_odds(bare, days), []
    if swap_odds and settings.swapped_dates is None:  # The rows' order may settle it.
        mended, unsettled = parse_scattered(bare, spec)
        if unsettled == unreadable and not np.array_equal(mended, days, equal_nan=True):
            days, swap_odds, notes = mended, 0.0, [_MENDED]
    days = (swapped(days) if settings.swapped_dates else days)[codes]

    faults: dict[int, Notice] = {}
    written = {at: texts[codes[at]] for at in np.flatnonzero(np.isnat(days)).tolist()}
    for at, text in written.items():
        faults[at] = notice("unreadable_date", text=text[:60]) if text else notice("no_date")
        if place and codes[at] in unreadable:
            faults[at] = notice("unreadable_cell", text=f"{place(at)}: {unreadable[codes[at]]}.")
    clocks = None
    if settings.close != NO_CLOSE:
        stamps = [timing.spelt_out(text, spec.date_format) for text in texts]
        sources: list[_TimeColumn] = [(timing.time_in, str(headings.get("date")), codes, stamps)]
        if "time" in cells:
            sources.append((timing.time_beside, str(headings["time"]), *_distinct(cells["time"])))
        times, shown, bad_times = _times(sources)
        faults = bad_times | faults
        if any(times):
            zone = timing.exchange_zone(settings.timezone, job.data.index)
            days, clocks = timing.at_the_exchange(days, times, zone, shown)

    names, groups = _one_spelling(cells["stock"]), None
    faults |= dict.fromkeys(np.flatnonzero(names == "").tolist(), notice("no_stock"))
    variables = {}
    if "group" in cells and (labels := _one_spelling(cells["group"])).any():
        groups, variables["group"] = _one_spelling(labels, _group_name), labels
    distinct, which = np.unique(days, return_inverse=True)
    date_texts = np.datetime_as_string(distinct).astype(object)[which]
    date_texts[list(written)] = list(written.values())
    heading = str(headings.get("group", "group"))
    return EventList(
        names, days, date_texts, clocks, groups, heading, faults, swap_odds, tuple(notes), variables
    )


def _times(
    sources: Sequence[_TimeColumn],
) -> tuple[list[time | None], list[str], dict[int, Notice]]:
    """Each row's time and the cell that gave it, and the faults. A later column has the say."""
    times, cells = np.full((2, len(sources[0][2])), None)
    faults = {}
    for read, heading, codes, texts in sources:
        zone = timing.zone_in(heading)
        distinct, bad = np.full(len(texts), None), np.zeros(len(texts), bool)
        for code, text in enumerate(texts):
            try:
                if clock := read(text):
                    distinct[code] = clock.replace(tzinfo=clock.tzinfo or zone)
            except ValueError:
                bad[code] = True
        for at in np.flatnonzero(bad[codes]).tolist():
            faults[at] = notice("unreadable_time", text=texts[codes[at]][:60])
        timed = distinct.astype(bool)[codes]
        times[timed], cells[timed] = distinct[codes[timed]], np.array(texts, object)[codes[timed]]
    return times.tolist(), cells.tolist(), faults


def _distinct(cells: Any) -> tuple[Array, Sequence[str]]:
    """Each cell's position among the distinct ones, and those as text. An empty cell is ""."""
    codes, values = pd.factorize(
        cells if isinstance(cells, pd.Series) else pd.Series(cells, dtype=object)
    )
    # A column of ids with an empty cell comes from pandas as floats.
    whole = (int(v) if isinstance(v, float) and v.is_integer() else v for v in values)
    return codes, [*(" ".join(str(value).split()) for value in whole), ""]


def _one_spelling(cells: Any, rename: Callable[[str], str] = str) -> Array:
    """Names that differ in case or spacing alone take their first spelling."""
    codes, texts = _distinct(cells)
    return np.array(list(map(rename, first_spellings(np.array(texts, object)))), object)[codes]


def _group_name(text: str) -> str:
    return f"{text} (the group)" if text == EVERY_GROUP else text or NO_GROUP
