"""Runs ibk beside its peers, checks that the answers agree, and prints a Markdown table."""

import argparse
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks import cleaning, distances, experiment, knn, learning, local, rbf
from benchmarks.race import Race, Setup, Unavailable

RACES = {
    name: race
    for module in (knn, learning, local, rbf, experiment, cleaning, distances)
    for name, race in module.RACES.items()
}


def _line(race: Race) -> str:
    ratio = race.theirs.seconds / race.ibk.seconds
    target = (
        "" if race.target is None else f"{race.target:g}" + ("" if ratio >= race.target else ", **short**")
    )
    ours, theirs = (
        f"{timing.seconds:.3g} s{f' (fresh {timing.fresh:.3g})' if timing.fresh else ''}, {timing.megabytes:,.0f} MB"
        for timing in (race.ibk, race.theirs)
    )
    verdict = f"{ratio:.3g}" + ("" if race.agrees else ", **answers differ**")
    return f"| {race.work} | {ours} | {race.peer} | {theirs} | {verdict} | {target} |"


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("races", nargs="*", metavar="RACE", help=f"by default all of: {', '.join(RACES)}")
    parser.add_argument(
        "--shape",
        action="append",
        default=[],
        metavar="ROWSxCOLUMNSxQUERIES",
        help="fit + predict on another shape",
    )
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--scale", type=float, default=1, help="multiplies the rows of generated data")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--data", type=Path, help="a folder with UCI's letter.arff, mushroom.arff and so on")
    parser.add_argument("--weka", type=Path, help="a folder with WEKA 3.9.7's jars")
    given = parser.parse_args()
    if unknown := set(given.races) - set(RACES):
        parser.error(f"there is no race {unknown.pop()!r}")
    races = {name: RACES[name] for name in given.races or ([] if given.shape else RACES)}
    for shape in given.shape:
        rows, columns, queries = map(int, shape.split("x"))
        peers = (
            knn.FEW_COLUMNS | ({"FAISS": knn.MANY_COLUMNS["FAISS"]} if columns > 5 else {})
            if columns <= 10
            else knn.MANY_COLUMNS
        )
        races[shape] = partial(knn.fit_predict, rows=rows, columns=columns, queries=queries, peers=peers)

    print("| Work | ibk | Peer | Its time | Ratio | Target |\n|---|---|---|---|---|---|")
    all_agree = True
    with tempfile.TemporaryDirectory() as scratch:
        setup = Setup(given.seed, given.scale, given.repeats, given.data, given.weka, Path(scratch))
        for name, run in races.items():
            try:
                for race in run(setup):
                    print(_line(race), flush=True)
                    all_agree &= race.agrees
            except Unavailable as reason:
                print(f"{name}: {reason}", file=sys.stderr)
    return 0 if all_agree else 1


if __name__ == "__main__":
    sys.exit(main())
