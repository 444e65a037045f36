"""Past sales, each priced from only what came before it."""

from datetime import date, timedelta

import pandas as pd
import polars as pl
import pytest

from mercari_core.selling.today.backtest import backtest, score
from mercari_core.selling.today.looked_up import read_look_up
from mercari_core.shop.local import open_shop
from tests.exports import export
from tests.stock_files import BOOTS

FIRST = date(2024, 3, 1)
OURS = ["our_price", "low", "high", "average"]


@pytest.fixture
def priced(tmp_path, shop_model):
    def run(prices, looked_up_on=None, first=FIRST):
        """Two sales a day."""
        store = open_shop(tmp_path / f"{len([*tmp_path.iterdir()])}.sqlite")
        rows = [f"{n + 9},{BOOTS},${p},{first + timedelta(n // 2)}" for n, p in enumerate(prices)]
        store.add_files([export("Order,Title,Sold price,Sold date", *rows, f"99,{BOOTS},$900,")])
        if looked_up_on is not None:
            found = pl.lit(first + timedelta(looked_up_on))
            rows = read_look_up(BOOTS, "200, 205, 210", "USD").rows
            store.keep_looked_up(rows.with_columns(found=found))
        return backtest(store.shop, shop_model)

    return run


def test_no_price_knows_of_its_own_day_or_a_later_one(priced):
    calm, wild = priced([40] * 16), priced([40] * 10 + [400] * 12)
    assert len(calm) == 10 and (calm["average"] == 40).all()
    pd.testing.assert_frame_equal(calm[OURS][:6], wild[OURS][:6])
    assert calm["our_price"].between(35, 48).all()
    assert wild["our_price"].iloc[-1] > 200 and wild["average"].iloc[-1] == 220


def test_only_earlier_look_ups_count_and_the_year_does_not(priced):
    alone = priced([40] * 10)[OURS]
    pd.testing.assert_frame_equal(priced([40] * 10, looked_up_on=4)[OURS], alone)
    pd.testing.assert_frame_equal(priced([40] * 10, first=date(2019, 3, 1))[OURS], alone)
    informed = priced([40] * 10, looked_up_on=3)["our_price"]
    assert (informed > alone["our_price"]).tolist() == [False, False, True, True]


def test_the_score_compares_on_the_sales_that_got_a_price():
    rows = [[10, 12, 8, 15, 30], [20, 25, 21, 30, 21], [40, 44, 30, 50, 30], [9, *[None] * 3, 900]]
    result = score(pd.DataFrame(rows, columns=["price", *OURS]))
    assert (result.sales, result.unpriced, result.miss, result.average_miss) == (3, 1, 4, 10)
    shares = result.lean, result.closer, result.held, result.below, result.above
    assert shares == pytest.approx((0.2, 2 / 3, 2 / 3, 1 / 3, 0))
