"""How well list prices hold on recent sales, and the fit of `assets/today.toml`.

`python -m benchmarks.today FOLDER` fits the constants and writes that file.
"""

import sys
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from scipy.optimize import brentq, minimize_scalar

from benchmarks.inputs import Inputs
from benchmarks.measure import report
from mercari_core.data.values.masking import mask_prices
from mercari_core.listings import Listings
from mercari_core.postage import all_buyer_pays
from mercari_core.pricer.cache import cached_model
from mercari_core.pricer.model import PriceModel
from mercari_core.selling.listing.buying import pay_up_to
from mercari_core.selling.today.drift import CONSTANTS_FILE, Drift, LogRange, UnagedPrices
from mercari_core.selling.today.pricing import price_listings
from mercari_core.selling.today.sale_ages import model_age, today
from mercari_core.selling.today.terms import Terms
from mercari_core.stats import metrics

DEAR = 30
MEANINGS = {
    "fitted_on": "When these were fitted",
    "years": "How old the sample's sales were then. Drift is measured over this long",
    "towards_usual": "How far doubt draws a price towards what things usually fetch",
    "widening": "What those years add to each side of the range, in log price",
}


class Source:
    """One source's titles and their prices."""

    def __init__(self, rows: pd.DataFrame, model: PriceModel) -> None:
        rows = rows.reset_index(drop=True)
        self.listings = Listings(pd.DataFrame({"title": mask_prices(rows["title"])}))
        self.prices = rows["price"].to_numpy()
        priced = price_listings(model, all_buyer_pays(self.listings), Terms())
        self.is_priced = priced.table["list_at"].notna().to_numpy()
        self.then = UnagedPrices.of(priced.appraisal, model.sales)

    def errors(self, prices: LogRange) -> tuple[float, float, float]:
        """RMSLE, coverage and interval score on the rows that get a price."""
        centre, below, above = (part[self.is_priced] for part in prices)
        amounts = np.expm1([centre, centre - below, centre + above])
        return scores(self.prices[self.is_priced], *amounts)


def scores(actual: np.ndarray, *amounts: np.ndarray) -> tuple[float, float, float]:
    """RMSLE, coverage and interval score of prices, lows and highs."""
    price, low, high = amounts
    return (
        metrics.error(actual, price),
        metrics.coverage(actual, low, high),
        metrics.interval_score(actual, low, high),
    )


def read_recent(folder: Path) -> pd.DataFrame:
    """The recent sales, oldest first within each source."""
    return pd.read_csv(folder / "recent" / "sales.csv", parse_dates=["date"])


def general_sources(folder: Path, model: PriceModel) -> dict[str, Source]:
    general = read_recent(folder).query("general == 1")
    return {str(name): Source(rows, model) for name, rows in general.groupby("source")}


def mean_errors(constants: Drift, sources: list[Source]) -> np.ndarray:
    return np.mean([s.errors(constants.apply(s.then, constants.years)) for s in sources], axis=0)


def fit(sources: list[Source], years: float) -> Drift:
    """The constants with the least scatter, and ranges that hold 80%. Each source counts once."""
    start = Drift(today(), round(years, 2), 0.0, 0.0)

    def scatter(pull: float) -> float:
        # Within each source, since their levels differ by more than anything here could foretell.
        constants = replace(start, towards_usual=pull)
        misses = (np.log1p(s.prices) - constants.apply(s.then, years).centre for s in sources)
        return sum(each[s.is_priced].var() for each, s in zip(misses, sources, strict=True))

    start = replace(start, towards_usual=minimize_scalar(scatter, bounds=(0, 3)).x)

    def shortfall(widening: float) -> float:
        return mean_errors(replace(start, widening=widening), sources)[1] - metrics.RANGE_COVERAGE

    return replace(start, widening=brentq(shortfall, 0, 4, xtol=1e-3))


def on_recent_sales(inputs: Inputs, model: PriceModel | None = None) -> None:
    """Price each source's titles as the product does, with constants fitted on the others."""
    if inputs.data is None:
        report("Today's prices", "left out: name the real files' folder with --data")
        return
    model = model or cached_model()
    sources, rows, losses = general_sources(inputs.data, model), {}, []
    for name, source in sources.items():
        constants = fit([s for s in sources.values() if s is not source], model_age(model))
        with patch("mercari_core.selling.today.drift._shipped", return_value=constants):
            table = price_listings(model, source.listings, Terms()).table
        amounts = table[["list_at", "list_low", "list_high"]][source.is_priced]
        found = scores(source.prices[source.is_priced], *amounts.to_numpy().T)
        rows[name] = (*found, source.is_priced.mean())
        losses.append(_loses_money(table.assign(price=source.prices)))
    for name, row in (rows | {"mean": np.mean(list(rows.values()), axis=0)}).items():
        report(
            f"Today: {name}",
            "RMSLE {:.3f}, {:.1%} inside, interval score {:.2f}, {:.1%} priced".format(*row),
        )
    report(
        f"Paying the most, where it lists at ${DEAR} or more",
        f"{np.hstack(losses).mean():.1%} lose",
    )


def _loses_money(table: pd.DataFrame) -> np.ndarray:
    dear, terms = table[table["list_at"] >= DEAR], Terms()
    nets = dear[["net", "net_low"]].to_numpy()
    most = [pay_up_to(net, low, terms.wanted_profit) for net, low in nets]
    fees = terms.fees[table["marketplace"].iloc[0]]
    return fees.net(dear["price"], terms.postage, False, dear["fee_group"].to_numpy()) < most


def write_constants(folder: Path) -> None:
    model = cached_model()
    constants = fit(list(general_sources(folder, model).values()), model_age(model))
    lines = [
        "# How far old sales are from today's, measured on six sources of sales from 2021 to 2026.",
        "# Written by `python -m benchmarks.today FOLDER`.",
    ]
    for name, value in vars(constants).items():
        shown = value if name == "fitted_on" else f"{value:.3f}"
        lines += ["", f"# {MEANINGS[name]}.", f"{name} = {shown}"]
    CONSTANTS_FILE.write_text("\n".join(lines) + "\n", encoding="utf-8")
    report("Fitted", str(constants))


if __name__ == "__main__":
    write_constants(Path(sys.argv[1]))
