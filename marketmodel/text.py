"""Text coming in from files, and going out in messages."""

import re
from collections.abc import Iterable, Sequence
from difflib import get_close_matches


def decode(data: bytes) -> str | None:
    """UTF-8, UTF-16 or Windows-1252 as text; None for anything else."""
    from charset_normalizer import from_bytes

    # Tables of numbers look like noise to the detector, so its noise limit is lifted.
    found = from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=2.0).best()
    return None if found is None else str(found)


def suggestion(word: str, known: Iterable[str]) -> str:
    spellings = {name.casefold(): name for name in known}
    close = get_close_matches(word.casefold(), spellings, n=1)
    return f' Did you mean "{spellings[close[0]]}"?' if close else ""


def listing(items: Sequence[object], most: int = 8, joiner: str = "and") -> str:
    words = [str(item) for item in items[:most]]
    if len(items) > most:
        words.append(f"{len(items) - most:,} more")
    return f"{', '.join(words[:-1])} {joiner} {words[-1]}" if len(words) > 1 else "".join(words)


def counted(number: float, noun: str) -> str:
    return f"{number:,.0f} {noun}{'' if number == 1 else 's'}"


def yes_or_no(fact: bool | None) -> str:
    return "not known" if fact is None else "yes" if fact else "no"


def quoted(text: object) -> str:
    """`text` as a TOML string, for config lines that a message proposes."""
    return '"' + str(text).replace("\\", "\\\\").replace('"', '\\"') + '"'


def printable(text: str) -> str:
    """Without the control characters by which a name could drive a terminal."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", text)
