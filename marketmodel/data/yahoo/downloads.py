"""One symbol's download, and the two places it is kept: the cache and a report's saved inputs."""

import gzip
import zlib
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

import numpy as np
import orjson

from marketmodel.core import locks
from marketmodel.core.arrays import Array
from marketmodel.core.notices import Notice
from marketmodel.data.pivot import pivot
from marketmodel.data.prices import Origin, Panel
from marketmodel.errors import DataError

DOWNLOADS = "downloads.json"
FORMAT_VERSION = 2
_NOT_SAVED = ("closes_inferred", "repairs", "flags", "faults")
_MALFORMED = (ValueError, KeyError, TypeError, AttributeError)


@dataclass(frozen=True)
class Span:
    """The days that a job needs, both ends included."""

    first: date
    last: date


@dataclass(frozen=True)
class Download:
    symbol: str
    span: Span
    """The finished days that were asked for, which may be more than the symbol has traded."""
    fetched: date
    currency: str | None
    adjusted: bool
    pays_dividends: bool
    dates: Array
    prices: Array
    evidence: Mapping[str, Array] | None = None
    """The reply's other columns, by yfinance's names. None if format version 1 saved the prices."""
    closes_inferred: bool = False
    """Close was worked back from the adjusted prices, so it cannot show what Yahoo applied."""
    repairs: tuple[Notice, ...] = ()
    flags: tuple[Notice, ...] = ()
    faults: tuple[Notice, ...] = ()

    def column(self, name: str) -> Array:
        """Zeros for a column that was left out as empty or of no use."""
        return (self.evidence or {}).get(name, np.zeros(len(self.dates)))

    def covers(self, span: Span) -> bool:
        return self.span.first <= span.first and self.span.last >= span.last

    def stops_early(self, span: Span) -> bool:
        """The prices end before the span does: a delisting, or Yahoo was not up to date."""
        priced = self.dates[~np.isnan(self.prices)]
        return not len(priced) or priced.max() < np.busday_offset(span.last, 0, "backward")

    def clipped(self, span: Span) -> "Download":
        first, last = np.datetime64(span.first), np.datetime64(span.last)
        inside = (self.dates >= first) & (self.dates <= last)
        narrowed = Span(max(span.first, self.span.first), min(span.last, self.span.last))
        evidence = self.evidence and {name: kept[inside] for name, kept in self.evidence.items()}
        dates, prices = self.dates[inside], self.prices[inside]
        return replace(self, span=narrowed, dates=dates, prices=prices, evidence=evidence)

    def panel(self, name: str) -> Panel:
        calendar, slots = np.unique(self.dates, return_inverse=True)
        values, clashes = pivot([name], calendar, np.zeros(1, int), slots, self.prices)
        source, column = f"Yahoo Finance ({self.symbol})", "Adj Close" if self.adjusted else "Close"
        origin = Origin(source, column, self.adjusted, self.currency, len(self.dates))
        return Panel((name,), calendar, values, (self.noted_in(origin, name),), clashes=clashes)

    def noted_in(self, origin: Origin, name: str) -> Origin:
        """`origin` with what the checks found, told of the series that has this name."""
        return origin._replace(
            pays_dividends=self.pays_dividends,
            repairs=tuple(replace(repair, series=name) for repair in self.repairs),
            flags=tuple(replace(flag, series=name) for flag in self.flags),
            faults=tuple(replace(fault, series=name) for fault in self.faults),
        )


class Saved(NamedTuple):
    downloads: dict[str, Download]
    failures: dict[str, str]
    """Why other symbols could not be had, so that a replay fails them in the same words."""


def dump(downloads: Iterable[Download], failures: dict[str, str]) -> bytes:
    """What Yahoo sent, before any repair."""
    series = [
        {
            **{key: value for key, value in vars(d).items() if key not in _NOT_SAVED},
            "dates": d.dates.astype(str).tolist(),
            "prices": _numbers(d.prices),
            "evidence": d.evidence and {name: _numbers(kept) for name, kept in d.evidence.items()},
        }
        for d in downloads
    ]
    return orjson.dumps({"format_version": FORMAT_VERSION, "series": series, "failures": failures})


def _numbers(values: Array) -> Any:
    # JSON has no infinity, and null would hide a price that the rules must see.
    if np.isinf(values).any():
        return [str(value) if abs(value) == np.inf else value for value in values.tolist()]
    return values.tolist()


def _parse(data: bytes) -> Saved:
    document = orjson.loads(data)
    if document["format_version"] not in (1, FORMAT_VERSION):
        raise ValueError(f"format version {document['format_version']} needs a later marketmodel")
    series = {entry["symbol"]: _parse_entry(entry) for entry in document["series"]}
    return Saved(series, dict(document["failures"]))


def _parse_entry(entry: dict[str, Any]) -> Download:
    def column(values: list[Any]) -> Array:
        return np.array(values, float).reshape(len(entry["dates"]))

    evidence = entry.get("evidence")
    typed: dict[str, Any] = {
        "span": Span(**{end: date.fromisoformat(day) for end, day in entry["span"].items()}),
        "fetched": date.fromisoformat(entry["fetched"]),
        "dates": np.array(entry["dates"], "datetime64[D]"),
        "prices": column(entry["prices"]),
        "evidence": evidence and {name: column(values) for name, values in evidence.items()},
    }
    return Download(**(entry | typed))


def read_saved(path: Path) -> Saved:
    try:
        return _parse(path.read_bytes())
    except (OSError, *_MALFORMED) as error:
        raise DataError(
            f"Cannot read the saved downloads {path}: {error}. Restore the file, or remove "
            "data.downloads from the config to ask Yahoo again."
        ) from None


class Cache:
    """One file a symbol. A cache that cannot be written costs time and nothing else."""

    def __init__(self) -> None:
        self.folder = locks.cache_folder() / "yahoo"

    def _path(self, symbol: str, suffix: str) -> Path:
        # The prefix keeps tickers such as CON.DE clear of Windows' device names.
        return self.folder / f"_{quote(symbol, safe='')}{suffix}"

    def read(self, symbol: str) -> Download | None:
        try:  # gzip's checksum is what detects damage.
            data = gzip.decompress(self._path(symbol, ".json.gz").read_bytes())
            entry = _parse(data).downloads[symbol]
        except (OSError, EOFError, zlib.error, *_MALFORMED):
            return None
        return entry if entry.evidence else None  # Without it, the prices cannot be checked.

    def write(self, download: Download) -> None:
        # Not from tempfile, whose private permissions would follow the file. The next write
        # replaces a draft that a kill has left.
        draft = self._path(download.symbol, ".draft")
        with suppress(OSError):
            draft.write_bytes(gzip.compress(dump([download], {}), 1))
            draft.replace(self._path(download.symbol, ".json.gz"))

    def turn(self, symbol: str) -> AbstractContextManager[None]:
        """Wait while another run downloads this symbol. A clash without it reads as damage."""
        return locks.turn(self._path(symbol, ".lock"))
