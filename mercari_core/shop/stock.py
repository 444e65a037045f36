"""The unsold items, deduplicated, less what has sold since each was last seen.

An item's "twins" are its copies in less trusted sources, such as a cross-lister or a typed find.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import polars as pl

from mercari_core.data.ledger.tables import STOCK, TYPED, normalised_title
from mercari_core.shop.changes import STOCK_FIELDS, Change, Edits
from mercari_core.shop.duplicates import paired, with_gaps_filled
from mercari_core.shop.merging import edited, newest_versions
from mercari_core.shop.price_history import with_price_history
from mercari_core.shop.sources import by_rank, is_sheet

Row = dict[str, Any]
_FILLED_IN = ("cost", "brand", "category", "listed", "listed_on", "bought")
_UNTIL_REIMPORT = ("price", "quantity", "watchers", "site", "removed")
_DATED = ("looked_up", "override", "put_off", "title")  # Their edit times are kept.
_TWINS = {"key": pl.String, "twins": pl.String}
_TAKEN = {"key": pl.String, "item": pl.String, "taken": pl.Float64}


def merged_stock(changes: Sequence[Change]) -> pl.DataFrame:
    """Every item ever seen, with its corrections. A site's own listing replaces its twins."""
    edits = [(change.number, change.stock_edits) for change in changes]
    seen = newest_versions([(c.number, c.stock) for c in changes if len(c.stock)], STOCK)
    seen = seen.with_columns(_current_titles(seen, edits), is_unlisted=is_unlisted(seen))
    replaced = pl.concat([_added_again(seen), relisted_as(seen, edits)])
    replaced = replaced.unique("key", keep="first", maintain_order=True)
    seen = with_gaps_filled(seen, seen, replaced, _FILLED_IN).join(
        replaced, on="key", how="anti", maintain_order="left"
    )
    kept, *lesser = by_rank(seen)
    aliases: dict[str, str] = {}
    for others in lesser:
        pairs = paired(others, kept, ["currency", "norm_title"])
        kept = with_gaps_filled(kept, others, pairs, _FILLED_IN)
        kept = pl.concat([kept, others.join(pairs, on="key", how="anti", maintain_order="left")])
        aliases |= dict(pairs.iter_rows())
    aliases |= {old: aliases.get(new, new) for old, new in replaced.iter_rows()}
    kept = kept.with_columns(pl.lit(None, pl.Int64).alias(f"edited {name}") for name in _DATED)
    items = edited(kept, edits, STOCK_FIELDS, aliases, _UNTIL_REIMPORT)
    twins = pl.DataFrame([(key, twin) for twin, key in aliases.items()], _TWINS, orient="row")
    # Setting a price cancels an earlier "Not now".
    is_priced_since = pl.col("edited override") > pl.col("edited put_off")
    items = (
        with_price_history(items, changes, aliases)
        .join(twins.group_by("key").agg("twins"), on="key", how="left", maintain_order="left")
        .with_columns(put_off=pl.when(is_priced_since).then(None).otherwise("put_off"))
    )
    return items.with_columns(
        norm_title=normalised_title(), last=pl.max_horizontal("last", "edited quantity")
    )


def _added_again(items: pl.DataFrame) -> pl.DataFrame:
    """The key of each restored item, paired with that of its copy from a file added meanwhile.

    A retitled item keeps its first key, which a shop without the backup's history cannot know.
    """
    same = ["source", "site", "currency", "norm_title", "variation", "listing_id"]
    items = items.filter(pl.col("source") != TYPED).select(
        "key", "first", "last", pl.col(same).fill_null("")
    )
    items = items.filter(pl.struct(same).is_duplicated())
    latest = pl.col("first").max().over(same)
    return paired(items.filter(pl.col("last") < latest), items.filter(first=latest), same)


def _current_titles(items: pl.DataFrame, edits: Iterable[tuple[int, Edits]]) -> pl.Series:
    """Normalised titles. A typed find has its latest, so renaming it can match a listing."""
    titles = {key: new["title"] for _, some in edits for key, new in some.items() if "title" in new}
    renamed = pl.col("key").replace_strict(titles, default=pl.col("title"), return_dtype=pl.String)
    title = pl.when(pl.col("source") == TYPED).then(renamed).otherwise("title")
    return items.select(title=title).select(norm_title=normalised_title()).to_series()


