"""Colours that colour-blind readers can tell apart. Letters, shapes and dashes repeat what they say."""

from typing import NamedTuple

from ibk.report.plots.marks import Plot


class Colour(NamedTuple):
    """The colours of one series."""

    ink: str
    tint: str  # a pale ground, chosen from the 256 colours that every terminal has

    @property
    def pen(self) -> str:
        """The ink for a terminal, where a dark blue would be lost on a black ground."""
        return "#0087d7" if self == _DISTINCT[0] else self.ink


# The inks are Okabe and Ito's, with grey for their yellow and black, which vanish on white and on black.
_DISTINCT = (
    Colour("#0072b2", "#afd7ff"),
    Colour("#e69f00", "#ffd787"),
    Colour("#009e73", "#afd7af"),
    Colour("#cc79a7", "#ffd7ff"),
    Colour("#d55e00", "#ffaf87"),
    Colour("#56b4e9", "#d7ffff"),
    Colour("#777777", "#d0d0d0"),
)
# From light to dark, so that the order survives in grey.
_ORDERED = (
    Colour("#e6c200", "#ffffd7"),
    Colour("#7ab648", "#d7ffaf"),
    Colour("#21918c", "#afd7af"),
    Colour("#31688e", "#87afd7"),
    Colour("#440154", "#8787d7"),
)
BANDS = len(_ORDERED)
DISTINCT = len(_DISTINCT)


def colours(plot: Plot) -> list[Colour]:
    """The colours of each series in the plot's legend."""
    palette = _ORDERED if plot.ordered else _DISTINCT
    return [palette[index % len(palette)] for index in range(len(plot.legend))]
