"""From a path to the grid that holds its table. The content decides the format, not the name."""

import hashlib
from collections.abc import Callable
from itertools import chain
from pathlib import Path

from marketmodel.config.files import File
from marketmodel.errors import ConfigError, DataError
from marketmodel.sources.reader import typed
from marketmodel.sources.reader.delimited import Delimited
from marketmodel.sources.reader.grid import MAX_BYTES, Grid
from marketmodel.text import encoding_of, listing, quoted

_STRETCH = 1 << 18
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def open_grid(path: Path, spec: File, has_table: Callable[[Grid], bool]) -> Grid:
    sample = _telling_stretch(path)
    if spec.sha256 and spec.sha256.lower() != file_hash(path):
        raise DataError(
            f"{path.name} has changed since the run that recorded its hash. Restore the file, or "
            "remove its sha256 from the config to use it as it is now."
        )
    with path.open("rb") as file:
        signature = file.read(4)
    if signature == b"PAR1":
        return typed.parquet(path)
    if signature not in _WORKBOOKS:
        return Delimited(path, encoding_of(sample))
    sheets = typed.sheets(path.name, path.read_bytes(), spec.sheet)
    if not sheets:
        raise DataError(f"{path.name} has no visible sheet. Name a hidden one with sheet.")
    tables = [name for name, grid in sheets.items() if has_table(grid)] or list(sheets)[:1]
    if len(tables) > 1:
        raise DataError(
            f"{path.name} has tables on sheets {listing(tables)}. "
            f"Choose one: {{ path = {quoted(spec.path)}, sheet = {quoted(tables[0])} }}"
        )
    return sheets[tables[0]]


def _telling_stretch(path: Path) -> bytes:
    """The part of the file that says most about its encoding: the first that is not ASCII."""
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
        with path.open("rb") as file:
            stretches = iter(lambda: file.read(_STRETCH) + file.readline(_STRETCH), b"")
            first = next(stretches, b"")
            found = next((part for part in chain([first], stretches) if not part.isascii()), first)
        # A cut at a line's end would halve a UTF-16 character.
        return found if len(found) < _STRETCH else found[: len(found) // 2 * 2]
    except OSError as error:
        raise DataError(f"Cannot read {path}: {error.strerror}.") from None
