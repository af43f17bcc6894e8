"""An event study in words: why an event failed or is flagged, the tests, and the answer."""

from collections.abc import Mapping, Sequence
from math import expm1, isnan
from typing import Any, NamedTuple

from marketmodel.core.arrays import Array
from marketmodel.core.text import counted, listing
from marketmodel.data.prepare.wording import GAPS
from marketmodel.data.returns import Gap
from marketmodel.events.averages import Effect
from marketmodel.events.significance import HEADLINE
from marketmodel.output.formats import fixed, level, p_is, percent, signed, signed_percent
from marketmodel.output.glossary import GlossaryTerm

Row = Mapping[str, Any]
"""Of one of the study's tables, with its `window` in words."""
_NOTICEABLE = 0.01
_VIOLENT_MARKET = "own tests unreliable in a violent market"
_MOST_NAMED = 3
_NO_HISTORY = "the stock has too few earlier returns"
_SWAP_COUNTS = (
    "Of the {swappable} dates that can be read both ways, {closed} fall on days without trading, "
    "and {closed_if_swapped} would if swapped."
)

WORDING: dict[str, tuple[str, str]] = {
    "no_event_estimated": ("", "No event could be estimated."),
    "events_file": ("", "The events are from {source}, columns {columns!l}."),
    "events_given": ("", "The events were given in the call."),
    "no_stock": ("no stock", "The row names no stock."),
    "no_date": ("no date", "The row has no date."),
    "unreadable_date": (
        "unreadable date",
        "{text!q} is not plainly one day. Write it like 2020-01-31.",
    ),
    "unreadable_cell": ("unreadable date", "{text}"),
    "unknown_stock": ("", "No series in the data is called {series!q}."),
    "not_in_stocks": ("", "The stock is not among data.stocks."),
    "repeat": ("", "An earlier row has the same stock and day 0, and the event counts once."),
    "date_outside": (
        "date outside the data",
        "The date is outside the returns, which run from {first} to {last}.",
    ),
    "window_outside": (
        "window outside the data",
        "The window runs outside the returns, which go from {first} to {last}.",
    ),
    "short_history": (
        "too little history",
        "It has {count} returns to estimate the model on, and needs {minimum} "
        "(events.min_observations).",
    ),
    "returns_run": ("", "Its returns run from {first} to {last}."),
    "no_fit": (
        "no model fits",
        "No model fits the estimation days: the index or a factor does not vary or repeats "
        "another, or a return is infinite.",
    ),
    "no_residual": (
        "no residual",
        "The stock never moves on the estimation days, or follows the index exactly, so there is "
        "nothing to test against.",
    ),
    "window_lacks_return": ("gap in the window", "The window has no return on {date}."),
    **{f"gap_{Gap(gap).name.lower()}": ("", f"Cause: {why}.") for gap, why in GAPS.items()},
    "window_lacks_factor": (
        "gap in the window",
        "The index or a factor has no return on {date}, in the window.",
    ),
    "move_at_event": (
        "doubtful move on {date} taken as real",
        "The move of {series} on {date} is inside an event's window, so it is taken as real. If it "
        "is not, the result is wrong.",
    ),
    "thin_trading": (
        "thin trading",
        "The stock has no price, or an unchanged one, on {share:.0%} of the estimation days. A "
        "fitted beta is then too low, and the tests reject too often.",
    ),
    "unchanged_in_window": (
        "no price change in the window",
        "The price does not change in the window, as when trading is halted. The reaction may come "
        "later.",
    ),
    "windows_overlap": (
        "overlapping windows",
        "The window shares days with that of another event of the same stock, so those days' "
        "returns count for both.",
    ),
    "violent_market": (
        _VIOLENT_MARKET,
        "The index moved far more than usual in the window. Stocks are more volatile then, so the "
        "t test and the SQ test of one event find an effect too often.",
    ),
    "day_merged": (
        "the index lacks a day",
        "The stock traded on a day in the window for which the index has no return, and that day "
        "counts with the next. If the index's row was lost, its move is missing from the model.",
    ),
    "day0_late": (
        "day 0 is late",
        "Day 0 is over five days after the event's date, because the index has no return between.",
    ),
    "delisted": (
        "delisted in the window",
        "The stock's returns end on {date}, as at a delisting, and the later days count as 0. If "
        "the data lack the delisting return, or merely end there, the CAR misses what followed.",
    ),
    "delisted_before": (
        "delisted before the window",
        "The stock's returns end on {date}, before the window opens.",
    ),
    "halted_until_delisting": (
        "gap in the window",
        "The stock has no price from {first} until its last return, on {date}, which is after the "
        "window. A longer window would hold that return.",
    ),
    "gap_total_loss": (
        "",
        'The stock loses 100%, which has no logarithm. To keep it, set `model|returns = "simple"`',
    ),
    "too_few_returns": (
        "too little history",
        "The stock has {count} usable returns in all, and model.min_observations asks for "
        "{minimum}. The key for an event's own fit is events.min_observations.",
    ),
    "unreadable_time": (
        "unreadable time",
        "The time or zone in {text!q} cannot be read. Write it like 16:05, 4:05 PM ET or "
        "16:05-04:00.",
    ),
    "dates_swapped": (
        "",
        f"The events' days and months look swapped, as a spreadsheet does it. {_SWAP_COUNTS} "
        "Check date_order or export the file again. To swap them back, set "
        "`events|swapped_dates = true`; if they are right, set it to false.",
    ),
    "dates_perhaps_swapped": (
        "day and month may be swapped",
        f"Check that the dates' days and months are not swapped. {_SWAP_COUNTS} If they are, set "
        "`events|swapped_dates = true`; if not, set it to false.",
    ),
    "swapped_spelling": (
        "",
        "Also, every date past the 12th is unreadable, or is spelt unlike the rest.",
    ),
}

