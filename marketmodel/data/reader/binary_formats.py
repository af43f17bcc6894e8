"""Workbooks, Parquet and Stata files, whose cells come with their types."""

import io
import re
import struct
import warnings
import zipfile
from html import unescape
from typing import Literal

import numpy as np
import pandas as pd

from marketmodel.config.files import column_number
from marketmodel.core.text import listing
from marketmodel.data.reader.content import Content, of_text
from marketmodel.data.reader.delimited import Delimited
from marketmodel.data.reader.sheet import MAX_UNPACKED_BYTES, FrameSheet, Sheet, check_size
from marketmodel.errors import ConfigError, DataError

_MAX_SHEET_CELLS = 50_000_000
_STATA = re.compile(rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01")
_BUILT_IN_PERCENT = {b"9", b"10"}  # Excel's own formats 0% and 0.00%.
Format = Literal["text", "workbook", "parquet", "stata", "old stata"]


def format_of(signature: bytes) -> Format:
    if signature.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return "workbook"
    if _STATA.match(signature):
        return "stata" if re.search(rb"<release>1(18|19|2)", signature) else "old stata"
    return "parquet" if signature.startswith(b"PAR1") else "text"


class _Worksheet(FrameSheet):
    def __init__(self, source: str, cells: pd.DataFrame, book: bytes, name: str) -> None:
        super().__init__(f"{source}, sheet {name}", [], cells)
        self._book, self._name = book, name

    def percent_columns(self) -> set[int]:
        """From the first rows of an xlsx file. calamine does not give number formats."""
        try:
            with zipfile.ZipFile(io.BytesIO(self._book)) as archive:
                styles = archive.read("xl/styles.xml")
                with archive.open(_sheet_part(archive, self._name)) as part:
                    cells = part.read(1 << 20)
        except (zipfile.BadZipFile, KeyError):
            return set()
        percent = _BUILT_IN_PERCENT | {
            number
            for number, code in re.findall(rb'numFmtId="(\d+)" formatCode="([^"]*)"', styles)
            if "%" in re.sub(r'"[^"]*"|\\.', "", unescape(code.decode()))  # Not a literal sign.
        }
        formats = re.findall(rb'<xf [^>]*?numFmtId="(\d+)"', styles.partition(b"<cellXfs")[2])
        wanted = {b"%d" % style for style, number in enumerate(formats) if number in percent}
        numbers = re.findall(rb'<c r="([A-Z]+)(\d+)" s="(\d+)"(?: t="n")?>', cells)
        return {
            column_number(letters.decode()) - 1 - self.first_column
            for letters, row, style in numbers
            if style in wanted and 0 < int(row) - self.first_row <= len(self._cells)
        }


def _sheet_part(archive: zipfile.ZipFile, name: str) -> str:
    def tags(part: str, tag: str) -> list[dict[str, str]]:
        elements = re.findall(rf"<{tag} [^>]*>", archive.read(part).decode(errors="replace"))
        return [dict(re.findall(r'(\w+)="([^"]*)"', text)) for text in elements]

    ids = {unescape(tag["name"]): tag["id"] for tag in tags("xl/workbook.xml", "sheet")}
    parts = {t["Id"]: t["Target"] for t in tags("xl/_rels/workbook.xml.rels", "Relationship")}
    return "xl/" + parts[ids[name]].removeprefix("/xl/")


def workbook(content: Content, wanted: str | None) -> dict[str, Sheet]:
    """The wanted sheet, or else every visible one."""
    import python_calamine as calamine

    source, data = content.name, content.read()
    try:
        if data.startswith(b"PK"):
            _check_unpacked_size(source, data)
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
        names = [
            s.name for s in book.sheets_metadata if s.visible == calamine.SheetVisibleEnum.Visible
        ]
        if wanted is not None:
            names = [
                name for name in book.sheet_names if name.casefold().strip() == wanted.casefold()
            ]
        if not names:
            lacks = f'sheet "{wanted}"' if wanted else "visible sheet"
            raise ConfigError(
                f"{source} has no {lacks}. Set sheet to one of: "
                f"{listing(book.sheet_names, 20, 'or')}."
            )
        sheets: dict[str, Sheet] = {}
        for name in names:
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            check_size(source, sheet.total_height, sheet.total_width, _MAX_SHEET_CELLS)
            cells = np.array(sheet.to_python(skip_empty_area=False), object, ndmin=2)
            cells[cells == ""] = np.nan
            sheets[name] = _split_lines(
                _Worksheet(source, pd.DataFrame(cells, dtype=object), data, name)
            )
            sheets[name].hidden = [] if wanted else [n for n in book.sheet_names if n not in names]
        return sheets
    except (calamine.CalamineError, zipfile.BadZipFile, OSError, RuntimeError) as error:
        raise DataError(
            f"{source} is not a workbook that can be opened ({error}). It may be truncated or "
            "password-protected. Save it again as xlsx or CSV."
        ) from None


def _split_lines(sheet: Sheet) -> Sheet:
    """A CSV file that a spreadsheet took for one column is still that file."""
    if sheet.width != 1 or not re.search(r"[,;]\d", sheet.head[-1][0]):
        return sheet
    text = "\n".join(line for (line,) in sheet.rows())
    return Delimited.of(of_text(sheet.source, text), None, None)


def _check_unpacked_size(source: str, data: bytes) -> None:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        size = sum(part.file_size for part in archive.infolist())
        if size > MAX_UNPACKED_BYTES:
            raise DataError(
                f"{source} unpacks to {size / 1e6:,.0f} MB, over the limit of "
                f"{MAX_UNPACKED_BYTES / 1e6:,.0f} MB. Save it as CSV or Parquet."
            )
        # One stray cell far from the data would have the whole rectangle laid out in memory.
        for name in archive.namelist():
            if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
                with archive.open(name) as part:
                    extent = re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', part.read(4096))
                if extent:
                    check_size(
                        source, int(extent[2]), column_number(extent[1].decode()), _MAX_SHEET_CELLS
                    )


def parquet(content: Content) -> Sheet:
    source = content.name
    try:
        import pyarrow
        import pyarrow.parquet
    except ImportError:
        raise DataError(f"{source} is Parquet, which needs pyarrow: pip install pyarrow") from None
    try:
        file = pyarrow.parquet.ParquetFile(content.path or io.BytesIO(content.read()))
        check_size(source, file.metadata.num_rows, file.metadata.num_columns)
        return _from_frame(source, file.read().to_pandas())
    except (pyarrow.ArrowException, OSError) as error:
        raise DataError(f"{source} is damaged or truncated ({error}). Export it again.") from None


def stata(content: Content, encoding: str | None) -> Sheet:
    """Before Stata 14, a file's text is in the `encoding` of the computer that saved it."""
    try:
        with content.open() as file, warnings.catch_warnings(action="ignore"):
            frame = pd.read_stata(file)
    except (ValueError, KeyError, OSError, OverflowError, struct.error) as error:
        raise DataError(
            f"{content.name} is a Stata file that is damaged or truncated ({error}). "
            "Save it again, or export it as CSV."
        ) from None
    check_size(content.name, *frame.shape)
    worded = [name for name in frame if frame[name].dtype.kind == "O"] if encoding else []
    texts = {text for name in worded for text in frame[name].unique() if isinstance(text, str)}
    if not encoding or all(map(str.isascii, texts)):
        return _from_frame(content.name, frame)
    try:  # pandas has assumed Latin-1.
        spelt = {t: t.encode("latin-1").decode(encoding) for t in texts if not t.isascii()}
    except UnicodeError:
        raise DataError(
            f"{content.name} is not all in the encoding {encoding}. Set encoding to the one it has."
        ) from None
    for name in worded:
        frame[name] = frame[name].map(lambda cell: spelt.get(cell, cell))
    sheet = _from_frame(content.name, frame)
    sheet.keys["encoding"] = encoding
    return sheet


def _from_frame(source: str, frame: pd.DataFrame) -> Sheet:
    if any(frame.index.names) or not pd.api.types.is_integer_dtype(frame.index):
        frame = frame.reset_index(allow_duplicates=True)
    headings = [list(frame.columns.get_level_values(i)) for i in range(frame.columns.nlevels)]
    return FrameSheet(source, headings, frame)
