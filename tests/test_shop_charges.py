"""An order's refunds, labels and fees count once, when one report sums what another lists."""

from datetime import date, timedelta

import pytest

from mercari_core.shop.visitor import VisitorStore
from tests.exports import EBAY, ebay_order, ebay_other, export
from tests.shop_steps import add, totals

EARNINGS = (
    "Order creation date,Order number,Item title,Transaction currency,Item subtotal,"
    "Final Value Fee - variable,Shipping labels,Refunds,Order earnings"
)
ORDER = ebay_order("1-1", "Lamp", 100)  # With fees of 10.40.


def earned(title="Lamp", price=100, fees=10.4, labels=0, refunds=0):
    net = price - fees - labels - refunds
    return f"2026-03-15,1-1,{title},USD,{price},-{fees},-{labels},-{refunds},{net:.2f}"


def label(cost, day="2026-03-16"):
    return ebay_other("Shipping label", "1-1", -cost, day=day)


def refund(amount, day="2026-03-20"):
    return ebay_other("Refund", "1-1", -amount * 0.9, -amount, day=day)


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize(
    ("summed", "listed", "sales_and_net"),
    [
        ([earned(labels=12)], [label(12)], (1, 77.6)),
        ([earned(labels=12)], [label(7, "2026-03-25"), label(12)], (1, 70.6)),
        ([earned(labels=19)], [label(7, "2026-03-25")], (1, 70.6)),
        (
            [earned(labels=12)],
            [label(12), label(-12, "2026-03-17"), label(9, "2026-03-18")],
            (1, 80.6),
        ),
        ([earned(fees=8.4, refunds=20)], [refund(20), refund(10, "2026-03-28")], (1, 62.6)),
        ([earned(labels=12)], [refund(100)], (0, -12.4)),
        ([earned(fees=14.4)], [ORDER], (1, 85.6)),
        (
            [earned(labels=12), earned("Vase")],
            [ORDER, ebay_order("1-1", "Vase", 100), label(12)],
            (2, 167.2),
        ),
    ],
)
def test_a_charge_counts_once_whichever_report_comes_first(summed, listed, sales_and_net, step):
    store = VisitorStore()
    store.add_files([export(EARNINGS, *summed), export(EBAY, *listed)][::step])
    assert totals(store, "sales", "net") == sales_and_net


def test_a_report_cannot_have_summed_a_label_that_was_bought_after_it_was_added():
    store = VisitorStore()
    add(store, EARNINGS, earned(labels=12))
    add(store, EBAY, label(7, date.today() + timedelta(5)))
    assert totals(store, "postage") == (19,)


def test_a_label_from_another_report_replaces_the_estimate():
    store = VisitorStore()
    header = "Order Number,Item Number,Item Title,Sold For,Shipping And Handling,Sale Date"
    add(store, header, "1-1,7,Lamp,$100.00,$9.00,Mar-15-26")
    add(store, EBAY, label(7))
    assert totals(store, "postage", "postage_estimated") == (7, 0)
