"""Invented pages of results, as they read when copied from each site.

A row is (title, price, date, condition), and may end in its state.
"""

from datetime import date, timedelta

from babel.dates import format_date
from babel.numbers import format_decimal

from mercari_core.pasted.listing import BEST_OFFER, SOLD, UNSOLD

POSTAGE = 6.5
HINT = "Opens in a new window or tab"
_ENGLISH = {
    SOLD: "Sold",
    UNSOLD: "Ended",
    BEST_OFFER: "Best offer accepted",
    "format": "Buy It Now",
    "results": "results for",
    "postage": "delivery",
    "hint": HINT,
    "locale": "en_US",
    "day": "d MMM y",
}
EBAY_SITES = {
    "us": _ENGLISH | {"sign": "$", "day": "MMM d, y"},
    "uk": _ENGLISH | {"sign": "£", "format": "or Best Offer"},
    "au": _ENGLISH | {"sign": "AU $", "postage": "postage estimate"},
    "de": {
        SOLD: "Verkauft",
        UNSOLD: "Beendet",
        BEST_OFFER: "Preisvorschlag akzeptiert",
        "format": "1 Gebot",
        "results": "Ergebnisse für",
        "postage": "Lieferung",
        "hint": "Wird in neuem Fenster oder Tab geöffnet",
        "locale": "de_DE",
        "day": "d. MMM y",
        "sign": "EUR ",
    },
}


def invented_rows(count, last_day=date(2026, 6, 5)):
    """Sales of wool coats, with titles that start and end in ways that could mislead."""
    starts = ["Harlow", "Sold Out Harlow", "New Harlow", "2019 Harlow", "$135 MSRP Harlow"]
    ends = ["navy", "size 12", "retail $200", "Brand New", "best by 05/05/26", "100% wool", "XL"]
    return [
        (
            f"{starts[at % 5]} wool coat no. {at} {ends[at % 7]}",
            round(20 + (at * 137.31) % 1400, 2),
            last_day - timedelta(at % 90),
            ["Pre-Owned", "Brand New", "Parts Only"][at % 3],
        )
        for at in range(count)
    ]


def ebay_page(rows, sold=True, site="us", results=None, mobile=False):
    """A whole page, with its menus, filters and the two cards that are no listings."""
    words = EBAY_SITES[site]
    count = format_decimal(len(rows) if results is None else results, locale=words["locale"])
    sign = words["sign"]
    header = [
        *("Skip to main content", "Hi! Sign in or register", "Shop by category", "Price"),
        *(f"Under {sign}35.00", f"{sign}35.00 to {sign}75.00", f"{sign}0", f"{sign}1500+"),
        *("Show only", "Completed Items", "Sold Items", f"{count} {words['results']} wool coat"),
        *("Shop on eBay", "Brand New", "$20.00", "or Best Offer", "Sponsored") * 2,
        *(("Sold listings", "Remove filter") if sold else ()),
    ]
    footer = ["Results Pagination - Page 1", "1", "2", "Items Per Page", "60", "About eBay"]
    return "\n".join([*header, ebay_listings(rows, sold, site, mobile), *footer])


def ebay_listings(rows, sold=True, site="us", mobile=False):
    """The listings alone. Every other one has free postage."""
    words = EBAY_SITES[site]

    def money(amount):
        return words["sign"] + format_decimal(amount, "#,##0.00", words["locale"])

    lines = []
    for at, (title, price, day, condition, *state) in enumerate(rows):
        if sold:
            outcome = words[UNSOLD if UNSOLD in state else SOLD]
            lines.append(f"{outcome}  {format_date(day, words['day'], words['locale'])}")
        lines += [title, "" if mobile else words["hint"], condition, money(price)]
        lines.append(words[BEST_OFFER if BEST_OFFER in state else "format"])
        free = "Gratis Lieferung" if site == "de" else "Free delivery"
        lines.append(free if at % 2 else f"+{money(POSTAGE)} {words['postage']}")
        if sold:
            lines += ["" if mobile else "View similar active items", "Sell one like this"]
        if not mobile:
            lines.append(f"private_seller_{at} 99.5% positive (1.2K)")
    return "\n".join(filter(None, lines))


def _shop_page(listings):
    header = [
        *("Log in", "Sign up", "Women", "Men", "Availability", "Available", "Sold", "Price"),
        *("Under $25", "$25 - $50", "$50 - $100", "Over $500", "Sort by Just Shared"),
    ]
    return "\n".join([*header, *listings, "About", "Help Center", "© 2026 Example, Inc."])


def poshmark_page(rows, sold=True):
    """Prices are in whole dollars, above the original price, the size and the seller."""
    badge = "Sold\n" if sold else ""
    return _shop_page(
        f"{badge}{title}\n${price:,.0f}\n${3 * price:,.0f}\nOS\nprivate_seller_{at}"
        for at, (title, price, *_) in enumerate(rows)
    )


def mercari_page(rows, sold=True):
    """Every other price has a former one joined to it."""
    badge = "SOLD\n" if sold else ""
    return _shop_page(
        f"{badge}{title}\n${price:,.2f}" + (f"${2 * price:,.2f}" if at % 2 else "")
        for at, (title, price, *_) in enumerate(rows)
    )


def terapeak_page(rows, units=2):
    lines = ["$32.00", "Avg sold price", "$30.00 - $34.00", "Sold price range", "$6.00"]
    lines += ["Avg shipping", "Listing", "Actions", "Total sold", "Bids", "Date last sold"]
    for title, price, day, *_ in rows:
        lines += [title, "Edit", f"${price:,.2f}", "Fixed price", f"${POSTAGE:.2f}"]
        lines += ["0% Free shipping", str(units), f"${units * price:,.2f}", "-"]
        lines.append(format_date(day, "MMM d, y", "en_US"))
    return "\n\n".join(lines)
