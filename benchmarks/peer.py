"""The Kaggle winners' short recipe: the peer that the default model is measured against.

`python -m benchmarks.peer` scores it on the standard split.
"""

from __future__ import annotations

import json
import sys
import time

import joblib
import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from torch import nn

from mercari_core.data.reader import read_sales
from mercari_core.listings import Listings
from mercari_core.stats.metrics import error

# The batch size of each epoch. The winners' own schedule scores worse on few rows.
SMALL_SCHEDULE, WINNERS_SCHEDULE = (1024, 2048), (2048, 4096, 8192)
WINNERS_SCHEDULE_FROM_ROWS = 300_000
BINARISED = (True, False, True, False)


def _times(matrix: sparse.csr_matrix, dense: torch.Tensor) -> torch.Tensor:
    """Sparse times dense, by PyTorch's fastest kernel for it on a CPU."""
    return nn.functional.embedding_bag(
        torch.from_numpy(matrix.indices),
        dense,
        torch.from_numpy(matrix.indptr),
        mode="sum",
        per_sample_weights=torch.from_numpy(matrix.data),
        include_last_offset=True,
    )


class _Net:
    """ReLU layers of 192, 64, 64 and 1 on sparse input, initialised as Keras does."""

    def __init__(self, inputs: int, binarised: bool, seed: int) -> None:
        self.binarised = binarised
        self.random = torch.Generator().manual_seed(seed)
        self.first = nn.init.xavier_uniform_(torch.empty(inputs, 192), generator=self.random)
        self.bias = torch.zeros(192, requires_grad=True)
        layers = [nn.Linear(192, 64), nn.Linear(64, 64), nn.Linear(64, 1)]
        for layer in layers:
            nn.init.xavier_uniform_(layer.weight, generator=self.random)
            nn.init.zeros_(layer.bias)
        self.rest = nn.Sequential(*(step for layer in layers for step in (nn.ReLU(), layer)))

    def _input(self, rows: sparse.csr_matrix) -> sparse.csr_matrix:
        return rows.sign() if self.binarised else rows

    def fit(self, features: sparse.csr_matrix, target: torch.Tensor) -> _Net:
        torch.set_num_threads(1)
        torch.set_flush_denormal(True)  # Rare words' moments decay into slow denormal numbers.
        adam = torch.optim.Adam([self.first, self.bias, *self.rest.parameters()], 3e-3, fused=True)
        # Adam stays dense, but its gradient is allocated once and only a batch's rows are written.
        self.first.grad = torch.zeros_like(self.first)
        large = len(target) >= WINNERS_SCHEDULE_FROM_ROWS
        for size in WINNERS_SCHEDULE if large else SMALL_SCHEDULE:
            for rows in torch.randperm(len(target), generator=self.random).split(size):
                batch = self._input(features[rows.numpy()])
                hidden = _times(batch, self.first).requires_grad_()
                estimate = self.rest(hidden + self.bias).squeeze(1)
                nn.functional.mse_loss(estimate, target[rows]).backward()
                by_word = batch.T.tocsr()
                used = np.flatnonzero(np.diff(by_word.indptr))
                touched = torch.from_numpy(used)
                self.first.grad.index_copy_(0, touched, _times(by_word[used], hidden.grad))
                adam.step()
                self.first.grad.index_fill_(0, touched, 0)
                self.rest.zero_grad()
                self.bias.grad = None
        self.first.grad = None
        torch.set_flush_denormal(False)
        return self

    def predict(self, features: sparse.csr_matrix) -> NDArray[np.float32]:
        with torch.inference_mode():
            hidden = _times(self._input(features), self.first)
            return self.rest(hidden + self.bias).squeeze(1).numpy()


def _fields(listings: Listings) -> tuple[pd.Series, pd.Series]:
    title, brand, description, category = (
        listings.column(name).fillna("") for name in ("title", "brand", "description", "category")
    )
    name = title + " " + brand
    return name, description + " " + name + " " + category


class Peer:
    """Two TF-IDF fields, shipping and condition, into four nets whose answers are averaged."""

    def __init__(self, seed: int = 0) -> None:
        self.seed = seed

    def features(self, listings: Listings, fit: bool = False) -> sparse.csr_matrix:
        if fit:
            self.vectorisers_: list[TfidfVectorizer] = [
                TfidfVectorizer(
                    max_features=100_000, token_pattern=r"\w+", ngram_range=(1, n), dtype=np.float32
                )
                for n in (1, 2)
            ]
        blocks = [
            vectoriser.fit_transform(field) if fit else vectoriser.transform(field)
            for vectoriser, field in zip(self.vectorisers_, _fields(listings), strict=True)
        ]
        numbers = [listings.column(name).fillna(0) for name in ("shipping", "condition")]
        blocks.append(sparse.csr_matrix(np.column_stack(numbers)))
        return sparse.hstack(blocks, format="csr", dtype=np.float32)

    def fit(self, listings: Listings) -> Peer:
        features = self.features(listings, fit=True)
        log_price = listings.learning_target()
        self.mean_, self.sd_ = log_price.mean(), log_price.std()
        target = torch.from_numpy((log_price - self.mean_) / self.sd_).float()
        nets = [
            _Net(features.shape[1], binarised, self.seed * len(BINARISED) + number)
            for number, binarised in enumerate(BINARISED)
        ]
        # One net a core. Threads share the matrix, and PyTorch releases the interpreter's lock.
        threads = torch.get_num_threads()
        self.nets_ = joblib.Parallel(min(joblib.cpu_count(), len(nets)), backend="threading")(
            joblib.delayed(net.fit)(features, target) for net in nets
        )
        torch.set_num_threads(threads)
        return self

    def predict(self, listings: Listings) -> NDArray[np.float64]:
        features = self.features(listings)
        standardised = np.mean([net.predict(features) for net in self.nets_], axis=0)
        return listings.target.from_scale(standardised * self.sd_ + self.mean_)


def main(train_file: str, test_file: str | None = None) -> None:
    """Train on a file, then print as JSON when that ended and the error on a test file."""
    peer = Peer().fit(read_sales(train_file).listings)
    result = {"trained_at": time.time()}
    if test_file:
        test = read_sales(test_file).listings
        result["rmsle"] = error(test.frame["price"], peer.predict(test))
    print(json.dumps(result))


if __name__ == "__main__":
    main(*sys.argv[1:])
