"""Prices that people type are read as they meant them."""

from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mercari_core import InputError
from mercari_core.pasted.listing import MOST_LISTINGS, SOLD, UNSOLD, PastedListing
from mercari_core.pasted.reading import MOST_CHARACTERS, read_pasted


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("45, 50 and $48.50", [45, 50, 48.5]),
        ("45,50,48\n1,200", [45, 50, 48, 1200]),
        ("95,100,110", [95, 100, 110]),
        ("$45,$50,$1,200.50", [45, 50, 1200.5]),
        ("38 40 42", [38, 40, 42]),
        ("38\n40\n42", [38, 40, 42]),
        ("$38 $40", [38, 40]),
        ("$38\n$40\n$42\n$44", [38, 40, 42, 44]),
        ("45 USD; US $50; 1.2k", [45, 50, 1200]),
        ("sold for 45 and 50", [45, 50]),
        ("20/25/30\n9.25/10", [20, 25, 30, 9.25, 10]),
        (" \n", []),
        ("Red coat 45", [(45, "Red coat")]),
        ("Red coat sold for $45", [(45, "Red coat")]),
        ("Red coat: 45, 50", [(45, "Red coat"), (50, "Red coat")]),
        ("Red coat $45, $50", [(45, "Red coat"), (50, "Red coat")]),
        ("Red coat\n45, 50", [(45, "Red coat"), (50, "Red coat")]),
        ("Red coat $45\n$50", [(45, "Red coat"), 50]),
        ("Air Max 90 45\nAir Max 95\t52.5", [(45, "Air Max 90"), (52.5, "Air Max 95")]),
        ("Air Max 90\n45\nAir Max 95\n52", [(45, "Air Max 90"), (52, "Air Max 95")]),
        ("iPhone 13, $410\n$395 iPhone 13 mini", [(410, "iPhone 13"), (395, "iPhone 13 mini")]),
        (
            "Sold Dec 3, 2026\nWool pea coat navy size 12\nPre-Owned\nUS $45.00\n+$5.99 shipping",
            [(45, "Wool pea coat navy size 12")],
        ),
        ("Sold Dec 3, 2026\nPS5\n$400", [(400, "PS5")]),
        ("Coat MSRP $200 $45", [(45, "Coat")]),
        ("Coat $45 (was $200)", [(45, "Coat")]),
        ("Hoodie size XL $45\nBag LV $400", [(45, "Hoodie size XL"), (400, "Bag LV")]),
        ("XL $45\nVitamin C $12", [(45, "XL"), (12, "Vitamin C")]),
        ("Boots EUR 42\n$45", [(45, "Boots EUR 42")]),
        ("Wool coat\n$45\n10/03/2026\n99.5%\n2026-10-04", [(45, "Wool coat")]),
        ("$395 Off-White hoodie\n$20 off", [(395, "Off-White hoodie")]),
        ("Coat\n$30.00$98.00", [(30, "Coat")]),
        ("Coat$30.00$98.00\nHat$4.00", [(30, "Coat"), (4, "Hat")]),
        ("Coat\n$30\n$98\nHat\n$4 $9", [(30, "Coat"), (4, "Hat")]),
        ("$25 - $50\nOver $500\nCoat\n$30", [(30, "Coat")]),
        ("$30\nWool coat\n$4\nScrunchie", [(30, "Wool coat"), (4, "Scrunchie")]),
        ("Card worth $50\n$30\nCard $20\n$12", [(30, "Card worth $50"), (12, "Card $20")]),
        ("Hat\n$4\n@a_very_long_seller\nCap\n$5", [(4, "Hat"), (5, "Cap")]),
    ],
)
def test_typed_prices_are_sales(text, expected):
    listings = read_pasted(text, "USD").listings
    assert [(row.price, row.title) if row.title else row.price for row in listings] == expected
    assert all(row.state == SOLD and row.currency == "USD" for row in listings)


def test_a_typed_line_gives_its_date_postage_and_outcome():
    text = "Coat $45 + $5 shipping, sold Dec 3, 2026\nHat\t$9\t2026-10-04\nCap $7 ended 1/2/2026"
    assert read_pasted(text, "USD").listings == [
        PastedListing(45, "Coat", "USD", 5, date(2026, 12, 3)),
        PastedListing(9, "Hat", "USD", None, date(2026, 10, 4)),
        PastedListing(7, "Cap", "USD", None, date(2026, 1, 2), state=UNSOLD),
    ]


@pytest.mark.parametrize(
    ("text", "currency", "expected"),
    [
        ("45, £40, C $50.00", "USD", [(45, "USD"), (40, "GBP"), (50, "CAD")]),
        ("$45, US $40", "AUD", [(45, "AUD"), (40, "USD")]),
        ("$45, 40", "GBP", [(45, "USD"), (40, "GBP")]),
        ("$45, 40", None, [(45, "USD"), (40, None)]),
        ("45,50\n1.200,00 €", "EUR", [(45.5, "EUR"), (1200, "EUR")]),
        ("Mantel 45,50 €", "USD", [(45.5, "EUR")]),
        ("₹3,80,000", "INR", [(380_000, "INR")]),
    ],
)
def test_each_price_keeps_its_own_currency(text, currency, expected):
    assert [(row.price, row.currency) for row in read_pasted(text, currency).listings] == expected


def test_an_odd_line_is_noted_and_the_rest_are_read():
    read = read_pasted("Coat $45\nabc $0\nseller_9 100% positive (8)\n$50, -5\n7,50\nHat 12", "USD")
    assert [row.price for row in read.listings] == [45, 50]
    assert [note.partition("”")[0][1:] for note in read.skipped] == [
        "abc $0",
        "-5",
        "7,50",
        "Hat 12",
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("lots", "No sold price"),
        ("45,50", "one price or two"),
        ("1.500", "1500 or 1.50"),
        ("-5", "more than 0"),
        ("9" * 49_000, "No sold price"),
        ("5 " * (MOST_LISTINGS + 1), "over 2,000 prices"),
        ("x" * (MOST_CHARACTERS + 1), "over 500,000 characters"),
    ],
    ids=lambda value: value[:20],
)
def test_text_without_a_usable_price_is_refused_briefly(text, message):
    with pytest.raises(InputError, match=message) as refusal:
        read_pasted(text, "USD")
    assert len(str(refusal.value)) < 200


_SCRAPS = [
    *("$", "£", "EUR ", "AU $", "45", "0", "1,200", ".", ",", "50", "k", "%", "+", "-", " to "),
    *("\n", "\n", "\n", "\t", " ", "Sold", "Sold Mar 3, 2026", "Feb 30, 2026", "Pre-Owned", "XL"),
    *("Wool coat", "Buy It Now", " shipping", " results", "Skip to content", "٣", "²", "İ"),
]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(_SCRAPS), max_size=30), st.sampled_from(["USD", "EUR", None]))
def test_any_text_gives_positive_prices_or_a_message(scraps, currency):
    try:
        assert all(row.price > 0 for row in read_pasted("".join(scraps), currency).listings)
    except InputError as refusal:
        assert "\n" not in str(refusal)
