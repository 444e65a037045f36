"""What each column explains, and what each of its values does to price, other things equal."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from mercari_core.analysis.absorber import Absorber
from mercari_core.analysis.covariates import Number, blanks, varying_labels, with_log_prices
from mercari_core.analysis.design import Design, design_of
from mercari_core.analysis.inference import (
    ALPHA,
    ESTIMATES,
    MAX_RANDOM_EFFECT_GROUPS,
    DesignEffect,
    VarianceComponents,
)
from mercari_core.analysis.view import FEWEST_TO_NAME, FLAG_WORDS, MISSING, View, memoized
from mercari_core.errors import InputError

JOINT_SAMPLE = 200_000
# The terms are a dense matrix, so a file with many columns gets a smaller sample.
_MAX_CELLS = 10_000_000
# So many labels of a column get a premium. The rest are held equal too, but only absorbed.
NAMED_LABELS = 12
_FEWEST_DOF = 2
_TERM_COLUMNS = ["factor", "label", "against", "step", "listings"]


@dataclass(frozen=True)
class JointModel:
    """How the variance of log price divides among the columns."""

    # By factor, largest first: its `own` share of the variance, whether that is `clear` of
    # chance, and its share when fitted `alone`.
    shares: pd.DataFrame
    explains_any: bool  # Whether any column is beyond chance, in the fit or alone.
    explained: float
    listings: int
    available: int  # More than `listings` where those are a sample.
    items: int
    finer: Mapping[str, list[str]]
    pooled_below: int
    holds_periods: bool  # What differs between periods is then no column's share.


@dataclass(frozen=True)
class _Fit:
    design: Design
    absorber: Absorber
    squares: float

    @classmethod
    def of(cls, design: Design) -> _Fit:
        absorber = design.absorber()
        return cls(design, absorber, absorber.squares(design.log_price))

    @property
    def dof(self) -> float:
        return self.absorber.dof

    @cached_property
    def noise(self) -> VarianceComponents:
        design = self.design
        return VarianceComponents.of(
            design.items, design.log_price, self.absorber.residuals, self.dof
        )

    @property
    def variance(self) -> float:
        return max(self.squares / max(self.dof, 1), 1e-12)

    def test(self, name: str, restricted: _Fit) -> tuple[float, float]:
        """The p of the column that `restricted` lacks, and the mean F under the null."""
        if name in self.design.labels:
            groups = self.design.labels[name].codes
        else:  # For a number, take the design effect of a split at its mean.
            groups = (self.design.numbers[name].centred > 0).astype(np.int32)
        repeats, df = DesignEffect.of(self.noise, groups), restricted.dof - self.dof
        if not df:
            return 1, 1
        if df < MAX_RANDOM_EFFECT_GROUPS and (penalty := self.noise.item_penalty):
            fits = (each.design.absorber(item_penalty=penalty) for each in (restricted, self))
            return self.noise.random_effects_p(*fits), repeats.inflation
        f = (restricted.squares - self.squares) / df / self.variance
        return repeats.p(f, df, max(self.dof, 1)), repeats.inflation


def joint_sample(view: View) -> View:
    """The rows that the joint model is fitted on."""
    priced = with_log_prices(view)
    most_terms = NAMED_LABELS * len(varying_labels(priced)) + len(view.listings.extras) + 1
    return priced.sample(min(JOINT_SAMPLE, _MAX_CELLS // most_terms))


@memoized
def fit_joint_model(view: View) -> JointModel:
    """Fit these rows. Rows that cannot tell anything raise an InputError that says why."""
    sample = joint_sample(view)
    if not np.ptp(sample.price):
        raise InputError("All these listings have the same price, so there is nothing to explain.")
    design = design_of(sample)
    if not design.names and design.pooled_below == 1:
        raise InputError(
            "Nothing but the text and the date differs between these listings. Price drivers "
            "need a column such as category, brand, condition or year."
        )
    full = _Fit.of(design)
    if full.dof < _FEWEST_DOF or not design.names:
        raise InputError("These listings are too few to tell one column's effect from another's.")
    total, nothing = np.var(design.log_price) * len(sample), _Fit.of(design.without(design.names))

    def omega_squared(unrestricted: _Fit, restricted: _Fit, inflation: float = 1) -> float:
        # The sum of squares explained, less its expected value under the null.
        df = restricted.dof - unrestricted.dof
        gain = restricted.squares - unrestricted.squares - df * unrestricted.variance * inflation
        return max(gain, 0) / (total + unrestricted.variance)

    alone = {name: _Fit.of(design.without(set(design.names) - {name})) for name in design.names}
    rows, level = {}, ALPHA / len(design.names)
    for name in design.names:
        unrestricted = _Fit.of(design.without(design.finer[name])) if name in design.finer else full
        restricted = _Fit.of(design.beside(name))
        p, inflation = unrestricted.test(name, restricted)
        inflation = 1 if p < level else inflation
        own, whole = (
            omega_squared(*fits, inflation)
            for fits in [(unrestricted, restricted), (alone[name], nothing)]
        )
        rows[name] = own, p < level, whole
    shares = pd.DataFrame(rows.values(), list(rows), ["own", "clear", "alone"])
    return JointModel(
        shares.sort_values(["own", "alone"], ascending=False),
        shares["clear"].any()
        or any(fit.test(name, nothing)[0] < level for name, fit in alone.items()),
        omega_squared(full, nothing),
        len(sample),
        len(with_log_prices(view)),
        int(design.items.max() + 1),
        design.finer,
        design.pooled_below,
        design.periods is not None,
    )


@memoized
def joint_terms(view: View, factors: tuple[str, ...] | None = None) -> pd.DataFrame:
    """The terms of these factors or of all, the largest own share first.

    Each has `listings` and the ESTIMATES: for a `label` `against` another, or for one unit of a
    number, which people would rather read per `step`. The intervals all hold together.
    """
    ranked = fit_joint_model(view).shares.index
    sample = joint_sample(view)
    design, together = design_of(sample), dict[tuple[str, ...], list[str]]()
    for name in ranked if factors is None else factors:
        together.setdefault(tuple(design.finer.get(name, [])), []).append(name)
    parts = [
        _terms(sample, design.without(finer), names, len(ranked))
        for finer, names in together.items()
    ]
    table = pd.concat(parts or [_terms(sample, design, [], 1)])
    table = table.sort_values("factor", key=lambda names: names.map(ranked.get_loc), kind="stable")
    return table.reset_index(drop=True)


def _named_codes(view: View, name: str, codes: np.ndarray) -> list[int]:
    """The labels to give a premium for, after the one that they are measured against."""
    labels = view.groups(name).labels
    counts = np.bincount(codes[~blanks(view, name)], minlength=len(labels))[: len(labels)]
    order = np.argsort(-counts, kind="stable")
    named = order[counts[order] >= FEWEST_TO_NAME][: NAMED_LABELS + 1].tolist()
    has_order = name in ("condition", "shipping") or set(labels[1:]) == {*FLAG_WORDS.values()}
    return sorted(named) if has_order else named


def _step(name: str, number: Number) -> float:
    """A round amount of a number, about as large as its usual spread."""
    spread = number.centred[~number.unknown].std()
    if name == "date":
        return next((days for days in (365, 30, 7) if spread >= days / 2), 1)
    step = 10.0 ** np.floor(np.log10(spread))
    whole_numbers = np.allclose((gaps := np.diff(number.centred[~number.unknown])), gaps.round())
    return max(step, 1) if whole_numbers else step


def _terms(view: View, design: Design, names: Collection[str], factors: int) -> pd.DataFrame:
    """The slopes and premiums of these columns, with everything else absorbed."""
    rows: list[tuple] = []
    columns, merged, comparisons = [], [], []
    for name in names:
        if number := design.numbers.get(name):
            columns.append(number.centred)
            rows.append((name, None, None, _step(name, number), int((~number.unknown).sum())))
            comparisons.append(factors)
            continue
        codes = design.labels[name].codes
        named = _named_codes(view, name, codes)
        labels = [label.replace(MISSING, "no brand") for label in design.labels[name].labels[named]]
        for code, label in zip(named[1:], labels[1:], strict=True):
            columns.append(codes == code)
            rows.append((name, label, labels[0], np.nan, int(columns[-1].sum())))
            # Each column has an equal part of the 5%, which its labels share.
            comparisons.append(factors * (len(named) - 1))
        merged.append(np.where(np.isin(codes, named), named[0], codes) if named else codes)
    table = pd.DataFrame(rows, columns=_TERM_COLUMNS)
    if rows:
        given = np.column_stack(columns).astype(np.float64)
        found = design.without(names).estimates(given, np.array(comparisons), *merged)
        table = table.join(found, how="inner")
    return table.reindex(columns=[*_TERM_COLUMNS, *ESTIMATES])


@dataclass(frozen=True)
class Slopes:
    """The change in log price per step of a column, each as one row of ESTIMATES or none."""

    raw: pd.DataFrame
    like_for_like: pd.DataFrame
    held: list[str]  # What like for like holds equal.

    @classmethod
    def of(cls, view: View, term: str) -> Slopes:
        """Like for like is the joint model's own regression, so the two always agree."""
        nothing = pd.DataFrame(columns=ESTIMATES, dtype=float)
        if not (view.price > 0).any():
            return cls(nothing, nothing, [])
        sample = joint_sample(view)
        design = design_of(sample)
        if term not in design.labels:
            return cls(nothing, nothing, [])
        steps = np.nan_to_num(sample.column(term).to_numpy(np.float64))[:, None]
        others, comparisons = design.beside(term), len(design.names)
        is_blank = (~sample.filled(term)).astype(np.int8)
        bare = replace(design, labels={}, numbers={}, blanks=[is_blank], periods=None)
        matched = others.estimates(steps, comparisons) if others.held_equal else nothing
        return cls(bare.estimates(steps, comparisons), matched, others.held_equal)
