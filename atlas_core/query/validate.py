"""Cross-validation of the factor count K on held-out articles."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import asdict, astuple, dataclass, fields, replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from atlas_core.arrays import BoolArray, FloatArray
from atlas_core.corpus.corpus import Corpus
from atlas_core.corpus.filter import CorpusFilter
from atlas_core.corpus.text import count_in_vocabulary, reindex_to_vocabulary
from atlas_core.errors import VoxiconError
from atlas_core.io.table_output import save_table
from atlas_core.model.atlas import Atlas
from atlas_core.model.build import build_atlas
from atlas_core.model.factors.matching import compute_agreement, count_overlaps
from atlas_core.model.inputs import (
    BuildCache,
    FitInputs,
    get_max_factor_count,
    prepare_fit_inputs,
)
from atlas_core.model.settings import BuildSettings
from atlas_core.model.volume_basis import VolumeBasis
from atlas_core.model.volumes import compute_article_volumes
from atlas_core.parallel import limit_blas_threads, split_into_slices
from atlas_core.progress import Progress, ignore_progress, scale_progress, split_progress
from atlas_core.query.search import compute_factor_effects

DEFAULT_FACTOR_COUNTS = (5, 10, 20, 40)
CHANCE_LEVEL = 0.5  # of mix-and-match
FOLD_COUNT = 10
SPLIT_COUNT, SPLIT_T_QUANTILE = 5, 2.776  # the 97.5th percentile of t with SPLIT_COUNT - 1 degrees of freedom
MAX_HELD_OUT_COUNT = 5000  # articles; further folds barely reduce the standard error
MIN_ARTICLE_COUNT = 2 * FOLD_COUNT
BLOCK_SIZE = 10_000_000


@dataclass(frozen=True)
class Validation:
    factors: int
    mix_and_match: float
    standard_error: float  # of mix_and_match, over the held-out articles
    split_half: float  # the fraction of voxels with matching labels in fits of two halves; mean over splits
    held_out: int  # article count
    split_half_low: float  # the 95% confidence interval of split_half, over random splits
    split_half_high: float

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


@limit_blas_threads()
def validate(
    corpus: Corpus,
    factors: int | Iterable[int] | None = None,
    settings: BuildSettings | None = None,
    progress: Progress = ignore_progress,
) -> list[Validation]:
    """Score numbers of factors by held-out prediction and by split-half agreement.

    Parameters
    ----------
    corpus : Corpus
    factors : int or iterable of int, optional
        The values of K. The default is 5 to 40 and the automatic K, as far as the filter and mask allow.
    settings : BuildSettings, optional
        Its seed also selects the splits. Each fit uses one start, whatever `settings.restarts` is.
    progress : callable, optional
        Receives the stage name and the completed fraction.

    Returns
    -------
    list of Validation
        One per K, in order, with `factors`, `mix_and_match`, its `standard_error`, `held_out` (an article
        count), `split_half`, and its 95% interval from `split_half_low` to `split_half_high`.

    Raises
    ------
    VoxiconError
        If fewer than 20 articles are usable, or a K exceeds half of their number.
    """
    settings = settings or BuildSettings()
    inputs = prepare_fit_inputs(corpus, settings, scale_progress(progress, 0, 0.02))
    usable_corpus = inputs.corpus.select_articles(inputs.usable)
    article_count = len(usable_corpus.articles)
    factors = list_default_factor_counts(inputs, settings) if factors is None else factors
    factor_counts = list(dict.fromkeys(factors)) if isinstance(factors, Iterable) else [factors]
    sweep = [replace(settings, factors=count, restarts=1, filter=CorpusFilter()) for count in factor_counts]
    _check_corpus_size(corpus.name, article_count, factor_counts)

    rng = np.random.default_rng(settings.seed)
    folds = rng.permutation(article_count) % FOLD_COUNT
    fold_count = min(FOLD_COUNT, math.ceil(MAX_HELD_OUT_COUNT * FOLD_COUNT / article_count))
    steps = split_progress(scale_progress(progress, 0.02, 1), [2] * fold_count + [3] * SPLIT_COUNT)
    scores = np.hstack(
        [compute_held_out_scores(usable_corpus, folds == i, sweep, steps[i]) for i in range(fold_count)]
    )
    agreements = np.array(
        [compute_split_half_agreements(usable_corpus, sweep, rng, step) for step in steps[fold_count:]]
    )
    margins = SPLIT_T_QUANTILE * agreements.std(axis=0, ddof=1) / math.sqrt(SPLIT_COUNT)
    return [
        Validation(
            factors=int(count),
            mix_and_match=float(row.mean()),
            standard_error=float(row.std(ddof=1) / np.sqrt(len(row))),
            split_half=float(agreement),
            held_out=len(row),
            split_half_low=float(max(agreement - margin, 0)),
            split_half_high=float(min(agreement + margin, 1)),
        )
        for count, row, agreement, margin in zip(
            factor_counts, scores, agreements.mean(axis=0), margins, strict=True
        )
    ]


def list_default_factor_counts(inputs: FitInputs, settings: BuildSettings) -> list[int]:
    """Return the default values of K for the filtered articles and the mask, including the automatic K."""
    max_count = min(int(inputs.usable.sum()) // 4, len(inputs.words), get_max_factor_count(settings))
    automatic_count = inputs.resolve_factor_count(replace(settings, factors=None))
    return sorted({automatic_count, *(count for count in DEFAULT_FACTOR_COUNTS if count <= max_count)})


def select_factor_count(results: Sequence[Validation]) -> int:
    """Return the smallest K whose mix-and-match is within one standard error of the maximum."""
    best = max(results, key=lambda result: result.mix_and_match)
    min_score = best.mix_and_match - best.standard_error
    return min(result.factors for result in results if result.mix_and_match >= min_score)


def format_recommendation(results: Sequence[Validation]) -> str:
    """Return a sentence that recommends a K, or an empty string for a single result above chance."""
    if all(result.mix_and_match <= CHANCE_LEVEL + 2 * result.standard_error for result in results):
        return "No K predicts clearly better than chance, so these scores cannot choose one."
    if len(results) == 1:
        return ""
    factor_count = select_factor_count(results)
    return f"K = {factor_count} is the smallest that predicts within one standard error of the best."


def format_split_half_interval(result: Validation) -> str:
    return f"{result.split_half_low:.3f} to {result.split_half_high:.3f}"


def save_validations(results: Sequence[Validation], path: Path | str, *, overwrite: bool = False) -> None:
    header = [field.name for field in fields(Validation)]
    save_table(path, header, map(astuple, results), overwrite=overwrite)


def compute_held_out_scores(
    corpus: Corpus, held_out: BoolArray, sweep: Sequence[BuildSettings], progress: Progress = ignore_progress
) -> FloatArray:
    """Return mix-and-match scores of shape (len(sweep), held-out articles).

    Each atlas, including its vocabulary and phrases, is fitted on the training articles only.
    """
    atlases = _fit_sweep(corpus.select_articles(~held_out), sweep, scale_progress(progress, 0, 0.9))
    return score_atlases(atlases, corpus.select_articles(held_out), scale_progress(progress, 0.9, 1))


def score_atlases(
    atlases: Sequence[Atlas], test_corpus: Corpus, progress: Progress = ignore_progress
) -> FloatArray:
    """Return mix-and-match (atlases, articles). All use the grid, words and sigma of the first atlas."""
    counts = _count_words(test_corpus, atlases[0].words)
    overlaps = _compute_overlaps(test_corpus, atlases, progress)
    pairs = zip(atlases, overlaps, strict=True)
    return np.array(
        [_compute_mix_and_match(compute_factor_effects(atlas, counts), overlap) for atlas, overlap in pairs]
    )


def compute_split_half_agreements(
    corpus: Corpus,
    sweep: Sequence[BuildSettings],
    rng: np.random.Generator,
    progress: Progress = ignore_progress,
) -> list[float]:
    """Return, for each of `sweep`, the label agreement between the atlases of one random pair of halves."""
    is_first_half = rng.permutation(len(corpus.articles)) < len(corpus.articles) // 2
    first_atlases = _fit_sweep(corpus.select_articles(is_first_half), sweep, scale_progress(progress, 0, 0.5))
    seconds = _fit_sweep(corpus.select_articles(~is_first_half), sweep, scale_progress(progress, 0.5, 1))
    pairs = zip(first_atlases, seconds, strict=True)
    return [compute_agreement(count_overlaps(first.labels, second.labels)) for first, second in pairs]


def _check_corpus_size(name: str, article_count: int, factor_counts: list[int]) -> None:
    if not factor_counts:
        raise VoxiconError("factors must contain at least one K.")
    if article_count < MIN_ARTICLE_COUNT:
        raise VoxiconError(
            f"{name} has {article_count} usable articles; validation needs {MIN_ARTICLE_COUNT}."
        )
    if max(factor_counts) > article_count // 2:
        raise VoxiconError(
            f"K is {max(factor_counts)}, but cannot exceed {article_count // 2}: "
            f"validation fits halves of {name}, which has {article_count:,} usable articles."
        )


def _fit_sweep(subset: Corpus, sweep: Sequence[BuildSettings], progress: Progress) -> list[Atlas]:
    cache = BuildCache()  # X, Y and Z are the same for every K
    subset = replace(subset, name=f"a part of {subset.name}")
    steps = split_progress(progress, [10 + (settings.factors or 0) for settings in sweep])

    def fit_atlas(settings: BuildSettings, step: Progress) -> Atlas:
        stage = f"Fitting K = {settings.factors} to {len(subset.articles):,} articles"
        return build_atlas(
            subset, settings, lambda _, fraction: step(stage, fraction), cache=cache, term_model=False
        )

    return list(map(fit_atlas, sweep, steps, strict=False))


def _count_words(corpus: Corpus, vocabulary: Sequence[str]) -> csr_array:
    """Count `vocabulary` in each abstract as Search does, or use the corpus's stored word counts."""
    texts = [article.abstract for article in corpus.articles]
    if (stored_counts := corpus.word_counts) is None:
        return count_in_vocabulary(texts, vocabulary)
    texts = [
        "" if terms else text for text, terms in zip(texts, np.diff(stored_counts.counts.indptr), strict=True)
    ]
    reindexed_counts = reindex_to_vocabulary(stored_counts.counts, stored_counts.vocabulary, vocabulary)
    return reindexed_counts + count_in_vocabulary(texts, vocabulary)


