"""How lines of text divide into cells."""

import csv
import re
from collections.abc import Iterable
from itertools import pairwise
from statistics import mode
from typing import Any

import numpy as np

from marketmodel.core.arrays import Array

_SEPARATORS = (";", "\t", "|", ",")  # A comma may be a decimal mark, so it comes last.
_WHOLLY_QUOTED = re.compile(r'^"((?:[^"\n]|"")*)"[,;\t]*$', re.MULTILINE)


def _data_lines(lines: list[str]) -> tuple[str, list[str]]:
    """The line above the data, and some lines of it: titles and notes have fewer digits."""
    digits = [sum(map(str.isdigit, line[:300])) for line in lines]
    rich = [number for number, count in enumerate(digits) if 2 * count >= max(digits)]
    richest = sorted(rich, key=digits.__getitem__)[-8:]
    first = next((number for number, below in pairwise(rich) if below == number + 1), rich[0])
    return lines[max(first - 1, 0)], [lines[number].strip(" \n") for number in richest]


def find(lines: list[str]) -> str:
    """The sign that splits most lines of data, and the line above them into as many cells."""
    above, data = _data_lines(lines)
    header, *sample = (re.sub(r'"[^"]*"', "", line) for line in (above, *data))
    counts = {mark: mode(line.count(mark) for line in sample) for mark in _SEPARATORS}
    present = [m for m in _SEPARATORS if 2 * sum(m in line for line in sample) > len(sample)]
    spaced = all(re.search(r"\d +-?\d+,\d+( |$)", line) for line in sample)
    if present == [","] and spaced and "," not in header:  # Its commas are decimal marks.
        return " "
    if not present:
        return next((mark for mark in _SEPARATORS if mark in header and " " not in sample[0]), " ")
    return max(present, key=lambda mark: header.count(mark) == counts[mark])


def are_wholly_quoted(lines: list[str]) -> bool:
    """As a spreadsheet saves lines that it did not split."""
    matches = [_WHOLLY_QUOTED.match(line) for line in _data_lines(lines)[1]]
    return 2 * sum(bool(m and re.search(r"[,;\t]", m[1])) for m in matches) > len(matches)


def unquoted(text: str) -> str:
    return _WHOLLY_QUOTED.sub(lambda line: line[1].replace('""', '"'), text)


def split(lines: Iterable[str], separator: str) -> Any:
    """A `csv` reader, which counts the lines that it has taken."""
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def ends_in_quotes(text: bytes) -> bool:
    return b'"' in text and np.count_nonzero(np.frombuffer(text, np.uint8) == ord('"')) % 2 == 1


def count_lines(text: bytes) -> int:
    """Several times as fast as `bytes.count`."""
    return int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord("\n")))


def count_cells(lines: bytes, separator: str) -> Array | None:
    """For each line. None if that takes a parser, as spaces do, or a quote that stays open."""
    characters = np.frombuffer(lines, np.uint8)
    marks, ends = characters == ord(separator), characters == ord("\n")
    ends[-1] = True
    if has_quotes := b'"' in lines:
        inside = np.logical_xor.accumulate(characters == ord('"'))
        marks &= ~inside
    if separator == " " or (has_quotes and (inside & ends).any()):
        return None
    starts = np.concatenate([[0], np.flatnonzero(ends)[:-1] + 1])
    return np.asarray(np.add.reduceat(marks.view(np.uint8), starts, dtype=np.int32) + 1)


def aligned(rows: list[list[str]]) -> list[list[str]]:
    """Rows that were split at spaces, with their headings over the right columns."""
    two_words = re.compile(r"(?i)\b(adj\.?|adjusted|stock|capital)\n(close|splits|gains)")
    rows = [two_words.sub(r"\1 \2", "\n".join(row)).split("\n") if row else [] for row in rows]
    for row, below in pairwise(rows):
        # Spaces cannot show that the first column has no heading.
        is_dated = len(below) == len(row) + 1 > 2 and re.fullmatch(r"[\d/-]{6,10}", below[0])
        if is_dated and not re.match(r"(?i)\d|date", row[0]):
            row.insert(0, "")
    return rows
