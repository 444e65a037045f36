"""Which texts of a column match a regular expression."""

import numpy as np
import pandas as pd
import polars as pl
from numpy.typing import NDArray

from mercari_core.features.words import as_arrow


def matches(texts: pd.Series, pattern: str) -> NDArray[np.bool_]:
    """Whether each text has a match, in any letter case. A missing one has none.

    pandas would compile the pattern anew, which takes longer than searching a form's rows.
    """
    codes, distinct = texts.array.factorize()
    found = pl.Series(as_arrow(distinct)).str.contains(f"(?i){pattern}")
    return np.append(found.to_numpy(), False)[codes]
