"""What an experiment compares, from the command line and from a TOML file."""

import glob
import os
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ibk.errors import UsageError, error_at, quoted, suggestion
from ibk.experiment.grid import Setting, expand, find_baseline
from ibk.formats import bundled
from ibk.formats.text import parse_toml, read_text
from ibk.options import DataOptions, ModelOptions
from ibk.options.experiment import ComparisonOptions, RepeatedFolds
from ibk.options.spec import parse_groups


class Experiment(NamedTuple):
    """The data sets and settings to compare, and how to read, test and compare them."""

    paths: list[str]
    settings: list[Setting]
    baseline: int
    sampling: RepeatedFolds
    reading: DataOptions
    comparison: ComparisonOptions

    @property
    def nested(self) -> bool:
        """Whether to make a nested estimate. That needs several settings to choose from, and 3 folds or more."""
        possible = len(self.settings) > 1 and self.sampling.folds > 2 and not self.sampling.loo
        return possible and not self.comparison.no_nested


def make_experiment(arguments: Sequence[str], given: Mapping[str, Any]) -> Experiment:
    """The experiment that a command line asks for.

    `arguments` name data sets and at most one TOML file. They and the `given` options override the file.
    """
    files = [path for path in arguments if path.lower().endswith(".toml")]
    if len(files) > 1:
        raise UsageError(f"an experiment takes one TOML file, not {len(files)}")
    listed, written, named = _read(files[0]) if files else ([], {}, {})
    paths = [path for path in arguments if path not in files] or listed
    if not paths:
        raise UsageError(f"{files[0]} names no data; add a line such as: data = ['iris', '*.arff']")
    # Either way of making folds on the command line replaces the other in the file.
    replaced = (
        ("folds", "repeats") if given.get("loo") else ("loo",) * ("folds" in given or "repeats" in given)
    )
    others = {name: value for name, value in written.items() if name not in replaced} | dict(given)
    lists = {name: others.pop(name) for name in ModelOptions.specs() if name in others}
    sampling, reading, comparison = parse_groups(others, RepeatedFolds, DataOptions, ComparisonOptions)
    settings = expand(lists, named)
    if "-" in paths and len({setting.options.weka for setting in settings}) > 1:
        raise UsageError("settings with and without --weka each read the data, so it must be in a file")
    baseline = find_baseline(settings, comparison.baseline)
    return Experiment(list(dict.fromkeys(paths)), settings, baseline, sampling, reading, comparison)


def _read(path: str) -> tuple[list[str], dict[str, Any], dict[str, dict[str, Any]]]:
    """The data sets, the options and the named settings of a TOML file."""
    document = parse_toml(read_text(path), path)
    data, named = document.pop("data", []), document.pop("settings", {})
    data = data if isinstance(data, list) else [data]
    if not all(isinstance(name, str) and "\0" not in name for name in data):
        raise error_at(path, "data takes file names, as in: data = ['iris', '*.arff']")
    if not isinstance(named, dict) or not all(isinstance(own, dict) for own in named.values()):
        raise error_at(
            path, "each named setting is a table of options, under a line such as [settings.plain]"
        )
    if isinstance(document.get("costs"), str):
        document["costs"] = os.path.join(os.path.dirname(path), document["costs"])
    model = list(ModelOptions.specs())
    known = [*model, *RepeatedFolds.specs(), *DataOptions.specs(), *ComparisonOptions.specs()]
    return (
        [found for name in data for found in _find(name, os.path.dirname(path))],
        _renamed(document, known, path),
        {name: _renamed(own, model, f"{path}, setting {quoted(name)}") for name, own in named.items()},
    )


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
