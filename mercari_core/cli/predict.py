"""`mercari predict`."""

from __future__ import annotations

import gc
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from mercari_core.cli.options import FILE, load_listings, read_options
from mercari_core.cli.selling_options import open_model, selling_options, terms_given
from mercari_core.cli.terminal import note, show_progress
from mercari_core.data.options import ReadOptions
from mercari_core.listings import Listings
from mercari_core.memory.heap import reuse_memory

if TYPE_CHECKING:
    from mercari_core.data.inventory import Inventory
    from mercari_core.pricer.model import PriceModel
    from mercari_core.selling.stock.inventory import PricedRows
    from mercari_core.shop.history import Shop


@click.command("predict")
@click.argument("file", type=FILE, required=False)
@click.option(
    "--out", type=click.Path(path_type=Path), required=True, help="A .csv or .xlsx file to write."
)
@click.option(
    "--for",
    "destination",
    type=click.Choice(["ebay", "shopify", "checklist"], case_sensitive=False),
    help="Write the price changes as that site's upload, with a file to undo it, or as a list.",
)
@selling_options
@click.option(
    "--patience",
    type=int,
    metavar="DAYS",
    help="When a listing counts as slow. Default: 60, or with --shop your days to sell.",
)
@click.option(
    "--markdown", type=float, metavar="PERCENT", help="What comes off a slow one. Default: 10."
)
@click.option(
    "--interest", type=int, metavar="WATCHERS", help="How many show that it is wanted. Default: 3."
)
@click.option("--least-profit", type=float, help="What a sale at the floor leaves. Default: 0.")
@click.option(
    "--kaggle",
    "submission",
    is_flag=True,
    help="Write the contest's submission file: Mercari's, Avito's or the books'.",
)
@click.option(
    "--method",
    metavar="NAME",
    help="Fit this entry of `mercari compare` on --train, for this file only.",
)
@click.option(
    "--train", "train_file", type=FILE, help="The sales for --method. Default: the sample."
)
@click.option("--vectors", type=FILE, help="GloVe or fastText vectors for a neural --method.")
@click.option("--scheduler", metavar="ADDRESS", help="Price the chunks on this Dask cluster.")
@read_options
def command(
    file: Path | None,
    out: Path,
    destination: str | None,
    model_file: Path | None,
    shop: Shop | None,
    condition: str | None,
    shipping: str | None,
    markdown: float | None,
    submission: bool,
    method: str | None,
    train_file: Path | None,
    vectors: Path | None,
    scheduler: str | None,
    options: ReadOptions,
    **rules: float | None,
) -> None:
    """Price every row of FILE, or with only --shop your inventory, and say what to do about each.

    --condition, --shipping and --marketplace apply to rows that state none.
    """
    reuse_memory()
    from mercari_core.cli.price_changes import changes_writer
    from mercari_core.data.files.export import table_writer
    from mercari_core.runtime.cluster import parallel_backend
    from mercari_core.runtime.threads import one_ahead
    from mercari_core.selling.stock.from_shop import has_sales, rows_to_price, rules_for
    from mercari_core.selling.stock.inventory import Batch, price_file, submission_rows
    from mercari_core.selling.stock.week import old_reports
    from mercari_core.selling.today.listing_fields import read_in_words
    from mercari_core.shop.local import shop_path

    if (model_file or shop) and (method or train_file):
        raise click.UsageError("--method and --train go with neither --model nor --shop.")
    if file is None and not shop:
        raise click.UsageError("Missing argument 'FILE'; or give --shop to price your inventory.")
    if destination and submission:
        raise click.UsageError("Give --for or --kaggle, not both.")
    inputs = [file, model_file, train_file, vectors, options.photos, shop_path()]
    if shop:
        chunks, shop = rows_to_price(file, options, shop)
    chosen = rules_for(shop, markdown=None if markdown is None else markdown / 100, **rules)
    batch = Batch(
        terms_given(shop),
        read_in_words("condition", condition),
        read_in_words("shipping", shipping),
        chosen,
        only_estimates=submission,
    )
    with ExitStack() as outputs:
        if destination:
            write = outputs.enter_context(changes_writer(destination, out, inputs))
        else:
            write_table = outputs.enter_context(table_writer(out, inputs, bom=not submission))

            def write(priced: PricedRows) -> None:
                write_table(submission_rows(sales, priced) if submission else priced.table)

        model = None
        if method or train_file:
            model = _fit_entry(method or "default", vectors, train_file, options)
            # The file to price has no target, whatever the training file calls it.
            target = model.sales.target
            mapping = {role: name for role, name in options.mapping.items() if role != target}
            options = replace(options, mapping=mapping)
        if not shop:  # Its first rows are read while the model loads.
            chunks = one_ahead(rows_to_price(file, options, None)[0])
        model = model or open_model(model_file, options.postage, shop)
        sales = model.sales
        with parallel_backend(scheduler, scatter=[model]):
            rows = problems = 0
            for priced in price_file(model, chunks, batch, options.photos, show_progress):
                if not rows:  # The collections between chunks need not look at the libraries again.
                    gc.freeze()
                write(priced)
                rows += len(priced.answers)
                details = priced.inventory.details
                is_stock = details["not_stock"].isna()
                problems += priced.inventory.problems[is_stock].count()
                note(f"Priced {rows - problems:,} rows")
        _note_assumptions(priced.inventory, sales, problems)
        if len(priced.answers) == rows:  # A part of a file cannot tell how old the whole is.
            for remark in old_reports(details, batch.today):
                note(remark)
            if not (shop or submission) and is_stock.any() and has_sales(priced.inventory):
                note("The advice ignores this file's sales; --shop goes by their prices and dates.")
        if options.photos is None and "photo" in model.extras.values():
            note("The model learnt from photos, and priced without them; give --photos.")
    note(f"Saved {out}.")


def _fit_entry(
    name: str, vectors: Path | None, file: Path | None, options: ReadOptions
) -> PriceModel:
    from mercari_core.models.methods import chosen_by, fit_method

    chosen = chosen_by(name)
    # The options describe people's own files: with them, the sample's dollars could pass for euros.
    sales = load_listings(file, options if file else ReadOptions(postage=options.postage))
    note(f"Fitting {name} on {len(sales):,} listings")
    return fit_method(sales, chosen, vectors=vectors, progress=show_progress)


def _note_assumptions(last: Inventory, sales: Listings, problems: int) -> None:
    from mercari_core.selling.stock.inventory import other_currency

    remarks = [*last.notes, *last.questions, other_currency(sales, last.listings)]
    if problems:
        remarks.append(f"{problems:,} rows could not be read; the column `problem` says why.")
    for remark in filter(None, remarks):
        note(str(remark))
