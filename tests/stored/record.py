"""Store models and their answers: `python -m tests.stored.record FOLDER [KIND]...`.

Run it once for each format version, with the release that writes it, and never again. Keep
the kinds whose parts that version changed.
"""

import sys
import tempfile
from pathlib import Path
from unittest.mock import patch

import mercari_core
from mercari_core.pricer.model import PriceModel
from mercari_core.pricer.quick import training_rows
from mercari_core.pricer.thorough.thorough_training import fit_thorough
from tests.stored import invented
from tests.tiny_encoder import write_tiny_encoder

ANSWERS = ["estimate", "low", "high"]
# Enough different listings for the trees, which start at 1,000.
ROWS, FEW_ROWS, QUESTIONS = 2200, 120, 40
# Each kind's rows, and the column that holds what is learnt.
KINDS = {
    "messy": (invented.messy_sales, "price"),
    "books": (invented.books, "Price"),
    "deals": (invented.ads, "deal_probability"),
    "photos": (invented.photographed, "sold price"),
    "market-and-own": (invented.own_sales, "sold price"),
}
# Format 1 had no such engines.
LATER_KINDS = dict.fromkeys(("sale-level", "thorough", "catalog"), KINDS["messy"])


def options_for(kind, photos):
    return mercari_core.ReadOptions(photos=photos if kind == "photos" else None)


def fit(kind, sales, models, scratch):
    if kind == "market-and-own":
        return PriceModel(market=models["messy"]).fit(sales)
    if kind == "sale-level":
        return PriceModel().fit(sales).at_level_of(sales.assign(price=0.7 * sales.frame["price"]))
    if kind == "thorough":
        return fit_thorough(sales, write_tiny_encoder(scratch / "encoder"))
    if kind == "catalog":
        return mercari_core.train(sales, method="category-median,ridge,lightgbm")
    if kind == "photos":
        # Without the embedding, so that the test needs no download.
        sales = sales.without(*(name for name in sales.extras if "embedding" in name))
    # One model has the networks for titles, which only larger data gets otherwise.
    with patch.object(training_rows, "FEW_ROWS", 0 if kind == "messy" else training_rows.FEW_ROWS):
        return PriceModel().fit(sales)


def record(folder, photos, kinds):
    models = {}
    for kind in kinds or KINDS | LATER_KINDS:
        invent, target = (KINDS | LATER_KINDS)[kind]
        options = options_for(kind, photos)
        sales = mercari_core.read(invent(ROWS if kind in KINDS else FEW_ROWS, seed=1), options)
        models[kind] = fit(kind, sales, models, photos)
        mercari_core.save_model(models[kind], folder / f"{kind}.zip")
        questions = invent(QUESTIONS, seed=2).drop(columns=target)
        bare = questions.columns.intersection(["category_name", "brand_name", "item_description"])
        questions.loc[: QUESTIONS // 4, bare] = None
        questions.loc[QUESTIONS * 3 // 4 :, bare.drop("category_name", errors="ignore")] = None
        priced = mercari_core.predict(questions, models[kind], options)
        questions.join(priced[ANSWERS]).to_csv(folder / f"{kind}.csv", index=False)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        invented.write_photos(Path(scratch))
        record(Path(sys.argv[1]), Path(scratch), sys.argv[2:])
