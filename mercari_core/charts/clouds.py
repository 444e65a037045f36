"""Word clouds: sized by use, and coloured by how each word goes with the price."""

import numpy as np
import pandas as pd
import polars as pl

from mercari_core.analysis.phrases import split_words
from mercari_core.analysis.summaries import filled_levels, leading_level
from mercari_core.analysis.view import View
from mercari_core.analysis.word_effects import WordMatrix, distinctiveness
from mercari_core.charts.cloud_drawing import CLOUD_WORDS, cloud_svg
from mercari_core.charts.phrasing import listed, percent_change, short_name
from mercari_core.charts.section import Cloud, Pick, Section, word_filter
from mercari_core.charts.style import BENCHMARK
from mercari_core.charts.words import first_and_last, peers, price_effects

MAX_CLOUDS, ALL_LISTINGS = 5, "All listings"
CLOUD_SAMPLE = 2000
FREQUENT, DISTINCTIVE = "frequency", "distinctiveness"
_STRONG = 0.15
# These read on a light page and on a dark one.
_SHADES = [
    (f"{_STRONG:.0%}+ cheaper", "#2474D2"),
    ("Cheaper", "#3FA3BF"),
    ("No clear effect", BENCHMARK),
    ("Pricier", "#D2921B"),
    (f"{_STRONG:.0%}+ pricier", "#DC4E12"),
]
_NO_WORDS = "No words are left once stop words, numbers and markup are dropped."


def cloud_groupings(view: View) -> list[str]:
    """The columns whose values can each have a cloud."""
    others = ["brand", *view.listings.extras_of("category")]
    return filled_levels(view) + [name for name in others if view.has(name)]


def first_grouping(view: View) -> str:
    """The column to draw clouds by at first. One with no labels gives a single cloud."""
    if view.has("category"):
        return leading_level(view)
    # Groups that leave most listings out would make a poor first picture.
    telling = (name for name in cloud_groupings(view) if view.filled(name).mean() > 0.5)
    return next(telling, [*cloud_groupings(view), "brand"][0])


def cloud_groups(view: View, name: str) -> tuple[list[str], list[str]]:
    """The groups that can have a cloud, and those that have one before anyone has chosen."""
    known = view.groups(name).commonest()
    has_whole = name == first_grouping(view) and len(known) != 1
    return [ALL_LISTINGS, *known], [ALL_LISTINGS] * has_whole + known[: MAX_CLOUDS - 1]


def _filtered_words(view: View) -> list[str]:
    """The words of the filters, which would dwarf every other."""
    filters = view.filters
    brands = dict(filters.labels).get("brand", ())
    typed = [dict(filters.texts).get("title", ""), *(word for _, word in filters.words)]
    typed += brands if len(brands) == 1 else ()
    return split_words(pl.Series(typed))[2].to_list()


def word_clouds(
    view: View, text: str, name: str, labels: tuple[str, ...], distinctive: bool
) -> Section:
    """A cloud of one text column for each label of a column, or one for all the listings."""
    noun = text.replace("_", " ")
    title = f"{'Distinctive' if distinctive else 'Frequent'} words in the {noun}"
    named = {label: view.labelled(name, [label]) for label in labels if label != ALL_LISTINGS}
    has_whole = not named or (ALL_LISTINGS in labels and not distinctive)
    parts = {ALL_LISTINGS: view, **named} if has_whole else named
    if distinctive:
        if any(len(part) == len(view) for part in parts.values()):
            finding = "One group holds every listing, so it has none to differ from."
            return Section(title, f"{finding} Size the words by frequency, or loosen a filter.")
        background = view.sample(2 * CLOUD_SAMPLE)
        others = WordMatrix.of(background, [text])
    weights = {}
    for label, part in parts.items():
        counts = WordMatrix.of(part.sample(CLOUD_SAMPLE), [text]).counts()
        if distinctive:
            counts = distinctiveness(counts, others.counts(~background.groups(name).among([label])))
        weights[label] = counts.drop(_filtered_words(view), errors="ignore").head(CLOUD_WORDS)
    drawn = {label: words for label, words in weights.items() if len(words)}
    if not drawn:
        return Section(title, f"{_NO_WORDS} Try another column or group.")
    leaders = [
        f"“{words.index[0]}”" + f" in {short_name(name, label)}" * (label in named)
        for label, words in drawn.items()
        if label not in named or ALL_LISTINGS not in drawn
    ]
    finding = f"The most {'distinctive' if distinctive else 'used'} word in the {noun} is "
    finding += f"{listed(leaders)}."
    if wordless := [label for label in weights if label not in drawn]:
        finding += f" No words are left for {listed(wordless)}."
    effects, _, _ = price_effects(view, "")
    picks = {label: {name: label} for label in named}
    clouds = [
        _cloud(words, effects, text, short_name(name, label), picks.get(label, {}))
        for label, words in drawn.items()
    ]
    table = pd.concat(drawn, names=["Group", "Word"]).round(1)
    table = table.reset_index(name="Distinctiveness (z)" if distinctive else "Listings")
    sampled = max(map(len, parts.values())) > CLOUD_SAMPLE
    note = f"From a random sample of up to {CLOUD_SAMPLE:,} listings a cloud. " * sampled
    note += (
        "Size is how much more the group uses a word than a sample of the other listings."
        if distinctive
        else "Size is the number of listings that use a word."
    )
    if not view.has("price"):
        return Section(title, finding, table=table, clouds=tuple(clouds), note=note)
    changes = np.expm1(effects["slope"].astype(float))
    shown = [pick[word_filter(text)] for cloud in clouds for pick in cloud.picks]
    return Section(
        title,
        f"{finding} {_extremes(view, effects[effects.index.isin(shown)])}",
        table=table.assign(**{"Price difference (%)": (100 * table["Word"].map(changes)).round(1)}),
        clouds=tuple(clouds),
        legend=dict(_SHADES),
        note=f"{note} Color is the word's difference in price over all the groups, "
        "as under Words and price. Adding a word does not change an item's price.",
    )


def _extremes(view: View, effects: pd.DataFrame) -> str:
    if effects.empty:
        return "None of these words has a clear link with price, so all are gray."
    return f"Against {peers(view)}, prices are {first_and_last(effects)}."


def _cloud(
    weights: pd.Series, effects: pd.DataFrame, text: str, caption: str, group: Pick
) -> Cloud:
    changes = effects["slope"].astype(float).reindex(weights.index)
    shades = np.digitize(np.expm1(changes.fillna(0)), [-_STRONG, 0, 1e-12, _STRONG])
    tips = [
        f"{word}: {'no clear link with price' if np.isnan(change) else percent_change(change)}"
        for word, change in changes.items()
    ]
    colours = [_SHADES[shade][1] for shade in shades]
    svg, placed = cloud_svg(weights.index.tolist(), weights.to_numpy(float), colours, tips)
    return Cloud(svg, caption, [{**group, word_filter(text): word} for word in placed])
