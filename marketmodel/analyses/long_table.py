"""Tables with a row for each stock and period."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from marketmodel.arrays import Array, stacked, take
from marketmodel.records.columns import Column, Tabled, Unit
from marketmodel.records.returns import Returns, Sample

STOCK = Column("stock", Unit.TEXT, "Stock")
PERIOD = Column("period", Unit.TEXT, "Period")


def long_table(
    returns: Returns, measure: Callable[[Sample], tuple[Array, dict[Column, Array]]]
) -> Tabled:
    """`measure` says which of a sample's (m, n) cells have a row, and gives their values."""
    labels = np.unique(np.concatenate([sample.periods.labels for sample in returns.samples]))
    parts = []
    for sample in returns.samples:
        present, columns = measure(sample)
        rows, periods = np.nonzero(present)
        keys = {
            STOCK: sample.rows[rows],
            PERIOD: labels.searchsorted(sample.periods.labels)[periods],
        }
        parts.append(
            keys | {c: np.broadcast_to(v, present.shape)[present] for c, v in columns.items()}
        )
    table = stacked(parts)
    if len(parts) > 1:
        table = take(table, np.argsort(table[STOCK], kind="stable"))
    return table | {
        STOCK: pd.Categorical.from_codes(table[STOCK], returns.roles.stocks),
        PERIOD: pd.Categorical.from_codes(table[PERIOD], labels),
    }
