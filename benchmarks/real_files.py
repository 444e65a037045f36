"""The default model on a seller's report, book prices and Avito's ads, from `--data`."""

from pathlib import Path

import numpy as np
import pandas as pd

import mercari_core
from benchmarks.inputs import Inputs
from benchmarks.measure import mercari, report
from mercari_core.listings import BUNDLE, OFFER, Listings
from mercari_core.pricer.cache import cached_model
from mercari_core.pricer.model import PriceModel
from mercari_core.stats import metrics
from mercari_core.stats.splits import by_date, k_fold

REPEATS = 3
SMOOTHING = (5, 10, 20, 50)


def all_three(inputs: Inputs) -> None:
    """Run each, given the folder."""
    if inputs.data is None:
        report("Real files", "left out: name their folder with --data")
        return
    _poshmark(inputs.data / "sellers" / "poshmark_sales.csv", inputs.work)
    _books(mercari_core.read(inputs.data / "books" / "Data_Train.xlsx"))
    _avito(mercari_core.read(inputs.data / "avito" / "train.csv"))


def _poshmark(file: Path, work: Path) -> None:
    sales = mercari_core.read(file)
    train, test = (sales.take(rows) for rows in by_date(sales, 0.25, keep_repeats=True))
    model, actual = PriceModel(market=cached_model()).fit(train), test.frame["price"]
    estimate, low, high = model.predict_range(test).to_numpy().T
    report("Poshmark over the market: RMSLE", f"{metrics.error(actual, estimate):.3f}")
    report("Poshmark over the market: coverage", f"{metrics.coverage(actual, low, high):.1%}")
    as_singles = metrics.error(actual, model.predict(test.without(BUNDLE, OFFER)))
    report("Poshmark, every row priced as a single sale: RMSLE", f"{as_singles:.3f}")
    report(
        "Poshmark: mercari train --with-market",
        str(mercari("train", file, "--with-market", "--out", work / "own")),
    )


def _books(books: Listings) -> None:
    estimates = np.empty(len(books))
    for train, test in k_fold(books, 5):
        estimates[test] = (
            PriceModel().fit(books.take(train)).predict(books.take(test).without("price"))
        )
    score = metrics.contest_score(metrics.error(books.frame["price"], estimates))
    report("Books, 5 folds: the contest's score", f"{score:.4f}")


def _avito(ads: Listings) -> None:
    target, misses = ads.target.value, []
    for seed in range(REPEATS):
        for train_rows, test_rows in k_fold(ads, 5, seed):
            train, test = ads.take(train_rows), ads.take(test_rows)
            mean, groups = train.frame[target].mean(), train.frame.groupby("category")[target]
            estimates = {
                "mean": mean,
                "default": PriceModel().fit(train).predict(test.without(target)),
            }
            for weight in SMOOTHING:
                smoothed = (groups.sum() + weight * mean) / (groups.size() + weight)
                estimates[f"category {weight}"] = test.frame["category"].map(smoothed).fillna(mean)
            misses.append(pd.DataFrame(estimates, test.frame.index).sub(test.frame[target], axis=0))
    errors = (pd.concat(misses) ** 2).mean() ** 0.5
    shown = {
        "mean": errors["mean"],
        "best smoothed category mean": errors.filter(like="category").min(),
        "default": errors["default"],
    }
    for name, error in shown.items():
        report(
            f"Avito, {REPEATS} × 5 folds: {name}",
            f"RMSE {error:.4f}, {1 - error / errors['mean']:.1%} better",
        )
