"""Which columns of a dated table are the series to use."""

from collections import defaultdict

from marketmodel.config.files import File
from marketmodel.errors import ConfigError, DataError
from marketmodel.sources.reader import vocabulary
from marketmodel.sources.reader.cells import column_letter
from marketmodel.sources.reader.layout import Heading
from marketmodel.text import listing, quoted

_PRICES = vocabulary.ADJUSTED + vocabulary.CLOSE + vocabulary.LOOSE_CLOSE


def choose(source: str, headings: dict[int, Heading], spec: File) -> list[int]:
    """One column for each series."""
    if spec.column is not None:
        return _named(source, headings, spec.column)
    headed = {column: heading for column, heading in headings.items() if heading.text}
    if not headed:
        if len(headings) == 1:
            return list(headings)
        raise DataError(
            f"{source} has no header row to name its columns. Add one, or choose a column by its "
            f'letter: {{ path = {quoted(spec.path)}, column = "B" }}'
        )
    bars: dict[str, list[int]] = defaultdict(list)
    for column, heading in headed.items():
        if heading.field:
            bars[heading.owner].append(column)
    chosen = [column for column, heading in headed.items() if not heading.field]
    wanted = _PRICES + vocabulary.RETURN if spec.holds == "prices" else vocabulary.RETURN + _PRICES
    for columns in bars.values():
        fields = [headed[column].field for column in columns]
        best = next((field for field in wanted if field in fields), "")
        if fields.count(best) != 1:
            raise DataError(
                f"{source} does not show which column to use among {describe(headed, columns)}. "
                f"Name it, or give its letter: {{ path = {quoted(spec.path)}, column = ... }}"
            )
        chosen.append(columns[fields.index(best)])
    return sorted(chosen)


def _named(source: str, headings: dict[int, Heading], wanted: str) -> list[int]:
    key = wanted.casefold()
    field = vocabulary.plain(wanted)
    found = (
        [c for c, heading in headings.items() if heading.text.casefold() == key]
        or [c for c, heading in headings.items() if field and heading.field == field]
        or [c for c, heading in headings.items() if heading.owner.casefold() == key]
        or [c for c in headings if key in (column_letter(c).casefold(), str(c + 1))]
    )
    if not found:
        raise ConfigError(
            f'{source} has no column "{wanted}". Set column to one of: '
            f"{describe(headings, list(headings))}."
        )
    if len({headings[column].owner for column in found}) < len(found):
        raise ConfigError(
            f'{source} has several columns for "{wanted}": {describe(headings, found)}. '
            "Set column to the letter of one."
        )
    return found


def describe(headings: dict[int, Heading], columns: list[int]) -> str:
    return listing([f"{headings[c].text} ({column_letter(c)})".strip() for c in columns[:500]], 12)
