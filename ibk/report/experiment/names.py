"""Names of data sets and settings, short enough for a table."""

import os
from collections.abc import Sequence

from ibk.options import ModelOptions


def data_names(paths: Sequence[str]) -> list[str]:
    """Without folders and suffixes, unless those tell them apart."""
    stems = [os.path.splitext(os.path.basename(path))[0] for path in paths]
    return stems if len(set(stems)) == len(stems) else list(paths)


def setting_names(names: Sequence[str], options: Sequence[str]) -> list[str]:
    """'k=3 inverse manhattan': a word stands alone where it can be the value of only one of the options."""
    specs = ModelOptions.specs()
    words = [word for name in options for word in specs[name].kind.choices]
    plain = {
        f"{name}={word}": word
        for name in options
        for word in specs[name].kind.choices
        if words.count(word) == 1
    }
    plain = {pair: word for pair, word in plain.items() if word not in ("none", "auto", "all")}
    plain |= {"weighting=none": "unweighted", "normalize=none": "unscaled"}
    return [" ".join(plain.get(word, word) for word in name.split(" ")) for name in names]
