"""Which exchange rate each stock needs, and Yahoo's names for currencies and their pairs."""

from collections.abc import Mapping, Sequence

# Pence, cents, agorot and fils. A constant factor leaves returns as they are.
_MINOR_UNITS = {
    "GBp": "GBP",
    "GBX": "GBP",
    "ZAc": "ZAR",
    "ZAC": "ZAR",
    "ILA": "ILS",
    "KWF": "KWD",
    "USX": "USD",
}


def major(code: str | None) -> str:
    """The currency of which `code` is the unit or a minor unit; empty if there is no code."""
    code = code or ""
    return _MINOR_UNITS.get(code) or _MINOR_UNITS.get(code.upper(), code.upper())


def currency_pairs(
    stocks: Sequence[str], index: str, currencies: Mapping[str, str | None]
) -> dict[str, str]:
    """Yahoo's symbol for the price of each foreign stock's currency in the index's."""
    home = major(currencies.get(index))
    quoted = {stock: major(currencies.get(stock)) for stock in stocks}
    return {s: f"{code}{home}=X" for s, code in quoted.items() if home and code not in ("", home)}
