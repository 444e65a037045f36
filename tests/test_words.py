import re
import unicodedata
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.metrics.pairwise import cosine_distances

from mercari_core.analysis.view import Filters, View
from mercari_core.analysis.word_effects import (
    WordMatrix,
    phrase_effect,
    tier_distances,
    word_effects,
)
from mercari_core.charts import clouds, words
from mercari_core.charts.cloud_drawing import WIDTH, cloud_layout, cloud_svg
from mercari_core.features.tiers import price_tiers
from mercari_core.features.tokens import word_tokens
from mercari_core.features.words import (
    WHOLE_WORDS,
    WORDS_WITHOUT_SYMBOLS,
    read_text,
    written_pieces,
)
from mercari_core.selling.listing.reasons import omissions
from tests.findings import view_of


@pytest.fixture(scope="module")
def planted():
    """ "signed" adds 0.5 to log price. "phone" only marks the dear category."""
    random = np.random.default_rng(0)
    is_phone, is_signed = random.random(1500) < 0.5, random.random(1500) < 0.2
    return view_of(
        title=[
            f"{'phone' if phone else 'case'} {'signed' * int(signed)} noise{n % 40} {n}"
            for n, (phone, signed) in enumerate(zip(is_phone, is_signed, strict=True))
        ],
        category=np.where(is_phone, "Phones", "Cases"),
        price=np.exp(2 + 2 * is_phone + 0.5 * is_signed + random.normal(0, 0.3, 1500)),
    )


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("It doesn’t fit, I won't wear it. Dont ask!", {"fit", "wear", "ask"}),
        ("<b>NWT</b> &amp; paid [rm] at https://example.com/x", {"nwt", "paid"}),
        ("Levi's 501, 64GB ❤️", {"levis", "64gb"}),
        ("Платье для девочки и туфли", {"платье", "девочки", "туфли"}),
        ("新品のﾜﾝﾋﾟｰｽです。送料無料NIKE", {"新品", "ワンピース", "送料無料", "nike"}),
        ("the [rm] of 12", set()),
    ],
)
def test_cleaning(text, kept):
    assert set(WordMatrix.of(view_of(title=[text, None]), ["title"]).words) == kept


@pytest.mark.parametrize(
    ("phrase", "rows"),
    [
        ("Works fine", [0]),
        ("does not work", [1, 2]),
        ("doesn't work", [1, 2]),
        ("no box", [2]),
        ("levis", [3]),
        ("ワンピース", [4]),
        ("(", []),
    ],
)
def test_phrases_match_whole_words_in_order(phrase, rows):
    titles = [
        "WORKS, fine. Box",
        "Doesn’t work",
        "does not work no box",
        "Levi's networks fine",
        "花柄ﾜﾝﾋﾟｰｽ",
    ]
    assert np.flatnonzero(view_of(title=titles).says(phrase)).tolist() == rows


SIGNED = [
    "100% cotton ❤️❤️", "100 cotton balls", "100 % Cotton ❤", "Save $$$ on C++, grade A+",
    "$ off, C, a 10\" pan :)", "１００％ size 1/2", "1 2 pack 👍🏽 #1", "AT&T 10 pan",
]  # fmt: skip


@pytest.mark.parametrize(
    ("phrase", "rows"),
    [
        *[
            ("100%", [0, 2, 5]),
            ("100", [0, 1, 2, 5]),
            ("100%, cotton", [0, 2]),
            ("“100%”", [0, 2, 5]),
        ],
        *[("❤️", [0, 2]), ("❤", [0, 2]), ("❤❤", [0]), ("cotton ❤️", [0, 2]), ("👍", [6])],
        *[("$$$", [3]), ("c++", [3]), ("a+", [3]), ('10" pan', [4]), (":)", [4])],
        *[("1/2", [5]), ("#1", [6]), ("at&t", [7]), ("balls 100", []), ("\ufe0f", [])],
    ],
)
def test_signs_in_a_phrase_must_be_in_the_listing(phrase, rows):
    assert np.flatnonzero(view_of(title=SIGNED).says(phrase)).tolist() == rows


def test_a_search_finds_an_emoji_from_any_keyboard():
    for typed, rows in [("❤️", [0, 2]), ("❤", [0, 2]), ("❤❤", [0])]:
        assert view_of(title=SIGNED).matching(typed).rows.tolist() == rows


def test_a_word_filter_keeps_the_listings_that_the_clouds_count(small_sample):
    view = View.of(small_sample.take(range(500)))
    for word, count in WordMatrix.of(view, ["description"]).counts().iloc[:600:40].items():
        assert len(View.of(view.listings, Filters(words=(("description", word),)))) == count


@pytest.mark.parametrize("phrase", ["O'Neill", "oneill", "L'Oreal", "l’oréal"])
def test_a_name_is_found_however_its_apostrophe_and_accents_are_typed(phrase):
    spellings = {
        "o": ["O'Neill wetsuit", "O’NEILL", "ONeill", "o`neill's no, O'Neill"],
        "l": ["L'Oreal Paris", "L’Oréal", "loreal", "L'Ore\u0301al"],
    }
    titles = [*spellings[phrase[0].lower()], "Neill Oreal", None]
    assert np.flatnonzero(view_of(title=titles).says(phrase)).tolist() == [0, 1, 2, 3]


@given(st.text("aÉé1.5 -&'’<b>ﾜンのー花жⅣ™", max_size=20))
def test_models_analysts_and_reasons_read_the_same_words(text):
    # Stored models join the long-vowel mark to a letter after it, where people see a word end.
    assume(not re.search("ー['’]*[^ンの花1.5 &<>-]", text))

    def parts(*texts):
        return word_tokens(
            pd.Series([" ".join(texts)], dtype="str"), None, WORDS_WITHOUT_SYMBOLS
        ).keys

    whole = read_text(pd.Series([text], dtype="str"), WHOLE_WORDS)[0].to_list()
    assert parts(*whole).tolist() == parts(text).tolist()
    [pieces] = written_pieces(text)
    assert "".join(piece for piece, _ in pieces) == unicodedata.normalize("NFKC", text)


