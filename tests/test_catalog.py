from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from mercari_core.errors import InputError
from mercari_core.features.steps.step import Features
from mercari_core.features.steps.tfidf import Words
from mercari_core.features.steps.tree_table import TreeTable
from mercari_core.listings import BUNDLE, Listings, Target
from mercari_core.models import catalog
from mercari_core.models.catalog import CATALOG, build
from mercari_core.models.entry import EntryModel
from mercari_core.models.inputs.sequences import Sequences
from mercari_core.models.inputs.word_vectors import read_vectors
from mercari_core.runtime.optional import EXTRA_MODULES
from mercari_core.runtime.paths import PACKAGE_DIR
from mercari_core.stats import metrics
from mercari_core.stats.splits import holdout
from tests.planted import planted_ads, planted_listings

# test_thorough.py gives the transformer a tiny encoder, and test_methods.py has a small market.
LEARNERS = [name for name in CATALOG if name not in ("mean", "transformer", "with-market")]
LISTINGS = planted_listings()
TRAIN, TEST = map(LISTINGS.take, holdout(LISTINGS))


def installed(name, **options):
    if obstacle := CATALOG[name].obstacle():
        pytest.skip(obstacle)
    return build(name, **options)


def error_of(model, train, test):
    estimates = model.fit(train).predict(test.without(test.target))
    return metrics.error(test.frame[test.target], estimates, test.target), estimates


@pytest.mark.parametrize("name", LEARNERS)
def test_every_entry_learns_prices_and_takes_unseen_and_missing_values(name):
    model, before = installed(name), TRAIN.frame.copy()
    assert error_of(model, TRAIN, TEST)[0] < 0.6 * error_of(build("mean"), TRAIN, TEST)[0]
    pd.testing.assert_frame_equal(TRAIN.frame, before)
    strange = pd.DataFrame(
        {"title": ["zzz 🙂", ""], "brand": ["New", None], "category": ["x/y", None]}
    )
    estimates = model.predict(Listings(strange))
    assert ((estimates > 0) & (estimates < 1000)).all()
    # A row's estimate does not depend on the rows beside it.
    assert model.predict(TEST.take([5])) == pytest.approx(model.predict(TEST)[5], rel=1e-3)


@pytest.mark.parametrize("name", LEARNERS)
def test_every_entry_learns_a_probability(name):
    ads = planted_ads(300)
    train, test = map(ads.take, holdout(ads))
    error, estimates = error_of(installed(name), train, test)
    assert error < 0.7 * error_of(build("mean"), train, test)[0]
    assert estimates.min() >= 0 and estimates.max() <= 1


@pytest.mark.parametrize("name", [entry.name for entry in catalog.ENTRIES if entry.inputs])
def test_a_few_bare_titles_and_any_declared_setting_are_enough(name):
    few = Listings(TRAIN.frame[["title", "price"]].head(8))
    last = {setting: values[-1] for setting, values in CATALOG[name].space.items()}
    assert np.isfinite(installed(name, **last).fit(few).predict(TEST)).all()


@pytest.mark.parametrize("name", ["ridge", "lightgbm", "tabular-net"])
def test_extra_columns_are_read_but_not_how_the_sale_went(name):
    with_weight = error_of(installed(name), TRAIN, TEST)[0]
    assert with_weight < 0.8 * error_of(build(name), TRAIN.without("weight {kg}"), TEST)[0]
    train, test = (
        replace(
            rows,
            frame=rows.frame.assign(bundle=rows.frame["price"] < 20),
            extras={**rows.extras, BUNDLE: "flag"},
        )
        for rows in (TRAIN, TEST)
    )
    assert error_of(build(name), train, test)[0] == pytest.approx(with_weight)


def test_tree_features_do_not_give_a_training_rows_own_target_away():
    random = np.random.default_rng(0)
    pairs = np.arange(600) // 2
    frame = pd.DataFrame(
        {
            "title": [f"item {pair}" for pair in pairs],
            "brand": pairs.astype(str),
            "deal_probability": random.uniform(size=300)[pairs],
        }
    )
    features = Features(Listings(frame, target=Target.DEAL))
    table = features.get(TreeTable, features.fit(TreeTable))
    varying = table.loc[:, table.nunique() > 1]
    assert varying.corrwith(frame["deal_probability"]).abs().max() < 0.3


