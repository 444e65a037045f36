"""Small made-up listings whose prices follow known rules."""

import numpy as np
import pandas as pd

from mercari_core.listings import Listings, Target

ITEMS = {"sock": 1.5, "shirt": 2.3, "lamp": 3.0, "phone": 4.2}


def planted_listings(rows=400, seed=0):
    """The item and its brand set the price, as does an extra column. Shipping does not."""
    random = np.random.default_rng(seed)
    item, brand = random.choice(list(ITEMS), rows), random.choice(["Acme", "Luxe"], rows)
    weight = random.normal(size=rows)
    level = np.array([ITEMS[name] for name in item]) + 0.6 * (brand == "Luxe") + 0.3 * weight
    frame = pd.DataFrame(
        {
            "title": [f"{name} n{number}" for number, name in enumerate(item)],
            "description": random.choice(["lovely and soft", "a bit worn", None], rows),
            "brand": brand,
            "category": [f"{name}s/all" for name in item],
            "condition": random.integers(1, 6, rows),
            "shipping": random.integers(0, 2, rows),
            "price": np.expm1(level + random.normal(0, 0.1, rows)),
            "date": pd.date_range("2024-01-01", periods=rows),
            "weight {kg}": weight,
        }
    )
    return Listings(frame, {"weight {kg}": "number"}, name="Planted", currency="USD")


def planted_ads(rows=400):
    """Ads whose chance of a deal falls with the price, which some of them lack."""
    frame = planted_listings(rows).frame
    frame = frame.assign(
        title=frame["title"] + " новые вещи",
        deal_probability=(1.6 - np.log1p(frame["price"]) / 3).clip(0, 1),
        price=frame["price"].mask(frame.index % 15 == 0),
    ).drop(columns=["brand", "condition", "shipping"])
    return Listings(frame, target=Target.DEAL, name="Ads", lemma_language="ru")
