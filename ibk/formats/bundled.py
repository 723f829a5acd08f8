"""The data sets that ship with ibk."""

import os

_PACKAGE = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))


def folder() -> str:
    """The folder of the data sets: inside the package when installed from a wheel, and beside it in a checkout."""
    installed = os.path.join(_PACKAGE, "datasets")
    return installed if os.path.isdir(installed) else os.path.join(os.path.dirname(_PACKAGE), "datasets")


def names(suffix: str = ".arff") -> list[str]:
    """The sorted names of the bundled files that have this suffix, without it."""
    return sorted(name.removesuffix(suffix) for name in os.listdir(folder()) if name.endswith(suffix))


def find(name: str, suffix: str = ".arff") -> str | None:
    """The path of the bundled set of that name, or None."""
    stem = name.removesuffix(suffix)
    return os.path.join(folder(), stem + suffix) if stem in names(suffix) else None


def description(name: str) -> str:
    """A bundled set's description, which is the comment on its first line."""
    with open(os.path.join(folder(), name + ".arff"), encoding="utf-8") as file:
        return file.readline().removeprefix("%").strip()
