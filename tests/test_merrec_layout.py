"""A MerRec shard, read like any other file."""

import pandas as pd
import pytest

import mercari_core
from mercari_core.data.options import ReadOptions
from mercari_core.data.reader import read_inventory, read_sales
from mercari_core.errors import InputError
from tests.merrec_shards import FIRST_USER, events


def story():
    """Item 1 is bought and then seen again; item 2 gets cheaper, and its checkout is dropped."""
    told = pd.DataFrame(
        [
            (1, "item_view", "2023-10-01 10:00:00", 50.0, "Buyer"),
            (2, "buy_start", "2023-10-03 18:00:00", 18.0, "Seller"),
            (1, "buy_comp", "2023-10-02 10:00:00", 40.0, "Buyer"),
            (2, "offer_make", "2023-10-03 09:00:00", 20.0, "Seller"),
            (1, "item_like", "2023-10-09 10:00:00", 45.0, "Buyer"),
        ],
        columns=["item_id", "event_id", "stime", "price", "shipper_name"],
    )
    told["stime"] = pd.to_datetime(told["stime"])
    same = {"c0_name": "Women", "c1_name": "Shoes", "c2_name": None, "item_condition_id": 2}
    return events(5, bought=0).assign(**told, **same)


@pytest.fixture(params=["parquet", "csv", "utc"])
def shard(request, tmp_path):
    frame, path = story(), tmp_path / "shard"
    if request.param == "utc":
        frame["stime"] = frame["stime"].dt.tz_localize("UTC")
    (frame.to_csv if request.param == "csv" else frame.to_parquet)(path, index=False)
    return path


def test_an_item_is_its_purchase_or_else_its_latest_event(shard):
    listings = read_sales(shard).listings
    found = listings.frame.set_index("id").sort_index()
    assert found["price"].to_dict() == {"1": 40, "2": 18}
    assert found["date"].dt.day.tolist() == [2, 3]
    assert found["shipping"].tolist() == [0, 1]
    assert set(found["category"]) == {"Women/Shoes"} and set(found["condition"]) == {2}
    assert (listings.layout, listings.currency, listings.period) == ("merrec", "USD", "2023")
    assert not listings.sold and not listings.includes_postage


def test_sold_prices_are_the_purchases_alone(shard):
    listings = read_sales(shard, ReadOptions(prices="sold")).listings
    assert listings.sold and listings.frame["price"].tolist() == [40]
    with pytest.raises(InputError, match="No item in this MerRec shard was bought"):
        read_sales(events(5, bought=0), ReadOptions(prices="sold"))


def test_nothing_about_visitors_passes(shard):
    [inventory] = read_inventory(shard)
    assert len(inventory.original) == 2
    for table in (read_sales(shard).listings.frame, inventory.original):
        text = table.to_csv()
        assert str(FIRST_USER)[:6] not in text and "private-session" not in text
    with pytest.raises(InputError, match="no column 'session_id'"):
        read_sales(shard, ReadOptions(extras=("session_id",)))


def test_times_that_a_spreadsheet_respelt_still_order_the_events():
    frame = events(2, bought=0).assign(item_id=1, price=[18, 20])
    reading = read_sales(frame.assign(stime=["10/13/2023 8:00", "10/9/2023 9:00"]))
    assert reading.listings.frame["price"].tolist() == [18]
    assert any("one row an item" in note and "CC BY-NC" in note for note in reading.notes)


def test_events_far_apart_are_still_one_item():
    assert len(read_sales(events(22_000, bought=0.5)).listings) == 22_000


def test_a_frame_to_price_keeps_its_rows(shop_model):
    assert mercari_core.predict(story(), shop_model)["estimate"].count() == 5
