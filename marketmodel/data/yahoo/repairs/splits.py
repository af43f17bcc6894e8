"""Splits that Yahoo lists and did not apply to the earlier prices."""

import numpy as np

from marketmodel.data import thresholds as limits
from marketmodel.data.yahoo.repairs.ledger import Ledger


def apply_missed(ledger: Ledger) -> None:
    for listed, ratio in ledger.events("Stock Splits"):
        if ratio != 1:
            _check(ledger, listed, ratio)


def _check(ledger: Ledger, listed: int, ratio: float) -> None:
    size, scale = abs(np.log(ratio)), ledger.volatility(listed)
    rows = ledger.around(listed)
    # Positive in the direction that the split would move an unadjusted price.
    steps = -np.sign(np.log(ratio)) * ledger.returns[rows]
    left = np.abs(np.abs(steps) - size)
    is_small = size < limits.SMALL_LISTED_SPLIT
    on_time = (rows == listed) | (rows == listed - 1)
    stands_out = steps > limits.LISTED_SPLIT_STEP_Z * scale
    suspect = np.abs(steps) > min(limits.LISTED_SPLIT_ODD_Z * scale, limits.SMALL_LISTED_SPLIT)
    suspect &= left < limits.SUSPECT_SPLIT_LEFT * size
    if is_small:  # News makes such steps too, so one on another day must stand well out.
        suspect &= (steps > 0) & (on_time | stands_out)
    if not suspect.any():
        return
    best = int(np.where(suspect, left, np.inf).argmin())
    row, could_be_real = int(rows[best]), abs(steps[best]) < limits.LARGEST_REAL_MOVE
    if ledger.stands(row):
        return
    noise = max(limits.LISTED_SPLIT_LEFT_Z * scale, limits.LISTED_SPLIT_LEFT * size)
    matches = left[best] < min(noise, limits.MOST_SPLIT_LEFT * size)
    is_clear = stands_out[best] and suspect.sum() == 1 and (on_time[best] or not is_small)
    if matches and is_clear and not (could_be_real and _heavily_traded(ledger, row, ratio)):
        if abs(ledger.moves[row] + np.log(ratio)) < abs(ledger.moves[row]):
            ledger.moves[row] += np.log(ratio)
            ledger.unsplit[: row + 1] *= ratio
        ledger.correct(row, np.log(ratio))
        ledger.repaired("split_applied", row, ratio=_in_words(ratio))
        return
    move = float(np.expm1(ledger.returns[row]))
    if could_be_real:
        ledger.flag("split_unsettled", row, ratio=_in_words(ratio), move=move)
    else:
        ledger.fault("split_does_not_fit", row, ratio=_in_words(ratio), move=move)


def _heavily_traded(ledger: Ledger, row: int, ratio: float) -> bool:
    """News brings far more volume than a change in the number of shares does."""
    volumes = ledger.download.column("Volume")[ledger.usable]
    usual = np.median(volumes[max(row - 20, 0) : row + 1])
    return bool(0 < limits.NEWS_VOLUME * max(ratio, 1) * usual < volumes[row + 1])


def _in_words(ratio: float) -> str:
    return f"{ratio:.4g}-for-1" if ratio > 1 else f"1-for-{1 / ratio:.4g}"
