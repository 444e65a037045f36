"""One finding, written once and drawn both by the pages and by the HTML report."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd
import plotly.graph_objects as go

# What a click filters by: a label for each of some columns, or a word under a `word_filter`.
Pick = Mapping[str, str]


def word_filter(text: str = "") -> str:
    """The name in a Pick for a whole word of this column of text, or of any."""
    return f"{text}-word".lstrip("-")


def picks_of(name: str, labels: Iterable[str]) -> list[Pick]:
    """A click on each of these labels of a column."""
    return [{name: label} for label in labels]


@dataclass(frozen=True)
class Cloud:
    """A word cloud, whose SVG has its text escaped, and what each of its words filters by."""

    svg: str
    caption: str
    picks: Sequence[Pick]


@dataclass(frozen=True, eq=False)
class Section:
    """A finding and what shows it. Text is plain: whatever draws a section escapes it.

    The table is folded away with the detail when there is a figure or a cloud to lead with.
    A section with only a title and a finding says why there is nothing to show.
    """

    title: str
    finding: str
    figure: go.Figure | None = None
    table: pd.DataFrame | None = None
    note: str = ""  # Small print: the method, and the size of any sample.
    numbers: Mapping[str, str] = field(default_factory=dict)  # Key figures, already formatted.
    clouds: tuple[Cloud, ...] = ()
    legend: Mapping[str, str] = field(default_factory=dict)  # The clouds' colours, by meaning.
    detail: tuple[Section, ...] = ()
    picks: Sequence[Pick] = ()  # For each point of the figure's traces, in order.
    picks_lines: bool = False  # The picks are for whole traces instead.
    headline_rank: int | None = None  # The lowest of these open a report.

    @property
    def slug(self) -> str:
        """The title as a name for widgets and downloads."""
        return re.sub(r"\W+", "_", self.title.lower()).strip("_")

    @property
    def folds_table(self) -> bool:
        """Whether the table belongs in the fold."""
        return self.table is not None and (self.figure is not None or bool(self.clouds))

    @property
    def fold_title(self) -> str:
        """What the fold holds, or nothing where there is no fold."""
        titles = ["Table"] * self.folds_table + [part.title for part in self.detail]
        return " · ".join(titles)
