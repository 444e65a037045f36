"""An invented shop whose prices follow known rules."""

import numpy as np
import pandas as pd

from mercari_core.listings import Listings

ITEMS = {
    "leather boots": ("Women/Shoes/Boots", 40),
    "cotton shirt": ("Men/Tops/Shirts", 12),
    "phone case": ("Electronics/Phones/Cases", 8),
    "phone unlocked": ("Electronics/Phones/Handsets", 150),
    "board game": ("Kids/Toys/Games", 18),
}
BRANDS = {"Aurelia": 2.0, "Brightwood": 1.0, "Cobalt": 0.6}
COLOURS = ["red", "blue", "green", "black", "white", "pink", "grey", "brown"]


def shop_frame(rows, seed=0, scale=1.0):
    random = np.random.default_rng(seed)
    items, brands = random.choice(list(ITEMS), rows), random.choice(list(BRANDS), rows)
    condition = random.integers(1, 6, rows)
    usual = [ITEMS[item][1] * BRANDS[brand] for item, brand in zip(items, brands, strict=True)]
    colours, sizes = random.choice(COLOURS, rows), random.integers(1, 13, rows)
    parts = zip(brands, colours, items, sizes, strict=True)
    return pd.DataFrame(
        {
            "title": [f"{brand} {colour} {item} size {n}" for brand, colour, item, n in parts],
            "description": [f"From shelf {shelf}" for shelf in random.integers(0, 50, rows)],
            "brand": brands,
            "category": [ITEMS[item][0] for item in items],
            "condition": condition,
            "shipping": random.integers(0, 2, rows),
            "price": (scale * np.exp(random.normal(-0.1 * condition, 0.2)) * usual + 2).round(2),
        }
    )


def shop(rows, seed=0, scale=1.0, **facts):
    return Listings(shop_frame(rows, seed, scale), **{"name": "Shop", "currency": "USD", **facts})
