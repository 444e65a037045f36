"""Turn a block of cells into rows of roles and extras."""

from collections.abc import Iterable
from itertools import chain

import polars as pl

from mercari_core.data.columns import known_names
from mercari_core.data.columns.privacy import without_people
from mercari_core.data.headers import names, squash, words
from mercari_core.data.layouts import OTHER
from mercari_core.data.options import CHARGES, DETAILS
from mercari_core.data.rows.cell_reader import CellReader
from mercari_core.data.rows.faults import fault_checks
from mercari_core.data.rows.prices import discount_shares, item_prices
from mercari_core.data.rows.statuses import UNSOLD, is_off_sale
from mercari_core.data.values.cells import (
    as_label,
    blank_matching,
    map_distinct,
)
from mercari_core.data.values.conditions import UNSTATED
from mercari_core.data.values.currencies import row_currencies
from mercari_core.data.values.dates import local_days
from mercari_core.data.values.masking import mask_column
from mercari_core.data.values.texts import without_placeholder
from mercari_core.listings import BUNDLE, OFFER, SITE, Kind

FAULT = "bad row"
EXTRA = "extra "  # Before an extra's name, which may be a role's too.
FIRST_LINE_CHARACTERS = 120

_CAN_BE_UNREADABLE = (
    *("price", "list_price", "deal_probability", "condition", "shipping", "date"),
    *("cost", "quantity", "in_stock"),
)
_WORDED = ("title", "description", "brand", "department", "category", "subcategory")
_SIGNED = ("amount", "payout", "refund", "discount")  # Here -1 is an amount, and not a gap.
# What a listing's first row says for all of its variations.
_INHERITED = (
    "title",
    "description",
    "brand",
    "category",
    "condition",
    "status",
    "off sale",
    "date",
    "currency",
)


class Converter(CellReader):
    """Converts blocks to rows, including the roles that combine several columns."""

    @property
    def kinds(self) -> dict[str, Kind]:
        """The extras, by kind."""
        flags: dict[str, Kind] = {
            name: "flag" for name in (BUNDLE, OFFER) if name in self.plan.columns
        }
        site: dict[str, Kind] = {SITE: "category"} if SITE in self.plan.columns else {}
        return {name: extra.kind for name, extra in self.plan.extras.items()} | flags | site

    @property
    def price_is_for_line(self) -> bool:
        """Whether the price column covers a row's whole quantity."""
        header, listed = self.plan.columns.get("price", ""), self.plan.layout.line_price
        named = squash(header) in (names(listed) if listed else known_names.LINE_PRICE)
        return "quantity" in self.plan.columns and bool(
            named or known_names.LINE_TOTAL_WORDS.search(words(header))
        )

    def convert(self, block: pl.DataFrame) -> pl.DataFrame:
        """Roles, helpers and extras; FAULT for a row that is no listing; `bad ROLE` flags."""
        cells = {
            role: block[name] if role in _SIGNED else without_placeholder(block[name])
            for role, name in self.plan.columns.items()
            if role not in (*DETAILS, *CHARGES)
        }
        if (encoding := self.table.encoding) and encoding.rivals and not self.misspelt:
            # Only the columns that are read, since a buyer's name is neither shown nor needed.
            shown = [name for role, name in self.plan.columns.items() if role in _WORDED]
            shown += [extra.column for extra in self.plan.extras.values()]
            typed = (
                without_people(as_label(block[name]).drop_nulls(), prose=True) for name in shown
            )
            self.misspelt = encoding.question(chain(*typed))
        if "condition" in cells:
            cells["condition"] = blank_matching(as_label(cells["condition"]), UNSTATED)
        read = {role: self._read_column(role, column) for role, column in cells.items()}
        for role in filter(read.__contains__, _CAN_BE_UNREADABLE):
            gaps = read[role].is_null()
            read[f"bad {role}"] = gaps & as_label(cells[role]).is_not_null() if gaps.any() else gaps
        for role in filter(read.__contains__, self.plan.layout.zero_is_unknown):
            read[role] = read[role].replace(0, None)
        prices = [cells[role] for role in ("price", "list_price") if role in read]
        if signs := [row_currencies(each, each.name, cells.get("currency")) for each in prices]:
            read["currency"] = signs[0].fill_null(signs[-1])
        if "date" in read and not self.plan.layout.published:
            read["date"] = local_days(read["date"], cells["date"], self.sign or "USD")
        if "status" in read:
            # An unknown status counts as not sold.
            texts = as_label(cells["status"])
            read["bad status"] = read["status"].is_null() & texts.is_not_null()
            read["status"] = read["status"].set(read["bad status"], UNSOLD)
            read["off sale"] = map_distinct(texts, is_off_sale, pl.Boolean)
        if "discount" in read and self.plan.layout is OTHER:
            read["discount share"] = discount_shares(
                cells["discount"].alias(self.plan.columns["discount"])
            )
        for name, extra in self.plan.extras.items():
            read[EXTRA + name] = self._extra(block, name, extra)
        rows = self._combine(pl.DataFrame(read))
        checks = fault_checks(block, self.plan, self.options.limits)
        rows = rows.with_columns(first_reason(rows, checks).alias(FAULT))
        worded = [role for role in ("title", "description") if role in rows]
        return rows.with_columns(mask_column(rows[role]) for role in worded)

    def count_unreadable(self, rows: pl.DataFrame, roles: tuple[str, ...]) -> None:
        """Remember how many of these rows' cells were left empty for being unreadable."""
        for role in roles:
            if f"bad {role}" in rows and not (role == "date" and self.dates.question):
                header = self.price_header if role == "price" else self.plan.columns.get(role)
                self.unreadable[header or role] += int(rows[f"bad {role}"].sum())

    def _combine(self, rows: pl.DataFrame) -> pl.DataFrame:
        """The roles that are made from more than one column."""
        columns, made = self.plan.columns, {}
        if levels := [role for role in ("department", "category", "subcategory") if role in rows]:
            made["category"] = pl.concat_str(levels, separator="/", ignore_nulls=True).replace(
                "", None
            )
        if columns["title"] == columns.get("description"):
            line = pl.col("title").str.extract(r"^(.*)").str.strip_chars()
            short = line.str.len_chars() <= FIRST_LINE_CHARACTERS
            start = line.str.head(FIRST_LINE_CHARACTERS).str.replace(r"\s+\S*$", "")
            rest = pl.col("description").str.replace(r"^.*\s*", "").replace("", None)
            made["title"] = pl.when(short).then(line).otherwise(start)
            made["description"] = pl.when(short).then(rest).otherwise("description")
        if "refund" in rows:
            made["refund"] = pl.col("refund").fill_nan(None)
        if "order" not in rows and {"date", "time", BUNDLE} <= set(rows.columns):
            made["order"] = pl.when(pl.col(BUNDLE) == 1).then(pl.concat_str("date", "time"))
        rows = _with_order_wide(rows.with_columns(**made), self.plan.layout.order_wide)
        if "price" in rows:
            rows = item_prices(rows, for_line=self.price_is_for_line)
        rows = _with_parents(rows, id_is_listing=columns.get("id") == columns.get("listing"))
        return _with_shipping(rows, numbered="order" in columns)


