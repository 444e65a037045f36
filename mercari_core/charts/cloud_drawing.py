"""Word clouds as SVG, which is sharp at any size and reads in either theme."""

import html
import unicodedata
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

CLOUD_WORDS = 60
WIDTH, HEIGHT = 480, 250
_SMALLEST, _LARGEST = 13, 84
# The share of the canvas that the words' boxes can take and nearly all find a place.
_FILL = 0.72
_GAP, _STEP, _SHRINK = 2.5, 4, 0.8
_X, _Y = np.ogrid[0:WIDTH:_STEP, 0:HEIGHT:_STEP]
_FROM_MIDDLE = np.hypot(_X / WIDTH - 0.5, _Y / HEIGHT - 0.5)
Box = tuple[float, float, float, float]  # The middle's x and y, the width and the font size.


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


def _free_place(width: float, size: float, placed: Iterable[Box]) -> Box | None:
    """The box of this width and size that is nearest the middle and overlaps no other."""
    costs = np.full_like(_FROM_MIDDLE, np.inf)
    inside = _within(WIDTH / 2, (WIDTH - width) / 2), _within(HEIGHT / 2, HEIGHT / 2 - 0.6 * size)
    costs[inside] = _FROM_MIDDLE[inside]
    for x, y, other_width, other_size in placed:
        across = _within(x, (width + other_width) / 2 + 2 * _GAP)
        costs[across, _within(y, (size + other_size) / 2)] = np.inf
    column, row = divmod(int(costs.argmin()), _Y.size)
    return (column * _STEP, row * _STEP, width, size) if np.isfinite(costs[column, row]) else None


def cloud_layout(words: Sequence[str], weights: NDArray) -> dict[int, Box]:
    """The box of each word that fits, by its position. One that finds no room shrinks first."""
    ems, relative = np.array(list(map(_ems, words))), (weights / weights.max()) ** 0.6
    for largest in range(_LARGEST, _SMALLEST, -1):
        sizes = np.maximum(largest * relative, _SMALLEST)
        if ((ems * sizes + 2 * _GAP) * sizes).sum() <= _FILL * WIDTH * HEIGHT:
            break
    placed: dict[int, Box] = {}
    for position, size in enumerate(np.minimum(sizes, 0.9 * WIDTH / ems).tolist()):
        while not (box := _free_place(ems[position] * size, size, placed.values())):
            if (size := size * _SHRINK) < _SMALLEST:
                break
        if box:
            placed[position] = box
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
