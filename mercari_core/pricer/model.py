"""The pricer's interface: fit on listings, then appraise new ones."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from copy import copy
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from mercari_core.errors import InputError
from mercari_core.listings import ROLES, Kind, Listings, Target
from mercari_core.postage import all_buyer_pays, reference_shipping
from mercari_core.pricer.engine import MIN_ROWS_TO_CALIBRATE, Engine, MarketAnswer, Numbers
from mercari_core.pricer.layer.layer_engine import FAMILIAR_LIKENESS, LayerEngine, newest_first
from mercari_core.pricer.layer.likeness import TitleWords
from mercari_core.pricer.past.known_kinds import KnownKinds
from mercari_core.pricer.past.model_lines import ModelLines
from mercari_core.pricer.past.past_sales import ANY_CATEGORY, Candidates, Match, PastSales
from mercari_core.pricer.past.seen_terms import SeenTerms, title_terms
from mercari_core.pricer.quick.quick_engine import QuickEngine
from mercari_core.pricer.record import TrainingRecord
from mercari_core.pricer.row_order import in_content_order
from mercari_core.pricer.sale_level import SaleLevelEngine
from mercari_core.pricer.thorough.mixing import Mixing
from mercari_core.pricer.thorough.thorough_engine import ThoroughEngine
from mercari_core.pricer.thorough.tuned_encoder import TunedEncoder
from mercari_core.runtime.progress import Progress, silent
from mercari_core.runtime.threads import in_threads
from mercari_core.sources import Data, as_listings_to_price
from mercari_core.stats.splits import duplicate_groups

__all__ = [
    "ANY_CATEGORY",
    "MIN_ROWS",
    "Appraisal",
    "Candidates",
    "Expectation",
    "Identity",
    "Method",
    "PriceModel",
    "Unseen",
]

MIN_ROWS = 5
# Among a seller's few sales, a shared brand alone makes a dress look half like a top.
SAME_ITEM_LIKENESS = 0.8

Unseen = list[tuple[int, str]]
"""Rows, each with a term of its title that no sale had."""


class Appraisal(NamedTuple):
    """The model's answer for some listings, on the scale of the training data's own target."""

    estimate: Numbers
    low: Numbers
    high: Numbers
    match: Match
    market: Appraisal | None

    def take(self, rows: NDArray[np.intp] | slice) -> Appraisal:
        """The answer for the listings at these positions."""
        match, market = self.match.take(rows), self.market and self.market.take(rows)
        return Appraisal(self.estimate[rows], self.low[rows], self.high[rows], match, market)


class Expectation(NamedTuple):
    """What is expected of some listings before their condition, site and close recent sales."""

    log_prices: Numbers
    market: Appraisal
    own_sales: pd.DataFrame | None = None  # As kriging reads them.
    own_near: NDArray[np.int32] | None = None


class Identity(NamedTuple):
    """What one listing is taken to be."""

    brand: str | None
    category: str | None
    votes: dict[str, float]  # Each category's share of similar titles, if none was given.


class Method(NamedTuple):
    """Another way to estimate than the quick engine's."""

    title: str
    fit_engine: Callable[[Listings, PastSales, int, Progress], Engine]


