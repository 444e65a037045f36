"""Category paths, short enough to read in a narrow box."""

from collections import Counter
from collections.abc import Sequence


def short_paths(paths: Sequence[str]) -> dict[str, str]:
    """Each path with its last level first, and its middle only where two would look the same."""

    def name(path: str, *, whole: bool) -> str:
        *above, last = path.split("/")
        above = above if whole else above[:1]
        return f"{last} ({' › '.join(above)})" if above else last

    uses = Counter(name(path, whole=False) for path in paths)
    return {path: name(path, whole=uses[name(path, whole=False)] > 1) for path in paths}
