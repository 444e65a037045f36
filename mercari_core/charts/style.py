"""What every figure shares: colours, safe labels, money axes and plain traces."""

import html
import math
from collections.abc import Iterable
from typing import Any

import numpy as np
import plotly.graph_objects as go
from babel.numbers import format_compact_decimal

from mercari_core.money import currency_sign, money

# Okabe-Ito, which colour-blind readers can tell apart, with a blue that suits both themes.
SUBJECT, CONTRAST, BENCHMARK = "#2A86C7", "#D55E00", "#8C939D"
PALETTE = [SUBJECT, CONTRAST, "#009E73", "#CC79A7", "#E69F00", "#56B4E9", BENCHMARK]
DASHED = {"color": BENCHMARK, "dash": "dash", "width": 1.5}
RANGE_SHADE = {"fillcolor": SUBJECT, "opacity": 0.14, "line_width": 0}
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


def dots(x: Any, y: Any, colour: Any, size: Any = 9, **more: Any) -> go.Scatter:
    """A trace of markers."""
    return go.Scatter(x=x, y=y, mode="markers", marker={"color": colour, "size": size}, **more)


def line(x: Any, y: Any, colour: str, mode: str = "lines+markers", **more: Any) -> go.Scatter:
    """A trace of joined points."""
    return go.Scatter(x=x, y=y, mode=mode, line={"color": colour}, **more)


def hovering(texts: Iterable[str]) -> dict[str, Any]:
    """Arguments for a trace whose points show only these texts under the pointer."""
    return {"hovertext": list(texts), "hoverinfo": "text"}


def marked_at(x: float, text: str, look: dict[str, Any], **text_look: Any) -> dict[str, list]:
    """Layout for an upright line with its name on top, which `add_vline` is slow to make."""
    upright = {"type": "line", "x0": x, "x1": x, "yref": "paper", "y0": 0, "y1": 1, "line": look}
    on_top = {"x": x, "y": 1, "yref": "paper", "yanchor": "bottom", "showarrow": False}
    return {"shapes": [upright], "annotations": [{**on_top, "text": text, **text_look}]}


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
