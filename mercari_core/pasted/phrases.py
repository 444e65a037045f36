"""The words that marketplaces print around a listing. An unknown one is passed over as text."""

import re
from datetime import date
from functools import lru_cache

from mercari_core.data.values.dates import read_date
from mercari_core.pasted.listing import SOLD, UNSOLD

_MONTH = (
    r"(?:jan|f[eé][bv]|m[aä]r|mrz|a[pvb]r|ma[iyg]|mei|ju[nli]|giu|lug|a[ug][go]|aoû|se[pt]|o[ckt]t"
    r"|nov|d[eéi][cz]|gen|ene)[a-zéû]{0,6}\.?"
)
_DAY_AND_MONTH = r"(?:(?:0?\d|1[0-2])[/.-][0-3]?\d|[0-3]?\d[/.-](?:0?\d|1[0-2]))"
_DAY = r"\d\d?(?:st|nd|rd|th|\.)?"
_DATE = (
    rf"(?:(?:{_MONTH} {_DAY}|{_DAY}[ -]{_MONTH}),?[ -](?:19|20)\d\d|\d{{4}}-\d\d-\d\d"
    rf"|{_DAY_AND_MONTH}(?:[/.-]20\d\d|(?<!\.\d\d)/\d\d))"
)
DATE = re.compile(rf"(?i)\b{_DATE}\b")

_SOLD = r"(?:item )?sold|verkauft|vendu|venduto|vendido|verkocht"
_UNSOLD = r"ended|unsold|not sold|not for sale|beendet|terminé|scaduto|finalizado"
_OUTCOME = rf"(?:(?P<unsold>{_UNSOLD})|{_SOLD})"
DATED_OUTCOME = re.compile(
    rf"(?i){_OUTCOME}:? ?(?:(?:on|am|le|il|el|op) )?(?:[a-z]{{3}}, )?(?P<date>{_DATE})"
    r"(?: ?(?:sold|ended) item)?"
)
OUTCOME = re.compile(
    rf"(?i){_OUTCOME}(?: item| out|:| (?:on )?(?:{_MONTH} {_DAY}|{_DAY} {_MONTH})| today| yesterday"
    r"| \d{1,3} ?[a-z]{1,7} ago)?"
)
JOINED_SOLD = re.compile(r"(?:Sold|SOLD) ?(?=[^a-z ])(?!(?i:out|items?|listings)\b)")

# Said to screen readers after a title.
LINK_HINT = re.compile(
    r"(?i)\(?(?:link )?(?:opens? (?:[a-z]{1,8} ){0,4}new (?:window|tab)(?: or (?:window|tab))?"
    r"|wird in (?:einem )?neue[mn] (?:fenster|tab)(?: oder tab)? geöffnet)\)?"
)
# A badge, or the name of the seller above, that may be joined to a title's start.
BEFORE_TITLE = re.compile(r"^(?:(?i:new listing|neues angebot)|@[\w.]+|[a-z\d.-]+_[a-z\d_.-]*) ?")
# eBay starts every page with two such cards, which are no listings.
PLACEHOLDER = "Shop on eBay"

_CONDITION = (
    r"(?:(?:brand|like) new|new(?: \(other\)| other(?: \(see details\))?| [-–] open box"
    r"| with(?:out)? (?:tags|box|defects|imperfections))?|nwt|nwot|open box|opened [-–] never used"
    r"|(?:pre-?owned|used)(?: [-–] (?:excellent|like new|very good|good|fair))?|parts only"
    r"|for parts(?: or not working)?|(?:(?:certified|excellent|very good|good|seller)(?: [-–])? )?"
    r"refurbished|remanufactured|very good|good|acceptable|(?:un)?graded|gebraucht|neuwertig"
    r"|neu(?: \(sonstige\)| (?:mit|ohne) (?:etikett|karton))?|nur ersatzteile|generalüberholt)"
)
# Item specifics may follow: "Pre-Owned · Nintendo Switch".
CONDITION = re.compile(rf"(?i)({_CONDITION})(?: ?·.{{0,120}}| \| (?:privat|gewerblich))?")
CONDITION_AT_END = re.compile(rf"(?=[A-Z][a-z]){CONDITION.pattern.replace('(?i)', '(?i:')})$")

OFFER_ACCEPTED = re.compile(
    r"(?i)offer accepted|accepted (?:best )?offer|preisvorschlag (?:akzeptiert|angenommen)"
    r"|offre (?:directe )?acceptée|proposta (?:d'acquisto )?accettata|oferta aceptada"
)
BUYING_FORMAT = re.compile(
    r"(?i)buy it now|(?:or )?best offer|\d{1,3} (?:bids?|gebote?)(?![a-z]{2} )|sofort-kaufen"
    r"|(?:oder )?preisvorschlag|fixed price"
)
# Offered only under a listing that is over.
HAS_ENDED = re.compile(r"(?i)similar active items|ähnliche aktive")
SOLD_FILTER = re.compile(r"(?i)(?:sold|verkaufte) [a-z]{5,8}\s?(?:remove filter|filter entfernen)")

# What follows a seller's name, and the looser signs of a line that holds one.
FEEDBACK = re.compile(r"(?i)(?<![\d.,])\d{1,3}(?:[.,]\d)? ?% positive? ?\([^()]{1,12}\)")
SELLER = re.compile(
    r"(?i)% ?positi[vf]e?(?! ?[a-eg-z])|\(\d[\d.,]{0,9}k?\) ?[\d.,]{1,5} ?%"
    r"|^(?:seller:|sold by|verkäufer:) "
)
RATING = re.compile(
    r"(?i)\d(?:[.,]\d)? (?:out of|von) 5 (?:stars|sternen)\.?(?: ?\([\d.,]{1,7}\))?"
)
RATED_TITLE = re.compile(r"(?i)\d[\d.,]{0,6} (?:product ratings?|produktbewertung)")
SIZE = re.compile(
    r"(?i)size:? .{1,30}|(?:us |uk |eu )?(?:\d?x{0,3}[sl]|m|os|one size|\dx|\d\d?(?:\.5)?)"
)

RESULTS = re.compile(
    r"(?i)(?:^|\()(\d[\d.,]{0,10}) ?\+? ?(?:results?|ergebnis(?:se)?|résultats?|items found)"
    r"(?:\)?$| ?(?:for|für|pour)\b)"
)
PAGE_TOP = re.compile(r"(?i)skip to (?:main )?content|(?:weiter )?zum hauptinhalt")
NAVIGATION = re.compile(
    r"(?i)(?:(?:sign|log) ?(?:in|up)|sort(?: by\b.{0,30})?|filters?(?: by)?|clear all|sell now"
    r"|save (?:this )?search|privacy(?: policy)?|help center|(?:copyright )?©.{0,200}"
    r"|results pagination.{0,20}|items per page ?\d{0,3})"
)


def state_of(outcome: re.Match[str]) -> str:
    return UNSOLD if outcome["unsold"] else SOLD


@lru_cache(maxsize=1024)
def day_of(written: str, currency: str | None) -> date | None:
    """A date, where the price's currency settles the order of 03/04/2026."""
    is_month_first = currency in ("USD", None) and "." not in written
    return read_date(written, None if is_month_first else "day-first")
