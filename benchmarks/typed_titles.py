"""How a model reads titles as people type them, on test rows."""

import numpy as np
import pandas as pd

from benchmarks.measure import report
from mercari_core.listings import Listings
from mercari_core.pricer.model import PriceModel
from mercari_core.pricer.past.close_sales import (
    AGREEMENT,
    CLOSE_IF_GUESSED,
    CLOSE_LIKENESS,
    closest_sales,
)

SMALL_MOVE = 0.1


def report_typed_titles(model: PriceModel, test: Listings) -> None:
    """The inferred category, the place among close sales, and the effect of ways of typing."""
    bare = test.without("description", "brand", "category")
    inferred = pd.concat([model.appraise(c).match.listings.frame for c in bare.chunks()])
    is_right = inferred["category"].to_numpy() == test.column("category").to_numpy()
    report("Title alone: category right", f"{is_right.mean():.1%}")
    _among_close_sales("Title alone, no condition", model, bare.without("condition"))
    _among_close_sales("Title and category", model, test.without("description", "brand"))
    _among_close_sales("Whole listing", model, test)
    for name, given in {"Title alone": bare, "Whole listing": test}.items():
        titles, estimates = given.column("title"), model.predict(given)
        for change, typed in _retyped(titles).items():
            moves = abs(model.predict(given.assign(title=typed)) / estimates - 1)[typed != titles]
            report(f"{name}: moved under 10% by {change}", f"{(moves < SMALL_MOVE).mean():.1%}")


def _retyped(titles: pd.Series) -> dict[str, pd.Series]:
    singular = titles.str.replace(r"([a-z]{2}[^s\W])s$", r"\1", regex=True)
    plural = titles.str.replace(r"([a-z]{2}[^shxy\W])$", r"\1s", regex=True)
    return {
        "singular or plural": singular.where(singular != titles, plural),
        "an emoji": titles + " 🔥",
        "punctuation": titles.str.replace(" ", ", ", n=1) + "!",
    }


def _among_close_sales(name: str, model: PriceModel, given: Listings) -> None:
    parts = []
    for appraisal in map(model.appraise, given.chunks()):
        rows, near = closest_sales(appraisal.match)
        prices = np.sort(model.sales.column("price").to_numpy()[near.positions], axis=1)
        estimates = appraisal.estimate[rows].round(2)
        is_outside = (estimates < prices[:, 0]) | (estimates > prices[:, -1])
        agree = prices[:, -2] + 1 <= AGREEMENT * (prices[:, 1] + 1)
        parts.append((near.likeness.min(axis=1)[agree], is_outside[agree]))
    likeness, is_outside = map(np.concatenate, zip(*parts, strict=True))
    for least in (CLOSE_IF_GUESSED, CLOSE_LIKENESS):
        close = is_outside[likeness >= least]
        report(
            f"{name}: outside five agreeing sales {least} alike",
            f"{close.mean():.1%} of {len(close):,}",
        )
