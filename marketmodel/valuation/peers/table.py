"""The companies in a peers file, with every faulty row named at once."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache
from math import isnan
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ValidationError

from marketmodel.config.fields import day_range
from marketmodel.config.files import CellRange
from marketmodel.core.arrays import Array
from marketmodel.core.text import folded, quoted
from marketmodel.data.reader.columns import Columns, read_columns
from marketmodel.data.reader.vocabulary import is_missing
from marketmodel.errors import ConfigError
from marketmodel.valuation.peers import currencies, headings, units
from marketmodel.valuation.peers.across import read_across
from marketmodel.valuation.peers.headings import AMOUNTS, HEADINGS, WITH_SHARES
from marketmodel.valuation.peers.units import Figures
from marketmodel.valuation.settings import Company, PeerRows, PeersEntry, PeersFile

# LOW, MAX and their like, in capitals, are tickers.
_SUMMARY = re.compile(
    r"(?i:((peers?|group|sector|industry|simple|weighted|overall) )*"
    r"(mean|median|average|total|aggregate|promedio|mediana|media|moyenne|mittelwert)s?\b"
    r"( \(.*\)| of .*)?:?|m(in|ax)imum|.*(quartile|percentile)|std?\.? ?dev.*)"
    r"|[Hh]igh|[Ll]ow|[Mm]in|[Mm]ax|[Aa]vg\.?|[Ss]um"
)
_REMARK = re.compile(r"[*(#].*|.*: .*|.*:|\S+ \S+ \S+ .*")
_TICKER = re.compile(r"[^a-z ]+")
_YEAR = r"(?P<year>(19|20)\d\d)"
_PERIODS = (
    rf"(?i)([FC]Y ?)?{_YEAR}A?",
    rf"{_YEAR}[-/](?P<month>0?[1-9]|1[0-2])",
    rf"(?i)Q(?P<quarter>[1-4])[ -]?{_YEAR}",
    rf"(?i){_YEAR}[ -]?Q(?P<quarter>[1-4])",
)
_MOST_FAULTS = 20
_SELECTS = re.compile(r"(?i)(included?|used?|selected)( in .*| as .*)? ?\??( ?\(.*\))?")
_NOT_SELECTED = {"no", "n", "0", "false"}
_FEWEST_IN_A_BLOCK = 3


def read_peers(
    path: Path, spec: PeersEntry, ticker_of: Callable[[str], str] = str
) -> tuple[dict[str, PeerRows], PeersFile, str]:
    """The companies by name, how the file was read, and its hash."""
    table, keys = _table(path, spec)
    rows, skipped = _peer_rows(table, keys, spec)
    amounts = [part for key in keys if key in (*AMOUNTS, "price") for part in table.parts(key)]
    currencies.require_one(table, amounts)
    codes, mixed = currencies.of_rows(table, amounts, rows)
    figures, unit = _figures(table, keys, rows)
    written, ticker_of = table.text("stock"), cache(ticker_of)
    names = {at: ticker_of(written[at]) for at in rows}
    unusable = _negative_gross_ratios(table, figures) | mixed
    companies, first_rows = _companies(table, keys, names, figures, unusable, spec.tax_rate)
    file = PeersFile(
        table.source,
        first_rows,
        unit,
        unused_columns=(*(h for k, h in table.heading_of.items() if k not in keys), *table.others),
        unused_rows=skipped,
        notes=table.notes,
        currencies=tuple(codes),
        multiplied=tuple(table.heading_of[key] for key in ("price", "shares") if key in keys),
        book_ratio=headings.may_be_at_book(table, keys),
    )
    by_name = {name: tuple(own) if own[1:] else own[0] for name, own in companies.items()}
    return by_name, file, table.sha256


def _companies(
    table: Columns,
    keys: list[str],
    names: dict[int, str],
    figures: dict[str, Figures],
    unusable: dict[int, str],
    tax_rate: float | None,
) -> tuple[dict[str, list[Company]], dict[str, int]]:
    """Each peer's rows, and by its folded name the number of its first.

    `names` has the peer at each position, and `unusable` the fault at some.
    """
    # A peer may have many rows, and each call of `table.text` reads its column again.
    text, name_key = cache(table.text), cache(folded)
    dates, undated = _dates(table, keys, names)
    unreadable = {at for column in figures.values() for at in column.faults}
    numbers, is_net = table.row_numbers.tolist(), headings.holds_net_debt(table, keys)

    companies: dict[str, list[Company]] = {}
    spelt: dict[str, str] = {}
    first_row: dict[tuple[str, str | None], int] = {}
    faults: list[str] = []
    for at, cells in _cells(table, figures, list(names), tax_rate):
        name, cells["date"] = spelt.setdefault(name_key(names[at]), names[at]), dates.get(at)
        if not name:
            faults.append(f"{table.place(at, 'stock')} is empty. Name the peer, or delete the row.")
        elif at in undated:
            faults.append(undated[at])
        elif (first := first_row.setdefault((name, cells["date"]), numbers[at])) != numbers[at]:
            faults.append(
                f"{table.place(at, 'stock')}: {names[at]} is also in row {first}. Delete one, or "
                'give each its own date in a column "date".'
            )
        elif at in unreadable:
            faults += [column.faults[at] for column in figures.values() if at in column.faults]
        elif at in unusable:
            faults.append(unusable[at])
        else:
            # A D/E that was written with its sign is no slip, however large.
            signed = "debt_to_equity" in cells and text("debt_to_equity")[at].endswith(("%", "x"))
            try:
                row = Company.model_validate(cells, context={"replay": signed, "net_debt": is_net})
                companies.setdefault(name, []).append(row)
            except ValidationError as failure:
                faults += _described(failure, table, text, at)
    if faults or not companies:
        raise ConfigError(_all_faults(table, keys, faults))
    return companies, {folded(n): first_row[n, own[0].date] for n, own in companies.items()}


def _table(path: Path, spec: PeersEntry) -> tuple[Columns, list[str]]:
    """In the first layout that has a measure of debt, and the roles to use in it."""
    for wanted in (HEADINGS, WITH_SHARES):
        try:
            table = read_columns(path, spec, wanted, ("stock",), headings.suits, rows_are_full=True)
            return table, _keys(table, spec)
        except ConfigError as error:
            failure = error
        if turned := read_across(path, spec, wanted):
            try:
                return turned, _keys(turned, spec)
            except ConfigError as error:
                failure = error
    raise failure


def _all_faults(table: Columns, keys: list[str], faults: list[str]) -> str:
    """With the keys of the entry that would get round them."""
    if len(faults) > _MOST_FAULTS:
        faults[_MOST_FAULTS:] = [f"and {len(faults) - _MOST_FAULTS:,} more"]
    said, heading_of = "\n".join(faults), {key: table.heading_of[key] for key in keys}
    if "thousands mark" in said:
        faults.append(f'For example: peers = {{ path = {quoted(table.spec.path)}, decimal = "." }}')
    if {"debt", "debt_to_equity"} <= set(keys) and (
        "debt_to_equity" in said or heading_of["debt_to_equity"] in said
    ):
        debt = quoted(heading_of["debt"])
        faults.append(f"To use the amounts alone, set columns = {{ debt = {debt} }} in the entry.")
    if "needs market_cap too" in said and "market_cap" not in keys:
        ratio = "gearing" if "gearing" in keys else "debt_to_equity"
        named = f"{ratio} = {quoted(heading_of[ratio])}"
        faults.append(f"To do without the cash, set columns = {{ {named} }} in the entry.")
    if "should be a fraction" in said:
        faults.append("If every rate and ratio is in percent, set percent = true in the entry.")
    elif "tax_rate" in keys and f"({heading_of['tax_rate']})" in said:
        faults.append('To use one tax rate for all, set tax_rate = "25%" in the entry.')
    if len(faults) > 1:
        advice = 'If some of these rows are not peers, set range in the entry, such as "A3:F12".'
        return "\n- ".join([f"{table.source} has these mistakes:", *faults]) + f"\n{advice}"
    return faults[0] if faults else f"{table.source} has no peers under its header."


def _keys(table: Columns, spec: PeersEntry) -> list[str]:
    keys = headings.used(table)
    if spec.tax_rate is None and "tax_rate" not in keys:
        raise ConfigError(
            f'{table.source} has no column "tax_rate". Give one rate for all in the entry, as in '
            f'peers = {{ path = {quoted(spec.path)}, tax_rate = "25%" }}, or name the column, as '
            'in columns = { tax_rate = "E" }.'
        )
    if spec.tax_rate is not None and "tax_rate" in (spec.columns or ()):
        raise ConfigError("valuation.peers has a tax_rate and a column for it. Remove one.")
    return [key for key in keys if key != "tax_rate" or spec.tax_rate is None]


def _peer_rows(
    table: Columns, keys: list[str], spec: PeersEntry
) -> tuple[list[int], tuple[str, ...]]:
    """The positions of the peers, and the summaries and remarks that stand among them."""
    names, others = table.text("stock"), [table.text(key) for key in table.others]
    filled = np.any([table.text(key) != "" for key in keys if key != "stock"], axis=0)
    labels = [n or next((c[at] for c in others if c[at]), "") for at, n in enumerate(names)]
    is_summary = np.array(list(map(cache(_SUMMARY.fullmatch), labels)), bool)
    all_tickers = all(map(_TICKER.fullmatch, set(names[filled & ~is_summary])))

    def is_remark(at: int) -> bool:
        """Among tickers, words alone on their row head a group of peers."""
        alone = all_tickers and not any(column[at] for column in others)
        words = alone and not _TICKER.fullmatch(names[at]) and not names[at].islower()
        return bool(not names[at] or words or _REMARK.fullmatch(names[at]))

    switches = [table.text(key) for key in table.others if _SELECTS.fullmatch(key)]
    off = {at for own in switches for at, text in enumerate(own) if text.lower() in _NOT_SELECTED}
    summaries = {at: labels[at] for at in np.flatnonzero(is_summary).tolist()}
    skipped = sorted({*summaries, *filter(is_remark, np.flatnonzero(~filled).tolist()), *off})
    rows = sorted(set(range(len(names))) - set(skipped))
    if rows and not (spec.range and CellRange.of(spec.range).rows.stop):
        _refuse_target(table, rows, summaries)
    numbers = table.row_numbers
    return rows, tuple(f"{numbers[at]} ({labels[at][:40]})" for at in skipped)


def _refuse_target(table: Columns, rows: list[int], summaries: dict[int, str]) -> None:
    """Stop at a company under the averages, or alone under the others, as Capital IQ puts it."""
    names, numbers, foot = table.text("stock"), table.row_numbers, max(summaries, default=-1)
    *steps, last_step = np.diff(numbers[: rows[-1] + 1], prepend=numbers[0] - 1)
    if rows[0] < foot < rows[-1]:
        at, where = next(at for at in rows if at > foot), f'under "{summaries[foot]}"'
    elif len(rows) > _FEWEST_IN_A_BLOCK and last_step > 1 == max(steps):
        at, where = rows[-1], "alone under an empty row"
    else:
        return
    raise ConfigError(
        f"{table.place(at, 'stock')}: {names[at]} stands {where}, where the target often does. To "
        f'leave it out, set range = "1:{numbers[at - 1]}" in the entry for peers. If it is a peer, '
        f'set range = "1:{numbers[-1]}".'
    )


def _dates(
    table: Columns, keys: list[str], names: dict[int, str]
) -> tuple[dict[int, str], dict[int, str]]:
    """Each row's date, and the faults of those that need one: the rows of a peer with several."""
    if "date" not in keys:
        return {}, {}
    days, texts, dates, faults = table.dates("date"), table.text("date"), {}, {}
    counts, period_end = Counter(map(cache(folded), names.values())), cache(_period_end)
    as_days = days.values.tolist()  # None where there is none.
    for at, name in names.items():
        if day := period_end(texts[at]) or as_days[at]:
            dates[at] = str(day)
        elif counts[folded(name)] > 1:
            empty = f"{table.place(at, 'date')} is empty, and {name} has several rows. Fill it in."
            faults[at] = days.unreadable.get(at, empty)
    return dates, faults


