"""An event study as every output sees it: its tables, and its results in words."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from marketmodel.core.arrays import Array, Columns, take
from marketmodel.core.columns import Column, Tabled, Unit
from marketmodel.core.notices import Fix, Notice
from marketmodel.core.text import counted, listing
from marketmodel.data import sentences
from marketmodel.events.checks import Flagged
from marketmodel.events.report import columns
from marketmodel.events.report import wording as words
from marketmodel.events.report.wording import Row
from marketmodel.events.settings import EventsJob
from marketmodel.events.study import Study
from marketmodel.output import tables

A_FEW = 10
"""The most events that are each shown in full, unless the config says who is."""
_MOST_FAILURES_SHOWN = 20


class EventReport:
    def __init__(self, study: Study, job: EventsJob) -> None:
        self.study, self.job, self.unit, self.windows = study, job, study.unit, job.events.windows
        self.shape, self.estimated, self.name = study.ok.shape, study.estimated, study.listed.name
        self.status: Array = study.events["status"].reshape(self.shape)
        self.excess = study.returns.main.risk_free is not None
        self.factors = study.returns.roles.factors
        summary = self.rows(study.summary)
        self.overall, self.by_group = summary[: len(self.windows)], summary[len(self.windows) :]

    def parts(self, notice: Notice) -> list[str | Fix]:
        return sentences.parts(notice, words.WORDING)

    def sentence(self, notice: Notice) -> str:
        return sentences.sentence(notice, words.WORDING)

    def label(self, notice: Notice, stock: str) -> str:
        """It names the series, if that is not the stock."""
        about_stock = Notice(notice.code, stock, {"of": notice.series or stock, **notice.values})
        return sentences.label(about_stock, words.WORDING)

    def rows(self, table: Columns) -> list[Row]:
        cells = zip(*(values.tolist() for values in table.values()), strict=True)
        rows = (dict(zip(table, row, strict=True)) for row in cells)
        return [r | {"window": words.window_name(r["from"], r["to"], self.unit)} for r in rows]

    @cached_property
    def title(self) -> str:
        if self.shape[0] == 1:
            return self.job.title or f"Event study: {self.name(0)}"
        return self.job.title or f"Event study of {counted(self.shape[0], 'event')}"

    @cached_property
    def model(self) -> str:
        study = self.study
        model = words.MODELS[study.settings.model]
        excess = " less the risk-free rate" if self.excess else ""
        fitted = "tested against" if study.settings.model == "market_adjusted" else "fitted on"
        return (
            f"{model.format(listing([*study.index_names, *self.factors]))}, in "
            f"{study.returns.main.kind} returns{excess}, {fitted} "
            f"{words.window_name(*study.settings.estimation, self.unit)}."
        )

    @cached_property
    def events(self) -> Columns:
        """With the reasons and the flags as text."""
        events = self.study.events
        reasons, flags = np.full((2, len(events["status"])), "", object)
        said: dict[int, str] = {}  # Many events share one notice.
        for row in np.flatnonzero(events["status"] != "ok").tolist():
            if id(why := events["reason"][row]) not in said:
                said[id(why)] = self.sentence(why)
            reasons[row] = said[id(why)]
        for notice, rows, _ in self.study.flags:
            label = self.label(notice, events["stock"][rows[0]])
            flags[rows] = np.where(flags[rows] == "", label, flags[rows] + f"; {label}")
        return events | {"reason": reasons, "flags": flags}

    @cached_property
    def tabled(self) -> dict[str, Tabled]:
        """By the name of each one's file."""
        study = self.study
        factors = (Column(f"beta_{f}", Unit.NUMBER, f"Beta on {f}") for f in self.factors)
        events = dict(columns.declared((*columns.EVENTS, *factors), self.events))
        for heading, values in study.listed.others.items():
            name = heading
            while name in {column.name for column in events}:
                name += "_given"
            events[Column(name, _unit_of(values), heading)] = values.repeat(len(self.windows))
        tabled: dict[str, Tabled] = {
            "events": events,
            "event_summary": columns.declared(columns.SUMMARY, study.summary),
            "event_tests": columns.declared(columns.TESTS, study.tests),
            "event_days": columns.declared(columns.BY_DAY, study.by_day),
        }
        if self.regression:
            tabled["event_regression"] = columns.declared(columns.REGRESSION, self.regression)
        return tabled

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        return {name: tables.frame(table) for name, table in self.tabled.items()}

    @cached_property
    def groups(self) -> list[str]:
        """The user's own, the largest first."""
        sizes: Counter[str] = Counter()
        for row in self.by_group:
            sizes[row["group"]] += row["n"]
        return [name for name, _ in sizes.most_common()]

    @cached_property
    def daily(self) -> dict[int, Columns]:
        """Day by day, for the events that get a section of the page."""
        events, word = self.estimated, self.job.report.detail_word
        if word is None:
            events = events[
                pd.Series(self.study.listed.stocks[events]).isin(self.job.report.detail)
            ]
        elif word == "none" or (word == "auto" and len(events) > A_FEW):
            return {}
        return {event: self.study.day_by_day(event) for event in events.tolist()}

    def estimates(self, events: Sequence[int] | Array) -> Columns:
        """Their rows of the events table, for the windows in which they were estimated."""
        at, window = np.nonzero(self.study.ok[events])
        return take(self.events, np.take(events, at) * len(self.windows) + window)

    def event_opening(self, event: int) -> list[str]:
        """What the stock did on day 0, and the answer for the first window."""
        study, row = self.study, self.rows(self.estimates([event]))[0]
        said = [words.event_answer(row, study.confidence), words.compounding(row)]
        if np.isfinite(move := study.day0_returns[event]):
            said.insert(0, words.day0_return(row, move, study.is_log, self.unit))
        return list(filter(None, said))

    def fit_of(self, event: int) -> str:
        study, row = self.study, self.rows(self.estimates([event]))[0]
        dates, r2 = study.days_fitted(event), study.fits.r2[study.placed.slot[event]]
        return words.fit_of(row, dates, r2, study.settings.model, self.unit)

    @cached_property
    def answers(self) -> list[str]:
        """One for each window."""
        confidence = self.study.confidence
        if len(self.estimated) > 1:
            return [words.mean_answer(row, confidence) for row in self.overall]
        return [
            words.event_answer(r, confidence) for r in self.rows(self.estimates(self.estimated))
        ]

    @cached_property
    def _leading(self) -> int:
        """The first window with an event."""
        return next(number for number, row in enumerate(self.overall) if row["n"])

    @cached_property
    def opening(self) -> list[str]:
        if len(self.estimated) == 1:
            said = self.event_opening(self.estimated[0])
            if self.study.placed.after_close[self.estimated[0]]:
                said[0] = f"The news came after the close. {said[0]}"
            return said
        said, terms = [self.answers[self._leading]], self.rows(self.regression)
        if terms:
            _, *slopes = (term for term in terms if term["window"] == terms[0]["window"])
            said.append(
                words.explanation_answer(slopes, self.explains_by_group, self.study.confidence)
            )
        return list(filter(None, said))

    @cached_property
    def caveats(self) -> list[str]:
        """What qualifies the opening's test of the mean."""
        row, few = self.overall[self._leading], []
        if row["n"] <= A_FEW:
            estimated = np.flatnonzero(self.study.ok[:, self._leading])
            few = self.rows(take(self.events, estimated * len(self.windows) + self._leading))
        little_power = words.few_events(row, few, self.study.confidence)
        said = words.disagreement(row), little_power, self.without_history
        return list(filter(None, said)) if len(self.estimated) > 1 else []

    @cached_property
    def without_history(self) -> str:
        lacking = self.study.ok & np.isnan(self.study.events["residual_sd"]).reshape(self.shape)
        if not (count := lacking.any(axis=1).sum()):
            return ""
        return (
            f"With too few estimation {self.unit}s for {counted(int(count), 'event')}, the mean is "
            "tested by the cross-sectional t, adjusted for what overlap can be measured. The other "
            "six tests leave such events out."
        )

    @property
    def regression(self) -> Columns:
        return self.study.explanation.table if self.study.explanation else {}

    @property
    def explains_by_group(self) -> bool:
        return bool(self.study.explanation and self.study.explanation.is_on_group)

    @cached_property
    def regression_notes(self) -> list[str]:
        reasons = self.study.explanation.reasons if self.study.explanation else {}
        notes = [
            f"There is no regression for {words.window_name(*window, self.unit)}: {why}"
            for window, why in reasons.items()
        ]
        if not (table := self.regression):
            return notes
        notes.append(
            "An effect of 0.01 is one point of CAR. Each test takes the wider of two errors: HC3, "
            f"and clustered by {self.unit} 0."
        )
        if baseline := table["baseline"][0]:
            if (table["baseline"] != baseline).any():  # A category may be in some windows only.
                each = (f"{row['baseline']} for {row['window']}" for row in self.rows(table))
                baseline = "; ".join(dict.fromkeys(each))
            notes.append(f"Categories are measured against {baseline}.")
        if (left_out := int(table["left_out"].max())) > 0:
            why = "no group, or one of their own" if self.explains_by_group else "an empty cell"
            notes.append(f"Events with {why} are left out: {left_out:,}.")
        if names := pd.unique(table["term"][table["few_dates"]]).tolist():
            notes.append(
                f"There is no test of {listing(names)}: the events fall on too few distinct dates "
                "to tell an effect from a shock that they share."
            )
        if np.isnan(table["se_hc3"]).any():
            notes.append("There are no tests where one event alone decides a coefficient.")
        return notes

    @cached_property
    def accounting(self) -> str:
        """What became of every listed event."""
        status, events = self.status, self.study.events
        failed = status == "failed"
        late = self.study.placed.after_close[self.estimated]
        moved = (events["date"] != events["day0"])[:: len(self.windows)][self.estimated] & ~late
        counts = {
            "estimated": self.study.ok.all(axis=1),
            "estimated in some windows only": failed.any(axis=1) & ~failed.all(axis=1),
            "failed": failed.all(axis=1),
            "repeated": status[:, 0] == "repeat",
            "skipped": status[:, 0] == "skipped",
        }
        parts = [f"{each.sum():,} {what}" for what, each in counts.items() if each.any()]
        text = f"{counted(len(status), 'event')} listed: {listing(parts)}."
        if self.unit == "day" and moved.any():
            text += f" {moved.sum():,} fell on a day without trading, and moved to the next one."
        if late.any():
            text += (
                f" {late.sum():,} came at or after the close, {self.study.settings.close}, and "
                f"moved to the next trading {self.unit}."
            )
        return text

    @cached_property
    def failures(self) -> list[tuple[str, Notice]]:
        """Each failed event's name, with any window that alone failed, and its first reason."""
        failed, named = self.status == "failed", []
        for event in np.flatnonzero(failed.any(axis=1)).tolist():
            windows = np.flatnonzero(failed[event]).tolist()
            name = self.name(event) or "A row"
            if len(windows) < len(self.windows):
                names = [words.window_name(*self.windows[w], self.unit) for w in windows]
                name += f" ({listing(names)})"
            named.append((name, self.study.events["reason"][event * self.shape[1] + windows[0]]))
        return named

    @cached_property
    def failures_shown(self) -> list[tuple[str, Notice]]:
        """A few failures in full. Of many, the first of each kind stands for the rest."""
        if len(self.failures) <= _MOST_FAILURES_SHOWN:
            return [(f"{name} failed.", why) for name, why in self.failures]
        kinds = defaultdict(list)
        for name, why in self.failures:
            kind = "the stock's data" if why.series else self.label(why, "")
            kinds[kind].append((name, why))
        return [
            (f"{counted(len(each), 'event')} failed ({kind}), such as {name}.", why)
            if len(each) > 1
            else (f"{name} failed.", why)
            for kind, each in kinds.items()
            for name, why in each[:1]
        ]

    @cached_property
    def disputed(self) -> list[str]:
        rows = np.flatnonzero(self.study.events["crosscheck"] == "fail")
        names = [self.name(event) for event in np.unique(rows // len(self.windows))]
        fails = "fail" in self.regression.get("crosscheck", ())
        return [*names, "the regression of the CARs"] if fails else names

    @cached_property
    def checked(self) -> str:
        passed = (self.study.events["crosscheck"] == "pass").any() and not self.disputed
        return "Cross-checked with statsmodels." if passed else ""

    def _events_of(self, flags: Sequence[Flagged]) -> Array:
        rows = np.concatenate([np.empty(0, int), *(flag.rows for flag in flags)])
        return np.unique(rows // len(self.windows))

    @cached_property
    def window_flags(self) -> list[tuple[str, Notice]]:
        """The flags on tested returns, each after the events that it touches."""
        named = []
        for flag in self.study.flags:
            if flag.in_window:
                events = self._events_of([flag])
                more = f" and {len(events) - 3:,} more" if len(events) > 3 else ""
                named.append((", ".join(map(self.name, events[:3])) + more, flag.notice))
        return named

    @cached_property
    def flags_by_event(self) -> dict[int, list[Notice]]:
        flags: dict[int, list[Notice]] = {}
        for flag in self.study.flags:
            for event in self._events_of([flag]).tolist():
                if flag.notice not in flags.setdefault(event, []):
                    flags[event].append(flag.notice)
        return flags

    @cached_property
    def flag_counts(self) -> str:
        kinds = defaultdict(list)
        for flag in self.study.flags:
            kind = "a doubtful price" if flag.notice.series else self.label(flag.notice, "")
            kinds[kind].append(flag)
        parts = [f"{kind} ({len(self._events_of(flags)):,})" for kind, flags in kinds.items()]
        flagged = counted(len(self._events_of(self.study.flags)), "event")
        return f"{flagged} flagged and kept in: {', '.join(parts)}." if parts else ""


def _unit_of(values: Array) -> Unit:
    if values.dtype.kind != "f":
        return Unit.TEXT
    known = values[~np.isnan(values)]
    return Unit.COUNT if ((abs(known) < 2**53) & (known == known.round())).all() else Unit.ANY_SIZE
