"""Find the looked-up sales relevant to each item: from its own search, or a similar title's."""

from __future__ import annotations

import threading
from typing import NamedTuple

import numpy as np
import pandas as pd
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from mercari_core.data.values.masking import mask_column
from mercari_core.features.forms import forms_and_counts, listing_forms, may_be_a_piece
from mercari_core.listings import Listings
from mercari_core.pricer.engine import Numbers
from mercari_core.pricer.model import PriceModel
from mercari_core.pricer.products import products_at, top_columns
from mercari_core.selling.today.devices import is_device_listing
from mercari_core.selling.today.looked_up import LookUps, is_ticked
from mercari_core.selling.today.model_numbers import first_model_numbers, is_barcode
from mercari_core.selling.today.spelling import respell
from mercari_core.shop.look_ups import as_search, listing_identity

CLOSEST_SALES = 60
# A look-up's relevance rises from 0 to 1 between these similarities to the item. The item's own
# look-up is discounted only if it looks like the wrong page.
FOR_THE_ITEM, FOR_ANOTHER = (0.08, 0.22), (0.5, 0.75)
# Two titles are the same item if one contains this share of the other's words and they are this
# similar. Where the market has no price only those count, so "Series X" cannot price "Series S".
CONTAINED, CONTAINED_LIKENESS = 0.9, 0.55
# A title that may be of a part is taken as one if it sold under this share of the others' median.
PIECE_SHARE = 0.4
# A file's chunks need the same index and mostly the same sales, at the same time.
_sharing = threading.Lock()


class Found(NamedTuple):
    """The looked-up sales that were found for each item."""

    near: NDArray[np.int32]  # Rows of the index's `sales`, padded with -1.
    relevance: Numbers  # From 0 to 1.
    is_own: NDArray[np.bool_]  # Whether any of those sales was looked up for this exact title.
    covered: Numbers  # The largest share of the item's words that one of those sales has.


