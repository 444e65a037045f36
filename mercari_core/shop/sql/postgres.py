"""A shop's database on a network, which may be asleep, down or cut off at any moment."""

import re
import time
from collections.abc import Generator
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

import psycopg
import sqlalchemy as sa

from mercari_core.errors import InputError
from mercari_core.shop.sql.database import WAIT_SECONDS, Database
from mercari_core.shop.store import UnavailableError

TIMEOUT_SECONDS = 15  # A database that is only asleep wakes in a few.
# A writer that vanished must lose the lock before the next one's wait times out.
_ABANDONED_SECONDS = WAIT_SECONDS - 15
_LOCK = int.from_bytes(b"mercari")
_OPTIONS = {option.keyword.decode() for option in psycopg.pq.Conninfo.get_defaults()}
_FOR_OTHER_CLIENTS = {"pgbouncer", "supa", "connection_limit", "pool_timeout"}
# People paste their password in without escaping it, so it runs to the last @ before the options.
# Neon's page hands out `psql 'URL'`.
_URL = re.compile(
    rf"""(?:psql\s+)?(?P<quote>['"]?)postgres(?:ql)?(?:\+\w+)?://
    (?:(?P<user>[^:?]*?)(?::(?P<password>.*?))?@)?
    (?P<rest>[^@?]*(?:\?(?:{"|".join(_OPTIONS | _FOR_OTHER_CLIENTS)})=.*|\?[^@]*)?)(?P=quote)""",
    re.VERBOSE | re.IGNORECASE,
)


def connection_settings(url: str) -> dict[str, Any]:
    """A URL as libpq's settings. No error repeats any of it."""
    malformed = InputError(
        "The shop's URL must look like postgresql://USER:PASSWORD@HOST/DATABASE; copy it again "
        "from your database's page."
    )
    if not (match := _URL.fullmatch(url.strip())):
        raise malformed
    try:
        rest = urlsplit(f"//{match['rest']}")
        port = rest.port
    except ValueError:
        raise malformed from None
    options = {name: text for name, text in parse_qsl(rest.query) if name not in _FOR_OTHER_CLIENTS}
    if options.keys() - _OPTIONS:
        raise InputError(
            "The shop's URL has an option, after its ?, that PostgreSQL does not know."
        )
    if match["password"] == "[YOUR-PASSWORD]":
        raise InputError("Put your database's password in the shop's URL, for [YOUR-PASSWORD].")
    named = {"user": match["user"], "password": match["password"], "host": rest.hostname}
    named |= {"port": port and str(port), "dbname": rest.path[1:]}
    return {name: unquote(value) for name, value in named.items() if value} | options


class _ConnectionWithTimeout(psycopg.Connection):
    """libpq has no read timeout, so it would wait for ever on a dead connection."""

    def wait(self, gen: Any, *arguments: Any, **options: Any) -> Any:
        return super().wait(self._with_timeout(gen), *arguments, **options)

    def _with_timeout(self, steps: Generator[Any, Any, Any]) -> Generator[Any, Any, Any]:
        heard, ready = time.monotonic(), None
        while time.monotonic() - heard < TIMEOUT_SECONDS:
            try:
                ready = yield steps.send(ready)
            except StopIteration as done:
                return done.value
            if ready:
                heard = time.monotonic()
        self.pgconn.finish()
        raise psycopg.OperationalError(f"no answer for {TIMEOUT_SECONDS} seconds")


class Postgres(Database):
    """It keeps no state between transactions, so it works through a pooler such as PgBouncer."""

    # Supabase offers the schema `public` to the web, and a database may have other uses.
    schema = "mercari"

    def __init__(self, url: str) -> None:
        settings = connection_settings(url)
        settings.setdefault("connect_timeout", TIMEOUT_SECONDS)
        self._password = settings.get("password")
        self.host = settings.get("host", "localhost")
        self.name = f"the database at {self.host}"
        # SQLAlchemy is never told the URL, so none of its messages can hold it.
        self.engine = sa.create_engine(
            "postgresql+psycopg://",
            creator=lambda: _ConnectionWithTimeout.connect(prepare_threshold=None, **settings),
            pool_pre_ping=True,
            pool_recycle=240,  # After a sleep at either end, a ping would only time out.
            hide_parameters=True,
            isolation_level="READ COMMITTED",  # A writer must see what it waited for.
            execution_options={"schema_translate_map": {None: self.schema}},
        )

    def lock(self, connection: sa.Connection) -> None:
        limit = "idle_in_transaction_session_timeout", f"{_ABANDONED_SECONDS}s", True
        taking = sa.select(sa.func.pg_try_advisory_xact_lock(_LOCK), sa.func.set_config(*limit))
        deadline = time.monotonic() + WAIT_SECONDS
        while not connection.scalar(taking):  # A blocking lock would hit the read timeout.
            if time.monotonic() > deadline:
                raise UnavailableError("The shop is busy with another device's change; try again.")
            time.sleep(0.05)

    def digest(self, text: sa.ColumnElement[str]) -> sa.ColumnElement[str]:
        return sa.func.md5(text)

    def failure(self, error: sa.exc.DBAPIError) -> InputError:
        first_line = str(error.orig).partition("\n")[0]
        reason = " ".join(first_line.rpartition("failed: ")[2].removeprefix("FATAL:").split())
        if self._password:
            reason = reason.replace(self._password, "***")
        return UnavailableError(
            f"Your shop's database at {self.host} cannot be used ({reason}). If it is asleep or "
            "down, try again in a moment."
        )
