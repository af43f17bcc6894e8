"""Every threshold at which the data fail or flag a series, with its reason.

A move's size is in logs. Its z is its size over the series' usual move at that time; for a stock,
both are less what the index explains. docs/data-rules.md gives the rules that these belong to.
"""

import numpy as np

_DAY = np.timedelta64(1, "D")
_ROUNDING = 1e-6  # 18 / 10 is a move of 1.8 times, whatever its last bits say.

# Which moves are measured at all. Smaller ones are too many to measure, and too small to matter.
LEAST_STOCK_MOVE, LEAST_INDEX_MOVE = 0.1, 0.04
STANDS_OUT = 3.0  # Times the series' mean absolute move.
ALWAYS_MEASURED = np.log(1.39)  # Just short of the smallest split, however wild the series is.
# The least usual move, so that a price which has stood still does not get an endless z.
LEAST_SCALE, LEAST_COARSE_SCALE = {"daily": 0.003, "weekly": 0.007, "monthly": 0.015}, 0.03

# Steps in a stock's price.
SMALL_SPLIT = np.log(1.4) - _ROUNDING  # 3 for 2, blurred by the period's own move.
SPLIT = np.log(1.8) - _ROUNDING  # 2 for 1, likewise. Real overnight moves are seldom so large.
COARSE_SPLIT = np.log(2.6) - _ROUNDING  # Over a week or a month, real prices do halve or double,
COARSE_SPLIT_Z = 10  # so there a split must also be far out of character,
REBOUND = 0.25  # and the next move must not take this share of it back, as after a panic.
ADJUSTED_SPLIT_Z = 15  # A heading such as Adj Close is believed against anything less,
WHOLE_RATIO_Z = 2  # and against a ratio that is further than this from a whole number.
UNIT_STEP = np.log(50) + _ROUNDING  # Pence for pounds is 100 times, and no real move comes near.
SEAM_STEP, SEAM_Z = 0.05, 5  # Where two files meet, a rescaling is likelier than news.
LONGEST_OVERNIGHT = 40 * _DAY  # Over a longer halt, a real price can go anywhere.
WILD_DAY_Z = 2  # Beyond this z of the index, stocks part from it by more too, in proportion.
CRASH_TURBULENCE, CRASH_Z = 1.25, 12  # On so wild a day, a lesser z is part of the market's move.
PENNY_PRICE = 0.25  # Nobody splits such a share, and a few ticks can double it.
OVERNIGHT_SPLIT_Z = 6  # A stock that often moves by a tenth in a day can double on news.
MARKET_WIDE_Z = 2.5  # Of the index over its whole history, on the day or the one before or after.
SAME_SPLIT = 7 * _DAY  # A declared split this near one that a download had applied is that one.
COMPANY, COMPANY_SHARE = 3, 0.5  # Other stocks that made this share of a move show it to be real.

# Spikes: moves that the next one takes back.
SPIKE = np.log(1.25)  # A smaller one may be a bad day and a good one.
SPIKE_Z, DAILY_SPIKE_Z = 6.5, 15  # Daily returns have the fatter tails.
WILD_MOVE = np.log(5) - _ROUNDING  # No real price goes so far and comes straight back.
ROUND_TRIP_Z, ROUND_TRIP_SHARE = 4, 0.3  # What is left of a typo after both legs is mere noise.
SMALL_SPIKE_LEFT = 0.6  # The share that may be left of a small spike, which noise blurs more.

# A stock's moves that could be real, and are flagged.
STRIKING_Z = 6  # With a split's size, it is flagged even if it leaves the estimates alone.
THREE_FOR_TWO, THREE_FOR_TWO_Z = np.log(1.5), 2.5  # A day's own move hardly blurs that ratio.
LARGE_Z = 3.5  # It is flagged if it moves alpha or beta by
MOVES_AN_ESTIMATE = 1.2  # this many standard errors, so that an error of 2 is seldom missed.
LEAST_SSE_LEFT = 0.2  # Those errors leave the move out, but keep this share of the squares.
LONGEST_OTHER_WINDOW = 3653 * _DAY  # No beta beside the main one looks back over ten years.

# An index's moves, which its stocks bear out or deny.
FOLLOWED, FOLLOWED_Z = 0.5, 2  # The stocks made this share of the move, beyond their own noise.
DENIED, DENIED_Z = 0.4, 3.5  # They made less than this share, and fell clearly short.
LEAST_UNEXPLAINED = 0.05  # Of their variance, since a short sample overstates the fit.
UNCONFIRMED_Z = 8  # So large a move needs the stocks to bear it out.
INDEX_SPIKE_Z = 4.5  # It fails if they deny it, and is flagged if they cannot say.
INDEX_STEP = np.log(1.2)  # Real indexes have fallen by less than this in a day.
UNFOLLOWED_SPIKE_Z, UNFOLLOWED_STEP_Z = 2.8, 5  # Enough for a flag if the stocks stayed behind.
SHARE_OF_INDEX_VARIANCE = 0.04  # So much false variance takes as much off every beta.
SERIES_FOR_A_MARKET = 10  # With no index, their mean stands in: no one of them decides it.

