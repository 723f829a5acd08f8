"""Data sets and settings in few words, for tables and plots."""

import os
from collections.abc import Sequence

from ibk.experiments.grid import in_words, option_text, option_texts
from ibk.options import ModelOptions


def data_names(paths: Sequence[str]) -> list[str]:
    """The names of the files without folders and suffixes, unless those tell them apart."""
    stems = [os.path.splitext(os.path.basename(path).removesuffix(".gz"))[0] for path in paths]
    return stems if len(set(stems)) == len(stems) else list(paths)


def shared_values(every: Sequence[ModelOptions], with_k: bool = False) -> list[str]:
    """The options that all have in common, other than defaults, as a part of a title if there are any."""
    names = [name for name in ModelOptions.specs() if name in every[0].changed() or (with_k and name == "k")]
    values = {
        name: text
        for name, text in option_texts(every[0], names).items()
        if all(option_text(options, name) == text for options in every)
    }
    return [in_words(values)] if values else []
