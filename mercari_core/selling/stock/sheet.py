"""A priced inventory as one table, for the page and the upload files."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import pandas as pd

from mercari_core.data.inventory import Inventory
from mercari_core.data.ledger.tables import OTHER_SITE
from mercari_core.data.rows.statuses import ROUNDED_ID
from mercari_core.selling.stock.actions import DROP, LET_GO, RAISE, RELIST, SEND_OFFER
from mercari_core.selling.stock.inventory import PricedRows
from mercari_core.selling.today.pricing import has_recent_evidence

# A larger change may come from wrong comparables, so it is never accepted by default.
LARGE_CHANGE = 0.3
LOOK_FIRST = f"A change of over {LARGE_CHANGE:.0%}: look at the sales behind it first."
BY_HAND = (SEND_OFFER, RELIST, LET_GO)


def joined(parts: Sequence[PricedRows]) -> PricedRows:
    """A file's priced chunks as one."""
    inventory = Inventory.joined([part.inventory for part in parts])
    return PricedRows(inventory, pd.concat([part.answers for part in parts], ignore_index=True))


def priced_again(
    before: PricedRows, rows: Inventory, price: Callable[[Inventory], PricedRows]
) -> PricedRows:
    """Price a new version of some rows. Only the changed ones are passed to `price`."""
    if len(before.inventory.questions) > len(rows.questions):
        return price(rows)  # Whether the prices are in another unit depends on the whole file.
    rows = replace(rows, unit_is_open=False)
    known = before.answers.set_axis(_fingerprints(before.inventory))
    known = known[~known.index.duplicated()]
    prints = _fingerprints(rows)
    is_known = prints.isin(known.index)
    answers = [known.loc[prints[is_known]].set_axis(prints.index[is_known])]
    if len(new := prints.index[~is_known]):
        fresh = price(rows.take(new.tolist())).answers
        # A first cost or price adds columns, which the other rows then need too.
        if not fresh.columns.equals(known.columns):
            return price(rows)
        answers.append(fresh.set_axis(new))
    return PricedRows(rows, pd.concat(answers).sort_index())


def _fingerprints(rows: Inventory) -> pd.Series:
    both = pd.concat([rows.listings.frame, rows.details.drop(columns="key")], axis=1)
    return pd.util.hash_pandas_object(both.set_axis(range(both.shape[1]), axis=1), index=False)


def stock_sheet(priced: PricedRows) -> pd.DataFrame:
    """Each row's details, price, quantity and advice.

    `is_change`: a listed item has a new price.
    `is_large`: the change exceeds LARGE_CHANGE.
    `is_backed`: the seller set the price, or it has recent evidence and is not large.
    `stake`: max(price, new price) * quantity.
    """
    listings, advice = priced.inventory.listings, priced.advice
    details = priced.inventory.details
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
        is_own = sheet["override"].notna()
        moved = (sheet["new_price"] / sheet["price"] - 1).abs().round(6)
        sheet["is_large"] = sheet["is_change"] & ~is_own & (moved > LARGE_CHANGE)
        has_evidence = has_recent_evidence(sheet) & (not is_foreign)
        sheet["is_backed"] = is_own | (has_evidence & ~sheet["is_large"])
        sheet["stake"] = sheet[["price", "new_price"]].max(axis=1).fillna(0) * sheet["quantity"]
    return sheet


def total_change(changes: pd.DataFrame) -> float:
    """The change in the inventory's total asking value from these rows' new prices."""
    return round(float(((changes["new_price"] - changes["price"]) * changes["quantity"]).sum()), 2)


def by_listing(steps: pd.DataFrame) -> pd.DataFrame:
    """A sheet's rows as tasks, highest stake first. `rows` lists the rows that each covers.

    Relisting, letting go and offers apply to a whole listing, so its variations form one task.
    """
    is_whole = steps["action"].isin(BY_HAND) & steps["variation"].notna()
    offer = steps["new_price"].fillna(0).astype("str")
    listing = (steps["action"] + steps["site"] + steps["listing_id"] + " " + offer).where(is_whole)
    places = steps.index.to_series()
    first = places.groupby(listing).transform("first").fillna(places).astype(int)
    together = places[is_whole].groupby(first).agg(list).to_dict()
    tasks = steps[places == first].assign(stake=steps["stake"].groupby(first).sum())
    tasks["rows"] = [together.get(place, [place]) for place in tasks.index]
    tasks["name"] = tasks["name"].mask(tasks.index.isin(first[first != places]), tasks["title"])
    for name in ("sku", "price", "floor"):
        tasks[name] = tasks[name].where(steps[name].groupby(first).nunique() < 2)
    # An offer sells at most one to each watcher.
    reach = (tasks["price"] * tasks["watchers"]).where(tasks["action"] == SEND_OFFER)
    tasks["stake"] = tasks["stake"].clip(upper=reach)
    return tasks.sort_values("stake", ascending=False, kind="stable")


def sites_of(sheet: pd.DataFrame) -> pd.Series:
    """Every site that each row is listed on, in one order so that equal sets sort together."""

    def joined_sites(site: str, others: str) -> str:
        names = {site, *others.split(", ")} - {""}
        return ", ".join(sorted(names - {OTHER_SITE} or names, key=str.casefold))

    sites = map(joined_sites, sheet["site"], sheet["listed_on"].fillna(""))
    return pd.Series(list(sites), sheet.index, "str")


def checklist(steps: pd.DataFrame) -> pd.DataFrame:
    """These rows of a sheet as a list to work through by hand: site by site, most money first."""
    steps = by_listing(steps)
    steps = steps.assign(site=sites_of(steps))
    headers = {"site": "Site", "name": "Item", "sku": "SKU", "listing_id": "Listing"}
    headers |= {"action": "Action", "price": "Old price", "new_price": "New price"}
    headers |= {"floor": "Floor", "reason": "Reason"}
    # A number that a spreadsheet has rounded finds nothing, and must not be typed back in.
    ids = {name: steps[name].astype("str") for name in ("sku", "listing_id")}
    steps = steps.assign(**{name: id.mask(id.str.match(ROUNDED_ID)) for name, id in ids.items()})
    rows = steps.sort_values("site", kind="stable")[list(headers)].rename(columns=headers)
    return rows.assign(Done="")[["Done", *headers.values()]]
