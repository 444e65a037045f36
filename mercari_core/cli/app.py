"""`mercari app`."""

from pathlib import Path

import click

from mercari_core.cli.options import FILE, read_options
from mercari_core.data.options import ReadOptions
from mercari_core.runtime.allocators import keep_little


@click.command("app", context_settings={"ignore_unknown_options": True})
@click.option("--data", type=FILE, help="Open on this file in place of the sample.")
@click.option(
    "--server.address",
    "address",
    default="127.0.0.1",
    envvar="STREAMLIT_SERVER_ADDRESS",
    show_default=True,
    help="Where to listen. Anywhere but loopback, the limits for a hosted app apply.",
)
@read_options
@click.argument("streamlit_flags", nargs=-1, type=click.UNPROCESSED)
def command(
    data: Path | None, address: str, options: ReadOptions, streamlit_flags: tuple[str, ...]
) -> None:
    """Open the app. Flags that are not listed here go to Streamlit."""
    keep_little()
    from mercari_core.data.reader import plan_for
    from mercari_core.markets.in_use import start_on_market

    if data:
        plan_for(data, options).require_title()
    else:
        start_on_market(options)  # Before Streamlit's import, which takes a second.
    from mercari_core.ui.launch import launch

    launch(address, data, options, streamlit_flags)
