"""[events], and the whole config of `marketmodel events`."""

import math
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, time
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo, model_validator

from marketmodel.config.data import Data
from marketmodel.config.fields import Choice, Frequency, Mistake, Name, Several
from marketmodel.config.files import FileOrPath
from marketmodel.config.job import FeatureTable, Job, Needs, ReportSettings
from marketmodel.config.model import Model
from marketmodel.estimation.terms import MOST_FACTORS, factors_in
from marketmodel.events import timing

FURTHEST_DAY = 1260
"""Five years of trading days."""
MOST_WINDOWS = 20
_USUAL_MINIMUM = 100
_DAYS_SHOWN = 10
NO_CLOSE = "none"
ReturnModel = Literal["market", "market_adjusted", "mean_adjusted"]


def _offsets(value: Any) -> Any:
    pair = isinstance(value, list | tuple) and len(value) == 2
    if not (pair and all(type(day) is int for day in value)):
        raise ValueError("should be a first and a last trading day, such as [-1, 1] or [0, 0]")
    first, last = value
    if first > last:
        raise ValueError(f"ends before it starts: write [{last}, {first}]")
    if max(-first, last) > FURTHEST_DAY:
        raise ValueError(f"should stay between -{FURTHEST_DAY} and {FURTHEST_DAY} trading days")
    return first, last


def _rows(value: Any) -> Any:
    """One row may be written without its outer brackets."""
    several = isinstance(value, list | tuple) and all(isinstance(v, list | tuple) for v in value)
    return value if several else [value]


def _distinct(windows: tuple[Any, ...]) -> tuple[Any, ...]:
    if len(windows) > MOST_WINDOWS:
        raise ValueError(f"has {len(windows)} windows; keep {MOST_WINDOWS} at most")
    return tuple(dict.fromkeys(windows))


def _event(value: Any) -> Any:
    """Cells stay text, so that a bad date fails its own event, as it does in a file."""
    if len(value) not in (2, 3) or not all(isinstance(v, str | int | date) for v in value):
        raise ValueError('should be a stock, a date and optionally a group: ["GE", "2015-04-10"]')
    return tuple(str(cell).strip() for cell in value)


def _close(value: Any) -> str:
    """As HH:MM."""
    if str(value).casefold() == NO_CLOSE:
        return NO_CLOSE
    with suppress(ValueError):
        is_clock = isinstance(value, str | time) and not timing.without_time(str(value))
        if is_clock and (clock := timing.time_in(str(value))) and not clock.tzinfo:
            return f"{clock:%H:%M}"
    raise ValueError(
        f'should be the time on the exchange\'s own clock, such as "16:00", or "{NO_CLOSE}" to '
        "ignore times. A zone goes in timezone"
    )


def _zone(name: str) -> str:
    if not timing.zone_named(name):
        raise ValueError('should be a time zone, such as "America/New_York" or "Europe/London"')
    return name


def _terms(texts: tuple[str, ...]) -> tuple[str, ...]:
    if max(map(factors_in, texts), default=0) > MOST_FACTORS:
        raise ValueError(f"should multiply at most {MOST_FACTORS} columns in a term")
    return tuple(dict.fromkeys(texts)) or ("none",)  # A replay leaves out an empty list.


Offsets = Annotated[tuple[int, int], BeforeValidator(_offsets)]
Listed = Annotated[tuple[str, ...], BeforeValidator(_event)]


