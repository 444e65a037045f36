"""The listings of a page of results, found by their shape: a head, a price and a tail.

The head holds the title, and on a page of sold listings the outcome. The tail holds the terms.
"""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import pairwise

from mercari_core.data.values.conditions import read_condition
from mercari_core.pasted import phrases, prices
from mercari_core.pasted.listing import ACTIVE, BEST_OFFER, SOLD, PastedListing
from mercari_core.pasted.pieces import Kind, Piece, part_at_price, shape_of
from mercari_core.pasted.titles import choose_titles, without_labels

# The most pieces that a listing has on either side of its price.
REACH = 14
_TEXTS = (Kind.TEXT, Kind.PRICED_TEXT)


@dataclass
class Card:
    """One price, with the pieces around it."""

    head: list[Piece]
    prices: str
    tail: list[Piece]
    outcome: re.Match[str] | None = None
    title: str | None = None
    condition: str | None = None
    title_choices: list[str] = field(default_factory=list)

    @cached_property
    def terms(self) -> str:
        """All that is said after the title."""
        before = [piece for piece in self.head[-2:] if piece.kind == Kind.TERMS]
        return "\n".join(piece.text for piece in (*self.tail, *before))

    @cached_property
    def has_format(self) -> bool:
        return phrases.BUYING_FORMAT.search(self.terms) is not None

    @property
    def has_size(self) -> bool:
        return any(piece.kind in (Kind.SIZE, Kind.NUMBER) for piece in self.tail[:2])

    @property
    def is_dated(self) -> bool:
        return self.outcome is not None and self.outcome.re is phrases.DATED_OUTCOME

    @property
    def is_range(self) -> bool:
        run = prices.RUN.match(self.prices)
        return run is not None and run["range"] is not None

    def listing(self, state: str, currency: str | None) -> PastedListing | None:
        """The listing, in this state unless the card says otherwise. None if it is priced at 0."""
        amounts = prices.amounts_in(self.prices, currency)
        # A struck-out price comes second, except on Depop, whose cards have no title.
        price = amounts[0] if self.title or self.outcome else min(amounts, key=lambda a: a.value)
        if price.value <= 0:
            return None
        price = prices.converted(price, self.terms, currency)
        state = phrases.state_of(self.outcome) if self.outcome else state
        if state == SOLD and phrases.OFFER_ACCEPTED.search(self.terms):
            state = BEST_OFFER
        day = None if state == ACTIVE else self._written_date()
        return PastedListing(
            price.value,
            self.title,
            price.currency,
            prices.postage_in(self.terms, price),
            phrases.day_of(day, price.currency) if day else None,
            self.condition,
            state,
        )

    def _written_date(self) -> str | None:
        if self.outcome and self.is_dated:
            return self.outcome["date"]
        return next((text for kind, text in self.head if kind == Kind.DATE), None)


def most(flags: Iterable[object]) -> bool:
    """Whether more than half are true."""
    counts = Counter(map(bool, flags))
    return counts[True] > counts[False]


def find_cards(pieces: list[Piece]) -> list[Card]:
    """A card for each price, be it a listing's, an advert's or a filter's."""
    pieces = _with_joined_prices_parted(pieces)
    shape = shape_of(pieces)
    spans = [found.span() for found in re.finditer("P{1,3}", shape)]
    edges = [(0, 0), *spans, (len(pieces), 0)]
    gaps = [pieces[end:start] for (_, end), (start, _) in pairwise(edges)]
    cards = [
        Card(before[-REACH:], "\n".join(piece.text for piece in pieces[start:end]), after[:REACH])
        for (start, end), (before, after) in zip(spans, pairwise(gaps), strict=True)
    ]
    _give_outcomes(cards, _outcomes_follow_prices(shape))
    _give_titles([card for card in cards if card.outcome])
    _give_titles([card for card in cards if not card.outcome])
    for card, following in pairwise(cards):
        texts = [piece.text for piece in card.tail]
        if following.title_choices and following.title_choices[0] in texts:
            del card.tail[texts.index(following.title_choices[0]) :]
    return [card for card in cards if card.title != phrases.PLACEHOLDER]


