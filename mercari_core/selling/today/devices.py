"""Devices that lose their value within a few years: phones, computers, consoles, cameras."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mercari_core.features.patterns import matches
from mercari_core.pricer.model import Appraisal

# The last level of a category, as the marketplaces name these goods.
_DEVICE_CATEGORY = (
    r"(?:^|/)(?:[^/]*smart ?(?:phone|watch)e?s?|(?:cell |mobile )?phones|handsets"
    r"|[^/]*(?:laptop|desktop)s[^/]*|computers|tablets|e-?book readers|(?:video game )?consoles"
    r"|(?:digital|dslr|mirrorless) cameras|cameras|camcorders)$"
)
# Most titles with only these words are of cases and games, but whoever types one means the device.
_DEVICE = (
    r"iphone|ipad|ipod|macbook|imac|galaxy|pixel|surface|xbox|playstation|ps[1-9]|switch|wii|gopro"
)
_ABOUT_DEVICE = (
    r"apple|samsung|google|microsoft|sony|nintendo|new|used|unlocked|black|white|silver|gold"
    r"|[a-z]{0,2}\d+[a-z]{0,2}|[a-z]{1,2}|one|pro|max|plus|mini|air|slim|lite|oled|ultra|edge|note"
    r"|tab|series|hero|gen"
)
_ONLY_A_DEVICE = (
    rf"^\W*(?:(?:{_ABOUT_DEVICE})\W+)*(?:{_DEVICE})\d*(?:\W+(?:{_ABOUT_DEVICE}|{_DEVICE}))*"
    r"(?:\W+(?:with|w|includes?|including)\b.*|\W*)$"
)


def in_device_category(categories: pd.Series) -> NDArray[np.bool_]:
    """Whether each category is one of such devices."""
    return matches(categories, _DEVICE_CATEGORY)


def is_device_listing(appraisal: Appraisal) -> NDArray[np.bool_]:
    """Whether each listing is such a device: by its category or, if none was given, its title."""
    match = (appraisal.market or appraisal).match
    titles, categories = (match.listings.column(role) for role in ("title", "category"))
    is_given = categories.notna().to_numpy() & np.isnan(match.category_shares)
    return in_device_category(categories) | (matches(titles, _ONLY_A_DEVICE) & ~is_given)
