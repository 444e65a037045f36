"""What condition and shipping do to log price: raw, and between listings that otherwise match."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mercari_core.analysis.inference import margin
from mercari_core.analysis.view import View, derived
from mercari_core.listings import Listings
from mercari_core.stats.group_moments import (
    SLOPES,
    cell_table,
    combinations,
    deviations,
    set_means,
)

LIKE_FOR_LIKE = {
    "condition": ("category", "brand", "shipping"),
    "shipping": ("category", "brand", "condition"),
}


def _all_cells(listings: Listings) -> tuple[np.ndarray, pd.DataFrame]:
    whole = View.of(listings)
    keys = {name: whole.groups(name).codes for name in ("category", "brand")}
    rows, cells = combinations(pd.DataFrame(keys | {name: whole.column(name) for name in SLOPES}))
    top = np.zeros(len(cells), dtype=np.int32)
    top[rows] = whole.groups("category_1").codes
    return rows, cells.assign(top=top)


def price_cells(view: View) -> pd.DataFrame:
    """Moments of log price for each category, brand, condition and shipping.

    `top`, `category` and `brand` are positions in the labels of `view.groups`.
    """
    priced = view.priced()
    rows, keys = derived(view.listings, "price cells", lambda: _all_cells(view.listings))
    return cell_table(rows[priced.rows], keys, priced.log_price)


def matched_on(view: View, term: str) -> list[str]:
    """The columns that a like-for-like comparison of this term can hold equal."""
    whole = View.of(view.listings)
    return [
        name for name in LIKE_FOR_LIKE[term] if view.has(name) and np.ptp(whole.groups(name).codes)
    ]


def slopes(
    cells: pd.DataFrame, term: str, same: Sequence[str] = (), *, by_top: bool = False
) -> pd.DataFrame:
    """The change in log price per step of `term`, among listings equal in the columns `same`.

    This is least squares with a dummy for each matched set. There is one row, or one for each
    top category, with `slope`, its 95% interval (`low`, `high`) and the `listings` in sets where
    the term varies; a row with nothing to compare is left out.
    """
    cells = cells[cells[term].notna()]
    groups = cells["top"].to_numpy() if by_top else np.zeros(len(cells), dtype=np.intp)
    sets, _ = combinations(cells[[*same, *["top"] * by_top]])
    x, y = deviations(cells, term, sets), deviations(cells, "mean", sets)
    informative = np.bincount(sets, np.abs(x))[sets] > 1e-9
    count = cells["count"].to_numpy() * informative

    def total(values: np.ndarray) -> np.ndarray:
        return np.bincount(groups, values)

    with np.errstate(divide="ignore", invalid="ignore"):
        listings, spread = total(count), total(count * x**2)
        slope = total(count * x * y) / spread
        residual = np.nan_to_num(y - slope[groups] * x)
        squares = cells["squares"].to_numpy() * informative + count * residual**2
        freedom = (
            listings - total(count / np.maximum(np.bincount(sets, count), 1)[sets]).round() - 1
        )
        # Robust errors suit unequal variances but run too small on few listings: take the larger.
        robust = total(x**2 * squares) / spread**2 * listings / freedom
        half = margin(np.sqrt(np.maximum(robust, total(squares) / freedom / spread)), freedom)
    table = pd.DataFrame(
        {"slope": slope, "low": slope - half, "high": slope + half, "listings": listings}
    )
    return table[freedom > 0].astype({"listings": int})


@dataclass(frozen=True)
class Mix:
    """Two categories that make worn goods look dear when they are compared with each other."""

    newer: str
    newer_price: float
    worn: str
    worn_price: float


def misleading_mix(view: View, cells: pd.DataFrame, top: int) -> Mix | None:
    """The cheap, mostly new category and the dear, mostly used one that lift a raw slope most."""
    cells = cells[(cells["top"] == top) & cells["condition"].notna()]
    sets = cells["category"].to_numpy()
    count = np.bincount(sets, cells["count"])
    price, wear = (set_means(cells, name, sets) for name in ("mean", "condition"))
    dearer, more_worn = (values - np.average(values, weights=count) for values in (price, wear))
    lift = count * dearer * more_worn
    newer, worn = (np.where(side * more_worn > 0, lift, 0) for side in (-1, 1))
    if min(newer.max(), worn.max()) <= 0:
        return None
    labels, first, second = view.groups("category").labels, newer.argmax(), worn.argmax()
    return Mix(labels[first], np.expm1(price[first]), labels[second], np.expm1(price[second]))
