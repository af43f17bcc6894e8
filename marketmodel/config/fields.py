"""The kinds of value that keys hold, and the base of every table of keys."""

import calendar
import re
from collections.abc import Iterator
from datetime import date, datetime
from decimal import Decimal
from functools import lru_cache
from typing import Annotated, Any, Literal, TypeVar, get_args, get_origin

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationInfo

Value = TypeVar("Value")
Mistake = tuple[str, str]
"""The keys involved, with spaces between them, and what is wrong with the first."""
AMBIGUOUS_RATE = 0.25
"""From here up, a bare rate is as likely to be meant in percent as to be a fraction."""


class Settings(BaseModel):
    # Strict, because lax mode reads `true` as 1.
    model_config = ConfigDict(
        extra="forbid", frozen=True, strict=True, allow_inf_nan=False, defer_build=True
    )

    def mistakes(self, config: Any) -> Iterator[Mistake]:
        """What is wrong between this table's keys, or between them and the rest of `config`."""
        return iter(())


def table_in(annotation: Any) -> type[Settings] | None:
    """The table of keys that a key's type holds, however it is wrapped."""
    if get_origin(annotation) is None and isinstance(annotation, type):
        return annotation if issubclass(annotation, Settings) else None
    return next(filter(None, map(table_in, get_args(annotation))), None)


def sections(kind: type[Settings]) -> dict[str, type[Settings]]:
    """The top-level tables of a whole config."""
    fields = kind.model_fields if "title" in kind.model_fields else {}
    return {key: table for key, field in fields.items() if (table := table_in(field.annotation))}


def day_range(text: str) -> tuple[date, date]:
    """The first and last day of a year, month or date."""
    year, *rest = map(int, text.split("-"))
    if len(rest) == 2:
        return date(year, *rest), date(year, *rest)
    first, last = rest * 2 or (1, 12)
    return date(year, first, 1), date(year, last, calendar.monthrange(year, last)[1])


def _when(value: Any) -> str:
    return _in_full(str(value.date() if isinstance(value, datetime) else value))


@lru_cache(maxsize=4096)  # Thousands of peers' rows share their dates.
def _in_full(written: str) -> str:
    text = written.strip().replace("/", "-")
    try:
        if re.fullmatch(r"[12]\d{3}(-\d\d?){0,2}", text) and day_range(text):
            return "-".join(part.zfill(2) for part in text.split("-"))
    except ValueError:
        pass
    raise ValueError('should be a real month or date, such as "2017-06" or "2017-06-30"')


def _day(value: Any) -> str:
    text = _when(value)
    if len(text) == 4:
        raise ValueError('should be a date, such as "2020-08-31"')
    return text


def _name(value: Any) -> Any:
    if type(value) is int:  # Tokyo's tickers and CRSP's are numbers.
        return str(value)
    return value.strip() if isinstance(value, str) else value


def _several(value: Any) -> Any:
    return tuple(value if isinstance(value, list | tuple) else [value])


def lower(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def from_percent(value: Any) -> Any:
    """Text such as "4.5%" as a fraction; anything else as it is."""
    if isinstance(value, str) and (
        percent := re.fullmatch(r"\s*([-+]?(?:\d+[.,]?\d*|\.\d+))\s*%\s*", value.replace("−", "-"))
    ):
        return float(Decimal(percent[1].replace(",", ".")) / 100)
    return value


def _below_one(value: float) -> float:
    if not -1 < value < 1:
        raise ValueError(f"should be a fraction: write {value / 100:g} for {value:g}%")
    return value


def rate(value: Any, info: ValidationInfo) -> Any:
    """An interest rate or a premium. A replay holds fractions only, so it is never ambiguous."""
    bare = type(value) in (int, float) and not (info.context or {}).get("replay")
    if bare and abs(value) >= AMBIGUOUS_RATE:
        raise ValueError(
            f'can be read two ways: write "{value:g}%", or "{value * 100:g}%" for a fraction'
        )
    return from_percent(value)


Name = Annotated[str, BeforeValidator(_name), Field(min_length=1)]
Choice = Annotated[Value, BeforeValidator(lower)]
Several = Annotated[tuple[Value, ...], BeforeValidator(_several)]
When = Annotated[str, BeforeValidator(_when)]
Day = Annotated[str, BeforeValidator(_day)]
DayOrAll = Annotated[str, BeforeValidator(lambda v: "all" if lower(v) == "all" else _day(v))]
Rate = Annotated[float, Field(gt=-1), BeforeValidator(rate)]
Fraction = Annotated[float, AfterValidator(_below_one), BeforeValidator(from_percent)]
Confidence = Annotated[Fraction, Field(ge=0.5)]

Frequency = Literal["monthly", "weekly", "daily"]
ReturnKind = Literal["log", "simple"]
Holds = Literal["prices", "returns", "log_returns"]
Errors = Literal["auto", "classical", "hc3", "hac"]
