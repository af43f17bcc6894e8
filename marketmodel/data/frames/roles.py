"""A call's arguments as a dated frame for each role: stocks, index, risk-free rate and factors."""

from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

from marketmodel.config.fields import Holds, ReturnKind
from marketmodel.config.files import File
from marketmodel.config.model import is_excess_name
from marketmodel.core.text import folded
from marketmodel.data.frames import conversion
from marketmodel.data.frames.axes import DatedFrame, by_date, label_columns
from marketmodel.data.naming import Spelling
from marketmodel.errors import ConfigError, DataError

HOLDS: dict[str, Holds] = {"log": "log_returns", "simple": "returns"}
_LIBRARY_RATE = "rf"


def kind_of(holds: Holds) -> ReturnKind:
    return "simple" if holds == "returns" else "log"


def rate_or_series(call: str, risk_free: Any) -> tuple[Any, Any]:
    """A rate a year, or else the series of each period's rate, or its name."""
    if isinstance(risk_free, Mapping) and "series" in risk_free:
        raise ConfigError(
            f"{call}: risk_free is a rate a year, or a series of each period's rate. mm.analyse "
            "takes a series with its quote."
        )
    is_rate = isinstance(risk_free, Real) or (isinstance(risk_free, str) and "%" in risk_free)
    return (risk_free, None) if is_rate else (None, risk_free)


def separated(stocks: Any, **others: Any) -> tuple[DatedFrame, dict[str, DatedFrame | list[str]]]:
    """Each input as a frame of its own, with its dates as the index.

    A name takes its column out of `stocks`, or else from the factors. An id stays a name.
    An input without dates takes those of `stocks`, if its rows can only be the same rows.
    """
    frame = conversion.as_frame(stocks, "stock")
    own = by_date(frame, File(path="stock"))
    parts: dict[str, DatedFrame | list[str]] = {}
    taken = []
    for role, data in others.items():
        data = data.tolist() if isinstance(data, pd.Index) else data
        if data is None or (isinstance(data, list | tuple) and not data):
            continue
        if isinstance(data, list | tuple) and all(isinstance(each, pd.Series) for each in data):
            data = pd.concat(data, axis=1, sort=True)
        if names := _names_in(data):
            headings = {str(heading): heading for heading in own.frame.columns.tolist()}
            spelt = list(map(Spelling(headings), names))
            if all(name in headings for name in spelt):
                taken += (columns := [headings[name] for name in spelt])
                parts[role] = _once_a_date(DatedFrame(own.frame[columns], own.days))
                continue
            if (data := _column_of(others.get("factors"), names)) is None:
                parts[role] = names
                continue
        other = conversion.as_frame(data, role)
        same = same_rows((stocks, frame), (data, other))
        if same and other.index.nlevels > 1:  # The ids are the stocks', and say nothing of it.
            rows = DatedFrame(other, None, is_labelled=False)
        else:
            rows = by_date(other, File(path=role))
        if same:
            own, rows = with_shared_labels(
                own, rows, conversion.has_row_labels(stocks), "stock", role
            )
        parts[role] = _once_a_date(rows)
    if "index" not in parts:
        raise ConfigError("index is missing: give the index's returns, or their name.")
    if taken:
        own = own._replace(frame=own.frame.drop(columns=taken))
        if own.frame.empty:
            raise DataError(f"stock has no series besides {', '.join(map(str, taken))}.")
    return own, parts


def _column_of(factors: Any, names: list[str]) -> pd.DataFrame | None:
    """The index or the rate, with its dates, if it is named among a frame of factors."""
    if not conversion.is_table(factors):
        return None
    frame = by_date(conversion.as_frame(factors, "factors"), File(path="factors")).frame
    return frame[names] if all(name in frame for name in names) else None


def _names_in(data: Any) -> list[str]:
    if isinstance(data, Integral):  # Such as a PERMNO.
        return [str(data)]
    each = list(data) if isinstance(data, list | tuple) else [data]
    return each if all(isinstance(name, str) for name in each) else []


def same_rows(*inputs: tuple[Any, pd.DataFrame]) -> bool:
    """Only pandas labels its rows. Those of an array or a polars frame go by position."""
    one, other = (frame.index for _, frame in inputs)
    return one.equals(other) or not all(conversion.has_row_labels(data) for data, _ in inputs)


def with_shared_labels(
    one: DatedFrame, other: DatedFrame, one_has_index: bool, *names: str
) -> tuple[DatedFrame, DatedFrame]:
    """Of two inputs that have the same rows, one without labels takes the other's."""
    if one.is_labelled and other.is_labelled:
        return one, other
    if len(one.frame) != len(other.frame):
        raise DataError(
            f"{names[0]} has {len(one.frame)} rows and {names[1]} has {len(other.frame)}."
        )
    if one.is_labelled or (one_has_index and not other.is_labelled):
        return one, one._replace(frame=other.frame.set_axis(one.frame.index), id_column=None)
    return other._replace(frame=one.frame.set_axis(other.frame.index), id_column=None), other


def _once_a_date(rows: DatedFrame) -> DatedFrame:
    """A long frame repeats the index on every stock's rows."""
    frame = rows.frame
    if not frame.index.has_duplicates or label_columns(frame):
        return rows
    codes, values = frame.index.factorize(use_na_sentinel=False)[0], conversion.values(frame)
    blank, last = np.isnan(values), np.full(codes.max() + 1, -1)
    filled = np.flatnonzero(~blank.all(axis=0))
    last[codes[filled]] = filled
    # A row that differs from its date's last one stays, for the reader to join or to refuse.
    kept = ~((values == values[:, last].take(codes, axis=1)) | blank).all(axis=0)
    kept[last[last >= 0] if len(filled) else 0] = True
    return DatedFrame(frame[kept], None if rows.days is None else rows.days[kept])


def factors_among(columns: list[str], index_and_rate: list[str]) -> list[str]:
    """A factor library's frame has an index and a rate too, and neither is a further factor."""
    taken = set(map(folded, index_and_rate))
    rest = [name for name in columns if folded(name) not in taken]
    markets = list(filter(is_excess_name, columns))
    if not markets or _LIBRARY_RATE not in map(folded, columns):
        return rest
    if markets[0] in rest and index_and_rate:
        raise DataError(
            f"factors has the market, {markets[0]}, and the index is {index_and_rate[0]}. With "
            f'both, beta would mean little. Set index="{markets[0]}", or give only the columns '
            "that are to be factors."
        )
    return [name for name in rest if folded(name) != _LIBRARY_RATE]
