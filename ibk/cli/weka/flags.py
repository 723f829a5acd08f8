"""IBk's own flags, and what they mean in ibk's options."""

import re
import shlex
from collections.abc import Callable, Sequence
from typing import TypeVar

from ibk.core.dataset import Schema
from ibk.errors import UsageError, quoted
from ibk.options import ModelOptions
from ibk.options.registry import WEKA_DISTANCES
from ibk.report.weka.listing import ListingStyle

T = TypeVar("T")

_EVALUATION_VALUES = "-t -T -c -x -s -split-percentage -m -d -l -p -classifications"
_EVALUATION_SWITCHES = (
    "-v -o -no-cv -preserve-order -force-batch-training -distribution -do-not-output-per-class-statistics"
)
_MODEL_VALUES = "-K -W -A -batch-size -num-decimal-places"
_MODEL_SWITCHES = "-I -F -X -E -do-not-check-capabilities"
# The trees' settings change only how fast WEKA finds the same neighbours.
_SEARCHES = {
    "LinearNNSearch": ("", ""),
    "KDTree": ("-S -W -L", "-N"),
    "BallTree": ("-C", ""),
    "CoverTree": ("-B", ""),
}


class Flags(dict[str, str]):
    """Each flag among some words, with its value or ''. `valued` and `switches` list the flags that are allowed."""

    def __init__(self, words: Sequence[str], valued: str, switches: str, owner: str = "ibk weka") -> None:
        super().__init__()
        rest = iter(filter(None, words))
        for flag in rest:
            if flag in self:
                raise UsageError(f"{flag} is given twice")
            if flag in switches.split():
                self[flag] = ""
            elif flag not in valued.split():
                raise UsageError(f"{owner} lacks the flag {quoted(flag)}; `ibk weka -h` lists what it takes")
            elif (value := next(rest, None)) is None:
                raise UsageError(f"{flag} needs a value")
            else:
                self[flag] = value

    def number(
        self, flag: str, default: T, parse: Callable[[str], T], least: float, most: float = 2**63
    ) -> T:
        """A flag's value as a number from `least` to `most`, or the default."""
        try:
            value = parse(self[flag]) if flag in self else default
            if least <= value <= most:  # type: ignore[operator]
                return value
        except ValueError:
            pass
        bounds = f"from {least:g} " + ("up" if most == 2**63 else f"to {most:g}")
        raise UsageError(f"{flag} takes a number {bounds}, not {quoted(self[flag])}")


def parse_flags(words: Sequence[str]) -> Flags:
    """The flags of a whole command line. Those that conflict are refused."""
    flags = Flags(words, f"{_EVALUATION_VALUES} {_MODEL_VALUES}", f"{_EVALUATION_SWITCHES} {_MODEL_SWITCHES}")
    for first, second in (
        ("-I", "-F"),
        ("-T", "-split-percentage"),
        ("-t", "-l"),
        ("-p", "-classifications"),
    ):
        if first in flags and second in flags:
            raise UsageError(f"{first} and {second} cannot be given together")
    if "-t" not in flags and not ("-l" in flags and "-T" in flags):
        raise UsageError("give a training file with -t, or a model with -l and a test file with -T")
    if "-l" in flags and (words := model_words(flags)):
        raise UsageError(f"{words[0]} cannot change a model loaded with -l")
    return flags


def model_words(flags: Flags) -> list[str]:
    """The classifier's own flags, as WEKA echoes them."""
    own = f"{_MODEL_VALUES} {_MODEL_SWITCHES}".split()
    words = [word for flag, value in flags.items() if flag in own for word in (flag, value) if word]
    return [f'"{word}"' if " " in word else word for word in words]


def _class_and_words(specification: str, flag: str) -> tuple[str, list[str]]:
    """The short name of the Java class that a value starts with, and the words after it."""
    try:
        name, *words = shlex.split(specification)
    except ValueError:
        raise UsageError(f"{flag} takes a class name and its flags, with quotes closed") from None
    return name.rpartition(".")[2], words


def inputs_in_range(text: str, schema: Schema, flag: str) -> list[int]:
    """WEKA's ranges, such as first-3,5, as places among the inputs."""
    last = len(schema.columns)
    chosen: set[int] = set()
    for piece in text.split(","):
        match = re.fullmatch(r"(\d+|first|last)(?:-(\d+|first|last))?", piece.strip().lower())
        ends = (
            [int({"first": 1, "last": last}.get(end, end)) for end in match.groups(match[1])]
            if match
            else [0]
        )
        if min(ends) < 1:
            raise UsageError(f"{flag} takes a range such as first-3,5, not {quoted(text)}")
        chosen.update(range(min(*ends, last), min(max(ends), last) + 1))
    return [index for index, attribute in enumerate(schema.inputs) if attribute.position in chosen]


def model_options(flags: Flags, schema: Schema) -> ModelOptions:
    """The options that make ibk predict as IBk does under these flags."""
    search, words = _class_and_words(flags.get("-A", "LinearNNSearch"), "-A")
    if search not in _SEARCHES:
        raise UsageError(f"ibk weka lacks the search {quoted(search)}; it has {', '.join(_SEARCHES)}")
    valued, switches = _SEARCHES[search]
    function = Flags(words, f"-A {valued}", switches, f"ibk weka's {search}").get("-A", "EuclideanDistance")
    name, words = _class_and_words(function, "-A")
    metric = name.removesuffix("Distance").lower()
    if metric not in WEKA_DISTANCES:
        raise UsageError(
            f"ibk weka lacks the distance {quoted(name)}; it has Euclidean, Manhattan, Chebyshev and Minkowski"
        )
    distance = Flags(words, "-R -P" if metric == "minkowski" else "-R", "-D -V", f"ibk weka's {name}")
    selected = set(inputs_in_range(distance.get("-R", "first-last"), schema, "-R"))
    unused = [a.name for index, a in enumerate(schema.inputs) if (index in selected) == ("-V" in distance)]
    k = flags.number("-K", 1, int, 1)
    return ModelOptions(
        k="auto" if "-X" in flags else k,
        max_k=k if "-X" in flags else ModelOptions.max_k,
        mean_squared="-X" in flags and "-E" in flags,
        weighting="inverse" if "-I" in flags else "similarity" if "-F" in flags else "none",
        metric=metric,
        p=distance.number("-P", 2.0, float, 1),
        normalize="none" if "-D" in distance else "range",
        weights=tuple((name, 0.0) for name in unused),
        window=flags.number("-W", 0, int, 0) or None,
        weka=True,
    )


def listing_style(flags: Flags) -> ListingStyle | None:
    """How to list the predictions, or None if the flags ask for scores instead."""
    if "-p" in flags:
        return ListingStyle(attributes=flags["-p"], distribution="-distribution" in flags)
    if "-classifications" not in flags:
        return None
    kind, words = _class_and_words(flags["-classifications"], "-classifications")
    if kind not in ("PlainText", "CSV", "Null"):
        raise UsageError(f"ibk weka lacks the output {quoted(kind)}; it has PlainText, CSV and Null")
    given = Flags(
        words, "-p -decimals", "-distribution" + " -use-tab" * (kind == "CSV"), f"ibk weka's {kind}"
    )
    delimiter = "\t" if "-use-tab" in given else ","
    return ListingStyle(
        kind,
        given.get("-p", "0"),
        "-distribution" in given,
        given.number("-decimals", 3, int, 0, 20),
        delimiter,
    )
