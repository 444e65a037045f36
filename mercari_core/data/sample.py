"""The 100,000 real Mercari sales that the product starts on."""

from dataclasses import replace

from mercari_core.data.options import AS_FOUND, ReadOptions
from mercari_core.data.reader import Reading, read_sales
from mercari_core.listings import Listings
from mercari_core.runtime.paths import sample_path


def read_sample(options: ReadOptions = AS_FOUND) -> Reading:
    """The sample, read like any other file in Kaggle's layout."""
    reading = read_sales(sample_path(), options)
    return replace(reading, listings=replace(reading.listings, name="Mercari sample"))


def load_sample() -> Listings:
    """The sample, less its rows with a price of 0."""
    return read_sample().listings


def standard_split(listings: Listings) -> tuple[Listings, Listings]:
    """Training and test rows of a Kaggle file: every fifth id is a test row."""
    is_test = listings.frame["id"].astype("int64").to_numpy() % 5 == 0
    return listings.take(~is_test), listings.take(is_test)
