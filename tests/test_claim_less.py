"""What the market cannot know gets no price, and what it shows is of the item's kind."""

from urllib.parse import unquote_plus

import pandas as pd
import pytest

from mercari_core import load_model, predict, suggest
from mercari_core.charts.suggestion import reasons_figure
from mercari_core.listings import Listings
from mercari_core.pricer.model import PriceModel
from mercari_core.selling.listing import sentences
from mercari_core.selling.today.no_price import BARCODE, NOTHING_ALIKE, UNSEEN_MODEL
from tests.shop import shop
from tests.test_stored_models import STORED


def unpriced(model, titles):
    """Each title that gets no price, with the reason."""
    table = predict(pd.DataFrame({"title": list(titles)}), model)
    return table[table["list_at"].isna()].set_index("title")["problem"].to_dict()


def test_goods_that_the_market_lacks_get_no_price(market):
    titles = [
        "brown leather sofa",
        "Grey fabric corner sofa",
        "Oak dining table with 6 chairs",
        "Whirlpool washing machine",
        "Vitamix blender",
        "Vitamix Professional Series blender",
        "Trek mountain bike",
        "Honda self propelled lawn mower",
        "NordicTrack folding treadmill",
        "Toyota Camry front bumper",
    ]
    assert unpriced(market, titles) == dict.fromkeys(titles, NOTHING_ALIKE)


def test_sizes_years_style_codes_and_rare_words_keep_a_price(market):
    titles = [
        "Nike Dunk High 305050-262 size 13",
        "Levi's 569 jeans",
        "Levis 505",
        "jeans 32x34",
        "bra 34DD",
        "2019 World Series t-shirt",
        "Coach F58292 tote",
        "Nike shirt 012345678905",
        "Zorblax leggings",
        "925 ring",
        "TI-84 calculator",
        "Xbox 360 controller",
        "Ninja blender",
        "Pyrex mixing bowl",
        "kitchenaid mixer",
        "coogi sweater",
        "allen edmonds shoes",
        "snow globe",
        "Replacement ear pads for Sony WH-1000XM5 headphones",
    ]
    assert unpriced(market, titles) == {}


@pytest.mark.parametrize(
    ("title", "department"),
    [
        ("mens north face jacket", "Men/"),
        ("Men's Coach wallet", "Men/"),
        ("womens harley davidson vest", "Women/"),
        ("boys ralph lauren polo", "Kids/Boys"),
        ("girls hoodie", "Kids/Girls"),
        ("mens cologne", "Beauty/"),
        ("dress pants", "Women/Pants"),
        ("Game Boy Color games", "Electronics/"),
        ("American Girl doll", "Kids/Toys"),
    ],
)
def test_the_inferred_category_is_in_the_department_that_the_title_names(market, title, department):
    assert suggest(title, market).category.startswith(department)


def test_a_device_is_not_priced_as_the_accessory_that_comes_with_it(market):
    for title in ("iphone 15 with charger", "iphone 7 w/ charger", "Bose AV35 with cord"):
        assert suggest(title, market).list_at is None, title
    assert suggest("iphone 15 case with stand", market).list_at < 25


def test_an_unknown_model_number_gets_no_price(market):
    titles = [
        "Vitamix 5200",
        "Vitamix 5200 Blender Black 64oz Container Tamper Tested",
        "lego 75192",
        "LEGO Star Wars Millennium Falcon 75192",
        "Bose AV35",
        "Sony WH-1000XM5",
        "Sony WH-1000XM5 Wireless Noise Canceling Headphones Black",
        "Nike CW2288-111",
    ]
    assert unpriced(market, titles) == dict.fromkeys(titles, UNSEEN_MODEL)


@pytest.mark.parametrize(
    ("title", "digits"),
    [
        ("9780140328721", "9780140328721"),
        ("Matilda ISBN 978-0-14-032872-1", "9780140328721"),
        ("isbn 0-8044-2957-X", "080442957X"),
        ("UPC 0 12345 67890 5", "012345678905"),
    ],
)
def test_a_barcode_goes_to_the_look_up(market, title, digits):
    answer = suggest(title, market)
    assert answer.no_price == BARCODE and "ISBN or barcode" in sentences.no_price(market, answer)
    assert all(f"={digits}&" in f"{unquote_plus(url)}&" for url in answer.sold_links.values())
    assert suggest(title, market, sold_for=[20, 21, 22]).list_at == pytest.approx(21, rel=0.2)


@pytest.mark.parametrize("title", ["brown leather sofa", "Vitamix blender", "Bose AV35"])
def test_nothing_of_another_kind_is_offered_in_its_place(market, title):
    answer = suggest(title, market)
    assert answer.comparables.empty and answer.categories.empty


@pytest.mark.parametrize(
    ("title", "other"),
    [("Ninja blender", "beauty"), ("iphone 7", "case"), ("cast iron skillet", "candle")],
)
def test_comparables_are_of_the_items_kind(market, title, other):
    titles = suggest(title, market).comparables["title"]
    assert len(titles) >= 3 and not titles.str.contains(other, case=False).any()


@pytest.mark.parametrize(
    ("word", "noun", "count"), [("madewell", "jeans", 4), ("wedding", "dress", 5)]
)
def test_a_sale_that_shares_only_the_noun_gives_way_to_closer_ones(market, word, noun, count):
    titles = suggest(f"{word} {noun}", market).comparables["title"]
    assert titles.head(count).str.contains(word, case=False).sum() == count


def test_a_sellers_own_sales_price_what_the_market_lacks(market):
    titles = ["Brown leather sofa", "Grey leather sofa", "Lego 75192", "Lego 75192 sealed", "Hat"]
    sales = pd.DataFrame({"title": titles, "price": [300, 340, 550, 600, 9]})
    model = PriceModel(market=market).fit(Listings(sales, currency="USD"))
    assert list(unpriced(model, ["leather sofa", "lego 75192", "Bose AV35"])) == ["Bose AV35"]
    assert suggest("leather sofa", model).comparables["own"].tolist() == [True, True]


def test_a_small_market_prices_its_own_goods_and_no_others():
    model = PriceModel().fit(shop(150))
    assert unpriced(model, shop(100, seed=1).column("title").unique()) == {}
    assert unpriced(model, ["red leather sofa"]) == {"red leather sofa": NOTHING_ALIKE}


def test_a_model_of_format_1_knows_its_kinds_too():
    model = load_model(STORED / "format-1" / "messy.zip")
    own = model.sales.column("title").unique()[:40]
    assert model.kinds is not None and NOTHING_ALIKE not in unpriced(model, own).values()


@pytest.mark.parametrize("title", ["Nike Air Max", "Nike Air Jordan 11", "LEGO Ninjago"])
def test_a_brand_that_the_product_implies_never_lowers_its_price(market, title):
    reasons = suggest(title, market).reasons
    assert len(reasons) and (reasons.query("kind == 'brand'")["effect"] > 0).all()


def test_each_reason_names_its_baseline(market):
    answer = suggest("Old Navy jeans", market, condition=1)
    reasons = answer.reasons.set_index("kind")
    assert reasons.at["brand", "effect"] < 0
    assert reasons["compared_with"].to_dict() == {
        "brand": "no brand named",
        "category": "no category",
        "condition": "an average condition",
        "word": "leaving it out",
    }
    figure, finding = reasons_figure(answer)
    baselines = answer.reasons["compared_with"]
    assert all(map(str.__contains__, figure.data[0].y, baselines)) and baselines[0] in finding
