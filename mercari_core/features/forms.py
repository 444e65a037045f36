"""Whether a title offers the thing itself, or a lot, a broken one or something that goes with it.

Such titles share nearly every word with the thing's own, and say little about its price.
"""

import numpy as np
import pandas as pd
import polars as pl
from numpy.typing import NDArray

from mercari_core.features.words import TEXT, read_text

# Accessories whose names are also other things' words: a rubber band, a long sleeve.
_FITTINGS = "cover|skin|sleeve|strap|band|stand|mount|holder|dock"
_ANY_ACCESSORY = rf"\b(?:{_FITTINGS}|case|protector|charger|cable|cord|adapter)s?\b"
# A title is of the first kind that it names. "Only" and "for" mark the ones that are not listed.
_COMPANIONS = {
    "an empty box": r"empty (?:\w+ ){0,3}(?:box|packag\w+|tin|bottle)|(?:box|packaging|ovp) only"
    r"|only (?:the )?box|box no game|nur (?:ovp|karton|verpackung)|leerkarton",
    "a manual": r"(?:instructions?|owners?|users?|service) (?:manual|guide|book(?:let)?)s?"
    r"|(?:manual|instruction|booklet)s? (?:only|for)|(?:manual|instruction)s?\W*$|bauanleitung",
    "a case": r"case|cases|(?:phone|dust|back|protective|silicone) covers?|hülle",
    "a lid": r"lids?|deckel",
    "an accessory": r"(?:screen|lens) protectors?|tempered glass|charger|charging (?:dock|stand)"
    r"|power (?:cord|supply|adapter)|(?:ac|dc) adapter|cable|remote|replacement"
    rf"|(?:{_FITTINGS}|attachment|decal)s? (?:for|only)"
    r"|(?:adapter|cord|battery|bag|pouch|sticker)s? only",
}
FORMS = ("the item", "a lot", "for parts", *_COMPANIONS)
ITEM, LOT, FOR_PARTS = range(3)

_LOT = r"\b(?:(?:job)?lot|bulk|wholesale|konvolut|bundle of \d+)\b"
_BROKEN = (
    r"\b(?:for (?:parts|repair|spares)|(?:parts|spares)(?: only|\W+(?:or |and )?repairs?)"
    r"|(?:not|non)\W?working|(?:does ?n[o]?t|wont|cant) (?:work|turn on|power on)|no power"
    r"|icloud locked|faulty|defective|defekt|broken|cracked (?:screen|back|glass|lcd))\b"
)
# What comes with the item, or is missing from it, follows one of these.
_INCLUDED = (
    r"(?:\b(?:with|w|without|wo|no|in|inc|incl|includes?|including|and|complete|cib|missing|mit"
    r"|ohne)\b|[+&]|, (?:case|charger|cable|manual|remote|lid)s?,).*"
)
# Here the same words say what the item is made of, or how it is packed.
_DESCRIPTIVE = (
    r"\b(?:(?:alumini?um|steel|titanium|ceramic|gold|\d+ ?mm|clam ?shell|slip|jewel) case|case of"
    r"|cable[ -]knit|dodge charger|remote control(?:led)? (?:car|boat|truck|plane|toy))\b"
)
# Words for a piece of something, or a stand-in for it. Many name whole things too, so they mark a
# listing only together with a much lower price.
_PIECE = (
    r"\b(?:only|(?:adapter|attachment|bag|band|base|batter(?:y|ie)|belt|blade|board|bowl|box|bracket"
    r"|brush|button|cap|carafe|clip|controller|cord|cover|cushion|decal|dock|door|filter|gasket"
    r"|grille?|guide|handle|head|holder|hood|hook|hose|insert|jar|keychain|kit|knob|lace|magnet"
    r"|motor|mount|nozzle|pad|panel|part|pen|pitcher|poster|pouch|screen|seal|shell|skin|sleeve"
    r"|stand|sticker|strap|stylus|tamper|tip|tool|tray|wand|wheel|whisk)s?"
    r"|repro\w*|replica|fake|dummy|untested|as.is)\b"
)
_COUNT = (
    r"\b(?:(?:lot|set|pack|bundle|case|box) of \(?(\d{1,3})\b|x ?(\d{1,2})$"
    r"|(\d{1,3})[ -]?(?:pack|pk|ct|count|pairs?|bars|x )\b)"
)


_HEAD = TEXT.str.replace_all(_DESCRIPTIVE, " ").str.replace(_INCLUDED, "")


def _form() -> pl.Expr:
    form = pl.lit(ITEM)
    for name, words in reversed(_COMPANIONS.items()):
        # "Box only" holds wherever it stands, unless the box is what is missing.
        text = TEXT.str.replace_all(r"\bno box\b", " ") if name == "an empty box" else _HEAD
        is_named = text.str.contains(rf"\b(?:{words})(?:\b|$)")
        form = pl.when(is_named).then(FORMS.index(name)).otherwise(form)
    is_broken = TEXT.str.replace_all(r"\b(?:not|never) broken|broken in\b", "").str.contains(
        _BROKEN
    )
    return (
        pl.when(is_broken).then(FOR_PARTS).when(TEXT.str.contains(_LOT)).then(LOT).otherwise(form)
    )


_READING = pl.struct(
    form=_form().cast(pl.Int8),
    count=TEXT.str.extract(_COUNT, 0).str.extract(r"(\d+)").cast(pl.Float64, strict=False),
)


def forms_and_counts(titles: pd.Series) -> tuple[NDArray[np.int8], NDArray[np.float64]]:
    """Each title's place in `FORMS`, and how many things it says that it is for."""
    codes, distinct = titles.array.factorize(use_na_sentinel=False)
    read = read_text(distinct, _READING).struct.unnest()
    return read["form"].to_numpy()[codes], read["count"].fill_null(1).clip(1).to_numpy()[codes]


def listing_forms(titles: pd.Series, conditions: pd.Series) -> NDArray[np.int8]:
    """Each listing's place in `FORMS`, by its title or a condition such as "Parts Only"."""
    is_broken = forms_and_counts(conditions.fillna(""))[0] == FOR_PARTS
    return np.where(is_broken, np.int8(FOR_PARTS), forms_and_counts(titles)[0])


def names_an_accessory(titles: pd.Series) -> NDArray[np.bool_]:
    """Whether each title has an accessory's word, other than for what comes with the item."""
    return read_text(titles, _HEAD.str.contains(_ANY_ACCESSORY)).to_numpy()


def may_be_a_piece(titles: pd.Series) -> NDArray[np.bool_]:
    """Whether each title has a word for a part, an attachment or a copy."""
    return read_text(titles, _HEAD.str.contains(_PIECE)).to_numpy()
