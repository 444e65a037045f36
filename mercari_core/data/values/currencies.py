"""Settle which currency a file's prices are in, and whether they count cents."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

import polars as pl
from babel.numbers import get_currency_precision

from mercari_core.data.options import AmbiguityError, Question
from mercari_core.data.values.amounts import SHARED_SIGNS, currency_sign, currency_signs
from mercari_core.data.values.cells import as_label, map_distinct
from mercari_core.errors import InputError

# Up to this share of the rows may be in other currencies, and are skipped without asking.
MOST_FOREIGN_SHARE = 0.02
# Codes that are also words, which a header is far likelier to mean.
_WORDS = frozenset({"all", "try", "top", "cup", "pen", "gel", "mop", "mad", "r", "ft", "fr", "р"})
UNITS = {"cents": "Cents, so 1800 is 18.00", "whole": "Whole units, as they stand"}
FEWEST_PRICES = 5


def row_currencies(prices: pl.Series, header: str, stated: pl.Series | None) -> pl.Series:
    """Each row's currency: from its currency column, its price, or else the price's header."""
    signs = currency_signs(prices)
    if stated is not None:
        signs = map_distinct(as_label(stated), currency_sign, pl.String).fill_null(signs)
    parts = re.findall(r"[a-z]{0,2}\$|[^\W\d_]+|[^\w\s]", header.lower())
    named = next(filter(None, (currency_sign(part) for part in parts if part not in _WORDS)), None)
    if named is None:
        return signs
    shared = [sign for sign, codes in SHARED_SIGNS.items() if named in codes]
    return signs.replace(shared, named).fill_null(named) if shared else signs.fill_null(named)


@dataclass
class Currency:
    """One currency for a whole file, fixed by the first block that shows any."""

    chosen: str | None  # By the user, so rows in any other are skipped.
    usual: str | None  # For the layout.
    found: str | None = None

    @property
    def code(self) -> str | None:
        """The currency, if anything has named one."""
        return self.chosen or self.found or self.usual

    def foreign(self, signs: pl.Series) -> pl.Series:
        """Which rows are in another currency. Raises a question if there are more than a few."""
        counts = dict(sorted(signs.drop_nulls().value_counts().iter_rows()))
        codes = {sign: code for sign in counts if (code := self._resolve(sign, counts))}
        rows: Counter[str] = Counter()
        for sign, code in codes.items():
            rows[code] += counts[sign]
        if self.chosen and not self.found and rows and self.chosen not in rows:
            raise InputError(
                f"The prices are in {' and '.join(rows)}, not {self.chosen}, and are never "
                "converted; leave the currency out."
            )
        usual = self.found or max(rows, key=rows.__getitem__, default="")
        if not self.chosen and rows.total() - rows[usual] > MOST_FOREIGN_SHARE * rows.total():
            answers = {code: f"{code} ({count:,} rows)" for code, count in rows.most_common()}
            if self.found:
                answers.setdefault(self.found, self.found)
            text = (
                f"The prices mix currencies: {', '.join(answers.values())}. Only one can be kept."
            )
            raise AmbiguityError(Question("currency", text, answers))
        self.found = usual or None
        others = [sign for sign, code in codes.items() if code != self.code]
        return signs.is_in(others).fill_null(False)

    def _resolve(self, sign: str, others: Collection[str]) -> str | None:
        # Beside prices marked C$ or AU$, a bare $ is the US dollar.
        if sign == "$" and self.code in others:
            return "USD"
        codes = SHARED_SIGNS.get(sign, (sign,))
        named = [self.code] if sign == "$" else [self.code, *others]
        # No krone is likelier than the others.
        return next((code for code in named if code in codes), None if sign == "kr" else codes[0])


def could_be_cents(cells: pl.Series) -> bool:
    """Whether every figure is a bare whole number, as programs write cents."""
    texts = as_label(cells).drop_nulls()
    figures = texts.filter(texts.str.contains(r"\d"))
    return len(figures) > 0 and bool(figures.str.contains(r"^-?\d+(\.0)?$").all())


def cents_question(cells: pl.Series, currency: str | None) -> Question | None:
    """The question for bare prices that are large and end as cents do."""
    if not could_be_cents(cells) or (currency and get_currency_precision(currency) == 0):
        return None
    prices = as_label(cells).cast(pl.Float64, strict=False).drop_nulls()
    ends_so = (prices >= 100) & (prices % 100).is_in([0.0, 49.0, 50.0, 95.0, 99.0])
    if len(prices) < FEWEST_PRICES or ends_so.sum() < 0.9 * len(prices):
        return None
    text = f"The prices in '{cells.name}' were taken as whole units, but they may be cents."
    return Question("unit", text, UNITS)
