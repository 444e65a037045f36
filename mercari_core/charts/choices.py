"""How a choice outlasts a change of filters, on the pages and in the report alike."""

from collections.abc import Sequence
from typing import TypeVar

Option = TypeVar("Option")


def one_of(options: Sequence[Option], last: Option | None, default: Option) -> Option:
    """What was last chosen, unless the filters have taken it away."""
    return last if last is not None and last in options else default


def some_of(
    options: Sequence[str], last: Sequence[str] | None, default: Sequence[str]
) -> list[str]:
    """Like `one_of`, for a choice of several, which may also have been left empty."""
    if last is not None and not last:
        return []
    return [option for option in last or [] if option in options] or list(default)