def _with_joined_prices_parted(pieces: list[Piece]) -> list[Piece]:
    """Part a line at its price, where the listing has no price on a line of its own."""
    shape = shape_of(pieces)
    pattern = rf"O[^OPW]{{0,{REACH}}}W(?![^OP]{{0,6}}P)"
    if Kind.OUTCOME not in shape and shape.count(Kind.PRICED_TEXT) > shape.count(Kind.PRICE):
        pattern = "W(?!C?P)"
    joined = {found.end() - 1 for found in re.finditer(pattern, shape)}
    return [
        part
        for at, piece in enumerate(pieces)
        for part in (part_at_price(piece.text) if at in joined else [piece])
    ]


def _outcomes_follow_prices(shape: str) -> bool:
    among_terms = len(re.findall("O[FS]", shape))
    each_ends_a_listing = re.fullmatch("(?:[TW][^OP]{0,3}P{1,3}[^OPTS]?O)+", shape)
    return 2 * among_terms > shape.count(Kind.OUTCOME) or each_ends_a_listing is not None


def _give_outcomes(cards: list[Card], follow_prices: bool) -> None:
    for card in cards:
        nearest_first = card.tail if follow_prices else card.head[::-1]
        written = [text for kind, text in nearest_first if kind == Kind.OUTCOME]
        dated = filter(None, map(phrases.DATED_OUTCOME.match, written))
        card.outcome = next(dated, None) or next(map(phrases.OUTCOME.match, written), None)
        if follow_prices:
            card.head = [piece for piece in card.head if piece.kind != Kind.OUTCOME]
        elif (next_listing := shape_of(card.tail).find(Kind.OUTCOME)) >= 0:
            del card.tail[next_listing:]


def _give_titles(cards: list[Card]) -> None:
    below_outcome = [_below_outcome(card) for card in cards]
    outcome_leads = most(any(piece.kind in _TEXTS for piece in head) for head in below_outcome)
    # Where a lone word is all that most cards have, it is a brand or a seller.
    has_titles = most(
        any(kind in _TEXTS and " " in text for kind, text in card.head) for card in cards
    )
    for card, head in zip(cards, below_outcome, strict=True):
        if outcome_leads:
            card.head = head
        card.title_choices = _title_choices(card.head, outcome_leads) if has_titles else []
    chosen = choose_titles([card.title_choices for card in cards])
    for card, title in zip(cards, chosen, strict=True):
        card.title, card.title_choices = title, [title] if title else []
        card.condition = _condition(card)
    _part_joined_conditions(cards)
    for card, title in zip(cards, without_labels([card.title for card in cards]), strict=True):
        card.title = title


def _below_outcome(card: Card) -> list[Piece]:
    if card.outcome is None:
        return []
    starts = [at for at, piece in enumerate(card.head) if piece.text == card.outcome.string]
    return card.head[starts[-1] + 1 :] if starts else []


def _title_choices(head: list[Piece], starts_with_listing: bool) -> list[str]:
    """The lines that may be the title, the likeliest first."""
    shape = shape_of(head)
    if linked := re.search("[TW]H[^H]{0,6}$", shape):
        return [head[linked.start()].text]
    if not starts_with_listing:
        head = head[max(map(shape.rfind, (Kind.SELLER, Kind.RESULTS))) + 1 :]
        shape = shape_of(head)
    if described := re.match(".*[TW][^TW]*C", shape):
        head = head[: described.end()]
    texts = [text for kind, text in head if kind in _TEXTS]
    return texts if starts_with_listing else texts[:-4:-1]


def _condition(card: Card) -> str | None:
    texts = [piece.text for piece in card.head]
    below_title = card.head[texts.index(card.title) + 1 :] if card.title else card.head
    for _, text in below_title:
        if known := phrases.CONDITION.fullmatch(text):
            return known[1]
    labels = (text.partition(" · ")[0] for kind, text in below_title if kind == Kind.TEXT)
    return next(filter(_names_a_condition, labels), None) if card.title else None


@lru_cache(maxsize=256)
def _names_a_condition(label: str) -> bool:
    return 0 < len(label.split()) <= 3 and read_condition(label) is not None


def _part_joined_conditions(cards: list[Card]) -> None:
    """Where cards have no condition on a line of its own, it may end the title."""
    endings = [
        phrases.CONDITION_AT_END.search(card.title, 1)
        if card.title and not card.condition
        else None
        for card in cards
    ]
    is_usual = len(cards) > 2 and most(endings)
    for card, ending in zip(cards, endings, strict=True):
        if ending and (is_usual or ending.string[ending.start() - 1] != " "):
            card.title, card.condition = ending.string[: ending.start()].strip(), ending[1]