def _compute_overlaps(corpus: Corpus, atlases: Sequence[Atlas], progress: Progress) -> list[FloatArray]:
    """For each atlas, return H times each article's row of Y, centred and normalized to unit length.

    A predicted map is a linear combination of rows of H, so these give its correlations up to its norm.
    """
    basis, article_count = (
        VolumeBasis.create_identity(atlases[0].grid, atlases[0].settings.sigma),
        len(corpus.articles),
    )
    overlaps: list[FloatArray] = [np.empty((atlas.factors, article_count)) for atlas in atlases]
    for block in split_into_slices(article_count, max(1, BLOCK_SIZE // basis.column_count)):
        progress("Scoring held-out articles", block.start / article_count)
        selected = np.zeros(article_count, bool)
        selected[block] = True
        rows = compute_article_volumes(corpus.select_articles(selected), basis).astype(float)
        rows -= rows.mean(axis=1, keepdims=True)
        rows /= np.linalg.norm(rows, axis=1, keepdims=True).clip(1e-100)
        for atlas, overlap in zip(atlases, overlaps, strict=True):
            overlap[:, block] = (atlas.voxel_weights * atlas.reached) @ rows.T
    return overlaps


def _compute_mix_and_match(effects: FloatArray, overlaps: FloatArray) -> FloatArray:
    """For each article, return the fraction of other articles that match its predicted map less well."""
    article_count = len(effects)
    scores = np.empty(article_count)
    for block in split_into_slices(article_count, max(1, BLOCK_SIZE // article_count)):
        similarities = effects[block] @ overlaps
        matched_similarities = similarities.diagonal(block.start)[:, None]
        scores[block] = CHANCE_LEVEL + np.sign(matched_similarities - similarities).sum(axis=1) / (
            2 * (article_count - 1)
        )  # ties count half
    return scores
