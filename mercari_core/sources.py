"""Read the sales that a command, a server or a program names, with their photos measured."""

from dataclasses import replace

from mercari_core.data.files.tables import Source
from mercari_core.data.options import ReadOptions
from mercari_core.data.reader import Reading, read_sales
from mercari_core.data.sample import read_sample
from mercari_core.runtime.progress import Progress, silent


def read_source(
    source: Source | None, options: ReadOptions, progress: Progress = silent
) -> Reading:
    """Read a file or a frame, or without one the sample."""
    reading = read_sample(options) if source is None else read_sales(source, options)
    if options.photos is None:
        return reading
    from mercari_core.photos.photo_columns import with_photo_features

    listings = with_photo_features(reading.listings, options.photos, progress)
    return replace(reading, listings=listings)
