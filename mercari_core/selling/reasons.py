"""Why this price: ask the same model again with one thing about the listing left out."""

from collections.abc import Mapping
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mercari_core.features.lemmas import stop_words
from mercari_core.features.words import written_pieces
from mercari_core.listings import CONDITIONS, Kind
from mercari_core.pricer.model import ANY_CATEGORY

MAX_WORDS = 30
# Each word tried has a large encoder read the whole description again.
MAX_WORDS_IF_SLOW = 5
MAX_REASONS = 8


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
    # An inferred category is held, or leaving out "case" would price a phone.
    return [each._replace(changes={"category": category} | each.changes) for each in found]


def largest(left_out: list[Omission], effects: NDArray[np.float64]) -> pd.DataFrame:
    """The `kind`, `label` and `effect` of what matters most. Labels always have their place."""
    rows = [(*each[:2], effect) for each, effect in zip(left_out, effects.round(4), strict=True)]
    rows.sort(key=lambda row: -abs(row[2]))
    labels = [row for row in rows if row[0] not in ("word", "detail")]
    others = [row for row in rows if row not in labels and row[2]][: MAX_REASONS - len(labels)]
    shown = [row for row in rows if row in labels or row in others]
    return pd.DataFrame(shown, columns=["kind", "label", "effect"])
