"""Compare headers and labels whatever their case, accents, punctuation or stated currency."""

import re
import unicodedata
from functools import lru_cache

from mercari_core.errors import InputError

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


def header_among(listed: str, headers: list[str]) -> str | None:
    """The header that is the first of these comma-separated spellings."""
    by_name = {squash(header): header for header in reversed(headers)}
    return next((by_name[name] for name in names(listed) if name in by_name), None)


def header_named(name: str, headers: list[str]) -> str:
    """The header that matches a typed name, ignoring case and punctuation if need be."""
    for form in (str, words, squash):
        for header in headers:
            if form(header) == form(name):
                return header
    raise InputError(f"There is no column '{name}'; the columns are {some_of(headers)}.")


def some_of(headers: list[str]) -> str:
    """The first headers, shortened for an error message."""
    return ", ".join(header[:40] for header in headers[:30]) + ("…" if len(headers) > 30 else "")
