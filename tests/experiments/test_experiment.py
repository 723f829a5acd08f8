"""Grids, figures and reports of `ibk experiment`."""

import csv
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from samples import dataset
from scipy import stats
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

from ibk.evaluation.folds import Folds
from ibk.experiments import significance
from ibk.experiments.fold_plan import FoldPlan
from ibk.experiments.grid import expand
from ibk.formats.load import read_training
from ibk.options import DataOptions, FoldOptions, ModelOptions

QUICK = ("--repeats", 2, "--folds", 4, "--jobs", 1)


def table(write, rows, target, name="data.csv", seed=0):
    rng = np.random.default_rng(seed)
    inputs = rng.random((rows, 2))
    lines = [f"{x},{y},{value}" for (x, y), value in zip(inputs, target(inputs, rng), strict=True)]
    return write(" / ".join(["x,y,target", *lines]), name)


def noisy_classes(inputs, rng):
    return np.where(inputs[:, 0] + rng.normal(0, 0.25, len(inputs)) > 0.5, "high", "low")


def noisy_numbers(inputs, rng):
    return inputs[:, 0] + rng.normal(0, 0.25, len(inputs))


@pytest.mark.parametrize(
    ("data", "shared"),
    [
        ("labor", ()),
        ("glass", ("--weka",)),
        ("cpu", ()),
        ("iris", ("--discretize", "1-2", "--window", 50)),
        ("data.csv", ("--group", "who")),
    ],
)
def test_each_cell_is_the_matching_crossval(ibk, write, data, shared):
    rows = (f"p{row % 9},{row * 37 % 23},{'ab?'[row * row % 7 % 3]}" for row in range(60))
    write(" / ".join(["who,x,class", *rows]))
    grid = ("-k", "1,4,auto,all", "--weighting", "none,inverse", "--metric", "euclidean,manhattan")
    records = ibk("experiment", data, *grid, *shared, *QUICK, "--seed", 7, "--format", "csv").rows
    assert len(records) == 16
    for record in records:
        own = ("-k", record["k"], "--weighting", record["weighting"], "--metric", record["metric"])
        (alone,) = ibk("crossval", data, *own, *shared, *QUICK, "--seed", 7, "--format", "csv").rows
        assert record == alone | {"setting": record["setting"]}


def test_folds_hold_the_scores_of_their_own_predictions(ibk):
    folds = ibk("experiment", "glass", "-k", 3, *QUICK, "--format", "folds").rows
    assert len(folds) == 8
    for fold in folds:
        rows = ibk(
            "crossval", "glass", "-k", 3, "--folds", 4, "--seed", fold["repeat"], "--predictions", "-"
        ).rows
        right = [row["actual"] == row["predicted"] for row in rows if row["fold"] == fold["fold"]]
        assert float(fold["accuracy"]) == pytest.approx(np.mean(right))


@pytest.mark.parametrize("target", [noisy_classes, noisy_numbers])
def test_nested_estimate_is_a_search_within_each_fold(ibk, write, target):
    path, ks = table(write, 90, target), (1, 3, 7, 15)
    data = read_training(path, DataOptions())
    learner = KNeighborsRegressor if data.schema.is_regression else KNeighborsClassifier

    def loss(k, train, test):
        model = make_pipeline(MinMaxScaler(), learner(k)).fit(data.inputs[train], data.target[train])
        return ((model.predict(data.inputs[test]) - data.target[test]) ** 2).sum()

    choices, total = [], 0
    for seed in (1, 2):
        fold = Folds(data, 4, seed).of_row
        for outer in range(4):
            rest = [inner for inner in range(4) if inner != outer]
            k = min(ks, key=lambda k: sum(loss(k, (fold != outer) & (fold != i), fold == i) for i in rest))
            choices.append(f"k={k}")
            total += loss(k, fold != outer, fold == outer)

    nested = ibk("experiment", path, "-k", "1,3,7,15", *QUICK, "--format", "json").json["data"][0]["nested"]
    assert len(set(choices)) > 1
    assert np.ravel(nested["choices"]).tolist() == choices
    assert nested["score"] == pytest.approx(
        (total / 180) ** 0.5 if data.schema.is_regression else 1 - total / 180
    )


def test_inner_folds_are_limited_on_large_data():
    def tested(folds, rows):
        fold_plan = FoldPlan(
            dataset(np.empty((rows, 0)), np.zeros(rows)), FoldOptions(folds=folds), nested=True
        )
        return set(np.bincount(np.ravel([fit for fit in fold_plan.fits(ModelOptions()) if len(fit) == 2])))

    assert (tested(10, 2400), tested(10, 5000), tested(10, 20_000), tested(50, 200)) == ({9}, {4}, {1}, {9})
    assert tested(5, 20_000) == {1, 2}


