"""Saved models: a zip of plain arrays and one JSON manifest, with no pickle."""

import dataclasses
import io
import json
import zipfile
from collections.abc import Iterable, Mapping
from contextlib import suppress
from copy import copy
from os import PathLike
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd
from scipy import sparse

from mercari_core.errors import InputError
from mercari_core.features.brands import BrandFinder
from mercari_core.features.extras import ExtraFeatures
from mercari_core.features.steps.columns import CodedColumns, Columns
from mercari_core.features.steps.tfidf import LinearMatrix, Tfidf, Words
from mercari_core.features.steps.tree_table import RichColumns, TreeTable
from mercari_core.features.tiers import BrandTiers
from mercari_core.listings import Listings, Target
from mercari_core.pricer.catalog.catalog_engine import CatalogEngine
from mercari_core.pricer.catalog.learners import CategoryLevels, Linear, Trees
from mercari_core.pricer.catalog.members import Members
from mercari_core.pricer.catalog.sale_effects import SaleEffects
from mercari_core.pricer.layer.departures import Departures
from mercari_core.pricer.layer.layer_engine import LayerEngine
from mercari_core.pricer.layer.layer_inputs import LayerInputs
from mercari_core.pricer.migrations import MIGRATIONS, OUTDATED_LAYER, migrate
from mercari_core.pricer.model import PriceModel
from mercari_core.pricer.model_archive import ModelArchive
from mercari_core.pricer.past.model_lines import ModelLines
from mercari_core.pricer.past.past_sales import PastSales
from mercari_core.pricer.past.seen_terms import SeenTerms
from mercari_core.pricer.past.title_search import TitleIndex
from mercari_core.pricer.past.word_kinds import WordKinds
from mercari_core.pricer.quick.crossed import CrossedFeatures
from mercari_core.pricer.quick.learners import Learners
from mercari_core.pricer.quick.quick_engine import QuickEngine
from mercari_core.pricer.quick.sparse_net import Head, SparseNet
from mercari_core.pricer.quick.stack import Stack
from mercari_core.pricer.quick.title_nets import TitleNets
from mercari_core.pricer.record import TrainingRecord
from mercari_core.pricer.sale_level import SaleLevelEngine
from mercari_core.pricer.thorough.mixing import Mixing
from mercari_core.pricer.thorough.recipe import check_installed
from mercari_core.pricer.thorough.thorough_engine import ThoroughEngine
from mercari_core.pricer.thorough.tuned_encoder import TunedEncoder
from mercari_core.pricer.validation import check_answers, check_fields
from mercari_core.pricer.vocabulary import Vocabulary
from mercari_core.runtime.atomic import atomic_output, check_output
from mercari_core.runtime.optional import MissingLibraryError

FORMAT_VERSION = 3
# A class may be renamed or moved, but a change to its tag or its fields needs a migration.
_CLASSES: dict[str, type] = {
    "brand-finder": BrandFinder,
    "brand-tiers": BrandTiers,
    "catalog-engine": CatalogEngine,
    "category-levels": CategoryLevels,
    "coded-columns": CodedColumns,
    "columns": Columns,
    "crossed-features": CrossedFeatures,
    "extra-features": ExtraFeatures,
    "departures": Departures,
    "layer-engine": LayerEngine,
    "layer-inputs": LayerInputs,
    "learners": Learners,
    "linear": Linear,
    "linear-matrix": LinearMatrix,
    "listings": Listings,
    "members": Members,
    "mixing": Mixing,
    "model-lines": ModelLines,
    "net-head": Head,
    "past-sales": PastSales,
    "price-model": PriceModel,
    "quick-engine": QuickEngine,
    "rich-columns": RichColumns,
    "sale-effects": SaleEffects,
    "sale-level-engine": SaleLevelEngine,
    "seen-terms": SeenTerms,
    "sparse-net": SparseNet,
    "stack": Stack,
    "tfidf": Tfidf,
    "thorough-engine": ThoroughEngine,
    "title-index": TitleIndex,
    "training-record": TrainingRecord,
    "title-nets": TitleNets,
    "tree-table": TreeTable,
    "trees": Trees,
    "tuned-encoder": TunedEncoder,
    "vocabulary": Vocabulary,
    "word-kinds": WordKinds,
    "words": Words,
}
_TAGS = {kind: tag for tag, kind in _CLASSES.items()}
_MANIFEST = "manifest.json"


class UnreadableModelError(InputError):
    """A model's file is missing, damaged or of a later format."""


def check_model_output(path: Path, inputs: Iterable[Path | None] = ()) -> None:
    """Refuse a path where a model would replace something else, such as a spreadsheet."""
    check_output(path, inputs)
    if path.suffix == ".mercari" or not path.exists() or not path.stat().st_size:
        return
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        if _MANIFEST in archive.namelist():
            return
    raise InputError(f"{path} exists and is not a model; choose a name such as my.mercari.")


