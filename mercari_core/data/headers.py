"""Compare headers and labels whatever their case, accents, punctuation or stated currency."""

import re
import unicodedata
from functools import lru_cache

_CURRENCY_WORDS = r"\b(in |en )?(usd|gbp|eur|euros?|cad|aud|nzd|inr|jpy|rub|chf|sek|pln|brl|руб)\b"

# As `words` spells them: "isn't" ends in a lone t.
NEGATION = (
    r"not|never|no|without|\w+n t|(?:is|does|did|was|wo|ca)nt|non|nicht|nie|kein\w*|ohne|pas|jamais"
    r"|sans|nunca|sin|mai|senza|niet|nooit|geen|zonder|nao|sem|не|без"
)


def fold(text: str) -> str:
    """Lower case without accents."""
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.casefold()))


def words(text: str) -> str:
    """`itemPrice`, `ITEM_PRICE` and `Item price?` all give `item price`."""
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", " ", text).replace("#", " no ")
    return " ".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFC", fold(spaced))))


@lru_cache(maxsize=4096)
def squash(header: str) -> str:
    """A header's letters and digits, less any currency: `Item price (USD)` gives `itemprice`."""
    return re.sub(_CURRENCY_WORDS, "", words(header)).replace(" ", "")


def names(listed: str) -> tuple[str, ...]:
    """Headers written with commas between them, ready to compare."""
    return tuple(squash(name) for name in listed.split(","))


def any_of(listed: str) -> re.Pattern[str]:
    """Find in `words(text)` any of these comma-separated words; `*` stands for more letters."""
    choices = []
    for entry in map(str.strip, listed.split(",")):
        word = words(entry)
        unspaced = word >= "\u3000"  # Chinese and Japanese leave no gaps between words.
        before = "" if unspaced or entry.startswith("*") else r"\b"
        after = "" if unspaced or entry.endswith("*") else r"s?\b"
        choices.append(before + word + after)
    return re.compile("|".join(choices))
