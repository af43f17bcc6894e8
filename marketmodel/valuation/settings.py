"""The keys of [valuation]."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from functools import cache
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PlainSerializer,
    TypeAdapter,
    ValidationInfo,
    WrapValidator,
    model_validator,
)

from marketmodel.config.fields import (
    Choice,
    Day,
    Fraction,
    Mistake,
    Name,
    Rate,
    Settings,
    Several,
    day_range,
    from_percent,
)
from marketmodel.config.files import File
from marketmodel.config.job import FeatureTable, Needs
from marketmodel.core.text import folded
from marketmodel.market.settings import EstimatorName
from marketmodel.valuation.limits import LIMITS

_LARGEST_BARE_RATIO = 20
LARGEST_RATIO = 200
DEBT_BETAS = (-0.5, 1.5)
PREMIA = ("size_premium", "country_premium", "specific_premium")
"""The target's keys that are added to its cost of equity."""


def _ratio(value: Any, info: ValidationInfo) -> Any:
    bare = type(value) in (int, float) and not (info.context or {}).get("replay")
    if bare and value > _LARGEST_BARE_RATIO:
        raise ValueError(f'should be a ratio: write {value / 100:g} or "{value:g}%"')
    return from_percent(value)


def _gross_debt(value: float, info: ValidationInfo) -> float:
    """A peers file's net debt is kept here too, and so is in its replay."""
    context = info.context or {}
    if value < 0 and not (context.get("replay") or context.get("net_debt")):
        raise ValueError(
            "should be 0 or more. For net cash, write a debt_to_equity below 0 in its place"
        )
    return value


def _debt_beta(value: float) -> float:
    low, high = DEBT_BETAS
    if not low <= value <= high:
        raise ValueError(f"should be from {low} to {high}; most debt has a beta of 0 to 0.4")
    return value


def _method(value: Any) -> Any:
    return value.replace("-", "_").replace(" ", "_") if isinstance(value, str) else value


def _gearing(value: float) -> float:
    if value >= 1:
        raise ValueError(
            f"should be below 1, as it is debt / (debt + equity): write {value / 100:g} for "
            f"{value:g}%. For debt over equity, use debt_to_equity"
        )
    return value


def _possible(value: float, info: ValidationInfo) -> float:
    """A report that an earlier release made still replays, with a flag."""
    low, high = LIMITS[str(info.field_name)].possible
    if not (low <= value <= high or (info.context or {}).get("replay")):
        hint = f'. For {value * 1e4:g}%, write "{value * 1e4:g}%"' if 0 < value < low else ""
        raise ValueError(f"is {value * 100:g}%, and should be from {low:.1%} to {high:.0%}{hint}")
    return value


def _currency(code: str) -> str:
    if not re.fullmatch("[A-Za-z]{3}", code.strip()):
        raise ValueError('should be a three-letter code, such as "USD"')
    return code.strip().upper()


def _agrees(stated: float, derived: float) -> bool:
    """Whether they are the same but for the rounding of what was typed."""
    last_digit = 10.0 ** int(Decimal(repr(stated)).as_tuple().exponent)
    return abs(stated - derived) <= last_digit / 2 + abs(derived) / 100


Currency = Annotated[str, AfterValidator(_currency)]
Premium = Annotated[Rate, AfterValidator(_possible)]
TaxRate = Annotated[Fraction, Field(ge=0)]


class Financing(Settings):
    """The amounts, D/E or gearing. A ratio below 0 is net cash."""

    debt_to_equity: Annotated[float, BeforeValidator(_ratio)] | None = None
    gearing: Annotated[float, AfterValidator(_gearing), BeforeValidator(from_percent)] | None = None
    market_cap: Annotated[float, Field(gt=0)] | None = None
    debt: Annotated[float, AfterValidator(_gross_debt)] | None = None
    tax_rate: TaxRate
    debt_beta: Annotated[float, AfterValidator(_debt_beta)] = 0.0

    @property
    def from_amounts(self) -> bool:
        return self.market_cap is not None and self.debt is not None

    @property
    def ratio(self) -> float:
        """D/E."""
        if self.market_cap is not None and self.debt is not None:
            return self.debt / self.market_cap
        if self.debt_to_equity is None and self.gearing is not None:
            return self.gearing / (1 - self.gearing)
        return self.debt_to_equity or 0.0

    @property
    def from_gearing(self) -> bool:
        return self.debt_to_equity is None and not self.from_amounts

    @model_validator(mode="after")
    def _has_one_ratio(self) -> Self:
        stated, ratio = self.debt_to_equity, self.ratio
        if self.from_gearing and self.gearing is None:
            raise ValueError(
                "needs debt_to_equity, or market_cap and debt, or gearing. Write 0 for no debt"
            )
        if stated is not None and not _agrees(stated, ratio):
            raise ValueError(
                f"has a debt_to_equity of {stated:g}, but its debt over its market_cap is "
                f"{ratio:.4g}. Keep the one that is at market value, and remove the other"
            )
        if not -1 < ratio <= LARGEST_RATIO:
            raise ValueError(
                f"has a D/E of {ratio:g}, which should be above -1 and at most {LARGEST_RATIO}. "
                "Check that the amounts are in one unit"
            )
        gearing = None if self.from_gearing else self.gearing
        if gearing is not None and not _agrees(gearing, ratio / (1 + ratio)):
            raise ValueError(
                f"has a gearing of {gearing:g}, but its D/E of {ratio:.4g} makes debt / (debt "
                f"+ equity) {ratio / (1 + ratio):.4g}. Remove one"
            )
        return self


