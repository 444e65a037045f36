"""Word clouds as images that suit both themes."""

import io
from importlib.metadata import distribution

import pandas as pd
import polars as pl

from mercari_core.charts.style import CONTRAST, SUBJECT
from mercari_core.features.words import UNSPACED_LETTER

CLOUD_WORDS = 40
_LEADING_WORDS = 5
# Words are placed on a small canvas, which is quick, and then drawn larger.
_CANVAS, _SCALE = (168, 150), 3


def font_for(words: list[str]) -> str:
    """A font file with these words' letters. The packages are located and never imported."""
    if pl.Series(words).str.contains(rf"{UNSPACED_LETTER}|\p{{Hangul}}").any():
        package = "noto-cjk-sans-jp-regular"
        file = "noto_cjk_sans_jp_regular/NotoSansCJKjp-Regular.otf"
    else:
        # The font for Chinese, Japanese and Korean lacks many letters of other scripts.
        package, file = "matplotlib", "matplotlib/mpl-data/fonts/ttf/DejaVuSans.ttf"
    return str(distribution(package).locate_file(file))


def cloud_png(weights: pd.Series) -> bytes:
    """Words sized by weight, on a clear background. They must come heaviest first."""
    from wordcloud import WordCloud

    top = weights.head(CLOUD_WORDS)
    leading = set(top.index[:_LEADING_WORDS])
    cloud = WordCloud(
        font_for(top.index.tolist()),
        *_CANVAS,
        scale=_SCALE,
        # Letters grow by more than the scale, and with less room they run into each other.
        margin=4,
        mode="RGBA",
        background_color=None,
        color_func=lambda word, **_: CONTRAST if word in leading else SUBJECT,
        prefer_horizontal=1,
        min_font_size=6,
        max_font_size=28 if len(top) < 10 or top.iloc[0] > 2 * top.iloc[9] else 18,
        font_step=2,
        relative_scaling=0.4,
        random_state=0,
    ).generate_from_frequencies(top.to_dict())
    png = io.BytesIO()
    cloud.to_image().save(png, "PNG", compress_level=1)
    return png.getvalue()
