"""A file's bytes, or those of the files packed in it."""

import gzip
import hashlib
import io
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, cast

import numpy as np

from marketmodel.data.reader.sheet import MAX_BYTES
from marketmodel.errors import ConfigError, DataError

_STRETCH = 1 << 18
_WORKBOOK_PARTS = ("xl/", "content.xml")
# What an archive is damaged by, or locked with.
_UNREADABLE = (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error)


@dataclass(frozen=True)
class Content:
    name: str
    open: Callable[[], IO[bytes]]
    path: Path | None = None
    """Where the bytes lie as they are, if they do."""
    size: int = 0
    lines: int = 0
    signature: bytes = b""
    encoding_sample: bytes = b""
    """The stretch that says most about the encoding: the first that is not ASCII."""

    def read(self) -> bytes:
        with self.open() as file:
            return file.read()


def of_text(name: str, text: str) -> Content:
    return _surveyed(Content(name, partial(io.BytesIO, text.encode())))


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def checked_size(path: Path) -> int:
    """Of a file that is there, can be read, and is within the limit."""
    try:
        if not path.is_file():
            raise ConfigError(
                f"There is no file {str(path)!r}. Paths are relative to the config's own folder, "
                "and are written with forward slashes."
            )
        with path.open("rb") as file:
            _check_bytes(path.name, size := file.seek(0, io.SEEK_END))
    except OSError as error:
        raise DataError(f"Cannot read {path}: {error.strerror}.") from None
    return size


def unpack(path: Path) -> dict[str, Content]:
    """The members of a zip archive by name, or else the file's one content under ""."""
    with path.open("rb") as file:
        signature = file.read(4)
    try:
        if signature.startswith(b"\x1f\x8b"):
            unpacked = cast(Callable[[], IO[bytes]], partial(gzip.open, path))
            return {"": _surveyed(Content(path.name, unpacked))}
        if signature == b"PK\x03\x04" and (members := _members(path)):
            return members
        return {"": _surveyed(Content(path.name, lambda: path.open("rb"), path))}
    except _UNREADABLE as error:
        raise DataError(
            f"{path.name} cannot be unpacked ({error}). It may be truncated or "
            "password-protected. Download or save it again."
        ) from None


def _members(path: Path) -> dict[str, Content]:
    """None for a workbook, which is a zip archive too."""

    def opened(name: str) -> IO[bytes]:
        with zipfile.ZipFile(path) as archive:  # The member keeps the file open.
            return archive.open(name)

    with zipfile.ZipFile(path) as archive:
        parts = [part for part in archive.infolist() if not part.is_dir()]
    if any(part.filename.startswith(_WORKBOOK_PARTS) for part in parts):
        return {}
    _check_bytes(f"{path.name}, unpacked,", sum(part.file_size for part in parts))
    names = [part.filename for part in parts if PurePosixPath(part.filename).name[0] != "."]
    return {n: _surveyed(Content(f"{path.name}, {n}", partial(opened, n))) for n in names}


def _surveyed(content: Content) -> Content:
    """With all that one pass over the bytes can tell."""
    size, lines, first, encoding_sample = 0, 0, b"", b""
    with content.open() as file:
        while part := file.read(_STRETCH) + file.readline(_STRETCH):
            size += len(part)
            _check_bytes(f"{content.name}, unpacked,", size)
            lines += count_lines(part)
            lines += len(part) < _STRETCH and not part.endswith(b"\n")
            first = first or part
            encoding_sample = encoding_sample or (b"" if part.isascii() else part)
    encoding_sample = encoding_sample or first
    # In UTF-16, a cut at a line's end halves a character.
    if encoding_sample.startswith((b"\xff\xfe", b"\xfe\xff")):
        encoding_sample = encoding_sample[: len(encoding_sample) // 2 * 2]
    return replace(
        content, size=size, lines=lines, signature=first[:32], encoding_sample=encoding_sample
    )


def count_lines(text: bytes) -> int:
    """Several times as fast as `bytes.count`."""
    return int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord("\n")))


def _check_bytes(name: str, size: int) -> None:
    if size > MAX_BYTES:
        raise DataError(
            f"{name} is at least {size / 1e9:.1f} GB, over the limit of {MAX_BYTES / 1e9:g} GB. "
            "Split it into several files."
        )