class Company(Financing):
    cash: Annotated[float, Field(ge=0)] | None = None
    index: Name | None = None
    date: Day | None = None

    @property
    def cash_share(self) -> float:
        """Cash over market cap plus debt."""
        return (
            self.cash / self.market_cap / (1 + self.ratio) if self.cash and self.market_cap else 0
        )

    @model_validator(mode="after")
    def _cash_fits(self) -> Self:
        if self.cash and self.market_cap is None:
            raise ValueError("has cash, so it needs market_cap too, in the same unit")
        if self.cash and self.ratio < 0:
            raise ValueError(
                "has cash and a debt below 0, which would count the cash twice. Give the gross "
                "debt, or remove the cash"
            )
        if self.cash_share >= 1:
            raise ValueError(
                f"has cash of {self.cash_share:.3g} times its market_cap plus debt, which should "
                "be below 1. Check that the amounts are in one unit"
            )
        return self


class Target(Financing):
    cost_of_debt: Annotated[Rate, Field(ge=0)] | None = None
    size_premium: Premium = 0.0
    country_premium: Premium = 0.0
    specific_premium: Premium = 0.0
    currency: Currency | None = None

    @property
    def premia(self) -> dict[str, float]:
        return {key: getattr(self, key) for key in PREMIA}

    @property
    def has_rates(self) -> bool:
        return self.cost_of_debt is not None or any(self.premia.values())


class PeersEntry(File):
    tax_rate: TaxRate | None = None
    """For every peer, in place of a column."""
    _in_replay: bool = False

    @model_validator(mode="after")
    def _note_replay(self, info: ValidationInfo) -> Self:
        self._in_replay |= bool((info.context or {}).get("replay"))
        return self

    @property
    def is_replayed(self) -> bool:
        """In a replay, with the file's hash and none of the keys that choose other figures."""
        is_described = self.range or self.columns or self.tax_rate is not None
        return self._in_replay and bool(self.sha256) and not is_described


@cache
def _dated_rows() -> TypeAdapter[tuple[Company, ...]]:
    return TypeAdapter(Annotated[Several[Company], Field(min_length=1)])


def _one_or_dated(value: Any, _: object, info: ValidationInfo) -> Company | tuple[Company, ...]:
    """Chosen here, since a union would report the mistakes of both forms."""
    if isinstance(value, dict) and set(value) == {"rows"}:
        value = value["rows"]
    if not isinstance(value, list | tuple):
        return Company.model_validate(value, context=info.context)
    return _dated_rows().validate_python(value, context=info.context)


def _as_table(
    rows: Company | tuple[Company, ...],
) -> Company | dict[str, tuple[Company, ...]]:
    """TOML writes lists before tables, so a bare list would move its peer in a replay."""
    return {"rows": rows} if isinstance(rows, tuple) else rows


PeerRows = Annotated[
    Company | tuple[Company, ...], WrapValidator(_one_or_dated), PlainSerializer(_as_table)
]


def day_of(row: Company) -> date:
    """A month stands for its last day. An undated row holds at every date."""
    return _last_day(row.date) if row.date else date.min


@cache
def _last_day(text: str) -> date:
    return day_range(text)[1]


def in_date_order(rows: Company | tuple[Company, ...]) -> list[Company]:
    return sorted(rows, key=day_of) if isinstance(rows, tuple) else [rows]


@dataclass(frozen=True)
class PeersFile:
    """How a peers file was read, for the messages and the page that cite it."""

    source: str
    rows: Mapping[str, int]  # Each peer's first, by its folded name.
    unit: str | None = None  # Of the amounts, such as "millions", if the file says.
    unused_columns: tuple[str, ...] = ()
    unused_rows: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    currencies: tuple[str, ...] = ()  # That the rows name.
    multiplied: tuple[str, ...] = ()  # The headings whose product is the market cap.
    book_ratio: str | None = None  # The heading of a ratio that may be at book value.


