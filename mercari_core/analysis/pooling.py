"""The hierarchical model on the listings in view, raw and like for like."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mercari_core.analysis.effects import price_cells
from mercari_core.analysis.inference import margin, p_value
from mercari_core.analysis.view import View
from mercari_core.listings import CONDITIONS, SHIPPING
from mercari_core.stats.group_moments import GroupSums, combinations
from mercari_core.stats.hierarchical import TERMS, centres, fit_pooled
from mercari_core.stats.hierarchical_bayes import Draws

RAW, MATCHED = 0, 1  # Positions in `Pooling.evidence`, and so in a Bayesian fit of it.


@dataclass(frozen=True)
class Pooling:
    """What the model needs of a view. Groups are top categories, the largest first."""

    labels: pd.Index
    # Raw, then with listings compared only within their full category and brand.
    evidence: tuple[GroupSums, GroupSums]
    centres: np.ndarray

    @classmethod
    def of(cls, view: View) -> Pooling:
        cells = price_cells(view)
        sizes = np.bincount(cells["top"], cells["count"])
        tops = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
        groups = pd.Index(tops).get_indexer(cells["top"])
        items, _ = combinations(cells[["category", "brand"]])
        return cls(
            pd.Index(view.groups("category_1").labels[tops]),
            (GroupSums.of(cells, groups, groups), GroupSums.of(cells, groups, items)),
            centres(cells, groups)[:-1],
        )

    def can_estimate(self, term: str, comparison: int) -> bool:
        """Whether any listings that are compared differ in this term."""
        return bool(self.evidence[comparison].varies[:, TERMS.index(term)].any())

    def estimates(self, comparison: int) -> dict[str, pd.DataFrame]:
        """For each term that can be estimated, each group's `slope`, 95% interval and `p`."""
        evidence = self.evidence[comparison]
        fit = fit_pooled(evidence)
        freedom = max(evidence.freedom.sum() - evidence.varies.sum(), 1)
        return {
            term: pd.DataFrame(
                {
                    "slope": value,
                    "low": value - margin(error, freedom),
                    "high": value + margin(error, freedom),
                    "p": p_value(value, error, freedom),
                },
                self.labels,
            )
            for term, value, error in zip(TERMS, fit.terms.T, fit.errors.T, strict=True)
            if self.can_estimate(term, comparison)
        }

    def predictive_ranges(self, draws: Draws, groups: int) -> pd.DataFrame:
        """Where 80% of single prices fall, noise included, for the first `groups` groups.

        There is a row for each group and each condition and shipping that the model can tell apart.
        """
        from scipy.special import ndtri

        choices = [
            list(words) if self.can_estimate(term, RAW) else [np.nan]
            for term, words in (("condition", CONDITIONS), ("shipping", SHIPPING))
        ]
        table = pd.MultiIndex.from_product(
            [range(len(self.labels[:groups])), *choices], names=["group", *TERMS[1:]]
        ).to_frame(index=False)
        group = table.pop("group").to_numpy()
        terms = draws.terms[:, RAW, group]
        steps = np.nan_to_num(table.to_numpy(np.float64) - self.centres[group])
        lines = terms[..., 0] + (terms[..., 1:] * steps).sum(axis=-1)
        # Evenly spread noises, or the ends of the range would wander by several per cent.
        shares = (np.random.default_rng(0).permutation(2 * len(lines)) + 0.5) / (2 * len(lines))
        noises = ndtri(shares).reshape(2, -1, 1)
        prices = lines + noises * draws.noise[:, RAW, group]
        low, middle, high = np.exp(np.quantile(prices, [0.1, 0.5, 0.9], axis=(0, 1)).clip(max=40))
        return table.assign(low=low, middle=middle, high=high).set_axis(self.labels[group])
