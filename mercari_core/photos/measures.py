"""One photo to a few numbers, and those numbers to advice in plain words."""

import io
from collections.abc import Mapping
from functools import cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from mercari_core.errors import InputError
from mercari_core.memory.budget import SERVER

MAX_PHOTO_BYTES = 60_000_000
MAX_PIXELS = 80_000_000
FORMATS = ("JPEG", "PNG", "WEBP", "HEIF", "AVIF", "GIF", "BMP", "TIFF")
SUFFIXES = ("jpg", "jpeg", "png", "webp", "heic", "heif", "avif", "gif", "bmp", "tif", "tiff")
MEASURES = (
    "photo_blur",
    "photo_edge_sharpness",
    *(f"photo_{kind}_{colour}" for kind in ("mean", "max") for colour in ("red", "green", "blue")),
    "photo_brightness",
    "photo_dullness",
    "photo_whiteness",
    "photo_width",
    "photo_height",
)

_VIEW_SIDE = 512  # About how large a listing shows its photo.
_BLUR_SIDE = 160  # Small enough that a thumbnail is not enlarged, which would blur it.
_BYTES_PER_PIXEL = 8  # Decoded, and once more as it is converted.
_NEAR_BLACK, _NEAR_WHITE = 25, 240
# Set by eye on the Gumtree photos, of which they flag the worst one in 3,000 and one in 100.
_BLURRY_UNDER, _DARK_UNDER, _SMALL_UNDER = 0.2, 55, 500


@cache
def _register_heic() -> None:
    from pi_heif import register_heif_opener

    register_heif_opener()


def open_photo(data: bytes) -> tuple[Image.Image, tuple[int, int]]:
    """An upright RGB copy at viewing size, and the upright width and height of the original."""
    if len(data) > MAX_PHOTO_BYTES:
        raise InputError(f"The photo is over {MAX_PHOTO_BYTES // 10**6} MB; save a smaller copy.")
    _register_heic()
    try:
        image: Image.Image = Image.open(io.BytesIO(data), formats=FORMATS)
        width, height = image.size
        if width * height > MAX_PIXELS:
            raise Image.DecompressionBombError
        # Only a JPEG can be decoded straight to a small size.
        with SERVER.claim(0 if image.format == "JPEG" else _BYTES_PER_PIXEL * width * height):
            image.thumbnail((_VIEW_SIDE, _VIEW_SIDE), Image.Resampling.BILINEAR)
        upright = ImageOps.exif_transpose(image)
        size = (width, height) if upright.size == image.size else (height, width)
        if upright.has_transparency_data:
            white = Image.new("RGBA", upright.size, "white")
            upright = Image.alpha_composite(white, upright.convert("RGBA"))
        return upright.convert("RGB"), size
    except Image.DecompressionBombError:
        raise InputError(
            f"The photo has over {MAX_PIXELS // 10**6} megapixels; save a smaller copy."
        ) from None
    except Exception as error:  # Decoders raise all manner of errors on damaged files.
        raise InputError("The photo cannot be read; use a JPEG, PNG, WebP or HEIC file.") from error


def _laplacian(grey: Image.Image) -> NDArray[np.float32]:
    padded = np.pad(np.asarray(grey, dtype=np.float32), 1, mode="edge")
    neighbours = padded[:-2, 1:-1] + padded[2:, 1:-1] + padded[1:-1, :-2] + padded[1:-1, 2:]
    return neighbours - 4 * padded[1:-1, 1:-1]


def measure(view: Image.Image, size: tuple[int, int]) -> list[float]:
    """The values of MEASURES for what `open_photo` returned. Colours run from 0 to 255.

    `photo_blur` is the variance of the Laplacian, so lower is blurrier. It is also low for a dark
    photo or a plain background, so advice rests on `photo_edge_sharpness`: the strongest edges
    against the photo's own contrast.
    """
    grey = view.convert("L")
    levels = np.arange(256)
    pixels = view.width * view.height
    colours = np.reshape(view.histogram(), (3, 256)) / pixels
    greys = np.array(grey.histogram()) / pixels
    darkest, lightest = np.searchsorted(greys.cumsum(), [0.002, 0.998])
    edges = np.abs(_laplacian(grey)).ravel()
    strong = int(0.998 * pixels)
    fixed = grey.resize((_BLUR_SIDE, _BLUR_SIDE), Image.Resampling.BILINEAR)
    values = [
        _laplacian(fixed).var(),
        np.partition(edges, strong)[strong] / max(lightest - darkest, 1),
        *(colours @ levels),
        *((colours > 0) * levels).max(axis=1),
        greys @ levels,
        greys[: _NEAR_BLACK + 1].sum(),
        greys[_NEAR_WHITE:].sum(),
        *size,
    ]
    return [float(value) for value in values]


def photo_advice(features: Mapping[str, float]) -> list[str]:
    """A sentence for each of blurry, dark and small that the photo is; none for a good photo."""
    advice = []
    if features["photo_edge_sharpness"] < _BLURRY_UNDER:
        advice.append("The photo looks blurry. Hold the camera still and tap the item to focus.")
    if features["photo_brightness"] < _DARK_UNDER:
        advice.append("The photo looks dark. Try daylight or a lighter background.")
    width, height = features["photo_width"], features["photo_height"]
    if max(width, height) < _SMALL_UNDER:
        advice.append(
            f"The photo is small ({width:.0f} × {height:.0f} pixels). "
            "Use the original, so that buyers can zoom in."
        )
    return advice
