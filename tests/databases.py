"""Fixtures for a real PostgreSQL, which `.ci/run` starts and names in TEST_POSTGRES_URL."""

import os
import uuid
from urllib.parse import urlsplit

import psycopg
import pytest

from tests.relay import Relay

# As a person pastes it into a URL, unescaped.
PASSWORD = "p@ss/w:o?r#d 100%&é"


@pytest.fixture(scope="session")
def postgres():
    """The name of a user with a database of their own, as a provider makes them, and its port."""
    if not (url := os.environ.get("TEST_POSTGRES_URL")):
        pytest.skip("Name a superuser of a PostgreSQL on 127.0.0.1 in TEST_POSTGRES_URL.")
    name = f"seller_{uuid.uuid4().hex[:8]}"
    with psycopg.connect(url, autocommit=True) as server:
        server.execute(f"CREATE USER {name} PASSWORD '{PASSWORD}'")
        server.execute(f"CREATE DATABASE {name} OWNER {name}")
        yield name, urlsplit(url).port or 5432
        server.execute(f"DROP DATABASE {name} WITH (FORCE)")
        server.execute(f"DROP USER {name}")


@pytest.fixture
def line(postgres):
    """A relay to an empty database, with the `url` that leads through it."""
    name, port = postgres
    with Relay(port) as relay:
        relay.url = f"postgres://{name}:{PASSWORD}@127.0.0.1:{relay.port}/{name}?sslmode=disable"
        yield relay
    with psycopg.connect(host="127.0.0.1", port=port, user=name, password=PASSWORD) as database:
        database.execute("DROP SCHEMA IF EXISTS mercari CASCADE")


@pytest.fixture(params=["sqlite", "postgresql"])
def place(request, tmp_path):
    """Where to keep a shop, in each kind of database."""
    is_file = request.param == "sqlite"
    return tmp_path / "shop.sqlite" if is_file else request.getfixturevalue("line").url
