"""A report as `compare` reads it back from its folder."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import pandas as pd

from marketmodel.config.job import Job


@dataclass(frozen=True)
class SavedReport:
    name: str
    made: str  # The day.
    version: str
    job: Job
    table: pd.DataFrame  # results.csv, by stock
    inputs: Mapping[str, str]  # Each input's hash, by its path from the report.
    returns: Callable[[], pd.DataFrame | None]
    """The returns as fitted, by period and series, if the folder holds them."""
