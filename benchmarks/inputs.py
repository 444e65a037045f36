"""The files that the benchmarks run on, each made once in a working folder."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from benchmarks.enlarge import FULL_SIZE
from benchmarks.measure import mercari, run_module
from mercari_core.data.layouts import KAGGLE_MERCARI
from mercari_core.runtime.atomic import atomic_output
from mercari_core.runtime.paths import sample_path

SIZES = {"small": 1000, "sample": 100_000, "tenth": FULL_SIZE // 10, "full": FULL_SIZE}
KAGGLE_TEST_ROWS = 3_460_725


@dataclass(frozen=True)
class Inputs:
    """Where the files go, and the real files that the caller has."""

    work: Path
    data: Path | None = None
    kaggle: Path | None = None

    def sales(self, size: str) -> Path:
        """The head of the sample, the sample itself, or the sample enlarged."""
        path = self.work / f"{size}.parquet"
        if not path.exists():
            run_module("benchmarks.enlarge", path, "--rows", SIZES[size])
        return path

    def inventory(self, rows: int) -> Path:
        """Rows to price, in the layout of Kaggle's test file. The sample's model saw none."""

        def write(path: Path) -> None:
            source = self.sales("tenth" if rows <= SIZES["tenth"] - SIZES["sample"] else "full")
            unseen = pl.scan_parquet(source).slice(SIZES["sample"]).drop("train_id", "price")
            repeated = pl.concat([unseen] * 3).head(rows).with_row_index("test_id")
            repeated.sink_csv(path, separator="\t")

        return self._once(f"inventory-{rows}.tsv", write)

    def model(self, size: str) -> Path:
        """The default model trained on `sales(size)`."""
        path = self.work / f"{size}.mercari"
        if not path.exists():
            mercari("train", self.sales(size), "--out", path)
        return path

    def standard_split(self) -> tuple[Path, Path]:
        """The training and test files of the sample, or of Kaggle's file if it was given."""
        from mercari_core.data.reader import read_sales
        from mercari_core.data.sample import standard_split

        headers = {role: names.split(",")[0] for role, names in KAGGLE_MERCARI.columns.items()}
        paths = self.work / "split-train.parquet", self.work / "split-test.parquet"
        parts = standard_split(read_sales(self.kaggle or sample_path()).listings)
        for part, path in zip(parts, paths, strict=True):
            part.frame.rename(columns=headers).to_parquet(path)
        return paths

    def _once(self, name: str, write: Callable[[Path], None]) -> Path:
        path = self.work / name
        if not path.exists():
            with atomic_output(path) as scratch:
                write(scratch)
        return path
