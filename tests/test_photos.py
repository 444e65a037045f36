import io
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageFilter
from sklearn.datasets import load_sample_image

from mercari_core.errors import InputError
from mercari_core.listings import Listings
from mercari_core.photos import embedding, files
from mercari_core.photos.embedding import can_embed, has_embedding
from mercari_core.photos.measures import photo_advice
from mercari_core.photos.photo_columns import photo_features, with_photo_features
from mercari_core.runtime.optional import EXTRA_MODULES


def saved(image, format="PNG", **options):
    file = io.BytesIO()
    image.save(file, format, **options)
    return file.getvalue()


def plain(red):
    return saved(Image.new("RGB", (40, 30), (red, 0, 0)))


def zipped(files, method=zipfile.ZIP_DEFLATED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return file.getvalue()


def naming(*photos):
    return Listings(pd.DataFrame({"title": "item", "photo": photos}))


@pytest.fixture(scope="module")
def flower():
    return Image.fromarray(load_sample_image("flower.jpg"))


def test_measures_of_a_known_image():
    image = Image.new("RGB", (200, 100), "white")
    image.paste((20, 10, 0), (0, 0, 50, 100))
    features = photo_features(saved(image))
    expected = {"mean_red": 196.25, "mean_blue": 191.25, "max_green": 255, "dullness": 0.25}
    expected |= {"whiteness": 0.75, "width": 200, "height": 100, "missing": 0}
    assert {name: features[f"photo_{name}"] for name in expected} == pytest.approx(expected)


def test_advice_names_only_what_is_wrong(flower):
    bright = flower.point(lambda level: level + 20)
    assert photo_advice(photo_features(saved(bright))) == []
    faults = {
        "blurry": bright.filter(ImageFilter.GaussianBlur(3)),
        "dark": bright.point(lambda level: level // 4),
        "small": bright.resize((160, 107)),
    }
    for word, image in faults.items():
        [advice] = photo_advice(photo_features(saved(image)))
        assert word in advice
    blurs = [photo_features(saved(image))["photo_blur"] for image in (bright, faults["blurry"])]
    assert blurs[0] > 2 * blurs[1]


def test_phone_photos():
    turned = Image.Exif()
    turned[0x0112] = 6
    huge = photo_features(saved(Image.new("L", (8064, 6048), 90), "JPEG", exif=turned))
    assert (huge["photo_width"], huge["photo_height"]) == (6048, 8064)
    # 96 by 64 pixels of (200, 90, 30), turned likewise. No encoder is installed to make it here.
    features = photo_features((Path(__file__).parent / "stored" / "turned.heic").read_bytes())
    assert (features["photo_width"], features["photo_height"]) == (64, 96)
    assert features["photo_mean_red"] == pytest.approx(200, abs=3)


def test_a_transparent_background_counts_as_white():
    assert photo_features(saved(Image.new("RGBA", (9, 9))))["photo_whiteness"] == 1


@pytest.mark.parametrize("side", [9_000, 14_000])
def test_absurd_pixel_counts_are_refused(side):
    with pytest.raises(InputError, match="megapixels"):
        photo_features(saved(Image.new("1", (side, side))))


@given(st.integers(0, 40), st.binary(max_size=20))
def test_a_damaged_photo_is_an_input_error(kept, junk):
    with pytest.raises(InputError, match="cannot be read"):
        photo_features(plain(9)[:kept] + junk)


@pytest.mark.parametrize("kind", ["folder", "zip", "upload"])
def test_every_source_joins_by_name_and_flags_the_rest(kind, tmp_path):
    files = {"all/A.png": plain(10), "all/b.jpg": plain(20), "all/bad.jpg": b"junk"}
    files |= {"all/x/1.png": plain(30), "all/y/1.png": plain(40)}
    for name, data in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(data)
    (tmp_path / "all.zip").write_bytes(zipped(files))
    source = {"folder": tmp_path / "all", "zip": tmp_path / "all.zip", "upload": zipped(files)}
    listings = naming("a.PNG", "b", None, "y\\1.png", "b", "1.png", "bad.jpg", "gone.jpg", "/")
    result = with_photo_features(listings, source[kind], embed=False)
    reds = [10, 20, np.nan, 40, 20, np.nan, np.nan, np.nan, np.nan]
    np.testing.assert_allclose(result.frame["photo_mean_red"], reds)
    np.testing.assert_array_equal(result.frame["photo_missing"], np.isnan(reds))
    assert result.extras_of("photo") == list(photo_features(plain(1)))


def test_nothing_outside_the_folder_is_read(tmp_path):
    folder, private = tmp_path / "photos", tmp_path / "private.png"
    folder.mkdir()
    private.write_bytes(plain(1))
    (folder / "link.png").symlink_to(private)
    (folder / "up").symlink_to(tmp_path)
    listings = naming("../private.png", str(private), "link.png", "up/private.png")
    assert with_photo_features(listings, folder, embed=False).frame["photo_missing"].all()


def test_bad_zips_are_refused(monkeypatch):
    monkeypatch.setattr(files, "MAX_UNPACKED_UPLOAD_BYTES", 1000)
    for upload, cause in [
        (b"not a zip", "readable zip"),
        (zipped({"a.jpg": bytes(1001)}), "unpacks to over"),
        (zipped({"a.jpg": b""}, zipfile.ZIP_BZIP2), "ordinary zip"),
    ]:
        with pytest.raises(InputError, match=cause):
            with_photo_features(naming("a"), upload, embed=False)


def test_a_model_that_needs_embeddings_names_the_missing_extra(monkeypatch):
    embedding.load_network.cache_clear()
    monkeypatch.setitem(EXTRA_MODULES, "deep", ("no_such_module",))
    upload = zipped({"a.png": plain(1)})
    assert not has_embedding(with_photo_features(naming("a"), upload).extras)
    with pytest.raises(InputError, match=r"pip install .*\[deep\]"):
        with_photo_features(naming("a"), upload, embed=True)


@pytest.mark.skipif(not can_embed(), reason="Needs the extra deep.")
def test_embeddings_follow_the_subject_and_match_the_form(flower):
    temple = Image.fromarray(load_sample_image("china.jpg"))
    images = [flower, flower.transpose(Image.Transpose.FLIP_LEFT_RIGHT), temple]
    files = {f"{number}.jpg": saved(image, "JPEG") for number, image in enumerate(images)}
    result = with_photo_features(naming(*files), zipped(files), embed=True)
    assert has_embedding(result.extras)
    first, mirrored, other = result.frame[list(embedding.EMBEDDING)].to_numpy()
    assert np.linalg.norm(first - mirrored) < np.linalg.norm(first - other) / 2
    alone = photo_features(files["0.jpg"], embed=True)
    assert result.frame.loc[0, list(alone)].to_dict() == pytest.approx(alone, rel=1e-3, abs=1e-3)