class Events(FeatureTable):
    """`estimation` and `windows` are offsets from each event's day 0."""

    file: FileOrPath | None = None
    list: Annotated[Several[Listed], BeforeValidator(_rows)] = ()
    group: Name | None = None
    model: Choice[ReturnModel] = "market"
    estimation: Offsets = (-250, -11)
    windows: Annotated[
        Several[Offsets], Field(min_length=1), BeforeValidator(_rows), AfterValidator(_distinct)
    ] = ((-1, 1),)
    min_observations: Annotated[int, Field(ge=5)] | None = None
    close: Annotated[str, BeforeValidator(_close)] = "16:00"
    timezone: Annotated[str, AfterValidator(_zone)] | None = None
    delisted: Choice[Literal["keep", "fail"]] = "keep"
    swapped_dates: bool | None = None
    explain: Annotated[Several[Name], AfterValidator(_terms)] | None = None

    @property
    def explained_by(self) -> tuple[str, ...] | None:
        """None stands for the group."""
        return () if self.explain == ("none",) else self.explain

    @property
    def estimation_days(self) -> int:
        return self.estimation[1] - self.estimation[0] + 1

    @property
    def tested(self) -> tuple[int, int]:
        """From the first day of any window to the last."""
        return min(first for first, _ in self.windows), max(last for _, last in self.windows)

    @property
    def shown(self) -> tuple[int, int]:
        """The days that the charts and the daily tables cover."""
        return min(self.tested[0], -_DAYS_SHOWN), max(self.tested[1], _DAYS_SHOWN)

    def fewest_days(self, factors: int) -> int:
        """The returns that a fit needs. Patell's test takes 3 more than the model has terms."""
        usual = min(_USUAL_MINIMUM, math.ceil(0.8 * self.estimation_days))
        return max(self.min_observations or usual, factors + 5)

    @property
    def needs(self) -> Needs:
        return Needs(names_stocks=True)

    def mistakes(self, config: Any) -> Iterator[Mistake]:
        if not (self.file or self.list):
            yield (
                "events.file events.list",
                'is missing: write file = "events.csv", or list = [["GE", "2015-04-10"]]',
            )
        if self.file and self.list:
            yield "events.list", "cannot be used with file; keep one"
        if self.group and not self.file:
            yield "events.group events.file", "names a column, and there is no file; remove it"
        if config.model.errors not in ("auto", "classical"):
            yield "model.errors", "does not apply to an event study, which has its own tests"
        if self.model != "market" and config.model.factors:
            yield "model.factors", f'does not apply to events.model = "{self.model}"; remove one'
        (first, last), opens = self.estimation, self.tested[0]
        if last >= opens:
            yield (
                "events.estimation events.windows",
                f"= [{first}, {last}] should end before the first window opens, on day {opens}: "
                f"write estimation = [{first - last + opens - 1}, {opens - 1}]",
            )
        if (fewest := self.fewest_days(len(config.model.factors))) > self.estimation_days:
            advice = " or lower min_observations" * (fewest == self.min_observations)
            yield (
                "events.estimation events.min_observations",
                f"has {self.estimation_days} days, and a fit needs {fewest}: lengthen it{advice}",
            )


class DailyData(Data):
    frequency: Choice[Frequency] = "daily"


class EventModel(Model):
    # Each event counts its own estimation days, so by default a stock's whole history is not held
    # to a minimum as well.
    min_observations: Annotated[int, Field(ge=1)] = 1


class EventReportSettings(ReportSettings):
    tables: Several[Choice[Literal["abnormal_returns"]]] = ()  # type: ignore[assignment]


class EventsJob(Job):
    data: DailyData = Field(default_factory=DailyData)
    model: EventModel = Field(default_factory=EventModel)
    events: Events = Field(default_factory=Events)
    report: EventReportSettings = Field(default_factory=EventReportSettings)

    @model_validator(mode="before")
    @classmethod
    def _upgraded(cls, tables: Any, info: ValidationInfo) -> Any:
        """A replay spells out every key, so one without these two is older than their rules."""
        events = tables.get("events", {})
        is_replay = (info.context or {}).get("replay") and isinstance(events, dict)
        if not is_replay or {"close", "delisted"} <= {*events}:
            return tables
        old_rules = {"close": NO_CLOSE, "delisted": "fail", "swapped_dates": False}
        return tables | {"events": old_rules | events}
