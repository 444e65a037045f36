"""Read an export for the shop: its sales with their money, and its unsold stock."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import polars as pl

from mercari_core.data.columns.column_plan import make_plan
from mercari_core.data.columns.privacy import without_contacts
from mercari_core.data.files.sheets import SHEET
from mercari_core.data.files.tables import Source, open_table, source_name
from mercari_core.data.layouts import OTHER
from mercari_core.data.ledger.cells import LedgerCells
from mercari_core.data.ledger.columns import ANY_SPREADSHEET, BOOKS, BY_LISTING, OFF_SALE
from mercari_core.data.ledger.entries import with_money
from mercari_core.data.ledger.tables import (
    ENTRIES,
    SALE,
    STOCK,
    conform,
)
from mercari_core.data.notes import unreadable_notes
from mercari_core.data.options import AmbiguityError, Question, ReadOptions
from mercari_core.data.reader import AS_FOUND, by_reason
from mercari_core.data.rows.convert import FAULT, Converter, first_reason
from mercari_core.data.rows.statuses import OTHER_ENTRY, REFUND, SOLD, UNSOLD, statuses
from mercari_core.data.rows.unsold import are_sales, marks_of_sale, still_in_stock, were_paid
from mercari_core.data.values.amounts import SHARED_SIGNS
from mercari_core.data.values.cells import as_label, map_distinct
from mercari_core.data.values.debris import without_markup
from mercari_core.data.values.masking import MASK
from mercari_core.data.values.texts import role_text
from mercari_core.errors import InputError

_CONVERTED = {
    **dict.fromkeys(("title", "brand", "category", "status", "order", "time"), pl.String),
    **dict.fromkeys(("currency", "listing", FAULT), pl.String),
    **dict.fromkeys(("price", "line total", "quantity", "cost", "postage"), pl.Float64),
    **dict.fromkeys(("refund", "amount", "condition", "shipping", "bundle", "offer"), pl.Float64),
    **{
        "date": pl.Date,
        "cancelled": pl.Boolean,
    },
    **dict.fromkeys(("bad price", "bad status"), pl.Boolean),
}


@dataclass(frozen=True)
class Ledger:
    """What the shop takes from one file."""

    name: str
    entries: pl.DataFrame
    stock: pl.DataFrame
    skipped: dict[str, int]  # The other rows, by reason.
    notes: list[str]


def read_ledger(
    source: Source, options: ReadOptions = AS_FOUND, currencies: Sequence[str] = ()
) -> Ledger:
    """Read a file whole. Prices that name no currency take the one in `currencies`, or dollars."""
    with open_table(source, options) as table:
        plan = make_plan(table.head, options, inventory=False)
        if "price" not in plan.columns and options.prices == "asking":
            plan = make_plan(table.head, options, inventory=True)
        plan.require_title()
        block = pl.concat(table.blocks, how="vertical_relaxed")
    converter = Converter(table, plan, options)
    converted = converter.convert(block)
    if converter.dates.question and plan.layout is not OTHER:
        # A site writes dates as its country does.
        in_dollars = conform(converted, _CONVERTED)["currency"].is_in(["$", "USD"]).any()
        options = replace(options, dates="month-first" if in_dollars else "day-first")
        converter = Converter(table, plan, options)
        converted = converter.convert(block)
    # A wrong guess would stay in the books, so only the choice of sheets may be left open.
    for question in converter.questions:
        if question.option != "part":
            raise AmbiguityError(question)

    cells = LedgerCells(block, converter, BOOKS.get(plan.layout.name, ANY_SPREADSHEET))
    rows = _described(conform(converted, _CONVERTED), cells)
    usual, notes = _usual_currency(rows["currency"], converter, currencies)
    signs = map_distinct(rows["currency"], lambda sign: _code(sign, usual), pl.String)
    rows = rows.with_columns(currency=signs.fill_null(usual))
    rows = _sorted_out(rows, cells, converted)
    rows = with_money(rows, cells)
    entries = rows.filter(pl.col("entry").is_not_null())
    stock, skipped = _stock(rows, cells), _skipped(rows)
    if entries.is_empty() and stock.is_empty():
        raise InputError(
            f"No row is a sale or an item in stock ({by_reason(skipped)}); "
            "check which column is which."
        )
    converter.count_unreadable(converted, ("date", "cost"))
    notes += [question.text for question in converter.questions]
    notes += _notes(entries.filter(pl.col("entry") == SALE), cells)
    entries, stock = conform(entries, ENTRIES), conform(stock, STOCK)
    return Ledger(source_name(source), entries, stock, skipped, notes)


def _described(rows: pl.DataFrame, cells: LedgerCells) -> pl.DataFrame:
    """Rows with what identifies their item."""
    plan, title = cells.converter.plan, rows["title"]
    if plan.columns["title"] != plan.columns.get("description"):
        # Prices are hidden from models, but the seller's own list keeps them.
        typed = role_text("title", cells.block[plan.columns["title"]]).fill_null(title)
        title = typed.zip_with(title.str.contains(MASK, literal=True).fill_null(False), title)
    status = plan.columns.get("status")
    listing = rows["listing"].fill_null(cells.identifier("listing_id"))
    return rows.rename({"postage": "postage_received"}).with_columns(
        pl.col("cost").alias("unit cost"),
        title=without_contacts(without_markup(title)),
        source=pl.lit(plan.layout.name),
        site=cells.site(),
        type=as_label(cells.block[status]) if status else pl.lit(None, pl.String),
        listing_id=listing,
        sku=cells.text("sku"),
        line=cells.identifier("line"),
        variation=cells.variation(listing).replace("", None),
        listed=cells.listed(),
        list_price=cells.amount("list_price"),
        days_listed=cells.amount("days_listed").clip(0, 10_000).cast(pl.Int32),
        watchers=cells.amount("watchers"),
        auction=cells.is_auction(),
        sold_so_far=cells.amount("sold_so_far").clip(0),
        in_stock=cells.amount("in_stock").fill_null(rows["quantity"]).fill_null(1),
        quantity=pl.when(pl.col("quantity") > 0).then("quantity").otherwise(1),
    )


def _usual_currency(
    signs: pl.Series, converter: Converter, currencies: Sequence[str]
) -> tuple[str, list[str]]:
    """The currency of the rows that name none or share a sign, and a note if that is assumed."""
    found = signs.drop_nulls().mode().sort().first()
    if converter.options.currency:
        return converter.options.currency, []
    if isinstance(found, str):
        shared = SHARED_SIGNS.get(found, (found,))
        likely = shared if found == "kr" else shared[:1]  # No krone is likelier than the others.
        fitting = [code for code in currencies if code in shared] or likely
        if len(fitting) > 1:
            text = f"The file's {found} could be {' or '.join(fitting)}."
            raise AmbiguityError(Question("currency", text, {code: code for code in fitting}))
        return fitting[0], []
    if converter.plan.layout.currency:
        return converter.plan.layout.currency, []
    if len(currencies) > 1:
        text = "The file names no currency, and the shop has several."
        raise AmbiguityError(Question("currency", text, {code: code for code in currencies}))
    code = currencies[0] if currencies else "USD"
    return code, [f"The file names no currency, so it was taken as {code}."]


def _code(sign: str, usual: str) -> str:
    shared = SHARED_SIGNS.get(sign, (sign,))
    return usual if usual in shared else shared[0]


def _sorted_out(rows: pl.DataFrame, cells: LedgerCells, converted: pl.DataFrame) -> pl.DataFrame:
    """Rows with `unsold`, and for those that can be no entry, why they are `left out`."""
    plan, prices = cells.converter.plan, cells.converter.options.prices
    status, is_unknown = pl.col("status"), pl.col("bad status").fill_null(False)
    # With no row marked as sold, statuses of the seller's own leave the word to the header.
    if not (rows["status"] == SOLD).any() and were_paid(
        cells.block, converted, rows["title"].is_not_null(), plan
    ):
        rows = rows.with_columns(pl.when(~is_unknown).then(status))
    all_asking = prices == "asking" if prices else not are_sales(plan)
    if all_asking:
        unsold = status.fill_null(UNSOLD) == UNSOLD
    else:
        marks = still_in_stock(cells.block, converted, marks_of_sale(plan))
        unmarked = first_reason(converted, marks).is_not_null()
        unpriced = pl.all_horizontal(pl.col("price", "date", "status", "order").is_null())
        has_figure = pl.any_horizontal(pl.col("list_price", "cost", "listed").is_not_null())
        unsold = (status == UNSOLD) | unmarked | (unpriced & has_figure & ~pl.col("bad price"))
    holds_stock = all_asking or plan.layout is OTHER or bool(plan.layout.stock)
    stands_apart = status.is_in([OTHER_ENTRY, REFUND]) | (pl.col("amount") < 0)
    is_faulty = pl.col(FAULT).is_not_null() & ~(
        stands_apart.fill_null(False) & (pl.col(FAULT) == "no title")
    )
    on_sale = ~pl.col("type").str.contains(OFF_SALE).fill_null(False) & holds_stock
    if SHEET in cells.block:  # One named "Expenses" holds no stock.
        on_sale &= statuses(as_label(cells.block[SHEET]), None).ne_missing(OTHER_ENTRY)
    if not all_asking:
        on_sale &= ~is_unknown
    return rows.with_columns(
        pl.when(is_faulty)
        .then(FAULT)
        .when(unsold)
        .then(pl.lit("a draft, or neither sold nor on sale"))
        .when(all_asking)
        .then(pl.lit("no longer on sale"))
        .alias("left out"),
        unsold=(unsold & on_sale & pl.col(FAULT).is_null()).fill_null(False),
        listed=pl.col("listed").fill_null(pl.when(all_asking).then("date")),
    )


def _stock(rows: pl.DataFrame, cells: LedgerCells) -> pl.DataFrame:
    stock, listing = rows.filter("unsold"), pl.col("listing_id")
    if cells.books.site == "eBay":
        # A listing with variations starts with a row that sums them up.
        has_variations = listing.is_not_null() & (pl.len().over(listing) > 1)
        stock = stock.with_columns(
            watchers=pl.when(has_variations)
            .then(pl.col("watchers").max().over(listing))
            .otherwise("watchers")
        ).filter(~(has_variations & listing.is_first_distinct()))
    return stock.with_columns(
        price=pl.col("list_price").fill_null(pl.col("price")),
        cost=pl.col("unit cost"),
        quantity=pl.col("in_stock").clip(0),
        seen=(pl.col("listed") + pl.duration(days=pl.col("days_listed").fill_null(0))).max(),
    )


def _skipped(rows: pl.DataFrame) -> dict[str, int]:
    checks = {
        "payout, transfer or the like": pl.col("status").ne_missing(SOLD)
        & pl.col("status").is_not_null(),
        "unreadable price": pl.col("bad price"),
        "no price": pl.lit(True),
    }
    rest = rows.filter(pl.col("entry").is_null(), ~pl.col("unsold"))
    return dict(Counter(rest["left out"].fill_null(first_reason(rest, checks))).most_common())


def _notes(sales: pl.DataFrame, cells: LedgerCells) -> list[str]:
    notes = unreadable_notes(cells.converter.unreadable + cells.unreadable)
    if sales.is_empty():
        return notes
    if cells.books is ANY_SPREADSHEET:
        columns = cells.converter.plan.columns
        used: dict[str, list[str]] = {
            **{name: [columns[name]] for name in ("price", "date", "cost") if name in columns},
            "fees": cells.headers["fees"] + cells.headers["more_fees"],
            "postage that you paid": cells.headers["postage"],
        }
        said = (f"'{header}' as the {name}" for name, found in used.items() for header in found)
        notes.append(f"Read {', '.join(said)}.")
    if cells.books.rank == BY_LISTING:
        notes.append(
            "This report has one undated row for each listing, which replaces any earlier one. "
            "eBay's transaction report has every sale with its date."
        )
    elif undated := sales["date"].null_count():
        notes.append(f"Sales with no date, which count only under all dates: {undated:,}.")
    return notes
