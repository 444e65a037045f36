"""What to source more of, and what to stop buying."""

from dataclasses import replace
from datetime import date, timedelta

from mercari_core.shop.earnings import Earnings
from mercari_core.shop.sourcing import sourcing
from tests.exports import VENDOO, export


def sales(brand, prices, days=10, cost=2):
    sold = date(2026, 1, 1) + timedelta(days)
    return [
        f"{brand} top {n},{brand},,Tops,,Sold,2026-01-01,{sold},,Depop,{price},{cost},1,0,,1"
        for n, price in enumerate(prices)
    ]


def unsold(brand, count, site="Depop", listed="2026-01-01"):
    return [
        f"{brand} vest {n},{brand},,Tops,9,Active,{listed},,{site},,,2,,,1," for n in range(count)
    ]


def judged(store, *rows, wanted=10):
    store.add_files([export(VENDOO, *(row for some in rows for row in some))])
    return sourcing(Earnings.of(store.shop), "brand", wanted)


def test_the_best_earn_most_for_their_time_in_stock(store):
    quick, slow = sales("Quick", [13] * 5), sales("Slow", [33] * 5, days=100)
    found = judged(store, quick, slow, sales("Lucky", [500]), unsold("Slow", 5))
    assert found.more.values.tolist() == [["Quick", 10, 30, "10", 5], ["Slow", 30, 4.5, "100", 5]]


def test_listed_dates_that_were_reset_do_not_win_the_ranking(store):
    found = judged(store, sales("Reset", [13] * 5, days=0), sales("Dear", [23] * 5, days=30))
    assert found.more.values.tolist() == [["Dear", 20, 20, "30", 5], ["Reset", 10, 10, "", 5]]


def test_small_profits_are_not_praised_and_missing_costs_are_no_profit(store):
    found = judged(
        store,
        *(sales("Meagre", [7.77] * 5, days=1), sales("Losing", [2] * 5), sales("Fair", [11] * 5)),
        sales("Erratic", [3, 3, 3, 3, 25]),
        sales("Costless", [90] * 5, cost=0),
        sales("Meagre", [200], days=2, cost=0),
    )
    assert found.more.empty and found.uncosted == ["Costless"]
    assert found.between["brand"].tolist() == ["Fair", "Erratic"]
    assert found.stop[["brand", "why", "profit_each"]].values.tolist() == [
        ["Losing", "Loses money", -1],
        ["Meagre", "Earns too little", 4.77],
    ]
    assert "Meagre" in sourcing(Earnings.of(store.shop), "brand", 4).more["brand"].tolist()


def test_what_sits_unsold_is_given_up_only_where_sales_would_show(store):
    old = {"listed": "2025-01-01"}
    stock = unsold("Stuck", 5, **old), unsold("Unseen", 5, "Etsy", **old), unsold("New", 5)
    found = judged(store, sales("Moving", [20] * 5), unsold("Moving", 5, **old), *stock)
    assert found.stop[["brand", "why", "stuck"]].values.tolist() == [["Stuck", "Does not sell", 5]]
    store.add_sale("Stuck thing", 20, brand="Stuck")
    earnings = Earnings.of(store.shop)
    assert sourcing(earnings, "brand", 10).stop["sales"].tolist() == [1]
    one_listing = replace(earnings, stock=earnings.stock.assign(listing_id="1"))
    assert sourcing(one_listing, "brand", 10).stop.empty
