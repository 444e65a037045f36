"""Why this price: leave out one word or field at a time, and see how the estimate changes."""

from collections.abc import Mapping
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mercari_core.features.lemmas import stop_words
from mercari_core.features.words import written_pieces
from mercari_core.listings import CONDITIONS, Kind
from mercari_core.pricer.model import ANY_CATEGORY, Appraisal, PriceModel

MAX_WORDS = 30
# Fewer for a large encoder, which reads the whole description again for each word.
MAX_WORDS_IF_SLOW = 5
MAX_REASONS = 8
# What each kind of reason is compared with.
BASELINES = {
    "brand": "no brand named",
    "category": "no category",
    "condition": "an average condition",
    "detail": "leaving it blank",
    "photo": "no photo",
    "word": "leaving it out",
}
NAME_ALONE = "the product's name alone"  # For a brand that the other words imply.
# The other words imply a brand if one is on this share of the branded sales that are like them.
IMPLYING_SHARE = 0.5


class Omission(NamedTuple):
    """One thing to leave out, and the fields that change when it is."""

    kind: str
    label: str
    changes: dict[str, Any]


def omissions(
    fields: Mapping[str, Any],
    brand: str | None,
    category: str | None,
    extras: Mapping[str, Kind],
    is_slow: bool = False,
) -> list[Omission]:
    """What to try leaving out of a listing, given the brand and category it was priced with."""
    written = {name: fields[name] for name in ("title", "description") if fields.get(name)}
    of_brand, *of_texts = written_pieces(brand or "", *written.values())
    texts = dict(zip(written, of_texts, strict=True))
    brand_words = {words for _, words in of_brand if words}

    def without(left_out: set[tuple[str, ...]]) -> dict[str, Any]:
        return {
            name: "".join(piece for piece, words in pieces if words not in left_out)
            for name, pieces in texts.items()
        }

    found = []
    if brand:
        found.append(Omission("brand", brand, without(brand_words) | {"brand": None}))
    if category:
        found.append(Omission("category", category.rsplit("/")[-1], {"category": ANY_CATEGORY}))
    if fields.get("condition"):
        found.append(Omission("condition", CONDITIONS[fields["condition"]], {"condition": None}))
    for name, kind in extras.items():
        if kind != "photo" and fields.get(name) is not None:
            found.append(Omission("detail", name.replace("_", " "), {name: None}))
    if measured := [name for name, kind in extras.items() if kind == "photo" and name in fields]:
        found.append(Omission("photo", "as given", dict.fromkeys(measured)))
    ignored = brand_words | {(word,) for word in (*stop_words("en"), "rm")}
    spellings: dict[tuple[str, ...], str] = {}
    for piece, words in chain(*texts.values()):
        if words and words not in ignored:
            spellings.setdefault(words, piece.lower())
    tried = list(spellings.items())[
        : MAX_WORDS_IF_SLOW if is_slow and "description" in texts else MAX_WORDS
    ]
    found += [Omission("word", spelling, without({words})) for words, spelling in tried]
    # Keep the inferred category fixed, or leaving out "case" would price a phone.
    return [each._replace(changes={"category": category} | each.changes) for each in found]


def largest(
    left_out: list[Omission],
    effects: NDArray[np.float64],
    model: PriceModel,
    appraisal: Appraisal,
    is_omission: NDArray[np.bool_],
) -> pd.DataFrame:
    """The `kind`, `label` and `effect` of the largest reasons, and what each is `compared_with`.

    Brand, category, condition and photo are always shown, except a negative effect of a brand that
    the other words imply. `is_omission` marks the omissions' rows in the appraisal.
    """
    rows = []
    appraised = np.flatnonzero(is_omission).tolist()
    for (kind, label, _), effect, row in zip(left_out, effects.round(4), appraised, strict=True):
        if kind != "brand" or not _implies_brand(model, appraisal, row):
            rows.append((kind, label, effect, BASELINES[kind]))
        elif effect > 0:
            rows.append((kind, label, effect, NAME_ALONE))
    rows.sort(key=lambda row: -abs(row[2]))
    labels = [row for row in rows if row[0] not in ("word", "detail")]
    others = [row for row in rows if row not in labels and row[2]][: MAX_REASONS - len(labels)]
    shown = [row for row in rows if row in labels or row in others]
    return pd.DataFrame(shown, columns=["kind", "label", "effect", "compared_with"])


def _implies_brand(model: PriceModel, appraisal: Appraisal, row: int) -> bool:
    """Whether the other words still imply a brand, as "Air Max" does."""
    if model.market and appraisal.market and _implies_brand(model.market, appraisal.market, row):
        return True
    if not pd.isna(appraisal.match.listings.column("brand").array[row]):
        return True
    positions, likeness = (each[row] for each in appraisal.match.near)
    brands = model.sales.column("brand").array.take(positions, allow_fill=True)
    codes = brands.factorize()[0]
    weights = np.bincount(codes[codes >= 0], likeness[codes >= 0])
    return bool(weights.max(initial=0) > IMPLYING_SHARE * weights.sum())
