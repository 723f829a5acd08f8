"""The data sets that ship with ibk."""

import os

_PACKAGE = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))


def folder() -> str:
    """Inside the package when installed from a wheel, and beside it in a checkout."""
    installed = os.path.join(_PACKAGE, "datasets")
    return installed if os.path.isdir(installed) else os.path.join(os.path.dirname(_PACKAGE), "datasets")


def names(suffix: str = ".arff") -> list[str]:
    return sorted(name.removesuffix(suffix) for name in os.listdir(folder()) if name.endswith(suffix))


def find(name: str, suffix: str = ".arff") -> str | None:
    stem = name.removesuffix(suffix)
    return os.path.join(folder(), stem + suffix) if stem in names(suffix) else None


def description(name: str) -> str:
    """The comment on the first line of the file."""
    with open(os.path.join(folder(), name + ".arff"), encoding="utf-8") as file:
        return file.readline().removeprefix("%").strip()
