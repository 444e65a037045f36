"""Assign each imported entry a key: that of the sale that it matches, or a new one."""

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from itertools import count

import polars as pl

from mercari_core.data.ledger.tables import AMOUNTS, SALE, normalised_title, short_key
from mercari_core.shop.changes import ASSUMED, CERTAIN, Change, Pair
from mercari_core.shop.matching import matches
from mercari_core.shop.pairing import Match
from mercari_core.shop.records import records_of


def keyed_entries(
    entries: pl.DataFrame, earlier: Sequence[Change], same_as: Mapping[str, str]
) -> tuple[pl.DataFrame, list[Pair]]:
    """Entries with their keys, and the uncertain matches. `earlier` is oldest first.

    An uncertain row gets a new key, so that the seller's answer can merge it or leave it apart.
    """
    if entries.is_empty():
        return entries, []
    known = versions(earlier, entries["source"][0])
    found = matched(entries, known, same_as)
    used = {*(known["key"] if len(known) else ()), *same_as, *same_as.values()}
    keys, pairs, fresh = [], [], dict[str, Iterator[str]]()
    for place, identity in enumerate(_identities(entries).to_list()):
        if (match := found.get(place)) and not match.in_doubt:
            keys.append(match.key)
        else:
            keys.append(next(fresh.setdefault(identity, _new_keys(identity, used))))
        if match and match.in_doubt:
            pairs.append(Pair(keys[-1], match.key, match.same, ASSUMED))
    return entries.with_columns(key=pl.Series(keys)), pairs + _split_pairs(keys, earlier, same_as)


def versions(changes: Sequence[Change], source: str) -> pl.DataFrame:
    """Every version of every entry from one kind of export, the latest import first."""
    tables = [
        change.entries.with_columns(import_no=pl.lit(number))
        for number, change in enumerate(changes)
        if len(change.entries) and change.entries["source"][0] == source
    ]
    if len(tables) < 2:
        return tables[0] if tables else pl.DataFrame()
    stated = ["key", "title", "date", "site", "order", "cancelled", *AMOUNTS]
    rows = pl.concat(reversed(tables))
    # Keep one unchanged row of each import, to show which imports a new file overlaps.
    return rows.filter(
        pl.struct(stated).is_first_distinct() | pl.col("import_no").is_last_distinct()
    )


def matched(
    entries: pl.DataFrame, known: pl.DataFrame, same_as: Mapping[str, str]
) -> dict[int, Match]:
    """The match among these `versions` for each row position that has one."""
    if known.is_empty():
        return {}
    records = records_of(pl.concat([entries.with_columns(import_no=pl.lit(-1)), known]))
    new, old = records[: len(entries)], records[len(entries) :]
    return matches(new, old, entries["source"][0], same_as)


def _identities(entries: pl.DataFrame) -> pl.Series:
    """New keys hash the values, so that two tabs importing one file agree on them."""
    parts = ["source", "currency", "site", "entry", "order", "line", "date", "time", "title"]
    text = pl.concat_str(
        *parts, "listing_id", "period_start", *AMOUNTS, separator="|", ignore_nulls=True
    )
    return entries.select(text).to_series()


def _new_keys(identity: str, used: Container[str]) -> Iterator[str]:
    return (key for n in count() if (key := short_key(f"{identity}|{n}")) not in used)


def _split_pairs(
    keys: list[str], earlier: Iterable[Change], same_as: Mapping[str, str]
) -> list[Pair]:
    """Separate entries that were assumed to be one sale, now that a file has both."""
    sales: dict[str, list[str]] = {}
    for key in keys if same_as else ():
        sales.setdefault(same_as.get(key, key), []).append(key)
    split = {key for held in sales.values() if len(held) > 1 for key in held}
    own = set(keys)
    return [
        Pair(pair.key, pair.other, False, CERTAIN)
        for change in earlier
        for pair in change.pairs
        if pair.by == ASSUMED and pair.key in own and (pair.key in split or pair.other in own)
    ]


