"""An entry of `files`: a path, and what the user says about the table in it."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from marketmodel.config.fields import Choice, Holds, Name, Settings


class File(Settings):
    path: Name
    name: Name | None = None
    column: Name | None = None
    sheet: Name | None = None
    holds: Choice[Holds] = "prices"
    percent: bool = False
    adjusted: bool | None = None
    dated: Choice[Literal["label", "day"]] | None = None
    currency: Annotated[str, Field(pattern=r"^[A-Za-z]{3}$")] | None = None
    date_order: Choice[Literal["dmy", "mdy", "ymd"]] | None = None
    decimal: Literal[".", ","] | None = None
    sha256: str | None = None


FileOrPath = Annotated[File, BeforeValidator(lambda v: {"path": v} if isinstance(v, str) else v)]
