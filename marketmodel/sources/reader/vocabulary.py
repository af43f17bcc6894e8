"""What column headings mean, in the languages that exports come in."""

import re
import unicodedata
from functools import lru_cache


@lru_cache(maxsize=1 << 17)
def plain(text: str) -> str:
    """A heading without case, accents, punctuation or a bracketed unit."""
    text = unicodedata.normalize("NFKD", re.sub(r"(?<=\S)\s*[(\[].*[)\]]\s*$", "", text))
    return re.sub(r"[\W_]", "", text.casefold())


def _words(text: str) -> tuple[str, ...]:
    return tuple(text.split())


DATE = _words("""
    date dates datetime timestamp time day week month period yearmonth yyyymm yyyymmdd caldt
    datadate dlycaldt mthcaldt observationdate tradedate tradingdate pricedate
    fecha mes periodo datum monat data jour mois
""")
TICKER = _words("ticker tickers symbol symbols tic permno gvkey isin cusip sedol ric simbolo")
LOOSE_TICKER = _words("id code name stock asset security company instrument fund emisora")

# Each group is in order of preference.
ADJUSTED = _words("""
    adjclose adjustedclose closeadj closeadjusted adjusted adjprice adjustedprice adjclosingprice
    adjustedclosingprice adjustedcloseprice adjcloseprice cierreajustado cierreajus
    precioajustado fechamentoajustado clotureajustee coursdeclotureajuste adjschluss
    bereinigterschlusskurs
""")
CLOSE = _words("""
    close closelast closeprice closingprice priceclose closing pxlast cierre preciodecierre
    schluss schlusskurs cloture coursdecloture fechamento zamkniecie chiusura
    ultimo zuletzt dernier lastprice
""")
LOOSE_CLOSE = _words("price prc last precio preco prix cours kurs nav value valor level indexvalue")
RETURN = _words("""
    ret return returns totalreturn monthlyreturn dailyreturn logreturn retorno rendimiento
    rendite rendement
""")
OTHER = _words("""
    open high low volume vol openprice highprice lowprice adjopen adjhigh adjlow adjvolume
    change chg changepercent pctchange var variation variacao variacion dividends dividend
    stocksplits splits capitalgains prevclose previousclose ltp vwap 52wh 52wl nooftrades trades
    turnover openint sharestraded series currency marketcap
    apertura maximo minimo volumen eroffn eroffnung eroffnungskurs hoch tief
    ouv ouverture plushaut plusbas abertura maxima minima otwarcie najwyzszy najnizszy wolumen
""")
FIELDS = frozenset(ADJUSTED + CLOSE + LOOSE_CLOSE + RETURN + OTHER)

SUMMARY = _words("""
    total totals subtotal grandtotal sum average avg mean median stdev stddev std min max minimum
    maximum count suma promedio summe gesamt mittelwert somme moyenne soma
""")

_MISSING = [
    *_words("""
        null na n/a n.a. nan none nil . .. ... - -- --- – — nd n/d n.d. s/d n/e k.a. <na> nat
        #n/a #na #nv #n/d #n/b #value! #div/0! #ref! #num! #null! #name?
    """),
    "",
    "#n/a n/a",
    "$-",
]
MISSING = frozenset(_MISSING)
MISSING_SPELLINGS = sorted({*_MISSING, *map(str.upper, _MISSING), "NaN", "None", "Null"})


def is_missing(cell: str) -> bool:
    return cell.strip().casefold() in MISSING


def says_adjusted(heading: str) -> bool:
    words = plain(heading)
    spelt_out = words.endswith(ADJUSTED) or words.startswith(ADJUSTED)
    return spelt_out and not re.search("unadj|nonadj|notadj", words)
