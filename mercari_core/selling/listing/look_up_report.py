"""The table and the demand figures for the listings looked up for one item."""

from datetime import date, timedelta
from typing import NamedTuple

import numpy as np
import pandas as pd
import polars as pl

from mercari_core.data.values.masking import mask_prices
from mercari_core.features.forms import FORMS, ITEM, listing_forms, may_be_a_piece
from mercari_core.pasted.listing import ACTIVE, BEST_OFFER, UNSOLD
from mercari_core.pricer.model import PriceModel
from mercari_core.selling.today import sale_ages
from mercari_core.selling.today.look_up_prices import LookedUpPrices
from mercari_core.selling.today.looked_up import LookUps, is_ticked

COLUMNS = (
    *("title", "price", "date", "condition", "counted", "note", "postage", "currency"),
    *("state", "likeness", "bears", "search"),
)
_NOTHING = pd.DataFrame(columns=list(COLUMNS)).astype(
    {"date": "datetime64[us]", "counted": bool, "bears": bool}
)
# eBay shows about this many days of sales.
DAYS_SHOWN = 90
# What was on sale longer ago than this is no longer the competition.
COMPETITION_DAYS = 30
FEWEST_FOR_RATE = 2
# A multi-quantity listing shows its first sale's date, so this share of the oldest is trimmed.
OLDEST_SHARE = 0.15
# A listing less alike than this is of something else.
LEAST_LIKENESS = 0.1
_NOT_SALES = {
    BEST_OFFER: "Best offer, price hidden",
    UNSOLD: "Ended unsold",
    ACTIVE: "Still on sale",
}


class Demand(NamedTuple):
    """How fast such things sell, and how many are on sale. None is for what no page said."""

    sold: int | None = None  # Dated sales on the pages, accepted offers included.
    days: int | None = None  # The time in which they were made.
    per_week: float | None = None
    on_sale: int | None = None
    usual_asking_price: float | None = None
    asking_less: float | None = None  # The share of those on sale that ask under our list price.
    sell_through: float | None = None  # Sold, as a share of sold and on sale.


class Report(NamedTuple):
    """The fields of a `Suggestion` that come from looked-up listings."""

    sold_for: list[float]
    looked_up: pd.DataFrame
    demand: Demand


def report(
    model: PriceModel,
    title: str,
    for_it: pl.DataFrame,
    look_ups: LookUps,
    prices: LookedUpPrices | None,
    currency: str | None,
    list_at: float | None,
) -> Report:
    """Report on the listings looked up `for_it`, and those of other look-ups behind its price.

    Only the latter have a `search`: the title that they were looked up for.
    """
    used = pl.DataFrame(schema={"key": pl.String, "weight": pl.Float64})
    if prices and prices.rows[0] == 0 and prices.relevance[0] > 0 and list_at:
        used = prices.first_sales
    if for_it.is_empty() and used.is_empty():
        return Report([], _NOTHING, Demand())
    borrowed = look_ups.rows.join(used, on="key", how="semi").join(for_it, on="key", how="anti")
    own = for_it.with_columns(search=pl.lit(None, pl.String))
    table = _annotated(model, title, pl.concat([own, borrowed]), used, currency)
    order = [_is_active(), pl.col("form").is_not_null(), -pl.col("likeness")]
    shown = table.sort(order, maintain_order=True).select("key", *COLUMNS)
    return Report(
        table.filter("counted")["price"].to_list(),
        shown.to_pandas().set_index("key"),
        _demand(table.head(len(for_it)), currency, list_at),
    )


def currency_of(rows: pl.DataFrame, usual: str | None) -> str | None:
    """The currency to answer in: that of most of an item's sales, and in a tie the usual one."""
    if rows.is_empty():
        return usual
    counts = dict(rows.filter(is_ticked())["currency"].value_counts().iter_rows())
    return max([usual, *sorted(counts, key=str)], key=lambda code: counts.get(code, 0))


