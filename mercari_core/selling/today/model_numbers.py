"""Titles whose price depends on a number that no sale had: "lego 75192", "Bose AV35", an ISBN."""

import re
from collections import defaultdict

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mercari_core.features.forms import names_an_accessory
from mercari_core.features.patterns import matches
from mercari_core.features.words import NUMBERED_TEXT, Reading
from mercari_core.pricer.model import Appraisal, PriceModel, Unseen

_UNIT = (
    r"[kmgt]b|gigs?|[kmg]?hz|mah|mp|[kcm]?m|k?g|mg|ml|l|oz|lbs?|ft|in|inch|inches|w|watts?|v|volts?"
    r"|cc|rpm|btu|p|k|pcs?|pieces?|pk|packs?|ct|count|cards|games|pages|sheets|thread|years?|x"
)
_COUNTING = r"size|sz|us|uk|eur?|of|lot|pack|x|qty|age|[wl]"
# A number with whatever stands around it and may make it a size, a count, a price or a measure.
_NUMBERS = Reading(
    NUMBERED_TEXT.str.extract_all(
        rf"(?:\b(?:{_COUNTING}) |[$£€])?\b(?:[a-z]+-?)?[0-9][a-z0-9]*(?:[-./,][a-z0-9]+)*"
        rf"(?:%|\+|\x22| (?:{_UNIT})\b)?"
    )
)
_MODEL_NUMBER = re.compile(r"[a-z]+-?\d[a-z\d-]*|\d{3}[a-z\d-]*")
_MEASURE = re.compile(
    rf"(?:{_COUNTING})-?\d\d?(?:\D.*)?|(?:\d+[x-])*\d+-?(?:{_UNIT}|s|th)|\d+(?:x\d+)+\D*"
    r"|(?:19|20)\d\d(?:-\d+)?|[a-z]{5,}-?\d\d?|y2k|mp3"
)
_WORD = re.compile(r"\b[^\W\d_]{3,}\b")
_LABEL = r"(?:isbn(?:-?1[03])?|upc|ean|gtin|barcode)"
# An ISBN anywhere in a title, or a title that is only a barcode.
_BARCODE = (
    r"\b(97[89](?:[ -]?\d){10})\b|\bisbn(?:-?10)?\W*((?:\d[ -]?){9}[\dx])\b"
    rf"|^\W*{_LABEL}?\W*((?:\d[ -]?){{7,13}}[\dx])\W*$"
)
# Categories in which the model number decides the price. Elsewhere a code is only a style.
_NUMBERED_GOODS = r"electronics|appliances|building toys|automotive|musical instruments"
_NAMED_GOODS = r"/games$|/media/"
# A part for a model ("bracket for Bose 321") is priced like other such parts.
_FITS_A_MODEL = r"\b(?:for|fits|replacement)\b\D*\d"


def depends_on_unknown_number(
    model: PriceModel,
    appraisal: Appraisal,
    is_unlike: NDArray[np.bool_],
    has_recent_like: NDArray[np.bool_],
    unseen: Unseen,
) -> NDArray[np.bool_]:
    """Whether each title needs a number to be priced, and its nearest sales lack that number.

    The number is needed if it is a barcode, if the title has at most one other word, if the item
    `is_unlike` all sales. Without a similar recent sale, it is also needed for `_NUMBERED_GOODS`,
    and right after an unseen first word ("Vitamix 5200 ..."), which makes the category a guess.
    """
    listings = (appraisal.market or appraisal).match.listings
    titles, categories = listings.column("title"), listings.column("category")
    depends = np.full(len(titles), False)
    found: dict[int, list[str]] = defaultdict(list)
    if not (written := _NUMBERS(titles)).words:
        return depends
    rows, codes, numbers = written.rewritten(_as_model_number)
    for row, code in zip(rows.tolist(), codes.tolist(), strict=True):
        found[row].append(numbers[code])
    barcodes, texts = is_barcode(titles), titles.array
    for row in np.flatnonzero(barcodes).tolist():
        found[row] = [search_words(texts[row]).lower()]
    if not found:
        return depends
    is_numbered = matches(categories, _NUMBERED_GOODS) & ~matches(categories, _NAMED_GOODS)
    for row, term in unseen:
        if row in found and texts[row].lower().replace("-", "").split()[:2] == [
            term,
            found[row][0],
        ]:
            is_numbered[row] = True
    if (is_numbered := is_numbered & ~has_recent_like).any():
        numbered = titles[is_numbered]
        is_numbered[is_numbered] = ~(
            names_an_accessory(numbered) | matches(numbered, _FITS_A_MODEL)
        )
    is_decisive = barcodes | is_unlike | is_numbered
    words = {row: set(_WORD.findall(texts[row].lower())) for row in found}
    asked = [row for row in found if is_decisive[row] or len(words[row]) <= 1]
    for row, near in zip(asked, _nearest_titles(model, appraisal, asked), strict=True):
        beside = set() if barcodes[row] else words[row]
        depends[row] = not all(_was_sold(number, beside, near) for number in found[row])
    return depends & ~appraisal.match.is_close if appraisal.market else depends


def first_model_numbers(titles: pd.Series) -> NDArray[np.str_]:
    """The first model number in each title, such as "r6", or an empty text."""
    rows, codes, numbers = _NUMBERS(titles).rewritten(_as_model_number)
    firsts = np.full(len(titles), len(numbers))
    firsts[rows[::-1]] = codes[::-1]
    return np.array([*numbers, ""])[firsts]


def is_barcode(titles: pd.Series) -> NDArray[np.bool_]:
    """Whether each title has an ISBN, or is only a barcode."""
    return matches(titles, _BARCODE)


def search_words(title: str) -> str:
    """What to search a marketplace for: the bare digits of such a barcode, or else the title."""
    found = re.search(_BARCODE, title, re.IGNORECASE)
    return re.sub("[ -]", "", "".join(found.groups(""))) if found else title


def _as_model_number(found: str) -> str | None:
    is_code = _MODEL_NUMBER.fullmatch(found) and not _MEASURE.fullmatch(found)
    return found.replace("-", "") if is_code else None


def _nearest_titles(model: PriceModel, appraisal: Appraisal, rows: list[int]) -> list[list[str]]:
    """Those of the seller's sales and of the market's, in lower case, for each of these rows."""
    positions = appraisal.match.near.positions[rows]
    titles = model.sales.column("title").array.take(positions.ravel(), allow_fill=True)
    near = titles.to_numpy(object, na_value="").reshape(positions.shape).tolist()
    near = [[title.lower() for title in each] for each in near]
    if model.market and appraisal.market:
        markets = _nearest_titles(model.market, appraisal.market, rows)
        return [own + others for own, others in zip(near, markets, strict=True)]
    return near


def _was_sold(number: str, words: set[str], titles: list[str]) -> bool:
    """Whether a title has the number and one of the words ("5200 charger" is not a Vitamix)."""
    return any(
        number in title.replace("-", "").replace(" ", "")
        and (not words or any(word[:4] in title for word in words))
        for title in titles
    )
