"""Find each listed event's stock and day 0, or the reason that it has none."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from marketmodel.core.arrays import Array
from marketmodel.core.notices import notice
from marketmodel.data.returns import Returns, Sample
from marketmodel.events.event_list import EventList


@dataclass(frozen=True)
class Part:
    """The n distinct events of one sample's stocks, in order of stock and day 0."""

    sample: Sample
    regressors: Array  # (days, 1 + factors): the sample's index and factors
    listed: Array  # (n,) where each is first in the list
    row: Array  # (n,) its stock
    day0: Array  # (n,)

    @property
    def day0_returns(self) -> Array:
        """With no rate taken off."""
        rate = 0 if self.sample.risk_free is None else self.sample.risk_free[self.day0]
        return np.asarray(self.sample.stocks[self.row, self.day0] + rate)


@dataclass(frozen=True)
class Placed:
    """The arrays run over the listed events."""

    parts: list[Part]
    slot: Array  # Its position among the parts' events, end to end; -1 if it has none.
    reasons: Array  # The Notice that says why it has none, or that it is a repeat; else None.
    after_close: Array  # Whether the close moved its day 0.


def place(listed: EventList, returns: Returns, close: str) -> Placed:
    late = np.zeros(len(listed.dates), bool) if listed.times is None else listed.times >= close
    known_from, moved = listed.dates + late, np.zeros_like(late)
    if returns.main.periods.unit != "day":  # A month may end on the weekend after Friday's close.
        known_from[late] = np.busday_offset(known_from[late], 0, "forward")
    codes, names = pd.factorize(listed.stocks)
    homes = {
        name: (number, row)
        for number, sample in enumerate(returns.samples)
        for row, name in enumerate(sample.names)
        if name not in returns.failures
    }
    home, row = np.array([homes.get(name, (-1, -1)) for name in names])[codes].T
    unusable = [returns.failures.get(name) or notice("unknown_stock", name) for name in names]
    reasons = np.where(home < 0, np.array(unusable)[codes], np.array(None))
    home[list(listed.faults)], reasons[list(listed.faults)] = -1, list(listed.faults.values())
    parts, slot = [], np.full(len(home), -1)
    for number, sample in enumerate(returns.samples):
        days, events = sample.periods.ends, np.flatnonzero(home == number)
        dates = known_from[events]
        outside = (dates < sample.periods.starts[0]) | (dates > days[-1])
        reasons[events[outside]] = notice("date_outside", first=str(days[0]), last=str(days[-1]))
        events, day0 = events[~outside], days.searchsorted(dates[~outside])
        moved[events] = day0 != days.searchsorted(listed.dates[events])
        _, first, which = np.unique(row[events] * len(days) + day0, True, True)
        if len(first):
            reasons[np.delete(events, first)] = notice("repeat")
            slot[events] = slot.max() + 1 + which
            regressors = np.column_stack([sample.index, sample.factors])
            parts.append(Part(sample, regressors, events[first], row[events[first]], day0[first]))
    return Placed(parts, slot, reasons, moved)
