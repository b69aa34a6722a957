"""The bundled regions and the anatomical template, all in MNI space."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
lazy from nibabel import Nifti1Image

from atlas_core.arrays import BoolArray, FloatArray, IntArray
from atlas_core.spaces import apply_affine
from voxicon_resources import resource_path
lazy from atlas_core.nifti_header import create_nifti_image

AAL_REGION_COUNT = 116


@dataclass(frozen=True, eq=False)
class Volume:
    """A voxel array with its position in MNI space.

    Parameters
    ----------
    data : ndarray, shape (x, y, z) or (x, y, z, n_volumes)
        The voxel values.
    affine : ndarray, shape (4, 4)
        The transform from voxel indices to MNI mm.
    """

    data: NDArray[Any]
    affine: FloatArray

    def to_nifti(self) -> Nifti1Image:
        """Return a `nibabel.Nifti1Image` with MNI sform and qform codes. Booleans become uint8."""
        return create_nifti_image(self.data, self.affine)

    def snap_point(self, point: ArrayLike) -> FloatArray:
        """Return the voxel centre nearest to `point`, in mm. Ties round as in `Grid.find_voxels`."""
        inverse = np.linalg.inv(self.affine)
        origin = np.rint(inverse[:3, 3])
        return apply_affine(self.affine, np.rint(apply_affine(inverse, point) - origin) + origin)

    def sample_points(self, points: ArrayLike) -> NDArray[Any]:
        """Return the nearest voxel values at `points` of shape (..., 3), or 0 outside the volume."""
        points, inverse = np.asarray(points, float), np.linalg.inv(self.affine)
        # With one row per axis, the operations below run along contiguous memory.
        indices = np.floor(inverse[:3, :3] @ points.reshape(-1, 3).T + inverse[:3, 3:] + 0.5)
        inside = ((indices >= 0) & (indices < np.c_[list(self.data.shape[:3])])).all(axis=0)
        values = np.zeros(inside.shape + self.data.shape[3:], self.data.dtype)
        values[inside] = self.data[tuple(indices.compress(inside, axis=1).astype(int))]
        return values.reshape(points.shape[:-1] + self.data.shape[3:])


@cache
def load_aal_volume() -> Volume:
    """Return the AAL region numbers at 1 mm, with 0 for none."""
    return _load_bundled_volume("aal.npz")


@cache
def load_template() -> Volume:
    """Return the brain on which AAL was drawn: uint8 at 1 mm, axes towards right, anterior and superior."""
    return _load_bundled_volume("template.npz")


@cache
def load_subcortex_volume() -> Volume:
    """Return two 1 mm volumes of region numbers: the nuclei, and the structures that contain them."""
    volume = _load_bundled_volume("subcortex.npz")
    return Volume(np.where(volume.data, volume.data + AAL_REGION_COUNT, 0), volume.affine)


@cache
def load_region_names() -> tuple[str, ...]:
    """Return the names of the AAL regions, then of the subcortical ones. Region number n has index n - 1."""
    paths = (resource_path("aal_names.txt"), resource_path("subcortex_names.txt"))
    return tuple(name for path in paths for name in path.read_text(encoding="utf-8").split())


def sample_region_numbers(points: ArrayLike) -> IntArray:
    """Return the region numbers at MNI `points` (..., 3). Precedence: nuclei, AAL, other structures."""
    aal = load_aal_volume().sample_points(points)
    nuclei, structures = np.moveaxis(load_subcortex_volume().sample_points(points), -1, 0)
    return np.where(nuclei, nuclei, np.where(aal, aal, structures))


def find_regions(points: ArrayLike) -> list[str | None]:
    """Return the name of the most specific region at each of the MNI `points`, or None."""
    names = (None, *load_region_names())
    return [names[number] for number in sample_region_numbers(np.reshape(points, (-1, 3)))]


def build_region_volume(is_selected: BoolArray) -> Volume:
    """Return a boolean 1 mm volume of the whole regions for which `is_selected[number]` is True."""
    aal, subcortex = load_aal_volume(), load_subcortex_volume()
    data = is_selected[aal.data]
    coordinates = apply_affine(subcortex.affine, np.argwhere(is_selected[subcortex.data].any(axis=-1)))
    data[tuple(np.rint(apply_affine(np.linalg.inv(aal.affine), coordinates)).astype(int).T)] = True
    return Volume(data, aal.affine)


def _load_bundled_volume(name: str) -> Volume:
    with np.load(resource_path(name)) as arrays:
        return Volume(arrays["data"], arrays["affine"])
