"""Run a comparison and score it: the one call behind the Models page and `mercari compare`."""

import platform
import re
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from joblib import cpu_count

from mercari_core.comparison.advice import Advice, advise
from mercari_core.comparison.comparison_plan import ComparisonPlan, entry_in_use
from mercari_core.comparison.error_tables import error_tables
from mercari_core.comparison.leaderboard import Leaderboard, small_sample_notes
from mercari_core.comparison.predictions import Predictions
from mercari_core.comparison.probe import TRAINING, UNTOUCHED
from mercari_core.comparison.run import Comparison, Fold, Watcher
from mercari_core.listings import BUNDLE, OFFER, Listings
from mercari_core.models.catalog import BLEND, CATALOG, THOROUGH
from mercari_core.pricer.thorough.devices import best_device


def compare(
    listings: Listings, plan: ComparisonPlan, watcher: Watcher | None = None
) -> Leaderboard:
    """Train the plan's models on the same rows and summarise how each does on the test rows."""
    run = Comparison(listings, plan, watcher).run()
    test = run.listings.take(np.concatenate([split.test for split in run.splits]))
    predictions = Predictions(test, _estimates(run.folds, run.models), run.plan.seed)
    first, searches, scores = run.folds[0], _searches(run), predictions.scores()
    tables = {
        "scores": scores.join(pd.DataFrame(_costs(run.folds, name) for name in scores["model"])),
        "importance": _importance(run),
        "dependence": _dependence(run),
        "losses": pd.DataFrame(
            [(name, *loss) for name in run.models for loss in first.trials[name].losses],
            columns=["model", "step", "train", "validation"],
        ),
        "curve": pd.DataFrame(run.curve),
        "searches": searches.drop(columns="changes"),
        "weights": _weights(run),
        "photos": _photo_gain(run, predictions),
    }
    advice = _advice(run, predictions, entry_in_use(listings), tables["weights"])
    return Leaderboard(
        tables | error_tables(predictions, _ranges(run)),
        run.failures,
        listings.target,
        listings.currency,
        listings.name,
        source_rows=len(listings),
        rows=len(run.listings),
        test_rows=len(test),
        split=f"{len(run.splits)}-fold" if run.split == "k-fold" else run.split,
        hardware=_hardware(),
        notes=_notes(listings, run) + small_sample_notes(predictions),
        advice=advice.sentence,
        pick=advice.pick,
        settings=_settings(searches),
        predictions=predictions,
    )


def _advice(
    run: Comparison, predictions: Predictions, in_use: str, weights: pd.DataFrame
) -> Advice:
    actual = run.listings.learning_target()
    means = [np.full(len(test), actual[train].mean()) for train, test in run.splits]
    usable = {name for name in run.models if not CATALOG[name].why_not_saved}
    if not set(weights["member"]) <= usable - {THOROUGH}:
        usable.discard(BLEND)
    return advise(
        predictions, run.listings.target.from_scale(np.concatenate(means)), in_use, usable
    )


def _settings(searches: pd.DataFrame) -> dict[str, dict[str, Any]]:
    """The changes that the search found best for each model, over all the folds."""
    errors = searches.groupby(["model", "settings"])["error"].transform("mean")
    best = searches.loc[errors.groupby(searches["model"]).idxmin()]
    return dict(zip(best["model"], best["changes"], strict=True))


def _describe(changes: dict[str, Any]) -> str:
    return ", ".join(f"{name}={value}" for name, value in changes.items()) or "own settings"


def _estimates(folds: list[Fold], models: list[str]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            name: np.concatenate([fold.trials[name].estimates for fold in folds])
            for name in models
            if all(name in fold.trials for fold in folds)
        }
    )


def _costs(folds: list[Fold], name: str) -> dict[str, Any]:
    trials = [fold.trials[name] for fold in folds]
    predicted = sum(len(trial.estimates) for trial in trials)
    return {
        "train_error": _probed(folds, name)[TRAINING],
        "train_seconds": np.mean([trial.fit_seconds for trial in trials]),
        "rows_per_second": predicted / sum(trial.predict_seconds for trial in trials),
        "size_mb": np.mean([trial.size_bytes for trial in trials]) / 1e6,
    }


