"""What differs on machines that lack a wheel or a system library."""

import sys

import numpy as np
import pytest
from packaging.requirements import Requirement
from scipy import sparse

from mercari_core import load_model
from mercari_core.errors import InputError
from mercari_core.pricer import top_products
from mercari_core.runtime import optional
from mercari_core.runtime.paths import APP_DIR


@pytest.mark.parametrize(
    ("system", "machine", "numba", "has_top_products"),
    [
        ("darwin", "x86_64", "==0.62.1", True),
        ("darwin", "arm64", ">=0.63", True),
        ("linux", "aarch64", ">=0.63", False),
        ("linux", "x86_64", ">=0.63", True),
        ("win32", "AMD64", ">=0.63", True),
    ],
)
def test_each_machine_is_asked_only_for_what_it_has_wheels_of(
    system, machine, numba, has_top_products
):
    lines = (APP_DIR / "requirements.txt").read_text().splitlines()
    facts = {"sys_platform": system, "platform_machine": machine}
    listed = [Requirement(line.partition("  #")[0]) for line in lines]
    wanted = [each for each in listed if not each.marker or each.marker.evaluate(facts)]
    assert [str(each.specifier) for each in wanted if each.name == "numba"] == [numba]
    assert any(each.name == "sparse-dot-topn" for each in wanted) == has_top_products


@pytest.mark.parametrize("rows", [0, 1, 1100])
def test_the_top_products_are_the_same_without_their_library(rows, monkeypatch):
    left, right = (
        sparse.random(*shape, 0.1, "csr", np.float32, rng=0) for shape in [(rows, 40), (40, 90)]
    )
    product = (left @ right).toarray()
    expected = np.where(product > 0.12, product, 0)
    np.put_along_axis(expected, np.argsort(-expected)[:, 5:], 0, axis=1)
    for library in (top_products.sp_matmul_topn, None):
        monkeypatch.setattr(top_products, "sp_matmul_topn", library)
        found = top_products.top_products(left, right, 5, 0.12, 1)
        np.testing.assert_allclose(found.toarray(), expected, rtol=1e-5)
        assert all((np.diff(row.data) <= 0).all() for row in found[:20])


@pytest.mark.parametrize(("system", "advice"), [("darwin", "libomp"), ("linux", "libgomp1")])
def test_missing_openmp_gets_advice_and_is_not_taken_for_a_damaged_model(
    system, advice, monkeypatch
):
    def fail(name):
        monkeypatch.setattr(sys, "platform", system)
        raise OSError("cannot open shared object file")

    monkeypatch.setattr(optional, "import_module", fail)
    with pytest.raises(InputError, match=f"OpenMP is missing.*{advice}"):
        load_model(APP_DIR / "tests" / "stored" / "format-1" / "messy.zip")
