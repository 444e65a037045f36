"""Every model that can be compared, one entry each. Importing this loads no model library."""

from __future__ import annotations

from functools import partial
from operator import methodcaller
from pathlib import Path
from typing import Any

from mercari_core.data.layouts import KAGGLE_MERCARI
from mercari_core.errors import InputError
from mercari_core.listings import Listings, Target
from mercari_core.models.entry import WHOLE, Entry, EntryModel

# What a learner can read, as the step that makes it.
LINEAR = "mercari_core.features.steps.tfidf:LinearMatrix"
MLP = "mercari_core.features.steps.tfidf:MlpMatrix"
TREES = "mercari_core.features.steps.tree_table:TreeTable"
TREES_AND_LABELS = "mercari_core.features.steps.tree_table:CatBoostTable"
CODES = "mercari_core.features.steps.columns:CodedColumns"
SEQUENCES = "mercari_core.models.inputs.sequences:Sequences"
RICH_SEQUENCES = "mercari_core.models.inputs.sequences:RichSequences"

CONSTANT, DEFAULT, OVER_MARKET = "mean", "default", "with-market"
THOROUGH, BLEND = "transformer", "blend"
_ACTIVATIONS = ["relu", "prelu", "gelu", "tanh"]
_net = partial(
    Entry,
    extra="deep",
    lacks="its layers exist only as PyTorch code, which a saved model never holds",
)


def _has_other_prices(listings: Listings) -> bool:
    return listings.target is Target.PRICE and listings.layout != KAGGLE_MERCARI.name


