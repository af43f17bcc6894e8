"""One symbol's download, and the two places it is kept: the cache and a report's saved inputs."""

import gzip
import tempfile
import zlib
from collections.abc import Iterable
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

import numpy as np
import orjson

from marketmodel import locks
from marketmodel.arrays import Array
from marketmodel.errors import DataError
from marketmodel.records.prices import Origin, Panel
from marketmodel.sources.pivot import pivot

FORMAT_VERSION = 1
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

    def covers(self, span: Span) -> bool:
        return self.span.first <= span.first and self.span.last >= span.last

    def stops_early(self, span: Span) -> bool:
        """The prices end before the span does: a delisting, or Yahoo was not up to date."""
        priced = self.dates[~np.isnan(self.prices)]
        return not len(priced) or priced.max() < np.busday_offset(span.last, 0, "backward")

    def clipped(self, span: Span) -> "Download":
        inside = (self.dates >= np.datetime64(span.first)) & (
            self.dates <= np.datetime64(span.last)
        )
        narrowed = Span(max(span.first, self.span.first), min(span.last, self.span.last))
        return replace(self, span=narrowed, dates=self.dates[inside], prices=self.prices[inside])

    def panel(self, name: str) -> Panel:
        calendar, slots = np.unique(self.dates, return_inverse=True)
        values, clashes = pivot([name], calendar, np.zeros(1, int), slots, self.prices)
        origin = Origin(
            f"Yahoo Finance ({self.symbol})",
            "Adj Close" if self.adjusted else "Close",
            self.adjusted,
            self.currency,
            len(self.dates),
            pays_dividends=self.pays_dividends,
        )
        return Panel((name,), calendar, values, (origin,), clashes=clashes)


class Saved(NamedTuple):
    downloads: dict[str, Download]
    failures: dict[str, str]
    """Why other symbols could not be had, so that a replay fails them in the same words."""


def dump(downloads: Iterable[Download], failures: dict[str, str]) -> bytes:
    series = [
        {
            **vars(download),
            "dates": download.dates.astype(str).tolist(),
            # JSON has no infinity, and null would hide a price that the rules must see.
            "prices": [str(p) if abs(p) == np.inf else p for p in download.prices.tolist()],
        }
        for download in downloads
    ]
    return orjson.dumps({"format_version": FORMAT_VERSION, "series": series, "failures": failures})


def _parse(data: bytes) -> Saved:
    document = orjson.loads(data)
    if document["format_version"] != FORMAT_VERSION:
        raise ValueError(f"format version {document['format_version']} needs a later marketmodel")
    series = {entry["symbol"]: _parse_entry(entry) for entry in document["series"]}
    return Saved(series, dict(document["failures"]))


def _parse_entry(entry: dict[str, Any]) -> Download:
    typed: dict[str, Any] = {
        "span": Span(**{end: date.fromisoformat(day) for end, day in entry["span"].items()}),
        "fetched": date.fromisoformat(entry["fetched"]),
        "dates": np.array(entry["dates"], "datetime64[D]"),
        "prices": np.array(entry["prices"], float).reshape(len(entry["dates"])),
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
            return _parse(data).downloads[symbol]
        except (OSError, EOFError, zlib.error, *_MALFORMED):
            return None

    def write(self, download: Download) -> None:
        with suppress(OSError), tempfile.TemporaryDirectory(dir=self.folder) as scratch:
            draft = Path(scratch, "entry")
            draft.write_bytes(gzip.compress(dump([download], {}), 1))
            draft.replace(self._path(download.symbol, ".json.gz"))

    def turn(self, symbol: str) -> AbstractContextManager[None]:
        """Wait while another run downloads this symbol. Writes are atomic with or without it."""
        return locks.turn(self._path(symbol, ".lock"))
