"""A copied page gives its listings and nothing else, however the browser broke its lines."""

import random
import re
from datetime import date

import pytest

from mercari_core import InputError
from mercari_core.pasted.listing import ACTIVE, BEST_OFFER, SOLD, UNSOLD, PastedListing
from mercari_core.pasted.reading import read_pasted
from tests.pasted_pages import (
    HINT,
    POSTAGE,
    ebay_listings,
    ebay_page,
    invented_rows,
    mercari_page,
    poshmark_page,
    terapeak_page,
)

STATES = [SOLD, SOLD, BEST_OFFER, SOLD, UNSOLD, SOLD]
ROWS = [(*row, STATES[at % 6]) for at, row in enumerate(invented_rows(36))]
ON_SALE = [(title, price, None, condition, ACTIVE) for title, price, _, condition, _ in ROWS]
ADVERTS = "\nRecently viewed items\n" + "\n".join(
    f"Wool coat hanger set of {at}\nBrand New\n${at}.99\nFree shipping" for at in range(1, 13)
)


def rows_of(text, currency="USD"):
    listings = read_pasted(text, currency).listings
    return [(row.title, row.price, row.date, row.condition, row.state) for row in listings]


def one(*lines):
    (listing,) = read_pasted("\n".join(("Sold Mar 3, 2026", *lines)), "USD").listings
    return listing


@pytest.mark.parametrize("mobile", [False, True])
@pytest.mark.parametrize(
    ("site", "currency"), [("us", "USD"), ("uk", "GBP"), ("au", "AUD"), ("de", "EUR")]
)
def test_each_ebay_site_is_read_sold_and_active(site, currency, mobile):
    sold, active = (ebay_page(ROWS, sold, site, 1200, mobile) for sold in (True, False))
    assert rows_of(sold) == ROWS and rows_of(active) == ON_SALE
    for text, counts in ((sold, (1200, None)), (active, (None, 1200))):
        read = read_pasted(text, "USD")
        assert (read.sold_results, read.active_results) == counts and not read.skipped
        terms = [(row.currency, row.postage) for row in read.listings]
        assert terms == [(currency, POSTAGE), (currency, 0)] * 18


CHANGES = {
    "windows line ends": (r"\n", "\r\n\r\n"),
    "tabs": (r"\n", "\t"),
    "hard spaces": (" ", "\xa0"),
    "invisible marks": ("Sold", "S\u2063ol\u200bd"),
    "no hint": (f"\n{HINT}", ""),
    "joined hint": (f"\n{HINT}", HINT),
    "hint joined on both sides": (f"\n{HINT}\n", f" {HINT} "),
    "renamed hint": (HINT, "Takes you to the item's own page"),
    "renamed and joined hint": (f"\n{HINT}", "See full details"),
    "title joined to its date": (r"(, 2026)\n", r"\1"),
    "date on its own line": (r"(Sold|Ended)  ", r"\1\n"),
    "condition joined to the title": (f"\n{HINT}\n", " "),
    "condition joined to the price": (r"\n(\$[\d,.]+\n)", r"\1"),
    "terms joined to the price": (r"(\.\d\d)\n(B.*)\n(.*)\n", r"\1\2\3"),
    "new listing": (r"(, 2026\n)", r"\1New Listing"),
    "badge above the title": (rf"(.*\n){HINT}\n", r"Only a few left at this price\n\1"),
    "subtitle": (HINT, "Authorized dealer, ships the same day, with 30 day returns"),
    "ratings": (r"(Owned\n)", r"\g<1>4.5 out of 5 stars.\n3 product ratings - Harlow wool coat\n"),
    "struck-out price": (r"(\n\$[\d,.]+)\n", r"\1$2,000.00\n"),
    "struck-out price below": (r"(\n\$[\d,.]+)\n", r"\1\nWas: $2,000.0010% off\n"),
    "former price with its label": (r"(\n\$[\d,.]+)\n", r"\1\nWas:\n$2,000.00\n"),
    "range in three lines": (r"(\n\$[\d,.]+)\n", r"\1\nto\n$2,000.00\n"),
    "seller joined to the next line": (r"(1\.2K\))\n", r"\1"),
    "coupon": (r"(delivery\n)", r"\g<1>10% off $200+ with coupon. Max $75 off\n"),
    "unknown line with a price": (r"(delivery\n)", r"\1Pay in 4 parts of $12.50\n"),
    "seller above their feedback": (r"private_seller_(\d+) ", r"Private Seller \1\n"),
    "adverts below": (r"\nResults Pag", ADVERTS + r"\g<0>"),
}


