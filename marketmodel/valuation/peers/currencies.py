"""A peer's amounts are divided by one another, so they must be in one currency."""

import re

from marketmodel.data.reader.columns import Columns
from marketmodel.data.reader.vocabulary import is_missing
from marketmodel.errors import ConfigError

_CODES = (
    "AED|ARS|AUD|BDT|BGN|BHD|BRL|CAD|CHF|CLP|CNH|CNY|COP|CZK|DKK|EGP|EUR|GBP|GBX|HKD|HUF|IDR|ILS|"
    "INR|ISK|JOD|JPY|KES|KRW|KWD|KZT|LKR|MAD|MXN|MYR|NGN|NOK|NZD|OMR|PEN|PHP|PKR|PLN|QAR|RMB|RON|"
    "RUB|SAR|SEK|SGD|THB|TRY|TWD|UAH|USD|VND|ZAR"
)
# The currencies that a sign can mean. It means the first, unless the file points to another.
_SIGNS = {
    sign: tuple(codes.split())
    for signs, codes in {
        "$": "USD CAD AUD NZD HKD SGD TWD MXN BRL ARS CLP COP",
        "us$ u$": "USD",
        "c$ ca$ can$ cdn$": "CAD",
        "a$ au$": "AUD",
        "nz$": "NZD",
        "hk$": "HKD",
        "s$ sg$": "SGD",
        "nt$": "TWD",
        "mx$ mex$": "MXN",
        "r$": "BRL",
        "€ euro euros": "EUR",
        "£": "GBP",
        "¥": "JPY CNY",
        "rmb cnh cn¥": "CNY",
        "₹": "INR",
        "rs": "INR PKR LKR",
        "₩": "KRW",
        "₽": "RUB",
        "₺": "TRY",
        "₪": "ILS",
        "zł": "PLN",
        "kr": "SEK NOK DKK ISK",
        "local lcy": "local",
    }.items()
    for sign in signs.split()
}
_PREFIXED = "|".join(re.escape(sign) for sign in _SIGNS if sign[1:].endswith(("$", "¥")))
CURRENCY = re.compile(
    rf"(?i)(?<![a-z])(?:{_CODES}|euros?|rs|kr|zł|local|lcy)(?=(?:[kmbt]|m[mn]|[bt]n)?(?![a-z]))"
    rf"|(?<![a-z])(?:{_PREFIXED})|[$€£¥₹₩₽₺₪]"
)
_NAMES_A_CURRENCY = re.compile(r"(?i)currency|ccy|crncy")


def in_pence(text: str) -> bool:
    return bool(re.search(r"GBp|(?i:GBX|pence|\(p\))", text))


def _written(text: str, key: str = "") -> str | None:
    if not text.strip("0123456789.,-"):  # Most cells are bare numbers, and the search is slow.
        return None
    if key == "price" and in_pence(text):  # It is turned into pounds.
        return "GBP"
    return match[0] if (match := CURRENCY.search(text)) else None


def _meanings(written: str) -> tuple[str, ...]:
    if written == "GBp":  # Pence
        return ("GBX",)
    return _SIGNS.get(written.lower()) or (written.upper(),)


def require_one(table: Columns, keys: list[str]) -> None:
    """Stop if the amounts' headings name different currencies."""
    named = filter(None, (_written(table.heading_of.get(key, key), key) for key in keys))
    if len({_meanings(written)[0] for written in named}) > 1:
        headings = ", ".join(f'"{table.heading_of.get(key, key)}"' for key in keys)
        raise ConfigError(
            f"{table.source} has amounts in different currencies: {headings}. Put them in one, "
            "and say so in each heading."
        )


def of_rows(table: Columns, keys: list[str], rows: list[int]) -> tuple[set[str], dict[int, str]]:
    """The currencies that the rows name, and what is wrong with each row that mixes two.

    A cell's currency is the one written in it, or else in its heading. Unless that settles two
    amounts, columns such as "Price currency" and "Reporting currency" count too.
    """
    names, numbers = table.text("stock"), table.row_numbers
    cells = {key: table.text(key) for key in keys}
    headed = {key: _written(table.heading_of.get(key, key), key) for key in keys}
    labels = {h: table.text(h) for h in table.others if _NAMES_A_CURRENCY.search(h)}
    named, faults = set(), {}
    for at in rows:
        stated = {
            table.heading_of.get(key, key): written
            for key, texts in cells.items()
            if re.search("[1-9]", texts[at])
            and (written := _written(texts[at], key) or headed[key])
        }
        labelled = {h: texts[at] for h, texts in labels.items() if not is_missing(texts[at])}
        if len(stated) < 2 <= len(keys):
            stated |= {h: written for h, text in labelled.items() if (written := _written(text))}
        if not stated:
            continue
        context = [_meanings(w)[0] for w in filter(None, [*headed.values(), *labelled.values()])]
        meant = {
            next((code for code in context if code in codes), codes[0])
            for codes in map(_meanings, stated.values())
        }
        named |= meant
        if len(meant) > 1:
            seen = ", ".join(f'{written} under "{heading}"' for heading, written in stated.items())
            faults[at] = (
                f"{table.source}, row {numbers[at]}: {names[at]} has amounts in "
                f"different currencies: {seen}. Put them in one, and write it alike in each."
            )
    return named - {"local"}, faults
