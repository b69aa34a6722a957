"""Adds the name test and the resampling stability to a fitted atlas."""

from dataclasses import replace

import numpy as np

from atlas_core.arrays import BoolArray, FloatArray
from atlas_core.corpus.text import reindex_to_vocabulary
from atlas_core.errors import VoxiconError
from atlas_core.model.atlas import Atlas
from atlas_core.model.factors.labels import assign_labels, compute_factor_contributions
from atlas_core.model.factors.matching import align_labels
from atlas_core.model.grid import Grid
from atlas_core.model.inputs import BuildCache, FitInputs, prepare_fit_inputs
from atlas_core.model.name_test import compute_word_p
from atlas_core.model.refits import RefitData, prepare_refit_data, refit_contributions
from atlas_core.model.separable import interpolate_volumes
from atlas_core.parallel import limit_blas_threads, map_long_tasks
from atlas_core.progress import Progress, ignore_progress, scale_progress

RELIABILITY_FIELDS = ("word_p", "voxel_stability", "split_count")
SPLIT_COUNT = 5


@limit_blas_threads()
def add_reliability(
    atlas: Atlas, progress: Progress = ignore_progress, cache: BuildCache | None = None
) -> Atlas:
    """Test the factor names of an atlas, and measure its stability under resampled articles.

    `build_atlas` does this by default. Use it for an atlas built with ``term_model=False``, or read from a
    format 1 file.

    Parameters
    ----------
    atlas : Atlas
        An atlas that includes its corpus.
    progress : callable, optional
        Receives the stage name and the completed fraction.
    cache : BuildCache, optional
        The cache of the build, which saves counting the words again.

    Returns
    -------
    Atlas
        The same factors, with `name_p`, tested names and `voxel_stability`. The result depends only on the
        corpus and the settings.

    Raises
    ------
    VoxiconError
        If the atlas has no corpus.
    """
    if atlas.corpus is None:
        raise VoxiconError("The atlas does not include its corpus, so its articles cannot be resampled.")
    settings = atlas.settings
    inputs = prepare_fit_inputs(atlas.corpus, settings, scale_progress(progress, 0, 0.02), cache)
    if inputs.words != atlas.words:  # the atlas was saved by another version
        matrix = reindex_to_vocabulary(inputs.matrix, inputs.words, atlas.words)
        inputs = FitInputs(inputs.corpus, atlas.words, matrix)
    data = prepare_refit_data(inputs, settings, atlas.factors, scale_progress(progress, 0.02, 0.1))
    name_rng, split_rng = np.random.default_rng([settings.seed, 1]).spawn(2)
    contributions = compute_factor_contributions(atlas.word_weights, atlas.voxel_weights)
    contributions = _resample_maps(contributions, atlas.grid, data.grid)
    word_p = compute_word_p(
        data, contributions, atlas.lexicon.group, name_rng, scale_progress(progress, 0.1, 0.55)
    )
    stability = _measure_stability(atlas, data, split_rng, scale_progress(progress, 0.55, 1))
    return replace(atlas, word_p=word_p, voxel_stability=stability, split_count=SPLIT_COUNT)


def _measure_stability(
    atlas: Atlas, data: RefitData, rng: np.random.Generator, progress: Progress
) -> FloatArray:
    """Return, per voxel, the fraction of splits in which the fits of both halves reproduce its label."""

    def compare_half(draw: tuple[BoolArray, int], task_progress: Progress) -> BoolArray:
        is_included, seed = draw
        word_matrix = data.frequent_word_matrix.multiply(is_included[:, None]).tocsr()
        word_matrix.eliminate_zeros()
        contributions = refit_contributions(data, word_matrix, atlas.factors, seed, task_progress)
        labels = assign_labels(_resample_maps(contributions, data.grid, atlas.grid))
        is_reproduced: BoolArray = (align_labels(labels, atlas.labels) == atlas.labels) & (atlas.labels > 0)
        return is_reproduced

    draws = []
    for _ in range(SPLIT_COUNT):
        is_first_half = rng.permutation(data.article_count) < data.article_count // 2
        draws += [(half, int(rng.integers(2**31))) for half in (is_first_half, ~is_first_half)]
    halves = map_long_tasks(compare_half, draws, progress, "Resampling the articles")
    agreement = np.reshape(halves, (SPLIT_COUNT, 2, -1)).all(axis=1)
    return np.asarray(agreement.mean(axis=0), np.float32)


def _resample_maps(maps: FloatArray, source: Grid, target: Grid) -> FloatArray:
    return maps if source.spacing == target.spacing else interpolate_volumes(maps, source, target)
