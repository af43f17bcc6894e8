"""`marketmodel inspect`: how a file is read."""

import json
import os
import re
from pathlib import Path
from typing import Any

import numpy as np

from marketmodel.config.files import File
from marketmodel.config.load import validate
from marketmodel.core.text import printable
from marketmodel.data.prepare.overview import overview
from marketmodel.data.reader.columns import read_columns
from marketmodel.data.reader.layout import NoSeriesError
from marketmodel.data.reader.series import named, read_sheets, stem
from marketmodel.data.reader.vocabulary import DATE, ID, LOOSE_ID
from marketmodel.data.sentences import sentence
from marketmodel.errors import ConfigError, DataError
from marketmodel.output import terminal
from marketmodel.output.printout import Warnings
from marketmodel.output.tables import Table

_SHOWN_CHARACTERS = 24


def inspect(file: str, **settings: Any) -> None:
    """Print a file's series or columns, and an entry that describes it, given any of its keys."""
    stated = {
        key: _from_option(key, value)
        for key, value in settings.items()
        if value is not None and value is not False
    }
    path = Path(file)
    spec = validate(File, {"path": os.fspath(file), **stated}, "The command line")
    try:
        (_show_columns if spec.columns else _show_series)(path, spec)
    except NoSeriesError as error:
        try:
            _show_columns(path, spec)
        except (ConfigError, DataError):
            raise error from None
        terminal.show([Warnings([f"It cannot serve as prices: {str(error).splitlines()[0]}"])])


def _show_series(path: Path, spec: File) -> None:
    sheets, _ = read_sheets(path, spec)
    table, notes = overview(named([sheet.series for sheet in sheets]))
    terminal.show([Table.of_texts(table.columns.tolist(), table.to_numpy().tolist())])
    entries = ", ".join(
        _as_toml(sheet.description.keys(sheet.spec, stem(path)) | {"path": path.as_posix()})
        for sheet in sheets
    )
    print(printable(f"\nAs an entry under [data]:\nfiles = [{entries}]"))
    terminal.show([Warnings(list(map(sentence, notes)))])


def _show_columns(path: Path, spec: File) -> None:
    """A table of peers, holdings, events or variables."""
    roles = spec.columns or {}
    table = read_columns(path, spec, {"stock": (*ID, *LOOSE_ID), "date": DATE} | dict(roles))
    if not len(table.rows):
        raise DataError(f"{table.source} has no rows of data.")
    sheet, role_of = table.sheet, {part: role for role in roles for part in table.parts(role)}
    key_of = {at: key for key, at in table.positions.items() if key not in table.sums}
    lines = [["Column", "Heading", "Role", "Filled", "Numbers", "First", "Last"]]
    for column, key in sorted(key_of.items()):
        texts = list(filter(None, table.text(key)))
        numbers = np.isfinite(table.numbers(key).values).sum()
        ends = (text[:_SHOWN_CHARACTERS] for text in texts[:1] + texts[-1:] or ("", ""))
        name = [sheet.letter(column), " ".join(table.header[column].split()), role_of.get(key, "")]
        lines.append([*name, f"{len(texts):,}", f"{numbers:,}", *ends])
    terminal.show([Table.of_texts(lines[0], lines[1:])])
    row = sheet.first_row + table.start
    is_split = table.start > 1 and table.header != sheet.head[table.start - 1]
    top = row + 1 if spec.header_row == 0 else row - is_split
    cells = f"{sheet.letter(min(key_of))}{top}:{sheet.letter(max(key_of))}{table.row_numbers[-1]}"
    keys = sheet.keys | {"range": cells, "header_row": row} | spec.model_dump(exclude_unset=True)
    entry = {key: keys[key] for key in File.model_fields if key in keys} | {"path": path.as_posix()}
    print(printable(f"\nAs the entry for peers, holdings, events or regress:\n{_as_toml(entry)}"))
    terminal.show([Warnings(list(table.notes))])


def _from_option(key: str, value: Any) -> Any:
    """The command line gives text only."""
    if not isinstance(value, str):
        return value
    if key in ("header_row", "date_row") and value.isdecimal():
        return int(value)
    if key == "columns":
        pairs = [part.partition("=") for part in re.split(r",(?=\s*\w+\s*=)", value)]
        if not all(references for _, _, references in pairs):
            raise ConfigError(f"--columns {value} should be like stock=A,debt=Loans+Leases.")
        return {role.strip(): references.split("+") for role, _, references in pairs}
    if key == "separator":
        return value.replace("\\t", "\t")
    return value.split("+") if key == "date_column" else value


def _as_toml(value: Any) -> str:
    """JSON spells text, numbers, truth and lists as TOML does."""
    if isinstance(value, dict):
        return f"{{ {', '.join(f'{key} = {_as_toml(own)}' for key, own in value.items())} }}"
    is_single = isinstance(value, list | tuple) and len(value) == 1
    return json.dumps(value[0] if is_single else value, ensure_ascii=False)