def back_in_stock(
    entries: pl.DataFrame, stock: pl.DataFrame, last: Change, same_as: Mapping[str, str]
) -> tuple[pl.DataFrame, list[Pair]]:
    """Cancelled versions of the sales that a sheet had `last` time and now shows as unsold."""
    if stock.is_empty() or last.entries.is_empty():
        return entries.clear(), []

    def titles(rows: pl.DataFrame) -> pl.Series:
        return rows.select(normalised_title()).to_series().implode()

    is_held = pl.col("key").replace(same_as).is_in(entries["key"].replace(same_as).implode())
    is_unsold = normalised_title().is_in(titles(stock)) & ~normalised_title().is_in(
        titles(last.stock)
    )
    sales = last.entries.filter(pl.col("entry") == SALE, ~is_held, is_unsold, ~pl.col("cancelled"))
    held = last.entries.filter(is_held)
    # The same rows may have been imported as sales, with their listed dates as sale dates.
    listed = stock.select(normalised_title(), "currency", date="listed", gross="price")
    is_reread = len(
        listed.join(sales.with_columns(normalised_title()), on=listed.columns, how="semi")
    )
    if not (len(held) or is_reread or last.stock["key"].is_in(stock["key"].implode()).any()):
        return entries.clear(), []  # An unrelated sheet.
    # If the sheet now starts after the sale, the item was probably restocked.
    since = held.select(pl.col("date").min()).item()
    is_mistake = (pl.col("date") >= pl.lit(since, pl.Date)).fill_null(len(held) > 0)
    pairs = [
        Pair(_unsold_key(key), key, same, ASSUMED)
        for key, same in sales.select("key", is_mistake).iter_rows()
    ]
    keys = pl.Series([pair.key for pair in pairs], dtype=pl.String)
    return sales.with_columns(key=keys, cancelled=True), pairs


def _unsold_key(key: str) -> str:
    return short_key(f"{key}|unsold")


def asks_if_it_sold(doubt: Pair) -> bool:
    """Whether a pair comes from `back_in_stock`, so that "same" means that nothing sold."""
    return doubt.key == _unsold_key(doubt.other)


def pairs_across(ours: Sequence[Change], theirs: Sequence[Change]) -> list[Pair]:
    """Pair the entries that two copies of a shop imported independently."""
    our_keys, their_keys = _keys_in(ours), _keys_in(theirs)
    if our_keys <= their_keys or their_keys <= our_keys:
        return []
    pairs: dict[str, Pair] = {}
    for change in theirs:
        entries = change.entries.filter(~pl.col("key").is_in(list(our_keys)))
        if len(entries) and len(known := versions(ours, entries["source"][0])):
            shared = their_keys - set(change.entries["key"])
            found = matched(change.entries, known.filter(~pl.col("key").is_in(list(shared))), {})
            for place, match in found.items():
                key = change.entries["key"][place]
                if key not in our_keys and match.key not in their_keys:
                    by = ASSUMED if match.in_doubt else CERTAIN
                    pairs.setdefault(key, Pair(key, match.key, match.same, by))
    return list(pairs.values())


def _keys_in(changes: Iterable[Change]) -> set[str]:
    return {key for change in changes for key in change.entries["key"].to_list()}


def sales_by_key(pairs: Iterable[Pair]) -> dict[str, str]:
    """Map each key that is paired with an earlier one to the first key of its sale."""
    earlier: dict[str, str] = {}

    def first(key: str) -> str:
        while key in earlier:
            key = earlier[key]
        return key

    for pair in pairs:
        if pair.same and first(pair.key) != first(pair.other):
            earlier[first(pair.key)] = first(pair.other)
    return {key: first(key) for key in earlier}


def nth(*same: str | pl.Expr) -> pl.Expr:
    """Each row's number, from 0, among the rows that are alike in these columns."""
    return pl.col("key").is_null().cum_count().over(same).cast(pl.Int64) - 1
