"""What is read from pasted text."""

import datetime
from typing import NamedTuple

from mercari_core.errors import InputError

MOST_LISTINGS = 2_000
SOLD, BEST_OFFER, UNSOLD, ACTIVE = "sold", "best offer", "unsold", "active"


class PastedListing(NamedTuple):
    """One result or typed price. Only in the state SOLD is the price one that was paid."""

    price: float  # Of one item, and more than 0.
    title: str | None = None
    currency: str | None = None
    postage: float | None = None  # Paid by the buyer on top: 0 if free, None if not stated.
    date: datetime.date | None = None  # Of the sale or ending.
    condition: str | None = None  # As the page wrote it.
    state: str = SOLD
    units: int = 1  # Terapeak's number sold.


class Pasted(NamedTuple):
    """The listings in the text's order, and how many results its pages say that they have."""

    listings: list[PastedListing]
    sold_results: int | None
    active_results: int | None
    skipped: list[str]  # Notes on typed lines that were left out.


def refuse_too_many(prices: int) -> None:
    if prices > MOST_LISTINGS:
        raise InputError(f"The text has over {MOST_LISTINGS:,} prices; paste fewer pages.")