class Valuation(FeatureTable):
    stock_keys = ("companies",)

    risk_free: Rate | None = None
    equity_premium: Annotated[Premium, Field(gt=0)] | None = None
    currency: Currency | None = None
    inflation: dict[Currency, Rate] = {}
    beta: EstimatorName = "ols"
    unlevering: Choice[Annotated[Literal["hamada", "harris_pringle"], BeforeValidator(_method)]] = (
        "hamada"
    )
    peers: (
        Annotated[PeersEntry, BeforeValidator(lambda v: {"path": v} if isinstance(v, str) else v)]
        | None
    ) = None
    companies: dict[str, PeerRows] = {}
    """Once the job has read `peers`, its rows are here too."""
    target: Target | None = None
    _file: PeersFile | None = None

    @property
    def has_peers(self) -> bool:
        return bool(self.companies or self.peers)

    def rows(self, peer: str) -> list[Company]:
        return in_date_order(self.companies[peer])

    @property
    def target_currency(self) -> str | None:
        return (self.target and self.target.currency) or self.currency

    @property
    def conversion(self) -> tuple[float, float] | None:
        """The inflation of the rates' currency and of the target's, if they are two."""
        own, its = self.currency, self.target_currency
        if own and its and own != its and {own, its} <= set(self.inflation):
            return self.inflation[own], self.inflation[its]
        return None

    @property
    def needs(self) -> Needs:
        intervals = (self.beta,) if self.has_peers or self.risk_free is not None else ()
        return Needs(
            names_stocks=self.has_peers,
            stocks=tuple(self.companies),
            long_history=self.has_peers,
            intervals=intervals,
            notes=self._file.notes if self._file else (),
        )

    @property
    def file(self) -> PeersFile | None:
        return self._file

    def read_from(self, file: PeersFile) -> Self:
        copy = self.model_copy()
        copy._file = file
        return copy

    def row_of(self, peer: str) -> int | None:
        """The peer's row in the file, however the prices spell its name."""
        return self._file.rows.get(folded(peer)) if self._file else None

    def cited(self, peer: str) -> str:
        """The peer's name, with its place in the file."""
        row = self.row_of(peer)
        return f"{peer} ({self._file.source}, row {row})" if self._file and row else peer

    def mistakes(self, config: Any) -> Iterator[Mistake]:
        if (self.risk_free is None) != (self.equity_premium is None):
            keys = ["valuation.risk_free", "valuation.equity_premium"]
            missing_first = keys if self.risk_free is None else keys[::-1]
            yield " ".join(missing_first), "is missing: a cost of equity needs both rates"
        elif self.risk_free is None and self.target and self.target.has_rates:
            yield (
                "valuation.risk_free valuation.equity_premium",
                "and equity_premium are missing: the target's rates add to a cost of equity",
            )
        if self.target and not self.has_peers:
            yield (
                "valuation.companies valuation.peers",
                "is missing: a target is relevered from its peers. List them, or set "
                'peers = "peers.csv"',
            )
        seen: dict[str, str] = {}
        for name in self.companies:
            if (first := seen.setdefault(folded(name), name)) != name:
                yield "valuation.companies", f'has both "{first}" and "{name}"; remove one'
            days = [day_of(row) for row in self.rows(name)]
            if len(days) > 1 and (date.min in days or len(set(days)) < len(days)):
                yield "valuation.companies", f"has several rows for {name}: give each its own date"
        if self.risk_free is not None:
            yield from self._currency_mistakes()

    def _currency_mistakes(self) -> Iterator[Mistake]:
        own, its = self.currency, self.target and self.target.currency
        keys = "valuation.currency valuation.inflation valuation.target"
        if not own and (its or self.inflation):
            yield (
                keys,
                "is missing: say which currency the risk-free rate and the premia are in, such as "
                f'currency = "{its or next(iter(self.inflation))}"',
            )
        elif its and its != own and (lacking := {own, its} - set(self.inflation)):
            yield (
                f"valuation.inflation {keys}",
                f"has no rate for {' or '.join(sorted(map(str, lacking)))}: the rates are in {own} "
                f"and the target is in {its}, so the cost of equity must be converted. Give the "
                f'long-run rate of each, such as inflation = {{ {own} = "2%", {its} = "4%" }}',
            )
        elif self.target and not its and (others := sorted(set(self.inflation) - {own})):
            yield (
                f"valuation.target.currency {keys}",
                f"is missing, though inflation names {others[0]}: give the currency of the "
                f'target\'s cash flows and debt, such as currency = "{others[0]}"',
            )


TABLE = Valuation, Field(default_factory=Valuation)
