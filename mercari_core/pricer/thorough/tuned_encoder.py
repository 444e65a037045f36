"""A fine-tuned encoder as plain data. PyTorch is loaded only when it is first asked for a price."""

from __future__ import annotations

import threading
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mercari_core.errors import InputError
from mercari_core.listings import Listings
from mercari_core.pricer.engine import Numbers
from mercari_core.pricer.thorough.devices import PROCESSOR, best_device
from mercari_core.pricer.thorough.encoder_text import facts_of, open_tokeniser, texts_of, tokenise

# Few enough that the texts of a batch are alike in length, even in a short inventory.
_BATCH_ROWS = {"cpu": 32, "cuda": 256, "mps": 128}

# Kept apart, so that a model is copied and pickled without them.
_opened: WeakKeyDictionary[TunedEncoder, tuple[Any, Any]] = WeakKeyDictionary()
# PyTorch spreads one batch over all the cores, and MPS takes one thread at a time.
_one_at_a_time = threading.Lock()


def terms_of(listings: Listings, usual_facts: NDArray[np.float32]) -> NDArray[np.float32]:
    """What the network's outputs are multiplied by. An unknown fact counts as the usual one."""
    facts = np.nan_to_num(facts_of(listings) - usual_facts)
    return np.column_stack([np.ones(len(facts), np.float32), facts])


@dataclass(repr=False, eq=False)
class TunedEncoder:
    """Everything that pricing needs, the tokeniser too, so that it works offline."""

    config: str
    tokeniser: str
    weights: dict[str, NDArray]
    head: dict[str, NDArray]
    reads_details: bool
    longest: int
    usual_facts: NDArray[np.float32]
    centre: float
    scale: float

    def estimates(self, listings: Listings) -> Numbers:
        """On the learning scale. Listings that differ only in their facts are read once."""
        codes, texts = pd.factorize(texts_of(listings, self.reads_details))
        with _one_at_a_time:
            try:
                output = self._read(texts)
            except RuntimeError:  # A GPU can run out of memory at any time.
                if best_device() == PROCESSOR:
                    raise
                _opened[self] = self._open(PROCESSOR)
                output = self._read(texts)
        terms = terms_of(listings, self.usual_facts)
        return self.centre + self.scale * (output[codes] * terms).sum(axis=1)

    def _read(self, texts: NDArray) -> Numbers:
        if self not in _opened:
            _opened[self] = self._open(best_device())
        network, tokeniser = _opened[self]
        batch_rows = _BATCH_ROWS[network.head.weight.device.type]
        return network.read(tokenise(tokeniser, texts, self.longest), batch_rows)

    def _open(self, device: str) -> tuple[Any, Any]:
        import torch

        from mercari_core.pricer.thorough.encoder_network import EncoderNetwork
        from mercari_core.pricer.thorough.pretrained import rebuild

        try:
            network = EncoderNetwork(rebuild(self.config, self.weights))
            network.head.load_state_dict({key: torch.tensor(w) for key, w in self.head.items()})
            tokeniser = open_tokeniser(self.tokeniser)
        except Exception as error:  # The tokeniser's library raises nothing more exact.
            raise InputError(
                "The model's encoder is damaged, or needs a newer release of transformers; "
                "upgrade that, or train the thorough model again.",
                "`mercari train --thorough`",
            ) from error
        return network.to(device).eval(), tokeniser
