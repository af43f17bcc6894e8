"""A sentence as a page shows it, with each config line set apart to be pasted."""

from collections.abc import Iterable, Sequence
from itertools import takewhile
from typing import NamedTuple

from marketmodel.report.wording.facts import Fix

_IN_ENTRY = 'In the file’s entry under [data], as in files = [{ path = "…", … }]'


class Block(NamedTuple):
    line: str
    where: str  # Kept out of what is pasted, since TOML refuses a table's heading twice.


def in_blocks(parts: Iterable[str | Fix]) -> list[str | Block]:
    """The punctuation that followed a config line would be stranded below its block."""
    shown: list[str | Block] = []
    for part in parts:
        if isinstance(part, Fix):
            where = _IN_ENTRY if part.table == "file" else f"Under [{part.table}] in the config"
            shown.append(Block(part.line, where))
        elif text := part.lstrip(".,; ") if shown and isinstance(shown[-1], Block) else part:
            shown.append(text)
    return shown


def without_fixes(parts: Sequence[str | Fix]) -> str:
    """For a table's cell: the sentences before the first that proposes a config line."""
    opening = list(takewhile(lambda part: isinstance(part, str), parts))
    cause, stop, _ = "".join(map(str, opening)).rpartition(". ")
    return f"{cause}." if stop and len(opening) < len(parts) else "".join(map(str, parts))
