"""`marketmodel events`: read the events and their prices, study them, save."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import pandas as pd

from marketmodel.config.files import File
from marketmodel.config.load import config_and_data, load
from marketmodel.config.overrides import Overrides
from marketmodel.core import worker
from marketmodel.core.notices import notice
from marketmodel.core.text import folded
from marketmodel.core.worker import Progress, no_progress
from marketmodel.data.inputs import Inputs, read_inputs
from marketmodel.data.naming import spelling_of
from marketmodel.data.prepare import window
from marketmodel.data.prepare.steps import prepare
from marketmodel.data.prices import Panel
from marketmodel.data.reader.formats import errors_with
from marketmodel.data.sentences import errors_in_words
from marketmodel.data.sources import source_lines
from marketmodel.data.yahoo.downloads import Span
from marketmodel.errors import ConfigError
from marketmodel.events.event_list import EventList, read_events
from marketmodel.events.report.files import contents, printout
from marketmodel.events.report.view import EventReport
from marketmodel.events.report.wording import WORDING
from marketmodel.events.returns import days_needed
from marketmodel.events.settings import EventsJob
from marketmodel.events.study import Study
from marketmodel.output.files import files
from marketmodel.output.outcome import (
    DISAGREEMENT,
    SOME_FAILED,
    Location,
    Outcome,
    folder_for,
    save,
)


def events(
    config: Location,
    out: Location | None = None,
    *,
    set: Overrides | None = None,
    offline: bool = False,
    refresh: bool = False,
    progress: Progress = no_progress,
) -> Outcome:
    """The whole job, cross-check included. Raises a MarketModelError when no report is written."""
    path = Path(config)
    if path.is_file() and not config_and_data([path])[0]:
        raise ConfigError(
            f"{path} is not a config. Write one that names the index and the events, such as:\n"
            '[data]\nindex = "^GSPC"\nfiles = ["prices.csv"]  # Or none, to download them.\n'
            '[events]\nfile = "events.csv"'
        )
    job, folder = load(EventsJob, path, "events", set), folder_for(out, path.stem)
    worker.start()
    listed, entry = read_events(job, path.parent)
    with worker.stopped_on_interrupt(), errors_with(listed.notes):
        study = studied(listed, job, path.parent, progress, offline, refresh)
        return saved(study, entry, folder, progress)


class Studied:
    """A study with the inputs behind it, and its report."""

    def __init__(self, study: Study, inputs: Inputs[EventsJob]) -> None:
        self.study, self.inputs, self.returns = study, inputs, study.returns
        self.report = EventReport(study, inputs.job)

    @cached_property
    def sources(self) -> list[tuple[str, str]]:
        listed, data = self.report.study.listed, self.inputs.job.data
        said = (
            self.report.sentence(listed.source)
            if listed.source
            else "The events are in the config."
        )
        return [("List", said), *source_lines(self.returns, data, WORDING, listed.notes)]

    @property
    def notes(self) -> tuple[str, ...]:
        return tuple(text for label, text in self.sources if label == "Note")


def studied(
    listed: EventList,
    job: EventsJob,
    home: Path,
    progress: Progress | None,
    offline: bool = False,
    refresh: bool = False,
    panels: Sequence[Panel] = (),
) -> Studied:
    """From a list of events to their results, for both the job and the library.

    With `progress`, they are cross-checked.
    """
    with errors_in_words(WORDING):
        listed = _skipping_others(listed, job.data.stocks)
        wanted, span = _prices_needed(listed, job)
        inputs = read_inputs(
            wanted, home, offline, refresh, progress or no_progress, panels=panels, span=span
        )
        listed = listed.respelt(spelling_of(inputs.market))
        returns = prepare(inputs.market, inputs.job, inputs.today, keep_odd_prices=True)
        study = Study(listed, returns, inputs.market, job, progress)
    # The replay lists the config's own stocks, which are not those that the events name.
    inputs = replace(inputs, job=inputs.job.changed("data", stocks=job.data.stocks))
    return Studied(study, inputs)


def saved(
    study: Studied, entry: File | None, folder: Path, progress: Progress = no_progress
) -> Outcome:
    """`entry` is the events file's, as a replay needs it."""
    report, inputs, job = study.report, study.inputs, study.inputs.job
    written = files(contents(report, study.sources), job.report, progress) | inputs.saved
    fewest = job.events.fewest_days(len(job.model.factors))
    pinned = job.changed("events", file=entry, min_observations=fewest)
    names, notes = save(folder, written, pinned, "events", inputs.hashes)
    exit_code = DISAGREEMENT if report.disputed else SOME_FAILED if report.failures else 0
    table, said = report.tables["events"], (*study.notes, *notes)
    return Outcome(table, folder, names, exit_code, said, report.study, partial(printout, report))


def _skipping_others(listed: EventList, stocks: tuple[str, ...]) -> EventList:
    """Where the config lists stocks, other stocks' events are skipped."""
    if not stocks:
        return listed
    wanted, skip = {*map(folded, stocks), ""}, notice("not_in_stocks")
    others = {at: skip for at, name in enumerate(listed.stocks) if folded(name) not in wanted}
    return replace(listed, faults={**listed.faults, **others})


def _prices_needed(listed: EventList, job: EventsJob) -> tuple[EventsJob, Span]:
    usable = np.delete(np.arange(len(listed.stocks)), list(listed.faults))
    if not len(usable):
        raise listed.nothing_estimated(listed.faults)
    span = Span(*days_needed(listed.dates[usable], job, window.as_of(job.data)))
    data = job.data.setting_aside([*job.data.stocks, *pd.unique(listed.stocks)])
    job = job.model_copy(update={"data": data})
    return job.changed("data", stocks=tuple(pd.unique(listed.stocks[usable]))), span
