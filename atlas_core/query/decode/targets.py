"""Splits an input into the targets to decode: its volumes, its labels or its clusters."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np
lazy from scipy import ndimage

from atlas_core.anatomy import Volume, find_regions
from atlas_core.arrays import FloatArray
from atlas_core.errors import VoxiconError, check_range
from atlas_core.query.clusters import (
    MAX_CLUSTER_COUNT,
    crop_volume,
    find_clusters,
    find_nearest_region,
    find_peak,
    replace_non_finite,
)
from atlas_core.query.decode.inputs import DecodingInput
from atlas_core.query.decode.kinds import (
    check_integer_labels,
    convert_p_to_z,
    convert_threshold_to_p,
    find_labelled_voxels,
)
from atlas_core.query.decode.results import Decoding
from atlas_core.query.decode.sampling import (
    SampledMap,
    find_map_peak,
    normalize_values,
    sample_map,
    sample_region,
    select_sign,
)

MAX_LABEL_COUNT = 5000
DEFAULT_Z_THRESHOLD = 3.1
DEFAULT_QUANTILE = 0.95  # for values that are not on the scale of z or t
BACKGROUND_NAMES = ("???", "unknown", "medial_wall", "medial wall", "background")


@dataclass(frozen=True, eq=False)
class Target:
    name: str  # the subject of error messages
    sample: Callable[[], tuple[Decoding, SampledMap]]
    template: Decoding  # the result without words


def create_map_target(source: DecodingInput, template: Decoding, name: str) -> Target:
    def sample() -> tuple[Decoding, SampledMap]:
        volume, sign = source.get_volume(template.volume - 1), template.sign
        if source.kind in ("probability", "foci"):
            weights = Volume(select_sign(normalize_values(volume.data, name), sign, name), volume.affine)
            sampled = replace(sample_region(weights, name), is_region=source.kind == "probability")
        else:
            sampled = sample_map(volume, sign, name, nan_is_unmeasured=source.surface is not None)
        peak = find_map_peak(volume, sign, sampled)
        return replace(template, peak=peak, region=find_regions(peak)[0]), sampled

    return Target(name, sample, template)


def create_label_targets(source: DecodingInput, template: Decoding, name: str) -> Iterator[Target]:
    volume = source.get_volume(template.volume - 1)
    is_set = find_labelled_voxels(volume.data)
    values = volume.data[is_set]
    check_integer_labels(values, name)
    labels = np.unique(rounded := np.rint(values))
    check_range(f"The number of labels in {name}", len(labels), 1, MAX_LABEL_COUNT)
    numbers = np.zeros(volume.data.shape, np.int16)
    numbers[is_set] = np.searchsorted(labels, rounded) + 1
    names = source.get_label_names(template.volume - 1)
    if names and not any(label in names for label in labels.tolist()):
        raise VoxiconError(f"The label table names none of the labels of {name}, such as {labels[0]:.0f}.")
    for number, (label, box) in enumerate(
        zip(map(int, labels), ndimage.find_objects(numbers), strict=True), start=1
    ):
        label_name = names.get(label) or f"label {label}"
        if source.surface and label_name.lower() in BACKGROUND_NAMES:
            continue
        mask = crop_volume((numbers[box] == number).astype(np.float32), volume.affine, box)
        peak = find_peak(mask)
        volume_mm3 = round(float(mask.data.sum() * abs(np.linalg.det(volume.affine))), 3)
        result = replace(
            template,
            label=label,
            name=label_name,
            peak=peak,
            region=find_nearest_region(mask, peak),
            volume_mm3=volume_mm3,
        )
        yield _create_region_target(result, mask, f"Label {label} of {name}")


def create_cluster_targets(
    source: DecodingInput, template: Decoding, name: str, threshold: float | None, min_volume_mm3: float
) -> Iterator[Target]:
    volume = source.get_volume(template.volume - 1)
    magnitudes = select_sign(replace_non_finite(volume.data), template.sign, name)
    if threshold is None:
        threshold = _select_default_threshold(magnitudes[magnitudes > 0], source)
    elif template.sign == "negative":
        threshold = abs(threshold)
    elif source.kind in ("p", "1-p") and 0 < threshold < 1:
        threshold = float(convert_p_to_z(convert_threshold_to_p(threshold, source.kind)))
    clusters = find_clusters(
        volume, threshold, template.sign, min_volume_mm3=min_volume_mm3, max_count=MAX_CLUSTER_COUNT + 1
    )
    if not clusters:
        size = f" of at least {min_volume_mm3:g} mm³" * bool(min_volume_mm3)
        raise VoxiconError(
            f"{name} has no cluster{size} at the threshold {threshold:.3g}; "
            f"its peak is {magnitudes.max():.3g}."
        )
    if len(clusters) > MAX_CLUSTER_COUNT:
        raise VoxiconError(
            f"{name} has more than {MAX_CLUSTER_COUNT:,} clusters at the threshold {threshold:.3g}. "
            "Raise the threshold or the minimum volume."
        )
    for number, cluster in enumerate(clusters, start=1):
        result = replace(
            template,
            cluster=number,
            peak=cluster.peak,
            peak_value=cluster.peak_value,
            region=cluster.region,
            volume_mm3=cluster.volume_mm3,
            threshold=threshold,
            min_volume_mm3=min_volume_mm3,
        )
        weights = Volume(cluster.magnitudes.data / abs(cluster.peak_value), cluster.magnitudes.affine)
        yield _create_region_target(result, weights, f"Cluster {number} of {name}")


def _select_default_threshold(magnitudes: FloatArray, source: DecodingInput) -> float:
    """Return the smallest of `magnitudes` if they are thresholded already."""
    smallest, largest = float(magnitudes.min()), float(magnitudes.max())
    if smallest > 0.1 * largest or 1.6 < smallest < 10:
        return smallest
    if source.kind == "probability":
        return largest / 2
    if source.kind != "foci" and DEFAULT_Z_THRESHOLD < largest < 50:
        return DEFAULT_Z_THRESHOLD
    return float(np.quantile(magnitudes[magnitudes > 1e-3 * largest], DEFAULT_QUANTILE))


def _create_region_target(template: Decoding, weights: Volume, name: str) -> Target:
    return Target(name, lambda: (template, sample_region(weights, name)), template)
