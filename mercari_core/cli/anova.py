"""`mercari anova`."""

import math
from dataclasses import asdict
from pathlib import Path

import click

from mercari_core.analysis.anova import anova, factor_named, factor_title, p_text
from mercari_core.analysis.view import View
from mercari_core.cli.options import FILE, load_listings, read_options
from mercari_core.cli.terminal import print_json
from mercari_core.data.options import ReadOptions


@click.command("anova")
@click.argument("file", required=False, type=FILE)
@click.option(
    "--by",
    default="category",
    show_default=True,
    help="brand, condition, shipping, category (the full path), top-category, category_2, "
    "or an extra column.",
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@read_options
def command(file: Path | None, by: str, as_json: bool, options: ReadOptions) -> None:
    """Test whether log price differs between groups. No FILE means the sample."""
    view = View.of(load_listings(file, options))
    factor = factor_named(view, by)
    result = anova(view, factor)
    if as_json:
        # F is infinite where prices vary only between groups, and JSON has no word for that.
        f = result.f if math.isfinite(result.f) else None
        print_json({"by": factor, **asdict(result), "f": f})
        return
    welch = result.welch
    lines = [
        f"Log {view.price_name} by {factor_title(factor).lower()}: "
        f"{result.listings:,} listings in {result.groups:,} groups",
        f"F({result.df_between}, {result.df_within}) = {result.f:.1f}, {p_text(result.p)}",
        f"Eta squared {result.eta_squared:.4f}, omega squared {result.omega_squared:.4f}",
        f"Welch's F({welch.df_between}, {welch.df_within:.1f}) = {welch.f:.1f}, {p_text(welch.p)}"
        if welch
        else "Welch's test needs two groups of five or more whose prices vary",
        f"Groups left out of Welch's test: {result.welch_groups_left_out:,}",
        result.allowance,
    ]
    click.echo("\n".join(filter(None, lines)))