@pytest.mark.parametrize("sold", [True, False])
@pytest.mark.parametrize("change", CHANGES)
def test_a_page_reads_the_same_after_a_change_of_form(change, sold):
    text = re.sub(*CHANGES[change], ebay_page(ROWS, sold))
    assert rows_of(text) == (ROWS if sold else ON_SALE)


@pytest.mark.parametrize("glue", ["", " "])
@pytest.mark.parametrize("seed", range(5))
def test_any_neighbouring_lines_may_be_joined(seed, glue):
    chance = random.Random(seed)
    text = re.sub("\n", lambda _: chance.choice(["\n", glue]), ebay_listings(ROWS))
    assert rows_of(text) == ROWS


def test_a_selection_may_start_and_end_anywhere():
    lines = ebay_listings(ROWS[:6]).splitlines()
    for start in range(10):
        for end in range(len(lines) - 9, len(lines)):
            found = rows_of("\n".join(lines[start:end]))
            assert found == ROWS[start > 0 : 6 if end > len(lines) - 6 else 5]


def test_pages_may_follow_one_another():
    sold, active = ebay_page(ROWS, results=70), ebay_page(ROWS, False, results=900)
    assert rows_of(f"{sold}\n{ebay_page(ROWS[:1])}") == ROWS + ROWS[:1]
    assert rows_of(f"{active}\n{sold}") == ON_SALE + ROWS
    assert rows_of(sold + active) == ROWS + ON_SALE
    assert rows_of(f"{ebay_listings(ROWS)}\n{ebay_listings(ROWS, False)}") == ROWS + ON_SALE
    assert read_pasted(f"{sold}\n{active}", "USD")[1:3] == (70, 900)


def test_adverts_among_few_results_are_left_out():
    text = ebay_page(ROWS[:2]).replace("Remove filter", "Remove filter" + ADVERTS)
    assert rows_of(text + ADVERTS) == ROWS[:2]


def test_a_search_without_results_says_so():
    with pytest.raises(InputError, match="found no sold listings"):
        read_pasted(ebay_page([]) + ADVERTS, "USD")


@pytest.mark.parametrize(
    "scrap", ["Results Pagination - Page 1\n1\n2\nItems Per Page\n60", "Buy It Now\nNov. 1"]
)
def test_a_scrap_of_a_page_holds_no_typed_prices(scrap):
    with pytest.raises(InputError, match="No listing was found"):
        read_pasted(scrap, "USD")


def test_sales_are_still_read_when_their_dates_are_not():
    text = re.sub("Sold  .*", "Gone last week", ebay_page(invented_rows(9)))
    assert rows_of(text) == [(*row[:2], None, row[3], SOLD) for row in invented_rows(9)]


def test_the_outcome_may_stand_below_the_title_or_the_price():
    rows = invented_rows(9)
    for below in (HINT, "Buy It Now"):
        moved = re.sub(rf"(Sold  .*\n)((?:.*\n)+?{below}\n)", r"\2\1", ebay_page(rows))
        assert rows_of(moved) == [(*row, SOLD) for row in rows]


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (["$45.49 to $50.77 $56.86"], (45.49, "USD", None)),
        (["$15.001 bid", "+$4.00 delivery by Sat, Nov. 1"], (15, "USD", 4)),
        (["ILS 90.30", "+ILS 5.00 shipping"], (90.3, "ILS", 5)),
        (["£20.00", "+£3.00 postage"], (20, "GBP", 3)),
        (["£20.00", "Approximately US $25.10", "+£3.00 postage"], (25.1, "USD", None)),
        (["$25.10 (approx. £20.00)", "Free International Shipping"], (25.1, "USD", 0)),
        (["$30.00", "Free returns", "+$9.00 import fees"], (30, "USD", None)),
        (["$30.00 Great deal"], (30, "USD", None)),
    ],
)
def test_the_price_is_told_from_the_amounts_beside_it(lines, expected):
    listing = one("Coat with free shipping, $99 value", "Pre-Owned · Harlow", *lines)
    assert (listing.price, listing.currency, listing.postage) == expected
    assert (listing.title, listing.condition) == ("Coat with free shipping, $99 value", "Pre-Owned")


