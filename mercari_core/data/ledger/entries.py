"""An export's rows as entries: its sales, and the refunds, labels and fees that stand apart."""

import polars as pl

from mercari_core.data.headers import words
from mercari_core.data.ledger.cells import LedgerCells
from mercari_core.data.ledger.tables import (
    AMOUNTS,
    FEE,
    LABEL,
    PROMOTION,
    REFUND,
    SALE,
)
from mercari_core.data.rows import statuses

# By the words of a row's type. Payouts, transfers, holds and charges only move money about.
_APART = {
    REFUND: "claim|dispute",
    LABEL: "label|etikett|bordereau|shipping.charge",
    FEE: "fee|gebühr|frais|adjustment",
}
_PROMOTED = r"(?i)promot|\bads? fee|anzeige"


def with_money(rows: pl.DataFrame, cells: LedgerCells) -> pl.DataFrame:
    """Rows with their kind of `entry`, if any, and every amount. Orders must be whole."""
    stated = {name: cells.amount(name) for name in ("fees", "more_fees", "postage", "net")}
    rows = rows.with_columns(
        **{f"stated {name}": amounts for name, amounts in stated.items()},
        **{"stated received": pl.col("postage_received")},
        returned=cells.amount("fees_returned").abs().fill_null(0),
        tax=cells.amount("tax_received").fill_null(0),
        about=cells.text("about"),
    )
    # What was paid out in another currency says nothing about the fees in this one.
    converted = (cells.text("net_currency") != rows["currency"]).fill_null(False)
    rows = rows.with_columns(rows["stated net"].set(converted, None))
    rows = rows.with_columns(entry=_kind_of_entry(has_net=bool(cells.headers.get("net"))))
    is_sale = pl.col("entry") == SALE
    of_sale, apart = _amounts_of_sale(cells), _amounts_apart()
    rows = rows.with_columns(
        pl.when(is_sale).then(of_sale[name]).otherwise(apart.get(name)).round(4).alias(name)
        for name in AMOUNTS
    )
    rows, status = _with_order_totals(rows), pl.col("status")
    in_full = (status == statuses.REFUNDED) & (pl.col("refunds") == 0)
    undone = (status == statuses.CANCELLED) | in_full | pl.col("refunds").is_infinite()
    undone = pl.col("cancelled") | undone | (pl.col("line total") == 0)
    return rows.with_columns(
        cancelled=(is_sale & undone).fill_null(False),
        refunds=pl.when(pl.col("refunds").is_finite()).then("refunds"),
    )


def _with_order_totals(rows: pl.DataFrame) -> pl.DataFrame:
    """eBay gives an order of several items a row of its own, which alone states the net.

    That row becomes an entry for whatever the items' rows leave unexplained.
    """
    net, is_sale = pl.col("stated net"), pl.col("entry").eq_missing(SALE)

    def of_items(amount: pl.Expr) -> pl.Expr:
        return pl.when(is_sale & net.is_null()).then(amount).sum().over("order")

    is_total = (pl.col("status") == statuses.SOLD) & pl.col("title").is_null() & net.is_not_null()
    is_total &= pl.col("order").is_not_null() & (of_items(pl.col("gross")) > 0)
    itemised = of_items(pl.col("postage_received"))
    received = (pl.col("stated received").fill_null(0) - itemised).clip(0)
    kept = of_items(pl.col("gross")) + itemised + received - of_items(pl.col("fees"))
    own = {"entry": pl.lit(FEE), "postage_received": received, "fees": (kept - net).round(4)}
    return rows.with_columns(
        pl.when(is_total).then(value).otherwise(name).alias(name) for name, value in own.items()
    )


