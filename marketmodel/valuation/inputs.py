"""Bring a valuation's peers into its job, before any price is read."""

import re
from functools import partial
from pathlib import Path

from marketmodel.config.data import Data
from marketmodel.core.text import folded
from marketmodel.data.naming import Spelling
from marketmodel.errors import ConfigError, MarketModelError
from marketmodel.market.settings import MarketJob
from marketmodel.valuation.settings import PeerRows, PeersEntry, PeersFile, Valuation, in_date_order

_VENDORS_NAMES = (
    r"(.*\()?(?P<market>\w+) ?: ?(?P<ticker>[\w.-]+)\)?",  # Microsoft (NasdaqGS:MSFT)
    r"(?P<ticker>[\w.-]+) (?P<market>[A-Z]{2})( Equity| EQUITY)?",  # IBM US Equity
    r".*\((?P<ticker>[A-Z\d.-]+)\)(?P<market>)",  # Microsoft (MSFT)
)
_US_MARKETS = re.compile(r"(?i)nyse\w*|nasdaq\w*|xnys|xnas|amex|u[snwq]")


def read(job: MarketJob, home: Path) -> MarketJob:
    """The job with its peers file read, and every peer among its stocks, on its own index.

    `home` is the folder that the job's paths start from.
    """
    if peers := job.table(Valuation).peers:
        job = _with_file(job, peers, home)
    data, companies = job.data, job.table(Valuation).companies
    if not companies:
        return job
    stocks, indexes = data.stocks, dict(data.indexes)
    if stocks or (data.origin == "yahoo" and not data.files):  # Otherwise every series is a stock.
        listed = set(map(folded, stocks))
        stocks += tuple(name for name in companies if folded(name) not in listed)
    stated = {folded(stock): index for stock, index in indexes.items()}
    for name, rows in companies.items():
        own = {folded(row.index): row.index for row in in_date_order(rows) if row.index}
        if not own:
            continue
        index, *others = own.values()
        if others:
            raise ConfigError(f"{name}'s rows name two indexes, {index} and {others[0]}. Keep one.")
        if folded(other := stated.get(folded(name), index)) != folded(index):
            raise ConfigError(
                f"{name} has the index {index} among the peers, and {other} in "
                "data.indexes. Remove one."
            )
        if folded(name) not in stated and folded(index) != folded(data.index):
            indexes[name] = index
    job = job.changed("data", stocks=stocks, indexes=indexes)
    for keys, mistake in job.model.mistakes(job):  # A peer's index may be an excess return.
        raise ConfigError(f"{keys.split()[0]} {mistake}.")
    return job


def _ticker(data: Data, listed: set[str], name: str) -> str:
    """The ticker in a vendor's name for a peer, unless the prices may go by that very name.

    Elsewhere a ticker may be another company's, so it must be a US one or be among the stocks,
    whose folded names are `listed`.
    """
    match = next(filter(None, (re.fullmatch(form, name) for form in _VENDORS_NAMES)), None)
    if not match or folded(name) in listed:
        return name
    is_us = data.origin in ("yahoo", "sample") and _US_MARKETS.fullmatch(match["market"])
    known = folded(match["ticker"]) in listed or (is_us and not data.files)
    return match["ticker"] if known else name


def _figures(rows: PeerRows) -> list[dict[str, object]]:
    """A single row's date is left out, as the replays of earlier releases do not have it."""
    listed = in_date_order(rows)
    return [row.model_dump(exclude={"date"} if len(listed) == 1 else None) for row in listed]


def _with_file(job: MarketJob, spec: PeersEntry, home: Path) -> MarketJob:
    from marketmodel.data.reader.content import file_hash

    path = spec.path_from(home).absolute()
    if not path.is_file():
        raise ConfigError(
            f"valuation.peers names {spec.path}, but there is no such file in {path.parent}."
        )
    listed = job.table(Valuation).companies
    is_replay = bool(listed) and spec.is_replayed
    try:
        companies, file, sha256 = _with_listed(job, path, spec)
    except MarketModelError:
        if not is_replay or (sha256 := file_hash(path)) != spec.sha256:
            raise
        companies = {}
    # A replay lists the figures that its run used, and another release may read others.
    if is_replay and len(companies) != len(listed):
        note = (
            f"The peers' figures are those that the replay lists, which differ from {path.name} "
            "as this release reads it. To use the file, remove valuation.companies."
        )
        companies, file = listed, PeersFile(path.name, {}, notes=(note,))
    job = job.changed("valuation", peers=spec.pinned(path, sha256), companies=companies)
    return job.model_copy(update={"valuation": job.table(Valuation).read_from(file)})


def _with_listed(
    job: MarketJob, path: Path, spec: PeersEntry
) -> tuple[dict[str, PeerRows], PeersFile, str]:
    """The file's peers and the config's, which may not contradict it."""
    from marketmodel.valuation.peers.table import read_peers

    ticker_of = partial(_ticker, job.data, set(map(folded, job.data.stocks)))
    companies, file, sha256 = read_peers(path, spec, ticker_of)
    spelt = Spelling(companies)
    for name, company in job.table(Valuation).companies.items():
        twin = spelt(name)
        if _figures(companies.setdefault(twin, company)) != _figures(company):
            raise ConfigError(
                f"{name} has other figures in {file.source}, row {file.rows[folded(twin)]}, "
                "than in valuation.companies. Remove it from one of them."
            )
    return companies, file, sha256