def _period_end(text: str) -> str | None:
    """The last day of a calendar year, quarter or month."""
    if not (match := next(filter(None, (re.fullmatch(p, text) for p in _PERIODS)), None)):
        return None
    parts = match.groupdict()
    month = parts.get("month") or 3 * int(parts.get("quarter", 4))
    return str(day_range(f"{parts['year']}-{month}")[1])


def _figures(
    table: Columns, keys: list[str], rows: list[int]
) -> tuple[dict[str, Figures], str | None]:
    amounts = {key: table.parts(key) for key in keys if key in (*AMOUNTS, "shares")}
    by_part, unit = units.amounts(table, [part for own in amounts.values() for part in own], rows)
    if not headings.holds_net_debt(table, keys):
        for part in amounts.get("debt", ()):
            by_part[part].faults.update(_below_zero(table, part, by_part[part], "Net debt"))
    figures = {
        key.removeprefix("net_"): units.total([by_part[part] for part in parts])
        for key, parts in amounts.items()
    }
    if "shares" in figures:
        figures["market_cap"] = units.market_caps(table, figures.pop("shares"), rows)
    for key, read in (
        ("debt_to_equity", units.fractions),
        ("gearing", units.fractions),
        ("tax_rate", units.fractions),
        ("debt_beta", units.plain_numbers),
    ):
        if key in keys:
            figures[key] = read(table, key, rows)
    return figures, unit


