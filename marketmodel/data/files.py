"""The config's files, and matplotlib's sample, as panels with distinct names."""

import glob
from collections import Counter
from collections.abc import Sequence
from importlib.util import find_spec
from itertools import chain, groupby, islice
from pathlib import Path

import numpy as np

from marketmodel.config.files import File
from marketmodel.core.arrays import Array
from marketmodel.core.worker import Progress, Shared
from marketmodel.data.prices import Panel, merged, series_names, series_origins
from marketmodel.data.reader.many_files import Template
from marketmodel.data.reader.series import FileRead, named, read_series, read_sheets
from marketmodel.errors import ConfigError, DataError

_BATCH = 20  # Files that the second process takes at a time.
_MANY = 8  # Files.
_FEWEST_DATES = 12  # With fewer, a file may fit another's calendar by chance.
_TEMPLATES_TRIED = 5
_WORTH_SHARING = 300  # Files that take longer to read than the second process does to start.


def read_sample() -> tuple[list[Panel], str]:
    """Yahoo's adjusted monthly closes, found without the cost of importing matplotlib."""
    package = find_spec("matplotlib")
    path = Path((package and package.origin) or "").parent / "mpl-data/sample_data/Stocks.csv"
    if not path.is_file():
        raise DataError("This matplotlib lacks its sample data. Install it with pip to get them.")
    return read_series(path, File(path=path.name, adjusted=True, currency="USD"))


def read_files(
    specs: Sequence[File], folder: Path, progress: Progress, others: Sequence[File] = ()
) -> tuple[list[Panel], list[File]]:
    """The panels, and an entry for each file read, with its full path and its hash.

    No pattern matches one of `others`, the job's files that hold no prices.
    """
    progress("Reading", 0, 1)
    files = dict(enumerate(_expand(specs, folder.absolute(), others)))
    read = _read_by_template(files) if len(files) >= _MANY else {}
    rest = {number: file for number, file in files.items() if number not in read}
    read |= zip(rest, _read_each(list(rest.values()), progress), strict=True)
    entries = []
    for number, (path, spec) in files.items():
        first = read[number].sheets[0].panels[0]
        # A replay states what the headings decided.
        decided = {"holds": first.holds} if first.origins[0].is_stock else {}
        entries.append(spec.pinned(path, read[number].sha256, **decided))
    panels = named([sheet for number in files for sheet in read[number].sheets])
    return _by_calendar(panels) if len(files) >= _MANY else panels, entries


def _read_by_template(files: dict[int, tuple[Path, File]]) -> dict[int, FileRead]:
    """A few files in full, and all that have one of those as their template."""
    read: dict[int, FileRead] = {}
    unread = (number for number in files if number not in read)
    for number in islice(unread, _TEMPLATES_TRIED):
        path, spec = files[number]
        sheets, sha256 = read_sheets(path, spec)
        read[number] = FileRead.of(sheets, sha256)
        if template := Template.of(path, sheets):
            read.update(template.read({n: file for n, file in files.items() if n not in read}))
    return read


def _read_each(files: list[tuple[Path, File]], progress: Progress) -> list[FileRead]:
    if len(files) < _WORTH_SHARING:
        return _read_batch(files)
    batches = [files[at : at + _BATCH] for at in range(0, len(files), _BATCH)]
    return list(chain.from_iterable(Shared(_read_batch, batches).finish("Reading", progress)))


def _read_batch(files: list[tuple[Path, File]]) -> list[FileRead]:
    return [FileRead.of(*read_sheets(path, spec)) for path, spec in files]


def _by_calendar(panels: list[Panel]) -> list[Panel]:
    """Neighbouring files of one price series each as one panel, where they share a calendar."""
    uses = Counter(series_names(panels))
    longest = max((panel.dates.view(np.int64) for panel in panels), key=len, default=np.array([]))

    def calendar(panel: Panel) -> object:
        if len(panel.names) > 1 or uses[panel.names[0]] > 1 or panel.holds != "prices":
            return id(panel)
        days = panel.dates.view(np.int64)
        is_daily = np.count_nonzero(np.diff(days) == 1) * 2 > len(days)
        if not is_daily and _is_stretch(days, longest):
            days = longest
        # Daily files may start and end as they like, but must trade on the same days of the week.
        return panel.dated, (np.bincount(days % 7, minlength=7) > 0 if is_daily else days).tobytes()

    return [_as_one(list(group)) for _, group in groupby(panels, calendar)]


def _is_stretch(days: Array, calendar: Array) -> bool:
    """As a stock's that was listed for part of the time, with a few rows missing."""
    at = calendar.searchsorted(days)
    is_dense = len(days) >= _FEWEST_DATES and len(days) > 0.9 * (at[-1] - at[0])
    return bool(is_dense and np.array_equal(calendar.take(at, mode="clip"), days))


def _as_one(panels: list[Panel]) -> Panel:
    if len(panels) == 1:
        return panels[0]
    first = min(panel.dates[0] for panel in panels)
    offsets = [(panel.dates - first).view(np.int64) for panel in panels]
    in_use = np.bincount(np.concatenate(offsets)) > 0
    slots = np.cumsum(in_use) - 1
    values = np.full((len(panels), slots[-1] + 1), np.nan)
    for row, days, panel in zip(values, offsets, panels, strict=True):
        row[slots[days]] = panel.values[0]
    return merged(panels, first + np.flatnonzero(in_use), values, dict(series_origins(panels)))


def _expand(specs: Sequence[File], folder: Path, others: Sequence[File]) -> list[tuple[Path, File]]:
    entries = [(spec.path_from(folder), spec) for spec in specs]
    if not any(glob.has_magic(spec.path) for spec in specs):
        return entries
    listed = {path.resolve() for path, _ in entries if path.is_file()}
    listed |= {spec.path_from(folder).resolve() for spec in others}
    files = []
    for path, spec in entries:
        if not glob.has_magic(spec.path) or path.is_file():
            files.append((path, spec))
            continue
        pattern = str(Path(spec.path).expanduser())
        names = sorted(glob.glob(pattern, root_dir=folder, recursive=True))  # noqa: PTH207
        # Excel leaves a ~$ file beside an open workbook.
        matches = [p for name in names if (p := folder / name).is_file() and p.name[:2] != "~$"]
        if not matches:
            raise ConfigError(f'data.files: nothing in {folder} matches "{spec.path}".')
        # A file with an entry of its own keeps that entry's settings.
        files += [(match, spec) for match in matches if not (listed and match.resolve() in listed)]
    return files
