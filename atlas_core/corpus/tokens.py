"""Texts encoded as one array of term indices, for vectorized phrase matching."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count

import numpy as np

from atlas_core.arrays import IntArray
from atlas_core.corpus.terms import BREAK, split_words, strip_plurals
from atlas_core.progress import Progress, ignore_progress, scale_progress

_PROGRESS_INTERVAL = 100


@dataclass(frozen=True, eq=False)
class Tokens:
    terms: list[str]
    term: IntArray  # for each token, its index into `terms`; every text ends with a BREAK
    text: IntArray  # for each token, the index of its text

    @cached_property
    def keys(self) -> list[str]:
        return strip_plurals(self.terms)

    @cached_property
    def key_index(self) -> dict[str, int]:
        return {key: term_index for term_index, key in enumerate(self.keys)}

    @cached_property
    def key(self) -> IntArray:
        """For each token, an index that is equal for a singular and its plural."""
        return np.array([self.key_index[key] for key in self.keys], dtype=np.int32)[self.term]

    @cached_property
    def _positions_by_key(self) -> tuple[IntArray, IntArray]:
        # Sorting packed pairs is several times faster than a stable argsort.
        pairs = np.sort(self.key.astype(np.int64) << 32 | np.arange(len(self.key)))
        return pairs & 0xFFFFFFFF, np.searchsorted(pairs, np.arange(len(self.terms) + 1) << 32)

    def find_phrase(self, phrase_key: str) -> IntArray:
        """Return the token indices at which `phrase_key` starts."""
        words = phrase_key.split()
        if not words or not all(word in self.key_index for word in words):
            return np.empty(0, dtype=np.intp)
        first, *rest = (self.key_index[word] for word in words)
        order, bounds = self._positions_by_key
        starts = order[bounds[first] : bounds[first + 1]]
        for offset, term_index in enumerate(rest, 1):
            starts = starts[self.key[starts + offset] == term_index]
        return starts


def tokenize_texts(texts: Sequence[str], progress: Progress = ignore_progress) -> Tokens:
    """Split `texts` at white space, so that `split_words` sees each distinct chunk only once."""
    chunks, chunk_indices, chunk_counts = _encode_items(
        texts, lambda text: [*text.split(), BREAK], scale_progress(progress, 0, 0.7)
    )
    terms, term_indices, term_counts = _encode_items(chunks, split_words, scale_progress(progress, 0.7, 1))
    lengths = term_counts[chunk_indices]
    offsets = (np.cumsum(term_counts) - term_counts)[chunk_indices] - (np.cumsum(lengths) - lengths)
    positions = np.repeat(offsets, lengths) + np.arange(lengths.sum())
    text_indices = np.repeat(np.arange(len(texts), dtype=np.int32), chunk_counts)
    return Tokens(terms, term_indices[positions], np.repeat(text_indices, lengths))


def _encode_items(
    texts: Sequence[str], split: Callable[[str], list[str]], progress: Progress
) -> tuple[list[str], IntArray, IntArray]:
    """Return the distinct items of `texts`, the index of every item, and each text's number of items."""
    item_indices: defaultdict[str, int] = defaultdict(count().__next__)
    indices, counts = array("i"), array("i")
    for index, text in enumerate(texts):
        if index % _PROGRESS_INTERVAL == 0:
            progress("Reading words", index / len(texts))
        items = split(text)
        indices.fromlist(list(map(item_indices.__getitem__, items)))
        counts.append(len(items))
    return list(item_indices), np.asarray(indices), np.asarray(counts)


def join_phrases(tokens: Tokens, phrases: Iterable[str], progress: Progress = ignore_progress) -> Tokens:
    """Merge each occurrence of a phrase into one token, using leftmost-longest matching."""
    length = np.zeros(len(tokens.term), dtype=np.int8)
    keys = sorted({key for key in strip_plurals(phrases) if " " in key}, key=lambda key: key.count(" "))
    for index, key in enumerate(keys):
        if index % _PROGRESS_INTERVAL == 0:
            progress("Finding phrases", index / len(keys))
        length[tokens.find_phrase(key)] = key.count(" ") + 1

    term_indices = {term: term_index for term_index, term in enumerate(tokens.terms)}
    term = tokens.term.copy()
    retained = np.ones(len(term), dtype=bool)
    end = 0
    for start in np.flatnonzero(length).tolist():
        if start >= end:
            end = start + int(length[start])
            phrase = " ".join([tokens.terms[term_index] for term_index in term[start:end].tolist()])
            term[start] = term_indices.setdefault(phrase, len(term_indices))
            retained[start + 1 : end] = False
    return Tokens(list(term_indices), term[retained], tokens.text[retained])


def is_word(term: str) -> bool:
    """Return False for punctuation, single letters and terms that start with a digit ("3t", "20")."""
    return len(term) > 1 and term[0].isalpha()
