"""A simulated seller's year. `HISTORIES=2000` makes it a long run."""

import os

from hypothesis import HealthCheck, Phase, settings
from hypothesis.stateful import run_state_machine_as_test

from mercari_core.data.layouts import LAYOUT_NAMED
from tests.seller.machine import Seller
from tests.seller.reports import REPORTS


def test_the_shops_totals_are_the_true_ones_after_every_step():
    run_state_machine_as_test(
        Seller,
        settings=settings(
            max_examples=int(os.environ.get("HISTORIES", 15)),
            stateful_step_count=10,
            phases=[Phase.generate],  # A history is short, and shrinking one takes minutes.
            suppress_health_check=[HealthCheck.too_slow],
            report_multiple_bugs=False,
        ),
    )


def test_the_seller_exports_every_layout_of_sales():
    of_sales = {name for name, layout in LAYOUT_NAMED.items() if layout.sold is not False}
    assert of_sales <= REPORTS.keys()
