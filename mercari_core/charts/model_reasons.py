"""Why a model does as it does: the fields that it leans on, and how its estimate moves with one."""

import numpy as np
import pandas as pd

from mercari_core.analysis.view import column_title
from mercari_core.charts.section import Section
from mercari_core.charts.shapes import ranked_bars
from mercari_core.charts.style import PALETTE, SUBJECT
from mercari_core.comparison.leaderboard import Leaderboard
from mercari_core.listings import CONDITIONS, SHIPPING, Target
from mercari_core.money import money

CONDITION_AND_SHIPPING = "condition and shipping"
_NAMED_VALUES = {"condition": CONDITIONS, "shipping": SHIPPING}
_SHOWN_FIELDS = 8
# On the learning scale: about half a per cent of a price.
_NO_MOVE = 0.005


def importance(board: Leaderboard, model: str) -> Section:
    """Permutation importance, by field."""
    title = "What it leans on"
    fields = board.of("importance", model).sort_values("rise", ascending=False)
    top, shown = fields.iloc[0], fields.head(_SHOWN_FIELDS)
    if top.rise < 1e-4:
        return Section(title, f"Shuffling a field makes {model} no worse: it leans on none.")
    axis = {"title": f"Rise in {board.metric} when shuffled", "nticks": 4, "tickangle": 0}
    names = list(map(column_title, shown["field"]))
    return Section(
        title,
        f"Shuffling the {names[0].lower()} hurts most: the error rises by {top.rise:.3f}.",
        ranked_bars(names, {"Rise": shown["rise"].round(4)}, axis),
        fields.round(4).rename(columns=str.capitalize),
        note="Permutation importance: each field is shuffled among up to a thousand test rows. "
        "Fields that repeat one another, as a title and its brand do, share the credit.",
    )


def fields_to_vary(board: Leaderboard, model: str) -> list[str]:
    """Condition and shipping as one, and then the numbers that matter most to this model."""
    fields = board.of("dependence").get("field", pd.Series()).unique().tolist()
    rises = board.of("importance", model).set_index("field")["rise"]
    numbers = sorted((f for f in fields if f not in _NAMED_VALUES), key=lambda f: -rises.get(f, 0))
    return [CONDITION_AND_SHIPPING] * (len(numbers) < len(fields)) + numbers


def dependence(board: Leaderboard, model: str, field: str) -> Section:
    """The typical estimate for the same listings with one field set to each of its usual values."""
    points = board.of("dependence", model)
    points = points[
        points["field"].isin(_NAMED_VALUES if field == CONDITION_AND_SHIPPING else [field])
    ]
    estimates, is_price = board.target.from_scale(points["level"]), board.target is Target.PRICE
    points = points.assign(
        name=[_value_name(row.field, row.value) for row in points.itertuples()],
        text=[
            money(e, board.currency, cents=e < 100) if is_price else f"{e:.1%}" for e in estimates
        ],
    )
    heading = "Typical estimate" if is_price else "Mean chance of a deal"
    moves = [
        "From {} to {}: {} to {}.".format(*own["name"].iloc[[0, -1]], *own["text"].iloc[[0, -1]])
        if np.ptp(own["level"]) > _NO_MOVE
        else f"{column_title(name)} makes no difference."
        for name, own in points.groupby("field")
    ]
    figure = ranked_bars(
        points["name"].tolist(),
        {heading: estimates.round(2 if is_price else 4)},
        {"title": f"{heading}, all else equal", "showticklabels": False, "showgrid": False},
        texts=points["text"].tolist(),
        colours=[np.where(points["field"] == "shipping", PALETTE[2], SUBJECT)],
    )
    longest = points["text"].str.len().max()
    figure.update_xaxes(range=[0, estimates.max() * (1 + 0.06 * longest)])  # Room for the texts.
    return Section(
        "How its price moves" if is_price else "How its estimate moves",
        " ".join(moves),
        figure,
        pd.DataFrame({"Field": points["field"], "Value": points["name"], heading: points["text"]}),
        note="Partial dependence: the same hundred test listings, with only this field changed. "
        "It describes the model, and is no proof of cause.",
    )


def _value_name(field: str, value: float) -> str:
    if field in _NAMED_VALUES:
        return _NAMED_VALUES[field].get(int(value), f"{value:g}")
    number = f"{value:,.0f}" if abs(value) >= 10_000 else f"{value:.4g}"
    return f"{column_title(field)[:18]} {number}"
