"""Rows that stand for a whole file, whatever order it is in."""

from collections.abc import Sequence

import polars as pl

SAMPLE_ROWS = 5000
# Of each column, so that one that is seldom filled is seen too.
FILLED_CELLS = 200


def sample_of(parts: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """Distinct rows, picked and ordered by their content. A sample can be one of the parts."""
    rows = pl.concat(parts, how="vertical_relaxed")
    hashes = rows.hash_rows()
    order = hashes.arg_sort()
    order = order.filter(hashes.gather(order).is_first_distinct())
    if len(order) <= SAMPLE_ROWS:
        return rows[order]
    text = pl.all().cast(pl.String)
    filled = rows.select((text.str.len_bytes() > 0) & ~text.is_in(["-", "--"])).fill_null(False)
    early = pl.any_horizontal(pl.all() & (pl.all().cum_sum() <= FILLED_CELLS))
    kept = filled[order].select(early | (pl.int_range(pl.len()) < SAMPLE_ROWS)).to_series()
    return rows[order.filter(kept)]
