"""The unit in which the errors of a target are reported."""

from typing import NamedTuple

from ibk.core.dataset import Schema


class ErrorUnit(NamedTuple):
    name: str | None  # None for the target's own unit
    size: float  # in the target's stored values


OWN_UNIT = ErrorUnit(None, 1.0)
DAYS = ErrorUnit("days", 86_400_000.0)


def error_unit(schema: Schema) -> ErrorUnit:
    """Days for a date, which is stored in milliseconds. Any other target keeps its own unit."""
    return DAYS if schema.target.kind == "date" else OWN_UNIT
