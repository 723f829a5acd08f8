"""Writes docs/reference.md from the commands themselves: python docs/tutorial_tools/reference.py"""

import inspect
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import click

from ibk.cli.program import program

PAGE = Path(__file__).parents[1] / "reference.md"
HEAD = """# Command reference

Generated from the commands by `python docs/tutorial_tools/reference.py`. `ibk COMMAND --help` says the same.

DATA is a path, `-` for standard input, or the name of a bundled set. Left out, it is `$IBK_DATA`, or else piped
standard input."""

Record = tuple[str, str]


def commands(context: click.Context) -> Iterator[click.Context]:
    """A context for every command and subcommand below this one."""
    group = context.command
    for name in group.list_commands(context) if isinstance(group, click.Group) else ():
        child = click.Context(group.get_command(context, name), context, name)
        yield child
        yield from commands(child)


def sections(context: click.Context) -> dict[str, list[Record]]:
    """A command's options by heading, without --help."""
    every = context.command.option_sections(context)
    kept = {title: [r for r in records if not r[0].endswith("--help")] for title, records in every.items()}
    return {title: records for title, records in kept.items() if records}


def escaped(text: str) -> str:
    return text.replace("*", r"\*").replace("<", r"\<")


def table(records: list[Record]) -> str:
    cells = [(f"`{flag}`", escaped(text)) for flag, text in records]
    lines = [" | ".join(cell.replace("|", r"\|") for cell in row) for row in cells]
    return "\n".join(["| Option | Meaning |", "|---|---|", *(f"| {line} |" for line in lines)])


def link(heading: str) -> str:
    return f"[{heading}](#{heading.lower().replace(' ', '-')})"


def describe(context: click.Context, shared: dict[str, list[Record]]) -> Iterator[str]:
    """The Markdown blocks for one command, with links in place of the `shared` options."""
    command = context.command
    yield f"## {context.command_path}"
    for paragraph in inspect.cleandoc(command.help).split("\n\n"):
        verbatim = paragraph.startswith("\b")
        yield f"```text\n{paragraph[2:]}\n```" if verbatim else escaped(paragraph)
    yield f"Usage: `{' '.join([context.command_path, *command.collect_usage_pieces(context)])}`"
    yield "\n".join(f"    {example}" for example in command.examples)
    own, borrowed = [], []
    for title, records in sections(context).items():
        own += [record for record in records if record not in shared.get(title, ())]
        if common := [flag.split()[0].rstrip(",") for flag, text in records if (flag, text) not in own]:
            which = "all" if len(common) == len(shared[title]) else ", ".join(f"`{flag}`" for flag in common)
            borrowed.append(f"- {link(f'{title} options')}: {which}")
    yield from ["\n".join(borrowed)] if borrowed else []
    yield from [table(own)] if own else []


def reference() -> str:
    """The whole page. An option that several commands take is described once."""
    contexts = list(commands(click.Context(program, info_name="ibk")))
    uses = Counter((title, r) for c in contexts for title, records in sections(c).items() for r in records)
    shared: dict[str, list[Record]] = {}
    for (title, record), count in uses.items():
        if count > 2 and title != "Options":
            shared.setdefault(title, []).append(record)
    index = [
        f"| {link(c.command_path)} | {inspect.cleandoc(c.command.help).splitlines()[0]} |" for c in contexts
    ]
    blocks = [HEAD, "\n".join(["| Command | Does |", "|---|---|", *index])]
    blocks += [block for context in contexts for block in describe(context, shared)]
    blocks += [
        block for title, records in shared.items() for block in (f"## {title} options", table(records))
    ]
    return "\n\n".join(blocks) + "\n"


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
