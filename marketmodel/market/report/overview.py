"""The table of stocks, as the terminal and the page show it, and what each row opens to."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from marketmodel.core.arrays import Array
from marketmodel.core.columns import Unit
from marketmodel.core.notices import Fix, without_fixes
from marketmodel.core.shell import command_line
from marketmodel.core.text import counted, listing
from marketmodel.estimation.report import terms
from marketmodel.estimation.report.wording import intervals
from marketmodel.estimation.results import Regression
from marketmodel.market.report import answers
from marketmodel.market.report.section import Section, among
from marketmodel.market.report.sections.flags import FlagsSection
from marketmodel.market.report.sections.model import ModelSection
from marketmodel.market.report.sections.sources import SourcesSection
from marketmodel.market.report.view import ResultsView
from marketmodel.output.tables import Field, OpenedRows, Table

_FLAGS_SPELT_OUT = 4_000  # Shared among the stocks, each of which gets at least its worst.
_DETAIL_WORDS = ("auto", "all", "none")


class Overview:
    """The page's table. It has every stock, estimated or not."""

    def __init__(self, report: ResultsView, sections: Sequence[Section[Any]]) -> None:
        self._report, self._sections = report, sections
        self._model, self._flags = among(sections, ModelSection), among(sections, FlagsSection)
        self._names = report.returns.roles.stocks
        self._rows = np.arange(len(self._names))
        statuses = zip(self._names, report.results.columns["status"].tolist(), strict=True)
        self.status: list[str] = [
            "flagged" if status == "ok" and name in self._flags.flags else status
            for name, status in statuses
        ]

    def names(self, status: str) -> list[str]:
        return [name for name, own in zip(self._names, self.status, strict=True) if own == status]

    def with_own_flags(self) -> dict[str, str]:
        """Each flagged stock's worst label, without the flags that a subject's alerts give."""
        said = {code for each in self._sections if each.is_subject for code in each.wording}
        return {
            name: self._report.label(own[0])
            for name, flags in self._flags.own.items()
            if (own := [flag for flag in flags if flag.code not in said])
        }

    @property
    def counts(self) -> str:
        counts, least = Counter(self.status), self._report.job.model.min_observations
        kinds = {
            "flagged": "flagged",
            "failed": "failed",
            "skipped": f"skipped for having fewer than {least} returns",
        }
        some = [f"{counts[kind]:,} {words}" for kind, words in kinds.items() if counts[kind]]
        return counted(len(self.status), "stock") + (f", with {listing(some)}." if some else ".")

    @property
    def in_the_csv(self) -> str:
        report = self._report
        said = (
            f"results.csv opens with this page's figures: {listing(report.page_columns[1:-1], 9)}."
        )
        if report.job.model.errors != "auto":
            return said
        return (
            f"{said} The intervals and p-values here allow for uneven and lingering noise. Its "
            "beta_low, beta_high and alpha_p are the classical ones, as Excel gives, which do not."
        )

    def _fields(self, rows: Array) -> list[Field]:
        report = self._report
        _, beta, low, high, alpha, alpha_p, volatility, r2, n, index = report.page_columns
        field, columns = partial(report.field, rows=rows), report.results.columns
        interval = columns[low][rows], columns[high][rows]
        periods = np.where(report.estimated, columns[n], np.nan)[rows]
        performance = [
            field(alpha, term=terms.ALPHA),
            field(alpha_p, label="Alpha's p", term=terms.P),
            field(volatility, label="Volatility", decimals=0, term=terms.VOLATILITY),
        ]
        fields = [
            report.names(rows),
            field(beta, interval=interval, term=terms.BETA, interval_term=terms.INTERVAL),
            *(performance if report.shows_stocks else ()),
            field(r2, decimals=0, term=terms.R2),
            Field(f"{report.returns.main.periods.unit.capitalize()}s", periods, Unit.COUNT),
        ]
        if len(report.returns.roles.indexes) > 1:
            indexes = np.where(report.estimated, columns[index], "")[rows]
            fields.append(field(index, texts=indexes.tolist()))
        return fields

    def brief(self) -> Table:
        """For the terminal, which lists the failures and flags apart."""
        fields = self._fields(np.flatnonzero(self._report.estimated))
        return Table(fields, confidence=self._report.job.model.confidence, row_noun="stock")

    def paper(self, fit: Regression, slopes: Sequence[str], caption: str) -> Table:
        report, per_year = self._report, self._model.record.per_year
        labels = [f"{answers.alpha_name(report.returns.main)} a year", *slopes]
        fields = [report.names(self._rows)]
        for at, label in enumerate(labels):
            tests = fit.headline.term(at)
            unit, scale = (Unit.NUMBER, 1) if at else (Unit.FRACTION, per_year)
            error = Field("standard errors", tests.se * scale, unit)
            fields.append(
                Field(label, tests.estimate * scale, unit, statistic=error, stars=tests.p)
            )
        periods = np.where(np.isnan(fit.beta), np.nan, fit.n)
        fields += [Field("R²", fit.r2, Unit.NUMBER), Field("N", periods, Unit.COUNT)]
        notes = [
            f"Each coefficient is tested against 0, with {intervals(report.results.method)}.",
            f"{self._model.window}.",
            answers.alpha_caveat(report.returns.main),
        ]
        return Table(fields, caption, notes, status=self.status, remarks=self._remarks())

    def _remarks(self) -> list[str]:
        report, remarks = self._report, self._flags.to_look_at()
        for name, why in self._model.record.failures.items():
            remarks[report.returns.roles.row_of[name]] = without_fixes(report.parts(why))
        return remarks

    def table(self) -> Table:
        report, converted = self._report, list(self._report.returns.roles.exchange_rates)
        notes = [f"{listing(converted)}: converted into the index's currency."] if converted else []
        return Table(
            self._fields(self._rows),
            notes=notes,
            confidence=report.job.model.confidence,
            row_noun="stock",
            status=self.status,
            remarks=self._remarks(),
            anchors={row: stock.anchor for row, stock in report.stocks.items()},
            opened=self._opened_rows(),
        )

    def _opened_rows(self) -> OpenedRows:
        report = self._report
        return OpenedRows(
            self._numbers() if report.shows_stocks else (),
            {report.returns.roles.row_of[name]: each for name, each in self._alerts().items()},
            among(self._sections, SourcesSection).by_stock(),
            "run",
            _detail_option(*report.anchors),
            [
                _detail_option(name) if estimated else ""
                for name, estimated in zip(self._names, report.estimated.tolist(), strict=True)
            ],
        )

    def _alerts(self) -> dict[str, list[list[str | Fix]]]:
        report, flagged = self._report, self._flags
        alerts: dict[str, list[list[str | Fix]]] = {}
        most = _fair_share([len(flags) for flags in flagged.flags.values()], _FLAGS_SPELT_OUT)
        for name, flags in flagged.flags.items():
            alerts[name] = [flagged.explained(flag) for flag in flags[:most]]
            if len(flags) > most:
                more = counted(len(flags) - most, "more flag")
                alerts[name].append([f"Its full section and results.json have {more}."])
        for name, why in self._model.record.failures.items():
            alerts[name] = [report.parts(why)]
        return alerts

    def _numbers(self) -> list[Field]:
        """What a row adds when it is opened."""
        report, model = self._report, self._model
        fits = {"Alpha a year": model.record.fit}
        if report.returns.roles.factors:
            fits = {
                "Alpha with factors, a year": model.leading.fit,
                "Alpha a year, index alone": model.record.fit,
            }
        against_one = report.headline("beta_one_p")
        numbers = [report.field(against_one, self._rows, label="Beta against 1, p")]
        for label, fit in fits.items():
            alpha, per_year = fit.headline.alpha, model.record.per_year
            yearly, low, high = (v * per_year for v in (alpha.estimate, alpha.low, alpha.high))
            numbers.append(Field(label, yearly, Unit.RETURN, interval=(low, high)))
        names = [n for s in self._sections for n in s.glance if n in report.results.columns]
        return numbers + [report.with_interval(name, self._rows) for name in names]


def _detail_option(*names: str) -> str:
    """A name that is one of the option's own words is read as a name once it is given twice."""
    words: list[str] = []
    for name in names:
        words += ["--detail", name] * (1 + (name in _DETAIL_WORDS))
    return command_line(*words)


def _fair_share(wants: list[int], total: int) -> int:
    """The most that each may have, at least 1, for them all to stay within the total."""
    taken = np.cumsum(np.bincount(np.array(wants, int), minlength=1)[::-1])[::-1][1:].cumsum()
    return max(int(np.count_nonzero(taken <= total)), 1)
