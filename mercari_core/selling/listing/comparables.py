"""The past sales most similar to a listing, with shipping treated as in its suggestion."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mercari_core.features.forms import names_an_accessory
from mercari_core.features.plain_words import plain_tokens
from mercari_core.listings import BUNDLE, CONDITIONS, ROLES, SHIPPING, SITE, Listings, Target
from mercari_core.postage import less_postage
from mercari_core.pricer.model import Appraisal, Candidates, PriceModel
from mercari_core.selling.today.devices import in_device_category
from mercari_core.selling.today.drift import drift
from mercari_core.selling.today.evidence import NONE, Evidence
from mercari_core.selling.today.sale_ages import model_age, years_ago

MIN_LIKENESS = 0.2
# At most this many are shown, and none with under this share of the best likeness.
MOST_SHOWN, MIN_SHARE = 20, 0.55
# A seller's own sale goes ahead of the market's only if it is this alike, and has this share of
# the likeness of the market's closest. Otherwise shorts would lead the comparables of a hoodie.
MIN_OWN_LIKENESS, MIN_OWN_SHARE = 0.3, 0.6
# The factor on similarity for a sale in another category, so that cases rank below phones.
OTHER_CATEGORY_FACTOR = 0.7
# A sale is of the item's kind at the first similarity, or at the second if their nouns agree.
SAME_TITLE, SAME_IF_NOUN = 0.9, 0.6


def comparables(
    model: PriceModel, appraisal: Appraisal, evidence: Evidence, postage: float
) -> pd.DataFrame:
    """The first appraised listing's comparables: the seller's own, then the market's.

    `price` excludes the same share of `postage` as the suggestion does.
    """
    similar = partial(_similar, postage=postage, is_device=evidence.is_device[0])
    least = np.inf if evidence.levels[0] == NONE else MIN_LIKENESS
    if model.market is None or appraisal.market is None:
        return similar(model, appraisal, least)
    if model.market.sales.currency != model.sales.currency:
        return similar(model, appraisal, least).assign(own=True)
    markets = appraisal.market.match.near.likeness[0].max() * evidence.is_markets_kind[0]
    own = similar(model, appraisal, max(least, MIN_OWN_LIKENESS, MIN_OWN_SHARE * markets))
    market = similar(model.market, appraisal.market, least if markets else np.inf)
    return pd.concat([own.assign(own=True), market.assign(own=False)], ignore_index=True)


def _are_of_its_kind(
    model: PriceModel, listings: Listings, near: Candidates, is_device: bool
) -> NDArray[np.bool_]:
    """Whether each nearest sale's noun and category agree with the first listing's."""
    sales, (positions, likeness, in_category, _) = model.sales, near
    if model.kinds is None:
        return positions >= 0
    titles, paths = (
        [*listings.column(role).array[:1], *sales.column(role).array.take(positions)]
        for role in ("title", "category")
    )
    paths = [path if isinstance(path, str) else "" for path in paths]
    is_same = model.kinds.share_kind(titles[0], titles[1:], paths[1:])
    is_same_category = in_category | (likeness >= SAME_IF_NOUN)
    # A seller's own categories differ from site to site.
    if model.market is None and in_category.any() and not is_same_category.all():
        # Below the top level, so that men's and women's shoes are one kind.
        words = plain_tokens(pd.Series([path.split("/", 1)[-1] for path in paths], dtype="str"))
        shared = words.where(np.isin(words.keys, words.keys[words.rows == 0]))
        is_same &= is_same_category | (shared.counts(len(paths))[1:] > 0)
    is_same |= likeness >= SAME_TITLE
    # "iPhone" is mostly a word of cases, so nouns cannot tell a phone from them.
    if is_device:
        are_devices = in_device_category(pd.Series(paths[1:], dtype="str"))
        if not are_devices.any():
            are_devices = ~names_an_accessory(pd.Series(titles[1:], dtype="str"))
        is_same &= are_devices
    return is_same


def _similar(
    model: PriceModel, appraisal: Appraisal, least: float, postage: float, is_device: bool
) -> pd.DataFrame:
    near, sales = model.candidates(appraisal.match), model.sales
    kept = np.flatnonzero(near.likeness >= least)
    if len(kept):
        kept = kept[_are_of_its_kind(model, appraisal.match.listings, near, is_device)[kept]]
    positions, in_category = near.positions[kept], near.in_category[kept]
    # The cosine alone favours short titles, which may share only the noun.
    likeness = np.sqrt(near.likeness * near.covered)[kept]
    is_close = likeness >= MIN_SHARE * likeness.max(initial=0)
    likeness *= np.where(in_category | ~in_category.any(), 1, OTHER_CATEGORY_FACTOR)
    order = np.lexsort((years_ago(sales, positions), -likeness.round(2)))
    order = order[is_close[order]][:MOST_SHOWN]
    positions = positions[order]

    def column(name: str) -> Any:
        if name in sales.frame:
            return sales.column(name).array.take(positions)
        return pd.array([None] * len(positions), ROLES.get(name, "float32"))

    table = {name: column(name) for name in ("title", sales.target.value, "brand", "category")}
    if sales.target is Target.PRICE and sales.includes_postage:
        postage *= 1 - drift().share(model_age(model))
        table |= {"buyer_paid": table["price"], "price": less_postage(table["price"], postage)}
    for role, wordings in {"condition": CONDITIONS, "shipping": SHIPPING}.items():
        table[role] = pd.array([wordings.get(code) for code in column(role)], "str")
    table |= {"bundle": np.asarray(column(BUNDLE)) == 1, "date": column("date")}
    table["site"] = column(SITE) if SITE in sales.frame else pd.array([None] * len(order), "str")
    return pd.DataFrame(table | {"likeness": likeness[order].round(2)})
