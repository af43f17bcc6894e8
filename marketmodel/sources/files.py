"""The config's files, and matplotlib's sample, as panels with distinct names."""

import glob
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from marketmodel.config.schema import File
from marketmodel.errors import ConfigError, DataError
from marketmodel.records.prices import Panel
from marketmodel.sources.pivot import pivot
from marketmodel.sources.reader.series import read_series
from marketmodel.text import listing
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


def join_namesakes(panels: Sequence[Panel]) -> list[Panel]:
    """Make one series of those that several tables hold, such as one export for each year."""
    counts = Counter(name for panel in panels for name in panel.names)
    pieces: dict[str, list[tuple[Panel, int]]] = {name: [] for name in counts if counts[name] > 1}
    joined = []
    for panel in panels:
        alone = [i for i, name in enumerate(panel.names) if name not in pieces]
        for i, name in enumerate(panel.names):
            if name in pieces:
                pieces[name].append((panel, i))
        if len(alone) == len(panel.names):
            joined.append(panel)
        elif alone:
            names = tuple(panel.names[i] for i in alone)
            origins = tuple(panel.origins[i] for i in alone)
            joined.append(replace(panel, names=names, values=panel.values[alone], origins=origins))
    together: dict[tuple[int, ...], list[str]] = {}
    for name, parts in pieces.items():
        together.setdefault(tuple(id(panel) for panel, _ in parts), []).append(name)
    return joined + [_join({name: pieces[name] for name in names}) for names in together.values()]


def _join(pieces: dict[str, list[tuple[Panel, int]]]) -> Panel:
    """Join series that come from the same set of tables."""
    names = tuple(pieces)
    panels = [panel for panel, _ in pieces[names[0]]]
    origins = []
    for name, parts in pieces.items():
        each = [panel.origins[i] for panel, i in parts]
        sources = listing(list(dict.fromkeys(origin.source for origin in each)), 3)
        kinds = {
            (p.holds, p.dated, o.percent, o.currency, o.adjusted)
            for p, o in zip(panels, each, strict=True)
        }
        if len(kinds) > 1:
            raise DataError(
                f"{sources} each hold a series called {name}, but differ in holds, percent, "
                "adjusted, dated or currency. Give one of them another name, or the same settings."
            )
        origins.append(each[0]._replace(source=sources, rows=sum(origin.rows for origin in each)))
    calendar, slots = np.unique(np.concatenate([p.dates for p in panels]), return_inverse=True)
    values = np.array(
        [np.concatenate([p.values[i] for p, i in parts]) for parts in pieces.values()]
    )
    table, conflicts = pivot(names, calendar, np.arange(len(names))[:, None], slots, values)
    return replace(
        panels[0],
        names=names,
        dates=calendar,
        values=table,
        origins=tuple(origins),
        conflicts=sum((panel.conflicts for panel in panels), conflicts),
        unreadable={name: why for panel in panels for name, why in panel.unreadable.items()},
        notes=sum((panel.notes for panel in panels), ()),
    )
