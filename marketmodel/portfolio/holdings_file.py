"""A list of holdings, as a broker exports it or as a person types it."""

import re
from bisect import bisect
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from marketmodel.config.files import File
from marketmodel.core.arrays import Array
from marketmodel.core.text import folded, listing, quoted
from marketmodel.data.reader.columns import Columns, read_columns
from marketmodel.data.reader.formats import open_sheet
from marketmodel.data.reader.numbers import by_each_mark, is_number
from marketmodel.data.reader.vocabulary import is_missing, plain
from marketmodel.errors import ConfigError
from marketmodel.portfolio.settings import CASH, Positions
from marketmodel.portfolio.symbols import Symbols, added_up, as_yahoo_spells

_VALUE_WORDS = ("market value", "value", "wert", "waarde", "valor", "valore", "valeur", "wartość")
_IN_ONE_CURRENCY = [
    f"{value} {word} {code}"
    for code in ("usd", "eur", "gbp", "chf", "cad", "aud", "sek", "dkk", "nok", "pln", "base")
    for value, word in [
        *zip(_VALUE_WORDS, ("in", "in", "in", "in", "en", "in", "en", "w"), strict=True),
        *((value, "") for value in _VALUE_WORDS[:2]),
    ]
]
_NAMES = (
    "description, security description, investment name, security name, name, product, produkt, "
    "producto, prodotto, produit, security, holding, asset, company, investment"
)
_SPELLINGS = {
    "stock": "stock, symbol, ticker, ticker symbol, symbol/isin, symbool/isin, ticker/isin, "
    "code/isin, symbol/cusip, financial instrument, instrument, code, codice, epic, emisora, "
    f"permno, isin, {_NAMES}",
    "value": ", ".join(_IN_ONE_CURRENCY) + ", value, market value, current value, mkt val, "
    "mkt value, total value, position value, ending value, valuation, cur. val, mv, "
    "valor de mercado, marktwert, kurswert, valor, wert, waarde, valeur, valore, balance, "
    "exposure, holdings, amount",
    "weight": "weight, weights, weighting, portfolio weight, allocation, % of portfolio, "
    "% of account, % of acct, percent of account, % of nav, % of net assets, peso, gewicht",
    "quantity": "quantity, qty, shares, units, position, number of shares",
    "price": "last price, current price, close price, mark price, market price, share price, "
    "price, last, close",
    "side": "side, long/short, l/s, direction, buy/sell",
    "as_of": "as of, as of date, report date, valuation date, position date, date",
    "name": _NAMES,
    "kind": "security type, asset type, asset class, asset category",
    "currency": "currency, ccy, currency primary",
    "exchange_rate": "fx rate to base",
}
HEADINGS = {role: spellings.split(", ") for role, spellings in _SPELLINGS.items()}
_KNOWN_HEADINGS = {plain(heading) for headings in HEADINGS.values() for heading in headings}

_SURE_TOTAL = re.compile(
    r"(?i)((\w+ ?)?totals?|total[e]|totaal|sum|summe|gesamt\w*|portfolio"
    r"|(total |net )?(market |asset |liquidation |portfolio |account )?value):?"
)
_LIKELY_TOTAL = re.compile(r"(?i)(sub-?)?totals?\b.*|.*\b(sub)?totals?:?")  # Or a fund's name.
_GROUP_TITLE = re.compile(r"(?i)(stock|share|bond|etf|fund|long|short|option|other)s?|equit\w+|.*:")
_SHORT = re.compile(r"(?i)s|ss|sld|sell|sold|((sell|sold) )?short( s(ale|ell))?")
_SHORTS_TITLE = re.compile(
    r"(?i)(?!.*long).*\bshort( positions?| stocks?| equit\w+| sales?| book|s)?:?"
)
_CASH_NAME = re.compile(
    r"(?i)(\w+ )?cash( ?[&(,/-].*| (and|balance|sweep|account|reserves?|equivalents?)\b.*| ...)?"
    r"|.*\b(money market|sweep|bank deposit)\b.*|pending activity|margin (balance|loan|debit)"
    r"|efectivo|liquidez|liquidités|liquidität|barbestand|kasse|usd|eur|gbp|chf|cad|aud|jpy|mxn"
    r"|\W*([a-z]{3}[\W_])?cash([\W_]+[a-z]{3})?\W*|u\.?s\.? dollars?|available funds|mmda\d+"
)
# Money-market tickers, and Fidelity's core positions. Stars alone may be anyone's footnote.
_CASH_FUND = re.compile(r"[A-Z]{3}XX\**|(FCASH|CORE)\*\*")
_CASH_KIND = re.compile(r"(?i)cash\b.*|money market.*")
# What they are worth says little of how they move with the market.
_DERIVATIVE_KIND = re.compile(r"(?i).*\b(options?|futures?|opt|fut|fop|cfds?|warrants?)\b.*")
_OPTION_SYMBOL = re.compile(r"-?[A-Z.]+\d? *\d{6} ?[CP] ?[\d.]+|[A-Z./]+ \d\S+ [\d.]+ [CP]")
_BOND_KIND = re.compile(r"(?i)(\w+ )?(bonds?|bills?|fixed income)")
_BOND_NAME = re.compile(r"(?i).*\b(treas\w*|t-?bills?|\d\d/\d\d/\d{2,4})\b.*")
_TICKER = re.compile(r"[A-Z0-9^.=/-]{1,12}")
_LISTED_TICKER = re.compile(r"[A-Za-z]{1,6}([.-]\w{1,3})?")
_CURRENCY_SIGN = re.compile(r"[A-Z]{0,2}\$|[€£¥₹]|[A-Z]{3}")
_ROUNDED_WEIGHTS = 0.01  # How far from 100% a list of rounded weights may add up.
_ROUNDED_TOTAL = 0.002  # Of the rows' gross sum.
_MOST_FAULTS = 20


