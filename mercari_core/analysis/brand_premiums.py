"""What each brand adds to a price, overall and in each category, partially pooled."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import linalg, sparse

from mercari_core.analysis.absorber import (
    Codes,
    dense_codes,
    dummies,
    independent_columns,
    within_gram,
)
from mercari_core.analysis.covariates import names_a_brand, with_log_prices
from mercari_core.analysis.design import design_of
from mercari_core.analysis.inference import ALPHA, TOO_WIDE, margin, p_value
from mercari_core.analysis.summaries import levels_from_leading
from mercari_core.analysis.view import FEWEST_TO_NAME, MISSING, View, memoized
from mercari_core.errors import InputError
from mercari_core.stats.group_moments import Floats, combinations, moments
from mercari_core.stats.hierarchical import NOISE_PRIOR_LISTINGS, pool_means

NO_BRAND, AVERAGE_BRAND = "listings with no brand", "the average brand"
# Unbranded listings are the baseline if there are so many, and this share of all.
_FEWEST_UNBRANDED, _LEAST_UNBRANDED = 20, 0.1
# The least standard deviation of brands' log premiums, and of one brand's between categories.
_BRAND_SPREAD, _CATEGORY_SPREAD = 0.3, 0.2
_USUAL_PENALTY = 2.0
_CHUNK = 2000


@dataclass(frozen=True)
class Premiums:
    """The brands' premiums in log price."""

    # `brand`, `category` (missing for all of them) and its `depth`, `listings`, `slope` from `low`
    # to `high`, and whether it is `clear` given how many were tried. The largest brand is first.
    table: pd.DataFrame
    baseline: str
    held: list[str]  # The columns that are held equal.

    @property
    def is_vague(self) -> bool:
        """Whether even the largest brand's interval is too wide to say much."""
        return bool(self.table["high"].iloc[0] - self.table["low"].iloc[0] > TOO_WIDE)


@dataclass(frozen=True)
class _Items:
    """The listings, with the sales of one item averaged into one row."""

    log_price: Floats
    columns: sparse.csr_array  # What is held equal. The first is 1 for a brand, or 0 with no use.
    brands: Codes  # 0 for no brand.
    first_rows: Codes
    listings: Codes


@dataclass(frozen=True)
class _Adjusted:
    """Log prices less the baseline's: a regression with a random effect for each group."""

    items: _Items
    values: Floats
    covariance: Floats  # Of the columns' slopes, for a noise of 1.

    @classmethod
    def of(cls, items: _Items, groups: Codes, penalty: float) -> _Adjusted:
        x, y = items.columns, items.log_price
        members = dummies(groups).T.tocsr()
        members.data *= items.brands[members.indices] > 0
        totals, sizes, products = members @ x, members.sum(axis=1) + penalty, x.T.tocsr() @ x
        gram = within_gram(products, totals, sizes)
        kept, factor = independent_columns(gram, products.diagonal())
        half = np.zeros(gram.shape)  # LAPACK gives one triangle of the inverse.
        half[np.ix_(kept, kept)] = np.triu(linalg.lapack.dpotri(factor, overwrite_c=True)[0])
        inverse = half + half.T
        np.fill_diagonal(inverse, half.diagonal())
        slopes = inverse @ (x.T @ y - totals.T @ (members @ y / sizes))
        # What having any brand adds stays in the values.
        slopes[0] = inverse[0] = inverse[:, 0] = 0
        return cls(items, y - x @ slopes, inverse)

    def noise(self) -> tuple[float, float]:
        """The variance of one item within its brand, and its degrees of freedom."""
        within = moments(dense_codes(self.items.brands), self.values)
        spent = np.count_nonzero(self.covariance.diagonal()) / len(self.values)
        dof = (len(self.values) - len(within)) * (1 - spent)
        if dof < FEWEST_TO_NAME:
            raise InputError("Too few sales to tell: hardly any brand has two different items.")
        return max(within["squares"].sum() / dof, 1e-6), dof

    def means(self, groups: Codes, noise: float) -> pd.DataFrame:
        """For each branded group: its `first` item, `listings`, and `mean` with its `error`.

        `baseline_variance` is the variance of what the group is set against.
        """
        branded = np.flatnonzero(self.items.brands)
        codes = dense_codes(groups[branded])
        table = moments(codes, self.values[branded])
        count = table["count"].to_numpy()
        own = (table["squares"] + NOISE_PRIOR_LISTINGS * noise) / (count - 1 + NOISE_PRIOR_LISTINGS)
        totals = dummies(codes).T.tocsr() @ self.items.columns[branded]
        centres = sparse.diags_array(1 / count) @ totals
        chunks = (centres[at : at + _CHUNK] for at in range(0, len(count), _CHUNK))
        baseline = np.concatenate([(x * (x @ self.covariance)).sum(axis=1) for x in chunks])
        return table.assign(
            first=branded[np.unique(codes, return_index=True)[1]],
            listings=np.bincount(codes, self.items.listings[branded]).astype(int),
            error=np.sqrt(own / count),
            baseline_variance=baseline.clip(min=0) * noise,
        )


