"""Every config key, with its type, range and default."""

import calendar
import re
from datetime import date, datetime
from typing import Annotated, Any, Literal, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

Value = TypeVar("Value")


def day_range(text: str) -> tuple[date, date]:
    """The first and last day of a year, month or date."""
    year, *rest = map(int, text.split("-"))
    if len(rest) == 2:
        return date(year, *rest), date(year, *rest)
    first, last = rest * 2 or (1, 12)
    return date(year, first, 1), date(year, last, calendar.monthrange(year, last)[1])


def _when(value: Any) -> str:
    text = str(value.date() if isinstance(value, datetime) else value).strip().replace("/", "-")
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
    items = value if isinstance(value, list | tuple) else [value]
    return tuple(items)


def _rate(value: float) -> float:
    if not -1 < value < 1:
        raise ValueError(f"should be a fraction: write {value / 100:g} for {value:g}%")
    return value


def _lower(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


Name = Annotated[str, BeforeValidator(_name), Field(min_length=1)]
Choice = Annotated[Value, BeforeValidator(_lower)]
Several = Annotated[tuple[Value, ...], BeforeValidator(_several)]
When = Annotated[str, BeforeValidator(_when)]
Day = Annotated[str, BeforeValidator(_day)]
DayOrAll = Annotated[str, BeforeValidator(lambda v: "all" if _lower(v) == "all" else _day(v))]
Rate = Annotated[float, AfterValidator(_rate)]
Confidence = Annotated[float, Field(ge=0.5), AfterValidator(_rate)]

Frequency = Literal["monthly", "weekly", "daily"]
ReturnKind = Literal["log", "simple"]
Holds = Literal["prices", "returns", "log_returns"]
Errors = Literal["classical", "hc3", "hac"]
Estimator = Literal["ols", "blume", "vasicek", "dimson", "scholes_williams", "welch", "up", "down"]


class Section(BaseModel):
    # Strict, because lax mode reads `true` as 1.
    model_config = ConfigDict(
        extra="forbid", frozen=True, strict=True, allow_inf_nan=False, defer_build=True
    )


class File(Section):
    path: Name
    name: Name | None = None
    column: Name | None = None
    sheet: Name | None = None
    holds: Choice[Holds] = "prices"
    percent: bool = False
    adjusted: bool | None = None
    dated: Choice[Literal["label", "day"]] = "label"
    currency: Annotated[str, Field(pattern=r"^[A-Za-z]{3}$")] | None = None
    date_order: Choice[Literal["dmy", "mdy", "ymd"]] | None = None
    decimal: Literal[".", ","] | None = None
    sha256: str | None = None


FileOrPath = Annotated[File, BeforeValidator(lambda v: {"path": v} if isinstance(v, str) else v)]


class Corrections(Section):
    """What the user knows about prices that look wrong."""

    splits: dict[str, dict[Day, Annotated[float, Field(gt=0)]]] = {}
    ignore: dict[str, Several[Day]] = {}
    accept: dict[str, Several[DayOrAll]] = {}


class Data(Corrections):
    source: Choice[Literal["yahoo", "files", "sample"]] | None = None
    index: Name = ""
    stocks: Several[Name] = ()
    start: When | None = None
    end: When | None = None
    frequency: Choice[Frequency] = "monthly"
    files: Several[FileOrPath] = ()
    convert_currency: bool = True
    index_includes_dividends: bool | None = None
    downloads: Name | None = None
    as_of: Day | None = None

    @property
    def origin(self) -> str:
        return self.source or ("files" if self.files else "yahoo")


class RiskFree(Section):
    """A series with its `quote`, or a constant annual `rate`."""

    series: Name | None = None
    quote: Choice[Literal["annual_percent", "annual", "period_return"]] | None = None
    timing: Choice[Literal["start", "same"]] = "start"
    rate: Rate | None = None


def _risk_free(value: Any) -> Any:
    if isinstance(value, dict | RiskFree):
        return value
    if type(value) in (int, float):
        return {"rate": _rate(value)}
    raise ValueError('should be a rate, 0.04, or { series = "^IRX", quote = "annual_percent" }')


class Model(Section):
    returns: Choice[ReturnKind] = "log"
    confidence: Confidence = 0.95
    min_observations: Annotated[int, Field(ge=3)] = 12
    errors: Choice[Errors] = "classical"
    risk_free: Annotated[RiskFree, BeforeValidator(_risk_free)] | None = None
    factors: Several[Name] = ()
    index_is_excess: bool = False


class Rolling(Section):
    window: Annotated[int, Field(ge=3)] | None = None
    min_observations: Annotated[int, Field(ge=3)] | None = None


class Estimators(Section):
    prior_mean: float | None = None
    prior_variance: Annotated[float, Field(gt=0)] | None = None
    dimson_lags: Annotated[int, Field(ge=1, le=20)] = 1


class Prediction(Section):
    index_moves: Several[Rate] = ()
    target: Rate = 0.0


def _gearing(value: float) -> float:
    if value > 20:
        raise ValueError(f"should be a ratio: write {value / 100:g} for {value:g}%")
    return value


class Company(Section):
    debt_to_equity: Annotated[float, Field(ge=0), AfterValidator(_gearing)]
    tax_rate: Annotated[float, Field(ge=0), AfterValidator(_rate)]


class Valuation(Section):
    risk_free: Rate | None = None
    equity_premium: Annotated[float, Field(gt=0), AfterValidator(_rate)] | None = None
    beta: Choice[Estimator] = "ols"
    companies: dict[str, Company] = {}
    target: Company | None = None


class Portfolio(Section):
    weights: dict[str, float] = {}


class Report(Section):
    formats: Annotated[
        Several[Choice[Literal["html", "csv", "json", "xlsx", "parquet"]]], Field(min_length=1)
    ] = ("html", "csv", "json", "xlsx")
    tables: Several[Choice[Literal["returns", "rolling"]]] = ()
    detail: Several[Name] = ("auto",)

    @property
    def detail_word(self) -> str | None:
        """The word that `detail` holds in place of names, if any. ALL, in capitals, is a ticker."""
        return self.detail[0] if self.detail in (("auto",), ("all",), ("none",)) else None


class Job(Section):
    """The config of `marketmodel run`."""

    title: str | None = None
    data: Data = Field(default_factory=Data)
    model: Model = Field(default_factory=Model)
    rolling: Rolling = Field(default_factory=Rolling)
    estimators: Estimators = Field(default_factory=Estimators)
    prediction: Prediction = Field(default_factory=Prediction)
    valuation: Valuation = Field(default_factory=Valuation)
    portfolio: Portfolio = Field(default_factory=Portfolio)
    report: Report = Field(default_factory=Report)


class Regression(Section):
    file: FileOrPath | None = None
    y: Name = ""
    x: Several[Name] = ()
    intercept: bool = True
    method: Choice[Literal["ols", "ml"]] = "ols"
    errors: Choice[Literal["classical", "hc3", "hac", "cluster"]] = "classical"
    entity: Name | None = None
    estimator: Choice[Literal["pooled", "within", "between"]] = "pooled"
    confidence: Confidence = 0.95
    predict: Several[Several[float]] = ()
    target: float | None = None


class RegressionJob(Section):
    """The config of `marketmodel regress`."""

    title: str | None = None
    regression: Regression = Field(default_factory=Regression)
