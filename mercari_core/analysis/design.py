"""One regression of log price on every label and number, from which the drivers are all read."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import permutations

import numpy as np
import pandas as pd
from scipy import linalg, sparse

from mercari_core.analysis.absorber import Absorber, Codes, dummies, independent_columns
from mercari_core.analysis.covariates import Number, blanks, varying_labels, varying_numbers
from mercari_core.analysis.inference import ESTIMATES, VarianceComponents, item_codes, t_tests
from mercari_core.analysis.trends import indexed_periods
from mercari_core.analysis.view import FEWEST_TO_NAME, Groups, View, memoized
from mercari_core.stats.group_moments import Floats

# Beyond the largest factor, levels meet in one dense matrix.
_MAX_CROSSED_LEVELS = 2000
# How well one column must predict another (Goodman and Kruskal's tau) to be nested in it.
_NESTED, _NESTING_SAMPLE = 0.9, 10_000


@dataclass(frozen=True)
class Design:
    """The rows' log prices, and what may explain them."""

    log_price: Floats
    items: Codes
    labels: Mapping[str, Groups]
    numbers: Mapping[str, Number]
    # Which rows are blank in a column, and each row's period in the price index. These are always
    # held equal, and earn no column a share.
    blanks: Sequence[Codes]
    periods: Codes | None
    finer: Mapping[str, list[str]]  # The columns nested in each one, which are not held equal.
    pooled_below: int  # Labels with fewer listings than this count as one.

    @property
    def names(self) -> list[str]:
        """The columns of labels and of numbers."""
        return [*self.labels, *self.numbers]

    @property
    def held_equal(self) -> list[str]:
        """`names`, and the date where its periods are controlled for."""
        return self.names + ["date"] * (self.periods is not None)

    def without(self, names: Collection[str]) -> Design:
        """The same rows, with these columns no longer held equal."""
        return replace(
            self,
            labels={name: each for name, each in self.labels.items() if name not in names},
            numbers={name: each for name, each in self.numbers.items() if name not in names},
        )

    def beside(self, name: str) -> Design:
        """What is held equal when this column is measured."""
        return self.without([name, *self.finer.get(name, [])])

    def factors(self) -> list[Codes]:
        """Everything that sorts the rows into groups."""
        periods = [] if self.periods is None else [self.periods]
        return [*(groups.codes for groups in self.labels.values()), *self.blanks, *periods]

    def scaled_numbers(self) -> list[sparse.csr_array]:
        """A column for each number."""
        return [sparse.csr_array(n.standardised[:, None]) for n in self.numbers.values()]

    def absorber(self, *more: Codes, item_penalty: float = 0) -> Absorber:
        """The fit on all of it and on any more factors, with or without items as random effects."""
        factors, numbers = [*self.factors(), *more], self.scaled_numbers()
        if not item_penalty:
            return Absorber.of_factors(factors, len(self.log_price), numbers)
        columns = sparse.hstack([dummies(0 * self.items, *factors), *numbers], format="csr")
        return Absorber(self.items, columns, group_penalty=item_penalty)

    def estimates(self, columns: Floats, comparisons: Floats | int, *more: Codes) -> pd.DataFrame:
        """The ESTIMATES of these columns by position, less those that the data confounds.

        Each interval and `p` is corrected for its number of `comparisons`.
        """
        absorber = self.absorber(*more)
        size = np.sqrt(np.einsum("ij,ij->j", columns, columns))
        residualized = absorber.residuals(columns / size)
        gram = residualized.T @ residualized
        kept, factor = independent_columns(gram.copy(), np.ones(len(gram)))
        if not len(kept) or absorber.dof - len(kept) < 1:
            return pd.DataFrame(columns=ESTIMATES, dtype=float)
        residualized = residualized[:, kept]
        weights = residualized @ linalg.cho_solve((factor, False), np.eye(len(kept)))
        noise = VarianceComponents.of(
            self.items,
            self.log_price,
            lambda values: absorber.residuals(values) - residualized @ (weights.T @ values),
            absorber.dof - len(kept),
        )
        if penalty := noise.item_penalty:
            scaled = columns[:, kept] / size[kept]
            weighted = self.absorber(*more, item_penalty=penalty).residuals(scaled)
            weights = weighted @ np.linalg.inv(scaled.T @ weighted)
            plain = absorber.residuals(self.log_price[:, None])[:, 0]
            noise = replace(noise, residuals=plain - residualized @ (self.log_price @ weights))
        error, dof = noise.errors(weights)
        slope, error = self.log_price @ weights / size[kept], error / size[kept]
        tests = np.broadcast_to(comparisons, len(size))[kept]
        table = t_tests(slope, error, dof, tests).set_axis(kept)
        repeats = linalg.cho_solve((factor, False), np.delete(gram[kept], kept, axis=1))
        return table[(np.abs(repeats) < 1e-6).all(axis=1)].sort_index()


def _design(view: View) -> Design:
    """The design of these rows, which must all have a price above zero."""
    periods = indexed_periods(view)
    numbers = varying_numbers(view) | (_days(view) if periods is None else {})
    gaps, stated = [number.unknown for number in numbers.values()], {}
    for name, groups in varying_labels(view).items():
        gaps.append(is_blank := blanks(view, name))
        if np.ptp(groups.codes[~is_blank]):
            stated[name] = groups
    labels, pooled_below = _pool_rare_labels(stated, len(view))
    counts, finer = {name: stated[name].counts() for name in labels}, dict[str, list[str]]()
    for coarse, fine in permutations(labels, 2):
        has_more = np.count_nonzero(counts[fine]) > np.count_nonzero(counts[coarse][1:])
        if has_more and _nests(stated[fine].codes, stated[coarse].codes):
            finer.setdefault(coarse, []).append(fine)
    flags = [gap.astype(np.int8) for gap in gaps if gap.any()]
    logs, items = np.log(view.price), item_codes(view)
    return Design(logs, items, labels, numbers, flags, periods, finer, pooled_below)


# A page of a large table needs two: one of every row for the brands, and one of a sample.
design_of = memoized(_design, keep=2)


def _days(view: View) -> dict[str, Number]:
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
            counts = groups.counts()
            codes = np.where(counts < minimum, len(counts), np.arange(len(counts)))
            codes = codes.astype(np.int32)[groups.codes]
            if np.ptp(codes):
                pooled[name] = replace(groups, codes=codes)
        levels = sorted(np.count_nonzero(groups.counts()) - 1 for groups in pooled.values())
        if sum(levels) <= rows / 2 and sum(levels[:-1]) <= _MAX_CROSSED_LEVELS:
            return pooled, minimum
        minimum += 1 + minimum // 3


def _nests(fine: Codes, coarse: Codes) -> bool:
    """Whether one column implies the other, as a car's model does its make."""
    both = np.flatnonzero((fine > 0) & (coarse > 0))
    both = both[:: len(both) // _NESTING_SAMPLE + 1]
    if not len(both):
        return False
    inner, outer = dummies(fine[both]), dummies(coarse[both])
    rows, levels = inner.shape
    if not 1 < outer.shape[1] < levels <= rows - FEWEST_TO_NAME:
        return False
    # Goodman and Kruskal's tau, adjusted for the number of levels.
    within = rows - ((inner.T @ outer).power(2).sum(axis=1) / inner.sum(axis=0)).sum()
    overall = rows - (outer.sum(axis=0) ** 2).sum() / rows
    return bool(1 - within / (rows - levels) / (overall / (rows - 1)) > _NESTED)
