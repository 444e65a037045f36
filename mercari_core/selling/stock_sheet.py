"""Priced stock as one table, for the page and for the files that go back to a site."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from mercari_core.data.reader import Inventory
from mercari_core.selling.actions import DROP, RAISE
from mercari_core.selling.inventory import EDITS, PricedRows, details_of
from mercari_core.selling.pricing import speaks_of_today

RowEdits = Mapping[int, Mapping[str, Any]]
"""The seller's `EDITS`, under each row's place."""


def joined(parts: Sequence[PricedRows]) -> PricedRows:
    """A file's chunks as one."""

    def whole(tables: Iterable[Any]) -> Any:
        return pd.concat(tables, ignore_index=True)

    chunks = [part.inventory for part in parts]
    inventory = replace(
        chunks[-1],
        original=whole(chunk.original for chunk in chunks),
        listings=replace(chunks[-1].listings, frame=whole(c.listings.frame for c in chunks)),
        problems=whole(chunk.problems for chunk in chunks),
        details=whole(map(details_of, chunks)),
    )
    return PricedRows(inventory, whole(part.answers for part in parts))


def edited_rows(inventory: Inventory, edits: RowEdits) -> Inventory:
    """Only the edited rows, with their edits: all that has to be priced again."""
    rows = list(edits)

    def taken(table: Any) -> Any:
        return table.iloc[rows].reset_index(drop=True)

    values = {name: [edits[row].get(name) for row in rows] for name in EDITS}
    details = taken(details_of(inventory)).assign(**values).astype({"override": float})
    return replace(
        inventory,
        original=taken(inventory.original),
        listings=inventory.listings.take(rows),
        problems=taken(inventory.problems),
        details=details,
        unit_is_open=False,  # The whole file has settled that.
    )


def with_rows(whole: PricedRows, rows: Sequence[int], again: PricedRows) -> PricedRows:
    """The whole, with these rows as they were priced again."""

    def patched(old: pd.DataFrame, new: pd.DataFrame) -> pd.DataFrame:
        return pd.concat([old.drop(index=rows), new.set_axis(rows)]).sort_index()

    details = patched(details_of(whole.inventory), details_of(again.inventory))
    inventory = replace(whole.inventory, details=details)
    return PricedRows(inventory, patched(whole.answers, again.answers))


def stock_sheet(priced: PricedRows) -> pd.DataFrame:
    """Each row's details, price, quantity and advice.

    `is_change` marks a new price for a listed item, and `is_backed` one that the seller set or
    that rests on evidence about today.
    """
    listings, advice = priced.inventory.listings, priced.advice
    details = details_of(priced.inventory)
    sheet = details.drop(columns=advice.columns, errors="ignore").join(advice)
    sheet["price"] = listings.column("price")
    sheet["quantity"] = listings.column("quantity").fillna(1)
    sheet["is_unread"] = priced.inventory.problems.notna()
    variation = sheet["variation"].where(sheet["variation"] != "Title=Default Title")
    variation = variation.str.replace(r"(^|\|)[^=|]*=", r"\1", regex=True).str.replace("|", ", ")
    sheet["name"] = (variation + " · ").fillna("") + sheet["title"].fillna("(no title)")
    if "action" in sheet:
        is_foreign = "estimate_currency" in sheet
        sheet["is_change"] = sheet["action"].isin([RAISE, DROP])
        sheet["is_backed"] = sheet["override"].notna() | (speaks_of_today(sheet) & (not is_foreign))
    return sheet


def total_change(changes: pd.DataFrame) -> float:
    """What these rows' new prices add to the asking value of the stock."""
    return round(float(((changes["new_price"] - changes["price"]) * changes["quantity"]).sum()), 2)


def checklist(steps: pd.DataFrame) -> pd.DataFrame:
    """These rows of a sheet as a list to work through by hand, site by site."""
    headers = {"site": "Site", "name": "Item", "sku": "SKU", "listing_id": "Listing"}
    headers |= {"action": "Action", "price": "Old price", "new_price": "New price"}
    headers |= {"floor": "Floor", "reason": "Reason"}
    rows = steps.sort_values("site", kind="stable")[list(headers)].rename(columns=headers)
    return rows.assign(Done="")[["Done", *headers.values()]]
