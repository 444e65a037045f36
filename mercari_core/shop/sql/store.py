"""A shop in SQLite or PostgreSQL, with a row for each change."""

import shutil
import threading
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

import sqlalchemy as sa

from mercari_core.errors import InputError
from mercari_core.runtime.paths import shop_cache_dir
from mercari_core.shop.changes import Change, DamageError, from_json, to_json
from mercari_core.shop.history import Shop
from mercari_core.shop.sql.database import CHANGES, Database
from mercari_core.shop.sql.sqlite import SqliteFile
from mercari_core.shop.store import ShopStore, UnavailableError

_IDS_AT_ONCE = 500


class SqlStore(ShopStore):
    """Safe to share between threads, and to use from several processes and machines at once."""

    def __init__(self, place: Path | str) -> None:
        """`place` is a file's path or a PostgreSQL URL."""
        self.database: Database
        if isinstance(place, Path):
            self.path, self.database = place, SqliteFile(place)
        else:
            from mercari_core.shop.sql.postgres import Postgres

            self.database = Postgres(place)
        self.last_read: Shop | None = None
        self._digest: str | None = None  # Of the ids in `last_read`, if it is known.
        self._lock = threading.RLock()

    @property
    def shop(self) -> Shop:
        """The shop as the database has it now. Only changes not yet seen are fetched."""
        with self._lock:
            if not self.database.exists():
                return self._holding([])
            with self._connected(isolation_level="AUTOCOMMIT") as connection:
                return self._read(connection) if self._has_table(connection) else self._holding([])

    def delete_everything(self) -> None:
        """Forget all sales, stock and settings, even if they cannot be read."""
        shutil.rmtree(shop_cache_dir(), ignore_errors=True)
        if not self.database.exists():
            return
        with self._writing() as connection:
            connection.execute(CHANGES.delete())
            connection.commit()
            self._holding([])
            self.database.compact(connection)

    def _update(self, edit: Callable[[Shop], Shop]) -> None:
        with self._lock:
            is_sent = False
            try:
                with self._writing() as connection:
                    after = edit(before := self._read(connection))
                    known = {change.id for change in before.log}
                    if not (new := [change for change in after.log if change.id not in known]):
                        return
                    rows = [{"id": change.id, "json": to_json([change])} for change in new]
                    connection.execute(CHANGES.insert(), rows)
                    is_sent = True
                    connection.commit()
            except UnavailableError as error:
                if not (is_sent and self._has_arrived(new[-1])):
                    raise UnavailableError(f"{error} This change was not saved.") from None
            self.last_read, self._digest = after, None

    def _has_arrived(self, change: Change) -> bool:
        """After a commit that got no answer. To repeat one that did arrive would add it twice."""
        try:
            with self._writing() as connection:  # Waits for that commit to end, either way.
                found = sa.select(CHANGES.c.id).where(CHANGES.c.id == change.id)
                return connection.scalar(found) is not None
        except UnavailableError as error:
            raise UnavailableError(
                f"{error} It was cut off while saving, so this change is there whole or not at "
                "all: look before you repeat it."
            ) from None

    @contextmanager
    def _writing(self) -> Iterator[sa.Connection]:
        self.database.prepare()
        with self._connected() as connection:
            self.database.lock(connection)
            if not self._has_table(connection):
                schema = self.database.schema
                if schema and not sa.inspect(connection).has_schema(schema):
                    connection.execute(sa.schema.CreateSchema(schema))
                CHANGES.create(connection)
            yield connection

    @contextmanager
    def _connected(self, **options: str) -> Iterator[sa.Connection]:
        try:
            with self._lock, self.database.engine.connect() as connection:
                yield connection.execution_options(**options)
        except sa.exc.DBAPIError as error:
            raise self.database.failure(error) from None

    def _has_table(self, connection: sa.Connection) -> bool:
        return sa.inspect(connection).has_table(CHANGES.name, self.database.schema)

    def _read(self, connection: sa.Connection) -> Shop:
        all_ids = sa.func.coalesce(sa.func.aggregate_strings(CHANGES.c.id, " "), "")
        digest = connection.scalar(sa.select(self.database.digest(all_ids)))
        if self.last_read and digest == self._digest:
            return self.last_read
        ids = set(connection.scalars(sa.select(CHANGES.c.id)))
        changes = [c for c in (self.last_read.log if self.last_read else []) if c.id in ids]
        unseen = list(ids - {change.id for change in changes})
        for start in range(0, len(unseen), _IDS_AT_ONCE):
            changes += self._fetch(connection, unseen[start : start + _IDS_AT_ONCE])
        shop, self._digest = self._holding(changes), digest
        return shop

    def _fetch(self, connection: sa.Connection, ids: Collection[str]) -> list[Change]:
        texts = connection.scalars(sa.select(CHANGES.c.json).where(CHANGES.c.id.in_(ids)))
        try:
            return [change for text in texts for change in from_json(text)]
        except DamageError as error:
            raise InputError(
                f"The shop in {self.database.name} is damaged; move it away or delete it, then "
                "restore a backup."
            ) from error

    def _holding(self, changes: list[Change]) -> Shop:
        """The same shop as before if nothing differs, since it remembers what it worked out."""
        known = self.last_read
        if known is None or {c.id for c in known.log} != {c.id for c in changes}:
            known = self.last_read = Shop(changes, known if changes else None)
        self._digest = None
        return known
