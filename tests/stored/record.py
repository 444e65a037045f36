"""Store models and their answers: `python -m tests.stored.record FOLDER`.

Run it once for each format version, with the release that writes it, and never again.
"""

import sys
import tempfile
from pathlib import Path

import mercari_core
from tests.stored import invented

ANSWERS = ["estimate", "low", "high"]
# Enough different listings for the trees, which start at 1,000.
ROWS, QUESTIONS = 2200, 40
# Each kind's rows, and the column that holds what is learnt.
KINDS = {
    "messy": (invented.messy_sales, "price"),
    "books": (invented.books, "Price"),
    "deals": (invented.ads, "deal_probability"),
    "photos": (invented.photographed, "sold price"),
    "market-and-own": (invented.own_sales, "sold price"),
}


def options_for(kind, photos):
    return mercari_core.ReadOptions(photos=photos if kind == "photos" else None)


def record(folder, photos):
    models = {}
    for kind, (invent, target) in KINDS.items():
        options = options_for(kind, photos)
        sales = mercari_core.read(invent(ROWS, seed=1), options)
        if kind == "photos":
            # Without the embedding, so that the test needs no download.
            sales = sales.without(*(name for name in sales.extras if "embedding" in name))
        model = type(models["messy"])(market=models["messy"]) if "market" in kind else None
        models[kind] = model.fit(sales) if model else mercari_core.train(sales)
        mercari_core.save_model(models[kind], folder / f"{kind}.zip")
        questions = invent(QUESTIONS, seed=2).drop(columns=target)
        bare = questions.columns.intersection(["category_name", "brand_name", "item_description"])
        questions.loc[: QUESTIONS // 4, bare] = None
        priced = mercari_core.predict(questions, models[kind], options)
        questions.join(priced[ANSWERS]).to_csv(folder / f"{kind}.csv", index=False)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        invented.write_photos(Path(scratch))
        record(Path(sys.argv[1]), Path(scratch))
