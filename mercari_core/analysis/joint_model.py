"""One regression of log price on every label and number: what each does, other things equal."""

from __future__ import annotations

import warnings
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import linalg

from mercari_core.analysis.absorber import Absorber, Codes, dummies, independent_columns
from mercari_core.analysis.inference import margin
from mercari_core.analysis.traits import Number, varying_labels, varying_numbers, with_log_prices
from mercari_core.analysis.view import (
    FEWEST_TO_NAME,
    FLAG_WORDS,
    MISSING,
    Groups,
    View,
    remembered_for,
)
from mercari_core.errors import InputError
from mercari_core.stats.group_moments import Floats

JOINT_SAMPLE = 200_000
# The terms are a dense matrix, so a file with many columns gets a smaller sample.
_MAX_CELLS = 10_000_000
# So many labels of a column get a premium. The rest are held equal too, but only absorbed.
NAMED_LABELS = 12
# Beyond the largest factor, levels meet in one dense matrix.
_MAX_CROSSED_LEVELS = 2000
# How surely one column must give away another for the two to count as nested.
_NESTED = 0.9
_FEWEST_FREEDOM = 2
_TERM_COLUMNS = ["factor", "label", "against", "step", "listings", "slope", "low", "high"]


@dataclass(frozen=True)
class JointModel:
    """The fit, on the scale of log price."""

    # `factor`, `listings`, and `slope` from `low` to `high`: for a `label` `against` another, or
    # for one unit of a number, which people would rather read per `step`.
    terms: pd.DataFrame
    # By factor, largest first: its `own` share of the variance, and its share when fitted `alone`.
    shares: pd.DataFrame
    explained: float
    listings: int
    available: int  # More than `listings` where those are a sample.
    finer: Mapping[str, list[str]]  # The factors that give each one away, so are not held equal.
    pooled_below: int  # Labels with fewer listings than this count as one.


@dataclass(frozen=True)
class _Design:
    log_price: Floats
    labels: Mapping[str, Groups]
    numbers: Mapping[str, Number]
    # Which rows lack each number. That is always held equal, and earns the number no share.
    gaps: Sequence[Codes]

    def without(self, names: Collection[str]) -> _Design:
        return replace(
            self,
            labels={name: each for name, each in self.labels.items() if name not in names},
            numbers={name: each for name, each in self.numbers.items() if name not in names},
        )

    def absorber(self, factors: Sequence[Codes]) -> Absorber:
        return Absorber.of_factors([*factors, *self.gaps], len(self.log_price))

    def unexplained(self) -> tuple[float, float]:
        """The residual sum of squares and its degrees of freedom."""
        absorber = self.absorber([groups.codes for groups in self.labels.values()])
        given = np.column_stack([self.log_price, *(n.centred for n in self.numbers.values())])
        left = absorber.residuals(given)
        y, x = left[:, 0], left[:, 1:]
        kept, factor = independent_columns(x.T @ x, (given[:, 1:] ** 2).sum(axis=0))
        fitted = linalg.solve_triangular(factor, x[:, kept].T @ y, trans="T")
        return max(y @ y - fitted @ fitted, 0), absorber.freedom - len(kept)


