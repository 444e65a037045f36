"""The amounts of an export's sales, and of its separate refund, label and fee rows."""

import polars as pl

from mercari_core.data.headers import words
from mercari_core.data.layouts import OTHER
from mercari_core.data.ledger.tables import AMOUNTS, FEE, LABEL, NET, REFUND, SALE
from mercari_core.data.rows.convert import Converter
from mercari_core.data.rows.kinds import REASON
from mercari_core.data.rows.refunds import own_order
from mercari_core.data.rows.statuses import CANCELLED, REFUNDED
from mercari_core.money import money

HALF_CENT = 0.005
_IS_SALE = pl.col("entry").eq_missing(SALE)


def with_money(rows: pl.DataFrame, converter: Converter) -> pl.DataFrame:
    """Add every amount to rows that have an `entry`. Each order's rows must all be present."""
    # What was paid out in another currency says nothing about the fees in this one.
    is_converted = (pl.col("payout_currency") != pl.col("currency")).fill_null(False)
    # A sheet's formula gives 0 until the money has come.
    is_awaited = pl.col("payout").eq_missing(0) & (converter.plan.layout is OTHER)
    rows = rows.with_columns(
        payout=pl.when(~is_converted & ~is_awaited).then("payout"),
        stated_fees="fees",
        charged="postage",
        own_order=own_order(),
    )
    rows = rows.with_columns(**_stated_amounts(converter)).with_columns(**_by_payout(converter))
    charges = _charge_amounts()
    rows = rows.with_columns(
        pl.when(_IS_SALE).then(name).otherwise(charges.get(name)).round(4).alias(name)
        for name in AMOUNTS
    )
    # A refund with no stated amount is taken as full, like a cancellation.
    refunds = pl.col("refunds")
    is_back = ((pl.col("status") == REFUNDED) & (refunds == 0)) | refunds.is_infinite()
    undone = (pl.col(REASON) == CANCELLED) | is_back | (pl.col("line total") == 0)
    return _with_order_totals(rows).with_columns(
        cancelled=(_IS_SALE & undone).fill_null(False),
        refunds=pl.when(pl.col("refunds").is_finite()).then("refunds"),
    )


def _of_order(amount: pl.Expr, where: pl.Expr = _IS_SALE) -> pl.Expr:
    return pl.when(where).then(amount).sum().over("own_order")


def _stated_amounts(converter: Converter) -> dict[str, pl.Expr]:
    """A sale's amounts as its columns have them. What is missing is for the shop to estimate."""
    plan, gross = converter.plan, pl.col("line total")

    def stated(role: str) -> pl.Expr:
        amount = pl.col(role).abs()
        if role in plan.layout.zero_is_unknown:
            return pl.when(amount != 0).then(amount)
        # A blank is 0 in a site's report, and unknown in a seller's sheet.
        return amount.fill_null(0) if role in plan.sums and plan.layout is not OTHER else amount

    share = (gross / _of_order(gross)).fill_nan(0)
    # An order's refund may be noted on any one of its rows.
    noted = pl.col("refund").abs().fill_null(0)
    refunds = pl.when(noted.is_finite()).then(_of_order(noted, noted.is_finite()) * share)
    # So may its postage, on a row that only sums the order up.
    is_summary = pl.col("title").is_null() & pl.col("payout").is_null() & pl.col("is_order")
    charged = pl.col("charged")
    unshared = (_of_order(charged, is_summary) - _of_order(charged)).clip(0)
    charged = pl.when(unshared > 0).then(charged.fill_null(0) + unshared * share).otherwise(charged)
    is_each = {"unit", "each", "per"} & set(words(plan.columns.get("cost", "")).split())
    count = 1 if converter.price_is_for_line and not is_each else pl.col("quantity")
    return {
        "gross": gross,
        "postage_received": charged + pl.col("tax_received").fill_null(0),
        "refunds": refunds.otherwise(noted),
        "fees": stated("fees") - pl.col("fees_returned").abs().fill_null(0),
        "postage": pl.lit(0.0) if plan.layout.labels_apart else stated("shipping_cost"),
        "cost": stated("cost") * count,
    }


