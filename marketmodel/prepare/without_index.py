"""Returns of a table that names no index, for `mm.log_returns`."""

import numpy as np

from marketmodel.arrays import Array
from marketmodel.config.data import Data
from marketmodel.errors import DataError
from marketmodel.prepare import periods as calendar
from marketmodel.prepare import tracks, views
from marketmodel.records.prices import Panel
from marketmodel.records.returns import Periods
from marketmodel.text import listing


def period_returns(panel: Panel, corrections: Data) -> tuple[Periods, Array]:
    """Log returns on the calendar that the panel's series share. Any fault is an error."""
    frequency = corrections.frequency
    series = views.Series([panel], panel.names, corrections, None)
    days = np.unique(np.concatenate([views.trading_days(track) for track in series.tracks]))
    if len(days) < 2:
        raise DataError("Returns need prices on at least two dates.")
    periods, _ = views.finished_periods(
        days, frequency, np.datetime64(calendar.current_day()), None
    )
    union = tracks.Track(("",), (), "daily", days, days, np.ones((1, len(days))), True)
    view = series.view(periods, union)
    failures = {fault.series: fault.message for fault in view.faults[::-1]}
    if messages := list((failures | view.too_coarse | series.failures).values()):
        raise DataError(listing(messages, 5, "\nand"))
    # The first period is the calendar's lead-in, and the second only supplies a base price.
    return periods[2:], view.returns[:, 2:]
