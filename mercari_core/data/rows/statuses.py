"""Tell sales from the other rows of a history: fees, payouts, cancellations and refunds."""

import re

import polars as pl

from mercari_core.data.headers import NEGATION, any_of, names, squash, words
from mercari_core.data.values.cells import map_distinct
from mercari_core.data.values.labels import read_flag

SOLD, UNSOLD, REFUND = "sold", "not sold", "refund"
CANCELLED, REFUNDED, OTHER_ENTRY = (
    "cancelled",
    "refunded in full",
    "not a sale (fee, payout or other)",
)
# Spreadsheets save long numbers as 1.2E+11, which no longer tells them apart.
ROUNDED_ID = r"^\d([.,]\d+)?E\+\d+$"

_SOLD_STEMS = "sold|sale|paid|complete|verkauf|vend|verkocht|sprzedan|продан|bezahlt|paye|pagado"
# Of an order, these say that it is on its way. Of an item, they could mean anything.
_UNDER_WAY = any_of(
    "in progress, processing, confirmed, open, posted, sent, received, done, finished, shipping"
)

# The first match wins.
_STATUS_WORDS = (
    (
        SOLD,
        any_of(
            """partially refunded, partly refunded, partial refund, teilweise erstattet,
            not returned, sold no return, pending ship*, pending deliver*, pending payout"""
        ),
    ),
    (CANCELLED, any_of("cancel*, void*, failed, storn*, annul*, anulad*, отмен*, キャンセル")),
    (
        REFUNDED,
        any_of(
            """refunded, returned, sent back, erstattet, retour*, zurück*, remboursé, reembolsado,
            devuelto, 返品"""
        ),
    ),
    (
        REFUND,
        any_of(
            """refund, return, claim, chargeback, *erstattung, remboursement, reembolso, rimborso,
            возврат, 返金"""
        ),
    ),
    (SOLD, re.compile(r"^sold\b(?!.*(unpaid|not paid))")),  # As in "Sold (listed on eBay)".
    (UNSOLD, re.compile(rf"\b({NEGATION}|to be|zu|being)( \w+)? ({_SOLD_STEMS})")),
    (
        UNSOLD,
        any_of(
            """unsold, not sold, for sale, on sale, listed, unlisted, active, inactive, available,
            not yet sold, didn't sell, did not sell, no sale, to list, to sell, relist*, delisted,
            live, reserved, in stock, draft, expired, donated, gave away, given away, kept, unpaid,
            not paid, awaiting payment, pending, nicht verkauft, unverkauft, reserviert, aktiv,
            onsale, forsale, notsold, instock, selling, stock, inventory, on hold, ended, archived,
            en vente, à vendre, invendu, en venta, à venda, in vendita, te koop, disponible,
            в продаже, 出品中, 販売中, 未売却, 在售, 未售, 판매중"""
        ),
    ),
    (
        SOLD,
        any_of(
            """sold, soldout, complete*, shipped, unshipped, delivered, dispatched, in transit,
            to ship, awaiting ship*, awaiting dispatch, awaiting rating, fulfilled, picked up,
            collected, trading"""
        ),
    ),
    (
        OTHER_ENTRY,
        any_of(
            """fee, payout, transfer, deposit, withdrawal, shipping label, postage label, expense,
            adjustment, charge, tax, purchase, *gebühr, auszahlung, frais"""
        ),
    ),
    (
        SOLD,
        any_of(
            """paid, verkauf*, bestellung, bezahlt, versendet, versandt, verschickt,
            abgeschlossen, vendu*, vente, payé, expédié, livré, vendid*, venta, pagado, enviado,
            entregado, vendut*, spedito, verkocht, verzonden, sprzedan*, såld, satıldı, продан*,
            売却済, 売り切れ, 取引完了, 取引中, 発送済, 已售, 판매완료"""
        ),
    ),
    # "Online sale" and "Order 12" are sales, but not "Yard sale pile".
    (SOLD, re.compile(r"^(sale|order)s?\b|\b(sale|order)s?$")),
)


