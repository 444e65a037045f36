"""Findings on the data itself: its rows, gaps and alerts, and its overlap with a test file."""

import pandas as pd

from mercari_core.analysis.quality import alerts, column_profile, value_overlap
from mercari_core.analysis.view import View, column_title
from mercari_core.charts.phrasing import listed, price_heading, readable, share
from mercari_core.charts.section import Section
from mercari_core.charts.shapes import ranked_bars
from mercari_core.money import counted

LISTED_ROWS = 200
_NAMED_GAPS = 3


def listing_table(view: View, search: str) -> Section:
    """The first listings whose text holds some words."""
    title = "Listings"
    found = view.matching(search, view.text_columns() or ["title"])
    if not len(found):
        return Section(title, f"No listing says “{search}”. Try fewer words.")
    shown = found.head(LISTED_ROWS)
    hidden = {"user", "photo", *view.listings.extras_of("photo")}
    # A title fills a phone's width, so the price goes before it.
    columns = {price_heading(view): shown.price.round(2)} if view.has("price") else {}
    columns[column_title("title")] = shown.text("title").to_pandas()
    # Ids and long text go last, so that the columns worth comparing fit on the screen.
    last = ["description", *view.listings.extras_of("text"), "id"]
    for name in sorted(view.listings.frame, key=lambda name: name in last):
        if name in ("category", "condition", "shipping", "region"):
            groups = shown.groups(name)
            columns[column_title(name)] = pd.Series(groups.labels[groups.codes]).mask(
                groups.codes == 0
            )
        elif name not in {"title", "price", *hidden}:
            columns[column_title(name)] = shown.column(name)
    finding = f"{counted(len(found))}."
    if len(found) > LISTED_ROWS:
        finding = f"The first {LISTED_ROWS} of {finding} Search or filter to find others."
    return Section(title, finding, table=pd.DataFrame(columns))


def missing_and_distinct(view: View) -> Section:
    """Missing and distinct values in each column."""
    profile = column_profile(view)
    gaps = profile[profile["missing"] > 0].sort_values("share", ascending=False)
    finding = "No column has a missing value."
    if len(gaps):
        named = gaps["share"].head(_NAMED_GAPS)
        worst = listed(f"{name} ({share(value)})" for name, value in named.items())
        lead = ", most in" if len(gaps) > _NAMED_GAPS else ":"
        finding = f"Values are missing in {len(gaps)} of {len(profile)} columns{lead} {worst}."
    headings = {"missing": "Missing", "share": "Missing (%)", "distinct": "Distinct values"}
    return Section(
        "Missing and distinct values", finding, table=readable(profile, "column", headings)
    )


def quality_alerts(view: View) -> Section:
    """Zero prices, duplicates, outliers and thin columns."""
    found = alerts(view)
    if found.empty:
        return Section("Alerts", "No zero prices, duplicates, outliers or thin columns were found.")
    totals = found[found["alert"] != "Often missing"].groupby("alert", sort=False)["rows"].sum()
    counts = [f"{alert.lower()} ({rows:,})" for alert, rows in totals.items()]
    return Section(
        "Alerts",
        f"Worth a look: {listed(counts or ['columns that are often missing'])}.",
        table=readable(found, None, {"alert": "Alert", "rows": "Rows", "detail": "Detail"}),
        note="An outlier's log price lies over 1.5 interquartile ranges outside the middle half. "
        "Outliers stay in every figure, and duplicates in all but the effects of words.",
    )


def train_test_overlap(view: View, test: View) -> Section:
    """How much of a second file the active data has already seen."""
    title = "Overlap with the test file"
    overlap = value_overlap(view, test).sort_values("seen", ascending=False)
    if overlap.empty:
        return Section(title, "The two files have no column of labels or text in common.")
    seen = overlap["seen"]
    telling = [name for name in ("User", "City", "Brand", "Title") if name in seen] or seen.index
    shares = listed(f"{share(seen[name])} for {name}" for name in telling[:3])
    headings = {
        "here": "Distinct here",
        "there": "Distinct in the test file",
        "shared": "In both",
        "seen": "Test rows seen here (%)",
    }
    axis = {"title": "Test rows whose value also occurs here", "tickformat": ".0%", "range": [0, 1]}
    hover = [
        f"{name}: {row.shared:,.0f} of {row.there:,.0f} distinct values"
        for name, row in overlap.iterrows()
    ]
    return Section(
        title,
        f"The share of its {counted(len(test))} whose value occurs here too is {shares}.",
        ranked_bars(list(overlap.index), {"Seen here": seen}, axis, hover=hover),
        readable(overlap, "column", headings),
        "Values must match exactly. A model cannot lean on values that it has never seen.",
    )
