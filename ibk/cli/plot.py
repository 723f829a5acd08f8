"""`ibk plot`. Each kind is a command of its own, so it takes only the options that apply to it."""

import shutil
import sys
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from ibk.cli.command import Group, options
from ibk.cli.common import data_argument, show, start
from ibk.cli.messages import is_quiet
from ibk.core.dataset import Dataset
from ibk.errors import UsageError
from ibk.formats.load import read_training
from ibk.inspection.cautions import review_folds, review_inputs
from ibk.model.fit import Model
from ibk.options import DataOptions, FoldOptions, ModelOptions, OutputOptions
from ibk.options.experiment import ModelLists
from ibk.options.plot import PlotOptions

if TYPE_CHECKING:
    from ibk.report.plots.marks import Plot

_MOST_PANELS = 9
_FOLDS = FoldOptions.specs()
_WIDTHS = range(40, 161)
_EUCLIDEAN = ("normalize", "weights", "learn_weights", "window", "keep")  # what leaves the cells polygons


@click.group(
    cls=Group,
    examples=["ibk plot regions iris -k 1,15", "ibk plot k diabetes", "ibk plot voronoi iris -o cells.png"],
    invoke_without_command=True,
    subcommand_metavar="KIND [DATA] ...",
)
@click.pass_context
def plot(context: click.Context) -> None:
    """Draw a model or its scores, in the terminal or as an image."""
    if context.invoked_subcommand is None:
        click.echo(context.get_help())


class _Request(NamedTuple):
    """The arguments of a plot command, and the steps that several of those commands share."""

    data: str
    given: dict[str, Any]  # the model's options, as they were typed
    drawing: PlotOptions
    sampling: FoldOptions
    reading: DataOptions
    terminal_columns: int  # measured once, since the terminal may be resized during the work

    @property
    def text_width(self) -> int | None:
        """The characters across a plot in text, or None if the plot goes to an image file."""
        if self.drawing.image is not None:
            return None
        columns = self.terminal_columns if sys.stdout.isatty() else 80
        return min(max(columns, _WIDTHS[0]), _WIDTHS[-1])

    def settings(self) -> list[ModelOptions]:
        """Every combination of the model's listed values."""
        from ibk.experiment.grid import expand

        return [setting.options for setting in expand(self.given)]

    def panels(self) -> list[ModelOptions]:
        """The settings, for a plot that gives each a panel."""
        if len(settings := self.settings()) > _MOST_PANELS:
            raise UsageError(
                f"that makes {len(settings):,} panels, and a plot holds {_MOST_PANELS}; list fewer values"
            )
        return settings

    def rows(self, task: str | None = None) -> Dataset:
        """Reads the data. `task` is classify or regress, for a plot that suits only one."""
        rows = read_training(self.data, self.reading, self.sampling.group, bool(self.given.get("weka")))
        if task == "classify" and rows.schema.is_regression:
            raise UsageError("this plot needs classes, and the target is numeric; try `ibk plot fit`")
        if task == "regress" and not rows.schema.is_regression:
            raise UsageError(
                "this plot needs a numeric target; name one with --class, or try `ibk plot regions`"
            )
        if not is_quiet():
            review_inputs(rows)
        return rows

    def folded_rows(self, task: str | None = None) -> Dataset:
        """The rows, for a plot of cross-validated scores. Copies are judged under the least k."""
        rows, sampling = self.rows(task), self.sampling
        if not is_quiet():
            settings = [each for each in self.settings() if isinstance(each.k, int)]
            least = min(settings, key=lambda each: each.k, default=ModelOptions())
            review_folds(rows, least, None if sampling.loo else sampling.folds)
        return rows

    def plotted_rows(
        self, axes: str, settings: list[ModelOptions], task: str | None = None, numbers_only: bool = False
    ) -> Dataset:
        """The rows with only the inputs on these axes, which are 'x' or 'xy'."""
        from ibk.inspection.plots.view import check_weights, plotted_rows

        rows = plotted_rows(
            self.rows(task), {f"-{axis}": getattr(self.drawing, axis) for axis in axes}, numbers_only
        )
        check_weights(rows, settings)
        return rows


def _plot_command(
    *examples: str,
    own: Iterable[str] = (),
    model: type[ModelOptions] = ModelLists,
    only: Iterable[str] | None = None,
    sampling: Iterable[str] = (),
) -> Callable[[Callable[[_Request], "Plot"]], None]:
    """Makes a command of a function from a request to a plot. `only` narrows the options of the `model`."""

    def register(build: Callable[[_Request], "Plot"]) -> None:
        @plot.command(build.__name__, help=build.__doc__, examples=examples)
        @data_argument
        @options("drawing", PlotOptions, (*own, "image"))
        @options("given", model, only, raw=True)
        @options("sampling", FoldOptions, sampling)
        @options("reading", DataOptions)
        @options("output", OutputOptions, ("quiet", "jobs"))
        def run(output: OutputOptions, **arguments: Any) -> None:
            from ibk.report.plots.output import check_image

            start(output)
            request = _Request(**arguments, terminal_columns=shutil.get_terminal_size().columns)
            if request.drawing.image is not None:
                check_image(request.drawing.image, [request.data])
            _present(build(request), request)

    return register


def _present(drawn: "Plot", request: _Request) -> None:
    """Saves the plot as an image, or prints it."""
    if request.text_width is None:
        from ibk.report.plots.output import save_image

        save_image(drawn, str(request.drawing.image))
        return

    from ibk.report.plots.text import text_sections

    for section in list(text_sections(drawn, request.text_width)):
        show([section])


