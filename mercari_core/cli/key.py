"""`mercari key`."""

import click

from mercari_core.cli.terminal import note
from mercari_core.runtime.owner_key import ensure_key


@click.command("key")
@click.option("--replace", is_flag=True, help="Make a new key, which signs every device out.")
def command(replace: bool) -> None:
    """Print the owner's key. Whoever has it can read and change your shop through the app."""
    click.echo(ensure_key(replace=replace))
    if replace:
        note("Every device that held the old key is signed out.")
