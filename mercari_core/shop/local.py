"""The shop on one's own computer: one SQLite file, with a row for each change."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path

from mercari_core.errors import InputError
from mercari_core.runtime.paths import data_dir
from mercari_core.shop.changes import DamageError, from_json, to_json
from mercari_core.shop.history import Shop
from mercari_core.shop.store import ShopStore

WAIT_SECONDS = 60  # For another tab's or command's import to end.


def shop_path() -> Path:
    """Where the user's shop is kept."""
    return data_dir() / "shop.sqlite"


def open_shop(path: str | Path | None = None) -> ShopStore:
    """The shop in this file, by default in the user's data folder. Reading creates no file."""
    return _store_at(Path(path or shop_path()).resolve())


class LocalStore(ShopStore):
    """Safe to share between threads, and to use from several processes at once."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._shop = Shop()
        self._lock = threading.RLock()

    @property
    def shop(self) -> Shop:
        """The shop as the file has it now."""
        if not self.path.exists():
            return self._empty()
        with self._transaction("BEGIN") as database:
            return self._read(database)

    def delete_everything(self) -> None:
        """Forget all sales, stock and settings, and leave none of them in the file's free space."""
        if self.path.exists():
            with self._transaction("BEGIN IMMEDIATE") as database:
                database.execute("DROP TABLE IF EXISTS changes")
                database.commit()
                database.execute("VACUUM")

    @contextmanager
    def _replacing(self) -> Iterator[list[Shop]]:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        if not self.path.exists():
            self.path.touch(0o600)
        with self._transaction("BEGIN IMMEDIATE") as database:
            database.execute("CREATE TABLE IF NOT EXISTS changes (id TEXT PRIMARY KEY, json TEXT)")
            shops = [self._read(database)]
            before = {change.id for change in shops[0].log}
            yield shops
            after = {change.id: change for change in shops[-1].log}
            gone, new = before - after.keys(), after.keys() - before
            database.executemany("DELETE FROM changes WHERE id = ?", [(id,) for id in gone])
            rows = ((id, to_json([after[id]])) for id in new)
            database.executemany("INSERT INTO changes VALUES (?, ?)", rows)
            self._shop = shops[-1]

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[sqlite3.Connection]:
        try:
            with (
                self._lock,
                closing(sqlite3.connect(self.path, WAIT_SECONDS, isolation_level=None)) as database,
            ):
                database.execute("PRAGMA secure_delete = ON")
                database.execute(begin)
                yield database
                database.commit()
        except sqlite3.OperationalError as error:
            raise InputError(f"The shop in {self.path} cannot be used now: {error}.") from error
        except sqlite3.DatabaseError as error:
            raise self._damaged() from error

    def _read(self, database: sqlite3.Connection) -> Shop:
        if not database.execute("SELECT 1 FROM sqlite_master WHERE name = 'changes'").fetchone():
            return self._empty()
        ids = {id for (id,) in database.execute("SELECT id FROM changes")}
        known = {change.id: change for change in self._shop.log}
        if ids != known.keys():
            changes = [known[id] for id in ids & known.keys()]
            for id in ids - known.keys():
                [text] = database.execute("SELECT json FROM changes WHERE id = ?", [id]).fetchone()
                try:
                    changes += from_json(text)
                except DamageError as error:
                    raise self._damaged() from error
            self._shop = Shop(changes, self._shop)
        return self._shop

    def _empty(self) -> Shop:
        if self._shop.log:
            self._shop = Shop()
        return self._shop

    def _damaged(self) -> InputError:
        return InputError(f"{self.path} is damaged; move it away, then restore a backup.")


@cache
def _store_at(path: Path) -> LocalStore:
    return LocalStore(path)
