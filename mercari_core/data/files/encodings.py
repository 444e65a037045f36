"""Which encoding a text file is in."""

import codecs
import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice

from mercari_core.data.options import Question
from mercari_core.errors import InputError

WESTERN = "cp1252"
_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
# What spreadsheets and marketplaces write. Rarer encodings would only steal short files from them.
_ALPHABETS = (WESTERN, "cp1250", "cp1254", "cp1257", "mac-roman")
_OLDER = (*_ALPHABETS, "cp1251", "cp1253", "cp932", "euc-jp", "gb18030", "big5", "cp949")
ENCODINGS = (*_UNICODE, *_OLDER)
# Prior odds of each encoding, since a few words are weak evidence.
_ODDS = {WESTERN: 3, "cp1257": 0.4, "big5": 0.15}
# The best encoding is uncertain unless it scores this many times the next.
CLEAR_LEAD = 2.5
FEW_WORDS, MOST_WORDS = 3, 20_000
# What other alphabets look like when misread: Icelandic letters, or a sign or capital in a word.
_MISREAD = re.compile(r"(?i:[ðþøý]|õ(?!e))|[a-z][À-ÞŠŽ]|[¡-¬¯±³¶-»¾¿][a-z]")

# Text pasted into a UTF-8 file by a Windows program leaves a few bytes of its own.
_STRAY_BYTES = "mercari-stray-bytes"
codecs.register_error(
    _STRAY_BYTES,
    lambda error: (error.object[error.start : error.end].decode(WESTERN, "replace"), error.end),  # type: ignore[union-attr]
)


@dataclass(frozen=True)
class Encoding:
    """How to decode a file, and the other ways that are about as likely."""

    name: str
    errors: str = "strict"
    rivals: tuple[str, ...] = ()

    def question(self, texts: Iterable[str]) -> Question | None:
        """A question, if a word in these texts reads differently in a rival encoding."""
        found = (
            word for text in texts for word in re.findall(r"[^\0-?]{2,}|[\u3000-\uffff]", text)
        )
        for word in islice((word for word in found if not word.isascii()), 200):
            typed, readings = word.encode(self.name, "replace"), {word: self.name}
            for name in self.rivals:
                if _is_word(text := typed.decode(name, "replace")):
                    readings.setdefault(text, name)
            if len(readings) > 1:
                answers = {name: f"{text[:30]} ({name})" for text, name in readings.items()}
                words = " or ".join(answers.values())
                text = f"The file's encoding is in doubt; a word may be {words}."
                return Question("encoding", text, answers, "The first was taken.")
        return None


def detect_encoding(start: bytes) -> Encoding:
    """The encoding that a file's first bytes point to."""
    import chardet

    name = chardet.detect(start, max_bytes=len(start) + 1, include_encodings=ENCODINGS)["encoding"]
    if name is None:
        raise InputError("This is not a table; give a CSV or Excel file.")
    if name.lower().startswith(_UNICODE):
        return Encoding(name, _STRAY_BYTES if name.lower().startswith("utf-8") else "strict")
    # Score only the words with non-ASCII bytes, or the rest would outweigh them.
    marks = islice(re.finditer(rb"[\x80-\xff][@-\xff]*", start), MOST_WORDS)
    pieces = (start[max(mark.start() - 12, 0) : mark.end()] for mark in marks)
    evidence = b" ".join(sorted({re.split(rb"[\0-?]", piece)[-1] for piece in pieces}))
    as_unicode = re.sub(r"[\0-\x7f]", "", evidence.decode(errors="replace"))
    if as_unicode.count("\ufffd") <= len(as_unicode) / 2:
        return Encoding("utf-8", _STRAY_BYTES)
    # A byte on its own is a sign such as £, and says nothing of the language.
    evidence = b" ".join(word for word in evidence.split() if len(word) > 1)
    if not evidence:
        return Encoding(WESTERN)
    guesses = chardet.detect_all(evidence, ignore_threshold=True, include_encodings=_OLDER)
    scores = {}
    for guess in guesses:
        name = codecs.lookup(guess["encoding"] or WESTERN).name
        scores[name] = guess["confidence"] * _ODDS.get(name, 1)
    best = max(scores, key=scores.__getitem__)
    # Any bytes decode to letters in mac-roman, so it is never a rival.
    close = [
        name for name in scores if scores[name] * CLEAR_LEAD > scores[best] and name != "mac-roman"
    ]
    if evidence.decode(best, "replace") == evidence.decode(WESTERN, "replace"):
        best = WESTERN
    if len(evidence.split()) <= FEW_WORDS and (
        best == "mac-roman" or _MISREAD.search(evidence.decode(best, "replace"))
    ):
        close = [*close, *_ALPHABETS]
    return Encoding(best, rivals=tuple(close))


def _is_word(text: str) -> bool:
    """Letters alone, with no capital among the small ones."""
    return text.isalpha() and (text.isupper() or text[1:] == text[1:].lower())
