"""Options of the commands whose answer is the neighbours: `neighbours`, `impute` and `audit`."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from ibk.errors import UsageError
from ibk.options.model import ModelOptions
from ibk.options.spec import Options, option
from ibk.options.values import COLUMNS, FLAG, NON_NEGATIVE, text, whole

LISTED_K, OUTLIER_K, VALUE_K = 5, 20, 5
# The rule for gaps in `impute` and `audit`. With `farthest`, any row with a gap would be an outlier, and with
# `skip`, a row of few values would be close to everything.
TOLERANT_GAPS = "expected"


def parse_tolerating_gaps(given: Mapping[str, Any]) -> ModelOptions:
    """The given options with `TOLERANT_GAPS` as the default, unless they choose a distance that has its own rule."""
    with suppress(UsageError):
        return ModelOptions.parse({**given, "gaps": given.get("gaps") or TOLERANT_GAPS})
    return ModelOptions.parse(given)


class QueryOptions(Options):
    """Whose neighbours `neighbours` lists, how many, and with which columns."""

    title = "Neighbours"

    row: str | None = option(
        None, text("N|ID"), "A row of DATA, or of --test, by its number from 1 or by its ID."
    )
    query: str | None = option(
        None, text("COL=VALUE,..."), "A row of your own. Inputs left out play no part; ? is a missing value."
    )
    test: str | None = option(None, text("FILE"), "Every row of this file, by the inputs that it has.")
    all: bool = option(False, FLAG, "Every row of DATA.")
    k: int | None = option(
        None, whole(1), f"How many neighbours to list. By default {LISTED_K}, or all within --radius.", "-k"
    )
    radius: float | None = option(
        None,
        NON_NEGATIVE,
        "List only rows within this distance.",
    )
    columns: tuple[str, ...] = option(
        (), COLUMNS, "Further columns to show, of the neighbours and of the queries."
    )

    def check(self, given: set[str]) -> None:
        sources = given & {"row", "query", "test", "all"}
        if len(sources) != 1 and sources != {"row", "test"}:
            raise UsageError('give one of --row N, --query "COL=VALUE,...", --test FILE and --all')

    @property
    def most(self) -> int | None:
        """How many neighbours a query gets at most; None if only the radius limits them."""
        return self.k or (LISTED_K if self.radius is None else None)

    @property
    def is_single(self) -> bool:
        """Whether there is one query, given by `--row` or `--query`."""
        return self.row is not None or self.query is not None


class ImputeOptions(Options):
    """How many neighbours fill a gap, and how they vote."""

    title = "Filling"

    k: int = option(12, whole(1), "How many of the nearest rows that have a value fill a gap.", "-k")
    weighting: str = option(
        "linear",
        ModelOptions.specs()["weighting"].kind,
        "The vote of each of those rows, as in `ibk classify`.",
    )


class AuditOptions(Options):
    """What `audit` judges the rows by, and how many it shows."""

    title = "Audit"

    k: int | None = option(
        None,
        whole(1),
        f"How many neighbours count. By default {OUTLIER_K} for outliers and {VALUE_K} for values.",
        "-k",
    )
    test: str | None = option(
        None, text("FILE"), "Value the rows by how they predict this file, and not each other."
    )
    show: int = option(10, whole(1), "How many rows of each finding a report lists. JSON and CSV have all.")
