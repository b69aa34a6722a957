"""Infers from an image's values whether it holds statistics, p-values, probabilities or labels."""

from pathlib import Path

import numpy as np
lazy from scipy import ndimage, special

from atlas_core.anatomy import Volume
from atlas_core.arrays import BoolArray, FloatArray, IntArray
from atlas_core.brain_mask import load_brain_mask
from atlas_core.errors import VoxiconError
from atlas_core.mask import has_ringing
from atlas_core.query.decode.results import Kind
from atlas_core.spaces import apply_affine

KIND_DESCRIPTIONS: frozendict[Kind, str] = frozendict(
    {
        "statistic": "statistics",
        "p": "p-values",
        "1-p": "1 - p values",
        "probability": "probabilities of a region",
        "labels": "labels",
    }
)
ROUNDING_TOLERANCE = 1e-3
MIN_DENSE_VOLUME_MM3 = 600_000  # a third of the brain
SATURATION_MARGIN_MM, MAX_SATURATION_DISTANCE_MM = 8, 20
MAX_UNNUMBERED_REGION_COUNT = 12  # up to this many regions are labels, whatever their values
MASK_HEIGHTS = (1, 100, 255)
ALPHAS = (0.05, 0.01, 0.005, 0.001)  # a thresholded p map ends just below one of these
MIN_P_VALUE = 1e-38  # the smallest normal float32, z = 13


class AmbiguousKindError(VoxiconError):
    """The values fit several kinds of image. Pass one of `choices` as `kind`."""

    def __init__(self, name: str, choices: tuple[Kind, ...]) -> None:
        self.file, self.choices = Path(name), choices
        *others, last = (KIND_DESCRIPTIONS[kind] for kind in choices)
        self.question = f"Does {name} hold {', '.join(others)} or {last}? Its values do not tell."
        super().__init__(f"{self.question} Set --kind to one of: {', '.join(choices)}.")


def infer_kind(volume: Volume, name: str) -> Kind:
    """Return the kind of a 3D `volume`, or raise AmbiguousKindError."""
    is_set = np.isfinite(volume.data) & (volume.data != 0)
    if (labelled := find_labelled_voxels(volume.data)).sum() < is_set.sum() / 2:
        is_set = labelled  # the background is -1
    values = volume.data[is_set]
    if not len(values) or values.min() == values.max():
        return "statistic"
    if _has_mask_plateau(values) and has_ringing(volume.data):
        return "probability"
    if values.min() < 0:
        return "statistic"
    is_dense = len(values) * abs(np.linalg.det(volume.affine)) > MIN_DENSE_VOLUME_MM3
    kind: Kind | None = "statistic"
    if values.max() <= 1 + ROUNDING_TOLERANCE:
        if not (kind := _infer_unit_interval_kind(volume.data, is_set, is_dense)):
            raise AmbiguousKindError(name, ("p", "1-p", "probability", "statistic"))
    elif is_integral(values):
        kind = _infer_integer_kind(volume.data, is_set)
    if kind == "statistic" and not is_dense and not (kind := _infer_sparse_kind(values, is_set)):
        raise AmbiguousKindError(name, ("probability", "statistic"))
    if not kind:
        raise AmbiguousKindError(name, ("labels", "statistic"))
    return kind


def find_labelled_voxels(data: FloatArray) -> BoolArray:
    """Return the voxels of a label image that are not background, which is 0, -1 or NaN."""
    return np.asarray(np.isfinite(data) & (data != 0) & (data != -1))


def is_integral(values: FloatArray) -> bool:
    return bool((np.abs(values - np.rint(values)) <= ROUNDING_TOLERANCE).all())


def check_integer_labels(data: FloatArray, name: str) -> None:
    if not is_integral(data[find_labelled_voxels(data)]):
        raise VoxiconError(
            f"{name} has values that are not integers, so they are not labels. "
            "Resample a label image by nearest neighbour."
        )


def convert_p_to_z(p_values: FloatArray | float) -> FloatArray:
    """Return the two-sided z. It is 0 at p = 1, which is the background of many p maps."""
    z: FloatArray = np.abs(special.ndtri(np.clip(p_values, MIN_P_VALUE, 1) / 2))
    return z


def convert_threshold_to_p(threshold: float, kind: str) -> float:
    """Return the p of a `threshold` between 0 and 1. For a map of 1 - p, both 0.95 and 0.05 mean 0.05."""
    return 1 - threshold if kind == "1-p" and threshold > 0.5 else threshold


