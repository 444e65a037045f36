"""What the market's model makes of each listing: its price and its category."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mercari_core.analysis.view import MISSING, Groups, View, derived
from mercari_core.listings import Listings
from mercari_core.stats.group_moments import Floats

# Neither the price nor the date, so that the estimate cannot drift with them.
_READ = ("title", "description", "brand", "category", "condition")


@dataclass(frozen=True)
class MarketEstimates:
    """For each row, the log of the market's estimate and the category that it would sell in."""

    log_estimate: Floats
    paths: np.ndarray

    @classmethod
    def of(cls, view: View) -> "MarketEstimates":
        from mercari_core.markets.in_use import market_model, uses_thorough
        from mercari_core.pricer.cache import cached_model

        # A thorough model would take minutes over a large file.
        market = cached_model() if uses_thorough() else market_model()
        size = len(view.listings)
        known = derived(
            view.listings,
            ("market estimates", market.sales.key),
            lambda: cls(np.full(size, np.nan), np.full(size, None, dtype=object)),
        )
        new = view.where(np.isnan(known.log_estimate[view.rows]))
        if len(new):
            frame = pd.DataFrame({name: new.column(name) for name in _READ})
            answers = list(map(market.appraise, Listings(frame.fillna({"title": ""})).chunks()))
            paths = pd.concat(each.match.listings.column("category") for each in answers)
            known.paths[new.rows] = paths.to_numpy(object, na_value=None)
            known.log_estimate[new.rows] = np.log1p(
                np.concatenate([each.estimate for each in answers])
            )
        return cls(known.log_estimate[view.rows], known.paths[view.rows])

    def categories(self, depth: int) -> Groups:
        """The rows grouped by the first levels of their inferred category."""
        cut = pd.Series(self.paths, dtype="str").str.split("/").str[:depth].str.join("/")
        codes, labels = cut.factorize(sort=True)
        return Groups((codes + 1).astype(np.int32), np.array([MISSING, *labels], dtype=object))
