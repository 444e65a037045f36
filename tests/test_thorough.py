"""The thorough model, on a tiny encoder that the tests make."""

import json
import pickle
import shutil
import subprocess
import sys
from copy import copy
from dataclasses import replace
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest

import mercari_core as mc
from mercari_core.errors import InputError
from mercari_core.listings import Listings
from mercari_core.models.catalog import build
from mercari_core.pricer.storage import load_model, save_model
from mercari_core.pricer.thorough import recipe as recipes
from mercari_core.pricer.thorough import thorough_training, tuned_encoder
from mercari_core.pricer.thorough.encoder_text import TokenRows, texts_of
from mercari_core.pricer.thorough.mixing import BaseEstimates, Mixing
from mercari_core.pricer.thorough.thorough_training import fit_thorough
from mercari_core.runtime.optional import EXTRA_MODULES
from mercari_core.stats import metrics
from tests.planted import planted_ads
from tests.shop import shop

torch = pytest.importorskip("torch")
pytest.importorskip("transformers")

from mercari_core.pricer.thorough import devices, fine_tuning, pretrained  # noqa: E402

TRAIN, TEST = shop(600), shop(400, seed=1)


@pytest.fixture(scope="module", autouse=True)
def rate_for_an_untrained_encoder():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(fine_tuning, "RATE", 20 * fine_tuning.RATE)
        yield


@pytest.fixture(scope="module")
def thorough(tiny_encoder):
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(recipes.RECIPES, "cpu", replace(recipes.ON_PROCESSOR, passes=4))
        return fit_thorough(TRAIN, tiny_encoder)


def error_of(levels):
    return np.sqrt(np.mean((levels - TEST.learning_target()) ** 2))


def test_the_encoder_and_the_blend_learn_prices(thorough):
    assert error_of(thorough._engine.encoder.estimates(TEST)) < 0.35 * TEST.learning_target().std()
    said, paid = thorough.predict_range(TEST), TEST.frame["price"]
    assert metrics.error(paid, said["estimate"]) < 0.25
    assert 0.7 < metrics.coverage(paid, said["low"], said["high"]) < 0.9
    assert thorough.record.held_out_error == pytest.approx(error_of(np.log1p(said.estimate)), 0.3)


@pytest.fixture(scope="module")
def trusting(thorough):
    """The same model with most of the say given to the encoder, so that its faults would show."""
    engine = thorough._engine
    mixing = replace(engine.mixing, weights=np.array([0.8, 0.8, 0.2, 0.2]))
    return thorough.with_encoder("tiny", engine.encoder, mixing)


def test_a_worse_condition_never_costs_more(trusting):
    rows = TEST.take(range(60))
    rows = rows.assign(title=[*rows.frame["title"][:-2], "", "zzz 🙂 " * 500])
    said = np.array([trusting.predict_range(rows.assign(condition=step)) for step in range(1, 6)])
    assert (np.diff(said, axis=0) <= 1e-6).all() and (said[0, :, 0] > said[4, :, 0]).all()
    assert (said[..., 1] <= said[..., 0]).all() and (said[..., 0] <= said[..., 2]).all()


def test_an_answer_does_not_depend_on_the_rows_beside_it(trusting):
    titles = ["boots", "Aurelia red leather boots size 4 " * 3, "", "Cobalt phone case"]
    rows = Listings(pd.DataFrame({"title": titles}))
    alone = [trusting.predict(rows.take([row]))[0] for row in range(len(titles))]
    assert trusting.predict(rows) == pytest.approx(alone, rel=1e-5)


def test_reasons_come_from_the_blend(trusting, thorough):
    fields = {"category": "Women/Shoes/Boots", "condition": 2}
    said, plain = (mc.suggest(t, trusting, **fields) for t in ("red leather boots", "red boots"))
    effect = said.reasons.set_index("label").at["leather", "effect"]
    assert effect == pytest.approx(said.estimate - plain.estimate, abs=0.011)
    assert said.estimate != mc.suggest("red leather boots", thorough, **fields).estimate


def test_an_encoder_of_descriptions_is_asked_about_fewer_words(trusting):
    engine = trusting._engine
    slow = trusting.with_encoder("tiny", replace(engine.encoder, reads_details=True), engine.mixing)
    title = "red blue green black white phone unlocked"

    def named(model, **fields):
        return set(mc.suggest(title, model, **fields).reasons["label"])

    assert "unlocked" in named(trusting, description="Works") & named(slow)
    assert "unlocked" not in named(slow, description="Works")


