"""Small simulations: no effect is seldom claimed, and a planted one is found."""

import numpy as np
import pandas as pd
import pytest

import mercari_core
from mercari_core.analysis import inference
from mercari_core.analysis.anova import anova, clear_factors, pairwise
from mercari_core.analysis.joint_model import fit_joint_model, joint_terms
from mercari_core.analysis.word_effects import word_effects
from mercari_core.charts import drivers, effects, length_and_tone
from mercari_core.charts.intervals import is_clear
from tests.findings import view_of

LABEL = {"batch": "category"}


def repeated_items(seed, items=40, rise=0.0):
    """A few items make most of the sales. Each has one label, and nearly one price."""
    random = np.random.default_rng(seed)
    item = np.repeat(np.arange(items), np.maximum(120 // np.arange(1, items + 1), 2))
    batch = np.array(list("AB"))[random.permutation(items) % 2][item]
    logs = random.normal(3, 0.5, items)[item] + random.normal(0, 0.05, len(item))
    titles = [f"{name}ish {'x' * (n % 9)} no{n}" for name, n in zip(batch, item, strict=True)]
    return view_of(LABEL, title=titles, batch=batch, price=np.exp(logs + rise * (batch == "B")))


CLAIMS = {
    "anova": lambda view: anova(view, "batch").p < 0.05,
    "pairs": lambda view: (pairwise(view, "batch", ["A", "B"])["p"] < 0.05).any(),
    "terms": lambda view: is_clear(joint_terms(view)).any(),
    "shares": lambda view: fit_joint_model(view).explains_any,
    "words": lambda view: len(word_effects(view, 3)) > 0,
}


@pytest.mark.parametrize("items", [8, 40])
@pytest.mark.parametrize("analysis", CLAIMS)
def test_a_random_label_for_each_item_is_seldom_an_effect(analysis, items):
    assert sum(CLAIMS[analysis](repeated_items(seed, items)) for seed in range(12)) <= 1


@pytest.mark.parametrize("analysis", CLAIMS)
def test_a_planted_effect_is_found_among_repeated_items(analysis):
    assert CLAIMS[analysis](repeated_items(0, 80, rise=0.6 if analysis != "pairs" else 0.9))


def test_an_effect_within_items_loses_nothing_to_their_repeats():
    frame = repeated_items(0).listings.frame
    free = np.arange(len(frame)) % 2
    view = view_of(title=frame["title"], shipping=free, price=frame["price"] * 1.05**free)
    term = joint_terms(view).iloc[0]
    assert 0 < term["low"] < np.log(1.05) < term["high"]


@pytest.mark.parametrize("most_sorted", [0, 100])
def test_a_title_is_one_item_and_a_blank_is_its_own(monkeypatch, most_sorted):
    monkeypatch.setattr(inference, "_MOST_SORTED_TITLES", most_sorted)
    codes = inference.item_codes(view_of(title=["Hat", " ", "cap", None, "HAT "], price=5))
    assert codes[0] == codes[4] and sorted(codes[:4]) == [0, 1, 2, 3]


def test_length_is_not_linked_to_price_by_repeats():
    sections = [length_and_tone.price_by_length(repeated_items(seed)) for seed in range(8)]
    assert sum("no clear link" in section.finding for section in sections) >= 7


def test_many_labels_do_not_add_up_to_a_finding():
    def claims(seed):
        random = np.random.default_rng(seed)
        labels = {
            name: random.choice(list("abcdefghijklm"), 200) for name in ("size", "hue", "cut")
        }
        view = view_of(
            dict.fromkeys(labels, "category"), price=random.lognormal(3, 1, 200), **labels
        )
        return is_clear(joint_terms(view)).any()

    assert sum(map(claims, range(10))) <= 1


@pytest.mark.parametrize("blank", [2, 30])
def test_blanks_earn_no_share(blank):
    random = np.random.default_rng(0)
    shipping, price = random.integers(2, size=100).astype(float), random.lognormal(3, 0.3, 100)
    shipping[:blank], price[:blank] = np.nan, 900
    view = view_of(shipping=shipping, price=price)
    assert fit_joint_model(view).shares.loc["shipping", ["own", "alone"]].max() < 0.01
    assert not fit_joint_model(view).explains_any
    assert not clear_factors(view)
    assert anova(view, "shipping").omega_squared < 0.01


def test_the_site_is_a_driver_and_the_date_is_left_to_the_index():
    random = np.random.default_rng(0)
    month = random.integers(1, 7, 300)
    on_ebay, free = random.random((2, 300)) < month / 7
    sales = pd.DataFrame(
        {
            "Title": [f"top {n}" for n in range(300)],
            "Sold Platform": np.where(on_ebay, "eBay", "Depop"),
            "shipping": free * 1,
            "Sold Date": [f"2025-0{m}-{10 + n % 18}" for n, m in enumerate(month)],
            "Price": np.exp(3 + 0.7 * on_ebay - 0.15 * month + random.normal(0, 0.1, 300)).round(2),
        }
    )
    terms = mercari_core.drivers(sales).set_index("factor")
    assert terms.index.tolist() == ["site", "shipping"]
    assert terms["low"]["shipping"] < 0 < terms["high"]["shipping"]
    assert mercari_core.price_index(sales)["index"].iloc[-1] == pytest.approx(47, abs=4)


def test_a_dozen_sales_are_too_few_to_tell():
    view = view_of(shipping=[0, 1] * 6, price=np.random.default_rng(0).lognormal(3, 1, 12))
    for build in (drivers.shares_section, drivers.terms_section, effects.shipping_section):
        assert build(view).finding.startswith("Too few sales to tell")
