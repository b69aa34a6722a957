"""Each article's text weight and spatial weight, whose product is its contribution to a query result.

Z = X'Y, so for any weights u on the words and g on the voxels, u'Z g is the sum over articles of (X u)(Y g).
The term model's statistic is a sum over articles of the same form, with its own X and Y.
"""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from atlas_core.arrays import BoolArray, FloatArray
from atlas_core.corpus.text import match_terms
from atlas_core.errors import VoxiconError
from atlas_core.model.atlas import Atlas
from atlas_core.model.kernel import compute_axis_gaussians, compute_peak_height
from atlas_core.model.separable import transform_axes
from atlas_core.model.terms.article_volumes import create_brain_lattice
from atlas_core.query.evidence_index import EvidenceIndex
from atlas_core.query.negation import remove_negations
from atlas_core.query.term_suggestions import suggest_terms


def compute_term_text_weights(index: EvidenceIndex, word: str | None) -> FloatArray:
    """Return the term model's column of X for `word`, or ones if it is None."""
    if word is None:
        return np.ones(len(index.corpus.articles))
    counts = index.articles.terms
    weights: FloatArray = counts.matrix[:, [_find_term(index.atlas, word, counts.terms)]].toarray()[:, 0]
    return weights.astype(float)


def compute_term_spatial_weights(index: EvidenceIndex, centre: FloatArray) -> FloatArray:
    """Return the term model's column of Y for the voxel at `centre`."""
    (knots,), (weights,) = create_brain_lattice().compute_stencils(centre[None])
    values: FloatArray = index.articles.knot_values[:, knots] @ weights.astype(float)
    return values


def compute_factor_text_weights(index: EvidenceIndex, factor: int | None, word: str | None) -> FloatArray:
    """Return X u, where u selects `word` and its forms, or else is the column of W for `factor`, or ones."""
    atlas = index.atlas
    if word is not None:
        weights = atlas.lexicon.group == atlas.lexicon.group[_find_term(atlas, word, atlas.words)]
    else:
        weights = np.ones(len(atlas.words)) if factor is None else atlas.word_weights[:, factor - 1]
    products: FloatArray = index.matrix @ weights.astype(float)
    return products


def evaluate_kernels_at_point(index: EvidenceIndex, point: FloatArray) -> FloatArray:
    """Return the value of each focus's Gaussian at `point`."""
    sigma, offsets = index.atlas.settings.sigma, index.corpus.foci - point
    heights: FloatArray = np.exp(np.einsum("ij,ij->i", offsets, offsets) / (-2 * sigma**2))
    return compute_peak_height(sigma) * heights


def evaluate_kernels_in_factor(index: EvidenceIndex, factor: int, is_included: BoolArray) -> FloatArray:
    """Return each focus's Gaussian summed over the map of `factor`; 0 for an article that is not included."""
    corpus = index.corpus
    heights, is_included = np.zeros(len(corpus.foci)), np.repeat(is_included, corpus.foci_per_article)
    heights[is_included] = _sample_smoothed_factor(
        index.atlas, factor, corpus.foci.compress(is_included, axis=0)
    )
    return heights


def sum_focus_heights(index: EvidenceIndex, heights: FloatArray) -> FloatArray:
    """Return Y g: the weighted sum of `heights` over each article's foci."""
    corpus = index.corpus
    sums = np.bincount(corpus.focus_article, heights * index.focus_weights, len(corpus.articles))
    return sums.astype(float)


def _find_term(atlas: Atlas, word: str, vocabulary: Sequence[str]) -> int:
    if word not in vocabulary and remove_negations(word, vocabulary)[1]:
        raise VoxiconError(
            f"“{word:.80}” has a negation, but evidence is listed for one word that articles use."
        )
    terms = (word,) if word in vocabulary else match_terms(word, vocabulary).used
    if len(terms) > 1:
        raise VoxiconError(f"“{word:.80}” is {len(terms)} words of this atlas: choose one.")
    if not terms:
        similar = [term for term in suggest_terms(atlas, word) if term in vocabulary]
        hint = f" Did you mean {', '.join(similar)}?" if similar else ""
        owner = "this atlas's factors" if vocabulary is atlas.words else "this atlas"
        raise VoxiconError(f"“{word:.80}” is not a word of {owner}.{hint}")
    return vocabulary.index(terms[0])


def _sample_smoothed_factor(atlas: Atlas, factor: int, foci: FloatArray) -> FloatArray:
    """Return the inner product of each focus's Gaussian kernel with the map of `factor`.

    The smoothed map is tabulated at 1 mm: exact for integer coordinates, and within 0.1% for others.
    """
    sigma, grid, weights = atlas.settings.sigma, atlas.grid, atlas.voxel_weights[factor - 1]
    if not len(foci) or not weights.any():
        return np.zeros(len(foci))
    margin_mm = 5 * sigma  # the kernel is negligible beyond this, which bounds the table's size
    positions = np.stack(
        [foci[:, i].clip(axis[0] - margin_mm, axis[-1] + margin_mm) for i, axis in enumerate(grid.axes)]
    )
    low, high = np.floor(positions.min(axis=1)), np.ceil(positions.max(axis=1))
    positions -= low[:, None]
    matrices = [
        compute_axis_gaussians(np.arange(start, end + 1), axis, sigma)
        for start, end, axis in zip(low, high, grid.axes, strict=True)
    ]
    # Scaling to a maximum of 1 avoids slow denormal products.
    table = transform_axes(grid.to_volume(weights / weights.max()).data[None], matrices)[0]
    integer_positions = positions.astype(np.int32)
    heights: FloatArray = table.take(np.ravel_multi_index(tuple(integer_positions), table.shape)).astype(
        float
    )
    is_fractional = (integer_positions != positions).any(axis=0)
    heights[is_fractional] = ndimage.map_coordinates(
        table, positions.compress(is_fractional, axis=1), order=1
    )
    return heights * (float(weights.max()) * compute_peak_height(sigma))
