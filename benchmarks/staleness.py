"""How often `evaluate` calls for retraining, on real files whose prices have or have not fallen."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import mercari_core as mc
from benchmarks.inputs import Inputs
from benchmarks.measure import report
from benchmarks.today import read_recent
from mercari_core.comparison.staleness import Staleness
from mercari_core.data.sample import load_sample
from mercari_core.listings import Listings
from mercari_core.stats.splits import holdout

SALES, FALL, DRAWS, MODELS, MOST_ROWS = 500, 0.25, 15, 4, 4000
STANDING_BIASES = (0, -0.05, 0.05)
FILES = (
    "sellers/poshmark_sales.csv",
    "sellers/etsy_sold_items.csv",
    "sellers/olx_cars_india.csv",
    "books/Data_Train.xlsx",
    "photos/listings.csv",
)


def on_real_files(inputs: Inputs) -> None:
    """A model learns from some rows of a file, and is scored on draws of 500 of the others."""
    if inputs.data is None:
        report("Staleness", "left out: name the real files' folder with --data")
        return
    random, found = np.random.default_rng(0), []
    for name, sales in _sources(inputs.data):
        rates = pd.DataFrame(
            verdicts for seed in range(MODELS) for verdicts in _verdicts(sales, seed, random)
        ).mean()
        found.append(rates)
        report(f"Staleness: {name}", _in_words(rates))
    report("Staleness: mean", _in_words(pd.DataFrame(found).mean()))


def _sources(folder: Path) -> Iterator[tuple[str, Listings]]:
    yield "the sample", load_sample()
    for name in FILES:
        yield name, mc.read(folder / name)
    for name, rows in read_recent(folder).groupby("source"):
        if len(rows) >= 2 * SALES:
            yield str(name), Listings(rows, currency=rows["currency"].iloc[0])


def _verdicts(sales: Listings, seed: int, random: np.random.Generator) -> Iterator[dict]:
    """With an even seed the later sales may repeat learnt items; with an odd one all are new."""
    sales = sales.take(random.permutation(len(sales))[:MOST_ROWS])
    share = max(0.5, SALES / len(sales))
    is_later = np.arange(len(sales)) < share * len(sales)
    train, later = map(
        sales.take, holdout(sales, share, seed) if seed % 2 else (~is_later, is_later)
    )
    answers = mc.train(train).predict_range(later.without("price"))
    for _ in range(DRAWS):
        rows = random.permutation(len(later))[:SALES]
        drawn, found = later.take(rows), {}
        for bias in STANDING_BIASES:
            for fall in (FALL, 0):
                paid = drawn.assign(price=drawn.frame["price"] * (1 - fall) * np.exp(-bias))
                found[bias, fall] = Staleness.of(paid, answers.iloc[rows]).verdict()["retrain"]
        yield found


def _in_words(rates: pd.Series) -> str:
    return "; ".join(
        f"bias {bias:+.2f}: caught {rates[bias, FALL]:.0%}, false alarms {rates[bias, 0]:.0%}"
        for bias in STANDING_BIASES
    )
