"""The five neural architectures. All train by the loop in `torch_regressor`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from scipy import sparse
from torch import Tensor, nn

from mercari_core.features.steps.columns import Coded
from mercari_core.models.inputs.sequences import FIRST_WORD, PADDING, Sequenced
from mercari_core.models.learners.torch_regressor import TorchRegressor

ACTIVATIONS = {"relu": nn.ReLU, "prelu": nn.PReLU, "gelu": nn.GELU, "tanh": nn.Tanh}
# PyTorch starts embeddings at 1, which is noise that a few thousand rows cannot train away.
EMBEDDING_SPREAD = 0.05

Batch = dict[str, Tensor]


def _dense(widths: Sequence[int], activation: str, dropout: float = 0.0) -> nn.Sequential:
    """Hidden layers of these widths, the first being the input's, and then the estimate."""
    layers = nn.Sequential()
    for before, after in pairwise(widths):
        layers.extend([nn.Linear(before, after), ACTIVATIONS[activation](), nn.Dropout(dropout)])
    return layers.append(nn.Linear(widths[-1], 1))


def _embedding(levels: int, width: int) -> nn.Embedding:
    table = torch.randn(levels, width) * EMBEDDING_SPREAD
    return nn.Embedding.from_pretrained(table, freeze=False)


def _word_embedding(inputs: Sequenced, width: int, vectors: pd.DataFrame | None) -> nn.Embedding:
    """Words start from their pretrained vectors, at those vectors' width, or else at random."""
    levels = len(inputs.vocabulary) + FIRST_WORD
    if vectors is None:
        return _embedding(levels, width)
    embedding = _embedding(levels, vectors.shape[1])
    places = vectors.index.get_indexer(inputs.vocabulary)
    known = np.flatnonzero(places >= 0)
    values = vectors.to_numpy()
    scaled = values[places[known]] * (2 * EMBEDDING_SPREAD / max(values.std(), 1e-6))
    embedding.weight.data[known + FIRST_WORD] = torch.as_tensor(scaled, dtype=torch.float32)
    return embedding


def _average(states: Tensor, words: Tensor) -> Tensor:
    """Each row's mean state over its real words. The last state would mostly recall padding."""
    is_word = (words != PADDING).unsqueeze(-1)
    return (states * is_word).sum(1) / is_word.sum(1).clamp(min=1)


