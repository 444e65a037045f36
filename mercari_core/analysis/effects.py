"""What condition and shipping do to log price: raw, and with other things equal."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from mercari_core.analysis.design import ESTIMATES, Design
from mercari_core.analysis.inference import item_codes
from mercari_core.analysis.joint_model import joint_sample
from mercari_core.analysis.view import View, derived
from mercari_core.listings import Listings
from mercari_core.stats.group_moments import SLOPES, cell_table, combinations, set_means


@dataclass(frozen=True)
class Slopes:
    """The change in log price per step of a column, each as one row of ESTIMATES or none."""

    raw: pd.DataFrame
    like_for_like: pd.DataFrame
    held: list[str]  # What like for like holds equal.

    @classmethod
    def of(cls, view: View, term: str) -> Slopes:
        """Like for like is the joint model's own regression, so the two always agree."""
        nothing = pd.DataFrame(columns=ESTIMATES, dtype=float)
        if not (view.price > 0).any():
            return cls(nothing, nothing, [])
        sample = joint_sample(view)
        design = Design.of(sample)
        if term not in design.labels:
            return cls(nothing, nothing, [])
        steps = np.nan_to_num(sample.column(term).to_numpy(np.float64))[:, None]
        others, tries = design.beside(term), len(design.names)
        held = others.names + ["date"] * (design.periods is not None)
        is_blank = (~sample.filled(term)).astype(np.int8)
        bare = replace(design, labels={}, numbers={}, blanks=[is_blank], periods=None)
        matched = others.estimates(steps, tries) if held else nothing
        return cls(bare.estimates(steps, tries), matched, held)


def _all_cells(listings: Listings) -> tuple[np.ndarray, pd.DataFrame]:
    whole = View.of(listings)
    keys = {name: whole.groups(name).codes for name in ("category", "brand")}
    rows, cells = combinations(pd.DataFrame(keys | {name: whole.column(name) for name in SLOPES}))
    top = np.zeros(len(cells), dtype=np.int32)
    top[rows] = whole.groups("category_1").codes
    return rows, cells.assign(top=top)


def price_cells(view: View) -> pd.DataFrame:
    """Moments of log price for each category, brand, condition and shipping.

    `top`, `category` and `brand` are positions in the labels of `view.groups`. The sales of one
    item in one cell count once, at their mean.
    """
    priced = view.where(view.price > 0)
    rows, keys = derived(view.listings, "price cells", lambda: _all_cells(view.listings))
    cells = rows[priced.rows]
    sales, distinct = combinations(pd.DataFrame({"item": item_codes(priced), "cell": cells}))
    means = np.bincount(sales, np.log(priced.price)) / np.bincount(sales)
    return cell_table(distinct["cell"].to_numpy(), keys, means)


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
    return Mix(labels[first], np.exp(price[first]), labels[second], np.exp(price[second]))
