"""A comparison of two reports, in words and tables, for the terminal and its files."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from math import isnan
from typing import Any, NamedTuple

import pandas as pd

from marketmodel.core.columns import Unit
from marketmodel.core.text import counted, listing
from marketmodel.market.settings import ESTIMATORS
from marketmodel.output import datafiles
from marketmodel.output.formats import fixed, percent, signed, signed_percent
from marketmodel.output.printout import MOST_ROWS, Printout
from marketmodel.output.tables import Field, Table
from marketmodel.valuation import chain
from marketmodel.valuation.compare.analysis import RATES, Comparison, ValuedPeer, unlevered_betas
from marketmodel.valuation.compare.restated import ROUNDING
from marketmodel.valuation.report import terms
from marketmodel.valuation.report.quantities import (
    COST_OF_EQUITY,
    HEADLINE_FIRST,
    UNLEVERED,
    Quantity,
)
from marketmodel.valuation.report.tables import filled
from marketmodel.valuation.settings import Valuation


class ComparisonPart(NamedTuple):
    anchor: str
    heading: str
    sentences: Sequence[str]
    table: Table | None = None


_CAUSES = {
    "betas": "the peers' betas",
    "peers": "the choice of peers",
    "leverage": "debt, cash and tax",
    "risk_free": "the risk-free rate",
    "equity_premium": "the equity premium",
    "size_premium": "the size premium",
    "country_premium": "the country premium",
    "specific_premium": "the specific premium",
    "currency": "currency and inflation",
    "cost_of_debt": "the cost of debt",
}
_NO_CHANGE = 1e-12
_ALWAYS_SHOWN, _FRACTIONS = ("D/E", "beta", "unlevered beta"), ("tax rate", "cash share")
_NOT_COMPARED = {
    "same_inputs": "Not restated: both reports read the same prices, byte for byte.",
    "settings": "Cannot tell: the prices are not the same files, and returns made under another "
    "{keys} cannot be compared.",
    "no_returns": "Cannot tell: the prices are not the same files, and a report lacks its returns. "
    'They are in an unedited report.xlsx, or in returns.csv with tables = ["returns"].',
    "no_overlap": "Cannot tell: the two reports have no return in common.",
}


def _level(quantity: Quantity, value: float) -> str:
    return quantity.text(value, beta_decimals=3)


def _step(quantity: Quantity, change: float) -> str:
    """From the unrounded figures. A rate's is in percentage points."""
    return signed(change * 100, 2) if quantity.is_rate else signed(change, 3)


def answer(comparison: Comparison) -> str:
    """The change, and its main cause."""
    if not comparison.bridge:
        return _of_betas(comparison.stocks)
    table = bridge_table(comparison)
    last = next(q for q in HEADLINE_FIRST if table.iloc[:, q.position].notna().all())
    old, *changes, new = table.iloc[:, last.position].tolist()
    was, now, points = _level(last, old), _level(last, new), ""
    if last.is_rate:
        points = " percentage points"
        codes = [each.valuation.target_currency for each in (comparison.old, comparison.new)]
        if all(codes) and codes[0] != codes[1]:
            was, now = f"{was} in {codes[0]}", f"{now} in {codes[1]}"
    steps = dict(zip(_CAUSES.values(), changes, strict=True))
    moved = {cause: step for cause, step in steps.items() if _step(last, step).strip("0.")}
    size = _step(last, abs(new - old)).lstrip("+")
    if not size.strip("0."):
        offsetting = f" The changes in {listing(list(moved))} cancel out." if moved else ""
        return f"The {last.noun} is unchanged, at {now}.{offsetting}"
    moved, change = moved or steps, new - old
    main, against = (pick(moved, key=lambda cause: moved[cause] * change) for pick in (max, min))
    causes = f"{'main ' if len(moved) > 1 else ''}cause is {main} ({_step(last, moved[main])})"
    if moved[against] * change < 0:
        causes += f", partly offset by {against} ({_step(last, moved[against])})"
    way = "rose" if change > 0 else "fell"
    return f"The {last.noun} {way} by {size}{points}, from {was} to {now}. The {causes}."


def _of_betas(stocks: pd.DataFrame) -> str:
    both = stocks[stocks["beta_change"].notna()]
    if both.empty:
        return "No stock has a beta in both reports."
    top = both.iloc[0]
    sentence = f"No beta changed, of the {counted(len(both), 'stock')} in both reports."
    if round(top["beta_change"], 3):
        among = f", the largest change among {len(both):,} stocks" if len(both) > 1 else ""
        sentence = (
            f"{both.index[0]}'s beta {'rose' if top['beta_change'] > 0 else 'fell'} by "
            f"{fixed(abs(top['beta_change']), 3)}, from "
            f"{fixed(top['beta_old'], 3)} to {fixed(top['beta_new'], 3)}{among}."
        )
    if not isnan(change := both["cost_of_equity_change"].mean()) and abs(change) > _NO_CHANGE:
        beta, rates = (both[f"cost_of_equity_from_{cause}"].mean() for cause in ("beta", "rates"))
        sentence += (
            f" The cost of equity changed by {signed(change * 100)} percentage points on average, "
            f"mainly through the {'betas' if abs(beta) > abs(rates) else 'rates'}."
        )
    return sentence


