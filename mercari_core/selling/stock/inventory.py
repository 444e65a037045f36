"""Price a whole file: every original row and column, with the advice added on the right."""

from __future__ import annotations

import gc
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import date
from functools import partial
from itertools import chain, pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mercari_core.data.inventory import Inventory
from mercari_core.data.options import Question
from mercari_core.data.values.currencies import UNITS
from mercari_core.errors import InputError
from mercari_core.listings import SITE, Listings, Target
from mercari_core.postage import item_prices
from mercari_core.pricer.model import PriceModel
from mercari_core.runtime.progress import Progress, silent
from mercari_core.runtime.threads import even_size, task_runner
from mercari_core.selling.stock.actions import CHECK, Rules
from mercari_core.selling.stock.advice import stock_advice
from mercari_core.selling.today.photo import with_photos
from mercari_core.selling.today.pricing import (
    estimate_listings,
    has_recent_evidence,
    price_listings,
)
from mercari_core.selling.today.terms import Terms

ADVICE = ("estimate", "low", "high", "list_at", "list_low", "list_high", "evidence", "rests_on")
# Prices whose median is this many times the estimates must be in cents, yen or the like.
OTHER_UNIT_RATIO = 20
FEWEST_PRICES = 3
# The most that a thread prices at once. Under half as many take 10% longer, and 200 MB less.
PART_ROWS = 25_000


@dataclass(frozen=True)
class Batch:
    """Settings for a whole file. Condition and shipping apply to the rows that state none."""

    terms: Terms
    condition: float | None = None
    shipping: float | None = None
    rules: Rules | None = None  # Without them, rows get prices and no actions.
    only_estimates: bool = False  # As for a contest's submission.
    today: date = field(default_factory=date.today)

    def fill(self, listings: Listings) -> Listings:
        """The listings with missing condition and shipping filled from these settings."""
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


class PricedRows(NamedTuple):
    """A chunk of a file, and the model's answer on each of its rows."""

    inventory: Inventory
    answers: pd.DataFrame  # Bad rows have one too, which a contest's submission needs.

    @property
    def advice(self) -> pd.DataFrame:
        """The columns to add. A bad row gets only its reason."""
        problems = self.inventory.problems
        advice = self.answers.mask(problems.notna(), axis=0)
        if "action" in advice and problems.count():
            is_stock = self.answers["action"].notna()
            advice["action"] = advice["action"].mask(problems.notna() & is_stock, CHECK)
            unread = ("This row cannot be read: " + problems + ".").where(is_stock)
            advice["reason"] = unread.fillna(self.answers["reason"])
        if "no_price" in advice:
            problems = problems.fillna(advice.pop("no_price").replace("", None))
            advice["rests_on"] = advice["rests_on"].mask(problems.notna())
        return advice.assign(problem=problems)

    @property
    def table(self) -> pd.DataFrame:
        """The rows with their advice. A column with an added one's name gets a suffix."""
        original, added = self.inventory.original, self.advice

        def free(name: str) -> str:
            return free(f"{name}_original") if name in added or name in original.columns else name

        renamed = original.rename(columns=lambda name: free(name) if name in added else name)
        return pd.concat([renamed, added], axis=1)


def price_file(
    model: PriceModel,
    chunks: Iterable[Inventory],
    batch: Batch,
    photos: Path | None = None,
    progress: Progress = silent,
    part_rows: int = PART_ROWS,
) -> Iterator[PricedRows]:
    """Price each chunk of a file in turn, for the page, the command and Python alike."""

    def parts(chunk: Inventory) -> list[tuple[Listings, pd.DataFrame]]:
        details = chunk.details
        listings = with_photos(chunk.listings, model.extras, photos, progress)
        listings = _on_own_sites(batch.fill(listings), details, batch.terms)
        size = even_size(len(listings), part_rows)
        starts = range(0, max(len(listings), 1), size)
        return [
            (part, details.iloc[start : start + size].reset_index(drop=True))
            for start, part in zip(starts, listings.chunks(size), strict=True)
        ]

    with task_runner(partial(_advise, batch=batch), model) as start:
        # Each chunk is started before the last is handed on, so the threads never run dry.
        started: Iterator[Any] = chain(((c, start(parts(c))) for c in chunks), [None])
        for number, ((chunk, answers), _) in enumerate(pairwise(started)):
            advice = pd.concat(answers, ignore_index=True)
            if question := _unit_question(chunk, advice):
                listings = chunk.listings.without("price", "cost")
                chunk = replace(chunk, listings=listings, questions=[*chunk.questions, question])
                advice = pd.concat(start(parts(chunk)), ignore_index=True)
            if number:
                gc.collect()  # Past chunks sit in reference cycles, too few to set this off.
            yield PricedRows(chunk, advice)


