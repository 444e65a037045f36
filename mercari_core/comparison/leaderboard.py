"""A comparison's results as summaries, which hold no listing and so can be kept and shipped."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import Any

import pandas as pd

from mercari_core.listings import Listings, Target
from mercari_core.runtime.paths import ASSETS_DIR

RECORDED = ASSETS_DIR / "leaderboard.json"
DECIMALS = 5


@dataclass(frozen=True, eq=False)
class Leaderboard:
    """Tidy tables, most with a `model` column, and what they were measured on.

    The tables are described in `scores` and `error_tables`.
    """

    tables: dict[str, pd.DataFrame]
    failures: dict[str, str]
    target: Target
    currency: str | None
    data: str
    source_rows: int
    rows: int
    test_rows: int
    split: str
    hardware: str
    notes: list[str]
    command: str | None = None

    @property
    def scores(self) -> pd.DataFrame:
        """One row a model, best first."""
        return self.tables["scores"]

    @property
    def metric(self) -> str:
        """The headline error's name, for people."""
        return self.target.metric.upper()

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
            for table in ("searches", "curve", "photos"):
                if len(own := self.of(table, row["model"])):
                    row[table] = _records(own)
        return rows + [
            {"model": name, self.target.metric: None, "failure": reason}
            for name, reason in self.failures.items()
        ]

    def to_json(self) -> str:
        """Everything, as JSON."""
        tables = {
            name: json.loads(table.to_json(orient="split", index=False, double_precision=DECIMALS))
            for name, table in self.tables.items()
        }
        facts = {name: value for name, value in vars(self).items() if name != "tables"}
        return json.dumps(facts | {"tables": tables}, separators=(",", ":"))

    @classmethod
    def from_json(cls, text: str) -> Leaderboard:
        """The inverse of `to_json`."""
        saved = json.loads(text)
        tables = {name: pd.DataFrame(**table) for name, table in saved["tables"].items()}
        return cls(**saved | {"tables": tables, "target": Target(saved["target"])})


def _records(table: pd.DataFrame) -> list[dict[str, Any]]:
    return json.loads(table.to_json(orient="records", double_precision=DECIMALS))


def recorded_leaderboard(listings: Listings) -> Leaderboard | None:
    """The leaderboard that ships with the app, if these are the listings it was recorded on."""
    board = Leaderboard.from_json(RECORDED.read_text(encoding="utf-8"))
    return board if (board.data, board.source_rows) == (listings.name, len(listings)) else None
