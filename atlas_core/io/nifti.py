"""The one reader of volume images, and the NIfTI writer."""

import gzip
import math
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from xml.parsers.expat import ExpatError

import nibabel as nib
import numpy as np
from nibabel.filebasedimages import FileBasedImage, ImageFileError
from nibabel.spatialimages import HeaderDataError, ImageDataError, SpatialImage

from atlas_core.anatomy import Volume
from atlas_core.arrays import FloatArray
from atlas_core.errors import VoxiconError
from atlas_core.io.atomic import write_atomically
from atlas_core.io.gifti_limits import GIFTI_SUFFIXES, check_gifti_size
from atlas_core.io.image_header import get_mni_affine, select_affine
from atlas_core.memory import check_memory
from atlas_core.nifti_header import create_nifti_image
from atlas_core.spaces import Space

type ImageSource = Path | str | FileBasedImage | Volume

MAX_IMAGE_VALUES = 1_000_000_000
UNNAMED_IMAGE = "The image"
READ_ERRORS = (
    *(OSError, EOFError, ValueError, LookupError, TypeError, OverflowError, zlib.error, ExpatError),
    *(ImageFileError, HeaderDataError, ImageDataError),
)


def read_image(
    source: ImageSource,
    *,
    spatial: bool = True,
    max_volume_count: int | None = None,
    first_volume_only: bool = False,
) -> Volume:
    """Read a 3D or 4D image as float32.

    With `spatial`, the header is validated and the affine maps to MNI mm, whichever template space the
    header declares. Without it, the affine is valid only for voxel sizes. With `first_volume_only`,
    the other volumes of a 4D image are not read.
    """
    if isinstance(source, Volume):
        data, affine = np.asarray(source.data), np.asarray(source.affine, dtype=float)
        shape = _validate_shape(data.shape, data.dtype, UNNAMED_IMAGE, max_volume_count)
        affine = select_affine([affine], shape, UNNAMED_IMAGE) if spatial else affine
        data = data.reshape(shape)[..., 0] if first_volume_only and len(shape) == 4 else data.reshape(shape)
        return Volume(data.astype(np.float32, copy=False), affine)
    image: Any = open_image(source)
    name = os.fspath(source) if isinstance(source, str | os.PathLike) else get_image_name(image)
    if not isinstance(image, SpatialImage):
        raise VoxiconError(f"{name} is a {type(image).__name__}, but must be a volume of real numbers.")
    with _wrap_read_errors(name):
        dtype = np.dtype(image.get_data_dtype())
        shape = _validate_shape(image.shape, dtype, name, max_volume_count)
        affine = get_mni_affine(image, shape, name) if spatial else image.affine
        is_partial = first_volume_only and len(shape) == 4
        shape = shape[:3] if is_partial else shape
        check_memory(math.prod(shape) * (4 + dtype.itemsize), f"Reading {get_image_name(image)}")
        return Volume(_read_values(image, is_partial).reshape(shape), affine)


def open_image(source: ImageSource) -> FileBasedImage:
    """Return `source` as a nibabel image of any type, without validating it."""
    if isinstance(source, FileBasedImage):
        return source
    if isinstance(source, Volume):
        return read_image(source).to_nifti()
    if not isinstance(source, str | os.PathLike):
        raise VoxiconError(
            f"An image must be a path, a nibabel image or a Volume; got {type(source).__name__}."
        )
    path = Path(source)
    if path.name.rstrip(".").endswith(("+tlrc", "+orig", "+acpc")):  # AFNI names a dataset without a suffix
        path = path.with_name(f"{path.name.rstrip('.')}.HEAD")
    try:
        path.open("rb").close()  # nibabel reports an unreadable file as one of unknown type
    except FileNotFoundError:
        raise VoxiconError(f"{path}: there is no such file.") from None
    except OSError as error:
        raise VoxiconError(f"Cannot read {path}: {error.strerror}.") from error
    with _wrap_read_errors(str(path)):
        if path.name.lower().endswith(GIFTI_SUFFIXES):
            check_gifti_size(path)
        return nib.load(path)


def get_image_name(source: ImageSource) -> str:
    """Return the file name of `source`, or a generic name for an image in memory."""
    if isinstance(source, FileBasedImage):
        source = source.get_filename() or UNNAMED_IMAGE
    return Path(source).name if isinstance(source, str | os.PathLike) else UNNAMED_IMAGE


def write_image(path: Path, volume: Volume, space: Space = "mni", intent: str = "none") -> None:
    """Write a .nii or .nii.gz file at a staged path."""
    # nibabel's own writer leaves the file open after a write error, and its finalizer prints a traceback.
    content = create_nifti_image(volume.data, volume.affine, space, intent).to_bytes()
    path.write_bytes(gzip.compress(content, 1, mtime=0) if path.suffix.lower() == ".gz" else content)


def check_image_name(path: Path) -> None:
    if not path.name.endswith((".nii", ".nii.gz")):
        raise VoxiconError(f"Cannot write {path}: a map's name must end in .nii or .nii.gz.")


def save_image(volume: Volume, path: Path | str, *, overwrite: bool = False) -> None:
    """Write `volume` atomically as a NIfTI file in MNI space."""
    check_image_name(Path(path))
    with write_atomically(Path(path), overwrite=overwrite) as staged:
        write_image(staged, volume)


@contextmanager
def _wrap_read_errors(name: str) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError as error:
        raise VoxiconError(f"{name} is one file of a pair, and {error.filename} is missing.") from error
    except READ_ERRORS as error:
        cause = str(error).partition("\n")[0]
        raise VoxiconError(f"{name} is not a valid NIfTI or AFNI image ({cause}).") from error


def _validate_shape(
    stored_shape: tuple[int, ...], dtype: np.dtype[Any], name: str, max_volume_count: int | None
) -> tuple[int, ...]:
    """Return the shape with three spatial axes and at most one more."""
    if dtype.kind not in "buif":
        raise VoxiconError(f"{name} does not hold a volume of real numbers: its data type is {dtype}.")
    shape = (*stored_shape, 1, 1)[:3] + tuple(length for length in stored_shape[3:] if length != 1)
    if len(shape) not in (3, 4) or min(shape) < 1:
        raise VoxiconError(f"{name} has the shape {stored_shape}, but must be a 3D or 4D image.")
    if max_volume_count and math.prod(shape[3:]) > max_volume_count:
        raise VoxiconError(f"{name} has {shape[3]:,} volumes; the limit is {max_volume_count:,}.")
    if math.prod(shape) > MAX_IMAGE_VALUES:
        raise VoxiconError(f"{name} has {math.prod(shape):,} values; the limit is {MAX_IMAGE_VALUES:,}.")
    return shape


def _read_values(image: Any, first_volume_only: bool) -> FloatArray:
    proxy = image.dataobj
    values: FloatArray
    if first_volume_only:
        values = np.asarray(proxy[(..., *[0] * (len(image.shape) - 3))], np.float32)
    else:
        values = image.get_fdata(caching="unchanged", dtype=np.float32)
    if getattr(proxy, "inter", 0) and proxy.dtype.kind in "iu":
        # Scaled integers with an intercept cannot represent zero: it is stored as the nearest level.
        return np.where(np.abs(values) <= 0.501 * abs(proxy.slope), np.float32(0), values)
    return values
