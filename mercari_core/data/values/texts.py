"""The text of a listing's fields, from a file or the form, less a scraper's badges and HTML."""

import html
from collections.abc import Mapping

import polars as pl

from mercari_core.data.values.cells import (
    EMPTY_LABEL,
    as_text,
    blank_out,
    change_where,
    map_distinct,
)
from mercari_core.data.values.masking import NO_DESCRIPTION

# A result page's own tiles, which have a title and often a price.
PLACEHOLDER = (
    r"(?i)^(shop on ebay|results matching fewer words|sponsored( ad)?|advertisement|anzeige"
    r"|gesponsert|sponsorisé|patrocinado|sponsorizzato|loading\W*|(see|show|view) (more|all)"
    r"|(title )?not (found|available)|no title( found)?|n/a|null|nan|undefined)$"
)
_BADGE = (
    r"^(?:(?i:new listing|newly listed|neues angebot|nouvelle annonce|nuevo anuncio|anuncio nuevo"
    r"|nuova inserzione|nieuwe aanbieding|details about|details zu)[\s:!-]*|SPONSORED\s*)+"
)
_TRAILER = (
    r"(?i)\s*(opens in a new (window|tab)( or tab)?|wird in neuem fenster oder tab geöffnet"
    r"|la page s.ouvre dans une nouvelle fenêtre.*|se abre en una (nueva ventana|ventana nueva).*"
    r"|viene aperta una nuova finestra.*|\| (ebay|etsy|poshmark|mercari|depop|vinted)( \w\w)?)\.?$"
)
_TAG = (
    r"(?i)</?([abipu]|br|div|span|[uo]l|li|strong|em|h\d|meta|img|font|table|t[dhr])(\s[^<>]*)?/?>"
)
_ENTITY = r"&([a-zA-Z]{2,8}|#x?[0-9a-fA-F]{2,6});"


def without_placeholder(cells: pl.Series) -> pl.Series:
    """Collected data often has -1 for an empty cell."""
    if cells.dtype.is_signed_integer() or cells.dtype.is_float():
        return cells.set((cells == -1).fill_null(False), None)
    return blank_out(cells, ["-1", "-1.0"]) if cells.dtype == pl.String else cells


def role_text(role: str, cells: pl.Series) -> pl.Series:
    """A field's cells as tidy text, missing where they only say that there is nothing."""
    return as_text(cells, _empty_markers(role))


def typed_texts(fields: Mapping[str, str]) -> dict[str, str | None]:
    """`role_text` of one cell for each role, in a single pass."""
    texts = as_text(without_placeholder(pl.Series(list(fields.values()), dtype=pl.String)))
    pairs = zip(fields, texts.to_list(), strict=True)
    return {role: None if text in _empty_markers(role) else text for role, text in pairs}


def _empty_markers(role: str) -> list[str]:
    return {"title": [], "description": [NO_DESCRIPTION]}.get(role, EMPTY_LABEL)


def without_badges(titles: pl.Series) -> pl.Series:
    """Titles less what a result page prints around them."""
    return titles.str.replace(_BADGE, "").str.replace(_TRAILER, "").replace("", None)


def without_markup(texts: pl.Series) -> pl.Series:
    """Text less its HTML."""
    texts = change_where(texts, _TAG, lambda some: some.str.replace_all(rf"( *{_TAG} *)+", " "))
    texts = change_where(texts, _ENTITY, lambda some: map_distinct(some, html.unescape, pl.String))
    return texts.str.strip_chars()
