"""`mercari drivers`."""

from pathlib import Path

import click
import numpy as np

from mercari_core.analysis.frames import term_rows
from mercari_core.analysis.joint_model import fit_joint_model, joint_terms
from mercari_core.analysis.term_words import caveats, excess, worded_terms
from mercari_core.analysis.view import View, column_title
from mercari_core.cli.options import FILE, load_listings, read_options
from mercari_core.cli.terminal import as_records, note, print_json
from mercari_core.data.options import ReadOptions


@click.command("drivers")
@click.argument("file", required=False, type=FILE)
@click.option("--json", "as_json", is_flag=True, help="Print a list of rows, for one unit each.")
@read_options
def command(file: Path | None, as_json: bool, options: ReadOptions) -> None:
    """Show what each column does to price, other things equal. No FILE means the sample."""
    view = View.of(load_listings(file, options))
    model = fit_joint_model(view)
    if model.listings < model.available:
        note(f"From a random sample of {model.listings:,} of {model.available:,} listings.")
    for caveat in filter(None, [*caveats(model), excess(model)]):
        note(caveat)
    if as_json:
        print_json(as_records(term_rows(view)))
        return
    click.echo(
        f"Together these explain {model.explained:.0%} of the variation in log {view.price_name} "
        f"among {model.listings:,} listings. Brackets are 95% intervals that all hold together."
    )
    terms = worded_terms(joint_terms(view))
    for factor, shares in model.shares.iterrows():
        own = terms[terms["factor"] == factor]
        against = "".join(f"; against {label}" for label in own["against"].dropna().head(1))
        title = column_title(factor)
        chance = "" if shares["clear"] else " (could be chance)"
        click.echo(
            f"\n{title}: own share {shares.own:.1%}{chance}, alone {shares.alone:.1%}{against}"
        )
        for row in own.itertuples():
            change, low, high = np.expm1([row.slope, row.low, row.high])
            click.echo(f"  {change:+z9.1%}  {f'({low:+z.1%} to {high:+z.1%})':<24} {row.label}")
