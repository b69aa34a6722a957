"""Selection of the articles and words used in a fit."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from atlas_core.arrays import BoolArray
from atlas_core.corpus.corpus import Corpus, CountMatrix, WordCounts
from atlas_core.corpus.edit import format_missing_text_hint
from atlas_core.corpus.filter import CorpusFilter, select_articles
from atlas_core.corpus.stop_words import describe_unmatched_phrases
from atlas_core.corpus.text import count_words, filter_vocabulary
from atlas_core.errors import VoxiconError, emit_warning
from atlas_core.model.grid import create_brain_grid
from atlas_core.model.settings import BuildSettings, estimate_factor_count
from atlas_core.progress import Progress, ignore_progress

VOLUME_PER_FACTOR = 2000  # mm³; bounds the automatic K in a small mask


class BuildCache:
    """An in-memory cache of each build step's last result, keyed by that step's inputs.

    Notes
    -----
    Pass one instance as ``cache=`` to successive calls of `build_atlas`, which then repeat only the steps
    whose inputs changed. The results are the same as without a cache.
    """

    def __init__(self) -> None:
        self._entries: dict[str, tuple[object, Any]] = {}

    def get[Value](self, step: str, inputs: object, compute: Callable[[], Value]) -> Value:
        # A cancelled job may still use the cache, so each entry is read and written atomically.
        entry = self._entries.get(step)
        if entry is None or entry[0] != inputs:
            entry = None
            self._entries.pop(step, None)  # releases the old value before the new one is allocated
            self._entries[step] = entry = (inputs, compute())
        value: Value = entry[1]
        return value


@dataclass(frozen=True, eq=False)
class FitInputs:
    corpus: Corpus  # the articles that pass the filter and have both foci and text
    words: tuple[str, ...]
    matrix: CountMatrix  # X: the square root of each word's count in each of those articles

    @property
    def usable(self) -> BoolArray:
        """Whether each article has at least one word after stop-word removal."""
        usable: BoolArray = np.diff(self.matrix.indptr) > 0
        return usable

    def resolve_factor_count(self, settings: BuildSettings) -> int:
        """Return `settings.factors`, or the automatic K. Raise VoxiconError if K exceeds a dimension."""
        requested, voxel_count = settings.factors, create_brain_grid(settings.grid, settings.mask).size
        article_count, word_count = int(self.usable.sum()), len(self.words)
        if requested is None:
            return min(estimate_factor_count(article_count), word_count, get_max_factor_count(settings))
        for count, kind in (
            (article_count, "usable articles"),
            (word_count, "words"),
            (voxel_count, "voxels in the mask"),
        ):
            if requested > count:
                raise VoxiconError(
                    f"K is {requested}, but cannot exceed the number of {kind}, which is {count}."
                )
        return requested


def get_max_factor_count(settings: BuildSettings) -> int:
    return max(
        1, int(create_brain_grid(settings.grid, settings.mask).size * settings.grid**3 / VOLUME_PER_FACTOR)
    )


def prepare_fit_inputs(
    corpus: Corpus,
    settings: BuildSettings,
    progress: Progress = ignore_progress,
    cache: BuildCache | None = None,
) -> FitInputs:
    cache = cache or BuildCache()
    selected, counts = count_usable_words(corpus, settings, progress, cache)

    def remove_stop_words() -> FitInputs:
        if phrases := settings.stop_words.find_unmatched_phrases(counts.vocabulary):
            emit_warning(describe_unmatched_phrases(phrases))
        retained = filter_vocabulary(counts, settings.stop_words)
        if not retained.vocabulary:
            raise VoxiconError(
                f"No word is left in {corpus.name}: each one is a stop word, or occurs in only one of its "
                f"{len(selected.articles):,} usable articles."
            )
        return FitInputs(selected, retained.vocabulary, retained.counts.astype(np.float32).sqrt())

    return cache.get("words", (counts, settings.stop_words), remove_stop_words)


def count_usable_words(
    corpus: Corpus, settings: BuildSettings, progress: Progress, cache: BuildCache
) -> tuple[Corpus, WordCounts]:
    """Return the articles that pass the filter and have foci and text, and their counts of all words."""
    selected = cache.get(
        "articles",
        (corpus, settings.filter),
        lambda: _select_usable_articles(corpus, settings.filter, progress),
    )
    return selected, cache.get("counts", selected, lambda: count_words(selected, progress))


def _select_usable_articles(corpus: Corpus, corpus_filter: CorpusFilter, progress: Progress) -> Corpus:
    has_foci = corpus.foci_per_article > 0
    usable = has_foci & corpus.has_text
    if not usable.any():
        suggestion = f" {format_missing_text_hint(corpus)}"
        raise VoxiconError(
            f"{corpus.name} has no usable article: of {len(corpus.articles):,}, {has_foci.sum():,} have foci "
            f"and {corpus.has_text.sum():,} have text, but none has both."
            + (suggestion if has_foci.any() else "")
        )
    selection = select_articles(corpus, corpus_filter, progress)
    usable &= selection.articles
    if not usable.any():
        cause = f" No article has {', '.join(map(repr, selection.unmatched))}." if selection.unmatched else ""
        raise VoxiconError(f"The filter matches no usable article of {corpus.name}.{cause}")
    return corpus.select_articles(usable)
