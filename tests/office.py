"""Workbooks as LibreOffice calculates them."""

import subprocess
from pathlib import Path

from tests.helpers import program


def recalculated(*books):
    """The path of each openpyxl workbook, which has no cached values, once it is calculated."""
    office, names = program("soffice", "libreoffice"), [f"book{n}.xlsx" for n in range(len(books))]
    for book, name in zip(books, names, strict=True):
        book.save(name)
    profile = f"-env:UserInstallation={Path('profile').absolute().as_uri()}"
    command = [office, profile, "--headless", "--convert-to", "xlsx", "--outdir", "done", *names]
    subprocess.run(command, check=True, capture_output=True, timeout=180)
    return [Path("done", name) for name in names]
