"""The analyses as data frames, for notebooks and commands. `mercari_core` exports four."""

from dataclasses import asdict
from typing import TypeAlias

import numpy as np
import pandas as pd

from mercari_core.analysis import anova as one_way
from mercari_core.analysis.brand_premiums import brand_premiums
from mercari_core.analysis.joint_model import fit_joint_model, joint_terms
from mercari_core.analysis.price_index import category_indexes, fit_index
from mercari_core.analysis.view import View
from mercari_core.data.options import AS_FOUND, ReadOptions
from mercari_core.errors import InputError
from mercari_core.listings import Listings
from mercari_core.sources import Data, read_source

Sales: TypeAlias = Listings | Data | None


def _view(data: Sales, options: ReadOptions) -> View:
    return View.of(data if isinstance(data, Listings) else read_source(data, options).listings)


def anova(
    data: Sales = None, by: str | None = None, options: ReadOptions = AS_FOUND
) -> pd.DataFrame:
    """Test whether log price differs between the groups of a column, or of each column in turn.

    There is a row for each, the largest `omega_squared` first. No data means the sample.
    """
    view = _view(data, options)
    if by is None:
        results = one_way.rank_factors(view)
    else:
        factor = one_way.factor_named(view, by)
        results = {factor: one_way.anova(view, factor)}
    if not results:
        raise InputError(f"{view.listings.name} has no groups whose prices can be compared.")
    rows = [{"by": name, **asdict(result)} for name, result in results.items()]
    return pd.json_normalize(rows, sep="_").drop(columns="welch", errors="ignore")


def drivers(data: Sales = None, options: ReadOptions = AS_FOUND) -> pd.DataFrame:
    """What each `term` does to price, other things equal: `percent`, from `low` to `high`.

    That is for one unit of a number, or for a label `against` another. No data means the sample.
    """
    return term_rows(_view(data, options))


def term_rows(view: View) -> pd.DataFrame:
    """The rows of `drivers`."""
    terms, model = joint_terms(view), fit_joint_model(view)
    names = [
        row.factor if pd.isna(row.label) else f"{row.factor}: {row.label}"
        for row in terms.itertuples()
    ]
    parts = [
        pd.Series(names, name="term", dtype="str"),
        _percents(terms),
        terms[["factor", "against", "listings"]],
        terms["factor"].map(model.shares["own"]).rename("own_share"),
    ]
    return pd.concat(parts, axis=1)


def brands(data: Sales = None, options: ReadOptions = AS_FOUND) -> pd.DataFrame:
    """Each `brand`'s premium in `percent`, from `low` to `high`, and its `listings`.

    A row with no `category` is for all of them. `attrs["baseline"]` says what the premium is over.
    """
    premiums = brand_premiums(_view(data, options))
    table = premiums.table
    rows = pd.concat([table[["brand", "category"]], _percents(table), table["listings"]], axis=1)
    rows.attrs["baseline"] = premiums.baseline
    return rows


def _percents(table: pd.DataFrame) -> pd.DataFrame:
    percents = 100 * np.expm1(table[["slope", "low", "high"]].astype(float).clip(upper=40))
    return percents.rename(columns={"slope": "percent"})


def price_index(
    data: Sales = None,
    options: ReadOptions = AS_FOUND,
    *,
    period: str | None = None,
    by_category: bool = False,
) -> pd.DataFrame:
    """Like-for-like prices by `period`: an `index` that starts at 100, from `low` to `high`.

    `by_category` gives an index for each of the largest categories instead.
    """
    view = _view(data, options)
    overall = fit_index(view, period)
    if not by_category:
        return overall.table().reset_index(drop=True)
    indexes = category_indexes(view, overall.period)
    if not indexes:
        raise InputError(f"No category has listings enough for an index by {overall.period}.")
    tables = pd.concat({name: each.table() for name, each in indexes.items()}, names=["category"])
    return tables.reset_index("category").reset_index(drop=True)
