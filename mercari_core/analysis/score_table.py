"""The leaderboard's table, with the same headings and rounding on the page and in a terminal."""

import pandas as pd

from mercari_core.analysis.leaderboard import Leaderboard
from mercari_core.listings import Target


def score_table(board: Leaderboard) -> pd.DataFrame:
    """One row a model, best first. Numbers stay numbers, so that the table can be sorted."""
    scores, is_price = board.scores, board.target is Target.PRICE
    unit = f" ({board.currency})" if is_price and board.currency else ""
    verdicts = scores["beyond_noise"].map({True: "beyond noise", False: "within noise"})
    columns = {
        "Model": scores["model"],
        board.metric: scores[board.target.metric].round(4),
        "95% interval": scores.apply("{0.low:.3f} to {0.high:.3f}".format, axis=1),
        "Gap to leader": (scores["gap"].map("+{:.3f}, ".format) + verdicts).mask(
            scores.index == 0, "leader"
        ),
    }
    for heading, name, scale, decimals in [
        ("Contest score", "contest_score", 1, 4),
        (f"MAE{unit}", "mae", 1, 2 if is_price else 3),
        (f"Median error{unit}", "median_error", 1, 2 if is_price else 3),
        ("Within 25% (%)", "within_25", 100, 1),
        ("R²", "r2", 1, 3),
        (f"Train {board.metric}", "train_error", 1, 3),
        ("Training (s)", "train_seconds", 1, 2),
        ("Rows a second", "rows_per_second", 1, 0),
        ("Size (MB)", "size_mb", 1, 2),
    ]:
        if name in scores:
            rounded = (scores[name].astype(float) * scale).round(decimals) + 0  # Never -0.
            columns[heading] = rounded if decimals else rounded.astype(int)
    return pd.DataFrame(columns)


def measured_on(board: Leaderboard) -> str:
    """What the figures rest on, in one sentence."""
    return (
        f"{board.data}: {board.rows:,} of {board.source_rows:,} listings, {board.split} split, "
        f"{board.test_rows:,} test rows, on {board.hardware}."
    )
