"""Where each series came from, and how much of it was used."""

from functools import cached_property

from marketmodel.core.notices import Fix
from marketmodel.core.text import counted, listing, yes_or_no
from marketmodel.data.prepare.wording import GAPS
from marketmodel.data.sources import MOST_LISTED, Source, corrections, location, repairs, sources
from marketmodel.market.flags import LeftOut
from marketmodel.market.report.section import Section
from marketmodel.output.formats import EMPTY
from marketmodel.output.tables import Table

_HEADINGS = (
    *("Series", "Source", "Includes dividends", "Currency"),
    *("Rows read (dates with a value)", "Returns used", "Left out"),
)
_MOST_GAPS = 200
_MOST_NOTES_IN_WORKBOOK = 200


class SourcesSection(Section[LeftOut]):
    shows = LeftOut
    slots = ("method",)

    @cached_property
    def notes(self) -> list[tuple[str | Fix, ...]]:
        return list(dict.fromkeys(tuple(self.report.parts(note)) for note in self.returns.notes))

    @cached_property
    def repairs(self) -> list[list[str | Fix]]:
        return list(map(self.report.parts, repairs(self.returns)))

    @property
    def corrections(self) -> str:
        return corrections(self.job.data)

    @cached_property
    def _used(self) -> dict[str, str]:
        unit = self.returns.main.periods.unit
        spans = (self.columns[name].tolist() for name in ("n", "first", "last"))
        return {
            name: f"{counted(n, unit)} from {first} to {last}" if first else ""
            for name, n, first, last in zip(self.returns.roles.stocks, *spans, strict=True)
        }

    def _left_out(self, name: str) -> str:
        totals = enumerate(self.record.totals(name))
        return "; ".join([f"{count:,} ({GAPS[why]})" for why, count in totals if count])

    def by_stock(self) -> list[str]:
        """The line that each stock's row opens to."""
        lines = []
        for name, used in self._used.items():
            where = location(self.returns, name) if name in self.returns.origins else ""
            parts = {"From": where, "Used:": used, "Left out:": self._left_out(name)}
            lines.append(" ".join([f"{lead} {text}." for lead, text in parts.items() if text]))
        return lines

    def table(self) -> Table:
        rows = list(map(self._row, sources(self.returns)))
        return Table.of_texts(_HEADINGS, rows, row_noun="source" if len(rows) > MOST_LISTED else "")

    def _row(self, source: Source) -> list[str]:
        dividends = yes_or_no(source.includes_dividends) if source.role else EMPTY
        converted = f", converted at {source.exchange_rate}" if source.exchange_rate else ""
        currency = (source.currency or EMPTY) + converted
        cells = [listing(source.names, 3), source.location, dividends, currency]
        if source.rows is None:
            return [*cells, "See each stock's row."]
        (name,) = source.names
        read = f"{source.rows:,} ({self.returns.values_read[name]:,})"
        return [*cells, read, self._used.get(name, ""), self._left_out(name)]

    def gaps(self, name: str) -> Table:
        gaps = self.record.stretches(name)
        rows = [
            (f"{first} to {last}" if count > 1 else first, count, GAPS[why])
            for first, last, count, why in gaps[:_MOST_GAPS]
        ]
        headings = ("Left out", f"{self.returns.main.periods.unit.capitalize()}s", "Why")
        notes = ["results.json lists the rest."] if len(gaps) > _MOST_GAPS else []
        return Table.of_texts(headings, rows, notes=notes)

    def about(self) -> list[tuple[str, str]]:
        notes = [*self.report.notes, *map(self.report.sentence, repairs(self.returns))]
        lines = [("Note", note) for note in notes[:_MOST_NOTES_IN_WORKBOOK]]
        return [*lines, ("Set in the config", self.corrections)]
