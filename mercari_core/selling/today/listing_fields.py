"""Parse one typed listing by the same rules as a file's cells."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
import polars as pl

from mercari_core.data.options import LOCAL, AmbiguityError
from mercari_core.data.values.amounts import AmountColumn, currency_signs
from mercari_core.data.values.conditions import read_condition
from mercari_core.data.values.currencies import Currency
from mercari_core.data.values.labels import (
    ACCEPTED,
    read_category,
    read_flag,
    read_shipping,
)
from mercari_core.data.values.masking import mask_column
from mercari_core.data.values.texts import typed_texts
from mercari_core.errors import InputError
from mercari_core.listings import EXTRA_DTYPES, ROLES, Listings, Target
from mercari_core.pricer.model import PriceModel

FIELDS = ("title", "description", "brand", "category", "condition", "shipping")
_IN_WORDS = {"condition": read_condition, "shipping": read_shipping}


def read_fields(model: PriceModel, fields: Mapping[str, Any]) -> dict[str, Any]:
    """The filled fields, validated and converted to the types of `Listings`."""
    asking = ("price",) if model.sales.target is Target.DEAL else ()
    allowed = [*FIELDS, *asking, *model.extras]
    given = {**fields, **typed_texts({n: v for n, v in fields.items() if isinstance(v, str)})}
    given = {name: value for name, value in given.items() if not pd.isna(value)}
    if unknown := [name for name in given if name not in allowed]:
        raise InputError(f"This model has no field '{unknown[0]}'; it has {', '.join(allowed)}.")
    if "title" not in given:
        raise InputError("The listing needs a title.")
    for name, value in given.items():
        limit = LOCAL.title_characters if name == "title" else LOCAL.text_characters
        if len(str(value)) > limit:
            raise InputError(f"The {name} is over the limit of {limit:,} characters; shorten it.")
        if name in _IN_WORDS:
            given[name] = read_in_words(name, value)
        elif name in asking or model.extras.get(name) in ("number", "flag", "photo"):
            given[name] = _number(model, name, value)
    if "category" in given:
        given["category"] = read_category(str(given["category"]))
    texts = [name for name in ("title", "description") if name in given]
    masked = mask_column(pl.Series([str(given[name]) for name in texts]))
    return given | dict(zip(texts, masked.to_list(), strict=True))


def read_in_words(role: str, value: object) -> float | None:
    """A condition or who pays shipping, as the table's number."""
    if value is None:
        return None
    if (number := _IN_WORDS[role](str(value))) is None:
        raise InputError(f"The {role} cannot be '{value}'; use {ACCEPTED[role]}.")
    return number


def as_listings(model: PriceModel, rows: list[dict[str, Any]]) -> Listings:
    """Typed listings as a table with the model's extras."""
    dtypes = ROLES | {name: EXTRA_DTYPES[kind] for name, kind in model.extras.items()}
    names = {name for row in rows for name in row}
    columns = {
        n: pd.array([row.get(n) for row in rows], d) for n, d in dtypes.items() if n in names
    }
    return Listings(pd.DataFrame(columns), extras=model.extras, target=model.sales.target)


def read_amount(name: str, value: Any, currency: str | None) -> float:
    """A typed number, read as a file's cell is. One called `price` must be in this currency."""
    if not isinstance(value, str):
        return float(value)
    cells = pl.Series([value])
    try:
        number: float | None = AmountColumn(name, money=name == "price").read(cells).item()
    except AmbiguityError:
        raise InputError(f"The {name} '{value}' is ambiguous; write it as 1500 or 1.50.") from None
    if number is None:
        raise InputError(f"'{value}' is not a number, which {name} must be.")
    if name == "price":
        Currency(currency, None).foreign(currency_signs(cells))  # Refuses another one.
    return number


def _number(model: PriceModel, name: str, value: Any) -> float:
    is_flag = model.extras.get(name) == "flag" and isinstance(value, str)
    if is_flag and (flag := read_flag(value)) is not None:
        return flag
    return read_amount(name, value, model.sales.currency)
