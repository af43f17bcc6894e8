"""What is needed to make a report again: replay.toml, and the contents of run.json."""

import os
import platform
from collections.abc import Sequence
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

import tomli_w

from marketmodel import __version__
from marketmodel.config.fields import Settings
from marketmodel.config.files import File

DOWNLOADS = "downloads.json"
_LIBRARIES = ("numpy", "pandas", "scipy", "statsmodels", "matplotlib", "yfinance")


def seen_from(folder: Path, files: Sequence[File]) -> tuple[File, ...]:
    """The entries with paths relative to the report, which then names no home folder."""

    def relative(path: Path) -> str:
        try:
            return Path(
                os.path.relpath(path.parent.resolve() / path.name, folder.resolve())
            ).as_posix()
        except ValueError:  # Another drive.
            return path.as_posix()

    return tuple(file.model_copy(update={"path": relative(Path(file.path))}) for file in files)


def replay_config(config: Settings, verb: str) -> bytes:
    """Every setting is spelt out, so that a later release's defaults cannot change the result."""

    def pruned(table: dict[str, Any]) -> dict[str, Any]:
        inner = {k: pruned(v) if isinstance(v, dict) else v for k, v in table.items()}
        return {key: value for key, value in inner.items() if value not in ({}, [])}

    heading = f"# `marketmodel {verb} replay.toml` makes this report again, with no network.\n"
    return (
        heading + tomli_w.dumps(pruned(config.model_dump(mode="json", exclude_none=True)))
    ).encode()


def run_record(config: Settings, inputs: dict[str, str]) -> dict[str, Any]:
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
