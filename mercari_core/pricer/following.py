"""Move an estimate towards the sales most like its item: a seller's own, or ones just looked up.

What an estimate misses is partly the item's own worth, which close sales share, and partly the
luck of one sale, which they do not. Both are learnt from how well those sales agree.
"""

from typing import NamedTuple

import numpy as np

from mercari_core.pricer.engine import Numbers

# An 80% range reaches this many standard deviations either way.
REACH = 1.2816
# Before any close sale is seen, luck is this share of the variance, as sure as this many sales say.
LUCK_SHARE, LUCK_SALES = 0.5, 0.8
# A price this many deviations of luck from the rest counts half.
STRAY = 2.8
# The estimate's own vote on which prices are the strays: just under one sale's.
ESTIMATE_VOTE = 0.9
# A wide gap is a surprise about the item where several sales show it, and luck where one does.
SURPRISE = 0.25


class Followed(NamedTuple):
    """For each listing, in log price."""

    shift: Numbers
    deviation: Numbers  # Of the next sale, about the shifted estimate.
    spread: Numbers  # The standard deviation of the sales that count.
    sales: Numbers  # How many count, once closeness, age and strays are weighed.


def follow(gaps: Numbers, weights: Numbers, deviation: Numbers) -> Followed:
    """Weigh each row's close sales against its estimate, which is off by `deviation` as a rule.

    `gaps` are the sales' log prices less their estimates. A weight of 1 is the same item, today.
    """
    usual_luck, worth = LUCK_SHARE * deviation**2, (1 - LUCK_SHARE) * deviation**2
    astray = (gaps - _middle(gaps, weights)[:, None]) / (STRAY * np.sqrt(usual_luck)[:, None])
    weights = weights / (1 + astray**4)
    sales = weights.sum(axis=1)
    gap = (weights * gaps).sum(axis=1) / np.maximum(sales, 1e-9)
    scatter = (weights * (gaps - gap[:, None]) ** 2).sum(axis=1)
    luck = (LUCK_SALES * usual_luck + scatter) / (LUCK_SALES + np.maximum(sales - 1, 0))
    is_shared = np.clip((sales - 1) / 2, 0, 1)
    worth = worth + is_shared * SURPRISE * gap**2
    doubt = luck + (1 - is_shared) * SURPRISE * gap**2
    lead = sales * worth / (sales * worth + doubt)
    spread = np.sqrt(scatter / np.maximum(sales, 1e-9))
    return Followed(lead * gap, np.sqrt(luck + (1 - lead) * worth), spread, sales)


def _middle(gaps: Numbers, weights: Numbers) -> Numbers:
    """Each row's weighted median, with the estimate voting for no gap."""
    gaps = np.column_stack([gaps, np.zeros(len(gaps))])
    weights = np.column_stack([weights, np.minimum(weights.max(axis=1), 1) * ESTIMATE_VOTE])
    order = np.argsort(gaps, axis=1)
    running = np.take_along_axis(weights, order, 1).cumsum(axis=1)
    middle = (running < running[:, -1:] / 2).sum(axis=1, keepdims=True)
    return np.take_along_axis(gaps, np.take_along_axis(order, middle, 1), 1)[:, 0]
