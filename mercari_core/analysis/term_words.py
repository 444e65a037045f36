"""The joint model as people read it, on the page and in a terminal alike."""

import pandas as pd

from mercari_core.analysis.joint_model import JointModel
from mercari_core.analysis.view import column_title

_ROUNDING = 0.005
_SPANS = {1: "day", 7: "week", 30: "month", 365: "year"}


def _amount(factor: str, step: float) -> str:
    return f"a {_SPANS[int(step)]} later" if factor == "date" else f"{step:,.10g} more"


def worded_terms(terms: pd.DataFrame) -> pd.DataFrame:
    """`joint_terms` with a `name` each, and a number's slope for its round step, not one unit."""
    labels = [
        _amount(row.factor, row.step) if pd.isna(row.label) else row.label
        for row in terms.itertuples()
    ]
    scaled = terms[["slope", "low", "high"]].mul(terms["step"].fillna(1), axis=0).astype(float)
    names = [f"{column_title(f)}: {text}" for f, text in zip(terms["factor"], labels, strict=True)]
    return terms.assign(**scaled, label=labels, name=names)


def excess(model: JointModel) -> str:
    """Why the own shares add up to more than the whole, if they do."""
    if model.shares["own"].sum() <= model.explained + _ROUNDING:
        return ""
    reason = "some columns mask each other until both are held equal"
    if model.finer:
        reason = "a column and one that implies it both get credit"
    return f"Own shares add up to more than the whole, because {reason}."


def caveats(model: JointModel) -> list[str]:
    """Where the fit could not hold everything equal, as sentences."""
    sentences = [
        f"{column_title(name)} is measured without holding "
        f"{' or '.join(column_title(other).lower() for other in others)} equal, as that implies it."
        for name, others in model.finer.items()
    ]
    if model.holds_periods:
        sentences.append("The date is held equal, so what differs between periods earns no share.")
    if model.items < model.listings:
        sentences.append(
            f"The {model.listings:,} listings are {model.items:,} distinct items, and the "
            "intervals allow for that."
        )
    if model.pooled_below > 1:
        sentences.append(f"Labels with fewer than {model.pooled_below} listings are pooled.")
    return sentences
