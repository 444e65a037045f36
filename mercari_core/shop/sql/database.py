"""The shop's one table, and what a store needs of the database that holds it."""

from abc import ABC, abstractmethod

import sqlalchemy as sa

from mercari_core.errors import InputError

CHANGES = sa.Table(
    "changes", sa.MetaData(), sa.Column("id", sa.Text, primary_key=True), sa.Column("json", sa.Text)
)
WAIT_SECONDS = 75  # For another tab's, command's or device's import to end.


class Database(ABC):
    """Its `name` is safe to show."""

    name: str
    engine: sa.Engine
    schema: str | None = None

    @abstractmethod
    def lock(self, connection: sa.Connection) -> None:
        """Begin a write: wait until no other is under way, and keep others out until it ends."""

    @abstractmethod
    def failure(self, error: sa.exc.DBAPIError) -> InputError:
        """What to tell the user."""

    def digest(self, text: sa.ColumnElement[str]) -> sa.ColumnElement[str]:
        """Something cheap to fetch that differs whenever the text does."""
        return text

    def exists(self) -> bool:
        """False if there can be no shop, and connecting would leave a trace."""
        return True

    def prepare(self) -> None:  # noqa: B027
        """Get ready for a write."""

    def compact(self, connection: sa.Connection) -> None:  # noqa: B027
        """Give back the room of what was deleted."""