def _by_payout(converter: Converter) -> dict[str, pl.Expr]:
    """The fees and shipping that make each sale's net equal its payout."""
    layout, payout = converter.plan.layout, pl.col("payout")
    fees, postage, cost = (pl.col(name).fill_null(0) for name in ("fees", "postage", "cost"))
    refunds = pl.when(pl.col("refunds").is_finite()).then("refunds").otherwise(0)
    taken = pl.col("gross") + pl.col("postage_received").fill_null(0)
    if layout is OTHER:
        # A seller's "payout" may come before the label or a refund, or after the item's cost.
        inside = [postage + refunds, postage, refunds, pl.lit(0.0), postage + refunds + cost]
        ways = [taken - payout - part for part in inside]
        adding_up = [pl.when((way - fees).abs() < HALF_CENT).then(way) for way in ways]
        rest: pl.Expr = pl.coalesce(
            *adding_up, *(pl.when(way >= 0).then(way) for way in ways[:4]), ways[0]
        )
    else:
        # An order's payout may stand on only one of its items' rows, and then covers the others.
        others = _of_order(taken - refunds - fees - postage, _IS_SALE & payout.is_null())
        paid_rows = _of_order(pl.lit(1), payout.is_not_null())
        rest = taken - refunds - postage - payout + others / paid_rows
        rest = rest.fill_null(pl.when(paid_rows > 0).then(fees))
    label = pl.when(rest.is_not_null()).then(postage).otherwise(None)
    if layout.remainder == "shipping_cost":
        label = (rest + postage - fees).clip(0)
    return {
        "postage": label.fill_null(pl.col("postage")),
        "fees": (rest + postage - label).fill_null(pl.col("fees")),
    }


def _charge_amounts() -> dict[str, pl.Expr]:
    entry, net = pl.col("entry"), pl.col("payout")
    moved = pl.coalesce("amount", "line total", "refund", net)
    # A report's signs tell a credit from a charge; a spreadsheet's own say little.
    paid = (-net).fill_null((-pl.col("amount")).fill_null(moved.abs()))
    back = pl.when(net > 0).then(-moved.abs()).otherwise(moved.abs())
    return {
        "refunds": pl.when(entry == REFUND).then(back),
        "postage": pl.when(entry == LABEL).then(paid),
        "fees": pl.when(entry == REFUND)
        .then((-net - back).fill_null(-pl.col("stated_fees").abs()))
        .when(entry != LABEL)
        .then(paid),
    }


def _with_order_totals(rows: pl.DataFrame) -> pl.DataFrame:
    """eBay gives an order of several items a row of its own, which alone states the payout.

    That row becomes an entry for whatever the items' rows leave unexplained.
    """
    net = pl.col("payout")

    def of_items(name: str) -> pl.Expr:
        return _of_order(pl.col(name), _IS_SALE & net.is_null())

    is_total = pl.col("is_order") & pl.col("title").is_null() & net.is_not_null()
    is_total &= of_items("gross") > 0
    received = (pl.col("charged").fill_null(0) - of_items("postage_received")).clip(0)
    kept = of_items("gross") + of_items("postage_received") + received
    kept -= of_items("fees") + of_items("postage") + of_items("refunds")
    own = {"entry": pl.lit(FEE), "postage_received": received, "fees": (kept - net).round(4)}
    return rows.with_columns(
        pl.when(is_total).then(value).otherwise(name).alias(name) for name, value in own.items()
    )


def payout_notes(entries: pl.DataFrame, converter: Converter) -> list[str]:
    """Notes on where net differs from the file's payouts, or fees were adjusted to match."""
    header, payout = converter.plan.columns.get("payout"), pl.col("payout")
    net = pl.when(~pl.col("cancelled")).then(NET)
    added = pl.col("fees") - pl.col("stated_fees").abs()
    sums = (
        entries.filter(payout.is_not_null().any().over("own_order"))
        .group_by("currency", maintain_order=True)
        .agg(payout.sum(), net.sum().alias("net"), added.filter(_IS_SALE).sum().alias("added"))
    )
    notes = []
    for currency, paid, kept, more in sums.iter_rows():
        said = [money(abs(amount), currency, cents=True) for amount in (kept - paid, more)]
        if abs(kept - paid) >= HALF_CENT:
            notes.append(
                f"Net is {said[0]} {'under' if kept < paid else 'over'} the "
                f"{money(paid, currency, cents=True)} in '{header}', as that column counts "
                "shipping labels, refunds, costs or cancelled sales differently."
            )
        if abs(more) >= HALF_CENT:
            notes.append(
                f"Fees are {said[1]} {'over' if more > 0 else 'under'} what the file lists, "
                f"so that net agrees with '{header}'."
            )
    return notes
