"""How a file's series were understood, for `inspect`."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from marketmodel.config.data import Data
from marketmodel.core.notices import Notice, Stopped, notice
from marketmodel.core.text import yes_or_no
from marketmodel.data.prepare import corrections, dating, periods, units
from marketmodel.data.prepare.series import SeriesSet, select
from marketmodel.data.prices import Panel
from marketmodel.data.returns import PER_YEAR


def overview(panels: Sequence[Panel]) -> tuple[pd.DataFrame, list[Notice]]:
    """A row for each series, and notes on anything that a run would stop at."""
    rows, plain = [], Data()
    notes = [notice("stated", text=note) for panel in panels for note in panel.notes]
    notes += map(corrections.clash_notice, corrections.open_clashes(panels, plain).values())
    for series in select(panels, {name for panel in panels for name in panel.names}):
        notes += units.returns_in_disguise(series)
        try:
            units.as_log_returns(series, (), plain)
        except Stopped as stop:
            notes.append(stop.lead)
        rows += [_describe(dating.read_as(series.only(name))) for name in series.names]
    return pd.DataFrame(rows), notes


def _describe(series: SeriesSet) -> dict[str, object]:
    origin, gaps = series.origins[0], np.diff(series.dates).astype(int) > periods.LONGEST_GAP
    if series.spacing in ("weekly", "monthly"):
        ends = periods.period_end(series.dates, series.spacing, series.closing)
        gaps = np.diff(ends).astype(int) > (7 if series.spacing == "weekly" else 31)
    values = series.values[0]
    after = series.written[:-1][gaps & (series.spacing in PER_YEAR)]
    return {
        "series": series.names[0],
        "column": origin.column,
        "holds": ("prices" if series.is_prices else "returns")
        + (", in percent" if origin.percent else ""),
        "adjusted": yes_or_no(origin.adjusted),
        "frequency": series.spacing,
        "rows": origin.rows,
        "values": len(values),
        "first": f"{series.written[0]}: {values[0]:.10g}" if len(values) else "",
        "last": f"{series.written[-1]}: {values[-1]:.10g}" if len(values) else "",
        "gaps": f"{len(after)}, the first after {after[0]}" if len(after) else "none",
    }
