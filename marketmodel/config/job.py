"""The whole config of `run`, and its smaller tables."""

from collections.abc import Iterator
from importlib.util import find_spec
from typing import Annotated, Any, Literal, Self

from pydantic import Field

from marketmodel.config.data import Data
from marketmodel.config.estimators import Estimators
from marketmodel.config.fields import Choice, Fraction, Mistake, Name, Settings, Several
from marketmodel.config.model import Model
from marketmodel.config.pricing import Pricing
from marketmodel.config.valuation import Portfolio, Valuation


class Rolling(Settings):
    window: Annotated[int, Field(ge=3)] | None = None
    min_observations: Annotated[int, Field(ge=3)] | None = None

    def mistakes(self, config: Any) -> Iterator[Mistake]:
        if (least := self.min_observations or 0) > (self.window or 0):
            yield (
                "rolling.min_observations rolling.window",
                f"is {least}; set window to that or more",
            )


class Prediction(Settings):
    index_moves: Several[Fraction] = ()
    target: Fraction = 0.0


class Output(Settings):
    formats: Annotated[
        Several[Choice[Literal["html", "csv", "json", "xlsx", "parquet"]]], Field(min_length=1)
    ] = ("html", "csv", "json", "xlsx")
    tables: Several[Choice[Literal["returns", "rolling"]]] = ()
    detail: Several[Name] = ("auto",)

    @property
    def detail_word(self) -> str | None:
        """The word that `detail` holds in place of names, if any. ALL, in capitals, is a ticker."""
        return self.detail[0] if self.detail in (("auto",), ("all",), ("none",)) else None

    def mistakes(self, config: Any) -> Iterator[Mistake]:
        if "parquet" in self.formats and not find_spec("pyarrow"):
            yield "report.formats", 'has "parquet", which needs pyarrow: pip install pyarrow'


class Job(Settings):
    title: str | None = None
    data: Data = Field(default_factory=Data)
    model: Model = Field(default_factory=Model)
    rolling: Rolling = Field(default_factory=Rolling)
    estimators: Estimators = Field(default_factory=Estimators)
    prediction: Prediction = Field(default_factory=Prediction)
    valuation: Valuation = Field(default_factory=Valuation)
    portfolio: Portfolio = Field(default_factory=Portfolio)
    pricing: Pricing | None = None
    report: Output = Field(default_factory=Output)

    @property
    def names_stocks(self) -> bool:
        """Another table says which stocks to get."""
        return self.valuation.has_peers

    def changed(self, table: str, **keys: Any) -> Self:
        """A copy with some keys of one table replaced."""
        return self.model_copy(update={table: getattr(self, table).model_copy(update=keys)})
