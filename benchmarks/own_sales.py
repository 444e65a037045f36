"""A seller's earlier sales, over the market, price their later ones."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.inputs import Inputs
from benchmarks.measure import report, seconds
from benchmarks.today import read_recent, scores
from mercari_core.data.values.masking import mask_prices
from mercari_core.listings import Listings
from mercari_core.postage import all_buyer_pays
from mercari_core.pricer.cache import cached_model
from mercari_core.pricer.model import PriceModel
from mercari_core.selling.today.own_sales import over_market, shop_terms
from mercari_core.selling.today.pricing import price_listings
from mercari_core.selling.today.terms import Terms
from mercari_core.shop.visitor import VisitorStore
from mercari_core.stats import metrics

LEARNT_SHARE, MOST_LEARNT, MOST_TESTED = 0.75, 3000, 1500
FEW_SALES, DRAWS, FEW_TESTED = (1, 20, 100), 8, 300
MIXED_SHOP = ("poshmark_sales", "ebay_transactions", "ebay_transactions_2026", "vendoo")
DEAR = 100
SHOP_SIZES = (2000, 10_000, 50_000)


def on_ten_sources(inputs: Inputs) -> None:
    """Error with a whole history, with a few sales, and the time that learning takes."""
    if inputs.data is None:
        report("A seller's own sales", "left out: name the real files' folder with --data")
        return
    recent, market = read_recent(inputs.data), cached_model()
    recent["title"] = mask_prices(recent["title"])
    splits = {name: _split(rows) for name, rows in recent.groupby("source")}
    found = {}
    for name, (train, test) in splits.items():
        ranges = PriceModel(market=market).fit(train).predict_range(test.without("price"))
        found[name] = scores(test.frame["price"].to_numpy(), *ranges.to_numpy().T)
    for name, row in (found | {"mean": np.mean(list(found.values()), axis=0)}).items():
        report(
            f"Own sales: {name}", "RMSLE {:.3f}, {:.1%} inside, interval score {:.2f}".format(*row)
        )
    _dear_sales_again(inputs.data, market)
    for count in FEW_SALES:
        errors = pd.DataFrame([_with_few(count, *split, market) for split in splits.values()])
        worst = (errors["layer"] - errors[["market", "mean"]].min(axis=1)).max()
        means = ", ".join(f"{name} {error:.3f}" for name, error in errors.mean().items())
        report(f"Own sales, {count} drawn", f"{means}; worst source {worst:+.3f}")
    whole = Listings(recent.dropna(subset="date"), currency="USD")
    for size in SHOP_SIZES:
        shop = whole.take(np.random.default_rng(0).integers(len(whole), size=size))
        report(
            f"Learning {size:,} own sales", f"{seconds(PriceModel(market=market).fit, shop):.1f} s"
        )


def _dear_sales_again(folder: Path, market: PriceModel) -> None:
    """A shop of mostly cheap things prices its own dear ones, by their titles."""
    store = VisitorStore()
    store.add_files([folder / "sellers" / f"{name}.csv" for name in MIXED_SHOP])
    sales = store.shop.listings()
    dear = sales.frame[(sales.frame["price"] >= DEAR) & (sales.frame["date"].dt.year == 2026)]
    terms = shop_terms(store.shop, Terms(), offer_room=0)
    table = price_listings(over_market(store.shop, market), Listings(dear[["title"]]), terms).table
    shares = table["list_at"] / dear["price"].to_numpy()
    inside = metrics.coverage(dear["price"], table["list_low"], table["list_high"])
    report(
        f"A mixed shop's {len(dear)} dear sales, priced again",
        f"{shares.min():.2f} to {shares.max():.2f} of the price, median {shares.median():.2f}; "
        f"{inside:.0%} inside",
    )


def _split(rows: pd.DataFrame) -> tuple[Listings, Listings]:
    cut, currency = int(len(rows) * LEARNT_SHARE), rows["currency"].iloc[0]
    train = Listings(rows.iloc[:cut].tail(MOST_LEARNT), currency=currency)
    return train, replace(train, frame=rows.iloc[cut:].head(MOST_TESTED))


def _with_few(count: int, train: Listings, test: Listings, market: PriceModel) -> dict[str, float]:
    random = np.random.default_rng(0)
    test = test.take(random.permutation(len(test))[:FEW_TESTED])
    actual, asked = test.frame["price"], test.without("price")
    errors = []
    for _ in range(DRAWS):
        few = train.take(random.permutation(len(train))[:count])
        mean = np.expm1(few.learning_target().mean())
        ranges = PriceModel(market=market).fit(few).predict_range(asked).to_numpy().T
        errors.append([*scores(actual, *ranges)[:2], metrics.error(actual, mean)])
    layer_error, inside, mean_error = np.mean(errors, axis=0)
    alone = metrics.error(actual, market.predict(all_buyer_pays(asked)))
    return {"layer": layer_error, "inside": inside, "market": alone, "mean": mean_error}
