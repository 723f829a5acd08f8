"""Names for settings that are drawn together."""

from collections.abc import Sequence

from ibk.options import ModelOptions
from ibk.report.describe import model_phrase


def shared_and_own(settings: Sequence[ModelOptions], with_k: bool = True) -> tuple[list[str], list[str]]:
    """What is true of them all, as a part of a title if there is any; and what tells each from the rest."""
    phrases = [
        [phrase for phrase in model_phrase(options).split(", ") if with_k or not phrase.startswith("k = ")]
        for options in settings
    ]
    shared = [phrase for phrase in phrases[0] if all(phrase in others for others in phrases)]
    own = [", ".join(phrase for phrase in each if phrase not in shared) for each in phrases]
    if len(set(own)) < len(own):  # as when they differ only in the values of --weights
        own = [" ".join(options.arguments()) for options in settings]
    return [", ".join(shared)] * bool(shared), [name or "default" * (len(own) > 1) for name in own]
