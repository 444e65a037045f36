"""Tokenise a page's text into pieces, each of one kind, however its lines were joined."""

import re
from enum import StrEnum
from typing import NamedTuple

from mercari_core.pasted import phrases, prices

# No title, with all that may be joined to it, is longer.
LONGEST_LINE = 600
# The most pieces that a listing has on either side of its price.
CARD_PIECES = 14


class Kind(StrEnum):
    """One letter each, so that a sequence of pieces (a "shape") can be matched by a regex."""

    OUTCOME = "O"  # "Sold Mar 3, 2026", "Ended Mar 3, 2026" or a bare "Sold".
    TEXT = "T"
    PRICED_TEXT = "W"  # A title that names a price, or one joined to its listing's price.
    LINK_HINT = "H"
    CONDITION = "C"
    PRICE = "P"
    DATE = "D"
    NUMBER = "N"
    SIZE = "Z"
    TERMS = "F"  # The buying format or the postage.
    SELLER = "S"
    RESULTS = "R"
    PAGE_TOP = "A"
    OTHER = "x"


class Piece(NamedTuple):
    kind: Kind
    text: str


_INVISIBLE = re.compile("[\u00ad\u200b\u200c\u200e\u200f\u2060-\u2064\ufeff\ufffc]")
_SPACES = re.compile(r"[^\S\t]+")
_TERMS = re.compile(
    "(?i)"
    + "|".join(
        pattern.pattern.removeprefix("(?i)") for pattern in (phrases.BUYING_FORMAT, prices.POSTAGE)
    )
)
# What a listing's price is followed by, when the next line is joined to it.
_AFTER_PRICE = re.compile(
    r"(?i)$|[A-Z][a-z]{2}-\d|\d{1,3}% (?:off|free)|auction|size\b|/ ?ea\b|each\b"
)
_NAMELESS_FEEDBACK = re.compile(r"[\d.,]{1,5} ?%|\(")
_WORD = re.compile(r"[^\W\d_]{2}")
# These are cut out wherever they stand in a line. The first pattern is a quick test for the second.
_LANDMARKS = (
    (re.compile(r"(?:19|20)\d\d|\d/\d"), phrases.DATED_OUTCOME, Kind.OUTCOME),
    (re.compile(" (?:[Nn]ew [WwTt]|neue)"), phrases.LINK_HINT, Kind.LINK_HINT),
    (re.compile("% "), phrases.FEEDBACK, Kind.SELLER),
    (re.compile(" 5 "), phrases.RATING, Kind.OTHER),
)
_WHOLE_LINES = (
    (phrases.OUTCOME, Kind.OUTCOME),
    (phrases.CONDITION, Kind.CONDITION),
    (phrases.DATE, Kind.DATE),
    (re.compile(r"\d[\d,]{0,6}"), Kind.NUMBER),
    (phrases.SIZE, Kind.SIZE),
    (phrases.NAVIGATION, Kind.OTHER),
)


def clean_lines(text: str) -> list[str]:
    """The lines that show anything, with plain single spaces."""
    lines = (line.strip() for line in _INVISIBLE.sub("", text).splitlines())
    return [_SPACES.sub(" ", line) if _has_odd_spaces(line) else line for line in lines if line]


def _has_odd_spaces(line: str) -> bool:
    return "  " in line or not line.isprintable()


def cut_into_pieces(lines: list[str]) -> list[Piece]:
    cells = [cell.strip() for line in lines for cell in line.split("\t")]
    cut = {cell: _around_landmarks(cell) for cell in set(cells)}
    pieces = [piece for cell in cells for piece in cut[cell]]
    return _join_neighbours(_split_sold_badges(pieces))


def shape_of(pieces: list[Piece]) -> str:
    return "".join([piece.kind for piece in pieces])


def split_at_price(text: str) -> list[Piece]:
    """A line of PRICED_TEXT as what precedes its price, the price and what follows."""
    runs = list(prices.RUN.finditer(prices.without_asides(text)))
    # A price in a title comes before the listing's own, and a coupon's after the terms.
    before_terms = (run for run in runs if _TERMS.match(text[run.end() :].lstrip()))
    return _split_at(text, next(before_terms, runs[-1]))


