"""Ways to cut the test rows into groups, each level as its rows' positions."""

from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mercari_core.listings import CATEGORY_LEVELS, CONDITIONS, Listings, Target
from mercari_core.money import money

OTHERS = "All others"
# An error from fewer rows than this is mostly noise, and is never a headline.
FEWEST_FOR_HEADLINE = 10
IN_OWN_ORDER = ("condition", "price band", "month")
_OPTIONAL_FIELDS = ("description", "brand", "category", "condition", "price", "date")

Levels = dict[str, NDArray[np.intp]]


def segments(test: Listings) -> dict[str, Levels]:
    """The groups of each way to cut these rows. Only a month or OTHERS is small."""
    condition, months = test.column("condition"), test.column("date").dt.to_period("M")
    found = {
        "category": categories(test),
        "brand": _labelled(test.column("brand")),
        "condition": _large({name: condition == code for code, name in CONDITIONS.items()}),
        "price band": fifths(test.column("price"), Target.PRICE, test.currency),
        "month": {str(month): rows for month, rows in sorted(_positions(months).items())},
        "missing fields": _missing(test),
    }
    for name in test.extras_of("category"):
        found.setdefault(name, _labelled(test.column(name)))
    return {way: levels for way, levels in found.items() if levels}


def categories(test: Listings) -> Levels:
    """The categories, at the first depth that tells rows apart."""
    depths = (_labelled(test.category_path(depth + 1)) for depth in range(CATEGORY_LEVELS))
    return max(depths, key=lambda found: min(len(found.keys() - {OTHERS}), 2))


def fifths(values: pd.Series, unit: Target, currency: str | None) -> Levels:
    """Up to five bands of about equal size, cut at the round figures that name them."""

    def named(value: float) -> str:
        return money(value, currency) if unit is Target.PRICE else f"{value:.0%}"

    quantiles = values.quantile([0.2, 0.4, 0.6, 0.8]).dropna()
    cuts = quantiles.round(0 if unit is Target.PRICE else 2).unique().tolist()
    if not cuts:
        return {}
    bands = {f"Under {named(cuts[0])}": values < cuts[0]}
    for low, high in pairwise(cuts):
        bands[f"{named(low)} to {named(high)}"] = values.between(low, high, inclusive="left")
    return _large(bands | {f"{named(cuts[-1])} and over": values >= cuts[-1]})


def _large(masks: dict[str, pd.Series]) -> Levels:
    return {
        n: np.flatnonzero(mask) for n, mask in masks.items() if mask.sum() >= FEWEST_FOR_HEADLINE
    }


def _positions(labels: pd.Series) -> dict[Any, NDArray[np.intp]]:
    codes, names = labels.factorize()
    groups = pd.Series(codes).groupby(codes).indices
    return {names[code]: rows for code, rows in groups.items() if code >= 0}


def _labelled(labels: pd.Series) -> Levels:
    """Every label with enough rows, commonest first, and the other rows together."""
    groups = sorted(_positions(labels).items(), key=lambda group: -len(group[1]))
    large = {str(n): rows for n, rows in groups if len(rows) >= FEWEST_FOR_HEADLINE and n != OTHERS}
    if not large:
        return {}
    rest = np.setdiff1d(np.arange(len(labels)), np.concatenate(list(large.values())))
    return large | ({OTHERS: rest} if len(rest) else {})


def _missing(test: Listings) -> Levels:
    missing = {f"No {name}": test.frame[name].isna() for name in _OPTIONAL_FIELDS if test.has(name)}
    if test.has("photo_missing"):
        missing["No photo"] = test.frame["photo_missing"] == 1
    if not _large(missing):
        return {}
    return _large(missing | {"Nothing missing": ~pd.DataFrame(missing).any(axis=1)})