def _negative_gross_ratios(table: Columns, figures: dict[str, Figures]) -> dict[int, str]:
    heading = table.heading_of["debt_to_equity"] if "debt_to_equity" in figures else ""
    if re.search("(?i)total|gross", heading) and not headings.is_net(heading):
        return _below_zero(table, "debt_to_equity", figures["debt_to_equity"], "Net D/E")
    return {}


def _below_zero(table: Columns, key: str, figures: Figures, net_heading: str) -> dict[int, str]:
    """A balance sheet's minus sign, or negative book equity, would be taken for net cash."""
    texts, names = table.text(key), table.text("stock")
    return {
        at: f"{table.place(at, key)}: {texts[at]} for {names[at]} is below 0, which gross debt "
        "cannot be. Correct it or, if the column has had the cash taken off, head it "
        f'"{net_heading}".'
        for at in np.flatnonzero(figures.values < 0).tolist()
    }


def _cells(
    table: Columns, figures: dict[str, Figures], rows: list[int], tax_rate: float | None
) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each row's position, with its figures and index as the keys of a `Company`."""
    values = np.transpose([column.values[rows] for column in figures.values()]).tolist()
    indexes = table.text("index") if "index" in table.heading_of else None
    for at, row in zip(rows, values, strict=True):
        cells = {key: value for key, value in zip(figures, row, strict=True) if not isnan(value)}
        if tax_rate is not None:
            cells["tax_rate"] = tax_rate
        if indexes is not None and not is_missing(indexes[at]):
            cells["index"] = indexes[at]
        yield at, cells


def _described(
    failure: ValidationError, table: Columns, text: Callable[[str], Array], at: int
) -> Iterator[str]:
    name = text("stock")[at]
    for error in failure.errors():
        rule = re.sub(r"^(Input|Value error,) ", "", error["msg"])
        if not error["loc"]:
            yield f"{table.source}, row {table.row_numbers[at]}: {name} {rule}."
            continue
        key = str(error["loc"][0])
        place = table.place(at, key if key in table.heading_of else "net_debt")
        if error["type"] == "missing":
            yield f"{place} is empty for {name}. Fill it in, or delete the row."
        else:
            fix = "" if "write" in rule else " Correct it, or delete the row."
            yield f"{place}: {text(key)[at]} for {name} {rule}.{fix}"
