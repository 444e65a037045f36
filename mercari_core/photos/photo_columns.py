"""Photos to extra columns of the listings that name them."""

from dataclasses import replace

import numpy as np
import pandas as pd
from PIL import Image

from mercari_core.errors import InputError
from mercari_core.listings import Kind, Listings
from mercari_core.photos.embedding import EMBEDDING, can_embed, embed_photos, load_network
from mercari_core.photos.files import PhotoSource, ReadPhoto, photo_readers
from mercari_core.photos.measures import MEASURES, measure, open_photo
from mercari_core.runtime.progress import Progress, silent
from mercari_core.runtime.threads import in_threads

MISSING = "photo_missing"
_BATCH = 32
_PROGRESS_STEPS = 20


def photo_features(data: bytes, embed: bool = False) -> dict[str, float]:
    """One photo's columns, as `with_photo_features` names them. A bad photo is an InputError."""
    view, size = open_photo(data)
    features = {MISSING: 0.0, **dict(zip(MEASURES, measure(view, size), strict=True))}
    if embed:
        features.update(zip(EMBEDDING, embed_photos([view])[0].tolist(), strict=True))
    return features


def with_photo_features(
    listings: Listings,
    source: PhotoSource,
    progress: Progress = silent,
    embed: bool | None = None,
) -> Listings:
    """The listings with extras of kind `photo`; a missing or unreadable photo is only flagged.

    `embed` adds the network's embedding: by default, wherever the network can be loaded. To
    price with a trained model, pass `has_embedding` of the columns that it learned from.
    """
    if "photo" not in listings.frame:
        raise InputError("No column names each listing's photo; choose one.", "--map photo=COLUMN")
    codes, names = listings.frame["photo"].factorize()
    with photo_readers(source, names.tolist()) as readers:
        if embed is None:
            embed = _network_loads(progress)
        elif embed:
            load_network()
        values = _read_all(readers, embed, progress)
    columns = [*MEASURES, *EMBEDDING] if embed else [*MEASURES]
    table = pd.DataFrame(values[codes], columns=columns)
    table.insert(0, MISSING, table[columns[0]].isna())
    progress(1.0, f"Read the photos of {(~table[MISSING]).sum():,} of {len(table):,} listings")
    rest = listings.without(*listings.extras_of("photo"), *table.columns)
    added: dict[str, Kind] = dict.fromkeys(table.columns, "photo")
    return replace(
        rest, frame=pd.concat([rest.frame, table], axis=1), extras={**rest.extras, **added}
    )


def _network_loads(progress: Progress) -> bool:
    if not can_embed():
        return False
    progress(0.0, "Loading the photo network")
    try:
        load_network()
    except InputError:
        progress(0.0, "The photo network could not be downloaded, so photos are only measured")
        return False
    return True


def _measured(read: ReadPhoto | None) -> tuple[Image.Image, list[float]] | None:
    if read is None:
        return None
    try:
        view, size = open_photo(read())
    except InputError:
        return None
    return view, measure(view, size)


def _batch_values(readers: list[ReadPhoto | None], embed: bool) -> np.ndarray:
    values = np.full((len(readers), len(MEASURES) + embed * len(EMBEDDING)), np.nan, np.float32)
    photos = {row: photo for row, photo in enumerate(map(_measured, readers)) if photo}
    if photos:
        views, measures = zip(*photos.values(), strict=True)
        values[list(photos)] = np.hstack([measures, embed_photos(views)]) if embed else measures
    return values


def _read_all(readers: list[ReadPhoto | None], embed: bool, progress: Progress) -> np.ndarray:
    """A row of values for each reader, then an empty row for listings that name no photo."""
    padded = [*readers, None]
    starts = range(0, len(padded), _BATCH)
    # Decoding releases the interpreter's lock; the network spreads over the cores by itself.
    run = map if embed else in_threads
    batches = run(lambda start: _batch_values(padded[start : start + _BATCH], embed), starts)
    done: list[np.ndarray] = []
    for batch in batches:
        if len(done) % max(len(starts) // _PROGRESS_STEPS, 1) == 0:
            progress(len(done) / len(starts), f"Reading {len(readers):,} photos")
        done.append(batch)
    return np.concatenate(done)