def _annotated(
    model: PriceModel, title: str, rows: pl.DataFrame, used: pl.DataFrame, currency: str | None
) -> pl.DataFrame:
    """The listings in their given order, each with its `likeness` to the item and a `note`.

    `used` has the `weight` of those that the price rests on.
    """
    named = rows["title"].fill_null(rows["search"])
    titles = pd.concat([pd.Series([title]), mask_prices(named.to_pandas()).fillna(title)])
    vectors = model.read_titles(titles.reset_index(drop=True)).own_matrix()
    conditions = pd.Series([None, *rows["condition"]], dtype="str")
    item_form, *forms = listing_forms(titles, conditions).tolist()
    names = [*FORMS]
    names[ITEM] = f"not {FORMS[item_form]}"
    rows = rows.with_columns(
        likeness=(vectors[1:] @ vectors[:1].toarray()[0]).round(2).astype(float),
        form=pl.Series([None if f == item_form else names[f] for f in forms], dtype=pl.String),
        may_be_piece=may_be_a_piece(titles)[1:],
        counted=is_ticked() & pl.col("currency").eq_missing(currency),
    ).join(used.select("key", "weight"), on="key", how="left", maintain_order="left")
    note = (
        pl.when(~is_ticked())
        .then(pl.col("state").replace_strict(_NOT_SALES, default="Unticked"))
        .when(~pl.col("counted"))
        .then("Priced in " + pl.col("currency"))
        .when(pl.col("form").is_not_null())
        .then("Set aside: " + pl.col("form"))
        .when(pl.col("weight").is_null() & (pl.col("likeness") < LEAST_LIKENESS))
        .then(pl.lit("Set aside: unlike yours"))
        .when(pl.col("weight").is_null() & pl.col("may_be_piece"))
        .then(pl.lit("Set aside: may be only a part"))
        .when(pl.col("weight") < 0.5)
        .then(pl.lit("Set aside: unusual price"))
        .otherwise("From “" + pl.col("search") + "”")
    )
    return rows.with_columns(note=note, bears=pl.col("weight").fill_null(0) >= 0.5)


def _demand(table: pl.DataFrame, currency: str | None, list_at: float | None) -> Demand:
    """Demand from the latest look-up, counting only listings of the item's form."""
    is_like = pl.col("form").is_null() & (pl.col("bears") | (pl.col("likeness") >= LEAST_LIKENESS))
    table = table.filter(is_like, pl.col("title").is_not_null() | _is_active())
    latest = table.filter(pl.col("found") == pl.col("found").max().over(_is_active()))
    ended = latest.filter(~_is_active())
    sold = ended.filter(pl.col("state") != UNSOLD)
    fresh = pl.col("found") >= sale_ages.today() - timedelta(COMPETITION_DAYS)
    active = latest.filter(_is_active(), fresh)
    found = _sales_rate(sold)
    if active.is_empty():
        return found
    on_sale, asked = _results(active), active.filter(pl.col("currency").eq_missing(currency))
    prices = asked["price"].to_numpy()
    # If the page includes unsold listings, so does its count of results.
    sales = (
        max(_results(ended) * len(sold) / len(ended), float(sold["units"].sum()))
        if len(sold)
        else 0
    )
    # A count of a whole search and a count of one page cannot be compared.
    is_comparable = bool(ended["results"].count()) == bool(active["results"].count())
    return found._replace(
        on_sale=on_sale,
        usual_asking_price=float(np.median(prices)) if len(prices) else None,
        asking_less=round(float(np.mean(prices < list_at)), 2) if len(prices) and list_at else None,
        sell_through=round(sales / (sales + on_sale), 3) if sales and is_comparable else None,
    )


def _is_active() -> pl.Expr:
    return pl.col("state") == ACTIVE


def _results(rows: pl.DataFrame) -> int:
    """The search's count of results, or of rows if the page added looser matches."""
    return int(max([len(rows), *rows["results"].drop_nulls()]))


def _sales_rate(sold: pl.DataFrame) -> Demand:
    dated = sold.filter(pl.col("date").is_not_null())
    if len(dated) < FEWEST_FOR_RATE:
        return Demand()
    dated = dated.filter(pl.col("date") >= dated["date"].sort()[int(OLDEST_SHARE * len(dated))])
    days: list[date] = dated["date"].sort().to_list()
    # The days since the last sale count too, unless the page was copied long before it was pasted.
    found: date = dated["found"][0]
    end = found if 0 <= (found - days[-1]).days <= DAYS_SHOWN else days[-1]
    span, units = (end - days[0]).days + 1, int(dated["units"].sum())
    # Terapeak dates only the last of a listing's sales.
    span = max(span, DAYS_SHOWN) if units > len(dated) else span
    return Demand(units, span, round(7 * units / span, 1))
