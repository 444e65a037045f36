import json
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from mercari_core.errors import InputError
from mercari_core.pricer import cache, storage
from mercari_core.pricer.storage import load_model, save_model
from tests.shop import shop, shop_frame


@pytest.fixture
def saved(shop_model, tmp_path):
    save_model(shop_model, tmp_path / "model")
    return tmp_path / "model"


def test_a_reloaded_model_gives_the_same_answers(shop_model, saved):
    new = shop(50, seed=1)
    assert load_model(saved).predict_range(new).equals(shop_model.predict_range(new))
    with zipfile.ZipFile(saved) as archive:
        assert {Path(name).suffix for name in archive.namelist()} == {".json", ".npy", ".parquet"}


@pytest.mark.parametrize("damage", ["cut", "flipped", "empty"])
def test_a_damaged_model_is_refused(saved, damage):
    content = bytearray(saved.read_bytes())
    content[len(content) // 2] ^= 0xFF
    saved.write_bytes({"cut": content[:5000], "flipped": content, "empty": b""}[damage])
    with pytest.raises(InputError, match="damaged"):
        load_model(saved)


def test_a_newer_format_asks_for_an_upgrade(tmp_path):
    with zipfile.ZipFile(tmp_path / "model", "w") as archive:
        archive.writestr("manifest.json", json.dumps({"format_version": 99}))
    with pytest.raises(InputError, match=r"version 99.*upgrade"):
        load_model(tmp_path / "model")


def test_a_failed_save_keeps_the_old_model(shop_model, saved, monkeypatch):
    before = saved.read_bytes()
    monkeypatch.setattr(storage.json, "dumps", lambda manifest: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        save_model(shop_model, saved)
    assert saved.read_bytes() == before and list(saved.parent.iterdir()) == [saved]


@pytest.fixture
def sales_file(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "cache_dir", lambda: tmp_path)
    shop_frame(60).to_csv(tmp_path / "sales.csv", index=False)
    return tmp_path / "sales.csv"


def test_visitors_who_arrive_together_share_one_rebuild_of_a_damaged_cache(sales_file, monkeypatch):
    path = cache.model_path(sales_file)
    path.write_bytes(b"half a model")
    outdated = path.with_name(path.name.partition("-")[0] + "-old.mercari")
    outdated.touch()
    started, start, steps = [], cache._start_trainer, []
    monkeypatch.setattr(cache, "_start_trainer", lambda *job: started.append(job) or start(*job))
    with ThreadPoolExecutor(4) as visitors:
        visits = [
            visitors.submit(cache.cached_model, sales_file, progress=lambda *s: steps.append(s))
            for _ in range(4)
        ]
    assert len({id(visit.result()) for visit in visits}) == len(started) == 1
    assert len(steps) >= 4 and not outdated.exists()


def test_the_cache_follows_the_file_and_the_method(sales_file, monkeypatch):
    first = cache.model_path(sales_file)
    shop_frame(61).to_csv(sales_file, index=False)
    second = cache.model_path(sales_file)
    monkeypatch.setattr(cache, "_method", lambda: "changed")
    assert len({first, second, cache.model_path(sales_file)}) == 3


def test_a_cache_folder_that_cannot_be_written_gives_way_to_a_temporary_one(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("MERCARI_CACHE", str(tmp_path / "file" / "cache"))
    code = "from mercari_core.runtime.paths import cache_dir as c; (c() / 'x').touch(); print(c())"
    folder = Path(subprocess.check_output([sys.executable, "-c", code], text=True).strip())
    assert folder.name.startswith("mercari-core-") and not folder.exists()


def test_the_cache_follows_every_module_that_training_loads(sales_file):
    code = (
        "import sys, mercari_core.pricer.cache as c, mercari_core.pricer.storage as s;"
        "from mercari_core.sources import read_source;"
        f"s.PriceModel().fit(read_source({str(sales_file)!r}, c.AS_FOUND).listings);"
        "print(*(m.__file__ for n, m in sys.modules.items() if 'mercari_core' in n), sep='\\n')"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).splitlines()
    assert len(loaded) > 40 and {Path(file).resolve() for file in loaded} <= {*cache.method_files()}


def test_a_field_that_an_older_model_lacks_takes_its_default(saved, tmp_path):
    with zipfile.ZipFile(saved) as old, zipfile.ZipFile(tmp_path / "older", "w") as new:
        manifest = json.loads(old.read("manifest.json"))
        del manifest["model"]["price-model"]["seed"]
        new.writestr("manifest.json", json.dumps(manifest))
        for name in set(old.namelist()) - {"manifest.json"}:
            new.writestr(name, old.read(name))
    assert vars(load_model(tmp_path / "older"))["seed"] == 0


def test_a_cache_that_cannot_be_written_is_still_read(sales_file, saved, monkeypatch):
    (read_only := saved.parent / "read-only").mkdir()
    saved.rename(read_only / cache.model_path(sales_file).name)
    monkeypatch.setenv("MERCARI_CACHE", str(read_only))
    monkeypatch.setattr(cache, "_start_trainer", None)
    assert len(cache.cached_model(sales_file).sales) == 1500


def test_a_server_that_waits_for_its_first_model_loads_no_table_library():
    code = (
        "import sys, mercari_core.cli.app, mercari_core.ui.launch, mercari_core.ui.navigation;"
        "print(*{'pandas', 'polars', 'pyarrow', 'scipy'} & sys.modules.keys())"
    )
    assert not subprocess.check_output([sys.executable, "-c", code], text=True).strip()
