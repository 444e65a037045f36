"""Split a page of results into cards, one for each listing: a head, a price and a tail.

The head holds the title and any outcome ("Sold Mar 3"). The tail holds the terms: the buying format
and shipping.
"""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise, takewhile

from mercari_core.data.values.conditions import read_condition
from mercari_core.pasted import phrases, prices
from mercari_core.pasted.listing import ACTIVE, BEST_OFFER, SOLD, PastedListing
from mercari_core.pasted.pieces import CARD_PIECES, Kind, Piece, shape_of, split_at_price
from mercari_core.pasted.titles import choose_titles, shared_words, without_labels

_TEXTS = (Kind.TEXT, Kind.PRICED_TEXT)
_CENTS = re.compile(r"\d[.,]\d\d(?![\d%])")
_JOINED = re.compile(rf"\w{prices.MONEY}$")


@dataclass
class Card:
    """One price, with the pieces around it."""

    head: list[Piece]
    prices: str
    tail: list[Piece]
    outcome: re.Match[str] | None = None
    title: str | None = None
    condition: str | None = None
    title_line: str | None = None  # As it was written, with all that was joined to it.

    @cached_property
    def terms(self) -> str:
        """All that is said after the title."""
        before = [piece for piece in self.head[-2:] if piece.kind == Kind.TERMS]
        return "\n".join(piece.text for piece in (*self.tail, *before))

    @cached_property
    def has_format(self) -> bool:
        return phrases.BUYING_FORMAT.search(self.terms) is not None

    @property
    def has_postage(self) -> bool:
        return prices.POSTAGE.search(self.terms) is not None

    @property
    def has_size(self) -> bool:
        return any(piece.kind in (Kind.SIZE, Kind.NUMBER) for piece in self.tail[:2])

    @property
    def has_former_price(self) -> bool:
        return len(prices.AMOUNT.findall(self.prices)) > 1

    @property
    def is_dated(self) -> bool:
        return self.outcome is not None and self.outcome.re is phrases.DATED_OUTCOME

    @property
    def is_bare(self) -> bool:
        """Whether its outcome is a single word, which may also be a filter's label."""
        return self.outcome is not None and self.outcome[0].isalpha()

    @property
    def is_placeholder(self) -> bool:
        return not self.outcome and any(phrases.PLACEHOLDER in text for _, text in self.head[-5:])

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
    pieces = _split_joined_prices(pieces)
    shape = shape_of(pieces)
    spans = [found.span() for found in re.finditer("P{1,3}", shape)]
    cards = []
    for (_, last_end), (start, end) in pairwise([(0, 0), *spans]):
        head = pieces[max(last_end, start - CARD_PIECES) : start]
        written = "\n".join(piece.text for piece in pieces[start:end])
        cards.append(Card(head, written, pieces[end : end + CARD_PIECES]))
    _assign_outcomes(cards, _outcomes_follow_prices(shape))
    _assign_titles([card for card in cards if card.outcome])
    _assign_titles([card for card in cards if not card.outcome])
    for card, following in pairwise(cards):
        _end_tail(card, following)
    return [card for card in cards if not card.is_placeholder]


def _end_tail(card: Card, following: Card) -> None:
    """A tail ends at the next title. Under an outcome it runs on past a former price."""
    has_title = " " in (following.title or "")
    for at, (kind, text) in enumerate(card.tail):
        if (has_title and text == following.title_line) or (
            kind == Kind.PRICE and not card.outcome
        ):
            del card.tail[at:]
            return


def _split_joined_prices(pieces: list[Piece]) -> list[Piece]:
    """Split a line at its price, where the listing has no price on a line of its own."""
    shape = shape_of(pieces)
    joined = set(range(0, len(shape), 2)) if re.fullmatch("(?:WO)++", shape) else set()
    for listing in re.finditer(f"O[^OP]{{1,{CARD_PIECES}}}+(?!P)", shape):
        priced = [at for at in range(*listing.span()) if shape[at] == Kind.PRICED_TEXT]
        with_cents = [at for at in priced if _CENTS.search(pieces[at].text)]
        joined.update((with_cents or priced)[:1])
    if 4 * shape.count(Kind.OUTCOME) < shape.count(Kind.PRICED_TEXT) + shape.count(Kind.PRICE):
        is_usual = shape.count(Kind.PRICED_TEXT) > shape.count(Kind.PRICE)
        last_lines = (found.start() for found in re.finditer("W(?![HCx]{0,4}P)", shape))
        joined.update(at for at in last_lines if is_usual or _JOINED.search(pieces[at].text))
    return [
        part
        for at, piece in enumerate(pieces)
        for part in (split_at_price(piece.text) if at in joined else [piece])
    ]


