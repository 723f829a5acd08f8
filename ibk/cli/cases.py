"""`ibk cases`: solve, add, evaluate and design."""

import click

from ibk.cli.command import Group, options
from ibk.cli.common import check_single_pipe, emit, resolve_data, show, start, text_output
from ibk.errors import UsageError, counted
from ibk.formats.output import check_output
from ibk.options import ClassOptions, DataOptions, OutputOptions
from ibk.options.cases import CaseVoting, DesignOptions, RetainOptions, RetrievalOptions, SolveOptions
from ibk.options.data import READING
from ibk.report.sections import Line

_REPORT = ("format", "no_header", "quiet")
_READING = ("target", "ignore", "use", "id", "nominal", "numeric", "ordinal", "task", *READING)
_CSV_READING = [name for name in READING if name not in ("encoding", "sheet")]


@click.group(
    cls=Group,
    no_args_is_help=False,
    invoke_without_command=True,
    examples=[
        'ibk cases solve helpdesk "((complaint no-boot) (memory 48meg) (cause ???))"',
        "ibk cases evaluate helpdesk",
        "ibk cases design faucet",
    ],
)
@click.pass_context
def cases(context: click.Context) -> None:
    """Reason from cases that are not points in space: symbolic facts, and designs."""
    if context.invoked_subcommand is None:
        click.echo(context.get_help())


@cases.command(
    examples=[
        'ibk cases solve helpdesk "((complaint no-boot) (memory 48meg) (cause ???))"',
        "ibk cases solve tickets.jsonl new.json --similarity desk.toml -k 3",
        'ibk cases solve houses.csv "rooms=4,town=Leeds,price=???"',
    ]
)
@click.argument("base", type=click.Path())
@click.argument("query", type=click.Path())
@options("solving", SolveOptions)
@options("reading", DataOptions, _READING)
@options("output", OutputOptions, _REPORT)
def solve(base: str, query: str, solving: SolveOptions, reading: DataOptions, output: OutputOptions) -> None:
    """Find the most similar cases, and infer the facts marked ???.

    BASE is a file of S-expressions, JSON Lines or a table, or the bundled helpdesk. QUERY is a file with one
    case, or the case itself: an S-expression, a JSON object or FACT=VALUE pairs.
    """
    from ibk.cases import solve as solver
    from ibk.cases.files.read import read_one
    from ibk.cases.opening import open_base
    from ibk.report.cases.solution import SolutionReport

    start(output)
    check_single_pipe(base, query, "BASE and QUERY")
    facts = read_one(query, "query", reading.encoding)
    emit(SolutionReport(solver.solve(open_base(base, solving, reading), facts, solving.k), solving), output)


@cases.command(
    examples=[
        'ibk cases add desk.cases "((id t90) (complaint no-sound) (cause muted))"',
        "ibk cases add desk.cases query.cases --set cause=loose-cable",
        "ibk cases add desk.cases corrected.json --replace",
    ]
)
@click.argument("base", type=click.Path())
@click.argument("case", type=click.Path())
@options("retaining", RetainOptions)
@options("reading", DataOptions, ("id", *_CSV_READING))
@options("output", OutputOptions, ["quiet"])
def add(base: str, case: str, retaining: RetainOptions, reading: DataOptions, output: OutputOptions) -> None:
    """Retain a solved or corrected case.

    BASE is a UTF-8 file of S-expressions, JSON or CSV. CASE is written like the QUERY of solve. Writers take
    turns, and a crash leaves the file as it was.
    """
    from ibk.cases.files.read import read_one, with_assigned
    from ibk.cases.files.retain import retain

    start(output)
    done = retain(base, with_assigned(read_one(case, "case"), retaining.solved), reading, retaining.replace)
    if not output.quiet:
        action = "Replaced a case in" if done.replaced else "Added a case to"
        show([Line([f"{action} {base}, which now holds {counted(done.size, 'case')}."])])


@cases.command(
    examples=["ibk cases evaluate helpdesk", "ibk cases evaluate tickets.jsonl --class cause -k 3"]
)
@click.argument("base", type=click.Path(), required=False, callback=resolve_data)
@options("retrieval", RetrievalOptions)
@options("classes", ClassOptions)
@options("reading", DataOptions, _READING)
@options("output", OutputOptions, (*_REPORT, "figure", "predictions"))
def evaluate(
    base: str, retrieval: RetrievalOptions, classes: ClassOptions, reading: DataOptions, output: OutputOptions
) -> None:
    """Score a case base by leave-one-out.

    Each case is solved from all the others, with its solution hidden.
    """
    from ibk.cases.evaluate import LeaveOneOut
    from ibk.cases.opening import open_base, source_files
    from ibk.cli.evaluate import check_output_options, report_evaluation
    from ibk.formats.classes import with_class_options
    from ibk.inspection.cautions import review_gain
    from ibk.model.evaluate import Evaluation

    check_output_options(output, *source_files(base, retrieval), classes.cost_file)
    test = LeaveOneOut(open_base(base, retrieval, reading))
    test.data = with_class_options(test.data, classes)
    voting = CaseVoting(k=retrieval.k, weighting="similarity")
    evaluation = Evaluation(test.data, voting, "leave-one-out over cases", [test.run(retrieval.k)])
    report_evaluation(evaluation, retrieval, reading, output, review_gain)


@cases.command(
    examples=[
        "ibk cases design faucet",
        'ibk cases design "Troom --> Qradiator" --dot design.dot',
        "ibk cases design wanted.query --library parts.library",
    ]
)
@click.argument("query", type=click.Path())
@options("designing", DesignOptions)
@options("reading", DataOptions, ["encoding"])
@options("output", OutputOptions, _REPORT)
def design(query: str, designing: DesignOptions, reading: DataOptions, output: OutputOptions) -> None:
    """Compose devices into a design that has the influences asked for.

    QUERY is a file, a bundled query, or the influences themselves. 'A +-> B' says that more A gives more B,
    and 'A --> B' that it gives less. A name's first letter is its type, such as Q for flow. Bundled queries:
    faucet, junction, hydraulic-brake, thermostatic-valve, governor and sun-blind.
    """
    from ibk.cases.design.notation import LIBRARY_SUFFIX, QUERY_SUFFIX, read_library, read_query
    from ibk.cases.design.search import find_design
    from ibk.cases.files.finding import located
    from ibk.report.cases.design import DesignReport
    from ibk.report.cases.dot import dot_lines

    start(output)
    check_single_pipe(query, designing.library, "QUERY and --library")
    if designing.dot == "-" and output.format != "table":
        raise UsageError("--format applies only without --dot -")
    if designing.dot is not None:
        check_output(
            designing.dot, [located(query, QUERY_SUFFIX), located(designing.library, LIBRARY_SUFFIX)]
        )
    library = read_library(designing.library, reading.encoding)
    found = find_design(
        read_query(query, library, reading.encoding), library, designing.depth, designing.max_steps
    )
    if designing.dot is not None:
        with text_output(designing.dot) as file:
            file.writelines(line + "\n" for line in dot_lines(found))
    if designing.dot != "-":
        emit(DesignReport(found), output)