ENTRIES = (
    Entry(
        CONSTANT,
        "The same estimate for everything",
        "mercari_core.models.learners.baselines:Mean",
        title="One figure for all",
        plain_form="baseline",
    ),
    Entry(
        "category-median",
        "The middle of the listing's category",
        "mercari_core.models.learners.baselines:CategoryMedian",
        needs={"a category column": methodcaller("has", "category")},
        title="Category median",
        plain_form="baseline",
    ),
    Entry(
        "ridge",
        "L2 linear model on TF-IDF and one-hot labels, solved exactly",
        "mercari_core.models.learners.linear:ValidatedRidge",
        LINEAR,
        space={"alpha": [0.5, 1, 2, 3, 5, 10, 20, 50]},
        title="Ridge regression",
        plain_form="linear",
    ),
    Entry(
        "sgd",
        "L2 linear model on the same, by stochastic gradient descent",
        "mercari_core.models.learners.linear:ValidatedSgd",
        LINEAR,
        space={"alpha": [0.5, 1, 2, 5, 10, 20], "eta0": [0.03, 0.1, 0.2]},
        title="Linear model (SGD)",
        plain_form="linear",
    ),
    Entry(
        "tree",
        "One decision tree on text scores, encoded labels, lengths, sentiment and brand tier",
        "sklearn.tree:DecisionTreeRegressor",
        TREES,
        {"max_depth": 8, "min_samples_leaf": 0.02},
        {"max_depth": [3, 5, 8, 12], "min_samples_leaf": [0.002, 0.005, 0.02, 0.05]},
        title="Decision tree",
        plain_form="tree",
    ),
    Entry(
        "forest",
        "Random forest on the tree's features",
        "sklearn.ensemble:RandomForestRegressor",
        TREES,
        {"min_samples_leaf": 5, "max_features": 0.25, "max_samples": 0.5, "n_jobs": -1},
        {"min_samples_leaf": [2, 5, 10, 25], "max_features": [0.1, 0.25, 0.5]},
        title="Random forest",
        plain_form="forest",
    ),
    Entry(
        "adaboost",
        "AdaBoost over shallow trees on the tree's features",
        "mercari_core.models.learners.boosting:adaboost",
        TREES,
        {"max_depth": 7, "n_estimators": 30, "learning_rate": 0.03},
        {"max_depth": [3, 5, 7, 9], "learning_rate": [0.01, 0.03, 0.1, 0.3]},
        title="AdaBoost",
        plain_form="adaboost",
    ),
    Entry(
        "lightgbm",
        "LightGBM on the tree's features, stopped early",
        "mercari_core.models.learners.boosting:LightGbm",
        TREES,
        {"learning_rate": 0.04, "num_leaves": 24, "colsample_bytree": 0.5},
        {"num_leaves": [8, 24, 64], "min_child_samples": [5, 20, 60], "reg_lambda": [0, 10, 50]},
        title="LightGBM",
        plain_form="lightgbm",
    ),
    Entry(
        "xgboost",
        "XGBoost on the tree's features, stopped early",
        "mercari_core.models.learners.boosting:XgBoost",
        TREES,
        {"learning_rate": 0.04, "max_depth": 5, "colsample_bytree": 0.5, "reg_lambda": 10},
        {"max_depth": [3, 5, 7], "min_child_weight": [1, 10, 40], "reg_lambda": [1, 10, 50]},
        extra="boost",
        title="XGBoost",
        plain_form="xgboost",
    ),
    Entry(
        "catboost",
        "CatBoost on the tree's features and its native categories, stopped early",
        "mercari_core.models.learners.boosting:CatBoost",
        TREES_AND_LABELS,
        {"learning_rate": 0.08, "depth": 6},
        {"depth": [4, 6, 8], "l2_leaf_reg": [1, 3, 10], "learning_rate": [0.05, 0.08, 0.15]},
        extra="boost",
        title="CatBoost",
        lacks="only its own library can read its encoded categories, and that trusts any file",
    ),
    _net(
        "mlp",
        "Sparse TF-IDF into ReLU layers 256-64-64-32-1",
        "mercari_core.models.learners.architectures:Mlp",
        MLP,
        {"units": 256, "activation": "relu", "learning_rate": 3e-3},
        {"units": [64, 128, 256], "activation": _ACTIVATIONS, "learning_rate": [1e-3, 3e-3]},
        title="Neural net (MLP)",
    ),
    _net(
        "tabular-net",
        "Embedded labels and scaled numbers into dense layers; no text",
        "mercari_core.models.learners.architectures:TabularNet",
        CODES,
        {"units": 128, "activation": "relu", "dropout": 0.1, "learning_rate": 3e-3},
        {"units": [32, 128, 256], "activation": _ACTIVATIONS, "dropout": [0.1, 0.3]},
        title="Neural net, no text",
    ),
    _net(
        "gru",
        "GRUs over title, description and category words, with embedded labels",
        "mercari_core.models.learners.architectures:Gru",
        SEQUENCES,
        {"units": 512, "activation": "relu", "dropout": 0.1, "learning_rate": 5e-3},
        {"units": [128, 256, 512], "activation": _ACTIVATIONS, "dropout": [0.1, 0.3]},
        title="Recurrent net (GRU)",
        takes_vectors=True,
    ),
    _net(
        "lstm",
        "An LSTM over title and description, with category, brand tier and sentiment",
        "mercari_core.models.learners.architectures:Lstm",
        RICH_SEQUENCES,
        {"units": 50, "activation": "relu", "dropout": 0.1, "learning_rate": 5e-3},
        {"units": [25, 50, 100], "activation": _ACTIVATIONS, "dropout": [0.1, 0.3]},
        title="Recurrent net (LSTM)",
        takes_vectors=True,
    ),
    _net(
        "attention",
        "Brand and category attend over title and description",
        "mercari_core.models.learners.architectures:Attention",
        SEQUENCES,
        {"units": 128, "activation": "prelu", "dropout": 0.1, "learning_rate": 3e-3},
        {"units": [64, 128, 256], "activation": _ACTIVATIONS, "dropout": [0.1, 0.3]},
        title="Attention net",
        takes_vectors=True,
    ),
    Entry(
        "hierarchical",
        "Condition and shipping effects, partially pooled by top category",
        "mercari_core.stats.hierarchical:HierarchicalModel",
        title="Hierarchical model",
        lacks="it is made to explain prices, and reads nothing of a title",
    ),
    Entry(
        DEFAULT,
        "The product's own model",
        "mercari_core.pricer.model:PriceModel",
        title="Built-in model",
        plain_form=WHOLE,
    ),
    Entry(
        OVER_MARKET,
        "The sales as a layer over the market's model, as the price form uses a seller's own",
        "mercari_core.markets.over_market:over_the_market",
        title="Your sales over the market",
        plain_form=WHOLE,
        needs={"prices other than the market's own": _has_other_prices},
    ),
    Entry(
        THOROUGH,
        "The product's thorough model: its own, blended with a fine-tuned pretrained encoder",
        "mercari_core.pricer.thorough.thorough_training:ThoroughLearner",
        extra="deep",
        title="Thorough model",
        plain_form=WHOLE,
    ),
    Entry(
        BLEND,
        "Non-negative weights over the other chosen models, learned out of fold",
        "mercari_core.models.blend:Blend",
        title="Blend of models",
        plain_form=WHOLE,
    ),
)
CATALOG = {entry.name: entry for entry in ENTRIES}


def find(name: str) -> Entry:
    """The entry of this name, in any letter case."""
    if (entry := CATALOG.get(name.strip().lower())) is None:
        raise InputError(f"There is no model called {name!r}; choose from {', '.join(CATALOG)}.")
    return entry


def title_of(name: str) -> str:
    """What a page calls a model. Any name that is not an entry's stays as it is."""
    return (CATALOG[name].title or name) if name in CATALOG else name


def build(name: str, seed: int = 0, *, vectors: Path | None = None, **settings: Any) -> EntryModel:
    """An unfitted model with `fit(listings)` and `predict(listings)`, in money or probability.

    `vectors` is a GloVe or fastText text file; `settings` replace the entry's own.
    """
    entry = find(name)
    entry.require()
    return EntryModel(entry, seed, settings, vectors)
