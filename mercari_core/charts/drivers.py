"""Findings from the joint model: each column's own share, and what its values do to price."""

import pandas as pd

from mercari_core.analysis.joint_model import NAMED_LABELS, fit_joint_model
from mercari_core.analysis.term_words import caveats, worded_terms
from mercari_core.analysis.view import FEWEST_TO_NAME, View, column_title
from mercari_core.charts.intervals import change_chart, is_clear, percent, with_interval
from mercari_core.charts.phrasing import axis_names, listed, readable, sample_note, share
from mercari_core.charts.section import Section
from mercari_core.charts.shapes import ranked_bars
from mercari_core.errors import InputError

TERMS_TITLE = "What each value does"
_CHARTED_FACTORS = 8
_CHARTED_TERMS = 14
_TERMS_A_FACTOR = 3
_NOTABLE_SHARE, _NOTABLE_OVERLAP = 0.005, 0.05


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
    if model.explained < _NOTABLE_SHARE:
        return Section(title, f"No column explains the {view.price_name} better than chance would.")
    leaders = shares["own"][shares["own"] >= _NOTABLE_SHARE].head(3)
    finding = f"Together the columns explain {share(model.explained)} of the variation in "
    finding += f"{view.price_name}. "
    if len(leaders):
        parts = listed(f"{name.lower()} {share(own)}" for name, own in leaders.items())
        finding += f"The largest own shares, which no other column accounts for: {parts}."
        if (shared := model.explained - shares["own"].sum()) >= _NOTABLE_OVERLAP:
            finding += f" They share {share(shared)}, which cannot be put down to any one."
    else:
        finding += "They overlap so much that none has a share of its own."
    top = shares.head(_CHARTED_FACTORS)
    axis = {"title": "Share explained", "tickformat": ".1~%", "rangemode": "nonnegative"}
    method = (
        "One regression of log price on every column. An own share is what the fit loses without "
        "that column; fitted alone, a column also gets the credit for what goes with it."
    )
    return Section(
        title,
        finding,
        ranked_bars(list(top.index), {"Own share": top["own"], "Alone": top["alone"]}, axis),
        readable(shares, "column", {"own": "Own share (%)", "alone": "Alone (%)"}),
        " ".join([method, *caveats(model), sample_note(model.listings, model.available)]).strip(),
    )


def measured_factors(view: View) -> list[str]:
    """The columns that have a term, largest own share first."""
    try:
        return fit_joint_model(view).terms["factor"].unique().tolist()
    except InputError:
        return []


def _surest(terms: pd.DataFrame) -> pd.DataFrame:
    """The clear terms, those furthest beyond their own margin of error first."""
    clear = terms[is_clear(terms)]
    doubt = (clear["high"] - clear["low"]) / clear["slope"].abs()
    return clear.loc[doubt.sort_values(kind="stable").index]


def _spoken(row: pd.Series) -> str:
    against = "" if pd.isna(row["against"]) else f" against “{row['against']}”"
    label = f"“{row['label']}”" if against else f"({row['label']})"
    return f"{with_interval(row)} for {column_title(row['factor']).lower()} {label}{against}"


def terms_section(view: View, factor: str = "") -> Section | None:
    """Slopes of numbers and premiums of labels: the clearest, or one column's."""
    if not (factors := measured_factors(view)):
        return None
    terms = worded_terms(fit_joint_model(view))
    table = pd.DataFrame(
        {
            "Term": terms["name"],
            "Change (%)": percent(terms["slope"]),
            "Low (%)": percent(terms["low"]),
            "High (%)": percent(terms["high"]),
            "Against": terms["against"],
            "Listings": terms["listings"].astype(int),
        }
    )
    # A path keeps only the levels that tell it from the others.
    is_path = terms["factor"] == "category"
    paths = {*terms["label"][is_path], *terms["against"][is_path]}
    short = axis_names("category_3", terms["label"][is_path], paths)
    terms.loc[is_path, "name"] = [f"Category: {name}" for name in short]
    if factor in factors:
        terms = terms[terms["factor"] == factor]
    surest = _surest(terms)
    if factor in factors:
        shown, named = terms, surest.head(1)
    else:
        # That a phone case costs less than leggings is no finding.
        surest = surest[surest["factor"] != "category"]
        # A number with no clear effect is a finding too.
        is_shown = terms.index.isin(surest.groupby("factor").head(_TERMS_A_FACTOR).index)
        shown = terms[is_shown | terms["against"].isna()]
        shown = (shown if len(shown) else terms).head(_CHARTED_TERMS)
        # The leading factor's surest term, and the surest of any other.
        best = surest.drop_duplicates("factor")
        named = pd.concat([best.sort_index().head(1), best]).drop_duplicates("factor").head(2)
    finding = f"Other things equal, none of these clearly changes the {view.price_name}."
    if len(named):
        effects = ", and by ".join(_spoken(row) for _, row in named.iterrows())
        finding = f"Other things equal, the {view.price_name} differs by {effects}."
    names = shown["name"].tolist()
    yardsticks = shown.dropna(subset="against").drop_duplicates("factor")
    note = "Lines and brackets are robust 95% intervals. "
    if (shown["factor"] == "date").any():
        note += "Titles are not held equal, so the date's effect includes any change in what sold. "
    if len(yardsticks):
        pairs = (f"{column_title(r.factor).lower()} “{r.against}”" for r in yardsticks.itertuples())
        note += f"Labels are measured against {listed(pairs)}. "
    return Section(
        TERMS_TITLE,
        finding,
        change_chart(names, {"Change": shown.set_axis(names)}, f"Change in {view.price_name}"),
        table,
        f"{note}The table has the {NAMED_LABELS} commonest labels of each column, among those with "
        f"at least {FEWEST_TO_NAME} listings.",
        picks=[
            {row.factor: row.label} if pd.notna(row.against) else {} for row in shown.itertuples()
        ],
    )
