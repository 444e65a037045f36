"""The one rule for recent sales: a Gaussian process on each item's closest ones (local kriging).

It learns what the expected prices of those sales missed, and carries that over to the item. The
item's level has a heavy-tailed prior, so sales that lie far from what was expected are believed.
The size of the noise is learnt from how well they agree. docs/today.md has the method.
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

# An 80% range reaches this many standard deviations either way.
REACH = 1.2816
# What each condition, from new to poor, adds to the market's log estimate on average.
CONDITION_EFFECTS = np.array([0.10, -0.01, -0.11, -0.34, -0.43])
# Close sales may stretch or shrink those effects, but never to less than this share.
LEAST_CONDITION_SHARE = 0.3
# A pack's price grows by this power of its count, until close sales say otherwise.
COUNT_POWER = 0.45

# The kernel's terms, in units of one fresh sale's noise variance.
WORDS, SPELLING, CLOSE_WORDS, SAME_THING = 2, 14, 2, 3.5
EXPECTED_SLOPE, COUNT_SLOPE, CONDITION_SLOPE = 15, 2.5, 8
CLOSE_POWER, SAME_POWER, OWN_SAME_POWER, OWN_LEVEL_POWER = 2, 0.8, 4, 4.4
# Sales that have all of the item's words share something with it, however long their titles.
HAS_ITS_WORDS, COVERED_POWER = 20, 5
# With the words' effects taken out, much of what is left belongs to the very title.
# A sale of the item's own title is believed more still, however far it lies from the rest.
SAME_TITLE, OWN_TITLE, SAME_TITLE_POWER = 10, 250, 30
# Prices wander together, and alike titles' more so, with a memory of this many days.
WANDERING, CLOSE_WANDERING, MEMORY_DAYS = 2.5, 1.3, 140
# What an old sale's noise gains within that time and in each year, and a bare price's factor.
OLD_NOISE, YEARLY_NOISE, BARE_NOISE = 3.3, 1.0, 4.6

# The noise's log-normal prior, on a grid of standard scores.
NOISE_SCORES, NOISE_SPREAD = np.linspace(-3, 1.8, 9), 0.7
# The level's prior mixes normals of these widths. The wider two share the odds of a surprise.
LEVEL_WIDTHS, SURPRISE_SHARES = np.array([1, 5.4, 20]), np.array([0.75, 0.25])
# A sale this many deviations from what the others say of it is set aside.
STRAY_DEVIATIONS, STRAY_ROUNDS = 3.6, 3
# A few sales often agree by chance. So among so many, a stray must also be off by this factor, and
# by this many of the deviations that the others alone show.
STRAY_AMONG, STRAY_FACTORS, STRAY_SPREADS = (3, 4, 8), (8.5, 4, 2), (11, 6, 3)
# Strays are judged with the level left free, and with the prior noise worth this many sales.
FREE_LEVEL, PRIOR_SALES = 10_000, 4
_BLOCK_CELLS = 400_000


class Priors(NamedTuple):
    """What is believed before the close sales are seen, as deviations in log price."""

    noise: float
    level: Numbers | float
    surprise: Numbers | float  # The odds that the level is of the wider kind.
    # False where a regression on these very sales has taken their words' effects out already.
    learns_words: bool


class Kriged(NamedTuple):
    """For each item. The last two have a column for each of its close sales."""

    shift: Numbers  # Added to its expected log price. It includes the condition's effect.
    deviation: Numbers
    closeness: Numbers  # From 0 to 1, and 0 for a lot, a case or the like that the item is not.
    weights: Numbers  # 1, or less for a stray price.


def condition_effects(listings: Listings) -> Numbers:
    """What each listing's condition adds to its log price; NaN where it states none."""
    return np.interp(listings.column("condition"), np.arange(1, 6), CONDITION_EFFECTS)


