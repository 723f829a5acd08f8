"""The list of commands, and turning their errors into a message and an exit status."""

import importlib
import os
import sys
from collections.abc import Sequence
from typing import Any

import click

from ibk import __version__
from ibk.cli.command import Group
from ibk.cli.messages import messages, say
from ibk.cli.streams import prepare_streams
from ibk.errors import IbkError

# The commands under their headings in the help, each with its module, which is imported only when it runs.
_GROUPS = {
    "Test a model": {
        "classify": "evaluate",
        "crossval": "evaluate",
        "experiment": "experiment",
        "plot": "plot",
    },
    "Use a model": {"train": "saved", "predict": "saved", "explain": "explain"},
    "Work with rows": {
        "neighbours": "neighbours",
        "audit": "cleaning",
        "impute": "cleaning",
        "reduce": "learn",
        "weights": "learn",
    },
    "Files": {"info": "files", "convert": "files", "datasets": "files"},
    "More": {"cases": "cases", "weka": "weka.command", "completion": "completion"},
}
_COMMANDS = {name: module for group in _GROUPS.values() for name, module in group.items()}
_SPELLINGS = {"neighbors": "neighbours"}


class _Program(Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, _COMMANDS))
        for title, names in _GROUPS.items():
            commands = {name: self.get_command(ctx, name) or self for name in names}
            with formatter.section(title):
                formatter.write_dl(
                    [(name.ljust(width), each.get_short_help_str()) for name, each in commands.items()]
                )

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        return super().resolve_command(ctx, [_SPELLINGS.get(args[0], args[0]), *args[1:]])

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        return getattr(importlib.import_module(f"ibk.cli.{_COMMANDS[cmd_name]}"), cmd_name)


@click.group(
    "ibk",
    cls=_Program,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    examples=["ibk classify iris -k 3", "ibk crossval data.csv --weighting inverse", "ibk info data.csv"],
)
@click.version_option(__version__, message="ibk %(version)s")
def program() -> None:
    """Instance-based learning: exact, fast nearest neighbours on tables, text and time series."""


def run(arguments: Sequence[str] | None = None) -> int:
    """Runs one command and returns the exit status. click's own `main` gets several of those wrong."""
    prepare_streams()
    try:
        try:
            return _dispatch(list(sys.argv[1:] if arguments is None else arguments))
        finally:
            sys.stdout.flush()
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        return 0
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "ibk"
        return _fail(f"{error.format_message().rstrip('.')} (see `{command} --help`)", 2)
    except IbkError as error:
        return _fail(str(error), error.exit_status)
    except MemoryError:
        return _fail("there is not enough memory for this; use fewer rows or columns", 1)
    except OSError as error:
        return _fail(": ".join(str(part) for part in (error.filename, error.strerror or error) if part), 1)


def _dispatch(arguments: list[str]) -> int:
    if instruction := os.environ.get("_IBK_COMPLETE"):
        from click.shell_completion import shell_complete

        return shell_complete(program, {}, "ibk", "_IBK_COMPLETE", instruction)
    if not arguments or arguments[0] == "help":
        arguments = [*arguments[1:], "--help"]
    try:
        with messages(), program.make_context("ibk", arguments) as context:
            program.invoke(context)
    except click.exceptions.Exit as done:
        return done.exit_code
    return 0


def _fail(message: str, status: int) -> int:
    say("error", message)
    return status
