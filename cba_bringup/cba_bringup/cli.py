"""The `cba` command."""

import importlib
import pkgutil
import sys

import click

from cba_bringup import commands
from cba_core.errors import Failure, InputError
from cba_core.nodes.guardian import exit_despite_leftovers, guard, let_ctrl_c_force
from cba_core.plugins.user_code import users_faults
from cba_core.tuning import collect_seldom, use_one_thread

# By job: what each command does, and an example of it.
JOBS = {
    "Set up": {
        "init": ("Write a session file to start from.", "cba init mytask --from CartPole-v1"),
        "check": ("Find mistakes in a session file.", "cba check mytask/session.yaml"),
        "doctor": ("Check ROS and real robots, without moving them.", "cba doctor turtlebot --body hardware"),
        "calibrate": (
            "Measure a beacon with an AIBO's camera.",
            "cba calibrate --beacon 1 --distance 1 --address aibo1",
        ),
        "interfaces": ("Build a robot's own ROS messages.", "cba interfaces navigation2 nav2_msgs"),
    },
    "Teach": {
        "run": ("Start or resume a teaching session.", "cba run beacon --robots 5 --out taught"),
        "teach": ("Join a running session from this terminal.", "cba teach --name cba"),
        "import": ("Add lessons from a CSV file, a bag or a session.", "cba import taught lessons.csv"),
        "export": ("Write the lessons as CSV.", "cba export taught lessons.csv"),
    },
    "Understand": {
        "explain": ("Say what a policy has learned.", "cba explain taught"),
        "report": ("Write a page with a session's figures.", "cba report taught"),
    },
    "Put to work": {
        "freeze": ("Write a policy to a file, and say if it is ready.", "cba freeze taught policy.json"),
        "deploy": ("Run a frozen policy with no teacher.", "cba deploy policy.json beacon --release"),
        "test": ("Test a frozen policy, as it is deployed.", "cba test policy.json beacon"),
        "convert": ("Fit an old frozen policy anew.", "cba convert old.json new.json"),
    },
    "Measure": {
        "bench": ("Measure what a task costs to teach.", "cba bench beacon --person --seeds 3"),
        "replay": ("Let a recorded log teach a learner.", "cba replay drive.csv --holdout 0.25"),
        "measure": ("Repeat the manual's benchmarks.", "cba measure speed"),
        "reproduce": ("Repeat the papers' experiments.", "cba reproduce couch --seeds 1"),
    },
}
EXAMPLES = {name: example for job in JOBS.values() for name, (_, example) in job.items()}


class Commands(click.Group):
    """Imports a subcommand only when it is called, since most pull in large libraries."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name.rstrip("_") for module in pkgutil.iter_modules(commands.__path__))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        for module in pkgutil.iter_modules(commands.__path__):
            if module.name.rstrip("_") == cmd_name:
                command: click.Command = importlib.import_module(f"{commands.__name__}.{module.name}").command
                command.name, command.epilog = cmd_name, f"\b\nExample:\n  {EXAMPLES[cmd_name]}"
                return command
        return None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for job, own in JOBS.items():
            with formatter.section(job):
                formatter.write_dl(
                    [(name, f"\b\n{does}\n  {example}") for name, (does, example) in own.items()]
                )


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
def cba() -> None:
    """Teach a fleet of robots by demonstration."""


def run_command() -> int:
    """Run the command that `sys.argv` names, and return its exit status."""
    use_one_thread()
    collect_seldom()
    try:
        with users_faults():
            cba(prog_name="cba")
    except SystemExit as end:  # how click ends every command
        if not isinstance(end.code, str):
            return end.code or 0
        click.echo(end.code, err=True)
    except (InputError, Failure, OSError) as error:
        click.echo(f"cba: {error}", err=True)
        return 2 if isinstance(error, InputError) else 1
    return 1


def main() -> None:
    guard()
    let_ctrl_c_force()
    status = 1
    try:
        status = run_command()
    finally:
        exit_despite_leftovers(status)
    sys.exit(status)


if __name__ == "__main__":
    main()
