"""ARFF's words and quoting. The header and the rows follow the same rules."""

import re

# Commas and white space only separate. A quote that is never closed ends with its line.
_TOKEN = re.compile(
    r"""[^\x00-\x20,%{}'"]+ | [{}] | '(?:[^'\\\n]+|\\.)*+'? | "(?:[^"\\\n]+|\\.)*+"? | %.*""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPE = re.compile(r"\\([0-3][0-7]{2}|[0-7]{1,2}|.)", re.DOTALL)
_CONTROLS = dict(zip("nrtabfv", "\n\r\t\a\b\f\v", strict=True))


def tokens(line: str) -> list[str]:
    """The line's tokens, without its comment. Quotes stay on, so that '?' and '{' can be told from ? and {."""
    found = _TOKEN.findall(line)
    return found[:-1] if found and found[-1][0] == "%" else found


def lone_token(cell: str) -> str | None:
    """The value between two commas, if it is exactly one complete token."""
    token = cell.strip(" \t")
    if token[:1] in ("", "%", "{", "}") or not _TOKEN.fullmatch(token):
        return None
    return token if token[0] not in "'\"" or _is_closed(token) else None


def _is_closed(token: str) -> bool:
    body = token[1:-1]
    return len(token) > 1 and token[-1] == token[0] and (len(body) - len(body.rstrip("\\"))) % 2 == 0


def runs_on(line: str) -> bool:
    """Whether the line ends with a backslash inside quotes, which makes its line break part of the value."""
    return line.endswith("\\") and any(token.endswith("\\\n") for token in tokens(line + "\n")[-1:])


def unquote(token: str) -> str:
    """A token's text, without its quotes and escapes."""
    if token[0] not in "'\"":
        return token
    body = token[1:-1] if _is_closed(token) else token[1:]
    return _ESCAPE.sub(_unescaped, body) if "\\" in body else body


def _unescaped(match: re.Match[str]) -> str:
    escape = match[1]
    return chr(int(escape, 8)) if escape[0] in "01234567" else _CONTROLS.get(escape, escape)


def quote(text: str) -> str:
    """The text as one token, quoted and escaped only if it needs to be."""
    if text != "?" and re.fullmatch(r"""[^\x00-\x20\x7f-\xa0\ufeff,%{}'"\\]+""", text):
        return text
    return "'" + re.sub(r"""[\x00-\x1f\x7f-\x9f'"\\%]""", _escaped, text) + "'"


def _escaped(match: re.Match[str]) -> str:
    character = match[0]
    named = {"\n": "n", "\r": "r", "\t": "t"}.get(character, character)
    return "\\" + (named if named.isprintable() else f"{ord(character):03o}")
