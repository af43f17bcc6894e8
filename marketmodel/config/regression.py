"""The config of `marketmodel regress`."""

from collections.abc import Iterator
from typing import Any, Literal

from pydantic import Field

from marketmodel.config.fields import Choice, Confidence, Mistake, Name, Settings, Several
from marketmodel.config.files import FileOrPath

PANEL_ERRORS = {
    "pooled": ("classical", "hc3", "cluster"),
    "within": ("classical", "cluster"),
    "between": ("classical", "hc3"),
}


class Specification(Settings):
    file: FileOrPath | None = None
    y: Name = ""
    x: Several[Name] = ()
    intercept: bool = True
    method: Choice[Literal["ols", "ml"]] = "ols"
    errors: Choice[Literal["auto", "classical", "hc3", "hac", "cluster"]] = "auto"
    entity: Name | None = None
    estimator: Choice[Literal["pooled", "within", "between"]] = "pooled"
    confidence: Confidence = 0.95
    predict: Several[Several[float]] = ()
    target: float | None = None

    def mistakes(self, config: Any) -> Iterator[Mistake]:
        for key, example in (("file", '"data.csv"'), ("y", '"sales"'), ("x", '["price"]')):
            if not getattr(self, key):
                yield f"regression.{key}", f"is missing: for example, {key} = {example}"
        if self.y in self.x:
            yield "regression.x", f'holds "{self.y}", which is y; remove it'
        if not self.entity and (self.estimator != "pooled" or self.errors == "cluster"):
            yield "regression.entity", "is missing: name the column that says whose row each is"
        if self.entity and self.errors not in ("auto", *PANEL_ERRORS[self.estimator]):
            allowed = " or ".join(f'"{kind}"' for kind in PANEL_ERRORS[self.estimator])
            yield "regression.errors", f"should be {allowed} for a {self.estimator} panel fit"
        if self.estimator == "within" and not self.intercept:
            yield "regression.intercept", "cannot be false: a within fit gives each entity its own"
        if any(len(point) != len(self.x) for point in self.predict):
            yield "regression.predict regression.x", "needs one value for each x in every point"
        if self.target is not None and len(self.x) > 1:
            yield "regression.target", "needs a single x; remove it"


class RegressionJob(Settings):
    title: str | None = None
    regression: Specification = Field(default_factory=Specification)