def save_model(model: PriceModel, path: Path | str) -> None:
    """Write a fitted model, whole or not at all."""
    check_model_output(Path(path))
    with atomic_output(Path(path)) as scratch:
        _write_archive(model, scratch)


def model_bytes(model: PriceModel) -> bytes:
    """What `save_model` would write."""
    _write_archive(model, file := io.BytesIO())
    return file.getvalue()


def _write_archive(model: PriceModel, file: Path | IO[bytes]) -> None:
    with zipfile.ZipFile(file, "w") as archive:
        manifest = {"format_version": FORMAT_VERSION, "model": _write(model, archive)}
        # So that an array which was cut short is noticed, whichever class it belongs to.
        manifest["sizes"] = {member.filename: member.file_size for member in archive.filelist}
        archive.writestr(_MANIFEST, json.dumps(manifest))


def load_model(path: Path | str | IO[bytes]) -> PriceModel:
    """Read a model written by `save_model`. Nothing in the file is ever run."""
    return _load(path, None)


def save_layer(model: PriceModel, path: Path) -> None:
    """Write a model without the market that it builds on."""
    layer = copy(model)
    layer.market = None
    save_model(layer, path)


def load_layer(path: Path, market: PriceModel) -> PriceModel:
    """Read what `save_layer` wrote of a model over this market."""
    return _load(path, market)


def _load(path: Path | str | IO[bytes], market: PriceModel | None) -> PriceModel:
    name = path if isinstance(path, str | PathLike) else path.name
    try:
        with ModelArchive(path) as archive:
            manifest = json.loads(archive.member(_MANIFEST))
            version = manifest["format_version"]
            if version > FORMAT_VERSION:
                raise UnreadableModelError(
                    f"{name} has format version {version:d} and this release reads up to "
                    f"{FORMAT_VERSION}; upgrade mercari-core."
                )
            archive.check_sizes(manifest.get("sizes", {}))
            model = _read(_upgraded(manifest), archive)
        model.market = model.market or market
        if any(source.encoder for source in model.sources):
            check_installed()
        check_answers(model)
    except FileNotFoundError:
        raise UnreadableModelError(
            f"There is no model at {name}; make one with `mercari train`."
        ) from None
    except (UnreadableModelError, MissingLibraryError, PermissionError):
        raise
    except InputError as error:
        raise UnreadableModelError(f"{name} is damaged or cannot be used. {error}") from error
    except Exception as error:  # Damage can make any library raise anything.
        raise UnreadableModelError(
            f"{name} is damaged or is not a model; make one with `mercari train`."
        ) from error
    return model


def _upgraded(manifest: dict[str, Any]) -> Any:
    model = manifest["model"]
    for version in range(manifest["format_version"], FORMAT_VERSION):
        model = migrate(model, MIGRATIONS[version])
    return model


def _stored_fields(kind: Any) -> dict[str, dataclasses.Field]:
    """A class's fields under their stored names. A table's key is new each time it is made."""
    return {f.name.removeprefix("_"): f for f in dataclasses.fields(kind) if f.name != "key"}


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
        fields = _stored_fields(value).items()
        content = {name: _write(getattr(value, field.name), archive) for name, field in fields}
        return {_TAGS[type(value)]: content}
    if isinstance(value, Mapping):
        return {"mapping": {key: _write(item, archive) for key, item in value.items()}}
    if isinstance(value, list | tuple):
        return [_write(item, archive) for item in value]
    return value.item() if isinstance(value, np.generic) else value


def _read(stored: Any, archive: ModelArchive) -> Any:
    if isinstance(stored, list):
        return [_read(item, archive) for item in stored]
    if not isinstance(stored, dict):
        return stored
    [(kind, content)] = stored.items()
    if kind == "array":
        return archive.array(content)
    if kind == "table":
        return archive.table(content)
    if kind == "sparse":
        *arrays, shape = _read(content, archive)
        archive.count(sum(shape))  # Products keep something for each row and column.
        matrix = sparse.csr_array(tuple(arrays), shape=tuple(shape))
        matrix.check_format()
        return matrix
    values = {name: _read(item, archive) for name, item in dict(content).items()}
    if kind == "mapping":
        return values
    if kind == "listings":
        values["target"] = Target(values["target"])
        check_fields(Listings, values)
        return Listings(**values).contiguous()
    is_outdated = kind == OUTDATED_LAYER
    part: Any = object.__new__(PriceModel if is_outdated else _CLASSES[kind])
    for name, field in _stored_fields(part).items():
        if not (is_outdated and name == "engine"):
            vars(part)[field.name] = values[name] if name in values else _default(field)
    check_fields(type(part), vars(part))
    if is_outdated:
        part.refit_layer()
    return part


def _default(field: dataclasses.Field) -> Any:
    """What a field holds in a model that was saved before the field existed."""
    if field.default_factory is not dataclasses.MISSING:
        return field.default_factory()
    if field.default is dataclasses.MISSING:
        raise KeyError(field.name)
    return field.default
