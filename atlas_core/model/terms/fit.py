"""Fit the term model of a corpus."""

import math

import numpy as np
lazy from scipy import sparse

from atlas_core.arrays import FloatArray, IntArray
from atlas_core.corpus.corpus import Corpus
from atlas_core.errors import VoxiconError
from atlas_core.memory import check_memory
from atlas_core.model.inputs import BuildCache, count_usable_words
from atlas_core.model.settings import BuildSettings
from atlas_core.model.terms.article_volumes import (
    Moments,
    compute_article_coefficients,
    compute_column_moments,
    compute_voxel_moments,
    create_brain_lattice,
)
from atlas_core.model.terms.calibration import divide_or_zero
from atlas_core.model.terms.model import TermModel
from atlas_core.model.terms.predictor import compute_text_features, fit_predictor
from atlas_core.model.terms.vocabulary import TermCounts, count_terms
from atlas_core.parallel import limit_blas_threads, map_parallel, split_into_slices
from atlas_core.progress import Progress, ignore_progress, scale_progress

RANK = 128
SKETCH_DIMENSIONS = 512  # a correlation between two terms then has a standard error of 0.04
SKETCH_LEVELS = 31  # on each side of zero
QUANTIZATION_STEP = 0.25  # in units of t
MAX_QUANTIZED = 125  # with error diffusion, the stored values then fit int8
KNOTS_PER_TASK = 64
COLUMNS_PER_TASK = 32
MIN_RELATIVE_VARIANCE = 1e-6  # a smaller component is rounding error
BYTES_PER_FOCUS, BYTES_PER_TERM, BYTES_PER_ARTICLE = 500, 45_000, 4000


@limit_blas_threads()
def fit_term_model(
    corpus: Corpus,
    settings: BuildSettings | None = None,
    progress: Progress = ignore_progress,
    cache: BuildCache | None = None,
) -> TermModel:
    """Fit the model to the usable articles. Of `settings`, only the filter and the stop words apply."""
    settings, cache = settings or BuildSettings(), cache or BuildCache()
    articles, words = count_usable_words(corpus, settings, scale_progress(progress, 0, 0.05), cache)
    return cache.get(
        "term model",
        (words, settings.stop_words),
        lambda: _fit_model(
            articles, count_terms(words, settings.stop_words), scale_progress(progress, 0.05, 1)
        ),
    )


def _fit_model(corpus: Corpus, counts: TermCounts, progress: Progress) -> TermModel:
    article_count, term_count = counts.matrix.shape
    if not term_count:
        raise VoxiconError(
            f"The term model of {corpus.name} has no term that occurs in two or more articles."
        )
    check_memory(
        BYTES_PER_FOCUS * len(corpus.foci) + BYTES_PER_TERM * term_count + BYTES_PER_ARTICLE * article_count,
        "The term model",
        "Filter the corpus, or build without the term model.",
    )
    rng = np.random.default_rng(0)
    lattice = create_brain_lattice()
    volumes = compute_article_coefficients(corpus, lattice, scale_progress(progress, 0, 0.1))
    voxels = compute_voxel_moments(volumes, lattice, scale_progress(progress, 0.1, 0.35))
    knots, terms = compute_column_moments(volumes), compute_column_moments(counts.matrix)
    quantized_maps, term_scales = _quantize_maps(
        _correlate_terms(counts.matrix, terms, volumes.T.tocsr(), knots, scale_progress(progress, 0.4, 0.65))
    )
    components, scores = _compute_components(volumes, knots, rng, scale_progress(progress, 0.65, 0.8))
    features = compute_text_features(counts.matrix, counts.article_counts, article_count)
    loadings = fit_predictor(features, counts.terms, scores, scale_progress(progress, 0.8, 0.95))
    loadings = _round_mantissas(divide_or_zero(loadings, np.linalg.norm(components, axis=1)))
    return TermModel(
        terms=counts.terms,
        categories=counts.categories,
        article_counts=counts.article_counts,
        article_count=article_count,
        lattice=lattice,
        quantized_maps=quantized_maps,
        term_scales=term_scales,
        knot_deviations=knots.deviations,
        term_skewness=terms.skewness,
        term_sketch=_sketch_terms(counts.matrix, rng, scale_progress(progress, 0.95, 1)),
        voxel_means=voxels.means,
        voxel_deviations=voxels.deviations,
        voxel_skewness=voxels.skewness,
        components=components,
        term_loadings=loadings,
        mean_loadings=features.mean(axis=0) @ loadings,
    )


