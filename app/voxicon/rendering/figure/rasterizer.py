"""A software rasterizer for the cortical mesh, so that surface figures need no OpenGL."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from atlas_core.arrays import BoolArray, FloatArray, IntArray

EDGE_TOLERANCE = 1e-4  # of a barycentric weight, so that rounding leaves no gap between faces


class Raster(NamedTuple):
    is_covered: BoolArray  # (rows, columns)
    vertices: IntArray  # (covered pixels, 3): the nearest triangle at each covered pixel, in row order
    weights: FloatArray  # (covered pixels, 3): barycentric

    def interpolate_values(self, values: FloatArray | BoolArray) -> FloatArray:
        """Return per-vertex `values` (vertices, ...) at each covered pixel."""
        # Pixels run along the last axis, where NumPy's loops are fastest.
        corners = values.T.astype(np.float32).take(self.vertices.T, axis=-1)
        corners *= self.weights.T
        result: FloatArray = corners.sum(axis=-2).T
        return result

    def build_image[Scalar: np.generic](self, values: NDArray[Scalar]) -> NDArray[Scalar]:
        """Return an image with `values` at the covered pixels, and 0 elsewhere."""
        image = np.zeros_like(values, shape=self.is_covered.shape + values.shape[1:])
        image[self.is_covered] = values
        return image


def rasterize_mesh(points: FloatArray, faces: IntArray, size: tuple[int, int]) -> Raster:
    """Rasterize the front faces. `points` holds the column, the row and the distance towards the viewer."""
    width, height = size
    x, y, z = points.T.astype(np.float32).take(faces.T, axis=1)  # each is (corners, faces)
    top, bottom = _find_pixel_range(y.min(axis=0), y.max(axis=0), height)
    areas = (x[1] - x[0]) * (y[2] - y[0]) - (y[1] - y[0]) * (x[2] - x[0])
    # Rows run downwards, so front faces are clockwise. A scanline is one row of one face.
    face, row = _expand_ranges(top, (bottom - top) * (areas < 0))
    x, y = x[:, face], y[:, face] - (row + 0.5).astype(np.float32)

    # Along a scanline, each corner's barycentric weight is `slope * (column + 0.5 - x[0]) + intercept`.
    following, preceding, dx = [1, 2, 0], [2, 0, 1], x - x[0]
    slopes = (y[following] - y[preceding]) / areas[face]
    intercepts = (dx[following] * y[preceding] - dx[preceding] * y[following]) / areas[face]
    with np.errstate(divide="ignore", invalid="ignore"):
        crossings = x[0] - (intercepts + EDGE_TOLERANCE) / slopes
    left, right = _find_pixel_range(
        np.where(slopes > 0, crossings, x.min(axis=0)).max(axis=0),
        np.where(slopes < 0, crossings, x.max(axis=0)).min(axis=0),
        width,
    )
    scanline, column = _expand_ranges(left, (right - left).clip(0))
    weights = slopes.take(scanline, axis=1) * (column.astype(np.float32) + (0.5 - x[0]).take(scanline))
    weights += intercepts.take(scanline, axis=1)
    face, pixel = face.take(scanline), (row * width).take(scanline) + column

    depth = (weights * z.take(face, axis=1)).sum(axis=0)
    depth_buffer = np.full(width * height, -np.inf, np.float32)
    np.maximum.at(depth_buffer, pixel, depth)
    nearest = np.flatnonzero(depth == depth_buffer[pixel])
    candidate_buffer = np.full(len(depth_buffer), -1)
    candidate_buffer[pixel[nearest]] = nearest
    is_covered = candidate_buffer >= 0
    selected = candidate_buffer[is_covered]
    vertices = faces.T.take(face[selected], axis=1)
    return Raster(is_covered.reshape(height, width), vertices.T, weights.take(selected, axis=1).T)


def _find_pixel_range(low: FloatArray, high: FloatArray, length: int) -> tuple[IntArray, IntArray]:
    """Return the start and the stop index of the pixels whose centres lie from `low` to `high`."""
    start, stop = np.clip([np.ceil(low - 0.5), np.floor(high + 0.5)], 0, length).astype(int)
    return start, stop


def _expand_ranges(starts: IntArray, lengths: IntArray) -> tuple[IntArray, IntArray]:
    """Return each element of the concatenated ranges as the index of its range, and its value."""
    indices = np.repeat(np.arange(len(starts)), lengths)
    return indices, np.arange(len(indices)) + (starts + lengths - lengths.cumsum()).take(indices)
