"""A listing's labels and numbers, as they are and encoded for linear models and nets."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mercari_core.features.extras import ExtraFeatures
from mercari_core.features.steps.step import Needs, Step
from mercari_core.listings import BUNDLE, OFFER, Listings

MISSING = "(missing)"
# A label seen once shares the code of unseen ones, so that models learn what to do with those.
FEWEST_ROWS = 2
MOST_DEVIATIONS = 4


@dataclass(eq=False)
class Columns(Step):
    """Everything but the words: `str` columns of labels and float columns of numbers."""

    extras: ExtraFeatures = field(init=False)
    texts: list[str] = field(init=False)
    names: list[str] = field(init=False)

    def fit_transform(self, listings: Listings, *inputs: Any) -> pd.DataFrame:
        self.extras = ExtraFeatures().fit(listings.without(BUNDLE, OFFER))
        self.texts = ["title", "description", *listings.extras_of("text")]
        table = self._all(listings)
        # Title length stays even if constant, so that there is always a column.
        self.names = [
            name
            for name in table
            if table[name].nunique(dropna=False) > 1 or name == "title length"
        ]
        return table[self.names]

    def transform(self, listings: Listings, *inputs: Any) -> pd.DataFrame:
        return self._all(listings)[self.names]

    def _all(self, listings: Listings) -> pd.DataFrame:
        condition = listings.column("condition")
        table = pd.DataFrame(
            {
                "brand": listings.column("brand").str.lower(),
                "top category": listings.category_path(1).astype("str"),
                "subcategory": listings.category_path(2).astype("str"),
                "category": listings.column("category"),
                "condition": condition.astype("str"),
                "condition grade": condition,
                "shipping": listings.column("shipping"),
            }
            | {
                f"{name} length": listings.column(name).astype("str").str.len().fillna(0)
                for name in self.texts
            }
        )
        extras = self.extras.transform(listings)
        table = table.join(extras.rename(columns={name: f"{name} (extra)" for name in table}))
        return table.fillna(dict.fromkeys(table.select_dtypes("str"), MISSING))


@dataclass(frozen=True)
class Coded:
    """Labels as codes, where 0 is rare or unseen, and numbers with mean 0 and no gaps."""

    codes: dict[str, NDArray[np.int64]]
    levels: dict[str, int]
    numbers: NDArray[np.float32]

    @property
    def shape(self) -> tuple[int, ...]:
        """Rows first, as a matrix has them."""
        return self.numbers.shape


@dataclass(eq=False)
class CodedColumns(Step):
    """The columns as codes and scaled numbers."""

    needs: ClassVar[Needs] = (Columns,)
    labels: dict[str, list[str]] = field(init=False)
    centres: NDArray[np.float64] = field(init=False)
    spreads: NDArray[np.float64] = field(init=False)
    with_gaps: list[str] = field(init=False)

    def fit_transform(self, listings: Listings, *inputs: Any) -> Coded:
        return self.fit_table(inputs[0]).code(inputs[0])

    def transform(self, listings: Listings, *inputs: Any) -> Coded:
        return self.code(inputs[0])

    def fit_table(self, table: pd.DataFrame) -> "CodedColumns":
        """Learn the labels, commonest first, and each number's scale."""
        counts = {name: table[name].value_counts() for name in table.select_dtypes("str")}
        self.labels = {name: n.index[n >= FEWEST_ROWS].tolist() for name, n in counts.items()}
        numbers = _compressed(table)
        self.centres = numbers.mean().fillna(0).to_numpy()
        self.spreads = numbers.std().fillna(1).clip(lower=1e-6).to_numpy()
        self.with_gaps = numbers.columns[numbers.isna().any()].tolist()
        return self

    def code(self, table: pd.DataFrame) -> Coded:
        """Encode a table with the columns of the fitted one."""
        numbers = _compressed(table)
        scaled = ((numbers - self.centres) / self.spreads).clip(-MOST_DEVIATIONS, MOST_DEVIATIONS)
        return Coded(
            codes={
                name: pd.Index(known, dtype="str").get_indexer(table[name]) + 1
                for name, known in self.labels.items()
            },
            levels={name: len(known) + 1 for name, known in self.labels.items()},
            numbers=np.hstack([scaled.fillna(0), numbers[self.with_gaps].isna()], dtype=np.float32),
        )


def _compressed(table: pd.DataFrame) -> pd.DataFrame:
    """Numbers on a log-like scale, so that a count of a million does not drown the others."""
    return np.arcsinh(table.select_dtypes("number").astype("float64"))
