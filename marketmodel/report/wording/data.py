"""What preparation found in the data."""

from marketmodel.records.returns import Gap

GAPS: dict[int, str] = {
    Gap.NOT_STARTED: "before the series' first return",
    Gap.ENDED: "after the series' last return",
    Gap.NO_PRICE: "no price at one end of the period",
    Gap.CLOSES_APART: "the stock's and the index's closing dates are over 7 days apart",
    Gap.INCOMPLETE: "a blank, or a gap of over 7 days, in the data",
    Gap.NO_INDEX: "no index return",
    Gap.NO_RISK_FREE: "no risk-free rate",
    Gap.NO_EXCHANGE_RATE: "no exchange rate",
    Gap.UNFINISHED: "the period is unfinished",
    Gap.EXCLUDED: "named in exclude",
    Gap.TOTAL_LOSS: "a loss of 100%, which has no logarithm",
}

WORDING: dict[str, tuple[str, str]] = {
    "stated": ("", "{text}"),
    "nothing_estimated": ("", "No stock could be estimated."),
    "too_few_returns": (
        "too few returns",
        "It has {count} usable returns, and min_observations is {minimum}.",
    ),
    "index_flat_for_stock": (
        "the index does not vary",
        "The index does not vary over this stock's periods, so no beta exists.",
    ),
    "odd_step": (
        "large price step on {date}",
        "{series} goes from {before:g} to {after:g} on {date}. The move is kept as real, though it "
        "could be a split or an error.",
    ),
    "unchanged_prices": (
        "{prices} unchanged prices",
        "{series} has one price {prices} times running, from {first} to {last}. Stale prices "
        "distort beta.",
    ),
}
