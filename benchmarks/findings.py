"""How often the analyses claim an effect that is not there, and find one that is.

Each run keeps a real file's titles, labels and dates, and deals its items' prices out again, so
that nothing explains them but repeats of an item still cost alike. Claims are read from the
sentences that people see.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.inputs import Inputs
from benchmarks.measure import report
from mercari_core.analysis import anova, periods
from mercari_core.analysis.brand_premiums import brand_premiums
from mercari_core.analysis.inference import item_codes
from mercari_core.analysis.joint_model import joint_terms
from mercari_core.analysis.price_index import fit_index
from mercari_core.analysis.view import View
from mercari_core.analysis.word_effects import WordMatrix, within_category_effects
from mercari_core.charts import (
    brands,
    drivers,
    effects,
    factors,
    length_and_tone,
    pooling,
    price_index,
    tiers,
    words,
)
from mercari_core.charts.periods import change_section, where_section
from mercari_core.data.reader import read_sales
from mercari_core.data.sample import load_sample
from mercari_core.errors import InputError
from mercari_core.listings import Listings

RUNS = 40
RISE, FALL, WORD = np.log(2), np.log(0.75), "zingy"
_MOVED = "prices (rose|fell)"
_LINKED = "(rises|falls|barely moves) "


def _largest_brand(view: View) -> str:
    return view.groups("brand").commonest(1)[0]


# Each analysis, and what its sentence says when it claims an effect.
IN_THE_REPORT = {
    "Index": (price_index.index_section, _MOVED),
    "Index by category": (price_index.category_section, _MOVED),
    "Periods": (change_section, _MOVED),
    "Periods, where": (where_section, "counts most"),
    "Own shares": (drivers.shares_section, "of the variation"),
    "Terms": (drivers.terms_section, "differs by"),
    "Shipping": (effects.shipping_section, "^(No sign|It goes|With free)"),
    "Condition": (effects.condition_section, "^Each step|wrong way"),
    "Brands": (brands.leading_brands, "^Against"),
}
ON_OTHER_TABS = {
    "ANOVA, ranking": (factors.ranking_section, "^(?!No).* explains"),
    "ANOVA, one column": (lambda view: factors.groups_section(view, "batch"), "beyond chance"),
    "Pooled slopes": (pooling.pooled_section, "goes with a change"),
    "Words": (lambda view: words.words_and_price(view, ""), "with “"),
    "Tier wording": (lambda view: words.tier_wording(view, _largest_brand(view)), "furthest"),
    "Tiers": (
        lambda view: tiers.tier_against(view, (_largest_brand(view),), "shipping"),
        "” and .*”\\.$",
    ),
    "Length": (length_and_tone.price_by_length, _LINKED),
    "Tone": (length_and_tone.price_by_sentiment, _LINKED),
    "Correlations": (length_and_tone.correlation_matrix, _LINKED),
}


def _files(data: Path) -> Iterator[tuple[str, Listings]]:
    for name in ["vendoo", "poshmark_sales", "ebay_transactions", "etsy_sold_items"]:
        yield name, (listings := read_sales(data / "sellers" / f"{name}.csv").listings)
    items = item_codes(View.of(listings))
    yield (
        "its 12 commonest items",
        listings.take(np.isin(items, np.bincount(items).argsort()[-12:])),
    )
    days = pd.to_timedelta(np.arange(1500) % 180, "D") + pd.Timestamp("2024-01-01")
    yield "1,500 of the sample", load_sample().take(range(1500)).assign(date=days)


def without_effects(listings: Listings, random: np.random.Generator) -> Listings:
    """Each item at another's price, with a random label for each item in the columns it lacks."""
    items, logs = item_codes(View.of(listings)), np.log(listings.column("price").to_numpy())
    means = np.bincount(items, logs) / np.bincount(items)
    scatter = np.empty(len(logs))
    scatter[np.lexsort((random.random(len(logs)), items))] = (logs - means[items])[items.argsort()]

    def by_item(values: list) -> np.ndarray:
        return random.choice(values, len(means))[items]

    drawn = {
        "batch": by_item(list("ABCD")),
        "shipping": by_item([0, 1]),
        "condition": by_item([1, 2, 3, 4]),
        "category": by_item(["Home/Rugs", "Home/Lamps", "Toys/Dolls"]),
        "brand": by_item([None, None, *"UVWXYZ"]),
    }
    lacking = {name: each for name, each in drawn.items() if listings.column(name).nunique() < 2}
    frame = listings.frame.assign(
        price=np.exp(random.permutation(means)[items] + scatter), **lacking
    )
    return replace(listings, frame=frame, extras={**listings.extras, "batch": "category"})


