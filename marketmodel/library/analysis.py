"""`mm.analyse`: the whole job, on frames."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from marketmodel import worker
from marketmodel.config.data import Data
from marketmodel.config.job import Job
from marketmodel.config.model import Model
from marketmodel.errors import ConfigError
from marketmodel.jobs.inputs import Inputs, read_inputs
from marketmodel.jobs.outcome import Location, Outcome, folder_for
from marketmodel.jobs.peers import with_peers
from marketmodel.jobs.run import analysed, exit_code, prepared, saved
from marketmodel.library import frames
from marketmodel.library.given import (
    FILE_KEYS,
    GivenTable,
    as_csv,
    given_table,
    is_table,
    saved_name,
)
from marketmodel.library.keywords import settings
from marketmodel.report import market_files, notebook
from marketmodel.report.market_printout import printout
from marketmodel.report.publish import digest
from marketmodel.report.report import Report
from marketmodel.text import folded, suggestion

_TABLE_OF = {
    **dict.fromkeys(Data.model_fields, "data"),
    **dict.fromkeys(Model.model_fields, "model"),
    "detail": "report",
}
_PEERS = saved_name("peers")


@dataclass(frozen=True, repr=False, eq=False)
class Analysis:
    """Everything that the job finds. In a notebook it shows as the report."""

    _report: Report
    _inputs: Inputs
    _given: list[GivenTable]

    @cached_property
    def table(self) -> pd.DataFrame:
        """results.csv, indexed by stock."""
        return self._report.table.copy()

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        """Each of the job's tables, by the name of its file."""
        return {"results": self.table} | {k: v.copy() for k, v in self._report.tables.items()}

    @property
    def notes(self) -> tuple[str, ...]:
        return tuple(self._report.notes)

    @property
    def exit_code(self) -> int:
        """As the command's: 3 if a stock failed, 4 if the cross-check did."""
        return exit_code(self._report)

    def save(self, out: Location | None = None) -> Outcome:
        """Write the report, with the frames beside it so that its replay.toml makes it again."""
        inputs, job = self._inputs, self._inputs.job
        kept = {table.entry.path: as_csv(table.cells) for table in self._given}
        hashes = {name: digest(data) for name, data in kept.items()}
        entries = (t.entry.model_copy(update={"sha256": hashes[t.entry.path]}) for t in self._given)
        inputs = replace(
            inputs,
            job=job.changed("data", files=(*job.data.files, *entries)),
            hashes=inputs.hashes | hashes,
            saved=inputs.saved | kept,
        )
        with worker.stopped_on_interrupt():
            report = self._drawn if "html" in job.report.formats else self._report
            return saved(report, inputs, folder_for(out, "analysis"))

    @cached_property
    def _drawn(self) -> Report:
        results = self._report.results
        return Report(results, market_files.draw(results, worker.no_progress))

    def __repr__(self) -> str:
        return notebook.as_text(printout(self._report))

    def _repr_html_(self) -> str:
        return notebook.framed(market_files.page(self._drawn))


def analyse(
    prices: Any = None, *, offline: bool = False, refresh: bool = False, **keys: Any
) -> Analysis:
    """The whole job, cross-check included, on a frame of prices or a list of them.

    A keyword is a key of [data] or [model], a key of a file's entry, which describes `prices`, or
    another of a config's tables as a dict. Nothing is written until `save`.
    """
    described = {key: keys.pop(key) for key in FILE_KEYS & keys.keys()}
    config = _as_config(keys)
    several = prices if isinstance(prices, list | tuple) else [prices] * (prices is not None)
    given = [
        given_table(data, f"prices{at + 1 if at else ''}", described)
        for at, data in enumerate(several)
    ]
    if described and not given:
        raise ConfigError(f"analyse: {min(described)} describes a frame, and none was given.")
    given += _tables_in_roles(config, described)
    peers = _peers_table(config)

    data = config["data"]
    own = data.get("files") or []
    own = list(own) if isinstance(own, list | tuple) else [own]
    if several:  # For the checks between keys, each frame stands in the list as its file will.
        data["files"] = own + [table.entry.model_dump(exclude_unset=True) for table in given]
    job = settings(Job, "analyse", config)
    job = job.changed("data", source=job.data.origin, files=job.data.files[: len(own)])
    with worker.stopped_on_interrupt():
        worker.start()
        job = with_peers(job, Path()) if peers is None else _with_given_peers(job, peers)
        panels = [panel for table in given for panel in table.panels]
        inputs = read_inputs(job, Path(), offline, refresh, given=panels)
        if peers is not None:
            inputs.saved[_PEERS], inputs.hashes[_PEERS] = peers, digest(peers)
        return Analysis(analysed(prepared(inputs), inputs.job, charts=False), inputs, given)


