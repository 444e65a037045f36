import json

import numpy as np
import pandas as pd
import pytest

import mercari_core
from mercari_core.analysis.brand_premiums import AVERAGE_BRAND, brand_premiums
from mercari_core.charts.brands import brand_table, leading_brands, one_brand
from mercari_core.cli import main
from mercari_core.errors import InputError
from tests.findings import view_of


def branded_sales(seed=0, rows=1500, shoes=0.4):
    """Swoosh adds to shoes, of which it sells most, and nothing to tops. No other adds."""
    random = np.random.default_rng(seed)
    is_shoe = random.random(rows) < 0.4
    brand = random.choice([None] * 40 + [f"Small {n}" for n in range(40)], rows)
    brand[random.random(rows) < np.where(is_shoe, 0.5, 0.2)] = "Swoosh"
    logs = 3 + is_shoe + shoes * (is_shoe & (brand == "Swoosh")) + random.normal(0, 0.4, rows)
    return pd.DataFrame(
        {
            "title": [f"thing {n}" for n in range(rows)],
            "brand": brand,
            "category": np.where(is_shoe, "Women/Shoes", "Women/Tops"),
            "price": np.exp(logs).round(2),
        }
    )


def test_the_command_finds_a_premium_that_one_category_has(tmp_path, capsys):
    (sales := branded_sales()).to_csv(file := tmp_path / "sales.csv", index=False)
    assert main(["brands", str(file), "--json"]) == 0
    out, err = capsys.readouterr()
    assert "above listings with no brand" in err
    overall, shoes, tops, *others = json.loads(out)
    assert list(overall) == ["brand", "category", "percent", "low", "high", "listings"]
    assert (overall["category"], overall["listings"]) == (None, (sales["brand"] == "Swoosh").sum())
    assert tops["low"] < 0 < tops["high"] < overall["percent"] < shoes["low"] < 49 < shoes["high"]
    assert {row["brand"] for row in others} == {f"Small {n}" for n in range(40)}
    assert mercari_core.brands(sales)["percent"][0] == pytest.approx(overall["percent"])


def test_one_dear_sale_is_pooled_towards_the_other_brands():
    lone = pd.DataFrame([{"title": "x", "brand": "Lone", "category": "Women/Tops", "price": 60}])
    table = brand_premiums(view_of(**pd.concat([branded_sales(), lone], ignore_index=True))).table
    overall, tops = table[table["brand"] == "Lone"].itertuples()
    assert 0 < overall.slope == tops.slope < np.log(3) / 2
    assert not overall.clear


def test_brands_that_add_nothing_are_not_headlined_and_their_intervals_hold():
    tables = [brand_premiums(view_of(**branded_sales(s, 500, 0)), False).table for s in range(6)]
    assert not any(table["clear"].any() for table in tables)
    assert (pd.concat(tables).eval("low * high") > 0).mean() < 0.05


def test_without_unbranded_listings_the_baseline_is_the_average_brand():
    view = view_of(**branded_sales(shoes=0.8).dropna().reset_index(drop=True))
    assert brand_premiums(view).baseline == AVERAGE_BRAND
    assert leading_brands(view).finding.startswith("Against the average brand, Swoosh is worth +")


def test_a_search_finds_any_brand_in_any_spelling():
    view = view_of(**branded_sales())
    assert "in Women › Shoes and" in one_brand(view, "SWOÓSH").finding
    assert one_brand(view, "small3").title == "Small 3 by category"
    assert brand_table(view, "small3").table["Brand"].nunique() == 11
    assert "No brand here" in one_brand(view, "(").finding


@pytest.mark.parametrize(
    ("brands", "reason"),
    [([None] * 9, "No listing has a brand"), ("a" * 9, "one brand"), ("abcdefghi", "Too few")],
)
def test_brands_that_cannot_be_compared_say_why(brands, reason):
    with pytest.raises(InputError, match=reason):
        brand_premiums(view_of(brand=list(brands), price=range(1, 10)))
