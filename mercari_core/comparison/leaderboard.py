"""A comparison's results as summaries, whose JSON holds no listing and so can be shipped."""

from __future__ import annotations

import json
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from mercari_core.comparison.predictions import FEWEST_FOR_VERDICT, Predictions
from mercari_core.errors import InputError
from mercari_core.listings import Listings, Target
from mercari_core.models.catalog import BLEND, title_of
from mercari_core.runtime.paths import ASSETS_DIR

RECORDED = ASSETS_DIR / "leaderboard.json"
DECIMALS = 5
_PER_MODEL = ("importance", "dependence", "searches", "curve", "photos", "pairs", "segments")
_NAMING = ("model", "versus", "member")


@dataclass(frozen=True, eq=False)
class Leaderboard:
    """Tidy tables, most with a `model` column, and what they were measured on.

    The tables are described in `scores`, `evaluation` and `error_tables`.
    """

    tables: dict[str, pd.DataFrame]
    failures: dict[str, str]
    target: Target
    currency: str | None
    data: str
    source_rows: int
    rows: int
    test_rows: int
    split: str | None  # None, like `hardware`, where the models came trained.
    hardware: str | None
    notes: list[str]
    command: str | None = None
    warnings: list[str] = field(default_factory=list)
    advice: str | None = None
    pick: str | None = None  # The entry that the advice says to price with.
    settings: dict[str, dict[str, Any]] = field(default_factory=dict)  # What a search changed.
    predictions: Predictions | None = None  # Left out of the JSON.

    @property
    def scores(self) -> pd.DataFrame:
        """One row a model, best first."""
        return self.tables["scores"]

    @property
    def metric(self) -> str:
        """The headline error's name, for people."""
        return self.target.metric.upper()

    @property
    def estimated(self) -> Predictions:
        """The test rows and their estimates."""
        if self.predictions is None:
            raise InputError("A recorded comparison keeps no test rows; run it again.")
        return self.predictions

    def is_about(self, listings: Listings) -> bool:
        """Whether these scores were measured on these listings."""
        return (self.data, self.source_rows) == (listings.name, len(listings))

    def scores_against(self, name: str | None) -> pd.DataFrame:
        """The scores with their gaps to this model, and each one's training and staleness."""
        scores = self.scores.assign(**self.estimated.scores(name))
        for facts in map(self.of, ("training", "staleness")):
            scores = scores.merge(facts, "left", "model") if len(facts) else scores
        return scores

    def by(self, way: str, against: str | None) -> pd.DataFrame:
        """The errors and gaps in each group. Months have any figures of staleness too."""
        table, months = self.estimated.by(way, against), self.of("months")
        if way != "month" or months.empty:
            return table
        months = months.drop(columns="rows").rename(columns={"month": "level"})
        return table.merge(months, "left", ["model", "level"])

    def members_of(self, name: str) -> dict[str, dict[str, Any]]:
        """An entry, or the members that a blend gave weight, with the settings that it ran on."""
        weights = self.of("weights")
        names = weights["member"].tolist() if name == BLEND and len(weights) else [name]
        return {name: self.settings.get(name, {}) for name in names}

    def with_pairs_and_segments(self, ways: Iterable[str], against: str | None) -> Leaderboard:
        """This board with the tables `pairs` and `segments`, and gaps to the model `against`."""
        parts = [self.by(way, against) for way in ways]
        tables = {"scores": self.scores_against(against), "pairs": self.estimated.pairs()}
        tables["segments"] = pd.concat(parts) if parts else pd.DataFrame()
        return replace(self, tables=self.tables | tables)

    def in_readable_names(self) -> Leaderboard:
        """This board with the catalog's entries under their titles."""
        if self.split is None:
            return self
        tables = {
            name: table.assign(**{c: table[c].map(title_of) for c in _NAMING if c in table})
            for name, table in self.tables.items()
        }
        predictions = self.predictions and replace(
            self.predictions, estimates=self.predictions.estimates.rename(columns=title_of)
        )
        failures = {title_of(name): reason for name, reason in self.failures.items()}
        return replace(self, tables=tables, failures=failures, predictions=predictions)

    def of(self, table: str, model: str | None = None) -> pd.DataFrame:
        """A table, or one model's part of it. It is empty if that was not measured."""
        found = self.tables.get(table, pd.DataFrame())
        if model is None or found.empty:
            return found
        return found[found["model"] == model].drop(columns="model").reset_index(drop=True)

    def rows_for_programs(self) -> list[dict[str, Any]]:
        """A plain row for each model, with what else was asked for or why it gave no result."""
        rows = _records(self.scores)
        for row in rows:
            if self.advice:
                row |= {"advised": row["model"] == self.pick, "advice": self.advice}
            for table in _PER_MODEL:
                if len(own := self.of(table, row["model"])):
                    row[table] = _records(own)
        return rows + [
            {"model": name, self.target.metric: None, "failure": reason}
            for name, reason in self.failures.items()
        ]

    def to_json(self) -> str:
        """Everything but the test rows, as JSON."""
        tables = {
            name: json.loads(table.to_json(orient="split", index=False, double_precision=DECIMALS))
            for name, table in self.tables.items()
        }
        facts = {name: value for name, value in vars(self).items() if name != "predictions"}
        return json.dumps(facts | {"tables": tables}, separators=(",", ":"))

    @classmethod
    def from_json(cls, text: str) -> Leaderboard:
        """The inverse of `to_json`."""
        saved = json.loads(text)
        tables = {name: pd.DataFrame(**table) for name, table in saved["tables"].items()}
        return cls(**saved | {"tables": tables, "target": Target(saved["target"])})


def _records(table: pd.DataFrame) -> list[dict[str, Any]]:
    return json.loads(table.to_json(orient="records", double_precision=DECIMALS))


def small_sample_notes(predictions: Predictions) -> list[str]:
    """A note, if the test rows are too few for a verdict."""
    if predictions.can_judge:
        return []
    return [
        f"With under {FEWEST_FOR_VERDICT} different test listings the errors are rough, and no gap "
        "can be told from noise. Use more rows."
    ]


def recorded_leaderboard(listings: Listings) -> Leaderboard | None:
    """The leaderboard that ships with the app, if these are the listings it was recorded on."""
    board = Leaderboard.from_json(RECORDED.read_text(encoding="utf-8"))
    return board if board.is_about(listings) else None