def _bridge(comparison: Comparison) -> ComparisonPart | None:
    if not comparison.bridge:
        only = "old" if comparison.old_peers else "new" if comparison.new_peers else None
        words = [f"Only the {only} report has peers."]
        return ComparisonPart("causes", "Valuation", words) if only else None
    table = bridge_table(comparison)
    old, new, steps = table.loc["old"], table.loc["new"], table[1:-1]
    steps = steps[(steps.abs() > _NO_CHANGE).any(axis=1)]
    causes = [_CAUSES[cause].removeprefix("the ").capitalize() for cause in steps.index]
    fields = []
    for q in HEADLINE_FIRST:
        first, own, last = old.iloc[q.position], steps.iloc[:, q.position], new.iloc[q.position]
        texts = [_level(q, first), *(_step(q, step) for step in own), _level(q, last)]
        values, texts = [first, *own, last, last - first], [*texts, _step(q, last - first)]
        fields.append(Field(q.label, values, q.unit, texts=texts))
    words = [
        "Each cause is added to those above it, and one that changed nothing is left out. Changes "
        "come from the unrounded figures, and those in rates are in percentage points."
    ]
    status = ["total", *["ok"] * len(causes), "total", "ok"]
    shown = Table(filled(Field("Cause", ["Old", *causes, "New", "Change"]), *fields), status=status)
    return ComparisonPart("causes", "By cause", words, shown)


def _peer_figures(peers: Mapping[str, ValuedPeer], settings: Valuation) -> pd.DataFrame:
    inputs = chain.peer_inputs([peer.structure for peer in peers.values()], settings.unlevering)
    figures = {
        "D/E": inputs["ratio"],
        "beta": [peer.beta for peer in peers.values()],
        "unlevered beta": unlevered_betas(peers, settings),
        "tax rate": inputs["tax_rate"],
        "cash share": inputs["cash_share"],
        "debt beta": inputs["debt_beta"],
    }
    return pd.DataFrame(figures, list(peers), dtype=float)


def _peers(comparison: Comparison) -> ComparisonPart | None:
    was, now = comparison.old_peers, comparison.new_peers
    if not (names := list({**now, **was})):
        return None
    old = _peer_figures(was, comparison.old.valuation).reindex(names)
    new = _peer_figures(now, comparison.new.valuation).reindex(names)
    fields = [Field("Peer", names)]
    for label in old:
        if label in _ALWAYS_SHOWN or (abs(new[label] - old[label]) > _NO_CHANGE).any():
            unit, decimals = (Unit.FRACTION, 2) if label in _FRACTIONS else (Unit.NUMBER, 3)
            fields += [
                Field(f"{side} {label}", figures[label].to_numpy(), unit, decimals=decimals)
                for side, figures in (("Old", old), ("New", new))
            ]
    changes = {
        "added": [n for n in now if n not in was],
        "dropped": [n for n in was if n not in now],
    }
    words = [f"Peers {what}: {listing(own, 20)}." for what, own in changes.items() if own]
    return ComparisonPart("peers", "Peers", words, Table(filled(*fields)))


def _stocks(comparison: Comparison) -> ComparisonPart | None:
    """Left out if the table of peers has them all."""
    stocks = comparison.stocks
    if set(stocks.index) <= {*comparison.old_peers, *comparison.new_peers}:
        return None

    def beta(side: str) -> Field:
        values, statuses = stocks[f"beta_{side}"], stocks[f"status_{side}"].fillna("not in it")
        texts = [s if isnan(v) else fixed(v, 3) for v, s in zip(values, statuses, strict=True)]
        return Field(f"{side.capitalize()} beta", values.to_numpy(), Unit.NUMBER, texts=texts)

    def column(label: str, name: str, unit: Unit, show: Callable[[float], str]) -> Field:
        return Field(label, stocks[name].to_numpy(), unit, texts=list(map(show, stocks[name])))

    level, step = partial(_level, COST_OF_EQUITY), partial(_step, COST_OF_EQUITY)
    fields = filled(
        Field("Stock", stocks.index.tolist()),
        column("Change", "beta_change", Unit.NUMBER, partial(_step, UNLEVERED)),
        *map(beta, ("old", "new")),
        column("Old cost of equity", "cost_of_equity_old", Unit.FRACTION, level),
        column("From beta", "cost_of_equity_from_beta", Unit.FRACTION, step),
        column("From rates", "cost_of_equity_from_rates", Unit.FRACTION, step),
        column("New cost of equity", "cost_of_equity_new", Unit.FRACTION, level),
    )
    used = [ESTIMATORS[r.valuation.beta].label for r in (comparison.old, comparison.new)]
    words = ["The old costs of equity rest on the {} beta, and the new on the {}.".format(*used)]
    table = Table(fields, row_noun="stock" if len(stocks) > MOST_ROWS else "")
    heading = "Stocks, by the change in their OLS beta"
    return ComparisonPart("stocks", heading, [] if used == ["OLS", "OLS"] else words, table)


