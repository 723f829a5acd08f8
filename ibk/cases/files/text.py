"""Finding and reading the text files of case-based reasoning."""

import os
import re
from typing import Any

from ibk.core.memory import require_memory
from ibk.errors import DataError, error_at, quoted, suggestion
from ibk.formats import bundled
from ibk.formats.source import Source, locate

_GROWTH = 10  # bytes of Python objects for each character read


def bundled_folder() -> str:
    return os.path.join(bundled.folder(), "cases")


def bundled_names(suffix: str) -> list[str]:
    return sorted(name.removesuffix(suffix) for name in os.listdir(bundled_folder()) if name.endswith(suffix))


def located(name: str, suffix: str) -> str:
    """The path itself, or the bundled file of that name when there is no such file."""
    stem = name.removesuffix(suffix)
    if not os.path.isfile(name) and stem in bundled_names(suffix):
        return os.path.join(bundled_folder(), stem + suffix)
    return name


def existing(name: str, suffix: str) -> str:
    """Like `located`. A bare word that names nothing was likely meant for a bundled file."""
    path = located(name, suffix)
    if re.fullmatch(r"\w[\w-]*", name) and not os.path.exists(locate(path)):
        hint = suggestion(name, bundled_names(suffix))
        raise DataError(f"there is no file {quoted(name, 200)}, and none is bundled; {hint}")
    return path


def whole_text(source: Source) -> str:
    parts, size = [], 0
    for block in source.blocks():
        source.check_decoded(block.text, block.line)
        size += len(block.text)
        require_memory(_GROWTH * size, source.name)
        parts.append(block.text)
    return "".join(parts)


def read_text(path: str, encoding: str = "utf-8-sig") -> str:
    with Source(path, encoding) as source:
        return whole_text(source)


def parse_toml(text: str, source: str) -> dict[str, Any]:
    import tomllib

    try:
        return tomllib.loads(text)
    except RecursionError:
        raise error_at(source, "it is nested too deeply to read") from None
    except ValueError as fault:
        raise error_at(source, f"this is not valid TOML: {fault}") from None
