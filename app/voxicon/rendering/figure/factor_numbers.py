"""Positions for factor numbers on the brain, so that the legend does not depend on colour alone."""

from collections.abc import Iterator, Mapping

import numpy as np
lazy from scipy import ndimage

from atlas_core.arrays import FloatArray, IntArray
from voxicon.rendering.cube.orbit import Projection

CELL_SIZE_MM = 0.8
CLOSING_SIZE = 4  # cells; larger than a triangle, so that a surface's vertices occlude what is behind it


def compute_label_positions(
    labels: IntArray, pixels_per_cell: float, size: float
) -> list[tuple[int, FloatArray]]:
    """Return (label, pixel) for each patch of `labels[x, y]` that can hold digits of `size` pixels."""
    positions: list[tuple[int, FloatArray]] = []
    for inner_radius, label, cell in sorted(_find_patches(labels), key=lambda patch: -patch[0]):
        centre = (cell + 0.5) * pixels_per_cell
        is_numbered = any(label == other for other, _ in positions)
        is_separated = all(np.hypot(*(centre - occupied)) > 1.5 * size for _, occupied in positions)
        if is_separated and inner_radius * pixels_per_cell > size * (0.9 if is_numbered else 0.4):
            positions.append((label, centre))
    return positions


def compute_number_positions(
    blob_points: Mapping[int, FloatArray], projection: Projection, size: float
) -> list[tuple[int, FloatArray]]:
    """Return (factor, pixel) for each visible patch of a blob that can hold digits of `size` pixels."""
    if not blob_points:
        return []
    points = np.concatenate(list(blob_points.values()))
    factors = np.repeat(list(blob_points), list(map(len, blob_points.values())))
    depth_order = np.argsort(points @ projection.orbit.basis[2])
    pixels_per_cell = CELL_SIZE_MM * projection.pixels_per_mm
    cells = np.floor(projection.project_to_screen(points[depth_order]) / pixels_per_cell).astype(int)
    origin = cells.min(axis=0) - CLOSING_SIZE
    depth_rank = np.zeros(cells.max(axis=0) - origin + CLOSING_SIZE, int)
    np.maximum.at(depth_rank, tuple((cells - origin).T), np.arange(1, len(cells) + 1))
    labels = np.pad(factors[depth_order], (1, 0))[ndimage.grey_closing(depth_rank, CLOSING_SIZE)]
    positions = compute_label_positions(labels, pixels_per_cell, size)
    return [(factor, position + origin * pixels_per_cell) for factor, position in positions]


def _find_patches(labels: IntArray) -> Iterator[tuple[float, int, FloatArray]]:
    """Yield the inner radius, label and centre of each connected patch, in cells."""
    for label, bounds in enumerate(ndimage.find_objects(labels), 1):
        if bounds is None:
            continue
        patches, patch_count = ndimage.label(np.pad(labels[bounds] == label, 1))
        edge_distance = ndimage.distance_transform_edt(patches)
        origin = np.array([axis.start - 1 for axis in bounds])
        smoothed = ndimage.gaussian_filter(edge_distance, 1)
        for centre in ndimage.maximum_position(smoothed, patches, range(1, patch_count + 1)):
            yield edge_distance[centre], label, origin + centre
