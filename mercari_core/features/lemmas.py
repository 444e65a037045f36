"""Words reduced to one form for all their inflections, and the words that carry no meaning."""

from functools import cache
from importlib.metadata import distribution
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
def stop_words(language: str | None) -> frozenset[str]:
    """Lower-case function words of `en` (the default) or `ru`, before lemmatising."""
    if language in (None, "en"):
        # The usual English lists drop "top", "case" or "new", which matter in a listing. This
        # one is read as a file because importing its package loads Matplotlib.
        listed = distribution("wordcloud").locate_file("wordcloud/stopwords")
        return frozenset(Path(str(listed)).read_text(encoding="utf-8").split())
    from stop_words import get_stop_words

    return frozenset(get_stop_words(language))
