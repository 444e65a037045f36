"""Where each kind of export keeps its money and its stock, beyond what its layout names."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True)
class Books:
    """One layout's columns. Commas separate a header's spellings, and `+` amounts to add up."""

    site: str | None = None  # Unless a column names it.
    columns: Mapping[str, str] = field(default_factory=dict)
    # Where the file states the net, this is whatever the other amounts leave unexplained.
    remainder: Literal["fees", "postage"] = "fees"
    zero_is_unknown: tuple[str, ...] = ()
    labels_apart: bool = False  # Postage has rows of its own.
    # When two kinds of file hold one sale, the lower rank's figures count.
    rank: int = 0


CROSS_LISTER, SPREADSHEET, BY_HAND, BY_LISTING = 2, 3, 4, 5

# Statuses of what is neither sold nor on sale.
OFF_SALE = "(?i)draft|archiv|inactive|delisted|donat|gave|given|kept|paid|payment|pending"

# Looked for in every file.
COMMON = {
    "sku": "SKU, Custom label, Custom label (SKU), Listing SKU, Item SKU, Lineitem sku, "
    "Variant SKU, Seller SKU",
    "listing_id": "Item ID, Item number, eBay item ID, Listing ID, URL handle, Handle, 商品ID, "
    "Artikelnr., Artikelnummer",
    "variation": "Variation details, Relationship details, Variantendetails, Variations, Variation",
    "listed": "Listed Date, Listing Date, Date of listing, Date listed, Listed on, List date, "
    "Start date, Listed",
    "list_price": "List price, Listing price, Listed price, Asking price, Current listing price, "
    "Listed for, Listed at, Asking, Price",
    "watchers": "Watchers, Likes, Favorites, Favourites",
    "sold_so_far": "Sold quantity, Quantity sold",
    "line": "Transaction ID",
    "format": "Format, Listing format, Listing type, Angebotsformat",
}
# eBay writes what it takes as negative amounts, and spreadsheets do either.
_EBAY_FEES = (
    "Final Value Fee - fixed, Fixer Anteil der Verkaufsprovision"
    " + Final Value Fee - variable, Variabler Anteil der Verkaufsprovision"
    " + Regulatory operating fee + Very high item not as described fee"
    " + Below standard performance fee + International fee, Internationale Gebühr"
    " + Charity donation + Deposit processing fee"
)

ANY_SPREADSHEET = Books(
    columns={
        "site": "Sold Platform, Platform, Marketplace, Site, Sold on, Sold via, Sold where, "
        "Where sold, Channel, Sales channel, Venue, Plattform",
        "fees": "Total fees, Fees, Fee, Marketplace fees, Marketplace fee, Platform fees, "
        "Platform fee, Selling fees, Selling fee, Seller fees, Site fees, eBay fees, Commission, "
        "Gebühren, Frais, Comisión",
        "more_fees": "Payment fees, Payment fee, Processing fee, PayPal fees, PayPal fee"
        " + Promotion fee, Promoted fee, Ad fees, Ad fee + Listing fees, Listing fee",
        "postage": "Shipping expenses, Shipping cost, Shipping costs, Postage cost, Label cost, "
        "Shipping label, Shipping paid, Postage paid, Seller shipping, Shipping, Postage, "
        "Versandkosten, Porto",
        "net": "Net earnings, Net proceeds, Net payout, Payout",
    },
    rank=SPREADSHEET,
)

BOOKS = {
    "mercari": Books(
        "Mercari",
        {
            "fees": "Mercari Selling Fee + Payment Processing Fee Charged To Seller + Penalty Fee",
            "postage": "Seller Shipping Fee + Shipping Adjustment Fee",
            "net": "Net Seller Proceeds",
        },
        remainder="postage",
    ),
    "mercari-shops": Books("Mercari Shops"),
    "poshmark": Books(
        "Poshmark",
        {
            "postage": "Seller Shipping Discount + Upgraded Shipping Label Fee",
            "net": "Net Earnings, Your Earnings",
        },
    ),
    "poshmark-inventory": Books("Poshmark", {"days_listed": "Number of Days Listed"}),
    "ebay": Books(
        "eBay",
        {
            "fees": _EBAY_FEES,
            "net": "Net amount, Betrag abzügl. Kosten, Montant net",
            "net_currency": "Payout currency, Auszahlungswährung",
            "tax_received": "Seller collected tax",
            "about": "Description, Beschreibung",
        },
        labels_apart=True,
    ),
    "ebay-orders": Books("eBay", rank=1),
    "ebay-active": Books("eBay"),
    "ebay-listings-sales": Books(
        "eBay",
        {
            "postage": "Shipping labels cost (Amount you paid to buy shipping labels on eBay)",
            "net": "Net sales (Net of taxes and selling costs)",
        },
        rank=BY_LISTING,
    ),
    "etsy": Books("Etsy"),
    "depop": Books(
        "Depop",
        {
            "fees": "Depop fee + Depop Payments fee + Boosting fee",
            "fees_returned": "Fees refunded to seller",
            "postage": "USPS Cost",
        },
        zero_is_unknown=("postage",),
    ),
    "shopify": Books("Shopify"),
    "shopify-products": Books("Shopify"),
    "amazon": Books("Amazon"),
    "whatnot": Books(
        "Whatnot",
        {
            "fees": "Commission fee + Payment processing fee + Tax on commission fee"
            " + Tax on payment processing fee",
            "postage": "Shipping fee",
            "net": "Transaction amount",
        },
    ),
    "vendoo": Books(
        columns={
            "site": "Sold Platform",
            "listed_on": "Listing Platforms",
            "in_stock": "Quantity Left",
            "fees": "Marketplace Fees",
            "postage": "Shipping Expenses",
        },
        zero_is_unknown=("cost",),
        rank=CROSS_LISTER,
    ),
}
SITES = (*dict.fromkeys(filter(None, (books.site for books in BOOKS.values()))), "Vinted")