def test_a_reason_leaves_out_every_spelling_of_its_word():
    fields = {"title": "L’Oréal Pokémon T-shirt, the pokemon", "description": "<b>loreal</b> 花柄"}
    changes = {each.label: each.changes for each in omissions(fields, "L'Oreal", None, {})}
    assert list(changes) == ["L'Oreal", "pokémon", "t-shirt", "花柄"]
    assert changes["L'Oreal"]["description"] == "<b></b> 花柄"
    assert changes["pokémon"]["title"] == "L’Oréal  T-shirt, the "


def test_the_planted_word_leads_and_a_category_marker_has_no_effect(planted):
    effects = word_effects(planted, 5)
    assert effects.index[0] == "signed"
    assert "phone" not in effects.index
    assert effects.index.str.startswith("noise").sum() <= 1  # Of 40.
    assert effects["slope"]["signed"] == pytest.approx(0.5, abs=0.08)  # Four standard errors.


def test_a_phrase_effect_equals_least_squares_with_category_dummies(planted):
    says_it = planted.says("signed")
    frame = planted.listings.frame.assign(log_price=np.log(planted.price), said=says_it * 1.0)
    fit = smf.ols("log_price ~ said + C(category)", frame).fit()
    robust = fit.get_robustcov_results("HC3").bse[-1]
    found = phrase_effect(planted, says_it).iloc[0]
    assert found["slope"] == pytest.approx(fit.params["said"])
    half = found["high"] - found["slope"]
    assert half == pytest.approx(1.965 * max(fit.bse["said"], robust), rel=0.005)


def test_a_phrase_that_cannot_be_measured_says_why(planted):
    assert "too few" in words.phrase_and_price(planted, "", "unheard of").finding
    assert "with and without" in words.phrase_and_price(planted, "", "phone").finding


def test_tier_distance_equals_scikit_learn(planted):
    tfidf = TfidfTransformer().fit_transform(WordMatrix.of(planted, ["title"]).uses).toarray()
    tiers = price_tiers(planted.price)
    expected = cosine_distances([tfidf[tiers == tier].mean(axis=0) for tier in range(3)])
    pairs, marks = tier_distances(planted)
    np.testing.assert_allclose(pairs["distance"], expected[np.triu_indices(3, 1)], atol=1e-5)
    assert pairs["chance"].max() < pairs["distance"].min()
    assert marks["Cheap"][0] == "case"


def test_distinctive_words_are_not_the_frequent_ones():
    view = view_of(
        title=["new boots"] * 20 + ["new"] * 5 + ["new lipstick"] * 25,
        brand=["Shoes"] * 25 + ["Beauty"] * 25,
    )
    for distinctive, leader in [(False, "new"), (True, "boots")]:
        section = clouds.word_clouds(view, "title", "brand", ("Shoes",), distinctive)
        assert section.table["Word"][0] == leader


def test_the_first_cloud_is_of_all_listings_and_leaves_out_the_filters_words():
    table = view_of(title=["nike boots", "nike cap", "hat"], category=["A", "B", "A"]).listings
    view = View.of(table, Filters(texts=(("title", "Nike"),)))
    usual = tuple(clouds.cloud_groups(view, "category_1")[1])
    drawn = clouds.word_clouds(view, "title", "category_1", usual, False).clouds
    assert [cloud.caption for cloud in drawn] == ["All listings", "A", "B"]
    assert drawn[0].picks == [{"title-word": "boots"}, {"title-word": "cap"}]


def test_no_words_left_is_a_message():
    section = clouds.word_clouds(view_of(title=["the", "[rm]"]), "title", "brand", (), False)
    assert "No words are left" in section.finding
    assert not section.clouds


def test_a_clouds_colours_are_the_rankings_effects(planted):
    section = clouds.word_clouds(planted, "title", "category_1", ("Phones",), False)
    [cloud] = section.clouds
    fills = {text.text: text.get("fill") for text in ElementTree.fromstring(cloud.svg)}
    assert fills["signed"] == section.legend["15%+ pricier"]
    assert fills["phone"] == section.legend["No clear effect"]
    assert list(cloud.picks) == [{"category_1": "Phones", "title-word": word} for word in fills]
    ranked = words.words_and_price(planted, "").table.set_index("Word")["Difference (%)"]
    coloured = section.table.set_index("Word")["Price difference (%)"]
    assert coloured["signed"] == pytest.approx(ranked["signed"], abs=0.06)


@given(
    st.lists(st.text("imw花ж<&", min_size=1, max_size=40), min_size=1, max_size=30, unique=True),
    st.floats(0, 2),
)
def test_a_clouds_words_stay_text_inside_it_and_apart(drawn, fall):
    weights = np.arange(1, len(drawn) + 1) ** -fall
    svg, placed = cloud_svg(drawn, weights, ["red"] * len(drawn), drawn)
    assert placed[0] == drawn[0]
    assert [text.text for text in ElementTree.fromstring(svg)] == placed
    x, y, width, size = np.array(list(cloud_layout(drawn, weights).values())).T
    assert (abs(x - WIDTH / 2) + width / 2 <= WIDTH / 2).all()
    apart = [abs(a - a[:, None]) >= (b + b[:, None]) / 2 - 1e-3 for a, b in [(x, width), (y, size)]]
    assert (apart[0] | apart[1] | np.eye(len(x), dtype=bool)).all()
