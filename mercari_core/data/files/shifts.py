"""Find rows whose cells have slipped sideways, from what each column usually holds."""

from dataclasses import dataclass

import polars as pl

from mercari_core.data.columns.privacy import is_personal
from mercari_core.data.files.grid import OVERFLOWS, UNEVEN

EMPTY, WORDS, NUMBER, DATE = range(4)
_EMPTY = r'(?i)^\s*(="?)?(-*|n/a|null|nan)"?\s*$'
_NUMBER = r"^[^\pL\d]{0,5}\d[\d.,' ]*[^\pL\d]{0,3}$"
_DATE = r"^\s*(\d{4}-\d\d-\d\d|\d\d?[/.-](\d\d?|\pL{3})[/.-]\d{2,4}\b|\pL{3} \d\d?, \d{4})"
# A column has a habit when at most this share of its cells, or just one, breaks it.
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
class ColumnHabits:
    """What each of a file's columns holds in nearly every row."""

    names: list[str]
    shapes: list[int | None]  # None where a column is mixed.
    filled: list[bool]
    last_person: int  # The place of the last column that nearly always holds someone's details.

    @classmethod
    def of(cls, sample: pl.DataFrame, names: list[str]) -> "ColumnHabits":
        """The habits of a sample's rows of the right length."""
        even = sample.filter(~sample[UNEVEN]) if UNEVEN in sample else sample
        shapes: list[int | None] = []
        filled = []
        for column in _shapes(even[names]).to_numpy().T.tolist():
            counts = {shape: column.count(shape) for shape in (WORDS, NUMBER, DATE)}
            usual, cells = max(counts, key=counts.__getitem__), sum(counts.values())
            others = cells - counts[usual]
            is_habit = others <= max(RARE * cells, 1) and others < counts[usual]
            shapes.append(usual if is_habit else None if cells or not column else EMPTY)
            filled.append(cells > 0 and len(column) - cells <= max(RARE * len(column), 1))
        people = [place for place, name in enumerate(names) if filled[place] and is_personal(name)]
        return cls(names, shapes, filled, max(people, default=0))

    def mark(self, block: pl.DataFrame) -> pl.DataFrame:
        """The block, with OVERFLOWS set on the rows that have slipped."""
        no = pl.repeat(False, len(block), eager=True)
        uneven = block.get_column(UNEVEN, default=no)
        shapes = _shapes(block[self.names])
        strays = [
            (pl.col(name) >= NUMBER) & (pl.col(name) != shape)
            for name, shape in zip(self.names, self.shapes, strict=True)
            if shape is not None
        ]
        suspect = shapes.with_columns(pl.any_horizontal(False, *strays).alias(UNEVEN))[UNEVEN]
        places = (suspect | uneven).arg_true()
        rows = zip(places, shapes[places].iter_rows(), uneven.gather(places), strict=True)
        slipped = [place for place, row, is_uneven in rows if self._has_slipped(row, is_uneven)]
        marks = block.get_column(OVERFLOWS, default=no).clone().scatter(slipped, True)
        return block.with_columns(marks.alias(OVERFLOWS)).drop(UNEVEN, strict=False)

    def _has_slipped(self, row: tuple[int, ...], uneven: bool) -> bool:
        for place, shape in enumerate(row):
            is_stray = shape >= NUMBER and self.shapes[place] not in (shape, None)
            if is_stray and (uneven or any(self._is_missed(row, place, way) for way in (-1, 1))):
                return True
        # In a short row that lacks its buyer, the name may stand in any earlier column.
        last = max((place for place, shape in enumerate(row) if shape != EMPTY), default=0)
        return uneven and 0 < last < self.last_person and row[last] == WORDS

    def _is_missed(self, row: tuple[int, ...], stray: int, way: int) -> bool:
        """Whether the like columns on one side of a stray number or date are one short."""
        place = stray + way
        while 0 <= place < len(row) and self.shapes[place] == row[stray]:
            if row[place] != row[stray]:
                return row[place] != EMPTY or self.filled[place]
            place += way
        return False
