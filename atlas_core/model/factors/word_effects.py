"""A ridge regression from words to factor loadings, which predicts the foci of a text.

W H is marginal: it associates every word of an abstract with all of its foci. The regression adjusts for
co-occurring words, and shrinks rare words. It does not change W, H or the labels.
"""

import numpy as np
lazy from scipy.sparse import csr_array

from atlas_core.arrays import FloatArray
from atlas_core.corpus.corpus import Corpus
from atlas_core.model.factors.factorization import compute_inner_product
from atlas_core.model.grid import Grid
from atlas_core.model.inputs import FitInputs
from atlas_core.model.kernel import compute_focus_weights
from atlas_core.parallel import map_parallel, split_into_slices

# A word's penalty is PENALTY + RELATIVE_PENALTY * the squared norm of its column of X.
PENALTY, RELATIVE_PENALTY = 20.0, 4.0
MAP_PENALTY = 0.01  # regularizes the Gram matrix of overlapping factor maps
ITERATION_COUNT = 6  # of conjugate gradients; the penalized system is nearly diagonal
BLOCK_COLUMN_COUNT = 48  # factors per parallel task


def fit_word_effects(inputs: FitInputs, focus_matrix: csr_array, voxel_weights: FloatArray) -> FloatArray:
    """Return E (words, factors), such that `x E H` predicts Y's deviation from its mean for a row x of X."""
    gram = (voxel_weights @ voxel_weights.T).astype(float)
    norms = np.sqrt(gram.diagonal())
    scale = np.divide(1, norms, out=np.zeros_like(norms), where=norms > 0)
    gram = gram * np.outer(scale, scale) + MAP_PENALTY * np.eye(len(gram))

    words = _normalize_rows(inputs.matrix[inputs.usable])
    loadings = (focus_matrix @ voxel_weights.T) * scale.astype(np.float32)
    effects = _solve_ridge(words, loadings)
    # The intercept is absorbed into the coefficients, so that a prediction is linear in x.
    effects -= np.average(effects, axis=0, weights=words.sum(axis=0))
    return np.ascontiguousarray(np.linalg.solve(gram, effects.T).T * scale, np.float32)


def build_focus_matrix(corpus: Corpus, grid: Grid) -> csr_array:
    """Return the unsmoothed Y on `grid`, with unit rows; the product with H applies the smoothing."""
    voxels = grid.find_voxels(corpus.foci)
    weights = (compute_focus_weights(corpus) * (voxels >= 0)).astype(np.float32)
    return _normalize_rows(
        csr_array((weights, voxels.clip(0), corpus.focus_starts), (len(corpus.articles), grid.size))
    )


def _normalize_rows(matrix: csr_array) -> csr_array:
    rows = np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))
    norms = np.sqrt(np.bincount(rows, np.square(matrix.data))).clip(1e-9).astype(np.float32)
    return type(matrix)((matrix.data / norms[rows], matrix.indices, matrix.indptr), matrix.shape)


def _solve_ridge(words: csr_array, targets: FloatArray) -> FloatArray:
    """Return the ridge coefficients of all columns of `targets` on `words`, with an intercept."""
    squared_norms = np.bincount(words.indices, np.square(words.data), words.shape[1]).astype(np.float32)[
        :, None
    ]
    penalty = PENALTY + RELATIVE_PENALTY * squared_norms

    def multiply_centered(rows: FloatArray) -> FloatArray:
        return words.T @ (rows - rows.mean(axis=0))  # type: ignore[no-any-return]

    def multiply_gram(columns: FloatArray) -> FloatArray:
        blocks = [columns[:, block] for block in split_into_slices(columns.shape[1], BLOCK_COLUMN_COUNT)]
        return np.hstack(map_parallel(lambda block: multiply_centered(words @ block), blocks))

    residual = multiply_centered(targets)
    solution, direction, previous = np.zeros_like(residual), np.zeros_like(residual), 1.0
    for _ in range(ITERATION_COUNT):
        scaled = residual / (penalty + squared_norms)
        size = compute_inner_product(residual, scaled)
        if size < 1e-30:
            break
        direction, previous = scaled + size / previous * direction, size
        matrix_product = multiply_gram(direction) + penalty * direction
        step = size / compute_inner_product(direction, matrix_product)
        solution += step * direction
        residual -= step * matrix_product
    return solution
