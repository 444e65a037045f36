"""What is known of each listing besides its text, in the form that a regression takes."""

from dataclasses import dataclass

import numpy as np

from mercari_core.analysis.view import FEWEST_TO_NAME, Groups, View
from mercari_core.data.headers import squash
from mercari_core.errors import InputError
from mercari_core.stats.group_moments import Floats

# A number this many widths of the middle 90% outside it is taken for a typo, such as 999,999 km.
_FENCE = 3
_OFTEN_UNBRANDED = 0.1


@dataclass(frozen=True)
class Number:
    """A column of numbers about its mean. One that is far out counts as unknown."""

    centred: Floats
    unknown: np.ndarray

    @classmethod
    def of(cls, values: Floats) -> "Number":
        known = np.isfinite(values)
        if known.any():
            low, high = np.quantile(values[known], [0.05, 0.95])
            reach = _FENCE * (high - low) or np.inf
            known &= (values >= low - reach) & (values <= high + reach)
        if not known.any() or not np.ptp(values[known]):
            return cls(np.zeros(len(values)), ~known)
        return cls(np.where(known, values - values[known].mean(), 0), ~known)

    @property
    def standardised(self) -> Floats:
        return self.centred / self.centred.std()

    def filled_from(self, others: "list[Number]") -> "Number":
        """Impute unknown values from the other numbers, or those would absorb their effect."""
        if not others or not self.unknown.any():
            return self
        given = np.column_stack([each.standardised for each in others])
        slopes = np.linalg.lstsq(given[~self.unknown], self.centred[~self.unknown])[0]
        return Number(np.where(self.unknown, given @ slopes, self.centred), self.unknown)


def with_log_prices(view: View) -> View:
    """The rows whose price has a logarithm, so that effects are true percentages."""
    priced = view.where(view.price > 0)
    if not len(priced):
        raise InputError("No listing has a price; choose its column.", "--map price=COLUMN")
    return priced


def names_a_brand(label: str) -> bool:
    """Whether a label is anything but a way to write that there is no brand."""
    return squash(label) not in {"unbranded", "nobrand", "nonbranded", "notbranded"}


def blanks(view: View, name: str) -> np.ndarray:
    """Which rows say nothing in a column of labels. Where many have no brand, that is a label."""
    is_blank = ~view.filled(name)
    is_common = is_blank.sum() >= max(_OFTEN_UNBRANDED * len(view), FEWEST_TO_NAME)
    return is_blank & (name != "brand" or not is_common)


def varying_labels(view: View) -> dict[str, Groups]:
    """The roles and extras that sort these rows into at least two groups, missing included."""
    roles = ["category", "brand", "condition", "shipping"]
    names = filter(view.has, [*roles, *view.listings.extras_of("category", "flag")])
    return {name: groups for name in names if np.ptp((groups := view.groups(name)).codes)}


def varying_numbers(view: View) -> dict[str, Number]:
    """The extra columns of numbers that differ between these rows."""
    numbers = {
        name: Number.of(view.column(name).to_numpy(np.float64))
        for name in view.listings.extras_of("number")
    }
    numbers = {name: number for name, number in numbers.items() if number.centred.any()}
    return {
        name: number.filled_from([each for each in numbers.values() if each is not number])
        for name, number in numbers.items()
    }
