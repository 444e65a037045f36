"""The dense table that trees read: a few informative columns in place of a huge sparse matrix."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.linear_model import Ridge
from sklearn.model_selection import GroupKFold, cross_val_predict
from sklearn.preprocessing import TargetEncoder

from mercari_core.features.sentiment import sentiment
from mercari_core.features.tiers import BrandTiers
from mercari_core.features.tokens import label_keys
from mercari_core.listings import Listings
from mercari_core.models.inputs.columns import CodedColumns, Columns
from mercari_core.models.inputs.steps import Step
from mercari_core.models.inputs.tfidf import Tfidf

ENCODING_FOLDS = 5
COMMON_WORDS = 40
TEXT_BLOCKS = ("title", "text")


class RichColumns(Step):
    """The columns, with the description's sentiment and the brand's price tier."""

    needs = (Columns,)

    def fit_transform(self, listings: Listings, *inputs: Any) -> pd.DataFrame:
        self.tiers = BrandTiers().fit(listings)
        return self.transform(listings, *inputs)

    def transform(self, listings: Listings, *inputs: Any) -> pd.DataFrame:
        moods = sentiment(listings.column("description")).add_prefix("sentiment ")
        return inputs[0].assign(**moods, **{"brand tier": self.tiers.transform(listings)})


class TreeTable(Step):
    """Numbers only: labels by code, frequency and mean target, and text by what its words fetch.

    Mean targets and text scores are cross-fitted, or trees would learn to trust a row's own price.
    """

    needs = (RichColumns, Tfidf)

    def fit_transform(self, listings: Listings, *inputs: Any) -> pd.DataFrame:
        table, blocks = inputs
        target, folds = listings.learning_target(), _encoding_folds(listings)
        self.coder = CodedColumns().fit_table(table)
        self.frequencies = {name: table[name].value_counts() for name in self.coder.labels}
        codes = self._codes(table)
        self.encoder = TargetEncoder(target_type="continuous", smooth=5.0, cv=folds)
        means = self.encoder.fit_transform(codes, target)
        self.ridges = [Ridge(alpha=2.0, tol=0.01).fit(block, target) for block in blocks]
        scores = [
            cross_val_predict(ridge, block, target, cv=folds)
            for ridge, block in zip(self.ridges, blocks, strict=True)
        ]
        return self._joined(table, blocks, codes, means, scores)

    def transform(self, listings: Listings, *inputs: Any) -> pd.DataFrame:
        table, blocks = inputs
        codes = self._codes(table)
        scores = [ridge.predict(block) for ridge, block in zip(self.ridges, blocks, strict=True)]
        return self._joined(table, blocks, codes, self.encoder.transform(codes), scores)

    def _codes(self, table: pd.DataFrame) -> pd.DataFrame:
        return pd.DataFrame(self.coder.code(table).codes)

    def _joined(
        self, table: pd.DataFrame, blocks: list, codes: pd.DataFrame, means: NDArray, scores: list
    ) -> pd.DataFrame:
        frequencies = {
            f"{name} frequency": table[name].map(counts).astype(float).fillna(1)
            for name, counts in self.frequencies.items()
        }
        numbers = table.select_dtypes("number")
        parts = [
            # AdaBoost takes no gaps; to a tree, a value below all others is as good.
            numbers.clip(-1e30, 1e30).fillna(-1e31),
            codes,
            pd.DataFrame(frequencies),
            pd.DataFrame(means, columns=codes.columns).add_suffix(" mean"),
            pd.DataFrame(dict(zip(TEXT_BLOCKS, scores, strict=True))).add_suffix(" score"),
            pd.DataFrame(blocks[0][:, :COMMON_WORDS].toarray()).add_prefix("title word "),
        ]
        return _numbered(pd.concat(parts, axis=1).astype("float32"))


class CatBoostTable(Step):
    """The tree table with the labels as they are, for CatBoost to encode its own way."""

    needs = (TreeTable, RichColumns)

    def transform(self, listings: Listings, *inputs: Any) -> pd.DataFrame:
        labels = inputs[1].select_dtypes("str").astype("category")
        return _numbered(pd.concat([inputs[0], labels], axis=1))


def _numbered(table: pd.DataFrame) -> pd.DataFrame:
    """Boosting libraries refuse many of the characters in people's column names."""
    return table.set_axis([f"x{place}" for place in range(table.shape[1])], axis=1)


def _encoding_folds(listings: Listings) -> list[tuple[NDArray, NDArray]]:
    """Folds that keep a title's rows together, so that no copy gives a row's price away."""
    titles = pd.factorize(label_keys(listings.column("title")))[0]
    groups = titles if titles.max() >= ENCODING_FOLDS else np.arange(len(titles))
    return list(GroupKFold(min(ENCODING_FOLDS, len(groups))).split(groups, groups=groups))
