"""Options that say which rows train and which are tested."""

from ibk.options.spec import Options, option
from ibk.options.values import FLAG, number, text, whole


class _Seeded(Options):
    """What folds and a single split share: the seed of the shuffle, or the time that replaces it."""

    title = "Evaluation"

    seed: int = option(1, whole(-(2**63)), "Seed of the shuffle. The same seed draws the same rows as WEKA.")
    time: str | None = option(
        None, text("COL"), "Train only on rows that are earlier, by this column, than those that are tested."
    )

    def check(self, given: set[str]) -> None:
        self.only_with(given, "seed", self.time is None, "without --time, which has no chance in it")


class FoldOptions(_Seeded):
    """How cross-validation divides the rows."""

    folds: int = option(10, whole(2), "How many folds.")
    repeats: int = option(1, whole(1), "Repeat with the seeds that follow, and pool the results.")
    loo: bool = option(False, FLAG, "Leave one out: a fold for each row, or for each group or time.")
    group: str | None = option(None, text("COL"), "Keep rows that share this column's value in one fold.")

    def check(self, given: set[str]) -> None:
        super().check(given)
        self.only_with(given, "repeats", self.time is None, "without --time, which has no chance in it")
        self.only_with(given, "group", self.time is None, "without --time")
        self.only_with(given, "folds", not self.loo, "without --loo")
        self.only_with(given, "repeats", not self.loo, "without --loo, which has no chance in it")

    def phrase(self, grouped: bool) -> str:
        """The scheme in words, for the title of a report."""
        if self.time is not None:
            return f"{'one step at a time' if self.loo else f'{self.folds} folds'} forward by {self.time}"
        if self.loo:
            return "leave-one-group-out" if grouped else "leave-one-out"
        times = f"{self.repeats} × " if self.repeats > 1 else ""
        return f"{times}{self.folds}-fold cross-validation{' by group' * grouped}, seed {self.seed}"


class FoldOrTestOptions(FoldOptions):
    """Folds, or a test file in their place, for experiments and plots."""

    test: str | None = option(None, text("FILE"), "Train on DATA and test on this file, in place of folds.")

    def check(self, given: set[str]) -> None:
        super().check(given)
        for name in FoldOptions.specs():
            self.only_with(given, name, self.test is None, "without --test")

    def phrase(self, grouped: bool) -> str:
        return super().phrase(grouped) if self.test is None else f"tested on {self.test}"


class HoldoutOptions(_Seeded):
    """Which rows are tested when there is a single training set."""

    test: str | None = option(None, text("FILE"), "Train on DATA and classify the rows of this file.")
    split: float | None = option(
        None,
        number("PCT", "a percentage between 0 and 100", lambda share: 0 < share < 100),
        "Train on this percentage of the rows and classify the rest.",
    )

    def check(self, given: set[str]) -> None:
        super().check(given)
        self.only_with(given, "time", self.test is None, "without --test")
        self.only_with(given, "split", self.test is None, "without --test")
        self.only_with(given, "seed", self.test is None, "without --test, which has no chance in it")
