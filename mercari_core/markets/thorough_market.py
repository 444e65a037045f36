"""Make a thorough model the market, and go back to the quick one."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from filelock import FileLock, Timeout

from mercari_core.data.merrec import read_items
from mercari_core.data.sample import load_sample
from mercari_core.errors import InputError
from mercari_core.listings import Listings, Target
from mercari_core.markets.from_merrec import items_path
from mercari_core.markets.in_use import (
    MERREC,
    chosen_market,
    market_model,
    markets_dir,
    quick_only_path,
    saving_in,
    thorough_path,
)
from mercari_core.markets.validation import split_items
from mercari_core.pricer.model import PriceModel
from mercari_core.pricer.storage import load_model, save_model
from mercari_core.pricer.thorough.recipe import check_installed
from mercari_core.pricer.thorough.thorough_training import fit_thorough
from mercari_core.runtime.atomic import discard_abandoned
from mercari_core.runtime.progress import Progress, silent, within

# Fewer sales than this are one seller's history, which belongs on top of a market.
FEWEST_MARKET_ROWS = 20_000

Fit = Callable[..., PriceModel]
"""Called with listings and a `progress`."""


def adopt_thorough(
    encoder: str | None = None, sales: Listings | None = None, progress: Progress = silent
) -> None:
    """Learn the market in use thoroughly, or these sales in its place, and price with the result.

    Until then, and if it fails or is stopped, prices come from where they did.
    """
    check_installed()
    name = chosen_market()
    if sales is not None:
        _check_can_be_market(sales, name)
    fit, learning = partial(fit_thorough, encoder=encoder), within(progress, 0, 0.99)
    with saving_in(markets_dir(), "The model"), _alone():
        progress(0, "Reading the sales")
        model = fit_market(name, fit, learning) if sales is None else fit(sales, progress=learning)
        save_model(model, thorough_path(name))
        use_thorough(True)


def adopt_in_background(progress: Progress) -> None:
    """The same for a worker, which uses every core but gives way to the pages."""
    if hasattr(os, "nice"):
        os.nice(10)
    adopt_thorough(progress=progress)


def fit_market(name: str | None, fit: Fit, progress: Progress) -> PriceModel:
    """Another model of the sample, or of MerRec at the level of its purchases."""
    if name != MERREC:
        return fit(load_sample(), progress=progress)
    if not items_path().is_file():
        raise InputError("MerRec's items are no longer here; run `mercari download merrec` again.")
    rows = split_items(read_items(items_path()))
    return fit(rows.asking, progress=progress).at_level_of(rows.calibration)


def fit_on_new_market(sales: Listings, fit: Fit, progress: Progress) -> PriceModel:
    """These sales on top of another model of the market in use."""
    # Sales that cannot go on a market are refused before the long wait.
    PriceModel(market=market_model(within(progress, 0, 0.01))).fit(sales)
    market = fit_market(chosen_market(), fit, within(progress, 0.01, 0.98))
    return PriceModel(market=market).fit(sales, within(progress, 0.98, 1))


def fit_on_thorough_market(sales: Listings, encoder: str | None, progress: Progress) -> PriceModel:
    """These sales on top of the market's thorough model, which is trained unless it is kept."""
    kept = thorough_path(chosen_market())
    if encoder is None and kept.is_file():
        return PriceModel(market=load_model(kept)).fit(sales, progress)
    check_installed()
    return fit_on_new_market(sales, partial(fit_thorough, encoder=encoder), progress)


def use_thorough(is_wanted: bool) -> None:
    """Price with a market's thorough model where it has one, or not. The models stay on disk."""
    if is_wanted:
        quick_only_path().unlink(missing_ok=True)
    elif markets_dir().is_dir():
        quick_only_path().touch()


def discard_half_saved() -> None:
    """Delete what a stopped run left."""
    discard_abandoned(markets_dir())


@contextmanager
def _alone() -> Iterator[None]:
    try:
        held = FileLock(markets_dir() / "thorough.lock").acquire(blocking=False)
    except Timeout:
        raise InputError("A thorough model is being trained already; wait for it.") from None
    with held:
        discard_half_saved()
        yield


def _check_can_be_market(sales: Listings, market: str | None) -> None:
    is_dollar_sales = sales.target is Target.PRICE and sales.sold and sales.currency == "USD"
    if not is_dollar_sales or len(sales) < FEWEST_MARKET_ROWS:
        raise InputError(
            f"A market needs at least {FEWEST_MARKET_ROWS:,} sales in dollars; save a model of "
            f"{sales.name} instead.",
            "--out",
        )
    if market == MERREC:
        raise InputError(
            "MerRec is the market now; go back to the sample first, or save the model elsewhere.",
            "`mercari download merrec --undo`, or --out",
        )
