"""The one command that takes every measurement in docs/performance.md."""

import os
import platform
import tempfile
from pathlib import Path

import click

from benchmarks import (
    accuracy,
    analyses,
    backtests,
    findings,
    hosted,
    interfaces,
    look_ups,
    markets,
    own_sales,
    pages,
    real_files,
    scale,
    shops,
    staleness,
    stock_page,
    thorough,
    today,
    unknown_goods,
    wide_file,
)
from benchmarks.inputs import Inputs

SECTIONS = {
    "accuracy": accuracy.against_peer,
    "curve": accuracy.learning_curve,
    "thorough": thorough.against_quick,
    "today": today.on_recent_sales,
    "unknown-goods": unknown_goods.share_priced,
    "look-ups": look_ups.on_pages,
    "own-sales": own_sales.on_ten_sources,
    "backtest": backtests.on_real_shops,
    "staleness": staleness.on_real_files,
    "real-files": real_files.all_three,
    "full-training": scale.training,
    "pricing": scale.pricing_against_peer,
    "full-pricing": scale.pricing,
    "analyses": analyses.drivers_and_index,
    "findings": findings.simulated,
    "merrec": markets.merrec,
    "shop": shops.imports,
    "shop-suggest": shops.suggest_with_shop,
    "stock": stock_page.priced_and_edited,
    "upload": stock_page.uploaded,
    "wide-file": wide_file.reading,
    "commands": interfaces.commands,
    "suggest": interfaces.suggestions,
    "python": interfaces.python_calls,
    "dashboards": pages.dashboards,
    "pages": pages.on_the_sample,
    "hosted": hosted.at_the_limit,
    "shops-hosted": hosted.many_shops,
    "workbooks": hosted.expanding_workbooks,
    "pages-by-size": pages.on_other_sizes,
}
FOLDER = click.Path(file_okay=False, path_type=Path)


@click.command()
@click.argument("sections", nargs=-1, type=click.Choice(list(SECTIONS)))
@click.option("--data", type=FOLDER, help="The folder of real files, for real-files.")
@click.option(
    "--kaggle",
    type=click.Path(exists=True, path_type=Path),
    help="Kaggle's train.tsv, to use in accuracy.",
)
@click.option("--work", type=FOLDER, help="Keep the generated files here between runs.")
def main(
    sections: tuple[str, ...], data: Path | None, kaggle: Path | None, work: Path | None
) -> None:
    """Run these sections, or all of them, with nothing else running."""
    print(f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    with tempfile.TemporaryDirectory() as scratch:
        inputs = Inputs((work or Path(scratch)).resolve(), data, kaggle)
        inputs.work.mkdir(parents=True, exist_ok=True)
        for name in sections or SECTIONS:
            print(f"\n{name}", flush=True)
            SECTIONS[name](inputs)


main()
