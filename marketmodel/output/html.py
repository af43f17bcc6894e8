"""The pages: each is one file, with its styles, script and charts inside it."""

import re
from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

import jinja2
import numpy as np
import orjson
from markupsafe import Markup

from marketmodel import __version__
from marketmodel.core.arrays import take
from marketmodel.core.notices import ConfigLine, with_config_lines
from marketmodel.core.text import counted, listing
from marketmodel.output import formats, glossary
from marketmodel.output.tables import OpenedRows, Table

_PAGE_ROWS = 100  # A long table shows this many at first.
_SECTIONS_OF_A_LONG_PAGE = 4
_SECTION = re.compile(r'<section id="([\w-]+)"[^>]*>\s*<h2>(.*?)</h2>')
_PACKAGE = Path(__file__).parent.parent
_FILTERS = (
    *(formats.fixed, formats.signed, formats.percent, formats.signed_percent, formats.figures),
    *(formats.operand, formats.p_value, formats.p_is, formats.level, formats.between),
    *(counted, listing, glossary.linked),
)


class _Compiled(jinja2.FileSystemBytecodeCache):
    """Templates take longer to compile than to fill, so Jinja keeps them between runs."""

    def dump_bytecode(self, bucket: jinja2.bccache.Bucket) -> None:
        with suppress(OSError):  # A full disk only costs the time again.
            super().dump_bytecode(bucket)


def _module(name: str) -> ModuleType:
    """How a template reaches its own feature's wording, such as "market.report.answers"."""
    return import_module(f"marketmodel.{name}")


def _contents(body: str) -> list[tuple[str, str]]:
    """Each section's id and heading, if the page is long."""
    sections = [(anchor, Markup(title).striptags()) for anchor, title in _SECTION.findall(body)]
    return sections if len(sections) >= _SECTIONS_OF_A_LONG_PAGE else []


def _script_data(table: Table) -> dict[str, Any]:
    """What tables.js needs to sort, search, filter and open a table's rows."""
    return {
        "noun": table.row_noun or "row",
        "pageRows": _PAGE_ROWS,
        "rows": table.rows,
        "ranks": [None if c.values is None else _ranks(c.values) for c in table.columns],
        "status": list(map(str, table.status)),
        "anchors": {str(row): anchor for row, anchor in table.anchors.items()},
        "opened": table.opened and _opened_rows(table.opened),
    }


def _ranks(values: Any) -> list[int]:
    """They sort as the full-precision values do, in a quarter of the bytes. 0 is for no value."""
    values = np.asarray(values, float)
    ranks = np.unique(values, return_inverse=True)[1] + 1
    return list(np.where(np.isnan(values), 0, ranks).tolist())


def _opened_rows(opened: OpenedRows) -> dict[str, Any]:
    # Each part is sent once, since a flag on the index is repeated for every stock.
    parts: dict[str | ConfigLine, int] = {}
    alerts = {
        str(row): [
            [parts.setdefault(p, len(parts)) for p in with_config_lines(each)]
            for each in paragraphs
        ]
        for row, paragraphs in opened.alerts.items()
    }
    return {
        "numbers": [
            [f.label, f.shown(), f.interval and f.shown_interval()] for f in opened.numbers
        ],
        "alerts": alerts,
        "parts": [list(part) if isinstance(part, ConfigLine) else part for part in parts],
        "notes": opened.notes,
        "command": opened.command,
        "sharedOptions": opened.shared_options,
        "options": opened.options,
    }


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader([_PACKAGE / "output/templates", _PACKAGE]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        lstrip_blocks=True,
        auto_reload=False,
        optimized=False,
    )
    with suppress(OSError, RuntimeError):  # There may be no private temporary folder.
        environment.bytecode_cache = _Compiled(pattern=f"marketmodel-{__version__}-%s")
    environment.filters |= {function.__name__: function for function in _FILTERS}
    environment.globals |= {
        "module": _module,
        "take": take,
        "contents_of": _contents,
        "link_term": glossary.link,
        "with_config_lines": with_config_lines,
        "script_data": _script_data,
        "PAGE_ROWS": _PAGE_ROWS,
    }
    environment.policies["json.dumps_function"] = lambda data: orjson.dumps(data, str).decode()
    environment.policies["json.dumps_kwargs"] = {}
    return environment


@cache
def macros(template: str) -> Any:
    return _templates().get_template(template).module


def precompile(*templates: str) -> None:
    """For a moment when the first process would otherwise wait for the second."""
    for template in templates:
        _templates().get_template(template)


def page(template: str, **values: Any) -> bytes:
    """Without the empty lines that template tags leave."""
    with glossary.collecting() as used:
        text = _templates().get_template(template).render(terms_used=used, **values)
    return b"\n".join(filter(None, text.encode().split(b"\n")))
