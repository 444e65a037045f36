import gc
import os
import shutil
import tempfile

import pytest
from hypothesis import settings

from mercari_core.data.sample import load_sample
from mercari_core.pricer.cache import cached_model
from mercari_core.pricer.model import PriceModel
from mercari_core.shop.local import open_shop
from tests.shop import shop
from tests.tiny_encoder import write_tiny_encoder

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")

pytest_plugins = ["tests.browser", "tests.databases"]


def pytest_configure(config):
    """Keep away from the user's own caches. These last between runs, so the sample trains once."""
    for variable in ("MERCARI_CACHE", "HF_HOME", "KAGGLEHUB_CACHE", "NUMBA_CACHE_DIR"):
        os.environ[variable] = str(config.cache.mkdir(variable.lower()))
    # Each core has a test process already, so libraries' idle threads would only spin.
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # Or each subprocess compiles the package.
    gc.set_threshold(50_000)  # As the command does.
    for secret in ("MERCARI_SHOP_URL", "MERCARI_OWNER_KEY"):  # Tests delete the shop they find.
        os.environ.pop(secret, None)
    home = os.environ["MERCARI_HOME"] = tempfile.mkdtemp(prefix="mercari-home-")
    config.add_cleanup(lambda: shutil.rmtree(home))


def pytest_collection_modifyitems(items):
    """Browser tests go first. So one worker gets them all, and starts one browser and one app."""
    items.sort(key=lambda item: item.get_closest_marker("browser") is None)


@pytest.fixture(scope="session", autouse=True)
def no_search_for_components():
    """Each AppTest would read every installed package's metadata. Ours are declared in code."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("streamlit.components.v2.manifest_scanner.scan_component_manifests", list)
        yield


@pytest.fixture
def store(tmp_path, monkeypatch):
    """An empty shop, which is also the one that commands and local pages open."""
    monkeypatch.setenv("MERCARI_HOME", str(tmp_path / "home"))
    return open_shop()


@pytest.fixture(scope="session")
def sample():
    return load_sample()


@pytest.fixture(scope="session")
def small_sample(sample):
    return sample.take(range(3000))


@pytest.fixture(scope="session")
def market():
    """The sample's model, from the tests' cache or trained into it."""
    return cached_model()


@pytest.fixture(scope="session")
def shop_model():
    return PriceModel().fit(shop(1500, includes_postage=True))


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """Hugging Face's stand-in, and an empty data folder for what comes from it."""
    from huggingface_hub import constants

    from benchmarks.hub import Hub

    monkeypatch.setenv("MERCARI_HOME", str(tmp_path / "home"))
    server = Hub()
    monkeypatch.setenv("HF_ENDPOINT", server.url)
    monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
    # In this process, the library has read those settings already.
    template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, server.url)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
    monkeypatch.setattr(constants, "ENDPOINT", server.url)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    yield server
    server.stop()


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    return write_tiny_encoder(tmp_path_factory.mktemp("tiny-encoder"))
