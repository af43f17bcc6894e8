"""Read a config, and report all its mistakes at once."""

import copy
import io
import re
import tomllib
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from marketmodel.config import conflicts, schema
from marketmodel.config.fields import Settings
from marketmodel.config.files import File
from marketmodel.errors import ConfigError
from marketmodel.text import encoding_of, quoted, suggestion

Valid = TypeVar("Valid", bound=Settings)
MAX_BYTES = 20_000_000
_TABLE_KEYS = {
    "files": File,
    "file": File,
    "risk_free": schema.RiskFree,
    "companies": schema.Company,
    "target": schema.Company,
}
_WORDING = {
    "model_type": "should be a table of keys",
    "dict_type": "should be a table, such as { NAME = ... }",
    "string_type": "should be text in quotes",
    "float_type": "should be a number, without quotes",
    "int_type": "should be a whole number, without quotes",
    "bool_type": "should be true or false, without quotes",
    "string_too_short": "should not be empty",
    "too_short": "should not be empty",
    "string_pattern_mismatch": 'should be a three-letter code, such as "USD"',
}


def load_job(path: Path | None, overrides: Mapping[str, Any]) -> schema.Job:
    """`overrides` holds the command line's stocks, index, start, end and detail."""
    raw = _read(path) if path else {"data": {"index": "^GSPC"}}
    if not path and not overrides.get("stocks"):
        raw["data"]["source"] = "sample"
    if "regression" in raw:
        raise ConfigError(f"{path} has a [regression] table: run it with `marketmodel regress`.")
    for key, value in overrides.items():
        section = raw.setdefault("report" if key == "detail" else "data", {})
        if value is not None and isinstance(section, dict):
            section[key] = value
    return validate(schema.Job, raw, str(path or "The command line"), conflicts.of_job)


def load_regression(path: Path) -> schema.RegressionJob:
    raw = _read(path)
    if "data" in raw and "regression" not in raw:
        raise ConfigError(f"{path} has a [data] table: run it with `marketmodel run`.")
    return validate(schema.RegressionJob, raw, str(path), conflicts.of_regression)


def _read(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ConfigError(f"{path} is over the {MAX_BYTES // 10**6} MB limit for a config.")
        data = path.read_bytes()
    except OSError as error:
        raise ConfigError(
            f"Cannot read the config {path}: {error.strerror}. `marketmodel init` writes one."
        ) from None
    if not (encoding := encoding_of(data)):
        raise ConfigError(f"{path} is not a text file. A config is TOML: see `marketmodel init`.")
    text = io.TextIOWrapper(io.BytesIO(data), encoding).read()  # With any kind of line end.
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        number = re.search(r"line (\d+)", str(error))
        line = text.split("\n")[int(number[1]) - 1].strip()[:200] if number else ""
        raise ConfigError(f"{path} is not valid TOML: {error}\n  {line}\n{_hint(line)}") from None


def _hint(line: str) -> str:
    if "\\" in line:
        return "Write paths with forward slashes: a backslash starts an escape."
    if "\u00a0" in line:
        return "The line has a no-break space; retype it with ordinary spaces."
    return 'Write key = value, with text and months in straight quotes: start = "2017-06".'


def validate(
    kind: type[Valid],
    raw: dict[str, Any],
    where: str,
    find_conflicts: Callable[[Valid], Iterator[conflicts.Conflict]] = lambda _: iter(()),
) -> Valid:
    mistakes: list[str] = []
    broken: set[str] = set()
    try:
        settings = kind.model_validate(raw)
    except ValidationError as failure:
        # The faulty keys are set aside, so that the rest can still be checked against each other.
        rest = copy.deepcopy(raw)
        for error in failure.errors():
            mistakes.append(_describe(kind, error))
            top, *inner = map(str, error["loc"][:2])
            nested = bool(inner) and top in _sections(kind)
            (rest[top] if nested else rest).pop(inner[0] if nested else top, None)
            broken.add(f"{top}.{inner[0]}" if nested else top)
        settings = kind.model_validate(rest)
    for keys, message in find_conflicts(settings):
        if not any({key, key.split(".")[0]} & broken for key in keys.split()):
            mistakes.append(f"{keys.split()[0]} {message}.")
    if len(mistakes) == 1:
        raise ConfigError(f"{where}: {mistakes[0]}")
    if mistakes:
        raise ConfigError(f"{where} has {len(mistakes)} mistakes:\n- " + "\n- ".join(mistakes))
    return settings


def _sections(kind: type[Settings]) -> dict[str, Any]:
    return {k: f.default_factory for k, f in kind.model_fields.items() if f.default_factory}


def _describe(kind: type[Settings], error: Mapping[str, Any]) -> str:
    steps = [step for step in error["loc"] if step != "[key]"]
    place = "".join(f"[{s + 1}]" if isinstance(s, int) else f".{s}" for s in steps).lstrip(".")
    if error["type"] == "missing":
        return f"{place} is missing."
    if error["type"] == "extra_forbidden":
        return f"{place} is not a known key.{_nearest_key(kind, steps)}"
    value = error["input"]
    shown = quoted(value) if isinstance(value, str) else str(value).lower()
    rule = re.sub(r"^(Input|Value error,) ", "", error["msg"]).replace("'", '"')
    return f"{place} = {shown[:80]} {_WORDING.get(error['type'], rule)}."


def _nearest_key(kind: type[Settings], steps: list[Any]) -> str:
    sections, key = _sections(kind), steps[-1]
    table = kind if len(steps) == 1 else sections[steps[0]]
    if len(steps) > 2:
        table = _TABLE_KEYS[steps[1]]
    elif homes := [name for name, section in sections.items() if key in section.model_fields]:
        return f" It belongs under [{homes[0]}]."
    elif key in kind.model_fields:
        return " It belongs at the top of the file, above the first table."
    return suggestion(key, table.model_fields) or f" Known keys: {', '.join(table.model_fields)}."
