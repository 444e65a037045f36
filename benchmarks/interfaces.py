"""Each command and each Python call, on small, sample-sized and full-sized input."""

from functools import partial

import numpy as np
import pandas as pd

import mercari_core
from benchmarks.inputs import Inputs
from benchmarks.measure import mercari, report, seconds
from mercari_core.analysis.view import View
from mercari_core.charts.posteriors import bayes_sections
from mercari_core.data.reader import read_inventory
from mercari_core.runtime.optional import has_extra

SIZES = ("small", "sample", "full")
SUGGESTIONS = 200


def commands(inputs: Inputs) -> None:
    """Whole commands, from start to exit. Training and pricing at full size are in `scale`."""
    out = inputs.work / "out"
    for size in SIZES:
        sales, model = inputs.sales(size), inputs.model(size)
        runs: dict[str, list[object]] = {
            "inspect": [sales],
            "anova": [sales, "--by", "brand"],
            "report": [sales, "--out", out.with_suffix(".html")],
            "compare": [sales, "--models", "mean,category-median,hierarchical"],
            "suggest": ["--title", "Wool pea coat", "--model", model],
            "predict": [
                inputs.inventory(10_000),
                "--model",
                model,
                "--out",
                out.with_suffix(".csv"),
            ],
        }
        if size != "full":
            runs["train"] = [sales, "--out", out]
        for name, arguments in runs.items():
            report(f"mercari {name}, {size}", str(mercari(name, *arguments)))


def suggestions(inputs: Inputs, size: str = "sample") -> None:
    """One suggestion after another, each for a listing that the sample's model never saw."""
    [inventory] = read_inventory(inputs.inventory(10_000))
    fields = inventory.listings.frame.drop(columns="id").head(SUGGESTIONS).to_dict("records")
    model = mercari_core.load_model(inputs.model(size))
    first, *later = (
        1000 * seconds(partial(mercari_core.suggest, model=model, **row)) for row in fields
    )
    middle, slow = np.percentile(later, [50, 95])
    report(f"suggest, {size}", f"median {middle:.0f} ms, 95% {slow:.0f} ms, first {first:.0f} ms")


def python_calls(inputs: Inputs) -> None:
    """The Python interface once it is imported, on listings that the sample's model never saw."""
    frame = pd.read_csv(inputs.inventory(10_000), sep="\t")
    for size in SIZES:
        sales, saved = inputs.sales(size), inputs.model(size)
        report(f"read, {size}", f"{seconds(mercari_core.read, sales):.2f} s")
        if size != "full":
            report(f"train, {size}", f"{seconds(mercari_core.train, sales):.2f} s")
        if has_extra("bayes"):
            took = seconds(bayes_sections, View.of(mercari_core.read(sales)))
            report(f"ADVI and NUTS, {size}", f"{took:.0f} s")
        report(f"load_model, {size}", f"{seconds(mercari_core.load_model, saved):.2f} s")
        suggestions(inputs, size)
        model = mercari_core.load_model(saved)
        report(
            f"predict 10,000 rows, {size}", f"{seconds(mercari_core.predict, frame, model):.2f} s"
        )
