"""Terapeak's table. A row is a listing's average price, postage, number sold and last sale."""

import re

from mercari_core.pasted import phrases, prices
from mercari_core.pasted.listing import PastedListing
from mercari_core.pasted.pieces import Kind, Piece, shape_of
from mercari_core.pasted.titles import choose_titles, without_labels

# Price and format, postage and its share of free shipping, number sold, total, bids and date.
_ROW = re.compile(
    "(?P<head>[^PD]{0,4})(?P<price>P)[^PDO]{0,3}?(?:(?P<postage>P)[^PDO]{0,2}?)?"
    "(?P<units>N)P(?:[^PDO]{0,2}(?P<date>D))?"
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
