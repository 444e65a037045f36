"""An item's condition, from the words that people use."""

import re

from mercari_core.data.headers import NEGATION, any_of, names, squash, words
from mercari_core.data.values.labels import read_flag

# The first match wins, so "like new" comes before "new" and "not working" before "working".
_CONDITION_WORDS = (
    (
        5,
        any_of(
            """poor, bad, for part, part only, parts only, spares, repair, broken, damaged, faulty,
            defective, salvage, kaputt, cassé, hs, guasto, rotto, kapot, uszkodzon*, неисправ*,
            major flaw, heavily, defekt*, ersatzteil*, schlecht*, mauvais*, pour pièces, malo,
            roto,
            плох*, запчаст*, 状態が悪い, ジャンク"""
        ),
    ),
    (
        2,
        any_of(
            """like new, likenew, as new, near new, nearly new, almost new, new other, open box,
            new without*, new w o, new no tag, new with defect, new with imperfection, nwot, bnwot,
            nwob, lnib, ln, mint, nm, excellent*, euc, pristine, perfect, worn once, used once,
            barely, hardly, flawless, immaculate, wie neu,
            neuwertig, neu ohne, comme neuf, neuf sans, como nuevo, nuevo sin, come nuovo,
            nuovo senza, als nieuw, zo goed als nieuw, como novo, seminovo, excelente, ottim*,
            как нов*, отличн*, 未使用に近い"""
        ),
    ),
    (3, any_of("目立った傷や汚れなし")),
    (
        4,
        any_of(
            """fair, acceptable, satisfactory, well worn, well used, flawed, missing,
            ok, okay, akzeptabel,
            zufriedenstellend, satisfaisant, correct, aceptable, satisfactorio, discret*, redelijk,
            удовлетвор*, 傷や汚れあり"""
        ),
    ),
    (
        3,
        any_of(
            """good, great, used, pre owned, preowned, pre loved, preloved, second hand, secondhand,
            refurbished, not new, guc, vguc, vgc, vg, gc, gently, gut*, gebraucht, bon, occasion,
            buen*, usado, buon*, usato, goed, gebruikt, bom, dobry, używany, хорош*, б у, 中古"""
        ),
    ),
    (
        1,
        any_of(
            """new, brandnew, nwt, bnwt, nib, bnib, nip, nos, sealed, unopened, unused, unworn,
            deadstock, unbenutzt, ungetragen, ungeöffnet,
            neu, neuf, neuve, nuev*, nuov*, nieuw, novo, nowy, нов*, 新品,
            未使用, 全新"""
        ),
    ),
    (3, any_of("worn, undamaged, working")),
)
_CONDITION_CODES = {
    **{str(step): step for step in range(1, 6)},
    # eBay's condition ids.
    **{"1000": 1, "1500": 2, "1750": 2, "2750": 2, "2990": 2, "2000": 3, "2500": 3, "3000": 3},
    **{"4000": 3, "5000": 3, "3010": 4, "6000": 4, "7000": 5},
}
# Conditions that say nothing about wear, mostly eBay's.
UNSTATED = r"(?i)^(unspecified|unknown|not (specified|stated)|see description|(un)?graded)$"
_TAGS_HEADERS = names("nwt, new with tags")

_BETWEEN = (
    r"(?:(?:been|ever|even|really|very|so|too|that|quite|in|a|any|the|for|need|of|fully|longer|major"
    r"|visible|signs?|brand|like|as|ete|en|es|tres|muy|sehr|mehr|plus) )*"
)
_USE = (
    r"(?:used|worn|opened|played|read|ridden|benutzt|gebraucht|getragen|geoffnet|portee?|utilisee?"
    r"|servi|usad[oa]|usar|estrenar|abrir|usat[oa]|indossat[oa]|gebruikt|gedragen|uzywan\w*"
    r"|использов\w*|ношен\w*|носил\w*)"
)
_HARM = (
    r"(?:damage\w*|broken|fault\w*|flaw\w*|defe[ck]t\w*|repair\w*|missing|parts?|spares|bad|poor"
    r"|heavily|wear|use|cracks?|cracked|chips?|scratch\w*|stain\w*|holes?|kaputt|schlecht|beschadig\w*"
    r"|casse|mauvais|rot[oa]|mal[oa]|danos|rotto|kapot|плох\w*|дефект\w*)"
)
_WORKS = r"(?:work\w*|function\w*|funktion\w*|fonctionn\w*|funcion\w*|funzion\w*|werk\w*|работа\w*)"
_NOT = rf"\b(?:{NEGATION}) {_BETWEEN}"
# Rewrites of negated phrases into plain words, applied in order.
_NEGATED = [
    (re.compile(pattern + r"\b"), meaning)
    for pattern, meaning in (
        (rf"{_NOT}{_USE} (?:very |that )?(?:much|often|a lot|for long)", "gently"),
        (rf"{_NOT}{_USE}(?: n?or {_USE})*", "unused"),
        (rf"{_NOT}(?:{_WORKS}|turn on|power on)|\b{_WORKS} (?:nicht|pas|plus|niet)", "broken"),
        (
            rf"{_NOT}{_HARM}(?:(?: n?or| and)? {_HARM})*|\b(?:nothing {_HARM}|{_HARM} free)",
            "undamaged",
        ),
        (
            rf"{_NOT}(?:new|mint|perfect|excellent|pristine|sealed|neu|neuf|nuev[oa]|nuov[oa])",
            "used",
        ),
        (rf"{_NOT}(?:good|great|best|gut|bon|buen[oa]?)", "fair"),
    )
]
# Damage to the box does not count.
_BOX = re.compile(
    r"\b((damaged|missing) (box|packag\w+|tags?)"
    r"|(box|packag\w+) (is )?(\w+ly )?(damaged|missing|worn))\b"
)


def read_condition(text: str, header: str = "") -> float | None:
    """A step from 1 (new) to 5 (poor). An item that is not new with tags counts as good."""
    if squash(header) in _TAGS_HEADERS and (flag := read_flag(text)) is not None:
        return 1 if flag else 3
    if code := _CONDITION_CODES.get(re.sub(r"[.,]0+$", "", text)):
        return code
    # A negation reaches no further than its clause.
    spelt = " ".join(
        _without_negations(words(part)) for part in re.split(r"[,;.!()]| [-–] ", text[:200])
    )
    spelt = " ".join(spelt.split())
    if spelt in ("part", "parts", "pieces"):
        return 5
    return next((step for step, pattern in _CONDITION_WORDS if pattern.search(spelt)), None)


def _without_negations(clause: str) -> str:
    clause = _BOX.sub("", clause)
    for pattern, meaning in _NEGATED:
        clause = pattern.sub(meaning, clause)
    return clause
