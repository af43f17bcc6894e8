"""Read a config, and report all its mistakes at once."""

import copy
import glob
import io
import re
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from marketmodel.config.data import EVERY_SERIES
from marketmodel.config.fields import Settings, sections, table_in
from marketmodel.config.overrides import Overrides, as_pairs, override
from marketmodel.core.text import encoding_of, listing, quoted, suggestion
from marketmodel.errors import ConfigError

Valid = TypeVar("Valid", bound=Settings)
MAX_BYTES = 20_000_000
REPLAY_VERSION = 3
# Before version 3 only comments marked a replay. Version 2 had both of these.
_OLD_REPLAY_COMMENTS = {
    2: r"Format version 2\.",
    1: r"`marketmodel \w+ replay\.toml` makes this report again, with no network\.",
}
_COMMANDS = {"regression": "regress", "events": "events", "data": "run"}
# A config under another name, such as job.txt, is known by one of these near its top.
_TABLE_HEADING = re.compile(rb"(?m)^\W*\[ *(data|events|regression) *\]")
_OPENING_BYTES = 16_000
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


def load(kind: type[Valid], path: Path, command: str, overrides: Overrides | None = None) -> Valid:
    """The config of one command."""
    raw, replay = read_toml(path)
    require_command(path, raw, command)
    changed = [override(kind, raw, *pair, path.parent) for pair in as_pairs(overrides)]
    return validate_changed(kind, raw, path, replay, changed)


def validate_changed(
    kind: type[Valid],
    raw: dict[str, Any],
    path: Path | None,
    replay: bool,
    changed: Sequence[str] = (),
) -> Valid:
    """`path` is the config's, if there is one. `changed` lists the keys that options have set."""
    if replay and changed:  # A replay's own rates are fractions, but a typed 4 may mean 4%.
        try:
            kind.model_validate(raw)
        except ValidationError as failure:
            faulty = (".".join(map(str, error["loc"])) for error in failure.errors())
            replay = not any(key.startswith(tuple(changed)) for key in faulty)
    where = f"{path} with the options" if path and changed else str(path or "The command line")
    return validate(kind, raw, where, replay)


def config_and_data(paths: Iterable[Path]) -> tuple[Path | None, list[Path]]:
    """The config among a command's files, if there is one, and the rest."""
    is_config = {path: _is_config(path) for path in paths}
    configs = [path for path in is_config if is_config[path]]
    if len(configs) > 1:
        raise ConfigError(f"{listing(configs)} are each a config. Give one at a time.")
    data = [path for path in is_config if not is_config[path]]
    for path in data:
        if path.is_dir():
            raise ConfigError(f'{path} is a folder. Name its files, as in "{path / "*.csv"}".')
        if not (path.expanduser().exists() or glob.has_magic(str(path))):
            ticker = "" if path.suffix.islower() else " To download a ticker, name it in --stocks."
            raise ConfigError(f"There is no file {path.absolute()}.{ticker}")
    return next(iter(configs), None), data


def _is_config(path: Path) -> bool:
    if path.suffix.lower() == ".toml":
        return True
    if path.is_file():
        with suppress(OSError), path.open("rb") as file:
            return bool(_TABLE_HEADING.search(file.read(_OPENING_BYTES)))
    return False


def require_command(path: Path | None, raw: Mapping[str, Any], command: str) -> None:
    table = next((table for table in _COMMANDS if table in raw), None)
    if table and _COMMANDS[table] != command and (table, command) != ("data", "events"):
        raise ConfigError(
            f"{path} has a table [{table}]: run it with `marketmodel {_COMMANDS[table]}`."
        )


def read_toml(path: Path) -> tuple[dict[str, Any], bool]:
    """The config's tables, and whether a run wrote it as its replay."""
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
        raw = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        number = re.search(r"line (\d+)", str(error))
        line = text.split("\n")[int(number[1]) - 1].strip()[:200] if number else ""
        raise ConfigError(f"{path} is not valid TOML: {error}\n  {line}\n{_hint(line)}") from None
    version = _replay_version(path, raw.pop("format_version", None), text)
    if version == 1:
        _upgrade_version_1(raw)
    if version in (1, 2):
        _upgrade_version_2(raw)
    return raw, version is not None


