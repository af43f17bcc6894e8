"""The flags in every output, and each series' entry in results.json."""

from functools import cached_property
from math import isnan, nan
from typing import TYPE_CHECKING, Any

from marketmodel.core.columns import Column, Unit
from marketmodel.core.notices import Fix, Notice, subject
from marketmodel.core.text import counted, listing
from marketmodel.data import thresholds as limits
from marketmodel.data.prepare.corrections import accepted_whole
from marketmodel.data.prepare.properties import Property
from marketmodel.data.prepare.wording import GAPS, TESTED
from marketmodel.market.flags import LeftOut
from marketmodel.market.report.section import Section
from marketmodel.market.results import STOCK
from marketmodel.output.formats import fixed, signed_percent
from marketmodel.output.printout import Printout, Warnings

if TYPE_CHECKING:
    from marketmodel.market.report.workbook import MarketBook

_WORST = 5
_ORIGIN = ("source", "column", "adjusted", "currency", "rows")
_WITHOUT = (
    Column("beta_without", Unit.NUMBER, "Beta without those periods"),
    Column("alpha_annual_without", Unit.RETURN, "Alpha a year without those periods"),
)


class FlagsSection(Section[LeftOut]):
    shows = LeftOut
    slots = ("stock_method",)
    glance = ("beta_all_periods", "alpha_annual_all_periods")

    @cached_property
    def flags(self) -> dict[str, list[Notice]]:
        """Each stock's, the one that moves its beta most first."""
        flags = self.report.results.flags
        return {name: sorted(own, key=self._shift, reverse=True) for name, own in flags.items()}

    @cached_property
    def _betas(self) -> dict[str, float]:
        return dict(zip(self.returns.roles.stocks, self.columns["beta"].tolist(), strict=True))

    def _shift(self, flag: Notice) -> float:
        """How far beta moves without the odd price; 0 for another kind of flag."""
        shift: float = abs(flag.values.get("beta_without", nan) - self._betas[flag.series])
        return 0.0 if isnan(shift) else shift

    def periods_without(self, flag: Notice) -> str:
        """The periods whose returns rest on the odd price."""
        labels = flag.values["periods_without"]
        if self.returns.main.periods.unit != "week":
            return listing(labels)
        return f"the {'weeks' if len(labels) > 1 else 'week'} to {listing(labels)}"

    def explained(self, flag: Notice) -> list[str | Fix]:
        """Its sentence, and for an odd price, beta and alpha without it."""
        parts = self.report.parts(flag)
        if isnan(beta := flag.values.get("beta_without", nan)):
            return parts
        alpha = signed_percent(flag.values["alpha_annual_without"])
        alone = ", against the index alone" if self.returns.roles.factors else ""
        effect = (
            f" With the affected returns left out, {flag.series} has a beta of {fixed(beta)} and "
            f"an alpha of {alpha} a year{alone}."
        )
        return [*parts, effect]

    def data_check(self, row: int) -> list[tuple[str, str, str]]:
        """What was tested of a stock's data; "Held", "Flagged" or "Not tested"; and why."""
        sample, at = self.returns.find(row)
        name = sample.names[at]
        accepted = "accepted in the config" if name in accepted_whole(self.job.data) else ""
        too_few = "too few returns" if sample.counts[at] < limits.FEWEST_RETURNS else ""
        untested = accepted or too_few or ("it is the index" if name == sample.index_name else "")
        has_days = "daily" in sample.histories or sample.periods.unit == "week"
        flags, lines = self.flags.get(name, []), []
        for test, words in TESTED.items():
            labels = [self.report.label(f) for f in flags if f.code in Property[test].value]
            needs_days = "monthly dates" if test == "ON_TRADING_DAYS" and not has_days else ""
            lines.append((words, *_verdict("; ".join(labels), untested or needs_days)))
        odd = [self.report.label(flag) for flag in flags if "beta_without" in flag.values]
        return [*lines, ("No move looks like a split or a typo", *_verdict(listing(odd), accepted))]

    def to_look_at(self) -> list[str]:
        """What to look at in each stock, in a few words."""
        checks = self.columns["crosscheck"].tolist()
        notes = ["statsmodels disagrees" if check == "fail" else "" for check in checks]
        for name, flags in self.flags.items():
            row, worst = self.returns.roles.row_of[name], flags[0]
            parts = [notes[row], self.report.label(worst)]
            if self._shift(worst) and "date" in worst.values:
                beta, day = fixed(worst.values["beta_without"]), worst.values["date"]
                span = self.periods_without(worst)
                label = parts[1].removesuffix(f" on {day}") if span.startswith(day) else parts[1]
                parts[1:] = [label, f"beta {beta} without {span}"]
            if len(flags) > 1:
                parts.append(counted(len(flags) - 1, "more flag"))
            notes[row] = "; ".join(filter(None, parts))
        return notes

    @cached_property
    def shared(self) -> list[Notice]:
        """Each flag of an index, a factor or a rate, once: for the stock that it moves most."""
        every = (flag for flags in self.flags.values() for flag in flags)
        distinct: dict[tuple[object, ...], Notice] = {}
        for flag in sorted(every, key=self._shift, reverse=True):
            if subject(flag) != flag.series:
                where = (flag.values.get(key) for key in ("date", "first"))
                distinct.setdefault((flag.code, subject(flag), *where), flag)
        return list(distinct.values())

    @cached_property
    def own(self) -> dict[str, list[Notice]]:
        """Each stock's flags on its own data, if it has any."""
        return {
            name: own
            for name, flags in self.flags.items()
            if (own := [flag for flag in flags if subject(flag) == name])
        }

    def closing(self) -> Printout:
        own = sorted(self.own.values(), key=lambda flags: self._shift(flags[0]), reverse=True)
        lines = ["".join(map(str, self.explained(flag))) for flag in self.shared[:_WORST]]
        if (more := len(self.shared) - _WORST) > 0:
            lines.append(f"The report has {counted(more, 'more such flag')}.")
        if len(self.flags) > _WORST:
            lines.append(
                f"{counted(len(self.flags), 'stock')} have flags, which the report lists."
                + (" The worst:" if own else "")
            )
        each = _WORST if sum(map(len, own)) <= _WORST else 1
        for flags in own[:_WORST]:
            lines += ["".join(map(str, self.explained(flag))) for flag in flags[:each]]
            if rest := len(flags[each:]):
                lines[-1] += f" The report has {counted(rest, 'more flag')}."
        return [Warnings(list(dict.fromkeys(lines)))]  # A file's stocks may share one sentence.

    def _series_entry(self, name: str, flags: list[Notice]) -> dict[str, Any]:
        returns, report = self.returns, self.report
        origin, own = returns.origins.get(name), [f for f in flags if subject(f) == name]
        stale = [flag.values for flag in own if flag.code == "unchanged_prices"]
        return {
            **{key: getattr(origin, key, None) for key in _ORIGIN},
            "dates_with_a_value": returns.values_read.get(name),
            "converted_with": returns.roles.exchange_rates.get(name),
            "left_out": [
                {"first": first, "last": last, "periods": periods, "reason": GAPS[why]}
                for first, last, periods, why in self.record.stretches(name)
            ],
            "steps": [
                {key: flag.values[key] for key in ("date", "before", "after")}
                | {"beta_without": flag.values["beta_without"] if flag.series == name else None}
                for flag in own
                if "beta_without" in flag.values and "before" in flag.values
            ],
            "unchanged": {k: stale[-1][k] for k in ("prices", "first", "last")} if stale else None,
            "repairs": [report.sentence(repair) for repair in origin.repairs] if origin else [],
            "flags": [
                {"code": flag.code, "text": report.sentence(flag), "of": subject(flag)}
                | {k: v for k, v in flag.values.items() if k != "cause"}
                for flag in flags
                if flag.series == name
            ],
        }

    def document(self) -> dict[str, Any]:
        names = self.returns.roles.regressors
        return {"series": {name: self._series_entry(name, self.shared) for name in names}}

    def stock_document(self, row: int) -> dict[str, Any]:
        name = self.returns.roles.stocks[row]
        return {"data": self._series_entry(name, self.report.results.flags.get(name, []))}

    def about(self) -> list[tuple[str, str]]:
        return [("Flag", self.report.sentence(flag)) for flag in self.shared]

    def sheets(self, book: "MarketBook") -> None:
        if not (flags := [flag for flags in self.flags.values() for flag in flags]):
            return
        table = {
            STOCK: [flag.series for flag in flags],
            Column("of", Unit.TEXT, "Series in doubt"): list(map(subject, flags)),
            Column("periods", Unit.TEXT, "Periods affected"): [
                self.periods_without(flag) if "periods_without" in flag.values else ""
                for flag in flags
            ],
            **{c: [flag.values.get(c.name, nan) for flag in flags] for c in _WITHOUT},
            Column("text", Unit.TEXT, "Flag"): list(map(self.report.sentence, flags)),
        }
        book.table(book.sheet("Flags"), table)


def _verdict(flagged_for: str, untested_for: str) -> tuple[str, str]:
    if flagged_for:
        return "Flagged", flagged_for
    return "Not tested" if untested_for else "Held", untested_for
