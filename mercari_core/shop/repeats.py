"""Find the sales that two kinds of export both hold, such as Vendoo's and the site's own."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import polars as pl

from mercari_core.data.ledger.tables import OTHER_SITE, SALE, TYPED
from mercari_core.shop.changes import ASSUMED, Pair
from mercari_core.shop.identity import nth
from mercari_core.shop.sources import SITE_REPORTS, by_rank, has_totals, is_sheet
from mercari_core.shop.sums import (
    PAIRS,
    less_itemised,
    with_charges_of_other_exports,
    with_later_charges,
)

# Time zones and payment times move a sale's date from one export to another.
DAYS_APART = (0, 1, -1, 2, -2, 3, -3)
# Of the shorter title's words, when site, price and date all agree.
SHARED_WORDS = 0.5
# What the lesser record may know that the better one does not.
_LENT = ("cost", "listed", "list_price", "brand", "category", "condition", "sku", "fees", "postage")


class Distinct(NamedTuple):
    """Entries with each sale once."""

    rows: pl.DataFrame
    aliases: dict[str, str]  # For each dropped key, the one that stands for it.
    doubts: list[Pair]


def without_repeats(rows: pl.DataFrame, answers: Iterable[Pair] = ()) -> Distinct:
    """What the seller typed, or priced otherwise in a sheet, is in doubt until they answer."""
    is_typed, answers = rows["source"] == TYPED, list(answers)
    kept, aliases, doubts = rows.clear(), dict[str, str](), list[Pair]()
    for others in filter(len, [*by_rank(rows.filter(~is_typed)), rows.filter(is_typed)]):
        source = others["source"][0]
        if has_totals(source):
            pairs, others = less_itemised(others, kept)
            aliases |= dict(pairs.iter_rows())
        elif len(kept):
            # An answer about one record of a sale holds for the record that stands for it.
            answers += [a._replace(other=aliases[a.other]) for a in answers if a.other in aliases]
            pairs, likely = _same_sales(others, kept, answers)
            doubts += likely
            if len(pairs):
                kept = with_gaps_filled(kept, others, pairs, _LENT)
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
    lent = pairs.join(lesser, on="key").select(pl.col(fields).name.prefix("lent "), key="same as")
    joined = better.join(lent.unique("key"), on="key", how="left", maintain_order="left")
    filled = joined.with_columns(pl.col(name).fill_null(pl.col(f"lent {name}")) for name in fields)
    return filled[better.columns]


def _same_sales(
    lesser: pl.DataFrame, better: pl.DataFrame, answers: list[Pair]
) -> tuple[pl.DataFrame, list[Pair]]:
    source = lesser["source"][0]
    left, right = (
        rows.filter(pl.col("entry") == SALE).select(
            *("key", "site", "currency", "bare_order", "bare", "first"),
            # A site's own order number settles which sale it is.
            numbered=pl.col("bare_order").is_not_null() & pl.col("source").is_in(SITE_REPORTS),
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
        for on in (["bare"], ["site", "cents"], ["site"]) if left["bare_order"].count() else ():
            is_sure = pl.col("numbered") | (pl.col("site") != OTHER_SITE) | ("bare" in on)
            take(paired(left.filter(is_sure), right, ["currency", "bare_order", *on]))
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
    """Spares the many ways to match from trying rows that none of them could."""
    is_near = pl.col("day").is_in(
        pl.concat([better["day"] + days for days in DAYS_APART]).unique().implode()
    )
    is_there = pl.col("site").is_in([OTHER_SITE, *better["site"].unique()])
    shares = [pl.col(name).is_in(better[name].implode()) for name in ("bare", "cents")]
    is_dated = pl.lit(better["day"].null_count() == 0)
    return lesser.filter(is_there, pl.any_horizontal(shares), (is_near | ~is_dated).fill_null(True))


def _ways_to_match(*, any_price: bool) -> Iterator[tuple[pl.Expr, pl.Expr, list[str], bool]]:
    """Surest first: which rows and their day, what must agree, and whether titles may differ."""
    day, placed = pl.col("day"), pl.col("site") != OTHER_SITE
    priced = ["currency", "cents"]
    for days in DAYS_APART:
        yield placed, day + days, [*priced, "site", "bare", "day"], False
        yield ~placed, day + days, [*priced, "bare", "day"], False
    for days in DAYS_APART:
        # Cross-listers count postage or tax into some prices, and each site has its own title.
        if any_price:
            yield placed, day + days, ["currency", "site", "bare", "day"], False
        yield placed, day + days, [*priced, "site", "day"], True
    yield day.is_null() & placed, day, [*priced, "site", "bare"], False
    yield day.is_null() & ~placed, day, [*priced, "bare"], False


def _shared_words() -> pl.Expr:
    ours, theirs = (pl.col(name).str.split(" ").list.unique() for name in ("bare", "bare_right"))
    shorter = pl.min_horizontal(ours.list.len(), theirs.list.len())
    return ours.list.set_intersection(theirs).list.len() / shorter


def _with_like_titles(lesser: pl.DataFrame, better: pl.DataFrame, on: list[str]) -> pl.DataFrame:
    pairs = lesser.join(better, on=on, maintain_order="left_right")
    if pairs.is_empty():
        return pl.DataFrame(schema=PAIRS)
    is_order = (pl.col("bare_order") == pl.col("bare_order_right")).fill_null(True)
    alike = pairs.with_columns(shared=_shared_words()).filter(
        pl.col("shared") > SHARED_WORDS, is_order
    )
    alike = alike.sort("shared", descending=True, maintain_order=True)
    likely = [Pair(key, other, True, ASSUMED) for key, other in alike["key", "key_right"].rows()]
    return pl.DataFrame([pair[:2] for pair in _one_to_one(likely)], PAIRS, orient="row")


def _likely(
    lesser: pl.DataFrame, better: pl.DataFrame, answers: list[Pair], *, is_typed: bool
) -> list[Pair]:
    """The seller's answers about these rows, and then what is assumed of the rest."""
    near = pl.concat([lesser.with_columns(near=pl.col("day") + days) for days in DAYS_APART])
    dated = better.with_columns(near="day")
    pairs = [
        near.join(dated, on=["currency", "near", name], coalesce=False)
        for name in ("bare", "cents")
    ]
    undated = dated.filter(pl.col("day").is_null())
    pairs.append(near.head(len(lesser)).join(undated, on=["currency", "bare"], coalesce=False))
    is_priced, gap = pl.col("cents") == pl.col("cents_right"), pl.col("day") - pl.col("day_right")
    is_there = (pl.col("site") == pl.col("site_right")) | (pl.col("site") == OTHER_SITE)
    # Whoever types a sale that is in the shop already means another one.
    is_awaited = is_priced & (pl.col("first") < pl.col("first_right"))
    same = is_there & (is_awaited if is_typed else pl.col("site") != OTHER_SITE)
    is_there |= pl.col("site_right") == OTHER_SITE
    likely = (
        pl.concat(pairs)
        .filter(
            is_there, (pl.col("bare") == pl.col("bare_right")) | (_shared_words() > SHARED_WORDS)
        )
        .sort(~is_priced, pl.col("bare") != pl.col("bare_right"), gap.abs(), "key", "key_right")
        .select("key", "key_right", (same & gap.is_not_null()).fill_null(False))
    )
    keys, others = set(lesser["key"]), set(better["key"])
    given = [pair for pair in answers if pair.same and pair.key in keys and pair.other in others]
    refused = {pair[:2] for pair in answers}
    guesses = [Pair._make((*row, ASSUMED)) for row in likely.rows() if row[:2] not in refused]
    return _one_to_one(given + guesses)


def _one_to_one(pairs: Iterable[Pair]) -> list[Pair]:
    chosen, taken = [], set[str]()
    for pair in pairs:
        if pair.key not in taken and pair.other not in taken:
            chosen.append(pair)
            taken.update(pair[:2])
    return chosen
