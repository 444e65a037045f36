"""A text encoder with a small head that turns what it read into a level."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from mercari_core.pricer.thorough.encoder_text import FACTS, TokenRows

# Softplus makes this a step of about a tenth of the prices' spread, which is where steps start.
_FIRST_STEP = -2.0


class EncoderNetwork(torch.nn.Module):
    """Gives each text a level, and the effect on that level of each of the FACTS.

    Condition never enters the text, and a step down in it can only lower the level.
    """

    def __init__(self, body: Any) -> None:
        super().__init__()
        self.body, self.head = body, torch.nn.Linear(body.config.hidden_size, 1 + FACTS)
        torch.nn.init.zeros_(self.head.weight)
        torch.nn.init.zeros_(self.head.bias)

    def forward(self, tokens: TokenRows, rows: NDArray[np.intp]) -> tuple[torch.Tensor, ...]:
        """The output, and the vector for each text from which it was made."""
        device, lengths = self.head.weight.device, tokens.lengths[rows]
        ids = torch.from_numpy(tokens.ids[rows, : lengths.max()]).to(device, torch.long)
        mask = torch.from_numpy(np.arange(lengths.max()) < lengths[:, None]).to(device, torch.long)
        states = self.body(input_ids=ids, attention_mask=mask).last_hidden_state
        with torch.autocast(device.type, enabled=False):  # Half precision would round the prices.
            pooled = (states.float() * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)
            output = self.head(pooled)
        steps = -torch.nn.functional.softplus(output[:, 2:] + _FIRST_STEP)
        return torch.cat([output[:, :2], steps], dim=1), pooled

    @torch.inference_mode()
    def read(self, tokens: TokenRows, batch_rows: int) -> NDArray[np.float64]:
        """The output for every text."""
        output = np.empty((len(tokens.ids), 1 + FACTS))
        for rows in tokens.batches(np.arange(len(output)), batch_rows):
            output[rows] = self(tokens, rows)[0].cpu().numpy()
        return output
