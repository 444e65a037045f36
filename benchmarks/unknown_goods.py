"""How many titles get a price: of goods that the market lacks, and of those that it has."""

import pandas as pd

from benchmarks.inputs import Inputs
from benchmarks.measure import report
from benchmarks.today import read_recent
from mercari_core import predict
from mercari_core.pricer.cache import cached_model

# Gumtree's categories. The rule's weights and bar were chosen on the first group only.
GUMTREE = {
    "office, beds, building (tuned on)": (
        "Office Furniture / |Double Beds|Single Beds|Mattresses|Bedside|Dressers|Coffee table"
        "|Chairs, Stools|Catering|Building Materials|Doors & Windows|Heating, Fires|Bathroom Fix"
    ),
    "furniture and large appliances": (
        "Sofas, Armchairs|Wardrobes|Dining Tables|Appliances / (?:Fridge Freezers|Ovens"
        "|Refrigerators|Tumble Dryers|Washer Dryers|Washing Machines)"
    ),
    "bicycles, mowers, gym and others": (
        "/ Bicycles|Garden Power|Fitness & Gym|Ladders|Wood & Timber|Plumbing|Water Sports"
        "|Aquariums|Dishwashers|/ Freezers"
    ),
}


def share_priced(inputs: Inputs) -> None:
    """Price bare titles with the sample's model."""
    if inputs.data is None:
        report("Goods that the market lacks", "left out: name the real files' folder with --data")
        return
    model = cached_model()

    def is_priced(titles: pd.Series) -> pd.Series:
        return predict(titles.to_frame("title"), model)["list_at"].notna().set_axis(titles.index)

    def show(what: str, priced: pd.Series) -> None:
        report(f"Priced: {what}", f"{priced.mean():.1%} of {len(priced):,}")

    ads = pd.read_csv(inputs.data / "photos" / "listings.csv")
    for name, categories in GUMTREE.items():
        show(name, is_priced(ads["title"][ads["category"].str.contains(categories)]))
    car_parts = pd.read_csv(inputs.data / "pages" / "sold_car_parts_2026.csv")
    show("car parts", is_priced(car_parts["title"]))
    kaggle = pd.read_csv(inputs.data / "kaggle" / "test.tsv", sep="\t")
    show("Mercari's own titles", is_priced(kaggle["name"]))
    general = read_recent(inputs.data).query("general == 1")
    priced = is_priced(general["title"])
    for source, its in priced.groupby(general["source"]):
        show(str(source), its)
    show("recent general sales, pooled", priced)
    show("recent general sales, mean over sources", priced.groupby(general["source"]).mean())
