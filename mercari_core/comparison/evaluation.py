"""Score saved models and columns of predictions: the one call behind `mercari evaluate`."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from mercari_core.comparison.comparison_plan import row_keys
from mercari_core.comparison.error_tables import error_tables
from mercari_core.comparison.leaderboard import Leaderboard, small_sample_notes
from mercari_core.comparison.learnt_rows import learnt_rows
from mercari_core.comparison.predictions import FEWEST_FOR_VERDICT, Predictions, side_by_side
from mercari_core.comparison.segments import FEWEST_FOR_HEADLINE
from mercari_core.comparison.staleness import Staleness
from mercari_core.errors import InputError
from mercari_core.listings import BUNDLE, OFFER, Listings, Target
from mercari_core.markets.in_use import market_model
from mercari_core.pricer.model import PriceModel
from mercari_core.pricer.storage import load_model
from mercari_core.runtime.progress import Progress, silent
from mercari_core.selling.stock.inventory import Batch, price_file
from mercari_core.selling.today.provenance import describe_training, training_facts
from mercari_core.selling.today.terms import Terms
from mercari_core.sources import as_inventory
from mercari_core.stats.metrics import error

MARKET = "market"


def named_models(
    given: Iterable[PriceModel | Path | str], progress: Progress = silent
) -> dict[str, PriceModel]:
    """Open each model under its file's name, or its path where two share one."""
    models = list(dict.fromkeys(given))
    files = [Path(model).name for model in models if not isinstance(model, PriceModel)]
    named = {}
    for number, model in enumerate(models, start=1):
        if isinstance(model, PriceModel):
            named["model" if len(models) == 1 else f"model {number}"] = model
        elif str(model) == MARKET and not Path(model).is_file():
            named[MARKET] = market_model(progress)
        else:
            name = Path(model).name
            named[name if files.count(name) == 1 else str(model)] = load_model(model)
    return named


def evaluate(
    listings: Listings,
    models: Mapping[str, PriceModel],
    columns: pd.DataFrame,
    photos: Path | None = None,
    progress: Progress = silent,
) -> Leaderboard:
    """Score them all on the rows that have an actual value and a number in every column."""
    if not models and columns.columns.empty:
        raise InputError("Choose a model or a column of predictions to score.")
    for name, model in models.items():
        _check_comparable(name, model.sales, listings)
    columns = columns.reindex(listings.frame.index)
    is_scored = np.isfinite(listings.learning_target()) & columns.notna().all(axis=1).to_numpy()
    if not is_scored.any():
        gappiest = columns.count().idxmin()
        raise InputError(f"No row has a number in every column of predictions; check '{gappiest}'.")
    sales = listings.assign(id=row_keys(listings)).take(is_scored)
    # How a sale went is known only afterwards, so no model is told while it is scored.
    test = sales.without(BUNDLE, OFFER)
    given = columns[is_scored].reset_index(drop=True)
    highest = None if test.target is Target.PRICE else 1

    answers, in_hindsight = {}, {}
    for number, (name, model) in enumerate(models.items()):
        progress(number / len(models), f"Pricing with {name}")
        answers[name] = in_hindsight[name] = _priced(model, test, photos)
        # Otherwise a seller's bundles would pass for a fall in prices.
        if any(sales.has(flag) and flag in model.extras for flag in (BUNDLE, OFFER)):
            in_hindsight[name] = _priced(model, sales, photos)
    estimates = pd.DataFrame({name: own["estimate"] for name, own in answers.items()}, given.index)
    predictions = Predictions(test, side_by_side(estimates, given.clip(0, highest), "column"))

    learnt = {name: learnt_rows(model, test) for name, model in models.items()}
    training = pd.DataFrame(
        {"model": name, **training_facts(model), "learnt_rows": learnt[name].sum()}
        for name, model in models.items()
    ).convert_dtypes()
    ranges = {name: own[["low", "high"]] for name, own in answers.items()}
    tables = {"scores": predictions.scores(), "training": training}
    tables |= _staleness_tables(predictions, models, in_hindsight, learnt)
    return Leaderboard(
        tables | error_tables(predictions, ranges),
        {},
        test.target,
        test.currency,
        test.name,
        source_rows=len(listings),
        rows=len(test),
        test_rows=len(test),
        split=None,
        hardware=None,
        notes=[
            *_column_notes(columns, given, highest),
            *(_model_note(name, model, test) for name, model in models.items()),
            *small_sample_notes(predictions),
        ],
        warnings=[_warning(name, rows, predictions) for name, rows in learnt.items() if rows.any()],
        predictions=predictions,
    )


