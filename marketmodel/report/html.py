"""The pages: each is one file, with its styles, script and charts inside it."""

from functools import cache
from typing import Any

import jinja2

from marketmodel.arrays import take
from marketmodel.records.checks import TOLERANCE
from marketmodel.records.columns import Unit
from marketmodel.report import formats, tables
from marketmodel.report.checklist import checklist
from marketmodel.report.wording import answers
from marketmodel.text import counted, listing

PAGE_ROWS = 100
"""A longer table is sent as data, and the page's script shows this many rows at a time."""
_FILTERS = (
    *(formats.fixed, formats.signed, formats.percent, formats.signed_percent, formats.figures),
    *(
        formats.operand,
        formats.p_value,
        formats.p_is,
        formats.level,
        formats.between,
        counted,
        listing,
    ),
)


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("marketmodel.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters |= {function.__name__: function for function in _FILTERS}
    environment.globals |= {"words": answers, "tables": tables, "checklist": checklist, "zip": zip}
    environment.globals |= {
        "take": take,
        "Unit": Unit,
        "TOLERANCE": TOLERANCE,
        "PAGE_ROWS": PAGE_ROWS,
    }
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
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
    text = _templates().get_template(template).render(**values)
    return b"\n".join(filter(None, text.encode().split(b"\n")))
