"""Options that say what is printed, and how."""

from ibk.options.spec import Options, option
from ibk.options.values import FLAG, choice, text, whole


class OutputOptions(Options):
    """What a command prints, and how many threads it uses."""

    title = "Output"

    format: str = option(
        "table",
        choice("table", "markdown", "html", "json", "csv"),
        "A report for people, or for programs. html is one file, with its plots.",
    )
    no_header: bool = option(False, FLAG, "Leave the header line out of CSV.")
    figure: str | None = option(
        None, text("FIGURE"), "Print one bare figure, such as accuracy or rmse.", "--print"
    )
    predictions: str | None = option(
        None, text("FILE|-"), "Write each row's prediction as CSV. With - it replaces the report."
    )
    quiet: bool = option(False, FLAG, "Print no notes, warnings or progress.", "-q")
    jobs: int | None = option(None, whole(1), "How many threads to use. By default, one for each core.")

    def check(self, given: set[str]) -> None:
        self.only_with(given, "figure", self.format == "table", "without --format")
        self.only_with(given, "figure", self.predictions != "-", "without --predictions -")
        self.only_with(
            given, "format", self.predictions != "-" or self.format == "csv", "without --predictions -"
        )


class ClusterOptions(OutputOptions):
    """The output options and `--cluster`, for a command whose work other machines can do."""

    cluster: str | None = option(None, text("ADDRESS"), "Run on the workers of this Dask scheduler.")

    def check(self, given: set[str]) -> None:
        super().check(given)
        self.only_with(given, "jobs", self.cluster is None, "without --cluster")
