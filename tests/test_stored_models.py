"""Models saved by each release give the answers that they gave then.

Those of format 2 are its own with the pull towards close sales turned off, as that was deleted.
"""

import hashlib
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import mercari_core
from mercari_core.data.reader import read_inventory
from mercari_core.features.lemmas import stop_words
from mercari_core.pricer import storage
from mercari_core.pricer.migrations import MIGRATIONS, migrate
from mercari_core.pricer.products import ROWS_WORTH_COMPILING
from mercari_core.pricer.storage import FORMAT_VERSION
from tests.stored.invented import write_photos
from tests.stored.record import ANSWERS, KINDS, options_for

STORED = Path(__file__).parent / "stored"
MODELS = sorted(STORED.glob("format-*/*.zip"))
# A seller's sales over a market, from before format 3, are fitted again as they open.
REFITTED = [STORED / "format-1/plain.zip"]
REFITTED += [STORED / f"format-{version}/market-and-own.zip" for version in (1, 2)]


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    write_photos(folder := tmp_path_factory.mktemp("photos"))
    return folder


def assert_same_answers(model, stored, photos):
    expected = pd.read_csv(stored.with_suffix(".csv"))
    questions = expected.drop(columns=ANSWERS)
    priced = mercari_core.predict(questions, model, options_for(stored.stem, photos))
    last_digit = 0.00011 if stored.stem == "deals" else 0.011
    pd.testing.assert_frame_equal(priced[ANSWERS], expected[ANSWERS], atol=last_digit, rtol=1e-5)


def test_each_format_version_has_a_stored_model():
    assert {path.parent.name for path in MODELS} == {
        f"format-{version}" for version in range(1, FORMAT_VERSION + 1)
    }
    assert set(KINDS) <= {path.stem for path in MODELS if path.parent.name == "format-1"}


def test_every_part_that_can_be_saved_is_in_a_stored_model():
    latest = (path for path in MODELS if path.parent.name != "format-1" and path not in REFITTED)
    manifests = "".join(zipfile.Path(path, "manifest.json").read_text() for path in latest)
    assert [tag for tag in storage._CLASSES if f'"{tag}": {{' not in manifests] == []


def named(path):
    return f"{path.parent.name}-{path.stem}"


@pytest.mark.parametrize("stored", REFITTED, ids=named)
def test_an_older_layer_keeps_its_sales_and_prices_near_its_answers(stored, tmp_path):
    model, expected = mercari_core.load_model(stored), pd.read_csv(stored.with_suffix(".csv"))
    with zipfile.ZipFile(stored) as archive:
        table = max((name for name in archive.namelist() if ".parquet" in name), key=member_number)
        held = pd.read_parquet(archive.open(table))
    assert sorted(model.sales.frame["price"]) == sorted(held["price"])
    mercari_core.save_model(model, tmp_path / "again")
    first, again = (
        mercari_core.predict(expected.drop(columns=ANSWERS), each)[ANSWERS]
        for each in (model, mercari_core.load_model(tmp_path / "again"))
    )
    pd.testing.assert_frame_equal(first, again)
    moves = np.log1p(first["estimate"]) - np.log1p(expected["estimate"])
    assert abs(moves.mean()) < 0.1 and moves.std() < 0.33


def test_an_old_line_through_the_bundle_flag_keeps_its_value_for_a_single_sale():
    means, slopes = {"bundle": 0.25, "offer": 0.5}, {"bundle": -0.8, "offer": -0.1}
    line = {"level": 3.0, "means": {"mapping": means}, "slopes": {"mapping": slopes}}
    engine = migrate({"quick-engine": {"trend": {"trend": line}}}, MIGRATIONS[2])
    assert engine == {"quick-engine": {"mean": pytest.approx(3.2)}}


def member_number(name):
    return int(Path(name).stem)


@pytest.mark.parametrize("stored", [path for path in MODELS if path not in REFITTED], ids=named)
def test_a_stored_model_gives_its_answers_also_once_saved_again(stored, photos, tmp_path):
    if stored.stem == "thorough":
        pytest.importorskip("transformers")
    model = mercari_core.load_model(stored)
    assert_same_answers(model, stored, photos)
    mercari_core.save_model(model, tmp_path / "again")
    assert_same_answers(mercari_core.load_model(tmp_path / "again"), stored, photos)


@pytest.mark.parametrize("version", [1, 2])
def test_a_stored_model_gives_its_answers_in_a_long_file_too(version):
    stored = STORED / f"format-{version}" / "messy.zip"
    model, expected = mercari_core.load_model(stored), pd.read_csv(stored.with_suffix(".csv"))
    [inventory] = read_inventory(expected.drop(columns=ANSWERS), options_for("messy", None))
    rows = np.arange(ROWS_WORTH_COMPILING) % len(expected)
    long, short = (
        model.predict(each) for each in (inventory.listings.take(rows), inventory.listings)
    )
    assert long == pytest.approx(short[rows], rel=1e-5)


@pytest.mark.parametrize(("language", "start"), [("en", "71538bebab94"), ("ru", "98ee58ee77be")])
def test_the_stop_words_that_saved_models_need_never_change(language, start):
    words = " ".join(sorted(stop_words(language)))
    assert hashlib.sha256(words.encode()).hexdigest().startswith(start)