def _replay_version(path: Path, stated: object, text: str) -> int | None:
    """None for a config that no run wrote."""
    if stated is None:
        comments = _OLD_REPLAY_COMMENTS.items()
        return next(
            (v for v, words in comments if re.search(rf"(?m)^[ \t]*# *{words}", text)), None
        )
    if type(stated) is not int or stated < 1:
        raise ConfigError(
            f"{path}: format_version = {stated!r} should be a whole number from 1 to "
            f"{REPLAY_VERSION}, without quotes. Only a replay.toml needs it."
        )
    if stated > REPLAY_VERSION:
        raise ConfigError(
            f"{path} has format_version = {stated}, and this marketmodel reads up to "
            f"{REPLAY_VERSION}. Upgrade marketmodel to run it."
        )
    return stated


def _upgrade_version_1(raw: dict[str, Any]) -> None:
    """Version 1 spelt out two defaults in words that now choose something else."""
    for table in (table for table in raw.values() if isinstance(table, dict)):
        if table.get("errors") == "classical":  # Its verdicts needed every kind of error.
            table["errors"] = "auto"
        for entry in (*table.get("files", ()), table.get("file")):
            if isinstance(entry, dict) and entry.get("dated") == "label":  # Months only.
                del entry["dated"]


def _upgrade_version_2(raw: dict[str, Any]) -> None:
    if "events" not in raw and isinstance(raw.get("data"), dict):
        raw["data"].setdefault("stocks", [EVERY_SERIES])  # Peers and weights did not narrow a run.
    if isinstance(model := raw.get("model"), dict) and model.get("index_is_excess") is False:
        del model["index_is_excess"]  # It was the default, and left the choice to the index's name.


def _hint(line: str) -> str:
    if "\\" in line:
        return "Write paths with forward slashes: a backslash starts an escape."
    if "\u00a0" in line:
        return "The line has a no-break space; retype it with ordinary spaces."
    return 'Write key = value, with text and months in straight quotes: start = "2017-06".'


def validate(kind: type[Valid], raw: dict[str, Any], where: str, replay: bool = False) -> Valid:
    mistakes: list[str] = []
    broken: set[str] = set()
    context = {"replay": replay}
    try:
        settings = kind.model_validate(raw, context=context)
    except ValidationError as failure:
        # The faulty keys are set aside, so that the rest can still be checked against each other.
        rest = copy.deepcopy(raw)
        for error in failure.errors():
            mistakes.append(_describe(kind, error))
            top, *inner = map(str, error["loc"][:2])
            nested = bool(inner) and top in sections(kind)
            (rest[top] if nested else rest).pop(inner[0] if nested else top, None)
            broken.add(f"{top}.{inner[0]}" if nested else top)
        settings = kind.model_validate(rest, context=context)
    for name in sections(kind):
        table = getattr(settings, name)
        for keys, message in () if table is None else table.mistakes(settings):
            if not any({key, key.split(".")[0]} & broken for key in keys.split()):
                mistakes.append(f"{keys.split()[0]} {message}.")
    if len(mistakes) == 1:
        raise ConfigError(f"{where}: {mistakes[0]}")
    if mistakes:
        raise ConfigError(f"{where} has {len(mistakes)} mistakes:\n- " + "\n- ".join(mistakes))
    return settings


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
    table, key = kind, steps[-1]
    for step in steps[:-1]:
        if step in table.model_fields:
            table = table_in(table.model_fields[step].annotation) or table
    if len(steps) <= 2:
        if homes := [name for name, home in sections(kind).items() if key in home.model_fields]:
            return f" It belongs under [{homes[0]}]."
        if key in kind.model_fields:
            return " It belongs at the top of the file, above the first table."
    return suggestion(key, table.model_fields) or f" Known keys: {', '.join(table.model_fields)}."
