"""Words reduced to one form for all their inflections, and the words that carry no meaning."""

from functools import cache
from pathlib import Path


def lemmatise(words: list[str], language: str | None) -> list[str]:
    """The base form of each lower-case word, in `en` or `ru`; with None, the words as they are.

    Pass a vocabulary rather than every token. Russian is stemmed, since a dictionary of its
    inflections takes some 170 MB of memory.
    """
    if language is None:
        return list(words)
    if language == "ru":
        from Stemmer import Stemmer

        return Stemmer("russian", 0).stemWords(words)
    from simplemma import Lemmatizer

    lemmatizer = Lemmatizer(cache_max_size=0)
    # Sizes and model numbers, such as "6s", have no other form.
    return [
        lemmatizer.lemmatize(word, language).lower() if word.isalpha() else word for word in words
    ]


@cache
def stop_words(language: str) -> frozenset[str]:
    """Lower-case function words of `en` or `ru`, before lemmatising.

    Saved models depend on these lists, so they are kept here and never change. They match those
    of wordcloud 1.9.5 and stop-words 2025.11.4. Longer English ones drop "top", "case" or "new".
    """
    listed = Path(__file__).with_name("stop_words") / f"{language}.txt"
    return frozenset(listed.read_text(encoding="utf-8").split())
