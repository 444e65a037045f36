"""What condition and shipping do to log price: raw, and with other things equal."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from mercari_core.analysis.design import ESTIMATES, design_of
from mercari_core.analysis.joint_model import joint_sample
from mercari_core.analysis.view import View


@dataclass(frozen=True)
class Slopes:
    """The change in log price per step of a column, each as one row of ESTIMATES or none."""

    raw: pd.DataFrame
    like_for_like: pd.DataFrame
    held: list[str]  # What like for like holds equal.

    @classmethod
    def of(cls, view: View, term: str) -> Slopes:
        """Like for like is the joint model's own regression, so the two always agree."""
        nothing = pd.DataFrame(columns=ESTIMATES, dtype=float)
        if not (view.price > 0).any():
            return cls(nothing, nothing, [])
        sample = joint_sample(view)
        design = design_of(sample)
        if term not in design.labels:
            return cls(nothing, nothing, [])
        steps = np.nan_to_num(sample.column(term).to_numpy(np.float64))[:, None]
        others, tries = design.beside(term), len(design.names)
        held = others.names + ["date"] * (design.periods is not None)
        is_blank = (~sample.filled(term)).astype(np.int8)
        bare = replace(design, labels={}, numbers={}, blanks=[is_blank], periods=None)
        matched = others.estimates(steps, tries) if held else nothing
        return cls(bare.estimates(steps, tries), matched, held)
