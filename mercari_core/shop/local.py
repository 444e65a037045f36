"""Where the user's own shop is: in the database that MERCARI_SHOP_URL names, or else in a file."""

import os
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from mercari_core.runtime.paths import data_dir

if TYPE_CHECKING:
    from mercari_core.shop.sql.store import SqlStore

URL_VARIABLE = "MERCARI_SHOP_URL"


def shop_path() -> Path:
    """Where the user's shop is kept, unless it is in a database."""
    return data_dir() / "shop.sqlite"


def shop_url() -> str | None:
    """The address of the user's database, if they have named one. It holds a password."""
    return os.environ.get(URL_VARIABLE, "").strip() or None


def open_shop(path: str | Path | None = None) -> "SqlStore":
    """The shop in this file or at this PostgreSQL URL, or the user's. Reading creates nothing."""
    if isinstance(path, str) and "://" in path:
        return _store_at(path)
    if not path and (url := shop_url()):
        return _store_at(url)
    return _store_at(Path(path or shop_path()).resolve())


@cache
def _store_at(place: Path | str) -> "SqlStore":
    from mercari_core.shop.sql.store import SqlStore

    return SqlStore(place)
