"""The sample enlarged to any size, for measuring time and memory and never accuracy.

`python -m benchmarks.enlarge OUT.parquet [--rows N]` writes it in Kaggle's layout.
"""

from pathlib import Path

import click
import numpy as np
import pandas as pd
import polars as pl
from numpy.typing import NDArray

from mercari_core.runtime.atomic import atomic_output
from mercari_core.runtime.paths import sample_path

FULL_SIZE = 1_482_535
# The share of words swapped with another listing's, which makes new titles and new word pairs.
SWAPPED = {"name": 0.3, "item_description": 0.15}
NO_DESCRIPTION = "No description yet"

Integers = NDArray[np.int64]


def heaps_exponent(words: Integers) -> float:
    """β in Heaps' law, vocabulary = K × words^β, fitted on the last nine tenths of a text."""
    first_seen = np.sort(np.unique(words, return_index=True)[1])
    lengths = np.geomspace(len(words) / 10, len(words), 20)
    return np.polyfit(np.log(lengths), np.log(np.searchsorted(first_seen, lengths)), 1)[0]


def _invented_words(count: int, random: np.random.Generator) -> pl.Series:
    letters = random.integers(ord("a"), ord("z") + 1, (count, 8), dtype=np.uint8)
    letters[:, -1] = ord(" ")
    return pl.Series(letters.view("S8").ravel()).cast(pl.String)


class _Text:
    """A column as pieces, each a word with the punctuation after it, and more rows like it.

    Rows must be sorted by category, so that nearby pieces are on the same subject.
    """

    def __init__(self, column: pl.Series, random: np.random.Generator) -> None:
        self.random = random
        rows = (column.replace(NO_DESCRIPTION, "").fill_null("") + " ").str.extract_all(
            r"\W*\w+\W*"
        )
        self.pieces = rows.filter(rows.list.len() > 0).explode()
        self.lengths = rows.list.len().to_numpy().astype(np.int64)
        self.starts = self.lengths.cumsum() - self.lengths
        words = self.pieces.str.extract(r"(\w+)").str.to_lowercase().rank("dense").to_numpy()
        self.is_rare = np.bincount(words)[words] == 1
        self.rare = np.flatnonzero(self.is_rare)
        self.sample_words, self.sample_vocabulary = len(words), int(words.max())
        self.exponent = heaps_exponent(words[self._positions(random.permutation(len(rows)))])
        self.words, self.vocabulary = self.sample_words, self.sample_vocabulary

    def _positions(self, rows: Integers) -> Integers:
        lengths = self.lengths[rows]
        shift = self.starts[rows] - (lengths.cumsum() - lengths)
        return np.repeat(shift, lengths) + np.arange(lengths.sum())

    def vary(self, rows: Integers, swapped_share: float) -> pl.Series:
        """New versions of these rows; null where a row has no words."""
        positions = self._positions(rows)
        lengths = self.lengths[rows]
        starts, worded = (lengths.cumsum() - lengths)[lengths > 0], lengths[lengths > 0]
        swapped = self.random.random(len(positions)) < swapped_share
        swapped[starts + self.random.integers(worded)] = True
        reach = self.sample_words // 100
        positions[swapped] += self.random.integers(-reach, reach, swapped.sum())
        positions %= self.sample_words
        self._renew_rare_words(positions)
        texts = (
            pl.DataFrame({"row": np.repeat(np.arange(len(rows)), lengths)})
            .with_columns(text=self.pieces.gather(positions))
            .group_by("row", maintain_order=True)
            .agg(pl.col("text").str.join("").str.strip_chars())
        )
        empty = pl.repeat(None, len(rows), dtype=pl.String, eager=True)
        return empty.scatter(texts["row"], texts["text"])

    def _renew_rare_words(self, positions: Integers) -> None:
        """Where a word seen once stood, put the new words that are due, then older rare ones."""
        self.words += len(positions)
        due = self.sample_vocabulary * (self.words / self.sample_words) ** self.exponent
        slots = self.random.permutation(np.flatnonzero(self.is_rare[positions]))
        count = min(round(due) - self.vocabulary, len(slots))
        new = len(self.pieces) + np.arange(count)
        self.pieces = pl.concat([self.pieces, _invented_words(count, self.random)], rechunk=True)
        self.vocabulary += count
        self.rare = np.concatenate([self.rare, new])
        positions[slots] = np.concatenate([new, self.random.choice(self.rare, len(slots) - count)])


def enlarge(rows: int = FULL_SIZE, seed: int = 0) -> pd.DataFrame:
    """`rows` listings in Kaggle's layout: the sample's own, then varied copies of them."""
    random = np.random.default_rng(seed)
    sample = pl.read_parquet(sample_path()).drop("__index_level_0__")
    by_category = sample.sort("category_name", maintain_order=True)
    texts = {name: _Text(by_category[name], random) for name in SWAPPED}
    parts = [sample.head(rows)]
    for done in range(len(sample), rows, len(sample)):
        chosen = random.permutation(len(sample))[: rows - done]
        copies = by_category[chosen]
        varied = {
            name: text.vary(chosen, SWAPPED[name]).fill_null(copies[name])
            for name, text in texts.items()
        }
        parts.append(copies.with_columns(**varied))
    return pl.concat(parts).with_columns(train_id=pl.int_range(rows)).to_pandas()


@click.command()
@click.argument("out", type=click.Path(path_type=Path))
@click.option("--rows", type=click.IntRange(1), default=FULL_SIZE, show_default=True)
def main(out: Path, rows: int) -> None:
    """Write the enlarged sample as parquet."""
    with atomic_output(out) as scratch:
        enlarge(rows).to_parquet(scratch, index=False)


if __name__ == "__main__":
    main()
