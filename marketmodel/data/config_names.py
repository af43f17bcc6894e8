"""Check the series that a config's tables name against those of the run, and respell them."""

from marketmodel.config.fields import Settings
from marketmodel.config.job import AnyJob, Job
from marketmodel.core.notices import Notice, notice
from marketmodel.data.naming import Spelling, aliases, spelling_of
from marketmodel.data.prices import Market, series_names
from marketmodel.data.yahoo.currencies import is_pair
from marketmodel.data.yahoo.fetching import Fetcher
from marketmodel.errors import ConfigError

MOST_SUGGESTIONS = 20  # Each costs a pass over all the names.


def unused_entries(job: Job, market: Market, fetcher: Fetcher) -> list[Notice]:
    """The entries of [data] for names that Yahoo was not asked about. A mistyped one is an error.

    It is no mistake if the command line narrowed the run, or a report was saved with it.
    """
    aside = Spelling(Spelling(()).listed(job.data.set_aside))
    notes = []
    mistakes: list[str] = []
    for key, spell in _data_keys(market).items():
        for name in (name for name in getattr(job.data, key) if name not in spell):
            # Another index or other stocks may need other exchange rates.
            is_aside = name in aside or (aside.names and is_pair(name.upper()))
            if is_aside or fetcher.saved is not None:
                notes.append(notice("entry_unused", key=key, name=name))
            elif len(mistakes) < MOST_SUGGESTIONS:
                mistakes.append(_not_in_run("data", key, name, spell))
    if mistakes:
        raise ConfigError("\n".join(mistakes))
    return notes


def _data_keys(market: Market) -> dict[str, Spelling]:
    """Each key of [data] that names series, with the names that it may use."""
    every = Spelling([*series_names(market.panels), *market.unavailable], aliases(market.panels))
    return {"indexes": spelling_of(market), "splits": every, "ignore": every, "accept": every}


def _not_in_run(section: str, key: str, name: str, spell: Spelling) -> str:
    return f'{section}.{key} names "{name}", which is not in this run.{spell.hint(name)}'


def respell(job: AnyJob, market: Market) -> AnyJob:
    """The config with the names in its tables spelt as the data spell them."""
    stocks = spelling_of(market)
    keys = [("data", key, spell) for key, spell in _data_keys(market).items()]
    keys += [(name, k, stocks) for name, t in job.feature_tables.items() for k in t.stock_keys]
    keys += [] if job.report.detail_word else [("report", "detail", stocks)]
    mistakes: list[str] = []
    sections: dict[str, Settings] = {}
    for section, key, spell in keys:
        settings = sections.get(section, getattr(job, section))
        if not (written := getattr(settings, key)):
            continue
        names = list(written) if isinstance(written, dict) else spell.listed(written)
        unknown = [name for name in names if name not in spell]
        if section == "data" and job.data.origin == "yahoo":  # `unused_entries` has judged them.
            unknown = []
        elif key == "indexes":
            # The files may hold a stock that this run does not use, as when it has no event. But
            # if its index is one of the run's stocks, the pair is more likely the wrong way round.
            held = Spelling(series_names(market.panels), aliases(market.panels))
            unknown = [n for n in unknown if n not in held or held(written[n]) in stocks.names]
        mistakes += [_not_in_run(section, key, n, spell) for n in unknown[:MOST_SUGGESTIONS]]
        value: object = tuple(map(spell, names))
        if isinstance(written, dict):
            value = {spell(name): written[name] for name in names}
        sections[section] = settings.model_copy(update={key: value})
    if mistakes:
        raise ConfigError("\n".join(mistakes))
    return job.model_copy(update=sections)