def _probed(folds: list[Fold], name: str) -> pd.Series:
    return pd.concat([fold.probed[name] for fold in folds], axis=1).mean(axis=1) ** 0.5


def _importance(run: Comparison) -> pd.DataFrame:
    """How far each model's error rises when a field is shuffled."""
    rises = {}
    for name in run.models:
        errors = _probed(run.folds, name)
        rises[name] = errors.drop([TRAINING, UNTOUCHED]) - errors[UNTOUCHED]
    return pd.concat(rises, names=["model", "field"]).reset_index(name="rise")


def _dependence(run: Comparison) -> pd.DataFrame:
    """Each model's mean estimate, on the learning scale, with one field set to each value."""
    rows = [
        (name, *point, level)
        for name in run.models
        for point, level in zip(
            run.grid, np.mean([fold.dependence[name] for fold in run.folds], axis=0), strict=True
        )
    ]
    return pd.DataFrame(rows, columns=["model", "field", "value", "level"])


def _searches(run: Comparison) -> pd.DataFrame:
    """Every trial's cross-validated error, in the order tried."""
    rows = [
        (trial["model"], number, _describe(trial["changes"]), trial["error"], trial["changes"])
        for number, fold in enumerate(run.folds, start=1)
        for trial in fold.searched
        if trial["model"] in run.models
    ]
    table = pd.DataFrame(rows, columns=["model", "fold", "settings", "error", "changes"])
    return table.assign(chosen=table.index.isin(table.groupby(["model", "fold"])["error"].idxmin()))


def _weights(run: Comparison) -> pd.DataFrame:
    """The blend's weights, averaged over the folds."""
    weights = pd.DataFrame([fold.weights for fold in run.folds]).fillna(0).mean()
    return weights.sort_values(ascending=False).rename_axis("member").reset_index(name="weight")


def _photo_gain(run: Comparison, predictions: Predictions) -> pd.DataFrame:
    """Each model's error with and without the photos, and the paired interval of the gain."""
    text_only, rows = _estimates(run.text_only_folds, run.models if run.text_only_folds else []), []
    for name in text_only:
        sides = {"text_only": text_only[name], "with_photos": predictions.estimates[name]}
        pair = replace(predictions, estimates=pd.DataFrame(sides))
        scores = pair.scores(against="with_photos").set_index("model")
        gain = scores.loc["text_only"]
        rows.append(
            {"model": name, **scores[run.listings.target.metric].reindex(list(sides))}
            | {"gain_low": gain.gap_low, "gain_high": gain.gap_high}
            | {"beyond_noise": gain.beyond_noise}
        )
    return pd.DataFrame(sorted(rows, key=lambda row: row["with_photos"]))


def _ranges(run: Comparison) -> dict[str, pd.DataFrame]:
    return {
        name: pd.concat([fold.trials[name].ranges for fold in run.folds], ignore_index=True)
        for name in run.models
        if run.folds[0].trials[name].ranges is not None
    }


def _notes(listings: Listings, run: Comparison) -> list[str]:
    notes = []
    if listings.has(BUNDLE) or listings.has(OFFER):
        notes.append(
            "No model was told which sales were bundles or accepted offers, since that is not "
            "known when listing. Those sales still count in the errors."
        )
    if run.plan.split is None and run.split == "k-fold":
        notes.append("A fifth of these rows is too few to test on, so each was tested in turn.")
    return notes


def _hardware() -> str:
    processor = platform.processor() or platform.machine()
    with suppress(OSError, IndexError):
        processor = re.findall(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text())[0]
    torch = sys.modules.get("torch")
    gpu = torch.cuda.get_device_name() if torch and best_device() == "cuda" else "no GPU used"
    cores = "1 core" if cpu_count() == 1 else f"{cpu_count()} cores"
    return f"{cores} of {processor}, {gpu}"
