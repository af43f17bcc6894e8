"""Mistakes that involve more than one key. Each is given as the keys involved and a message."""

from collections.abc import Iterator
from importlib.util import find_spec

from marketmodel.config.fields import day_range
from marketmodel.config.schema import Job, RegressionJob

Conflict = tuple[str, str]
_WEIGHT_SLACK = 0.001  # Allows three thirds typed as 0.333.


def of_job(job: Job) -> Iterator[Conflict]:
    yield from _of_data(job)
    yield from _of_model(job)
    yield from _of_valuation(job)
    window, least = job.rolling.window, job.rolling.min_observations
    if least and least > (window or 0):
        yield "rolling.min_observations rolling.window", f"is {least}; set window to that or more"
    if "parquet" in job.report.formats and not find_spec("pyarrow"):
        yield "report.formats", 'has "parquet", which needs pyarrow: pip install pyarrow'


def _of_data(job: Job) -> Iterator[Conflict]:
    data = job.data
    if not data.index:
        yield "data.index", 'is missing: name the market index, such as index = "^GSPC"'
    if data.origin == "yahoo" and not (data.stocks or data.files):
        yield "data.stocks data.source data.files", 'is missing: for example, stocks = ["AAPL"]'
    if data.origin == "files" and not data.files:
        yield "data.files", 'is missing, though source = "files": for example, ["prices.csv"]'
    if data.start and data.end and day_range(data.start)[0] > day_range(data.end)[1]:
        yield "data.start", f'"{data.start}" is after end = "{data.end}"; swap them'
    for file in data.files:
        if file.percent and file.holds == "prices":
            yield "data.files", f'"{file.path}" sets percent, so it also needs holds = "returns"'


def _of_model(job: Job) -> Iterator[Conflict]:
    model, rate = job.model, job.model.risk_free
    if rate and (rate.series is None) == (rate.rate is None):
        yield "model.risk_free", "needs a series or a rate, and not both"
    elif rate and rate.series and not rate.quote:
        yield "model.risk_free", 'needs quote = "annual_percent", "annual" or "period_return"'
    if is_excess_index(job) and rate is None:
        yield (
            "model.risk_free",
            f"is missing. The index {job.data.index} is an excess return, so the stocks need the "
            'same rate taken off: risk_free = { series = "RF", quote = "period_return" }',
        )
    regressors = [name.casefold() for name in (job.data.index, *model.factors)]
    for name in dict.fromkeys(model.factors):
        if regressors.count(name.casefold()) > 1:
            yield "model.factors", f'repeats "{name}", which is collinear with itself; remove it'


def is_excess_index(job: Job) -> bool:
    return job.model.index_is_excess or job.data.index.casefold() == "mkt-rf"


def _of_valuation(job: Job) -> Iterator[Conflict]:
    valuation, weights = job.valuation, job.portfolio.weights
    if (valuation.risk_free is None) != (valuation.equity_premium is None):
        keys = ["valuation.risk_free", "valuation.equity_premium"]
        missing_first = keys if valuation.risk_free is None else keys[::-1]
        yield " ".join(missing_first), "is missing: a cost of equity needs both rates"
    if valuation.target and not valuation.companies:
        yield "valuation.companies", "is missing: a target is relevered from its peers"
    if weights and abs((total := sum(weights.values())) - 1) > _WEIGHT_SLACK * 1.001:
        yield "portfolio.weights", f"add up to {total:g}; they should be fractions that add up to 1"


def of_regression(job: RegressionJob) -> Iterator[Conflict]:
    spec = job.regression
    for key, example in (("file", '"data.csv"'), ("y", '"sales"'), ("x", '["price"]')):
        if not getattr(spec, key):
            yield f"regression.{key}", f"is missing: for example, {key} = {example}"
    if spec.y in spec.x:
        yield "regression.x", f'holds "{spec.y}", which is y; remove it'
    if not spec.entity and (spec.estimator != "pooled" or spec.errors == "cluster"):
        yield "regression.entity", "is missing: name the column that says whose row each is"
    if spec.entity and spec.errors not in PANEL_ERRORS[spec.estimator]:
        allowed = " or ".join(f'"{kind}"' for kind in PANEL_ERRORS[spec.estimator])
        yield "regression.errors", f"should be {allowed} for a {spec.estimator} panel fit"
    if spec.estimator == "within" and not spec.intercept:
        yield "regression.intercept", "cannot be false: a within fit gives each entity its own"
    if any(len(point) != len(spec.x) for point in spec.predict):
        yield "regression.predict regression.x", "needs one value for each x in every point"
    if spec.target is not None and len(spec.x) > 1:
        yield "regression.target", "needs a single x; remove it"


PANEL_ERRORS = {
    "pooled": ("classical", "hc3", "cluster"),
    "within": ("classical", "cluster"),
    "between": ("classical", "hc3"),
}
