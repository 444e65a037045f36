"""Read an export for the shop: its sales with their amounts, and its unsold items."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import polars as pl

from mercari_core.data.columns.column_plan import make_plan
from mercari_core.data.files.tables import Source, open_table, source_name
from mercari_core.data.layouts import OTHER
from mercari_core.data.layouts.layout import BY_LISTING
from mercari_core.data.ledger.entries import payout_notes, with_money
from mercari_core.data.ledger.tables import ENTRIES, SALE, STOCK, Columns, conform
from mercari_core.data.notes import unreadable_notes
from mercari_core.data.options import AS_FOUND, CHARGES, AmbiguityError, Question, ReadOptions
from mercari_core.data.reader import by_reason
from mercari_core.data.rows import kinds
from mercari_core.data.rows.convert import FAULT, Converter, first_reason
from mercari_core.data.rows.details import as_asked, listing_details
from mercari_core.data.rows.faults import UNTITLED
from mercari_core.data.rows.kinds import KIND, REASON, classify
from mercari_core.data.rows.marks import Price, price_meaning
from mercari_core.data.rows.skipping import without_buyers
from mercari_core.data.rows.statuses import OTHER_ENTRY, shown_status
from mercari_core.data.values.amounts import SHARED_SIGNS, currency_code
from mercari_core.data.values.cells import as_label, map_distinct
from mercari_core.data.values.dates import stated_period
from mercari_core.data.values.masking import MASK
from mercari_core.data.values.texts import role_text
from mercari_core.errors import InputError

_NEEDED: Columns = {
    **dict.fromkeys(("order", "transaction", "currency", "fee_note", "payout_currency"), pl.String),
    **dict.fromkeys(("price", "list_price", "line total", "quantity", "cost"), pl.Float64),
    **dict.fromkeys(("postage", "refund", "amount", "payout", "fees", "shipping_cost"), pl.Float64),
    **dict.fromkeys(("fees_returned", "tax_received"), pl.Float64),
    "bad price": pl.Boolean,
    "date": pl.Date,
}
_ROLE_LABELS = {
    **{"price": "price", "date": "date", "cost": "cost", "site": "site", "fees": "fees"},
    **{"postage": "shipping that buyers paid", "shipping_cost": "shipping that you paid"},
    "payout": "payout",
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
        plan.require_title()
        block = pl.concat(table.blocks, how="vertical_relaxed")
    converter = Converter(table, plan, options)
    rows = _described(block, classify(block, converter), converter)
    # A wrong guess would be stored, so every question but the choice of sheets must be answered.
    for question in converter.questions:
        if question.option != "part":
            raise AmbiguityError(replace(question, meanwhile=""))
    usual, notes = _usual_currency(rows["currency"], converter, currencies)
    signs = map_distinct(rows["currency"], lambda sign: currency_code(sign, usual), pl.String)
    rows = _with_entry_kinds(rows.with_columns(currency=signs.fill_null(usual)), converter)
    stock = _stock(rows)
    rows = with_money(rows, converter)
    entries = rows.filter(pl.col("entry").is_not_null())
    left_out = rows.filter(pl.col("entry").is_null(), ~pl.col("is_stock"))["left out"]
    skipped = dict(Counter(left_out).most_common())
    if entries.is_empty() and stock.is_empty():
        raise InputError(
            f"No row is a sale or an unsold item ({by_reason(skipped)}); "
            "check which column is which."
        )
    converter.count_unreadable(rows.filter(pl.col(FAULT).is_null()), ("date", "cost"))
    notes += [question.text for question in converter.questions]
    notes += _notes(entries, converter) + payout_notes(entries, converter)
    entries = entries.with_columns(about=pl.when(pl.col("entry") != SALE).then("about"))
    return Ledger(source_name(source), conform(entries, ENTRIES), stock, skipped, notes)


def _described(block: pl.DataFrame, rows: pl.DataFrame, converter: Converter) -> pl.DataFrame:
    """Classified rows with all that the shop keeps of them."""
    plan, title = converter.plan, rows["title"]
    if plan.columns["title"] != plan.columns.get("description"):
        # Prices are hidden from models, but the seller's own list keeps them.
        typed = role_text("title", block[plan.columns["title"]]).fill_null(title)
        title = typed.zip_with(title.str.contains(MASK, literal=True).fill_null(False), title)
    asked = conform(as_asked(rows, plan), _NEEDED)
    rows = rows.with_columns(
        *listing_details(block, rows, converter),
        **{role: converter.detail(block, role) for role in CHARGES},
        title=title,
    )
    rows = rows.with_columns(conform(rows, _NEEDED)).drop("description", strict=False)
    types = as_label(block[plan.columns["status"]]) if "status" in plan.columns else rows["status"]
    first, last = stated_period(converter.table.above, converter.dates.usual)
    rows = rows.with_columns(
        source=pl.lit(plan.layout.name),
        line="transaction",
        about=rows["fee_note"].fill_null(map_distinct(types, shown_status, pl.String)),
        period_start=pl.lit(first, pl.Date),
        period_end=pl.lit(last, pl.Date),
        asking=asked["price"],
        in_stock=asked["quantity"].fill_null(1).clip(0),
        quantity=pl.when(pl.col("quantity") > 0).then("quantity").otherwise(1),
    )
    return without_buyers(block, rows, plan)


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


def _with_entry_kinds(rows: pl.DataFrame, converter: Converter) -> pl.DataFrame:
    """Rows with their kind of `entry`, or `is_stock`, or else why they are `left out`."""
    kind, fault = pl.col(KIND), pl.col(FAULT)
    is_paid = price_meaning(converter.plan, converter.options) is not Price.ASKED
    is_sale, is_charge = kind == SALE, ~kind.is_in([*kinds.LISTINGS, kinds.SKIPPED])
    # A sale that was undone may have lost its price.
    is_known = pl.col("line total").is_not_null() | pl.col(REASON).is_not_null()
    has_amount = pl.coalesce("amount", "line total", "refund", "payout").is_finite()
    is_entry = is_sale & fault.is_null() & is_known
    is_entry |= is_charge & (fault.fill_null(UNTITLED) == UNTITLED) & has_amount
    # Among sales, a title with nothing beside it is as likely a heading.
    has_figure = pl.any_horizontal(pl.col("asking", "cost", "listed", "status").is_not_null())
    is_item = has_figure | pl.col(REASON).ne_missing("no price")
    left_out = {
        "payout, transfer or the like": pl.col(REASON) == OTHER_ENTRY,
        kinds.OFF_SALE: (kind == kinds.OFF_SALE) & fault.is_null(),
        "sold, at a price that the file does not state": is_sale & fault.is_null() & (not is_paid),
        "unreadable price": pl.col("bad price") & pl.col(REASON).is_null(),
    }
    return rows.with_columns(
        first_reason(rows, left_out)
        .fill_null(rows[REASON])
        .fill_null("no price")
        .alias("left out"),
        entry=pl.when(is_entry & is_paid).then(kind),
        is_stock=(kind == kinds.STOCK) & fault.is_null() & is_item,
        is_order=is_sale & pl.col("order").is_not_null(),
    )


def _stock(rows: pl.DataFrame) -> pl.DataFrame:
    days = pl.col("days_listed").fill_null(0).clip(0, 10_000).cast(pl.Int32)
    stock = rows.filter("is_stock").with_columns(
        price=pl.coalesce("asking", "price"),
        quantity="in_stock",
        seen=(pl.col("listed") + pl.duration(days=days)).max(),
    )
    return conform(stock, STOCK)


def _notes(entries: pl.DataFrame, converter: Converter) -> list[str]:
    notes, plan = unreadable_notes(converter.unreadable), converter.plan
    sales = entries.filter(pl.col("entry") == SALE)
    if sales.is_empty():
        return notes
    if plan.layout is OTHER:
        said = (
            f"'{plan.roles[role]}' as the {_ROLE_LABELS[role]}"
            for role in _ROLE_LABELS
            if role in plan.roles
        )
        notes.append(f"Read {', '.join(said)}.")
    if plan.layout.rank == BY_LISTING:
        notes.append(
            "This report has one undated row for each listing. "
            "eBay's transaction report has every sale with its date."
        )
    elif undated := sales["date"].null_count():
        notes.append(f"Sales with no date, which count only under all dates: {undated:,}.")
    return notes