def test_inner_folds_without_labels_do_not_stop_the_nested_estimate(ibk, write):
    write(" / ".join(["x,y", *(f"{row},{row + 0.5 if row < 3 else '?'}" for row in range(30))]))
    found = ibk("experiment", "data.csv", "-k", "1,2", "--repeats", 2, "--format", "json").json["data"][0]
    assert 1 <= found["nested"]["score"] <= 2


@pytest.mark.parametrize(
    ("data", "shared"),
    [
        ("labor", ("--costs", "costs")),
        ("cpu", ("--weka",)),
        ("data.csv", ()),
        ("data.csv", ("--group", "who")),
    ],
)
def test_leave_one_out_is_that_of_crossval(ibk, write, data, shared):
    write("2 2 / 0 5 / 1 0", "costs")
    write(" / ".join(["who,x,class", *(f"p{r % 9},{r * 37 % 23},{'ab?'[r * r % 7 % 3]}" for r in range(40))]))
    grid = ("-k", "1,4", "--window", "none,30", "--jobs", 1)  # a window takes a fit for each row
    for record in ibk("experiment", data, *grid, *shared, "--loo", "--format", "csv").rows:
        own = ("-k", record["k"], *(("--window", 30) if record["window"] else ()))
        summary = ibk("crossval", data, *own, *shared, "--loo", "--format", "json").json["summary"]
        assert {name: float(record[name]) for name in summary} == pytest.approx(summary)


def test_leave_one_out_pairs_the_same_rows_as_so_many_folds(ibk):
    def tested(*folds):
        words = ("experiment", "labor", "-k", "1,5", "--window", "none,30", "--jobs", 1, *folds)
        return [
            each["against_baseline"] for each in ibk(*words, "--format", "json").json["data"][0]["results"]
        ]

    assert tested("--loo") == tested("--folds", 57, "--repeats", 1, "--no-nested")
    assert "±" not in ibk("experiment", "labor", "-k", "1,5", "--loo").out


def test_costs_decide_the_comparison(ibk, write):
    """Missing the rare class is so dear that the less accurate setting is the better."""
    path = table(write, 200, lambda inputs, rng: np.where(rng.random(len(inputs)) < 0.35, "rare", "usual"))
    words = ("experiment", path, "-k", "all,1", *QUICK, "-o", "saved")
    assert ibk(*words, "--format", "json").json["data"][0]["best"] == "k=all"

    costs = ("--costs", write("2 2 / 0 100 / 1 0", "costs"))
    found = ibk(*words, *costs, "--format", "json").json["data"][0]
    assert (found["figure"], found["best"]) == ("average_cost", "k=1")
    assert found["results"][1]["against_baseline"]["verdict"] == "win"
    (rare, usual) = ibk("crossval", path, *QUICK, "--format", "json").json["confusion"]["counts"]
    assert found["results"][1]["summary"]["average_cost"] == pytest.approx((100 * rare[1] + usual[0]) / 400)
    assert found["nested"]["score"] == pytest.approx(found["results"][1]["summary"]["average_cost"])
    assert "Average cost" in ibk(*words, *costs).out


def test_a_range_of_k_raises_one_note_that_names_its_data(ibk):
    notes = ibk("experiment", "weather", "iris", "-k", "5..40", *QUICK).err.splitlines()
    assert [line.partition(" is more")[0] for line in notes if "k = " in line] == ["note: weather: k = 11"]


def test_reference_values():
    first = np.array([85, 87, 84, 88, 86, 90, 83, 85, 89, 86], float)
    second = np.array([83, 86, 84, 85, 85, 86, 84, 82, 86, 85], float)
    assert significance.corrected_t_test(first, second, 1 / 9) == pytest.approx(
        (2.361122, 0.0425231), rel=1e-6
    )
    assert significance.corrected_t_test(first, second, 0) == pytest.approx(
        tuple(stats.ttest_rel(first, second))
    )
    assert significance.corrected_t_test(first, first, 1 / 9) == (0, 1)
    assert significance.corrected_t_test(first, first + 1, 1 / 9) == (-np.inf, 0)
    assert significance.critical_difference(4, 14, 0.05) == pytest.approx(1.2535, abs=1e-4)
    assert significance.holm(np.array([0.01, 0.04, 0.03, 0.005, 0.6])) == pytest.approx(
        [0.04, 0.09, 0.09, 0.025, 0.6]
    )


@given(st.lists(st.lists(st.integers(0, 4), min_size=4, max_size=4), min_size=2, max_size=8))
def test_ranks_and_friedman_agree_with_scipy(scores):
    scores = np.array([*scores, [0, 1, 1, 2]], float)
    ranks = np.array([significance.ranks(row) for row in scores])
    assert (ranks == stats.rankdata(scores, axis=1)).all()
    assert significance.friedman(ranks) == pytest.approx(tuple(stats.friedmanchisquare(*scores.T)), abs=1e-9)


