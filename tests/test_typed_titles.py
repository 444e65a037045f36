"""Titles as people type them."""

import numpy as np
import pandas as pd
import pytest

from mercari_core import predict, suggest
from mercari_core.features.plain_words import stem
from mercari_core.listings import CONDITIONS, Listings
from mercari_core.pricer.model import PriceModel
from mercari_core.pricer.past.title_search import TitleIndex
from mercari_core.selling.today.no_price import NO_WORDS, NOTHING_ALIKE
from tests.shop import shop, shop_frame

PHONES = "Electronics/Cell Phones & Accessories/Cell Phones & Smartphones"
CONSOLES = "Electronics/Video Games & Consoles/Consoles"


@pytest.fixture(scope="module")
def bare(sample):
    return sample.take(range(600)).without("description", "brand", "category")


@pytest.mark.parametrize(
    "pair",
    ["earring earrings", "dress dresses", "watch watches", "box boxes", "shoe shoes",
     "hoodie hoodies", "battery batteries", "scarf scarves", "knife knives", "glove gloves",
     "tie ties", "toy toys"],
)  # fmt: skip
def test_a_singular_and_its_plural_are_one_word(pair):
    assert len(set(map(stem, pair.split()))) == 1


def test_a_plural_an_emoji_or_punctuation_leaves_the_estimate_alone(market, bare):
    titles = bare.column("title")
    plural = titles.str.replace(r"([a-z]{2}[dgklmnprt])$", r"\1s", regex=True)
    assert (plural != titles).mean() > 0.25
    for typed in (plural, "🔥" + titles + "!!", titles.str.replace(" ", " - ")):
        moved = market.predict(bare.assign(title=typed)) / market.predict(bare)
        assert (abs(moved - 1) < 0.01).mean() > 0.98


def test_picking_the_assumed_category_changes_nothing(market, bare):
    assumed = market.appraise(bare)
    picked = bare.assign(category=assumed.match.listings.column("category"))
    assert market.predict(picked) == pytest.approx(assumed.estimate, rel=1e-5)


def test_condition_keeps_its_order_for_a_bare_title(market, bare):
    ranges = [market.predict_range(bare.assign(condition=step)) for step in CONDITIONS]
    assert (np.diff(ranges, axis=0) <= 1e-9).all()


def test_a_brand_outside_the_title_counts(market):
    plain, branded = (suggest("handbag", market, brand=b).estimate for b in (None, "Louis Vuitton"))
    assert branded > 2.5 * plain


@pytest.mark.parametrize(
    ("title", "kind"),
    [
        ("iPhone 15 Pro", "Smartphones"),
        ("iPhone 13", "Smartphones"),
        ("5 pairs of jeans", "Jeans"),
        ("Addidas sneakers", "Shoes"),
    ],
)
def test_a_title_is_matched_on_what_it_is(market, title, kind):
    assert kind in suggest(title, market).category


@pytest.mark.parametrize(
    ("title", "why"),
    [
        ("$20", NO_WORDS),
        ("$20 firm, free shipping", NO_WORDS),
        ("xqzv blorptang", NOTHING_ALIKE),
        ("microwave", NOTHING_ALIKE),
        ("black dishwasher", NOTHING_ALIKE),
        ("Nike shorts $20", None),
        ("Lululemon", None),
    ],
)
def test_no_evidence_says_why(market, title, why):
    answer = suggest(title, market)
    assert (answer.no_price, answer.evidence == "none") == (why, bool(why))


def test_a_misspelling_that_sales_of_the_brand_used_is_mended_and_another_word_is_not():
    sales = shop_frame(200)
    sales.loc[:3, ["title", "brand"]] = ["Aurellia leather boots", "Aurelia"]
    sales.loc[4:7, ["title", "brand"]] = ["Aurelio cotton shirt", "Cobalt"]
    model = PriceModel().fit(Listings(sales))
    assert dict(model.misspelt_brands) == {"aurellia": "aurelia"}
    priced = predict(pd.DataFrame({"title": ["Aurellia boots", "Aurelia boots"]}), model)
    assert priced["estimate"].nunique() == 1


@pytest.mark.parametrize(
    ("title", "category"), [("iphone 7", PHONES), ("xbox one", CONSOLES), ("ps4", CONSOLES)]
)
def test_a_picked_category_prices_the_device_and_not_its_accessories(market, title, category):
    answer = suggest(title, market, category=category)
    assert answer.estimate > 90 and answer.comparables["buyer_paid"].head(5).median() > 90


def test_the_order_of_the_training_rows_changes_no_answer():
    sales, new = shop(300), shop(40, seed=1).without("description", "category")
    shuffled = sales.take(np.random.default_rng(0).permutation(len(sales)))
    first, second = (PriceModel().fit(rows).predict_range(new) for rows in (sales, shuffled))
    pd.testing.assert_frame_equal(first, second, check_exact=True)


def test_of_many_equally_alike_titles_the_first_are_found():
    sales = Listings(pd.DataFrame({"title": ["red boots"] * 200 + ["blue hat"]}))
    index = TitleIndex.build(sales)
    assert index.search(index.read(sales.take([0]))).positions.tolist() == [list(range(20))]
