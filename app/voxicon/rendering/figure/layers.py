"""The layers of a figure: an atlas styled for print, or a map read from a file."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import lru_cache
from pathlib import Path

import numpy as np
lazy from scipy.spatial import KDTree

from atlas_core.arrays import IntArray
from atlas_core.errors import VoxiconError, emit_warning
from atlas_core.model.atlas import Atlas
from atlas_core.model.grid import Grid
from atlas_core.progress import Progress
from voxicon.rendering.decoding_layer import create_input_layer
from voxicon.rendering.figure.settings import Figure
from voxicon.rendering.layers.colors import Sign
from voxicon.rendering.layers.sampling import Coordinates, Sample, stack_coordinates
from voxicon.rendering.layers.values import AtlasLayer, Layer, MapLayer
lazy from atlas_core.io.nifti import ImageSource
lazy from atlas_core.query.decode.inputs import read_decoding_input
lazy from atlas_core.query.decode.kinds import convert_p_to_z, convert_threshold_to_p
lazy from atlas_core.query.decode.pipeline import decode_map
lazy from atlas_core.query.decode.results import Decoding

GAP_WIDTH_MM = 5  # the cortical mesh leaves AAL by up to this distance, in the depths of sulci
SIGNIFICANCE_LEVEL = 0.05
SUFFIX_PATTERN = re.compile(r"(\.(nii|gz|gii|func|shape|label|d[a-z]+|mg[hz]|hdr|img|head))+$", re.IGNORECASE)
OUTLIER_RATIO = 2  # a peak this far above the 99.9th percentile would leave the rest of the map one colour


@dataclass(frozen=True, eq=False, kw_only=True)
class FigureAtlasLayer(AtlasLayer):
    """Omits hidden factors, which the window draws faintly but a legend would not explain."""

    def sample(self, coordinates: Coordinates, smooth: bool = True) -> Sample:
        """With `fill_gaps`, also fill the gaps inside a mask, from the nearest voxel."""
        sample, grid, mask = super().sample(coordinates, smooth), self.atlas.grid, self.atlas.settings.mask
        if self.fill_gaps and mask and sample.labels is not None:
            points = stack_coordinates(coordinates)
            is_gap = (sample.labels == 0) & mask.contains(points)
            radius = GAP_WIDTH_MM + grid.spacing / 2
            distances, voxels = _build_voxel_tree(grid).query(points[is_gap], distance_upper_bound=radius)
            is_gap[is_gap] = is_near = np.isfinite(distances)
            nearest = super().sample(tuple(grid.centres[voxels[is_near]].T), smooth)
            for target, source in zip(sample, nearest, strict=True):
                assert target is not None and source is not None
                target[is_gap] = source
        return sample

    def get_visible_labels(self, sample: Sample) -> IntArray:
        labels = super().get_visible_labels(sample)
        if self.visible_factors is None or len(self.visible_factors) == self.atlas.factors:
            return labels
        return labels * np.isin(labels, list(self.visible_factors))


@lru_cache(maxsize=1)
def _build_voxel_tree(grid: Grid) -> KDTree:
    return KDTree(grid.centres)


def prepare_layers(layers: Sequence[Layer], figure: Figure) -> list[Layer]:
    """Return `layers` as `figure` draws them. `figure.label` replaces the name of the top map alone."""
    top_map = get_top_map(layers)
    return [
        replace(top_map, name=figure.label, unit="")
        if top_map is not None and layer is top_map and figure.label is not None
        else _prepare_layer(layer, figure)
        for layer in layers
    ]


def get_top_map(layers: Sequence[Layer]) -> MapLayer | None:
    """Return the top map or mask, or None. A label image has no colour bar and no single list of words."""
    maps = [layer for layer in layers if isinstance(layer, MapLayer) and layer.kind != "labels"]
    return maps[-1] if maps else None


def _prepare_layer(layer: Layer, figure: Figure) -> Layer:
    if isinstance(layer, AtlasLayer):
        values = {field.name: getattr(layer, field.name) for field in fields(AtlasLayer)}
        factors = replace(figure.look, factors=layer.visible_factors).list_visible_factors(
            layer.atlas.factors
        )
        values |= {"visible_factors": frozenset(factors), "fill_gaps": figure.layout == "surface"}
        # The cube and the glass brain draw a selected factor's core, not its weights.
        if layer.selected_factor and figure.layout in ("cube", "glass"):
            values["selected_factor"] = None
            if figure.layout == "glass":
                values["visible_factors"] = frozenset({layer.selected_factor})
        return FigureAtlasLayer(**values)
    if isinstance(layer, MapLayer):
        return replace(layer, name=SUFFIX_PATTERN.sub("", layer.name))
    return layer


def create_atlas_layer(atlas: Atlas, figure: Figure) -> AtlasLayer:
    figure.check_factors(atlas)
    look = figure.look
    return AtlasLayer(
        atlas=atlas,
        visible_factors=look.factors,
        selected_factor=look.selected,
        opacity=look.opacity,
        fade_unstable=look.fade_unstable,
        fade_weak=look.fade_weak,
    )


def read_map_layer(image: ImageSource, figure: Figure) -> MapLayer:
    """Read `image` as a layer with the threshold, maximum and colour map of `figure`."""
    threshold, source = figure.threshold, read_decoding_input(image, figure.kind, first_volume_only=True)
    if source.volume_count != 1:
        raise VoxiconError(f"{source.name} has {source.volume_count} volumes, but a figure shows one.")
    p = None
    if source.kind in ("p", "1-p") and (threshold is None or 0 < threshold < 1):  # it is drawn as z
        p = SIGNIFICANCE_LEVEL if threshold is None else convert_threshold_to_p(threshold, source.kind)
        threshold = float(convert_p_to_z(p))
    layer = create_input_layer("map", source, threshold=threshold)
    if p is not None:
        emit_warning(f"{source.note} The figure shows p < {p:g}, which is z > {threshold:.2f}.")
    scale = replace(layer.scale, colormap=figure.colormap or layer.scale.colormap)
    if not isinstance(image, str | Path):
        layer = replace(layer, name="Mask" if layer.kind == "mask" else "")
    if not figure.maximum and layer.kind == "map" and layer.peak_value < OUTLIER_RATIO * scale.maximum:
        rounded = float(f"{layer.peak_value:.2g}")
        scale = replace(scale, maximum=rounded if rounded > scale.threshold else layer.peak_value)
    if maximum := figure.maximum:
        if maximum <= scale.threshold:
            raise VoxiconError(
                f"The maximum must be above the threshold, {scale.threshold:.3g} for {source.name}; "
                f"got {maximum:g}. Raise the maximum, or set a lower threshold."
            )
        scale = replace(scale, maximum=maximum, minimum=scale.minimum if scale.minimum < maximum else 0)
    if not scale.select_visible(layer.volume.data).any():
        emit_warning(f"{source.name} has no nonzero voxel that reaches the threshold {scale.threshold:g}.")
    opacity = layer.opacity * figure.look.opacity
    return replace(layer, scale=scale, opacity=opacity)


def decode_layer(atlas: Atlas, layer: MapLayer, word_count: int, progress: Progress) -> Decoding:
    """Decode the values of `layer`, without its display threshold."""
    if layer.kind == "labels":
        raise VoxiconError("A label image has no single list of words to chart.")
    sign: Sign = "negative" if layer.scale.sign == "negative" else "positive"
    name, kind = layer.name or "The map", "probability" if layer.is_probability else "statistic"
    return decode_map(atlas, layer.volume, sign, kind=kind, words=word_count, name=name, progress=progress)[0]
