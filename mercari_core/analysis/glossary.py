"""English for Avito's fixed regions and categories, with no online service."""

import csv
from functools import cache

from mercari_core.runtime.paths import ASSETS_DIR


@cache
def _glossary() -> dict[str, str]:
    with (ASSETS_DIR / "glossary.csv").open(encoding="utf-8", newline="") as file:
        return {row["russian"]: row["english"] for row in csv.DictReader(file)}


def in_english(name: str) -> str:
    """A name, or each level of a category path, in English where the glossary has it."""
    return "/".join(_glossary().get(level, level) for level in name.split("/"))
