"""What every figure shares: colours, safe labels and money axes."""

import html
import math

import numpy as np
import plotly.graph_objects as go

from mercari_core.money import money

# Okabe-Ito, which colour-blind readers can tell apart, with a blue that suits both themes.
SUBJECT, CONTRAST, BENCHMARK = "#2A86C7", "#D55E00", "#8C939D"
PALETTE = [SUBJECT, CONTRAST, "#009E73", "#CC79A7", "#E69F00", "#56B4E9", BENCHMARK]


def label(text: object, limit: int = 48) -> str:
    """People's text for a Plotly label, which would otherwise render it as HTML."""
    words = str(text)
    shown = words if len(words) <= limit else words[: limit - 1] + "…"
    return html.escape(shown, quote=False)


def log_money_ticks(low: float, high: float, currency: str | None) -> dict[str, list]:
    """Axis settings that show round amounts from `low` to `high` on values plotted as log1p."""
    decades = range(math.floor(math.log10(max(low, 1))), math.ceil(math.log10(max(high, 10))) + 1)
    steps = (1, 2, 5) if len(decades) <= 5 else (1,)
    amounts = [step * 10**decade for decade in decades for step in steps]
    return {
        "tickvals": np.log1p(np.array(amounts, dtype=float)).tolist(),
        "ticktext": [money(amount, currency) for amount in amounts],
    }


def new_figure(*traces: object, height: int = 340, **layout: object) -> go.Figure:
    """A figure with the shared margins and legend, left to the page's theme for the rest."""
    shared = {
        # Plotly's own template costs more to copy than most of these charts do to compute.
        "template": {},
        "height": height,
        "margin": {"l": 8, "r": 8, "t": 28, "b": 8},
        "colorway": PALETTE,
        "legend": {"orientation": "h", "yanchor": "bottom", "y": 1.02, "x": 0},
        "xaxis": {"automargin": True},
        "yaxis": {"automargin": True},
    }
    return go.Figure(list(traces), shared).update_layout(layout)
