"""A stock's beta and alpha, cross-checked, with their uncertainty and conventions plain."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from marketmodel.errors import ConfigError, DataError, MarketModelError, OutputError

if TYPE_CHECKING:
    from marketmodel.jobs.regress import regress
    from marketmodel.jobs.run import run
    from marketmodel.library.calls import fit, log_returns, ols, rolling

__version__ = "0.1.0"
__all__ = [
    "ConfigError",
    "DataError",
    "MarketModelError",
    "OutputError",
    "event_study",
    "fit",
    "log_returns",
    "ols",
    "regress",
    "rolling",
    "run",
]
_HOMES = {"run": "jobs.run", "regress": "jobs.regress", "event_study": "library.events"}


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `marketmodel --help` does not wait for pandas.
    if name not in __all__:
        raise AttributeError(f"module 'marketmodel' has no attribute {name!r}")
    home = _HOMES.get(name, "library.calls")
    return getattr(import_module(f"marketmodel.{home}"), name)


def __dir__() -> list[str]:
    return __all__
