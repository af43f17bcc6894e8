"""Text coming in from files, and going out in messages."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable, Sequence
from difflib import get_close_matches

_CODECS = {"utf_8": "utf-8-sig", "utf_16": "utf-16", "cp1252": "cp1252"}


def encoding_of(data: bytes) -> str | None:
    """The codec for UTF-8, UTF-16 or Windows-1252 text; None for anything else."""
    from charset_normalizer import from_bytes

    # Tables of numbers look like noise to the detector, so only its yes or no is used.
    matches = from_bytes(data, cp_isolation=list(_CODECS), threshold=100.0)
    possible = {name for match in matches for name in match.could_be_from_charset}
    return next((codec for name, codec in _CODECS.items() if name in possible), None)


def folded(name: str) -> str:
    """A name without what varies when people type it: case, spacing, Unicode form, a last dot."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split()).rstrip(".")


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


def yes_or_no(answer: bool | None) -> str:
    return "not known" if answer is None else "yes" if answer else "no"


def quoted(text: object) -> str:
    """`text` as a TOML string, for config lines that a message proposes."""
    return '"' + str(text).replace("\\", "\\\\").replace('"', '\\"') + '"'


def printable(text: str) -> str:
    """Without the control characters by which a name could drive a terminal."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", text)


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