def test_verdicts_follow_from_the_folds(ibk):
    words = (
        "experiment",
        "glass",
        "cpu",
        "-k",
        "1,3,all",
        "--baseline",
        "k=all",
        "--repeats",
        2,
        "--jobs",
        1,
    )
    document, folds = ibk(*words, "--format", "json").json, ibk(*words, "--format", "folds").rows
    for data in document["data"]:
        one, three, every = np.reshape(
            [float(f[data["figure"]]) for f in folds if f["data"] == data["name"]], (3, 20)
        )
        ts = [
            gaps.mean() / np.sqrt((1 / 20 + 1 / 9) * gaps.var(ddof=1))
            for gaps in (one - every, three - every)
        ]
        found = [result["against_baseline"] for result in data["results"]]
        assert found[2] is None
        assert [each["t"] for each in found[:2]] == pytest.approx(ts)
        least = 2 * stats.t.sf(np.abs(ts).max(), 19)
        assert min(each["adjusted_p"] for each in found[:2]) == pytest.approx(2 * least, abs=0, rel=1e-6)
    assert document["settings"][0]["against_baseline"] == {"win": 2, "tie": 0, "loss": 0}
    assert document["settings"][2]["mean_rank"] == 3
    assert ibk(*words).out.count("▲") == 4 + 1  # and the legend
    assert ibk(*words, "--baseline", "k=1").out.count("▼") >= 2 + 1


@pytest.mark.parametrize(
    ("lists", "names"),
    [
        ({"k": "1..5:2, auto,3"}, ["k=1", "k=3", "k=5", "k=auto"]),
        ({"model": "knn,rbf", "k": "1,3"}, ["model=knn k=1", "model=knn k=3", "model=rbf"]),
        (
            {"metric": "chebyshev,minkowski", "p": "2,3"},
            ["metric=chebyshev", "metric=minkowski p=2", "metric=minkowski p=3"],
        ),
        ({"keep": "none,ib2"}, ["keep=none", "keep=ib2"]),
        ({"weights": ("none", "a=2,b=0")}, ["weights=none", "weights=a=2,b=0"]),
        ({"weka": [False, True]}, ["weka=false", "weka=true"]),
        ({"k": "3"}, ["knn"]),
    ],
)
def test_grids(lists, names):
    assert [setting.name for setting in expand(lists)] == names


def test_a_repeated_option_adds_values_and_the_baseline_is_named_as_shown(ibk):
    grid = ("-k", 1, "-k", "3,5", "--weighting", "none", "--weighting", "inverse")
    document = ibk("experiment", "iris", *grid, "--baseline", "k=3 inverse", *QUICK, "--format", "json").json
    assert (len(document["settings"]), document["baseline"]) == (6, "k=3 weighting=inverse")


def test_toml_holds_lists_and_named_settings(ibk, write, tmp_path):
    (tmp_path / "study").mkdir()
    table(write, 30, noisy_classes, "study/a.csv")
    path = write(
        "data = ['*.csv', 'iris'] / folds = 3 / repeats = 5 / k = 3 / baseline = 'plain' / [settings.near] / "
        "k = [1, '4..5'] / weighting = 'inverse' / [settings.plain]",
        "study/plan.toml",
    )
    rows = ibk("experiment", path, "--repeats", 1, "--format", "csv").rows
    assert [row["data"] for row in rows[::4]] == [str(tmp_path / "study/a.csv"), "iris"]
    assert [
        [row[name] for name in ("setting", "k", "weighting", "folds", "repeats")] for row in rows[4:]
    ] == [
        *([f"near k={k}", k, "inverse", "3", "1"] for k in "145"),
        ["plain", "3", "none", "3", "1"],
    ]
    assert "plain *" in ibk("experiment", path, "--jobs", 1).out


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (("-k", "5..1"), "a range rises"),
        (("-k", "1-5"), "as in 1..15"),
        (("--model", "rbf", "--width", "0.5..2"), "whole numbers"),
        (("-o", "scores.csv"), "save a report with >"),
        (("-k", "1..9:0"), "a range rises"),
        (("-k", "1..999999999999"), "at most 10,000"),
        (("-k", "1..200", "--window", "1..200"), "40,000 settings"),
        (("-k", "1,,3"), "-k takes"),
        (("--metric", "euclidean,canberra"), "'canberra'"),
        (("--metric", "euclidean,manhattan", "-p", "3"), "-p applies only"),
        (("--model", "rbf,nnge", "-k", "3"), "-k applies only"),
        (("-k", "1,3", "--baseline", "k=2"), "no setting 'k=2'"),
        (("--loo", "--repeats", "3"), "--repeats applies only"),
        (("--folds", "200"), "too few for 200 folds"),
        (("--format", "csv", "--show", "3"), "--show applies only"),
        (("--cluster", "127.0.0.1:1", "--jobs", "2"), "--jobs applies only"),
        (("-o", "-"), "plain file"),
    ],
)
def test_bad_options(ibk, words, message):
    assert ibk("experiment", "iris", *words).fails_with(2, message)