@_plot_command(
    "ibk plot voronoi iris",
    "ibk plot voronoi glass -x Mg -y Al --keep ib2",
    own="xy",
    model=ModelOptions,
    only=_EUCLIDEAN,
)
def voronoi(request: _Request) -> "Plot":
    """The cells of 1-NN over two numeric inputs."""
    from ibk.inspection.plots.maps import prediction_map
    from ibk.inspection.plots.voronoi import voronoi_cells, voronoi_rows
    from ibk.report.plots.maps import voronoi_grid, voronoi_plot, window_of

    settings = ModelOptions.parse(request.given)
    if settings.normalize in ("rank", "learned"):
        raise UsageError(
            f"--normalize {settings.normalize} bends the edges of the cells; `ibk plot regions` draws it"
        )
    data = request.plotted_rows("xy", [settings], numbers_only=True)
    rows = voronoi_rows(data, settings)
    model = Model(rows, settings)
    cells = voronoi_cells(model, *window_of(rows))
    return voronoi_plot(
        data, prediction_map(model, rows, voronoi_grid(rows, cells, request.text_width)), cells
    )


@_plot_command("ibk plot regions iris -k 1,5,25", "ibk plot regions iris --model nnge -o boxes.svg", own="xy")
def regions(request: _Request) -> "Plot":
    """What a model predicts over two inputs.

    A model option takes a list, such as -k 1,5,25, and each setting gets a panel.
    """
    from ibk.inspection.plots.maps import prediction_map
    from ibk.report.plots.maps import regions_grid, regions_plot

    if request.given.get("weka"):
        raise UsageError(
            "under --weka a prediction depends on the queries before it, so there are no fixed regions"
        )
    settings = request.panels()
    rows = request.plotted_rows("xy", settings)
    grid = regions_grid(rows, len(settings), request.text_width)
    return regions_plot([prediction_map(Model(rows, each), rows, grid) for each in settings])


@_plot_command(
    "ibk plot k diabetes", "ibk plot k glass -k 1..15 --metric euclidean,manhattan", sampling=_FOLDS
)
def k(request: _Request) -> "Plot":
    """The cross-validated score against k.

    -k takes a list, by default 1..25. A list for any other model option makes a curve of each value; with
    no such list, the curves are --weighting none,inverse,similarity.
    """
    from ibk.experiment.curves import k_curves, k_settings, without_k
    from ibk.report.plots.scores import check_curve_count, k_plot

    rows = request.folded_rows()
    settings = k_settings(request.given, rows, request.sampling)
    check_curve_count(len(set(map(without_k, settings))))
    return k_plot(rows, k_curves(rows, settings, request.sampling), request.sampling)


@_plot_command("ibk plot learning diabetes -k 1,15", "ibk plot learning cpu --model knn,lwr", sampling=_FOLDS)
def learning(request: _Request) -> "Plot":
    """The cross-validated score against the number of training rows.

    A model option takes a list, such as -k 1,15, and each setting gets a curve.
    """
    from ibk.experiment.curves import learning_curves
    from ibk.report.plots.scores import check_curve_count, learning_plot

    settings = request.settings()
    check_curve_count(len(settings))
    rows = request.folded_rows()
    return learning_plot(rows, learning_curves(rows, settings, request.sampling), request.sampling)


@_plot_command("ibk plot confusion soybean -o confusion.pdf", model=ModelOptions, sampling=_FOLDS)
def confusion(request: _Request) -> "Plot":
    """The confusion matrix of a cross-validation."""
    from ibk.inspection.plots.classes import confusion_evaluation
    from ibk.report.plots.classes import confusion_plot

    model = ModelOptions.parse(request.given)
    return confusion_plot(confusion_evaluation(request.folded_rows("classify"), model, request.sampling))


@_plot_command("ibk plot roc diabetes -k 15", own=["positive"], model=ModelOptions, sampling=_FOLDS)
def roc(request: _Request) -> "Plot":
    """ROC curves of a cross-validation, each class against the rest."""
    from ibk.inspection.plots.classes import roc_curves
    from ibk.report.plots.classes import roc_plot

    model = ModelOptions.parse(request.given)
    rows = request.folded_rows("classify")
    return roc_plot(roc_curves(rows, model, request.sampling, request.drawing.positive))


@_plot_command("ibk plot fit cpu -k 1,9", "ibk plot fit cpu -x MMAX --model lwr", own="x", sampling=["seed"])
def fit(request: _Request) -> "Plot":
    """A regression curve over one input, with residuals.

    A model option takes a list, such as -k 1,9, and each setting gets a panel.
    """
    from ibk.inspection.plots.fit import fitted_curve
    from ibk.report.plots.fit import fit_plot

    settings = request.panels()
    rows = request.plotted_rows("x", settings, task="regress")
    return fit_plot(rows, [fitted_curve(rows, each, request.sampling.seed) for each in settings])


@_plot_command(
    "ibk plot curves diabetes",
    "ibk plot curves credit-g -x duration -o duration.png",
    own="x",
    model=ModelOptions,
    only=("model", "normalize", "window"),
)
def curves(request: _Request) -> "Plot":
    """What a learned distance makes of each input.

    It draws --model auto, or else --normalize learned. DATA may also be such a model that was saved.
    """
    from ibk.inspection.plots.curves import learned_curves
    from ibk.model.store import is_model, load_model
    from ibk.report.plots.curves import curves_plot

    if is_model(request.data):
        request.reading.check_only_reads("a saved model")
        if request.given:
            raise UsageError("a saved model is drawn as it was trained, so it takes no model options")
        model = load_model(request.data)
    else:
        settings = ModelOptions.parse(
            request.given if "normalize" in request.given else {"model": "auto", **request.given}
        )
        model = Model(request.rows(), settings)
    return curves_plot(model, learned_curves(model, request.drawing.x))
