"""A saved model that was edited or damaged is refused in one line."""

import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest

from mercari_core import load_model, save_model
from mercari_core.errors import InputError
from tests.shop import shop

STORED = Path(__file__).parent / "stored" / "format-1" / "messy.zip"


def members_of(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def packed(members, compression=zipfile.ZIP_STORED):
    file = io.BytesIO()
    file.name = "edited"
    with zipfile.ZipFile(file, "w", compression) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file


def assert_refused(file):
    with pytest.raises(InputError, match=r"^edited is damaged[^\n]*$"):
        load_model(file)


def places(stored):
    """Each container and key under a manifest's entry, but only the first item of a list."""
    keys = (
        stored if isinstance(stored, dict) else [0] if isinstance(stored, list) and stored else []
    )
    for key in keys:
        yield stored, key
        yield from places(stored[key])


def as_npy(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


def test_a_model_that_is_only_zipped_again_opens():
    assert len(load_model(packed(members_of(STORED), zipfile.ZIP_DEFLATED)).sales) > 0


def test_no_field_can_be_null_unless_it_is_optional():
    members = members_of(STORED)
    manifest = json.loads(members["manifest.json"])
    # One of each name, as loading takes a moment.
    for holder, key in {key: (holder, key) for holder, key in places(manifest)}.values():
        if holder[key] is not None and key not in ("currency", "period", "ridge"):
            was, holder[key] = holder[key], None
            assert_refused(packed(members | {"manifest.json": json.dumps(manifest)}))
            holder[key] = was


def test_no_long_array_can_be_short_or_hold_a_gap():
    members = members_of(STORED)
    arrays = {n: np.load(io.BytesIO(content)) for n, content in members.items() if "npy" in n}
    model = json.loads(members["manifest.json"])["model"]["PriceModel"]
    seen_words = model["seen"]["SeenTerms"]["keys"]["array"]
    # The networks repeat, so one array of each shape stands for them all.
    for name in {(a.shape, a.dtype): n for n, a in arrays.items() if a.size > 16}.values():
        if name != seen_words:  # Nothing depends on how many of these there are.
            assert_refused(packed(members | {name: as_npy(arrays[name][:-1])}))
        if arrays[name].dtype.kind == "f":
            arrays[name].flat[-1] = np.nan
            assert_refused(packed(members | {name: as_npy(arrays[name])}))


def test_in_todays_format_no_array_at_all_can_be_short(shop_model, tmp_path):
    save_model(shop_model, tmp_path / "model")
    members = members_of(tmp_path / "model")
    seen = json.loads(members["manifest.json"])["model"]["price-model"]["seen"]["seen-terms"]
    name = seen["keys"]["array"]
    assert_refused(packed(members | {name: as_npy(np.load(io.BytesIO(members[name]))[:-1])}))


def test_sizes_nesting_and_streams_are_not_trusted():
    members = members_of(STORED)
    header = io.BytesIO()
    vast = {"descr": "<f8", "fortran_order": False, "shape": (10**12,)}
    np.lib.format.write_array_header_1_0(header, vast)
    array = next(name for name in members if name.endswith(".npy"))
    assert_refused(packed(members | {array: header.getvalue()}))
    assert_refused(packed(members | {"manifest.json": "[" * 100_000}))
    padded = members["manifest.json"] + b" " * 2**25
    assert_refused(packed({"manifest.json": padded}, zipfile.ZIP_DEFLATED))
    broken = packed({"manifest.json": members["manifest.json"]}, zipfile.ZIP_DEFLATED)
    broken.getbuffer()[43:60] = b"\xff" * 17
    assert_refused(broken)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b"decision_type=2 ", b"decision_type=1 "),
        (b"left_child=1 ", b"left_child=0 "),
        (b"leaf_value=", b"leaf_value=1 "),
        (b"end of trees", b""),
    ],
)
def test_edited_trees_are_refused(old, new):
    members = members_of(STORED)
    assert old in members["manifest.json"]
    assert_refused(packed(members | {"manifest.json": members["manifest.json"].replace(old, new)}))


@pytest.mark.parametrize(
    ("part", "value"), [("children", 0), ("children", 2), ("children", -5), ("columns", 10**6)]
)
def test_a_catalog_models_trees_cannot_loop_or_reach_outside(part, value):
    members = members_of(STORED.parents[1] / "format-3" / "catalog.zip")
    manifest = json.loads(members["manifest.json"])
    found = (holder[key] for holder, key in places(manifest) if key == "learners")
    name = next(found)[-1]["trees"][part]["array"]
    array = np.load(io.BytesIO(members[name]))
    array.flat[0] = value
    assert_refused(packed(members | {name: as_npy(array)}))


def test_an_answer_that_is_no_number_is_never_given(shop_model, monkeypatch):
    monkeypatch.setattr(type(shop_model._engine), "levels", lambda *_: np.full((3, 1), np.nan))
    with pytest.raises(InputError, match="damaged"):
        shop_model.predict(shop(1))
