"""Floors on every site, and the answer to an offer."""

import numpy as np
from hypothesis import example, given
from hypothesis import strategies as st

from mercari_core import predict
from mercari_core.shop.fees import schedule
from tests.exports import VENDOO, export
from tests.stock_files import BOOTS, ago

SITES = schedule().marketplaces


def listed(title, sku, price, cost, sites="eBay", days=5):
    return f'{title},,{sku},,{price},Active,{ago(days)},,"{sites}",,,{cost},,,1,'


@given(st.integers(0, 900_000), st.sampled_from(list(schedule().fee_groups)))
@example(1202, "ordinary")
def test_no_price_from_the_safe_one_up_loses_money(cents, group):
    sale = 4.75, False, group
    for site in SITES.values():
        safe = site.safe_from(cents / 100, *sale)
        assert (site.net(safe + np.arange(300) / 100, *sale) >= cents / 100).all()
        assert safe == 0 or site.net(round(safe - 0.01, 2), *sale) < cents / 100


def test_a_cross_listed_floor_holds_on_its_dearest_site(store, shop_model):
    rows = [listed(BOOTS, "a", 5, 3, "depop"), listed(BOOTS, "b", 5, 3, "depop, poshmark,grailed")]
    store.add_files([export(VENDOO, *rows)])
    from_file = predict(export(VENDOO, *rows), shop_model)
    from_shop = predict(model=shop_model, shop=True)
    assert from_file["floor"].tolist() == from_shop["floor"].tolist() == [5, 5.95]
