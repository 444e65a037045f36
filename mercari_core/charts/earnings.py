"""What a seller earned, by month or by group."""

import pandas as pd
import plotly.graph_objects as go

from mercari_core.charts.style import SUBJECT, label, new_figure
from mercari_core.money import currency_sign, exact_money
from mercari_core.shop.earnings import NO_DATE, NO_ITEM
from mercari_core.shop.labels import UNKNOWN

MOST_BARS = 12


def earnings_chart(table: pd.DataFrame, group: str, currency: str | None) -> tuple[go.Figure, str]:
    """Net for each row of `Earnings.by`, and the finding."""
    named = table[~table[group].isin([NO_DATE, NO_ITEM, UNKNOWN])]
    amounts = {"tickprefix": currency_sign(currency), "tickformat": ",.0f"}
    if named.empty:
        return new_figure(height=80), f"No sale has a known {group}."
    best = named.loc[named["net"].idxmax()]
    earned = f"{exact_money(best['net'], currency)} net"
    shown = named if group == "month" else named.head(MOST_BARS)
    hover = {"customdata": [exact_money(net, currency) for net in shown["net"]]}
    bar = go.Bar(marker_color=SUBJECT, hovertemplate="%{customdata}<extra></extra>", **hover)
    if group == "month":
        months = pd.to_datetime(shown["month"])
        bar.update(
            x=months, y=shown["net"], hovertemplate="%{x|%B %Y}: %{customdata}<extra></extra>"
        )
        step = f"M{max(1, (months.max() - months.min()).days // 150)}"
        figure = new_figure(
            bar, height=280, yaxis=amounts, xaxis={"tickformat": "%b %Y", "dtick": step}
        )
        return figure, f"Your best month was {pd.Timestamp(best['month']):%B %Y}, with {earned}."
    bar.update(x=shown["net"], y=[label(name, 24) for name in shown[group]], orientation="h")
    names = {"autorange": "reversed", "type": "category"}
    figure = new_figure(bar, height=80 + 28 * len(shown), xaxis=amounts, yaxis=names)
    return figure, f"{best[group]} brought in the most, with {earned}."
