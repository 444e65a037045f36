"""Items that a site's latest report no longer lists, and the new listings that replaced some."""

from collections.abc import Sequence

import polars as pl

from mercari_core.data.ledger.tables import TYPED
from mercari_core.shop.changes import Edits
from mercari_core.shop.repeats import paired
from mercari_core.shop.sources import is_sheet


def is_unlisted(items: pl.DataFrame) -> pl.Expr:
    """Whether a later report of the same kind lacks the item, and has others that it came with."""
    reports = [name for name in items["source"].unique() if name != TYPED and not is_sheet(name)]
    last, kind = pl.col("last"), ("source", "currency")
    # A report with nothing in common is another account's.
    going_on_since = pl.col("first").filter(last == last.max()).min().over(kind)
    return (
        pl.col("source").is_in(reports) & (last < last.max().over(kind)) & (going_on_since <= last)
    )


def relisted_as(items: pl.DataFrame, edits: Sequence[tuple[int, Edits]]) -> pl.DataFrame:
    """The key of each item that the seller relisted, paired with that of its new listing."""
    said = {key: n for n, changed in edits for key, new in changed.items() if new.get("relisted")}
    items = items.with_columns(pl.col("variation").fill_null(""))
    ended = items.filter(pl.col("is_unlisted"), pl.col("key").is_in(list(said)))
    since = min((said[key] for key in ended["key"]), default=None)
    begun = items.filter(~pl.col("is_unlisted"), pl.col("first") > pl.lit(since, pl.Int64))
    return paired(ended, begun, ["source", "currency", "bare", "variation"])