@dataclass(repr=False, eq=False)
class PriceModel:
    """Estimates a price, or the chance of a deal, with a range that holds it 80% of the time.

    Given a fitted `market`, it learns how the listings' prices differ from that model's.
    """

    seed: int = 0
    market: PriceModel | None = None
    roles: list[str] = field(init=False)
    extras: dict[str, Kind] = field(init=False)
    record: TrainingRecord = field(init=False, default=TrainingRecord())
    method: str | None = field(init=False, default=None)  # A catalog entry's title.
    encoder: str | None = field(init=False, default=None)  # What a thorough model started from.
    encodes_descriptions: bool = field(init=False, default=False)  # Which is slow.
    _past: PastSales = field(init=False)
    _seen: SeenTerms = field(init=False)
    _engine: Engine = field(init=False)
    _lines: ModelLines | None = field(init=False, default=None)

    def fit(
        self, listings: Listings, progress: Progress = silent, method: Method | None = None
    ) -> PriceModel:
        """Learn from every row. The same rows and seed give the same model."""
        listings = in_content_order(listings)
        if not np.isfinite(listings.learning_target()).all():
            raise InputError(f"Every listing needs a {listings.target} to learn from.")
        self._lines = None
        self.roles, self.extras = list(filter(listings.has, ROLES)), dict(listings.extras)
        if self.market:
            self._fit_layer(listings, self.market, progress)
        else:
            self._fit_alone(listings, progress, method)
        self.method = method.title if method else None
        self.record = TrainingRecord.of(self._engine)
        self.encoder, self.encodes_descriptions = None, False
        progress(1, f"Learnt from {len(listings):,} listings")
        return self

    def _fit_alone(self, listings: Listings, progress: Progress, method: Method | None) -> None:
        groups = duplicate_groups(listings)
        if groups.max() + 1 < MIN_ROWS:
            raise InputError(
                f"A model needs at least {MIN_ROWS} different listings to learn from, and "
                f"{listings.name} has {groups.max() + 1}."
            )
        progress(0, "Indexing the titles")
        titles = listings.column("title")
        # Indexing leaves a core half idle.
        with ThreadPoolExecutor(1) as meanwhile:
            terms = meanwhile.submit(title_terms, titles)
            lines = meanwhile.submit(ModelLines.of, titles)
            self._past = PastSales.of(listings, groups)
            self._lines, brands = lines.result(), listings.column("brand")
            seen = meanwhile.submit(
                SeenTerms.collect, terms.result(), brands, self._past.brands.words
            )
            del terms
            fit_engine = method.fit_engine if method else QuickEngine.fit
            engine = self._engine = fit_engine(listings, self._past, self.seed, progress)
        known_words = engine.known_words if isinstance(engine, QuickEngine) else []
        self._seen = seen.result().with_words(known_words)

    def _fit_layer(self, listings: Listings, market: PriceModel, progress: Progress) -> None:
        if listings.target is not Target.PRICE:
            raise InputError("The market model knows prices, not the chance of a deal.")
        currency = listings.currency or market.sales.currency
        sales = newest_first(replace(listings, currency=currency))
        progress(0, "Asking the market about each sale")
        answers = list(in_threads(lambda chunk: market._as_market(chunk)[1], sales.chunks()))
        levels, categories, _ = zip(*answers, strict=True)
        categories = pd.concat(categories, ignore_index=True)
        answer = MarketAnswer(np.concatenate(levels), categories, market.read_titles)
        progress(0.5, "Learning how your prices differ")
        self._past = PastSales.of(sales, duplicate_groups(sales))
        self._seen = SeenTerms.collect(
            title_terms(sales.column("title")), sales.column("brand"), self._past.brands.words
        )
        named = sales.assign(brand=self.sales.column("brand")) if sales.has("brand") else sales
        self._engine = LayerEngine.fit(named, answer, currency != market.sales.currency)

    def refit_layer(self) -> None:
        """Learn the layer again from the sales that it holds, as an older release stored them."""
        assert self.market is not None
        self._fit_layer(in_content_order(self.sales), self.market, silent)
        self.record = replace(self.record, held_out_error=self._engine.held_out_error)

    @property
    def sales(self) -> Listings:
        """The listings it learnt from, which also carry the currency and the price's meaning."""
        return self._past.sales

    @property
    def sources(self) -> list[PriceModel]:
        """The market model that it builds on, if any, and then itself."""
        return [self] if self.market is None else [self.market, self]

    @property
    def calibration_rows(self) -> int:
        """How many different listings the range was measured on."""
        return self._engine.calibration_rows

    @property
    def is_calibrated(self) -> bool:
        """Whether those were enough to measure it on."""
        return self.calibration_rows >= MIN_ROWS_TO_CALIBRATE

    @property
    def reads_shipping(self) -> bool:
        """Whether who pays for shipping can change its estimate."""
        return self.market is None and "shipping" in self.roles

    @property
    def kinds(self) -> KnownKinds | None:
        """The kinds of thing that the market sold, if it has categories to tell them by."""
        return (self.market or self)._past.kinds

    @property
    def brand_names(self) -> Mapping[str, str]:
        """Each known brand's commonest spelling, under its bare label."""
        return ChainMap(*(source._past.brand_names for source in self.sources))

    @property
    def brand_words(self) -> list[str]:
        """The words of the brands that it can read from a title."""
        return [word for source in self.sources for word in source._past.brands.words]

    @property
    def misspelt_brands(self) -> Mapping[str, str]:
        """The misspellings that sales of a brand were seen to use, each with the brand's word."""
        return dict(ChainMap(*(source._seen.misspelt_brands for source in self.sources)))

    def predict(self, listings: Listings | Data) -> Numbers:
        """The estimate for each listing."""
        return self.predict_range(listings)["estimate"].to_numpy()

    def predict_range(self, listings: Listings | Data) -> pd.DataFrame:
        """`estimate`, `low` and `high` for each listing."""
        chunks = as_listings_to_price(listings).chunks()
        ranges = in_threads(lambda chunk: np.column_stack(self.appraise(chunk)[:3]), chunks)
        return pd.DataFrame(np.concatenate(list(ranges)), columns=["estimate", "low", "high"])

    def appraise(self, listings: Listings) -> Appraisal:
        """Everything the model has to say on one chunk of listings."""
        return self._appraise(listings, self._match(listings))

    def appraise_shipped(
        self, listings: Listings, again: NDArray[np.intp], shipping: NDArray[np.floating]
    ) -> Appraisal:
        """The same for the listings and then copies of those at `again`, each shipped as said."""
        rows = np.append(np.arange(len(listings)), again)
        match = self._shipped(self._match(listings).take(rows)._replace(origins=rows), shipping)
        return self._appraise(listings.take(rows).assign(shipping=shipping), match)

    def _shipped(self, match: Match, shipping: ArrayLike) -> Match:
        if "shipping" not in self.roles:
            return match
        return match._replace(listings=match.listings.assign(shipping=shipping))

    def _match(self, listings: Listings) -> Match:
        unlearnt = [role for role in listings.frame if role in ROLES and role not in self.roles]
        match = self._past.match(listings.without(*unlearnt) if unlearnt else listings)
        if isinstance(self._engine, LayerEngine):
            return self._engine.of_same_form(match)
        return self._past.with_usual_extras(match)

    def _appraise(self, listings: Listings, match: Match) -> Appraisal:
        market, answer = self._ask_market(listings, match)
        levels = self._engine.levels(listings, match, answer)
        if not np.isfinite(levels).all():
            raise InputError("The model gives no number, so it is damaged; train it again.")
        estimate, low, high = self.sales.target.from_scale(levels)
        return Appraisal(estimate, low, high, match, market)

    def expect(self, listings: Listings, known: Appraisal | None = None) -> Expectation:
        """What looked-up sales are set against. A `known` appraisal of them saves the searches."""
        shipping = reference_shipping((self.market or self).sales)
        listings = listings.assign(shipping=shipping)
        match = self._shipped(known.match, shipping) if known else self._match(listings)
        if not isinstance(layer := self._engine, LayerEngine):
            match = match._replace(listings=match.listings.without("condition"))
            appraisal = self._appraise(listings.without("condition"), match)
            return Expectation(np.log1p(appraisal.estimate), appraisal)
        market = known.market if known else self._ask_market(listings, match)[0]
        assert self.market is not None and market is not None
        expected, _ = layer.expected(match, self.market._answer_for_layer(market))
        return Expectation(expected, market, layer.sales, match.near.positions)

    def candidates(self, match: Match) -> Candidates:
        """The first listing's possible comparables. A layer's are those that it priced from."""
        return self._past.candidates(match, searches_again=self.market is None)

    def read_titles(self, titles: pd.Series) -> TitleWords:
        """Titles as vectors, in which each word weighs as it does in the market."""
        index = (self.market or self)._past.index
        query = index.read(Listings(titles.to_frame("title")))
        return TitleWords(query.words, index.unit_weights(query)[1].astype("f4"), len(titles))

    def identify(self, listing: Listings) -> Identity:
        """One listing's brand and category, as given or inferred, and the rival categories."""
        past = self._past
        # A seller's few sales cannot say what a new kind of item is, but the market can.
        if self.market and not (
            past.knows_category(listing)[0]
            or ("category" in self.roles and _names_category(past.match(listing))[0])
        ):
            return self.market.identify(listing)
        completed, [share] = past.complete(listing)
        labels = (completed.column(role).iloc[0] for role in ("brand", "category"))
        brand, category = (None if pd.isna(label) else label for label in labels)
        return Identity(brand, category, past.category_votes(listing) if share > 0 else {})

    def is_unfamiliar(self, listings: Listings) -> NDArray[np.bool_]:
        """Whether each listing has a title unlike any of its own sales'."""
        likeness = in_threads(self._past.nearest_likeness, listings.chunks())
        return np.concatenate(list(likeness)) < FAMILIAR_LIKENESS

    def usual_unfamiliar_share(self) -> float:
        """The share of its sales that were unlike all the others."""
        rows = np.arange(0, len(self.sales), len(self.sales) // 2000 + 1)
        likeness = self._past.nearest_likeness(self.sales.take(rows), self._past.groups[rows])
        return float(np.mean(likeness < FAMILIAR_LIKENESS))

    def has_seen(self, terms: list[str]) -> NDArray[np.bool_]:
        """Whether some sale had each term."""
        return np.any([source._seen.knows(terms) for source in self.sources], axis=0)

    def unseen_terms(self, titles: pd.Series) -> tuple[Unseen, NDArray[np.intp]]:
        """The terms that no sale had, and each title's count of those that some did."""
        rows, codes, terms = title_terms(titles)
        is_seen = self.has_seen(terms)[codes]
        found = zip(rows[~is_seen].tolist(), (terms[code] for code in codes[~is_seen]), strict=True)
        return list(dict.fromkeys(found)), np.bincount(rows[is_seen], minlength=len(titles))

    def at_level_of(self, purchases: Listings) -> PriceModel:
        """This model, with its level and range set on purchases that it has not learnt from."""
        levels = self.sales.target.to_scale(self.predict_range(purchases)).T
        model = copy(self)
        model._engine = SaleLevelEngine.fit(self._engine, levels, purchases.learning_target())
        model.record = TrainingRecord.of(model._engine)
        return model

    def with_encoder(self, name: str, encoder: TunedEncoder, mixing: Mixing) -> PriceModel:
        """This model made thorough: its answers mixed with those of an encoder of this name."""
        model = copy(self)
        model._engine, model.encoder = ThoroughEngine(self._engine, encoder, mixing), name
        model.encodes_descriptions = encoder.reads_details
        model.record = TrainingRecord.of(model._engine)
        return model

    def unseen_models(self, titles: pd.Series) -> dict[int, str]:
        """The rows that name a known line of products with a new number, such as "iphone 15"."""
        return ModelLines.unseen(titles, lambda: [source._model_lines() for source in self.sources])

    def _model_lines(self) -> ModelLines:
        """Counted on first use by a layer, or by a model that was saved without them."""
        self._lines = self._lines or ModelLines.of(self.sales.column("title"))
        return self._lines

    def with_postage_included(self, is_included: bool) -> PriceModel:
        """This model, with its prices taken to hold the buyer's postage, or not to."""
        if self.sales.includes_postage == is_included:
            return self
        if self.market:
            raise InputError("With the market, --postage shapes what is learnt; give it to train.")
        model = copy(self)
        model._past = replace(self._past, sales=replace(self.sales, includes_postage=is_included))
        return model

    def _ask_market(
        self, listings: Listings, match: Match
    ) -> tuple[Appraisal | None, MarketAnswer | None]:
        if self.market is None:
            return None, None
        if "category" in self.roles:
            own = match.listings.column("category").where(_names_category(match))
            listings = listings.assign(category=listings.column("category").fillna(own))
        return self.market._as_market(listings)

    def _as_market(self, listings: Listings) -> tuple[Appraisal, MarketAnswer]:
        """Its answer for a layer, which allows for condition and shipping itself."""
        appraisal = self.appraise(all_buyer_pays(listings.without("condition")))
        return appraisal, self._answer_for_layer(appraisal)

    def _answer_for_layer(self, appraisal: Appraisal) -> MarketAnswer:
        categories = appraisal.match.listings.column("category")
        return MarketAnswer(np.log1p(appraisal.estimate), categories, self.read_titles)


def _names_category(match: Match) -> NDArray[np.bool_]:
    """Whether a seller's own sales, rather than the market, say what each item is."""
    return match.near.likeness[:, 0] >= SAME_ITEM_LIKENESS
