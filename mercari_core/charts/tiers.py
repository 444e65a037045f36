"""Findings on price tiers, and on brands that only titles name."""

import numpy as np

from mercari_core.analysis.tiers import (
    RECOVERY_SAMPLE,
    brand_tier_table,
    differs_within_tier,
    listing_tier_table,
    recovered_brands,
    tier_prices,
)
from mercari_core.analysis.view import View, column_title
from mercari_core.charts.categories import TOP
from mercari_core.charts.phrasing import (
    listed,
    median_of,
    price_heading,
    readable,
    sample_note,
    share,
)
from mercari_core.charts.section import Section, picks_of, word_filter
from mercari_core.charts.shapes import SEQUENTIAL, heatmap, ranked_bars
from mercari_core.features.tiers import MINIMUM_BRAND_LISTINGS, TIERS
from mercari_core.money import counted

SPLITS = ["shipping", "condition"]
FIRST_BRANDS = 3


def brands_from_titles(view: View) -> Section | None:
    """How many missing brands the titles give away."""
    if not view.listings.has("brand"):
        return None
    title = "Brands recovered from titles"
    unbranded = view.where(~view.filled("brand"))
    if not len(unbranded):
        return Section(title, "Every one of these listings states its brand.")
    sample = unbranded.sample(RECOVERY_SAMPLE)
    found = recovered_brands(sample)
    if found.empty:
        finding = f"No known brand was found in the titles of {counted(len(sample))} without one."
        return Section(title, finding)
    rate, top = found.sum() / len(sample), found.head(TOP)
    about = "about " * (len(sample) < len(unbranded))
    return Section(
        title,
        f"Of {counted(len(unbranded))} with no brand, {about}{rate * len(unbranded):,.0f} "
        f"({share(rate)}) name one in the title, most often {found.index[0]}.",
        ranked_bars(list(top.index), {"Listings": top}, {"title": "Listings recovered"}),
        readable(found.to_frame("count"), "brand", {"count": "Listings recovered"}),
        sample_note(len(sample), len(unbranded))
        + "A name counts only where titles that contain it usually carry that brand. "
        "The other charts use stated brands.",
        picks=picks_of(word_filter("title"), top.index),
    )


def listing_tiers(view: View) -> Section | None:
    """Listings in the lowest, the middle two and the highest quartile of price."""
    if not view.has("price"):
        return None
    title = "Tiers of listings"
    table = listing_tier_table(view)
    if len(table) == 1:
        return Section(title, "These prices are too alike to split into tiers.")
    spans = {
        tier: " to ".join(dict.fromkeys([view.money(row["min"]), view.money(row["max"])]))
        for tier, row in table.iterrows()
    }
    headings = {"count": "Listings", "median": price_heading(view, "median")}
    return Section(
        title,
        f"By {view.price_name}, {listed(f'{tier.lower()} is {s}' for tier, s in spans.items())}.",
        table=readable(table, "tier", {**headings, "min": "From", "max": "To"}),
        note="Cheap is the lowest quarter of prices, expensive the highest, and affordable the "
        "half between. Equal prices share a tier, so the counts are not exact quarters.",
    )


def brands_by_tier(view: View) -> Section | None:
    """The same tiers over brands' median prices."""
    if not view.has("price") or not view.has("brand"):
        return None
    title = "Tiers of brands"
    brands = brand_tier_table(view)
    enough = f"at least {MINIMUM_BRAND_LISTINGS} priced listings"
    if brands["tier"].nunique() < 2:
        return Section(title, f"Tiers need brands at different prices, each with {enough}.")
    tiers = brands.groupby("tier")["median"].agg(brands="size", low="min", high="max")
    tiers = tiers.loc[[tier for tier in TIERS if tier in tiers.index]]
    leaders = brands.drop_duplicates("tier").sort_values("median")
    examples = listed(f"{brand} ({tier.lower()})" for brand, tier in leaders["tier"].items())
    median = price_heading(view, "median")
    every_brand = Section(
        "Every brand",
        f"The tier of each of the {len(brands):,} brands, largest first.",
        table=readable(brands, "brand", {"tier": "Tier", "count": "Listings", "median": median}),
    )
    headings = {"brands": "Brands", "low": "Lowest median", "high": "Highest median"}
    return Section(
        title,
        f"The largest brand of each tier is {examples}.",
        table=readable(tiers, "tier", headings),
        note=f"Quartiles of brands' median {view.price_name}, among brands with {enough}.",
        detail=(every_brand,),
    )


def tier_against(view: View, brands: tuple[str, ...], name: str) -> Section | None:
    """For some brands, the median price of each tier by shipping or by condition."""
    if not brands or not view.has(name) or not view.has("price"):
        return None
    title = f"Price by tier and {name}"
    cells = tier_prices(view, brands, name)
    if cells.empty:
        return Section(title, f"None of these brands' priced listings says its {name}.")
    cells["row"] = [f"{row.brand[:18]} · {row.tier.lower()}" for row in cells.itertuples()]
    present = set(cells["level"])
    grid = cells.pivot_table("median", ["brand", "tier", "row"], "level", sort=False)
    grid = grid.droplevel([0, 1])[[level for level in view.groups(name).labels if level in present]]
    by_row = cells.groupby(["brand", "tier"], sort=False)
    fullest = by_row.get_group(by_row["count"].sum().idxmax()).sort_values("median")
    sure = fullest[fullest["count"] >= min(MINIMUM_BRAND_LISTINGS, fullest["count"].max())]
    ends = sure.iloc[[0, -1]].drop_duplicates("level")
    named = ends.rename(columns={"count": "valued"}).iterrows()
    medians = listed(f"{median_of(view, row)} for “{row['level']}”" for _, row in named)
    brand, tier = ends[["brand", "tier"]].iloc[0]
    if len(ends) > 1 and not differs_within_tier(view, brand, tier, name):
        medians += ", a gap that could be chance"
    headings = {"brand": "Brand", "tier": "Tier", "level": column_title(name), "count": "Listings"}
    return Section(
        title,
        f"Among {tier.lower()} {brand} listings, the median {view.price_name} is {medians}.",
        heatmap(
            np.log1p(grid),
            grid.map(view.money, na_action="ignore").fillna(""),
            colorscale=SEQUENTIAL,
        ),
        readable(cells, None, {**headings, "median": price_heading(view, "median")}),
        "Tiers are quartiles of each brand's own prices. The table has each cell's count.",
        picks=picks_of("brand", cells.groupby("row")["brand"].first()[grid.index]),
    )