def submission_rows(sales: Listings, priced: PricedRows) -> pd.DataFrame:
    """The rows of a contest's submission file, which needs an answer even for a bad row."""
    inventory, layout = priced.inventory, priced.inventory.plan.layout
    *id_header, header = layout.submission
    if sales.target is not layout.target or other_currency(sales, inventory.listings):
        raise InputError(
            f"The model learnt another target or currency than this file's contest asks for; "
            f"train it on that contest's file ({layout.label})."
        )
    if id_header and "id" not in inventory.listings.frame:
        raise InputError(
            f"A submission needs a {id_header[0]} column; choose it.", "--map id=COLUMN"
        )
    ids = dict.fromkeys(id_header, inventory.listings.column("id"))
    return pd.DataFrame(ids | {header: priced.answers["estimate"]})


def _on_own_sites(listings: Listings, details: pd.DataFrame, terms: Terms) -> Listings:
    """The listings, each naming the site that it is on where that site's fees are known."""
    sites = details["site"].where(details["site"].isin(terms.fees))
    if sites.isna().all():
        return listings
    return listings.with_extra(SITE, "category", sites.fillna(listings.column(SITE).astype("str")))


def _advise(model: PriceModel, part: tuple[Listings, pd.DataFrame], batch: Batch) -> pd.DataFrame:
    listings, details = part
    is_foreign = other_currency(model.sales, listings)
    # The chance of a deal depends on the price.
    comparable = listings.without("price") if is_foreign else listings
    if batch.only_estimates:
        return estimate_listings(model, comparable, batch.terms)
    table = price_listings(model, comparable, batch.terms).table
    if model.sales.target is Target.DEAL:
        return table
    advice, is_stock = table[[*ADVICE, "no_price"]], details["not_stock"].isna()
    if is_foreign:
        advice["estimate_currency"] = model.sales.currency
        # The rules on age, interest and cost still apply.
        table = table[[*ADVICE, "offer_room"]].assign(
            list_at=np.nan, list_low=np.nan, list_high=np.nan
        )
    elif "net" in table:
        advice["net"] = table["net"]
        if "cost" in listings.frame:
            advice["profit"] = (advice["net"] - listings.frame["cost"]).round(2)
    if "price" in listings.frame and not is_foreign:
        # One title's range cannot judge variations of different prices, such as packs.
        is_judged = is_stock & ~details["auction"] & ~(details["min_price"] < details["max_price"])
        advice = advice.join(_flags(listings, table, batch.terms, is_judged))
    if batch.rules is None:
        return advice
    currency = listings.currency or model.sales.currency
    steps = stock_advice(listings, details, table, batch.terms, batch.rules, currency, batch.today)
    steps = steps.where(is_stock, axis=0)
    steps["reason"] = steps["reason"].fillna("Not in inventory: " + details["not_stock"] + ".")
    return advice.join(steps).join(
        table.filter(["marketplace"]).rename(columns={"marketplace": "fees_of"})
    )


def _flags(
    listings: Listings, table: pd.DataFrame, terms: Terms, is_judged: pd.Series
) -> pd.DataFrame:
    asked = item_prices(listings, listings.frame["price"], terms.postage)
    # The expected sale at the current price, after the room for offers.
    current = asked * (1 - table["offer_room"])
    trusted = has_recent_evidence(table) & is_judged
    over, under = trusted & (current > table["list_high"]), trusted & (current < table["list_low"])
    flag = pd.Series(np.select([over, under], ["over-priced", "under-priced"], ""))
    gap = (asked - table["list_at"]).abs() * listings.column("quantity").fillna(1).clip(lower=0)
    return pd.DataFrame({"flag": flag, "at_stake": gap.round(2)}).where(over | under, axis=0)


def _unit_question(chunk: Inventory, advice: pd.DataFrame) -> Question | None:
    """If the file's prices seem to be in another unit than the model's, the question to ask."""
    if not chunk.unit_is_open or "flag" not in advice:
        return None
    ratios = (chunk.listings.column("price") / advice["estimate"])[chunk.problems.isna()].dropna()
    if len(ratios) < FEWEST_PRICES or ratios.median() < OTHER_UNIT_RATIO:
        return None
    times = float(f"{ratios.median():.1g}")
    text = (
        f"This file's prices are about {times:,.0f} times the model's, so they "
        "were not compared with them. Are they in cents, or in another currency?"
    )
    return Question("unit", text, UNITS)
