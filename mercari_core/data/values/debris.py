"""Remove the badges, placeholders and HTML that scraped listings contain."""

import html

import polars as pl

from mercari_core.data.values.cells import change_where, map_distinct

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


def without_badges(titles: pl.Series) -> pl.Series:
    """Titles less what a result page prints around them."""
    return titles.str.replace(_BADGE, "").str.replace(_TRAILER, "").replace("", None)


def without_markup(texts: pl.Series) -> pl.Series:
    """Text less its HTML."""
    texts = change_where(texts, _TAG, lambda some: some.str.replace_all(rf"( *{_TAG} *)+", " "))
    texts = change_where(texts, _ENTITY, lambda some: map_distinct(some, html.unescape, pl.String))
    return texts.str.strip_chars()