ABNORMAL_RETURN = GlossaryTerm(
    "abnormal return",
    "The stock's return less the one that the model expected. It is the part that news about the "
    "stock itself could explain.",
)
CAR = GlossaryTerm("CAR", "The cumulative abnormal return: the sum over the days of a window.")
DAY_0 = GlossaryTerm(
    "day 0",
    "The first trading day on which the news could move the price. Other days count from it.",
)
HEADLINE_TEST = GlossaryTerm(
    "headline test",
    "The test of a zero mean that holds up when events share days or raise volatility: Boehmer, "
    "Musumeci and Poulsen's, adjusted for overlap. It gives calm stocks more weight.",
)
SQ_TEST = GlossaryTerm(
    "SQ test",
    "The sample quantile test ranks the CAR among the stock's own earlier ones. Unlike the t test, "
    "it does not assume normal returns. Both reject too often if the stock is more volatile at "
    "the event than before it.",
)
WEIGHTED_MEAN = GlossaryTerm(
    "weighted mean",
    "The mean with each CAR weighted by one over its standard error, as in the headline test. Its "
    "interval holds the values that the test accepts.",
)
BUY_AND_HOLD = GlossaryTerm(
    "buy and hold", "The stock's compounded return over the window, less the model's."
)
RESIDUAL_DEVIATION = GlossaryTerm(
    "residual deviation",
    "The typical size of an abnormal return on the estimation days: their standard deviation.",
)
MODELS = {
    "market": "The market model on {}",
    "market_adjusted": "Market-adjusted returns against {}",
    "mean_adjusted": "Mean-adjusted returns, on the trading days of {}",
}


class Test(NamedTuple):
    short_name: str
    name: str
    misleads: str


TESTS = {
    "kp_overlap": Test(
        "Adjusted BMP",
        "Overlap-adjusted BMP, after Kolari, Pape and Pynnönen",
        "The headline. It allows for extra variance and shared days, and gives calm stocks more "
        "weight than the mean CAR does.",
    ),
    "cross_sectional": Test(
        "Cross-sectional t",
        "Cross-sectional t",
        "Rejects too often when events share days, and a few volatile stocks can decide it.",
    ),
    "patell": Test(
        "Patell", "Patell", "Rejects too often when events raise variance or share days."
    ),
    "bmp": Test(
        "BMP", "Boehmer, Musumeci and Poulsen (BMP)", "Rejects too often when events share days."
    ),
    "rank": Test(
        "Rank",
        "Corrado's rank",
        "Rejects too often when events raise variance or partly overlap, and too seldom in long "
        "windows.",
    ),
    "grank_t": Test(
        "GRANK t",
        "Generalised rank t",
        "Rejects too often when windows partly overlap. With under six events it cannot reject "
        "at 5%.",
    ),
    "generalised_sign": Test(
        "Generalised sign",
        "Generalised sign",
        "Ignores the size of moves; rejects too often when events share days. It is rough with few "
        "events, and with under six cannot reject at 5%.",
    ),
}
INTERVAL_DISAGREES = (
    "The mean's interval and the test disagree, because the test gives more weight to calm stocks."
)
EFFECTS = {
    Effect.ABOVE: "above 0",
    Effect.BELOW: "below 0",
    Effect.NOT_DISTINCT: "not distinct from 0",
    Effect.UNTESTABLE: "no test",
}


