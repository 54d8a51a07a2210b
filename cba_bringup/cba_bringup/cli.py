"""The `cba` command."""

import importlib
import os
import pkgutil
import sys

import click

from cba_bringup import commands
from cba_core.errors import Failure, InputError
from cba_core.user_code import users_faults


class Commands(click.Group):
    """Imports a subcommand only when it is called, since most pull in large libraries."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name.rstrip("_") for module in pkgutil.iter_modules(commands.__path__))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        for module in pkgutil.iter_modules(commands.__path__):
            if module.name.rstrip("_") == cmd_name:
                command: click.Command = importlib.import_module(f"{commands.__name__}.{module.name}").command
                command.name = cmd_name
                return command
        return None


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
def cba() -> None:
    """Teach a fleet of robots by demonstration."""


def main() -> None:
    # Models are small, and several processes share the cores.
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ.setdefault(variable, "1")
    try:
        with users_faults():
            cba(prog_name="cba")
    except (InputError, Failure, OSError) as error:
        click.echo(f"cba: {error}", err=True)
        sys.exit(2 if isinstance(error, InputError) else 1)


if __name__ == "__main__":
    main()
