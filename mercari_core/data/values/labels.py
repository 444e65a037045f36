"""Who pays, yes and no, and category paths, from the words that people use."""

import re

from mercari_core.data.headers import any_of, names, squash, words

_YES = names("y, yes, true, 1, x, ja, oui, si, sim, tak, да, はい, wahr, vrai")
_NO = names("n, no, false, 0, nein, non, nee, não, nie, нет, いいえ, falsch, faux")

# What to tell someone whose words could not be read.
ACCEPTED = {"condition": "new, like new, good, fair, poor or 1 to 5", "shipping": "buyer or seller"}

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
