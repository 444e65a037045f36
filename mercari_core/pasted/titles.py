"""Which of the lines above a price is the title.

Badges and small print repeat unchanged from listing to listing. Titles differ, but share the words
that were searched for.
"""

import re
from collections import Counter
from itertools import takewhile

from mercari_core.pasted import phrases

# Subtitles follow titles, so the first line wins if it has this share of the best one's weight.
NEARLY_BEST = 0.65
_WORDS = re.compile(r"\w{3,}")
_COMMON_WORDS = frozenset({"the", "and", "for", "with", "new", "free", "from", "this", "you"})


def is_user_name(text: str) -> bool:
    """Whether a line is written as only an account's name is."""
    return " " not in text and ("_" in text or text.startswith("@"))


def choose_titles(choices: list[list[str]]) -> list[str | None]:
    """Each listing's title, from its lines in order of preference."""
    choices = [[line for line in lines if _may_be_title(line)] for lines in choices]
    if all(len(lines) < 2 for lines in choices):
        return [next(iter(lines), None) for lines in choices]
    repeats = Counter(line for lines in choices for line in set(lines))
    alone = {lines[0] for lines in choices if len(lines) == 1}
    words = {line: set(_WORDS.findall(line.lower())) - _COMMON_WORDS for line in repeats}
    uses = Counter(word for line in repeats for word in words[line])
    searched = {word for word, count in uses.items() if count >= max(2, len(choices) / 8)}

    def weight(line: str) -> float:
        sameness = 0 if line in alone else (repeats[line] - 1) / len(choices)
        return (min(line.count(" ") + 1, 5) + 3 * min(len(words[line] & searched), 2)) * (
            1 - sameness
        )

    titles = []
    for lines in choices:
        enough = NEARLY_BEST * max(map(weight, lines), default=0)
        titles.append(next((line for line in lines if weight(line) >= enough), None))
    return titles


def _may_be_title(line: str) -> bool:
    # A lone word in lower case, or with digits, is likelier a seller's name.
    return (
        " " in line
        or not line.isascii()
        or (line.isalpha() and line[1:].islower() and line[0].isupper())
    )


def without_labels(titles: list[str | None]) -> list[str | None]:
    """Titles less what the site joins to them: "New Listing" before, or a link's label after."""
    distinct = {title for title in titles if title}
    backwards = zip(*map(reversed, distinct), strict=False) if len(distinct) > 2 else ()
    ending = "".join(same[0] for same in takewhile(lambda c: len(set(c)) == 1, backwards))[::-1]
    label = re.search(r"[A-Z][a-z].*", ending)
    # Sellers put a space before a word of their own.
    if label and any(title.removesuffix(label[0])[-1:].isalnum() for title in distinct):
        titles = [title and title.removesuffix(label[0]) for title in titles]
    return [title and (phrases.NEW_LISTING.sub("", title).strip() or None) for title in titles]
