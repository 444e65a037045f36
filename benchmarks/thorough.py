"""The thorough model against the quick one: training time, error, range and one suggestion."""

import statistics
from pathlib import Path

import numpy as np
import pandas as pd

import mercari_core
from benchmarks.inputs import Inputs
from benchmarks.measure import mercari, report, seconds
from benchmarks.today import read_recent, scores
from mercari_core.listings import Listings
from mercari_core.pricer.model import PriceModel
from mercari_core.stats import metrics

SUGGESTIONS = 50


def against_quick(inputs: Inputs) -> None:
    """Train with this hardware's recipe, unless the working folder holds the result, and score."""
    train, test_file = inputs.standard_split()
    saved = inputs.work / "thorough-split.mercari"
    if not saved.exists():
        report("Training, thorough", str(mercari("train", train, "--thorough", "--out", saved)))
    report("Saved model", f"{saved.stat().st_size / 1e6:.0f} MB")
    test = mercari_core.read(test_file)
    models = {"quick": mercari_core.train(train), "thorough": mercari_core.load_model(saved)}
    for name, model in models.items():
        _score(f"Whole listing, {name}", model, test)
        _score(f"Title alone, {name}", model, test.without("description", "brand", "category"))
        if inputs.data:
            _on_recent_sales(name, model, inputs.data)
        _time_suggestions(f"One suggestion with reasons, {name}", model, test)


def _score(name: str, model: PriceModel, test: Listings) -> None:
    said, paid = model.predict_range(test.without("price")), test.frame["price"]
    inside = metrics.coverage(paid, said["low"], said["high"])
    score = metrics.interval_score(paid, said["low"], said["high"])
    error = metrics.error(paid, said["estimate"])
    report(name, f"RMSLE {error:.4f}, coverage {inside:.1%}, interval score {score:.3f}")


def _on_recent_sales(name: str, model: PriceModel, folder: Path) -> None:
    """Bare titles, with the constants that ship. Each figure is the mean over sources."""
    found = []
    for _, sales in read_recent(folder).query("general == 1").groupby("source"):
        priced = mercari_core.predict(sales[["title"]], model)
        has_price = priced["list_at"].notna()
        listed = priced.loc[has_price, ["list_at", "list_low", "list_high"]].to_numpy().T
        as_listed = scores(sales["price"][has_price].to_numpy(), *listed)
        found.append((metrics.error(sales["price"], priced["estimate"]), *as_listed))
    shape = "estimate {:.3f}; list price {:.3f}, {:.1%} inside, interval score {:.2f}"
    report(f"Recent general sources, {name}: RMSLE", shape.format(*np.mean(found, axis=0)))


def _time_suggestions(name: str, model: PriceModel, test: Listings) -> None:
    rows = test.frame[["title", "description", "brand", "category"]].head(SUGGESTIONS + 1)

    def suggest(row: pd.Series) -> None:
        mercari_core.suggest(model=model, condition=3, **row.dropna())

    times = [1000 * seconds(suggest, row) for _, row in rows.iterrows()][1:]
    report(name, f"median {statistics.median(times):.0f} ms, slowest {max(times):.0f} ms")