def convert_p_map(volume: Volume, kind: Kind, name: str) -> Volume:
    """Convert a map of p or 1 - p to z. Zero is background, except where a small p was rounded to it."""
    data = volume.data.astype(float)
    if (data < -ROUNDING_TOLERANCE).any() or (data > 1 + ROUNDING_TOLERANCE).any():
        raise VoxiconError(
            f"{name} cannot hold {KIND_DESCRIPTIONS[kind]}: its values run from {np.nanmin(data):.3g} to "
            f"{np.nanmax(data):.3g}. Set --kind statistic to use them as they are."
        )
    p_values = data if kind == "p" else 1 - data
    smallest = p_values[p_values > 0].min(initial=1)
    is_zero = p_values <= 0
    is_saturated = _find_saturated_voxels(volume, smallest) if kind == "p" and is_zero.any() else is_zero
    p_values[is_zero] = 1
    p_values[is_saturated] = min(smallest, 0.002) / 2
    return Volume(convert_p_to_z(p_values).astype(np.float32), volume.affine)


def _find_saturated_voxels(volume: Volume, smallest: float) -> BoolArray:
    """Return the zeros that stand for p-values below `smallest`: those surrounded by the smallest values."""
    data = np.nan_to_num(volume.data, nan=1)
    is_zero, is_small = data <= 0, (data > 0) & (data <= 10 * smallest)
    is_rounded = smallest < 1e-30 or np.count_nonzero(data == np.float32(smallest)) > 1
    if smallest > 0.002 or not is_rounded:
        return np.zeros(data.shape, bool)
    steps = np.linalg.norm(volume.affine[:3, :3], axis=0)
    to_small, to_nonzero = (ndimage.distance_transform_edt(mask, steps) for mask in (~is_small, is_zero))
    is_saturated: BoolArray = is_zero & (
        to_small <= np.minimum(to_nonzero + SATURATION_MARGIN_MM, MAX_SATURATION_DISTANCE_MM)
    )
    if np.median(data[~is_zero]) < 0.05:  # thresholded, so the zeros around a cluster are not significant
        is_saturated &= ndimage.binary_fill_holes(~is_zero)
    is_saturated[is_saturated] = load_brain_mask().sample_points(
        apply_affine(volume.affine, np.argwhere(is_saturated))
    )
    return is_saturated


def _find_edge_voxels(is_set: BoolArray) -> BoolArray:
    return np.asarray(is_set & ~ndimage.binary_erosion(is_set))


def _has_mask_plateau(values: FloatArray) -> bool:
    """Return whether the large `values` gather at a mask's height. A thresholded statistic's do not."""
    return any(
        0.95 * height <= values.max() <= 1.7 * height
        and (np.abs(values[values > height / 2] / height - 1) < 0.15).mean() > 0.35
        for height in MASK_HEIGHTS
    )


def _infer_sparse_kind(values: FloatArray, is_set: BoolArray) -> Kind | None:
    """Infer a probability map only on strong evidence, since noise gets significant words as a region."""
    is_fraction = values.max() <= 1 + ROUNDING_TOLERANCE
    fractions = values if is_fraction else values / 100
    # A fraction of a sample is rarely under 0.1%, unlike the tail of a density.
    if not 0.3 <= fractions.max() <= 1 + ROUNDING_TOLERANCE or np.median(fractions) < 1e-3:
        return "statistic"
    sizes = np.bincount(ndimage.label(is_set)[0][is_set])
    if (sizes >= 0.1 * sizes.max()).sum() > 2:  # a region has one cluster in each hemisphere
        return "statistic"
    # Its probabilities fall to near 0 at its edge, and a sparse statistic ends at its threshold.
    reaches_zero = fractions.min() < (0.05 if is_fraction else 0.015)
    if not is_integral(100 * fractions):
        return None if is_fraction and reaches_zero else "statistic"
    return "probability" if reaches_zero else None if fractions.max() >= 0.5 else "statistic"


