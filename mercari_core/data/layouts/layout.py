"""What is said about one kind of file."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from mercari_core.listings import Kind, Target


@dataclass(frozen=True)
class Extra:
    """An extra column. With a pattern it is the first group, or for a flag whether it matches."""

    column: str
    kind: Kind = "category"
    pattern: str | None = None


@dataclass(frozen=True)
class Layout:
    """One kind of file. Wherever a header is named, commas separate its other spellings."""

    name: str
    label: str
    source: str  # Where people get such a file.
    signature: tuple[str, ...]  # The headers that it is recognised by.
    columns: Mapping[str, str]  # Role or helper to header; absent ones are left out.
    # In a file of both sales and stock, the columns that differ for the stock.
    stock: Mapping[str, str] = field(default_factory=dict)
    extras: Mapping[str, Extra] = field(default_factory=dict)
    codes: Mapping[str, Mapping[str, float]] = field(default_factory=dict)  # A role's own codes.
    order_wide: tuple[str, ...] = ()  # Helpers that only an order's first row fills.
    line_price: str = ""  # Headers of prices that cover a row's whole quantity.
    html: bool = False  # Descriptions are written in it.
    cents: bool = False  # Bare whole prices are hundredths.
    unique_ids: bool = False  # An id is one sale, where elsewhere it is a product that sells again.
    sale_types: str | None = None  # The only values of `status` that are sales.
    currency: str | None = None  # Unless the file says otherwise.
    dates: Literal["day-first", "month-first"] | None = None  # Likewise.
    period: str | None = None
    target: Target = Target.PRICE
    sold: bool = True
    includes_postage: bool = False
    lemma_language: str | None = None
    published: bool = False  # A public data set rather than somebody's own records.
    submission: tuple[str, ...] = ("test_id", "price")  # A contest's headers: any id, the target.


SIZE_AND_COLOUR = {"size": Extra("Size"), "colour": Extra("Color, Colour, Primary Color")}
