"""One line of the results: ibk against each of its peers on the same work."""

import re
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.measure import Timing, run_apart, whole_process


class Setup(NamedTuple):
    seed: int
    scale: float
    repeats: int
    data: Path | None  # a folder of UCI sets in ARFF
    weka: Path | None  # a folder of WEKA's jars
    scratch: Path

    def rows(self, usual: int) -> int:
        return round(usual * self.scale)

    def uci(self, name: str) -> Path:
        if self.data is None or not (self.data / f"{name}.arff").exists():
            raise Unavailable(f"needs {name}.arff in --data")
        return self.data / f"{name}.arff"

    def made(self, name: str, **shape: Any) -> Path:
        run_apart("shapes.write_table", file_name=self.scratch / name, seed=self.seed, **shape)
        return self.scratch / name

    def ibk(self, *words: Any, read: Callable[[str], Any] = float) -> Timing:
        return whole_process([Path(sys.executable).with_name("ibk"), *words], self.repeats, read)

    def java(self, *words: Any, read: Callable[[str], Any]) -> Timing:
        if self.weka is None:
            raise Unavailable("needs --weka")
        return whole_process([*java_command(self.weka), *words], self.repeats, read)


def java_command(jars: Path) -> list[str]:
    return ["java", "--add-opens", "java.base/java.lang=ALL-UNNAMED", "-cp", f"{jars}/*"]


class Unavailable(Exception):
    pass


class Race(NamedTuple):
    work: str
    ibk: Timing
    peer: str
    theirs: Timing
    target: float | None  # how many times faster ibk should be
    agrees: bool


Races = Callable[[Setup], Iterator[Race]]


def percentage(pattern: str) -> Callable[[str], float]:
    """Reads a share from a report."""
    return lambda text: float(re.findall(pattern + r".*?([\d.]+) *%", text)[-1]) / 100


def fastest(timings: Sequence[Timing]) -> Timing:
    return min(timings, key=lambda timing: timing.seconds)