def _priced(model: PriceModel, sales: Listings, photos: Path | None) -> pd.DataFrame:
    """As `mercari predict` would, less the answers."""
    [priced] = price_file(model, as_inventory(sales.without(sales.target)), Batch(Terms()), photos)
    return priced.answers


def _staleness_tables(
    predictions: Predictions,
    models: Mapping[str, PriceModel],
    answers: Mapping[str, pd.DataFrame],
    learnt: Mapping[str, np.ndarray],
) -> dict[str, pd.DataFrame]:
    """`staleness`, with a verdict on each model or column, and the same figures by `months`."""
    test, overall, months = predictions.test, [], []
    for name in predictions.residuals:
        if model := models.get(name):
            found = Staleness.of(test, answers[name], model.is_unfamiliar(test))
            if (~learnt[name]).sum() >= FEWEST_FOR_VERDICT:  # Learnt rows would hide a change.
                found = found.take(~learnt[name])
        else:
            found = Staleness.of(test, predictions.estimates[name].to_frame("estimate"))
        usual = {"usual_unfamiliar": model.usual_unfamiliar_share() if model else np.nan}
        overall.append({"model": name} | found.figures() | usual | found.verdict())
        months.append(found.by_month().assign(model=name))
    return {"staleness": pd.DataFrame(overall), "months": pd.concat(months, ignore_index=True)}


def _check_comparable(name: str, sales: Listings, listings: Listings) -> None:
    if sales.target is not listings.target:
        learnt, held = (rows.target.replace("_", " ") for rows in (sales, listings))
        raise InputError(
            f"{name} estimates a {learnt}, and {listings.name} is read for its {held}; "
            "choose another model or target.",
            "--model or --target",
        )
    currencies = {sales.currency, listings.currency} - {None}
    if sales.target is Target.PRICE and len(currencies) > 1:
        raise InputError(
            f"{name} prices in {sales.currency} and {listings.name} is in {listings.currency}; "
            f"choose a model that learnt from sales in {listings.currency}."
        )


def _column_notes(columns: pd.DataFrame, scored: pd.DataFrame, highest: int | None) -> list[str]:
    gaps, outside = columns.isna().sum(), (scored != scored.clip(0, highest)).sum()
    return [
        *(
            f"'{name}' has no number in {count:,} of the rows, which are left out for all."
            for name, count in gaps[gaps > 0].items()
        ),
        *(
            f"'{name}' is impossible in {count:,} of the rows, where the nearest possible "
            "value is scored."
            for name, count in outside[outside > 0].items()
        ),
    ]


def _model_note(name: str, model: PriceModel, test: Listings) -> str:
    note = f"{name}: {describe_training(model)}"
    lacking = [
        extra
        for extra, kind in model.extras.items()
        if kind != "photo" and extra not in (BUNDLE, OFFER) and not test.has(extra)
    ]
    if lacking:
        note += f" It also learnt from {', '.join(lacking)}, which these rows lack."
    if model.sales.includes_postage and not test.includes_postage:
        note += " Its estimates hold the buyer's shipping, and these prices are taken not to."
    return note


def _warning(name: str, is_learnt: np.ndarray, predictions: Predictions) -> str:
    test, rest = predictions.test, ~is_learnt
    warning = (
        f"{name} learnt from {is_learnt.sum():,} of these {len(test):,} rows, so its error here "
        "is lower than it will be on new ones."
    )
    if rest.sum() < FEWEST_FOR_HEADLINE:
        return f"{warning} Score it on sales that it was not trained on."
    own = error(test.frame[test.target][rest], predictions.estimates[name][rest], test.target)
    return f"{warning} On the other {rest.sum():,} its {test.target.metric.upper()} is {own:.3f}."
