"""Commands whose help leads with examples, and whose options come from the option classes."""

import inspect
from collections.abc import Callable, Iterable, Sequence
from functools import wraps
from typing import Any

import click

from ibk.errors import UsageError, quoted, suggestion
from ibk.options import Options
from ibk.options.spec import OptionSpec
from ibk.options.values import FLAG


class Option(click.Option):
    """An option that knows the heading under which the help lists it."""

    def __init__(self, *args: Any, section: str = "Options", **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.section = section


class Command(click.Command):
    """A command whose help has a summary, examples, and then options under headings."""

    def __init__(self, *args: Any, examples: Sequence[str] = (), **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.examples = examples

    def get_short_help_str(self, limit: int = 45) -> str:
        """The whole first line, which click would cut short."""
        return inspect.cleandoc(self.help or "").partition("\n")[0]

    def format_help(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        summary, _, details = inspect.cleandoc(self.help or "").partition("\n\n")
        formatter.write_text(summary)
        with formatter.section("Examples"):
            formatter.write("".join(f"  {example}\n" for example in self.examples))
        formatter.write_paragraph()
        self.format_usage(ctx, formatter)
        if details:
            formatter.write_paragraph()
            with formatter.indentation():
                formatter.write_text(details)
        self.format_options(ctx, formatter)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, records in self.option_sections(ctx).items():
            with formatter.section(title):
                formatter.write_dl(records, col_max=24)

    def option_sections(self, ctx: click.Context) -> dict[str, list[tuple[str, str]]]:
        """The flag and the help text of each option, by heading."""
        sections: dict[str, list[tuple[str, str]]] = {}
        for parameter in self.get_params(ctx):
            if isinstance(parameter, click.Option) and (record := parameter.get_help_record(ctx)):
                sections.setdefault(getattr(parameter, "section", "Options"), []).append(record)
        return sections


class Group(Command, click.Group):
    """A command with subcommands, which suggests the nearest name for one that it lacks."""

    command_class = Command

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        kwargs.setdefault("subcommand_metavar", "COMMAND [ARGS]...")  # click's own varies with its version
        super().__init__(*args, **kwargs)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        self.format_commands(ctx, formatter)
        super().format_options(ctx, formatter)

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        names = self.list_commands(ctx)
        if args[0] not in names and not ctx.resilient_parsing:
            raise UsageError(f"there is no command {quoted(args[0])}; {suggestion(args[0], names)}")
        return super().resolve_command(ctx, args)


def command(*examples: str) -> Callable[[Callable[..., None]], Command]:
    """A decorator that makes a `Command` with these examples."""
    return click.command(cls=Command, examples=examples)


def option_for(spec: OptionSpec, section: str) -> Callable[[Any], Any]:
    """The click option for a declared option. It only collects text, which the option class checks as in Python."""
    kind = spec.kind
    plain_default = spec.default not in (None, ()) and kind is not FLAG
    default = f" [default: {kind.show(spec.default)[0].removesuffix('-sig')}]" if plain_default else ""
    return click.option(
        spec.flag,
        *(["--quiet"] if spec.flag == "-q" else []),
        spec.name,
        cls=Option,
        section=section,
        is_flag=True if kind is FLAG else None,  # False would make the value optional
        multiple=kind.repeatable,
        metavar=kind.metavar or None,
        type=click.Path() if kind.metavar.startswith("FILE") else None,
        help=spec.help + default,
        shell_complete=(lambda _, __, start: [w for w in kind.choices if w.startswith(start)])
        if kind.choices
        else None,
    )


def options(
    parameter: str, group: type[Options], only: Iterable[str] | None = None, raw: bool = False
) -> Callable[[Any], Any]:
    """Adds a group's options to a command, which receives them parsed as one argument; or, if `raw`, as given."""
    specs = group.specs()
    names = list(specs if only is None else only)

    def decorate(function: Callable[..., None]) -> Callable[..., None]:
        @wraps(function)
        def parsed(**arguments: Any) -> None:
            given = {name: value for name in names if (value := arguments.pop(name)) not in (None, False, ())}
            function(**arguments, **{parameter: given if raw else group.parse(given)})

        for name in reversed(names):
            option_for(specs[name], group.title)(parsed)
        return parsed

    return decorate
