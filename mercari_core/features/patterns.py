"""Which texts of a column match a regular expression."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray


def matches(texts: pd.Series, pattern: str) -> NDArray[np.bool_]:
    """Whether each text has a match, in any letter case. A missing one has none.

    pandas would first parse the pattern in Python, which takes longer than searching a form's rows.
    """
    codes, distinct = texts.array.factorize()
    found = pc.match_substring_regex(
        pa.array(distinct).cast(pa.large_string()), pattern, ignore_case=True
    )
    return np.append(found, False)[codes]
