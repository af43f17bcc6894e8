"""Which series is the index, when a job does not say or names a file in its place."""

import re
from collections.abc import Sequence
from pathlib import Path

from marketmodel.config.job import AnyJob
from marketmodel.config.model import is_excess_name
from marketmodel.core.notices import Notice, notice
from marketmodel.core.text import listing
from marketmodel.data.prices import Panel, series_names, series_origins
from marketmodel.errors import ConfigError

_MOST_LISTED = 20
# Downloads are named like "HistoricalData_SPX" or "S&P 500 Historical Data", so these may be part
# of a name. Words that are also companies, such as Dow and Nasdaq, count only with what follows.
_WELL_KNOWN = re.compile(
    r"(?<![a-z\d])("
    r"gspc|spx|spy|voo|ivv|vti|s ?(&|and|n)? ?p ?500(tr)?|sandp|ixic|ndx|qqq|dji|djia|rut"
    r"|nasdaq ?(composite|100)|dow jones|russell ?[123]000|wilshire ?5000|msci (world|acwi)|acwi"
    r"|gsptse|tsx composite|mxx|ipc|bvsp|ibov|ibovespa|ipsa|merval|ftse( ?(100|250))?|gdaxi"
    r"|dax( ?[34]0)?|fchi|cac ?40|ibex ?35|(euro ?)?stoxx( ?(50e?|600))?|ssmi|n225|nikkei( ?225)?"
    r"|topix|hsi|hang seng index|csi ?300|kospi|ks11|nsei|nifty( ?50)?|bsesn|sensex|axjo|asx ?200"
    r"|[ve]wret[dx]|sprtrn|spindx"
    r")(?![a-z\d]|\.[a-z]{1,2}$)"  # SPX.L is a company in London.
)
_WHOLE_NAMES = {"market", "mkt", "index", "market index", "benchmark", "mercado", "índice"}
_WHOLE_NAMES |= {"indice", "s&p", "^ibex", "^aex", "spy.us", "rm", "índice de mercado"}
# What a heading may add to one of those names, as Market Return (%) does.
_WHAT_IT_HOLDS = re.compile(r"\b(returns?|price|level|(adj )?close|rendimiento|precio)\b|[(%)]")


def is_well_known_index(name: str) -> bool:
    words = " ".join(re.split(r"[\s_-]+", name.casefold()))
    bare = _WHAT_IT_HOLDS.sub("", words).strip()
    return bare in _WHOLE_NAMES or is_excess_name(name) or bool(_WELL_KNOWN.search(words))


def is_index_name(heading: str) -> bool:
    """Whether a column among a stock's open, high and low is plainly an index's prices."""
    name = re.sub(r" (adj )?(close|price|level)$", "", heading.casefold().lstrip("^"))
    return name in ("market", "mercado", "s&p") or bool(_WELL_KNOWN.fullmatch(name))


def with_roles_named(job: AnyJob, panels: Sequence[Panel]) -> tuple[AnyJob, list[Notice]]:
    """The job with a series for its index and its rate, and a note if the index was our choice."""
    if (rate := job.model.risk_free) and rate.series:
        series = _series_of_file(rate.series, panels)
        job = job.changed("model", risk_free=rate.model_copy(update={"series": series}))
    index = _series_of_file(job.data.index, panels) if job.data.index else _only_index(job, panels)
    if index == job.data.index:
        return job, []
    said = f"The index is {index}, the only well-known one in the data. To use another, set index."
    notes = [] if job.data.index else [notice("stated", text=said)]
    job = job.changed("data", index=index)
    for key, mistake in job.model.mistakes(job):
        raise ConfigError(f"With {index} as the index, {key} {mistake}.")
    return job, notes


def _series_of_file(name: str, panels: Sequence[Panel]) -> str:
    """The one series in the file of this name. Any other name stays as it is."""
    file = Path(name).name
    if "." not in file or name in series_names(panels):
        return name
    held = {
        series
        for series, origin in series_origins(panels)
        if origin.source == file or origin.source.startswith((f"{file},", f"{file} "))
    }
    if len(held) > 1:
        raise ConfigError(f"{file} holds {listing(sorted(held))}. Name one in place of the file.")
    return held.pop() if held else name


def _only_index(job: AnyJob, panels: Sequence[Panel]) -> str:
    names = list(dict.fromkeys(series_names(panels)))
    taken = {name.casefold() for name in (*job.data.stocks, *job.model.factors)}
    known = [name for name in names if is_well_known_index(name) and name.casefold() not in taken]
    if len(known) == 1:
        return known[0]
    if len(names) == 1:
        raise ConfigError(
            f"A beta needs a market index, and the data hold only {names[0]}. Add the index's "
            'file, or download one with index = "^GSPC" and source = "yahoo".'
            + "".join(f"\n{note}" for panel in panels for note in panel.notes)
        )
    choices = listing(known or names, _MOST_LISTED, "or")
    raise ConfigError(
        f"Which series is the market index? It could be {choices}. Name it with --index NAME, "
        'or with index = "NAME" in a config or a call.'
    )
