"""A simulated seller's year. `HISTORIES=2000` makes it a long run."""

import os

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis.stateful import run_state_machine_as_test

from mercari_core.data.layouts import LAYOUT_NAMED
from tests.seller.machine import Seller
from tests.seller.reports import REPORTS


def test_the_shops_totals_are_the_true_ones_after_every_step():
    run_state_machine_as_test(
        Seller,
        settings=settings(
            max_examples=int(os.environ.get("HISTORIES", 12)),
            stateful_step_count=10,
            phases=[Phase.generate],  # A history is short, and shrinking one takes minutes.
            suppress_health_check=[HealthCheck.too_slow],
            report_multiple_bugs=False,
        ),
    )


@pytest.mark.parametrize("source", REPORTS)
def test_a_years_report_saved_again_and_then_an_older_one_give_the_true_totals(source):
    seller = Seller()
    seller.start({REPORTS[source].sites[0]}, seed=0)  # Has a refunded order of two items.
    exports = []
    for _ in range(2):
        for _ in range(4):
            seller.trade.go_on()
        exports.insert(0, seller.trade.export(source, 999))
    for export, resaved in zip(exports, (True, False), strict=True):
        seller.add(export, resaved)
        seller.totals_are_true_once_questions_are_answered()


def test_the_seller_exports_every_layout_of_sales():
    of_sales = {name for name, layout in LAYOUT_NAMED.items() if layout.sold is not False}
    assert of_sales <= REPORTS.keys()
