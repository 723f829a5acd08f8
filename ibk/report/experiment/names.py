"""Data sets, settings and folds in few words, for tables and plots."""

import os
from collections.abc import Mapping, Sequence

from ibk.experiment.grid import Setting, value_text, value_texts
from ibk.options import FoldOptions, ModelOptions

_OWN_WORDS = {("weighting", "none"): "unweighted", ("normalize", "none"): "unscaled"}


def data_names(paths: Sequence[str]) -> list[str]:
    """Without folders and suffixes, unless those tell them apart."""
    stems = [os.path.splitext(os.path.basename(path).removesuffix(".gz"))[0] for path in paths]
    return stems if len(set(stems)) == len(stems) else list(paths)


def setting_names(settings: Sequence[Setting]) -> list[str]:
    """Such as 'k=3 inverse manhattan'."""
    return [f"{each.title} {_words(each.values)}".strip() or each.name for each in settings]


def shared_values(every: Sequence[ModelOptions], with_k: bool = False) -> list[str]:
    """The options that all have in common, other than defaults, as a part of a title if there are any."""
    names = [name for name in ModelOptions.specs() if name in every[0].changed() or (with_k and name == "k")]
    values = {
        name: text
        for name, text in value_texts(every[0], names).items()
        if all(value_text(options, name) == text for options in every)
    }
    return [_words(values)] if values else []


def folds_phrase(sampling: FoldOptions) -> str:
    if sampling.loo:
        return "leave-one-group-out" if sampling.group else "leave-one-out"
    times = f"{sampling.repeats} × " if sampling.repeats > 1 else ""
    grouped = " by group" if sampling.group else ""
    return f"{times}{sampling.folds}-fold cross-validation{grouped}, seed {sampling.seed}"


def _words(values: Mapping[str, str]) -> str:
    return " ".join(_word(name, text) for name, text in values.items())


def _word(name: str, text: str) -> str:
    """A value stands alone if it can be that of only one option."""
    owners = [spec.name for spec in ModelOptions.specs().values() if text in spec.kind.choices]
    return text if owners == [name] else _OWN_WORDS.get((name, text), f"{name}={text}")
