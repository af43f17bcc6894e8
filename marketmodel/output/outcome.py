"""The last step of every job: put its files in place, with what is needed to make them again."""

import os
import platform
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd
import tomli_w

from marketmodel import __version__
from marketmodel.config.fields import Settings
from marketmodel.config.files import File
from marketmodel.config.load import REPLAY_VERSION
from marketmodel.output import notebook, publish
from marketmodel.output.printout import Printout, Warnings

Location = str | os.PathLike[str]
SOME_FAILED, DISAGREEMENT = 3, 4
_LIBRARIES = ("numpy", "pandas", "scipy", "statsmodels", "matplotlib", "yfinance")


@dataclass(frozen=True, repr=False)
class Outcome:
    table: pd.DataFrame
    """The job's main table, such as results.csv."""
    folder: Path
    files: tuple[str, ...]
    exit_code: int
    notes: tuple[str, ...]
    result: Any
    """Everything behind the report. Its shape is not part of the stable interface."""
    printout: Callable[[], Printout] = field(default=list)
    _page: bytes = field(default=b"", init=False)

    def __post_init__(self) -> None:
        if "report.html" in self.files:  # Read now, before a later run can replace it.
            object.__setattr__(self, "_page", (self.folder / "report.html").read_bytes())

    def __repr__(self) -> str:
        return f"Outcome(folder={str(self.folder)!r}, exit_code={self.exit_code})"

    def _repr_html_(self) -> str:
        saved = [f"Report: {self.folder / name}" for name in self.files[:1]]
        if self._page:
            return notebook.framed(self._page) + notebook.as_html(list(saved))
        return notebook.as_html([*self.printout(), Warnings(self.notes), *saved])


def folder_for(out: Location | None, name: str) -> Path:
    return Path("reports", name.strip(".") or "report") if out is None else Path(out)


def save(
    folder: Path,
    files: Mapping[str, bytes],
    config: Settings,
    verb: str,
    hashes: Mapping[str, str] | None = None,
) -> tuple[tuple[str, ...], list[str]]:
    """Publish the files with replay.toml and run.json. Returns their names, and any notes.

    Each entry in `config` for a file that was read has its full path and its hash. `hashes` are
    those of any other inputs.
    """
    replay, read = _relative_to_report(folder, config)
    files = {**files, "replay.toml": _replay_toml(replay, verb)}
    inputs = {file.path: str(file.sha256) for file in read.values()} | dict(hashes or {})
    return tuple(files), publish.publish(folder, files, _run_record(replay, inputs), read)


def _relative_to_report(folder: Path, config: Settings) -> tuple[Settings, dict[Path, File]]:
    """The config with each file that was read relative to the report, and those files.

    The report then names no home folder. A file that was read has its full path and its hash.
    """
    read: dict[Path, File] = {}

    @cache  # Thousands of files may share a folder.
    def relative_folder(path: Path) -> Path:
        try:
            return Path(os.path.relpath(path.resolve(), folder.resolve()))
        except ValueError:  # Another drive.
            return path

    def moved(value: Any) -> Any:
        if isinstance(value, File):
            if value.sha256 and (path := Path(value.path)).is_absolute():
                relative = (relative_folder(path.parent) / path.name).as_posix()
                read[path] = value = value.model_copy(update={"path": relative})
            return value
        if isinstance(value, Settings):
            return value.model_copy(update={key: moved(inner) for key, inner in value})
        return tuple(map(moved, value)) if type(value) is tuple else value

    return moved(config), read


def _replay_toml(config: Settings, verb: str) -> bytes:
    """Every setting is spelt out, so that a later release's defaults cannot change the result."""

    def pruned(table: dict[str, Any]) -> dict[str, Any]:
        inner = {k: pruned(v) if isinstance(v, dict) else v for k, v in table.items()}
        return {key: value for key, value in inner.items() if value not in ({}, [])}

    heading = f"# To make this report again, with no network: marketmodel {verb} replay.toml\n"
    settings = pruned(config.model_dump(mode="json", exclude_none=True))
    return (heading + tomli_w.dumps({"format_version": REPLAY_VERSION, **settings})).encode()


def _run_record(config: Settings, inputs: dict[str, str]) -> dict[str, Any]:
    return {
        "time": datetime.now(UTC).isoformat(timespec="seconds"),
        "versions": {
            "marketmodel": __version__,
            "python": platform.python_version(),
            **{library: version(library) for library in _LIBRARIES},
        },
        "config": config.model_dump(mode="json"),
        "inputs": inputs,
    }
