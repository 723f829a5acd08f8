"""Finding the files of case-based reasoning, which may be bundled ones."""

import os
import re

from ibk.errors import DataError, quoted, suggestion
from ibk.formats import bundled
from ibk.formats.source import locate


def bundled_folder() -> str:
    """The folder of the bundled case bases, libraries and queries."""
    return os.path.join(bundled.folder(), "cases")


def bundled_names(suffix: str) -> list[str]:
    """The sorted names of the bundled files that have this suffix, without it."""
    return sorted(name.removesuffix(suffix) for name in os.listdir(bundled_folder()) if name.endswith(suffix))


def located(name: str, suffix: str) -> str:
    """The path itself, or the bundled file of that name when there is no such file."""
    stem = name.removesuffix(suffix)
    if not os.path.isfile(name) and stem in bundled_names(suffix):
        return os.path.join(bundled_folder(), stem + suffix)
    return name


def existing(name: str, suffix: str) -> str:
    """Like `located`, but a bare word that names nothing is an error that suggests a bundled file."""
    path = located(name, suffix)
    if re.fullmatch(r"\w[\w-]*", name) and not os.path.exists(locate(path)):
        hint = suggestion(name, bundled_names(suffix))
        raise DataError(f"there is no file {quoted(name, 200)}, and none is bundled; {hint}")
    return path
