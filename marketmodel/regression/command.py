"""`marketmodel regress`: a regression on any table, with the same cross-check and report."""

import re
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from marketmodel.config.job import ReportSettings
from marketmodel.config.load import config_and_data, read_toml, require_command, validate_changed
from marketmodel.config.overrides import Overrides, as_pairs, override
from marketmodel.core import worker
from marketmodel.core.text import folded, listing
from marketmodel.core.worker import Progress, no_progress
from marketmodel.data.reader.columns import read_columns
from marketmodel.errors import ConfigError
from marketmodel.output.files import files
from marketmodel.output.outcome import DISAGREEMENT, Location, Outcome, folder_for, save
from marketmodel.regression import analysis
from marketmodel.regression.analysis import RegressionResult
from marketmodel.regression.report.files import contents, printout
from marketmodel.regression.settings import RegressionJob
from marketmodel.regression.variables import read_variables

_BETWEEN_TERMS = re.compile(r"(?:,|(?<!\S)\+(?!\S))(?![^(]*\))")  # Outside brackets.


def regress(
    config: Sequence[Location],
    out: Location | None = None,
    *,
    y: str | None = None,
    x: Sequence[str] | None = None,
    set: Overrides | None = None,
    progress: Progress = no_progress,
) -> Outcome:
    """`config` holds the command line's files: a table, a config, or one of each."""
    path, tables = config_and_data(map(Path, config))
    if tables[1:]:
        raise ConfigError(f"regress reads one table, and was given {listing(tables)}.")
    table, home = next(iter(tables), None), path.parent if path else Path()
    job = load_job(path, table, {"y": y, "x": x}, set)
    if x and (entry := job.regression.file) and any(map(_BETWEEN_TERMS.search, x)):
        headings = read_columns(entry.path_from(home), entry, {}).headings
        job = load_job(path, table, {"y": y, "x": _split(x, headings)}, set)
    result = analysed(job, home, progress)
    return saved(result, folder_for(out, (path or tables[0]).stem), progress)


def _split(texts: Sequence[str], headings: Sequence[str]) -> list[str]:
    """People also type "a,b" and "a + b". A heading that has such a sign stays whole."""
    signed = [folded(heading) for heading in headings if _BETWEEN_TERMS.search(heading)]
    terms: list[str] = []
    for text in texts:
        is_whole = any(heading in folded(text) for heading in signed)
        terms += [text] if is_whole else filter(None, map(str.strip, _BETWEEN_TERMS.split(text)))
    return terms


def load_job(
    path: Path | None, table: Path | None, keys: Mapping[str, Any], overrides: Overrides | None
) -> RegressionJob:
    """The config at `path`, if any, with a table and keys of [regression] in place of its own."""
    raw, replay = read_toml(path) if path else ({}, False)
    require_command(path, raw, "regress")
    home = path.parent if path else Path()
    changed = [override(RegressionJob, raw, "regression.file.path", table, home)] if table else []
    if isinstance(spec := raw.setdefault("regression", {}), dict):
        spec |= {key: value for key, value in keys.items() if value is not None}
    changed += [override(RegressionJob, raw, *pair, home) for pair in as_pairs(overrides)]
    if not path and isinstance(spec := raw["regression"], dict) and not {"y", "x"} <= spec.keys():
        raise ConfigError(
            "Name the column to explain and those that may explain it: --y wage --x school age on "
            'the command line, or y="wage", x=["school", "age"] in a call.'
        )
    return validate_changed(RegressionJob, raw, path, replay, changed)


def analysed(
    job: RegressionJob, home: Path, progress: Progress, row_labels: pd.Index | None = None
) -> RegressionResult:
    spec = job.regression
    assert spec.file  # The config's checks require it.
    source = spec.file.path_from(home)
    with worker.stopped_on_interrupt():
        worker.start()
        terms, table, digest = read_variables(source, spec.file, spec)
        read = spec.model_copy(update={"file": spec.file.pinned(source, digest)})
        pinned = job.model_copy(update={"regression": read})
        return analysis.regress(terms, table, pinned, progress, row_labels)


def saved(
    result: RegressionResult,
    folder: Path,
    progress: Progress = no_progress,
    inputs: Mapping[str, bytes] | None = None,
) -> Outcome:
    """`inputs` are files to keep beside the report."""
    formats = ReportSettings(formats=result.job.report.formats)
    written = files(contents(result), formats, progress) | dict(inputs or {})
    names, notes = save(folder, written, result.job, "regress")
    said, summary = (*result.notes, *notes), partial(printout, result)
    return Outcome(result.coefficients, folder, names, exit_code(result), said, result, summary)


def exit_code(result: RegressionResult) -> int:
    return DISAGREEMENT if result.check.verdict[0] == "fail" else 0
