"""Fit the first stage's networks, and get each one's output on the fold that it left out."""

from __future__ import annotations

import threading
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mercari_core.pricer.quick.learners import Learners
from mercari_core.pricer.quick.ridge import fit_ridge
from mercari_core.pricer.quick.sparse_net import NetOutput, SparseNet, mean_output
from mercari_core.pricer.quick.sparse_net_training import TrainingData, sparse_sums, train_net
from mercari_core.pricer.quick.training_rows import EngineSize
from mercari_core.runtime.threads import in_threads

RIDGE_PRIOR = 5.0
# A network is held twice while it is compressed, which is the peak of training's memory.
_compressing = threading.Lock()


@dataclass
class NetFitting:
    """The work of filling in one `Learners`, with a random stream for each network."""

    learners: Learners
    data: TrainingData
    folds: NDArray[np.intp]
    size: EngineSize
    streams: list[np.random.Generator]
    is_learnt: NDArray[np.bool_]

    def __post_init__(self) -> None:
        self._outputs = np.zeros((len(NetOutput._fields), len(self.folds)), dtype=np.float32)

    def fit_net(self, number: int) -> SparseNet:
        """Train one network, and note its output on the rows that it left out."""
        data = self.data
        is_left_out = self.folds == number
        fitted, rows = np.flatnonzero(~is_left_out & self.is_learnt), np.flatnonzero(is_left_out)
        # Bare titles join the second pass only; in both, they would cost whole listings accuracy.
        epochs = [fitted[fitted < data.whole_rows], fitted]
        weights, head = train_net(data, epochs, self.size.width, self.streams[number])
        sums = sparse_sums(data.matrix, rows, weights)
        self._outputs[:, rows] = mean_output([head], [sums], data.steps[rows], data.centres)
        with _compressing:
            net = SparseNet.compress(weights, head)
            del weights
        return net

    def finish(self, nets: list[SparseNet]) -> NetOutput:
        """Keep the networks, add any ridge, and return the output for the rows left out."""
        learners, data, folds = self.learners, self.data, self.folds
        learners.nets, output = nets, NetOutput(*self._outputs)
        if not self.size.with_ridge:
            return output
        whole, is_label = slice(data.whole_rows), learners.features.is_label()
        wanted = (data.target - output.condition_effect)[whole]
        matrix = data.matrix.whole()
        learners.ridge, by_fold = fit_ridge(matrix[whole], is_label, wanted, folds[whole])
        ridge_levels = (matrix @ by_fold.T)[np.arange(len(folds)), folds]
        gap = (ridge_levels - output.level)[whole]
        # Least squares, drawn towards ridge alone until enough rows say otherwise.
        share = (gap @ (wanted - output.level[whole]) + RIDGE_PRIOR) / (gap @ gap + RIDGE_PRIOR)
        learners.ridge_share = float(np.clip(share, 0, 1))
        return learners.blend(output, ridge_levels)


def fit_together(fittings: list[NetFitting]) -> list[NetOutput]:
    """Do them all in one pool of threads, so that no core waits for the last network of one."""
    jobs = [(each, number) for each in fittings for number in range(len(each.streams))]
    nets = iter(list(in_threads(lambda job: job[0].fit_net(job[1]), jobs)))
    return [each.finish([next(nets) for _ in each.streams]) for each in fittings]