def _correlate_terms(
    matrix: sparse.csr_array, terms: Moments, knot_rows: sparse.csr_array, knots: Moments, progress: Progress
) -> FloatArray:
    """Return t (terms, knots) between the columns of `matrix` and the rows of `knot_rows`."""
    article_count = matrix.shape[0]
    scales = divide_or_zero(np.float32(math.sqrt(article_count - 1) / article_count), terms.deviations)[
        :, None
    ]
    t = np.empty((matrix.shape[1], knot_rows.shape[0]), np.float32)

    def correlate_block(block: slice) -> None:
        # matrix.T is CSC, so the product reads the dense block in order, which suits the CPU cache.
        products = matrix.T @ knot_rows[block].toarray(order="F").T
        products -= np.outer(article_count * terms.means, knots.means[block])
        t[:, block] = divide_or_zero(products * scales, knots.deviations[block])

    map_parallel(correlate_block, split_into_slices(t.shape[1], KNOTS_PER_TASK), progress, "Testing terms")
    return t


def _quantize_maps(t: FloatArray) -> tuple[IntArray, FloatArray]:
    """Return int8 values and a scale per row. Error diffusion keeps sums over regions unbiased."""
    scales = np.maximum(np.maximum(t.max(axis=1), -t.min(axis=1)) / MAX_QUANTIZED, QUANTIZATION_STEP)
    quantized = np.empty(t.shape, np.int8)

    def quantize_block(rows: slice) -> None:
        quantized[rows] = np.diff(
            np.rint(np.cumsum(t[rows] / scales[rows, None], axis=1)), prepend=np.float32(0)
        )

    map_parallel(quantize_block, split_into_slices(len(t), 128))
    return quantized, scales


def _compute_components(
    volumes: sparse.csr_array, knots: Moments, rng: np.random.Generator, progress: Progress
) -> tuple[FloatArray, FloatArray]:
    """Return the randomized principal components of Y, and the scores of its rows scaled to length 1."""
    article_count = volumes.shape[0]
    stages = [scale_progress(progress, index / 4, (index + 1) / 4) for index in range(4)]
    probes = rng.standard_normal((article_count, min(RANK, article_count)), np.float32)
    directions = _orthonormalize_columns(_multiply_sparse(volumes.T, probes - probes.mean(axis=0), stages[0]))
    scores = _orthonormalize_columns(
        _multiply_sparse(volumes, directions, stages[1]) - knots.means @ directions
    )
    loadings = _multiply_sparse(volumes.T, scores - scores.mean(axis=0), stages[2]) / math.sqrt(article_count)
    deviations, rotation = _find_principal_axes(loadings)
    rotation = (rotation * (deviations > 0))[:, ::-1]
    components = _round_mantissas(rotation.T.astype(np.float32) @ loadings.T)
    axes = divide_or_zero(components.T, np.linalg.norm(components, axis=1))
    # volumes.power would first sort the indices, which takes longer.
    squares = sparse.csr_array((np.square(volumes.data), volumes.indices, volumes.indptr), volumes.shape)
    lengths = np.sqrt(squares @ np.ones(volumes.shape[1], np.float32))
    return components, divide_or_zero(_multiply_sparse(volumes, axes, stages[3]), lengths[:, None])


def _orthonormalize_columns(columns: FloatArray) -> FloatArray:
    """Return an orthonormal basis of `columns`, padded with zero columns where their rank is deficient."""
    deviations, rotation = _find_principal_axes(columns)
    return np.asarray(columns @ divide_or_zero(rotation, deviations).astype(np.float32))


def _find_principal_axes(columns: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return the singular values, with 0 for negligible ones, and the right singular vectors."""
    variances, rotation = np.linalg.eigh(np.matmul(columns.T, columns, dtype=float))
    return np.sqrt(np.where(variances > MIN_RELATIVE_VARIANCE * variances[-1], variances, 0)), rotation


def _multiply_sparse(matrix: sparse.sparray, columns: FloatArray, progress: Progress) -> FloatArray:
    blocks = split_into_slices(columns.shape[1], COLUMNS_PER_TASK)
    return np.hstack(
        map_parallel(lambda block: matrix @ columns[:, block], blocks, progress, "Fitting the term model")
    )


def _sketch_terms(matrix: sparse.csr_array, rng: np.random.Generator, progress: Progress) -> IntArray:
    """Return a random projection of the centered columns of `matrix`, each scaled to SKETCH_LEVELS."""
    probes = rng.integers(0, 2, (matrix.shape[0], SKETCH_DIMENSIONS), np.int8).astype(np.float32)
    sketch = _multiply_sparse(matrix.T, probes - probes.mean(axis=0), progress)
    scaled = SKETCH_LEVELS * divide_or_zero(sketch, np.abs(sketch).max(axis=1, keepdims=True))
    return np.asarray(np.rint(scaled), np.int8)


def _round_mantissas(values: FloatArray) -> FloatArray:
    """Round to float32 with 8 significant bits, which halves the compressed size."""
    mantissas, exponents = np.frexp(np.asarray(values, np.float32))
    return np.ascontiguousarray(np.ldexp(np.rint(mantissas * 256) / 256, exponents))
