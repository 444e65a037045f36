"""Saved models: a zip of plain arrays and one JSON manifest, with no pickle."""

import dataclasses
import io
import json
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from mercari_core.atomic import atomic_output
from mercari_core.errors import InputError
from mercari_core.features.brands import BrandFinder
from mercari_core.features.crossed import CrossedFeatures
from mercari_core.features.extras import ExtraFeatures
from mercari_core.features.neighbours import TitleIndex
from mercari_core.features.novelty import SeenTerms
from mercari_core.features.vocabulary import Vocabulary
from mercari_core.listings import Listings, Target
from mercari_core.models.default import PriceModel
from mercari_core.models.default.learners import Learners
from mercari_core.models.default.memory import Memory
from mercari_core.models.default.net import Head, Net
from mercari_core.models.default.stack import Stack
from mercari_core.models.default.trend import Trend

# The manifest names these classes and their fields, so renaming either changes the format.
FORMAT_VERSION = 1
_PARTS: dict[str, type] = {
    part.__name__: part
    for part in (
        *(BrandFinder, CrossedFeatures, ExtraFeatures, SeenTerms, TitleIndex, Vocabulary),
        *(Head, Learners, Memory, Net, PriceModel, Stack, Trend),
    )
}
_MANIFEST = "manifest.json"


def save_model(model: PriceModel, path: Path | str) -> None:
    """Write a fitted model, whole or not at all."""
    with atomic_output(Path(path)) as scratch, zipfile.ZipFile(scratch, "w") as archive:
        manifest = {"format_version": FORMAT_VERSION, "model": _write(model, archive)}
        archive.writestr(_MANIFEST, json.dumps(manifest))


def load_model(path: Path | str) -> PriceModel:
    """Read a model written by `save_model`. Nothing in the file is ever run."""
    try:
        with zipfile.ZipFile(path) as archive:
            manifest = json.loads(archive.read(_MANIFEST))
            version = manifest["format_version"]
            model = _read(manifest["model"], archive) if version == FORMAT_VERSION else None
    except FileNotFoundError:
        raise InputError(f"There is no model at {path}; make one with `mercari train`.") from None
    except (
        zipfile.BadZipFile,
        EOFError,
        KeyError,
        NotImplementedError,
        TypeError,
        ValueError,
    ) as error:
        raise InputError(
            f"{path} is damaged or is not a model; make one with `mercari train`."
        ) from error
    if not isinstance(model, PriceModel):
        raise InputError(
            f"{path} has format version {version} and this release reads version "
            f"{FORMAT_VERSION}; upgrade mercari-core."
        )
    return model


def _write(value: Any, archive: zipfile.ZipFile) -> Any:
    """`value` as JSON, in which every object has one key that says what it holds."""
    number = len(archive.filelist)
    if isinstance(value, np.ndarray):
        with archive.open(f"{number}.npy", "w", force_zip64=True) as member:
            np.save(member, value, allow_pickle=False)
        return {"array": f"{number}.npy"}
    if isinstance(value, pd.DataFrame):
        archive.writestr(f"{number}.parquet", value.to_parquet())
        return {"table": f"{number}.parquet"}
    if isinstance(value, sparse.csr_array):
        return {"sparse": _write([value.data, value.indices, value.indptr, value.shape], archive)}
    if dataclasses.is_dataclass(value):
        names = [field.name for field in dataclasses.fields(value) if field.name != "key"]
        return {
            type(value).__name__: {name: _write(getattr(value, name), archive) for name in names}
        }
    if isinstance(value, Mapping):
        return {"mapping": {key: _write(item, archive) for key, item in value.items()}}
    if isinstance(value, list | tuple):
        return [_write(item, archive) for item in value]
    return value.item() if isinstance(value, np.generic) else value


def _read(stored: Any, archive: zipfile.ZipFile) -> Any:
    if isinstance(stored, list):
        return [_read(item, archive) for item in stored]
    if not isinstance(stored, dict):
        return stored
    [(kind, content)] = stored.items()
    if kind == "array":
        # Reading a member to its end checks its CRC, which is how damage is noticed.
        with archive.open(content) as member:
            return np.lib.format.read_array(member, allow_pickle=False)
    if kind == "table":
        return pd.read_parquet(io.BytesIO(archive.read(content)))
    if kind == "sparse":
        *arrays, shape = _read(content, archive)
        matrix = sparse.csr_array(tuple(arrays), shape=tuple(shape))
        matrix.check_format()
        return matrix
    values = {name: _read(item, archive) for name, item in dict(content).items()}
    if kind == "mapping":
        return values
    if kind == "Listings":
        values["target"] = Target(values["target"])
        return Listings(**values).contiguous()
    part: Any = object.__new__(_PARTS[kind])
    vars(part).update({field.name: values[field.name] for field in dataclasses.fields(part)})
    return part
