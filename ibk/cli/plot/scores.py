"""The plots of a tested model, on folds or on a test file."""

from functools import partial
from typing import TYPE_CHECKING

from ibk.cli.plot.request import Request, plot_command
from ibk.errors import DataError, UsageError, note
from ibk.model.evaluate import Evaluation, cross_validate, evaluate_on
from ibk.options import ModelOptions
from ibk.options.sampling import FoldOrTestOptions
from ibk.report.sections import MOST_MATRIX_CLASSES

if TYPE_CHECKING:
    from ibk.experiments.fold_plan import FoldPlan
    from ibk.report.plots.classes import CurvePlots
    from ibk.report.plots.marks import Plot

_plot_of_scores = partial(plot_command, sampling=FoldOrTestOptions.specs(), with_classes=True)
_plot_of_one_test = partial(_plot_of_scores, model=ModelOptions)


@_plot_of_scores("ibk plot k diabetes", "ibk plot k glass -k 1..15 --metric euclidean,manhattan")
def k(request: Request) -> "Plot":
    """The cross-validated score against k, beside that on the training rows.

    -k takes a list, by default 1..25. A list for any other model option makes a curve of each value; with
    no such list, the curves are --weighting none,inverse,similarity.
    """
    from ibk.experiments.curves import k_curves, k_settings, training_plan, without_k
    from ibk.report.plots.scores import check_curve_count, k_plot

    fold_plan = _fold_plan(request)
    settings = k_settings(request.given, fold_plan)
    check_curve_count(len(set(map(without_k, settings))))
    tested, training = (k_curves(each, settings) for each in (fold_plan, training_plan(fold_plan)))
    return k_plot(fold_plan.data, tested, training, request.sampling)


@_plot_of_scores("ibk plot learning diabetes -k 1,15", "ibk plot learning cpu --model knn,lwr")
def learning(request: Request) -> "Plot":
    """The cross-validated score against the number of training rows.

    A model option takes a list, such as -k 1,15, and each setting gets a curve.
    """
    from ibk.experiments.curves import learning_curves
    from ibk.report.plots.scores import check_curve_count, learning_plot

    settings = request.settings()
    check_curve_count(len(settings))
    fold_plan = _fold_plan(request)
    return learning_plot(fold_plan.data, learning_curves(fold_plan, settings), request.sampling)


@_plot_of_one_test("ibk plot confusion soybean -o confusion.pdf")
def confusion(request: Request) -> "Plot":
    """The confusion matrix of a cross-validation."""
    from ibk.report.plots.classes import confusion_plot

    return confusion_plot(_evaluation(request, "classify", MOST_MATRIX_CLASSES))


@_plot_of_one_test("ibk plot roc diabetes -k 15")
def roc(request: Request) -> "Plot":
    """ROC curves of a cross-validation, each class against the rest.

    It draws the rarer of two classes, the six hardest of more, or each that --positive names.
    """
    return _curve_plots(request).roc()


@_plot_of_one_test("ibk plot precision-recall credit-g -k 25")
def precision_recall(request: Request) -> "Plot":
    """Precision against recall, with thresholds marked."""
    return _curve_plots(request).precision_recall()


@_plot_of_one_test("ibk plot calibration diabetes -k 5", "ibk plot calibration diabetes -k 5 --calibrate")
def calibration(request: Request) -> "Plot":
    """How often a class comes true, against the probability that it was given."""
    return _curve_plots(request).calibration()


@_plot_of_one_test("ibk plot predicted cpu -k 3 --confidence 0.9", with_classes=False)
def predicted(request: Request) -> "Plot":
    """Predicted numbers against the actual ones."""
    from ibk.report.plots.predicted import predicted_plot

    return predicted_plot(_evaluation(request, "regress"))


def _fold_plan(request: Request) -> "FoldPlan":
    from ibk.experiments.fold_plan import FoldPlan

    rows, test = request.rows_and_test()
    return FoldPlan(rows, request.sampling, test=test)


def _evaluation(request: Request, task: str, most_classes: int | None = None) -> Evaluation:
    """One model's predictions for the folds or the test file. Too many classes to draw are refused before the work."""
    model, (rows, test) = ModelOptions.parse(request.given), request.rows_and_test(task)
    if most_classes and len(rows.schema.classes) > most_classes:
        raise DataError(
            f"{rows.name} has {len(rows.schema.classes):,} classes, and a plot holds {most_classes}; "
            "`ibk crossval` lists the commonest confusions"
        )
    return cross_validate(rows, model, request.sampling) if test is None else evaluate_on(rows, model, test)


def _curve_plots(request: Request) -> "CurvePlots":
    from ibk.evaluation.curves import MOST_CURVES
    from ibk.report.plots.classes import CurvePlots

    if len(set(request.classes.positive)) > MOST_CURVES:
        raise UsageError(f"--positive takes at most {MOST_CURVES} classes")
    evaluation = _evaluation(request, "classify")
    if evaluation.options.takes("k") and evaluation.options.k == 1:
        note("one neighbour votes all or nothing, so a curve has few corners; try -k 15")
    return CurvePlots(evaluation)
