"""report.html: one page, with its styles, script and charts inside it."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from functools import cache
from typing import Any

import jinja2

from marketmodel.arrays import entry
from marketmodel.records.results import TOLERANCE, RegressionResult, Result
from marketmodel.report import formats, tables, words
from marketmodel.report.checklist import checklist
from marketmodel.text import counted, listing, yes_or_no

PAGE_ROWS = 100
"""A longer table is sent as data, and the page's script shows this many rows at a time."""
_FILTERS = (
    *(formats.fixed, formats.signed, formats.percent, formats.signed_percent, formats.figures),
    *(formats.operand, formats.p_value, formats.p_is, formats.level, counted, listing),
)


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("marketmodel.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters |= {function.__name__: function for function in _FILTERS}
    environment.globals |= {"words": words, "tables": tables, "checklist": checklist, "zip": zip}
    environment.globals |= {"entry": entry, "TOLERANCE": TOLERANCE, "PAGE_ROWS": PAGE_ROWS}
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    return environment


def compile_templates(detailed: bool) -> None:
    for name in ("market", "page", "parts", "valuation", *("stock", "equation") * detailed):
        _templates().get_template(f"{name}.html")


def market_page(
    result: Result, title: str, charts: Mapping[str, str], stock_charts: list[dict[str, str]]
) -> bytes:
    rows = tables.records(result.table)
    estimated = [row for row in rows if row["status"] == "ok"]
    anchors = {name: f"stock-{number}" for number, name in enumerate(result.details, 1)}
    steps = tables.by_series(result.steps, "series")
    headings, cells = _results_table(result, estimated, steps)
    page = (
        _templates()
        .get_template("market.html")
        .render(
            title=title,
            result=result,
            sample=result.sample,
            job=result.job,
            rows=rows,
            estimated=estimated,
            failed=[row for row in rows if row["status"] == "failed"],
            skipped=[row for row in rows if row["status"] == "skipped"],
            verdicts=Counter(row["crosscheck"] for row in estimated),
            anchors=anchors,
            headings=headings,
            cells=cells,
            data_cells=_data_table(result, rows),
            charts=charts,
            stock_charts=dict(zip(result.details, stock_charts, strict=True)),
            steps=steps,
            left_out=tables.by_series(
                result.left_out[result.left_out["stock"].isin(anchors)], "stock"
            ),
            not_estimated=[
                [r["stock"], r["status"], r["reason"]] for r in rows if r["status"] != "ok"
            ],
            valuation=_valuation_table(result, rows),
            holdings=_holdings_table(result),
            corrections=_corrections(result),
            suspects=list(
                {
                    k: v
                    for h in result.sample.histories.values()
                    for k, v in h.suspect.items()
                    if k not in result.sample.failures
                }.values()
            ),
        )
    )
    return _compact(page)


def _results_table(
    result: Result, rows: list[dict[str, Any]], steps: Mapping[str, list[dict[str, Any]]]
) -> tuple[list[str], list[list[str]]]:
    sample, confidence = result.sample, result.job.model.confidence
    fixed, percent = formats.fixed, formats.signed_percent
    columns: dict[str, list[str]] = {
        "Stock": [r["stock"] for r in rows],
        "Beta": [fixed(r["beta"]) for r in rows],
        f"{formats.level(confidence)} interval": [
            f"{fixed(r['beta_low'])} to {fixed(r['beta_high'])}" for r in rows
        ],
        "Against 1": [r["beta_against_one"] or formats.EMPTY for r in rows],
        f"Alpha a year, {sample.kind}": [percent(r["alpha_annual"]) for r in rows],
        "Alpha's p": [formats.p_value(r["alpha_p"]) for r in rows],
        "Alpha a year, simple": [percent(r["alpha_simple_annual"]) for r in rows],
        "R²": [formats.percent(r["r2"], 0) for r in rows],
        f"{sample.periods.unit.capitalize()}s": [str(r["n"]) for r in rows],
    }
    if sample.roles.factors:
        columns["Beta with factors"] = [fixed(r["factor_beta"]) for r in rows]
    notes = [_note(row, steps.get(row["stock"], [])) for row in rows]
    if any(notes):
        columns["Look at"] = notes
    return _by_row(columns)


def _note(row: Mapping[str, Any], steps: list[dict[str, Any]]) -> str:
    parts = ["statsmodels disagrees" if row["crosscheck"] == "fail" else "", row["flags"]]
    if steps:
        step = max(steps, key=lambda step: abs(step["beta_without"] - row["beta"]))
        parts.append(f"beta {formats.fixed(step['beta_without'])} without {step['date']}")
    return "; ".join(filter(None, parts))


def _valuation_table(
    result: Result, rows: list[dict[str, Any]]
) -> tuple[list[str], list[list[str]]]:
    settings, fixed, percent = result.job.valuation, formats.fixed, formats.percent
    chosen, priced = result.estimates[settings.beta], settings.risk_free is not None
    shown = [
        (i, r)
        for i, r in enumerate(rows)
        if r["status"] == "ok" and (priced or r["stock"] in settings.companies)
    ]
    columns = {
        "Stock": [r["stock"] for _, r in shown],
        f"{words.ESTIMATORS[settings.beta][0]} beta": [fixed(chosen.beta[i]) for i, _ in shown],
    }
    if priced:
        columns["Cost of equity"] = [percent(r["cost_of_equity"]) for _, r in shown]
        columns[f"{formats.level(result.job.model.confidence)} interval"] = [
            f"{percent(r['cost_of_equity_low'])} to {percent(r['cost_of_equity_high'])}"
            for _, r in shown
        ]
    if settings.companies:
        companies = [settings.companies.get(r["stock"]) for _, r in shown]
        columns["D/E"] = [fixed(c.debt_to_equity if c else None) for c in companies]
        columns["Tax rate"] = [percent(c.tax_rate if c else None) for c in companies]
        columns["Unlevered beta"] = [fixed(r["beta_unlevered"]) for _, r in shown]
    if any(reasons := [chosen.why_empty[i] for i, _ in shown]):
        columns["Why empty"] = reasons
    return _by_row(columns)


def _holdings_table(result: Result) -> list[list[str]]:
    holdings = result.portfolio.holdings.itertuples() if result.portfolio else ()
    return [
        [
            name,
            formats.percent(weight),
            formats.fixed(beta),
            formats.fixed(part),
            formats.percent(share),
        ]
        for name, weight, beta, part, share in holdings
    ]


def _by_row(columns: dict[str, list[str]]) -> tuple[list[str], list[list[str]]]:
    return list(columns), [list(cells) for cells in zip(*columns.values(), strict=True)]


def _corrections(result: Result) -> list[str]:
    data = result.job.data
    return [
        *(
            f"{name} split {ratio:g} for 1 on {day}"
            for name, splits in data.splits.items()
            for day, ratio in splits.items()
        ),
        *(f"{name} ignored on {listing(days)}" for name, days in data.ignore.items()),
        *(
            f"{name} accepted {'as it is' if 'all' in days else 'on ' + listing(days)}"
            for name, days in data.accept.items()
        ),
    ]


def _data_table(result: Result, rows: list[dict[str, Any]]) -> list[list[str]]:
    """Where every series came from, and how much of it was used."""
    sample, roles = result.sample, result.sample.roles
    others = filter(
        None, (roles.index, *roles.factors, roles.risk_free, *roles.exchange_rates.values())
    )
    used = {
        r["stock"]: f"{r['n']:,} from {r['first']} to {r['last']}" if r["first"] else r["status"]
        for r in rows
    }
    lost: dict[str, Counter[str]] = defaultdict(Counter)
    for name, _, _, periods, reason in result.left_out.to_numpy().tolist():
        lost[name][reason] += periods
    cells = []
    for name in dict.fromkeys([*others, *used]):
        if origin := sample.origins.get(name):
            dividends = sample.index_includes_dividends if name == roles.index else origin.adjusted
            adjusted = yes_or_no(dividends)
            currency = origin.currency or formats.EMPTY
            if name in roles.exchange_rates:
                currency += f", converted at {roles.exchange_rates[name]}"
            place = (
                origin.source
                if origin.column == name
                else f"{origin.source}, column {origin.column}"
            )
            cells.append(
                [
                    name,
                    place,
                    adjusted,
                    currency,
                    f"{origin.rows:,} ({sample.values_read[name]:,})",
                    used.get(name, ""),
                    "; ".join(f"{count:,}: {why}" for why, count in lost.get(name, {}).items()),
                ]
            )
    return cells


def regression_page(result: RegressionResult, title: str, charts: Mapping[str, str]) -> bytes:
    template = _templates().get_template("regression.html")
    spec = result.job.regression
    page = template.render(title=title, result=result, spec=spec, eq=result.equation, charts=charts)
    return _compact(page)


def _compact(page: str) -> bytes:
    """Without the empty lines that template tags leave."""
    return b"\n".join(filter(None, page.encode().split(b"\n")))
