"""What is this brand worth? Findings from the brands' pooled premiums."""

import pandas as pd
import plotly.graph_objects as go

from mercari_core.analysis.brand_premiums import Premiums, brand_premiums
from mercari_core.analysis.view import FEWEST_TO_NAME, View
from mercari_core.charts.intervals import (
    CHARTED_GROUPS,
    HOLLOW_NOTE,
    change_chart,
    change_columns,
    with_interval,
)
from mercari_core.charts.phrasing import held_equal, percent_change, short_name
from mercari_core.charts.section import Section, picks_of
from mercari_core.errors import InputError
from mercari_core.features.tokens import bare_label

BRANDS_TITLE = "What brands are worth"


def _baseline(premiums: Premiums) -> str:
    held = f", {held_equal(premiums.held)}" if premiums.held else ""
    return f"Against {premiums.baseline}{held}."


def _method(premiums: Premiums) -> str:
    return (
        f"{_baseline(premiums)} Lines and brackets are 95% intervals. {HOLLOW_NOTE} A figure from "
        "few listings is pulled toward the other brands', or the brand's own in other categories."
    )


def _table(rows: pd.DataFrame) -> pd.DataFrame:
    named = {"Brand": rows["brand"], "Category": rows["category"].fillna("All")}
    table = pd.DataFrame(named | change_columns(rows, "Premium") | {"Listings": rows["listings"]})
    return table.reset_index(drop=True)


def _chart(premiums: Premiums, names: list[str], rows: pd.DataFrame) -> go.Figure:
    return change_chart(names, {"Premium": rows.set_axis(names)}, f"Against {premiums.baseline}")


def _premiums(view: View, by_category: bool = True) -> Premiums | Section | None:
    """The premiums, or a section that says why there are none, or None without brands."""
    if not view.priced().has("brand"):
        return None
    try:
        return brand_premiums(view, by_category)
    except InputError as error:
        return Section(BRANDS_TITLE, str(error))


def leading_brands(view: View) -> Section | None:
    """The premiums of the largest brands, and the surest of any."""
    if not isinstance(premiums := _premiums(view, by_category=False), Premiums):
        return premiums
    brands = premiums.table
    clear = brands[brands["clear"]]
    # The headline names brands that are on the chart: the largest of those that are clear.
    shown = pd.concat([clear, brands]).drop_duplicates("brand").head(CHARTED_GROUPS)
    shown = shown.sort_values("slope", ascending=False)
    ends = shown[shown["clear"]]
    if len(ends):
        named = ends.iloc[[0, -1]].drop_duplicates("brand").itertuples()
        finding = f"Against {premiums.baseline}, " + " and ".join(
            f"{row.brand} is worth {with_interval(row)}" for row in named
        )
        finding += "."
    elif premiums.is_vague:
        finding = f"Too few sales of each brand to tell a premium over {premiums.baseline}."
    else:
        finding = f"No brand's {view.price_name} clearly differs from that of {premiums.baseline}."
    return Section(
        BRANDS_TITLE,
        finding,
        _chart(premiums, shown["brand"].tolist(), shown),
        _table(brands),
        _method(premiums),
        picks=picks_of("brand", shown["brand"]),
    )


def _matching(premiums: Premiums, search: str) -> pd.DataFrame:
    """The rows of the brands whose name holds the search, an exact match first."""
    table, sought = premiums.table, bare_label(search) or search
    names = table["brand"].map({name: bare_label(name) or name for name in table["brand"].unique()})
    found = table[names.str.contains(sought, regex=False)]
    return found.iloc[(names[found.index] != sought).argsort(kind="stable")]


def one_brand(view: View, search: str = "") -> Section | None:
    """The premium by category of the brand that best matches a search, or of the largest."""
    if not isinstance(premiums := _premiums(view), Premiums):
        return None
    found = _matching(premiums, search)
    if found.empty:
        finding = f"No brand here has “{search}” in its name. Try fewer letters or loosen a filter."
        return Section("No such brand", finding)
    overall = found.iloc[0]
    rows = found[found["brand"] == overall["brand"]]
    parts = rows[(rows["depth"] == rows["depth"].max()) & (rows["depth"] > 0)].head(CHARTED_GROUPS)
    parts = parts.sort_values("slope", ascending=False)
    names = [short_name("category_2", path) for path in parts["category"]]
    finding = f"Against {premiums.baseline}, {overall['brand']} is worth {with_interval(overall)}"
    finding += "." if overall["clear"] else ", which could be chance among so many brands."
    if overall["listings"] < FEWEST_TO_NAME and not overall["clear"]:
        finding = (
            f"Too few sales of {overall['brand']} to tell: the best guess is "
            f"{with_interval(overall)} against {premiums.baseline}."
        )
    if len(parts) > 1:
        top, bottom = parts["low"].argmax(), parts["high"].argmin()
        if parts["low"].iloc[top] > parts["high"].iloc[bottom] and rows["clear"].any():
            most, least = (
                f"{percent_change(parts['slope'].iloc[at])} in {names[at]}" for at in (top, bottom)
            )
            finding += f" That hides {most} and {least}."
    return Section(
        f"{overall['brand']} by category" if len(parts) else overall["brand"],
        finding,
        _chart(premiums, ["All its listings", *names], pd.concat([rows.head(1), parts])),
        note=_method(premiums),
        picks=[
            {"brand": overall["brand"]},
            *({"brand": overall["brand"], "category": path} for path in parts["category"]),
        ],
    )


def brand_table(view: View, search: str = "") -> Section | None:
    """Every brand that matches a search, overall and by category."""
    if not isinstance(premiums := _premiums(view), Premiums):
        return premiums
    found = _matching(premiums, search)
    if found.empty:
        return None
    # Without a search, one brand's categories would fill the screen.
    found = found if search else found.sort_values("depth", key=lambda d: d > 0, kind="stable")
    count = found["brand"].nunique()
    return Section(
        "Matching brands" if search else "Every brand",
        f"{count:,} brand{'s' * (count > 1)}, overall and by category. {_baseline(premiums)}",
        table=_table(found),
    )
