"""From a path to the grid that holds its table. The content decides the format, not the name."""

import hashlib
from collections.abc import Callable
from pathlib import Path

from marketmodel.config.schema import File
from marketmodel.errors import ConfigError, DataError
from marketmodel.sources.reader import typed
from marketmodel.sources.reader.delimited import Delimited
from marketmodel.sources.reader.grid import MAX_BYTES, Grid
from marketmodel.text import listing, quoted

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def open_grid(path: Path, spec: File, has_table: Callable[[Grid], bool]) -> tuple[Grid, str]:
    """The grid, and the SHA-256 of the very bytes that it was read from."""
    data = _read_bytes(path)
    digest = hashlib.sha256(data).hexdigest()
    if spec.sha256 and spec.sha256.lower() != digest:
        raise DataError(
            f"{path.name} has changed since the run that recorded its hash. Restore the file, or "
            "remove its sha256 from the config to use it as it is now."
        )
    if data.startswith(b"PAR1"):
        return typed.parquet(path.name, data), digest
    if not data.startswith(_WORKBOOKS):
        return Delimited(path.name, data), digest
    sheets = typed.sheets(path.name, data, spec.sheet)
    if not sheets:
        raise DataError(f"{path.name} has no visible sheet. Name a hidden one with sheet.")
    tables = [name for name, grid in sheets.items() if has_table(grid)] or list(sheets)[:1]
    if len(tables) > 1:
        raise DataError(
            f"{path.name} has tables on sheets {listing(tables)}. "
            f"Choose one: {{ path = {quoted(spec.path)}, sheet = {quoted(tables[0])} }}"
        )
    return sheets[tables[0]], digest


def _read_bytes(path: Path) -> bytes:
    try:
        if not path.is_file():
            raise ConfigError(
                f"There is no file {str(path)!r}. Paths are relative to the config's own folder, "
                "and are written with forward slashes."
            )
        if (size := path.stat().st_size) > MAX_BYTES:
            raise DataError(
                f"{path.name} is {size / 1e9:.1f} GB, over the limit of {MAX_BYTES / 1e9:g} GB. "
                "Split it into several files."
            )
        return path.read_bytes()
    except OSError as error:
        raise DataError(f"Cannot read {path}: {error.strerror}.") from None
