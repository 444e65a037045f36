"""The straight line that is taken out before anything else is learnt.

For most data it is just the mean. For a seller's history it also holds the effect of selling in a
bundle or by offer.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from mercari_core.listings import BUNDLE, OFFER, Listings
from mercari_core.pricer.engine import Numbers

RIDGE_PENALTY = 3.0


@dataclass
class Trend:
    """A level plus a slope for each term, measured from the term's training mean."""

    level: float
    means: dict[str, float]
    slopes: dict[str, float]

    @classmethod
    def fit(cls, listings: Listings, residuals: Numbers | None = None) -> Trend:
        """Fit to the training rows' target, or to a model's residuals on them."""
        target = listings.learning_target() if residuals is None else residuals
        terms = {
            n: listings.column(n).fillna(0).to_numpy(float)
            for n in (BUNDLE, OFFER)
            if listings.has(n)
        }
        means = {name: float(values.mean()) for name, values in terms.items()}
        centred = np.reshape(
            [terms[name] - means[name] for name in terms], (len(terms), len(target))
        )
        slopes = np.linalg.solve(
            centred @ centred.T + RIDGE_PENALTY * np.eye(len(terms)),
            centred @ (target - target.mean()),
        )
        return cls(float(target.mean()), means, dict(zip(terms, slopes.tolist(), strict=True)))

    def apply(self, listings: Listings) -> Numbers:
        """The line's value. A new item is a single sale, as likely to go by offer as any."""
        values = np.full(len(listings), self.level)
        for name, slope in self.slopes.items():
            unknown = self.means[name] if name == OFFER else 0
            term = listings.column(name).fillna(unknown).to_numpy(float)
            values += slope * (term - self.means[name])
        return values
