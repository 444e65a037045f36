"""How a model reads titles as people type them, on test rows."""

import pandas as pd

from benchmarks.measure import report
from mercari_core.listings import Listings
from mercari_core.pricer.model import PriceModel

SMALL_MOVE = 0.1


def report_typed_titles(model: PriceModel, test: Listings) -> None:
    """The inferred category, and the effect of ways of typing."""
    bare = test.without("description", "brand", "category")
    inferred = pd.concat([model.appraise(c).match.listings.frame for c in bare.chunks()])
    is_right = inferred["category"].to_numpy() == test.column("category").to_numpy()
    report("Title alone: category right", f"{is_right.mean():.1%}")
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
