"""`--set KEY=VALUE`: change any key of a config, with the value written as people type it."""

import os
import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, get_args, get_origin

from marketmodel.config.fields import Settings, sections, table_in
from marketmodel.config.files import File
from marketmodel.config.model import RiskFree
from marketmodel.core.text import folded, listing
from marketmodel.errors import ConfigError

Overrides = Mapping[str, Any] | Sequence[str] | str
"""Values by their dotted keys, or texts such as "model.returns=simple"."""
_STEP = re.compile(r"""\s*(?:"([^"]*)"|'([^']*)'|([^.\[\]]+))""")
_TOKEN = re.compile(r""""[^"]*"|(?<!\w)'[^']*'|.""", re.DOTALL)
_TRUTH = {"true": True, "yes": True, "false": False, "no": False}
# The key of a table that a plain text stands for.
_SHORT_FORMS: dict[type[Settings] | None, str] = {File: "path", RiskFree: "series"}


def as_pairs(overrides: Overrides | None) -> list[tuple[str, Any]]:
    if isinstance(overrides, Mapping):
        return list(overrides.items())
    pairs = []
    for text in [overrides] if isinstance(overrides, str) else overrides or ():
        key, sign, value = text.partition("=")
        if not (sign and _STEP.search(key)):
            raise ConfigError(f"--set {text} should be KEY=VALUE, as in --set model.returns=simple")
        pairs.append((key.strip(), value))
    return pairs


def override(kind: type[Settings], config: dict[str, Any], key: str, value: Any, home: Path) -> str:
    """Set one key of `config`, whose paths start from `home`. Returns the key in full."""
    if entries := _entries_named(kind, config, key):
        for steps in entries:
            _put(config, kind, steps, value, home, key)
        return ".".join(entries[0])
    steps = ["".join(step).strip() for step in _STEP.findall(key)] or [key]
    if steps[0] not in kind.model_fields:
        homes = [[name] for name, table in sections(kind).items() if steps[0] in table.model_fields]
        if steps[0] in File.model_fields:
            homes += _file_keys(kind, config)
        if not homes and steps[0] in RiskFree.model_fields and "model" in kind.model_fields:
            homes = [["model", "risk_free"]]
        if len(homes) > 1:
            keys = listing([".".join([*table, key]) for table in homes], joiner="or")
            raise ConfigError(f"--set {key} could mean {keys}. Write one of those.")
        steps = [*homes[0], *steps] if homes else steps
    _put(config, kind, steps, value, home, key)
    return ".".join(steps)


def seen_from(home: Path, path: str | os.PathLike[str]) -> str:
    """A path that was typed in the current folder, for a config that lies in `home`."""
    return os.fspath(path if home == Path() else Path(path).expanduser().absolute())


def _is_entry(table: type[Settings] | None) -> bool:
    """A feature's entry for a file may have keys of its own."""
    return table is not None and issubclass(table, File)


def _file_keys(kind: type[Settings], config: dict[str, Any]) -> list[list[str]]:
    """Each table and key under which the config names files."""
    return [
        [name, key]
        for name, table in sections(kind).items()
        for key, field in table.model_fields.items()
        if _is_entry(table_in(field.annotation))
        and isinstance(config.get(name), dict)
        and config[name].get(key)
    ]


def _entries_named(kind: type[Settings], config: dict[str, Any], key: str) -> list[list[str]]:
    """The steps to a key that starts with a file's name, as "book.xlsx.sheet" does."""
    matches = []
    for table, name in _file_keys(kind, config):
        held = config[table][name]
        for number, entry in enumerate(held if isinstance(held, list) else [held], 1):
            path = Path(str(entry.get("path") if isinstance(entry, dict) else entry))
            position = [str(number)] if isinstance(held, list) else []
            for spelling in dict.fromkeys([str(path), path.name, path.stem]):
                rest = key[len(spelling) + 1 :].split(".")
                is_named = folded(key).startswith(f"{folded(spelling)}.")
                if is_named and rest[0] in File.model_fields and spelling not in kind.model_fields:
                    matches.append([table, name, *position, *rest])
    return matches


