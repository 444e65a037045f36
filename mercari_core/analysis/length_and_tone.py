"""How long and how warm the listings' text is, and how that goes with price."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mercari_core.analysis.inference import ALPHA, one_of_each, p_value
from mercari_core.analysis.summaries import quantiles_by
from mercari_core.analysis.view import View, column_title, derived
from mercari_core.features.sentiment import SCORES, sentiment

SENTIMENT_SAMPLE = 1500
CORRELATION_SAMPLE = 100_000
MAX_CORRELATED_EXTRAS = 4
SCORE_TITLES = {"pos": "Positive", "neg": "Negative", "neu": "Neutral", "compound": "Overall"}


def lengths(view: View, name: str) -> NDArray[np.float64]:
    """Each row's length in characters, and 0 where it has no such text."""
    column = view.listings.frame[name]
    whole = derived(
        view.listings, ("length", name), lambda: column.str.len().fillna(0).to_numpy(np.int32)
    )
    return whole[view.rows].astype(np.float64)


def main_text(view: View) -> str:
    """The description where there is one, and otherwise the title."""
    return "description" if view.has("description") else "title"


def sentiment_sample(view: View) -> tuple[View, pd.DataFrame] | None:
    """A sample of the rows that have text and their scores, unless most is in another script."""
    name = main_text(view)
    sample = view.where(view.filled(name)).sample(SENTIMENT_SAMPLE)
    starts = sample.text(name).str.head(100).str
    if starts.count_matches("[A-Za-z]").sum() * 2 <= starts.count_matches(r"\p{L}").sum():
        return None
    # Samples overlap, so most of a new one has been scored before.
    shape = len(view.listings), len(SCORES)
    known = derived(view.listings, ("sentiment", name), lambda: np.full(shape, np.nan, np.float32))
    unscored = sample.where(np.isnan(known[sample.rows, -1]))
    known[unscored.rows] = sentiment(unscored.text(name).to_pandas()).to_numpy()
    return sample, pd.DataFrame(known[sample.rows], columns=SCORES, dtype=np.float64)


def measures(sample: View) -> pd.DataFrame:
    """The numbers that vary between these rows, the price first."""
    extras = sample.listings.extras_of("number")[:MAX_CORRELATED_EXTRAS]
    titles = {"condition": "Worse condition", "shipping": "Seller pays shipping"}
    columns = {"Log price": sample.log_price}
    for name in ["deal_probability", *titles, *extras]:
        columns[titles.get(name, column_title(name))] = sample.column(name).to_numpy()
    for name in sample.text_columns():
        columns[f"{column_title(name)} length"] = lengths(sample, name)
    numbers = pd.DataFrame(columns, index=sample.rows)
    if scored := sentiment_sample(sample):
        numbers["Sentiment"] = scored[1]["compound"].set_axis(scored[0].rows)
    return numbers.loc[:, numbers.max() > numbers.min()]


def correlation(first: NDArray[np.float64], second: NDArray[np.float64]) -> float | None:
    """Pearson's r, where there are three pairs and both sides vary."""
    if len(first) < 3 or not np.ptp(first) or not np.ptp(second):
        return None
    return float(np.corrcoef(first, second)[0, 1])


def are_linked(
    view: View, first: NDArray[np.float64], second: NDArray[np.float64], comparisons: int = 1
) -> bool:
    """Whether the correlation of two columns is beyond chance when each item counts once."""
    known = ~np.isnan(first + second)
    view, first, second = view.where(known), first[known], second[known]
    once = one_of_each(view)
    # Ranks, so that one very long text on one very costly item proves nothing.
    ranks = (pd.Series(each[once]).rank().to_numpy() for each in (first, second))
    r, dof = correlation(*ranks) or 0, once.sum() - 2
    if r * (correlation(first, second) or 0) <= 0:
        return False
    error = np.sqrt(max(1 - r**2, 0) / dof)
    return bool(p_value(r, error, dof) < ALPHA / comparisons)


def price_by_band(values: NDArray[np.float64], prices: NDArray[np.float64]) -> pd.DataFrame:
    """`quantiles_by` of price in up to ten equally full bands, by each band's median value."""
    bands = int(np.clip(len(values) // 100, 3, 10))
    edges = np.unique(np.quantile(values, np.linspace(0, 1, bands + 1)))
    # Searching from both sides gives a common value, such as a score of 0, a band of its own.
    common = edges[[np.mean(values == edge) >= 1 / bands for edge in edges]]
    keys = np.searchsorted(edges[1:-1], values) + np.searchsorted(common, values, side="right")
    keys += np.searchsorted(common, values)
    return quantiles_by(keys, prices).set_axis(quantiles_by(keys, values)["median"].to_numpy())
