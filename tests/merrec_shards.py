"""Invented MerRec shards, in the real data set's columns."""

import numpy as np
import pandas as pd

from tests.shop import shop_frame

FIRST_USER = 987_000_000
CONDITION_NAMES = np.array(["New", "Like new", "Good", "Fair", "Poor"])


def events(items, seed=0, *, bought=0.2, scale=1.0, markup=1.5):
    """A view of each item, and some purchases. What stays unsold asks `markup` times as much."""
    random, shop = np.random.default_rng([seed, 1]), shop_frame(items, seed, scale)
    levels = shop["category"].str.split("/", expand=True)
    is_bought = random.random(items) < bought
    views = pd.DataFrame(
        {
            "user_id": FIRST_USER + random.integers(0, 50, items),
            "stime": pd.Timestamp("2023-10-01") + pd.to_timedelta(np.arange(items) % 600, "h"),
            "session_id": "private-session",
            "sequence_id": "20231001_0",
            "sequence_length": 22,
            "event_id": "item_view",
            "item_id": seed * 10**7 + np.arange(items),
            "product_id": "0_1",
            "name": shop["title"] + " " + random.integers(100, 999, items).astype(str),
            "price": (shop["price"] * np.where(is_bought, 1, markup)).round(2),
            **{f"c{n}_name": levels[n] for n in range(3)},
            **{f"c{n}_id": 1.0 for n in range(3)},
            "brand_name": shop["brand"],
            "brand_id": 1,
            "item_condition_id": shop["condition"],
            "item_condition_name": CONDITION_NAMES[shop["condition"] - 1],
            "size_name": "M (8-10)",
            "size_id": 1.0,
            "color": "black",
            "shipper_id": shop["shipping"] + 1,
            "shipper_name": np.where(shop["shipping"] == 1, "Seller", "Buyer"),
        }
    )
    purchases = views[is_bought].assign(event_id="buy_comp")
    return pd.concat([views, purchases]).sample(frac=1, random_state=seed, ignore_index=True)


def shard(items, seed=0, **options):
    """The same as a parquet file's bytes."""
    return events(items, seed, **options).to_parquet(index=False)
