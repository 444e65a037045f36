"""What every figure shares: colours, safe labels and money axes."""

import html
import math
from typing import Any

import numpy as np
import plotly.graph_objects as go
from babel.numbers import format_compact_decimal

from mercari_core.money import currency_sign, money

# Okabe-Ito, which colour-blind readers can tell apart, with a blue that suits both themes.
SUBJECT, CONTRAST, BENCHMARK = "#2A86C7", "#D55E00", "#8C939D"
PALETTE = [SUBJECT, CONTRAST, "#009E73", "#CC79A7", "#E69F00", "#56B4E9", BENCHMARK]
DASHED = {"color": BENCHMARK, "dash": "dash", "width": 1.5}
MOST_TICKS = 10
_STEPS = [(1, 2, 5), (1, 3), (1,)]


def label(text: object, limit: int = 48) -> str:
    """People's text for a Plotly label, which would otherwise render it as HTML."""
    words = str(text)
    shown = words if len(words) <= limit else words[: limit - 1] + "…"
    return html.escape(shown, quote=False)


def log_money_ticks(
    low: float, high: float, currency: str | None, most: int = MOST_TICKS
) -> dict[str, list]:
    """Axis settings that show round amounts from `low` to `high` on values plotted as log1p."""
    decades = range(math.floor(math.log10(max(low, 1))), math.ceil(math.log10(max(high, 10))) + 1)
    ladders = [[step * 10**decade for decade in decades for step in steps] for steps in _STEPS]
    ladders += [ladders[-1][::stride] for stride in range(2, len(decades) + 1)]
    amounts = next(each for each in ladders if sum(low <= at <= high for at in each) <= most)
    return {
        "tickvals": np.log1p(np.array(amounts, dtype=float)).tolist(),
        "ticktext": [_short_money(amount, currency) for amount in amounts],
    }


def _short_money(amount: int, currency: str | None) -> str:
    if amount < 10_000:
        return money(amount, currency)
    return currency_sign(currency) + format_compact_decimal(amount, locale="en_US")


def new_figure(*traces: object, height: int = 340, **layout: Any) -> go.Figure:
    """A figure with the shared margins and legend, left to the page's theme for the rest."""
    shared: dict[str, Any] = {
        # Plotly's own template costs more to copy than most of these charts do to compute.
        "template": {},
        "height": height,
        "margin": {"l": 8, "r": 8, "t": 28, "b": 8},
        "colorway": PALETTE,
        "legend": {"orientation": "h", "yanchor": "bottom", "y": 1.02, "x": 0},
        "xaxis": {"automargin": True},
        "yaxis": {"automargin": True},
    }
    # Merged here, as Plotly's `update_layout` takes longer than building the figure.
    for name, value in layout.items():
        shared[name] = {**shared[name], **value} if name in shared else value
    return go.Figure(traces, shared)
