"""A yfinance history in a file or a frame, put through the checks of a download."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from datetime import date, timedelta

import numpy as np

from marketmodel.config.data import Data
from marketmodel.config.fields import day_range
from marketmodel.core.arrays import Array
from marketmodel.core.notices import notice
from marketmodel.data import thresholds as limits
from marketmodel.data.prices import CorporateActions, Origin, Panel
from marketmodel.data.yahoo.downloads import Download, Span
from marketmodel.data.yahoo.repairs.checking import repaired

_PAYOUTS = ("Dividends", "Capital Gains")
# A file does not say that its prices are in pence or the like, but the symbol's suffix does.
_MINOR_UNIT_OF = {"L": "GBp", "JO": "ZAc", "TA": "ILA", "KW": "KWF"}


def checked(
    panel: Panel, used: Collection[str], data: Data, accept: Mapping[str, Sequence[str]]
) -> Panel:
    """The panel with the histories that the job uses put right."""
    if not any(origin.evidence for origin in panel.origins):
        return panel
    values, origins = panel.values.copy(), []
    for name, prices, origin in zip(panel.names, values, panel.origins, strict=True):
        if origin.evidence and name in used and panel.holds == "prices":
            origin = _check(name, panel.dates, prices, origin, data, accept.get(name, ()))
        origins.append(origin._replace(evidence=()))
    return replace(panel, values=values, origins=tuple(origins))


def _check(
    name: str, dates: Array, prices: Array, origin: Origin, data: Data, accepted: Sequence[str]
) -> Origin:
    """Repairs `prices` in place."""
    priced = dates[~np.isnan(prices)]
    # Yahoo's weekly and monthly bars do not show a payout's day, and may credit it late.
    if len(priced) < 2 or np.median(np.diff(priced).astype(int)) > 4:
        return origin
    columns = _on_calendar(origin.evidence, dates)
    if origin.adjusted is False:
        columns = {key: values for key, values in columns.items() if key not in _PAYOUTS}
    payouts = sum((np.nan_to_num(columns.get(key, 0.0)) for key in _PAYOUTS), np.zeros(len(dates)))
    pays = bool((payouts[dates > priced[0]] > 0).any())
    inferred = "Close" not in columns or origin.adjusted is False
    if inferred:
        columns["Close"] = _unadjusted(prices, payouts)
    span = Span(priced[0].item(), _last_day(data, priced[-1].item()))
    currency = _MINOR_UNIT_OF.get(name.upper().partition(".")[2], origin.currency)
    sent = Download(name, span, span.last, currency, True, pays, dates, prices, columns, inferred)
    checked = repaired(sent, span.last, accepted)
    prices[:] = checked.prices
    earliest = span.last - limits.LONGEST_OTHER_WINDOW.item()
    first = str(min(day_range(data.start)[0], earliest) if data.start else date.min)
    flags = tuple(f for f in checked.flags if f.values.get("last", f.values["date"]) >= first)
    repairs = checked.repairs + (notice("closes_inferred"),) * (inferred and pays)
    return replace(checked, repairs=repairs, flags=flags).noted_in(origin, name)


def _last_day(data: Data, last_price: date) -> date:
    if not data.end:
        return last_price
    # The last period may close some days after the month or year that `end` names.
    is_date = data.end.count("-") == 2
    last = min(day_range(data.end)[1], last_price)
    return last if is_date else last + timedelta(6)


def _on_calendar(pieces: Sequence[CorporateActions], dates: Array) -> dict[str, Array]:
    """Where files overlap, the one that ends last counts, as it does for the prices."""
    columns: dict[str, Array] = {}
    for piece in sorted(pieces, key=lambda piece: piece.dates[-1]):
        _, slots, rows = np.intersect1d(dates, piece.dates, True, return_indices=True)
        for key, values in piece.columns.items():
            column = columns.setdefault(key, np.full(len(dates), np.nan))
            column[slots] = np.where(np.isnan(values[rows]), column[slots], values[rows])
    return columns


def _unadjusted(adjusted: Array, payouts: Array) -> Array:
    """The closes that `auto_adjust` replaced, if Yahoo allowed for just the payouts listed."""
    closes, usable = adjusted.copy(), np.flatnonzero(np.isfinite(adjusted) & (adjusted > 0))
    for row in np.flatnonzero(np.isfinite(payouts) & (payouts > 0))[::-1]:
        if before := usable.searchsorted(row):
            closes[:row] *= 1 + payouts[row] / closes[usable[before - 1]]
    return closes
