"""Local kriging: a Gaussian process on the residuals of each item's nearest recent sales.

A residual is a sale's log price less its expected one. The process predicts the item's residual.
Their common mean (the "level") has a heavy-tailed prior, so sales that agree can move the price far
from the expected one. The noise variance is integrated over a grid. See docs/today.md.

A "bare" price is one that was typed without a title.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mercari_core.features.forms import forms_and_counts
from mercari_core.listings import SITE, Listings
from mercari_core.pricer.engine import Numbers
from mercari_core.pricer.layer.likeness import Likeness, ReadTitles, TitleWords

# Half the width of a normal 80% interval, in standard deviations.
Z_80 = 1.2816
# What each condition, from new to poor, adds to the market's log estimate on average.
CONDITION_EFFECTS = np.array([0.10, -0.01, -0.11, -0.34, -0.43])
# Nearby sales may scale those effects, but by no less than this factor.
LEAST_CONDITION_SHARE = 0.3
# Prior mean of the exponent in: price of a pack = price of one * count ** exponent.
COUNT_POWER = 0.45

# Variances of the kernel's terms, relative to the noise variance of one new sale.
WORDS, SPELLING, CLOSE_WORDS, SAME_THING = 2, 14, 2, 3.5
EXPECTED_SLOPE, COUNT_SLOPE, CONDITION_SLOPE = 15, 2.5, 8
CLOSE_POWER, SAME_POWER, OWN_SAME_POWER, OWN_LEVEL_POWER = 2, 0.8, 4, 4.4
# A term shared by the item and the sales whose titles contain all of its words.
HAS_ITS_WORDS, COVERED_POWER = 20, 5
# Terms for identical titles, used when a regression has already removed the words' effects.
# OWN_TITLE is for the item's title, and is large so that such sales are followed closely.
SAME_TITLE, OWN_TITLE, SAME_TITLE_POWER = 10, 250, 30
# Price drift over time, for all sales and for similar titles, and its decay time in days.
DRIFT, CLOSE_DRIFT, MEMORY_DAYS = 2.5, 1.3, 140
# Noise variance added by age (within MEMORY_DAYS, then per year), and its factor for bare prices.
OLD_NOISE, YEARLY_NOISE, BARE_NOISE = 3.3, 1.0, 4.6

# The noise's log-normal prior, on a grid of standard scores.
NOISE_SCORES, NOISE_SPREAD = np.linspace(-3, 1.8, 9), 0.7
# The level's prior is a mixture of normals with these relative widths. The wider two divide
# `Priors.tail_odds` in these shares.
LEVEL_WIDTHS, TAIL_SHARES = np.array([1, 5.4, 20]), np.array([0.75, 0.25])
# A sale is an outlier if its leave-one-out residual exceeds this many standard deviations.
OUTLIER_DEVIATIONS, OUTLIER_ROUNDS = 3.6, 3
# A few sales often agree by chance. So among this many, an outlier must also be off by this factor,
# and by this many standard deviations as estimated from the other sales alone.
OUTLIER_AMONG, OUTLIER_FACTORS, OUTLIER_SPREADS = (3, 4, 8), (8.5, 4, 2), (11, 6, 3)
# The outlier test uses a flat prior on the level, and counts the prior noise as this many sales.
FLAT_LEVEL_VARIANCE, PRIOR_SALES = 10_000, 4
_BLOCK_CELLS = 400_000


class Priors(NamedTuple):
    """Prior standard deviations of the noise and the level, in log price."""

    noise: float
    level: Numbers | float
    tail_odds: Numbers | float  # The odds that the level comes from the mixture's wide components.
    # False if a regression on the same sales has already removed the words' effects.
    learns_words: bool


class Posterior(NamedTuple):
    """The posterior for each item. The last two fields have a column for each neighbour."""

    shift: Numbers  # Added to its expected log price. It includes the condition's effect.
    deviation: Numbers
    closeness: Numbers  # From 0 to 1; 0 for another form, such as a lot or a case.
    weights: Numbers  # 1, or less for an outlier.


def condition_effects(listings: Listings) -> Numbers:
    """What each listing's condition adds to its log price; NaN where it states none."""
    return np.interp(listings.column("condition"), np.arange(1, 6), CONDITION_EFFECTS)


