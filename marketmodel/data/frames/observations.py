"""Inputs in which every row is an observation, as `ols` takes them. Numbers are never labels."""

from typing import Any

import pandas as pd

from marketmodel.config.files import File
from marketmodel.data.frames import conversion, wide
from marketmodel.data.frames.axes import DatedFrame, by_date
from marketmodel.data.frames.roles import same_rows, with_shared_labels


def labelled(frame: pd.DataFrame, name: str) -> DatedFrame:
    """With any column of dates as the index, under any column of ids."""
    texts = [heading for heading, dtype in frame.dtypes.items() if dtype.kind in "OM"]
    if frame.index.nlevels > 1:
        return DatedFrame(frame, None)
    if (dated := by_date(frame[texts], File(path=name))).days is None:
        return DatedFrame(frame, None, is_labelled=False)
    frame = frame.drop(columns=set(texts) - set(dated.frame)).set_axis(dated.frame.index)
    ids = [heading for heading, column in dated.frame.items() if not conversion.is_numbers(column)]
    if ids and (frame.index.has_duplicates or frame[ids[0]].nunique() == 1):
        return DatedFrame(frame.set_index(ids[0], append=True).swaplevel(), None)
    return DatedFrame(frame, dated.days)


def paired(y: Any, x: Any) -> tuple[pd.DataFrame, pd.DataFrame]:
    """`x` on `y`'s rows, which are in time order if they have dates."""
    frames = conversion.as_frame(y, "y"), conversion.as_frame(x, "x")
    left, right = labelled(frames[0], "y"), labelled(frames[1], "x")
    if same_rows((y, frames[0]), (x, frames[1])):
        left, right = with_shared_labels(left, right, conversion.has_row_labels(y), "y", "x")
    if left.days is None and left.frame.index.equals(right.frame.index):
        return left.frame, right.frame
    one, other = (wide.as_it_is(rows, "returns") for rows in (left, right))
    labels = one.calendar.labels.set_names(left.frame.index.names)
    return (
        pd.DataFrame(one.values.T, labels, left.frame.columns),
        pd.DataFrame(other.on(one.calendar).T, labels, right.frame.columns),
    )
