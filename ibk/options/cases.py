"""Options of case-based reasoning."""

from ibk.errors import UsageError
from ibk.options.model import ModelOptions
from ibk.options.spec import Options, option
from ibk.options.values import FLAG, WEIGHTS, text, texts, whole

_DEEPEST = 10


class RetrievalOptions(Options):
    """How the nearest cases are found."""

    title = "Cases"

    k: int = option(1, whole(1), "How many cases vote; cases tied with the last vote too.", "-k")
    similarity: str | None = option(
        None,
        text("FILE"),
        "Weights, taxonomies and similarity tables, in TOML. By default NAME.similarity.toml beside the base.",
    )
    weights: tuple[tuple[str, float], ...] = option(
        (),
        WEIGHTS._replace(metavar="FACT=W,..."),
        "Fact weights; the others weigh 1, or as the TOML file says.",
    )


class SolveOptions(RetrievalOptions):
    """Options of `ibk cases solve`."""

    show: int | str = option(3, whole(1, "all"), "How many of the nearest cases to show.")


class CaseVoting(ModelOptions):
    """Solving from cases, as the model that an evaluation reports on. Of kNN's options it has only two."""

    def takes(self, name: str) -> bool:
        return name in ("k", "weighting")


class RetainOptions(Options):
    """Options of `ibk cases add`."""

    title = "Cases"

    solved: tuple[str, ...] = option(
        (), texts("FACT=VALUE"), "Fill in or correct a fact of the case.", "--set"
    )
    replace: bool = option(False, FLAG, "Put the case in the place of the one with the same id.")


class DesignOptions(Options):
    """Options of the search for a design."""

    title = "Design"

    library: str = option("devices", text("FILE"), "The devices to build from.")
    depth: int = option(
        2,
        whole(0),
        "How many quantities elaboration may put into one influence; 0 turns it off.",
    )
    max_steps: int = option(300_000, whole(1), "The bound on the search.")
    dot: str | None = option(
        None, text("FILE|-"), "Write the design as a Graphviz graph. With - it replaces the report."
    )

    def check(self, given: set[str]) -> None:
        if self.depth > _DEEPEST:
            raise UsageError(f"--depth takes a whole number from 0 to {_DEEPEST}, not {self.depth}")
