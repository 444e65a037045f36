"""Hide prices stated in a listing's text, as Kaggle does, so that no model copies them."""

import pandas as pd
import polars as pl

MASK = "[rm]"
# What Mercari shows for a description that was left out.
NO_DESCRIPTION = "No description yet"

# ASCII word boundaries keep the search on its fast path in text with emoji or Cyrillic.
_EDGE = r"(?-u:\b)"
_NUMBER = rf"[0-9０-９]+(?:[.,，][0-9０-９]+|[ '][0-9]{{3}}{_EDGE})*"
_SCALE = rf"(?: ?(?:k|lakhs?|lacs?){_EDGE}|万)?"
_SIGN = "[$£€₹¥₽￥＄￡]"
_BEFORE = rf"(?:{_EDGE}(?:us|au|ca|nz))?{_SIGN} ?|{_EDGE}(?:rs\.|inr|usd|gbp) ?"
_AFTER = (
    rf"(?:pounds?|quid|dollars?|bucks|euros?|rupees?|yen|usd|gbp|eur|inr|rub"
    rf"|o\.?v?\.?n\.?o|o\.?b\.?o|or (?:near(?:est)?|best) offer){_EDGE}"
    r"|円|(?:тыс\.? ?|т\. ?)?руб(?:лей|ля|ль)?\.?|т\.? ?р\.?|/-"
)
# "RS 6" is a car, and "EUR 38" and "42 р" are sizes, so these count only with a price's digits.
_ROUND = r"(?:[0-9]{2,}0|[0-9]{1,3}(?:[, ][0-9]{3})+)"
_IF_PRICE_LIKE = rf"{_EDGE}(?:rs ?[0-9][0-9,]{{2,}}|eur ?[0-9]+[.,][0-9]{{2,}}(?:[.,][0-9]+)*)"
# A word must end at a Cyrillic unit, so that "3 рубашки" and "5 раз" stay. That letter is put back.
_PRICE = (
    rf"(?i)(?:{_BEFORE}){_NUMBER}{_SCALE}"
    rf"|{_EDGE}(?:{_NUMBER}{_SCALE} ?(?:{_AFTER})|{_ROUND} ?(?:р\.?|rs))(?P<next>[^а-яёa-z]|$)"
    rf"|{_NUMBER}{_SCALE}円|{_IF_PRICE_LIKE}"
)
_SIGN_AFTER = rf"(?i){_NUMBER}{_SCALE} ?{_SIGN}"


def mask_prices(texts: pd.Series) -> pd.Series:
    """Replace "$20", "20 pounds", "20 ono", "500 руб" and the like with `[rm]`."""
    masked = mask_column(pl.Series(texts.astype("str")))
    return masked.to_pandas().astype("str").set_axis(texts.index).rename(texts.name)


def mask_column(texts: pl.Series) -> pl.Series:
    """`mask_prices` for a Polars column."""
    # Second, so that in "size 8 £20" the sign goes with the 20.
    return texts.str.replace_all(_PRICE, MASK + "${next}").str.replace_all(_SIGN_AFTER, MASK)
