"""How complete and how clean the listings are."""

import numpy as np
import pandas as pd
import polars as pl
from numpy.typing import NDArray

from mercari_core.analysis.view import View, column_title, derived

# An id or a date differs even between two copies of one listing.
_CONTENT = ["title", "description", "brand", "category", "condition", "shipping", "price"]
MOSTLY_MISSING = 0.3
TUKEY_FENCE = 1.5


def _fingerprints(view: View, name: str) -> pl.Series:
    """A hash of each value, so that a change of filter reads no text again."""
    column = view.listings.frame[name]
    hashes = derived(view.listings, ("hash", name), lambda: pl.Series(column).hash())
    return hashes.gather(view.rows).alias(name)


def column_profile(view: View) -> pd.DataFrame:
    """By column: how many values are `missing`, their `share`, and the `distinct` others."""
    rows = {}
    for name in view.listings.frame:
        filled = view.filled(name)
        missing = len(view) - int(filled.sum())
        distinct = _fingerprints(view, name).filter(filled).n_unique()
        rows[column_title(name)] = (missing, missing / len(view), distinct)
    return pd.DataFrame(rows.values(), index=list(rows), columns=["missing", "share", "distinct"])


def is_repeat(view: View) -> NDArray[np.bool_]:
    """Which rows say the same as an earlier one, at the same price."""
    content = [_fingerprints(view, name) for name in _CONTENT if name in view.listings.frame]
    return ~pl.DataFrame(content).hash_rows().is_first_distinct().to_numpy()


def alerts(view: View) -> pd.DataFrame:
    """What an analyst should know before trusting the figures: `alert`, `rows` and `detail`."""
    found = [
        ("Skipped rows", count, f"Not read from the file: {reason}")
        for reason, count in view.listings.skipped.items()
    ]
    zeros = int((view.price == 0).sum())
    found.append(("Zero prices", zeros, "Left out of the price index and the joint model"))
    repeats = int(is_repeat(view).sum())
    found.append(("Duplicates", repeats, "Same text, labels and price; may be repeat sales"))
    if view.has("price"):
        logs = view.priced().log_price
        lower, upper = np.quantile(logs, [0.25, 0.75])
        reach = TUKEY_FENCE * (upper - lower)
        for side, fence, beyond in [
            ("Over", upper + reach, logs > upper + reach),
            ("Under", lower - reach, logs < lower - reach),
        ]:
            limit = view.money(float(np.expm1(fence)))
            found.append(("Price outliers", int(beyond.sum()), f"{side} {limit}"))
    for name in view.listings.frame:
        missing = len(view) - int(view.filled(name).sum())
        if missing >= MOSTLY_MISSING * len(view):
            detail = f"{column_title(name)}, in {missing / len(view):.1%} of listings"
            found.append(("Often missing", missing, detail))
    return pd.DataFrame([row for row in found if row[1]], columns=["alert", "rows", "detail"])


def value_overlap(view: View, other: View) -> pd.DataFrame:
    """By column of labels or text: distinct values `here`, `there` and `shared`, and the share
    of the other table's filled rows whose value is `seen` here."""
    rows = {}
    for name, dtype in view.listings.frame.dtypes.items():
        if dtype == "str" and view.has(name) and other.has(name):
            here = _fingerprints(view, name).filter(view.filled(name)).unique()
            there = _fingerprints(other, name).filter(other.filled(name))
            seen = there.filter(there.is_in(here.implode()))
            counts = len(here), there.n_unique(), seen.n_unique()
            rows[column_title(name)] = (*counts, len(seen) / len(there))
    return pd.DataFrame(rows.values(), list(rows), ["here", "there", "shared", "seen"])
