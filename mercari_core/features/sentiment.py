"""How warmly a text is worded, by VADER (Hutto and Gilbert, 2014). It knows English only."""

from functools import cache
from typing import Any

import numpy as np
import pandas as pd

SCORES = ["pos", "neg", "neu", "compound"]
# VADER's time grows with the square of a text's length. Mercari's descriptions stop here too.
SCORED_CHARACTERS = 1000


@cache
def _analyser() -> Any:
    from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

    return SentimentIntensityAnalyzer()


def sentiment(texts: pd.Series) -> pd.DataFrame:
    """Each text's positive, negative and neutral shares, and its compound score from -1 to 1.

    A missing text scores 0 on all four, as VADER scores an empty one.
    """
    codes, distinct = texts.astype("str").fillna("").str.slice(0, SCORED_CHARACTERS).factorize()
    scored = map(_analyser().polarity_scores, distinct)
    values = np.array([[scores[name] for name in SCORES] for scores in scored], dtype=np.float32)
    return pd.DataFrame(values.reshape(-1, len(SCORES))[codes], texts.index, SCORES)