class LabelEmbeddings(nn.Module):
    """An embedding a label column, of the width given or else of min(50, levels / 2)."""

    def __init__(self, levels: Mapping[str, int], widths: Mapping[str, int] | None = None) -> None:
        super().__init__()
        self.names = list(levels)
        self.tables = nn.ModuleList(
            _embedding(count, (widths or {}).get(name, min(50, (count + 1) // 2)))
            for name, count in levels.items()
        )
        self.width = sum(table.embedding_dim for table in self.tables)

    def forward(self, batch: Batch) -> list[Tensor]:
        pairs = zip(self.names, self.tables, strict=True)
        return [table(batch[f"label {name}"]) for name, table in pairs]


class Mlp(TorchRegressor):
    """The Kaggle winners' kind of net, straight on the sparse matrix."""

    def build_layers(self, inputs: sparse.csr_matrix, **shape: Any) -> None:
        units, activation = shape["units"], shape["activation"]
        # A weighted sum of rows is the sparse product, without a dense copy of the input.
        weights = torch.randn(inputs.shape[1], units) * 0.01
        self.first = nn.EmbeddingBag.from_pretrained(weights, freeze=False, mode="sum")
        self.bias = nn.Parameter(torch.zeros(units))
        self.rest = nn.Sequential(
            ACTIVATIONS[activation](), _dense([units, 64, 64, 32], activation)
        )

    def batch(self, inputs: sparse.csr_matrix, rows: NDArray[np.intp]) -> dict[str, NDArray]:
        part = inputs[rows]
        return {"columns": part.indices, "starts": part.indptr[:-1], "values": part.data}

    def forward(self, batch: Batch) -> Tensor:
        return self.rest(self.first(batch["columns"], batch["starts"], batch["values"]) + self.bias)


class TabularNet(TorchRegressor):
    """Embedded labels and scaled numbers into two dense layers."""

    def build_layers(self, inputs: Any, **shape: Any) -> None:
        self.labels = LabelEmbeddings(inputs.levels)
        widths = [self.labels.width + inputs.numbers.shape[1], shape["units"], shape["units"] // 2]
        self.head = _dense(widths, shape["activation"], shape["dropout"])

    def batch(self, inputs: Coded, rows: NDArray[np.intp]) -> dict[str, NDArray]:
        labels = {f"label {name}": codes[rows] for name, codes in inputs.codes.items()}
        words = inputs.words if isinstance(inputs, Sequenced) else {}
        return (
            labels
            | {name: ids[rows] for name, ids in words.items()}
            | {"numbers": inputs.numbers[rows]}
        )

    def forward(self, batch: Batch) -> Tensor:
        return self.head(torch.cat([*self.labels(batch), batch["numbers"]], 1))


class Gru(TabularNet):
    """A GRU for each of title, description and category, joined with labels and numbers."""

    def build_layers(self, inputs: Sequenced, **shape: Any) -> None:
        self.embeddings, self.grus = nn.ModuleDict(), nn.ModuleDict()
        for field, width, units in (("title", 20, 8), ("description", 60, 16), ("category", 20, 8)):
            self.embeddings[field] = words = _word_embedding(inputs, width, shape.get("vectors"))
            self.grus[field] = nn.GRU(words.embedding_dim, units, batch_first=True)
        levels = _without(inputs.levels, "top category", "subcategory")
        self.labels = LabelEmbeddings(levels, {"brand": 10, "category": 10, "condition": 5})
        read = sum(gru.hidden_size for gru in self.grus.values())
        widths = [read + self.labels.width + inputs.numbers.shape[1], shape["units"], 64, 32]
        self.head = _dense(widths, shape["activation"], shape["dropout"])

    def forward(self, batch: Batch) -> Tensor:
        texts = [
            _average(gru(self.embeddings[field](batch[field]))[0], batch[field])
            for field, gru in self.grus.items()
        ]
        return self.head(torch.cat([*texts, *self.labels(batch), batch["numbers"]], 1))


class Lstm(TabularNet):
    """One LSTM over title and description. The brand is known by its tier alone."""

    def build_layers(self, inputs: Sequenced, **shape: Any) -> None:
        self.words = _word_embedding(inputs, 50, shape.get("vectors"))
        self.lstm = nn.LSTM(self.words.embedding_dim, shape["units"], batch_first=True)
        self.labels = LabelEmbeddings(_without(inputs.levels, "brand"))
        self.numbers = nn.Sequential(
            nn.Linear(inputs.numbers.shape[1], 16), ACTIVATIONS[shape["activation"]]()
        )
        widths = [shape["units"] + self.labels.width + 16, 128, 64]
        self.head = _dense(widths, shape["activation"], shape["dropout"])

    def forward(self, batch: Batch) -> Tensor:
        text = _average(self.lstm(self.words(batch["text"]))[0], batch["text"])
        return self.head(torch.cat([text, *self.labels(batch), self.numbers(batch["numbers"])], 1))


class Attention(TabularNet):
    """Brand and category each weigh the words of title and description by what matters to them."""

    def build_layers(self, inputs: Sequenced, **shape: Any) -> None:
        self.words = _word_embedding(inputs, 32, shape.get("vectors"))
        width = self.words.embedding_dim
        # Early words are the title's, which say more than the description's.
        self.position_bias = nn.Parameter(torch.zeros(inputs.words["text"].shape[1]))
        context = [name for name in ("brand", "category") if name in inputs.levels]
        self.context = LabelEmbeddings(
            {name: inputs.levels[name] for name in context}, dict.fromkeys(context, width)
        )
        # A query of its own, so that data with neither brand nor category still attends.
        self.own_query = nn.Parameter(torch.zeros(1, width))
        self.labels = LabelEmbeddings(_without(inputs.levels, *context))
        joined = 2 * width + self.context.width + self.labels.width + inputs.numbers.shape[1]
        widths = [joined, shape["units"], shape["units"] // 2]
        self.head = nn.Sequential(
            nn.BatchNorm1d(joined), _dense(widths, shape["activation"], shape["dropout"])
        )

    def forward(self, batch: Batch) -> Tensor:
        text, context = batch["text"], self.context(batch)
        words = self.words(text)
        queries = torch.stack([self.own_query.expand(len(text), -1), *context], 1)
        bias = self.position_bias.masked_fill(text == PADDING, -1e4).unsqueeze(1)
        attended = (queries @ words.transpose(1, 2) + bias).softmax(-1) @ words
        pooled = [attended.mean(1), _average(words, text)]
        return self.head(torch.cat([*pooled, *context, *self.labels(batch), batch["numbers"]], 1))


def _without(levels: Mapping[str, int], *names: str) -> dict[str, int]:
    return {name: count for name, count in levels.items() if name not in names}
