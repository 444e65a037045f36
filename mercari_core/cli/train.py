"""`mercari train`."""

from pathlib import Path

import click

from mercari_core.cli.options import FILE, load_listings, read_options
from mercari_core.cli.terminal import note, show_progress
from mercari_core.data.options import ReadOptions
from mercari_core.runtime.atomic import check_output


@click.command("train")
@click.argument("file", type=FILE, required=False)
@click.option(
    "--out", type=click.Path(path_type=Path), required=True, help="Where to save the model."
)
@click.option(
    "--with-market",
    is_flag=True,
    help="Adapt the market's model to FILE. Best for a seller's own sales.",
)
@read_options
def command(file: Path | None, out: Path, with_market: bool, options: ReadOptions) -> None:
    """Learn from the sales in FILE, or from the sample, and save the model."""
    from mercari_core.api import train
    from mercari_core.pricer.storage import save_model
    from mercari_core.selling.provenance import describe_training
    from mercari_core.selling.sentences import range_caveat

    if with_market and file is None:
        raise click.UsageError("--with-market needs a FILE of your own sales.")
    check_output(out, [file, options.photos])
    listings = load_listings(file, options)
    if with_market and listings.currency is None:
        note("Dollars are assumed; name another currency with --currency.")
    model = train(listings, with_market=with_market, progress=show_progress)
    save_model(model, out)
    note(describe_training(model))
    if caveat := range_caveat(model):
        note(caveat)
    note(f"Saved {out}.")
