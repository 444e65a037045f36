"""The leaderboard's table, with the same headings and rounding on the page and in a terminal."""

import pandas as pd

from mercari_core.comparison.leaderboard import Leaderboard
from mercari_core.comparison.staleness import bias_text
from mercari_core.listings import Target

_VERDICTS = {True: "beyond noise", False: "within noise"}


def _figures(board: Leaderboard) -> list[tuple[str, str, int]]:
    """The heading, column and decimal places of each number that this board has."""
    is_price = board.target is Target.PRICE
    unit = f" ({board.currency})" if is_price and board.currency else ""
    figures = [
        (board.metric, board.target.metric, 4),
        ("Contest score", "contest_score", 4),
        (f"MAE{unit}", "mae", 2 if is_price else 3),
        (f"Median error{unit}", "median_error", 2 if is_price else 3),
        ("Within 25% (%)", "within_25", 1),
        ("R²", "r2", 3),
        (f"Train {board.metric}", "train_error", 3),
        ("Training (s)", "train_seconds", 2),
        ("Rows a second", "rows_per_second", 0),
        ("Size (MB)", "size_mb", 2),
    ]
    return [figure for figure in figures if figure[1] in board.scores]


def decimal_places(board: Leaderboard) -> dict[str, int]:
    """How many decimals each column of numbers shows, by heading."""
    return {heading: decimals for heading, _, decimals in _figures(board)}


def score_table(board: Leaderboard) -> pd.DataFrame:
    """One row a model, best first. Numbers stay numbers, so that the table can be sorted."""
    scores, table = board.scores, pd.DataFrame({"Model": board.scores["model"]})
    for heading, name, decimals in _figures(board):
        values = scores[name].astype(float) * (100 if heading.endswith("(%)") else 1)
        rounded = values.round(decimals) + 0  # Never -0.
        table[heading] = rounded if decimals else rounded.astype(int)
    verdicts = scores["beyond_noise"].map(_VERDICTS)
    gaps = scores["gap"].map("+{:.3f}, ".format) + verdicts
    table.insert(2, "95% interval", scores.apply("{0.low:.3f} to {0.high:.3f}".format, axis=1))
    if len(scores) > 1:
        table.insert(3, "Gap to leader", gaps.mask(scores.index == 0, "leader"))
    return table


def pair_table(board: Leaderboard) -> pd.DataFrame:
    """Each pair once, the one with the lower error first."""
    pairs, rank = board.estimated.pairs(), pd.Index(board.scores["model"]).get_indexer
    pairs = pairs[rank(pairs["model"]) < rank(pairs["versus"])]
    pairs = pairs.sort_values("model", key=rank, kind="stable")
    return pd.DataFrame({"Model": pairs["model"], "Against": pairs["versus"], "Gap": _gaps(pairs)})


def segment_table(board: Leaderboard, way: str, against: str | None = None) -> pd.DataFrame:
    """Each model's error in each level and, where there is another model, the gap between them."""
    found = board.estimated.by(way, against)
    table = pd.DataFrame(
        {
            way.capitalize(): found["level"],
            "Rows": found["rows"],
            "Model": found["model"],
            board.metric: found[board.target.metric].round(3),
        }
    )
    if len(board.scores) > 1:
        gaps = _gaps(found).mask(found["model"] == found["versus"], "")
        table[f"Gap to {found['versus'][0]}"] = gaps
    return table


def staleness_table(board: Leaderboard, model: str) -> pd.DataFrame:
    """One model's bias, coverage and share of unfamiliar titles, overall and by month."""
    parts = [board.of("staleness", model).assign(month="All"), board.of("months", model)]
    found = pd.concat(parts, ignore_index=True)
    bias, low, high = (
        found[name]
        .map(lambda value: bias_text(value, board.target), na_action="ignore")
        .astype("str")
        for name in ("bias", "bias_low", "bias_high")
    )
    columns = {"Month": found["month"], "Bias": bias, "95% interval": low + " to " + high}
    shares = {"Inside the range": "coverage", "Unlike the old": "unfamiliar"}
    for heading, name in shares.items():
        if found[name].count():
            columns[heading] = found[name].map("{:.0%}".format)
    return pd.DataFrame(columns)


def novelty(board: Leaderboard, model: str) -> str:
    """How new the listings are to a model. Empty for a column of predictions."""
    found = board.of("staleness", model).iloc[0]
    if pd.isna(found["unfamiliar"]):
        return ""
    return (
        f"{found['unfamiliar']:.0%} of these titles are unlike any that it learnt from, against "
        f"{found['usual_unfamiliar']:.0%} among its own sales."
    )


def _gaps(table: pd.DataFrame) -> pd.Series:
    gaps = [
        f"{row.gap:+.3f} ({row.gap_low:+.3f} to {row.gap_high:+.3f}), {_VERDICTS[row.beyond_noise]}"
        if pd.notna(row.gap_low)
        else f"{row.gap:+.3f}, too few rows to judge"
        for row in table.itertuples()
    ]
    return pd.Series(gaps, table.index, dtype="str")


def measured_on(board: Leaderboard) -> str:
    """What the figures rest on, in one sentence."""
    listings = f"{board.data}: {board.rows:,} of {board.source_rows:,} listings"
    if board.split is None:
        return f"{listings} scored."
    return f"{listings}, {board.split} split, {board.test_rows:,} test rows, on {board.hardware}."
