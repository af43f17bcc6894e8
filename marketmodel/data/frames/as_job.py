"""A call's frames as the files of a job, for `analyse` and `event_study`."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from marketmodel.config.fields import Holds, ReturnKind
from marketmodel.config.job import AnyJob
from marketmodel.config.keywords import settings
from marketmodel.config.model import Model
from marketmodel.core.text import digest
from marketmodel.data.frames import conversion
from marketmodel.data.frames.as_file import FrameTable, as_csv, read_frame
from marketmodel.data.frames.axes import CallerIds, DatedFrame
from marketmodel.data.frames.roles import (
    HOLDS,
    factors_among,
    kind_of,
    rate_or_series,
    separated,
)
from marketmodel.data.inputs import Inputs
from marketmodel.data.prices import Panel
from marketmodel.errors import ConfigError, DataError

Config = dict[str, Any]
"""A job's tables as dicts, in which `data.index`, `model.risk_free` and `model.factors` may be
frames."""


@dataclass(frozen=True)
class CallFrames:
    tables: tuple[FrameTable, ...]
    """The stocks' come first."""
    stocks: tuple[FrameTable, ...]

    @property
    def columns_read(self) -> list[str]:
        """In words, wherever a frame had others to choose from."""
        chosen = dict.fromkeys(table.column for table in self.stocks if table.column)
        return [f'The values are those of the column "{column}".' for column in chosen]

    def axes(self, names: list[str]) -> tuple[pd.Index, pd.Index]:
        """What results call these stocks, and the caller's ids for them."""
        values = {name: own for table in self.stocks for name, own in table.ids.values.items()}
        ids = CallerIds(self.stocks[0].ids.heading if self.stocks else "stock", values)
        return ids.axis(names), ids.of(names)

    @property
    def panels(self) -> list[Panel]:
        """For `read_inputs`."""
        return [panel for table in self.tables for panel in table.panels]

    def job(self, kind: type[AnyJob], call: str, config: Config, has_stocks: bool = True) -> AnyJob:
        """The job, whose `data.files` are only the real ones."""
        data = config["data"]
        paths = data.get("files") or []
        paths = list(paths) if isinstance(paths, list | tuple) else [paths]
        if has_stocks:  # For the checks between keys, each frame stands where its file will.
            entries = [table.entry.model_dump(exclude_unset=True) for table in self.tables]
            config = {**config, "data": {**data, "files": paths + entries}}
        job = settings(kind, call, config)
        return job.changed("data", source=job.data.origin, files=job.data.files[: len(paths)])

    def saved_with(self, inputs: Inputs[AnyJob]) -> Inputs[AnyJob]:
        """The inputs with each frame as a file to keep beside the report, for its replay."""
        kept = {table.entry.path: as_csv(table.cells) for table in self.tables}
        hashes = {name: digest(data) for name, data in kept.items()}
        entries = (t.entry.model_copy(update={"sha256": hashes[t.entry.path]}) for t in self.tables)
        return replace(
            inputs,
            job=inputs.job.changed("data", files=(*inputs.job.data.files, *entries)),
            hashes=inputs.hashes | hashes,
            saved=inputs.saved | kept,
        )


def with_regressors(
    stocks: list[FrameTable],
    config: Config,
    call: str,
    index_keys: Mapping[str, Any],
    returns: Holds = "returns",
) -> CallFrames:
    """Read the frames given as the index, the rate or the factors. `config` gets their names."""
    data, model, tables = config["data"], config["model"], list(stocks)

    def is_frame(value: Any) -> bool:
        return isinstance(value, DatedFrame) or conversion.is_table(value)

    def name_of(value: Any, role: str, keys: Mapping[str, Any]) -> str:
        tables.append(table := read_frame(value, role, keys, call))
        if len(table.names) > 1:
            raise ConfigError(f"{call}: {role} must be one series, and has {len(table.names)}.")
        return table.names[0]

    if is_frame(data.get("index")):
        data["index"] = name_of(data["index"], "index", index_keys)
    rate = model.get("risk_free")
    rate = {"series": rate} if is_frame(rate) else rate
    if isinstance(rate, Mapping) and is_frame(rate.get("series")):
        holds = {"holds": returns} if rate.get("quote") == "period_return" else {}
        rate = model["risk_free"] = {**rate, "series": name_of(rate["series"], "risk_free", holds)}
    if is_frame(model.get("factors")):
        tables.append(read_frame(model["factors"], "factors", {"holds": returns}, call))
        if not tables[-1].ids.values and tables[-1].cells.shape[1] > 2:
            raise DataError(
                f"{call}: the factors' headings are those of one series' prices, so only "
                f"{tables[-1].column} would be used. Rename the columns."
            )
        others = [data.get("index"), rate.get("series") if isinstance(rate, Mapping) else None]
        model["factors"] = factors_among(tables[-1].names, [str(n) for n in others if n])
    return CallFrames(tuple(tables), tuple(stocks))


def returns_as_files(
    call: str,
    stocks: Any,
    index: Any,
    risk_free: Any,
    factors: Any,
    returns: ReturnKind | None,
    column: str | None,
) -> tuple[CallFrames, Config]:
    """Dated returns as `fit` takes them, with the [data] and [model] that name them.

    Without `returns`, they are log returns, unless a database's headings show simple ones.
    `model.returns` is then the kind that they are.
    """
    rate, series = rate_or_series(call, risk_free)
    own, others = separated(stocks, index=index, risk_free=series, factors=factors)
    for role, rows in {"stock": own, **others}.items():
        if isinstance(rows, DatedFrame) and rows.days is None:
            raise DataError(
                f"{role} must be indexed by date; parse_dates=True does so in read_csv."
            )
    stated = returns and HOLDS[settings(Model, call, {"returns": returns}).returns]
    table = read_frame(own, "stock", {"holds": stated, "column": column}, call, "log_returns")
    holds = table.panels[0].holds
    if "risk_free" in others:
        rate = {"series": _one(others["risk_free"]), "quote": "period_return"}
    config: Config = {
        "data": {"index": _one(others["index"])},
        "model": {"returns": kind_of(holds), "risk_free": rate, "factors": others.get("factors")},
    }
    return with_regressors([table], config, call, {"holds": holds}, holds), config


def _one(value: DatedFrame | list[str]) -> DatedFrame | str:
    return value if isinstance(value, DatedFrame) else ",".join(value)
