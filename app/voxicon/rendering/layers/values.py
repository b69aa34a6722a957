"""The frozen layer values: an atlas, a map (statistic, term, mask or label image) and a set of foci."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
lazy from scipy.spatial import KDTree

from atlas_core.anatomy import Volume
from atlas_core.arrays import FloatArray, IntArray
from atlas_core.errors import VoxiconError
from atlas_core.model.atlas import Atlas
from atlas_core.query.lookup import locate_voxels
from voxicon.rendering.layers.colors import LABEL_COLORMAP, ColorArray, ColorScale, Sign, parse_colors
from voxicon.rendering.layers.sampling import (
    Coordinates,
    Sample,
    build_index_volume,
    stack_coordinates,
)
from voxicon.rendering.layers.stencils import create_stencil

type MapKind = Literal["map", "term", "mask", "labels"]
type Layer = AtlasLayer | MapLayer | FociLayer

ATLAS_KEY = "atlas"
FILE_KEY_PREFIX = "file:"
LABEL_OPACITY = 0.72  # the anatomy stays visible through territories
HIDDEN_FACTOR_OPACITY = 0.17  # nonzero, because the voxel panel still names a hidden factor
MIN_STRENGTH_OPACITY = 0.25
MIN_STABILITY_OPACITY = 0.12
WEIGHT_SCALE = ColorScale(minimum=0.1, threshold=0.1, sign="positive")
MAX_RANKED_VALUE_COUNT = 100_000
FALLBACK_COLORMAPS = ("green", "violet", "cyan", "yellow")
MAX_GAP_MM = 8
THRESHOLD_PERCENTILE, MAXIMUM_PERCENTILE = 90, 99.9
FOCUS_NEIGHBOUR_RADIUS_MM = 10


@dataclass(frozen=True, eq=False, kw_only=True)
class _LayerBase:
    key: str  # unique among the layers of one view
    name: str
    visible: bool = True
    opacity: float = 1.0
    scale: ColorScale = ColorScale()  # noqa: RUF009
    unit: str = ""  # of the values that `scale` applies to


@dataclass(frozen=True, eq=False, kw_only=True)
class AtlasLayer(_LayerBase):
    """Factor territories. `scale` applies to the number of articles near each voxel."""

    atlas: Atlas
    key: str = ATLAS_KEY
    name: str = "Atlas"
    scale: ColorScale = ColorScale(LABEL_COLORMAP, sign="positive")  # noqa: RUF009
    unit: str = "articles"
    visible_factors: frozenset[int] | None = None  # None for all
    selected_factor: int | None = None  # its weights replace the territories
    fade_unstable: bool = False
    fade_weak: bool = True
    outline_only: bool = False
    fill_gaps: bool = False  # for a surface, whose sulci leave the grey-matter mask in places

    @property
    def source(self) -> Hashable:
        """Equal for two layers whose samples are equal."""
        return self.atlas, self.selected_factor, self.fade_unstable, self.fade_weak, self.fill_gaps

    @property
    def peak_value(self) -> float:
        return float(self.atlas.voxel_articles.max())

    def compute_voxel_alpha(self) -> FloatArray:
        """Return each voxel's opacity factor, from its evidence and, with `fade_unstable`, its stability."""
        atlas, alpha = self.atlas, np.ones(self.atlas.grid.size, np.float32)
        if self.fade_weak:
            alpha *= MIN_STRENGTH_OPACITY + (1 - MIN_STRENGTH_OPACITY) * atlas.voxel_strength
        if self.fade_unstable and atlas.voxel_stability is not None:
            alpha *= np.maximum(atlas.voxel_stability, MIN_STABILITY_OPACITY)
        return alpha

    def sample(self, coordinates: Coordinates, smooth: bool = True) -> Sample:
        """Without `smooth`, each label is the one that `read_place` reports at that coordinate."""
        atlas = self.atlas
        if self.selected_factor:
            weights = atlas.voxel_weights[self.selected_factor - 1] * atlas.reached
            voxel_values = weights / (weights.max() or 1)  # H has no unit
        else:
            voxel_values = atlas.voxel_articles
        # Voxel index -1 selects the appended zero.
        labels = np.pad(atlas.labels, (0, 1)).astype(np.int16)
        values, alpha = (
            np.pad(array, (0, 1)).astype(np.float32) for array in (voxel_values, self.compute_voxel_alpha())
        )
        if not smooth:
            points = stack_coordinates(coordinates)
            voxels = locate_voxels(atlas, points.reshape(-1, 3)).reshape(points.shape[:-1])
            return Sample(values[voxels], labels[voxels], alpha[voxels])
        index_volume = build_index_volume(
            atlas.grid, MAX_GAP_MM if self.fill_gaps and not atlas.settings.mask else 0
        )
        stencil = create_stencil(index_volume, coordinates)
        neighbours = stencil.gather_values(index_volume.data)
        return Sample(
            stencil.interpolate_nonzero([values.take(voxels) for voxels in neighbours]),
            stencil.select_majority([labels.take(voxels) for voxels in neighbours]),
            stencil.interpolate_nonzero([alpha.take(voxels) for voxels in neighbours]),
        )

    def get_visible_labels(self, sample: Sample) -> IntArray:
        """Return the sample's labels, with 0 where the article count is below the threshold."""
        assert sample.labels is not None
        if self.selected_factor or not self.scale.threshold:
            return sample.labels
        return sample.labels * (sample.values >= self.scale.threshold)

    def colorize(self, sample: Sample) -> ColorArray:
        assert sample.alpha is not None
        if self.outline_only:
            return np.zeros((*sample.alpha.shape, 4), np.uint8)
        if self.selected_factor:
            return _scale_alpha(WEIGHT_SCALE.colorize(sample.values), self.opacity * sample.alpha)
        factors = range(1, self.atlas.factors + 1)
        table = parse_colors(("#000000", *self.atlas.colors))
        is_visible = [self.visible_factors is None or factor in self.visible_factors for factor in factors]
        table[:, 3] = [0, *np.where(is_visible, LABEL_OPACITY, HIDDEN_FACTOR_OPACITY) * 255]
        colors = table.take(self.get_visible_labels(sample), axis=0)
        if self.scale.colormap != LABEL_COLORMAP:
            colors[..., :3] = self.scale.colorize(sample.values.clip(max(self.scale.threshold, 1e-3)))[
                ..., :3
            ]
        return _scale_alpha(colors, self.opacity * sample.alpha)


