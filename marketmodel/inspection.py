"""`marketmodel inspect`: how a file is read."""

import os
from pathlib import Path
from typing import Any

from marketmodel import terminal
from marketmodel.config.files import File
from marketmodel.config.load import validate
from marketmodel.prepare.overview import overview
from marketmodel.sources.reader.series import read_series


def inspect(file: str, **settings: Any) -> None:
    """Print a file's series, given the keys of its entry in `files`."""
    spec = validate(File, {"path": os.fspath(file), **settings}, "The command line")
    table, notes = overview(read_series(Path(file), spec)[0])
    terminal.print_table([table.columns.tolist(), *table.to_numpy().tolist()], "<")
    terminal.warn(notes)
