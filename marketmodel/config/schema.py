"""Every config key, with its type, range and default."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo

from marketmodel.config.fields import (
    Choice,
    Confidence,
    Day,
    DayOrAll,
    Errors,
    Fraction,
    Frequency,
    Name,
    Rate,
    ReturnKind,
    Settings,
    Several,
    When,
    rate,
)
from marketmodel.config.files import FileOrPath

Estimator = Literal["ols", "blume", "vasicek", "dimson", "scholes_williams", "welch", "up", "down"]


class Corrections(Settings):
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


class RiskFree(Settings):
    """A series with its `quote`, or a constant annual `rate`."""

    series: Name | None = None
    quote: Choice[Literal["annual_percent", "annual", "period_return"]] | None = None
    timing: Choice[Literal["start", "same"]] = "start"
    rate: Rate | None = None


def _risk_free(value: Any, info: ValidationInfo) -> Any:
    if isinstance(value, dict | RiskFree):
        return value
    if type(rate(value, info)) in (int, float):
        return {"rate": value}
    raise ValueError('should be a rate, "4%", or { series = "^IRX", quote = "annual_percent" }')


class Model(Settings):
    returns: Choice[ReturnKind] = "log"
    confidence: Confidence = 0.95
    min_observations: Annotated[int, Field(ge=3)] = 12
    errors: Choice[Errors] = "classical"
    risk_free: Annotated[RiskFree, BeforeValidator(_risk_free)] | None = None
    factors: Several[Name] = ()
    index_is_excess: bool = False


class Rolling(Settings):
    window: Annotated[int, Field(ge=3)] | None = None
    min_observations: Annotated[int, Field(ge=3)] | None = None


class Estimators(Settings):
    prior_mean: float | None = None
    prior_variance: Annotated[float, Field(gt=0)] | None = None
    dimson_lags: Annotated[int, Field(ge=1, le=20)] = 1


class Prediction(Settings):
    index_moves: Several[Fraction] = ()
    target: Fraction = 0.0


def _gearing(value: float) -> float:
    if value > 20:
        raise ValueError(f"should be a ratio: write {value / 100:g} for {value:g}%")
    return value


class Company(Settings):
    debt_to_equity: Annotated[float, Field(ge=0), AfterValidator(_gearing)]
    tax_rate: Annotated[Fraction, Field(ge=0)]


class Valuation(Settings):
    risk_free: Rate | None = None
    equity_premium: Annotated[Rate, Field(gt=0)] | None = None
    beta: Choice[Estimator] = "ols"
    companies: dict[str, Company] = {}
    target: Company | None = None


class Portfolio(Settings):
    weights: dict[str, float] = {}


class Report(Settings):
    formats: Annotated[
        Several[Choice[Literal["html", "csv", "json", "xlsx", "parquet"]]], Field(min_length=1)
    ] = ("html", "csv", "json", "xlsx")
    tables: Several[Choice[Literal["returns", "rolling"]]] = ()
    detail: Several[Name] = ("auto",)

    @property
    def detail_word(self) -> str | None:
        """The word that `detail` holds in place of names, if any. ALL, in capitals, is a ticker."""
        return self.detail[0] if self.detail in (("auto",), ("all",), ("none",)) else None


class Job(Settings):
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


class Regression(Settings):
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


class RegressionJob(Settings):
    """The config of `marketmodel regress`."""

    title: str | None = None
    regression: Regression = Field(default_factory=Regression)