def _outcomes_follow_prices(shape: str) -> bool:
    among_terms = len(re.findall("O[FS]", shape))
    each_ends_a_listing = re.fullmatch("(?:[TW][^OP]{0,3}P{1,3}[^OPTS]?O)+", shape)
    return 2 * among_terms > shape.count(Kind.OUTCOME) or each_ends_a_listing is not None


def _assign_outcomes(cards: list[Card], follow_prices: bool) -> None:
    for card in cards:
        below = takewhile(lambda piece: piece.kind != Kind.PRICE, card.tail)
        nearest_first = below if follow_prices else reversed(card.head)
        written = [text for kind, text in nearest_first if kind == Kind.OUTCOME]
        dated = filter(None, map(phrases.DATED_OUTCOME.match, written))
        card.outcome = next(dated, None) or next(map(phrases.OUTCOME.match, written), None)
        if follow_prices:
            card.head = [piece for piece in card.head if piece.kind != Kind.OUTCOME]
        elif (next_listing := shape_of(card.tail).find(Kind.OUTCOME)) >= 0:
            del card.tail[next_listing:]


def _assign_titles(cards: list[Card]) -> None:
    below_outcome = [_below_outcome(card) for card in cards]
    outcome_leads = most(any(piece.kind in _TEXTS for piece in head) for head in below_outcome)
    # Depop shows only a size and a brand.
    has_titles = not most(
        card.has_size and not card.outcome and all(text.count(" ") < 2 for _, text in card.head)
        for card in cards
    )
    if outcome_leads:
        for card, head in zip(cards, below_outcome, strict=True):
            card.head = head
    choices = [_title_choices(card.head, outcome_leads) if has_titles else [] for card in cards]
    if not outcome_leads and _titles_follow_prices(cards):
        choices = [_texts_below(card) for card in cards]
    for card, title in zip(cards, choose_titles(choices), strict=True):
        card.title = card.title_line = title
        card.condition = _condition(card)
    _split_joined_conditions(cards)
    for card, title in zip(cards, without_labels([card.title for card in cards]), strict=True):
        card.title = title


def _titles_follow_prices(cards: list[Card]) -> bool:
    """Whether titles come after prices, judged by the text before the first and after the last."""
    if not cards or not all(card.outcome for card in cards):
        return False
    above = [text for kind, text in cards[0].head[-2:] if kind in _TEXTS]
    between = [text for card in cards[:-1] for text in _texts_below(card)]
    return shared_words(_texts_below(cards[-1])[:1], between) > shared_words(above, between)


def _texts_below(card: Card) -> list[str]:
    return [text for kind, text in card.tail[:2] if kind in _TEXTS]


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
    below_title = card.head[texts.index(card.title) + 1 :] if card.title in texts else card.head
    for _, text in below_title:
        if known := phrases.CONDITION.fullmatch(text):
            return known[1]
    for text in (text for kind, text in below_title if kind == Kind.TEXT and card.title):
        if _names_a_condition(label := text.partition(" · ")[0]):
            return label
        if joined := phrases.CONDITION_AT_END.search(text):
            return joined[1]
    return None


@lru_cache(maxsize=256)
def _names_a_condition(label: str) -> bool:
    return 0 < len(label.split()) <= 3 and read_condition(label) is not None


def _split_joined_conditions(cards: list[Card]) -> None:
    """Where most cards have a condition, one without may have it joined to its title."""
    endings = [
        phrases.CONDITION_AT_END.search(card.title, 1)
        if card.title and not card.condition
        else None
        for card in cards
    ]
    stated = (ending or card.condition for card, ending in zip(cards, endings, strict=True))
    is_usual = len(cards) > 2 and most(stated)
    for card, ending in zip(cards, endings, strict=True):
        if ending and (is_usual or ending.string[ending.start() - 1] != " "):
            card.title, card.condition = ending.string[: ending.start()].strip(), ending[1]
