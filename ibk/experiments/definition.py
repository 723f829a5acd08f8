"""What an experiment compares, from the command line and from a TOML file."""

import glob
import os
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ibk.core.dataset import Dataset
from ibk.errors import UsageError, error_at, quoted, suggestion
from ibk.experiments.grid import Setting, expand, find_baseline
from ibk.formats import bundled
from ibk.formats.sheet import Sheet
from ibk.formats.text import parse_toml, read_text
from ibk.options import ClassOptions, DataOptions, ModelOptions
from ibk.options.experiment import ComparisonOptions, RepeatedFolds
from ibk.options.spec import parse_groups

Source = str | Sheet | Dataset  # a path, or from Python a table or loaded data
Entry = tuple[Source, Mapping[str, Any]]  # a data set, and the options that it has for itself

_OWN_OPTIONS = (*DataOptions.specs(), *ClassOptions.specs(), "test")  # that a data set can have


class DataSource(NamedTuple):
    """One data set of an experiment, and how to read it."""

    name: str
    source: Source
    reading: DataOptions
    classes: ClassOptions
    test: str | Sheet | None

    @property
    def files(self) -> list[str]:
        """The paths that it reads."""
        return [path for path in (self.source, self.test, self.classes.cost_file) if isinstance(path, str)]


class Experiment(NamedTuple):
    """The data sets and settings to compare, and how to read, test and compare them."""

    data: list[DataSource]
    settings: list[Setting]
    baseline: int
    sampling: RepeatedFolds
    reading: DataOptions  # what all the data sets share, as with `classes`
    classes: ClassOptions
    comparison: ComparisonOptions

    @property
    def nested(self) -> bool:
        """Whether to make a nested estimate. That needs several settings to choose from, and 3 folds or more."""
        has_folds = self.sampling.folds > 2 and not self.sampling.loo and self.sampling.test is None
        return len(self.settings) > 1 and has_folds and not self.comparison.no_nested

    @property
    def files(self) -> list[str]:
        """The paths that it reads."""
        return [path for source in self.data for path in source.files]


def make_experiment(
    arguments: Sequence[Source | Entry], given: Mapping[str, Any], named: Mapping[str, Any] | None = None
) -> Experiment:
    """The experiment that a command line asks for.

    `arguments` name data sets and at most one TOML file. They, the `given` options and any `named` settings override
    the file.
    """
    files = [path for path in arguments if isinstance(path, str) and path.lower().endswith(".toml")]
    if len(files) > 1:
        raise UsageError(f"an experiment takes one TOML file, not {len(files)}")
    listed, written, named_there = _read(files[0]) if files else ([], {}, {})
    entries: list[Any] = [each for each in arguments if not (isinstance(each, str) and each in files)]
    entries = [each if type(each) is tuple else (each, {}) for each in entries] or listed
    if not entries:
        problem = f"{files[0]} names no data; add a line such as: data = ['iris', '*.arff']" if files else ""
        raise UsageError(problem or "an experiment needs at least one data set")
    others = {name: value for name, value in written.items() if name not in _replaced_by(given)} | dict(given)
    lists = {name: others.pop(name) for name in ModelOptions.specs() if name in others}
    shared = {name: others[name] for name in _OWN_OPTIONS if name in others}
    data = _data_sources(entries, shared)
    others["test"] = _test_name(data, "test" in shared)
    sampling, reading, classes, comparison = parse_groups(
        others, RepeatedFolds, DataOptions, ClassOptions, ComparisonOptions
    )
    settings = expand(lists, named or named_there)
    if "-" in (each.name for each in data) and len({setting.options.weka for setting in settings}) > 1:
        raise UsageError("settings with and without --weka each read the data, so it must be in a file")
    baseline = find_baseline(settings, comparison.baseline)
    return Experiment(data, settings, baseline, sampling, reading, classes, comparison)


def _replaced_by(given: Mapping[str, Any]) -> set[str]:
    """The TOML file's options to drop, because the command line asks for another way of testing."""
    conflicts = {
        "loo": ("folds", "repeats"),
        "folds": ("loo",),
        "repeats": ("loo",),
        "time": ("repeats", "seed", "group"),
        "test": ("folds", "repeats", "seed", "group", "loo", "time"),
    }
    return {name for option, names in conflicts.items() if given.get(option) for name in names}