@dataclass
class _Row:
    at: int  # Among the table's rows.
    number: int
    cells: dict[str, str]  # By role; empty for one that is missing.
    amount: float
    fault: str | None  # Why the amount cannot be read.

    @property
    def label(self) -> str:
        return self.cells["stock"] or self.cells["name"]


def read_holdings(path: Path, spec: File, symbols: Symbols) -> tuple[Positions, str]:
    """The positions, and the file's hash."""
    statement = _ActivityStatement.of(path, spec)
    if statement:
        spec = spec.model_copy(update={"range": statement.positions})
    table = read_columns(path, spec, HEADINGS, ("stock",), _suits)
    roles = _amount_roles(table)
    if roles[0] == "value" and (decimal := _decimal_of_money(table)):
        table = replace(table, spec=spec.model_copy(update={"decimal": decimal}))
    rows, unread_from = _rows(table, roles)
    held, totals, blank = _classified(table, roles, rows, symbols)
    _require_signed_shorts(table, held, blank)
    _require_one_day(table, held)
    names = _series_names(table, held, symbols)
    amounts = [row.amount for row in held]
    if roles == ["weight"]:
        amounts = _as_fractions(table, amounts)
    else:
        _require_one_currency(table, roles, held, statement.currency if statement else "")
    cash = [(CASH, statement.cash)] if statement and statement.cash else []
    notes = [
        "The amounts are from "
        f"{' times '.join(quoted(table.heading_of[role]) for role in roles)} in "
        f"{table.source}."
    ]
    as_cash = [row.label for row, name in zip(held, names, strict=True) if name == CASH]
    for items, words in (
        ([*dict.fromkeys(n for n in as_cash if folded(n) != "cash")], "Counted as cash: {}."),
        ([row.number for row in totals], "Rows left out as totals: {}."),
        ([row.number for row in blank], "Rows left out for having no amount: {}."),
        (unread_from, "Another table, which is not read, starts at row {}."),
    ):
        if items:
            notes.append(words.format(listing(items)))
    positions = Positions(
        added_up([*zip(names, amounts, strict=True), *cash]),
        in_money=roles != ["weight"],
        notes=(*notes, *table.notes),
        cautions=() if statement else tuple(_unmatched_totals(table, held, totals)),
    )
    return positions, table.sha256


def _suits(role: str, heading: str) -> bool:
    """Headings are matched without their signs and brackets, which may change what they mean."""
    return role not in ("value", "price") or not re.search(r"(?i)%|local|cost|book", heading)