# Dates. Leads in log-likelihood: to choose where there is no custom, to overturn one, to be sure.
DATING_CLEAR, DATING_OVERTURNS, DATING_CERTAIN = 2.0, 3.5, 8.0
SAME_DAYS = 0.9  # The share of irregular closing days that two series must have in common.
# A row that is dated in the future, and this long after the one before, is mistyped.
FUTURE_GAP = {"daily": 21 * _DAY, "weekly": 21 * _DAY, "monthly": 62 * _DAY}

# Units.
FEWEST_RETURNS = 12  # Fewer say too little about a series to judge it.
# Volatility a year. The first is a hundredth of a wild stock's; the second, 100 times a bond's.
TOO_CALM, TOO_WILD = 0.008, 4.0
FLAT_RANGE = 1e-5  # No market's returns stay within a thousandth of a percent of each other,
FLAT_SHARE = 0.02  # nor within this share of their mean.
PRICE_LIKE = 0.1  # Values that never fall and are mostly above this are too large for a rate.
NEGATIVE_TYPOS, OFTEN_NEGATIVE = 2, 0.2  # More negative prices, in number and share, are returns.
HIGHEST_RATE = 1.0  # A risk-free rate over 100% a year is nearly always in the wrong unit.
# A series of each period's rate that comes to more than this a year may be an annual yield.
HIGH_RATE, EARLIER_HIGH_RATE = 0.10, 0.18
LOW_RATES_SINCE = "1991"  # US bills paid 16% in 1981, and have paid under 7% since 1991.
NAMED_YIELD = 0.06  # Under a yield's name, such as TB3MS. It may have been divided by 12 already.

# What sound returns look like. A z here is a statistic in standard errors, and a lead is in
# log-likelihood. Each was set so that about 1% of real stocks, or fewer, pass it by chance.
CLIP = 3.0  # Mean absolute returns. One wrong price, or one crash, must not decide a test,
CORRELATION_CLIP = 4.0  # nor whether dates are right, or which series is the index.

# They line up with the index. A lead is counted after a handicap for the many alignments tried.
HANDICAP = {"one_off": 0.0, "reversed": 0.5, "several_off": 2.5, "start_or_end": 2.0, "middle": 3.5}
MAYBE_MISALIGNED = 2.0  # The lead that flags a stock that no others vouch for.
VOUCHED_MISALIGNED = 4.0  # The lead that flags it although they do.
MISALIGNED = 5.5  # The lead that fails it, plus the log of the number of stocks.
ON_TIME_SHARE = 0.45  # If the on-time relation is this share of the other, it is a delay, no shift.
WITNESSES, VOUCHING_Z = 3, 3.0  # So many stocks of a file, related so clearly, vouch for its dates.
DELAY_Z, DELAY_Z_DAILY = 2.4, 3.3  # A further relation one period off,
DELAY_SHARE = 0.3  # whose z is this share of the on-time one.
MOST_TRIES = 20  # Those z rise with a file's stocks, up to this many, so that real delays show.
AVERAGED_Z = 2.4  # Of a delay and autocorrelation together, both of which averaging causes,
AVERAGED_AUTOCORRELATION = 0.1  # the second at 0.25 in theory.
AVERAGED_ON_TIME_SHARE = 1 / 3  # Of the late z. With less on time, it is a shift and no average.
FACTOR_OFF_Z = 1.8  # Root mean square over the stocks, with as much again over √(their number).

# They are related to it throughout.
USUAL_CORRELATION = 0.45  # Of a large stock with its index.
UNRELATED_LEAD = 1.9  # Of no relation over the usual one. A short sample cannot give such a lead.
RELATED_Z = 2.5  # Beyond this there is a relation,
SLIGHT_CORRELATION = 0.15  # though under this, which a long sample can show, it is hardly one.
STRONG_CORRELATION, VANISHED_CORRELATION = 0.4, 0.1  # Outside a stretch, and inside it,
LONG_STRETCH = 0.15  # which is this share of the sample,
VANISHED_Z = {"month": 4.0, "week": 5.2, "day": 6.8, "period": 6.8}  # beyond a real one's drift.
MARKET_CORRELATION = 0.7  # Stocks whose mean follows the index so closely can speak against it.
RESCALED, RESCALED_Z = 2.4, 2.0  # A stretch's moves over the rest's. Months are 4.6 times days.

# They cannot be predicted.
AUTOCORRELATION, AUTOCORRELATION_Z = 0.25, 3.5  # Small stocks' indexes reach 0.2.
ONE_SIGN, ONE_SIGN_Z = 3.0, 4.5  # Rises less falls, as a share, times √(periods a year),
MOST_ONE_SIGN = 0.66  # or at most this share: five rises to a fall, which no bull market keeps up.

