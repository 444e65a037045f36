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
    from mercari_core.selling.today.terms import Terms
    from mercari_core.shop.history import Shop

model_option = click.option(
    "--model",
    "model_file",
    type=click.Path(dir_okay=False, path_type=Path),
    help="A model from `mercari train`. Default: the market's.",
)
postage_cost_option = click.option(
    "--postage-cost",
    type=float,
    default=DEFAULT_POSTAGE,
    show_default=True,
    help="What the shipping label costs.",
)
_OPTIONS = [
    model_option,
    click.option("--shop", is_flag=True, help="Follow your shop's sales, at your own fee rates."),
    click.option("--condition", metavar="1..5", help="1 is new and 5 is poor; words work too."),
    click.option(
        "--shipping",
        type=click.Choice(["buyer", "seller"], case_sensitive=False),
        help="Who pays for shipping.",
    ),
    postage_cost_option,
    click.option(
        "--offer-room",
        type=float,
        metavar="PERCENT",
        help="Raise the list price so that an offer this much lower still meets the estimate. "
        "Default: 0, or with --shop what your sales went for under their list prices.",
    ),
    click.option(
        "--marketplace",
        help="Whose fees apply, unless a row names its site. Default: the sales' own, or Mercari.",
    ),
]


def selling_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the options: `model_file`, `shop`, `condition`, `shipping`, and `terms_given`'s."""

    @functools.wraps(command)
    def with_shop(*arguments: Any, shop: bool, **given: Any) -> Any:
        for name in ("postage_cost", "offer_room", "marketplace"):
            del given[name]
        if not shop:
            return command(*arguments, shop=None, **given)
        from mercari_core.shop.local import open_shop

        return command(*arguments, shop=open_shop().shop, **given)

    for option in reversed(_OPTIONS):
        with_shop = option(with_shop)
    return with_shop


def terms_given(shop: "Shop | None") -> "Terms":
    """The running command's terms, with this shop's where it states none."""
    from mercari_core.selling.today.own_sales import shop_terms
    from mercari_core.selling.today.terms import Terms

    given = click.get_current_context().params
    room = None if given["offer_room"] is None else given["offer_room"] / 100
    return shop_terms(shop, Terms(given["postage_cost"], 0, given["marketplace"]), room)


def open_model(file: Path | None, postage: str | None, shop: "Shop | None") -> "PriceModel":
    """The saved model, or the market's. `postage` corrects what its prices are taken to hold."""
    from mercari_core.markets.in_use import market_model
    from mercari_core.pricer.storage import load_model
    from mercari_core.selling.today.own_sales import over_market

    model = market_model(show_progress) if file is None else load_model(file)
    if postage is not None:
        model = model.with_postage_included(postage == "included")
    return over_market(shop, model)