@pytest.mark.parametrize(
    ("content", "status", "message"),
    [
        ("k = [1,", 1, "not valid TOML"),
        ("k = 3", 2, "names no data"),
        ("data = 3", 1, "file names"),
        ("data = 'iris' / weigting = 'none'", 2, "did you mean 'weighting'"),
        ("data = 'iris' / k = []", 2, "at least one"),
        ("data = 'iris' / k = {a = 1}", 2, "-k takes"),
        ("data = 'iris' / settings = 1", 1, "named setting"),
        ("data = 'iris' / [settings.a] / folds = 3", 2, "setting 'a'"),
        ("data = 'iris' / k = 2 / [settings.a] / k = 3", 2, "no effect"),
        ("data = 'iris' / [settings.a] / k = 3 / [settings.b] / model = 'rbf' / k = 3", 2, "-k applies only"),
    ],
)
def test_bad_toml(ibk, write, content, status, message):
    assert ibk("experiment", write(content, "plan.toml")).fails_with(status, message)


def test_a_bad_data_set_does_not_cost_the_others(ibk, write):
    write("x,class / 1,a / 2,b", "tiny.csv")
    result = ibk("experiment", "absent.csv", "tiny.csv", "glass", *QUICK, "--format", "csv", "-q")
    assert result.status == 1
    assert [row["data"] for row in csv.DictReader(io.StringIO(result.out))] == ["glass"]
    first, second = result.err.splitlines()
    assert "absent.csv" in first
    assert "tiny.csv has 2 rows" in second


def test_ninety_settings_fit_a_page(ibk):
    grid = ("-k", "1..15", "--weighting", "none,inverse,similarity", "--metric", "euclidean,manhattan")
    words = ("experiment", "iris", "glass", *grid, "--repeats", 1, "--folds", 3, "--jobs", 1)
    report = ibk(*words).out
    assert len(report.splitlines()) < 60
    assert max(len(line) for line in report.splitlines() if "─" in line) <= 80
    assert all(text in report for text in ("k=1 unweighted euclidean *", "optimistic", "Nested", "Friedman"))
    assert ibk(*words, "--show", "all").out.count("\nk=") == 2 * 90


def test_wide_tables_are_split_for_a_page_but_not_for_a_pipe(ibk):
    data = ("iris", "glass", "labor", "vote", "soybean", "diabetes", "credit-g")
    words = ("experiment", *data, "--no-nested", *QUICK)
    assert ibk(*words, "-k", "1..7").out.count("\nvote ") == 3  # among the scores, the targets and the best
    assert ibk(*words, "-k", "1..7", "--format", "latex").out.count("\nvote ") == 4
    assert ibk(*words, "-k", "1..5", "--format", "latex").out.count("\nvote ") == 3


def test_the_plot_of_ranks_names_its_score(ibk):
    page = ibk("experiment", "iris", "labor", "-k", "1,3", "--score", "kappa", *QUICK, "--format", "html").out
    assert "Mean ranks by kappa" in page


def test_a_long_latex_table_continues_on_the_next_page(ibk):
    text = ibk(
        "experiment", "iris", "-k", "1..80", "--show", "all", "--no-nested", *QUICK, "--format", "latex"
    ).out
    assert [part.count("\nk=") for part in text.split(r"\begin{tabular}")[1:4]] == [36, 36, 8]


def test_names_stay_text(ibk, write):
    name = r"=*a*|_b_ <i>[c](d) \e{f} $g$ 5% &amp; #"
    study = write(f"data = 'iris' / [settings.'{name}'] / k = 3 / [settings.\"\\u001b[31m\"]", "plan.toml")

    def report(kind):
        return ibk("experiment", study, *QUICK, "--format", kind)

    assert name in report("table").out
    assert all("\x1b" not in report(kind).out for kind in ("table", "markdown", "latex"))
    assert report("csv").column("setting")[0] == "'" + name
    tokens = MarkdownIt("commonmark").enable("table").parse(report("markdown").out)
    cells = [[(part.type, part.content) for part in token.children or ()] for token in tokens]
    assert [("text", name + " *")] in cells
    escaped = r"={*}a{*}\textbar{}\_b\_ \textless{}i\textgreater{}{[}c{]}(d) \textbackslash{}e\{f\} \$g\$ 5\% \&amp; \#"
    assert escaped in report("latex").out
    assert report("latex").out.isascii()