@dataclass(frozen=True, eq=False, kw_only=True)
class MapLayer(_LayerBase):
    """Create it with `create_map_layer`, which makes `volume` finite, float32 and C-contiguous."""

    volume: Volume
    kind: MapKind = "map"
    peak_value: float = 1.0  # the largest magnitude
    label_names: frozendict[int, str] = frozendict()  # of a label image, by value
    is_probability: bool = False  # of a region, which is decoded unlike a statistic

    @property
    def source(self) -> Hashable:
        return self.volume, self.scale.colormap == LABEL_COLORMAP

    def sample(self, coordinates: Coordinates, smooth: bool = True) -> Sample:
        stencil = create_stencil(self.volume, coordinates, smooth=smooth)
        neighbours = stencil.gather_values(self.volume.data)
        if self.scale.colormap != LABEL_COLORMAP:
            return Sample(stencil.interpolate_nonzero(neighbours))
        values = stencil.select_majority(neighbours)
        return Sample(values, np.rint(values.clip(-(2**24), 2**24)).astype(np.int32))

    def get_visible_labels(self, sample: Sample) -> IntArray:
        assert sample.labels is not None
        return sample.labels * self.scale.select_visible(sample.values)

    def colorize(self, sample: Sample) -> ColorArray:
        opacity = self.opacity * (LABEL_OPACITY if self.kind in ("mask", "labels") else 1)
        return _scale_alpha(self.scale.colorize(sample.values), opacity)


@dataclass(frozen=True, eq=False)
class FociSet:
    points: FloatArray  # MNI mm, (n, 3)

    @cached_property
    def neighbour_counts(self) -> FloatArray:
        """The number of foci within `FOCUS_NEIGHBOUR_RADIUS_MM` of each focus, itself included."""
        counts = KDTree(self.points).query_ball_point(
            self.points, FOCUS_NEIGHBOUR_RADIUS_MM, return_length=True
        )
        return np.asarray(counts, np.float32)


