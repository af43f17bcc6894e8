"""Every question that `run` answers, put to one sample."""

from dataclasses import replace

import numpy as np
import pandas as pd

from marketmodel.analyses import (
    differences,
    estimators,
    factors,
    market_model,
    scoreboard,
    stability,
    valuation,
)
from marketmodel.analyses.crosscheck import CrossCheck
from marketmodel.analyses.equation import describe
from marketmodel.analyses.regression import measure
from marketmodel.arrays import Array, Columns
from marketmodel.config.schema import Job
from marketmodel.errors import DataError
from marketmodel.records.results import Detail, Method, Result
from marketmodel.records.returns import Sample
from marketmodel.worker import Progress

AUTO_DETAIL = 30
_INDEX_MOVE = {"monthly": 0.05, "weekly": 0.025, "daily": 0.01}


class Study:
    """The cross-check starts at once and runs beside `analyse`; `checked` collects it."""

    def __init__(self, sample: Sample, job: Job) -> None:
        self.sample, self.job = sample, job
        self.method = Method(errors=job.model.errors, confidence=job.model.confidence)
        self.counts = np.count_nonzero(~np.isnan(sample.stocks), axis=1)
        minimum = job.model.min_observations
        self.y = np.where((self.counts >= minimum)[:, None], sample.stocks, np.nan)
        self.designs = [(self.y, sample.index[:, None])]
        if sample.roles.factors:
            x = factors.regressors(sample, minimum)
            shared = np.count_nonzero(~np.isnan(self.y + x.sum(axis=1)), axis=1)
            enough = shared >= max(minimum, x.shape[1] + 2)
            self.designs.append((np.where(enough[:, None], self.y, np.nan), x))
        self._checks = [CrossCheck(y, x, self.method) for y, x in self.designs]

    def analyse(self, progress: Progress) -> Result:
        sample, job, method, y = self.sample, self.job, self.method, self.y
        progress("Estimating", 0, 3)
        fits = measure(*self.designs[0], method, checks=True)
        fits |= {f"one_p_{k}": market_model.against_one(fits, f"se_{k}") for k in method.kinds}
        identity = self._identity(fits)
        beta = fits["estimate"][:, 1]
        detailed = self._detailed_rows(beta)
        factor_fits = measure(*self.designs[1], method) if sample.roles.factors else None
        progress("Estimating", 1, 3)
        estimates, prior = estimators.estimate_all(
            y, sample, fits, job.estimators, method.confidence
        )
        moving, moving_columns = stability.moving(y, sample, job, detailed)
        comparison = differences.compare(sample, beta)
        progress("Estimating", 2, 3)
        columns = {
            **identity,
            **market_model.fit_columns(fits, sample.periods.per_year),
            "crosscheck": "",
            "crosscheck_gap": np.nan,
            **market_model.robust_columns(fits, method),
            **(factors.factor_columns(factor_fits, sample) if factor_fits else {}),
            **{f"beta_{name}": found.beta for name, found in estimates.items() if name != "ols"},
            **valuation.valuation_columns(
                sample.roles.stocks, estimates[job.valuation.beta], job.valuation
            ),
            **differences.style_columns(comparison),
            **moving_columns,
            **market_model.return_columns(y, sample, fits, method),
        }
        table = pd.DataFrame(columns, index=pd.Index(sample.roles.stocks, name="stock"))
        steps = market_model.without_each_step(y, sample)
        table["flags"] = market_model.flags(steps, sample)
        return Result(
            job=job,
            sample=replace(sample, stocks=y),
            table=table,
            fits=fits,
            factor_fits=factor_fits,
            summary=market_model.summarise(table, sample, method),
            estimates=estimates,
            prior=prior,
            moving=moving,
            comparison=comparison,
            scoreboard=scoreboard.score(sample.histories, job.estimators),
            peers=valuation.peer_group(y, sample, estimates, job.valuation, method),
            portfolio=valuation.portfolio(y, sample, beta, job.portfolio.weights, method),
            steps=steps,
            left_out=market_model.left_out(sample),
            details={sample.roles.stocks[row]: self._detail(fits, row) for row in detailed},
        )

    def checked(self, result: Result, progress: Progress) -> Result:
        fitted = filter(None, (result.fits, result.factor_fits))
        checks = [c.against(fits, progress) for c, fits in zip(self._checks, fitted, strict=True)]
        verdict = checks[0].verdict
        for worse in ("ill-conditioned", "fail"):
            verdict = np.where(np.any([c.verdict == worse for c in checks], axis=0), worse, verdict)
        gap = np.fmax.reduce([check.gap for check in checks])
        table = result.table.assign(crosscheck=verdict, crosscheck_gap=gap)
        return replace(result, table=table, checks=tuple(checks))

    def _identity(self, fits: Columns) -> dict[str, object]:
        sample, roles = self.sample, self.sample.roles
        identity = market_model.identity_columns(
            fits,
            roles.stocks,
            roles.index,
            sample.periods.labels,
            self.counts,
            self.job.model.min_observations,
            sample.failures,
            roles.named,
        )
        reasons = np.asarray(identity["reason"])
        for row in np.flatnonzero(self.counts < self.job.model.min_observations):
            if roles.stocks[row] not in sample.failures:
                reasons[row] += market_model.commonest_gap(sample.gaps[row])
        if np.isnan(fits["estimate"][:, 1]).all():
            lines = [
                f"{name}: {why}" for name, why in zip(roles.stocks[:20], reasons, strict=False)
            ]
            more = [f"and {len(reasons) - 20:,} more"] if len(reasons) > 20 else []
            raise DataError("\n- ".join(["No stock could be estimated.", *lines, *more]))
        return identity

    def _detailed_rows(self, beta: Array) -> list[int]:
        choice = self.job.report.detail_word
        estimated = np.flatnonzero(~np.isnan(beta)).tolist()
        if choice is None:
            named = set(self.job.report.detail)
            return [row for row in estimated if self.sample.roles.stocks[row] in named]
        everyone = choice == "all" or (choice == "auto" and len(estimated) <= AUTO_DETAIL)
        return estimated if everyone else []

    def _detail(self, fits: Columns, row: int) -> Detail:
        sample, settings = self.sample, self.job.prediction
        used = ~np.isnan(self.y[row])
        y, x = self.y[row, used], sample.index[used]
        moves = settings.index_moves or np.arange(-2, 3) * _INDEX_MOVE[sample.periods.frequency]
        equation = describe(
            fits,
            row,
            (sample.roles.stocks[row], sample.roles.index),
            (y, x[:, None], sample.periods.labels[used]),
            self.method,
            np.array(moves, float)[:, None],
            settings.target,
        )
        opening = sample.periods.starts[used][0] - np.timedelta64(1, "D")
        days = np.append(opening, sample.periods.ends[used])
        stock, index = (
            np.append(1.0, sample.growth(r)[used].cumprod()) for r in (self.y[row], sample.index)
        )
        return Detail(row, equation, used, (days, stock, index))
