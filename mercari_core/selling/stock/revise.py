"""Upload files that change prices on eBay or Shopify, and files that undo the change.

Each holds only listings' identifiers and prices. A listing is included whole or not at all.
"""

from typing import NamedTuple

import pandas as pd
import polars as pl

from mercari_core.data.files.export import would_run
from mercari_core.data.headers import names, squash
from mercari_core.data.inventory import Inventory
from mercari_core.data.rows.kinds import PHOTO, SUMMARY
from mercari_core.data.rows.statuses import ROUNDED_ID
from mercari_core.errors import InputError
from mercari_core.money import is_dollars
from mercari_core.shop.history import SHOP_LAYOUT

EBAY, SHOPIFY = "eBay", "Shopify"
UNTRIED = (
    "No real upload of these files has been tried. Upload one listing first, and check its price "
    "and quantity on the site."
)
EBAY_INFO = "#INFO,Version=1.0.0,Template= eBay-active-revise-price-quantity-download_US"
EBAY_HEADERS = (
    *("Action", "Category name", "Item number", "Title", "Listing site", "Currency"),
    *("Start price", "Buy It Now price", "Available quantity", "Relationship"),
    *("Relationship details", "Custom label (SKU)"),
)
_EXPORTS = {
    EBAY: ("ebay-active", "eBay's active listings report"),
    SHOPIFY: ("shopify-products", "Shopify's export of products"),
}
_OPTIONS = [f"option{n}{part}" for n in (1, 2, 3) for part in ("name", "value", "linkedto")]
_MONTH = (
    r"(?:jan|feb|mar|mär|mrz|apr|may|mai|jun|jul|aug|sep|oct|okt|nov|dec|dez|ene|abr|ago|dic)\.?"
)
# What a spreadsheet makes of a size such as 8-10 or 1/2, of 16:9 and of a long number.
_MANGLED = (
    rf"(?i)^(?:\d{{1,2}}(?:-|\. ?){_MONTH}(?:-\d{{2,4}})?|{_MONTH}[- ]\d\d"
    r"|\d{1,2}[/.]\d{1,2}[/.](?:19|20)?\d\d|\d{4}-\d\d-\d\d.*|\d+:\d\d:\d\d.*"
    rf"|{ROUNDED_ID.strip('^$')})$"
)


class Revision(NamedTuple):
    """A site's upload, and the one that undoes it."""

    upload: bytes
    undo: bytes
    changes: pd.DataFrame  # The rows of the sheet whose price it changes.
    left_out: pd.DataFrame  # Those that it cannot safely change, each with `why`.


class _Draft(NamedTuple):
    """An upload's rows without their prices, with the sheet's index."""

    cells: pd.DataFrame
    price_header: str
    faults: dict[str, pd.Series]  # For each reason, the rows that exclude their listing.
    first_line: str = ""


def revision(site: str, inventory: Inventory, sheet: pd.DataFrame, accepted: pd.Series) -> Revision:
    """The upload for the `accepted` changes among a whole file's `stock_sheet`."""
    draft = (_for_ebay if site == EBAY else _for_shopify)(inventory, sheet)
    rows = sheet.loc[draft.cells.index]
    is_formula = pd.DataFrame(
        {name: _would_run(cells) for name, cells in draft.cells.items()}, rows.index
    )
    faults = draft.faults | {
        "a row of its listing cannot be read": rows["is_unread"],
        "a variation of its listing has no price": ~(rows["live_price"] >= 0),
        "the file has its listing twice": rows.duplicated(["listing_id", "variation"], keep=False),
        "a spreadsheet would take its name or label for a formula": is_formula.any(axis=1),
    }
    why = pd.Series("there is no exact id for its listing", sheet.index).mask(
        sheet.index.isin(rows.index)
    )
    for reason, is_faulty in faults.items():
        why = why.mask(why.isna() & sheet["listing_id"].isin(rows["listing_id"][is_faulty]), reason)
    wanted = accepted & sheet["is_change"] & (sheet["new_price"] > 0) & (sheet["site"] == site)
    is_changed = wanted & why.isna()
    rows = rows[rows["listing_id"].isin(sheet["listing_id"][is_changed])]

    def written(prices: pd.Series) -> bytes:
        priced = draft.cells.loc[rows.index].assign(
            **{draft.price_header: prices.map("{:.2f}".format)}
        )
        text = priced.to_csv(index=False, lineterminator="\r\n")
        return (draft.first_line + text).encode()

    new = rows["live_price"].mask(is_changed[rows.index], rows["new_price"])
    left_out = sheet.assign(why=why)[wanted & ~is_changed]
    return Revision(written(new), written(rows["live_price"]), sheet[is_changed], left_out)


