"""The ridge regression from an article's terms to the principal components of its foci."""

import numpy as np
lazy from scipy import sparse

from atlas_core.arrays import FloatArray, IntArray
from atlas_core.model.terms.calibration import divide_or_zero
from atlas_core.parallel import map_parallel, split_into_slices
from atlas_core.progress import Progress

# All were chosen on held-out articles of NeuroQuery.
PENALTY = 15.0
RELEVANCE_EXPONENT = 0.75
MIN_EXCESS_SIGNAL = 0.1  # in units of the null variance, so that no feature is dropped outright
RELEVANCE_PRIOR = 2.0  # added to a feature's sum of squares, which damps rare features
WHITENING_EXPONENT = 0.4
WHITENING_FLOOR = 0.02  # of the largest variance, so that components of pure noise are not amplified
ITERATION_COUNT = 10  # of conjugate gradients
COMPONENTS_PER_TASK = 32


def compute_text_features(
    weights: sparse.csr_array, article_counts: IntArray, article_count: int
) -> sparse.csr_array:
    """Scale term weights (texts, terms) by the root of the inverse document frequency, to unit rows."""
    inverse_frequencies = 1 + np.log((1 + article_count) / (1 + article_counts))
    scaled = weights @ sparse.diags_array(np.sqrt(inverse_frequencies, dtype=np.float32))
    return sparse.diags_array(divide_or_zero(np.float32(1), np.sqrt(scaled.power(2).sum(axis=1)))) @ scaled


def fit_predictor(
    features: sparse.csr_array, terms: tuple[str, ...], scores: FloatArray, progress: Progress
) -> FloatArray:
    """Return the coefficients (terms, components) that predict whitened `scores` (articles, components)."""
    scores = scores - scores.mean(axis=0)
    expansion = _expand_phrases(terms)
    expansion = expansion @ sparse.diags_array(_estimate_relevance(features @ expansion, scores))
    design = features @ expansion
    design.sum_duplicates()  # `power` would otherwise sort the indices in place, on several threads at once
    blocks = map_parallel(
        lambda block: _solve_ridge(design, scores[:, block]),
        split_into_slices(scores.shape[1], COMPONENTS_PER_TASK),
        progress,
        "Fitting the predictor",
    )
    gains = compute_whitening_gains(scores.var(axis=0), WHITENING_EXPONENT)
    coefficients: FloatArray = (expansion @ np.hstack(blocks)) * gains
    return coefficients


def compute_whitening_gains(variances: FloatArray, exponent: float) -> FloatArray:
    """Return a gain for each component, which is larger for those of small variance."""
    return (divide_or_zero(variances, variances.max()) + WHITENING_FLOOR) ** -exponent


def _expand_phrases(terms: tuple[str, ...]) -> sparse.csr_array:
    """Map each term to itself and its words, so that a rare phrase shares the coefficients of its words."""
    feature_indices: dict[str, int] = {}
    pairs = [
        (row, feature_indices.setdefault(feature, len(feature_indices)))
        for row, term in enumerate(terms)
        for feature in dict.fromkeys((term, *term.split()))
    ]
    return sparse.csr_array((np.ones(len(pairs), np.float32), np.transpose(pairs).astype(np.int32)))


def _estimate_relevance(design: sparse.csr_array, scores: FloatArray) -> FloatArray:
    """Return a scale for each feature, which lowers the penalty on those with a spatial signal."""
    sums_of_squares = (design.power(2).sum(axis=0) - design.sum(axis=0) ** 2 / len(scores)).clip(1e-6)
    signal = divide_or_zero(
        np.square(design.T @ scores).sum(axis=1), sums_of_squares * scores.var(axis=0).sum()
    )
    relevance = ((signal - 1).clip(0) + MIN_EXCESS_SIGNAL) / (sums_of_squares + RELEVANCE_PRIOR)
    relevance /= np.average(relevance, weights=sums_of_squares)
    return np.asarray(relevance**RELEVANCE_EXPONENT, np.float32)


def _solve_ridge(design: sparse.csr_array, targets: FloatArray) -> FloatArray:
    """Solve for centered `targets` by preconditioned conjugate gradients, with an implicit intercept."""
    diagonal = design.power(2).sum(axis=0)[:, None] + np.float32(PENALTY)
    residual = design.T @ targets
    solution, direction = np.zeros_like(residual), np.zeros_like(residual)
    previous_norms = np.ones(targets.shape[1], np.float32)
    for _ in range(ITERATION_COUNT):
        scaled = residual / diagonal
        norms = np.einsum("fc,fc->c", residual, scaled)
        direction, previous_norms = scaled + divide_or_zero(norms, previous_norms) * direction, norms
        fitted = design @ direction
        change = design.T @ (fitted - fitted.mean(axis=0)) + np.float32(PENALTY) * direction
        steps = divide_or_zero(norms, np.einsum("fc,fc->c", direction, change))
        solution += steps * direction
        residual -= steps * change
    return np.asarray(solution)