def test_shared_features_are_made_once_and_charged_to_each_model():
    train = Features(TRAIN)
    tree, forest = (build(name).fit_features(train) for name in ("tree", "forest"))
    assert tree.steps[TreeTable] is forest.steps[TreeTable]
    assert forest.fit_seconds > train.seconds(tree.steps) > 0


def test_words_are_lemmatised_where_the_data_asks():
    frame = pd.DataFrame({"title": ["mouse", "mice"] * 2, "description": ["long " * 99] * 4})
    for language, same in [(None, False), ("en", True)]:
        features = Features(Listings(frame, lemma_language=language))
        words = features.get(Sequences, features.fit(Sequences)).words
        assert (words["title"][0] == words["title"][1]).all() == same
        assert (words["title"].shape[1], words["description"].shape[1]) == (1, 60)


def test_an_author_is_read_as_words():
    frame = pd.DataFrame({"title": "book", "author": ["Ann Lee", "Ann Lee and Bo Wu"]})
    words = Words().fit_transform(Listings(frame, {"author": "category"}))
    assert words.description.counts(2).tolist() == [2, 5]


def test_a_net_is_seeded_stops_early_and_keeps_its_best_epoch():
    noise = TRAIN.assign(price=np.random.default_rng(0).uniform(1, 99, len(TRAIN)))
    curve = []
    model = installed("tabular-net").fit_features(
        Features(noise), lambda *point: curve.append(point)
    )
    errors = [validation for _, _, validation in curve]
    validation = noise.take(holdout(noise, 0.2).test)
    kept = metrics.error(validation.frame["price"], model.predict(validation))
    assert len(errors) < 30
    assert kept == pytest.approx(min(errors), abs=1e-5) and kept < errors[-1]
    assert (build("tabular-net").fit(noise).predict(TEST) == model.predict(TEST)).all()
    assert (build("tabular-net", seed=1).fit(noise).predict(TEST) != model.predict(TEST)).any()


GLOVE = "sock 1 0 0\nPhone 0 1 0\nphone 9 9 9\n. . . 1 1 1\nabsent 0 0 1\n"


@pytest.mark.parametrize("text", [GLOVE, "5 3\n" + GLOVE.replace("\n", " \r\n")])
def test_glove_and_fasttext_files_start_the_embeddings(tmp_path, text):
    (path := tmp_path / "vectors.txt").write_text(text)
    assert read_vectors(path, TRAIN).to_numpy().tolist() == [[1, 0, 0], [0, 1, 0]]
    model = installed("attention", vectors=path, learning_rate=0).fit(TRAIN)
    weights = model.learner.words.weight.detach().cpu().numpy()
    assert weights.shape[1] == 3 and ((weights == 0).sum(axis=1) == 2).sum() == 2


@pytest.mark.parametrize(
    "data", [b"", b"some prose\nmore plain prose", b"\xba\x16O/\x0c\0\0", b"zzz 1 2"]
)
def test_a_useless_vectors_file_is_refused(data):
    with pytest.raises(InputError, match="vectors file"):
        read_vectors(data, TRAIN)


def test_an_unknown_name_or_a_missing_extra_says_what_to_do(monkeypatch):
    with pytest.raises(InputError, match="choose from mean, "):
        build("rigde")
    monkeypatch.setitem(EXTRA_MODULES, "deep", ("no_such_module",))
    with pytest.raises(InputError, match=r"project's folder, run pip install -e .\.\[deep\]"):
        build("gru")
    monkeypatch.setattr(
        "mercari_core.runtime.optional.APP_DIR", PACKAGE_DIR / "app"
    )  # As in a wheel.
    with pytest.raises(InputError, match=r"pip install .mercari-core\[deep\]"):
        build("gru")


def test_a_new_model_is_one_entry():
    entry = catalog.Entry(
        "pls",
        "Partial least squares",
        "sklearn.cross_decomposition:PLSRegression",
        catalog.TREES,
        {"n_components": 4},
    )
    assert error_of(EntryModel(entry), TRAIN, TEST)[0] < 0.4


def test_a_category_of_one_level_is_drawn_towards_the_whole_only_once():
    prices = np.expm1([3.0] * 5 + [1.0] * 20)
    frame = pd.DataFrame({"title": "x", "category": ["Shoes"] * 5 + ["Hats"] * 20, "price": prices})
    listings = Listings(frame)
    assert np.log1p(build("category-median").fit(listings).predict(listings)[0]) == pytest.approx(2)
