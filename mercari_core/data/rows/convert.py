"""Turn a file's cells into roles and extras, block after block, under one set of conventions."""

import unicodedata
from collections import Counter
from functools import cache

import polars as pl

from mercari_core.data.columns import known_names
from mercari_core.data.columns.column_plan import ColumnPlan
from mercari_core.data.files.grid import Table
from mercari_core.data.headers import fold, names, squash, words
from mercari_core.data.layouts import OTHER, Extra
from mercari_core.data.options import Question, ReadOptions
from mercari_core.data.rows.families import with_order_wide, with_parents, with_shipping
from mercari_core.data.rows.faults import fault_checks
from mercari_core.data.rows.prices import discount_shares, item_prices
from mercari_core.data.rows.statuses import ROUNDED_ID, UNSOLD, statuses
from mercari_core.data.values.amounts import AmountColumn
from mercari_core.data.values.cells import (
    as_label,
    blank_matching,
    change_where,
    map_distinct,
)
from mercari_core.data.values.conditions import UNSTATED, read_condition
from mercari_core.data.values.currencies import Currency, row_currencies
from mercari_core.data.values.dates import DateColumn, month_numbers
from mercari_core.data.values.debris import without_badges, without_markup
from mercari_core.data.values.labels import (
    read_category,
    read_flag,
    read_shipping,
)
from mercari_core.data.values.masking import mask_column
from mercari_core.data.values.texts import less_placeholder, role_text
from mercari_core.data.values.units import cents_question, could_be_cents
from mercari_core.listings import BUNDLE, OFFER, Kind

# Working columns have a space in their names, which no extra has.
FAULT = "bad row"
FIRST_LINE_CHARACTERS = 120

_CAN_BE_UNREADABLE = (
    "price",
    "deal_probability",
    "condition",
    "shipping",
    "date",
    "cost",
    "quantity",
)
_MONEY = (
    *("price", "start_price", "cost", "refund", "amount", "postage"),
    *("discount", "order_discount", "order_subtotal"),
)
# Reading only these columns' distinct cells saves most of their time.
_REPETITIVE = ("condition", "shipping", "price", "date")
_NOT_CANCELLED = r"(?i)^(none$|not |\W*0[.,]0+$)"


