"""The keys of [pricing]."""

from typing import Annotated, Literal

from pydantic import Field

from marketmodel.config.fields import Choice, Settings


class Pricing(Settings):
    betas: Choice[Literal["full", "rolling"]] = "full"
    lags: Annotated[int, Field(ge=0, le=1000)] | None = None
    portfolios: Annotated[int, Field(ge=3, le=100)] | None = None
