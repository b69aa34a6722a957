"""Nearest-neighbour, trilinear and majority sampling of a volume at coordinates in mm."""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from atlas_core.anatomy import Volume
from atlas_core.arrays import FloatArray, IntArray
from voxicon.rendering.layers.sampling import Coordinates

type Neighbours = Sequence[NDArray[Any]]  # from `gather_values`, or an elementwise function of each array
type AxisTaps = list[tuple[IntArray, FloatArray]]  # one or two voxel indices along an axis, with weights

MIN_SUPPORT = 0.4  # the trilinear weight of nonzero voxels at the edge of a smoothed region
# By whether an index varies along the rows and along the columns of a 2D image:
PLANE_ROLES: frozendict[tuple[bool, ...], int] = frozendict(
    {(False, False): 0, (True, False): 1, (False, True): 2}
)  # depth, rows, columns


class LabelCandidates(NamedTuple):
    labels: NDArray[Any]  # of any one neighbour of each coordinate
    mixed: IntArray  # the flat indices of the coordinates whose neighbours differ
    candidates: NDArray[Any]  # (neighbours, mixed)
    weights: FloatArray  # (neighbours, mixed)


class Stencil(ABC):
    """The voxels around each coordinate, with their trilinear weights."""

    @abstractmethod
    def gather_values(self, data: NDArray[Any]) -> Neighbours:
        """Return `data`, which has the volume's shape, at the voxels around the coordinates."""

    @abstractmethod
    def interpolate_values(self, neighbours: Neighbours) -> FloatArray: ...

    @abstractmethod
    def _list_candidates(self, neighbours: Neighbours) -> LabelCandidates: ...

    def interpolate_nonzero(self, neighbours: Neighbours) -> FloatArray:
        """Interpolate among nonzero voxels only, so a thresholded map keeps its extent and edge values."""
        support = self.interpolate_values([values != 0 for values in neighbours])
        return self.interpolate_values(neighbours) / support.clip(MIN_SUPPORT) * (support >= MIN_SUPPORT)

    def select_majority(self, neighbours: Neighbours) -> NDArray[Any]:
        """Return the nonzero label with the largest total weight, or 0 below `MIN_SUPPORT`."""
        labels, mixed, candidates, weights = self._list_candidates(neighbours)
        weights *= candidates != 0
        votes = np.array([((candidates == candidate) * weights).sum(axis=0) for candidate in candidates])
        labels.put(mixed, candidates[votes.argmax(axis=0), np.arange(len(mixed))])
        labels *= self.interpolate_values([values != 0 for values in neighbours]) >= MIN_SUPPORT
        return labels


class PointStencil(Stencil):
    """For any coordinates. It holds a flat index and a weight for each neighbour of each coordinate."""

    def __init__(self, volume: Volume, taps: Sequence[AxisTaps]) -> None:
        _, row_count, row_length = volume.data.shape[:3]
        self.indices: list[IntArray] = []
        self.weights: list[FloatArray] = []
        for (i, u), (j, v) in itertools.product(*taps[:2]):
            row_start, row_weight = (i * row_count + j) * row_length, u * v
            self.indices += [row_start + k for k, _ in taps[2]]
            self.weights += [row_weight * w for _, w in taps[2]]

    def gather_values(self, data: NDArray[Any]) -> Neighbours:
        flat = data.ravel()  # a C-contiguous array avoids a copy
        return [flat.take(index) for index in self.indices]

    def interpolate_values(self, neighbours: Neighbours) -> FloatArray:
        total = np.zeros(self.weights[0].shape, np.float32)
        for weight, values in zip(self.weights, neighbours, strict=True):
            total += weight * values
        return total

    def _list_candidates(self, neighbours: Neighbours) -> LabelCandidates:
        mixed = np.flatnonzero(np.any([other != neighbours[0] for other in neighbours], axis=0))
        candidates, weights = (
            np.array([array.take(mixed) for array in arrays]) for arrays in (neighbours, self.weights)
        )
        return LabelCandidates(neighbours[0].copy(), mixed, candidates, weights)


