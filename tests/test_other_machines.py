"""What differs on machines that lack a wheel or a system library."""

import sys
import tomllib
from types import SimpleNamespace

import pytest
from packaging.requirements import Requirement

from mercari_core import load_model, train
from mercari_core.errors import InputError
from mercari_core.models.catalog import build
from mercari_core.runtime import optional
from mercari_core.runtime.paths import APP_DIR
from tests.shop import shop


@pytest.mark.parametrize(
    ("system", "machine", "is_numba_held_back", "has_top_products"),
    [
        ("darwin", "x86_64", True, True),
        ("darwin", "arm64", False, True),
        ("linux", "aarch64", False, False),
        ("linux", "x86_64", False, True),
        ("win32", "AMD64", False, True),
    ],
)
def test_each_machine_is_asked_only_for_what_it_has_wheels_of(
    system, machine, is_numba_held_back, has_top_products
):
    lines = (APP_DIR / "requirements.txt").read_text().splitlines()
    facts = {"sys_platform": system, "platform_machine": machine}
    listed = [Requirement(line.partition("  #")[0]) for line in lines]
    wanted = [each for each in listed if not each.marker or each.marker.evaluate(facts)]
    [numba] = [each.specifier for each in wanted if each.name == "numba"]
    # The last release with wheels for Intel Macs, and the first without.
    assert ("0.62.1" in numba, "0.63" in numba) == (is_numba_held_back, not is_numba_held_back)
    assert any(each.name == "sparse-dot-topn" for each in wanted) == has_top_products


@pytest.mark.parametrize(("system", "advice"), [("darwin", "libomp"), ("linux", "libgomp1")])
def test_missing_openmp_gets_advice_in_training_and_does_not_stop_pricing(
    system, advice, monkeypatch
):
    def fail(name):
        monkeypatch.setattr(sys, "platform", system)
        raise OSError("cannot open shared object file")

    monkeypatch.setattr(optional, "import_module", fail)
    with pytest.raises(InputError, match=f"OpenMP is missing.*{advice}"):
        train(shop(1200))
    stored = load_model(APP_DIR / "tests" / "stored" / "format-1" / "messy.zip")
    assert stored.predict(shop(1))[0] > 0


@pytest.mark.parametrize(("system", "threads"), [("darwin", 1), ("linux", 0)])
def test_beside_pytorch_on_macos_lightgbm_starts_no_threads(system, threads, monkeypatch):
    monkeypatch.setattr(optional, "sys", SimpleNamespace(platform=system))
    monkeypatch.setattr(optional, "has_extra", lambda extra: True)
    assert build("lightgbm").fit(shop(30)).learner.model.params["num_threads"] == threads


def test_an_intel_mac_is_told_that_it_cannot_have_pytorch_and_is_not_asked_to(monkeypatch):
    facts = {"sys_platform": "darwin", "platform_machine": "x86_64"}
    project = tomllib.loads((APP_DIR / "pyproject.toml").read_text())["project"]
    markers = [Requirement(line).marker for line in project["optional-dependencies"]["deep"]]
    assert not any(marker.evaluate(facts) for marker in markers)
    assert all(marker.evaluate(facts | {"platform_machine": "arm64"}) for marker in markers)
    monkeypatch.setattr(optional, "sys", SimpleNamespace(platform="darwin"))
    monkeypatch.setattr(optional.platform, "machine", lambda: "x86_64")
    assert "Intel Mac cannot" in optional.needs_extra("deep")
