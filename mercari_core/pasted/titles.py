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
SHORTEST_LABEL = 8
LONGEST_TITLE = 80  # On eBay, Poshmark and Mercari.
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
    words = {line: _words(line) for line in repeats}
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


def shared_words(lines: list[str], titles: list[str]) -> int:
    """How many words the lines share with these titles. It is -1 for no lines."""
    return len(_words(" ".join(lines)) & _words(" ".join(titles))) if lines else -1


def _words(line: str) -> set[str]:
    return set(_WORDS.findall(line.lower())) - _COMMON_WORDS


def _may_be_title(line: str) -> bool:
    # One word with no capital is likelier a seller's name.
    return not is_user_name(line) and (" " in line or not line.islower())


def without_labels(titles: list[str | None]) -> list[str | None]:
    """Titles less what the site joins to them: "New Listing" before, or a link's label after."""
    label = _joined_label({title for title in titles if title})
    bare = (phrases.BEFORE_TITLE.sub("", (title or "").removesuffix(label)) for title in titles)
    return [title.strip() or None for title in bare]


def _joined_label(titles: set[str]) -> str:
    """The words that end most titles. Sellers would have put a space before words of their own."""
    endings = Counter(title[-SHORTEST_LABEL:] for title in titles)
    usual = [
        title for title in titles if endings[title[-SHORTEST_LABEL:]] > max(2, len(titles) / 2)
    ]
    backwards = zip(*map(reversed, usual), strict=False)
    label = "".join(same[0] for same in takewhile(lambda c: len(set(c)) == 1, backwards))[::-1]
    is_joined = any(title.removesuffix(label.lstrip())[-1:].isalnum() for title in usual)
    is_too_long = 2 * sum(len(title) > LONGEST_TITLE for title in usual) > len(usual)
    return label if (is_joined or is_too_long) and re.match(" ?[A-Z][a-z]", label) else ""