def _infer_unit_interval_kind(data: FloatArray, is_set: BoolArray, is_dense: bool) -> Kind | None:
    values, is_edge = data[is_set], _find_edge_voxels(is_set)
    edge_median, median = np.median(data[is_edge]), np.median(values)
    inner_median = np.median(inner) if len(inner := data[is_set & ~is_edge]) else edge_median
    if values.min() >= 0.9:  # thresholded 1 - p, or a corrected p map without any effect
        return None if is_dense else "1-p"
    if is_dense and edge_median == 1 and values.min() < 0.05:
        return "p"
    if values.max() <= 0.1:  # a thresholded p map is largest at the edges of its clusters
        if edge_median > 1.5 * inner_median and not is_dense:
            return "p"
        if edge_median > 1.5 * inner_median or any(0.98 < values.max() / alpha < 1.001 for alpha in ALPHAS):
            return None
        return "statistic" if is_dense or inner_median > 1.1 * edge_median else None
    is_one = values > 1 - 1e-6
    if edge_median < inner_median and is_one.mean() > max(0.1, 0.8 * (values > 0.95).mean()):
        return "probability"  # an interpolated mask
    if values.min() > 0.05 or values.max() < 0.9:
        return "statistic"
    if inner_median > 2 * edge_median or (values > 0.5).mean() < 0.05:  # it falls towards the background
        return None if is_dense and median > 0.1 else _infer_peaked_kind(values)
    if median > 0.9:  # a corrected p is 1 away from its clusters; a corrected 1 - p rises within them
        return "1-p" if inner_median > edge_median + 0.02 else "p" if is_dense else None
    # Null p-values are uniform, with 1% in each of these tails, and effects add to one of them.
    low, high = (values < 0.01).mean(), (values > 0.99).mean()
    has_null_values = min((values < 0.3).mean(), (values > 0.7).mean()) > 0.05
    if has_null_values and min(low, high) < 0.015 and max(low, high) > 2 * max(min(low, high), 0.01):
        return "p" if low > high else "1-p"
    return None


def _infer_peaked_kind(values: FloatArray) -> Kind:
    """Classify values that rise from near 0 to about 1. Those of 1 - p accumulate just below 1."""
    lower_count, top_count = np.histogram(values, [0.85, 0.95, 1 - 1e-7])[0]
    return (
        "1-p" if top_count > 2 * lower_count and len(np.unique(values[values > 0.95])) >= 5 else "statistic"
    )


def _infer_integer_kind(data: FloatArray, is_set: BoolArray) -> Kind | None:
    """Labels are piecewise constant in any order; rounded statistics rise in steps from the edge."""
    levels = np.unique(rounded := np.rint(data[is_set]))
    ranks = np.zeros(data.shape, np.int32)
    ranks[is_set] = np.searchsorted(levels, rounded) + 1
    pairs = ((moved[1:], moved[:-1]) for moved in (np.moveaxis(ranks, axis, 0) for axis in range(3)))
    steps = np.concatenate([np.abs(first - second)[(first > 0) & (second > 0)] for first, second in pairs])
    changes = steps[steps > 0]
    if len(changes) > 0.7 * len(steps):
        return "statistic"
    if not len(changes):
        return "labels"
    has_small_steps = (changes <= max(1, 0.05 * len(levels))).mean() >= 0.8
    is_rising = (ranks[_find_edge_voxels(is_set)] - 1).mean() < 0.75 * (ranks[is_set] - 1).mean()
    if is_rising and (has_small_steps or len(changes) > 0.3 * len(steps)):
        return "statistic" if len(levels) > 3 else None
    # Only small parcels have many borders, and they need many levels.
    max_change_fraction = 0.25 if has_small_steps else 0.4 if len(levels) < 50 else 0.7
    is_piecewise_constant = len(changes) <= max_change_fraction * len(steps)
    return "labels" if is_piecewise_constant and _is_region_numbering(levels, ranks) else None


def _is_region_numbering(levels: FloatArray, ranks: IntArray) -> bool:
    """Return whether `levels` number the regions of `ranks`, unlike a statistic of each parcel."""
    sizes = np.bincount(ranks.ravel())[1:]
    if levels[-1] == len(levels) and sizes.min() > 0.25 * sizes.mean():
        return True  # parcels or networks from 1 to n; the extreme values of a statistic would be rare
    region_counts = _count_regions_by_rank(ranks)
    if region_counts.sum() <= MAX_UNNUMBERED_REGION_COUNT:
        return True
    gaps = np.diff(levels)
    is_regular = (gaps == 1) | (gaps == np.median(gaps))  # the labels of one hemisphere are 2 apart
    has_adjacent_level = np.r_[False, is_regular] | np.r_[is_regular, False]
    return bool(has_adjacent_level.mean() >= 0.85 and (region_counts <= 2).mean() >= 0.85)


def _count_regions_by_rank(ranks: IntArray) -> IntArray:
    """Return the number of connected regions of each rank from 1, without small fragments."""
    is_inner = ranks > 0
    for axis in range(3):  # separates adjacent regions, so that one pass labels them all
        following = np.roll(ranks, -1, axis)
        is_inner &= (following == ranks) | (following == 0)
    regions = ndimage.label(is_inner)[0][is_inner]
    _, first_voxels, sizes = np.unique(regions, return_index=True, return_counts=True)
    region_ranks = ranks[is_inner][first_voxels]
    is_large = sizes >= 0.2 * ndimage.maximum(sizes, region_ranks, region_ranks)
    return np.bincount(region_ranks[is_large], minlength=ranks.max() + 1)[1:]
