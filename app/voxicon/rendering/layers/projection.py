"""A map on a regular MNI lattice, and its maximum intensity projections."""

from functools import lru_cache

import numpy as np

from atlas_core.anatomy import Volume
from atlas_core.arrays import FloatArray
from voxicon.rendering.layers.colors import LABEL_COLORMAP
from voxicon.rendering.layers.stencils import create_stencil
from voxicon.rendering.layers.values import MapLayer

LATTICE_BOUNDS = ((-84, -114, -78), (84, 84, 90))  # mm
SPACING_RANGE = (2.0, 4.0)  # mm
MIN_SAMPLE_SPACING_MM = 1.0


def resample_to_lattice(layer: MapLayer) -> tuple[FloatArray, list[FloatArray]]:
    """Return the map on an axis-aligned lattice around the brain, and the lattice's mm along each axis."""
    return _resample_volume(layer.volume)


def project_maximum(layer: MapLayer, axis: int) -> tuple[FloatArray, list[FloatArray]]:
    """Return the value of largest magnitude and selected sign along `axis`, with the other two axes' mm."""
    values, axes = resample_to_lattice(layer)
    highest, lowest = values.max(axis=axis), values.min(axis=axis)
    if layer.scale.sign == "both" and layer.scale.colormap != LABEL_COLORMAP:
        projection = np.where(highest >= -lowest, highest, lowest)
    else:
        projection = lowest if layer.scale.sign == "negative" else highest
    return projection, axes[:axis] + axes[axis + 1 :]


def pool_extremes(
    values: FloatArray, axes: list[FloatArray], step: float
) -> tuple[FloatArray, list[FloatArray]]:
    """Downsample to cells of `step` mm. Each keeps its value of largest magnitude, so no peak is lost."""
    pooled_axes, highest, lowest = list(axes), values, values
    for axis, mm in enumerate(axes):
        if mm[1] - mm[0] < step - 1e-3:
            cells, starts = np.unique(np.floor(mm / step + 0.5), return_index=True)
            highest, lowest = (
                np.maximum.reduceat(highest, starts, axis),
                np.minimum.reduceat(lowest, starts, axis),
            )
            pooled_axes[axis] = cells * step
    return np.where(highest >= -lowest, highest, lowest), pooled_axes


@lru_cache(maxsize=8)
def _resample_volume(volume: Volume) -> tuple[FloatArray, list[FloatArray]]:
    # The samples pass through the map's voxel centres where they can, which preserves peak values.
    voxel_sizes, axes = np.abs(volume.affine[:3, :3]).max(axis=1), []
    for size, origin, low, high in zip(voxel_sizes, volume.affine[:3, 3], *LATTICE_BOUNDS, strict=True):
        step = size * np.ceil(MIN_SAMPLE_SPACING_MM / size - 1e-3) / np.ceil(size / SPACING_RANGE[1] - 1e-3)
        axes.append(np.arange(low + (origin - low) % step, high, step))
    stencil = create_stencil(volume, np.ix_(*axes), smooth=False)
    values, axes = pool_extremes(
        stencil.interpolate_values(stencil.gather_values(volume.data)), axes, SPACING_RANGE[0]
    )
    values.flags.writeable = False
    return values, axes