def kriging_table(listings: Listings, expected: Numbers) -> pd.DataFrame:
    """Items or sales as input to `krige`. `expected` is the log price in an unstated condition.

    Sales also need their log `price`, their `age` in days, `is_looked_up` and `is_bare`. An item's
    `age` is the time that it is priced for.
    """
    titles = listings.column("title")
    form, count = forms_and_counts(titles)
    features = {"form": form, "count": np.log(count), "condition": condition_effects(listings)}
    features["site_effect"] = np.zeros(len(listings))
    details = ["description", *listings.without(SITE).extras_of("category", "text", "photo")]
    has_details = listings.frame.filter(details).notna().any(axis=1)
    return pd.DataFrame(
        {"title": titles, "expected": expected, **features, "has_details": has_details}
    )


def krige(
    items: pd.DataFrame,
    sales: pd.DataFrame,
    near: NDArray[np.integer],
    priors: Priors,
    read_titles: ReadTitles,
) -> Posterior:
    """Price each item from the sales at its row of `near`, which is padded with -1."""
    count = len(items)
    is_like = (near >= 0) & (sales["form"].to_numpy()[near] == items["form"].to_numpy()[:, None])
    used, places = np.unique(near[is_like], return_inverse=True)
    members = np.full((count, near.shape[1] + 1), -1)
    members[:, 0], members[:, 1:][is_like] = np.arange(count), count + places
    titles = pd.concat([items["title"], sales["title"].take(used)], ignore_index=True)
    words = read_titles(titles).own_matrix()
    spellings = TitleWords.of_spelling(titles).own_matrix() if priors.learns_words else None
    features = {
        name: np.append(items.get(name, np.zeros(count)), sales[name].to_numpy(float)[used])
        for name in sales.columns.drop(["title", "form"])
    }
    levels, tail_odds = (np.broadcast_to(each, count) for each in (priors.level, priors.tail_odds))
    result = Posterior(*np.zeros((2, count)), *np.zeros((2, *near.shape)))
    # Batch items with similar numbers of neighbours, to waste little work on padding.
    order = np.argsort(members < 0, axis=1, kind="stable")
    by_size = np.argsort(is_like.sum(axis=1), kind="stable")
    for rows in np.array_split(by_size, members.size * members.shape[1] // _BLOCK_CELLS + 1):
        columns = order[rows, : is_like[rows].sum(axis=1).max(initial=0) + 1]
        block = members[rows[:, None], columns]
        taken = {name: np.where(block >= 0, values[block], 0) for name, values in features.items()}
        theirs = priors._replace(level=levels[rows], tail_odds=tail_odds[rows])
        found = _krige(taken, block >= 0, Likeness.of(words, spellings, block), theirs)
        result.shift[rows], result.deviation[rows] = found[:2]
        for whole, part in zip(result[2:], found[2:], strict=True):
            whole[rows[:, None], columns[:, 1:] - 1] = part
    return result


def _krige(
    features: dict[str, Numbers], is_present: NDArray[np.bool_], alike: Likeness, priors: Priors
) -> Posterior:
    """`krige` for one batch of equally wide neighbourhoods. Column 0 is the item."""
    is_sale = is_present & (np.arange(is_present.shape[1]) > 0)
    closeness = np.maximum(alike.overall[:, 0], alike.covered) * is_sale
    # Loadings on the level: 1 for looked-up sales, and by similarity for the seller's own.
    loadings = (
        np.maximum(features["is_looked_up"], alike.overall[:, 0] ** OWN_LEVEL_POWER) * is_sale
    )

    stated = np.nan_to_num(features["condition"])
    usual_condition = (loadings * stated).sum(axis=1) / np.maximum(loadings.sum(axis=1), 1)
    condition = np.nan_to_num(features["condition"] - usual_condition[:, None]) * is_sale
    has_count = features["count"] > 0
    usual_count = features["count"].sum(axis=1) / np.maximum(has_count.sum(axis=1), 1)
    count = (features["count"] - usual_count[:, None]) * has_count
    count -= count[:, :1]
    # The expected gap between a sale and the item shrinks as their titles get more similar. It is
    # kept in full for own sales if the item has a description or other details.
    by_title = np.where(features["is_looked_up"], closeness**SAME_POWER, closeness**OWN_SAME_POWER)
    by_title *= np.maximum(features["is_looked_up"], 1 - features["has_details"][:, :1])
    expected_gap = (features["expected"] - features["expected"][:, :1]) * (1 - by_title)
    residuals = (
        features["price"]
        - features["expected"][:, :1]
        - expected_gap
        - stated
        - COUNT_POWER * count
    )
    # Site effects were learnt from other items, so drop them for sales of the same title, unless
    # that title also sold on the item's own site.
    is_same = alike.overall[:, 0] ** SAME_TITLE_POWER * is_sale
    elsewhere = features["site_effect"] - features["site_effect"][:, :1]
    residuals += is_same * elsewhere * (1 - (is_same * (elsewhere == 0)).max(axis=1, keepdims=True))
    residuals *= is_sale

    slopes = [np.sqrt(COUNT_SLOPE) * count, np.sqrt(CONDITION_SLOPE) * condition]
    if priors.learns_words:
        has_its_words = np.where(is_sale, alike.covered**COVERED_POWER, 1)
        slopes += [np.sqrt(EXPECTED_SLOPE) * expected_gap, np.sqrt(HAS_ITS_WORDS) * has_its_words]
    else:
        is_own_title = np.where(is_sale, is_same > 0.5, (is_same > 0.5).any(axis=1, keepdims=True))
        slopes += [np.sqrt(OWN_TITLE) * is_own_title * is_present]
    ages = np.abs(features["age"] - features["age"][:, :1])
    kernel = _kernel(alike, features["age"], np.stack(slopes, axis=2))
    # If all prices are bare there are no titles to compare, so only the level and noise remain.
    is_all_bare = np.logical_and(is_sale.any(axis=1), (features["is_bare"] >= is_sale).all(axis=1))
    has_kernel = is_present & ~is_all_bare[:, None]
    kernel *= has_kernel[:, :, None] & has_kernel[:, None, :]
    ageing = OLD_NOISE * -np.expm1(-ages / MEMORY_DAYS) + YEARLY_NOISE * ages / 365
    noise = (1 + ageing) * np.where(features["is_bare"], BARE_NOISE, 1)

    # A sale of the item's own title can be an outlier only if there are at least three such.
    is_tested = is_sale & ((is_same < 0.5) | (is_same.sum(axis=1, keepdims=True) > 2.5))
    of_sales = [part[:, 1:] for part in (noise, loadings, residuals)]
    inverse, weights = _downweight_outliers(
        kernel[:, 1:, 1:], of_sales, is_sale.sum(axis=1, keepdims=True), is_tested[:, 1:], priors
    )
    weights = weights * is_sale[:, 1:]
    vectors = np.stack([loadings, residuals, kernel[:, 0], condition], axis=2)[:, 1:]
    products = vectors.swapaxes(1, 2) @ inverse @ vectors
    unexplained = kernel[:, 0, 0] + np.where(is_all_bare, BARE_NOISE, 1) - products[:, 2, 2]
    unexplained = unexplained.clip(min=1)  # A cosine to a fractional power can overshoot.
    shift, deviation, level = _posterior(products, unexplained, weights.sum(axis=1), priors)

    stretch = 1 + CONDITION_SLOPE * (products[:, 3, 1] - level * products[:, 3, 0])
    unusual = np.nan_to_num(features["condition"][:, 0] - usual_condition)
    shift += usual_condition + unusual * stretch.clip(min=LEAST_CONDITION_SHARE)
    return Posterior(shift, deviation, closeness[:, 1:], weights)


def _kernel(alike: Likeness, ages: Numbers, slopes: Numbers) -> Numbers:
    close, days = alike.local**CLOSE_POWER, ages.astype(np.float32)
    time_decay = np.exp(-np.abs(days[:, :, None] - days[:, None, :]) / MEMORY_DAYS)
    kernel = SAME_THING * alike.overall**SAME_POWER + CLOSE_WORDS * close
    kernel += time_decay * (DRIFT + CLOSE_DRIFT * close)
    if alike.spelling is None:
        kernel += SAME_TITLE * alike.overall**SAME_TITLE_POWER
    else:
        kernel += WORDS * alike.local + SPELLING * alike.spelling
    return kernel + slopes @ slopes.swapaxes(1, 2)


def _downweight_outliers(
    kernel: Numbers,
    of_sales: list[Numbers],
    count: NDArray[np.intp],
    is_tested: NDArray[np.bool_],
    priors: Priors,
) -> tuple[Numbers, Numbers]:
    """The inverse covariance with outliers' noise inflated, and each sale's weight."""
    noise, loadings, residuals = of_sales
    identity, added = np.eye(noise.shape[1]), np.zeros(noise.shape)
    inverse: NDArray = np.linalg.inv(kernel + identity * noise[:, None])
    weights = np.ones_like(noise)
    least_residual = np.log(np.interp(count, OUTLIER_AMONG, OUTLIER_FACTORS))
    least_deviations = np.interp(count, OUTLIER_AMONG, OUTLIER_SPREADS)
    for _ in range(OUTLIER_ROUNDS):
        # Leave-one-out residuals, with the flat level added by the Sherman-Morrison formula.
        through = (inverse @ loadings[..., None])[..., 0]
        share = through / (
            1 / FLAT_LEVEL_VARIANCE + (through * loadings).sum(axis=1, keepdims=True)
        )
        precision = inverse.diagonal(axis1=1, axis2=2) - share * through
        duals = (inverse @ residuals[..., None])[..., 0]
        loo_residuals = (
            duals - share * (through * residuals).sum(axis=1, keepdims=True)
        ) / precision
        squares = loo_residuals**2 * precision
        # Estimate the noise without the sale under test, or an outlier would mask itself.
        deviance = (loo_residuals * precision * residuals).sum(axis=1, keepdims=True)
        others = np.maximum(deviance - squares, 1e-9)
        scale = np.maximum(
            OUTLIER_DEVIATIONS**2
            * (PRIOR_SALES * priors.noise**2 + others)
            / (PRIOR_SALES - 2 + count),
            least_deviations**2 * others / np.maximum(count - 2, 1),
        )
        variance = np.maximum(1 / precision - added, 1)
        ratio = (
            loo_residuals**2
            / np.maximum(variance * scale, least_residual**2)
            * (is_tested & (count > 2))
        )
        excess = np.where(ratio < 1, ratio.clip(max=1) ** 8, 1e4)
        rows = np.flatnonzero((np.maximum(excess, added) > 0.1).any(axis=1))
        added[rows], weights[rows] = (excess * variance)[rows], 1 / (1 + excess[rows])
        inverse[rows] = np.linalg.inv(kernel[rows] + identity * (noise + added)[rows, None])
    return inverse, weights


def _posterior(
    products: Numbers, unexplained: Numbers, sales: Numbers, priors: Priors
) -> tuple[Numbers, Numbers, Numbers]:
    """Posterior shift, standard deviation and level, averaged over the noise and level priors.

    `products` is V' K^-1 V, where V's columns are the level's loadings (l), the residuals (r) and
    the item's covariances with the sales (k).
    """
    (ll, lr, lk), (_, rr, rk) = products[:, :2, :3].transpose(1, 2, 0)[..., None, None]
    noise = np.square(priors.noise * np.exp(NOISE_SPREAD * NOISE_SCORES))[:, None]
    widths = np.square(np.multiply.outer(priors.level, LEVEL_WIDTHS))[:, None]
    precision = ll / noise + 1 / widths
    level = lr / noise / precision
    deviance = sales[:, None, None] * np.log(noise) + np.log(precision * widths)
    deviance += (rr - level * lr) / noise + NOISE_SCORES[:, None] ** 2
    deviance[..., 1:] -= 2 * np.log(np.reshape(priors.tail_odds, (-1, 1, 1)) * TAIL_SHARES)
    posterior = np.exp((deviance.min(axis=(1, 2), keepdims=True) - deviance) / 2)
    posterior /= posterior.sum(axis=(1, 2), keepdims=True)

    def mean(values: Numbers) -> Numbers:
        return (posterior * values).sum(axis=(1, 2))

    shifts = rk + level * (1 - lk)
    variances = noise * unexplained[:, None, None] + (1 - lk) ** 2 / precision
    shift = mean(shifts)
    return shift, mean(np.sqrt(variances + (shifts - shift[:, None, None]) ** 2)), mean(level)
