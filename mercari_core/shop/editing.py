"""Apply the seller's corrections to imported rows."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

import polars as pl

from mercari_core.shop.changes import Edits


def edited(
    rows: pl.DataFrame,
    edits: Iterable[tuple[int, Edits]],
    fields: Mapping[str, Any],
    aliases: Mapping[str, str],
    until_reimport: tuple[str, ...] = (),
) -> pl.DataFrame:
    """Rows with their corrections, without the removed ones.

    A correction to a field in `until_reimport` lasts until a file states the row again. `edited
    NAME` holds the number of the change that corrected a field.
    """
    latest: dict[str, dict[str, tuple[Any, int]]] = defaultdict(dict)
    for number, changed in edits:
        for key, values in changed.items():
            for name, value in values.items():
                latest[name][aliases.get(key, key)] = value, number
    rows = rows.with_columns(
        *(pl.lit(None, dtype).alias(name) for name, dtype in fields.items() if name not in rows),
        *(pl.lit(None, pl.Int64).alias(f"edited {name}") for name in until_reimport),
    )
    for name, by_key in latest.items():
        new, numbers = zip(*by_key.values(), strict=True)
        table = pl.DataFrame(
            [pl.Series("key", list(by_key)), pl.Series("new", new, fields[name])]
        ).with_columns(number=pl.Series(numbers, dtype=pl.Int64))
        joined = rows.join(table, on="key", how="left", maintain_order="left")
        applies = pl.col("number") > (pl.col("last") if name in until_reimport else 0)
        rows = joined.with_columns(
            pl.when(applies).then("new").otherwise(name).alias(name),
            pl.when(applies).then("number").alias(f"edited {name}"),
        )[rows.columns]
    return rows.filter(~pl.col("removed").fill_null(False)).drop("removed")
