"""Deduplicate sales across kinds of export, such as Vendoo's and the site's own.

`better` holds rows from the more trusted source, and `lesser` those from the other.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import polars as pl

from mercari_core.data.ledger.tables import OTHER_SITE, SALE, TYPED
from mercari_core.shop.changes import ASSUMED, Pair
from mercari_core.shop.identity import nth
from mercari_core.shop.pairing import one_to_one
from mercari_core.shop.reconciliation import (
    PAIRS,
    less_itemised,
    with_charges_of_other_exports,
    with_later_charges,
)
from mercari_core.shop.sources import SITE_REPORTS, by_rank, has_totals, is_sheet

# Time zones and payment times move a sale's date from one export to another.
DAYS_APART = (0, 1, -1, 2, -2, 3, -3)
# Titles match if they share over this much of the shorter one's words.
SHARED_WORDS = 0.5
# The fields that a dropped duplicate fills in where the kept row lacks them.
_FILLED_IN = (
    "cost",
    "listed",
    "list_price",
    "brand",
    "category",
    "condition",
    "sku",
    "fees",
    "postage",
)


class Distinct(NamedTuple):
    """Entries with each sale once."""

    rows: pl.DataFrame
    aliases: dict[str, str]  # Maps each dropped key to the kept one.
    doubts: list[Pair]


def without_duplicates(rows: pl.DataFrame, answers: Iterable[Pair] = ()) -> Distinct:
    """Drop duplicates. Typed sales, and a sheet's at another price, need the seller's answer."""
    is_typed, answers = rows["source"] == TYPED, list(answers)
    kept, aliases, doubts = rows.clear(), dict[str, str](), list[Pair]()
    for others in filter(len, [*by_rank(rows.filter(~is_typed)), rows.filter(is_typed)]):
        source = others["source"][0]
        if has_totals(source):
            pairs, others = less_itemised(others, kept)
            aliases |= dict(pairs.iter_rows())
        elif len(kept):
            # An answer about a dropped duplicate applies to the kept row.
            answers += [a._replace(other=aliases[a.other]) for a in answers if a.other in aliases]
            pairs, likely = _same_sales(others, kept, answers)
            doubts += likely
            if len(pairs):
                kept = with_gaps_filled(kept, others, pairs, _FILLED_IN)
                kept = with_later_charges(kept, others, pairs) if source in SITE_REPORTS else kept
                others = others.join(pairs, on="key", how="anti", maintain_order="left")
                aliases |= dict(pairs.iter_rows())
        kept = pl.concat([kept, others])
    kept = with_charges_of_other_exports(kept)
    return Distinct(kept, {key: aliases.get(to, to) for key, to in aliases.items()}, doubts)


def paired(lesser: pl.DataFrame, better: pl.DataFrame, on: list[str]) -> pl.DataFrame:
    """Keys of `lesser`, each with the key of a different row of `better` that agrees on these."""
    left, right = (
        rows.drop_nulls(on).select("key", *on, nth=nth(*on)) for rows in (lesser, better)
    )
    return left.join(right.rename({"key": "same as"}), on=[*on, "nth"])[list(PAIRS)]


def with_gaps_filled(
    better: pl.DataFrame, lesser: pl.DataFrame, pairs: pl.DataFrame, fields: tuple[str, ...]
) -> pl.DataFrame:
    """`better`, with its empty fields taken from the rows that are paired with its own."""
    extra = pairs.join(lesser, on="key").select(
        pl.col(fields).name.prefix("lesser "), key="same as"
    )
    joined = better.join(extra.unique("key"), on="key", how="left", maintain_order="left")
    filled = joined.with_columns(
        pl.col(name).fill_null(pl.col(f"lesser {name}")) for name in fields
    )
    return filled[better.columns]


def _same_sales(
    lesser: pl.DataFrame, better: pl.DataFrame, answers: list[Pair]
) -> tuple[pl.DataFrame, list[Pair]]:
    source = lesser["source"][0]
    left, right = (
        rows.filter(pl.col("entry") == SALE).select(
            *("key", "site", "currency", "norm_order", "norm_title", "first"),
            # A site's own order id is decisive.
            numbered=pl.col("norm_order").is_not_null() & pl.col("source").is_in(SITE_REPORTS),
            day=pl.col("date").cast(pl.Int32),
            cents=(pl.col("gross") * 100).round(),
        )
        for rows in (lesser, better)
    )
    found, doubts = [pl.DataFrame(schema=PAIRS)], []

    def take(pairs: pl.DataFrame) -> None:
        nonlocal left, right
        if len(pairs):
            found.append(pairs)
            left = left.filter(~pl.col("key").is_in(pairs["key"].implode()))
            right = right.filter(~pl.col("key").is_in(pairs["same as"].implode()))

    if source != TYPED:
        for on in (
            (["norm_title"], ["site", "cents"], ["site"]) if left["norm_order"].count() else ()
        ):
            is_sure = pl.col("numbered") | (pl.col("site") != OTHER_SITE) | ("norm_title" in on)
            take(paired(left.filter(is_sure), right, ["currency", "norm_order", *on]))
        left = _with_any_near(left.filter(~pl.col("numbered")), right)
        for which, day, on, is_loose in _ways_to_match(any_price=not is_sheet(source)):
            if left.is_empty() or right.is_empty():
                break
            if len(some := left.filter(which)):
                match = _with_like_titles if is_loose else paired
                take(match(some.with_columns(day), right, on))
    if (source == TYPED or is_sheet(source)) and len(left) and len(right):
        chosen = _likely(left, right, answers, is_typed=source == TYPED)
        take(pl.DataFrame([pair[:2] for pair in chosen if pair.same], PAIRS, orient="row"))
        doubts = [pair for pair in chosen if pair.by == ASSUMED]
    return pl.concat(found), doubts


def _with_any_near(lesser: pl.DataFrame, better: pl.DataFrame) -> pl.DataFrame:
    """A quick filter that drops the rows which no rule of `_ways_to_match` could match."""
    is_near = pl.col("day").is_in(
        pl.concat([better["day"] + days for days in DAYS_APART]).unique().implode()
    )
    is_same_site = pl.col("site").is_in([OTHER_SITE, *better["site"].unique()])
    shares = [pl.col(name).is_in(better[name].implode()) for name in ("norm_title", "cents")]
    is_dated = pl.lit(better["day"].null_count() == 0)
    return lesser.filter(
        is_same_site, pl.any_horizontal(shares), (is_near | ~is_dated).fill_null(True)
    )


def _ways_to_match(*, any_price: bool) -> Iterator[tuple[pl.Expr, pl.Expr, list[str], bool]]:
    """Rules, most certain first: the rows, their day, equal fields, and whether titles may vary."""
    day, placed = pl.col("day"), pl.col("site") != OTHER_SITE
    priced = ["currency", "cents"]
    for days in DAYS_APART:
        yield placed, day + days, [*priced, "site", "norm_title", "day"], False
        yield ~placed, day + days, [*priced, "norm_title", "day"], False
    for days in DAYS_APART:
        # Cross-listers add shipping or tax to some prices, and titles differ between sites.
        if any_price:
            yield placed, day + days, ["currency", "site", "norm_title", "day"], False
        yield placed, day + days, [*priced, "site", "day"], True
    yield day.is_null() & placed, day, [*priced, "site", "norm_title"], False
    yield day.is_null() & ~placed, day, [*priced, "norm_title"], False


def _shared_words() -> pl.Expr:
    ours, theirs = (
        pl.col(name).str.split(" ").list.unique() for name in ("norm_title", "norm_title_right")
    )
    shorter = pl.min_horizontal(ours.list.len(), theirs.list.len())
    return ours.list.set_intersection(theirs).list.len() / shorter


def _with_like_titles(lesser: pl.DataFrame, better: pl.DataFrame, on: list[str]) -> pl.DataFrame:
    pairs = lesser.join(better, on=on, maintain_order="left_right")
    if pairs.is_empty():
        return pl.DataFrame(schema=PAIRS)
    is_order = (pl.col("norm_order") == pl.col("norm_order_right")).fill_null(True)
    alike = pairs.with_columns(shared=_shared_words()).filter(
        pl.col("shared") > SHARED_WORDS, is_order
    )
    alike = alike.sort("shared", descending=True, maintain_order=True)
    return pl.DataFrame(one_to_one(alike["key", "key_right"].rows()), PAIRS, orient="row")


def _likely(
    lesser: pl.DataFrame, better: pl.DataFrame, answers: list[Pair], *, is_typed: bool
) -> list[Pair]:
    """The seller's answers about these rows, and then what is assumed of the rest."""
    near = pl.concat([lesser.with_columns(near=pl.col("day") + days) for days in DAYS_APART])
    dated = better.with_columns(near="day")
    pairs = [
        near.join(dated, on=["currency", "near", name], coalesce=False)
        for name in ("norm_title", "cents")
    ]
    undated = dated.filter(pl.col("day").is_null())
    pairs.append(
        near.head(len(lesser)).join(undated, on=["currency", "norm_title"], coalesce=False)
    )
    is_priced, gap = pl.col("cents") == pl.col("cents_right"), pl.col("day") - pl.col("day_right")
    is_same_site = (pl.col("site") == pl.col("site_right")) | (pl.col("site") == OTHER_SITE)
    # A typed sale is assumed to be a duplicate only if it was typed before the import.
    is_typed_first = is_priced & (pl.col("first") < pl.col("first_right"))
    same = is_same_site & (is_typed_first if is_typed else pl.col("site") != OTHER_SITE)
    is_same_site |= pl.col("site_right") == OTHER_SITE
    likely = (
        pl.concat(pairs)
        .filter(
            is_same_site,
            (pl.col("norm_title") == pl.col("norm_title_right")) | (_shared_words() > SHARED_WORDS),
        )
        .sort(
            ~is_priced,
            pl.col("norm_title") != pl.col("norm_title_right"),
            gap.abs(),
            "key",
            "key_right",
        )
        .select("key", "key_right", (same & gap.is_not_null()).fill_null(False))
    )
    keys, others = set(lesser["key"]), set(better["key"])
    given = [pair for pair in answers if pair.same and pair.key in keys and pair.other in others]
    refused = {pair[:2] for pair in answers}
    guesses = [Pair._make((*row, ASSUMED)) for row in likely.rows() if row[:2] not in refused]
    return one_to_one(given + guesses)
