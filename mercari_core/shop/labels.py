"""The brand and the kind of each item, read from its title where the export names none."""

import numpy as np
import pandas as pd

from mercari_core.features.brands import BrandFinder
from mercari_core.features.tokens import bare_label
from mercari_core.listings import Listings
from mercari_core.pricer.model import PriceModel

UNKNOWN = "Not known"
# The share of similar titles that must agree on a category, where none of them is close.
MIN_AGREEMENT = 0.5


def brands_and_kinds(items: pd.DataFrame, market: PriceModel | None) -> pd.DataFrame:
    """`brand` and `kind` for rows with a title, a brand and a category, and `inferred`.

    The seller's own brands are looked for first, and then those that the `market` knows.
    """
    given = Listings(items[["title", "brand", "category"]])
    brands, categories = given.column("brand"), given.column("category")
    if given.has("brand"):
        brands = BrandFinder().fit_recover(given)
    titles = given.column("title")
    unsure = titles[brands.isna() | categories.isna()].drop_duplicates()
    if market is not None and len(unsure):
        found = pd.concat(_read(market, part) for part in Listings(unsure.to_frame()).chunks())
        found = found.set_axis(unsure).reindex(titles).reset_index(drop=True)
        brands, categories = brands.fillna(found["brand"]), categories.fillna(found["category"])
    # The first level says only who an item is for, and the third is too fine to count.
    kinds = categories.str.extract(r"^(?:[^/]+/)?([^/]+)")[0]
    inferred = pd.concat(
        [
            brands.notna() & given.column("brand").isna(),
            kinds.notna() & given.column("category").isna(),
        ],
        axis=1,
    ).any(axis=1)
    labels = {"brand": _one_spelling(brands), "kind": _one_spelling(kinds), "inferred": inferred}
    return pd.DataFrame(labels).set_axis(items.index)


def _read(market: PriceModel, titles: Listings) -> pd.DataFrame:
    match = market.appraise(titles).match
    is_sure = match.is_close | (np.nan_to_num(match.category_shares) >= MIN_AGREEMENT)
    category = match.listings.column("category").where(is_sure)
    return pd.DataFrame({"brand": match.listings.column("brand"), "category": category})


def _one_spelling(labels: pd.Series) -> pd.Series:
    """Sites spell one brand differently, so each gets its commonest spelling."""
    commonest: dict[str, str] = {}
    spelt = {
        label: commonest.setdefault(bare_label(label) or label, label)
        for label in labels.value_counts().index
    }
    return labels.map(spelt).astype("str").fillna(UNKNOWN)
