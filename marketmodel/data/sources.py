"""Where each series came from and what was done to it, in the words of every report."""

from collections.abc import Sequence
from typing import NamedTuple

from marketmodel.config.data import Data
from marketmodel.core.notices import Notice
from marketmodel.core.text import counted, listing
from marketmodel.data.returns import Returns
from marketmodel.data.sentences import Wording, sentence

MOST_LISTED = 30  # More stocks than this share a line when they share a source.
_MOST_LINES = 50
_DIVIDENDS = {
    "stock": {
        True: "adjusted for splits and dividends",
        False: "not adjusted for splits and dividends",
        None: "not known to be adjusted for splits and dividends",
    },
    "index": {
        True: "with dividends",
        False: "without dividends",
        None: "not known to include dividends",
    },
}


class Source(NamedTuple):
    """Of one series, or of several stocks that agree in all of this."""

    names: Sequence[str]
    location: str
    rows: int | None
    """How many were read. None for a shared source."""
    role: str
    """Either "stock" or "index". It is empty for a factor or a rate, which has no dividends."""
    includes_dividends: bool | None
    currency: str | None
    exchange_rate: str | None

    def __str__(self) -> str:
        parts = [
            self.location,
            self.rows and f"{counted(self.rows, 'row')} read",
            self.currency and f"in {self.currency}",
            self.exchange_rate and f"converted into the index's currency at {self.exchange_rate}",
            self.role and _DIVIDENDS[self.role][self.includes_dividends],
        ]
        return f"{listing(self.names)}: {', '.join(str(part) for part in parts if part)}."


def location(returns: Returns, name: str) -> str:
    origin = returns.origins[name]
    return origin.source + ("" if origin.column in (name, "") else f", column {origin.column}")


def sources(returns: Returns) -> list[Source]:
    """The indexes, factors and rates, and then the stocks."""
    roles, origins = returns.roles, returns.origins
    # A file's "adjusted" is true of its stocks alone, so an index's sample has the say.
    indexes = {sample.index_name: sample.index_includes_dividends for sample in returns.samples}

    def source(names: Sequence[str], where: str, rows: int | None) -> Source:
        name, origin = names[0], origins[names[0]]
        role = "index" if name in roles.indexes else "stock" if name in roles.row_of else ""
        dividends, pair = indexes.get(name, origin.adjusted), roles.exchange_rates.get(name)
        return Source(names, where, rows, role, dividends, origin.currency, pair)

    single = [*roles.regressors, *roles.exchange_rates.values()]
    groups: dict[tuple[str, bool | None, str | None, str | None], list[str]] = {}
    for name in filter(origins.__contains__, roles.stocks):
        if len(roles.stocks) <= MOST_LISTED:
            single.append(name)
            continue
        origin = origins[name]
        shared = origin.source.removesuffix(f" ({name})")
        key = shared, origin.adjusted, origin.currency, roles.exchange_rates.get(name)
        groups.setdefault(key, []).append(name)
    single = [name for name in dict.fromkeys(single) if name in origins]
    return [
        *(source([name], location(returns, name), origins[name].rows) for name in single),
        *(source(names, shared, None) for (shared, *_), names in groups.items()),
    ]


def repairs(returns: Returns) -> list[Notice]:
    return [repair for origin in returns.origins.values() for repair in origin.repairs]


def corrections(data: Data) -> str:
    """What the config says to change in the data, or to let pass."""
    each = [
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
    return listing(each, _MOST_LINES)


def source_lines(
    returns: Returns, data: Data, wording: Wording, notes: Sequence[str]
) -> list[tuple[str, str]]:
    """All of the above as labelled sentences. `notes` go before those on the returns."""
    corrected = corrections(data)
    sharing: dict[Source, list[str]] = {}
    for source in sources(returns):
        sharing.setdefault(source._replace(names=()), []).extend(source.names)
    by_label = {
        "Prices": [str(source._replace(names=names)) for source, names in sharing.items()],
        "Repair": [sentence(repair, wording) for repair in repairs(returns)],
        "Note": [*notes, *dict.fromkeys(sentence(note, wording) for note in returns.notes)],
        "Set in the config": [f"{corrected}."] if corrected else [],
    }
    lines = []
    for label, texts in by_label.items():
        more = [f"… and {len(texts) - _MOST_LINES:,} more."] if len(texts) > _MOST_LINES else []
        lines += [(label, text) for text in (*texts[:_MOST_LINES], *more)]
    return lines
