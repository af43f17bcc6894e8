"""How a file's series were understood, for `inspect`."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from marketmodel.config.data import Data
from marketmodel.prepare import periods, sampling, tracks
from marketmodel.records.prices import Panel
from marketmodel.text import yes_or_no


def overview(panels: Sequence[Panel]) -> tuple[pd.DataFrame, list[str]]:
    """A row for each series, and notes on anything that a run would stop at."""
    rows, notes, none = [], [], Data()
    for panel in panels:
        names = set(panel.names)
        notes += [*panel.notes, *tracks.clashes(panel, names, none).values()]
        for track in tracks.split_by_spacing(panel, names, none):
            if track.is_prices:
                notes += tracks.returns_in_disguise(track).values()
            else:
                tracks.as_log_returns(track, panel.holds, None)
            rows += [_describe(track.only(row)) for row in range(len(track.names))]
    return pd.DataFrame(rows), notes


def _describe(track: tracks.Track) -> dict[str, object]:
    origin, gaps = track.origins[0], np.diff(track.dates).astype(int) > sampling.LONGEST_GAP
    if track.spacing in ("weekly", "monthly"):
        ends = periods.period_end(track.dates, "weekly" if track.spacing == "weekly" else "monthly")
        gaps = np.diff(ends).astype(int) > (7 if track.spacing == "weekly" else 31)
    values = track.values[0]
    after = track.written[:-1][gaps & track.can_make(track.spacing)]
    return {
        "series": track.names[0],
        "column": origin.column,
        "holds": ("prices" if track.is_prices else "returns")
        + (", in percent" if origin.percent else ""),
        "adjusted": yes_or_no(origin.adjusted),
        "frequency": track.spacing,
        "rows": origin.rows,
        "values": len(values),
        "first": f"{track.written[0]}: {values[0]:.10g}" if len(values) else "",
        "last": f"{track.written[-1]}: {values[-1]:.10g}" if len(values) else "",
        "gaps": f"{len(after)}, the first after {after[0]}" if len(after) else "none",
    }
