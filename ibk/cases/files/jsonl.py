"""Cases as JSON objects: one to a line, spread over lines, or in one array."""

import json
import re
from collections.abc import Iterator
from typing import Any

from ibk.cases.case import DEEPEST, TOO_DEEP, Case, Malformed, Tree, Value, flatten
from ibk.errors import error_at, quoted

# Numbers keep their spelling. An object becomes a tuple of pairs, so that a repeated name is not lost.
_DECODER = json.JSONDecoder(
    parse_float=str,
    parse_int=str,
    parse_constant=lambda word: None if word == "NaN" else word,
    object_pairs_hook=tuple,
)
_SPACE = re.compile(r"(?:\s++|(?:#|//)[^\n]*+)*+")
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?")


def _skip(text: str, place: int) -> int:
    """The first position from `place` on that is past white space and comments."""
    space = _SPACE.match(text, place)
    return space.end() if space else place


def is_array(text: str) -> bool:
    """Whether the cases are in one JSON array."""
    return text.startswith("[", _skip(text, 0))


def read_json(text: str, source: str) -> Iterator[Case]:
    """The cases in the text. `source` names the file in errors."""
    line, counted_to = 1, 0
    in_array = is_array(text)
    place = _skip(text, _skip(text, 0) + in_array)
    try:
        while place < len(text):
            line += text.count("\n", counted_to, place)
            counted_to = place
            if in_array and text[place] == "]":
                in_array, place = False, _skip(text, place + 1)
                continue
            pairs, end = _DECODER.raw_decode(text, place)
            if not isinstance(pairs, tuple):
                raise Malformed('a case is a JSON object, such as {"complaint": "no-boot"}')
            yield Case(flatten(_tree(pairs, 1)), line, (place, end))
            place = _skip(text, end)
            if in_array and text.startswith(",", place):
                place = _skip(text, place + 1)
        if in_array:
            raise Malformed("the array of cases is never closed; add a ]")
    except json.JSONDecodeError as fault:
        reason = fault.msg[0].lower() + fault.msg[1:].removesuffix(" at").removesuffix(" starting")
        problem = f"the case that starts here is not valid JSON: {reason} at {fault.lineno}:{fault.colno}"
        raise error_at(source, problem, line) from None
    except RecursionError:
        raise error_at(source, TOO_DEEP, line) from None
    except Malformed as fault:
        raise error_at(source, str(fault), line) from None


def _tree(pairs: tuple[tuple[str, Any], ...], depth: int) -> Tree:
    if depth > DEEPEST:
        raise Malformed(TOO_DEEP)
    return [(name, value if type(value) is str else _value(name, value, depth)) for name, value in pairs]


def _value(name: str, value: Any, depth: int) -> Value | Tree:
    if isinstance(value, tuple):
        return _tree(value, depth + 1)
    if not isinstance(value, list):
        return _scalar(value)
    kinds = set(map(type, value))
    if kinds <= {str}:
        return tuple(value)
    if list in kinds:
        raise Malformed(f"{quoted(name)} holds a list in a list; use a flat list or an object")
    if tuple in kinds:
        return _tree(tuple((str(place), member) for place, member in enumerate(value, 1)), depth + 1)
    return tuple(_scalar(member) for member in value if member is not None)


def _scalar(value: str | bool | None) -> str:
    return "" if value is None else str(value).lower() if isinstance(value, bool) else value


def write_object(tree: Tree) -> str:
    """A case as one line of JSON."""
    return "{" + ", ".join(f"{_string(name)}: {_written(value)}" for name, value in tree) + "}"


def _written(value: Value | Tree) -> str:
    if isinstance(value, list):
        return write_object(value)
    if isinstance(value, tuple):
        return f"[{', '.join(map(_written, value))}]"
    return value if value in ("true", "false") or _NUMBER.fullmatch(value) else _string(value)


def _string(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
