"""Make a market from asking prices and a few purchases, and try it against the sample's model."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from mercari_core.data.merrec import Items
from mercari_core.errors import InputError
from mercari_core.listings import Listings
from mercari_core.money import money
from mercari_core.pricer.engine import MIN_ROWS_TO_CALIBRATE
from mercari_core.pricer.model import PriceModel
from mercari_core.selling.today.pricing import price_listings
from mercari_core.selling.today.terms import Terms
from mercari_core.stats.metrics import bootstrap_errors, coverage, residuals, scores
from mercari_core.stats.splits import duplicate_groups, holdout

MIN_PURCHASES = 2 * MIN_ROWS_TO_CALIBRATE
# A win is a lower error in this share of resamples of the purchases.
CONFIDENCE = 0.95
# A purchase with this few identical listings may be one item relisted. More make it a product.
MOST_RELISTINGS = 3


class ItemSplit(NamedTuple):
    """What a model learns from, what sets its level and range, and what scores it."""

    asking: Listings
    calibration: Listings
    test: Listings


@dataclass(frozen=True)
class MarketScore:
    """One model on the purchases kept aside."""

    name: str
    rmsle: float
    median_error: float
    coverage: float


@dataclass(frozen=True)
class Verdict:
    """How a new market did against the sample's model."""

    new: MarketScore
    sample: MarketScore
    lead: float  # The share of resamples in which the new market had the lower error.
    asking_rows: int
    levelling_rows: int
    test_rows: int
    shards: int

    @property
    def wins(self) -> bool:
        """Whether the new market is better by more than chance."""
        return self.lead >= CONFIDENCE

    @property
    def finding(self) -> str:
        """Who won, in a sentence."""
        purchases = f"{self.test_rows:,} purchases that neither had seen"
        if self.wins:
            return f"{self.new.name} came closer than {self.sample.name} on {purchases}."
        if self.new.rmsle < self.sample.rmsle:
            return (
                f"{self.new.name} came a little closer on {purchases}, but that could be chance. "
                "More shards would tell."
            )
        return f"{self.new.name} did no better than {self.sample.name} on {purchases}."

    @property
    def method(self) -> str:
        """What the new market was made from, in a sentence."""
        return (
            f"It learnt from {self.asking_rows:,} asking prices, and {self.levelling_rows:,} other "
            "purchases set its level and range."
        )

    @property
    def table(self) -> pd.DataFrame:
        """Both scores, for people."""
        return pd.DataFrame(
            {
                "Market": score.name,
                "Typically off by": money(score.median_error, "USD", cents=True),
                "Inside its range": f"{score.coverage:.0%}",
                "Error score": f"{score.rmsle:.3f}",
            }
            for score in (self.new, self.sample)
        )

    def to_json(self) -> str:
        """This verdict as text."""
        return json.dumps(asdict(self), indent=2)

    @classmethod
    def from_json(cls, text: str) -> Verdict:
        """The verdict that `to_json` wrote."""
        values = json.loads(text)
        return cls(**values | {side: MarketScore(**values[side]) for side in ("new", "sample")})


def split_items(items: Items) -> ItemSplit:
    """Halve the purchases, and keep them and their likely relistings out of what is learnt."""
    asking, purchases = items
    both = Listings(pd.concat([purchases.frame, asking.frame]))
    bought, asked = np.split(duplicate_groups(both), [len(purchases)])
    if (distinct := len(np.unique(bought))) < MIN_PURCHASES:
        raise InputError(
            f"These shards hold {distinct} different purchases, and setting and checking a market "
            f"takes {MIN_PURCHASES}; fetch more shards."
        )
    is_relisting = np.isin(asked, bought) & (np.bincount(asked)[asked] <= MOST_RELISTINGS)
    calibration, test = map(purchases.take, holdout(purchases, 0.5))
    return ItemSplit(asking.take(~is_relisting), calibration, test)


def quoted_prices(model: PriceModel, purchases: Listings) -> pd.DataFrame:
    """The `estimate`, `low` and `high` that the model stands by for these purchases.

    A model of another period gives its list prices, which allow for the years between.
    """
    asked = purchases.without("price")
    if model.sales.period == purchases.period and not model.sales.includes_postage:
        return model.predict_range(asked)
    table = pd.concat(
        [price_listings(model, chunk, Terms()).table for chunk in asked.chunks()], ignore_index=True
    )
    listed = {"estimate": "list_at", "low": "list_low", "high": "list_high"}
    return pd.DataFrame({name: table[today].fillna(table[name]) for name, today in listed.items()})


def judge(new: PriceModel, sample: PriceModel, rows: ItemSplit, shards: int) -> Verdict:
    """Score both models on the purchases kept aside."""
    paid = rows.test.frame["price"].to_numpy()
    found, misses = [], []
    for model in (new, sample):
        said = quoted_prices(model, rows.test)
        errors = scores(paid, said["estimate"])
        name = f"{model.sales.name} ({model.sales.period})"
        inside = coverage(paid, said["low"], said["high"])
        found.append(MarketScore(name, errors["rmsle"], errors["median_error"], inside))
        misses.append(residuals(paid, said["estimate"]))
    resampled = bootstrap_errors(pd.DataFrame(misses).T, duplicate_groups(rows.test))
    lead = float((resampled[0] < resampled[1]).mean())
    sizes = len(rows.asking), len(rows.calibration), len(paid)
    return Verdict(found[0], found[1], lead, *sizes, shards)
