"""Rejects coordinates that are voxel indices or metres, not mm."""

import re

import numpy as np

from atlas_core.arrays import FloatArray
from atlas_core.errors import VoxiconError

MM_UNIT = re.compile(r"(?<![a-z\d])(?<!\d )mm(?![a-z\d³^])|millimet", re.IGNORECASE)
VOXEL_COLUMN = re.compile(r"vox|(?<![a-z])(?:ijk|vx|idx|ind(?:ex|ices))(?![a-z])", re.IGNORECASE)
VOXEL_TITLE = re.compile(r"vox(?:el)?\W(?:ind|coord|space|units)|\bin voxels|\(vox|\bijk\b", re.IGNORECASE)
VOXEL_COUNT_PHRASE = re.compile(
    r"\b(?:sizes?|extents?|volumes?|ke?)\W+(?:\(?k\)? |is |are |given |reported )*(?:in )?vox\w*",
    re.IGNORECASE,
)
MIN_EXTENT_MM = 0.2
MAX_VOXEL_INDEX = 320
# An ellipsoid that encloses the MNI brain with a margin of about 7 mm.
BRAIN_CENTRE_MM = (0, -18, 10)
BRAIN_RADII_MM = (79, 101, 82)
GRID_STEPS_MM = (2, 3)
MIN_IN_PLANE_INDEX = 3
MIN_GRID_EXTENT = 15
MIN_OUTSIDE_FRACTION = 0.25
MIN_NONNEGATIVE_POINT_COUNT = 10


def declares_voxel_units(title: str) -> bool:
    """Return whether `title` says that coordinates, and not cluster sizes, are in voxels."""
    return bool(VOXEL_TITLE.search(VOXEL_COUNT_PHRASE.sub("", title)))


def create_voxel_index_error(name: str, evidence: str) -> VoxiconError:
    return VoxiconError(
        f"{name} seems to hold voxel indices, not coordinates in mm: {evidence}. Export the peaks in mm in "
        "a standard space (in FSL, the files with _std in their names). If the values are in mm, "
        "add (mm) to the names of their columns, to a title or to the Reference line."
    )


def check_not_metres(points: FloatArray, name: str) -> None:
    if len(points) > 1 and 0 < max(points.max(), -points.min()) < MIN_EXTENT_MM:
        raise VoxiconError(f"{name} seems to be in metres: no coordinate exceeds {MIN_EXTENT_MM}. Give mm.")


def check_not_voxel_indices(points: FloatArray, name: str, has_declared_space: bool, is_table: bool) -> None:
    """Raise VoxiconError if the values of `points` are implausible as mm and plausible as voxel indices."""
    if len(points) < 2 or points.min() < 0 or points.max() > MAX_VOXEL_INDEX:
        return
    outside_count = int((np.square((points - BRAIN_CENTRE_MM) / BRAIN_RADII_MM).sum(axis=1) > 1).sum())
    if outside_count >= (MIN_OUTSIDE_FRACTION * len(points) if len(points) > 2 else 2):
        raise create_voxel_index_error(
            name,
            f"no value is negative, and {outside_count:,} of {len(points):,} points are outside the brain",
        )
    # The indices of a small native grid all fall inside the right frontal lobe.
    distinct_count = len(np.unique(points[:1000], axis=0))
    # A region-of-interest study there declares its space, and is usually more compact than a whole grid.
    is_suspect = not has_declared_space or (is_table and np.ptp(points, axis=0).min() >= MIN_GRID_EXTENT)
    # Indices have no common step, and a field of view has a margin around the brain in x and y.
    is_mm = any(np.ptp(points % step, axis=0).max() == 0 for step in GRID_STEPS_MM)
    is_mm |= bool(points[:, :2].min() < MIN_IN_PLANE_INDEX)
    if is_suspect and not is_mm and distinct_count >= MIN_NONNEGATIVE_POINT_COUNT and not (points % 1).any():
        raise create_voxel_index_error(name, f"all {len(points):,} points are non-negative integers")
