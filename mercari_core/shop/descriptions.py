"""Descriptions of a shop's changes and possible duplicates, each naming its item."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import polars as pl

from mercari_core.data.ledger.tables import IN_PERSON, OTHER_SITE, SALE, TYPED
from mercari_core.money import and_more, counted, exact_money
from mercari_core.shop.changes import ANSWERED, Change, Edits, Pair
from mercari_core.shop.history import Shop
from mercari_core.shop.identity import asks_if_it_sold

TITLE_CHARACTERS = 60
_FIELDS = {"gross": "price", "refunds": "refund", "override": "own price"}
_MATCHES = {"item": "matched to a find", "not_items": "not matched to a find"}


def quoted(title: str) -> str:
    """A title, cut to fit in a sentence."""
    return f"“{title[: TITLE_CHARACTERS - 1]}…”" if len(title) > TITLE_CHARACTERS else f"“{title}”"


def change_names(shop: Shop) -> dict[str, str]:
    """A description of each change, undone ones included, by id and oldest first."""
    changes = [change for change in shop.log if change.can_be_undone]
    named = {next(iter(edits)) for c in changes for edits in (c.sale_edits, c.stock_edits) if edits}
    named |= {change.pairs[0].key for change in changes if change.pairs}
    titles = {key: row["title"] or row["entry"] for key, row in _rows(shop.log, named).items()}
    return {change.id: _name(change, titles) for change in changes}


def _name(change: Change, titles: Mapping[str, str]) -> str:
    def items(keys: Collection[str]) -> str:
        first = quoted(titles.get(next(iter(keys)), "an item"))
        return first + and_more(len(keys), 1)

    if len(change.entries) and change.entries["source"][0] == TYPED:
        return f"Typed in {_entry(change.entries.row(0, named=True))}"
    if edits := change.sale_edits or change.stock_edits:
        return f"{items(edits)}{' in inventory' if change.stock_edits else ''}: {_edit(edits)}"
    if answers := [pair.key for pair in change.pairs if pair.by == ANSWERED]:
        return f"{items(answers)}: {change.name.lower()}"
    if len(change.stock) and change.stock["source"][0] == TYPED:
        more = and_more(len(change.stock), 1)
        return f"Added {quoted(change.stock['title'][0])}{more} to inventory"
    if change.settings:
        return f"Set {_edit({'': change.settings})}"
    return f"{change.name}, {counted(change.rows, 'row')}" if change.rows else change.name


def _edit(edits: Edits) -> str:
    def described(name: str, value: Any) -> str:
        field = _FIELDS.get(name, name.replace("_", " ").replace("postage", "shipping"))
        if name in _MATCHES:
            return _MATCHES[name]
        if isinstance(value, bool):
            return field if value else f"not {field}"
        if value is None:
            return f"no {field}"
        return f"{field} {value:,.10g}" if isinstance(value, float) else f"{field} {value}"[:60]

    return ", ".join(described(*pair) for pair in next(iter(edits.values())).items())


def doubt_names(shop: Shop, doubts: Sequence[Pair]) -> list[tuple[str, str]]:
    """Descriptions of the two entries of each possible duplicate, with their sources."""
    rows = _rows([*shop.undone, *shop.changes], {key for pair in doubts for key in pair[:2]})

    def name(key: str) -> str:
        if not (row := rows.get(key)):
            return "an entry that was undone"
        return f"{_entry(row)}, {'typed in' if row['source'] == TYPED else 'in ' + row['file']}"

    return [(name(doubt.key), name(doubt.other)) for doubt in doubts]


def assumptions(shop: Shop, doubts: Sequence[Pair]) -> list[str]:
    """A sentence on what is assumed of each possible duplicate until the seller answers."""

    def assumed(doubt: Pair) -> str:
        if asks_if_it_sold(doubt):
            return "not to have sold (one)" if doubt.same else "to have sold (two)"
        return "to be one sale" if doubt.same else "to be two sales"

    return [
        f"Assumed {assumed(doubt)}: {one}; and {other}."
        for doubt, (one, other) in zip(doubts, doubt_names(shop, doubts), strict=True)
    ]


def _entry(row: Mapping[str, Any]) -> str:
    amount = (
        row["gross"] if row["entry"] == SALE else row["refunds"] or row["fees"] or row["postage"]
    )
    parts = [
        quoted(row["title"] or row["entry"]),
        f"× {row['quantity']:g}" if row["quantity"] != 1 else "",
        f"for {exact_money(amount or 0, row['currency'])}",
        {OTHER_SITE: "", IN_PERSON: "in person"}.get(row["site"], f"on {row['site']}"),
        f"({row['date']})" if row["date"] else "",
        f"({row['period_start']} to {row['period_end']})" if row["period_start"] else "",
        "as not sold" if row["cancelled"] else "",
    ]
    return " ".join(filter(None, parts))


def _rows(changes: Iterable[Change], keys: set[str]) -> dict[str, dict[str, Any]]:
    """The last version of each of these entries or items, with the name of its `file`."""
    is_wanted = pl.col("key").is_in(list(keys))
    return {
        row["key"]: row | {"file": change.name}
        for change in (changes if keys else ())
        for table in filter(len, (change.entries, change.stock))
        for row in table.filter(is_wanted).to_dicts()
    }
