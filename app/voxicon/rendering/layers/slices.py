"""Slices through a background volume and its layers, as RGBA arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from atlas_core.anatomy import Volume, load_template
from atlas_core.arrays import BoolArray, FloatArray, IntArray
from atlas_core.spaces import apply_affine
from voxicon.rendering.layers.colors import ColorArray
from voxicon.rendering.layers.compositing import LayerSampler, blend_over
from voxicon.rendering.layers.sampling import Coordinates, compute_bounds
from voxicon.rendering.layers.stencils import create_stencil
from voxicon.rendering.layers.values import AtlasLayer, FociLayer, Layer, MapLayer

AXIS_NAMES = "xyz"
AXIS_LETTERS = (("L", "R"), ("P", "A"), ("I", "S"))  # the low end, then the high end
TEMPLATE_BOUNDS = ((-78.0, -110.0, -72.0), (78.0, 78.0, 88.0))  # mm
TEMPLATE_WHITE = 150  # the template's white matter is near 115
MOSAIC_RANGES = ((-58, 58), (-92, 60), (-36, 68))  # mm along x, y and z
BORDER_COLOR = (0, 0, 0, 105)
HIGHLIGHT_COLOR = (255, 255, 255, 235)
FAINT_BORDER_COLOR = (0, 0, 0, 55)


class Plane(NamedTuple):
    """Coordinates increase to the right and upwards, so the brain's left is on the left."""

    name: str
    across: int  # each of these is an axis: 0 for x, 1 for y, 2 for z
    up: int
    through: int

    def build_coordinates(
        self, position: float, horizontal: Sequence[float], vertical: Sequence[float], size: tuple[int, int]
    ) -> Coordinates:
        """Return the pixel centres of an image of `size` (width, height) that spans the two ranges, in mm."""
        (left, right), (bottom, top), (width, height) = horizontal, vertical, size
        axes = {
            self.across: (left + (right - left) * (np.arange(width) + 0.5) / width)[None, :],
            self.up: (top + (bottom - top) * (np.arange(height) + 0.5) / height)[:, None],
            self.through: np.full((1, 1), float(position)),
        }
        return [axes[axis] for axis in range(3)]


PLANES = (Plane("Sagittal", 1, 2, 0), Plane("Coronal", 0, 2, 1), Plane("Axial", 0, 1, 2))


class Mosaic(NamedTuple):
    axis: int  # the index into PLANES
    positions: tuple[float, ...]  # mm


@dataclass(frozen=True, eq=False)
class Background:
    volume: Volume  # 3D, finite and C-contiguous
    white: float  # the value that is drawn white; 0 is black
    bounds: FloatArray  # the field of view in mm, (2, 3)

    @classmethod
    def from_volume(cls, volume: Volume) -> Background:
        data = np.nan_to_num(np.array(volume.data, np.float32, order="C"), posinf=0, neginf=0)
        white = 1.15 * np.percentile(data[data > 0], 99) if (data > 0).any() else 1
        return cls(Volume(data, volume.affine), float(white), compute_bounds(volume))

    def render_image(self, coordinates: Coordinates) -> ColorArray:
        """Return grey RGBA that is transparent where the volume is 0."""
        stencil = create_stencil(self.volume, coordinates)
        grey = stencil.interpolate_values(stencil.gather_values(self.volume.data)) * (255 / self.white)
        image = np.empty((*grey.shape, 4), np.uint8)
        image[..., :3] = grey.clip(0, 255).astype(np.uint8)[..., None]
        image[..., 3] = (grey * 8).clip(0, 255)
        return image


@cache
def load_template_background() -> Background:
    template = load_template()
    volume = Volume(np.ascontiguousarray(template.data), template.affine)
    return Background(volume, TEMPLATE_WHITE, np.array(TEMPLATE_BOUNDS))


class SliceRenderer:
    """Renders one slice. The background and the layers' samples are cached between calls."""

    def __init__(self, background: Background, coordinates: Coordinates, *, smooth: bool = True) -> None:
        self._base = background.render_image(coordinates)
        self._sampler = LayerSampler(coordinates, smooth=smooth)

    def render_image(self, layers: Sequence[Layer], highlighted_factor: int | None = None) -> ColorArray:
        """Return RGBA of shape (rows, columns, 4). Foci are left to the caller, to draw as vector dots."""
        image, highlight = self._base.copy(), None
        for layer, sample in self._sampler.sample_layers(layers):
            blend_over(image, layer.colorize(sample))
            if sample.labels is None:
                continue
            labels, color = layer.get_visible_labels(sample), BORDER_COLOR
            if isinstance(layer, AtlasLayer):
                if factor := layer.selected_factor or (None if layer.outline_only else highlighted_factor):
                    highlight = find_edges(labels == factor) if highlight is None else highlight
                if layer.outline_only or layer.selected_factor:
                    color = FAINT_BORDER_COLOR
            _draw_pixels(image, find_edges(labels, ignore_zero=True), color, layer.opacity)
        if highlight is not None:
            _draw_pixels(image, highlight, HIGHLIGHT_COLOR, 1)
        return image


def render_slice(
    background: Background, layers: Sequence[Layer], coordinates: Coordinates, smooth: bool = True
) -> ColorArray:
    return SliceRenderer(background, coordinates, smooth=smooth).render_image(layers)


def select_mosaic_positions(layers: Sequence[Layer], plane: Plane, count: int) -> tuple[float, ...]:
    """Return up to `count` evenly spaced whole mm that span the top map or foci layer, or else the brain."""
    low, high = MOSAIC_RANGES[plane.through]
    for layer in layers:
        if layer.visible and not isinstance(layer, AtlasLayer) and len(points := _list_visible_points(layer)):
            low, high = np.percentile(points[:, plane.through], [2, 98]).tolist()
    step = max(int((high - low) / max(count - 1, 1) + 0.5), 1)
    positions = round((low + high - step * (count - 1)) / 2) + step * np.arange(count, dtype=float)
    lowest, highest = (corner[plane.through] for corner in TEMPLATE_BOUNDS)
    return tuple(np.unique(positions.clip(lowest, highest)).tolist())


def _list_visible_points(layer: MapLayer | FociLayer) -> FloatArray:
    if isinstance(layer, FociLayer):
        return layer.visible_points
    return apply_affine(layer.volume.affine, np.argwhere(layer.scale.select_visible(layer.volume.data)))


def find_edges(labels: IntArray | BoolArray, *, ignore_zero: bool = False) -> BoolArray:
    """Return True at pixels whose label differs from that of the pixel above or to the left."""
    edges = np.zeros(labels.shape, bool)
    for target, source in ((edges, labels), (edges.T, labels.T)):
        differs = source[1:] != source[:-1]
        target[1:] |= differs & (source[1:] != 0) & (source[:-1] != 0) if ignore_zero else differs
    return edges


def _draw_pixels(
    image: ColorArray, mask: BoolArray, color: tuple[int, int, int, int], opacity: float
) -> None:
    pixels = image[mask]
    blend_over(pixels, np.full_like(pixels, (*color[:3], round(color[3] * opacity))))
    image[mask] = pixels
