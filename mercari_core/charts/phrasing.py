"""Words and tables that several findings share."""

from collections import Counter
from collections.abc import Iterable

import numpy as np
import pandas as pd

from mercari_core.analysis.view import FEWEST_TO_NAME, LEVELS, View, column_title
from mercari_core.money import counted


def listed(names: Iterable[str]) -> str:
    """`a, b and c`."""
    *others, last = names
    return f"{', '.join(others)} and {last}" if others else last


def held_equal(names: Iterable[str]) -> str:
    """`with category and brand held equal`."""
    return f"with {listed(column_title(name).lower() for name in names)} held equal"


def share(value: float) -> str:
    """A share in per cent that never rounds to all or nothing."""
    if 0 < value < 0.001:
        return "under 0.1%"
    return f"{value:.1%}" if 0 < value < 0.01 or 0.99 < value < 1 else f"{value:.0%}"


def percent_change(log_change: float, decimals: int = 0) -> str:
    """A change in log price as `+25%` or `−12.1%`."""
    return f"{np.expm1(min(log_change, 40)):+z,.{decimals}%}".replace("-", "−")


def sample_note(used: int, available: int) -> str:
    """Says that a view samples, if it does."""
    return f"From a random sample of {used:,} of {available:,} listings. " * (used < available)


def short_name(name: str, label: str) -> str:
    """A column's label for a sentence: a category path keeps its last two levels."""
    return " › ".join(label.split("/")[-2:]) if name in LEVELS else label


def axis_names(name: str, shown: Iterable[str], labels: Iterable[str]) -> list[str]:
    """Some labels for an axis: a category keeps only the levels that tell it from the others."""
    if name not in LEVELS:
        return list(shown)

    def endings(path: str) -> list[str]:
        levels = path.split("/")
        return [" › ".join(levels[-depth:]) for depth in range(1, len(levels) + 1)]

    uses = Counter(ending for path in labels for ending in endings(path))
    return [min(endings(path), key=uses.__getitem__) for path in shown]


def median_of(view: View, group: pd.Series) -> str:
    """The median of a row of `quantiles_by`, with its count where that is too few to lean on."""
    few = f" (only {counted(int(group['valued']))})" if group["valued"] < FEWEST_TO_NAME else ""
    return view.money(group["median"]) + few


def price_heading(view: View, statistic: str = "") -> str:
    """`Median price (USD)`, for an axis or a table."""
    currency = f" ({view.listings.currency})" if view.listings.currency else ""
    return f"{statistic} {view.price_name}".strip().capitalize() + currency


def price_table(view: View, summary: pd.DataFrame, name: str) -> pd.DataFrame:
    """A summary from `quantiles_by` as people read it."""
    headings = {
        "count": "Listings",
        "median": price_heading(view, "median"),
        "q1": "Lower quartile",
        "q3": "Upper quartile",
    }
    return readable(summary if view.has("price") else summary[["count"]], name, headings)


def readable(summary: pd.DataFrame, name: str | None, headings: dict[str, str]) -> pd.DataFrame:
    """The columns of a summary that have a heading, after its index if that has a `name`.

    Shares become per cent where the heading says so.
    """
    table = pd.DataFrame(
        {
            heading: summary[column] * 100 if heading.endswith("(%)") else summary[column]
            for column, heading in headings.items()
            if column in summary
        }
    )
    table = table.round(dict.fromkeys(table.select_dtypes("float"), 2))
    if name is not None:
        table.insert(0, column_title(name), summary.index, allow_duplicates=True)
    return table.reset_index(drop=True)
