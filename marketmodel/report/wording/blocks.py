"""A sentence as a page shows it, with each config line set apart to be pasted."""

from collections.abc import Iterable
from typing import NamedTuple

from marketmodel.report.wording.facts import Fix


class Block(NamedTuple):
    line: str
    where: str  # Kept out of what is pasted, since TOML refuses a table's heading twice.


def in_blocks(parts: Iterable[str | Fix]) -> list[str | Block]:
    """The punctuation that followed a config line would be stranded below its block."""
    shown: list[str | Block] = []
    for part in parts:
        if isinstance(part, Fix):
            where = "In the file's entry" if part.table == "file" else f"Under [{part.table}]"
            shown.append(Block(part.line, f"{where} in the config"))
        elif text := part.lstrip(".,; ") if shown and isinstance(shown[-1], Block) else part:
            shown.append(text)
    return shown
