"""Join a seller's own sales to the market model, and check which of the two to trust."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from mercari_core.errors import InputError
from mercari_core.listings import BUNDLE, OFFER, Listings, Target
from mercari_core.postage import buyer_pays_unless_said, item_prices
from mercari_core.pricer.model import MIN_ROWS, PriceModel
from mercari_core.runtime.progress import Progress, silent
from mercari_core.stats.metrics import error
from mercari_core.stats.splits import Split, by_date, duplicate_groups, holdout, k_fold

MARKET, OWN, BOTH = "Market only", "My sales only", "Market and my sales"
CHECK_SHARE = 0.25
# With fewer listings than this, a quarter is too few to check on, so each takes a turn.
MIN_FOR_ONE_SPLIT = 100


@dataclass(frozen=True)
class Choice:
    """Each candidate's error on sales it did not learn from, and how they were set aside."""

    errors: pd.DataFrame  # By candidate: `rmsle`, `median_error`, and `single_rmsle` with bundles.
    method: str

    @property
    def best(self) -> str:
        """The candidate with the least error."""
        return str(self.errors["rmsle"].idxmin())


def fit_candidate(
    name: str, sales: Listings, market: PriceModel | None, progress: Progress = silent
) -> PriceModel:
    """One of the three candidates, fitted on all these sales."""
    if name == OWN or market is None:
        return PriceModel().fit(sales, progress)
    if name == MARKET:
        return market
    in_currency = sales if sales.currency else replace(sales, currency=market.sales.currency)
    return PriceModel(market=market).fit(in_currency, progress)


def choose(sales: Listings, market: PriceModel, progress: Progress = silent) -> Choice:
    """Score the candidates. The market alone is one only where the sales are in its currency."""
    if sales.target is not Target.PRICE:
        raise InputError("The market model knows prices, not the chance of a deal.")
    is_comparable = sales.currency in (None, market.sales.currency)
    names = [MARKET, OWN, BOTH] if is_comparable else [OWN, BOTH]
    splits, method = _splits(sales)
    tested = sales.take(np.concatenate([split.test for split in splits]))
    is_single = tested.column(BUNDLE).to_numpy() != 1
    actual, rows = tested.frame["price"].to_numpy(), {}
    for number, name in enumerate(names):
        progress(number / len(names), f"Checking: {name.lower()}")
        known, as_new = [], []
        for split in splits:
            model, test = (
                fit_candidate(name, sales.take(split.train), market),
                sales.take(split.test),
            )
            known.append(_estimates(model, test))
            if not is_single.all():
                as_new.append(_estimates(model, test.without(BUNDLE, OFFER)))
        estimates = np.concatenate(known)
        rows[name] = {
            "rmsle": error(actual, estimates),
            "median_error": np.median(abs(estimates - actual)),
        }
        if as_new and is_single.any():
            rows[name]["single_rmsle"] = error(actual[is_single], np.concatenate(as_new)[is_single])
    return Choice(pd.DataFrame.from_dict(rows, orient="index"), method)


def _estimates(model: PriceModel, test: Listings) -> np.ndarray:
    if model.sales.includes_postage and not test.includes_postage:
        asked = buyer_pays_unless_said(test)
        return item_prices(model.sales, model.predict(asked), of=asked)
    return model.predict(test)


def _splits(sales: Listings) -> tuple[list[Split], str]:
    groups = duplicate_groups(sales)
    distinct = groups.max() + 1
    if distinct < MIN_FOR_ONE_SPLIT:
        if distinct * 3 // 4 < MIN_ROWS:
            raise InputError(
                f"Checking needs at least 7 different sales, and there are {distinct}."
            )
        return k_fold(sales, 4), f"each quarter of the {len(sales):,} sales, learning from the rest"
    if sales.column("date").nunique() >= 4:
        split = by_date(sales, CHECK_SHARE, keep_repeats=True)
        if len(np.unique(groups[split.train])) >= MIN_ROWS:
            return [split], f"the latest {len(split.test):,} sales, learning from the earlier ones"
    split = holdout(sales, CHECK_SHARE)
    return [split], f"{len(split.test):,} sales set aside at random"
