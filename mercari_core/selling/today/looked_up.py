"""Links to sold listings, and the table of those that a seller pastes or types."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias
from urllib.parse import quote_plus

import polars as pl

from mercari_core.data.options import LOCAL
from mercari_core.data.values.masking import MASK, mask_column
from mercari_core.errors import InputError
from mercari_core.pasted.listing import ACTIVE, SOLD, Pasted, PastedListing, refuse_too_many
from mercari_core.selling.today import sale_ages
from mercari_core.selling.today.listing_fields import read_amount
from mercari_core.shop.look_ups import LOOKED_UP, keyed

LINKED_CHARACTERS = 100
# The person opens these. The product itself calls no marketplace.
SOLD_SEARCHES = {
    "eBay": "https://www.ebay.com/sch/i.html?_nkw={}&LH_Sold=1&LH_Complete=1",
    "Poshmark": "https://poshmark.com/search?query={}&availability=sold_out",
    "Mercari": "https://www.mercari.com/search/?keyword={}&itemStatuses=2-3",
}
ACTIVE_SEARCH = "https://www.ebay.com/sch/i.html?_nkw={}"

SoldFor: TypeAlias = float | str | Iterable[float | str | tuple[str, float]] | None


class LookUp(NamedTuple):
    """What was read for one item."""

    rows: pl.DataFrame  # The table is `LOOKED_UP`.
    skipped: list[str]  # Notes on lines that could not be used.


@dataclass(frozen=True, eq=False)
class LookUps:
    """The listings looked up for any number of items."""

    rows: pl.DataFrame = field(default_factory=lambda: pl.DataFrame(schema=LOOKED_UP))
    indexes: dict[Any, Any] = field(default_factory=dict, repr=False)  # Built on first use.

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def _digest(self) -> int:
        return hash(tuple(self.rows.select("key", "found", "ticked").hash_rows()))

    def __hash__(self) -> int:
        return self._digest

    def __eq__(self, other: object) -> bool:
        return isinstance(other, LookUps) and self._digest == other._digest

    def adding(self, rows: pl.DataFrame) -> LookUps:
        """These plus new rows. A row that is already here keeps its tick."""
        if rows.is_empty():
            return self
        new = rows.join(self.rows, on="key", how="anti", maintain_order="left")
        return LookUps(pl.concat([self.rows, new])) if len(new) else self


def is_ticked() -> pl.Expr:
    """Whether a listing is taken as a sale: as the seller said, or else as its page did."""
    return pl.col("ticked").fill_null(pl.col("state") == SOLD) & (pl.col("state") != ACTIVE)


def sold_links(title: str) -> dict[str, str]:
    """Each marketplace's sold listings for this title."""
    query = _query(title)
    return {site: url.format(query) for site, url in SOLD_SEARCHES.items()}


def active_link(title: str) -> str:
    """The listings for this title that are still on sale."""
    return ACTIVE_SEARCH.format(_query(title))


def _query(title: str) -> str:
    words = mask_column(pl.Series([title])).item().replace(MASK, " ").split()
    return quote_plus(" ".join(words)[:LINKED_CHARACTERS])


def read_look_up(title: str, given: SoldFor, currency: str | None) -> LookUp:
    """Read amounts, pairs of title and amount, typed lines or whole pages, found for this item."""
    entries = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    rows: list[tuple] = []
    skipped, refusals = [], []
    for entry in entries:
        try:
            listings, sold, active, notes = _read_entry(entry, currency)
        except _UnreadText as error:
            refusals.append(error)
            continue
        rows += [(*each, active if each.state == ACTIVE else sold) for each in listings]
        skipped += notes
        refuse_too_many(len(rows))
    if refusals and not rows:
        raise refusals[0]
    if not rows:
        return LookUp(pl.DataFrame(schema=LOOKED_UP), [])
    schema = {name: LOOKED_UP[name] for name in (*PastedListing._fields, "results")}
    table = pl.DataFrame(rows, schema, orient="row").with_columns(
        pl.col("title").str.head(LOCAL.title_characters),
        pl.col("currency").fill_null(pl.lit(currency, pl.String)),
        search=pl.lit(title.strip()),
        found=sale_ages.today(),
    )
    return LookUp(keyed(table), [*skipped, *map(str, refusals)])


class _UnreadText(InputError):
    """One text held no price. The other texts are still read."""


def _read_entry(entry: object, currency: str | None) -> Pasted:
    if entry is None:
        return Pasted([], None, None, [])
    if isinstance(entry, str):
        from mercari_core.pasted.reading import read_pasted  # Most commands read no page.

        try:
            return read_pasted(entry, currency)
        except InputError as error:
            raise _UnreadText(*error.args) from error
    title, amount = (entry[0], entry[-1]) if isinstance(entry, tuple | list) else (None, entry)
    if not 0 < (price := read_amount("price", amount, currency)) < math.inf:
        raise InputError("A sold price must be more than 0.")
    return Pasted([PastedListing(price, title and str(title))], None, None, [])
