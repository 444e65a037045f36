"""Findings from the joint model: each column's own share, and what its values do to price."""

import numpy as np
import pandas as pd

from mercari_core.analysis.inference import ALPHA, TOO_WIDE
from mercari_core.analysis.joint_model import NAMED_LABELS, fit_joint_model, joint_terms
from mercari_core.analysis.term_words import caveats, excess, worded_terms
from mercari_core.analysis.view import FLAG_WORDS, View, column_title
from mercari_core.charts.intervals import (
    HOLLOW_NOTE,
    change_chart,
    change_columns,
    is_clear,
    with_interval,
)
from mercari_core.charts.phrasing import (
    axis_names,
    listed,
    percent_change,
    readable,
    sample_note,
    share,
)
from mercari_core.charts.section import Section
from mercari_core.charts.shapes import ranked_bars
from mercari_core.errors import InputError

_CHARTED_FACTORS = 8
_FEWEST_TERMS, _MOST_TERMS = 6, 10
_TERMS_A_FACTOR = 4
_WIDEST = np.log(20)
_NOTABLE_SHARE, _NOTABLE_OVERLAP = 0.005, 0.05
# Fewer items than this cannot show that a column has no effect.
_FEW_ITEMS = 100


def shares_section(view: View) -> Section | None:
    """How much of the variation in price each column explains that no other does."""
    title = "What drives price"
    if not view.has("price"):
        return None
    try:
        model = fit_joint_model(view)
    except InputError as error:
        return Section(title, str(error))
    shares = model.shares.rename(index=column_title)
    at_a_time = " with the date held equal" if model.holds_periods else ""
    if not model.explains_any:
        finding = f"No column explains the {view.price_name} better than chance would{at_a_time}."
        few = "Too few sales to tell whether any column explains the price."
        return Section(title, few if model.items < _FEW_ITEMS else finding)
    clear = shares["own"][shares["clear"]]
    leaders = clear[clear >= min(_NOTABLE_SHARE, clear.max())].head(3)
    subject = f"{shares.index[0]} explains" if len(shares) == 1 else "The columns explain"
    finding = f"{subject} {share(model.explained)} of the variation in {view.price_name}{at_a_time}"
    if len(shares) == 1:
        finding += "."
    elif len(leaders):
        parts = listed(f"{name.lower()} {share(own)}" for name, own in leaders.items())
        finding += f". The largest shares that no other column accounts for: {parts}."
    else:
        finding += ", but overlap so much that none has a clear share of its own."
    top = shares.head(_CHARTED_FACTORS)
    axis = {"title": "Share explained", "tickformat": ".1~%", "rangemode": "nonnegative"}
    method = (
        "An own share is what one regression on every column loses without that column. Alone, "
        "a column also gets the credit for what goes with it. Blanks earn no share."
    )
    if (shared := model.explained - shares["own"].sum()) >= _NOTABLE_OVERLAP:
        method += f" The columns share {share(shared)}, which cannot be put down to any one."
    if len(doubtful := top.index[~top["clear"] & (top["own"] >= _NOTABLE_SHARE)]):
        method += f" The own share of {listed(doubtful.str.lower())} could be chance."
    return Section(
        title,
        f"{finding} {excess(model)}".strip(),
        ranked_bars(list(top.index), {"Own share": top["own"], "Alone": top["alone"]}, axis),
        readable(shares, "column", {"own": "Own share (%)", "alone": "Alone (%)"}),
        " ".join([method, *caveats(model), sample_note(model.listings, model.available)]).strip(),
    )


def measured_factors(view: View) -> list[str]:
    """The columns whose terms can be shown, largest own share first. Brands have their own."""
    try:
        return [name for name in fit_joint_model(view).shares.index if name != "brand"]
    except InputError:
        return []


def _names_goods(view: View, name: str) -> bool:
    """Whether a column is the category, or a finer division of it."""
    return name in ["category", *fit_joint_model(view).finer.get("category", [])]


def leading_terms(view: View) -> pd.DataFrame:
    """The worded terms that may lead. That a phone case costs less than leggings is no finding."""
    factors = tuple(name for name in measured_factors(view) if not _names_goods(view, name))
    if not factors:
        return pd.DataFrame()
    terms = worded_terms(joint_terms(view, factors))
    # One enormous interval would squash every other on the chart.
    return terms[(terms["high"] - terms["low"] < _WIDEST) | (terms["p"] < ALPHA)]


