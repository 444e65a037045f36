"""Word clouds as SVG, which is sharp at any size and reads in either theme."""

import html
import unicodedata
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

CLOUD_WORDS = 60
WIDTH, HEIGHT = 480, 250
_SMALLEST, _LARGEST = 13, 84
# The share of the canvas that the words' boxes can take and nearly all find a place.
_FILL = 0.72
_GAP, _STEP = 2.5, 4


def _ems(word: str) -> float:
    """About how wide a word is. The browser fits its own font's letters to that width."""

    def width(letter: str) -> float:
        if unicodedata.east_asian_width(letter) in "WF":
            return 1
        return 0.31 if letter in "fijlrt" else 0.8 if letter in "mwжмфшщыю" else 0.53

    return sum(map(width, word))


def _within(middle: float, reach: float) -> slice:
    """The places along one side that are nearer than `reach` to `middle`."""
    return slice(max(int((middle - reach) // _STEP) + 1, 0), -int(-(middle + reach) // _STEP))


def cloud_layout(words: Sequence[str], weights: NDArray) -> dict[int, tuple[float, ...]]:
    """The middle's x and y, the width and the size of each word that fits, by its position."""
    ems, relative = np.array(list(map(_ems, words))), (weights / weights.max()) ** 0.6
    for largest in range(_LARGEST, _SMALLEST, -1):
        sizes = np.maximum(largest * relative, _SMALLEST)
        if ((ems * sizes + 2 * _GAP) * sizes).sum() <= _FILL * WIDTH * HEIGHT:
            break
    sizes = np.minimum(sizes, 0.9 * WIDTH / ems)
    placed: dict[int, tuple[float, ...]] = {}
    x, y = np.ogrid[0:WIDTH:_STEP, 0:HEIGHT:_STEP]
    from_middle = np.hypot(x / WIDTH - 0.5, y / HEIGHT - 0.5)
    boxes = zip((ems * sizes).tolist(), sizes.tolist(), strict=True)
    for position, (width, size) in enumerate(boxes):
        costs = np.full(from_middle.shape, np.inf)
        inside = (
            _within(WIDTH / 2, (WIDTH - width) / 2),
            _within(HEIGHT / 2, HEIGHT / 2 - 0.6 * size),
        )
        costs[inside] = from_middle[inside]
        for other_x, other_y, other_width, other_size in placed.values():
            across = _within(other_x, (width + other_width) / 2 + 2 * _GAP)
            costs[across, _within(other_y, (size + other_size) / 2)] = np.inf
        column, row = divmod(int(costs.argmin()), y.size)
        if np.isfinite(costs[column, row]):
            placed[position] = (column * _STEP, row * _STEP, width, size)
    return placed


def cloud_svg(
    words: Sequence[str], weights: NDArray, colours: Sequence[str], tips: Sequence[str]
) -> tuple[str, list[str]]:
    """Words sized by weight, heaviest first, and those of them that found a place."""
    placed = cloud_layout(words, weights)
    texts = (
        f'<text x="{x:.0f}" y="{y + 0.28 * size:.0f}" font-size="{size:.1f}" '
        f'textLength="{width:.0f}" lengthAdjust="spacingAndGlyphs" fill="{colours[at]}">'
        f"{html.escape(words[at])}<title>{html.escape(tips[at])}</title></text>"
        for at, (x, y, width, size) in placed.items()
    )
    svg = (
        f'<svg viewBox="0 0 {WIDTH} {HEIGHT}" width="100%" text-anchor="middle" font-weight="600" '
        f'style="display: block; max-height: 26rem">{"".join(texts)}</svg>'
    )
    return svg, [words[at] for at in placed]
