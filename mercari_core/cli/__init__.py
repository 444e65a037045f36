"""The `mercari` command: the same calls as the pages, from a terminal."""

import atexit
import gc
import sys
from importlib import import_module

import click

from mercari_core import __version__
from mercari_core.errors import InputError

# Each is the function `command` in the module of that name, imported only when it is used.
COMMANDS = [
    "app",
    "suggest",
    "predict",
    "offer",
    "shop",
    "key",
    "train",
    "inspect",
    "download",
    "index",
    "drivers",
    "brands",
    "anova",
    "report",
    "compare",
    "evaluate",
]


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return COMMANDS

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"{__name__}.{cmd_name}").command if cmd_name in COMMANDS else None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__)
def mercari() -> None:
    """Price second-hand goods from real sales."""


def main(arguments: list[str] | None = None) -> int:
    """Run a command and return its exit status. A user's mistake gets one line on stderr."""
    # By default, garbage collection takes a fifth of the start-up and stalls pages for 0.2 s.
    gc.set_threshold(50_000)
    # On the way out, it would take longer than some commands do.
    atexit.register(gc.freeze)
    try:
        return mercari.main(arguments, "mercari", standalone_mode=False) or 0
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return error.exit_code
    except click.Abort:
        return 130
    except click.ClickException as error:
        message = error.format_message()
    except (InputError, OSError) as error:
        message = " ".join([str(error), *getattr(error, "__notes__", ())])
    print("Error:", " ".join(message.split()), file=sys.stderr)
    return 2
