"""Options that say which classes matter, and what it costs to get them wrong."""

from ibk.options.spec import Options, option
from ibk.options.values import COSTS, texts


class ClassOptions(Options):
    """The positive classes and the costs. They describe the problem, so all folds and settings share them."""

    title = "Classes"

    positive: tuple[str, ...] = option(
        (),
        texts("LABEL"),
        "The class that precision, recall, curves and --threshold refer to. By default the rarer of two.",
    )
    costs: str | tuple[tuple[float, ...], ...] | None = option(
        None,
        COSTS,
        "A cost matrix in WEKA's format; or what it costs to miss a class, such as 'yes=20', where other errors "
        "cost 1.",
    )

    @property
    def cost_file(self) -> str | None:
        """The path that `costs` may be, which no output should replace."""
        return self.costs if isinstance(self.costs, str) else None
