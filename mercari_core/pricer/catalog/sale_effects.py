"""What selling in a bundle or by offer adds to an estimate from the catalog, in log price."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from mercari_core.listings import BUNDLE, OFFER, Listings
from mercari_core.pricer.engine import Numbers

RIDGE_PENALTY = 3.0


@dataclass
class SaleEffects:
    """A slope for each flag, measured from the flag's training mean."""

    means: dict[str, float]
    slopes: dict[str, float]

    @classmethod
    def fit(cls, listings: Listings, residuals: Numbers) -> SaleEffects:
        """Cheap things are the ones that get bundled, so only residuals show what a bundle does."""
        flags = listings.frame[list(filter(listings.has, (BUNDLE, OFFER)))].fillna(0).astype(float)
        centred = (flags - flags.mean()).to_numpy()
        penalty = RIDGE_PENALTY * np.eye(centred.shape[1])
        slopes = np.linalg.solve(centred.T @ centred + penalty, centred.T @ residuals)
        return cls(flags.mean().to_dict(), dict(zip(flags, slopes.tolist(), strict=True)))

    def apply(self, listings: Listings) -> Numbers:
        """A new item is a single sale, as likely to go by offer as any."""
        effects = np.zeros(len(listings))
        for name, slope in self.slopes.items():
            unknown = self.means[name] if name == OFFER else 0
            flag = listings.column(name).fillna(unknown).to_numpy(float)
            effects += slope * (flag - self.means[name])
        return effects
