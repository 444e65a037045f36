"""`mercari app`."""

from pathlib import Path

import click

from mercari_core.cli.options import FILE, read_options
from mercari_core.data.options import ReadOptions


@click.command("app", context_settings={"ignore_unknown_options": True})
@click.option("--data", type=FILE, help="Open on this file in place of the sample.")
@click.option(
    "--server.address",
    "address",
    envvar="STREAMLIT_SERVER_ADDRESS",
    help="Where to listen. Default: 127.0.0.1. Anywhere but loopback, any host name is answered.",
)
@click.option("--phone", is_flag=True, help="Serve the home network too, over plain HTTP.")
@click.option("--tunnel", metavar="URL", help="Answer under this HTTPS tunnel's or proxy's name.")
@read_options
@click.argument("streamlit_flags", nargs=-1, type=click.UNPROCESSED)
def command(
    data: Path | None,
    address: str | None,
    phone: bool,
    tunnel: str | None,
    options: ReadOptions,
    streamlit_flags: tuple[str, ...],
) -> None:
    """Open the app. Flags that are not listed here go to Streamlit."""
    from mercari_core.runtime.owner_key import current_key
    from mercari_core.ui.warm_up import start_on_market

    current_key()  # Refuses a weak one.
    if data:
        from mercari_core.data.reader import plan_for

        plan_for(data, options).require_title()
    else:
        start_on_market(options)  # Before Streamlit's import, which takes a second.
    from mercari_core.ui.launch import launch
    from mercari_core.ui.owner.reach import Reach, is_loopback, tunnel_address

    is_public = address is not None and not is_loopback(address)
    reach = Reach(phone, tunnel_address(tunnel) if tunnel else None, is_public and not phone)
    launch(address or ("0.0.0.0" if phone else "127.0.0.1"), reach, data, options, streamlit_flags)
