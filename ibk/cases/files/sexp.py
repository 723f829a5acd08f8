"""Cases as S-expressions: ((complaint no-boot) (applications Excel Netscape) (disk (size 1gig)))."""

import re
from collections.abc import Iterator

from ibk.cases.case import DEEPEST, TOO_DEEP, Case, Malformed, Tree, Value, flatten
from ibk.cases.units import UNITS, amount
from ibk.errors import error_at, quoted

_ATOM = r'[^\s()";]+'
_TOKEN = re.compile(rf'[()]|{_ATOM}|"(?:[^"\\]++|\\.)*+"|;[^\n]*|"', re.DOTALL)
_EXAMPLE = "((complaint no-boot) (memory 48meg))"


class _List(list["str | _List"]):
    """A parsed list, with the position of its opening bracket."""

    __slots__ = ("start",)
    start: int


class _SyntaxError(Exception):
    def __init__(self, problem: str, place: int) -> None:
        self.problem, self.place = problem, place


def read_sexp(text: str, source: str) -> Iterator[Case]:
    """The cases in the text. `source` names the file in errors."""
    line, counted_to = 1, 0
    try:
        for form, end in _forms(text):
            line += text.count("\n", counted_to, form.start)
            counted_to = form.start
            yield Case(flatten(_case(form)), line, (form.start, end))
    except _SyntaxError as fault:
        raise error_at(source, fault.problem, 1 + text.count("\n", 0, fault.place)) from None
    except Malformed as fault:
        raise error_at(source, str(fault), line) from None


def _forms(text: str) -> Iterator[tuple[_List, int]]:
    """Each outermost list, and where it ends. There is no recursion, so no depth can overflow the stack."""
    unclosed: list[_List] = []
    for match in _TOKEN.finditer(text):
        token = match[0]
        if token == "(":
            unclosed.append(form := _List())
            form.start = match.start()
            if len(unclosed) > DEEPEST + 1:
                raise _SyntaxError(TOO_DEEP, form.start)
        elif token[0] == ";":
            continue
        elif not unclosed:
            problem = "this ) closes nothing; remove it"
            if token != ")":
                problem = f"{quoted(token)} is outside any case; a comment starts with ;"
            raise _SyntaxError(problem, match.start())
        elif token == ")":
            form = unclosed.pop()
            if unclosed:
                unclosed[-1].append(form)
            else:
                yield form, match.end()
        elif token == '"':
            raise _SyntaxError('the text that starts here never ends; add a closing "', match.start())
        else:
            unclosed[-1].append(re.sub(r'\\(["\\])', r"\1", token[1:-1]) if token[0] == '"' else token)
    if unclosed:
        raise _SyntaxError("the case that starts here is never closed; add a )", unclosed[0].start)


def _case(form: _List) -> Tree:
    """The facts of one outermost list. It may lead with the case's name, as in (t17 (complaint no-boot))."""
    name = form[0] if form else None
    if isinstance(name, str) and len(form) > 1 and isinstance(form[1], _List):
        return [*([] if name == "case" else [("id", name)]), *_facts(form[1:], form.start)]
    return _facts(form, form.start)


def _facts(items: list[str | _List], start: int) -> Tree:
    tree: Tree = []
    for item in items:
        if isinstance(item, str):
            raise _SyntaxError(f"{quoted(item)} is not a fact; write a case as {_EXAMPLE}", start)
        if not item or not isinstance(name := item[0], str):
            raise _SyntaxError("a fact must start with its name; is a ) missing before this one?", item.start)
        tree.append((name, _value(name, item)))
    return tree


def _value(name: str, fact: _List) -> Value | Tree:
    """What follows a fact's name: one value, a set, or nested facts."""
    rest = fact[1:]
    atoms = [item for item in rest if isinstance(item, str)]
    if len(atoms) == len(rest):
        if len(atoms) == 2 and atoms[1].lower() in UNITS and amount(" ".join(atoms)):  # 48 meg
            return " ".join(atoms)
        return atoms[0] if len(atoms) == 1 else tuple(atoms)
    if atoms:
        raise _SyntaxError(
            f"{quoted(name)} holds both values and facts; is a ) missing after it?", fact.start
        )
    if len(rest) == 1 and rest[0] and isinstance(rest[0][0], _List):  # (disk ((size 1gig) (bus ide)))
        rest = list(rest[0])
    return _facts(rest, fact.start)


def write_sexp(tree: Tree) -> str:
    """A case as one line."""
    return f"({_written_facts(tree)})"


def _written_facts(tree: Tree) -> str:
    facts = []
    for name, value in tree:
        if isinstance(value, list):
            facts.append(f"({_atom(name)} {_written_facts(value)})")
        else:
            facts.append(
                f"({' '.join(map(_atom, (name, value) if isinstance(value, str) else (name, *value)))})"
            )
    return " ".join(facts)


def _atom(text: str) -> str:
    return text if re.fullmatch(_ATOM, text) else '"' + re.sub(r'(["\\])', r"\\\1", text) + '"'
