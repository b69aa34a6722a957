"""Reads any decodable input as a sequence of 3D volumes in MNI space."""

import math
import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from nibabel.gifti.gifti import GiftiImage
from nibabel.spatialimages import SpatialImage

from atlas_core.anatomy import Volume
from atlas_core.corpus.corpus import Corpus
from atlas_core.errors import VoxiconError, check_range
from atlas_core.io.image_formats import is_map_path
from atlas_core.io.nifti import MAX_IMAGE_VALUES, ImageSource, get_image_name, open_image, read_image
from atlas_core.mask import find_mask_voxels, has_ringing
from atlas_core.memory import check_memory
from atlas_core.progress import Progress, ignore_progress
from atlas_core.query.decode.kinds import KIND_DESCRIPTIONS, AmbiguousKindError, convert_p_map, infer_kind
from atlas_core.query.decode.results import Kind
from atlas_core.spaces import Space
lazy from atlas_core.query.decode.foci import read_focus_density
lazy from atlas_core.query.decode.label_tables import find_label_table, read_label_names
lazy from atlas_core.query.decode.surfaces import read_surface_data

type LabelSource = Path | str | Mapping[int, str]

MAX_VOLUME_COUNT = 1000
WORKING_BYTES_PER_VOXEL = 40  # of one volume, at the peak of `infer_kind`
INTENT_KINDS: dict[int, Kind] = {3: "statistic", 4: "statistic", 5: "statistic", 22: "p", 1002: "labels"}
LOG_P_BASES = {23: np.e, 24: 10.0}  # by intent code
SEGMENTATION_NAME = re.compile(r"[ad]seg\.")  # FreeSurfer's aseg, and the BIDS suffix dseg
RANDOMISE_NAME = re.compile(r"_(tfce|vox|cluster[em])_(corr)?p_[tf]stat\d")  # FSL stores 1 - p in these


@dataclass(frozen=True, eq=False)
class DecodingInput:
    name: str
    volume_count: int
    get_volume: Callable[[int], Volume]  # by index from 0; p maps are converted to z
    kind: Kind = "statistic"
    volume_names: Sequence[str] = ()
    label_names: Sequence[Mapping[int, str]] = ()  # per volume
    surface: str | None = None
    note: str = ""

    def get_label_names(self, volume_index: int) -> frozendict[int, str]:
        return frozendict(self.label_names[volume_index] if self.label_names else {})


def read_decoding_input(
    source: ImageSource | Corpus,
    kind: str = "auto",
    *,
    labels: LabelSource | None = None,
    space: Space | None = None,
    name: str | None = None,
    first_volume_only: bool = False,
    progress: Progress = ignore_progress,
) -> DecodingInput:
    """Read an image, a CIFTI or GIFTI file, or foci. `space` applies to foci that declare none.

    With `first_volume_only`, `volume_count` counts every volume, but `get_volume` accepts only index 0.
    """
    if kind != "auto" and kind not in KIND_DESCRIPTIONS:
        raise VoxiconError(f"kind must be auto or one of {', '.join(KIND_DESCRIPTIONS)}; got {kind!r}.")
    if labels is not None and kind not in ("auto", "labels"):
        raise VoxiconError(f"labels names the labels of a label image, but kind is {kind!r}.")
    path = Path(source) if isinstance(source, str | os.PathLike) else None
    foci_source = source if isinstance(source, Corpus) else None if not path or is_map_path(path) else path
    if foci_source is not None:
        density, note = read_focus_density(foci_source, space, progress)
        return DecodingInput(foci_source.name, 1, lambda _: density, "foci", note=note)

    assert not isinstance(source, Corpus)
    name = name if name and not path else get_image_name(source)
    raw, declared_kind = _read_volumes(source, name, first_volume_only)
    check_range(f"The number of volumes in {name}", raw.volume_count, 1, MAX_VOLUME_COUNT)
    selected: Any = "labels" if labels is not None else kind
    if selected == "auto":
        selected = _select_kind(
            replace(raw, volume_count=1) if first_volume_only else raw, declared_kind, path
        )
    if selected == "probability":
        return replace(raw, kind=selected, get_volume=lambda index: _remove_ringing(raw.get_volume(index)))
    if selected in ("p", "1-p"):
        note = f"The values were read as {KIND_DESCRIPTIONS[selected]}, and converted to z."
        return replace(
            raw,
            kind=selected,
            note=note,
            get_volume=lambda index: convert_p_map(raw.get_volume(index), selected, name),
        )
    if selected == "labels" and (labels is not None or (path and (labels := find_label_table(path)))):
        names = labels if isinstance(labels, Mapping) else read_label_names(labels)
        return replace(raw, kind=selected, label_names=[names] * raw.volume_count)
    return replace(raw, kind=selected)


def _read_volumes(
    source: ImageSource, name: str, first_volume_only: bool
) -> tuple[DecodingInput, Kind | None]:
    """Return the stored values, and the kind that the header declares."""
    image: Any = source if isinstance(source, Volume) else open_image(source)
    if not isinstance(image, Volume | SpatialImage):
        data = read_surface_data(image, name)
        raw = DecodingInput(
            name, len(data.values), data.project, volume_names=data.map_names, surface=data.mesh
        )
        if data.label_names:
            return replace(raw, label_names=data.label_names), "labels"
        return raw, INTENT_KINDS.get(image.darrays[0].intent) if isinstance(image, GiftiImage) else None
    shape = (image.data if isinstance(image, Volume) else image).shape
    if math.prod(shape) <= MAX_IMAGE_VALUES:  # otherwise read_image names the limit
        check_memory(WORKING_BYTES_PER_VOXEL * math.prod(shape[:3]), f"Reading {name}")
    volume = read_image(image, max_volume_count=MAX_VOLUME_COUNT, first_volume_only=first_volume_only)
    stack = volume.data.reshape(*volume.data.shape[:3], -1)
    header = getattr(image, "header", None)
    intent = int(header["intent_code"]) if hasattr(header, "get_intent") else 0  # type: ignore[index]
    if intent in LOG_P_BASES:
        stack, intent = np.maximum(LOG_P_BASES[intent] ** -np.abs(stack), 1e-37), 22
    raw = DecodingInput(name, math.prod(shape[3:]), lambda index: Volume(stack[..., index], volume.affine))
    return raw, INTENT_KINDS.get(intent)


def _remove_ringing(volume: Volume) -> Volume:
    if not has_ringing(volume.data):
        return volume
    return Volume(np.where(find_mask_voxels(volume.data), volume.data, 0), volume.affine)


def _select_kind(raw: DecodingInput, declared_kind: Kind | None, path: Path | None) -> Kind:
    if RANDOMISE_NAME.search(raw.name):
        return "1-p"
    if declared_kind == "labels":
        return declared_kind
    volumes = map(raw.get_volume, range(raw.volume_count))
    volume = next((volume for volume in volumes if np.nan_to_num(volume.data).any()), None)
    if volume is None:
        return "statistic"
    if declared_kind == "p":  # some programs store a thresholded 1 - p under the intent of p
        return "1-p" if 0.9 <= volume.data[volume.data > 0].min(initial=1) < 1 else "p"
    # Programs copy the intent of a statistic to the images that they derive from it, so values come first.
    try:
        return infer_kind(volume, raw.name)
    except AmbiguousKindError as error:
        if "labels" in error.choices and (
            SEGMENTATION_NAME.search(raw.name) or (path and find_label_table(path))
        ):
            return "labels"
        if declared_kind and "p" not in error.choices:
            return declared_kind
        raise
