"""What most commands share: the DATA argument, and emitting a result."""

import io
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, Any, TextIO, TypeVar, cast

import click

from ibk.cli.messages import be_quiet, before_output, recorded_messages
from ibk.errors import UsageError
from ibk.formats import bundled
from ibk.formats.output import check_output, replacing_text
from ibk.formats.source import locate
from ibk.options import OutputOptions
from ibk.report.sections import Report, Section, visible
from ibk.runtime.parallel import using_jobs

if TYPE_CHECKING:
    from ibk.runtime.cluster import Cluster

T = TypeVar("T")

REPORT_OPTIONS = ("format", "no_header", "quiet", "jobs")


def complete_data(_: click.Context, __: click.Parameter, start: str) -> list[Any]:
    """Shell completion for DATA: bundled sets, unless the name of a file starts the same way."""
    import glob

    from click.shell_completion import CompletionItem

    names = [name for name in bundled.names() if start and name.startswith(start)]
    files = glob.glob(glob.escape(start) + "*")
    return names if names and not files else [CompletionItem(start, type="file")]


def resolve_data(context: click.Context, _: click.Parameter, given: str | None) -> str | None:
    """The DATA argument; or else $IBK_DATA, or else - if something is piped in."""
    given = given or os.environ.get("IBK_DATA")
    if given or context.resilient_parsing:
        return given
    if not sys.stdin.isatty() and cast(io.BufferedReader, sys.stdin.buffer).peek(1):
        return "-"
    example = getattr(context.command, "examples", [""])[0]
    raise UsageError(f"name a data file, pipe one in, or set IBK_DATA; for example: `{example}`")


data_argument = click.argument("data", required=False, callback=resolve_data, shell_complete=complete_data)


def check_single_pipe(first: str, second: str | None, names: str = "DATA and --test") -> None:
    """Refuses to read two files from standard input."""
    if first == second == "-":
        raise UsageError(f"{names} cannot both come from standard input")


def start(output: OutputOptions) -> None:
    """Applies the options that affect the work itself."""
    if output.quiet:
        be_quiet()
    click.get_current_context().with_resource(using_jobs(output.jobs))


def connect(address: str) -> "Cluster":
    """The cluster that `--cluster` names, for as long as the command runs."""
    from ibk.runtime.cluster import Cluster

    return click.get_current_context().with_resource(closing(Cluster(address)))


def flushed_after_each(batches: Iterable[T]) -> Iterator[T]:
    """The batches. Before the next is awaited, all that was written or noted about the last one is sent on."""
    for batch in batches:
        yield batch
        before_output()
        sys.stdout.flush()


class _EscapedOutput(io.TextIOBase):
    """Standard output with control characters spelled out, so that CSV cannot steer a terminal."""

    def write(self, text: str) -> int:
        return sys.stdout.write("\n".join(map(visible, text.split("\n"))))


@contextmanager
def text_output(path: str = "-") -> Iterator[TextIO]:
    """A file to write text to, or standard output for -. A file is replaced only once it is complete."""
    if path in ("-", "/dev/stdout"):
        before_output()
        yield cast(TextIO, _EscapedOutput()) if sys.stdout.isatty() else sys.stdout
    else:
        with replacing_text(path) as file:
            yield file


def output_option(metavar: str, help: str, default: str | None = None) -> Callable[[Any], Any]:
    """The option -o, which a command receives as `destination`."""
    return click.option(
        "-o", "--output", "destination", type=click.Path(), default=default, metavar=metavar, help=help
    )


def show(sections: Iterable[Section], file: TextIO | None = None) -> None:
    """Prints sections: in colour on a terminal, and plain to a pipe or a file."""
    before_output()
    if file is None and (sys.stdout.isatty() or os.environ.get("FORCE_COLOR")):
        from ibk.report.terminal.colour import console_for, draw

        draw(console_for(sys.stdout), sections)
    else:
        from ibk.report.terminal.layout import plain_lines

        (file or sys.stdout).writelines(plain_lines(sections))


def emit(report: Report, output: OutputOptions) -> None:
    """Prints a report in the format that `--format` names."""
    if output.format == "table":
        show(report.sections())
        return

    from ibk.report.machine import write_json, write_records

    text = ""
    if output.format == "html":
        from ibk.report.html import html_page

        text = html_page(report, [] if output.quiet else recorded_messages())
    elif output.format in ("markdown", "latex"):
        from ibk.report.markup import latex, markdown

        text = (markdown if output.format == "markdown" else latex)(report.sections())
    with text_output() as file:
        if text:
            file.write(text)
        elif output.format == "json":
            write_json(file, report.document())
        else:
            write_records(file, report.records(), not output.no_header)


def check_rows_output(path: str, inputs: Iterable[str | None]) -> None:
    """Refuses, before the work, a file for `write_rows` that is one of the inputs or could not be written."""
    from ibk.formats.write import output_format

    output_format(path, "csv")
    check_output(path, [each and locate(each) for each in inputs])


def write_rows(path: str, batches: Iterable[tuple[Any, Any]], output: OutputOptions) -> None:
    """Writes batches of attributes and their columns as one file, in the format that its name says, or else as CSV."""
    from ibk.formats.output_column import OutputTable
    from ibk.formats.write import write_table

    tables = (OutputTable.of(*batch, header=not output.no_header) for batch in batches)
    write_table(path, tables, open_text=text_output)