def _around_landmarks(text: str, first: int = 0) -> list[Piece]:
    if not (text := text.strip()):
        return []
    for level, (worth_searching, landmark, kind) in enumerate(_LANDMARKS[first:], first):
        if worth_searching.search(text):
            pieces, start = [], 0
            for found in landmark.finditer(text):
                pieces += _around_landmarks(text[start : found.start()], level + 1)
                pieces.append(Piece(kind, found[0]))
                start = found.end()
            return pieces + _around_landmarks(text[start:], level + 1)
    return _around_price(text[:LONGEST_LINE])


def _around_price(text: str) -> list[Piece]:
    if not prices.HAS_SIGN.search(text):
        return [_plain(text)]
    if prices.RUN.fullmatch(text):
        return [Piece(Kind.PRICE, text)]
    blanked = prices.without_asides(text)
    runs = list(prices.RUN.finditer(blanked))
    for run in runs:
        before, after = text[: run.start()].strip(), text[run.end() :].strip()
        leads = (
            not before or phrases.CONDITION.fullmatch(before) or phrases.OUTCOME.fullmatch(before)
        )
        ends = (
            _AFTER_PRICE.match(after)
            or _TERMS.match(after)
            or prices.ASIDE.match(after.lstrip("("))
        )
        if (leads and ends) or phrases.BUYING_FORMAT.match(after):
            return _split_at(text, run)
    piece = _plain(text)
    if piece.kind not in (Kind.TEXT, Kind.OTHER, Kind.CONDITION):
        return [piece]
    if not _WORD.search(prices.RUN.sub("", blanked)):
        return [Piece(Kind.OTHER, text)]
    return [Piece(Kind.PRICED_TEXT, text) if runs else piece]


def _split_at(text: str, run: re.Match[str]) -> list[Piece]:
    before, after = text[: run.start()].strip(), text[run.end() :].strip()
    pieces = [_plain(before), Piece(Kind.PRICE, run[0]), Piece(Kind.TERMS, after)]
    return [piece for piece in pieces if piece.text]


def _plain(text: str) -> Piece:
    if phrases.SELLER.search(text):
        return Piece(Kind.SELLER, text)
    for pattern, kind in _WHOLE_LINES:
        if pattern.fullmatch(text):
            return Piece(kind, text)
    if phrases.RESULTS.search(text):
        return Piece(Kind.RESULTS, text)
    if phrases.PAGE_TOP.match(text):
        return Piece(Kind.PAGE_TOP, text)
    # A title may start with such words too: "Free shipping! Wool coat navy size 12".
    if (terms := _TERMS.match(text)) and (text[0] == "+" or len(text[terms.end() :].split()) < 3):
        return Piece(Kind.TERMS, text)
    is_text = _WORD.search(text) and not phrases.RATED_TITLE.match(text)
    return Piece(Kind.TEXT if is_text else Kind.OTHER, text)


def _split_sold_badges(pieces: list[Piece]) -> list[Piece]:
    """Split "Sold" from the start of titles, if enough have it for it to be a badge."""
    shape = shape_of(pieces)
    texts = (found.start() for found in re.finditer("[TW]", shape))
    badges = {at: badge for at in texts if (badge := phrases.JOINED_SOLD.match(pieces[at].text))}
    if len(badges) < max(2, len(re.findall("P+", shape)) / 3, shape.count(Kind.OUTCOME)):
        return pieces
    split = []
    for at, piece in enumerate(pieces):
        if at in badges:
            split += [Piece(Kind.OUTCOME, "Sold"), *_around_price(piece.text[badges[at].end() :])]
        else:
            split.append(piece)
    return split


def _join_neighbours(pieces: list[Piece]) -> list[Piece]:
    """Join the pairs of pieces that only a line break separated."""
    joined = dict(enumerate(pieces))
    for pair in re.finditer("OD|TS|(?<=P)[Tx]P", shape_of(pieces)):
        first, second = pieces[pair.start()], pieces[pair.start() + 1]
        if kind := _kind_of_both(first, second):
            joined[pair.start()] = Piece(kind, f"{first.text} {second.text}")
            del joined[pair.start() + 1]
    return list(joined.values())


def _kind_of_both(first: Piece, second: Piece) -> Kind | None:
    if second.kind == Kind.DATE:
        return Kind.OUTCOME if first.text.isalpha() else None
    if second.kind == Kind.SELLER:
        return Kind.SELLER if _NAMELESS_FEEDBACK.match(second.text) else None
    # The top of a range, or a former price below its label.
    is_aside = first.text in ("to", "bis") or prices.ASIDE.match(f"{first.text} {second.text}")
    return Kind.OTHER if is_aside and not prices.HAS_SIGN.search(first.text) else None
