"""Each unsold item's prices over time, from imported files and the seller's edits."""

from collections.abc import Mapping, Sequence
from datetime import date

import polars as pl

from mercari_core.shop.changes import Change

# A cut to under this share is no markdown. Like a raise, it sets a new opening price.
FRESH_START = 0.5
_STATED = {"key": pl.String, "price": pl.Float64, "number": pl.Int64, "is_typed": pl.Boolean}


def with_price_history(
    items: pl.DataFrame, changes: Sequence[Change], aliases: Mapping[str, str]
) -> pl.DataFrame:
    """Items with their `prices` (each a `day` and a `price`) and the `opening_price` among them.

    `repriced` becomes the day of the last change. An `override` lapses once the price has moved.
    A change that the seller recorded is dropped if the next report still has the old price.
    """
    price, number = pl.col("price"), pl.col("number")
    before = pl.when(pl.col("key") == pl.col("key").shift()).then(price.shift())
    is_typed = pl.col("is_typed")
    is_next_report = (pl.col("key") == pl.col("key").shift(-1)) & ~is_typed.shift(-1)
    is_denied = (is_typed & is_next_report & (price.shift(-1) == before)).fill_null(False)
    steps = (
        _stated_prices(items, changes, aliases)
        .sort("key", "number")
        .with_columns(before=before, is_void=is_denied | is_denied.shift(fill_value=False))
        .filter(price.round(2).ne_missing(pl.col("before").round(2)))
    )
    days = {each: date.fromtimestamp(each / 1e6) for each in steps["number"].unique()}
    # A site's first report may differ from a cross-listed copy without any price change.
    is_move = pl.col("before").is_not_null() & ~pl.col("is_first_report")
    is_markdown = price.is_between(pl.col("before") * FRESH_START, "before").fill_null(False)
    day = number.replace_strict(days, default=None, return_dtype=pl.Date)
    is_real = ~pl.col("is_void")
    history = (
        steps.with_columns(day=day, move=is_move & is_real, opening=~is_markdown & is_real)
        .group_by("key")
        .agg(
            prices=pl.struct("day", "price").filter(is_real),
            opening_price=price.filter("opening").last(),
            moved=pl.col("day").filter("move").last(),
            ends_void=pl.col("is_void").last(),
            last_step=number.last(),
        )
    )
    ends_void = pl.col("ends_void").fill_null(False)
    has_lapsed = pl.col("last_step") > pl.col("edited override")
    return (
        items.join(history, on="key", how="left", maintain_order="left")
        .with_columns(
            repriced=pl.max_horizontal(pl.when(~ends_void).then("repriced"), "moved"),
            override=pl.when(has_lapsed).then(None).otherwise("override"),
        )
        .drop("moved", "ends_void", "last_step")
    )


def _stated_prices(
    items: pl.DataFrame, changes: Sequence[Change], aliases: Mapping[str, str]
) -> pl.DataFrame:
    """Every price stated for an item. A duplicate's count only from before the item's first."""
    reported = [
        change.stock.select("key", "price", number=pl.lit(change.number, pl.Int64), is_typed=False)
        for change in changes
        if len(change.stock)
    ]
    typed = [
        (aliases.get(key, key), values["price"], change.number, True)
        for change in changes
        for key, values in change.stock_edits.items()
        if "price" in values
    ]
    stated = pl.concat([*reported, pl.DataFrame(typed, _STATED, orient="row")])
    return (
        stated.drop_nulls()
        .with_columns(stated_for="key", key=pl.col("key").replace(aliases))
        .join(items.select("key", "first"), on="key")
        .filter((pl.col("stated_for") == pl.col("key")) | (pl.col("number") < pl.col("first")))
        .select(*_STATED, is_first_report=pl.col("number") == pl.col("first"))
    )