@pytest.mark.parametrize("seller", ["coats_4u", "@coats", "coats4u", "Coats R Us 99% positive (8)"])
def test_a_seller_never_stands_in_for_a_missing_title(seller):
    text = ebay_listings(ROWS[:4], mobile=True).replace(ROWS[1][0], seller)
    assert [row[0] for row in rows_of(text)] == [ROWS[0][0], None, ROWS[2][0], ROWS[3][0]]


@pytest.mark.parametrize("sold", [True, False])
@pytest.mark.parametrize("page", [poshmark_page, mercari_page])
@pytest.mark.parametrize("joined", [None, r"(?i)(?<=sold)\n(?!Price)", r"(?<=\d)\n(?=\$[\d,.]+\n)"])
def test_poshmark_and_mercari_are_sold_only_where_they_say_so(page, sold, joined):
    rows = [(title, round(price)) for title, price, *_ in ROWS]
    text = re.sub(joined, "", page(rows, sold)) if joined else page(rows, sold)
    assert rows_of(text) == [(*row, None, None, SOLD if sold else ACTIVE) for row in rows]


def test_items_on_sale_among_sold_ones_are_no_sales():
    text = poshmark_page(ROWS, False)
    for title, *_ in ROWS[3:5]:
        text = text.replace(title, f"Sold\n{title}")
    assert [row[-1] for row in rows_of(text)] == [ACTIVE] * 3 + [SOLD] * 2 + [ACTIVE] * 31


@pytest.mark.parametrize(
    "layout",
    [
        "SOLD\n${price}\n{title}",
        "SOLD\nHarlow\n{title}\n${price}",
        "{title}\nSold\n${price}\n$0\nOS",
        "{title}\n${price}\nSOLD",
        "{title} ${price}\nSold",
    ],
)
def test_each_price_keeps_its_title_wherever_the_badge_stands(layout):
    rows = [("Wool coat navy", 30), ("Long wool coat", 4), ("Coat in red wool", 34)]
    text = "\n".join(layout.format(title=title, price=price) for title, price in rows)
    assert rows_of(text) == [(*row, None, None, SOLD) for row in rows]


def test_a_size_in_figures_is_no_price():
    text = "Wool coat navy\n$30\n$90\n6\nLong wool coat\n$32 $0\n8"
    assert [(row[1], row[-1]) for row in rows_of(text)] == [(30, ACTIVE), (32, ACTIVE)]


def test_depop_has_no_titles_and_its_former_price_comes_first():
    text = "“coat”(812 results)\nSort\n$37.44\nM\nHarlow\n$53.20\n$29.58\nXL\nHarlow\nAbout us"
    assert rows_of(text) == [(None, price, None, None, ACTIVE) for price in (37.44, 29.58)]
    assert read_pasted(text, "USD").active_results == 812


@pytest.mark.parametrize(
    "change",
    [("\n\n", "\n"), ("\n\n", "\t"), ("\n\nEdit", "Edit"), (r"(\.\d\d)\n\n(F|0%)", r"\1\2")],
)
def test_terapeak_gives_the_average_price_and_the_number_sold(change):
    read = read_pasted(re.sub(*change, terapeak_page(ROWS, units=3)), "USD")
    assert read.listings == [
        PastedListing(price, title, "USD", POSTAGE, day, units=3) for title, price, day, *_ in ROWS
    ]


def test_a_date_in_figures_follows_the_currency():
    days = [rows_of(f"Sold 03/04/2026\nWool coat\n{price}")[0][2] for price in ("$9.00", "£9.00")]
    assert days == [date(2026, 3, 4), date(2026, 4, 3)]