def _amount_roles(table: Columns) -> list[str]:
    """The columns whose product is a row's amount."""
    stated, headings = table.spec.columns or {}, table.heading_of
    options = (["value"], ["weight"], ["quantity", "price"])
    usable = [roles for roles in options if all(role in headings for role in roles)]
    if not usable:
        raise ConfigError(
            f'{table.source} needs a column "value" or "weight", or both "quantity" and "price". '
            f"Its columns are: {listing(table.headings, 20)}. Name one in the entry: "
            'columns = { value = "B" }.'
        )
    roles = next((roles for roles in usable if roles[0] in stated), usable[0])
    is_vague = roles[0] not in stated and plain(headings[roles[0]]) in ("amount", "holdings")
    if is_vague and "price" in headings and "quantity" not in headings:
        heading = quoted(headings["value"])
        raise ConfigError(
            f"{table.source}: {heading} may be money or a number of shares. Say which in the "
            f"entry: columns = {{ value = {heading} }} or {{ quantity = {heading} }}."
        )
    return (
        [*roles, "exchange_rate"] if "exchange_rate" in headings and roles != ["weight"] else roles
    )


def _decimal_of_money(table: Columns) -> str | None:
    """Where nothing else says, $8,000 and 8.000 € are thousands: money has two decimals at most.

    A bare 8.125 may be in millions, so it stays undecided.
    """
    for part in table.parts("value"):
        for text in table.text(part)[table.cells.undecided[table.positions[part], table.rows]]:
            if "," in text or _CURRENCY_SIGN.search(text):
                return "." if "," in text else ","
    return None


def _rows(table: Columns, roles: list[str]) -> tuple[list[_Row], list[int]]:
    """The rows under the header or a repeat of it, and where any other table starts."""
    texts = {key: table.text(key) for key in table.positions}
    factors = [table.numbers(role) for role in roles]
    amounts = np.prod([factor.values for factor in factors], axis=0)
    quantities = table.numbers("quantity").values if "quantity" in table.heading_of else amounts
    whole_lines = list(table.sheet.rows())[table.start :]
    key_of = {plain(table.heading_of.get(key, key)): key for key in texts}
    rows, other_tables, inside = [], [], True
    for at, number in enumerate(table.row_numbers.tolist()):
        line = {key: column[at] for key, column in texts.items() if _is_filled(key, column[at])}
        if _is_header(whole_lines[table.rows[at]]):
            was_inside = inside
            inside = all(line.get(role) == table.heading_of[role] for role in ("stock", *roles))
            other_tables += [number] if was_inside and not inside else []
        elif inside and line.get("DataDiscriminator") != "Lot":  # Lots repeat their summary row.
            cells = {role: line.get(role, "") for role in HEADINGS}
            if not (cells["stock"] or cells["name"]):
                cells["stock"] = next(filter(_is_total, line.values()), "")
            fault = next((f.unreadable[at] for f in factors if at in f.unreadable), None)
            row = _Row(at, number, cells, float(amounts[at]), fault)
            says_short = {h for h, key in key_of.items() if folded(line.get(key, "")) == "short"}
            is_short = (
                quantities[at] < 0
                or _SHORT.fullmatch(cells["side"])
                or says_short & {"position", "positiontype"}
            )
            if is_short and row.label and not _is_total(row.label):  # A sum of shares has no side.
                row.amount = -abs(row.amount)
            if row.amount > 0 and "type" in says_short:  # It may mean a short-term gain.
                row.fault = (
                    f"{table.place(at, key_of['type'])} says Short, but the amount is positive. "
                    "Call the column Side if the position is short, or Term if it is a tax matter."
                )
            rows.append(row)
    return rows, other_tables


def _is_filled(role: str, cell: str) -> bool:
    return not is_missing(cell) or (role, cell) == ("stock", "NA")  # That is a ticker.


def _is_header(cells: list[str]) -> bool:
    headings = sum(plain(cell) in _KNOWN_HEADINGS for cell in cells)
    return headings >= 2 and not any(map(is_number, cells))


def _is_total(label: str) -> bool:
    """SUM, in capitals, is a ticker."""
    return label != "SUM" and bool(_SURE_TOTAL.fullmatch(label) or _LIKELY_TOTAL.fullmatch(label))