def window_name(first: int, last: int, unit: str) -> str:
    start, end = signed(first, 0), signed(last, 0)
    return f"{unit} {start}" if first == last else f"{unit}s {start} to {end}"


def as_return(value: float) -> str:
    return signed_percent(value, 3 if 0 < abs(value) < 0.00005 else 2)


def _bounds(row: Row, name: str) -> str:
    low, high = row[f"{name}_low"], row[f"{name}_high"]
    return "none" if isnan(low) else f"{as_return(low)} to {as_return(high)}"


def _during(row: Row) -> str:
    return f"{'On' if row['from'] == row['to'] else 'Over'} {row['window']}"


def mean_answer(row: Row, confidence: float) -> str:
    """One window of the summary, for two events or more."""
    lead, effect = _during(row), row["finding"]
    if not row["n"]:
        return f"{lead}, no event could be estimated."
    if row["n"] == 1:
        lead += ", the one event that could be estimated has an abnormal return of "
    else:
        lead += f", the mean abnormal return of {row['n']:,} events is "
    lead += as_return(row["caar"])
    if effect == Effect.UNTESTABLE:
        why = "the events' returns are copies of each other"
        return f"{lead}. It cannot be tested, because {why if row['n'] > 1 else _NO_HISTORY}."
    lead += f" ({level(confidence)} interval {_bounds(row, 'caar')})."
    test = "the headline test" if row["test"] == HEADLINE else "the t test"
    verdict = f"By {test}, the data cannot tell it from 0 ({p_is(row['p'])})."
    if effect != Effect.NOT_DISTINCT:
        verdict = f"By {test}, abnormal returns are {EFFECTS[effect]} ({p_is(row['p'])})."
    return f"{lead} {verdict}"


def few_events(row: Row, events: Sequence[Row], confidence: float) -> str:
    """A test of the mean of a few events can miss effects that are plain in each."""
    if row["finding"] != Effect.NOT_DISTINCT or len(events) < 2:
        return ""
    said = "A test of so few events has little power."
    if any(isnan(each["car_p"]) or _VIOLENT_MARKET in each["flags"] for each in events):
        return said
    count = sum(each["car_p"] < 1 - confidence for each in events)
    verb = "differs" if count == 1 else "differ"
    return f"{said} Each by its own t test, {count} of the {len(events)} {verb} from 0."


def disagreement(row: Row) -> str:
    """Why the mean's interval does not say what the headline test says, if it does not."""
    if row["finding"] == row["effect_by_interval"]:
        return ""
    own = f"its interval, {_bounds(row, 'weighted')}, agrees with the test"
    if isnan(row["weighted_low"]):
        own = "with so few events of such unequal weight it has no finite interval"
    return (
        "The interval and the test disagree because the mean counts every event alike, while the "
        "test gives more weight to calm stocks, whose moves say more. Weighted that way, the mean "
        f"is {as_return(row['weighted'])}, and {own}."
    )


def day0_return(row: Row, value: float, is_log: bool, unit: str) -> str:
    simple = as_return(expm1(value) if is_log else value)
    move = f"On {unit} 0, {row['day0']}, {row['stock']} returned {simple}"
    return f"{move}, which is a log return of {as_return(value)}." if is_log else f"{move}."


def event_answer(row: Row, confidence: float) -> str:
    """One event in one window."""
    words = f"{_during(row)}, {row['stock']} has an abnormal return of {as_return(row['car'])}"
    if isnan(row["car_p"]):
        return f"{words}. It cannot be tested, because {_NO_HISTORY}."
    by_t, by_sq = (row[p] < 1 - confidence for p in ("car_p", "sq_p"))
    verdict = "It differs from 0" if by_t else "The data cannot tell it from 0"
    words += (
        f" ({level(confidence)} interval {_bounds(row, 'car')}). "
        f"{verdict} by the t test ({p_is(row['car_p'])})"
    )
    if _VIOLENT_MARKET in row["flags"] and (by_t or by_sq):
        return f"{words}. The market moved violently, though, and the tests then reject too often."
    if isnan(row["sq_p"]) or _lowest_sq_p(row) >= 1 - confidence:
        return f"{words}."
    if by_t == by_sq:
        return f"{words}, and the SQ test agrees ({p_is(row['sq_p'])})."
    other = "finds it unusual" if by_sq else "does not confirm that"
    return f"{words}, but the SQ test {other} ({p_is(row['sq_p'])})."