@dataclass(frozen=True, eq=False, kw_only=True)
class FociLayer(_LayerBase):
    """Points drawn as dots. `scale` applies to each focus's neighbour count."""

    foci: FociSet
    scale: ColorScale = ColorScale("yellow", sign="positive")  # noqa: RUF009
    unit: str = f"foci within {FOCUS_NEIGHBOUR_RADIUS_MM} mm"

    @property
    def peak_value(self) -> float:
        return float(self.foci.neighbour_counts.max(initial=1))

    @property
    def is_uniform(self) -> bool:
        """True if every focus is drawn in one colour, so no neighbour count is needed."""
        return max(self.scale.maximum, self.scale.threshold) <= 1

    @cached_property
    def visible_points(self) -> FloatArray:
        return self.foci.points[self.scale.select_visible(self._values)]

    @cached_property
    def point_colors(self) -> ColorArray:
        """RGBA for each of `visible_points`."""
        return _scale_alpha(
            self.scale.colorize(self._values[self.scale.select_visible(self._values)]), self.opacity
        )

    @property
    def _values(self) -> FloatArray:
        return np.ones(len(self.foci.points), np.float32) if self.is_uniform else self.foci.neighbour_counts


def create_foci_layer(key: str, name: str, points: ArrayLike) -> FociLayer:
    array = np.array(points, float).reshape(-1, 3)
    array.flags.writeable = False
    return FociLayer(key=key, name=name, foci=FociSet(array))


def create_map_layer(
    key: str,
    name: str,
    volume: Volume,
    *,
    kind: MapKind | None = None,
    threshold: float | None = None,
    unit: str = "",
) -> MapLayer:
    """Create a layer whose colour range, sign and default threshold fit the values of a 3D `volume`."""
    if volume.data.ndim != 3:
        raise VoxiconError(f"A layer's volume must be 3D; {name} has shape {volume.data.shape}.")
    data = np.array(volume.data, np.float32, order="C")
    finite_peak = float(np.abs(data).max(where=np.isfinite(data), initial=0)) or 1.0
    np.nan_to_num(data, copy=False, posinf=finite_peak, neginf=-finite_peak)
    data.flags.writeable = False
    nonzero = data[data != 0] if data.any() else np.ones(1, np.float32)
    values = nonzero[:: 1 + nonzero.size // MAX_RANKED_VALUE_COUNT]
    kind = kind or ("mask" if nonzero.min() == nonzero.max() else "map")
    sign: Sign = "positive" if nonzero.min() > 0 else "negative" if nonzero.max() < 0 else "both"
    if kind in ("mask", "labels"):
        colormap = "green" if kind == "mask" else LABEL_COLORMAP
        scale = ColorScale(colormap, 0, finite_peak, threshold or 0, sign)
    else:
        scale = _fit_scale(np.abs(values), finite_peak, threshold, sign)
    return MapLayer(
        key=key,
        name=name,
        volume=Volume(data, volume.affine),
        kind=kind,
        scale=scale,
        unit=unit,
        peak_value=finite_peak,
    )


def assign_distinct_colormap(layer: Layer, others: Sequence[Layer]) -> Layer:
    """Return `layer`, with an unused colour map if another visible layer of its type has the same one."""
    peers = [other for other in others if type(other) is type(layer) and other.key != layer.key]
    used = {peer.scale.colormap for peer in peers if peer.visible} - {LABEL_COLORMAP}
    if layer.scale.colormap not in used:
        return layer
    colormap = next((name for name in FALLBACK_COLORMAPS if name not in used), layer.scale.colormap)
    return replace(layer, scale=replace(layer.scale, colormap=colormap))


def get_file_key(path: Path | str) -> str:
    """Return the layer key of a file, so that opening it twice gives one layer."""
    return f"{FILE_KEY_PREFIX}{Path(path).resolve()}"


def _fit_scale(magnitudes: FloatArray, peak: float, threshold: float | None, sign: Sign) -> ColorScale:
    smallest, upper, maximum = np.percentile(
        magnitudes, [0, THRESHOLD_PERCENTILE, MAXIMUM_PERCENTILE]
    ).tolist()
    minimum = threshold
    if threshold is None:
        is_thresholded = smallest > 0.05 * maximum
        threshold = 0.0 if is_thresholded else _round_magnitude(upper)
        minimum = threshold or _round_magnitude(smallest)
    assert minimum is not None
    maximum = _round_magnitude(maximum if maximum > 1.2 * minimum else peak)
    if maximum <= minimum < peak:  # rounding must not empty the range
        maximum = peak
    return ColorScale("heat", minimum if minimum < maximum else 0, maximum, threshold, sign)


def _round_magnitude(value: float) -> float:
    return float(f"{value:.2g}")


def _scale_alpha(colors: ColorArray, factor: FloatArray | float) -> ColorArray:
    colors[..., 3] = colors[..., 3] * np.minimum(factor, 1) + 0.5
    return colors