def _data_sources(entries: Sequence[Entry], shared: Mapping[str, Any]) -> list[DataSource]:
    """The distinct data sets. A file that comes again with other options is named with those."""
    sources: dict[str, DataSource] = {}
    names = [_name(source) for source, _ in entries]
    for name, (source, own) in zip(names, entries, strict=True):
        options = {**shared, **own}
        test = options.pop("test", None)
        reading, classes = parse_groups(options, DataOptions, ClassOptions)
        if own and names.count(name) > 1:
            name += f" ({', '.join(_name(value) for value in own.values())})"
        sources.setdefault(name, DataSource(name, source, reading, classes, test))
    return list(sources.values())


def _name(value: object) -> str:
    return value.name if isinstance(value, Sheet | Dataset) else str(value)


def _test_name(data: Sequence[DataSource], is_shared: bool) -> str | None:
    """What the data sets are tested on, for reports; None for folds. They must all be tested in the same way."""
    tests = [_name(each.test) for each in data if each.test is not None]
    if is_shared and len({_name(each.source) for each in data}) > 1:
        remedy = (
            "in a .toml file each can have its own, as in: data = [{file = 'a.csv', test = 'a-test.csv'}]"
        )
        raise UsageError(f"--test goes with one data set; {remedy}")
    if tests and len(tests) < len(data):
        raise UsageError(
            "either every data set has a test file or none has, since their scores are ranked together"
        )
    return None if not tests else tests[0] if len(set(tests)) == 1 else "their test files"


def _read(path: str) -> tuple[list[Entry], dict[str, Any], dict[str, dict[str, Any]]]:
    """The data sets, the options and the named settings of a TOML file."""
    document, folder = parse_toml(read_text(path), path), os.path.dirname(path)
    data, named = document.pop("data", []), document.pop("settings", {})
    tables = [
        each if isinstance(each, dict) else {"file": each}
        for each in (data if isinstance(data, list) else [data])
    ]
    names = [table.pop("file", None) for table in tables]
    if not all(isinstance(name, str) and "\0" not in name for name in names):
        raise error_at(
            path, "data takes file names, as in: data = ['iris', '*.arff', {file = 'a.csv', class = 'y'}]"
        )
    if not isinstance(named, dict) or not all(isinstance(own, dict) for own in named.values()):
        raise error_at(
            path, "each named setting is a table of options, under a line such as [settings.plain]"
        )
    model = list(ModelOptions.specs())
    known = [*model, *RepeatedFolds.specs(), *_OWN_OPTIONS, *ComparisonOptions.specs()]
    return (
        [
            (found, _with_paths(_renamed(own, _OWN_OPTIONS, f"{path}, data {quoted(name)}"), folder))
            for name, own in zip(names, tables, strict=True)
            for found in _find(name, folder)
        ],
        _with_paths(_renamed(document, known, path), folder),
        {name: _renamed(own, model, f"{path}, setting {quoted(name)}") for name, own in named.items()},
    )


def _with_paths(options: dict[str, Any], folder: str) -> dict[str, Any]:
    """The options, with the files that they name looked for from the TOML file's folder."""
    if "test" in options:
        options["test"] = _find(str(options["test"]), folder)[0]
    if isinstance(costs := options.get("costs"), str):
        beside = os.path.join(folder, costs)
        options["costs"] = beside if os.path.exists(beside) or "=" not in costs else costs
    return options


def _renamed(table: Mapping[str, Any], known: Sequence[str], place: str) -> dict[str, Any]:
    """A TOML table's options under their Python names. Its keys may also be spelled as on the command line."""
    options = {"target" if key == "class" else key.replace("-", "_"): value for key, value in table.items()}
    for name in options:
        if name not in known:
            raise UsageError(f"{place}: there is no option {quoted(name)}; {suggestion(name, known)}")
    return options


def _find(name: str, folder: str) -> list[str]:
    """The files that a name or pattern stands for, starting from the TOML file's folder."""
    beside = os.path.join(folder, name)
    if os.path.exists(beside):
        return [beside]
    matches = sorted(glob.glob(name, root_dir=folder or None))
    return [os.path.join(folder, match) for match in matches] or [name if bundled.find(name) else beside]