def test_the_order_of_rows_changes_nothing(tiny_encoder, thorough, monkeypatch):
    monkeypatch.setattr(thorough_training.PriceModel, "fit", lambda *_: thorough)
    one, other = (
        fit_thorough(TRAIN.take(rows), tiny_encoder)._engine.encoder.estimates(TEST)
        for rows in (range(60), range(59, -1, -1))
    )
    assert (one == other).all()


def test_a_saved_model_holds_its_encoder(thorough, tiny_encoder, tmp_path, monkeypatch):
    model, path = thorough, tmp_path / "model.mercari"
    save_model(model, path)
    monkeypatch.delattr(pretrained, "snapshot_download")
    for again in (load_model(path), pickle.loads(pickle.dumps(model))):
        pd.testing.assert_frame_equal(again.predict_range(TEST), model.predict_range(TEST))
    assert (
        model.encoder == Path(tiny_encoder).name and tiny_encoder.encode() not in path.read_bytes()
    )
    monkeypatch.setitem(EXTRA_MODULES, "deep", ("no_such_module",))
    for action in (lambda: load_model(path), lambda: mc.train(TRAIN, thorough=True)):
        with pytest.raises(InputError, match=r"pip install .*\[deep\]"):
            action()


def test_the_catalog_entry_learns_a_probability_too(tiny_encoder):
    ads = planted_ads(300)
    train, test = ads.take(range(200)), ads.take(range(200, 300))
    said = build("transformer", encoder=tiny_encoder).fit(train).predict(test.without(test.target))
    actual = test.learning_target()
    assert metrics.error(actual, said, test.target) < 0.7 * actual.std()
    assert said.min() >= 0 and said.max() <= 1


def test_a_damaged_encoder_is_one_line(thorough):
    engine = thorough._engine
    cut = replace(engine.encoder, weights=dict(list(engine.encoder.weights.items())[1:]))
    with pytest.raises(InputError, match="encoder is damaged") as caught:
        thorough.with_encoder("tiny", cut, engine.mixing).predict(TEST)
    assert "--" not in str(caught.value)


def test_the_quick_model_never_loads_torch(thorough, tmp_path):
    quick = copy(thorough)
    quick._engine, quick.encoder = thorough._engine.quick, None
    save_model(quick, tmp_path / "quick.mercari")
    code = (
        "import sys, mercari_core as mc; mc.suggest('boots', mc.load_model(sys.argv[1]));"
        "assert not {'torch', 'transformers', 'tokenizers'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, tmp_path / "quick.mercari"], check=True)


@pytest.mark.parametrize(
    ("cuda", "mps", "encoder"),
    [(True, False, "mpnet-base"), (False, True, "mpnet-base"), (False, False, "MiniLM-L6")],
)
def test_the_hardware_chooses_a_pinned_encoder(cuda, mps, encoder, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: cuda)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)
    monkeypatch.setattr(devices, "_computes", lambda device: True)
    recipe, asked = recipes.choose_recipe(), []
    assert encoder in recipe.encoder and recipe.reads_details == (cuda or mps)

    def offline(name, revision, allow_patterns, token):
        asked.extend([revision, token])
        raise ConnectionError("a long\nstory")

    monkeypatch.setattr(pretrained, "snapshot_download", offline)
    with pytest.raises(InputError, match="could not be downloaded") as raised:
        fit_thorough(TRAIN)
    assert "story" not in str(raised.value)
    assert len(asked[0]) == 40 and asked[1] is False


