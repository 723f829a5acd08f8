"""How the time and memory of whole commands grow with ten times the rows.

`python -m benchmarks.scaling [ROWS]` runs each once, on tables of 8 numbers and 4 labels with 5% gaps.
"""

import sys
import tempfile
from pathlib import Path

from benchmarks.race import Setup

# DATA is the table, and OUT a file to write, less its suffix. `predict` uses the model that was saved last.
COMMANDS = (
    "crossval DATA -k 3",
    "crossval DATA -k auto",
    "crossval DATA -k 3 --gaps expected",
    "crossval DATA -k 3 --metric minkowski -p 3",
    "crossval DATA -k 3 --calibrate --confidence 0.9",
    "crossval DATA --model lwr",
    "classify DATA -k all --weighting inverse",
    "train DATA --learn-weights relief -o OUT.ibk",
    "train DATA --keep ib3 -o OUT.ibk",
    "train DATA --keep drop3 -o OUT.ibk",
    "train DATA --model nnge -o OUT.ibk",
    "train DATA --model rbf -o OUT.ibk",
    "train DATA --model auto -o OUT.ibk",
    "predict OUT.ibk DATA",
    "neighbours DATA --all -o OUT.csv",
    "impute DATA -o OUT.csv",
    "audit DATA",
    "cases evaluate DATA",
)


def main(rows: int) -> None:
    print(f"| `ibk` | {rows:,} rows | {10 * rows:,} rows | Grows by | Peak memory |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        setup = Setup(seed=1, scale=1, repeats=0, data=None, weka=None, scratch=Path(scratch))
        tables = [
            setup.made(f"{size}.csv", rows=size, numeric=8, nominal=4, missing=0.05)
            for size in (rows, 10 * rows)
        ]
        for command in COMMANDS:
            small, large = (setup.ibk(*_words(command, table), read=str) for table in tables)
            figures = f"{small.seconds:.2g} s | {large.seconds:.2g} s | {large.seconds / small.seconds:.0f}"
            print(f"| `{command}` | {figures} | {large.megabytes:,.0f} MB |", flush=True)


def _words(command: str, table: Path) -> list[str]:
    return [
        str(table) if word == "DATA" else word.replace("OUT", f"{table.with_suffix('')}-out")
        for word in command.split()
    ]


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 20_000)
