"""Ways to cut the test rows into groups, each level as a mask."""

from itertools import pairwise

import pandas as pd

from mercari_core.listings import CATEGORY_LEVELS, CONDITIONS, Listings, Target
from mercari_core.money import money

SHOWN_LEVELS = 12
# An error from fewer rows than this is mostly luck, and is never a headline.
FEWEST_FOR_HEADLINE = 10
WAYS = ("category", "brand", "condition", "price band", "month", "missing fields")
IN_OWN_ORDER = ("condition", "price band", "month")
_OPTIONAL_FIELDS = ("description", "brand", "category", "condition", "price", "date")

Levels = dict[str, pd.Series]


def segments(test: Listings) -> dict[str, Levels]:
    """The levels of each of `WAYS` that these rows have. Only a month may be a small one."""
    condition, months = test.column("condition"), test.column("date").dt.to_period("M")
    found = {
        "category": categories(test),
        "brand": _commonest(test.column("brand")),
        "condition": {name: condition == code for code, name in CONDITIONS.items()},
        "price band": fifths(test.column("price"), Target.PRICE, test.currency),
        "month": {str(month): months == month for month in sorted(months.dropna().unique())},
        "missing fields": _missing(test),
    }
    kept = {way: found[way] if way == "month" else _large(found[way]) for way in WAYS}
    return {way: levels for way, levels in kept.items() if levels}


def categories(test: Listings) -> Levels:
    """The commonest categories, at the first depth that tells rows apart."""
    paths = (test.category_path(depth) for depth in range(1, CATEGORY_LEVELS + 1))
    return max((_large(_commonest(path)) for path in paths), key=lambda found: min(len(found), 2))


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


def _large(levels: Levels) -> Levels:
    return {name: mask for name, mask in levels.items() if mask.sum() >= FEWEST_FOR_HEADLINE}


def _commonest(labels: pd.Series) -> Levels:
    return {str(level): labels == level for level in labels.value_counts().index[:SHOWN_LEVELS]}


def _missing(test: Listings) -> Levels:
    missing = {f"No {name}": test.frame[name].isna() for name in _OPTIONAL_FIELDS if test.has(name)}
    if test.has("photo_missing"):
        missing["No photo"] = test.frame["photo_missing"] == 1
    if not _large(missing):
        return {}
    return missing | {"Nothing missing": ~pd.DataFrame(missing).any(axis=1)}
