import numpy as np
import pandas as pd
import pytest

from mercari_core.features.extras import ExtraFeatures
from mercari_core.features.lemmas import lemmatise, stop_words
from mercari_core.listings import Listings, Target


@pytest.fixture
def books():
    frame = pd.DataFrame(
        {
            "title": list("abcde"),
            "author": ["Ann Lee, Bo Wu", "Dr. Cy Ode", "Di Fox, Ph.D.", "Sandra Drew", None],
            "binding": ["Paperback", "Audio CD", "Board book", None, "Spiral-bound"],
            "reviews": [100, 101, None, 3, 900],
            "category": ["Art", "Art", "Art", "Law", None],
            "price": [100, 200, 300, 400, 500],
            "cost": 1,
            "user": "u",
        }
    )
    return Listings(frame, {"author": "category", "binding": "category", "reviews": "number"})


@pytest.fixture
def ads():
    frame = pd.DataFrame(
        {
            "title": list("abcd"),
            "category": ["Cars", "Cars", "Toys", "Cars"],
            "price": np.expm1([8, 10, 2, np.nan]),
            "date": pd.to_datetime(["2017-03-15", "2017-03-19", None, "2017-03-20"]),
            "deal_probability": [0, 0.5, 1, 0],
        }
    )
    return Listings(frame, target=Target.DEAL)


def test_book_features(books):
    table = ExtraFeatures().fit(books).transform(books)
    expected = {
        "reviews": [100, 101, np.nan, 3, 900],
        "several_authors": [1, 0, 0, 0, np.nan],
        "titled_author": [0, 1, 1, 0, np.nan],
        "is_book": [1, 0, 1, np.nan, 1],
        "much_reviewed": [0, 1, np.nan, 0, 1],
        "category_frequency": [0.6, 0.6, 0.6, 0.2, np.nan],
    }
    assert list(table) == [*expected, "author", "binding"]
    np.testing.assert_allclose(table[list(expected)], pd.DataFrame(expected))


def test_a_missing_price_is_filled_from_its_categorys_training_rows(ads):
    fitted = ExtraFeatures().fit(ads)
    table = fitted.transform(ads)
    np.testing.assert_allclose(table["log_price"], [8, 10, 2, 9])
    np.testing.assert_allclose(table["price_against_category"], [-1, 1, 0, 0])
    assert table["price_missing"].tolist() == [0, 0, 0, 1]
    np.testing.assert_allclose(table["weekday"], [2, 6, np.nan, 0])
    unseen = fitted.transform(ads.take([3]).assign(category="Boats"))
    assert unseen.loc[0, "log_price"] == pytest.approx(8)
    assert unseen.loc[0, "category_frequency"] == 0


def test_the_target_changes_nothing(books, ads):
    for listings in (books, ads):
        other = listings.assign(**{listings.target.value: 0.25})
        assert ExtraFeatures().fit(other) == ExtraFeatures().fit(listings)
        fitted = ExtraFeatures().fit(listings)
        pd.testing.assert_frame_equal(fitted.transform(other), fitted.transform(listings))


def test_an_author_is_much_reviewed_by_all_their_training_books(books):
    fitted = ExtraFeatures().fit(books.assign(author=["Ann", "Cy", "Di", "Ann", "Ed"]))
    new = books.assign(author=["Ann", "Cy", "Di", "Flo", "Flo"], reviews=[1, None, 1, 1, 500])
    assert fitted.transform(new)["much_reviewed"].tolist() == [1, 1, 0, 0, 1]


def test_a_bare_title_gets_the_same_columns(books, ads):
    for listings in (books, ads):
        fitted = ExtraFeatures().fit(listings)
        bare = fitted.transform(Listings(pd.DataFrame({"title": ["x"]})))
        pd.testing.assert_series_equal(bare.dtypes, fitted.transform(listings).dtypes)


def test_inflections_share_one_form():
    words = ["books", "mice", "india", "6s", ""]
    assert lemmatise(words, "en") == ["book", "mouse", "india", "6s", ""]
    assert len(set(lemmatise(["куртка", "куртки", "куртками"], "ru"))) == 1
    assert lemmatise(["books"], None) == ["books"]


def test_stop_words_keep_what_sellers_sell():
    assert {"the", "and"} <= stop_words("en")
    assert not {"top", "case", "new", "free"} & stop_words("en")
    assert {"и", "для"} <= stop_words("ru")
