"""The rows that the filters leave, at total or list prices. No text is ever copied whole."""

from __future__ import annotations

import csv
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cache, cached_property, wraps
from hashlib import blake2b
from threading import Lock
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
import polars as pl
from numpy.typing import NDArray

from mercari_core.analysis.phrases import EMOJI_STYLE, says, unstyled
from mercari_core.listings import CATEGORY_LEVELS, CONDITIONS, SHIPPING, Listings
from mercari_core.money import money
from mercari_core.postage import item_prices
from mercari_core.runtime.paths import ASSETS_DIR

Result = TypeVar("Result")
Limit = float | date | None

MISSING = "(missing)"
LEVELS = {f"category_{depth}": depth for depth in range(1, CATEGORY_LEVELS + 1)}
_TITLES = {
    "category_1": "Top category",
    "category_2": "Second-level category",
    "category_3": "Third-level category",
}
FLAG_WORDS = {0: "No", 1: "Yes"}
# No ranking, premium or headline rests on a group with fewer listings than this.
FEWEST_TO_NAME = 5

# For each key: a lock, and a list that holds the result once there is one.
_Results = dict[Hashable, tuple[Lock, list[Any]]]
# Keyed weakly, so that what is derived from an upload goes when the upload does.
_derived: WeakKeyDictionary[Listings, _Results] = WeakKeyDictionary()


def _once(results: _Results, key: Hashable, compute: Callable[[], Result]) -> Result:
    """A thread that asks for what another is computing waits for it."""
    lock, computed = results.setdefault(key, (Lock(), []))
    with lock:
        if not computed:
            computed.append(compute())
    return computed[0]


def derived(listings: Listings, name: Hashable, compute: Callable[[], Result]) -> Result:
    """Compute something about a whole table once. The result must not refer to the table."""
    return _once(_derived.setdefault(listings, {}), name, compute)


def memoized(fit: Callable[..., Result], keep: int = 32) -> Callable[..., Result]:
    """Keep the latest results of `fit(view, *choices)`, for the findings that share one fit."""

    @wraps(fit)
    def fit_once(view: View, *choices: Hashable) -> Result:
        results: _Results = derived(view.listings, fit, dict)
        try:
            return _once(results, (view.fingerprint, choices), lambda: fit(view, *choices))
        finally:
            for key in list(results)[:-keep]:
                results.pop(key, None)

    return fit_once


@cache
def _glossary() -> dict[str, str]:
    """English for Avito's fixed regions and categories, with no online service."""
    with (ASSETS_DIR / "glossary.csv").open(encoding="utf-8", newline="") as file:
        return {row["russian"]: row["english"] for row in csv.DictReader(file)}


def in_english(name: str) -> str:
    """A name, or each level of a category path, in English where the glossary has it."""
    return "/".join(_glossary().get(level, level) for level in name.split("/"))


def column_title(name: str) -> str:
    """A role, an extra or a category level, as a heading."""
    words = name.replace("_", " ")
    return _TITLES.get(name, words[:1].upper() + words[1:])


@dataclass(frozen=True)
class Groups:
    """Each row's group, as a position in `labels`. Position 0 is always MISSING.

    The labels are those of the whole table, so some groups may have no rows.
    """

    codes: NDArray[np.int32]
    labels: NDArray[np.object_]

    def counts(self) -> NDArray[np.intp]:
        """The number of rows for each label."""
        return np.bincount(self.codes, minlength=len(self.labels))

    def commonest(self, limit: int | None = None) -> list[str]:
        """The labels that have rows, largest group first, less MISSING."""
        counts = self.counts()[1:]
        order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        return self.labels[1:][order[:limit]].tolist()

    def among(self, labels: Iterable[str]) -> NDArray[np.bool_]:
        """Which rows have one of these labels."""
        return pd.Index(self.labels).isin(list(labels))[self.codes]