def sold_from_stock(items: pl.DataFrame, sales: pl.DataFrame) -> pl.DataFrame:
    """Each sale's `key`, the `item` that it sold, and the quantity `taken`.

    A sale takes none if the item was counted after it. The seller's own matches come first.
    """
    if items.is_empty():
        return pl.DataFrame(schema=_TAKEN)
    ways = ("item", "listing_id", "sku", "norm_title")
    fields = ("key", "source", "site", "variation", "quantity", *ways)
    items = items.with_columns(item="key")

    def linked(rows: pl.DataFrame, others: pl.DataFrame) -> pl.DataFrame:
        return rows.filter(
            pl.any_horizontal(pl.col(w).is_in(others[w].drop_nulls().implode()) for w in ways)
        )

    sales = linked(sales, items).sort(pl.col("item").is_null(), "date", maintain_order=True)
    index: dict[tuple[str, str], list[Row]] = defaultdict(list)
    for item in linked(items, sales).select(*fields, "listed", "seen", "last").to_dicts():
        for way in ways:
            if item[way] is not None:
                index[way, item[way]].append(item)
    found = []
    for sale in sales.select(*fields, "date", "first").to_dicts():
        sites: set[str] = set()  # An item may be listed on several.
        for way in ways:
            for item in index.get((way, sale[way]), ()):
                is_find, is_confirmed = item["source"] == TYPED, way == "item"
                if is_confirmed:
                    is_new = is_find or sale["first"] > item["last"]
                else:
                    is_new = _is_since(item, sale) and not (is_find and sale["item"])
                taken = min(item["quantity"], sale["quantity"]) if is_new else 0
                is_open = (taken or way == "listing_id") and item["site"] not in sites
                if is_confirmed or (is_open and _is_same(item, sale, way)):
                    item["quantity"] -= taken
                    # A find's listing may be in the inventory too.
                    if not (is_confirmed and is_find):
                        sites.add(item["site"])
                    found.append((sale["key"], item["key"], taken))
    return pl.DataFrame(found, _TAKEN, orient="row")


def _is_same(item: Row, sale: Row, way: str) -> bool:
    if item["listed"] and sale["date"] and sale["date"] < item["listed"]:
        return False
    words = set(sale["norm_title"].split())
    if way == "sku":  # Some sellers keep a shelf's number there.
        own = set(item["norm_title"].split())
        return len(words & own) >= min(len(words), len(own)) / 2
    if way == "listing_id" and item["site"] != sale["site"]:
        return False
    if item["variation"] is None or item["variation"] == "Title=Default Title":
        return True
    # eBay adds a sale's variation to its title, in brackets.
    said = _words(sale["variation"] or "") or words - set(item["norm_title"].split())
    return all(_words(part.rpartition("=")[2]) <= said for part in item["variation"].split("|"))


def _words(text: str) -> set[str]:
    return set("".join(c if c.isalnum() else " " for c in text.lower()).split())


def _is_since(item: Row, sale: Row) -> bool:
    is_earlier = item["seen"] and sale["date"] and sale["date"] < item["seen"]
    return sale["first"] > item["last"] and not is_earlier


def with_stock_details(
    sales: pl.DataFrame, items: pl.DataFrame, sold: pl.DataFrame
) -> pl.DataFrame:
    """Sales with the cost, listed date and list price of the items that they were."""
    if sold.is_empty():
        return sales
    details = items.select("listed", "cost", item="key", list_price="price")
    of_sales = (
        sold.join(details, on="item", maintain_order="left")
        .group_by("key")
        .agg(pl.exclude("item", "taken").drop_nulls().first())
        .join(sales.select("key", "quantity"), on="key")
        .with_columns(pl.col("cost") * pl.col("quantity"))
    )
    pairs = of_sales.select("key", pl.col("key").alias("same as"))
    return with_gaps_filled(sales, of_sales, pairs, ("cost", "listed", "list_price"))


def less_sold(items: pl.DataFrame, sold: pl.DataFrame) -> pl.DataFrame:
    """Items with the quantity that is left."""
    taken = sold.group_by(key="item").agg(pl.col("taken").sum())
    left = items.join(taken, on="key", how="left", maintain_order="left")
    return left.with_columns(pl.col("quantity") - pl.col("taken").fill_null(0))


def is_unlisted(items: pl.DataFrame) -> pl.Expr:
    """Whether a later report from the same account lacks the item."""
    reports = [name for name in items["source"].unique() if name != TYPED and not is_sheet(name)]
    last, kind = pl.col("last"), ("source", "currency")
    # A report that shares no item with this one is taken to be another account's.
    oldest_still_listed = pl.col("first").filter(last == last.max()).min().over(kind)
    return (
        pl.col("source").is_in(reports)
        & (last < last.max().over(kind))
        & (oldest_still_listed <= last)
    )


def relisted_as(items: pl.DataFrame, edits: Sequence[tuple[int, Edits]]) -> pl.DataFrame:
    """The key of each item that the seller relisted, paired with that of its new listing."""
    said = {key: n for n, changed in edits for key, new in changed.items() if new.get("relisted")}
    items = items.with_columns(pl.col("variation").fill_null(""))
    ended = items.filter(pl.col("is_unlisted"), pl.col("key").is_in(list(said)))
    since = min((said[key] for key in ended["key"]), default=None)
    begun = items.filter(~pl.col("is_unlisted"), pl.col("first") > pl.lit(since, pl.Int64))
    return paired(ended, begun, ["source", "currency", "norm_title", "variation"])
