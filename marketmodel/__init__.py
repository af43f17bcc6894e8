"""A stock's beta and alpha, cross-checked, with their uncertainty and conventions plain."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from marketmodel.errors import ConfigError, DataError, MarketModelError, OutputError

if TYPE_CHECKING:
    from marketmodel.jobs.regress import regress
    from marketmodel.jobs.run import run
    from marketmodel.library.analysis import analyse
    from marketmodel.library.events import event_study
    from marketmodel.library.market_fit import fit
    from marketmodel.library.ols_fit import ols
    from marketmodel.library.prices import log_returns
    from marketmodel.library.rolling_fit import rolling

__version__ = "0.2.0"
__all__ = [
    "ConfigError",
    "DataError",
    "MarketModelError",
    "OutputError",
    "analyse",
    "event_study",
    "fit",
    "log_returns",
    "ols",
    "regress",
    "rolling",
    "run",
]
_HOMES = {
    "run": "jobs.run",
    "regress": "jobs.regress",
    "event_study": "library.events",
    "analyse": "library.analysis",
    "fit": "library.market_fit",
    "log_returns": "library.prices",
    "ols": "library.ols_fit",
    "rolling": "library.rolling_fit",
}


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `marketmodel --help` does not wait for pandas.
    if name not in _HOMES:
        raise AttributeError(f"module 'marketmodel' has no attribute {name!r}")
    return getattr(import_module(f"marketmodel.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
