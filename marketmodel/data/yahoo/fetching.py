"""Each symbol from the nearest place that covers the request: saved inputs, cache or Yahoo."""

import re
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import date, timedelta
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from marketmodel.core.worker import Progress
from marketmodel.data.yahoo import currencies
from marketmodel.data.yahoo.downloads import Cache, Download, Saved, Span, dump
from marketmodel.data.yahoo.repairs.checking import checked
from marketmodel.errors import DataError

if TYPE_CHECKING:
    from marketmodel.data.yahoo.client import Client

CONNECTIONS = 4
_DAYS_AFTER = timedelta(7)  # Enough to tell a spike on the last day from a lasting step.
_WELL_QUOTED = 0.9  # The share of weekdays. Yahoo has only scraps of many minor crosses.
_SYMBOL = re.compile(r"[A-Z0-9^][A-Z0-9^=.&_-]{0,39}")


@dataclass
class Fetcher:
    span: Span
    today: date
    progress: Progress
    offline: bool = False
    refresh: bool = False
    saved: Saved | None = None
    """A report's saved inputs. When given, nothing else is consulted."""
    accept: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The config's `accept`, by symbol in upper case."""
    downloads: dict[str, Download] = field(default_factory=dict)
    """Checked and repaired."""
    failures: dict[str, str] = field(default_factory=dict)
    _received: dict[str, Download] = field(default_factory=dict, init=False)
    """As Yahoo sent them, with the legs of crosses."""
    _lacking: dict[str, str] = field(default_factory=dict, init=False)

    @cached_property
    def _cache(self) -> Cache:
        return Cache()

    @cached_property
    def _client(self) -> "Client":
        from marketmodel.data.yahoo.client import Client  # yfinance is slow to import.

        return Client(self.today)

    @property
    def _wanted(self) -> Span:
        return Span(self.span.first, min(self.span.last + _DAYS_AFTER, self.today - timedelta(1)))

    def fetch(self, names: Sequence[str]) -> None:
        """Put each name in `downloads`, or its reason in `failures`."""
        known = {*self.downloads, *self.failures}
        new = [name for name in dict.fromkeys(names) if name not in known]
        self._receive(new)
        for name in new:
            try:
                self.downloads[name] = self._cross(name) or self._checked(name)
            except DataError as error:
                self.failures[name] = str(error)

    def saved_inputs(self) -> bytes:
        return dump(sorted(self._received.values(), key=lambda d: d.symbol), self.failures)

    def _checked(self, name: str) -> Download:
        if name in self._lacking:
            raise DataError(self._lacking[name])
        return checked(self._received[name], self.span.last, self.accept.get(name.upper(), ()))

    def _cross(self, name: str) -> Download | None:
        """A pair by way of the dollar, if Yahoo has too little of the pair itself."""
        sides = currencies.legs(name.upper())
        if not sides:
            return None
        quoted = 0
        if direct := self._received.get(name):
            quoted = int(np.count_nonzero(direct.prices > 0))
            enough = _WELL_QUOTED * np.busday_count(self.span.first, self.span.last)
            if len(sides) == 1 or quoted >= enough or not direct.evidence:
                return None
        parts = []
        for choices in sides:
            for symbol, power in choices:
                self._receive([symbol])
                if symbol in self._received:
                    parts.append((self._checked(symbol), power))
                    break
            else:
                return None
        cross = currencies.crossed(name.upper(), parts)
        return cross if _WELL_QUOTED * np.count_nonzero(cross.prices > 0) > quoted else None

    def _receive(self, names: Sequence[str]) -> None:
        to_ask = []
        for name in names:
            if name in self._received or name in self._lacking:
                continue
            if not _SYMBOL.fullmatch(name.upper()):
                self._lacking[name] = f'"{name}" is in no file, and is not a Yahoo symbol.'
            elif stored := self._stored(name.upper()):
                self._received[name] = stored.clipped(self._wanted)
            elif self.saved is not None:
                lacking = f"The saved downloads do not cover {name} for this window."
                self._lacking[name] = self.saved.failures.get(name, lacking)
            elif self.offline:
                self._lacking[name] = (
                    f"The cache does not cover {name} from {self.span.first} to {self.span.last}. "
                    'Run once without --offline, or try source = "sample".'
                )
            else:
                to_ask.append(name)
        if to_ask:
            self._ask_all(to_ask)

    def _stored(self, symbol: str) -> Download | None:
        if self.saved is not None:
            entry = self.saved.downloads.get(symbol)
            return entry if entry and entry.covers(self.span) else None
        entry = None if self.refresh else self._cache.read(symbol)
        if entry is None or not entry.covers(self.span):
            return None
        # Prices that stopped early soon after the window closed may only have been late.
        settled = entry.fetched == self.today or entry.fetched > self.span.last + 4 * _DAYS_AFTER
        needed = self.span
        if currencies.is_pair(symbol):  # A day's closing rate is in the next day's row.
            following = np.busday_offset(needed.last, 1, "backward")
            needed = Span(needed.first, date.fromisoformat(str(following)))
        return entry if self.offline or settled or not entry.stops_early(needed) else None

    def _ask_all(self, names: list[str]) -> None:
        from marketmodel.data.yahoo.client import errors_raised

        client, threads = self._client, ThreadPoolExecutor(CONNECTIONS)
        try:
            with errors_raised():
                futures = {name: threads.submit(self._ask, name.upper()) for name in names}
                for done, (name, future) in enumerate(futures.items()):
                    self.progress("Downloading", done, len(names))
                    try:
                        self._received[name] = future.result().clipped(self._wanted)
                    except DataError as error:
                        self._lacking[name] = str(error)
        except KeyboardInterrupt:
            client.stopped = "Interrupted."
            raise
        finally:
            threads.shutdown(wait=False, cancel_futures=True)

    def _ask(self, symbol: str) -> Download:
        with self._cache.turn(symbol):
            if stored := self._stored(symbol):  # Another run may just have fetched it.
                return stored
            # Adjusted prices are restated, so an entry is replaced whole, by one at least as wide.
            span = self._wanted
            if old := self._cache.read(symbol):
                last = min(max(span.last, old.span.last), self.today - timedelta(1))
                span = Span(min(span.first, old.span.first), last)
            download = self._client.download(symbol, span)
            self._cache.write(download)
            return download
