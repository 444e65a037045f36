"""A find, from its purchase to its sale."""

import io

import polars as pl
import pytest

from mercari_core.errors import InputError
from mercari_core.selling.today.looked_up import read_look_up
from mercari_core.shop.changes import unpack
from mercari_core.shop.descriptions import change_names
from mercari_core.shop.finds import proposals
from mercari_core.shop.history import Shop
from tests.exports import EBAY, ebay_order, ebay_other, export
from tests.stock_files import EBAY_REPORT, ago, ebay_row

LONG = "Vintage Levi's 501 Jeans Mens 32x30 Made in USA"


def buy(store, title="levis 501", **facts):
    return store.add_stock([{"title": title, "cost": 6, "bought": ago(20), **facts}])[0]


def sell(store, title=LONG, order=1, days=2):
    store.add_files([export(EBAY, ebay_order(order, title, 40, day=ago(days)))])


def settle(store, same):
    [proposal] = proposals(store.shop)
    store.match_find(proposal.sale, proposal.item, same=same)


def test_the_cost_follows_a_match_which_can_be_undone_and_outlasts_a_backup(store):
    buy(store)
    sell(store)
    assert store.shop.sales["cost"].isna().all() and len(store.shop.stock) == 1
    settle(store, True)
    sell(store)
    for shop in (store.shop, Shop(unpack(io.BytesIO(store.backup())))):
        assert shop.sales["cost"].tolist() == [6] and shop.stock.empty and not proposals(shop)
    assert [*change_names(store.shop).values()][-1].endswith("matched to a find, cost 6")
    store.undo(store.shop.changes[-1].id)
    assert len(proposals(store.shop)) == len(store.shop.stock) == 1


def test_a_listing_under_a_longer_title_takes_the_place_and_cost_of_one_find(store):
    buy(store, "levis 501 jeans")
    store.add_files([export(EBAY_REPORT, ebay_row(1, 40, LONG))])
    settle(store, False)
    find = buy(store, cost=7)
    store.edit_stock({find: {"price": 55}})
    settle(store, True)
    buy(store, "vintage levis")
    for shop in (store.shop, Shop(unpack(io.BytesIO(store.backup())))):
        assert len(shop.stock) == 3 and not proposals(shop)
        assert shop.stock.set_index("title").loc[LONG, ["price", "cost"]].tolist() == [40, 7]


def test_a_refused_match_makes_way_for_the_next(store):
    buy(store, "levis jeans"), buy(store, "levis 501 jeans")
    sell(store)
    for title in ("levis 501 jeans", "levis jeans"):
        assert proposals(store.shop)[0].item_title == title
        settle(store, False)
    assert not proposals(store.shop) and len(store.shop.stock) == 2


@pytest.mark.parametrize(
    "facts",
    [
        {"title": "Levis 505 jeans mens"},
        {"title": "Levis denim jacket"},
        {"bought": ago(1)},
        {"currency": "EUR"},
    ],
)
def test_no_match_is_proposed_for_what_cannot_be_the_find(store, facts):
    buy(store, **facts)
    sell(store)
    assert not proposals(store.shop)


def test_a_match_takes_the_find_and_its_listing_and_a_refund_brings_the_find_back(store):
    buy(store, site="eBay")
    store.add_files([export(EBAY_REPORT, ebay_row(7, 45, LONG))])
    sell(store)
    settle(store, True)
    assert store.shop.stock.empty
    store.add_files([export(EBAY, ebay_other("Refund", 1, -40, day=ago(1)))])
    assert "levis 501" in store.shop.stock["title"].tolist()


def test_marking_one_of_two_sold_counts_once_when_its_report_arrives(store):
    _, dear = buy(store, "Levis 501 jeans"), buy(store, "Levis 501 jeans", cost=9, site="Depop")
    with pytest.raises(InputError, match="before you bought it"):
        store.sell_stock(dear, 40, date=ago(30))
    store.sell_stock(dear, 40, site="eBay", date=ago(2))
    sell(store)
    assert store.shop.sales[["title", "cost"]].values.tolist() == [[LONG, 9]]
    assert store.shop.stock["cost"].tolist() == [6] and not proposals(store.shop)
    with pytest.raises(InputError, match="no longer"):
        store.sell_stock(dear, 40)


def test_a_find_renamed_to_its_listings_title_is_that_listing(store):
    store.edit_stock({buy(store): {"title": LONG, "site": "Poshmark"}})
    store.add_files([export(EBAY_REPORT, ebay_row(7, 45, LONG))])
    assert store.shop.stock[["site", "price", "cost"]].values.tolist() == [["eBay", 45, 6]]


def test_look_ups_follow_a_renamed_find_and_stay_for_its_namesake(store):
    def searches():
        return sorted(store.shop.looked_up.filter(pl.col("price") == 50)["search"])

    first, second = buy(store), buy(store)
    store.keep_looked_up(read_look_up("Levis 501", "50, 55", "USD").rows)
    store.edit_stock({first: {"title": "Blue denim"}})
    assert searches() == ["Blue denim", "Levis 501"]
    store.edit_stock({second: {"title": "Black denim"}})
    store.edit_stock({second: {"title": "black denim!"}})
    assert searches() == ["Black denim", "Blue denim"]
    store.edit_stock({first: {"title": "levis 501"}})
    assert searches() == ["Black denim", "levis 501"]
    store.undo(store.shop.changes[-1].id)
    assert searches() == ["Black denim", "Blue denim"]


def test_a_tap_that_is_sent_again_adds_one_find_and_another_tap_a_second(store):
    for tap in ("first", "first", "second"):
        store.add_stock([{"title": "Mug", "cost": 2}], once_for=tap)
    assert len(store.shop.stock) == len(store.shop.changes) == 2
