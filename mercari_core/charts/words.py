"""Findings on words: their effect on price, and how a brand's tiers are worded."""

import numpy as np
import pandas as pd

from mercari_core.analysis.quality import is_repeat
from mercari_core.analysis.summaries import by_median, quantiles_by
from mercari_core.analysis.tiers import of_brand
from mercari_core.analysis.view import FEWEST_TO_NAME, View, memoized
from mercari_core.analysis.word_effects import (
    WordMatrix,
    phrase_effect,
    tier_distances,
    word_effects,
)
from mercari_core.charts.intervals import change_chart
from mercari_core.charts.phrasing import (
    listed,
    percent_change,
    price_table,
    readable,
    sample_note,
    share,
)
from mercari_core.charts.section import Section, picks_of, word_filter
from mercari_core.charts.shapes import BOX_NOTE, ROW_HEIGHT, box_plots, ranked_bars
from mercari_core.money import counted

EFFECT_SAMPLE = 12_000
PHRASE_SAMPLE = 100_000
TIER_SAMPLE = 5000
WORDS_EACH_WAY = 12


def price_by_word(view: View, limit: int) -> Section | None:
    """The spread of prices for the commonest words of titles."""
    priced = view.priced()
    sample = priced.sample(EFFECT_SAMPLE)
    if len(sample) < FEWEST_TO_NAME:
        return None
    matrix = WordMatrix.of(sample, ["title"])
    counts = matrix.counts()
    common = counts[counts.between(FEWEST_TO_NAME, len(sample) - 1)].index[:limit]
    if len(common) < 2:
        return None
    rows, columns = matrix.uses[:, pd.Index(matrix.words).get_indexer(common)].nonzero()
    summary = by_median(quantiles_by(columns, sample.price[rows]).set_axis(common), 1)
    return Section(
        "Price by word",
        f"Of the commonest words, “{summary.index[0]}” has the highest median, "
        f"{view.money(summary['median'].iloc[0])}.",
        box_plots(view, summary.index.tolist(), summary),
        price_table(view, summary, "word"),
        sample_note(len(sample), len(priced)) + BOX_NOTE,
        picks=picks_of(word_filter("title"), summary.index),
    )


def _comparable(view: View, category: str, limit: int) -> tuple[View, str]:
    """Priced listings without repeats, which would count as evidence twice, and a note on them."""
    priced = (view.in_categories([category]) if category else view).priced()
    sample = priced.sample(limit)
    within = "in the same category " * view.has("category")
    note = (
        f"{sample_note(len(sample), len(priced))}Listings are compared with others {within}by log "
        f"{view.price_name}, repeats counting once. Words mark what an item is: adding one does "
        "not change its price."
    )
    return sample.where(~is_repeat(sample)), note


def peers(view: View, category: str = "") -> str:
    """What the listings that use a word are compared with."""
    if category:
        return f"similar listings in {category}"
    return "others in the same category" if view.has("category") else "all other listings"


def first_and_last(effects: pd.DataFrame) -> str:
    """`+80% with “a” and −30% with “b”`, for the two ends of a table of words."""
    ends = dict(effects["slope"].iloc[[0, -1]].items())
    return listed(f"{percent_change(effect)} with “{word}”" for word, effect in ends.items())


