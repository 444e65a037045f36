"""Price a whole file: every original row and column, with the advice added on the right."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import Protocol

import numpy as np
import pandas as pd

from mercari_core.data.reader import Inventory
from mercari_core.errors import InputError
from mercari_core.listings import Listings, Target, less_postage
from mercari_core.models.default import PriceModel
from mercari_core.selling.fees import FEE_CURRENCY, is_media, schedule, usual_marketplace
from mercari_core.selling.pricing import Terms, price_listings
from mercari_core.selling.spelling import respell
from mercari_core.threads import as_tasks

CHUNK_ROWS = 5000
FLAGGED_EVIDENCE = ("some", "strong")


class Estimator(Protocol):
    """The default model, or another catalog entry, which gives only an estimate."""

    def predict(self, listings: Listings) -> np.ndarray: ...


@dataclass(frozen=True)
class Batch:
    """Settings for a whole file. Condition and shipping apply to the rows that state none."""

    terms: Terms
    condition: float | None = None
    shipping: float | None = None
    marketplace: str | None = None  # Whose fees; by default, the one that the sales came from.

    def __post_init__(self) -> None:
        if self.marketplace is None:
            return
        sites = {name.lower(): name for name in schedule().marketplaces}
        if self.marketplace.lower() not in sites:
            known = ", ".join(sites.values())
            raise InputError(f"No fees are known for '{self.marketplace}'; use one of {known}.")
        object.__setattr__(self, "marketplace", sites[self.marketplace.lower()])

    def fill(self, listings: Listings) -> Listings:
        """The listings with the file-wide answers in their gaps."""
        wide = {"condition": self.condition, "shipping": self.shipping}
        return listings.assign(
            **{role: listings.column(role).fillna(v) for role, v in wide.items() if v is not None}
        )


def other_currency(sales: Listings, listings: Listings) -> str | None:
    """A warning, if the file's amounts are not in the currency that the model learnt in."""
    ours, theirs = sales.currency, listings.currency
    if ours is None or theirs in (None, ours):
        return None
    return (
        f"This file is in {theirs} and the model's prices are in {ours}, so the file's prices and "
        f"costs are not compared with them. To price in {theirs}, learn from sales in {theirs}."
    )


def advise(model: Estimator, inventory: Inventory, batch: Batch) -> pd.DataFrame:
    """The columns to add, one row for each of the inventory's. A bad row gets only its reason."""
    advice = _advise_all(model, inventory.listings, batch)
    return advice.mask(inventory.problems.notna(), axis=0).assign(problem=inventory.problems)


def withhold_guesses(advice: pd.DataFrame) -> pd.DataFrame:
    """Like the form, give no price where there is no evidence."""
    is_guess = advice["evidence"] == "none"
    blanked = {name: advice[name].mask(is_guess) for name in advice.select_dtypes("number")}
    return advice.assign(
        **blanked, problem=advice["problem"].mask(is_guess, "nothing like it in the data")
    )


def submission_rows(
    model: Estimator, sales: Listings, inventory: Inventory, batch: Batch
) -> pd.DataFrame:
    """The rows of a contest's submission file, which needs an answer even for a bad row."""
    layout = inventory.plan.layout
    *id_header, header = layout.submission
    if sales.target is not layout.target or other_currency(sales, inventory.listings):
        raise InputError(
            f"The model learnt another target or currency than this file's contest asks for; "
            f"train it on that contest's file ({layout.label})."
        )
    if id_header and "id" not in inventory.listings.frame:
        raise InputError(
            f"A submission needs a {id_header[0]} column; name it with --map id=COLUMN."
        )
    ids = dict.fromkeys(id_header, inventory.listings.column("id"))
    return pd.DataFrame(ids | {header: _advise_all(model, inventory.listings, batch)["estimate"]})


def beside(original: pd.DataFrame, added: pd.DataFrame) -> pd.DataFrame:
    """Both tables side by side. An original column with an added one's name gets a suffix."""

    def free(name: str) -> str:
        taken = name in added.columns or name in original.columns
        return free(f"{name}_original") if taken else name

    renamed = original.rename(columns=lambda name: free(name) if name in added.columns else name)
    return pd.concat([renamed, added], axis=1)


def _advise_all(model: Estimator, listings: Listings, batch: Batch) -> pd.DataFrame:
    chunks = batch.fill(listings).chunks(CHUNK_ROWS)
    return pd.concat(as_tasks(partial(_advise, batch=batch), model, chunks), ignore_index=True)


def _advise(model: Estimator, listings: Listings, batch: Batch) -> pd.DataFrame:
    if not isinstance(model, PriceModel):
        return pd.DataFrame({"estimate": model.predict(listings).round(4)})
    is_foreign = other_currency(model.sales, listings)
    if is_foreign:
        listings = listings.without("price")  # The chance of a deal depends on it.
    priced = price_listings(model, respell(model, listings)[0], batch.terms)
    table = priced.table
    if model.sales.target is Target.DEAL:
        return table
    advice = table[["estimate", "low", "high", "list_at", "list_low", "list_high", "evidence"]]
    if is_foreign:
        return advice.assign(estimate_currency=model.sales.currency)
    if model.sales.currency == FEE_CURRENCY:
        read = (priced.appraisal.market or priced.appraisal).listings
        advice["net"] = (
            schedule()
            .marketplaces[batch.marketplace or usual_marketplace(model.sales)]
            .net(
                table["list_at"],
                batch.terms.postage,
                listings.column("shipping") == 1,
                is_media(read.column("category")),
            )
        )
        if "cost" in listings.frame:
            advice["profit"] = (advice["net"] - listings.frame["cost"]).round(2)
    if "price" in listings.frame:
        asked = less_postage(
            listings.frame["price"], listings.postage_in_price(batch.terms.postage)
        )
        # What the current price would fetch, once buyers have had their room for offers.
        current = asked * (1 - batch.terms.offer_room)
        trusted = table["evidence"].isin(FLAGGED_EVIDENCE)
        over, under = (
            trusted & (current > table["list_high"]),
            trusted & (current < table["list_low"]),
        )
        advice["flag"] = pd.Series(
            np.select([over, under], ["over-priced", "under-priced"], "")
        ).mask(~over & ~under)
        gap = (asked - table["list_at"]).abs()
        advice["at_stake"] = (
            (gap * listings.column("quantity").fillna(1).clip(lower=0)).where(over | under).round(2)
        )
    return advice