def _as_config(keys: Mapping[str, Any]) -> dict[str, Any]:
    tables = {k: dict(v) if isinstance(v, Mapping) else v for k, v in keys.items() if v is not None}
    config: dict[str, Any] = {"data": {}, "model": {}}
    config |= {k: v for k, v in tables.items() if k in Job.model_fields}
    for key, value in tables.items():
        if key in _TABLE_OF:
            table = config.setdefault(_TABLE_OF[key], {})
            if not isinstance(table, dict) or key in table:
                raise ConfigError(f"analyse: give {key} once, alone or in a dict {_TABLE_OF[key]}.")
            table[key] = value
        elif key not in config:
            known = [*_TABLE_OF, *Job.model_fields, *FILE_KEYS]
            raise ConfigError(f"analyse: {key} is not a known keyword.{suggestion(key, known)}")
    return config


def _tables_in_roles(config: dict[str, Any], described: Mapping[str, Any]) -> list[GivenTable]:
    """The frames given as the index, the rate or the factors. The config gets their names."""
    data, model, found = config["data"], config["model"], []

    def name_of(value: Any, role: str, keys: Mapping[str, Any]) -> str:
        found.append(table := given_table(value, role, keys))
        if len(table.names) > 1:
            raise ConfigError(f"analyse: {role} must be one series, and has {len(table.names)}.")
        return table.names[0]

    if is_table(data.get("index")):
        alike = {key: described.get(key) for key in ("holds", "percent", "dated")}
        data["index"] = name_of(data["index"], "index", alike)
    rate = model.get("risk_free")
    rate = {"series": rate} if is_table(rate) else rate
    if isinstance(rate, Mapping) and is_table(rate.get("series")):
        holds = {"holds": "returns"} if rate.get("quote") == "period_return" else {}
        rate = model["risk_free"] = {**rate, "series": name_of(rate["series"], "risk_free", holds)}
    if is_table(model.get("factors")):
        found.append(given_table(model["factors"], "factors", {"holds": "returns"}))
        others = [data.get("index"), rate.get("series") if isinstance(rate, Mapping) else None]
        taken = {folded(str(name)) for name in others}
        model["factors"] = [name for name in found[-1].names if folded(name) not in taken]
    return found


def _peers_table(config: dict[str, Any]) -> bytes | None:
    valuation = config.get("valuation")
    if not (isinstance(valuation, dict) and is_table(valuation.get("peers"))):
        return None
    frame = frames.as_frame(valuation["peers"], "peers")
    if frame.index.name or frame.index.dtype.kind not in "iu":
        frame = frame.rename_axis(frame.index.name or "stock").reset_index(allow_duplicates=True)
    valuation["peers"] = {"path": _PEERS, "decimal": "."}
    return as_csv(frame)


def _with_given_peers(job: Job, peers: bytes) -> Job:
    with TemporaryDirectory() as folder:
        Path(folder, _PEERS).write_bytes(peers)
        job = with_peers(job, Path(folder))
    entry = job.valuation.peers and job.valuation.peers.model_copy(update={"path": _PEERS})
    return job.changed("valuation", peers=entry)