def _most_significant(terms: pd.DataFrame) -> pd.DataFrame:
    """The clear terms, those furthest beyond their own margin of error first."""
    clear = terms[is_clear(terms)]
    relative_width = (clear["high"] - clear["low"]) / clear["slope"].abs()
    return clear.loc[relative_width.sort_values(kind="stable").index]


def _in_words(row: pd.Series) -> str:
    against = "" if pd.isna(row["against"]) else f" against “{row['against']}”"
    label = f"“{row['label']}”" if against else f"({row['label']})"
    return f"{with_interval(row)} for {column_title(row['factor']).lower()} {label}{against}"


def _headline(view: View, terms: pd.DataFrame, named: pd.DataFrame) -> str:
    if len(named):
        effects = ", and by ".join(_in_words(row) for _, row in named.iterrows())
        return f"Other things equal, the {view.price_name} differs by {effects}."
    if (terms["high"] - terms["low"]).min() > TOO_WIDE:
        return f"Too few sales to tell what any of these does to the {view.price_name}."
    return f"Other things equal, none of these clearly changes the {view.price_name}."


def terms_section(view: View, factor: str = "") -> Section | None:
    """Slopes of numbers and premiums of labels: the clearest, or one column's."""
    is_chosen = factor in measured_factors(view)
    terms = worded_terms(joint_terms(view, (factor,))) if is_chosen else leading_terms(view)
    title = f"What {column_title(factor).lower()} does" if is_chosen else "What each value does"
    if terms.empty:
        finding = "Too few sales to tell this column's values apart."
        return Section(title, finding) if is_chosen else None
    columns = {"Term": terms["name"], **change_columns(terms, "Change")}
    table = pd.DataFrame(columns | {"Against": terms["against"], "Listings": terms["listings"]})
    if factor == "category" and is_chosen:
        # A path keeps only the levels that tell it from the others.
        paths = {*terms["label"], *terms["against"]}
        terms["name"] = axis_names("category_3", terms["label"], paths)
    significant = _most_significant(terms)
    if is_chosen:
        shown, named = terms, significant.head(1)
    else:
        # Each column's clear terms come first. One with no clear effect is a finding too.
        ordered = pd.concat([significant, terms.drop(significant.index)])
        ordered = ordered.groupby("factor").head(_TERMS_A_FACTOR)
        count = min(max(is_clear(ordered).sum(), _FEWEST_TERMS), _MOST_TERMS)
        shown = ordered.head(count).sort_index()
        # The leading factor's surest term, and the surest of any other.
        best = significant.drop_duplicates("factor")
        named = pd.concat([best.sort_index().head(1), best]).drop_duplicates("factor").head(2)
    names = shown["name"].tolist()
    baselines = shown.dropna(subset="against").drop_duplicates("factor")
    shown = shown.assign(clear=is_clear(shown))
    note = f"Lines and brackets are 95% intervals that all hold together. {HOLLOW_NOTE} "
    if (shown["factor"] == "date").any():
        note += "Titles are not held equal, so the date's effect includes any change in what sold. "
    if len(baselines):
        pairs = (f"{column_title(r.factor).lower()} “{r.against}”" for r in baselines.itertuples())
        note += f"Labels are measured against {listed(pairs)}. "
    if terms["factor"].value_counts().max() >= NAMED_LABELS:
        note += f"Only a column's {NAMED_LABELS} commonest labels get a figure."
    return Section(
        title,
        _headline(view, terms, named),
        change_chart(names, {"Change": shown.set_axis(names)}, f"Change in {view.price_name}"),
        table.astype({"Listings": int}),
        note.strip(),
        picks=[
            {row.factor: row.label} if pd.notna(row.against) else {} for row in shown.itertuples()
        ],
    )


def key_drivers(view: View) -> dict[str, str]:
    """A few figures that sum the page up."""
    try:
        model = fit_joint_model(view)
    except InputError:
        return {}
    figures = {}
    if model.explains_any:
        figures["Variation explained"] = share(model.explained)
    for name in model.shares.index[model.shares["clear"]][:1]:
        figures["Largest driver"] = column_title(name)
    if len(terms := leading_terms(view)):
        for row in _most_significant(terms).drop_duplicates("factor").head(2).itertuples():
            title = f"{row.label} vs. {row.against}"
            if not any(map(str.isalpha, row.label)):
                title = f"{column_title(row.factor)} {title}"
            if pd.isna(row.against) or row.label in FLAG_WORDS.values():
                title = row.name
            figures["Free shipping" if row.factor == "shipping" else title] = percent_change(
                row.slope
            )
    return figures