def read_status(text: str, sale_types: str | None = None, header: str = "") -> str | None:
    """What a row's status or type says that it is, if it says."""
    if sale_types and squash(text) in names(sale_types):
        return SOLD
    spelt = words(text[:200])
    status = next((status for status, pattern in _STATUS_WORDS if pattern.search(spelt)), None)
    if sale_types:
        return REFUND if status == REFUND else OTHER_ENTRY
    if status is None and "order" in words(header) and _UNDER_WAY.search(spelt):
        return SOLD
    # Under "Status", a 1 or a yes is as likely to mean that the listing is up.
    flag = None if "status" in squash(header) and not is_status(header) else read_flag(text)
    return status or {1.0: SOLD, 0.0: UNSOLD, None: None}[flag]


def is_status(text: str) -> bool:
    """Whether these words say what became of a listing or what kind of entry a row is."""
    return read_flag(text) is None and read_status(text) is not None


def statuses(texts: pl.Series, sale_types: str | None, header: str = "") -> pl.Series:
    """`read_status` for a column."""
    return map_distinct(texts, lambda text: read_status(text, sale_types, header), pl.String)


def not_a_sale(rows: pl.DataFrame) -> pl.Series:
    """Why each row is not a sale, or nothing. Orders must be whole within `rows`."""
    if not {"status", "order", "cancelled", "refund"} & set(rows.columns):
        return pl.repeat(None, len(rows), dtype=pl.String, eager=True)
    needed = {"status": pl.String, "order": pl.String, "id": pl.String, "cancelled": pl.Boolean}
    needed |= dict.fromkeys(("line total", "refund", "amount", "postage"), pl.Float64)
    rows = rows.with_columns(
        pl.lit(None, dtype).alias(name) for name, dtype in needed.items() if name not in rows
    )
    status, total, refund = pl.col("status"), pl.col("line total"), pl.col("refund").abs()
    in_part = (status == REFUNDED) & (refund > 0) & (refund < total)
    rows = rows.with_columns(
        status=pl.when(in_part)
        .then(pl.lit(SOLD))
        .when(status.ne_missing(OTHER_ENTRY) & (pl.coalesce(total, "amount") < 0))
        .then(pl.lit(REFUND))
        .otherwise(status)
    )
    is_refund = status.eq_missing(REFUND)
    is_item = pl.col("title").is_not_null() & (status.fill_null(SOLD) == SOLD)
    rows = rows.with_columns(
        # A row with no order number is an order of its own.
        order=pl.col("order").fill_null(pl.format("\0{}", pl.int_range(pl.len()))),
        id=pl.when(~pl.col("id").str.contains(ROUNDED_ID)).then("id").otherwise("title"),
        item=pl.when(is_item).then(total),
        noted=pl.when(is_item | is_refund).then(refund),
        entered=pl.when(is_refund).then(pl.col("amount").abs()),
        itemised=pl.when(is_refund).then(total.abs()),
    )

    def in_full(*keys: str) -> pl.Expr:
        # Reports give one refund in several of these ways at once, so they are not added up.
        back = pl.max_horizontal(pl.col("noted", "entered", "itemised").sum().over(keys))
        items, postage = pl.col("item").sum().over(keys), pl.col("postage").max().over(keys)
        only_postage = ((back == postage) & (back != items)).fill_null(False)
        return (items > 0) & (back >= items - 0.005) & ~only_postage

    # An order's refund may be noted on any one of its rows, so only its own rows name an item.
    names_item = pl.col("id").is_not_null() & is_refund.any().over("order", "id")
    # Where nothing is marked as sold, the file is a list of asking prices.
    unsold = (status == UNSOLD) & (status == SOLD).any()
    return rows.select(
        pl.when(pl.col("cancelled"))
        .then(pl.lit(CANCELLED))
        .when(unsold | ~status.is_in([SOLD, UNSOLD]))
        .then(status)
        .when(in_full("order") | (names_item & in_full("order", "id")))
        .then(pl.lit(REFUNDED))
    ).to_series()


def unmatched_refunds(rows: pl.DataFrame) -> int:
    """How many refunds lack the order or the amount that would tell whether they undo a sale."""
    amounts = pl.col("^(line total|refund|amount)$").is_not_null()
    matched = pl.any_horizontal(amounts, False) & (
        pl.col("order").is_not_null() if "order" in rows else False
    )
    return len(rows.filter(pl.col("status") == REFUND, ~matched))