def first_reason(rows: pl.DataFrame, checks: dict[str, pl.Expr]) -> pl.Series:
    """For each row, the name of the first check that holds."""
    reasons = [pl.when(check).then(pl.lit(reason)) for reason, check in checks.items()]
    return rows.with_columns(reason=pl.coalesce(*reasons, pl.lit(None, pl.String)))["reason"]


def _with_order_wide(rows: pl.DataFrame, names: Iterable[str]) -> pl.DataFrame:
    """Give each of an order's rows what only one of them states."""
    if "order" not in rows:
        return rows
    known = pl.col("order").is_not_null()
    return rows.with_columns(
        pl.when(known).then(pl.col(name).max().over("order")).otherwise(name)
        for name in names
        if name in rows
    )


def _with_parents(rows: pl.DataFrame, *, id_is_listing: bool) -> pl.DataFrame:
    """Fill a variation's gaps from its listing. A row with no price only adds a photo."""
    if not {"listing", "price"} <= set(rows.columns):
        return rows
    listing = pl.col("listing")
    if "variation" in rows:
        # eBay's revise file names a listing only on the row above its variations.
        is_variation = pl.col("variation").is_not_null() & pl.col("title").is_null()
        parent = pl.when(~is_variation).then(listing.fill_null("")).forward_fill().replace("", None)
        rows = rows.with_columns(listing.fill_null(pl.when(is_variation).then(parent)))
    inherits = listing.is_not_null() & pl.col("price").is_not_null()
    return rows.with_columns(
        pl.col(name).fill_null(pl.when(inherits).then(pl.col(name).max().over("listing")))
        for name in (*_INHERITED, *(["id"] if id_is_listing else []))
        if name in rows
    )


def _with_shipping(rows: pl.DataFrame, *, numbered: bool) -> pl.DataFrame:
    """Who paid for shipping, from what the buyer was charged for it."""
    if "postage" not in rows or "shipping" in rows:
        return rows
    postage = _with_order_wide(rows, ["postage"])["postage"]
    if numbered and rows["order"].is_null().all():
        # Without order numbers, a 0 may be the second item of an order and not free shipping.
        postage = postage.set((postage <= 0).fill_null(False), None)
    return rows.with_columns(shipping=(postage == 0).cast(pl.Float32))