class LookUpIndex:
    """The looked-up listings that count as sales in one currency, searchable by title."""

    def __init__(self, model: PriceModel, look_ups: LookUps, currency: str | None) -> None:
        self._model = model
        self._expected: dict[int, tuple[float, bool]] = {}
        rows = look_ups.rows.filter(is_ticked(), pl.col("currency").eq_missing(currency))
        self.sales = rows.with_columns(
            search=_as_priced(model, rows["search"]),
            same=listing_identity().rank("dense"),
            is_bare=pl.col("title").is_null(),
        ).with_columns(
            title=pl.coalesce(mask_column(rows["title"]), "search"),
            search=as_search(pl.col("search")),
        )
        titles = self.sales["title"].to_pandas()
        self.forms = listing_forms(titles, self.sales["condition"].to_pandas())
        self._may_be_piece = may_be_a_piece(titles) & ~self.sales["is_bare"].to_numpy()
        self._search_of, searches = self.sales["search"].to_pandas().factorize()
        self._searches = pd.Index(searches)
        self._search_numbers = first_model_numbers(pd.Series(searches, dtype="str"))
        words = model.read_titles(pd.concat([titles, pd.Series(searches)], ignore_index=True))
        self._vocabulary = words.vocabulary()
        vectors = words.matrix(self._vocabulary)
        self._titles, self._search_titles = vectors[: len(titles)], vectors[len(titles) :]
        # Index each sale under its search too, so that an item's own look-up ranks first.
        self._lists = sparse.hstack([self._titles, self._one_hot(self._search_of)]).T.tocsr()

    def search(self, titles: pd.Series, is_unknown: NDArray[np.bool_]) -> Found:
        """The closest sales of each title's form. `is_unknown` marks those with no market price."""
        own = self._searches.get_indexer(searches_of(titles))
        items = self._model.read_titles(titles).matrix(self._vocabulary)
        queries = sparse.hstack([items, self._one_hot(own)], format="csr")
        near = top_columns(queries, self._lists, CLOSEST_SALES, FOR_THE_ITEM[0], any_ties=True)
        near[self.forms[near] != forms_and_counts(titles)[0][:, None]] = -1
        near[self._are_pieces(near) & ~may_be_a_piece(titles)[:, None]] = -1
        searches = np.where(near >= 0, self._search_of[near], -1)
        is_own = (near >= 0) & (searches == own[:, None])
        likeness = _products(items, self._titles, near)
        # A sale must share a word with the item, unless the item is a barcode or the price is bare.
        needs_no_word = is_barcode(titles)[:, None] | self.sales["is_bare"].to_numpy()[near]
        covered = _products(items.power(2), self._titles.sign(), near)
        to_search = _products(items, self._search_titles, searches)
        contained = np.maximum(
            _products(items.power(2), self._search_titles.sign(), searches),
            _products(items.sign(), self._search_titles.power(2), searches),
        )
        is_detailed = (contained >= CONTAINED) & (to_search >= CONTAINED_LIKENESS)
        # One word, such as a brand, is too few.
        is_detailed &= (np.diff(items.indptr) > 1)[:, None]
        to_search = np.where(is_detailed, 1, np.maximum(likeness, to_search))
        to_search[is_unknown[:, None] & (np.maximum(covered, to_search) < CONTAINED)] = 0
        # Different model numbers ("EOS R5", "EOS R6") never match, however similar the titles.
        ours, theirs = first_model_numbers(titles)[:, None], self._search_numbers[searches]
        to_search[(ours != "") & (theirs != "") & (ours != theirs) & (covered < 0.99)] = 0
        relevance = np.where(
            is_own,
            np.interp(np.where(needs_no_word, 1, likeness), FOR_THE_ITEM, (0, 1)),
            np.interp(to_search, FOR_ANOTHER, (0, 1)),
        )
        is_kept = np.where(is_own, needs_no_word | (likeness > 0), relevance > 0) & (near >= 0)
        # Two searches may have found one listing.
        same = np.where(is_kept, self.sales["same"].to_numpy()[near].astype(int), -1)
        order = np.argsort(same, axis=1, kind="stable")
        is_duplicate = np.diff(np.take_along_axis(same, order, 1), prepend=-1) == 0
        is_kept[np.arange(len(near))[:, None], order] &= ~is_duplicate
        relevance = (relevance * is_kept).max(axis=1)
        is_own, covered = (is_own & is_kept).any(axis=1), (covered * is_kept).max(axis=1)
        return Found(np.where(is_kept, near, -1), relevance, is_own, covered)

    def expected(self, used: NDArray[np.integer], sales: Listings) -> tuple[Numbers, NDArray]:
        """The expected log price of the `sales` at these rows, and whether each is a device."""
        rows = used.tolist()
        with _sharing:
            if new := [place for place, row in enumerate(rows) if row not in self._expected]:
                prior = self._model.expect(sales.take(new))
                found = zip(prior.log_prices, is_device_listing(prior.market), strict=True)
                self._expected.update(zip(used[new].tolist(), found, strict=True))
        prices, are_devices = zip(*map(self._expected.__getitem__, rows), strict=True)
        return np.array(prices), np.array(are_devices)

    def _are_pieces(self, near: NDArray[np.int32]) -> NDArray[np.bool_]:
        prices, may_be = self.sales["price"].to_numpy()[near], self._may_be_piece[near]
        usual = np.ma.median(np.ma.masked_array(prices, may_be | (near < 0)), axis=1).filled(0)
        return may_be & (prices < PIECE_SHARE * usual[:, None])

    def _one_hot(self, searches: NDArray[np.intp]) -> sparse.csr_array:
        [rows] = np.nonzero(searches >= 0)
        places = rows.astype(np.int32), searches[rows].astype(np.int32)
        shape = len(searches), len(self._searches)
        return sparse.csr_array((np.ones(len(rows), np.float32), places), shape=shape)


def look_up_index(model: PriceModel, look_ups: LookUps, currency: str | None) -> LookUpIndex:
    """The index, which a file's chunks and a form's reruns share."""
    with _sharing:
        if (key := (model, currency)) not in look_ups.indexes:
            look_ups.indexes[key] = LookUpIndex(model, look_ups, currency)
    return look_ups.indexes[key]


def searches_of(titles: pd.Series) -> pd.Series:
    """Titles normalised as search keys."""
    return pl.select(as_search(pl.lit(pl.from_pandas(titles)))).to_series().to_pandas()


def rows_for(model: PriceModel, look_ups: LookUps, title: str) -> pl.DataFrame:
    """Everything looked up for this title, whose prices are masked and spelling corrected."""
    rows = look_ups.rows
    if rows.is_empty():
        return rows
    searched = as_search(pl.lit(_as_priced(model, rows["search"])))
    return rows.filter(searched == as_search(pl.lit(title)))


def _as_priced(model: PriceModel, titles: pl.Series) -> pl.Series:
    """Typed titles with prices masked and spelling corrected, as pricing sees them."""
    distinct = titles.unique()
    listings = Listings(mask_column(distinct).to_frame("title").to_pandas())
    return titles.replace(distinct, pl.Series(respell(model, listings)[0].column("title")))


def _products(left: sparse.csr_array, right: sparse.csr_array, pairs: NDArray) -> Numbers:
    """`products_at`, for pairs with -1 anywhere among them."""
    order = np.argsort(pairs < 0, axis=1, kind="stable")
    products = np.zeros(pairs.shape)
    packed = products_at(left, right, np.take_along_axis(pairs, order, 1).astype(np.int32))
    np.put_along_axis(products, order, packed, 1)
    return products