def _setting(value: Any, other: Any) -> str:
    if isinstance(value, list) and isinstance(other, list) and max(len(value), len(other)) > 6:
        known = set(map(str, other))
        own = [item for item in value if str(item) not in known]
        return f"{len(value):,} entries" + (f", with {listing(own, 6)}" if own else "")
    if isinstance(value, dict):
        return "listed"
    if isinstance(value, list):
        spans = (" to ".join(dict.fromkeys(v)) if isinstance(v, list) else str(v) for v in value)
        return ", ".join(spans) or "none"
    if isinstance(value, bool):
        return str(value).lower()
    return "not set" if value is None else f"{value:.10g}" if type(value) is float else str(value)


def _settings(comparison: Comparison) -> ComparisonPart:
    rows = [[key, _setting(a, b), _setting(b, a)] for key, (a, b) in comparison.settings.items()]
    if not rows:
        return ComparisonPart("settings", "Settings", ["No other setting differs."])
    # The few that concern the whole job come before each file's entry.
    rows.sort(key=lambda row: row[0].startswith("data.files."))
    noun = "setting" if len(rows) > MOST_ROWS else ""
    table = Table.of_texts(["Setting", "Old", "New"], rows, row_noun=noun)
    return ComparisonPart("settings", "Settings that differ", [], table)


def _data(comparison: Comparison) -> ComparisonPart:
    data = comparison.data
    if data.verdict != "compared":
        return ComparisonPart(
            "data", "Data", [_NOT_COMPARED[data.verdict].format(keys=listing(data.keys))]
        )
    count = sum(series.periods for series in data.restated)
    words = [
        f"{'Restated' if count else 'Not restated'}: of the {counted(data.compared, 'return')} "
        f"that both reports hold, {count or 'none'} changed by more than "
        f"{percent(ROUNDING, 2)}."
    ]
    if data.unchecked:
        words.append(f"There are no returns to compare for {listing(data.unchecked)}.")
    rows = [
        [name, str(periods), largest, signed_percent(old, 2), signed_percent(new, 2)]
        for name, periods, largest, old, new in data.restated
    ]
    headings = ["Series", "Returns changed", "Largest change", "Old return", "New return"]
    return ComparisonPart("data", "Data", words, Table.of_texts(headings, rows) if rows else None)


def _parts(comparison: Comparison) -> list[ComparisonPart]:
    parts = (part(comparison) for part in (_bridge, _peers, _stocks, _settings, _data))
    return list(filter(None, parts))


def _subjects(comparison: Comparison) -> Iterator[str]:
    for side, report in (("Old", comparison.old), ("New", comparison.new)):
        fitted = report.table[report.table["status"] == "ok"]
        yield (
            f"{side}: {report.name}, {report.job.data.frequency} returns from "
            f"{fitted['first'].min()} to {fitted['last'].max()}, made on {report.made} by "
            f"marketmodel {report.version}."
        )


def printout(comparison: Comparison) -> Printout:
    lines: Printout = [answer(comparison), "", *_subjects(comparison)]
    for _, heading, words, table in _parts(comparison):
        lines += [f"\n{heading}", *([table] if table else []), *words]
    return lines


def bridge_table(comparison: Comparison) -> pd.DataFrame:
    """The old values, each cause's change, and the new values."""
    levels = pd.DataFrame(list(comparison.bridge.values()), list(comparison.bridge))
    steps = levels.diff()[1:]
    steps.loc[:, levels.isna().any()] = float("nan")
    return pd.concat([levels[:1], steps, levels[-1:].set_axis(["new"])]).rename_axis("cause")


def files(comparison: Comparison) -> dict[str, bytes]:
    from marketmodel.output import html

    written = {
        "compare.html": html.page(
            "valuation/compare/compare.html",
            title="What changed between two reports",
            about=list(_subjects(comparison)),
            parts=_parts(comparison),
            opening=answer(comparison),
            terms=terms.IN_SENTENCES,
        ),
        "compare.csv": datafiles.csv_bytes(comparison.stocks),
    }
    if comparison.bridge:
        bridge = bridge_table(comparison)
        together = bridge.rename(index=dict.fromkeys(RATES, "rates")).groupby("cause", sort=False)
        written["bridge.csv"] = datafiles.csv_bytes(together.sum(min_count=1))
        written["bridge_rates.csv"] = datafiles.csv_bytes(bridge.loc[list(RATES)])
    return written