def _group(listings: Listings, name: str) -> Groups:
    column = listings.category_path(LEVELS[name]) if name in LEVELS else listings.column(name)
    codes, values = column.factorize(sort=True)
    words = {"condition": CONDITIONS, "shipping": SHIPPING}.get(name, {})
    if listings.extras.get(name) == "flag":
        words = FLAG_WORDS
    labels = [MISSING, *(words.get(value, str(value)) for value in values.tolist())]
    return Groups((codes + 1).astype(np.int32), np.array(labels, dtype=object))


@dataclass(frozen=True)
class Filters:
    """What an analyst has chosen. An empty choice keeps every row."""

    # A column and its chosen labels. Those of the category are paths of any depth.
    labels: tuple[tuple[str, tuple[str, ...]], ...] = ()
    ranges: tuple[tuple[str, Limit, Limit], ...] = ()  # A column of numbers or dates, low and high.
    texts: tuple[tuple[str, str], ...] = ()  # A column of text, and words that it must all contain.
    words: tuple[tuple[str, str], ...] = ()  # A column of text, or "" for any, and a whole word.
    list_prices: bool = False  # Take buyer-paid postage out of every price.
    english: bool = False  # Show and choose labels through the glossary.


@dataclass(frozen=True, eq=False)
class View:
    """Some rows of a table. Every array that it returns has one entry for each of them."""

    listings: Listings
    filters: Filters
    rows: NDArray[np.int32]  # Positions in the table, ascending.

    @classmethod
    def of(cls, listings: Listings, filters: Filters | None = None) -> View:
        """The rows that pass the filters."""
        filters = filters or Filters()
        view = cls(listings, filters, np.arange(len(listings), dtype=np.int32))
        for name, labels in filters.labels:
            if labels:
                is_path = name == "category"
                view = view.in_categories(labels) if is_path else view.labelled(name, labels)
        for name, low, high in filters.ranges:
            view = view._between(name, low, high)
        for name, words in filters.texts:
            view = view.matching(words, [name])
        for name, word in filters.words:
            view = view.where(view.says(word, name))
        return view

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def key(self) -> tuple[str, Filters]:
        """Names a view made by `of`, for caches. Views narrowed from it share its key."""
        return self.listings.key, self.filters

    @cached_property
    def fingerprint(self) -> tuple[Filters, bytes]:
        """Tells this view from any other of the same table."""
        return self.filters, blake2b(self.rows.tobytes()).digest()

    def where(self, mask: NDArray[np.bool_]) -> View:
        """The rows where the mask is true."""
        return self if mask.all() else replace(self, rows=self.rows[mask])

    def _between(self, name: str, low: Limit, high: Limit) -> View:
        """The rows from `low` to `high`, ends included. A missing value is in no range."""
        if low is None and high is None:
            return self
        values = self.price if name == "price" else self.column(name).to_numpy()
        if name == "date":
            values = values.astype("datetime64[D]")
        inside = np.ones(len(self), dtype=bool)
        for limit, compare in [(low, np.greater_equal), (high, np.less_equal)]:
            if limit is not None:
                inside &= compare(values, np.array(limit, values.dtype))
        return self.where(inside)

    def labelled(self, name: str, labels: Iterable[str]) -> View:
        """The rows that have one of these labels in a column."""
        return self.where(self.groups(name).among(labels))

    def in_categories(self, paths: Iterable[str]) -> View:
        """The rows in or under these categories."""
        groups = self.groups("category")
        prefixes = tuple(f"{path}/" for path in paths)
        inside = np.array([f"{path}/".startswith(prefixes) for path in groups.labels])
        return self.where(inside[groups.codes])

    def matching(self, search: str, names: Sequence[str] = ("title",)) -> View:
        """The rows that hold every word of `search`, in any case, in one of these columns."""
        view = self
        for word in search.split():
            pattern = "(?i)" + f"{EMOJI_STYLE}?".join(map(pl.escape_regex, unstyled(word)))
            found = [view.text(name).str.contains(pattern).fill_null(False) for name in names]
            view = view.where(np.any([matches.to_numpy() for matches in found], axis=0))
        return view

    def says(self, phrase: str, name: str = "") -> NDArray[np.bool_]:
        """Which rows have these whole words and signs, in one column of text or in any."""
        found = np.zeros(len(self), dtype=bool)
        for each in [name] if name else self.text_columns():
            found[~found] = says(self.where(~found).text(each), phrase)
        return found

    def priced(self) -> View:
        """The rows that have a price."""
        return self.where(~np.isnan(self.price))

    def head(self, count: int) -> View:
        """The first rows."""
        return replace(self, rows=self.rows[:count])

    def sample(self, limit: int) -> View:
        """At most `limit` rows, drawn by one seeded shuffle so that samples overlap."""
        if len(self) <= limit:
            return self
        size = len(self.listings)
        ranks = derived(
            self.listings,
            "shuffle",
            lambda: np.random.default_rng(0).permutation(size).astype(np.int32),
        )[self.rows]
        return self.where(ranks < np.partition(ranks, limit)[limit])

    def column(self, name: str) -> pd.Series:
        """A role or an extra as recorded. This copies, so ask `text` for long strings."""
        column = self.listings.column(name)
        if len(self) == len(column):
            return column
        if column.dtype == "str":
            # Arrow would first join all the table's text into one block.
            return self.text(name).to_pandas().astype("str")
        return column.take(self.rows).reset_index(drop=True)

    def text(self, name: str) -> pl.Series:
        """A column of strings that shares the table's memory."""
        whole = derived(
            self.listings, ("text", name), lambda: pl.Series(self.listings.column(name))
        )
        return whole.gather(self.rows)

    def text_columns(self) -> list[str]:
        """The columns of free text that any of these rows fills."""
        names = ["title", "description", *self.listings.extras_of("text")]
        return [name for name in names if self.has(name)]

    def has(self, name: str) -> bool:
        """Whether any of these rows fills this role, extra or category level."""
        return bool(self.filled(name).any())

    def varies(self, name: str) -> bool:
        """Whether these rows state at least two labels in a column."""
        return bool(np.count_nonzero(self.groups(name).counts()[1:]) > 1)

    def filled(self, name: str) -> NDArray[np.bool_]:
        """Which rows fill this role, extra or category level."""
        name = "category" if name in LEVELS else name
        if name not in self.listings.frame:
            return np.zeros(len(self), dtype=bool)
        column = self.listings.frame[name]
        whole = derived(self.listings, ("filled", name), lambda: column.notna().to_numpy())
        return whole[self.rows]

    def groups(self, name: str) -> Groups:
        """The rows grouped by a role, an extra or one of LEVELS. `category` is the full path."""
        whole = derived(self.listings, ("groups", name), lambda: _group(self.listings, name))
        labels = whole.labels
        if self.filters.english:
            english = map(in_english, whole.labels)
            labels = derived(self.listings, ("english", name), lambda: np.fromiter(english, object))
        return Groups(whole.codes[self.rows], labels)

    @property
    def price(self) -> NDArray[np.float64]:
        """Total or list prices as the filters say, NaN where there is none."""
        prices = self.listings.column("price").to_numpy()
        if self.filters.list_prices:
            prices = derived(
                self.listings, "list prices", lambda: item_prices(self.listings, prices)
            )
        return prices[self.rows]

    @property
    def log_price(self) -> NDArray[np.float64]:
        """log1p of `price`."""
        return np.log1p(self.price)

    @property
    def price_name(self) -> str:
        """Which price this is, for axes and sentences."""
        if self.listings.includes_postage:
            return "list price" if self.filters.list_prices else "price"
        return "sold price" if self.listings.sold else "asking price"

    def money(self, amount: float) -> str:
        """An amount in the table's currency, with cents only where they matter."""
        return money(amount, self.listings.currency, cents=True)

    def shortfall(self) -> str | None:
        """Why there is nothing to analyse, if so, and what to do about it."""
        if len(self) > 1:
            return None
        if len(self.listings) <= 1:
            return "This data has too few listings to compare. Load a file with at least two."
        if len(self) == 1:
            return "Only one listing matches these filters, too few to compare. Loosen a filter."
        return "No listings match these filters. Loosen a filter or clear them all."
