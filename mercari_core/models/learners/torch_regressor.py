"""The one PyTorch loop: early stopping, a lower rate on a plateau, and the best epoch restored."""

from __future__ import annotations

import math
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from mercari_core.models.entry import OnLoss
from mercari_core.pricer.thorough.devices import PROCESSOR, best_device
from mercari_core.stats.splits import Split

MOST_EPOCHS, PATIENCE, RATE_CUT = 30, 2, 0.3
# An epoch of a small table is a few noisy steps, so its patience is counted in steps instead.
PATIENCE_STEPS = 50
BATCHES_AN_EPOCH, SMALLEST_BATCH, LARGEST_BATCH = 64, 32, 2048
# Below this, batches are too small for more threads to pay, and one gives the same result anywhere.
ROWS_FOR_THREADS = 100_000

# PyTorch's generator is global, so nets that trained in two threads at once would not be seeded.
_one_at_a_time = threading.Lock()


class TorchRegressor(nn.Module, ABC):
    """A regressor. A subclass builds its layers, cuts a batch and defines `forward`."""

    def __init__(self, random_state: int, learning_rate: float, **shape: Any) -> None:
        super().__init__()
        self.seed, self.learning_rate, self.shape = random_state, learning_rate, shape

    @abstractmethod
    def build_layers(self, inputs: Any, **shape: Any) -> None:
        """Create the layers for inputs like these."""

    @abstractmethod
    def batch(self, inputs: Any, rows: NDArray[np.intp]) -> dict[str, NDArray]:
        """What `forward` reads for these rows."""

    def fit(self, inputs: Any, target: NDArray, split: Split, on_loss: OnLoss) -> TorchRegressor:
        """Learn a standardised target from `split.train`, watching `split.test`."""
        self.centre, self.spread = float(target.mean()), max(float(target.std()), 1e-6)
        # The nets' sparse layers and seeding are not known to work on Apple's GPU.
        self.device = torch.device("cuda" if best_device() == "cuda" else PROCESSOR)
        self.many_rows = len(target) >= ROWS_FOR_THREADS
        gpus = [torch.cuda.current_device()] if self.device.type == "cuda" else []
        with self._threads(), torch.random.fork_rng(gpus):
            torch.manual_seed(self.seed)
            self.build_layers(inputs, **self.shape)
            self.to(self.device)
            self._run_epochs(inputs, target, split, on_loss)
        return self

    def predict(self, inputs: Any) -> NDArray[np.float64]:
        """Estimates on the learning scale."""
        with self._threads():
            return self._estimates(inputs, np.arange(inputs.shape[0]))

    def _run_epochs(self, inputs: Any, target: NDArray, split: Split, on_loss: OnLoss) -> None:
        optimiser = torch.optim.Adam(self.parameters(), self.learning_rate, fused=True)
        size = np.clip(len(split.train) // BATCHES_AN_EPOCH, SMALLEST_BATCH, LARGEST_BATCH)
        batches = math.ceil(len(split.train) / size)
        patience = max(PATIENCE, PATIENCE_STEPS // batches)
        plateau = torch.optim.lr_scheduler.ReduceLROnPlateau(
            optimiser, factor=RATE_CUT, patience=patience // 2 - 1, threshold=1e-3
        )
        standard = ((target - self.centre) / self.spread).astype(np.float32)
        shuffler = np.random.default_rng(self.seed)
        best_error, best_epoch, best_weights = math.inf, 0, self._weights()
        for epoch in range(1, MOST_EPOCHS + 1):
            self.train()
            squares = 0.0
            for rows in np.array_split(shuffler.permutation(split.train), batches):
                wanted = torch.as_tensor(standard[rows], device=self.device)
                loss = nn.functional.mse_loss(self._outputs(inputs, rows), wanted)
                optimiser.zero_grad()
                loss.backward()
                optimiser.step()
                squares += loss.detach() * len(rows)
            misses = self._estimates(inputs, split.test) - target[split.test]
            error = float(np.sqrt(np.mean(misses**2)))
            on_loss(epoch, math.sqrt(float(squares) / len(split.train)) * self.spread, error)
            plateau.step(error)
            if error < best_error:
                best_error, best_epoch, best_weights = error, epoch, self._weights()
            elif epoch - best_epoch >= patience:
                break
        optimiser.zero_grad()
        self.load_state_dict(best_weights)

    def _weights(self) -> dict[str, torch.Tensor]:
        return {name: values.clone() for name, values in self.state_dict().items()}

    def _outputs(self, inputs: Any, rows: NDArray[np.intp]) -> torch.Tensor:
        arrays = self.batch(inputs, rows).items()
        return self({name: torch.as_tensor(a, device=self.device) for name, a in arrays})[:, 0]

    def _estimates(self, inputs: Any, rows: NDArray[np.intp]) -> NDArray[np.float64]:
        self.eval()
        with torch.no_grad():
            chunks = np.array_split(rows, math.ceil(len(rows) / 512))
            outputs = torch.cat([self._outputs(inputs, chunk) for chunk in chunks])
        return outputs.cpu().numpy().astype(np.float64) * self.spread + self.centre

    @contextmanager
    def _threads(self) -> Iterator[None]:
        with _one_at_a_time:
            before = torch.get_num_threads()
            torch.set_num_threads(before if self.many_rows else 1)
            try:
                yield
            finally:
                torch.set_num_threads(before)
