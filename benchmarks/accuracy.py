"""Error, range and training time on the standard split, against the winners' recipe."""

import json

import numpy as np
import pandas as pd

import mercari_core
from benchmarks.inputs import Inputs
from benchmarks.measure import mercari, report, run_module
from benchmarks.typed_titles import report_typed_titles
from mercari_core.data.sample import load_sample, standard_split
from mercari_core.listings import Listings
from mercari_core.pricer.model import PriceModel
from mercari_core.selling.today.pricing import price_listings
from mercari_core.selling.today.terms import Terms
from mercari_core.stats import metrics

LARGE_CATEGORY = 500
CURVE_ROWS = (10_000, 20_000, 40_000, 80_000)


def against_peer(inputs: Inputs) -> None:
    """Time both whole commands, then score both."""
    train, test_file = inputs.standard_split()
    saved = inputs.work / "split.mercari"
    inputs.model("small")  # Numba compiles once on a machine; the first launch's time has that.
    ours = mercari("train", train, "--out", saved)
    peer = run_module("benchmarks.peer", train, test_file)
    result = json.loads(peer.output)
    peer_seconds = result["trained_at"] - peer.started_at
    report("Training, ours", str(ours))
    report("Training, peer", f"{peer_seconds:.1f} s, {peer.peak_mb:,.0f} MB")
    report("Speed against the peer", f"{peer_seconds / ours.seconds:.2f}×")
    report("RMSLE, peer", f"{result['rmsle']:.4f}")
    model, test = mercari_core.load_model(saved), mercari_core.read(test_file)
    _score("Whole listing", model, test, test)
    _score("Title alone", model, test.without("description", "brand", "category"), test)
    _score("Title and category", model, test.without("description", "brand"), test)
    report_typed_titles(model, test)


def _score(name: str, model: PriceModel, given: Listings, truth: Listings) -> None:
    parts = [price_listings(model, chunk, Terms()).table for chunk in given.chunks()]
    priced, actual = pd.concat(parts, ignore_index=True), truth.frame["price"]
    estimate, low, high = priced["estimate"], priced["low"], priced["high"]
    scores, is_inside = metrics.scores(actual, estimate), actual.between(low, high)
    report(f"{name}: RMSLE", f"{scores['rmsle']:.4f}")
    report(
        f"{name}: median error; within 25%",
        f"${scores['median_error']:.2f}; {scores['within_25']:.1%}",
    )
    report(
        f"{name}: coverage; interval score",
        f"{is_inside.mean():.1%}; {metrics.interval_score(actual, low, high):.3f}",
    )
    for by, groups in {
        "large top category": truth.category_path(1),
        "fifth of estimate": pd.qcut(estimate, 5),
    }.items():
        covered = (
            is_inside.groupby(groups)
            .agg(["mean", "size"])
            .query(f"size >= {LARGE_CATEGORY}")["mean"]
        )
        report(f"{name}: coverage by {by}", f"{covered.min():.1%} to {covered.max():.1%}")
    for level, rows in priced.groupby("evidence"):
        error = metrics.error(actual[rows.index], rows["estimate"])
        report(
            f"{name}: evidence {level}", f"{len(rows) / len(priced):.1%} of rows, RMSLE {error:.3f}"
        )


def learning_curve(inputs: Inputs) -> None:
    """Both models' error as the training rows double."""
    from benchmarks.peer import Peer

    train, test = standard_split(load_sample())
    for rows in CURVE_ROWS:
        part = train.take(np.arange(len(train))[:rows])
        ours, peer = (
            metrics.error(test.frame["price"], model.fit(part).predict(test))
            for model in (PriceModel(), Peer())
        )
        report(
            f"RMSLE with {len(part):,} rows",
            f"ours {ours:.4f}, peer {peer:.4f}, lead {peer - ours:.4f}",
        )
