"""The config's files, and matplotlib's sample, as panels with distinct names."""

import glob
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from marketmodel.config.files import File
from marketmodel.errors import ConfigError, DataError
from marketmodel.records.prices import Panel
from marketmodel.sources.reader.series import read_series
from marketmodel.worker import Progress, Shared

_BATCH = 20
_WORTH_SHARING = 300  # Files that take longer to read than the second process does to start.


def read_sample() -> tuple[list[Panel], str]:
    """Yahoo's adjusted monthly closes, found without the cost of importing matplotlib."""
    package = find_spec("matplotlib")
    path = Path((package and package.origin) or "").parent / "mpl-data/sample_data/Stocks.csv"
    if not path.is_file():
        raise DataError("This matplotlib lacks its sample data. Install it with pip to get them.")
    panels, digest = read_series(path, File(path=path.name, adjusted=True, currency="USD"))
    return panels, digest.result()


def read_files(
    specs: Sequence[File], folder: Path, progress: Progress
) -> tuple[list[Panel], list[File]]:
    """The panels, and an entry for each file read, with its full path and its hash."""
    progress("Reading", 0, 1)
    files = [(path.absolute(), spec) for path, spec in _expand(specs, folder)]
    batches = [files[start : start + _BATCH] for start in range(0, len(files), _BATCH)]
    if len(files) < _WORTH_SHARING:
        found = list(map(_read_batch, batches))
    else:
        found = Shared(_read_batch, batches).finish("Reading", progress)
    return [panel for panels, _ in found for panel in panels], [
        f for _, read in found for f in read
    ]


def _read_batch(files: list[tuple[Path, File]]) -> tuple[list[Panel], list[File]]:
    panels, read = [], []
    for path, spec in files:
        found, digest = read_series(path, spec)
        panels += found
        read.append(spec.model_copy(update={"path": str(path), "sha256": digest.result()}))
    return panels, read


def _expand(specs: Sequence[File], folder: Path) -> list[tuple[Path, File]]:
    paths = [folder / Path(spec.path).expanduser() for spec in specs]
    listed = {path.resolve() for path in paths if "\0" not in str(path)}
    files = []
    for path, spec in zip(paths, specs, strict=True):
        if not glob.has_magic(spec.path) or path.is_file():
            files.append((path, spec))
            continue
        pattern = str(Path(spec.path).expanduser())
        names = sorted(glob.glob(pattern, root_dir=folder, recursive=True))  # noqa: PTH207
        # Excel leaves a ~$ file beside an open workbook.
        matches = [p for name in names if (p := folder / name).is_file() and p.name[:2] != "~$"]
        if not matches:
            raise ConfigError(f'data.files: nothing in {folder.absolute()} matches "{spec.path}".')
        # A file with an entry of its own keeps that entry's settings.
        files += [(match, spec) for match in matches if match.resolve() not in listed]
    return files