def _classified(
    table: Columns, roles: list[str], rows: list[_Row], symbols: Symbols
) -> tuple[list[_Row], list[_Row], list[_Row]]:
    """The holdings, the totals, and the titles and remarks. Every faulty row is named at once."""
    held: list[_Row] = []
    totals, blank, faults = [], [], []
    for row in rows:
        place = table.place(row.at, roles[0])
        symbol = row.cells["stock"]
        is_ticker = _TICKER.fullmatch(symbol.upper()) and not _GROUP_TITLE.fullmatch(symbol)
        # A fund's name may say Total too, and it has a price.
        is_priced = row.cells["price"] and row.cells["quantity"]
        if _is_total(row.label) and not (is_priced or symbols.stated(row.label)):
            totals.append(row)
        elif row.fault and (row.label or any(map(str.isdigit, row.cells[roles[0]]))):
            faults.append(row.fault)
        elif np.isnan(row.amount):
            if (is_ticker or row.cells["quantity"]) and not _is_cash(row):
                faults.append(f"{place} is empty for {row.label}. Fill it in, or delete the row.")
            else:
                blank.append(row)
        elif not row.label and _is_unlabelled_total(row, held):
            totals.append(row)
        elif not row.label and row.amount:
            faults.append(f"{table.place(row.at, 'stock')} is empty. Name it, or delete the row.")
        elif row.amount:
            held.append(row)
    if len(faults) > _MOST_FAULTS:
        faults[_MOST_FAULTS:] = [f"and {len(faults) - _MOST_FAULTS:,} more"]
    if len(faults) > 1:
        raise ConfigError("\n- ".join([f"{table.source} has these mistakes:", *faults]))
    if faults or not held:
        raise ConfigError(faults[0] if faults else f"{table.source} has no holding with an amount.")
    return held, totals, blank


def _require_signed_shorts(table: Columns, held: list[_Row], titles: list[_Row]) -> None:
    """A title does not say where its rows end, so it cannot give them their sign."""
    for title in (row for row in titles if _SHORTS_TITLE.fullmatch(row.label)):
        first = next((row for row in held if row.at > title.at), None)
        if first and first.amount > 0 and not _is_cash(first):
            raise ConfigError(
                f"{table.place(first.at, 'stock')}: {first.label} stands under "
                f"{quoted(title.label)}, but its amount is positive. Give each short position a "
                'minus sign, or the word "Short" in a column called Side.'
            )


def _require_one_day(table: Columns, held: list[_Row]) -> None:
    """The positions of several days must not be added up, as lots bought on several days are."""
    days = Counter(row.cells["as_of"] for row in held if row.cells["as_of"])
    dated = {(row.label, row.cells["as_of"]) for row in held if row.cells["as_of"]}
    recurs = len(dated) > len({label for label, _ in dated})
    if recurs and min(days.values()) > 1:
        raise ConfigError(
            f"{table.source} has positions on {len(days):,} dates: {listing([*days])}. Keep one "
            "date's rows, or choose them with range in the entry. If these are the dates of "
            f'purchases to add up, rename {quoted(table.heading_of["as_of"])} to "Bought".'
        )


def _sums_first(total: float, amounts: Array) -> Array:
    """For each count of amounts from the first, whether they add up to the total."""
    return np.asarray(abs(amounts.cumsum() - total) <= _ROUNDED_TOTAL * abs(amounts).cumsum())


def _is_unlabelled_total(row: _Row, above: list[_Row]) -> bool:
    """It is the sum of the last two or more rows, or of the only one."""
    matches = _sums_first(row.amount, np.array([each.amount for each in reversed(above)]))
    return bool(matches[len(above) > 1 :].any())


def _unmatched_totals(table: Columns, held: list[_Row], totals: list[_Row]) -> Iterator[str]:
    """A total that is not the sum of its rows hints at a row that is missing or misread."""
    amounts = np.array([row.amount for row in held])
    for total in totals:
        above, below = np.split(amounts, [bisect(held, total.at, key=lambda row: row.at)])
        is_sum = any(_sums_first(total.amount, side).any() for side in (above[::-1], below))
        if abs(total.amount) > 0 and not is_sum:
            if not _SURE_TOTAL.fullmatch(total.label):
                raise ConfigError(
                    f"{table.place(total.at, 'stock')}: {quoted(total.label)} reads like a total, "
                    "but is not the sum of the rows beside it. Delete the row or, if it is a "
                    "holding, give its ticker."
                )
            yield (
                f"Row {total.number} of {table.source} is left out as a total, but its "
                f"{total.amount:,.2f} is not the sum of the rows beside it. All the holdings come "
                f"to {sum(row.amount for row in held):,.2f}. Check that none is missing."
            )