def _items(view: View) -> tuple[_Items, str, list[str]]:
    """The items, their baseline and what is held equal."""
    groups = view.groups("brand")
    is_brand = np.array([*map(names_a_brand, groups.labels)])
    brands = np.where(is_brand[groups.codes], groups.codes, 0)
    if not brands.any():
        raise InputError("No listing has a brand; choose its column.", "--map brand=COLUMN")
    has_baseline = (brands == 0).sum() >= max(_FEWEST_UNBRANDED, _LEAST_UNBRANDED * len(view))
    if not has_baseline and len(np.unique(brands[brands > 0])) == 1:
        raise InputError("These listings have one brand, and too few without it to set it against.")
    design = design_of(view).beside("brand")
    # Having no brand is the baseline or, where that is rare, a blank that is held equal.
    factors = [f for f in design.factors() if not np.array_equal(f, groups.codes == 0)]
    factors.append((brands == 0) * (not has_baseline) * 1)
    branded = sparse.csr_array((brands[:, None] > 0) * float(has_baseline))
    x = sparse.hstack([branded, dummies(*factors), *design.scaled_numbers()], format="csr")
    keys = {"item": design.items, "brand": brands, "category": view.groups("category").codes}
    codes = combinations(pd.DataFrame(keys))[0]
    counts, first = np.bincount(codes), np.unique(codes, return_index=True)[1]
    average = sparse.diags_array(1 / counts) @ dummies(codes).T.tocsr()
    items = _Items(average @ design.log_price, average @ x, brands[first], first, counts)
    return items, NO_BRAND if has_baseline else AVERAGE_BRAND, design.held_equal


def _overall(items: _Items) -> tuple[pd.DataFrame, float, float, float]:
    """`means` of each brand with its pooled `slope` and `variance`; the noise, its `dof`, and
    the ridge penalty that the pooling amounts to."""
    penalty = _USUAL_PENALTY
    for _ in range(3):
        adjusted = _Adjusted.of(items, items.brands, penalty)
        noise, dof = adjusted.noise()
        table = adjusted.means(items.brands, noise)
        fit, spread = pool_means(table["mean"].to_numpy(), table["error"].to_numpy(), _BRAND_SPREAD)
        used, penalty = penalty, noise / spread**2
        if 1 / 3 < used / penalty < 3:
            break
    variance = fit.errors[:, 0] ** 2 + table["baseline_variance"]
    return table.assign(slope=fit.terms[:, 0], variance=variance), noise, dof, penalty


def _within(cells: pd.DataFrame, brands: pd.DataFrame, wider: pd.DataFrame) -> pd.DataFrame:
    """`means` of brands' categories, drawn towards each brand's own premium.

    `brands` and `wider` have a row for each cell: its brand, and the narrowest group around it.
    """
    gaps, errors = (cells["mean"] - brands["slope"]).to_numpy(), cells["error"].to_numpy()
    fit, spread = pool_means(gaps, errors, _CATEGORY_SPREAD)
    shrinkage = errors**2 / (errors**2 + spread**2)
    variance = fit.errors[:, 0] ** 2 + shrinkage**2 * brands["variance"]
    variance += (1 - shrinkage**2) * cells["baseline_variance"]
    cells = cells.assign(slope=brands["slope"] + fit.terms[:, 0], variance=variance)
    # The same listings get the same answer.
    is_whole = cells["listings"] == wider["listings"]
    cells.loc[is_whole, ["slope", "variance"]] = wider.loc[is_whole, ["slope", "variance"]]
    return cells


@memoized
def brand_premiums(view: View, by_category: bool = True) -> Premiums:
    """Every brand's premium. Rows that cannot tell raise an InputError that says why."""
    view = with_log_prices(view)
    items, baseline, held = _items(view)
    overall, noise, dof, penalty = _overall(items)
    parts, groupings = [overall.assign(category=None)], [items.brands]

    def around(cells: pd.DataFrame, depth: int) -> pd.DataFrame:
        keys = groupings[depth]
        at = pd.Index(keys[parts[depth]["first"]]).get_indexer(keys[cells["first"]])
        return parts[depth].take(at).reset_index(drop=True)

    if by_category and view.has("category"):
        levels = list(map(view.groups, levels_from_leading(view)[:2]))
        for level in levels:
            keys = pd.DataFrame({"brand": items.brands, "in": level.codes[items.first_rows]})
            groupings.append(combinations(keys)[0])
        adjusted = _Adjusted.of(items, groupings[-1], penalty)
        for depth, level in enumerate(levels):
            cells = adjusted.means(groupings[depth + 1], noise)
            cells = _within(cells, around(cells, 0), around(cells, depth))
            parts.append(
                cells.assign(category=level.labels[level.codes[items.first_rows]][cells["first"]])
            )
    table = pd.concat(parts, keys=range(len(parts)), names=["depth"]).reset_index("depth")
    brands = view.groups("brand").labels[items.brands[table["first"]]]
    return Premiums(_with_intervals(table.assign(brand=brands), dof), baseline, held)


def _with_intervals(table: pd.DataFrame, dof: float) -> pd.DataFrame:
    table = table[table["category"] != MISSING].drop_duplicates(["brand", "category"])
    error, is_named = np.sqrt(table["variance"]), table["count"] >= FEWEST_TO_NAME
    comparisons = is_named.groupby(table["depth"] > 0).transform("sum")
    half = margin(error, dof)
    table = table.assign(
        low=table["slope"] - half,
        high=table["slope"] + half,
        clear=is_named & (p_value(table["slope"], error, dof) * comparisons < ALPHA),
        size=table.groupby("brand")["listings"].transform("max"),
    )
    order = ["size", "brand", "depth", "listings", "category"]
    table = table.sort_values(order, ascending=[False, True, True, False, True])
    columns = ["brand", "category", "listings", "slope", "low", "high", "clear", "depth"]
    return table[columns].astype({"brand": "str", "category": "str"}).reset_index(drop=True)
