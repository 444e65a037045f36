"""A shop's file."""

import sqlite3
from contextlib import suppress
from pathlib import Path

import sqlalchemy as sa

from mercari_core.errors import InputError
from mercari_core.shop.sql.database import WAIT_SECONDS, Database
from mercari_core.shop.store import UnavailableError


class SqliteFile(Database):
    """Only its user can read it."""

    def __init__(self, path: Path) -> None:
        self.path, self.name = path, str(path)
        # No connection is kept, so the file can be moved or replaced while the app runs.
        self.engine = sa.create_engine(
            "sqlite://", creator=lambda: sqlite3.connect(path, WAIT_SECONDS), poolclass=sa.NullPool
        )

    def exists(self) -> bool:
        return self.path.exists()

    def prepare(self) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with suppress(FileExistsError):
            self.path.touch(0o600, exist_ok=False)

    def lock(self, connection: sa.Connection) -> None:
        connection.exec_driver_sql("PRAGMA secure_delete = ON")
        connection.exec_driver_sql("BEGIN IMMEDIATE")

    def compact(self, connection: sa.Connection) -> None:
        connection.exec_driver_sql("VACUUM")

    def failure(self, error: sa.exc.DBAPIError) -> InputError:
        if isinstance(error, sa.exc.OperationalError):
            return UnavailableError(f"The shop in {self.path} cannot be used now: {error.orig}.")
        return InputError(f"{self.path} is damaged; move it away, then restore a backup.")