# Each is fresh. Beta is too low by about the share of the index's variance in stale periods.
STALE_SHARE, FEWEST_STALE = 0.09, 4
# With so many zeros, following the index late is thin trading, and no failure.
THIN_SHARE, THIN_SHARE_DAILY = 0.025, 0.08
STALE_RUN = {"day": 10, "week": 5, "month": 4, "period": 10}  # Equal prices that mean a halt.
EQUAL_STEP = 0.02  # Of the mean absolute return: what rounding leaves between interpolated steps.
EQUAL_STEPS_BY_CHANCE, EQUAL_STEPS_Z = 0.025, 3.5  # Real returns are that close so often.
REPEATED_SHARE, FEWEST_REPEATED = 0.03, 4  # Three returns in a row that recur at one distance.
CAPPED_SHARE, FEWEST_CAPPED = 0.008, 6  # At the highest or lowest return. Two always are.

# A stock is not its index.
CALM = 0.85  # Times the index's volatility. Even utilities are seldom calmer,
CALM_Z = 1.0  # allowing for the error of that ratio.
VOLATILE = 8.0  # Times its mean absolute return. Annualised monthly returns are 12 times or more.
SAME_RETURN, COPIED_SHARE = 0.002, 0.15  # Of the mean absolute return, in this share of periods.
TWIN_SHARE = 0.5  # Of the periods, for two stocks whose returns have one size and fingerprint.
BETTER_INDEX = 0.1  # The lead in correlation with the other stocks that marks the real index,
BETTER_INDEX_CORRELATION = 0.85  # which their mean follows at least this closely.

# They fall on trading days.
CLOSED_DAY = 0.02  # A weekday with under this share of the unambiguous dates is closed.
FEWEST_ON_CLOSED_DAYS = 4  # A market may hold a few special sessions.
LEFT_AFTER_SWAP = 0.2  # Of the rows on closed days. By chance as many would be left as before.

# A download's events.
NEARBY = 5  # Trading days by which Yahoo's date for one may miss the price's step.
QUIETEST = 0.005  # A day's least usual move, or a stale price would make every move impossible.

# A split that Yahoo lists. In daily standard deviations: a move that needs explaining, one that
# noise cannot make, and what may be left of a step once the split is taken out.
LISTED_SPLIT_ODD_Z, LISTED_SPLIT_STEP_Z, LISTED_SPLIT_LEFT_Z = 3.0, 6.0, 4.0
LISTED_SPLIT_LEFT = 1 / 6  # Or this share of it, since a large split's own day is seldom quiet.
# A step is suspect if the split leaves under the first share, and never repaired over the second.
SUSPECT_SPLIT_LEFT, MOST_SPLIT_LEFT = 1 / 2, 1 / 4
SMALL_LISTED_SPLIT = np.log(1.4)  # News makes smaller steps too, so they must be on the day.
LARGEST_REAL_MOVE = np.log(2.5)  # A larger one beside a split is no coincidence.
NEWS_VOLUME = 3.0  # Times the usual volume. News brings such trading, and a split does not.

# A payout that Yahoo lists, as a share of the price.
LIKELY, PROBABLE, PLAUSIBLE = 6.0, 4.0, 2.0  # Log odds of a fault, before the prices are heard;
SETTLED, DECISIVE = 3.0, 8.0  # of a verdict; and of a day that settles itself.
EX_DAY_TAILS = 4  # Degrees of freedom, so that a crash on an ex-day supports neither side.
YAHOO_ROUNDING = 2e-5  # Of Adj Close over Close; Yahoo's numbers have seven digits.
SAME_PAYOUT = 0.02  # Two figures for one payout differ by up to this share of it.
FALL_LEFT = 1 / 3  # A fall that comes within this share of a payout is that payout's.
TINY_PAYOUT = 0.001  # Hardly any company pays less at a time.
MATERIAL_PAYOUT = 0.01  # A dispute over less hardly changes alpha.
# Payouts that must show in the price when taken together; one by one; and on pain of failing.
NOTICEABLE_PAYOUT, LARGE_PAYOUT, RUINOUS_PAYOUT = 0.02, 0.1, 0.2
PAYOUTS_FOR_A_PATTERN, MORE_REGULAR = 4, 3  # So many times steadier without gains, they held them.
# In logs: a factor that payouts could not hide, and the share of it by which their ratio may miss.
TELLING_FACTOR, FACTOR_MISSED = 0.6, 0.25
OUT_OF_RHYTHM = 3  # A repeat is this many times closer than the payouts on either side.
REPEAT_DAYS, LONGEST_REPEAT_DAYS = 7, 17  # The second is yfinance's limit for a repeated dividend.
NEAR_EQUAL_PAYOUTS = 0.1  # A repeat may have been converted from another currency on another day,
EQUAL_PAYOUTS = 0.01  # but one that differs by mere rounding is likelier.
