"""Invented sales of each kind that a model can learn from, in the layouts that people give."""

import numpy as np
import pandas as pd
from PIL import Image

# Each stands for a rule of the tokeniser: accents, styled letters, markup, units, scripts, symbols.
THINGS = {
    "Pokémon cards": ("Toys/Cards", 9),
    "ＰＨＯＮＥ 64GB unlocked": ("Electronics/Phones/Handsets", 160),
    "phone case 📱✨": ("Electronics/Phones/Cases", 7),
    "<b>women’s</b> boots 7.5": ("Women/Shoes/Boots", 45),
    "𝐁𝐎𝐋𝐃 T-shirt &amp; shorts": ("Men/Tops/T-shirts", 14),
    "着物 帯 セット": ("Women/Kimono", 70),
    'ёлочная игрушка 5" #2': ("Home/Décor/Ornaments", 20),
    "100% silk scarves w/ tags": ("Women/Accessories/Scarves & Wraps", 28),
}
BRANDS = {"Aurélia": 2.0, "O'Bright & Co": 1.0, "COBALT": 0.6}
REMARKS = {
    "It's sealed in the box, with all of them": 1.5,
    "Worn twice ❤️ no stains<br>ships fast": 1.1,
    "For parts, doesn't work": 0.4,
    "Paid $40 and never used": 1.2,
    "": 1.0,
}
SUBJECTS = {"running mice": 200, "the wolves of cities": 450, "Children studied maps": 900}
RUSSIAN_THINGS = {"детские коляски": 0.5, "зимняя куртка": 0.1, "диваны и кресла": 0.3}
RUSSIAN_REMARKS = {"в отличном состоянии": 0.2, "были с царапинами": -0.1, "для всех детей": 0}
COLOURS = ["red", "blue", "crème", "black"]
PHOTOS = 40


def _draw(random, table, rows):
    names = random.choice(list(table), rows)
    return names, [table[name] for name in names]


def messy_sales(rows, seed):
    random = np.random.default_rng(seed)
    (things, facts), (brands, premium) = _draw(random, THINGS, rows), _draw(random, BRANDS, rows)
    remarks, worth = _draw(random, REMARKS, rows)
    condition, shipping = random.integers(1, 6, rows), random.integers(0, 2, rows)
    usual = np.array([price for _, price in facts]) * premium * worth
    parts = zip(brands, random.choice(COLOURS, rows), things, strict=True)
    return pd.DataFrame(
        {
            "train_id": range(rows),
            "name": [f"{b} {c} {thing} v{random.integers(1, 7)}" for b, c, thing in parts],
            "item_condition_id": condition,
            "category_name": [path for path, _ in facts],
            "brand_name": np.where(random.random(rows) < 0.7, brands, None),
            "price": (usual * np.exp(random.normal(-0.1 * condition, 0.2)) + 7 - 4 * shipping),
            "shipping": shipping,
            "item_description": remarks,
        }
    ).round(2)


def own_sales(rows, seed):
    market, random = messy_sales(rows, seed), np.random.default_rng([seed, 1])
    bundle = random.random(rows) < 0.3
    return pd.DataFrame(
        {
            "title": market["name"],
            "description": market["item_description"],
            "sold price": (market["price"] * np.where(bundle, 0.8, 1.7)).map("${:.2f}".format),
            "date": pd.date_range("2025-01-01", periods=rows, freq="6h").strftime("%Y-%m-%d"),
            "bundle": np.where(bundle, "yes", "no"),
            "size": random.choice(["S", "M", "L"], rows),
        }
    )


def books(rows, seed):
    random = np.random.default_rng(seed)
    subjects, usual = _draw(random, SUBJECTS, rows)
    endings, worth = _draw(random, {"Better lives": 1.0, "was flying": 2.0, "A guide": 0.7}, rows)
    bindings, premium = _draw(random, {"Paperback": 1.0, "Hardcover": 1.8, "Audio CD": 1.3}, rows)
    years, stars = random.integers(1995, 2019, rows), random.integers(20, 51, rows) / 10
    price = np.prod([usual, worth, premium, np.exp((2010 - years) / 40 + stars / 9)], axis=0)
    return pd.DataFrame(
        {
            "Title": [
                f"{s}: {e} {random.integers(1, 90)}" for s, e in zip(subjects, endings, strict=True)
            ],
            "Author": random.choice(["Dr. A. Writer", "B. Poet & C. Poet", "D. Scribe, Jr."], rows),
            "Edition": [f"{b},– 3 Mar {y}" for b, y in zip(bindings, years, strict=True)],
            "Reviews": [f"{star} out of 5 stars" for star in stars],
            "Ratings": [f"{count} customer reviews" for count in random.integers(1, 150, rows)],
            "Synopsis": random.choice(["Stories of the men who ran", "They are studies"], rows),
            "Genre": random.choice(["History (Books)", "Nature"], rows),
            "BookCategory": random.choice(["Sports", "Arts, Film & Photography"], rows),
            "Price": (price * np.exp(random.normal(0, 0.15, rows))).round(),
        }
    )


def ads(rows, seed):
    random = np.random.default_rng(seed)
    things, chance = _draw(random, RUSSIAN_THINGS, rows)
    remarks, change = _draw(random, RUSSIAN_REMARKS, rows)
    price = np.exp(random.normal(7.5, 1, rows)).round()
    deal = np.add(chance, change) + (7.5 - np.log(price)) / 6 + random.normal(0, 0.05, rows)
    return pd.DataFrame(
        {
            "title": [f"Продаю {thing} {random.integers(1, 200)}" for thing in things],
            "description": remarks,
            "parent_category_name": "Личные вещи",
            "category_name": [thing.split()[-1].capitalize() for thing in things],
            "region": random.choice(["Север", "Юг"], rows),
            "price": np.where(random.random(rows) < 0.1, np.nan, price),
            "item_seq_number": random.integers(1, 50, rows),
            "activation_date": [f"2017-03-{day}" for day in random.integers(15, 29, rows)],
            "deal_probability": deal.clip(0, 1).round(3),
        }
    )


def photographed(rows, seed):
    sales, random = messy_sales(rows, seed), np.random.default_rng([seed, 2])
    photos = random.integers(0, PHOTOS, rows)
    return pd.DataFrame(
        {
            "title": sales["name"],
            "description": sales["item_description"],
            "photo": [f"{number}.png" for number in photos],
            "sold price": (sales["price"] * (0.5 + photos / 20)).map("£{:.2f}".format),
        }
    )


def write_photos(folder):
    """Stripes that grow brighter and finer with the photo's number."""
    for number in range(PHOTOS):
        rows, columns = np.indices((48, 64 + number))
        stripes = (rows + columns) // (12 - number // 4) % 2
        pixels = np.stack([stripes * 60 + number * shade for shade in (4, 3, 1)], axis=-1)
        Image.fromarray(pixels.astype(np.uint8)).save(folder / f"{number}.png")
