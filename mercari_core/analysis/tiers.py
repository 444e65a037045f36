"""Price tiers of listings and of brands, and the brands that only titles name."""

import numpy as np
import pandas as pd

from mercari_core.analysis.anova import anova
from mercari_core.analysis.inference import ALPHA
from mercari_core.analysis.view import View, derived
from mercari_core.errors import InputError
from mercari_core.features.tiers import TIERS, brand_tiers, price_tiers
from mercari_core.listings import Listings

BRAND_LEARNING_SAMPLE = 300_000
RECOVERY_SAMPLE = 50_000


def listing_tier_table(view: View) -> pd.DataFrame:
    """By tier: the `count` of listings, and their `min`, `median` and `max` price."""
    prices = view.priced().price
    table = pd.Series(prices).groupby(price_tiers(prices)).agg(["count", "min", "median", "max"])
    return table.rename(index=dict(enumerate(TIERS)))


def brand_tier_table(view: View) -> pd.DataFrame:
    """By brand, largest first: `count`, `median` price and the name of its `tier`."""
    branded = view.where(view.filled("brand"))
    brands = branded.groups("brand")
    table = brand_tiers(brands.codes, branded.price)
    table = table.assign(tier=np.array(TIERS)[table["tier"]]).set_axis(brands.labels[table.index])
    return table.sort_values("count", ascending=False, kind="stable")


def of_brand(view: View, brand: str) -> View:
    """One brand's priced listings."""
    return view.labelled("brand", [brand]).priced()


def tier_prices(view: View, brands: tuple[str, ...], name: str) -> pd.DataFrame:
    """`count` and `median` price by `brand`, the `tier` within it, and `level` of a column."""
    cells = []
    for brand in brands:
        own = of_brand(view, brand)
        levels, prices = own.groups(name), own.price
        by_cell = pd.Series(prices).groupby([price_tiers(prices), levels.codes])
        for (tier, code), (count, median) in by_cell.agg(["count", "median"]).iterrows():
            if code:
                cells.append((brand, TIERS[tier], levels.labels[code], int(count), median))
    return pd.DataFrame(cells, columns=["brand", "tier", "level", "count", "median"])


def differs_within_tier(view: View, brand: str, tier: str, name: str) -> bool:
    """Whether a column's groups differ in price beyond chance, within one tier of a brand."""
    own = of_brand(view, brand)
    try:
        return anova(own.where(price_tiers(own.price) == TIERS.index(tier)), name).p < ALPHA
    except InputError:
        return False


def _titles_and_brands(view: View) -> Listings:
    return Listings(
        pd.DataFrame({name: view.text(name).to_pandas() for name in ("title", "brand")})
    )


def recovered_brands(unbranded: View) -> pd.Series:
    """How many of these listings get each brand from their title, commonest first."""
    from mercari_core.features.brands import BrandFinder

    # It learns from the whole table: a filter says what to count, not what a brand is.
    def fit() -> BrandFinder:
        known = View.of(unbranded.listings).sample(BRAND_LEARNING_SAMPLE)
        (finder := BrandFinder()).fit_recover(_titles_and_brands(known))
        return finder

    finder = derived(unbranded.listings, "brand finder", fit)
    return finder.recover(_titles_and_brands(unbranded)).value_counts()