def _put(held: Any, annotation: Any, steps: list[str], value: Any, home: Path, key: str) -> Any:
    """What a key holds, once `value` has been put at `steps` below it."""
    table = table_in(annotation)
    if not steps:
        value = typed(value, annotation) if isinstance(value, str) else value
        return _with_paths_from(home, value) if _is_entry(table) else value
    if table and get_origin(next(_containers(annotation), None)) is tuple:
        entries = held if isinstance(held, list) else [] if held is None else [held]
        chosen = range(len(entries))
        if steps[0].isdecimal():
            chosen, steps = chosen[int(steps[0]) - 1 : int(steps[0])], steps[1:]
        if not chosen:
            raise ConfigError(f"--set {key} names no entry: the list has {len(entries)}, from 1.")
        for at in chosen:
            entries[at] = _put(entries[at], table, steps, value, home, key)
        return entries
    if isinstance(held, str) and (short := _SHORT_FORMS.get(File if _is_entry(table) else table)):
        held = {short: held}
    held = held if isinstance(held, dict) else {}
    step, *rest = steps
    held[step] = _put(held.get(step), _inside(annotation, step), rest, value, home, key)
    if held[step] in (None, ""):  # Back to its default.
        del held[step]
    elif _is_entry(table) and step == "path":
        held = _with_paths_from(home, held)
    return held


def _with_paths_from(home: Path, files: Any) -> Any:
    if isinstance(files, list):
        return [_with_paths_from(home, each) for each in files]
    if isinstance(files, dict) and "path" in files:
        return files | {"path": _with_paths_from(home, files["path"])}
    return seen_from(home, files) if files and isinstance(files, str | os.PathLike) else files


def typed(text: str, annotation: Any, may_be_list: bool = True) -> Any:
    """TOML, or the same without the quotes that a shell removes. The key's type decides how."""
    parts, text = list(_parts(annotation)), text.strip() or text
    if text[:1] in ('"', "'", "[", "{"):
        with suppress(tomllib.TOMLDecodeError):
            return tomllib.loads(f"value = {text}")["value"]
    takes_list = any(get_origin(part) is tuple for part in parts)
    if may_be_list and takes_list and len(items := _items(text)) > 1:
        return [typed(item, annotation, False) for item in items]
    if (ends := text[:1] + text[-1:]) == "[]" and takes_list:
        return [typed(item, annotation, False) for item in _items(text[1:-1])]
    if ends == "{}":
        pairs = ((typed(key, str), value) for key, value in as_pairs(_items(text[1:-1])))
        return {key: typed(value, _inside(annotation, key)) for key, value in pairs}
    if ends in ('""', "''") and len(text) > 1:
        return text[1:-1]
    if bool in parts and text.lower() in _TRUTH:
        return _TRUTH[text.lower()]
    if str not in parts or int in parts or float in parts:
        for number in (int, float):
            with suppress(ValueError):
                return number(text)
    return "\t" if text == r"\t" else text


def _items(text: str) -> list[str]:
    """Split at the commas that are outside quotes and brackets."""
    items, depth = [""], 0
    for token in _TOKEN.findall(text):
        depth += (token in "([{") - (token in ")]}")
        if token == "," and not depth:
            items.append("")
        else:
            items[-1] += token
    return [item for item in items if item.strip()]


def _parts(annotation: Any) -> Iterator[Any]:
    """A type and all that it is made of, outermost first."""
    yield annotation
    for inner in get_args(annotation):
        yield from _parts(inner)


def _containers(annotation: Any) -> Iterator[Any]:
    return (part for part in _parts(annotation) if get_origin(part) in (tuple, dict))


def _inside(annotation: Any, key: str) -> Any:
    """The type of a table's key. An unknown key has none, and is reported when all are checked."""
    for container in _containers(annotation):
        if get_origin(container) is dict:
            return get_args(container)[1]
    table = table_in(annotation)
    return table.model_fields[key].annotation if table and key in table.model_fields else None