@memoized
def price_effects(view: View, category: str) -> tuple[pd.DataFrame, int, str]:
    """The `word_effects` that clouds and the ranking share, the uses a word needs, and a note."""
    sample, note = _comparable(view, category, EFFECT_SAMPLE)
    minimum = int(np.clip(len(sample) // 300, 5, 20))
    if len(sample) <= minimum:
        return pd.DataFrame({"slope": []}), minimum, note
    return word_effects(sample, minimum), minimum, note


def words_and_price(view: View, category: str, each_way: int = WORDS_EACH_WAY) -> Section | None:
    """The words that go with the highest and the lowest prices within a category."""
    if not view.has("price"):
        return None
    title = "Words that raise and lower the price"
    effects, minimum, note = price_effects(view, category)
    if effects.empty:
        finding = f"No word is used by {minimum} listings here and clearly goes with their price."
        return Section(title, f"{finding} Try a larger category or loosen a filter.")
    raising = effects[effects["slope"] > 0].head(each_way)
    lowering = effects[effects["slope"] < 0].tail(each_way)
    shown = pd.concat([raising, lowering]).sort_values("slope", ascending=False)
    figure = change_chart(list(shown.index), {"Change": shown}, f"Difference in {view.price_name}")
    figure.layout.height = 110 + ROW_HEIGHT * len(shown)
    changes = np.expm1(effects[["slope", "low", "high"]]).assign(count=effects["count"])
    headings = {"slope": "Difference (%)", "low": "From (%)", "high": "To (%)"}
    within = {"category": category} if category else {}
    return Section(
        title,
        f"Against {peers(view, category)}, the {view.price_name} is {first_and_last(shown)}.",
        figure,
        readable(changes, "word", {"count": "Listings", **headings}),
        f"{note} Lines are 95% intervals. Each word is measured alone, needs {minimum} listings "
        "and must pass a 5% false discovery rate.",
        picks=[{**within, word_filter(): word} for word in shown.index],
    )


def phrase_and_price(view: View, category: str, phrase: str) -> Section | None:
    """How listings that use a phrase are priced against those that do not."""
    if not view.has("price"):
        return None
    title = "The effect of a phrase"
    sample, note = _comparable(view, category, PHRASE_SAMPLE)
    says_it = sample.says(phrase)
    uses = int(says_it.sum())
    if uses < FEWEST_TO_NAME:
        finding = f"“{phrase}” is in {uses} of {counted(len(sample))}, too few to measure."
        return Section(title, f"{finding} Try fewer or commoner words.", note=note)
    measured = phrase_effect(sample, says_it)
    if measured.empty:
        return Section(title, f"No category has enough listings both with and without “{phrase}”.")
    effect, low, high = measured[["slope", "low", "high"]].iloc[0]
    gap = f"{abs(np.expm1(effect)):.0%} {'higher' if effect > 0 else 'lower'}"
    doubt = ", which could be chance" * bool(low <= 0 <= high)
    return Section(
        title,
        f"With “{phrase}”, the {view.price_name} is {gap} than for {peers(view, category)}{doubt}.",
        note=note,
        numbers={
            "Difference": percent_change(effect),
            "95% interval": f"{percent_change(low)} to {percent_change(high)}",
            "Listings that say it": f"{uses:,} ({share(uses / len(sample))})",
        },
    )


def tier_wording(view: View, brand: str) -> Section | None:
    """How differently a brand's cheap, affordable and expensive listings are worded."""
    if not view.has("price"):
        return None
    title = "How a brand's tiers are worded"
    own = of_brand(view, brand)
    sample = own.sample(TIER_SAMPLE)
    pairs, marks = tier_distances(sample) if len(sample) > 1 else (pd.DataFrame(), {})
    if pairs.empty:
        return Section(title, f"{brand} needs listings with words in two price tiers to compare.")
    names = [f"{row.first} and {row.second.lower()}" for row in pairs.itertuples()]
    pairs = pairs.set_axis(names)
    widest = pairs.sort_values(["clear", "distance"]).iloc[-1]
    headings = {"distance": "Distance", "chance": "By chance"}
    telling = Section(
        "Words that mark each tier",
        f"The words that each tier of {brand} uses most, compared with the other tiers.",
        table=pd.DataFrame({"Tier": list(marks), "Words": list(map(", ".join, marks.values()))}),
    )
    return Section(
        title,
        f"For {brand}, {widest.name.lower()} listings are worded furthest apart: "
        f"{widest['distance']:.2f}, against {widest['chance']:.2f} by chance."
        if widest["clear"]
        else f"No two tiers of {brand} are worded further apart than chance would put them.",
        ranked_bars(
            names,
            {heading: pairs[column] for column, heading in headings.items()},
            {"title": "TF-IDF cosine distance", "tickformat": ".2f"},
        ),
        readable(pairs, "tiers", headings),
        sample_note(len(sample), len(own))
        + f"Tiers are quartiles of the brand's own {view.price_name}. A distance of 0 is the "
        "same wording and 1 is no word in common; “by chance” shuffles the listings among tiers.",
        detail=(telling,),
    )
