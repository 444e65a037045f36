"""The options that `suggest` and `predict` share."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mercari_core.cli.terminal import show_progress
from mercari_core.postage import DEFAULT_POSTAGE

if TYPE_CHECKING:
    from mercari_core.pricer.model import PriceModel

_OPTIONS = [
    click.option(
        "--model",
        "model_file",
        type=click.Path(dir_okay=False, path_type=Path),
        help="A model from `mercari train`. Default: the market's.",
    ),
    click.option("--condition", metavar="1..5", help="1 is new and 5 is poor; words work too."),
    click.option(
        "--shipping",
        type=click.Choice(["buyer", "seller"], case_sensitive=False),
        help="Who pays for shipping.",
    ),
    click.option(
        "--postage-cost",
        type=float,
        default=DEFAULT_POSTAGE,
        show_default=True,
        help="What the label costs.",
    ),
    click.option(
        "--offer-room",
        type=float,
        default=0,
        metavar="PERCENT",
        help="Raise the list price so that an offer this much lower still meets the estimate.",
    ),
]


def selling_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the options. The command gets `model_file`, `condition`, `shipping` and `terms`."""

    @functools.wraps(command)
    def with_terms(*arguments: Any, postage_cost: float, offer_room: float, **given: Any) -> Any:
        from mercari_core.selling.pricing import Terms

        return command(*arguments, terms=Terms(postage_cost, offer_room / 100), **given)

    for option in reversed(_OPTIONS):
        with_terms = option(with_terms)
    return with_terms


def open_model(file: Path | None, postage: str | None) -> "PriceModel":
    """The saved model, or the market's. `postage` corrects what its prices are taken to hold."""
    from mercari_core.pricer.market import market_model
    from mercari_core.pricer.storage import load_model

    model = market_model(show_progress) if file is None else load_model(file)
    return model if postage is None else model.with_postage_included(postage == "included")
