"""Repeated factorization of an atlas's corpus, with articles left out or with their text shuffled."""

from __future__ import annotations  # a dataclass would otherwise resolve the lazy import

from dataclasses import dataclass

import numpy as np

from atlas_core.arrays import FloatArray
from atlas_core.corpus.corpus import CountMatrix
from atlas_core.memory import check_memory
from atlas_core.model.factors.factorize import factorize
from atlas_core.model.factors.labels import compute_factor_contributions
from atlas_core.model.grid import Grid, create_brain_grid
from atlas_core.model.inputs import FitInputs
from atlas_core.model.kernel import compute_focus_weights
from atlas_core.model.settings import BuildSettings
from atlas_core.model.volume_basis import VolumeBasis
from atlas_core.model.volumes import add_word_volumes, compute_article_volumes
from atlas_core.progress import Progress, scale_progress

MIN_VOXEL_COUNT, MIN_VOXELS_PER_FACTOR = 2900, 25
MAX_SPACING_SIGMAS = 1.5
MAX_WORD_COUNT = 1200  # rarer words contribute a negligible fraction of |Z|^2


@dataclass(frozen=True, eq=False)
class RefitData:
    """X and Y of the usable articles, on a grid no finer than a refit needs."""

    grid: Grid
    word_matrix: CountMatrix  # X: (articles, words)
    frequent_word_matrix: CountMatrix  # the columns of X that a refit uses
    volumes: FloatArray  # Y: (articles, voxels)
    article_weights: FloatArray  # the summed weight of each article's foci

    @property
    def article_count(self) -> int:
        return len(self.volumes)


def prepare_refit_data(
    inputs: FitInputs, settings: BuildSettings, factor_count: int, progress: Progress
) -> RefitData:
    corpus, word_matrix = inputs.corpus.select_articles(inputs.usable), inputs.matrix[inputs.usable]
    grid = select_refit_grid(settings, factor_count)
    check_memory(
        4 * len(corpus.articles) * grid.size + 200e6, "Resampling the articles", "Filter the corpus."
    )
    frequent_words = np.sort(np.argsort(-word_matrix.sum(axis=0), kind="stable")[:MAX_WORD_COUNT])
    return RefitData(
        grid=grid,
        word_matrix=word_matrix,
        frequent_word_matrix=word_matrix[:, frequent_words],
        volumes=compute_article_volumes(corpus, VolumeBasis.create_identity(grid, settings.sigma), progress),
        article_weights=np.bincount(corpus.focus_article, compute_focus_weights(corpus)),
    )


def select_refit_grid(settings: BuildSettings, factor_count: int) -> Grid:
    """Return the coarsest grid with enough voxels for `factor_count` and fine enough for sigma."""
    grid = create_brain_grid(settings.grid, settings.mask)
    voxel_count = max(MIN_VOXEL_COUNT, MIN_VOXELS_PER_FACTOR * factor_count)
    spacing = round(
        min(grid.spacing * (grid.size / voxel_count) ** (1 / 3), MAX_SPACING_SIGMAS * settings.sigma)
    )
    return create_brain_grid(float(spacing), settings.mask) if spacing > grid.spacing else grid


def refit_contributions(
    data: RefitData,
    word_matrix: CountMatrix,
    factor_count: int,
    seed: int,
    progress: Progress,
    step_scale: float = 1,
) -> FloatArray:
    """Factorize `word_matrix`' Y from a random start, and return the contributions (factors, voxels)."""
    product = np.zeros((word_matrix.shape[1], data.grid.size), np.float32)
    add_word_volumes(product, word_matrix, data.volumes, scale_progress(progress, 0, 0.3))
    if product.max() < 1e-15:  # no focus of these articles is near the mask
        return np.zeros((factor_count, data.grid.size), np.float32)
    fit, _ = factorize(
        product, factor_count, seed=seed, progress=scale_progress(progress, 0.3, 1), step_scale=step_scale
    )
    return compute_factor_contributions(fit.word_weights.T, fit.voxel_weights)
