"""Measuring the labels of a plot, where a wide character counts as two."""

from rich.cells import cell_len, set_cell_size

from ibk.report.sections import visible

text_width = cell_len


def truncated(text: str, width: int) -> str:
    """The text with control characters spelled out, and cut with an ellipsis if it is wider than `width`."""
    text = visible(text)
    return text if cell_len(text) <= width else set_cell_size(text, width - 1) + "…"
