"""Which series a config's name means, and which series are stocks when it names none."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from marketmodel.config.model import is_excess_name
from marketmodel.core.arrays import Array
from marketmodel.core.text import folded, listing, suggestion
from marketmodel.data.prices import Market, Panel, series_names, series_origins
from marketmodel.data.returns import Returns

_OF_A_FACTOR = " (factor)"
_FACTORS = {"smb", "hml", "strev", "ltrev", "qmj", "bab"}
# These are also tickers, such as Regions Financial's and Comerica's.
_FACTORS_OR_TICKERS = {"rf", "cma", "rmw", "mom", "umd", "wml"}
_YIELDS_AND_VOLUMES = re.compile(
    r"\^(irx|fvx|tnx|tyx)|dgs\d+(mo)?|gs\d+m?|d?tb\d+(ms|wk|yr)?|ustb\d+[my]|fedfunds|dff|dividends?"
    r"|(.*[ _])?(volume|volumen|(?<!high )yield|t-?bills?|risk[ _-]?free([ _]rate)?)|cetes ?\d*"
    r"|[se]?ma ?\d+"
)
# Headings of rates and statistics. Some are tickers too, if they are written as one.
_RATES_AND_STATISTICS = re.compile(
    r"(?!.*(excess|exceso|premium|prima|[-−–] ?(rf|risk|t-?bill)))("
    r".*\b(risk.?free|t.?bills?|libre de riesgo|cetes|moving average|std\.? ?dev)\b.*"
    r"|(\w+ )?r_?f( rate| \d+\w*)?|mean|promedio|div|dividendos?"
    r"|(.*\d.* |us )?treasury( (rate|yield|bill|bond|note).*)?|(interest )?rate|tasa|average"
    r"|rolling .*|.* vol\.|(.* )?(market cap|shares outstanding|exchange rate)|tipo de cambio|days"
    r")( ?\(.*\)| ?%)?"
)
_TICKER = re.compile(r"[A-Z\d^.=/:&-]+")
_PUNCTUATION = re.compile(r"[\W_]")
_SELDOM = 0.15  # The share of rows in which a rate may be negative. Returns are more often.


def may_be_ticker(name: str) -> bool:
    return bool(_TICKER.fullmatch(name))


def _is_rate_or_statistic(name: str, values: Array) -> bool:
    if name in ("RF", "rf"):  # Unless it has the prices or returns of Regions Financial.
        return bool((values < 1).any() and (values < 0).sum() < _SELDOM * (values >= 0).sum())
    return not may_be_ticker(name) and bool(_RATES_AND_STATISTICS.fullmatch(name.casefold()))


def _loosely(name: str) -> str:
    """A share class is one and the same in BRK.B, BRK-B and BRK/B."""
    return re.sub(r"(?<=[a-z])[./ _](?=[abc]$)", "-", folded(name))


class Spelling:
    """Finds a name as the data spell it, in any letter case, or by one of its aliases."""

    def __init__(
        self, names: Iterable[str], aliases: Mapping[str, Sequence[str]] | None = None
    ) -> None:
        self.names = dict.fromkeys(names)
        self._aliases = aliases or {}

    def __contains__(self, name: str) -> bool:
        return self(name) in self.names

    @cached_property
    def _loose(self) -> dict[str, str]:
        """A name wins over an alias, and one that two series share matches neither."""
        by_key: dict[str, str] = {}
        others = [(alias, name) for name in self.names for alias in self._aliases.get(name, ())]
        for pairs in (others, [(name, name) for name in self.names]):
            distinct = {(_loosely(spelt), name) for spelt, name in pairs}
            counts = Counter(key for key, _ in distinct)
            by_key |= {key: name for key, name in distinct if counts[key] == 1}
        return by_key

    def __call__(self, name: str) -> str:
        return name if name in self.names else self._loose.get(_loosely(name), name)

    def factor(self, name: str) -> str:
        """As a factor or the risk-free rate, where a stock may have the same name."""
        return apart if (apart := self(name + _OF_A_FACTOR)) in self.names else self(name)

    def listed(self, words: Iterable[str]) -> list[str]:
        """The names in words that may each list several, as A,B does. "Apple, Inc." stays whole."""
        parts = ([word] if word in self else word.split(",") for word in words)
        return [name.strip() for names in parts for name in names if name.strip()]

    def hint(self, name: str) -> str:
        return suggestion(name, self.names) or f" There are: {listing(list(self.names))}."


def aliases(panels: Sequence[Panel]) -> dict[str, tuple[str, ...]]:
    return {name: origin.aliases for name, origin in series_origins(panels) if origin.aliases}


def factors_told_apart(panels: Sequence[Panel]) -> Sequence[Panel]:
    """Rename a factor that has a stock's name in another table, as French's RF and CMA do."""
    counts = Counter(
        name for name in series_names(panels) if name.casefold() in _FACTORS_OR_TICKERS
    )
    if not (shared := {name for name, count in counts.items() if count > 1}):
        return panels
    factors = [shared.intersection(not_stocks([panel])) for panel in panels]
    as_factor = Counter(name for own in factors for name in own)
    stocks = {name for name in shared if as_factor[name] < counts[name]}
    return [
        replace(
            panel, names=tuple(n + _OF_A_FACTOR if n in own & stocks else n for n in panel.names)
        )
        for panel, own in zip(panels, factors, strict=True)
    ]


def not_stocks(panels: Sequence[Panel]) -> Iterator[str]:
    """Well-known factors, rates, volumes and statistics, and what the reader marks as no stock."""
    for panel in panels:
        keys = [_PUNCTUATION.sub("", n.removesuffix(_OF_A_FACTOR).casefold()) for n in panel.names]
        excess = set(filter(is_excess_name, panel.names))
        is_lone_return = panel.holds != "prices" and len(keys) == 1
        has_factors = excess or {"smb", "hml"} <= set(keys) or is_lone_return
        for row, name in enumerate(panel.names):
            if (
                name in excess
                or not panel.origins[row].is_stock
                or (has_factors and keys[row] in _FACTORS | _FACTORS_OR_TICKERS)
                or _YIELDS_AND_VOLUMES.fullmatch(name.casefold())
                or _is_rate_or_statistic(name, panel.values[row])
            ):
                yield name


def stock_spelling(returns: Returns) -> Spelling:
    others = {name: origin.aliases for name, origin in returns.origins.items()}
    return Spelling(returns.roles.stocks, others)


def spelling_of(market: Market) -> Spelling:
    """For the names of a run's stocks."""
    return Spelling(market.roles.stocks, aliases(market.panels))
