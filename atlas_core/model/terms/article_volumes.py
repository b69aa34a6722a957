"""Y, each article's smoothed foci, as sparse spline coefficients; and its moments over articles."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np
lazy from scipy import sparse

from atlas_core.arrays import FloatArray
from atlas_core.brain_mask import load_brain_mask
from atlas_core.corpus.corpus import Corpus
from atlas_core.model.grid import Grid, create_bounding_grid
from atlas_core.model.terms.calibration import divide_or_zero
from atlas_core.model.terms.lattice import SplineLattice
from atlas_core.parallel import map_parallel, split_into_slices
from atlas_core.progress import Progress, ignore_progress

GRID_SPACING_MM = 4.0
KNOT_SPACING_MM = 8.0
SATURATION = 0.3  # the scale of tanh; one focus on a knot contributes 0.42
FOCUS_COUNT_EXPONENT = -0.25
ARTICLES_PER_TASK = 512
ARTICLES_PER_BLOCK = 32  # the voxel values of a block stay in the processor's cache
ENTRIES_PER_BLOCK = 100_000  # and so do these, as float64
MIN_VOXEL_SUM = 0.002  # of Y over articles: about one focus at three sigmas. Other voxels are not tested.
CONSTANT_TOLERANCE = 1e-5  # a variance below this fraction of the mean square is rounding error


class Moments(NamedTuple):
    means: FloatArray
    deviations: FloatArray
    skewness: FloatArray


@cache
def create_brain_lattice() -> SplineLattice:
    box = create_bounding_grid(GRID_SPACING_MM, whole_brain=True)
    inside = load_brain_mask().sample_points(box.centres).reshape(box.inside.shape)
    return SplineLattice(Grid(GRID_SPACING_MM, box.first, inside), KNOT_SPACING_MM)


def compute_article_coefficients(
    corpus: Corpus, lattice: SplineLattice, progress: Progress = ignore_progress
) -> sparse.csr_array:
    """Return Y (articles, knots). Saturation keeps repeated reports of one location from counting twice."""

    def compute_block(articles: slice) -> sparse.csr_array:
        starts = corpus.focus_starts[articles.start : articles.stop + 1]
        knots, weights = lattice.compute_stencils(corpus.foci[starts[0] : starts[-1]])
        row_starts = ((starts - starts[0]) * knots.shape[1]).astype(np.int32)
        entries = sparse.csr_array(
            (weights.ravel(), knots.ravel(), row_starts), (len(starts) - 1, lattice.knots.size)
        )
        # The product sums duplicate entries without sorting them.
        block = sparse.eye_array(len(starts) - 1, dtype=np.float32, format="csr") @ entries
        article_weights = np.diff(starts).clip(1).astype(np.float32) ** np.float32(FOCUS_COUNT_EXPONENT)
        block.data = np.tanh(block.data / SATURATION) * np.repeat(article_weights, np.diff(block.indptr))
        return block

    blocks = split_into_slices(len(corpus.articles), ARTICLES_PER_TASK)
    return sparse.vstack(map_parallel(compute_block, blocks, progress, "Smoothing foci"), "csr")


def compute_voxel_moments(
    coefficients: sparse.csr_array, lattice: SplineLattice, progress: Progress
) -> Moments:
    """Return the moments of Y over articles at each voxel."""

    def sum_powers(articles: slice) -> FloatArray:
        rows = coefficients[articles]
        sums = np.zeros((2, lattice.grid.size))
        for block in split_into_slices(rows.shape[0], ARTICLES_PER_BLOCK):
            values = lattice.evaluate_at_voxels(rows[block].toarray(order="F").T)
            squares = np.square(values)
            ones = np.ones(values.shape[1], np.float32)
            sums[0] += squares @ ones
            sums[1] += np.multiply(squares, values, out=squares) @ ones
        return sums

    count = coefficients.shape[0]
    means = lattice.evaluate_at_voxels(sum_columns(coefficients) / count)
    tasks = split_into_slices(count, ARTICLES_PER_TASK)
    squares, cubes = np.sum(map_parallel(sum_powers, tasks, progress, "Measuring voxels"), axis=0) / count
    has_coverage = count * means >= MIN_VOXEL_SUM
    return convert_raw_moments(means, squares * has_coverage, cubes)


def compute_column_moments(matrix: sparse.csr_array) -> Moments:
    return convert_raw_moments(*(sum_columns(matrix, power) / matrix.shape[0] for power in (1, 2, 3)))


def sum_columns(matrix: sparse.csr_array, power: int = 1) -> FloatArray:
    """Return the column sums of the elementwise `power` of `matrix`, accumulated in float64."""
    sums = np.zeros(matrix.shape[1])
    for block in split_into_slices(matrix.nnz, ENTRIES_PER_BLOCK):
        sums += np.bincount(matrix.indices[block], math.prod([matrix.data[block]] * power), len(sums))
    return sums


def convert_raw_moments(means: FloatArray, squares: FloatArray, cubes: FloatArray) -> Moments:
    variances = squares - means**2
    deviations = np.sqrt(np.where(variances > CONSTANT_TOLERANCE * squares, variances, 0))
    skewness = divide_or_zero(cubes - 3 * means * variances - means**3, deviations**3)
    return Moments(*(values.astype(np.float32) for values in (means, deviations, skewness)))
