"""Small files that are read whole: plain text and TOML."""

from typing import Any

from ibk.errors import error_at
from ibk.formats.source import Source
from ibk.runtime.memory import require_memory

_GROWTH = 10  # bytes of Python objects for each character read


def whole_text(source: Source) -> str:
    """All the text of an open source. Undecodable text, or too much for memory, is an error."""
    parts, size = [], 0
    for block in source.blocks():
        source.check_decoded(block.text, block.line)
        size += len(block.text)
        require_memory(_GROWTH * size, source.name)
        parts.append(block.text)
    return "".join(parts)


def read_text(path: str, encoding: str = "utf-8-sig") -> str:
    """All the text of the file at a path."""
    with Source(path, encoding) as source:
        return whole_text(source)


def parse_toml(text: str, source: str) -> dict[str, Any]:
    """The contents of TOML text. `source` names the file in errors."""
    import tomllib

    try:
        return tomllib.loads(text)
    except RecursionError:
        raise error_at(source, "it is nested too deeply to read") from None
    except ValueError as fault:
        raise error_at(source, f"this is not valid TOML: {fault}") from None
