"""Parse each column by its role, with the same number and date formats for every block."""

import re
import unicodedata
from collections import Counter
from functools import cache, cached_property

import polars as pl

from mercari_core.data.columns import known_names
from mercari_core.data.columns.column_plan import ColumnPlan
from mercari_core.data.columns.privacy import without_people
from mercari_core.data.files.grid import Table
from mercari_core.data.headers import fold, words
from mercari_core.data.layouts import OTHER, Extra
from mercari_core.data.options import Question, ReadOptions
from mercari_core.data.rows.statuses import ROUNDED_ID, SOLD, statuses
from mercari_core.data.values.amounts import AmountColumn
from mercari_core.data.values.cells import (
    as_label,
    as_text,
    blank_matching,
    change_where,
    map_distinct,
)
from mercari_core.data.values.conditions import read_condition
from mercari_core.data.values.currencies import (
    Currency,
    cents_question,
    could_be_cents,
    row_currencies,
)
from mercari_core.data.values.dates import DateColumn, month_numbers, read_times
from mercari_core.data.values.labels import (
    read_category,
    read_flag,
    read_shipping,
)
from mercari_core.data.values.masking import MASK, mask_column
from mercari_core.data.values.sites import site_name
from mercari_core.data.values.texts import (
    role_text,
    without_badges,
    without_markup,
    without_placeholder,
)
from mercari_core.listings import BUNDLE, OFFER

_MONEY = (
    *("price", "list_price", "start_price", "cost", "refund", "amount", "postage", "payout"),
    *("discount", "order_discount", "order_subtotal", "fees_returned", "tax_received"),
)
_COUNTS = ("quantity", "in_stock", "watchers", "days_listed", "sold_so_far")
# Reading only these columns' distinct cells saves most of their time.
_REPETITIVE = ("condition", "shipping", "price", "date")
_NOT_CANCELLED = r"(?i)^(none$|not |\W*0[.,]0+$)"