class PlaneStencil(Stencil):
    """For an image aligned with the voxel axes. Interpolating one axis at a time is several times faster."""

    def __init__(self, taps: Sequence[AxisTaps], axes: Sequence[int]) -> None:
        """`axes` are the volume's axes along the image's depth, rows and columns."""
        self._axes = axes
        self._window = tuple(slice(taps[axis][0][0].min(), taps[axis][-1][0].max() + 1) for axis in axes)
        self._taps = [
            [(index.ravel() - part.start, weight) for index, weight in taps[axis]]
            for axis, part in zip(axes, self._window, strict=True)
        ]

    def gather_values(self, data: NDArray[Any]) -> Neighbours:
        return [data.transpose(self._axes)[self._window]]

    def interpolate_values(self, neighbours: Neighbours) -> FloatArray:
        values = neighbours[0].astype(np.float32, order="C")
        for axis in (0, 2, 1):  # the full-size step then copies whole rows
            values = reduce(np.add, (values.take(index, axis) * weight for index, weight in self._taps[axis]))
        return np.asarray(values[0])

    def _list_candidates(self, neighbours: Neighbours) -> LabelCandidates:
        [block] = neighbours
        lowest, highest = (self._reduce_neighbours(function, block) for function in (np.minimum, np.maximum))
        mixed = np.flatnonzero(lowest != highest)
        depth_taps, row_taps, column_taps = self._taps
        row_taps, column_taps = (
            [(index.take(pixels), weight.take(pixels)) for index, weight in taps]
            for taps, pixels in zip((row_taps, column_taps), np.divmod(mixed, lowest.shape[1]), strict=True)
        )
        corners = list(itertools.product(depth_taps, row_taps, column_taps))
        candidates = np.array([block[i, j, k] for (i, _), (j, _), (k, _) in corners])
        weights = np.array([u.ravel() * v * w for (_, u), (_, v), (_, w) in corners])
        return LabelCandidates(lowest, mixed, candidates, weights)

    def _reduce_neighbours(self, function: np.ufunc, values: NDArray[Any]) -> NDArray[Any]:
        for axis in (0, 2, 1):
            values = reduce(function, (values.take(index, axis) for index, _ in self._taps[axis]))
        return np.asarray(values[0])


def create_stencil(volume: Volume, coordinates: Coordinates, *, smooth: bool = True) -> Stencil:
    """Without `smooth`, each coordinate has one neighbour: the nearest voxel."""
    taps = compute_taps(volume, coordinates, smooth=smooth)
    roles = [PLANE_ROLES.get(tuple(length > 1 for length in axis[0][0].shape)) for axis in taps]
    if set(roles) == {0, 1, 2}:
        return PlaneStencil(taps, [roles.index(role) for role in range(3)])
    return PointStencil(volume, taps)


def compute_taps(volume: Volume, coordinates: Coordinates, *, smooth: bool = True) -> list[AxisTaps]:
    """Return the taps along each axis of `volume`. A tap outside it has a clipped index and no weight."""
    taps = []
    for row, length in zip(np.linalg.inv(volume.affine).round(12)[:3], volume.data.shape[:3], strict=True):
        position = row[3] + sum(scale * mm for scale, mm in zip(row[:3], coordinates, strict=True) if scale)
        position = np.clip(position, -2, length + 1)
        lower = np.floor(position if smooth else position + 0.5)
        fraction = (position - lower if smooth else np.zeros_like(lower)).astype(np.float32)
        pairs = [(lower, 1 - fraction), (lower + 1, fraction)][: 2 if fraction.any() else 1]
        taps.append(
            [
                (index.clip(0, length - 1).astype(np.intp), weight * ((index >= 0) & (index < length)))
                for index, weight in pairs
            ]
        )
    return taps