def _is_cash(row: _Row) -> bool:
    symbol, cells = row.cells["stock"], row.cells
    if _CASH_FUND.fullmatch(symbol) or _CASH_KIND.fullmatch(cells["kind"]):
        return True
    # CASH and USD are tickers too, and then they have a price.
    has_price = is_number(cells["price"]) and 1 not in by_each_mark(cells["price"])[:2]
    if has_price and _TICKER.fullmatch(symbol):
        return False
    if _CASH_NAME.fullmatch(symbol) or "money market" in cells["name"].lower():
        return True
    return bool(_CASH_NAME.fullmatch(cells["name"])) and not _LISTED_TICKER.fullmatch(symbol)


def _series_names(table: Columns, held: list[_Row], symbols: Symbols) -> list[str]:
    names, without_beta = [], []
    for row in held:
        label, kind = row.label, row.cells["kind"]
        name = symbols.stated(label) or (CASH if _is_cash(row) else None)
        is_bond = _BOND_KIND.fullmatch(kind) or _BOND_NAME.fullmatch(row.cells["name"])
        is_derivative = _DERIVATIVE_KIND.fullmatch(kind) or _OPTION_SYMBOL.fullmatch(label)
        if not name and (is_derivative or (is_bond and not _LISTED_TICKER.fullmatch(label))):
            without_beta.append(row)
        names.append(name or as_yahoo_spells(label))
    if without_beta:
        labels = list(dict.fromkeys(row.label for row in without_beta))
        entries = ", ".join(f'{quoted(label)} = "{CASH}"' for label in labels[:_MOST_FAULTS])
        raise ConfigError(
            f"{table.source} holds options, futures or single bonds, which have no stock's prices "
            f"to take a beta from: {listing(labels)}. Replace each row with the amount of a stock "
            "or fund that it behaves like. Or count them as cash, with a beta of 0, by adding this "
            f"under [portfolio]:\n  symbols = {{ {entries} }}"
        )
    return names


def _as_fractions(table: Columns, weights: list[float]) -> list[float]:
    """Fractions or percentages, told apart by their sum, with any rounding taken out."""
    total, signed = sum(weights), table.numbers("weight").percent.any()
    if not any(abs(total / whole - 1) <= _ROUNDED_WEIGHTS for whole in (100, 100 if signed else 1)):
        raise ConfigError(
            f"{table.source}: the weights add up to {total:g}{'%' if signed else ''}, and should "
            f'add up to 1 or 100%. Add a row called "{CASH}" for the rest, or give values.'
        )
    return [weight / total for weight in weights]


def _require_one_currency(table: Columns, roles: list[str], held: list[_Row], base: str) -> None:
    heading = table.heading_of[roles[0]]
    is_converted = plain(heading) in map(plain, _IN_ONE_CURRENCY) or "exchange_rate" in roles
    if table.spec.currency or is_converted or re.search(r"\(([A-Z]{3}|[$€£])\)", heading):
        return
    codes = {row.cells["currency"].upper() for row in held} | {base}
    signs = {sign for row in held for sign in _CURRENCY_SIGN.findall(row.cells[roles[-1]])}
    for currencies in (codes - {""}, signs):
        if len(currencies) > 1:
            raise ConfigError(
                f"{table.source} has amounts in {listing(sorted(currencies))}, which cannot be "
                "added up. Convert them into one currency, in a column that the entry names: "
                'columns = { value = "F" }. Then say which it is there, as in currency = "USD".'
            )


@dataclass(frozen=True)
class _ActivityStatement:
    """Interactive Brokers' statement: many tables, with each row under its table's name."""

    positions: str  # The range of the open positions.
    cash: float
    currency: str

    @classmethod
    def of(cls, path: Path, spec: File) -> "_ActivityStatement | None":
        if spec.range or spec.header_row is not None or path.suffix.lower() != ".csv":
            return None
        sheet = open_sheet(path, spec, lambda _: True)[0]
        if not sheet.head or sheet.head[0][1:2] != ["Header"]:
            return None
        numbers, cash, currency = [], 0.0, ""
        header: list[str] = []
        for number, (section, *row) in enumerate(([*row, "", "", ""] for row in sheet.rows()), 1):
            header = row if row[0] == "Header" else header
            if folded(section).endswith("open positions"):
                numbers.append(number)
            elif row[1] == "Base Currency":
                currency = row[2]
            elif "Current Total" in header and row[1].strip() == "Cash":
                cash += by_each_mark(row[header.index("Current Total")])[0]
        return cls(f"{numbers[0]}:{numbers[-1]}", cash, currency) if numbers else None