class CellReader:
    """Holds the formats inferred for one file, and counts the cells that could not be read."""

    def __init__(self, table: Table, plan: ColumnPlan, options: ReadOptions) -> None:
        self.table, self.plan, self.options = table, plan, options
        self.currency = Currency(options.currency, plan.layout.currency)
        self.dates, self.listed = (
            DateColumn(plan.columns.get(role, ""), options.dates, self._usual_dates())
            for role in ("date", "listed")
        )
        self.misspelt: Question | None = None
        self.unreadable: Counter[str] = Counter()
        self._amounts: dict[str, AmountColumn] = {}
        self._paths = cache(read_category)
        self._spellings: dict[str, dict[str, str]] = {}

    @property
    def price_header(self) -> str | None:
        """The header of the prices that the reading is for."""
        return self.plan.asking if self.plan.inventory else self.plan.columns.get("price")

    @cached_property
    def sign(self) -> str | None:
        """The commonest currency or sign, from which a country's formats are inferred."""
        head, columns = self.table.head.head(200), self.plan.columns
        given = self.options.currency or self.plan.layout.currency
        if given or not (header := columns.get("price")):
            return given
        stated = head[columns["currency"]] if "currency" in columns else None
        return min(row_currencies(head[header], header, stated).drop_nulls().mode(), default=None)

    def _usual_dates(self) -> str | None:
        """A site writes dates as its country does."""
        if self.plan.layout.dates or not self.plan.layout.site or not self.sign:
            return self.plan.layout.dates
        return "month-first" if self.sign in ("$", "USD") else "day-first"

    @cached_property
    def _listed_order(self) -> str | None:
        """The order that the listed dates show, since one file writes all its dates one way."""
        column = DateColumn(self.listed.name)
        if column.name:
            column.read(self.table.head[column.name])
        return column.order

    @property
    def questions(self) -> list[Question]:
        """The ambiguities that did not stop the reading."""
        doubts = [self.misspelt, self.dates.question or self.listed.question]
        if (header := self.price_header) and self.unit_is_open:
            doubts.append(cents_question(self.table.head[header], self.currency.code))
        return [*self.table.questions, *filter(None, doubts)]

    @property
    def unit_is_open(self) -> bool:
        """Whether neither the file nor the person has said what the prices are counted in."""
        header = self.price_header
        said = self.options.unit or self.options.currency or self.plan.layout.currency
        if said or not header or self.in_cents(header):
            return False
        return not row_currencies(self.table.head[header].head(200), header, None).count()

    def in_cents(self, header: str) -> bool:
        """Whether this column of money counts hundredths."""
        if self.options.unit:
            return self.options.unit == "cents"
        head = self.table.head
        said = self.plan.layout.cents or known_names.CENTS_WORDS.search(words(header))
        divisor = header.removesuffix("amount") + "divisor"  # As programs describe money.
        divided = divisor in head and set(as_label(head[divisor]).drop_nulls()) == {"100"}
        return bool(said or divided) and could_be_cents(head[header])

    def detail(self, block: pl.DataFrame, role: str) -> pl.Series | None:
        """One of the DETAILS or CHARGES, which are read only for those who need them."""
        if role in self.plan.sums:
            parts = pl.DataFrame([self._charge(block[name]) for name in self.plan.sums[role]])
            is_stated = pl.any_horizontal(pl.all().is_not_null())
            return parts.select(pl.when(is_stated).then(pl.sum_horizontal(pl.all()))).to_series()
        header = self.plan.columns.get(role)
        return self._read(role, block[header]) if header else None

    def _charge(self, cells: pl.Series) -> pl.Series:
        amounts, texts = self._money(cells), as_text(cells)
        self.unreadable[cells.name] += int((amounts.is_null() & texts.str.contains(r"\d")).sum())
        if self.plan.layout is not OTHER:
            return amounts.alias(cells.name)
        # In a sheet, signs are unreliable and the accounting format writes 0 as a dash.
        is_nil = texts.str.contains(r"(?i)^(\W? *[-–—] *\W?|none)$").fill_null(False)
        return amounts.abs().set(is_nil, 0).alias(cells.name)

    def _money(self, cells: pl.Series) -> pl.Series:
        amounts = self._numbers(cells.name, cells, money=True)
        return (amounts / 100).round(2) if self.in_cents(cells.name) else amounts

    def _read_column(self, role: str, cells: pl.Series) -> pl.Series:
        # Brands and categories of other files need every cell, to find the commonest spelling.
        from_menu = self.plan.layout.published and role in ("brand", "category")
        if not (role in _REPETITIVE or from_menu) or len(cells) < 1000:
            return self._read(role, cells)
        distinct = cells.unique(maintain_order=True)
        return cells.replace_strict(distinct, self._read(role, distinct))

    def _read(self, role: str, cells: pl.Series) -> pl.Series:
        header = self.plan.columns[role]
        match role:
            case "title" if self.plan.layout is OTHER:
                return without_badges(role_text(role, cells))
            case "description" if self.plan.layout.html:
                return without_markup(role_text(role, cells))
            case "title" | "description":
                return role_text(role, cells)
            case "refund" if _all_flags(cells):
                return _flags(cells) * float("inf")  # "Yes" means a full refund.
            case _ if role in _MONEY:
                return self._money(cells.alias(header))
            case _ if role in _COUNTS:
                return self._numbers(header, cells, money=False)
            case "deal_probability":
                return as_label(cells).str.replace(",", ".").cast(pl.Float64, strict=False)
            case "date":
                self.dates.usual = self._listed_order or self.dates.usual
                return self.dates.read(cells)
            case "listed":
                self.listed.usual = self.dates.order or self.listed.usual
                return self.listed.read(cells)
            case "time":
                return read_times(cells).dt.strftime("%H:%M")
            case "site":
                typed = blank_matching(without_people(as_label(cells)), re.escape(MASK))
                return map_distinct(typed, site_name, pl.String)
            case "sold":
                # A tick, a date or any other value that does not mean unsold.
                texts = as_label(cells)
                return texts.is_not_null() & (statuses(texts, None, header).fill_null(SOLD) == SOLD)
            case "condition" | "shipping":
                codes = self.plan.layout.codes.get(role, {})
                read = read_condition if role == "condition" else read_shipping
                return map_distinct(
                    as_label(cells), lambda text: codes.get(text, read(text, header)), pl.Float32
                )
            case "department" | "category" | "subcategory":
                paths = map_distinct(as_label(cells), self._paths, pl.String)
                return self._one_spelling(role, paths)
            case "brand":
                return self._one_spelling(role, as_label(cells))
            case "status":
                # Under "Sold?", people mark what sold and leave the rest blank.
                ticked = _all_flags(self.table.head[header])
                texts = as_label(cells).fill_null("no") if ticked else as_label(cells)
                return statuses(texts, self.plan.layout.sale_types, header)
            case "id":
                return _without_zero_decimal(as_label(cells))
            case "order" | "listing" | "listing_id" | "transaction":
                return blank_matching(_without_zero_decimal(as_label(cells)), ROUNDED_ID)
            case "cancelled":
                marked = ~as_label(cells).str.contains(_NOT_CANCELLED).fill_null(True)
                return marked & _flags(cells).ne_missing(0)
            case _ if role in (BUNDLE, OFFER):
                return _flags(cells)
        return as_label(cells)

    def _one_spelling(self, name: str, labels: pl.Series) -> pl.Series:
        """Give labels that differ only in how they were typed their commonest spelling."""
        labels = change_where(labels, "[‘’]", lambda typed: typed.str.replace_all("[‘’]", "'"))
        if self.plan.layout.published:  # There, labels come from a menu: PINK is not Pink.
            return labels
        spellings = self._spellings.setdefault(name, {})

        def spelling(label: str) -> str:
            return spellings.setdefault(
                unicodedata.normalize("NFKC", label).casefold().rstrip("."), label
            )

        counts = Counter(labels.drop_nulls())
        for label in sorted(counts, key=lambda each: (-counts[each], each.isupper(), each)):
            spelling(label)
        return map_distinct(labels, spelling, pl.String)

    def _numbers(self, name: str, cells: pl.Series, *, money: bool) -> pl.Series:
        column = AmountColumn(name, self.options.decimal, money, self.table.separator == ";")
        return self._amounts.setdefault(name, column).read(cells)

    def _extra(self, block: pl.DataFrame, name: str, extra: Extra) -> pl.Series:
        cells = without_placeholder(block[extra.column])
        texts = as_label(cells)
        if extra.pattern and extra.kind == "flag":
            return texts.str.contains(f"(?i){extra.pattern}").cast(pl.Float32)
        if extra.pattern:
            texts = texts.str.extract(f"(?i){extra.pattern}")
        if extra.kind == "flag":
            return _flags(texts)
        if extra.kind == "text":
            return mask_column(texts)
        if extra.kind == "category":
            return self._one_spelling(name, _without_zero_decimal(texts))
        if cells.dtype.is_numeric() and not extra.pattern:
            texts = cells
        numbers = self._numbers(name, texts, money=False)
        if extra.pattern:
            months = map_distinct(texts, lambda text: month_numbers().get(fold(text)), pl.Float64)
            return numbers.fill_null(months)
        return numbers


def _without_zero_decimal(labels: pl.Series) -> pl.Series:
    return change_where(labels, r"^[0-9]+[.,]0$", lambda typed: typed.str.head(-2))


def _flags(cells: pl.Series) -> pl.Series:
    return map_distinct(as_label(cells), read_flag, pl.Float32)


def _all_flags(cells: pl.Series) -> bool:
    texts = as_label(cells).drop_nulls()
    return len(texts) > 0 and not (texts.str.contains(r"\d") | _flags(texts).is_null()).any()
