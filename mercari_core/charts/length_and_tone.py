"""Findings on the length and tone of the text, and on what moves with price."""

from dataclasses import replace

import numpy as np
import pandas as pd

from mercari_core.analysis.distributions import histogram, round_edges
from mercari_core.analysis.length_and_tone import (
    CORRELATION_SAMPLE,
    SCORE_TITLES,
    SENTIMENT_SAMPLE,
    are_linked,
    correlation,
    lengths,
    main_text,
    measures,
    price_by_band,
    sentiment_sample,
)
from mercari_core.analysis.summaries import large_enough
from mercari_core.analysis.view import View, column_title
from mercari_core.charts.phrasing import price_table, readable, sample_note
from mercari_core.charts.section import Section
from mercari_core.charts.shapes import DIVERGING, heatmap, histograms, price_band
from mercari_core.money import counted

LENGTH_SAMPLE = 300_000


def _link(r: float, is_clear: bool) -> str:
    """A correlation in words, to go between "price" and "with"."""
    if not is_clear:
        return "has no clear link"
    if abs(r) < 0.1:
        return "barely moves"
    strength = "slightly" if abs(r) < 0.3 else "clearly" if abs(r) < 0.6 else "strongly"
    return f"{'rises' if r > 0 else 'falls'} {strength}"


def text_length(view: View, name: str) -> Section:
    """How long one text column is."""
    sizes = lengths(view.where(view.filled(name)), name)
    bins = histogram(sizes, round_edges(sizes))
    median, high = np.quantile(sizes, [0.5, 0.9])
    hover = [f"{row.low:g} to {row.high:g} characters" for row in bins.itertuples()]
    return Section(
        f"{column_title(name)} length",
        f"Half have {median:,.0f} characters or fewer, and nine in ten {high:,.0f} or fewer.",
        histograms({"Listings": bins}, hover, {"title": "Characters, without the long tail"}),
        readable(bins, None, {"low": "Characters from", "high": "Up to", "count": "Listings"}),
    )


def correlation_matrix(view: View) -> Section:
    """Price, condition, shipping, lengths and sentiment against each other."""
    title = "What moves together"
    sample = view.sample(CORRELATION_SAMPLE)
    numbers = measures(sample)
    matrix = numbers.corr(min_periods=3)
    pairs = matrix.where(np.triu(np.ones(matrix.shape, dtype=bool), 1)).stack().dropna()
    if pairs.empty:
        return Section(title, "Too little varies among these listings to correlate anything.")
    # The first row is the price, where there is one that varies.
    leading = pairs[pairs.index.get_level_values(0) == pairs.index[0][0]]
    first, second = leading.abs().idxmax()
    value = leading[first, second]
    clear = are_linked(sample, numbers[first].to_numpy(), numbers[second].to_numpy(), len(leading))
    note = "Pearson's r. " + f"The price is the {view.price_name}. " * ("Log price" in matrix)
    note += sample_note(min(len(view), CORRELATION_SAMPLE), len(view))
    if "Sentiment" in matrix and len(view) > SENTIMENT_SAMPLE:
        note += f"Sentiment is VADER's compound score, on a sample of {SENTIMENT_SAMPLE:,} at most."
    texts = matrix.map(lambda r: "" if pd.isna(r) else f"{r:z.2f}")
    return Section(
        title,
        f"{first} {_link(value, clear)} with “{second}” (r = {value:z.2f}). Nothing else "
        "here is closer to it.",
        heatmap(matrix, texts, colorscale=DIVERGING, zmin=-1, zmax=1),
        readable(matrix, "measure", {name: name for name in matrix}),
        note,
    )


def _price_against(
    view: View, values: np.ndarray, title: str, measure: str, comparisons: int = 1
) -> Section:
    r = correlation(values, view.log_price)
    if r is None:
        return Section(title, f"Price and {measure} vary too little here to compare them.")
    clear = are_linked(view, values, view.log_price, comparisons)
    bands = large_enough(price_by_band(values, view.price))
    bands.index = bands.index.to_numpy().round(2)
    low, high = (
        f"{view.money(bands['median'].iloc[end])} in the {word} band "
        f"({counted(bands['valued'].iloc[end])})"
        for end, word in [(0, "lowest"), (-1, "highest")]
    )
    return Section(
        title,
        f"Price {_link(r, clear)} with {measure} (r = {r:z.2f}): the median "
        f"{view.price_name} is {low} and {high}.",
        price_band(view, bands, {"title": column_title(measure), "zeroline": False}),
        price_table(view, bands, measure),
    )


def price_by_length(view: View) -> Section | None:
    """Price against the length of the description, or of the title where there is none."""
    priced = view.priced()
    if not len(priced):
        return None
    sample, name = priced.sample(LENGTH_SAMPLE), main_text(priced)
    section = _price_against(
        sample, lengths(sample, name), f"Price by {name} length", f"{name} length"
    )
    note = sample_note(len(sample), len(priced)) + "Length is in characters; no text counts as 0."
    return replace(section, note=note)


def price_by_sentiment(view: View) -> Section | None:
    """Price against each of VADER's four scores."""
    title = "Price by sentiment"
    priced = view.priced()
    if not len(priced):
        return None
    if not (scored := sentiment_sample(priced)):
        return Section(title, "Sentiment is scored for English only, and this text is not English.")
    sample, scores = scored
    parts = {
        score: _price_against(
            sample, scores[score].to_numpy(), name, f"{name.lower()} sentiment", len(SCORE_TITLES)
        )
        for score, name in SCORE_TITLES.items()
    }
    name = main_text(priced)
    return replace(
        parts.pop("compound"),
        title=title,
        note=sample_note(len(sample), int(priced.filled(name).sum()))
        + f"VADER's compound score rates the {name} from −1 (cold) to 1 (warm); its positive, "
        "negative and neutral scores are shares of the text. It knows English only.",
        detail=tuple(parts.values()),
    )
