"""Whether a column of money counts whole units or cents."""

import polars as pl
from babel.numbers import get_currency_precision

from mercari_core.data.options import Question
from mercari_core.data.values.cells import as_label

UNITS = {"cents": "Cents, so 1800 is 18.00", "whole": "Whole units, as they stand"}
FEWEST_PRICES = 5


def could_be_cents(cells: pl.Series) -> bool:
    """Whether every figure is a bare whole number, as programs write cents."""
    texts = as_label(cells).drop_nulls()
    figures = texts.filter(texts.str.contains(r"\d"))
    return len(figures) > 0 and bool(figures.str.contains(r"^-?\d+(\.0)?$").all())


def cents_question(cells: pl.Series, currency: str | None) -> Question | None:
    """The question for bare prices that are large and end as cents do."""
    if not could_be_cents(cells) or (currency and get_currency_precision(currency) == 0):
        return None
    prices = as_label(cells).cast(pl.Float64, strict=False).drop_nulls()
    ends_so = (prices >= 100) & (prices % 100).is_in([0.0, 49.0, 50.0, 95.0, 99.0])
    if len(prices) < FEWEST_PRICES or ends_so.sum() < 0.9 * len(prices):
        return None
    text = f"The prices in '{cells.name}' were taken as whole units, but they may be cents."
    return Question("unit", text, UNITS)
