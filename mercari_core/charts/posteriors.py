"""Findings from the Bayesian fits of the hierarchical model."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from mercari_core.analysis import pooling
from mercari_core.analysis.inference import p_value
from mercari_core.analysis.pooling import Pooling
from mercari_core.analysis.view import View
from mercari_core.charts.intervals import (
    CHARTED_GROUPS,
    change_axis,
    change_table,
    price_chart,
    step_title,
)
from mercari_core.charts.phrasing import price_heading
from mercari_core.charts.pooling import LIKE_FOR_LIKE, RAW, slope_range
from mercari_core.charts.section import Section
from mercari_core.charts.shapes import name_axis
from mercari_core.charts.style import CONTRAST, SUBJECT, line, new_figure
from mercari_core.listings import CONDITIONS, SHIPPING
from mercari_core.money import counted
from mercari_core.stats.group_moments import SLOPES
from mercari_core.stats.hierarchical import TERMS
from mercari_core.stats.hierarchical_bayes import BayesFit, fit_bayes

_COLOURS = {"ADVI": CONTRAST, "NUTS": SUBJECT}
_R_HAT_LIMIT = 1.05
_ELBO_WINDOW = 25


def bayes_sections(view: View) -> list[Section]:
    """Run ADVI and NUTS, which takes a while, and describe what they found."""
    model = Pooling.of(view)
    return describe_bayes(view, model, fit_bayes(model.sums))


def describe_bayes(view: View, model: Pooling, fit: BayesFit) -> list[Section]:
    """Convergence, each slope's posterior, and ranges for single prices."""
    sections = [_convergence_section(fit)]
    for term in SLOPES:
        kinds = [
            _density_section(view, model, fit, term, kind, comparison)
            for kind, comparison in ((LIKE_FOR_LIKE, pooling.MATCHED), (RAW, pooling.RAW))
            if model.can_estimate(term, comparison)
        ]
        if kinds:
            sections.append(replace(kinds[0], detail=tuple(kinds[1:])))
    return [*sections, _ranges_section(view, model, fit)]


def _convergence_section(fit: BayesFit) -> Section:
    advi, nuts = fit.draws["ADVI"].terms, fit.draws["NUTS"].terms
    apart = (np.abs(advi.mean(axis=0) - nuts.mean(axis=0)) / nuts.std(axis=0)).max()
    verdict = f"The NUTS chains agree (R-hat under {_R_HAT_LIMIT}) and never diverged."
    if fit.r_hat >= _R_HAT_LIMIT or fit.divergences:
        verdict = (
            f"NUTS had an R-hat of {fit.r_hat:.2f} and "
            f"{counted(fit.divergences, 'divergence')}, so treat its intervals as rough."
        )
    elbo = fit.elbo.reshape(-1, _ELBO_WINDOW).mean(axis=1)
    steps = _ELBO_WINDOW * np.arange(1, len(elbo) + 1)
    hover = "Step %{x:,}: %{y:,.1f}<extra></extra>"
    curve = line(steps, elbo, _COLOURS["ADVI"], "lines", hovertemplate=hover)
    return Section(
        "ADVI and NUTS side by side",
        f"{verdict} ADVI's estimates lie within {apart:.2f} posterior standard deviations of "
        "those of NUTS. A level ELBO curve means that ADVI has settled.",
        new_figure(
            curve,
            height=240,
            xaxis={"title": "ADVI step"},
            yaxis={"title": "ELBO, less a constant", "tickformat": ",.0f"},
        ),
        numbers={
            "Largest R-hat": f"{fit.r_hat:.3f}",
            "Divergences": f"{fit.divergences:,}",
            **{f"{name} time": f"{draws.seconds:.0f} s" for name, draws in fit.draws.items()},
        },
    )


def _ridges(draws: np.ndarray, method: str) -> go.Scatter:
    """A density curve for each column of draws, standing on that column's row."""
    from scipy.stats import gaussian_kde

    x, y = [], []
    for row, values in enumerate(draws.T):
        grid = np.linspace(values.min(), values.max(), 60)
        density = gaussian_kde(values, 0.3)(grid)
        x += [grid[0], *grid, grid[-1], np.nan]
        y += [row + 0.4, *(row + 0.4 - 0.8 * density / density.max()), row + 0.4, np.nan]
    # One is filled and one is outlined, so that both show where they coincide.
    look: dict[str, Any] = {"line_width": 2}
    if method == "NUTS":
        look = {"line_width": 0, "fill": "toself", "opacity": 0.6}
    return line(x, y, _COLOURS[method], "lines", name=method, hoverinfo="skip", **look)


def _density_section(
    view: View, model: Pooling, fit: BayesFit, term: str, kind: str, comparison: int
) -> Section:
    slopes = {
        method: draws.terms[:, comparison, :, TERMS.index(term)]
        for method, draws in reversed(fit.draws.items())
    }
    summaries = {
        method: pd.DataFrame(
            np.quantile(values, [0.5, 0.025, 0.975], axis=0).T,
            model.labels,
            ["slope", "low", "high"],
        ).assign(p=p_value(values.mean(axis=0), values.std(axis=0), np.inf))
        for method, values in slopes.items()
    }
    names = model.labels.tolist()
    ridges = [_ridges(values[:, :CHARTED_GROUPS], method) for method, values in slopes.items()]
    return Section(
        f"Posterior of the {term} slope, {kind.lower()}",
        f"By NUTS, {slope_range(view, term, summaries['NUTS'])}",
        new_figure(
            *ridges,
            height=110 + 40 * len(names[:CHARTED_GROUPS]),
            xaxis=change_axis(step_title(view, term), ridges[0].x),
            yaxis=name_axis(names[:CHARTED_GROUPS]),
        ),
        change_table("Top category", names, summaries),
        "Each curve is scaled to the same height; a narrower one is a surer estimate.",
    )


def _ranges_section(view: View, model: Pooling, fit: BayesFit) -> Section:
    ranges = {
        method: model.predictive_ranges(draws, CHARTED_GROUPS)
        for method, draws in reversed(fit.draws.items())
    }
    nuts = ranges["NUTS"]
    cases = pd.DataFrame(
        {"Condition": nuts["condition"].map(CONDITIONS), "Shipping": nuts["shipping"].map(SHIPPING)}
    ).dropna(axis=1)
    table = cases.assign(
        **{
            f"{method} {part}": each[part].round(2).to_numpy()
            for method, each in ranges.items()
            for part in ("low", "middle", "high")
        }
    )
    # The chart shows one case a category: good condition, where the buyer pays the shipping.
    charted = (nuts["condition"].fillna(3) == 3) & (nuts["shipping"].fillna(0) == 0)
    series = {}
    for method, each in ranges.items():
        ends = each.loc[charted.to_numpy(), ["low", "middle", "high"]]
        texts = [
            f"{view.money(round(row.low))} to {view.money(round(row.high))}"
            for row in ends.itertuples()
        ]
        series[method] = np.log1p(ends).assign(text=texts)
    first = series["NUTS"]
    case = ", ".join(cases[charted.to_numpy()].iloc[0]).lower()
    return Section(
        "Where single prices fall",
        f"The model expects 80% of {first.index[0]} listings ({case}) to have a "
        f"{view.price_name} of {first['text'].iloc[0]}.",
        price_chart(view, first.index.tolist(), series, [_COLOURS[name] for name in series]),
        table.rename_axis("Top category").reset_index(),
        f"{price_heading(view)}. These ranges hold the noise between listings as well as the "
        "doubt about the slopes. They use the raw slopes, since they assume no brand or "
        "subcategory.",
    )
