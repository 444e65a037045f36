"""Conditions, who pays, yes and no, and category paths, from the words that people use."""

import re

from mercari_core.data.headers import any_of, names, squash, words

_YES = names("y, yes, true, 1, x, ja, oui, si, sim, tak, да, はい, wahr, vrai")
_NO = names("n, no, false, 0, nein, non, nee, não, nie, нет, いいえ, falsch, faux")

# The first match wins, so "like new" comes before "new" and "not working" before "working".
_CONDITION_WORDS = (
    (
        5,
        any_of(
            """poor, bad, part, spares, repair, not working, broken, damaged, faulty, salvage,
            major flaw, heavily, defekt*, ersatzteil*, schlecht*, mauvais*, pièces, malo, roto,
            плох*, запчаст*, 状態が悪い, ジャンク"""
        ),
    ),
    (
        2,
        any_of(
            """like new, likenew, as new, near new, nearly new, almost new, new other, open box,
            new without*, new w o, new no tag, new with defect, new with imperfection, nwot, bnwot,
            nwob, lnib, ln, mint, nm, excellent*, euc, pristine, perfect, worn once, wie neu,
            neuwertig, neu ohne, comme neuf, neuf sans, como nuevo, nuevo sin, come nuovo,
            nuovo senza, als nieuw, zo goed als nieuw, como novo, seminovo, excelente, ottim*,
            как нов*, отличн*, 未使用に近い"""
        ),
    ),
    (3, any_of("目立った傷や汚れなし")),
    (
        4,
        any_of(
            """fair, acceptable, satisfactory, well worn, well used, flawed, ok, okay, akzeptabel,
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
            never worn, deadstock, neu, neuf, neuve, nuev*, nuov*, nieuw, novo, nowy, нов*, 新品,
            未使用, 全新"""
        ),
    ),
    (3, any_of("worn")),
)
_CONDITION_CODES = {
    **{str(step): step for step in range(1, 6)},
    # eBay's condition ids.
    **{"1000": 1, "1500": 2, "1750": 2, "2750": 2, "2990": 2, "2000": 3, "2500": 3, "3000": 3},
    **{"4000": 3, "5000": 3, "3010": 4, "6000": 4, "7000": 5},
}
# What to tell someone whose words could not be read.
ACCEPTED = {"condition": "new, like new, good, fair, poor or 1 to 5", "shipping": "buyer or seller"}
# Conditions that say nothing about wear, mostly eBay's.
UNSTATED = r"(?i)^(unspecified|unknown|not (specified|stated)|see description|(un)?graded)$"
_TAGS_HEADERS = names("nwt, new with tags")

_SELLER = any_of(
    """seller, me, i pay, free, included, incl, verkäufer, kostenlos, vendeur, gratuit*, vendedor,
    gratis, продавец, бесплатн*, 送料込み, 出品者"""
)
_BUYER = any_of(
    """buyer, customer, calculated, flat, not included, not free, extra, käufer, acheteur,
    comprador, покупатель, 着払い, 購入者, 送料別"""
)


def read_flag(text: str) -> float | None:
    """1 for yes and 0 for no."""
    word = squash(text.removesuffix(".0"))
    return 1.0 if word in _YES or text in ("✓", "✔", "✅") else 0.0 if word in _NO else None


def read_condition(text: str, header: str = "") -> float | None:
    """A step from 1 (new) to 5 (poor). An item that is not new with tags counts as good."""
    if squash(header) in _TAGS_HEADERS and (flag := read_flag(text)) is not None:
        return 1 if flag else 3
    if code := _CONDITION_CODES.get(re.sub(r"[.,]0+$", "", text)):
        return code
    spelt = words(text[:200])
    return next((step for step, pattern in _CONDITION_WORDS if pattern.search(spelt)), None)


def read_shipping(text: str, header: str = "") -> float | None:
    """1 if the seller pays and 0 if the buyer does. Yes means free, unless the header differs."""
    if (flag := read_flag(text)) is not None:
        return 1 - flag if _BUYER.search(words(header)) else flag
    spelt = words(text[:200])
    return 0 if _BUYER.search(spelt) else 1 if _SELLER.search(spelt) else None


def read_category(text: str) -> str | None:
    """A path with "/" between its levels, however they were separated."""
    arrows = r"-?>+|[›»→|\\]|::"
    if re.search(arrows, text):
        levels = [level.replace("/", "-") for level in re.split(arrows, text)]
    else:
        levels = text.split("/")
    return "/".join(filter(None, map(str.strip, levels))) or None
