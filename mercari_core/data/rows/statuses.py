"""Tell sales from the other rows of a history: fees, payouts, cancellations and refunds."""

import re

import polars as pl

from mercari_core.data.columns.privacy import names_someone
from mercari_core.data.headers import NEGATION, any_of, names, squash, words
from mercari_core.data.ledger.tables import FEE, LABEL, REFUND
from mercari_core.data.values.cells import map_distinct
from mercari_core.data.values.labels import read_flag
from mercari_core.data.values.masking import MASK

SOLD, UNSOLD = "sold", "not sold"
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

# These mean on sale whatever follows, as in "Listed (kept in bin 4)".
_ON_SALE = re.compile(r"^((re)?listed|active|(for|on) sale|available|in stock)\b(?!.*\bsold\b)")
_OFF_SALE = re.compile("draft|archiv|inactive|delisted|donat|gave|given|kept|paid|payment|pending")
_COSTS = {
    FEE: "fee|gebühr|frais|adjustment",
    LABEL: "label|etikett|bordereau|shipping.charge",
    REFUND: "claim|dispute",
}

# The first match wins.
_STATUS_WORDS = (
    (UNSOLD, _ON_SALE),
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
    (UNSOLD, re.compile(rf"\b({NEGATION}|to be|zu|being)( \w+)? ({_SOLD_STEMS})\w*|^not yet$")),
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


def is_off_sale(text: str) -> bool:
    """Whether a status that does not mean sold means that the item is not on sale either."""
    spelt = words(text[:200])
    return bool(_OFF_SALE.search(spelt)) and not _ON_SALE.search(spelt)


def entry_kind(text: str) -> str | None:
    """The kind of cost that a row is, or None for payouts and holds, which are not costs."""
    return next(
        (kind for kind, pattern in _COSTS.items() if re.search(pattern, text.lower())), None
    )


def shown_status(text: str) -> str:
    """A status less whatever was typed beside it, which is often a buyer's name."""
    spelt = words(text[:200])
    found = next(filter(None, (pattern.search(spelt) for _, pattern in _STATUS_WORDS)), None)
    if found and found[0] != spelt:
        return found[0].capitalize()
    is_plain = re.fullmatch(r"\w[^\W\d_]*( [^\W\d_A-Z]+){0,2}", text) and not names_someone(text)
    return text if found or is_plain or read_flag(text) is not None else MASK
