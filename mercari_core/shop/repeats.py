"""Find the sales that two kinds of export both hold, such as Vendoo's and the site's own."""

from collections.abc import Iterator

import polars as pl

from mercari_core.data.ledger.columns import BOOKS, BY_HAND, BY_LISTING, SPREADSHEET
from mercari_core.data.ledger.tables import AMOUNTS, OTHER_SITE, SALE, TYPED
from mercari_core.shop.identity import nth

# Time zones and payment times move a sale's date from one export to another.
DAYS_APART = (0, 1, -1, 2, -2, 3, -3)
# Of the shorter title's words, when site, price and date all agree.
SHARED_WORDS = 0.5
# What the lesser record may know that the better one does not.
_LENT = ("cost", "listed", "list_price", "brand", "category", "condition", "sku", "fees", "postage")
_PAIRS = {"key": pl.String, "same as": pl.String}


def rank(source: str) -> int:
    """Lower for the source whose figures are to be trusted more."""
    return BOOKS[source].rank if source in BOOKS else BY_HAND if source == TYPED else SPREADSHEET


def by_rank(rows: pl.DataFrame) -> list[pl.DataFrame]:
    """The rows of each rank, best first."""
    ranks = {source: rank(source) for source in rows["source"].unique()}
    return [
        rows.filter(pl.col("source").is_in([name for name in ranks if ranks[name] == level]))
        for level in sorted(set(ranks.values()))
    ] or [rows]


def without_repeats(rows: pl.DataFrame) -> tuple[pl.DataFrame, dict[str, str]]:
    """The entries with each sale once, and for each dropped key, the one that stands for it."""
    kept, *lesser = by_rank(rows)
    aliases: dict[str, str] = {}
    for others in lesser:
        if rank(others["source"][0]) == BY_LISTING:
            pairs, others = _less_itemised(others, kept)
        else:
            pairs = _same_sales(others, kept)
            kept = with_gaps_filled(kept, others, pairs, _LENT)
            others = others.join(pairs, on="key", how="anti", maintain_order="left")
        aliases |= dict(pairs.iter_rows())
        kept = pl.concat([kept, others])
    return kept, aliases


def paired(lesser: pl.DataFrame, better: pl.DataFrame, on: list[str]) -> pl.DataFrame:
    """Keys of `lesser`, each with the key of a different row of `better` that agrees on these."""
    left, right = (
        rows.drop_nulls(on).select("key", *on, nth=nth(*on)) for rows in (lesser, better)
    )
    return left.join(right.rename({"key": "same as"}), on=[*on, "nth"])[list(_PAIRS)]


def with_gaps_filled(
    better: pl.DataFrame, lesser: pl.DataFrame, pairs: pl.DataFrame, fields: tuple[str, ...]
) -> pl.DataFrame:
    """`better`, with its empty fields taken from the rows that are paired with its own."""
    lent = pairs.join(lesser, on="key").select(pl.col(fields).name.prefix("lent "), key="same as")
    joined = better.join(lent.unique("key"), on="key", how="left", maintain_order="left")
    filled = joined.with_columns(pl.col(name).fill_null(pl.col(f"lent {name}")) for name in fields)
    return filled[better.columns]


def _same_sales(lesser: pl.DataFrame, better: pl.DataFrame) -> pl.DataFrame:
    left, right = (
        rows.filter(pl.col("entry") == SALE).select(
            *("key", "site", "currency", "order", "bare"),
            # A site's own order number settles which sale it is.
            numbered=pl.col("order").is_not_null() & pl.col("source").is_in(list(BOOKS)),
            day=pl.col("date").cast(pl.Int32),
            cents=(pl.col("gross") * 100).round(),
        )
        for rows in (lesser, better)
    )
    found = [pl.DataFrame(schema=_PAIRS)]
    for which, day, on, is_loose in _ways_to_match():
        if left.is_empty() or right.is_empty():
            break
        match = _with_like_titles if is_loose else paired
        found.append(pairs := match(left.filter(which).with_columns(day), right, on))
        if len(pairs):
            left = left.join(pairs, on="key", how="anti", maintain_order="left")
            right = right.filter(~pl.col("key").is_in(pairs["same as"].implode()))
    return pl.concat(found)


def _ways_to_match() -> Iterator[tuple[pl.Expr, pl.Expr, list[str], bool]]:
    """Surest first: which rows and their day, what must agree, and whether titles may differ."""
    day, unplaced = pl.col("day"), pl.col("site") == OTHER_SITE
    placed = ~unplaced & ~pl.col("numbered")
    priced = ["currency", "cents"]
    yield pl.lit(True), day, ["currency", "order", "bare"], False
    for days in DAYS_APART:
        yield placed, day + days, [*priced, "site", "bare", "day"], False
        yield unplaced, day + days, [*priced, "bare", "day"], False
    for days in DAYS_APART:
        # Cross-listers count postage or tax into some prices, and each site has its own title.
        yield placed, day + days, ["currency", "site", "bare", "day"], False
        yield placed, day + days, [*priced, "site", "day"], True
    yield day.is_null() & placed, day, [*priced, "site", "bare"], False
    yield day.is_null() & unplaced, day, [*priced, "bare"], False


def _with_like_titles(lesser: pl.DataFrame, better: pl.DataFrame, on: list[str]) -> pl.DataFrame:
    pairs = lesser.join(better, on=on, maintain_order="left_right")
    ours, theirs = (pl.col(name).str.split(" ").list.unique() for name in ("bare", "bare_right"))
    shorter = pl.min_horizontal(ours.list.len(), theirs.list.len())
    pairs = pairs.with_columns(shared=ours.list.set_intersection(theirs).list.len() / shorter)
    alike = pairs.filter(
        pl.col("shared") > SHARED_WORDS, (pl.col("order") == pl.col("order_right")).fill_null(True)
    ).sort("shared", descending=True, maintain_order=True)
    chosen: dict[str, str] = {}
    taken = set()
    for key, other in alike.select("key", "key_right").iter_rows():
        if key not in chosen and other not in taken:
            chosen[key] = other
            taken.add(other)
    return pl.DataFrame(list(chosen.items()), _PAIRS, orient="row")


def _less_itemised(totals: pl.DataFrame, better: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Totals by listing, less the items that other exports have one by one."""
    on = ["site", "currency", "bare"]
    itemised = (
        better.filter(pl.col("entry") == SALE)
        .group_by(on)
        .agg(pl.col("key").first().alias("same as"), itemised=pl.col("quantity").sum())
    )
    rows = totals.join(itemised, on=on, how="left", maintain_order="left")
    # Several listings of one title use its sales up in turn.
    beyond = pl.col("quantity").cum_sum().over(on) - pl.col("itemised").fill_null(0)
    rows = rows.with_columns(left=beyond.clip(0, pl.col("quantity")))
    rest = rows.filter(pl.col("left") > 0).with_columns(
        pl.col(*AMOUNTS, "quantity") * pl.col("left") / pl.col("quantity")
    )
    return rows.filter(pl.col("left") == 0)[list(_PAIRS)], rest[totals.columns]
