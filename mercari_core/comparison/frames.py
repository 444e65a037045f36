"""`compare` and `evaluate` for a notebook, which `mercari_core` exports. Both return frames."""

import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from mercari_core.comparison import evaluation, scores
from mercari_core.comparison.comparison_plan import ComparisonPlan, model_names, usual_models
from mercari_core.comparison.given_columns import read_with_columns
from mercari_core.comparison.leaderboard import Leaderboard
from mercari_core.data.options import AS_FOUND, ReadOptions
from mercari_core.errors import InputError
from mercari_core.listings import Listings
from mercari_core.pricer.model import PriceModel
from mercari_core.sources import Data, as_source, read_source

Model: TypeAlias = PriceModel | Path | str


def compare(
    data: Data | Listings | None = None,
    models: Sequence[str] | str | None = None,
    options: ReadOptions = AS_FOUND,
    *,
    by: str | None = None,
    against: str | None = None,
    predictions: bool = False,
    **plan: Any,
) -> pd.DataFrame:
    """Train entries of the catalog on these sales, or else the sample: one row each, best first.

    `plan` takes the options of `mercari compare`, such as `rows`, `split`, `folds` and `tune`.
    `by`, `against` and `predictions` are as in `evaluate`.
    """
    listings = data if isinstance(data, Listings) else read_source(data, options).listings
    if "folds" in plan:
        plan.setdefault("split", "k-fold")
    names = usual_models(listings) if models is None else model_names(models, listings)
    board = scores.compare(listings, ComparisonPlan(names, **plan))
    return _frame(board, by, against, predictions)


def evaluate(
    data: Data | Listings,
    models: Model | Sequence[Model] | Mapping[str, Model] = (),
    columns: str | Sequence[str] = (),
    options: ReadOptions = AS_FOUND,
    *,
    by: str | None = None,
    against: str | None = None,
    predictions: bool = False,
) -> pd.DataFrame:
    """Score fitted or saved models, and columns of predictions: one row each, best first.

    With neither, it scores the market's model. Gaps are to the leader, or to the model `against`.
    `by` gives a row for each model in each "month", "category" and so on, and `predictions` one
    for each sale.
    """
    names = [columns] if isinstance(columns, str) else list(columns)
    if isinstance(models, Mapping):
        opened = {
            name: model
            for name, given in models.items()
            for model in evaluation.named_models([given]).values()
        }
    else:
        listed = [models] if isinstance(models, Model) else list(models)
        opened = evaluation.named_models(listed if listed or names else [evaluation.MARKET])
    if not isinstance(data, Listings):
        reading, given = read_with_columns(as_source(data), names, options, opened)
        data = reading.listings
    elif names:
        raise InputError("What `read` returns keeps no predictions; pass the file or frame itself.")
    else:
        given = pd.DataFrame()
    board = evaluation.evaluate(data, opened, given, options.photos)
    return _frame(board, by, against, predictions)


def _frame(board: Leaderboard, by: str | None, against: str | None, rows: bool) -> pd.DataFrame:
    failures = (f"No result from {name}: {reason}" for name, reason in board.failures.items())
    for message in (*board.warnings, *failures):
        warnings.warn(message, stacklevel=3)
    if rows:
        frame = board.estimated.row_by_row()
    else:
        frame = board.by(by, against) if by else board.scores_against(against)
    frame.attrs["notes"] = board.notes
    if board.advice:
        frame.attrs["advice"] = board.advice
    return frame
