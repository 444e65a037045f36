import gc
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import numpy as np
import pandas as pd
import pytest

from mercari_core.analysis.view import MISSING, Filters, View, in_english, memoized
from mercari_core.listings import Listings


def shop(**meaning):
    frame = pd.DataFrame(
        {
            "title": ["Red C++ book", "red Hat", "Blue hat", "Платье", None],
            "category": ["Men/Hats", "Men/Hats/Caps", "Mens", "Личные вещи/Телефоны", None],
            "brand": ["Nike", "Nike", None, "Zara", "Zara"],
            "condition": [1, 2, 2, None, 5],
            "shipping": [0, 1, 0, 1, 0],
            "price": [20, 20, 7, 100, None],
        }
    )
    return Listings(frame, **({"currency": "USD", "includes_postage": True} | meaning))


@pytest.mark.parametrize(
    ("filters", "rows"),
    [
        (Filters(), [0, 1, 2, 3, 4]),
        (Filters(labels=(("category", ("Men",)),)), [0, 1]),
        (Filters(labels=(("category", ("Men/Hats/Caps", "Mens")),)), [1, 2]),
        (Filters(labels=(("category", ("Personal items/Phones",)),), english=True), [3]),
        (Filters(labels=(("brand", ("Zara",)), ("shipping", ("Seller pays",)))), [3]),
        (Filters(labels=(("condition", ("Like new", "Poor")),)), [1, 2, 4]),
        (Filters(ranges=(("price", 20, 20),)), [0, 1]),
        (Filters(ranges=(("price", 20, 20),), list_prices=True), [1]),
        (Filters(texts=(("title", "HAT red"),)), [1]),
        (Filters(texts=(("title", "c++"),)), [0]),
        (Filters(texts=(("title", "ПЛАТЬЕ"),)), [3]),
        (Filters(texts=(("title", ".*"),)), []),
    ],
)
def test_filters_keep_the_right_rows(filters, rows):
    assert View.of(shop(), filters).rows.tolist() == rows


@pytest.mark.parametrize(
    ("filters", "rows"),
    [
        (Filters(ranges=(("date", date(2024, 1, 2), None),)), [1, 2]),
        (Filters(ranges=(("date", None, date(2024, 1, 2)),)), [0, 1]),
        (Filters(labels=(("size", ("M", "L")), ("boxed", ("Yes",)))), [1]),
        (Filters(ranges=(("year", 2010, None),)), [1, 3]),
        (Filters(ranges=(("year", None, None),), texts=(("notes", "TORN"),)), [2]),
    ],
)
def test_dates_and_extra_columns_filter_too(filters, rows):
    columns = {
        "title": "thing",
        "date": pd.to_datetime(["2024-01-01 00:00", "2024-01-02 23:30", "2024-01-03 00:00", None]),
        "size": ["M", "L", None, "S"],
        "boxed": [0, 1, 1, None],
        "year": [2009, 2010, None, 2020],
        "notes": [None, "fine", "torn hem", "fine"],
    }
    extras = {"size": "category", "boxed": "flag", "year": "number", "notes": "text"}
    assert View.of(Listings(pd.DataFrame(columns), extras), filters).rows.tolist() == rows


def test_list_prices_lose_only_postage_that_the_buyer_paid_within_them():
    view = View.of(shop(), Filters(list_prices=True))
    np.testing.assert_array_equal(view.price, [15.25, 20, 3, 100, np.nan])
    assert view.price_name == "list price"
    assert View.of(shop()).price_name == "price"

    never_held_it = View.of(shop(includes_postage=False), Filters(list_prices=True))
    assert never_held_it.price[:4].tolist() == [20, 20, 7, 100]
    assert never_held_it.price_name == "sold price"


def test_groups_have_words_for_labels_and_missing_as_a_level():
    view = View.of(shop())
    conditions = view.groups("condition")
    assert conditions.labels[conditions.codes].tolist() == [
        "New", "Like new", "Like new", MISSING, "Poor",
    ]  # fmt: skip
    assert view.groups("category_1").commonest(1) == ["Men"]
    assert view.groups("region").commonest() == []


def test_samples_are_exact_repeatable_and_nested(small_sample):
    view = View.of(small_sample)
    small, large = view.sample(100).rows, view.sample(500).rows
    assert len(small) == 100
    assert set(small) < set(large)
    assert large.mean() == pytest.approx(len(view) / 2, rel=0.1)


def test_too_few_rows_are_explained():
    assert View.of(shop(), Filters(texts=(("title", "hat"),))).shortfall() is None
    assert "Only one listing" in View.of(shop(), Filters(texts=(("title", "blue"),))).shortfall()
    assert "No listings" in View.of(shop(), Filters(texts=(("title", "green"),))).shortfall()


def test_what_is_derived_does_not_keep_an_upload_alive():
    listings = shop()
    chosen = (("category", ("Men",)),), (("price", 1, None),), (("title", "hat"),)
    View.of(listings, Filters(*chosen, list_prices=True, english=True))
    gone = weakref.ref(listings)
    del listings
    gc.collect()
    assert gone() is None


def test_two_threads_that_need_one_fit_share_it():
    fits, both_asked = [], threading.Barrier(2)

    @memoized
    def fit(view):
        fits.append(object())
        threading.Event().wait(0.05)  # Lets the other thread in, if nothing holds it back.
        return fits[-1]

    def ask(view):
        both_asked.wait()
        return fit(view)

    listings = shop()
    with ThreadPoolExecutor(2) as threads:
        found = list(threads.map(ask, [View.of(listings), View.of(listings)]))
    assert found == 2 * fits


def test_the_glossary_leaves_other_names_alone():
    assert in_english("Транспорт/Автомобили/Lada") == "Transport/Cars/Lada"