def described(listings: Listings, expected: Numbers) -> pd.DataFrame:
    """Items or sales as `krige` reads them. `expected` is the log price in an unstated condition.

    Sales also need their log `price`, their `age` in days, `is_looked_up` and `is_bare`.
    An item's `age` is the time that it is priced for.
    """
    titles = listings.column("title")
    form, count = forms_and_counts(titles)
    facts = {"form": form, "count": np.log(count), "condition": condition_effects(listings)}
    facts["site_effect"] = np.zeros(len(listings))
    details = ["description", *listings.without(SITE).extras_of("category", "text", "photo")]
    has_details = listings.frame.filter(details).notna().any(axis=1)
    return pd.DataFrame(
        {"title": titles, "expected": expected, **facts, "has_details": has_details}
    )


def krige(
    items: pd.DataFrame,
    sales: pd.DataFrame,
    near: NDArray[np.integer],
    priors: Priors,
    read_titles: ReadTitles,
) -> Kriged:
    """Price each item from the sales at its row of `near`, which is padded with -1."""
    count = len(items)
    is_like = (near >= 0) & (sales["form"].to_numpy()[near] == items["form"].to_numpy()[:, None])
    used, places = np.unique(near[is_like], return_inverse=True)
    members = np.full((count, near.shape[1] + 1), -1)
    members[:, 0], members[:, 1:][is_like] = np.arange(count), count + places
    titles = pd.concat([items["title"], sales["title"].take(used)], ignore_index=True)
    words = read_titles(titles).own_matrix()
    spellings = TitleWords.of_spelling(titles).own_matrix() if priors.learns_words else None
    facts = {
        name: np.append(items.get(name, np.zeros(count)), sales[name].to_numpy(float)[used])
        for name in sales.columns.drop(["title", "form"])
    }
    levels, surprises = (np.broadcast_to(each, count) for each in (priors.level, priors.surprise))
    result = Kriged(*np.zeros((2, count)), *np.zeros((2, *near.shape)))
    # Items with equally many sales go together, so that none pays for another's padding.
    order = np.argsort(members < 0, axis=1, kind="stable")
    by_size = np.argsort(is_like.sum(axis=1), kind="stable")
    for rows in np.array_split(by_size, members.size * members.shape[1] // _BLOCK_CELLS + 1):
        columns = order[rows, : is_like[rows].sum(axis=1).max(initial=0) + 1]
        block = members[rows[:, None], columns]
        taken = {name: np.where(block >= 0, values[block], 0) for name, values in facts.items()}
        theirs = priors._replace(level=levels[rows], surprise=surprises[rows])
        found = _krige(taken, block >= 0, Likeness.of(words, spellings, block), theirs)
        result.shift[rows], result.deviation[rows] = found[:2]
        for whole, part in zip(result[2:], found[2:], strict=True):
            whole[rows[:, None], columns[:, 1:] - 1] = part
    return result


def _krige(
    facts: dict[str, Numbers], is_there: NDArray[np.bool_], alike: Likeness, priors: Priors
) -> Kriged:
    """The same for neighbourhoods of one size. In each, the item comes first."""
    is_sale = is_there & (np.arange(is_there.shape[1]) > 0)
    closeness = np.maximum(alike.overall[:, 0], alike.covered) * is_sale
    # Whatever was looked up for the item shares its level, and an own sale as far as it is alike.
    on_level = np.maximum(facts["is_looked_up"], alike.overall[:, 0] ** OWN_LEVEL_POWER) * is_sale

    stated = np.nan_to_num(facts["condition"])
    usual_condition = (on_level * stated).sum(axis=1) / np.maximum(on_level.sum(axis=1), 1)
    condition = np.nan_to_num(facts["condition"] - usual_condition[:, None]) * is_sale
    has_count = facts["count"] > 0
    usual_count = facts["count"].sum(axis=1) / np.maximum(has_count.sum(axis=1), 1)
    count = (facts["count"] - usual_count[:, None]) * has_count
    count -= count[:, :1]
    # The closer a sale's title, the less of what was expected to set it apart is believed.
    # A description or the like does set the item apart, except from what was looked up for it.
    by_title = np.where(facts["is_looked_up"], closeness**SAME_POWER, closeness**OWN_SAME_POWER)
    by_title *= np.maximum(facts["is_looked_up"], 1 - facts["has_details"][:, :1])
    apart = (facts["expected"] - facts["expected"][:, :1]) * (1 - by_title)
    residuals = facts["price"] - facts["expected"][:, :1] - apart - stated - COUNT_POWER * count
    # A site's level was learnt from other things. The very item's sale elsewhere says more.
    is_same = alike.overall[:, 0] ** SAME_TITLE_POWER * is_sale
    elsewhere = facts["site_effect"] - facts["site_effect"][:, :1]
    residuals += is_same * elsewhere * (1 - (is_same * (elsewhere == 0)).max(axis=1, keepdims=True))
    residuals *= is_sale

    slopes = [np.sqrt(COUNT_SLOPE) * count, np.sqrt(CONDITION_SLOPE) * condition]
    if priors.learns_words:
        has_its_words = np.where(is_sale, alike.covered**COVERED_POWER, 1)
        slopes += [np.sqrt(EXPECTED_SLOPE) * apart, np.sqrt(HAS_ITS_WORDS) * has_its_words]
    else:
        is_own_title = np.where(is_sale, is_same > 0.5, (is_same > 0.5).any(axis=1, keepdims=True))
        slopes += [np.sqrt(OWN_TITLE) * is_own_title * is_there]
    ages = np.abs(facts["age"] - facts["age"][:, :1])
    kernel = _kernel(alike, facts["age"], np.stack(slopes, axis=2))
    # Bare prices have no titles to tell them from the item, so they differ by noise only.
    is_all_bare = np.logical_and(is_sale.any(axis=1), (facts["is_bare"] >= is_sale).all(axis=1))
    is_read = is_there & ~is_all_bare[:, None]
    kernel *= is_read[:, :, None] & is_read[:, None, :]
    ageing = OLD_NOISE * -np.expm1(-ages / MEMORY_DAYS) + YEARLY_NOISE * ages / 365
    noise = (1 + ageing) * np.where(facts["is_bare"], BARE_NOISE, 1)

    # Only other sales of the very title can gainsay one.
    is_judged = is_sale & ((is_same < 0.5) | (is_same.sum(axis=1, keepdims=True) > 2.5))
    of_sales = [part[:, 1:] for part in (noise, on_level, residuals)]
    inverse, weights = _without_strays(
        kernel[:, 1:, 1:], of_sales, is_sale.sum(axis=1, keepdims=True), is_judged[:, 1:], priors
    )
    weights = weights * is_sale[:, 1:]
    vectors = np.stack([on_level, residuals, kernel[:, 0], condition], axis=2)[:, 1:]
    products = vectors.swapaxes(1, 2) @ inverse @ vectors
    unexplained = kernel[:, 0, 0] + np.where(is_all_bare, BARE_NOISE, 1) - products[:, 2, 2]
    unexplained = unexplained.clip(min=1)  # A cosine to a fractional power can overshoot.
    shift, deviation, level = _posterior(products, unexplained, weights.sum(axis=1), priors)

    stretch = 1 + CONDITION_SLOPE * (products[:, 3, 1] - level * products[:, 3, 0])
    unusual = np.nan_to_num(facts["condition"][:, 0] - usual_condition)
    shift += usual_condition + unusual * stretch.clip(min=LEAST_CONDITION_SHARE)
    return Kriged(shift, deviation, closeness[:, 1:], weights)


def _kernel(alike: Likeness, ages: Numbers, slopes: Numbers) -> Numbers:
    close, days = alike.local**CLOSE_POWER, ages.astype(np.float32)
    together = np.exp(-np.abs(days[:, :, None] - days[:, None, :]) / MEMORY_DAYS)
    kernel = SAME_THING * alike.overall**SAME_POWER + CLOSE_WORDS * close
    kernel += together * (WANDERING + CLOSE_WANDERING * close)
    if alike.spelling is None:
        kernel += SAME_TITLE * alike.overall**SAME_TITLE_POWER
    else:
        kernel += WORDS * alike.local + SPELLING * alike.spelling
    return kernel + slopes @ slopes.swapaxes(1, 2)


def _without_strays(
    kernel: Numbers,
    of_sales: list[Numbers],
    count: NDArray[np.intp],
    is_judged: NDArray[np.bool_],
    priors: Priors,
) -> tuple[Numbers, Numbers]:
    """The inverse covariance, with more noise for sales that the rest contradict, and weights."""
    noise, on_level, residuals = of_sales
    identity, added = np.eye(noise.shape[1]), np.zeros(noise.shape)
    inverse: NDArray = np.linalg.inv(kernel + identity * noise[:, None])
    weights = np.ones_like(noise)
    least_miss = np.log(np.interp(count, STRAY_AMONG, STRAY_FACTORS))
    least_spreads = np.interp(count, STRAY_AMONG, STRAY_SPREADS)
    for _ in range(STRAY_ROUNDS):
        # Each sale as the others predict it, with the free level added by Sherman and Morrison.
        through = (inverse @ on_level[..., None])[..., 0]
        share = through / (1 / FREE_LEVEL + (through * on_level).sum(axis=1, keepdims=True))
        precision = inverse.diagonal(axis1=1, axis2=2) - share * through
        pulls = (inverse @ residuals[..., None])[..., 0]
        misses = (pulls - share * (through * residuals).sum(axis=1, keepdims=True)) / precision
        squares = misses**2 * precision
        # The noise's size as the others show it, so that a stray cannot hide behind its own.
        misfit = (misses * precision * residuals).sum(axis=1, keepdims=True)
        others = np.maximum(misfit - squares, 1e-9)
        scale = np.maximum(
            STRAY_DEVIATIONS**2
            * (PRIOR_SALES * priors.noise**2 + others)
            / (PRIOR_SALES - 2 + count),
            least_spreads**2 * others / np.maximum(count - 2, 1),
        )
        variance = np.maximum(1 / precision - added, 1)
        ratio = misses**2 / np.maximum(variance * scale, least_miss**2) * (is_judged & (count > 2))
        excess = np.where(ratio < 1, ratio.clip(max=1) ** 8, 1e4)
        rows = np.flatnonzero((np.maximum(excess, added) > 0.1).any(axis=1))
        added[rows], weights[rows] = (excess * variance)[rows], 1 / (1 + excess[rows])
        inverse[rows] = np.linalg.inv(kernel[rows] + identity * (noise + added)[rows, None])
    return inverse, weights


def _posterior(
    products: Numbers, unexplained: Numbers, sales: Numbers, priors: Priors
) -> tuple[Numbers, Numbers, Numbers]:
    """The item's shift, its deviation and its level, averaged over noise sizes and level widths.

    `products` are those of the level's, the residuals' and the item's covariance vectors under the
    inverse covariance, in that order.
    """
    (ll, lr, lk), (_, rr, rk) = products[:, :2, :3].transpose(1, 2, 0)[..., None, None]
    noise = np.square(priors.noise * np.exp(NOISE_SPREAD * NOISE_SCORES))[:, None]
    widths = np.square(np.multiply.outer(priors.level, LEVEL_WIDTHS))[:, None]
    precision = ll / noise + 1 / widths
    level = lr / noise / precision
    misfit = sales[:, None, None] * np.log(noise) + np.log(precision * widths)
    misfit += (rr - level * lr) / noise + NOISE_SCORES[:, None] ** 2
    misfit[..., 1:] -= 2 * np.log(np.reshape(priors.surprise, (-1, 1, 1)) * SURPRISE_SHARES)
    chances = np.exp((misfit.min(axis=(1, 2), keepdims=True) - misfit) / 2)
    chances /= chances.sum(axis=(1, 2), keepdims=True)

    def mean(values: Numbers) -> Numbers:
        return (chances * values).sum(axis=(1, 2))

    shifts = rk + level * (1 - lk)
    variances = noise * unexplained[:, None, None] + (1 - lk) ** 2 / precision
    shift = mean(shifts)
    return shift, mean(np.sqrt(variances + (shifts - shift[:, None, None]) ** 2)), mean(level)