def _kind_of_entry(*, has_net: bool) -> pl.Expr:
    status, total, net = pl.col("status"), pl.col("line total"), pl.col("stated net")
    kind = pl.lit(None, pl.String)
    for name, pattern in _APART.items():
        kind = (
            pl.when(pl.col("type").str.contains(f"(?i){pattern}"))
            .then(pl.lit(name))
            .otherwise(kind)
        )
    is_promotion = (kind == FEE) & pl.col("about").str.contains(_PROMOTED)
    kind = pl.when(is_promotion).then(pl.lit(PROMOTION)).otherwise(kind)
    moved = pl.coalesce("amount", total, "refund", net)
    is_undone = status.is_in([statuses.CANCELLED, statuses.REFUNDED]) | pl.col("cancelled")
    return (
        pl.when(pl.col("left out").is_not_null())
        .then(None)
        .when(status == statuses.OTHER_ENTRY)
        .then(pl.when(moved.is_not_null()).then(kind))
        .when((status == statuses.REFUND) | (pl.coalesce(total, "amount") < 0))
        .then(pl.when(moved.is_finite()).then(pl.lit(REFUND)))
        .when(pl.col("title").is_null())
        .then(None)
        # A listing whose sales were all refunded still cost its fees and labels.
        .when((total == 0) & (net != 0) & has_net)
        .then(pl.lit(FEE))
        .when(total.is_not_null() | is_undone)
        .then(pl.lit(SALE))
    )


def _amounts_of_sale(cells: LedgerCells) -> dict[str, pl.Expr]:
    """Fees and postage are missing only where the file has no column for them."""

    def stated(name: str) -> pl.Expr:
        amount = pl.col(f"stated {name}").abs()
        return amount.fill_null(0) if cells.headers.get(name) else amount

    def known(name: str, amount: pl.Expr) -> pl.Expr:
        return pl.when(amount != 0).then(amount) if name in cells.books.zero_is_unknown else amount

    gross, net = pl.col("line total"), pl.col("stated net")
    received = pl.col("postage_received") + pl.col("tax")
    fees = stated("fees") + stated("more_fees").fill_null(0) - pl.col("returned")
    fees, postage = fees.fill_null(stated("more_fees")), known("postage", stated("postage"))
    if cells.books.labels_apart:
        postage = pl.lit(0.0)
    spent = gross + received.fill_null(0) - net
    # A payout that adds up only with the refund has had it taken off already.
    less_refund = spent - pl.col("refund").abs()
    adds_up = (less_refund - fees.fill_null(0) - postage.fill_null(0)).abs() < 0.005
    spent = pl.when(adds_up).then(less_refund).otherwise(spent)
    if cells.books.remainder == "postage":
        postage = (spent - fees.fill_null(0)).clip(0).fill_null(postage)
    else:
        postage = pl.when(net.is_not_null()).then(postage.fill_null(0)).otherwise(postage)
    fees = (spent - postage).fill_null(fees)
    # An order's refund may be noted on any one of its rows.
    order = pl.col("order").fill_null(pl.format("\0{}", pl.int_range(pl.len())))
    noted = pl.col("refund").abs().fill_null(0)
    share = (gross / gross.sum().over(order)).fill_nan(0)
    cost_header = words(cells.converter.plan.columns.get("cost", ""))
    is_each = {"unit", "each", "per"} & set(cost_header.split())
    count = 1 if cells.converter.price_is_for_line and not is_each else pl.col("quantity")
    return {
        "gross": gross,
        "postage_received": received,
        "refunds": pl.when(noted.is_finite())
        .then(pl.when(noted.is_finite()).then(noted).sum().over(order) * share)
        .otherwise(noted),
        "fees": fees,
        "postage": postage,
        "cost": known("cost", pl.col("cost").abs()) * count,
    }


def _amounts_apart() -> dict[str, pl.Expr]:
    entry, net = pl.col("entry"), pl.col("stated net")
    moved = pl.coalesce("amount", "line total", "refund", net)
    # A report's signs tell a credit from a charge; a spreadsheet's own say little.
    paid = (-net).fill_null((-pl.col("amount")).fill_null(moved.abs()))
    back = pl.when(net > 0).then(-moved.abs()).otherwise(moved.abs())
    return {
        "refunds": pl.when(entry == REFUND).then(back),
        "postage": pl.when(entry == LABEL).then(paid),
        "fees": pl.when(entry == REFUND)
        .then((-net - back).fill_null(-pl.col("stated fees").abs()))
        .when(entry != LABEL)
        .then(paid),
    }
