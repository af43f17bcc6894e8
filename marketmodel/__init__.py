"""A stock's beta and alpha, cross-checked, with their uncertainty and conventions plain."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from marketmodel.errors import ConfigError, DataError, MarketModelError, OutputError

if TYPE_CHECKING:
    from marketmodel.library import fit, log_returns, ols, rolling
    from marketmodel.pipeline import regress, run

__version__ = "0.1.0"
__all__ = [
    "ConfigError",
    "DataError",
    "MarketModelError",
    "OutputError",
    "fit",
    "log_returns",
    "ols",
    "regress",
    "rolling",
    "run",
]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `marketmodel --help` does not wait for pandas.
    if name not in __all__:
        raise AttributeError(f"module 'marketmodel' has no attribute {name!r}")
    home = "pipeline" if name in ("run", "regress") else "library"
    return getattr(import_module(f"marketmodel.{home}"), name)


def __dir__() -> list[str]:
    return __all__
