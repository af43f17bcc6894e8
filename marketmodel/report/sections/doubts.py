"""The flags, and where each series came from and how much of it was used."""

from collections import Counter
from functools import cached_property
from math import isnan, nan
from typing import TYPE_CHECKING, Any

from marketmodel.records.facts import Fact
from marketmodel.report.formats import EMPTY, fixed, signed_percent
from marketmodel.report.printout import Printout, Warnings
from marketmodel.report.sections.section import Section
from marketmodel.report.wording.data import GAPS
from marketmodel.report.wording.facts import subject
from marketmodel.text import counted, listing, yes_or_no

if TYPE_CHECKING:
    from marketmodel.analyses.doubts import Doubts

_WORST = 5
_ORIGIN = ("source", "column", "adjusted", "currency", "rows")


class View(Section):
    facts: "Doubts"
    places = ("appendix",)
    gaps = GAPS

    @property
    def flags(self) -> dict[str, list[Fact]]:
        return self.report.results.flags

    def _shift(self, flag: Fact) -> float:
        """How far beta moves without the price in doubt; 0 for another kind of flag."""
        beta = self.columns["beta"][self.returns.roles.row_of[flag.series]]
        shift = float(abs(flag.values.get("beta_without", nan) - beta))
        return 0.0 if isnan(shift) else shift

    def without(self, flag: Fact) -> str:
        if isnan(beta := flag.values.get("beta_without", nan)):
            return ""
        alpha = signed_percent(flag.values["alpha_annual_without"])
        return (
            f"Without it, {flag.series} has a beta of {fixed(beta)} and an alpha of {alpha} a year."
        )

    def note(self, row: int) -> str:
        """What to look at, in a few words."""
        flags = self.flags.get(self.returns.roles.stocks[row], [])
        parts = ["statsmodels disagrees"] * (self.columns["crosscheck"][row] == "fail")
        parts += map(self.report.label, flags)
        if flags and self._shift(worst := max(flags, key=self._shift)):
            parts.append(
                f"beta {fixed(worst.values['beta_without'])} without {worst.values['date']}"
            )
        return "; ".join(parts)

    @cached_property
    def shared(self) -> list[Fact]:
        """Each doubt about an index, a factor or a rate, once."""
        found = {
            (flag.code, subject(flag), flag.values.get("date")): flag
            for flags in self.flags.values()
            for flag in flags
            if subject(flag) != flag.series
        }
        return list(found.values())

    def closing(self) -> Printout:
        own = {
            name: mine
            for name, flags in self.flags.items()
            if (mine := [flag for flag in flags if subject(flag) == name])
        }
        worst = sorted(own, key=lambda name: -max(map(self._shift, own[name])))[:_WORST]
        lines = [self.report.sentence(flag) for flag in self.shared[:_WORST]]
        if len(self.flags) > _WORST:
            lines.append(
                f"{counted(len(self.flags), 'stock')} have flags, which the report lists."
                + " The worst:" * bool(worst)
            )
        for name in worst:
            flag = max(own[name], key=self._shift)
            more = f"The report has {counted(len(own[name]) - 1, 'more flag')}." * (
                len(own[name]) > 1
            )
            lines.append(
                " ".join(filter(None, (self.report.sentence(flag), self.without(flag), more)))
            )
        return [Warnings(lines)]

    @cached_property
    def repairs(self) -> list[str]:
        origins = self.returns.origins.values()
        return [self.report.sentence(repair) for origin in origins for repair in origin.repairs]

    @property
    def corrections(self) -> list[str]:
        data = self.job.data
        return [
            *(
                f"{name} split {ratio:g} for 1 on {day}"
                for name, splits in data.splits.items()
                for day, ratio in splits.items()
            ),
            *(f"{name} ignored on {listing(days)}" for name, days in data.ignore.items()),
            *(
                f"{name} accepted {'as it is' if 'all' in days else 'on ' + listing(days)}"
                for name, days in data.accept.items()
            ),
            *(f"{a if a == b else f'{a} to {b}'} excluded" for a, b in data.exclude),
        ]

    def sources(self) -> list[list[str]]:
        returns, roles, columns = self.returns, self.returns.roles, self.columns
        spans = zip(
            *(columns[name].tolist() for name in ("n", "first", "last", "status")), strict=True
        )
        used = {
            name: f"{n:,.0f} from {first} to {last}" if first else status
            for name, (n, first, last, status) in zip(roles.stocks, spans, strict=True)
        }
        dividends = {s.index_name: s.index_includes_dividends for s in returns.samples}
        cells = []
        for name in dict.fromkeys([*roles.regressors, *roles.exchange_rates.values(), *used]):
            if not (origin := returns.origins.get(name)):
                continue
            lost: Counter[int] = Counter()
            for stretch in self.facts.left_out.get(name, ()):
                lost[stretch.why] += stretch.periods
            pair = roles.exchange_rates.get(name)
            cells.append(
                [
                    name,
                    origin.source + f", column {origin.column}" * (origin.column != name),
                    yes_or_no(dividends.get(name, origin.adjusted)),
                    (origin.currency or EMPTY) + (f", converted at {pair}" if pair else ""),
                    f"{origin.rows:,} ({returns.values_read[name]:,})",
                    used.get(name, ""),
                    "; ".join(f"{count:,}: {GAPS[why]}" for why, count in lost.items()),
                ]
            )
        return cells

    def _data(self, name: str, flags: list[Fact]) -> dict[str, Any]:
        returns, report = self.returns, self.report
        origin, own = returns.origins.get(name), [f for f in flags if subject(f) == name]
        stale = [flag.values for flag in own if flag.code == "unchanged_prices"]
        return {
            **{key: getattr(origin, key, None) for key in _ORIGIN},
            "dates_with_a_value": returns.values_read.get(name),
            "converted_with": returns.roles.exchange_rates.get(name),
            "left_out": [
                {"first": first, "last": last, "periods": periods, "reason": GAPS[why]}
                for first, last, periods, why in self.facts.left_out.get(name, ())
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
        return {"series": {name: self._data(name, self.shared) for name in names}}

    def stock_document(self, row: int) -> dict[str, Any]:
        name = self.returns.roles.stocks[row]
        return {"data": self._data(name, self.flags.get(name, []))}

    def about(self) -> list[tuple[str, str]]:
        return [
            *(("Flag", self.report.sentence(flag)) for flag in self.shared),
            *(("Note", note) for note in [*self.report.notes, *self.repairs][:200]),
            ("Set in the config", listing(self.corrections, 50)),
        ]
