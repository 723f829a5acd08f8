"""The plots of a fitted model: `voronoi`, `regions`, `fit` and `curves`."""

from typing import TYPE_CHECKING

from ibk.cli.plot.request import Request, plot_command
from ibk.core.dataset import Dataset
from ibk.errors import UsageError
from ibk.model.fit import Model
from ibk.options import ModelOptions

if TYPE_CHECKING:
    from ibk.report.plots.marks import Plot

_EUCLIDEAN = ("normalize", "weights", "learn_weights", "window", "keep")  # what leaves the cells polygons


@plot_command(
    "ibk plot voronoi iris",
    "ibk plot voronoi glass -x Mg -y Al --keep ib2",
    own="xy",
    model=ModelOptions,
    only=_EUCLIDEAN,
)
def voronoi(request: Request) -> "Plot":
    """The cells of 1-NN over two numeric inputs."""
    from ibk.inspection.plots.maps import prediction_map
    from ibk.inspection.plots.voronoi import voronoi_cells, voronoi_rows
    from ibk.report.plots.maps import voronoi_grid, voronoi_plot, window_of

    settings = ModelOptions.parse(request.given)
    if settings.normalize in ("rank", "learned"):
        raise UsageError(
            f"--normalize {settings.normalize} bends the edges of the cells; `ibk plot regions` draws it"
        )
    data = _plotted_rows(request, request.rows(), "xy", [settings], numbers_only=True)
    rows = voronoi_rows(data, settings)
    model = Model(rows, settings)
    cells = voronoi_cells(model, *window_of(rows))
    return voronoi_plot(
        data, prediction_map(model, rows, voronoi_grid(rows, cells, request.text_width)), cells
    )


@plot_command(
    "ibk plot regions iris -k 1,5,25",
    "ibk plot regions iris -k 5 --row 71",
    "ibk plot regions iris --model nnge -o boxes.svg",
    own=("x", "y", "row", "query"),
    with_classes=True,
)
def regions(request: Request) -> "Plot":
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
    rows, query = _rows_and_query(request, settings)
    grid = regions_grid(rows, query.inputs if query else None, len(settings), request.text_width)
    return regions_plot([prediction_map(Model(rows, each), rows, grid, query) for each in settings])


@plot_command("ibk plot fit cpu -k 1,9", "ibk plot fit cpu -x MMAX --model lwr", own="x", sampling=["seed"])
def fit(request: Request) -> "Plot":
    """A regression curve over one input, with residuals.

    A model option takes a list, such as -k 1,9, and each setting gets a panel.
    """
    from ibk.inspection.plots.fit import fitted_curve
    from ibk.report.plots.fit import fit_plot

    settings = request.panels()
    rows = _plotted_rows(request, request.rows("regress"), "x", settings)
    return fit_plot(rows, [fitted_curve(rows, each, request.sampling.seed) for each in settings])


@plot_command(
    "ibk plot curves diabetes",
    "ibk plot curves credit-g -x duration -o duration.png",
    own="x",
    model=ModelOptions,
    only=("model", "normalize", "window"),
)
def curves(request: Request) -> "Plot":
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


def _plotted_rows(
    request: Request, rows: Dataset, axes: str, settings: list[ModelOptions], numbers_only: bool = False
) -> Dataset:
    """The rows with only the inputs on these axes, which are 'x' or 'xy'."""
    from ibk.inspection.plots.view import check_weights, plotted_rows

    rows = plotted_rows(rows, {f"-{axis}": getattr(request.drawing, axis) for axis in axes}, numbers_only)
    check_weights(rows, settings)
    return rows


def _rows_and_query(request: Request, settings: list[ModelOptions]) -> tuple[Dataset, Dataset | None]:
    """The plotted rows, and the query or the row to show among them, which is then no longer one of them."""
    from ibk.formats.query import parse_query
    from ibk.inspection.plots.view import plotted_query
    from ibk.inspection.queries import named_row, without_row

    rows, drawing, query = request.rows().with_fixed_positive(), request.drawing, None
    if drawing.row is not None:
        query = named_row(rows, drawing.row)
        rows = without_row(rows, query.row_numbers[0])
    elif drawing.query is not None:
        query = parse_query(drawing.query, rows, request.reading)
        named = [attribute.name for attribute in query.schema.inputs]
        if len(named) > 1 and drawing.x is drawing.y is None:  # the axes are among those that it has
            rows = rows.with_inputs([c for c, each in enumerate(rows.schema.inputs) if each.name in named])
    rows = _plotted_rows(request, rows, "xy", settings)
    return rows, query and plotted_query(query, rows)
