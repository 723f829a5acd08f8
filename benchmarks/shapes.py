"""Seeded data of a given shape."""

import gzip
from pathlib import Path

import numpy as np

FASHION = Path("/usr/share/datasets/fashion-mnist")  # Debian's dataset-fashion-mnist


def points(seed: int, rows: int, columns: int, queries: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Training rows, their classes and queries. Uniform points have no structure for a search to exploit."""
    rng = np.random.default_rng(seed)
    values = rng.random((rows + queries, columns), np.float32)
    classes = (values[:rows] @ rng.normal(size=(columns, 5)) + rng.normal(size=(rows, 5)) / 4).argmax(axis=1)
    return values[:rows], np.unique(classes, return_inverse=True)[1], values[rows:]


def fashion(queries: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    def read(name: str, offset: int) -> np.ndarray:
        return np.frombuffer(
            gzip.decompress((FASHION / f"{name}-ubyte.gz").read_bytes()), np.uint8, offset=offset
        )

    train, test = (read(f"{part}-images-idx3", 16).reshape(-1, 784) for part in ("train", "t10k"))
    return train, read("train-labels-idx1", 8).astype(int), test[:queries]


def write_table(
    file_name: str, seed: int, rows: int, numeric: int, nominal: int = 0, labels: int = 5, missing: float = 0
) -> None:
    """A CSV or ARFF file, by the suffix, whose class depends on some of its columns."""
    import pandas as pd

    rng = np.random.default_rng(seed)
    numbers, codes = rng.normal(size=(rows, numeric)).round(5), rng.integers(0, labels, (rows, nominal))
    signal = numbers[:, :3].sum(axis=1) + (codes[:, :2] % 2).sum(axis=1) + rng.normal(size=rows) / 2
    names = [f"v{code}" for code in range(labels)]
    frame = pd.DataFrame(
        {f"x{index}": column for index, column in enumerate(numbers.T)}
        | {f"n{index}": pd.Categorical.from_codes(column, names) for index, column in enumerate(codes.T)}
    )
    frame = frame.mask(rng.random(frame.shape) < missing)
    frame["class"] = pd.cut(signal, [-np.inf, 0, 1.5, np.inf], labels=["low", "mid", "high"])
    path = Path(file_name)
    with path.open("w") as file:
        if path.suffix == ".arff":
            kinds = ["numeric"] * numeric + [f"{{{','.join(names)}}}"] * nominal + ["{low,mid,high}"]
            file.write("@relation made\n")
            file.writelines(f"@attribute {name} {kind}\n" for name, kind in zip(frame, kinds, strict=True))
            file.write("@data\n")
        frame.to_csv(file, index=False, header=path.suffix == ".csv", na_rep="?")
