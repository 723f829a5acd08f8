"""Cutting text into words, in any script, and counting them."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import chain, count
from operator import add
from typing import NamedTuple

import numpy as np

from ibk.core.vectors import Vectors
from ibk.runtime.blocks import slices
from ibk.runtime.progress import tracked

# The scripts that put no space between words: Thai, Lao, Myanmar, Khmer, Japanese kana, and Chinese characters.
_UNSPACED = re.compile(
    "([\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u3007\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff"
    "\U00020000-\U0003ffff]+)"
)
_TEXTS_AT_A_TIME = 2000


class _Separators(dict[int, str]):
    """A table for `str.translate` that leaves only words and spaces. It fills itself as characters are met.

    Unlike the \\w of regular expressions, it keeps combining marks, which are the vowels of Indic scripts.
    """

    def __missing__(self, point: int) -> str:
        character = chr(point)
        category = unicodedata.category(character)
        if category == "So":  # each emoji is a word
            self[point] = f" {character} "
        elif category == "Cf" or 0xFE00 <= point <= 0xFE0F:
            # These are invisible, and only a zero-width space separates words.
            self[point] = " " * (point == 0x200B)
        else:
            self[point] = character if category[0] in "LNM" else " "
        return self[point]


_SEPARATORS = _Separators()
_ASCII_SEPARATORS = bytes(point if chr(point).isalnum() else 32 for point in range(256)).lower()


def words(text: str) -> list[str]:
    """The runs of letters and digits, without regard to case or Unicode form.

    Where a script has no spaces, each character and each pair of neighbouring characters is a word.
    """
    if text.isascii():  # the same, several times faster
        return text.encode().translate(_ASCII_SEPARATORS).decode().split()
    found: list[str] = []
    plain = unicodedata.normalize("NFKC", text).casefold().translate(_SEPARATORS)
    for place, run in enumerate(_UNSPACED.split(plain)):
        found += [*run, *map(add, run, run[1:])] if place % 2 else run.split()
    return found


def word_count(text: str) -> float:
    """About how many words a reader would find, with two characters to a word where there are no spaces."""
    unspaced = 0 if text.isascii() else sum(map(len, _UNSPACED.findall(text)))
    return sum(any(map(str.isalpha, word)) for word in _UNSPACED.sub(" ", text).split()) + unspaced / 2


class WordCounts(NamedTuple):
    """How often each word occurs in each of some texts."""

    # Alphabetical, so that sums over words round alike in any order of rows.
    vocabulary: dict[str, int]
    counts: Vectors


class Documents(tuple[str, ...]):
    """Texts that keep their word counts once asked, so that the folds of a cross-validation count only once."""

    @cached_property
    def word_counts(self) -> WordCounts:
        return _count_words(self)


def word_counts(texts: Sequence[str]) -> WordCounts:
    """The vocabulary of the texts, and a sparse vector of counts for each."""
    return texts.word_counts if isinstance(texts, Documents) else _count_words(texts)


def _count_words(texts: Sequence[str]) -> WordCounts:
    met: dict[str, int] = defaultdict(count().__next__)
    blocks, numbered = list(slices(len(texts), _TEXTS_AT_A_TIME)) or [slice(0)], []
    for block in tracked(blocks, "Counting words", len(blocks)):
        found = list(map(words, texts[block]))
        numbers = np.fromiter(map(met.__getitem__, chain.from_iterable(found)), np.int32)
        numbered.append(Vectors.of_lengths(np.fromiter(map(len, found), np.intp), np.empty(0), numbers))
    vocabulary = dict(zip(sorted(met), count()))
    places, parts = np.fromiter(map(vocabulary.__getitem__, met), np.intp), []
    while numbered:
        part = numbered.pop(0)
        keys, counts = np.unique((part.owners() << 32) | places.take(part.components()), return_counts=True)
        parts.append(Vectors.of_entries(keys >> 32, keys & 0xFFFFFFFF, counts.astype(np.float32), len(part)))
    return WordCounts(vocabulary, Vectors.join(parts))
