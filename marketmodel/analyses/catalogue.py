"""The one list of analyses, and the loop that puts each of them to a job's returns."""

from dataclasses import replace

import numpy as np

from marketmodel.analyses import (
    annual,
    details,
    differences,
    doubts,
    estimates,
    factors,
    funds,
    market_model,
    portfolio,
    pricing,
    rolling,
    scoreboard,
    valuation,
)
from marketmodel.config.job import Job
from marketmodel.records.results import Results
from marketmodel.records.returns import Returns
from marketmodel.worker import Progress

# Each may use the findings of those before it. This is also the order of columns and sections.
ANALYSES = (
    market_model,
    factors,
    estimates,
    valuation,
    portfolio,
    differences,
    rolling,
    annual,
    funds,
    pricing,
    scoreboard,
    details,
    doubts,
)
AUTO_DETAIL = 30


def analyse(returns: Returns, job: Job, progress: Progress) -> Results:
    """The cross-checks start here, on the second core, and `checked` collects them."""
    results = Results(job, returns, _detailed(returns, job))
    for done, analysis in enumerate(ANALYSES):
        progress("Estimating", done, len(ANALYSES))
        if found := analysis.analyse(results):
            name = analysis.__name__.rpartition(".")[2]
            results = replace(results, findings={**results.findings, name: found})
    return results


def checked(results: Results, progress: Progress) -> Results:
    checks = {
        name: finish(results.columns, progress)
        for found in results.findings.values()
        for name, finish in found.checks.items()
    }
    of_stocks = [check for check in checks.values() if check.of_stocks]
    verdict = of_stocks[0].verdict
    for worse in ("ill-conditioned", "fail"):
        verdict = np.where(np.any([c.verdict == worse for c in of_stocks], axis=0), worse, verdict)
    fit = results.findings["market_model"]
    columns = {
        **fit.columns,
        market_model.CROSSCHECK: verdict,
        market_model.CROSSCHECK_GAP: np.fmax.reduce([check.gap for check in of_stocks]),
    }
    findings = {**results.findings, "market_model": replace(fit, columns=columns)}
    return replace(results, findings=findings, checks=checks)


def _detailed(returns: Returns, job: Job) -> np.ndarray:
    word, named = job.report.detail_word, set(job.report.detail)
    usable = {n: row for n, row in returns.roles.row_of.items() if n not in returns.failures}
    everyone = word == "all" or (word == "auto" and len(usable) <= AUTO_DETAIL)
    rows = [row for name, row in usable.items() if everyone or (word is None and name in named)]
    return np.array(rows, int)
