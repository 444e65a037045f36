"""The options and limits for reading a file, and the questions that it can raise."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Literal

from babel.numbers import is_currency

from mercari_core.errors import InputError
from mercari_core.roles import BUNDLE, OFFER, ROLES, SITE, Target

MB = 2**20

# Columns that shape the roles or tell sales from other rows, but are not roles themselves.
HELPERS = (
    "department",
    "subcategory",
    "currency",
    "status",
    "cancelled",
    "order",
    "time",
    "refund",
    "amount",
    "postage",
    "discount",
    "order_discount",
    "order_subtotal",
    "coupon",
    "listing",
    "variation",
    "start_price",
    BUNDLE,
    OFFER,
)
# Columns that separate sales from unsold items, where a file holds both.
SALE_OR_STOCK = ("sold_price", "list_price", "sold", "in_stock", "transaction", "payout", SITE)
# Only the shop and the inventory advice read these two groups.
DETAILS = (
    *("listed", "days_listed", "watchers", "sold_so_far"),
    *("sku", "listing_id", "sale_format", "listed_on"),
)
CHARGES = ("fees", "shipping_cost", "fees_returned", "tax_received", "payout_currency", "fee_note")
SUMMED = ("fees", "shipping_cost")  # May be several columns, with + between them.
MAPPABLE = (*ROLES, *HELPERS, *SALE_OR_STOCK, *DETAILS, *CHARGES)
CHOICES = {
    "postage": ("included", "excluded"),
    "prices": ("sold", "asking"),
    "target": tuple(target.value for target in Target),
    "unit": ("whole", "cents"),
    "decimal": ("point", "comma"),
    "dates": ("day-first", "month-first"),
}


@dataclass(frozen=True)
class Limits:
    """The most that is read. The defaults suit one's own computer."""

    file_bytes: int = 4096 * MB
    unpacked_bytes: int = 8192 * MB
    rows: int = 20_000_000
    columns: int = 1000
    title_characters: int = 1000
    text_characters: int = 50_000


LOCAL = Limits()
# A hosted server trains on an upload in the memory that all of its visitors share.
HOSTED = Limits(file_bytes=50 * MB, unpacked_bytes=100 * MB, rows=50_000, text_characters=20_000)


@dataclass(frozen=True)
class ReadOptions:
    """Overrides of how a file is read. None means that it is detected."""

    mapping: Mapping[str, str] = field(default_factory=dict)  # Role to column; "" for none.
    extras: tuple[str, ...] | None = None  # The columns to keep as extras.
    currency: str | None = None
    postage: Literal["included", "excluded"] | None = None
    prices: Literal["sold", "asking"] | None = None
    target: Target | None = None
    decimal: Literal["point", "comma"] | None = None
    dates: Literal["day-first", "month-first"] | None = None
    encoding: str | None = None
    part: str | None = None  # A workbook's sheet or an archive's file.
    photos: Path | None = None  # Measured by whoever asked for the reading.
    limits: Limits = LOCAL
    unit: Literal["whole", "cents"] | None = None  # What the file's money is counted in.

    def __post_init__(self) -> None:
        for role in self.mapping:
            if role not in MAPPABLE:
                raise InputError(f"'{role}' is not a role; use one of {', '.join(MAPPABLE)}.")
        for name, choices in CHOICES.items():
            if (given := getattr(self, name)) not in (None, *choices):
                raise InputError(f"{name} cannot be '{given}'; use {' or '.join(choices)}.")
        if self.currency is not None:
            object.__setattr__(self, "currency", self.currency.strip().upper())
            if not is_currency(self.currency):
                raise InputError(f"'{self.currency}' is not a currency; use a code such as USD.")
        if self.target is not None:
            object.__setattr__(self, "target", Target(self.target))

    def to_json(self) -> str:
        """These options as text, for another process."""
        return json.dumps(asdict(self), default=str, sort_keys=True)

    @classmethod
    def from_json(cls, text: str) -> ReadOptions:
        """The options that `to_json` wrote."""
        values = json.loads(text)
        builders: dict[str, Callable] = {
            "extras": tuple,
            "photos": Path,
            "limits": lambda given: Limits(**given),
        }
        for name, build in builders.items():
            if values.get(name) is not None:
                values[name] = build(values[name])
        return cls(**values)


AS_FOUND = ReadOptions()


@dataclass(frozen=True)
class Question:
    """An ambiguity in a file, resolved by the field `option` of ReadOptions."""

    option: str
    text: str
    answers: Mapping[str, str]  # The option's value, and the same in words.
    meanwhile: str = ""  # What was done without an answer.

    @property
    def in_full(self) -> str:
        """The question, and what was done without an answer."""
        return f"{self.text} {self.meanwhile}".strip()

    @property
    def flag(self) -> str:
        """The flag that answers it in a command."""
        return f"--{self.option} {' or '.join(self.answers)}"

    def __str__(self) -> str:
        return f"{self.in_full} Answer with {self.flag}."


class AmbiguityError(InputError):
    """A question that must be answered before the file can be read."""

    def __init__(self, question: Question) -> None:
        super().__init__(question.in_full, question.flag)
        self.question = question

    def __reduce__(self) -> tuple[type, tuple[Question]]:
        return type(self), (self.question,)


def check_size(size: int, limit: int, what: str) -> None:
    """Refuse a number of bytes over its limit."""
    if size > limit:
        raise InputError(f"{what} is over the limit of {limit / MB:,.0f} MB; split it up.")
