"""From a path to the sheet that holds its table. The content decides the format, not the name."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from pathlib import Path

from marketmodel.config.files import CellRange, File
from marketmodel.core.text import folded, listing, quoted
from marketmodel.core.worker import in_background
from marketmodel.data.reader import binary_formats, stacked
from marketmodel.data.reader.content import Content, checked_size, file_hash, unpack
from marketmodel.data.reader.delimited import Delimited
from marketmodel.data.reader.sheet import Sheet
from marketmodel.errors import ConfigError, DataError

_BYTES_A_CELL = 10
NOT_UTF_8 = "is not UTF-8, and was read as"
_ENCODING_NAMES = {"cp1252": "Windows-1252", "utf-16": "UTF-16", "latin-1": "Latin-1"}


class SeveralSheetsError(DataError):
    def __init__(self, message: str, sheets: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.sheets = sheets


def open_sheet(
    path: Path, spec: File, has_table: Callable[[Sheet], bool]
) -> tuple[Sheet, Future[str]]:
    """The sheet, and the file's hash when that is ready."""
    digest = in_background(file_hash, path, checked_size(path) // _BYTES_A_CELL)
    contents = unpack(path)
    if spec.sha256 and spec.sha256.lower() != digest.result():
        raise DataError(
            f"{path.name} has changed since the run that recorded its hash. Restore the file, or "
            "remove its sha256 from the config to use it as it is now."
        )

    is_archive = "" not in contents
    sheets = _members(path.name, contents, spec) if is_archive else _sheets(contents[""], spec)
    sheets = {name: _in_range(sheet, spec) for name, sheet in sheets.items()}
    names, first = list(sheets), next(iter(sheets))
    if len(sheets) > 1 or sheets[first].hidden:
        names = [name for name in names if has_table(sheets[name])]
    if not (names or is_archive):
        for name in sheets[first].hidden:
            hidden = binary_formats.workbook(contents[""], name).values()
            if any(has_table(_in_range(sheet, spec)) for sheet in hidden):
                raise DataError(
                    f"{path.name} has its table on the hidden sheet {name}. To read it: "
                    f"{{ path = {quoted(spec.path)}, sheet = {quoted(name)} }}"
                )
    if spec.range and not any(any(row) for sheet in sheets.values() for row in sheet.head):
        raise ConfigError(f"{path.name} has nothing in the range {spec.range}. Correct range.")
    if len(names) > 1:
        raise SeveralSheetsError(
            f"{path.name} has tables {'in the files' if is_archive else 'on sheets'} "
            f"{listing(names)}. Choose one: {{ path = {quoted(spec.path)}, "
            f"sheet = {quoted(names[0])} }}. To read several, give each an entry.",
            [] if is_archive else names,
        )
    name = names[0] if names else first
    if len(sheets) > 1:
        sheets[name].keys["sheet"] = name
    return stacked.chosen(sheets[name], spec, has_table), digest


def _in_range(sheet: Sheet, spec: File) -> Sheet:
    return sheet.part(*CellRange.of(spec.range)) if spec.range else sheet


def encoding_notes(sheet: Sheet, spec: File) -> list[str]:
    """A sentence, if the text is not UTF-8 and the entry does not say what it is."""
    if spec.encoding or not (encoding := sheet.keys.get("encoding")):
        return []
    name = _ENCODING_NAMES.get(encoding, encoding)
    return [
        f"{sheet.source} {NOT_UTF_8} {name}. If names look garbled, set encoding in the file's "
        'entry, such as encoding = "gbk" for Chinese or "cp1251" for Russian.'
    ]


@contextmanager
def errors_with(notes: Iterable[str]) -> Iterator[None]:
    """An error in this block also gives a note on encoding: a garbled name is never found."""
    try:
        yield
    except (ConfigError, DataError) as error:
        note = next((note for note in notes if NOT_UTF_8 in note), None)
        if note is None or NOT_UTF_8 in str(error):
            raise
        raise type(error)(f"{error}\n{note}") from None


def refuse_keys(source: str, spec: File, keys: Iterable[str], because: str) -> None:
    for key in keys:
        if getattr(spec, key) != File.model_fields[key].default:
            raise ConfigError(f"{key} does not apply to {source}, {because}.")


def _members(source: str, contents: dict[str, Content], spec: File) -> dict[str, Sheet]:
    """An archive's files are chosen as a workbook's sheets are."""
    if spec.sheet and (named := [n for n in contents if folded(n) == folded(spec.sheet)]):
        contents, spec = {named[0]: contents[named[0]]}, spec.model_copy(update={"sheet": None})
    sheets: dict[str, Sheet] = {}
    for name, content in contents.items():
        # Read-me files and the like come along with the data.
        with suppress(*([DataError, ConfigError] if len(contents) > 1 else [])):
            inner = _sheets(content, spec)
            sheets |= inner if len(inner) > 1 else dict.fromkeys([name], *inner.values())
    if not sheets:
        raise ConfigError(f"Set sheet to one of the files in {source}: {listing(list(contents))}.")
    return sheets


def _sheets(content: Content, spec: File) -> dict[str, Sheet]:
    """A workbook's by name. Any other format has one, under ""."""
    kind = binary_formats.format_of(content.signature)
    if kind != "workbook":
        because = "which is not a workbook. To choose among tables in one file, set table"
        refuse_keys(content.name, spec, ["sheet"], because)
    if kind == "text":
        return {"": Delimited.of(content, spec.encoding, spec.separator)}
    text_keys = ["separator"] if kind == "old stata" else ["encoding", "separator"]
    refuse_keys(content.name, spec, text_keys, "which is not text. Remove it")
    if kind == "workbook":
        return binary_formats.workbook(content, spec.sheet)
    if kind == "parquet":
        return {"": binary_formats.parquet(content)}
    encoding = (spec.encoding or "latin-1") if kind == "old stata" else None
    return {"": binary_formats.stata(content, encoding)}
