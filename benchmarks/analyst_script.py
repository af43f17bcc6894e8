"""The peer for whole jobs: a statsmodels loop, as an analyst would write it.

python benchmarks/analyst_script.py PRICES.csv INDEX OUT_DIR [--charts]
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import statsmodels.api as sm
from matplotlib import pyplot


def draw(fit, moving_beta, path):
    figure, (scatter, errors, spread, stability) = pyplot.subplots(1, 4, figsize=(16, 4.4))
    market = fit.model.exog[:, 1]
    scatter.scatter(market, fit.model.endog)
    scatter.plot(market, fit.fittedvalues)
    errors.plot(fit.resid)
    spread.hist(fit.resid)
    stability.plot(moving_beta)
    figure.savefig(path)
    pyplot.close(figure)


def study(pair, chart):
    stock, market = (column for _, column in pair.items())
    fit = sm.OLS(stock, sm.add_constant(market)).fit()
    moving_beta = stock.rolling(36).cov(market) / market.rolling(36).var()
    if chart:
        draw(fit, moving_beta, chart)
    alpha, beta = fit.params
    return {
        "n": len(pair),
        "alpha": alpha,
        "beta": beta,
        "r2": fit.rsquared,
        "beta_se": fit.bse[market.name],
        "beta_se_hc3": fit.HC3_se[market.name],
        "beta_p": fit.pvalues[market.name],
        "beta_rolling_last": moving_beta.iloc[-1],
        "jarque_bera_p": sm.stats.jarque_bera(fit.resid)[1],
        "breusch_pagan_p": sm.stats.het_breuschpagan(fit.resid, fit.model.exog)[1],
        "durbin_watson": sm.stats.durbin_watson(fit.resid),
    }


if __name__ == "__main__":
    file, index, folder, *with_charts = sys.argv[1:]
    Path(folder).mkdir(exist_ok=True)
    logs = np.log(pd.read_csv(file, index_col=0, parse_dates=True)).diff()
    found = {
        name: study(logs[[name, index]].dropna(), with_charts and Path(folder, f"{name}.png"))
        for name in logs
        if name != index
    }
    results = pd.DataFrame(found).T
    results.to_csv(Path(folder, "results.csv"))
    results.to_html(Path(folder, "report.html"))
