"""Put a report's files in place, all or none, and touch no file that an earlier run did not write.

run.json lists each file of a report with its hash. That list is what a later run may replace.
"""

import hashlib
import itertools
import tempfile
from collections.abc import Collection, Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import orjson

from marketmodel import locks
from marketmodel.errors import OutputError
from marketmodel.report.datafiles import json_bytes

RECORD = "run.json"


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def publish(
    folder: Path, files: Mapping[str, bytes], record: dict[str, Any], inputs: Collection[Path]
) -> list[str]:
    """Write the files and run.json. Returns a note for each edited file that was set aside."""
    hashes = {name: digest(data) for name, data in files.items()}
    files = {**files, RECORD: json_bytes({**record, "outputs": hashes})}
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with _turn(folder), tempfile.TemporaryDirectory(dir=folder, prefix=".draft-") as scratch:
            draft = Path(scratch)
            for name, data in files.items():
                (draft / name).write_bytes(data)
            moves, notes = _make_room(folder, draft, files, {path.resolve() for path in inputs})
            _move_all(moves + [(draft / name, folder / name) for name in files])
    except OSError as error:
        place = Path(error.filename or folder)
        if isinstance(error, PermissionError) and place.parent == folder and place.is_file():
            raise OutputError(_in_use(place)) from None
        raise OutputError(
            f"Cannot write the report to {folder}: {error.strerror}. Choose another with --out."
        ) from None
    return notes


def _turn(folder: Path) -> AbstractContextManager[None]:
    """Wait while another run writes to this folder. The lock is kept out of the report."""
    return locks.turn(locks.cache_folder() / "locks" / digest(bytes(folder.resolve()))[:2])


def _owned(folder: Path) -> dict[str, str | None]:
    try:
        record = orjson.loads((folder / RECORD).read_bytes())
        if "marketmodel" in record["versions"]:
            return {
                **{k: v for k, v in record["outputs"].items() if Path(k).name == k},
                RECORD: None,
            }
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        pass
    return {}


def _make_room(
    folder: Path, draft: Path, files: Mapping[str, bytes], inputs: set[Path]
) -> tuple[list[tuple[Path, Path]], list[str]]:
    owned, moves, notes = _owned(folder), [], []
    for name in dict.fromkeys([*files, *owned]):
        path = folder / name
        if not (path.exists() or path.is_symlink()):
            continue
        if name not in owned or path.is_symlink() or not path.is_file() or path.resolve() in inputs:
            if name in files:
                raise OutputError(
                    f"{path} is in the way, and is not an earlier report's to replace. "
                    "Move it, or choose another folder with --out."
                )
            continue
        # Excel and LibreOffice leave these beside a file that they have open.
        for lock in (f"~${name}", f".~lock.{name}#"):
            if (folder / lock).exists():
                raise OutputError(f"{_in_use(path)} If it is closed, delete {lock} beside it.")
        if owned[name] in (None, digest(path.read_bytes())):
            moves.append((path, draft / f"old-{name}"))
            continue
        spares = (path.with_stem(f"{path.stem}-edited-{n}") for n in itertools.count(1))
        spare = next(spare for spare in spares if not (spare.exists() or spare.is_symlink()))
        moves.append((path, spare))
        notes.append(f"{name} was edited after the last run, and is kept as {spare.name}.")
    return moves, notes


def _in_use(path: Path) -> str:
    return f"{path} is open in another program, or locked. Close it and run again."


def _move_all(moves: list[tuple[Path, Path]]) -> None:
    begun = []
    try:
        for source, target in moves:
            begun.append((source, target))
            source.replace(target)
    except BaseException:  # Ctrl-C too.
        for source, target in reversed(begun):
            if not source.exists():
                target.replace(source)
        raise
