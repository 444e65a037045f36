"""How well looked-up sales price an item: on real pages, on simulated ones, and as bare prices."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import polars as pl
from sklearn.feature_extraction.text import TfidfVectorizer

from benchmarks.inputs import Inputs
from benchmarks.measure import report, seconds
from benchmarks.today import read_recent, scores
from mercari_core import suggest
from mercari_core.data.values.conditions import read_condition
from mercari_core.data.values.masking import mask_prices
from mercari_core.listings import Listings
from mercari_core.pricer.cache import cached_model
from mercari_core.pricer.model import PriceModel
from mercari_core.selling.today.look_up_search import searches_of
from mercari_core.selling.today.looked_up import LookUps, read_look_up
from mercari_core.selling.today.pricing import price_listings
from mercari_core.selling.today.terms import Terms
from mercari_core.stats import metrics
from tests.pasted_pages import ebay_page, invented_rows

TITLES, BARE_TITLES, LEAST_COSINE, FEWEST_ON_A_PAGE = 300, 1500, 0.05, 10
ALSO_SIMULATED = "ebay_lego_2022"

Case = tuple[pd.Series, pl.DataFrame]
"""A sale, and what was looked up for it."""


def on_pages(inputs: Inputs, model: PriceModel | None = None) -> None:
    """Each figure is the mean over pages or sources."""
    model = model or cached_model()
    page = ebay_page(invented_rows(240))
    times = [seconds(lambda: suggest("Wool coat", model, sold_for=page)) for _ in range(11)]
    report("A page of 240 results, read and answered", f"{np.median(times[1:]):.2f} s")
    if inputs.data is None:
        report("Looked-up sales", "left out: name the real files' folder with --data")
        return
    pages = {
        path.stem: list(_left_out(path)) for path in sorted(inputs.data.glob("pages/sold*.txt"))
    }
    show("Real pages", model, {n: c for n, c in pages.items() if len(c) >= FEWEST_ON_A_PAGE})
    recent = read_recent(inputs.data)
    general = {str(name): rows for name, rows in recent.query("general == 1").groupby("source")}
    sources = general | {ALSO_SIMULATED: recent[recent["source"] == ALSO_SIMULATED]}
    for size in (60, 3):
        cases = {
            name: simulated(rows, _drawn(rows, TITLES), size) for name, rows in sources.items()
        }
        show(f"Simulated pages of {size}", model, cases)
    cases = {n: simulated(r, _drawn(r, BARE_TITLES), 3, is_bare=True) for n, r in general.items()}
    show("Three bare prices", model, cases)


def _drawn(rows: pd.DataFrame, count: int) -> np.ndarray:
    return np.random.default_rng(0).permutation(len(rows))[:count]


def _left_out(path: Path) -> Iterator[Case]:
    """Each sale of a page as the product reads it, with the rest of the page."""
    rows = read_look_up("", path.read_text(encoding="utf-8"), "USD").rows.with_row_index()
    for sale in rows.filter(state="sold").iter_rows(named=True):
        rest = rows.filter(pl.col("index") != sale["index"]).drop("index")
        condition = read_condition(sale["condition"] or "")
        item = pd.Series({"title": sale["title"], "price": sale["price"], "condition": condition})
        yield item, rest.with_columns(search=pl.lit(sale["title"]))


def simulated(
    rows: pd.DataFrame, targets: np.ndarray, size: int, is_bare: bool = False
) -> list[Case]:
    """For each target, the other sales of its source that are most alike by word TF-IDF."""
    words = TfidfVectorizer(token_pattern=r"\w+").fit_transform(rows["title"])
    titles, prices, cases = rows["title"].to_numpy(), rows["price"].to_numpy(), []
    for row, likeness in zip(targets, (words[targets] @ words.T).toarray(), strict=True):
        likeness[row] = -1
        near = np.argsort(-likeness, kind="stable")[:size]
        near = near if is_bare else near[likeness[near] > LEAST_COSINE]
        given = prices[near].tolist() if is_bare else zip(titles[near], prices[near], strict=True)
        if len(near):
            page = read_look_up(titles[row], given, "USD").rows
            cases.append((rows[["title", "price"]].iloc[row], page))
    return cases


def show(what: str, model: PriceModel, groups: dict[str, list[Case]]) -> None:
    """Report each group, and their mean beside that of the page's average and median."""
    found = {name: _scored(model, cases) for name, cases in groups.items()}
    for name, row in (found | {"mean": np.mean(list(found.values()), axis=0)}).items():
        text = "RMSLE {:.3f}, {:.1%} inside, interval score {:.2f}, {:.1%} priced"
        text += "; the page's average {:.3f}, its median {:.3f}"
        report(f"{what}: {name}", text.format(*row))


def _scored(model: PriceModel, cases: Sequence[Case]) -> tuple[float, ...]:
    items = pd.DataFrame([item for item, _ in cases]).reset_index(drop=True)
    items["title"] = mask_prices(items["title"])
    tables = []
    # Many are priced at once, so each must see only its own page: no twin's, and no other's.
    searches = searches_of(items["title"]).str.replace(" ", "").str[:20]
    with patch("mercari_core.selling.today.look_up_search.FOR_ANOTHER", (2, 3)):
        for _, batch in items.groupby(searches.groupby(searches).cumcount()):
            terms = Terms(look_ups=LookUps(pl.concat(cases[row][1] for row in batch.index)))
            table = price_listings(model, Listings(batch.drop(columns="price")), terms).table
            tables.append(table[["list_at", "list_low", "list_high"]].set_axis(batch.index))
    amounts = pd.concat(tables).sort_index().dropna()
    actual = items["price"].to_numpy(float)[amounts.index]
    pages = [cases[row][1].filter(state="sold")["price"].to_numpy() for row in amounts.index]
    usual = (metrics.error(actual, [each(page) for page in pages]) for each in (np.mean, np.median))
    return *scores(actual, *amounts.to_numpy().T), len(amounts) / len(items), *usual
