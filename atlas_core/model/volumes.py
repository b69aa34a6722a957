"""Y, the kernel-smoothed foci of each article, and Z = X'Y."""

import math
from collections.abc import Iterator

import numpy as np
lazy from scipy.sparse import csr_array

from atlas_core.arrays import FloatArray, IntArray
from atlas_core.corpus.corpus import Corpus
from atlas_core.model.kernel import compute_focus_weights
from atlas_core.model.volume_basis import BATCH_VALUES, VolumeBasis
from atlas_core.parallel import map_parallel, split_into_slices
from atlas_core.progress import Progress, ignore_progress, scale_progress

BLOCK_BYTES, MIN_BLOCK_ARTICLES = 80_000_000, 1000


def compute_article_volumes(
    corpus: Corpus, basis: VolumeBasis, progress: Progress = ignore_progress
) -> FloatArray:
    """Return Y, with one row per article, in the columns of `basis`."""
    return _encode_articles(
        corpus, compute_focus_weights(corpus), slice(0, len(corpus.articles)), basis, progress
    )


def get_block_size(basis: VolumeBasis) -> int:
    """Return the number of rows of Y per block. Each block updates all of Z, hence the lower bound."""
    return max(MIN_BLOCK_ARTICLES, BLOCK_BYTES // (4 * basis.column_count))


def compute_word_volumes(
    word_matrix: csr_array,
    corpus: Corpus,
    basis: VolumeBasis,
    progress: Progress = ignore_progress,
    cached_blocks: dict[tuple[int, int], FloatArray] | None = None,
) -> FloatArray:
    """Return Z = X'Y in `basis`, for X = `word_matrix`. `cached_blocks` stores blocks of Y between calls."""
    total = np.zeros((word_matrix.shape[1], basis.column_count), np.float32)
    weights, blocks = (
        compute_focus_weights(corpus),
        split_into_slices(len(corpus.articles), get_block_size(basis)),
    )
    for index, block in enumerate(blocks):
        block_progress, key = (
            scale_progress(progress, index / len(blocks), (index + 1) / len(blocks)),
            (block.start, block.stop),
        )
        rows = (cached_blocks or {}).get(key)
        if rows is None:
            rows = _encode_articles(corpus, weights, block, basis, scale_progress(block_progress, 0, 0.7))
        if cached_blocks is not None:
            cached_blocks[key] = rows
        add_word_volumes(total, word_matrix[block], rows, scale_progress(block_progress, 0.7, 1))
    return total


def add_word_volumes(
    total: FloatArray, word_matrix: csr_array, volumes: FloatArray, progress: Progress
) -> None:
    """Add X'Y to `total` in place, for X = `word_matrix` and Y = `volumes`."""

    def add_columns(columns: slice) -> None:
        # The product reads Y in order, and its column block of Z fits in the CPU cache.
        total[:, columns] += word_matrix.T @ np.ascontiguousarray(volumes[:, columns])

    width = max(64, BATCH_VALUES // max(len(volumes), len(total)))
    map_parallel(add_columns, split_into_slices(total.shape[1], width), progress, "Computing word maps")


def _encode_articles(
    corpus: Corpus, weights: FloatArray, block: slice, basis: VolumeBasis, progress: Progress
) -> FloatArray:
    starts, counts = corpus.focus_starts[:-1][block], corpus.foci_per_article[block]
    rows = np.zeros((len(counts), basis.column_count), np.float32)
    max_focus_count = max(
        1, BATCH_VALUES // max(basis.coefficient_shape[0], 4 * max(basis.grid.inside.shape))
    )

    def encode_batch(articles: IntArray) -> None:
        # Articles are padded to the batch's maximum focus count with zero-weight foci.
        padded_length = int(counts[articles[-1]])
        for part in split_into_slices(padded_length, max_focus_count):
            offsets = np.arange(part.start, part.stop)
            is_valid = offsets < counts[articles, None]
            foci = starts[articles, None] + offsets * is_valid
            encoded = basis.encode(
                corpus.foci.take(foci, axis=0).transpose(2, 0, 1),
                (weights[foci] * is_valid).astype(np.float32),
            )
            rows[articles] = rows[articles] + encoded if part.start else encoded

    max_article_count = max(1, BATCH_VALUES // math.prod(basis.coefficient_shape))
    map_parallel(
        encode_batch,
        list(_iterate_batches(counts, max_focus_count, max_article_count)),
        progress,
        "Smoothing foci",
    )
    return rows


def _iterate_batches(counts: IntArray, max_focus_count: int, max_article_count: int) -> Iterator[IntArray]:
    """Yield batches of article indices with similar `counts`, each sorted by ascending count."""
    order = np.argsort(counts, kind="stable")
    end, empty_count = len(order), int((counts == 0).sum())
    while end > empty_count:
        size = min(
            max(1, max_focus_count // int(counts[order[end - 1]])), max_article_count, end - empty_count
        )
        yield order[end - size : end]
        end -= size
