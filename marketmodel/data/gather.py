"""Give each name in the config a series, from the tables already read or else from Yahoo."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from marketmodel.config.data import EVERY_SERIES
from marketmodel.config.job import Job, Needs
from marketmodel.core.notices import Notice, notice
from marketmodel.core.text import folded, listing
from marketmodel.data.config_names import MOST_SUGGESTIONS, unused_entries
from marketmodel.data.joining import join_namesakes
from marketmodel.data.naming import Spelling, aliases, factors_told_apart, not_stocks
from marketmodel.data.prices import Market, Panel, Roles, series_names, series_origins
from marketmodel.data.reader.formats import NOT_UTF_8
from marketmodel.data.yahoo import saved_histories
from marketmodel.data.yahoo.currencies import currency_pairs
from marketmodel.data.yahoo.fetching import Fetcher
from marketmodel.data.yahoo.repairs.checking import RESTATING
from marketmodel.errors import ConfigError, DataError


class _Supply:
    """The series in the tables, those downloaded so far, and why others cannot be had."""

    def __init__(self, tables: Sequence[Panel], fetcher: Fetcher | None) -> None:
        self.panels = join_namesakes(factors_told_apart(tables))
        self.fetcher = fetcher
        self.spell = Spelling(series_names(self.panels), aliases(self.panels))
        self.unavailable: dict[str, str] = {}

    def obtain(self, names: Iterable[str]) -> None:
        missing = [name for name in names if name not in self.spell.names]
        if self.fetcher:
            self.fetcher.fetch(missing)
            self.unavailable.update(self.fetcher.failures)
            return
        garbling = next((f" {n}" for p in self.panels for n in p.notes if NOT_UTF_8 in n), "")
        for name in missing:
            hint = self.spell.hint(name) if len(self.unavailable) < MOST_SUGGESTIONS else ""
            hint += "" if name.isascii() else garbling
            self.unavailable[name] = f'No series in the data is called "{name}".{hint}'

    def require(self, name: str, role: str) -> None:
        self.obtain([name])
        if name in self.unavailable:
            raise (DataError if self.fetcher else ConfigError)(
                f"The {role} {name} is not available. {self.unavailable[name]}"
            )


def gather(
    job: Job, tables: Sequence[Panel], fetcher: Fetcher | None, only_listed: bool = False
) -> Market:
    """`only_listed` leaves out the stocks that features name and `data.stocks` does not."""
    supply = _Supply(tables, fetcher)
    spell = supply.spell
    accept = {spell(name): days for name, days in job.data.accept.items()}
    if fetcher:
        fetcher.accept = {name.upper(): days for name, days in accept.items()}

    index, factors = spell(job.data.index), tuple(map(spell.factor, job.model.factors))
    rate = job.model.risk_free
    risk_free = spell.factor(rate.series) if rate and rate.series else None
    own_indexes = {spell(stock): spell(name) for stock, name in job.data.indexes.items()}
    regressors = dict.fromkeys([index, *own_indexes.values()], "index")
    regressors |= dict.fromkeys(factors, "factor")
    if risk_free:
        regressors[risk_free] = "risk-free rate"
    for name, role in regressors.items():  # One at a time, so that a dead network is met only once.
        supply.require(name, role)

    stocks, named, notes = _stocks(
        job, Needs() if only_listed else job.needs, supply, list(regressors)
    )
    supply.obtain(stocks)
    as_listed = Spelling(stocks)  # A download is spelt as `stocks` spells it.
    own_indexes = {as_listed(stock): name for stock, name in own_indexes.items()}
    roles = Roles(index, stocks, named, factors, risk_free, own_indexes=own_indexes)
    if job.data.convert_currency:
        roles = replace(roles, exchange_rates=_exchange_rates(roles, supply))

    used = {*regressors, *stocks}
    panels = [saved_histories.checked(panel, used, job.data, accept) for panel in supply.panels]
    if fetcher:
        panels += [download.panel(name) for name, download in fetcher.downloads.items()]
    market = Market(tuple(panels), roles, supply.unavailable)
    notes += _repair_notes(panels)
    if fetcher:
        notes += unused_entries(job, market, fetcher)
    return replace(market, notes=tuple(notes))


def _stocks(
    job: Job, needs: Needs, supply: _Supply, regressors: list[str]
) -> tuple[tuple[str, ...], bool, list[Notice]]:
    """The stocks to fit, whether the config named them all, and a note of any series passed over.

    They are those of `data.stocks` and those that features name. With neither, all are.
    """
    spell = supply.spell
    listed = spell.listed(job.data.stocks)
    takes_all = EVERY_SERIES in listed or (not listed and (needs.every_stock or not needs.stocks))
    named = [spell(name) for name in listed if name != EVERY_SERIES]
    spellings = {folded(name): name for name in named}  # Yahoo's names have no spelling yet.
    for name in map(spell, needs.stocks):
        named.append(name if name in spell.names else spellings.setdefault(folded(name), name))
    if not takes_all:
        return tuple(dict.fromkeys(named)), True, []
    others = [name for name in spell.names if name not in regressors and not name.endswith("=X")]
    spare = set(not_stocks(supply.panels)).difference(named)
    stocks = tuple(dict.fromkeys([*(name for name in others if name not in spare), *named]))
    if not stocks:
        raise ConfigError(f"The data hold no series besides {listing(regressors)}. Add the stocks.")
    passed_over = [name for name in others if name in spare]
    return stocks, False, [notice("not_stocks", names=passed_over)] if passed_over else []


def _exchange_rates(roles: Roles, supply: _Supply) -> dict[str, str]:
    """The series that converts each foreign stock. A stock without its rate is unavailable."""
    fetcher, unavailable = supply.fetcher, supply.unavailable
    currencies = {name: origin.currency for name, origin in series_origins(supply.panels)}
    if fetcher:
        currencies |= {name: download.currency for name, download in fetcher.downloads.items()}
    pairs: dict[str, str] = {}
    for index in dict.fromkeys([roles.index, *roles.own_indexes.values()]):
        users = [stock for stock in roles.stocks if roles.index_of(stock) == index]
        pairs |= {s: supply.spell(p) for s, p in currency_pairs(users, index, currencies).items()}
    supply.obtain(dict.fromkeys(pairs.values()))
    for stock, pair in pairs.items():
        if pair in unavailable:
            index = roles.index_of(stock)
            why = unavailable[pair] if fetcher else f'Add a file with name = "{pair}".'
            unavailable[stock] = (
                f"{stock} is quoted in {currencies[stock]} and {index} in {currencies[index]}, and "
                f"the exchange rate {pair} is not available. {why}"
            )
    return {stock: pair for stock, pair in pairs.items() if stock not in unavailable}


def _repair_notes(panels: Sequence[Panel]) -> list[Notice]:
    repaired = [
        name
        for name, origin in series_origins(panels)
        if any(repair.code in RESTATING for repair in origin.repairs)
    ]
    return [notice("prices_repaired", names=repaired)] if repaired else []
