"""Photos of items to price: their features for the model, and advice on their quality."""

from collections.abc import Mapping
from pathlib import Path

from mercari_core.listings import Kind, Listings
from mercari_core.photos.embedding import has_embedding
from mercari_core.photos.measures import photo_advice
from mercari_core.photos.photo_columns import photo_features, with_photo_features
from mercari_core.pricer.model import PriceModel
from mercari_core.runtime.progress import Progress, silent


def look_at(model: PriceModel, photo: bytes) -> tuple[dict[str, float], list[str]]:
    """The fields that this photo adds for this model, and what to tell the seller about it."""
    measures = photo_features(photo, has_embedding(model.extras))
    used = {name: value for name, value in measures.items() if name in model.extras}
    effect = (
        "This model learnt from photos, so the photo counts in its answer."
        if used
        else "This model did not learn from photos, so the photo does not change its answer."
    )
    return used, [
        *(photo_advice(measures) or ["The photo is sharp, bright and large enough."]),
        effect,
    ]


def with_photos(
    listings: Listings, extras: Mapping[str, Kind], photos: Path | None, progress: Progress = silent
) -> Listings:
    """The listings with their photos measured, if there are any and the model can use them."""
    if photos is None or "photo" not in extras.values():
        return listings
    return with_photo_features(listings, photos, progress, has_embedding(extras))
