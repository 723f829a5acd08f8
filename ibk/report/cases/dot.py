"""A design as a Graphviz graph: quantities are nodes, and each part draws its influences in its own colour."""

from collections.abc import Iterator

from ibk.cases.design.function import Influence
from ibk.cases.design.search import Design
from ibk.report.sections import visible

_COLOURS = ("#0072b2", "#009e73", "#cc79a7", "#b8860b", "#56508c", "#6b4226")
_UNCOVERED = "#d55e00"


def dot_lines(design: Design) -> Iterator[str]:
    """The lines of the graph in the DOT language."""
    plan = design.plan
    # Nodes are numbered, so that users' names appear only in labels.
    nodes = {name: f"q{number}" for number, name in enumerate(plan.function.types, 1)}

    def edge(influence: Influence, name: str, colour: str, style: str) -> str:
        label = _label(f"{'+' if influence.sign > 0 else '−'} {name}")
        return (
            f"  {nodes[influence.source]} -> {nodes[influence.target]} [label={label}, "
            f'color="{colour}", fontcolor="{colour}", style={style}];'
        )

    yield "digraph design {"
    yield f'  graph [label={_label(design.query.name)}, labelloc=t, rankdir=LR, fontname="Helvetica"];'
    yield '  node [fontname="Helvetica"];'
    yield '  edge [fontname="Helvetica", fontsize=10];'
    for name, kind in plan.function.types.items():
        style = "solid" if name in design.query.types else "dotted"
        yield f"  {nodes[name]} [label={_label(name, kind)}, style={style}];"
    for index, part in enumerate(plan.parts):
        for influence in part.provides:
            yield edge(
                influence, f"{part.device.name} ({index + 1})", _COLOURS[index % len(_COLOURS)], "solid"
            )
    for influence in plan.uncovered:
        yield edge(influence, "uncovered", _UNCOVERED, "dashed")
    yield "}"


def _label(*lines: str) -> str:
    """The lines as a quoted label. Graphviz would expand backslashes and HTML entities, so they are escaped."""
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
    return '"' + "\\n".join(visible(line).translate(escapes) for line in lines) + '"'
