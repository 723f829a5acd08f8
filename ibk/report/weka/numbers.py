"""WEKA's ways of printing numbers."""

import math
from decimal import ROUND_HALF_UP, Context, Decimal

from ibk.core.arrays import Floats

_WIDE = Context(prec=400, rounding=ROUND_HALF_UP)


def trimmed(value: float, places: int) -> str:
    """The number rounded half up from its exact binary value, without trailing zeros."""
    if not math.isfinite(value):
        return "NaN" if value != value else "Infinity" if value > 0 else "-Infinity"
    text = f"{Decimal(float(value)).quantize(Decimal(10) ** -places, context=_WIDE):f}"
    return text.rstrip("0").rstrip(".") if "." in text else text


def aligned(value: float, width: int, places: int) -> str:
    """The number padded to this width, with its decimal point in a fixed column."""
    text = trimmed(value, places)
    whole, point, fraction = text.partition(".")
    room = width - places - 1 if places else width
    if not math.isfinite(value):
        return text.rjust(room).ljust(width)
    return text if len(whole) > room else (whole.rjust(room) + point + fraction).ljust(width)


def three_places(value: float) -> str:
    """The number to three places, rounded half up from its shortest decimal form; or ? for NaN."""
    return (
        "?" if value != value else str(Decimal(repr(float(value))).quantize(Decimal("0.001"), context=_WIDE))
    )


def grid_format(cells: Floats, least_digits: int = 1) -> tuple[int, int]:
    """The width and places of a matrix's cells. Any fraction of note gives them all two places."""
    largest = max(1.0, float(cells.max()), -10 * float(cells.min()))
    fractional = bool((cells - cells.round() >= 0.01).any())
    return max(int(math.log(largest) / math.log(10) + 3 * fractional) + 1, least_digits), 2 * fractional
