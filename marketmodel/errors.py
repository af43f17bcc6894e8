"""Faults that the user can put right. Each carries the command line's exit code."""


class MarketModelError(Exception):
    exit_code = 1


class ConfigError(MarketModelError, ValueError):
    """The config, the command line or an argument is wrong."""

    exit_code = 2


class DataError(MarketModelError, ValueError):
    """The data cannot be read or trusted, or nothing can be estimated from them."""


class OutputError(MarketModelError):
    """The report cannot be written."""