class Converter:
    """Holds what is settled about one file, and counts the cells that could not be read."""

    def __init__(self, table: Table, plan: ColumnPlan, options: ReadOptions) -> None:
        self.table, self.plan, self.options = table, plan, options
        self.currency = Currency(options.currency, plan.layout.currency)
        self.dates = DateColumn(plan.columns.get("date", ""), options.dates, plan.layout.dates)
        self.unreadable: Counter[str] = Counter()
        self._amounts: dict[str, AmountColumn] = {}
        self._paths = cache(read_category)
        self._spellings: dict[str, dict[str, str]] = {}

    @property
    def kinds(self) -> dict[str, Kind]:
        """The extras, by kind."""
        flags: dict[str, Kind] = {
            name: "flag" for name in (BUNDLE, OFFER) if name in self.plan.columns
        }
        return {name: extra.kind for name, extra in self.plan.extras.items()} | flags

    @property
    def price_is_for_line(self) -> bool:
        """Whether the price column covers a row's whole quantity."""
        header, listed = self.plan.columns.get("price", ""), self.plan.layout.line_price
        named = squash(header) in (names(listed) if listed else known_names.LINE_PRICE)
        return "quantity" in self.plan.columns and bool(
            named or known_names.LINE_TOTAL_WORDS.search(words(header))
        )

    @property
    def questions(self) -> list[Question]:
        """What was left open without stopping the reading."""
        doubts = [self.dates.question]
        header = self.plan.columns.get("price")
        if header and self.unit_is_open:
            doubts.append(cents_question(self.table.head[header], self.currency.code))
        return [*self.table.questions, *filter(None, doubts)]

    @property
    def unit_is_open(self) -> bool:
        """Whether neither the file nor the person has said what the prices are counted in."""
        header = self.plan.columns.get("price")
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

    def convert(self, block: pl.DataFrame) -> pl.DataFrame:
        """Roles, helpers and extras; FAULT for a row that is no listing; `bad ROLE` flags."""
        cells = {role: less_placeholder(block[name]) for role, name in self.plan.columns.items()}
        if "condition" in cells:
            cells["condition"] = blank_matching(as_label(cells["condition"]), UNSTATED)
        read = {role: self._read_column(role, column) for role, column in cells.items()}
        for role in filter(read.__contains__, _CAN_BE_UNREADABLE):
            gaps = read[role].is_null()
            read[f"bad {role}"] = gaps & as_label(cells[role]).is_not_null() if gaps.any() else gaps
        if "price" in read:
            stated = cells.get("currency")
            read["currency"] = row_currencies(cells["price"], self.plan.columns["price"], stated)
        if "status" in read:
            # A status that is not known to mean sold does not.
            read["bad status"] = read["status"].is_null() & as_label(cells["status"]).is_not_null()
            read["status"] = read["status"].set(read["bad status"], UNSOLD)
        if "discount" in read and self.plan.layout is OTHER:
            read["discount share"] = discount_shares(
                cells["discount"].alias(self.plan.columns["discount"])
            )
        read |= {name: self._extra(block, name, extra) for name, extra in self.plan.extras.items()}
        rows = self._combine(pl.DataFrame(read))
        checks = fault_checks(block, self.plan, self.options.limits)
        rows = rows.with_columns(first_reason(rows, checks).alias(FAULT))
        texts = [role for role in ("title", "description") if role in rows]
        return rows.with_columns(mask_column(rows[role]) for role in texts)

    def count_unreadable(self, rows: pl.DataFrame, roles: tuple[str, ...]) -> None:
        """Remember how many of these rows' cells were left empty for being unreadable."""
        for role in roles:
            if f"bad {role}" in rows and not (role == "date" and self.dates.question):
                self.unreadable[self.plan.columns[role]] += int(rows[f"bad {role}"].sum())

    def _read_column(self, role: str, cells: pl.Series) -> pl.Series:
        if role not in _REPETITIVE or len(cells) < 1000:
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
                return _flags(cells) * float("inf")  # "Yes" covers any price.
            case _ if role in _MONEY:
                amounts = self._numbers(header, cells, money=True)
                return (amounts / 100).round(2) if self.in_cents(header) else amounts
            case "quantity":
                return self._numbers(header, cells, money=False)
            case "deal_probability":
                return as_label(cells).str.replace(",", ".").cast(pl.Float64, strict=False)
            case "date":
                return self.dates.read(cells)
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
            case "order" | "listing":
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
        cells = less_placeholder(block[extra.column])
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
        rows = with_order_wide(rows.with_columns(**made), self.plan.layout.order_wide)
        if "price" in rows:
            rows = item_prices(rows, for_line=self.price_is_for_line)
        rows = with_parents(rows, id_is_listing=columns.get("id") == columns.get("listing"))
        return with_shipping(rows, numbered="order" in columns)


def first_reason(rows: pl.DataFrame, checks: dict[str, pl.Expr]) -> pl.Series:
    """For each row, the name of the first check that holds."""
    reasons = [pl.when(check).then(pl.lit(reason)) for reason, check in checks.items()]
    return rows.with_columns(reason=pl.coalesce(*reasons, pl.lit(None, pl.String)))["reason"]


def _without_zero_decimal(labels: pl.Series) -> pl.Series:
    return change_where(labels, r"^[0-9]+[.,]0$", lambda typed: typed.str.head(-2))


def _flags(cells: pl.Series) -> pl.Series:
    return map_distinct(as_label(cells), read_flag, pl.Float32)


def _all_flags(cells: pl.Series) -> bool:
    texts = as_label(cells).drop_nulls()
    return len(texts) > 0 and not (texts.str.contains(r"\d") | _flags(texts).is_null()).any()
