"""An analysis mask, created from an image or from named regions."""

import base64
import math
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
lazy from scipy import ndimage

from atlas_core.anatomy import AAL_REGION_COUNT, Volume, build_region_volume, load_region_names
from atlas_core.arrays import BoolArray, FloatArray
from atlas_core.errors import VoxiconError
lazy from atlas_core.io.nifti import ImageSource, get_image_name, read_image

# Fractions of an image's largest magnitude.
MAX_RESIDUE = 0.008  # two steps of an 8-bit scale
MIN_SIGNAL = 1e-4
MAX_RINGING = 0.2
RINGING_WINDOW_VOXELS = 9
MIN_LOBE_COUNT = 5
MIN_GAP_RATIO = 10  # between the largest rounding residue and the smallest real value


@dataclass(frozen=True)
class Mask:
    """A bit-packed, compressed mask, so that settings are hashable and serializable."""

    name: str
    shape: tuple[int, ...]
    affine: tuple[float, ...] = field(repr=False)
    packed: bytes = field(repr=False)

    @classmethod
    def from_volume(cls, name: str, volume: Volume) -> Mask:
        if volume.data.ndim != 3:
            raise VoxiconError(f"{name} has {volume.data.shape[3]} volumes, but a mask must have one.")
        inside = find_mask_voxels(volume.data)
        if not inside.any():
            raise VoxiconError(f"{name} is empty: a mask needs voxels that are not zero.")
        packed = zlib.compress(np.packbits(inside).tobytes())
        return cls(name, inside.shape, tuple(volume.affine.ravel().tolist()), packed)

    @cached_property
    def volume(self) -> Volume:
        size = math.prod(self.shape)
        bits = np.frombuffer(zlib.decompressobj().decompress(self.packed, size // 8 + 1), np.uint8)
        return Volume(
            np.unpackbits(bits)[:size].reshape(self.shape).view(bool), np.reshape(self.affine, (4, 4))
        )

    def contains(self, points: ArrayLike) -> BoolArray:
        return self.volume.sample_points(points)

    def to_json(self) -> dict[str, Any]:
        packed = base64.b64encode(self.packed).decode()
        return {"name": self.name, "shape": self.shape, "affine": self.affine, "packed": packed}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Mask:
        packed = base64.b64decode(data["packed"])
        return cls(str(data["name"]), tuple(data["shape"]), tuple(data["affine"]), packed)


def read_mask(path: ImageSource) -> Mask:
    """Create a mask from the finite, non-zero voxels of an image.

    Rounding residue counts as zero. An ROI that fades out, as after spline resampling, is cut at half
    of its height.

    Parameters
    ----------
    path : str, Path, nibabel image or Volume
        A 3D image on any grid, whose header maps to MNI or Talairach space.

    Returns
    -------
    Mask
        For `BuildSettings.mask` or `CorpusFilter.within`.

    Raises
    ------
    VoxiconError
        If the image is unreadable, empty or 4D, or its header does not determine its position.
    """
    return Mask.from_volume(get_image_name(path), read_image(path, max_volume_count=1))


def region_mask(names: Sequence[str]) -> Mask:
    """Create a mask from named regions.

    Parameters
    ----------
    names : sequence of str
        Names of AAL or subcortical regions, in any letter case. Trailing parts may be omitted:
        "Insula" selects "Insula_L" and "Insula_R".

    Returns
    -------
    Mask
        The union of the regions, at 1 mm in MNI space.

    Raises
    ------
    VoxiconError
        If a name matches no region. The message lists the valid names.
    """
    region_names = load_region_names()
    is_selected = np.zeros(len(region_names) + 1, dtype=bool)
    for name in names:
        matches = np.array([f"{region}_".lower().startswith(f"{name}_".lower()) for region in region_names])
        if not matches.any():
            raise VoxiconError(f"No region is named {name!r}. Valid names: {', '.join(region_names)}.")
        if matches[:AAL_REGION_COUNT].any():  # "Thalamus" is AAL's region, and excludes the geniculate nuclei
            matches[AAL_REGION_COUNT:] = False
        is_selected[1:] |= matches
    return Mask.from_volume(", ".join(names) or "The region selection", build_region_volume(is_selected))


def find_mask_voxels(data: NDArray[Any]) -> BoolArray:
    """Return the finite non-zero voxels of a 3D array, without the residue of rounding or interpolation."""
    if data.dtype.kind != "f":
        return np.asarray(data != 0)
    magnitudes = np.where(np.isfinite(data), np.abs(data), 0)
    support: BoolArray = magnitudes > 0
    values = magnitudes[support]
    if has_ringing(data):
        return _threshold_at_half_height(magnitudes)
    if (values == np.rint(values)).all() and not (data < 0).any():  # binary masks and label images are exact
        return support
    # A thresholded map is large at its border, even if it holds small p-values inside. Residue is not.
    border = magnitudes[support & ~ndimage.binary_erosion(support)]
    if np.median(border) > MAX_RESIDUE * values.max():
        return support
    levels = np.unique(values).astype(float)
    lower, upper = levels[:-1], levels[1:]
    is_gap = (upper > MIN_GAP_RATIO * lower) & (lower < MAX_RESIDUE * levels[-1])
    is_gap &= upper > MIN_SIGNAL * levels[-1]
    if is_gap.any():  # rounding noise, far below every real value
        return np.asarray(magnitudes > lower[is_gap][(upper / lower)[is_gap].argmax()])
    return _threshold_at_half_height(magnitudes)


def has_ringing(data: FloatArray) -> bool:
    """Return whether `data` is a mask with the detached, faint lobes that spline interpolation leaves."""
    data = np.nan_to_num(data, posinf=0, neginf=0)
    maximum = data.max(initial=0)
    support = data > maximum / 512  # half of an 8-bit step, so that lobes are detached at any precision
    values = data[support]
    if not len(values) or values.min() > 1.5 * MAX_RESIDUE * maximum or data.min() < -0.5 * maximum:
        return False
    if values[values > maximum / 2].sum() < 0.45 * values.sum():  # a peak, not a plateau
        return False
    is_inner = ndimage.binary_erosion(data != 0)
    if is_inner[data > maximum / 2].mean() < 0.05:
        return False  # a thresholded p map is largest at its border
    components = ndimage.label(support)[0][support]
    is_lobe = ~np.isin(components, components[values > MAX_RINGING * maximum])
    if is_lobe.mean() < 0.1 or np.median(values[is_lobe]) > 4 * MAX_RESIDUE * maximum:
        return False
    # Separate labels with small numbers are constant, and lobes are not.
    lobes, values = components[is_lobe], values[is_lobe]
    indices = np.unique(lobes)
    is_varying = ndimage.maximum(values, lobes, indices) > ndimage.minimum(values, lobes, indices)
    return bool(is_varying.sum() >= MIN_LOBE_COUNT)


def _threshold_at_half_height(magnitudes: FloatArray) -> BoolArray:
    """Interpolation leaves a continuum, in which the original edge lies at half the interior's height."""
    maximum = magnitudes.max()
    interior = magnitudes[magnitudes > MAX_RINGING * maximum].astype(float)
    threshold = np.quantile(interior, 0.5, weights=interior, method="inverted_cdf") / 2
    # A region with a lower value, such as label 1 beside label 10, has its own height.
    local_maxima = ndimage.maximum_filter(magnitudes, RINGING_WINDOW_VOXELS)
    is_lower_region = (local_maxima < 2 * threshold) & (local_maxima > 2 * MAX_RESIDUE * maximum)
    return np.asarray(magnitudes > np.where(is_lower_region, local_maxima / 2, threshold))
