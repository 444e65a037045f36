"""`mercari brands`."""

from pathlib import Path

import click

from mercari_core.analysis.frames import brands
from mercari_core.cli.options import FILE, load_listings, read_options
from mercari_core.cli.terminal import as_records, note, print_json
from mercari_core.data.options import ReadOptions


@click.command("brands")
@click.argument("file", required=False, type=FILE)
@click.option("--json", "as_json", is_flag=True, help="Print a list of rows.")
@read_options
def command(file: Path | None, as_json: bool, options: ReadOptions) -> None:
    """Show each brand's premium, overall and by category. No FILE means the sample."""
    rows = brands(load_listings(file, options))
    note(f"Per cent above {rows.attrs['baseline']}, other things equal, with 95% intervals.")
    if as_json:
        print_json(as_records(rows))
        return
    lines = [f"{'percent':>8} {'low':>8} {'high':>8} {'listings':>9}  brand, or category"]
    for row in rows.fillna({"category": ""}).itertuples():
        name = f"  {row.brand}: {row.category}" if row.category else row.brand
        figures = f"{row.percent:+z8.1f} {row.low:+z8.1f} {row.high:+z8.1f} {row.listings:9,}"
        lines.append(f"{figures}  {name}")
    click.echo("\n".join(lines))
