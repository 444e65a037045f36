"""What the shop needs to know about each kind of export."""

import polars as pl

from mercari_core.data.layouts import LAYOUT_NAMED, LAYOUTS, OTHER
from mercari_core.data.layouts.layout import BY_HAND, BY_LISTING, SPREADSHEET
from mercari_core.data.ledger.tables import TYPED

# The sites' own reports. Other sources, such as sheets and cross-listers, can be edited.
SITE_REPORTS = [name for name, layout in LAYOUT_NAMED.items() if layout.site]
# A listing's id identifies its sale.
SOLD_ONCE = [layout.name for layout in LAYOUTS if layout.unique_ids]


def rank(source: str) -> int:
    """Lower for the source whose figures are to be trusted more."""
    return BY_HAND if source == TYPED else LAYOUT_NAMED.get(source, OTHER).rank


def is_sheet(source: str) -> bool:
    """Whether this is the seller's own spreadsheet."""
    return rank(source) == SPREADSHEET


def has_totals(source: str) -> bool:
    """Whether a row sums up all of one listing's sales in a period."""
    return rank(source) == BY_LISTING


def by_rank(rows: pl.DataFrame) -> list[pl.DataFrame]:
    """The rows of each rank, best first."""
    ranks = {source: rank(source) for source in rows["source"].unique()}
    return [
        rows.filter(pl.col("source").is_in([name for name in ranks if ranks[name] == level]))
        for level in sorted(set(ranks.values()))
    ] or [rows]
