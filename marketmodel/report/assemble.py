"""Which files make up each kind of report."""

from collections.abc import Mapping
from dataclasses import dataclass

from marketmodel.records.results import RegressionResult, Result
from marketmodel.report import datafiles, html, tables
from marketmodel.text import listing
from marketmodel.worker import Progress, Shared

_WORTH_SHARING = 12  # Stocks whose charts take longer than a second import of matplotlib.


@dataclass(frozen=True)
class Drawings:
    market: Mapping[str, str]
    stocks: list[dict[str, str]]


def draw(result: Result, progress: Progress) -> Drawings | None:
    """What the page needs besides the cross-check, made while that runs."""
    if "html" not in result.job.report.formats:
        return None
    from marketmodel.report.charts import market, stock

    html.compile_templates(detailed=bool(result.details))
    subjects = stock.subjects(result)
    if len(subjects) < _WORTH_SHARING:
        return Drawings(market.draw(result), list(map(stock.draw, subjects)))
    work = Shared(stock.draw, subjects)
    return Drawings(market.draw(result), work.finish("Drawing", progress))


def market_title(result: Result) -> str:
    roles = result.sample.roles
    stocks = listing(roles.stocks) if len(roles.stocks) <= 3 else f"{len(roles.stocks):,} stocks"
    return result.job.title or f"{stocks} against {roles.index}"


def market_files(result: Result, drawings: Drawings | None, progress: Progress) -> dict[str, bytes]:
    formats, title, files = result.job.report.formats, market_title(result), {}
    progress("Writing", 0, 3)
    if drawings:
        files["report.html"] = html.market_page(result, title, drawings.market, drawings.stocks)
    progress("Writing", 1, 3)
    for name, table in [("results", result.table), *tables.long_tables(result)]:
        if "parquet" in formats:
            files[f"{name}.parquet"] = datafiles.parquet_bytes(table)
        if "csv" in formats or (name != "results" and "parquet" not in formats):
            files[f"{name}.csv"] = datafiles.csv_bytes(table)
    if "json" in formats:
        files["results.json"] = datafiles.json_bytes(datafiles.market_document(result, title))
    progress("Writing", 2, 3)
    if "xlsx" in formats:
        from marketmodel.report.excel import workbook_bytes

        files["report.xlsx"] = workbook_bytes(result, title)
    return files


def regression_title(result: RegressionResult) -> str:
    spec = result.job.regression
    return result.job.title or f"{spec.y} on {listing(spec.x)}"


def regression_files(result: RegressionResult) -> dict[str, bytes]:
    from marketmodel.report.charts import regression

    title, equation = regression_title(result), result.equation
    charts = regression.draw(equation) | {"residuals": regression.residuals_by_fit(equation)}
    return {
        "report.html": html.regression_page(result, title, charts),
        "coefficients.csv": datafiles.csv_bytes(result.coefficients),
        "results.json": datafiles.json_bytes(datafiles.regression_document(result, title)),
    }
