"""The representation of smoothed foci as row vectors: masked voxels, or coefficients of a small basis."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

import numpy as np

from atlas_core.arrays import BoolArray, FloatArray
from atlas_core.model.grid import Grid
from atlas_core.model.kernel import compute_axis_gaussians, compute_peak_height
from atlas_core.model.separable import apply_mask, transform_axes
from atlas_core.parallel import map_parallel, split_into_slices
from atlas_core.progress import Progress, ignore_progress

BASIS_TOLERANCE = 2e-3  # the relative error that one truncation of the basis adds to a Gaussian
MAX_COMPRESSION_RATIO = 0.5  # coefficients per voxel of the bounding box
MIN_TABLE_STEPS_PER_SIGMA = 512  # rounding a focus to a step then changes its Gaussian by under 0.07%
TABLE_MARGIN_SIGMAS = 7  # a more distant Gaussian is zero
BATCH_VALUES = 700_000  # the size of one task's temporary arrays


@dataclass(frozen=True, eq=False)
class AxisBasis:
    """The principal components of the Gaussians along one axis."""

    positions: FloatArray  # of the planes, in mm
    sigma: float
    vectors: FloatArray  # (planes, vectors), by descending energy
    energies: FloatArray  # as fractions of the total

    @classmethod
    def fit_gaussians(cls, positions: FloatArray, sigma: float) -> AxisBasis:
        centres = np.arange(positions[0] - 2 * sigma, positions[-1] + 2 * sigma, sigma / 4)
        gaussians = compute_axis_gaussians(positions, centres, sigma).astype(float)
        eigenvalues, vectors = np.linalg.eigh(gaussians @ gaussians.T)
        energies = eigenvalues / eigenvalues.sum()
        retained = np.flatnonzero(np.cumsum(energies) > BASIS_TOLERANCE**2)[::-1]
        return cls(
            positions, sigma, np.ascontiguousarray(vectors[:, retained], np.float32), energies[retained]
        )

    def get_coefficients(self, centres: FloatArray) -> FloatArray:
        """Return the coefficients (vectors, centres) of the Gaussians at `centres`."""
        step, first, table = self._table
        return table.take(np.rint(centres / step).astype(np.intp) - first, axis=1, mode="clip")

    @cached_property
    def _table(self) -> tuple[float, int, FloatArray]:
        """A step in mm, and from its multiple `first` on, the coefficients of a Gaussian at each multiple."""
        step = 2 ** math.floor(math.log2(self.sigma / MIN_TABLE_STEPS_PER_SIGMA))  # exact for integer foci
        margin = TABLE_MARGIN_SIGMAS * self.sigma
        first, last = round((self.positions[0] - margin) / step), round((self.positions[-1] + margin) / step)
        gaussians = compute_axis_gaussians(self.positions, np.arange(first, last) * step, self.sigma)
        return step, first, self.vectors.T @ gaussians


@dataclass(frozen=True, eq=False)
class VolumeBasis:
    """The representation of a volume as a row vector.

    Where the spacing is much smaller than sigma, a few basis vectors per axis span all sums of Gaussians, and
    a row contains their coefficients. Otherwise it contains the masked voxels.
    """

    grid: Grid  # cropped
    sigma: float
    bases: tuple[AxisBasis, ...] | None
    is_retained: BoolArray  # (x, y): the pairs of basis vectors or planes that are computed; one run per row

    @classmethod
    def create_identity(cls, grid: Grid, sigma: float) -> VolumeBasis:
        grid = grid.crop_to_mask()
        is_used = grid.inside.any(axis=2)
        is_after_first = np.logical_or.accumulate(is_used, axis=1)
        return cls(
            grid, sigma, None, is_after_first & np.logical_or.accumulate(is_used[:, ::-1], axis=1)[:, ::-1]
        )

    @classmethod
    def create_compressed(cls, grid: Grid, sigma: float) -> VolumeBasis:
        grid = grid.crop_to_mask()
        bases = tuple(AxisBasis.fit_gaussians(axis, sigma) for axis in grid.axes)
        if math.prod(len(basis.energies) for basis in bases) >= MAX_COMPRESSION_RATIO * grid.inside.size:
            return cls.create_identity(grid, sigma)
        energies = np.outer(bases[0].energies, bases[1].energies)
        ascending = np.sort(energies, axis=None)
        min_energy = ascending[np.searchsorted(ascending.cumsum(), BASIS_TOLERANCE**2)]
        return cls(grid, sigma, bases, energies >= min_energy)

    @property
    def coefficient_shape(self) -> tuple[int, int]:
        """The number of retained pairs, and of basis vectors or planes along z."""
        depth = len(self.bases[2].energies) if self.bases else self.grid.inside.shape[2]
        return int(self.is_retained.sum()), depth

    @property
    def column_count(self) -> int:
        return math.prod(self.coefficient_shape) if self.bases else self.grid.size

    def encode(self, foci: FloatArray, weights: FloatArray) -> FloatArray:
        """Return one row per set of `foci` (3, rows, n), weighted by `weights` (rows, n)."""
        x, y, z = (
            self.bases[axis].get_coefficients(centres.ravel())
            if self.bases
            else compute_axis_gaussians(self.grid.axes[axis], centres.ravel(), self.sigma)
            for axis, centres in enumerate(foci)
        )
        starts, lengths = self.is_retained.argmax(axis=1).tolist(), self.is_retained.sum(axis=1).tolist()
        planes = np.empty((sum(lengths), weights.size), np.float32)
        for factor, start, length, end in zip(x, starts, lengths, accumulate(lengths), strict=True):
            np.multiply(factor, y[start : start + length], out=planes[end - length : end])
        depths = z.reshape(-1, *weights.shape) * (weights * np.float32(compute_peak_height(self.sigma)))
        boxes = planes.reshape(-1, *weights.shape).transpose(1, 0, 2) @ depths.transpose(1, 2, 0).copy()
        rows: FloatArray = boxes.reshape(len(weights), -1)
        return rows if self.bases else rows.compress(self.grid.inside[self.is_retained].ravel(), axis=1)

    def decode(self, rows: FloatArray, step: int = 1, progress: Progress = ignore_progress) -> FloatArray:
        """Return `rows` as masked vectors on `grid.downsample(step)`. The identity basis needs `step` 1."""
        if not self.bases:
            return rows
        grid, slices = self.grid.downsample(step), self.grid.get_plane_slices(step)
        matrices = [basis.vectors[planes] for basis, planes in zip(self.bases, slices, strict=True)]
        values = np.empty((len(rows), grid.size), np.float32)
        pair_count, depth = self.coefficient_shape

        def decode_batch(batch: slice) -> None:
            boxes = np.zeros((batch.stop - batch.start, *self.is_retained.shape, depth), np.float32)
            boxes[:, self.is_retained] = rows[batch].reshape(-1, pair_count, depth)
            values[batch] = apply_mask(transform_axes(boxes, matrices), grid)

        batch_size = max(1, BATCH_VALUES // (4 * max(grid.inside.size, self.column_count)))
        map_parallel(decode_batch, split_into_slices(len(rows), batch_size), progress, "Sampling the grid")
        return values
