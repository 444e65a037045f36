"""An order for training rows that does not depend on the order they came in."""

from weakref import WeakSet

import numpy as np
import pandas as pd

from mercari_core.listings import Listings

# Never learnt from, and a file without ids may be given its row numbers.
_NAMES = ("id", "user", "photo", "cost", "quantity")
_ordered: WeakSet[Listings] = WeakSet()


def in_content_order(listings: Listings) -> Listings:
    """The rows sorted by a hash of their cells.

    Sorting by the cells themselves would settle every tie between like titles for the cheapest.
    """
    if listings in _ordered:
        return listings
    hashes = [
        pd.util.hash_pandas_object(chunk.frame, index=False, categorize=False)
        for chunk in listings.without(*_NAMES).chunks()
    ]
    ordered = listings.take(np.argsort(np.concatenate(hashes), kind="stable"))
    _ordered.add(ordered)
    return ordered
