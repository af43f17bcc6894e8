"""Every check of a download, in order."""

from dataclasses import replace
from datetime import date

import numpy as np

from marketmodel.records.facts import fact
from marketmodel.sources import currencies
from marketmodel.sources.downloads import Download
from marketmodel.sources.repairs import distributions, splits
from marketmodel.sources.repairs.ledger import Ledger


def checked(download: Download, last_day: date) -> Download:
    """The download put right, or a DataError if it cannot be trusted up to `last_day`."""
    if not download.evidence:
        return replace(download, repairs=(fact("download_unchecked"),))
    if currencies.is_pair(download.symbol):
        return currencies.at_day_s_end(download, last_day)
    ledger = Ledger.of(download, np.datetime64(last_day))
    splits.apply_missed(ledger)
    distributions.reconcile(ledger)
    if not download.currency:
        ledger.doubts.append(fact("currency_unknown"))
    rebuilt = any(repair.code == "dividends_left_out" for repair in ledger.repairs)
    return replace(
        download,
        prices=ledger.prices(),
        adjusted=download.adjusted or rebuilt,
        repairs=tuple(ledger.repairs),
        doubts=tuple(ledger.doubts),
    )
