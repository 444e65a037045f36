"""Find rows whose cells are shifted sideways, from each column's usual type."""

from dataclasses import dataclass

import polars as pl

from mercari_core.data.columns.privacy import is_personal
from mercari_core.data.files.grid import OVERFLOWS, UNEVEN

EMPTY, WORDS, NUMBER, DATE = range(4)
_EMPTY = r'(?i)^\s*(="?)?(-*|n/a|null|nan)"?\s*$'
_NUMBER = r"^[^\pL\d]{0,5}\d[\d.,' ]*[^\pL\d]{0,3}$"
_DATE = r"^\s*(\d{4}-\d\d-\d\d|\d\d?[/.-](\d\d?|\pL{3})[/.-]\d{2,4}\b|\pL{3} \d\d?, \d{4})"
# A column has a usual type if at most this share of its cells, or just one, differs.
RARE = 0.1


def _shapes(block: pl.DataFrame) -> pl.DataFrame:
    text = pl.all().cast(pl.String)
    return block.select(
        pl.when(text.str.contains(_EMPTY).fill_null(True))
        .then(EMPTY)
        .when(text.str.contains(_DATE))
        .then(DATE)
        .when(text.str.contains(_NUMBER))
        .then(NUMBER)
        .otherwise(WORDS)
        .cast(pl.Int8)
        .name.keep()
    )


@dataclass(frozen=True)
class ColumnTypes:
    """The usual type of each of a file's columns."""

    names: list[str]
    shapes: list[int | None]  # None where a column is mixed.
    filled: list[bool]
    last_person: int  # The place of the last column that nearly always holds someone's details.

    @classmethod
    def of(cls, sample: pl.DataFrame, names: list[str]) -> "ColumnTypes":
        """Infer the types from a sample's rows of the right length."""
        even = sample.filter(~sample[UNEVEN]) if UNEVEN in sample else sample
        shapes: list[int | None] = []
        filled = []
        for column in _shapes(even[names]).to_numpy().T.tolist():
            counts = {shape: column.count(shape) for shape in (WORDS, NUMBER, DATE)}
            usual, cells = max(counts, key=counts.__getitem__), sum(counts.values())
            others = cells - counts[usual]
            is_usual = others <= max(RARE * cells, 1) and others < counts[usual]
            shapes.append(usual if is_usual else None if cells or not column else EMPTY)
            filled.append(cells > 0 and len(column) - cells <= max(RARE * len(column), 1))
        people = [place for place, name in enumerate(names) if filled[place] and is_personal(name)]
        return cls(names, shapes, filled, max(people, default=0))

    def mark(self, block: pl.DataFrame) -> pl.DataFrame:
        """The block, with OVERFLOWS set on the shifted rows."""
        no = pl.repeat(False, len(block), eager=True)
        uneven = block.get_column(UNEVEN, default=no)
        shapes = _shapes(block[self.names])
        misplaced = [
            (pl.col(name) >= NUMBER) & (pl.col(name) != shape)
            for name, shape in zip(self.names, self.shapes, strict=True)
            if shape is not None
        ]
        suspect = shapes.with_columns(pl.any_horizontal(False, *misplaced).alias(UNEVEN))[UNEVEN]
        places = (suspect | uneven).arg_true()
        rows = zip(places, shapes[places].iter_rows(), uneven.gather(places), strict=True)
        shifted = [place for place, row, is_uneven in rows if self._is_shifted(row, is_uneven)]
        marks = block.get_column(OVERFLOWS, default=no).clone().scatter(shifted, True)
        return block.with_columns(marks.alias(OVERFLOWS)).drop(UNEVEN, strict=False)

    def _is_shifted(self, row: tuple[int, ...], uneven: bool) -> bool:
        for place, shape in enumerate(row):
            is_misplaced = shape >= NUMBER and self.shapes[place] not in (shape, None)
            if is_misplaced and (
                uneven or any(self._is_missed(row, place, way) for way in (-1, 1))
            ):
                return True
        # In a short row that lacks its buyer, the name may stand in any earlier column.
        last = max((place for place, shape in enumerate(row) if shape != EMPTY), default=0)
        return uneven and 0 < last < self.last_person and row[last] == WORDS

    def _is_missed(self, row: tuple[int, ...], misplaced: int, way: int) -> bool:
        """Whether the adjacent columns of a misplaced value's type are missing one such value."""
        place = misplaced + way
        while 0 <= place < len(row) and self.shapes[place] == row[misplaced]:
            if row[place] != row[misplaced]:
                return row[place] != EMPTY or self.filled[place]
            place += way
        return False
