"""Bring the manifest of an older saved model up to date, one format version at a time.

A migration is given each tagged object of a manifest, innermost first, and returns its new form.
A field that is new and has a default needs none.
"""

from collections.abc import Callable
from typing import Any

Fields = dict[str, Any]
Migration = Callable[[str, Fields], tuple[str, Fields]]

_TAGS_OF_CLASSES_IN_1 = {
    "BrandFinder": "brand-finder",
    "CrossedFeatures": "crossed-features",
    "ExtraFeatures": "extra-features",
    "Head": "net-head",
    "Learners": "learners",
    "Listings": "listings",
    "Memory": "past-sales",
    "Net": "sparse-net",
    "PriceModel": "price-model",
    "SeenTerms": "seen-terms",
    "Stack": "stack",
    "TitleIndex": "title-index",
    "Trend": "trend",
    "Vocabulary": "vocabulary",
}


def _from_1(tag: str, fields: Fields) -> tuple[str, Fields]:
    """Format 1 tagged objects with their classes' names, and kept the engine inside the model."""
    if tag == "PriceModel":
        stages = ("trend", "scale", "past_levels", "learners", "stack")
        fields["engine"] = {"quick-engine": {name: fields.pop(name) for name in stages}}
        fields["past"] = fields.pop("memory")
    return _TAGS_OF_CLASSES_IN_1[tag], fields


def _from_2(tag: str, fields: Fields) -> tuple[str, Fields]:
    """A model over a market loses its engine, which is fitted again once the rest is read.

    A quick engine's line through the bundle and offer flags becomes its value for a single sale.
    """
    if tag == "word-kinds":
        fields["divergence"] = fields.pop("telling")
    if tag == "quick-engine":
        line = fields.pop("trend")["trend"]
        slope, share = (line[part]["mapping"].get("bundle", 0) for part in ("slopes", "means"))
        fields["mean"] = line["level"] - slope * share
    if tag == "price-model" and fields["market"] is not None:
        del fields["engine"]
        return OUTDATED_LAYER, fields
    return tag, fields


OUTDATED_LAYER = "outdated-layer"
# By the version that each one starts from.
MIGRATIONS: dict[int, Migration] = {1: _from_1, 2: _from_2}


def migrate(stored: Any, migration: Migration) -> Any:
    """Apply one migration throughout a manifest's model."""
    if isinstance(stored, list):
        return [migrate(item, migration) for item in stored]
    if not isinstance(stored, dict):
        return stored
    [(tag, content)] = stored.items()
    if not isinstance(content, dict):
        return stored
    fields = {name: migrate(item, migration) for name, item in content.items()}
    return {tag: fields} if tag == "mapping" else dict([migration(tag, fields)])
