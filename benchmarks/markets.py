"""Time and memory of `mercari download merrec`, on shards made from the enlarged sample.

They have the real ones' sizes and nothing of their prices, so never use them for accuracy.
"""

import os
import shutil
from unittest.mock import patch

import numpy as np
import pandas as pd

from benchmarks.enlarge import enlarge
from benchmarks.hub import Hub
from benchmarks.inputs import Inputs
from benchmarks.measure import mercari, report
from mercari_core.data.merrec_facts import DEFAULT_SHARDS
from mercari_core.pricer.cache import cached_model

# As in the real data set's first shard of October.
EVENTS, ITEMS, PURCHASES = 494_357, 358_893, 238


def merrec(inputs: Inputs) -> None:
    """One shard, and then the default number, each into an empty data folder."""
    cached_model()
    hub, listings = Hub(), enlarge(DEFAULT_SHARDS * ITEMS)
    hub.shards = [_shard(listings[n * ITEMS : (n + 1) * ITEMS]) for n in range(DEFAULT_SHARDS)]
    for shards in (1, DEFAULT_SHARDS):
        home = inputs.work / f"merrec-{shards}"
        shutil.rmtree(home, ignore_errors=True)
        with patch.dict(os.environ, HF_ENDPOINT=hub.url, MERCARI_HOME=str(home)):
            run = mercari("download", "merrec", "--shards", shards)
            answer = mercari("suggest", "--title", "Nike Air Max 90")
        kept = sum(path.stat().st_size for path in home.rglob("*")) / 1e6
        report(f"MerRec, shards: {shards}", f"{run}, {kept:,.0f} MB kept")
        report("  One suggestion afterwards", str(answer))
    hub.stop()


def _shard(listings: pd.DataFrame) -> bytes:
    random = np.random.default_rng(0)
    rows = listings.iloc[np.append(np.arange(ITEMS), random.integers(ITEMS, size=EVENTS - ITEMS))]
    levels = rows["category_name"].str.split("/", n=2, expand=True)
    events = {
        "user_id": np.arange(EVENTS) // 100,
        "stime": pd.Timestamp("2023-10-01") + pd.to_timedelta(np.arange(EVENTS) * 5, "s"),
        "session_id": [random.bytes(32).hex() for _ in range(EVENTS)],
        "event_id": np.where(np.arange(EVENTS) < EVENTS - PURCHASES, "item_view", "buy_comp"),
        "item_id": rows["train_id"],
        "price": rows["price"] * 1.5,
        **{name: rows[name] for name in ("name", "brand_name", "item_condition_id")},
        **{f"c{level}_name": levels[level] for level in range(3)},
        "shipper_name": np.where(rows["shipping"] == 1, "Seller", "Buyer"),
    }
    return pd.DataFrame({name: np.asarray(cells) for name, cells in events.items()}).to_parquet()
