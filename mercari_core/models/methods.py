"""Train an entry of the catalog, or a blend of some, to price like the built-in model."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

from mercari_core.errors import InputError
from mercari_core.features.steps.step import Features, FittedSteps
from mercari_core.listings import Listings
from mercari_core.models import plain_forms
from mercari_core.models.blend import USUAL_MEMBERS, blend_folds
from mercari_core.models.catalog import BLEND, CATALOG, THOROUGH, build, find, title_of
from mercari_core.models.entry import WHOLE, EntryModel
from mercari_core.pricer.catalog.catalog_engine import CatalogEngine
from mercari_core.pricer.catalog.learners import Learner
from mercari_core.pricer.catalog.members import Members
from mercari_core.pricer.engine import Numbers
from mercari_core.pricer.model import MIN_ROWS, Method, PriceModel
from mercari_core.runtime.progress import Progress, silent
from mercari_core.stats.splits import duplicate_groups

Chosen: TypeAlias = dict[str, dict[str, Any]]
"""One entry or the members of a blend, each with the changes to its settings."""
Named: TypeAlias = str | Sequence[str] | Mapping[str, Mapping[str, Any]]


def chosen_by(method: Named) -> Chosen:
    """From a name, or several in a list, joined by commas or mapped to their settings."""
    names = filter(str.strip, method.split(",")) if isinstance(method, str) else method
    chosen = {
        find(name).name: dict(method[name]) if isinstance(method, Mapping) else {} for name in names
    }
    if not chosen:
        raise InputError("Name a model.", "`mercari compare --list` to see them")
    if chosen.pop(BLEND, None) is not None and len(chosen) < 2:
        chosen = {name: {} for name in USUAL_MEMBERS} | chosen
    if THOROUGH in chosen and len(chosen) > 1:
        raise InputError(f"The model {THOROUGH} is a blend already; train it alone.")
    return chosen


def check_can_be_saved(chosen: Chosen) -> None:
    """Refuse, before the wait, a model that could not be kept."""
    for name in chosen:
        if why := CATALOG[name].why_not_saved:
            others = ", ".join(n for n, entry in CATALOG.items() if not entry.why_not_saved)
            raise InputError(f"The model {name} cannot be saved, as {why}; choose from {others}.")


def title_for(chosen: Chosen) -> str:
    """What a page calls the model."""
    *others, last = map(title_of, chosen)
    return f"Blend of {', '.join(others)} and {last}" if others else last


def fit_method(
    listings: Listings,
    chosen: Chosen,
    seed: int = 0,
    vectors: Path | None = None,
    progress: Progress = silent,
) -> PriceModel:
    """The chosen model, with comparables, reasons and a range."""
    for name in chosen:
        CATALOG[name].require(listings)
    entries = [CATALOG[name] for name in chosen]
    if [entry.plain_form for entry in entries] == [WHOLE]:
        progress(0, "Learning prices")
        [(name, settings)] = chosen.items()
        return _whole(_fit(name, settings, Features(listings), seed, vectors))
    if len(chosen) > 1 and duplicate_groups(listings).max() + 1 < 2 * MIN_ROWS:
        raise InputError(f"A blend needs at least {2 * MIN_ROWS} different listings to learn from.")

    def learn(rows: Listings) -> Members:
        train = Features(rows)
        fitted = [_fit(name, settings, train, seed, vectors) for name, settings in chosen.items()]
        steps = {kind: step for model in fitted for kind, step in model.steps.items()}
        learners = [_learner(model) for model in fitted if model.entry.plain_form != WHOLE]
        models = [_whole(model) for model in fitted if model.entry.plain_form == WHOLE]
        return Members(list(steps.values()), learners, models).allow_for_bare_titles(rows)

    def fit_engine(rows: Listings, past: Any, seed: int, progress: Progress) -> CatalogEngine:
        return CatalogEngine.fit(rows, past, learn, blend_folds(rows, seed), seed, progress)

    return PriceModel(seed).fit(listings, progress, Method(title_for(chosen), fit_engine))


def _fit(
    name: str, settings: dict[str, Any], train: Features, seed: int, vectors: Path | None
) -> EntryModel:
    try:
        return build(name, seed, vectors=vectors, **settings).fit_features(train)
    except (TypeError, ValueError) as error:
        if not settings or isinstance(error, InputError):
            raise
        raise InputError(
            f"The model {name} cannot take the settings {settings}: {error}"
        ) from error


@dataclass
class _Unsaveable:
    """A learner with no plain form, which can price but not be saved."""

    model: EntryModel

    def levels(self, rows: Features, steps: FittedSteps) -> Numbers:
        return self.model.target.to_scale(self.model.predict_features(rows))


def _learner(model: EntryModel) -> Learner:
    form = model.entry.plain_form
    return getattr(plain_forms, form)(model.learner) if form else _Unsaveable(model)


def _whole(model: EntryModel) -> PriceModel:
    return model.learner if isinstance(model.learner, PriceModel) else model.learner.model
