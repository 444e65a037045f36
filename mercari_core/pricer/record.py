"""What a model notes about its own training."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import UTC, datetime

from mercari_core.pricer.engine import Engine


@dataclass(frozen=True)
class TrainingRecord:
    """When a model was trained and how it did then. Models saved in format 1 noted neither."""

    trained_at: str | None = None  # ISO 8601, in UTC.
    held_out_error: float | None = None  # The target's metric, on the `calibration_rows`.

    @classmethod
    def of(cls, engine: Engine) -> TrainingRecord:
        """The record of an engine that has just been fitted."""
        return cls(datetime.now(UTC).isoformat(timespec="seconds"), engine.held_out_error)
