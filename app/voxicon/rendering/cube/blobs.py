"""Each factor's core as a smooth blob.

The territories fill the whole brain, so a blob encloses only the highest-weighted voxels of its factor.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from atlas_core.arrays import FloatArray, IntArray
from atlas_core.model.atlas import Atlas
from atlas_core.model.factors.labels import compute_factor_contributions
from voxicon.rendering.cube.look import select_core_voxels
from voxicon.rendering.cube.surfaces import Field, Surface, build_lattice
from voxicon.rendering.layers.sampling import build_index_volume
from voxicon.rendering.layers.stencils import PointStencil, compute_taps

MIN_BLUR_MM = 3.4
BLUR_PER_VOXEL = 0.56  # the smallest sigma, in voxels, that removes the corners of a coarse grid
EDGE_STEEPNESS = 4.0


@dataclass(frozen=True, eq=False)
class Blob:
    factor: int
    centres: FloatArray  # of the voxels of the core
    surface: Surface
    shadows: tuple[Field, ...]  # projections along x, y and z; the shadow is where they exceed 1
    vertex_voxels: IntArray  # (8, vertices): the voxels around each vertex
    vertex_weights: FloatArray  # their weights, which sum to 1 and exclude other factors' voxels

    def interpolate_voxels(self, values: FloatArray | IntArray) -> FloatArray:
        """Map `values`, one for each voxel of the atlas, to the vertices of the surface."""
        return np.asarray((values.take(self.vertex_voxels) * self.vertex_weights).sum(axis=0))


class BlobCache:
    """The blobs of one fit at one extent, each built on first use."""

    def __init__(self, atlas: Atlas, extent: float, step: float) -> None:
        """`step` is the size of the surfaces' triangles, in mm."""
        self._atlas, self._extent, self._step = atlas, extent, step
        self._blur = max(MIN_BLUR_MM, BLUR_PER_VOXEL * atlas.grid.spacing)
        self._blobs: dict[int, Blob | None] = {}

    def get_blob(self, factor: int) -> Blob | None:
        """Return the blob of `factor`, or None if it labels no voxel."""
        if factor not in self._blobs:
            core = select_core_voxels(self._atlas, factor, self._extent)
            self._blobs[factor] = self._build_blob(factor, core) if len(core) else None
        return self._blobs[factor]

    def _build_blob(self, factor: int, core: IntArray) -> Blob:
        grid = self._atlas.grid
        centres, margin = grid.centres[core], grid.spacing + 2.5 * self._blur
        axes = build_lattice(centres.min(axis=0) - margin, centres.max(axis=0) + margin, self._step)
        smoothed = self._smooth_values(self._compute_membership(factor, core), axes)
        # This isovalue preserves the core's volume, so blurring cannot erase a small blob.
        interior_count = max(round(len(core) * (grid.spacing / self._step) ** 3), 8)
        level = np.partition(smoothed.values, -interior_count - 1, axis=None)[-interior_count - 1] * 0.999
        values = np.zeros_like(smoothed.values)  # an empty border closes the surface
        values[1:-1, 1:-1, 1:-1] = smoothed.values[1:-1, 1:-1, 1:-1] / level
        surface = Surface.from_isovalue(Field(values, axes), 1.0)
        shadows = tuple(Field(values.max(axis=axis), axes[:axis] + axes[axis + 1 :]) for axis in range(3))
        return Blob(factor, centres, surface, shadows, *self._find_vertex_voxels(factor, core, surface))

    def _compute_membership(self, factor: int, core: IntArray) -> FloatArray:
        """Return graded membership, above 0.5 only in `core`, for sub-voxel accuracy at the edge."""
        atlas, factor_slice = self._atlas, slice(factor - 1, factor)
        contribution = compute_factor_contributions(
            atlas.word_weights[:, factor_slice], atlas.voxel_weights[factor_slice]
        )[0]
        best, second = self._two_largest_contributions
        threshold = np.maximum(np.where(atlas.labels == factor, second, best), contribution[core].min())
        relative_margin = (contribution - threshold) / np.maximum(contribution, threshold).clip(
            np.finfo(np.float32).tiny
        )
        membership: FloatArray = (0.5 + EDGE_STEEPNESS * relative_margin).clip(0, 1) * atlas.reached
        return membership

    def _find_vertex_voxels(
        self, factor: int, core: IntArray, surface: Surface
    ) -> tuple[IntArray, FloatArray]:
        index_volume = build_index_volume(self._atlas.grid)
        stencil = PointStencil(index_volume, compute_taps(index_volume, tuple(surface.points.T)))
        voxels = np.array(stencil.gather_values(index_volume.data))
        is_in_factor = (voxels >= 0) & (self._atlas.labels[voxels] == factor)
        # A vertex with no adjacent voxel of its factor takes the value of the core's weakest voxel.
        weights = np.array(stencil.weights) * is_in_factor + 1e-6
        return np.where(is_in_factor, voxels, core[-1]), weights / weights.sum(axis=0)

    def _smooth_values(self, values: FloatArray, axes: list[FloatArray]) -> Field:
        grid = self._atlas.grid
        return Field(grid.to_volume(values).data, grid.axes).resample_to(axes, self._blur)

    @cached_property
    def _two_largest_contributions(self) -> tuple[FloatArray, FloatArray]:
        best, second = np.zeros((2, self._atlas.grid.size), np.float32)
        for row in compute_factor_contributions(self._atlas.word_weights, self._atlas.voxel_weights):
            second, best = np.maximum(second, np.minimum(best, row)), np.maximum(best, row)
        return best, second
