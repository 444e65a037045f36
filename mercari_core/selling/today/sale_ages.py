"""How long ago the sales behind a price were made."""

import re
from datetime import date
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mercari_core.listings import Listings
from mercari_core.pricer.model import PriceModel

DAYS_A_YEAR = 365.25
# Past this, a sale is no evidence about today.
OLD_YEARS = 2.0
AGE_SAMPLE = 5000

# Cached: one suggestion asks several times, and each would read every sale's date.
_model_ages: WeakKeyDictionary[PriceModel, dict[tuple[date, str], float]] = WeakKeyDictionary()


def today() -> date:
    """The day from which the ages of sales are counted."""
    return date.today()


def years_ago(sales: Listings, positions: ArrayLike | slice = slice(None)) -> NDArray[np.float64]:
    """These sales' ages. An undated one gets the middle of the period or, with no period, 0."""
    dates = sales.column("date").to_numpy()[positions]
    if "date" not in sales.frame:
        return np.full(dates.shape, max(_period_age(sales), 0.0))
    days = np.datetime64(today()) - dates
    years = days / np.timedelta64(1, "D") / DAYS_A_YEAR
    return np.where(np.isnan(years), _period_age(sales), years).clip(min=0)


def model_age(model: PriceModel) -> float:
    """The median age of its sales in years; for a layer, the age of the latest own sale."""
    ages, key = _model_ages.setdefault(model, {}), (today(), model.sales.key)
    if key not in ages:
        ages[key] = _age(model)
    return ages[key]


def _age(model: PriceModel) -> float:
    sales = model.sales
    if model.market:
        return float(years_ago(sales).min())
    return float(np.median(years_ago(sales, slice(None, None, len(sales) // AGE_SAMPLE + 1))))


def _period_age(sales: Listings) -> float:
    years = [int(year) for year in re.findall(r"\d{4}", sales.period or "")]
    return (today() - date(sum(years) // len(years), 7, 1)).days / DAYS_A_YEAR if years else 0.0
