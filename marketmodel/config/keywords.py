"""A call's keywords as a config would hold them."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from marketmodel.config.load import Valid, validate


def settings(kind: type[Valid], call: str, keywords: Mapping[str, Any]) -> Valid:
    """Held to the rules of the keys of the same names. None leaves a key at its default."""
    return validate(kind, plain(keywords), call)


def plain(value: Any) -> Any:
    if isinstance(value, pd.Series) and (value.index.dtype.kind, value.dtype.kind) == ("i", "O"):
        value = value.tolist()  # A column of names, as against a value for each name.
    if isinstance(value, Mapping | pd.Series):
        return {plain(key): plain(inner) for key, inner in value.items() if inner is not None}
    if isinstance(value, list | tuple | set | pd.Index | np.ndarray):
        return list(map(plain, value))
    if isinstance(value, np.datetime64):
        return pd.Timestamp(value)
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return value.item() if isinstance(value, np.generic) else value
