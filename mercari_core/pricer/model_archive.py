"""The members of a saved model's zip, read without trusting the sizes that they state."""

import io
import math
import zipfile
from pathlib import Path
from typing import IO

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

# Models are saved unpacked. One that was zipped again shrinks by far less than this.
_MOST_EXPANSION = 10
# A short array may use NaN for "unknown", and every answer reads it, so a trial shows any harm.
_SHORT = 16


class ModelArchive(zipfile.ZipFile):
    """A model's file, which may not claim to hold much more than its own size."""

    def __init__(self, path: Path | str | IO[bytes]) -> None:
        super().__init__(path)
        # The zip's directory starts where its members end.
        self._left = _MOST_EXPANSION * self.start_dir + 2**24

    def count(self, size: int) -> None:
        """Call before anything of this size is made."""
        self._left -= size
        if self._left < 0:
            raise ValueError("The file unpacks to far more than its size.")

    def check_sizes(self, sizes: dict[str, int]) -> None:
        """Refuse members that are not the size at which they were saved."""
        if any(self.getinfo(name).file_size != size for name, size in sizes.items()):
            raise ValueError("A member has changed in size.")

    def member(self, name: str) -> bytes:
        self.count(size := self.getinfo(name).file_size)
        with self.open(name) as content:
            return content.read(size)

    def array(self, name: str) -> np.ndarray:
        self.count(size := self.getinfo(name).file_size)
        with self.open(name) as content:
            np.lib.format.read_magic(content)
            shape, _, dtype = np.lib.format.read_array_header_1_0(content)
            if content.tell() + math.prod(shape) * dtype.itemsize != size or not dtype.itemsize:
                raise ValueError(f"{name} is not as long as it says.")
            content.seek(0)
            # Reading a member to its end checks its CRC, which is how damage is noticed.
            array = np.lib.format.read_array(content, allow_pickle=False)
        is_long = array.dtype.kind == "f" and array.size > _SHORT
        if is_long and not np.isfinite([array.min(), array.max()]).all():
            raise ValueError(f"{name} holds something that is not a number.")
        return array

    def table(self, name: str) -> pd.DataFrame:
        content = self.member(name)
        stored = pq.read_metadata(io.BytesIO(content))
        self.count(stored.num_rows * stored.num_columns)
        return pd.read_parquet(io.BytesIO(content))
