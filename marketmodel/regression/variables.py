"""The columns that the terms of `regress` name."""

import re
from pathlib import Path

from marketmodel.config.files import File
from marketmodel.core.text import listing, quoted, suggestion
from marketmodel.data.reader.columns import read_columns
from marketmodel.data.reader.table import Variables, read_table
from marketmodel.errors import ConfigError
from marketmodel.estimation import terms as vocabulary
from marketmodel.estimation.design import refuse_amounts
from marketmodel.estimation.terms import Term
from marketmodel.regression.settings import Specification

_OPERATOR = re.compile(r"[()^*+/:~]")


def read_variables(
    path: Path, file: File, spec: Specification
) -> tuple[list[Term], Variables, str]:
    """The terms, y first; the table of their `columns_of`; and the file's hash."""
    terms, worded = _terms(path, file, spec)
    factors = [factor for term in terms for factor in term.factors]
    named = vocabulary.named_as_categories(terms)
    numbers = {*terms[0].columns, *(factor.column for factor in factors if factor.needs_numbers)}
    if both := sorted(named & numbers):
        raise ConfigError(
            f"category({both[0]}) cannot be in y, or beside a log, root or power of {both[0]}, "
            "which need numbers. Remove one."
        )
    if both := sorted(named & {factor.column for factor in factors if not factor.function}):
        raise ConfigError(
            f"x has both category({both[0]}) and plain {both[0]}. Write it one way throughout."
        )
    columns = vocabulary.columns_of(terms)
    table, digest = read_table(path, file, columns, spec.entity, set(columns) - numbers, worded)
    for name in table.texts.keys() - named:
        refuse_amounts(name, table.texts[name], table.source)
    return terms, table, digest


def _terms(path: Path, file: File, spec: Specification) -> tuple[list[Term], set[str]]:
    """The terms, and each column in a category() that holds more than numbers."""
    texts = [spec.y, *spec.x]
    if not any(map(_OPERATOR.search, texts)):
        return [vocabulary.parse(text, {}) for text in texts], set()
    wanted = {name: [name] for text in texts for name in vocabulary.possible_headings(text)}
    table = read_columns(path, file, wanted, [t for t in texts if not _OPERATOR.search(t)])
    terms = [vocabulary.parse(text, table.heading_of) for text in texts]
    for term in terms:
        for column in term.columns:
            if column not in table.heading_of.values():
                within = "" if column == term.name else f", which {quoted(term.name)} needs"
                hint = suggestion(column, table.headings)
                raise ConfigError(
                    f"{table.source} has no column {quoted(column)}{within}."
                    f"{hint or f' Its columns are: {listing(table.headings, 20)}.'} "
                    f"{' '.join([vocabulary.VOCABULARY, *table.notes])}"
                )
    named = vocabulary.named_as_categories(terms)
    worded = {
        h for key, h in table.heading_of.items() if h in named and table.numbers(key).unreadable
    }
    return terms, worded