def with_effects(listings: Listings, random: np.random.Generator) -> Listings:
    """Twice the price for a label, a brand and a word, and a quarter less in the later span."""
    view, frame = View.of(listings), listings.frame
    items = item_codes(view)
    says_it = (random.random(items.max() + 1) < 0.25)[items]
    is_late = frame["date"] >= pd.Timestamp(periods.default_spans(view)[1].first)
    raised = [frame["batch"] == "A", frame["brand"] == _planted_brand(view), says_it]
    return listings.assign(
        title=frame["title"] + np.where(says_it, f" {WORD}", ""),
        price=frame["price"] * np.exp(RISE * np.sum(raised, axis=0) + FALL * is_late),
    )


def _planted_brand(view: View) -> str:
    return next(name for name in view.groups("brand").commonest() if name != "Unbranded")


def _intervals(view: View, is_planted: bool) -> Iterator[tuple[str, pd.DataFrame, object]]:
    """Each analysis's intervals, with the truth that they should hold."""
    rise, fall = RISE * is_planted, FALL * is_planted
    with suppress(InputError):
        terms = joint_terms(view, ("batch",) if is_planted else None)
        yield "Terms", terms, rise * ((terms["label"] == "A") * 1 - (terms["against"] == "A"))
    with suppress(InputError):
        table = brand_premiums(view).table
        table = table[table["brand"] == _planted_brand(view)] if is_planted else table
        yield "Brands", table, rise
    matrix = WordMatrix.of(view, ["title"])
    tried = matrix.words == WORD if is_planted else matrix.uses.sum(axis=0) >= 5
    yield "Words", within_category_effects(view, matrix.uses[:, tried]), rise
    spans = periods.default_spans(view)
    yield "Periods", pd.DataFrame([periods.compare_spans(view, *spans).change]), fall
    index = fit_index(view)
    yield "Index", pd.DataFrame([index.change(*index.headline_ends)]), fall
    if not is_planted:
        yield "ANOVA pairs", anova.pairwise(view, "batch", list("ABCD")), 0
        with suppress(InputError):
            yield "Periods, where", periods.contributions(view, *spans, "batch"), 0


def _claims(view: View, analyses: Mapping[str, tuple]) -> dict[str, bool]:
    built = {name: (build(view), claim) for name, (build, claim) in analyses.items()}
    return {name: bool(re.search(c, s.finding)) for name, (s, c) in built.items() if s is not None}


def _run(listings: Listings, seed: int, is_planted: bool) -> Iterator[tuple[str, float]]:
    random = np.random.default_rng(seed)
    listings = without_effects(listings, random)
    view = View.of(with_effects(listings, random) if is_planted else listings)
    for name, rows, truth in _intervals(view, is_planted):
        if len(rows):
            yield f"Misses: {name}", ((rows["low"] > truth) | (rows["high"] < truth)).mean()
    claims = _claims(view, IN_THE_REPORT)
    if is_planted:
        claims |= _claims(view, {k: ON_OTHER_TABS[k] for k in ("ANOVA, one column", "Words")})
        for name in ("Index", "Periods", "Terms", "Brands", "ANOVA, one column", "Words"):
            yield f"Found: {name}", claims.get(name, False)
        return
    claims["Anywhere in the usual report"] = any(claims.values())
    claims["ANOVA pairs"] = (anova.pairwise(view, "batch", list("ABCD"))["p"] < 0.05).any()
    for name, is_claimed in (claims | _claims(view, ON_OTHER_TABS)).items():
        yield f"False alarms: {name}", is_claimed


def simulated(inputs: Inputs) -> None:
    """On sellers' files and the sample: in all, and in per cent for each file in turn."""
    if inputs.data is None:
        report("Findings", "needs --data")
        return
    for is_planted in (False, True):
        results: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
        files = dict(_files(inputs.data))
        for file, listings in files.items():
            for seed in range(RUNS):
                for what, value in _run(listings, seed, is_planted):
                    results[what][file].append(value)
        report(f"{'Planted effects' if is_planted else 'No effect'}, {RUNS} runs", "; ".join(files))
        for what, by_file in sorted(results.items()):
            each = (f"{100 * np.mean(by_file[f]):3.0f}" if f in by_file else "  -" for f in files)
            report(
                what, f"{np.mean(np.concatenate(list(by_file.values()))):6.1%}  {' '.join(each)}"
            )
