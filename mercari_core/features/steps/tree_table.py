"""The dense table that trees read: a few informative columns in place of a huge sparse matrix."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mercari_core.features.sentiment import sentiment
from mercari_core.features.steps.columns import CodedColumns, Columns
from mercari_core.features.steps.step import Step
from mercari_core.features.steps.tfidf import Tfidf
from mercari_core.features.tiers import BrandTiers
from mercari_core.features.tokens import label_keys
from mercari_core.listings import Listings

ENCODING_FOLDS = 5
COMMON_WORDS = 40


@dataclass(eq=False)
class RichColumns(Step):
    """The columns, with the description's sentiment and the brand's price tier."""

    needs = (Columns,)
    tiers: BrandTiers = field(init=False)

    def fit_transform(self, listings: Listings, *inputs: Any) -> pd.DataFrame:
        self.tiers = BrandTiers().fit(listings)
        return self.transform(listings, *inputs)

    def transform(self, listings: Listings, *inputs: Any) -> pd.DataFrame:
        moods = sentiment(listings.column("description")).add_prefix("sentiment ")
        return inputs[0].assign(**moods, **{"brand tier": self.tiers.transform(listings)})


@dataclass(eq=False)
class TreeTable(Step):
    """Numbers only: labels by code, frequency and mean target, and text by what its words fetch.

    Mean targets and text scores are cross-fitted, or trees would learn to trust a row's own price.
    """

    needs = (RichColumns, Tfidf)
    coder: CodedColumns = field(init=False)
    frequencies: dict[str, NDArray[np.float64]] = field(init=False)  # By each label's code.
    means: dict[str, NDArray[np.float64]] = field(init=False)  # Likewise.
    # The median of each number that was never missing, so that trees know nothing of a gap in it.
    usual: dict[str, float] = field(init=False)
    text_weights: list[NDArray[np.floating]] = field(init=False)
    text_intercepts: list[float] = field(init=False)

    def fit_transform(self, listings: Listings, *inputs: Any) -> pd.DataFrame:
        from sklearn.linear_model import Ridge
        from sklearn.model_selection import cross_val_predict
        from sklearn.preprocessing import TargetEncoder

        table, blocks = inputs
        target, folds = listings.learning_target(), _encoding_folds(listings)
        self.coder = CodedColumns().fit_table(table)
        self.usual = table.select_dtypes("number").dropna(axis=1).median().to_dict()
        codes = self._codes(table)
        self.frequencies = {
            name: np.append(1.0, np.bincount(codes[name])[1:]) for name in codes.columns
        }
        every_code = [np.arange(len(counts)) for counts in self.frequencies.values()]
        encoder = TargetEncoder(every_code, target_type="continuous", smooth=5.0, cv=folds)
        means = encoder.fit_transform(codes, target)
        self.means = dict(zip(codes.columns, encoder.encodings_, strict=True))
        ridges = [Ridge(alpha=2.0, tol=0.01).fit(block, target) for block in blocks]
        self.text_weights = [ridge.coef_ for ridge in ridges]
        self.text_intercepts = [float(ridge.intercept_) for ridge in ridges]
        scores = [
            cross_val_predict(ridge, block, target, cv=folds)
            for ridge, block in zip(ridges, blocks, strict=True)
        ]
        return self._joined(table, blocks, codes, means, scores)

    def transform(self, listings: Listings, *inputs: Any) -> pd.DataFrame:
        table, blocks = inputs
        codes = self._codes(table)
        ridges = zip(blocks, self.text_weights, self.text_intercepts, strict=True)
        scores = [block @ weights + intercept for block, weights, intercept in ridges]
        return self._joined(table, blocks, codes, _by_code(self.means, codes), scores)

    def _codes(self, table: pd.DataFrame) -> pd.DataFrame:
        return pd.DataFrame(self.coder.code(table).codes)

    def _joined(
        self, table: pd.DataFrame, blocks: list, codes: pd.DataFrame, means: NDArray, scores: list
    ) -> pd.DataFrame:
        numbers = table.select_dtypes("number")
        # AdaBoost takes no gaps; to a tree, a value below all others is as good.
        fills = [self.usual.get(name, -1e31) for name in numbers.columns]
        values = numbers.to_numpy(np.float64).clip(-1e30, 1e30)
        parts = [
            np.where(np.isnan(values), fills, values),
            codes,
            _by_code(self.frequencies, codes),
            means,
            *scores,
            blocks[0][:, :COMMON_WORDS].toarray(),
        ]
        return _numbered(pd.DataFrame(np.column_stack(parts).astype(np.float32)))


class CatBoostTable(Step):
    """The tree table with the labels as they are, for CatBoost to encode its own way."""

    needs = (TreeTable, RichColumns)

    def transform(self, listings: Listings, *inputs: Any) -> pd.DataFrame:
        labels = inputs[1].select_dtypes("str").astype("category")
        return _numbered(pd.concat([inputs[0], labels], axis=1))


def _by_code(values: dict[str, NDArray[np.float64]], codes: pd.DataFrame) -> NDArray[np.float64]:
    return np.column_stack([values[name][codes[name]] for name in codes.columns])


def _numbered(table: pd.DataFrame) -> pd.DataFrame:
    """Boosting libraries refuse many of the characters in people's column names."""
    return table.set_axis([f"x{place}" for place in range(table.shape[1])], axis=1)


def _encoding_folds(listings: Listings) -> list[tuple[NDArray, NDArray]]:
    """Folds that keep a title's rows together, so that no copy gives a row's price away."""
    from sklearn.model_selection import GroupKFold

    titles = pd.factorize(label_keys(listings.column("title")))[0]
    groups = titles if titles.max() >= ENCODING_FOLDS else np.arange(len(titles))
    return list(GroupKFold(min(ENCODING_FOLDS, len(groups))).split(groups, groups=groups))
