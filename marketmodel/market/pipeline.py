"""The one list of analyses, and the loop that puts each of them to a job's returns."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from marketmodel.core.worker import Progress
from marketmodel.data.returns import Returns
from marketmodel.features import RUN_EXTENSIONS
from marketmodel.market import (
    annual,
    estimates,
    factors,
    flags,
    funds,
    model,
    rolling_beta,
    scoreboard,
    sensitivity,
    worked_stocks,
)
from marketmodel.market.results import AnalysisOutput, Results
from marketmodel.market.settings import MarketJob

# Each may use the results of those before it. This is also the order of the columns.
ANALYSES: tuple[Callable[[Results], AnalysisOutput[Any] | None], ...] = (
    model.analyse,
    factors.analyse,
    scoreboard.analyse,  # It uses one core, so it goes while the cross-check has the other.
    estimates.analyse,
    sensitivity.analyse,
    rolling_beta.analyse,
    annual.analyse,
    funds.analyse,
    *(feature.module("analysis").analyse for feature in RUN_EXTENSIONS),
    worked_stocks.analyse,
    flags.analyse,
)
AUTO_DETAIL = 30


def analyse(returns: Returns, job: MarketJob, progress: Progress) -> Results:
    """The cross-checks start here, on the second core, and `checked` collects them."""
    results = Results(job, returns, _detailed(returns, job))
    for done, analysis in enumerate(ANALYSES):
        progress("Estimating", done, len(ANALYSES))
        if output := analysis(results):
            results = results.plus(output)
    return results


def checked(results: Results, progress: Progress) -> Results:
    checks = {
        name: finish(results.columns, progress)
        for output in results.outputs.values()
        for name, finish in output.checks.items()
    }
    of_stocks = [check for check in checks.values() if check.of_stocks]
    verdict = of_stocks[0].verdict
    for worse in ("ill-conditioned", "fail"):
        verdict = np.where(np.any([c.verdict == worse for c in of_stocks], axis=0), worse, verdict)
    fit = results.output(model.MarketModel)
    columns = {
        **fit.columns,
        model.CROSSCHECK: verdict,
        model.CROSSCHECK_GAP: np.fmax.reduce([check.gap for check in of_stocks]),
    }
    # Without the pending checks, which are functions, the results can be pickled.
    outputs = {kind: replace(output, checks={}) for kind, output in results.outputs.items()}
    outputs[model.MarketModel] = replace(fit, columns=columns, checks={})
    return replace(results, outputs=outputs, checks=checks)


def _detailed(returns: Returns, job: MarketJob) -> np.ndarray:
    word, named = job.report.detail_word, set(job.report.detail)
    usable = {n: row for n, row in returns.roles.row_of.items() if n not in returns.failures}
    everyone = word == "all" or (word == "auto" and len(usable) <= AUTO_DETAIL)
    rows = [row for name, row in usable.items() if everyone or (word is None and name in named)]
    return np.array(rows, int)
