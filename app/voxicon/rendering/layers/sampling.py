"""Coordinates in mm, and the volumes and samples that layers are drawn from."""

import itertools
import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from atlas_core.anatomy import Volume
from atlas_core.arrays import FloatArray, IntArray
from atlas_core.model.grid import Grid

# x, y and z as arrays that broadcast together, so an axis-aligned slice needs only 1D index arithmetic.
type Coordinates = Sequence[FloatArray]


class Sample(NamedTuple):
    """A layer's data at a set of coordinates, independent of its colour scale."""

    values: FloatArray
    labels: IntArray | None = None  # factor or label numbers; 0 for none
    alpha: FloatArray | None = None  # a factor on the opacity


@lru_cache(maxsize=4)
def build_index_volume(grid: Grid, dilation_mm: float = 0) -> Volume:
    """Return each voxel's index in a masked vector, or -1. Voxels within `dilation_mm` copy a neighbour's."""
    step_count = math.ceil(dilation_mm / grid.spacing)
    indices = np.pad(grid.to_volume(np.arange(1, grid.size + 1)).data - 1, step_count, constant_values=-1)
    for _ in range(step_count):
        previous = indices
        for axis, shift in itertools.product(range(3), (1, -1)):
            indices = np.where(indices < 0, np.roll(previous, shift, axis), indices)
    affine = grid.affine.copy()
    affine[:3, 3] -= step_count * grid.spacing
    return Volume(indices, affine)


def stack_coordinates(coordinates: Coordinates) -> FloatArray:
    """Return points of shape (..., 3)."""
    return np.stack(np.broadcast_arrays(*coordinates), axis=-1)


def compute_bounds(volume: Volume) -> FloatArray:
    """Return the lowest and highest mm of the volume's voxel faces, with shape (2, 3)."""
    corners = np.array(list(itertools.product(*((-0.5, length - 0.5) for length in volume.data.shape[:3]))))
    points = corners @ volume.affine[:3, :3].T + volume.affine[:3, 3]
    return np.array([points.min(axis=0), points.max(axis=0)])
