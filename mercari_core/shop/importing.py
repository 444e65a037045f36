"""From a file that has been read to the change that it makes in a shop."""

from typing import NamedTuple

import polars as pl

from mercari_core.data.ledger.reading import Ledger
from mercari_core.data.ledger.tables import TYPED
from mercari_core.shop.changes import Change, Pair
from mercari_core.shop.history import Shop
from mercari_core.shop.identity import back_in_stock, keyed_entries
from mercari_core.shop.item_keys import keyed_stock
from mercari_core.shop.sources import SITE_REPORTS, is_sheet


class Keyed(NamedTuple):
    """The parts of the change that an import makes."""

    entries: pl.DataFrame
    stock: pl.DataFrame
    pairs: list[Pair]


def keyed(ledger: Ledger, shop: Shop) -> Keyed:
    """A file's rows under the keys that they have in this shop."""
    # Undone imports lend their keys too, so that a redo doubles nothing.
    earlier = [*sorted(shop.undone, key=lambda change: change.at), *shop.changes]
    entries, pairs = keyed_entries(ledger.entries, earlier, shop.same_as)
    stock = keyed_stock(ledger.stock, entries, earlier)
    sheets = [change for change in shop.changes if is_sheet(_source(change))]
    if sheets and is_sheet(_source(ledger)):
        same_as = shop.same_as | {
            pair.key: shop.same_as.get(pair.other, pair.other) for pair in pairs
        }
        unsold, more = back_in_stock(entries, stock, sheets[-1], same_as)
        entries, pairs = pl.concat([entries, unsold]), pairs + more
    return Keyed(entries, stock, pairs)


def _source(rows: Change | Ledger | Keyed) -> str:
    return next((table["source"][0] for table in (rows.entries, rows.stock) if len(table)), TYPED)


def is_stored(rows: Keyed, shop: Shop) -> bool:
    """Whether this very file has been added, and nothing since is for it to put back."""
    source = _source(rows)
    for change in reversed(shop.changes):
        if change.entries.equals(rows.entries) and change.stock.equals(rows.stock):
            return True
        is_recounted = len(rows.stock) and (len(change.stock) or change.stock_edits)
        if is_recounted or (source not in SITE_REPORTS and _source(change) == source):
            break
    return False
