"""Finds the foci to exclude: out-of-bounds points, repeated points and duplicate experiments."""

import numpy as np

from atlas_core.arrays import BoolArray, FloatArray, IntArray

# MNI mm: the brain's bounding box, and about 25 mm more on every side.
HEAD_MIN_MM = (-100.0, -135.0, -90.0)
HEAD_MAX_MM = (100.0, 100.0, 110.0)
HASH_MULTIPLIERS = (0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0xD6E8FEB86659FD93)


def find_out_of_bounds_foci(foci: FloatArray) -> BoolArray:
    inside = np.ones(len(foci), bool)
    for axis, low, high in zip(foci.T, HEAD_MIN_MM, HEAD_MAX_MM, strict=True):
        inside &= (axis >= low) & (axis <= high)
    return ~inside


def find_repeated_foci(foci: FloatArray, experiments: IntArray) -> BoolArray:
    """Return a mask of the foci that equal an earlier focus of the same experiment."""
    # Sorting one hash per row is much faster than sorting rows. Only rows with equal hashes are compared.
    digests = experiments.astype(np.uint64)
    for axis, multiplier in zip(foci.T, HASH_MULTIPLIERS, strict=True):
        digests = (digests ^ (digests >> 29) ^ (axis + 0.0).view(np.uint64)) * np.uint64(multiplier)
    ordered = np.sort(digests)
    collisions = ordered[1:][ordered[1:] == ordered[:-1]]
    candidates = np.flatnonzero(np.isin(digests >> 44, collisions >> 44, kind="table"))
    candidates = candidates[np.argsort(digests[candidates], kind="stable")]
    rows = np.column_stack([experiments[candidates], foci.take(candidates, axis=0)])
    repeated = np.zeros(len(foci), bool)
    repeated[candidates[1:]] = (rows[1:] == rows[:-1]).all(axis=1)
    return repeated


def find_duplicate_experiment_foci(
    foci: FloatArray, experiments: IntArray, records: IntArray, articles: IntArray
) -> BoolArray:
    """Return a mask of foci that an earlier record of the article has, where they are most of an experiment.

    Two contrasts may share a peak, but two extractions of one table share nearly all of them.
    `experiments`, `records` and `articles` have an entry for each focus.
    """
    first_record = np.full(articles.max(initial=0) + 1, records.max(initial=0))
    np.minimum.at(first_record, articles, records)
    rows = np.flatnonzero(np.isin(articles, articles[records != first_record[articles]]))
    is_duplicate = np.zeros(len(foci), bool)
    if not len(rows):
        return is_duplicate
    keys = np.column_stack([articles[rows], np.round(foci[rows], 1)])
    order = np.lexsort([records[rows], *keys.T])
    keys, rows = keys[order], rows[order]
    starts = np.r_[True, (keys[1:] != keys[:-1]).any(axis=1)]
    is_duplicate[rows] = records[rows] != records[rows[starts]][np.cumsum(starts) - 1]
    is_duplicate_experiment = 2 * np.bincount(experiments, is_duplicate) > np.bincount(experiments)
    copied: BoolArray = is_duplicate & is_duplicate_experiment[experiments]
    return copied
