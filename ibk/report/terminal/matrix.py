"""A confusion matrix that fits the terminal.

As room runs out it gives up, in turn: whole labels above the columns, wide gaps, the ends of long labels,
and counts on the diagonal, which move to the right. Last, it splits into panels.
"""

from collections.abc import Iterator, Sequence

from rich.cells import cell_len, set_cell_size

from ibk.report.sections import ConfusionMatrix, Span, column_key, format_value, visible

# Blue and orange, which colour-blind readers can tell apart.
_RIGHT = ("color(16) on color(153)", "color(16) on color(75)", "bold color(231) on color(25)")
_WRONG = ("color(166)", "color(16) on color(223)", "color(16) on color(215)", "bold color(16) on color(208)")
_RIGHT_STEPS, _WRONG_STEPS = (0.5, 0.8), (0.015, 0.1, 0.3)  # shares of the row at which the shade deepens
_SHORTEST_LABEL = 14


def matrix_lines(matrix: ConfusionMatrix, width: int) -> Iterator[list[Span]]:
    """The lines of the matrix, with each count shaded by its share of its row."""
    labels = [visible(label) for label in matrix.labels]
    counts = matrix.counts.tolist()
    cells = [
        [format_value(count, "count").replace(",", "") if count else "·" for count in row] for row in counts
    ]
    heads, names, correct = labels, labels, [""] * len(labels)

    def sizes(gap: int) -> list[int]:
        return [gap + max(map(cell_len, column)) for column in zip(heads, *cells, strict=True)]

    def room(gap: int) -> int:
        """What is left for the names of the rows."""
        return width - sum(sizes(gap)) - max(map(len, correct))

    longest = max(map(cell_len, labels))
    if longest > 2 and (room(2) < longest or sum(sizes(2)) > 120):
        heads = [column_key(index) for index in range(len(labels))]
        names = [f"{head:>{len(heads[-1])}} {label}" for head, label in zip(heads, labels, strict=True)]
        longest = max(map(cell_len, names))
    gap = 2 if room(2) >= longest else 1
    least = min(longest, _SHORTEST_LABEL)
    if room(gap) < least:
        right = [row[index] for index, row in enumerate(cells)]
        correct = [text.rjust(2 + max(map(len, right))) for text in right]
        cells = [
            ["■" if column == index else cell for column, cell in enumerate(row)]
            for index, row in enumerate(cells)
        ]
    name_width = max(least, min(longest, room(gap)))
    widths = sizes(gap)
    if len(widths) * max(widths) + name_width + len(correct[0]) < min(width, 100):
        widths = [max(widths)] * len(widths)
    margin = " " * (sum(widths) + name_width + len(correct[0]) < width)

    for number, panel in enumerate(_panels(widths, width - name_width - len(correct[0]))):
        if number:
            yield []
        head = " " * name_width + margin + "".join(_aligned(heads[c], widths[c], gap) for c in panel)
        yield [Span(head + ("■".rjust(len(correct[0])) if correct[0] else ""), "strong")]
        for index, name in enumerate(names):
            cut, total = cell_len(name) > name_width, sum(counts[index]) or 1
            shaded = [
                Span(_aligned(cells[index][c], widths[c], gap), _shade(counts[index][c] / total, c == index))
                for c in panel
            ]
            yield [
                Span(set_cell_size(name, name_width - cut) + "…" * cut + margin),
                *shaded,
                Span(correct[index], "accent"),
            ]


def _aligned(text: str, width: int, gap: int) -> str:
    return " " * (width - cell_len(text) - gap + 1) + text + " " * (gap - 1)


def _shade(share: float, on_diagonal: bool) -> str:
    shades, steps = (_RIGHT, _RIGHT_STEPS) if on_diagonal else (_WRONG, _WRONG_STEPS)
    return shades[sum(share >= step for step in steps)] if share else "quiet"


def _panels(widths: Sequence[int], room: int) -> list[range]:
    """The fewest runs of columns, of even length, that each fit."""
    for count in range(1, len(widths) + 1):
        size = -(-len(widths) // count)
        panels = [range(start, min(start + size, len(widths))) for start in range(0, len(widths), size)]
        if all(sum(widths[column] for column in panel) <= room for panel in panels):
            break
    return panels
