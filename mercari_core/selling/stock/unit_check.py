"""Notice a file whose bare prices are in cents or another currency, before they are judged."""

from collections.abc import Callable
from dataclasses import replace

import pandas as pd

from mercari_core.data.options import Question
from mercari_core.data.reader import Inventory
from mercari_core.data.values.units import UNITS

# No seller is this far out on most of their items; yen, rupees and cents all are.
TIMES = 20
FEWEST_PRICES = 3


def advise_in_known_unit(
    chunk: Inventory, advise: Callable[[Inventory], pd.DataFrame]
) -> tuple[Inventory, pd.DataFrame]:
    """The chunk and its advice. Prices far above the model's are a question, and not compared."""
    advice = advise(chunk)
    if not chunk.unit_is_open or "flag" not in advice:
        return chunk, advice
    ratios = (chunk.listings.column("price") / advice["estimate"])[chunk.problems.isna()].dropna()
    if len(ratios) < FEWEST_PRICES or ratios.median() < TIMES:
        return chunk, advice
    times = float(f"{ratios.median():.1g}")
    text = (
        f"This file's prices are about {times:,.0f} times the model's, so they "
        "were not compared with them. Are they in cents, or in another currency?"
    )
    questions = [*chunk.questions, Question("unit", text, UNITS)]
    chunk = replace(chunk, listings=chunk.listings.without("price", "cost"), questions=questions)
    return chunk, advise(chunk)
