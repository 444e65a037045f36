"""`mercari train`."""

from contextlib import nullcontext
from pathlib import Path

import click

from mercari_core.cli.options import FILE, load_listings, read_options
from mercari_core.cli.terminal import note, show_progress
from mercari_core.data.options import ReadOptions
from mercari_core.memory.heap import reuse_memory
from mercari_core.runtime.optional import without_scikit_learn


@click.command("train")
@click.argument("file", type=FILE, required=False)
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    help="Where to save the model. Only --thorough can do without.",
)
@click.option(
    "--method",
    metavar="NAME",
    help="Fit this entry of `mercari compare`, or blend several joined by commas.",
)
@click.option(
    "--with-market",
    is_flag=True,
    help="Adapt the market's model to FILE. Best for a seller's own sales.",
)
@click.option(
    "--thorough",
    is_flag=True,
    help="Add a fine-tuned language model (minutes; needs the extra deep). "
    "Without --out, the result becomes the market.",
)
@click.option("--encoder", metavar="NAME", help="With --thorough: a Hugging Face name or a folder.")
@click.option("--undo", is_flag=True, help="With --thorough: go back to the quick model's prices.")
@read_options
def command(
    file: Path | None,
    out: Path | None,
    method: str | None,
    with_market: bool,
    thorough: bool,
    encoder: str | None,
    undo: bool,
    options: ReadOptions,
) -> None:
    """Learn from the sales in FILE, or from the sample, and save the model."""
    reuse_memory()
    from mercari_core.api import train
    from mercari_core.pricer.row_order import in_content_order
    from mercari_core.pricer.storage import check_model_output, save_model
    from mercari_core.selling.listing.sentences import range_caveat
    from mercari_core.selling.today.provenance import describe_training

    if with_market and file is None:
        raise click.UsageError("--with-market needs a FILE of your own sales.")
    if not thorough and (encoder or undo):
        raise click.UsageError("--encoder and --undo go with --thorough.")
    if thorough and method is not None:
        raise click.UsageError("Give --method or --thorough, not both.")
    if undo:
        if file or out or encoder:
            raise click.UsageError("--undo trains nothing, so it takes no file or encoder.")
        return _go_back_to_quick()
    if out is None:
        if with_market or not thorough:
            raise click.UsageError("Missing option '--out'.")
        return _make_thorough_market(file, encoder, options)
    check_model_output(out, [file, options.photos])
    # Sorted here, so that the rows are not also held as they came.
    listings = in_content_order(load_listings(file, options))
    if with_market and listings.currency is None:
        note("Dollars are assumed; name another currency with --currency.")
    with nullcontext() if method or thorough or with_market else without_scikit_learn():
        model = train(
            listings,
            method=method,
            with_market=with_market,
            thorough=thorough,
            encoder=encoder,
            progress=show_progress,
        )
    save_model(model, out)
    note(describe_training(model))
    if caveat := range_caveat(model):
        note(caveat)
    note(f"Saved {out}.")
    if thorough or method:
        note(f"The market is unchanged; to price with this model, give --model {out}.")
    return None


def _make_thorough_market(file: Path | None, encoder: str | None, options: ReadOptions) -> None:
    """Learn the market in use, or FILE in the sample's place, and price with it from now on."""
    from mercari_core.markets.in_use import market_model
    from mercari_core.markets.thorough_market import adopt_thorough
    from mercari_core.selling.today.provenance import describe_training

    is_market = file is None and options == ReadOptions()
    adopt_thorough(encoder, None if is_market else load_listings(file, options), show_progress)
    note(describe_training(market_model()))
    note(
        "Market prices now come from the thorough model, in the app too. To go back, run "
        "`mercari train --thorough --undo`."
    )


def _go_back_to_quick() -> None:
    """Stop pricing with the thorough model."""
    from mercari_core.markets.thorough_market import use_thorough

    use_thorough(False)
    note("Market prices come from the quick model. The Data page can switch back without training.")