def test_a_card_that_the_wheel_has_no_kernels_for_is_not_used(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
    monkeypatch.setattr(torch, "ones", Mock(side_effect=RuntimeError("no kernel image")))
    monkeypatch.setattr(devices, "_computes", devices._computes.__wrapped__)
    assert recipes.choose_recipe() == recipes.ON_PROCESSOR


def test_a_gpu_that_fails_at_work_gives_way_to_the_processor(tiny_encoder, thorough, monkeypatch):
    move, steps = torch.nn.Module.to, []

    def move_unless_to_gpu(network, device):
        if device == "mps":
            raise RuntimeError("MPS backend out of memory")
        return move(network, device)

    monkeypatch.setattr(torch.nn.Module, "to", move_unless_to_gpu)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(thorough_training.PriceModel, "fit", lambda *_: thorough)
    for module in (recipes, thorough_training, tuned_encoder):
        monkeypatch.setattr(module, "best_device", lambda: "mps")
    model = fit_thorough(TRAIN.take(range(70)), tiny_encoder, progress=lambda _, s: steps.append(s))
    assert "Starting again on the processor, as Apple's GPU failed" in steps
    assert not model.encodes_descriptions and (model.predict(TEST.take(range(5))) > 0).all()


def test_the_gpu_recipe_reads_whole_listings_in_half_precision(tiny_encoder, monkeypatch):
    monkeypatch.setattr(fine_tuning, "half_precision", lambda device: torch.float16)
    train, test = (
        rows.assign(title="item", description=rows.frame["title"]) for rows in (TRAIN, TEST)
    )
    recipe = replace(recipes.ON_GPU, encoder=tiny_encoder, passes=2)
    encoder = fine_tuning.FineTuning(recipe, 0).run(train, lambda *_: None)
    assert error_of(encoder.estimates(test)) < 0.5 * TEST.learning_target().std()


def test_what_the_encoder_reads():
    rows = {
        "title": ["Boots", "AURELIA boots", "Boots"],
        "brand": "Aurelia",
        "category": ["Shoes", "*", "Shoes"],
        "description": ["Worn once", "New", None],
    }
    assert texts_of(Listings(pd.DataFrame(rows)), reads_details=True).tolist() == [
        "Boots | Aurelia | Shoes | Worn once",
        "AURELIA boots | New",
        "Boots | Aurelia",
    ]


def test_batches_need_no_padding_and_keep_to_the_budget():
    random = np.random.default_rng(0)
    lengths = random.integers(3, 16, 20_000)
    tokens = TokenRows(np.zeros((len(lengths), 16), np.int32), lengths)
    recipe = replace(recipes.ON_PROCESSOR, most_tokens=int(1.5 * lengths.sum()))
    groups = [g for step in fine_tuning.plan_steps(tokens, 20_000, recipe, random) for g in step]
    rows = np.concatenate(groups)
    assert 0.99 * recipe.most_tokens < lengths[rows].sum() <= recipe.most_tokens
    assert sum(len(g) * lengths[g].max() for g in groups) < 1.01 * lengths[rows].sum()
    assert set(np.bincount(rows)) == {1, 2}


def test_each_engine_is_trusted_where_it_is_right_and_the_range_is_the_blends():
    random = np.random.default_rng(0)

    def draw(rows):
        truth, described = random.normal(3, 1, rows), random.random(rows) < 0.5
        quick = truth + random.normal(0, np.where(described, 0.1, 0.6))
        ranges = quick + np.array([[0], [-0.9], [0.9]])
        encoder = truth + random.normal(0, 0.3, rows)
        base = BaseEstimates(ranges, encoder, described, random.random(rows))
        return base, truth + random.normal(0, 0.2, rows)

    mixing = Mixing.fit(*draw(4000), np.arange(4000), np.ones(4000, bool))
    assert mixing.weights[:2] == pytest.approx([0.8, 0.1], abs=0.05)
    base, actual = draw(10_000)
    _, low, high = mixing.levels(base)
    for kind in (base.is_described, ~base.is_described):
        assert ((low <= actual) & (actual <= high))[kind].mean() == pytest.approx(0.8, abs=0.03)


def edit_config(folder, **changes):
    path = folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.mark.parametrize(
    ("spoil", "said"),
    [
        (lambda f: (f / "model.safetensors").rename(f / "pytorch_model.bin"), "no safetensors"),
        (lambda f: (f / "model.safetensors").write_bytes(b"cut"), "cannot be used"),
        (lambda f: [path.unlink() for path in f.glob("token*")], "cannot be used"),
        (lambda f: edit_config(f, num_hidden_layers=2), "weights lack"),
        (lambda f: edit_config(f, model_type="own", auto_map={"AutoModel": "a.B"}), "never run"),
    ],
)
def test_an_unusable_folder_is_refused(spoil, said, tiny_encoder, tmp_path):
    spoil(folder := shutil.copytree(tiny_encoder, tmp_path / "tiny"))
    with pytest.raises(InputError, match=said):
        fit_thorough(TRAIN, str(folder))


def test_a_missing_folder_or_too_few_rows_is_refused(tiny_encoder, tmp_path):
    with pytest.raises(InputError, match="neither a folder nor"):
        fit_thorough(TRAIN, str(tmp_path / "gone"))
    with pytest.raises(InputError, match="at least 60 different"):
        fit_thorough(TRAIN.take(range(40)), tiny_encoder)
