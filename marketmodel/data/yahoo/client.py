"""Daily prices from Yahoo Finance, through yfinance."""

import itertools
import logging
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, timedelta

import numpy as np
import stamina
import yfinance
from yfinance.exceptions import YFPricesMissingError, YFRateLimitError, YFTzMissingError

from marketmodel.data.yahoo.currencies import is_pair
from marketmodel.data.yahoo.downloads import Download, Span
from marketmodel.errors import DataError

ATTEMPTS = 3
TIMEOUT_SECONDS = 4.0
FIRST_WAIT_SECONDS = 0.5
_RETRY_SECONDS = 10.0
_REFUSALS_BEFORE_STOPPING = 6
_NO_NETWORK = (
    "Yahoo cannot be reached; check the network. --offline uses earlier downloads, and "
    'source = "sample" needs none.'
)
_RATE_LIMITED = (
    "Yahoo is limiting requests (HTTP 429), which can last a day. What has arrived is in the "
    "cache; run again later for the rest."
)
_PROXY = (
    "The proxy did not let the request through to Yahoo. Check its address and your login in "
    "HTTPS_PROXY, or unset that if there is no proxy. --offline uses earlier downloads."
)
_CERTIFICATE = (
    "The secure connection to Yahoo failed, or its certificate could not be verified. If your "
    "network inspects traffic, set REQUESTS_CA_BUNDLE to a PEM file with its certificate; also "
    "check the clock. --offline uses earlier downloads."
)
_requests = itertools.count()


@contextmanager
def errors_raised() -> Iterator[None]:
    """Have yfinance raise its errors instead of logging them, and then restore its settings."""
    loggers = [logging.getLogger(name) for name in ("yfinance", "stamina")]
    levels, hidden = [logger.level for logger in loggers], yfinance.config.debug.hide_exceptions
    yfinance.config.debug.hide_exceptions = False
    for logger in loggers:
        logger.setLevel(logging.CRITICAL)
    try:
        yield
    finally:
        yfinance.config.debug.hide_exceptions = hidden
        for logger, level in zip(loggers, levels, strict=True):
            logger.setLevel(level)


class Client:
    """Retries one symbol's faults, and stops asking once Yahoo keeps refusing them all."""

    def __init__(self, today: date) -> None:
        self._today = today
        self._lock = threading.Lock()
        self._refusals = 0
        self.stopped: str | None = None

    def download(self, symbol: str, span: Span) -> Download:
        if self.stopped:
            raise DataError(self.stopped)
        try:
            for attempt in stamina.retry_context(
                on=lambda error: not (self.stopped or isinstance(error, DataError)),
                attempts=ATTEMPTS,
                timeout=_RETRY_SECONDS,
                wait_initial=FIRST_WAIT_SECONDS,
                wait_jitter=FIRST_WAIT_SECONDS,
            ):
                with attempt, self._counted():
                    download = self._ask(symbol, span, attempt.num)
        except DataError:
            raise
        except Exception as error:  # yfinance raises many types for one fault.
            raise DataError(_refusal(error) or _explain(symbol, span, error)) from None
        return download

    @contextmanager
    def _counted(self) -> Iterator[None]:
        refusal = None
        try:
            yield
        except Exception as error:
            refusal = _refusal(error)
            raise
        finally:
            with self._lock:
                self._refusals = self._refusals + 1 if refusal else 0
                if self._refusals >= _REFUSALS_BEFORE_STOPPING:
                    self.stopped = refusal

    def _ask(self, symbol: str, span: Span, attempt: int) -> Download:
        # yfinance remembers replies, errors too, under a key that includes the timeout.
        timeout = TIMEOUT_SECONDS * attempt + next(_requests) * 1e-7
        ticker = yfinance.Ticker(symbol)
        bars = ticker.history(
            start=span.first.isoformat(),
            end=(span.last + timedelta(1)).isoformat(),
            interval="1d",
            auto_adjust=False,
            actions=True,
            repair=False,
            keepna=True,
            timeout=timeout,
        )
        metadata = ticker.history_metadata
        if (granularity := metadata.get("dataGranularity")) != "1d":
            raise DataError(f'Yahoo sent "{granularity}" bars for {symbol}, not daily ones.')
        prices, closes = bars["Adj Close"].to_numpy(float), bars["Close"].to_numpy(float)
        priced = np.flatnonzero(~np.isnan(prices))
        if not len(priced):
            raise YFPricesMissingError(symbol, "")
        # Only a dividend after the first price leaves a mark on the adjusted ones.
        dividends = bars["Dividends"].to_numpy(float)[priced[0] + 1 : priced[-1] + 1]
        pays = bool((dividends > 0).any())
        actions = ("Dividends", "Capital Gains", "Stock Splits")
        events = [name for name in actions if name in bars and bars[name].any()]
        kept = ["Close", *events]
        kept += ["Volume"] * ("Stock Splits" in events) + ["Open"] * is_pair(symbol)
        return Download(
            symbol=symbol,
            span=span,
            fetched=self._today,
            currency=metadata.get("currency"),
            adjusted=not (pays and np.array_equal(prices, closes, equal_nan=True)),
            pays_dividends=pays,
            dates=bars.index.tz_localize(None).to_numpy().astype("datetime64[D]"),
            prices=prices,
            evidence={name: bars[name].to_numpy(float) for name in kept},
        ).clipped(span)


def _refusal(error: Exception) -> str | None:
    """The message for a fault that would meet every other symbol too."""
    if isinstance(error, YFRateLimitError):
        return _RATE_LIMITED
    kinds = {kind.__name__ for kind in type(error).__mro__}  # The same in both HTTP libraries.
    if "SSLError" in kinds:
        return _CERTIFICATE
    # curl reports a proxy that is down, or that refuses the tunnel, as any failed connection.
    by_proxy = "ConnectionError" in kinds and re.search("proxy|CONNECT tunnel", str(error))
    if by_proxy or kinds & {"ProxyError", "InvalidProxyURL"}:
        return _PROXY
    # Both HTTP libraries derive all their errors from OSError, bad JSON and HTTP status included.
    answered = isinstance(error, ValueError) or type(error).__name__ == "HTTPError"
    return _NO_NETWORK if isinstance(error, OSError) and not answered else None


def _explain(symbol: str, span: Span, error: Exception) -> str:
    if isinstance(error, YFPricesMissingError | YFTzMissingError):
        return (
            f"Yahoo returned no prices for {symbol} from {span.first} to {span.last}. Check the "
            "symbol and its exchange suffix (WALMEX.MX); Yahoo answers alike when it is at fault."
        )
    return (
        f"Yahoo's reply for {symbol} could not be used ({type(error).__name__}). "
        "Check the symbol, or try again later."
    )
