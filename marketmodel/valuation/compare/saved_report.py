"""A report as `compare` reads it back from its folder."""

import io
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import orjson
import pandas as pd

from marketmodel.config.load import validate
from marketmodel.core.text import digest
from marketmodel.errors import ConfigError, DataError
from marketmodel.market.config import RunJob
from marketmodel.market.settings import MarketJob
from marketmodel.valuation.settings import Valuation


@dataclass(frozen=True)
class SavedReport:
    name: str
    made: str  # The day.
    version: str
    job: MarketJob
    table: pd.DataFrame  # results.csv, by stock
    inputs: Mapping[str, str]  # Each input's hash, by its path from the report.
    returns: Callable[[], pd.DataFrame | None]
    """The returns as fitted, by period and series, if the folder holds them."""

    @property
    def valuation(self) -> Valuation:
        return self.job.table(Valuation)


NEWEST_FORMAT = 1
_TEXTS = ("stock", "period", "index", "status", "first", "last", "figures_date")


class _Folder:
    """The files that run.json lists, as long as they are as that run wrote them."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self.record: dict[str, Any] = orjson.loads((path / "run.json").read_bytes())
            self.hashes = dict(self.record["outputs"])
            self.version = str(self.record["versions"]["marketmodel"])
            newer = self.record["format_version"] > NEWEST_FORMAT
        except (OSError, ValueError, KeyError, TypeError):
            why = "has no run.json of a report" if path.is_dir() else "is not a folder"
            raise ConfigError(
                f"{path} {why}. Give a folder that `marketmodel run` wrote, such as reports/my."
            ) from None
        if newer:
            raise DataError(
                f"{path} is in a newer format, from marketmodel {self.version}. Upgrade to read it."
            )

    def read(self, name: str) -> bytes | None:
        try:
            data = (self.path / name).read_bytes()
        except OSError:
            return None
        return data if digest(data) == self.hashes.get(name) else None

    def table(self, name: str) -> pd.DataFrame | None:
        if data := self.read(f"{name}.csv"):
            table = pd.read_csv(
                io.BytesIO(data),
                dtype=dict.fromkeys(_TEXTS, str),
                keep_default_na=False,
                na_values=[""],
            )
            for column in {"stock", "index"} & set(table):  # The guard against formulas comes off.
                table[column] = table[column].str.replace(r"^'(?=\s*[=+@-])", "", regex=True)
            return table
        data = self.read(f"{name}.parquet")
        return pd.read_parquet(io.BytesIO(data)) if data else None


def read_report(path: Path) -> SavedReport:
    if path.is_file() and (path.parent / "run.json").is_file():
        path = path.parent
    folder = _Folder(path)
    record = folder.record
    if "data" not in record.get("config", {}) or "events" in record["config"]:
        raise ConfigError(f"{path} is not a report of `marketmodel run`, so it has no betas.")
    table = folder.table("results")
    if table is None and (data := folder.read("results.json")):
        table = pd.DataFrame(orjson.loads(data)["stocks"])
    if table is None:
        raise DataError(
            f"{path} has no results.csv or results.json as its run wrote them. Make it again from "
            'its replay.toml, with "csv" among report.formats.'
        )
    table = table.set_index("stock")
    return SavedReport(
        path.resolve().name,  # The page may be sent on, so it names no home folder.
        str(record.get("time", ""))[:10],
        folder.version,
        _job(folder),
        table,
        dict(record.get("inputs", {})),
        partial(_returns, folder, table["index"]),
    )


def _job(folder: _Folder) -> MarketJob:
    """From run.json, since people edit replay.toml to start the next quarter's config."""

    def stated(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: stated(inner) for key, inner in value.items() if inner is not None}
        return list(map(stated, value)) if isinstance(value, list) else value

    raw = stated(folder.record["config"])
    raw.pop("report", None)
    # The runs that had no `exclude` spelt today's default errors "classical".
    if "exclude" not in raw["data"] and raw["model"]["errors"] == "classical":
        raw["model"]["errors"] = "auto"
    # Those that had no `currency` spelt the default of this key false.
    is_older = "currency" not in folder.record["config"].get("valuation", {})
    if is_older and raw["model"].get("index_is_excess") is False:
        del raw["model"]["index_is_excess"]
    return validate(RunJob, raw, str(folder.path / "run.json"), replay=True)


def _returns(folder: _Folder, indexes: pd.Series) -> pd.DataFrame | None:
    if (long := folder.table("returns")) is not None:
        long = long.astype({"stock": str, "period": str})
        stocks = long.pivot(index="period", columns="stock", values="stock_return")
        by_index = long.groupby(["period", long["stock"].map(indexes)])["index_return"].first()
        return stocks.combine_first(by_index.unstack())
    if not (data := folder.read("report.xlsx")):
        return None
    from python_calamine import CalamineWorkbook

    book, returns = CalamineWorkbook.from_filelike(io.BytesIO(data)), pd.DataFrame()
    for name in filter(re.compile(r"Returns( \(\d+\))?").fullmatch, book.sheet_names):
        header, *rows = book.get_sheet_by_name(name, load_merged_cells=False).to_python()
        if header[0] == "period":  # A stock may be called Returns too.
            cells = [[None if cell == "" else cell for cell in row[1:]] for row in rows]
            sheet = pd.DataFrame(cells, [row[0] for row in rows], header[1:], dtype=float)
            returns = returns.combine_first(sheet.loc[:, ~sheet.columns.duplicated()])
    return returns
