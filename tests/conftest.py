import pytest
from hypothesis import settings

from mercari_core.data.sample import load_sample

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

pytest_plugins = ["tests.browser"]


@pytest.fixture(scope="session")
def sample():
    return load_sample()


@pytest.fixture(scope="session")
def small_sample(sample):
    return sample.take(range(3000))