@remembered_for
def fit_joint_model(view: View) -> JointModel:
    """Fit these rows. Rows that cannot tell anything raise an InputError that says why."""
    priced = with_log_prices(view)
    most_terms = NAMED_LABELS * len(varying_labels(priced)) + len(view.listings.extras) + 1
    view = priced.sample(min(JOINT_SAMPLE, _MAX_CELLS // most_terms))
    if not np.ptp(view.price):
        raise InputError("All these listings have the same price, so there is nothing to explain.")
    stated, numbers = varying_labels(view), varying_numbers(view) | _time(view)
    labels, pooled_below = _pool_rare_labels(stated, len(view))
    gaps = [number.unknown.astype(np.intp) for number in numbers.values() if number.unknown.any()]
    design = _Design(np.log(view.price), labels, numbers, gaps)
    names = [*labels, *numbers]
    if not stated and not numbers:
        raise InputError(
            "Nothing but the text differs between these listings. Price drivers need a column "
            "such as category, brand, condition or year."
        )
    squares, freedom = design.unexplained()
    if freedom < _FEWEST_FREEDOM or not names:
        raise InputError("These listings are too few to tell one column's effect from another's.")
    finer = {name: [other for other in labels if _nests(stated, other, name)] for name in names}
    total = float(np.var(design.log_price) * len(view))

    def share(fuller: tuple[float, float], lesser: tuple[float, float]) -> float:
        # Omega squared: the squares gained, less what so many columns would gain by chance.
        noise = fuller[0] / max(fuller[1], 1)
        gain = lesser[0] - fuller[0] - (lesser[1] - fuller[1]) * noise
        return max(gain / (total + noise), 0)

    nothing, shares, terms = design.without(names).unexplained(), {}, []
    for left_out in dict.fromkeys(map(tuple, finer.values())):
        part = design.without(left_out)
        read = [name for name in names if tuple(finer[name]) == left_out]
        fit = part.unexplained() if left_out else (squares, freedom)
        terms.append(_terms(part, read))
        for name in read:
            alone = design.without(set(names) - {name}).unexplained()
            shares[name] = share(fit, part.without([name]).unexplained()), share(alone, nothing)
    ranked = pd.DataFrame(shares, ["own", "alone"]).T.sort_values(["own", "alone"], ascending=False)
    table = pd.concat(terms).sort_values(
        "factor", key=lambda factors: factors.map(ranked.index.get_loc), kind="stable"
    )
    return JointModel(
        table.reset_index(drop=True),
        ranked,
        share((squares, freedom), (total, len(view) - 1)),
        len(view),
        len(priced),
        {name: others for name, others in finer.items() if others},
        pooled_below,
    )


def _time(view: View) -> dict[str, Number]:
    """The date in days, so that a drift in prices is not put down to what was sold late."""
    if not view.has("date"):
        return {}
    dates = view.column("date").dt.normalize()
    days = Number.of((dates - dates.min()).dt.days.to_numpy(np.float64))
    return {"date": days} if days.centred.any() else {}


def _pool_rare_labels(labels: Mapping[str, Groups], rows: int) -> tuple[dict[str, Groups], int]:
    """Merge each column's rare labels, only as far as leaves two rows for every level."""
    minimum = 1
    while True:
        pooled = {}
        for name, groups in labels.items():
            rare = groups.counts()[groups.codes] < minimum
            codes = np.where(rare, len(groups.labels), groups.codes)
            if np.ptp(codes):
                pooled[name] = replace(groups, codes=codes)
        levels = sorted(np.count_nonzero(groups.counts()) - 1 for groups in pooled.values())
        if sum(levels) <= rows / 2 and sum(levels[:-1]) <= _MAX_CROSSED_LEVELS:
            return pooled, minimum
        minimum += 1 + minimum // 3


def _nests(labels: Mapping[str, Groups], fine: str, coarse: str) -> bool:
    """Whether one column gives the other away, as a car's model does its make."""
    if coarse not in labels:
        return False
    both = (labels[fine].codes > 0) & (labels[coarse].codes > 0)
    if not both.any():
        return False
    inner, outer = dummies(labels[fine].codes[both]), dummies(labels[coarse].codes[both])
    rows, levels = inner.shape
    if not 1 < outer.shape[1] < levels <= rows - FEWEST_TO_NAME:
        return False
    # Goodman and Kruskal's tau, adjusted for the number of levels.
    within = rows - ((inner.T @ outer).power(2).sum(axis=1) / inner.sum(axis=0)).sum()
    overall = rows - (outer.sum(axis=0) ** 2).sum() / rows
    return bool(1 - within / (rows - levels) / (overall / (rows - 1)) > _NESTED)


def _named_codes(name: str, groups: Groups) -> list[int]:
    """The labels to give a premium for, after the one that they are measured against."""
    counts = groups.counts()[: len(groups.labels)]
    order = np.argsort(-counts, kind="stable")
    # Having no brand is the natural yardstick. Elsewhere a blank says nothing.
    usable = order[(counts[order] >= FEWEST_TO_NAME) & ((order > 0) | (name == "brand"))]
    named = usable[: NAMED_LABELS + 1].tolist()
    has_order = name in ("condition", "shipping") or set(groups.labels[1:]) == {
        *FLAG_WORDS.values()
    }
    return sorted(named) if has_order else named


def _step(name: str, number: Number) -> float:
    """A round amount of a number, about as large as its usual spread."""
    spread = number.centred[~number.unknown].std()
    if name == "date":
        return next((days for days in (365, 30, 7) if spread >= days / 2), 1)
    step = 10.0 ** np.floor(np.log10(spread))
    whole_numbers = np.allclose((gaps := np.diff(number.centred[~number.unknown])), gaps.round())
    return max(step, 1) if whole_numbers else step


def _terms(design: _Design, names: list[str]) -> pd.DataFrame:
    """The slopes and premiums of these factors, with everything else absorbed."""
    rows: list[tuple] = []
    columns, absorbed = [], []
    for name, groups in design.labels.items():
        codes = groups.codes
        if name in names and len(named := _named_codes(name, groups)) > 1:
            against = groups.labels[named[0]].replace(MISSING, "no brand")
            for code in named[1:]:
                columns.append(codes == code)
                label = groups.labels[code].replace(MISSING, "no brand")
                rows.append((name, label, against, np.nan, int(columns[-1].sum())))
            codes = np.where(np.isin(codes, named), named[0], codes)
        absorbed.append(codes)
    for name, number in design.numbers.items():
        columns.append(number.centred)
        rows.append((name, None, None, _step(name, number), int((~number.unknown).sum())))
    table = pd.DataFrame(rows, columns=_TERM_COLUMNS[:-3])
    if rows:
        given = np.column_stack([design.log_price, *columns])
        table = table.join(_estimates(design.absorber(absorbed), given), how="inner")
    return table[table["factor"].isin(names)].reindex(columns=_TERM_COLUMNS)


def _estimates(absorber: Absorber, given: Floats) -> pd.DataFrame:
    """The first column regressed on the others, by position, less those that the data confounds."""
    from statsmodels.regression.linear_model import OLS

    left = absorber.residuals(given)
    size = np.sqrt((given[:, 1:] ** 2).sum(axis=0))
    x = left[:, 1:] / size
    gram = x.T @ x
    kept, factor = independent_columns(gram, np.ones(len(gram)))
    if not len(kept):
        return pd.DataFrame()
    model = OLS(left[:, 0], x[:, kept], hasconst=False)
    model.df_resid = freedom = absorber.freedom - len(kept)
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        fit = model.fit(method="qr")
        # Robust errors suit unequal variances but run too small on few listings: take the larger.
        half = margin(np.maximum(fit.HC1_se, fit.bse), int(freedom))
    repeats = linalg.cho_solve((factor, False), np.delete(gram[kept], kept, axis=1))
    estimates = {"slope": fit.params, "low": fit.params - half, "high": fit.params + half}
    table = pd.DataFrame(estimates, kept).div(size[kept], axis=0)
    return table[(np.abs(repeats) < 1e-6).all(axis=1)]
