"""`mercari offer`."""

from dataclasses import asdict, replace
from pathlib import Path

import click

from mercari_core.cli.selling_options import model_option, open_model, postage_cost_option
from mercari_core.cli.terminal import print_json


# So that a negative amount reaches the check of amounts, and is not taken for an option.
@click.command("offer", context_settings={"ignore_unknown_options": True})
@click.argument("title_or_sku")
@click.argument("amount")
@click.option("--marketplace", help="Where the offer was made. Default: the item's own site.")
@postage_cost_option
@model_option
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def command(
    title_or_sku: str,
    amount: str,
    marketplace: str | None,
    postage_cost: float,
    model_file: Path | None,
    as_json: bool,
) -> None:
    """Say whether to accept, counter or decline an offer on an item in your shop's inventory."""
    from mercari_core.selling.stock.from_shop import rules_for, shop_inventory
    from mercari_core.selling.stock.inventory import Batch, price_file
    from mercari_core.selling.stock.offers import answer_offer
    from mercari_core.selling.stock.search import find_item
    from mercari_core.selling.stock.sheet import stock_sheet
    from mercari_core.selling.today.listing_fields import read_amount
    from mercari_core.selling.today.own_sales import shop_terms
    from mercari_core.selling.today.terms import Terms
    from mercari_core.shop.local import open_shop

    shop = open_shop().shop
    terms = shop_terms(shop, Terms(postage_cost), None)
    site = marketplace and replace(terms, marketplace=marketplace).marketplace
    found = find_item(shop, title_or_sku, site)
    offer = read_amount("price", amount, found["currency"])
    inventory = shop_inventory(shop, found["currency"])
    row = inventory.details["key"].tolist().index(found["key"])
    model, batch = open_model(model_file, None, shop), Batch(terms, rules=rules_for(shop))
    [priced] = price_file(model, [inventory.take([row])], batch)
    item = stock_sheet(priced).loc[0]
    answer = answer_offer(model, priced.inventory.listings, item, batch, offer, site)
    if as_json:
        print_json(asdict(answer))
    else:
        click.echo(f"{answer.title}\n{answer.headline}. {answer.reason}\n{answer.what_is_left}")
