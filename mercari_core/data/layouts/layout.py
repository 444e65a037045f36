"""The description of one kind of file."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from mercari_core.listings import Kind, Target

# When two kinds of file hold one sale, the lower rank's figures count.
STATEMENT, BY_ORDER, WITHOUT_FEES, CROSS_LISTER, SPREADSHEET, BY_HAND, BY_LISTING = range(7)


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
    columns: Mapping[str, str]  # Role to header, or to headers to add up with + between them.
    site: str | None = None  # Unless a column names it.
    sold: bool | None = True  # False for an inventory, and None where it varies by row.
    rank: int = STATEMENT
    extras: Mapping[str, Extra] = field(default_factory=dict)
    codes: Mapping[str, Mapping[str, float]] = field(default_factory=dict)  # A role's own codes.
    order_wide: tuple[str, ...] = ()  # Helpers that only an order's first row fills.
    line_price: str = ""  # Headers of prices that cover a row's whole quantity.
    html: bool = False  # Descriptions are written in it.
    cents: bool = False  # Bare whole prices are hundredths.
    unique_ids: bool = False  # An id is one sale, where elsewhere it is a product that sells again.
    sale_types: str | None = None  # The only values of `status` that are sales.
    sums_variations: bool = False  # A listing with variations starts with a row for them all.
    # Where the file states the payout, this amount absorbs any difference from the other amounts.
    remainder: Literal["fees", "shipping_cost"] = "fees"
    zero_is_unknown: tuple[str, ...] = ()
    labels_apart: bool = False  # Shipping labels have rows of their own.
    currency: str | None = None  # Unless the file says otherwise.
    dates: Literal["day-first", "month-first"] | None = None  # Likewise.
    period: str | None = None
    target: Target = Target.PRICE
    includes_postage: bool = False
    lemma_language: str | None = None
    published: bool = False  # A public data set rather than somebody's own records.
    submission: tuple[str, ...] = ("test_id", "price")  # A contest's headers: any id, the target.


SIZE_AND_COLOUR = {"size": Extra("Size"), "colour": Extra("Color, Colour, Primary Color")}