def compounding(row: Row) -> str:
    if abs(row["bhar"] - row["car"]) <= _NOTICEABLE:
        return ""
    return (
        "That is a sum of returns; for someone who held the stock, the difference from the model "
        f"is {as_return(row['bhar'])} of its starting value."
    )


def fit_of(row: Row, dates: Array, r2: float, model: str, unit: str) -> str:
    """One event's model, which was fitted on these `dates`."""
    if not len(dates):
        return ""
    days = f"{counted(int(row['n']), unit)} from {dates[0]} to {dates[-1]}"
    spread = f"residual deviation is {percent(row['residual_sd'], 2)} a {unit}"
    if model == "market_adjusted":
        return f"Over the {days}, the {spread}."
    alpha = f"{signed_percent(row['alpha'], 3)} a {unit}"
    if model == "mean_adjusted":
        return f"Over the {days}, the mean return is {alpha}, and the {spread}."
    return (
        f"Fitted on the {days}, beta is {fixed(row['beta'])} and alpha {alpha}. R² is "
        f"{percent(r2, 0)}, and the {spread}."
    )


def _earlier_windows(row: Row) -> int:
    return int(row["n"] // (row["to"] - row["from"] + 1))


def _lowest_sq_p(row: Row) -> float:
    return 2 / (_earlier_windows(row) + 1)


def own_test_limits(rows: Sequence[Row], confidence: float, unit: str) -> list[str]:
    """Why some events' own tests are empty or cannot reject."""
    said = []
    for row in rows:
        if isnan(row["car_p"]):
            said.append(f"An event has no test of its own if {_NO_HISTORY}.")
        elif isnan(row["sq_p"]):
            said.append(
                f"There is no SQ test for {row['window']}: the estimation {unit}s hold "
                f"{counted(_earlier_windows(row), 'separate window')} of that length, too few to "
                "tell whether this one is rare."
            )
        elif (lowest := _lowest_sq_p(row)) >= 1 - confidence:
            said.append(
                f"For {row['window']} the SQ test cannot reject at this confidence, because its p "
                f"cannot fall below {lowest:.3f}."
            )
    return list(dict.fromkeys(said))


def explanation_answer(rows: Sequence[Row], is_on_group: bool, confidence: float) -> str:
    """`rows` are one window's terms, without the intercept."""
    window = rows[0]["window"]
    tested = [row for row in rows if not isnan(row["p"])]
    # Among many groups, one would often differ by chance, so they share the level (Bonferroni).
    comparisons = len(tested) if is_on_group else 1
    clear = [row for row in tested if row["p"] * comparisons < 1 - confidence]
    if not tested:
        return ""
    if not is_on_group:
        each = [
            f"{r['term']} ({'higher' if r['estimate'] > 0 else 'lower'}, {p_is(r['p'])})"
            for r in clear
        ]
        names = listing([row["term"] for row in tested], _MOST_NAMED, "or")
        moves = (
            f"vary with {listing(each, _MOST_NAMED)}" if clear else f"show no clear link to {names}"
        )
        return f"The CARs for {window} {moves}."

    def group(term: str) -> str:
        return f'"{term[len(rows[0]["heading"]) + 1 : -1]}"'

    baseline = group(rows[0]["baseline"])
    if len(rows) > 1 and not clear:
        return (
            f"For {window}, no group's mean CAR clearly differs from that of {baseline}, allowing "
            f"for {counted(comparisons, 'comparison')}."
        )
    each = [
        f"{abs(100 * row['estimate']):.2f} points {'higher' if row['estimate'] > 0 else 'lower'} "
        f"in {group(row['term'])} ({p_is(row['p'])})"
        for row in clear or tested
    ]
    lead = "The groups differ" if clear else "The data cannot tell the groups apart"
    return f"{lead}: against {baseline}, the mean CAR for {window} is {listing(each, _MOST_NAMED)}."


def shading(windows: Sequence[tuple[int, int]], unit: str) -> str:
    first, *others = (window_name(*window, unit) for window in windows)
    return f"Grey marks {first}{f', and lighter grey {listing(others)}' if others else ''}."
