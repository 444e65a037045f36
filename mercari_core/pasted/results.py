"""Which cards of a page are its results, and whether they have sold."""

import re
from itertools import pairwise
from typing import NamedTuple

from mercari_core.pasted import phrases, prices
from mercari_core.pasted.cards import Card, find_cards, most
from mercari_core.pasted.listing import ACTIVE, SOLD, PastedListing, refuse_too_many
from mercari_core.pasted.pieces import Kind, Piece, shape_of
from mercari_core.pasted.titles import choose_titles, without_labels

# More listings with a buying format than a strip of adverts holds.
FULL_PAGE_LISTINGS = 16
# Lines of menus and footers that nobody would type around their prices.
MENU_LINES = 10
# Price and format, postage and its share of free shipping, number sold, total, bids and date.
_ROW = re.compile(
    "(?P<head>[^PD]{0,4})(?P<price>P)[^PDO]{0,3}?(?:(?P<postage>P)[^PDO]{0,2}?)?"
    "(?P<units>N)P(?:[^PDO]{0,2}(?P<date>D))?"
)


class Page(NamedTuple):
    listings: list[PastedListing]
    results: int | None  # By its own count.
    is_of_sales: bool


def read_pages(pieces: list[Piece], currency: str | None) -> list[Page]:
    """Each page in the text. There are none if it is no more than titles and prices."""
    shape = shape_of(pieces)
    refuse_too_many(len(re.findall("[AR]|P[^TW]{0,8}+", shape)))
    starts = sorted({0, *(found.start() for found in re.finditer("[AR]", shape))})
    pages = [
        _read_page(pieces[start:end], shape[end : end + 1] == Kind.RESULTS, currency)
        for start, end in pairwise([*starts, len(pieces)])
    ]
    return [page for page in pages if page]


def _read_page(pieces: list[Piece], is_header: bool, currency: str | None) -> Page | None:
    counted = phrases.RESULTS.search(pieces[0].text)
    count = int(re.sub(r"\D", "", counted[1])) if counted else None
    if rows := read_terapeak(pieces, currency):
        return Page(rows, count, True)
    cards = find_cards(pieces)
    ended = _ended(cards)
    others = _alike([card for card in cards if not card.outcome])
    is_full_page = sum(card.has_format for card in others) >= FULL_PAGE_LISTINGS
    state = ACTIVE
    if ended:
        # Poshmark and Mercari show items on sale among the sold. On eBay those are adverts.
        is_mixed = ended[0].is_bare and len(others) > len(ended)
        others = [card for card in others if card.title and (is_full_page or is_mixed)]
    elif most(phrases.HAS_ENDED.search(card.terms) for card in others):
        state = SOLD
    elif phrases.SOLD_FILTER.search("\n".join(piece.text for piece in pieces)):
        state, others = SOLD, [card for card in others if card.has_format and count]
    elif is_header and not is_full_page:
        others = []
    elif not _is_a_page(pieces, others):
        return None
    kept = set(map(id, ended + others))
    read = (card.listing(state, currency) for card in cards if id(card) in kept)
    return Page(list(filter(None, read)), count, bool(ended) or state == SOLD)


def _ended(cards: list[Card]) -> list[Card]:
    """The cards with an outcome. A bare "Sold" may instead be a filter's label, and is dropped."""
    bare = [card for card in cards if card.is_bare]
    for card in bare:
        if card.is_range or (len(bare) == 1 and any(other.is_dated for other in cards)):
            card.outcome = None
    bare = [card for card in bare if card.outcome]
    if bare and bare[0] is cards[0] and len(cards) > 2 and _ends_the_menu(bare[0], bare[1:]):
        bare[0].outcome = None
    return [card for card in cards if card.outcome]


def _ends_the_menu(first: Card, others: list[Card]) -> bool:
    """Whether the first card's "Sold" is the only one, or further from its price than any other."""
    return not others or len(first.head) > 2 + max(len(card.head) for card in others)


def _alike(cards: list[Card]) -> list[Card]:
    """The cards with at least half of the usual features, which drops filters and adverts."""
    cards = [card for card in cards if not card.is_range or card.has_format or card.condition]
    if most(card.has_format for card in cards):
        with_format = [at for at, card in enumerate(cards) if card.has_format]
        cards = cards[with_format[0] : with_format[-1] + 1]
    features = [
        (card.title, card.condition, card.has_format, card.has_size, card.has_postage)
        for card in cards
    ]
    usual = [at for at, column in enumerate(zip(*features, strict=True)) if most(column)]
    return [
        card
        for card, has in zip(cards, features, strict=True)
        if 2 * sum(bool(has[at]) for at in usual) >= len(usual)
    ]


def _is_a_page(pieces: list[Piece], cards: list[Card]) -> bool:
    """Whether these listings were copied from a site, with what it prints around them."""
    shape = shape_of(pieces)
    around = pieces[: max(shape.find(Kind.PRICE), 0)] + pieces[shape.rfind(Kind.PRICE) + 1 :]
    menu = [text for kind, text in around if kind == Kind.TEXT and not re.search(r"\d", text)]
    # A size in figures could be a typed price, unless it follows a price and a former one.
    has_sizes = len(cards) > 1 and most(
        card.has_size and (Kind.SIZE in shape or (card.title and card.has_former_price))
        for card in cards
    )
    return (
        shape[0] in (Kind.RESULTS, Kind.PAGE_TOP)
        or most(card.has_format for card in cards)
        or has_sizes
        or Kind.LINK_HINT in shape
        or any(phrases.BUYING_FORMAT.fullmatch(piece.text) for piece in pieces)
        or (len(menu) >= MENU_LINES and bool(cards))
        or sum(phrases.NAVIGATION.fullmatch(piece.text) is not None for piece in pieces) >= 2
    )


def read_terapeak(pieces: list[Piece], currency: str | None) -> list[PastedListing]:
    """The table's rows, if the pieces hold one."""
    rows = [row for row in _ROW.finditer(shape_of(pieces)) if row["date"] or Kind.TERMS in row[0]]
    heads = [pieces[slice(*row.span("head"))][::-1] for row in rows]
    choices = [
        [text for kind, text in head if kind in (Kind.TEXT, Kind.PRICED_TEXT) and text != "Edit"]
        for head in heads
    ]
    listings = []
    for row, title in zip(rows, without_labels(choose_titles(choices)), strict=True):
        cells = {
            name: pieces[row.start(name)].text for name, cell in row.groupdict().items() if cell
        }
        price = prices.amounts_in(cells["price"], currency)[0]
        postage = prices.amounts_in(cells.get("postage", ""), currency)
        listings.append(
            PastedListing(
                price.value,
                title and title.removesuffix("Edit").strip(),
                price.currency,
                postage[0].value if postage else None,
                phrases.day_of(cells["date"], price.currency) if row["date"] else None,
                units=max(int(cells["units"].replace(",", "")), 1),
            )
        )
    return [listing for listing in listings if listing.price > 0]