def _would_run(cells: pd.Series) -> pd.Series:
    texts = pl.Series(cells.astype("str"), dtype=pl.String)
    return would_run(texts).fill_null(False).to_pandas().set_axis(cells.index)


def _require_export(site: str, inventory: Inventory) -> None:
    layout, label = _EXPORTS[site]
    plan = inventory.plan
    if plan.layout.name != layout:
        raise InputError(f"The file for {site} is made from {label}; price that file instead.")
    for role in ("listing", "title", "price"):
        if squash(plan.columns.get(role, "")) not in names(plan.layout.columns[role]):
            raise InputError(f"The file for {site} needs the {role} from {site}'s own column.")


def _for_ebay(inventory: Inventory, sheet: pd.DataFrame) -> _Draft:
    if inventory.listings.layout != SHOP_LAYOUT:
        _require_export(EBAY, inventory)
    if not is_dollars(inventory.listings.currency or "USD"):
        raise InputError("Only the revise file of eBay's US site is known, so use the checklist.")
    # A number that a spreadsheet has rounded would name somebody else's listing, or none.
    is_named = sheet["listing_id"].str.fullmatch(r"[0-9]+") & (sheet["site"] == EBAY)
    # In the shop, a spreadsheet's "Item ID" may be the seller's own.
    is_named &= sheet["source"] == _EXPORTS[EBAY][0]
    rows = sheet[is_named & (sheet["not_stock"] != SUMMARY)]
    sites = _listing_sites(inventory, rows)
    cells = {"Action": "Revise", "Item number": rows["listing_id"], "Currency": "USD"}
    cells["Listing site"] = [sites.get(number, "US") for number in rows["listing_id"]]
    faults = {
        # eBay may drop a variation revised without its quantity, and the export's may be stale.
        "its listing has variations": rows["listing_id"].isin(
            sheet["listing_id"][sheet["variation"].notna()]
        ),
        "it is an auction": rows["auction"],
        "its current price is not its listed one": (rows["price"] - rows["live_price"]).abs() > 0,
    }
    blank = pd.DataFrame(cells, rows.index).reindex(columns=list(EBAY_HEADERS))
    return _Draft(blank, "Start price", faults, f"{EBAY_INFO}\r\n")


def _listing_sites(inventory: Inventory, rows: pd.DataFrame) -> dict[str, str]:
    """Which of eBay's sites each listing is on, where the file says: parts are on eBayMotors."""
    headers = [name for name in inventory.original if squash(str(name)) == "listingsite"]
    if not headers:
        return {}
    sites = inventory.original[headers[0]].astype("str")[rows.index]
    return sites[sites.str.fullmatch(r"\w+")].groupby(rows["listing_id"]).first().to_dict()


def _for_shopify(inventory: Inventory, sheet: pd.DataFrame) -> _Draft:
    # The import overwrites titles and options, so only the export's own cells will do.
    _require_export(SHOPIFY, inventory)
    columns, original = inventory.plan.columns, inventory.original
    found = {squash(str(header)): header for header in original}
    if not set(_OPTIONS[:2]) <= found.keys():
        raise InputError(
            "This file lacks Shopify's Option1 columns, without which an import deletes variants; "
            "export the products again."
        )
    options = [found[name] for name in _OPTIONS if name in found]
    rows = sheet[sheet["listing_id"].notna() & (sheet["not_stock"] != PHOTO)]
    cells = original.loc[rows.index, [columns["listing"], columns["title"], *options]].astype("str")
    is_blank = cells.fillna("").eq("")
    is_first = ~rows["listing_id"].duplicated()
    names_it = cells[[columns["listing"], *options]]
    is_mangled = _any_matches(names_it, _MANGLED)
    # The same spreadsheet would have turned 07 into 7 and 8.50 into 8.5, without a trace.
    was_resaved = _any_matches(original.astype("str"), ROUNDED_ID).any() or is_mangled.any()
    is_mangled |= _any_matches(names_it, r"^[\d.,]+$") & was_resaved
    faults = {
        "a spreadsheet may have changed its options": is_mangled,
        "the file lacks its product's first row": is_first & is_blank[columns["title"]],
        "the file does not name its variants": is_blank[options[1]]
        | (is_first & is_blank[options[0]]),
    }
    return _Draft(cells, columns["price"], faults)


def _any_matches(cells: pd.DataFrame, pattern: str) -> pd.Series:
    found = {n: column.str.match(pattern) for n, (_, column) in enumerate(cells.items())}
    return pd.DataFrame(found, cells.index).any(axis=1)
