"""The surface layout: lateral and medial views of both hemispheres, sampled at every pixel."""

from collections.abc import Sequence
from functools import partial

import numpy as np
lazy from scipy.spatial import KDTree

from atlas_core.arrays import FloatArray
from atlas_core.cortex import SIDES, Hemisphere, Side, compute_vertex_normals, load_hemisphere
from voxicon.rendering.cube.orbit import Orbit
from voxicon.rendering.figure.canvas import Canvas, Rect
from voxicon.rendering.figure.panels import (
    Panel,
    PanelGrid,
    compute_raster_size,
    draw_factor_numbers,
    draw_foci,
    draw_side_letters,
    list_factors,
    list_foci,
    render_in_bands,
    sample_factors,
)
from voxicon.rendering.figure.rasterizer import Raster, rasterize_mesh
from voxicon.rendering.figure.settings import Figure
from voxicon.rendering.layers.colors import ColorArray
from voxicon.rendering.layers.compositing import LayerSampler, shade_sulci
from voxicon.rendering.layers.slices import find_edges
from voxicon.rendering.layers.values import Layer

# Each hemisphere, and the side from which it is seen: lateral views first.
VIEWS: tuple[tuple[Side, Side], ...] = (
    ("left", "left"),
    ("right", "right"),
    ("left", "right"),
    ("right", "left"),
)
PANEL_SIZE_MM = (174.0, 124.0)
PANEL_CENTRE = np.array([0, -17, 15.5])
LIGHT_DIRECTION = np.array([0, 0.38, 0.925])  # right, up and towards the viewer
AMBIENT_LIGHT, DIFFUSE_LIGHT = 0.5, 0.56
SULCUS_SHADOW = 0.14  # keeps the sulci visible through an opaque map
MEDIAL_WALL_GREY = 218
BORDER_BRIGHTNESS = 0.45
MAX_FOCUS_DISTANCE_MM = 6
MARK_RASTER_SIZE = 348, 248  # pixels of the raster that positions the factor numbers and the foci


def build_surface_grid(layers: Sequence[Layer], figure: Figure) -> PanelGrid:
    panels = [Panel(PANEL_SIZE_MM, partial(_draw_view, layers, *view)) for view in VIEWS]
    cortex = np.concatenate([mesh.folded[mesh.is_cortex] for mesh in map(load_hemisphere, SIDES)])
    return PanelGrid(panels, (2, 4), 0, 0, list_factors(sample_factors(layers, tuple(cortex.T))))


class MeshView:
    """One hemisphere, projected onto a panel."""

    def __init__(self, side: Side, viewpoint: Side, *, inflated: bool) -> None:
        self.hemisphere = hemisphere = load_hemisphere(side)
        mesh = hemisphere.inflated if inflated else hemisphere.folded
        points = (mesh - PANEL_CENTRE) @ Orbit.named(viewpoint).basis.T
        self.fractions = points[:, :2] * [1, -1] / PANEL_SIZE_MM + 0.5  # of the panel's width and height
        self.cortex_mask = _smooth_cortex_mask(hemisphere)
        self.illumination = compute_vertex_normals(points, hemisphere.faces) @ LIGHT_DIRECTION
        self._depths = points[:, 2]

    def rasterize_rows(self, size: tuple[int, int], rows: slice) -> Raster:
        """Rasterize `rows` of an image of `size` (width, height)."""
        points = np.column_stack([self.fractions * size - [0, rows.start], self._depths])
        return rasterize_mesh(points, self.hemisphere.faces, (size[0], rows.stop - rows.start))


def _draw_view(layers: Sequence[Layer], side: Side, viewpoint: Side, canvas: Canvas, rect: Rect) -> None:
    view, size = (
        MeshView(side, viewpoint, inflated=canvas.figure.inflated),
        compute_raster_size(PANEL_SIZE_MM, rect),
    )
    canvas.draw_image(render_in_bands(partial(_render_rows, layers, view, size), size), rect)

    raster = view.rasterize_rows(MARK_RASTER_SIZE, slice(0, MARK_RASTER_SIZE[1]))
    is_cortex = raster.interpolate_values(view.cortex_mask) > 0.5
    foci, focus_colors = list_foci(layers)
    if len(foci):
        distances, vertices = KDTree(view.hemisphere.folded).query(foci)
        is_shown = (distances <= MAX_FOCUS_DISTANCE_MM) & np.isin(vertices, raster.vertices[is_cortex])
        draw_foci(canvas, view.fractions[vertices[is_shown]], focus_colors[is_shown], rect)
    factors = sample_factors(layers, tuple(raster.interpolate_values(view.hemisphere.folded).T))
    draw_factor_numbers(canvas, raster.build_image(factors * is_cortex), rect)
    draw_side_letters(canvas, rect, *(("L", "") if side == "left" else ("", "R")))


def _render_rows(layers: Sequence[Layer], view: MeshView, size: tuple[int, int], rows: slice) -> ColorArray:
    raster = view.rasterize_rows(size, rows)
    is_cortex = raster.interpolate_values(view.cortex_mask) > 0.5
    sampler = LayerSampler(tuple(raster.interpolate_values(view.hemisphere.folded).T))
    sulcal_depth = raster.interpolate_values(view.hemisphere.sulcal_depth)
    colors = sampler.render_layers(layers, shade_sulci(sulcal_depth))
    colors[~is_cortex] = MEDIAL_WALL_GREY
    brightness = AMBIENT_LIGHT + DIFFUSE_LIGHT * raster.interpolate_values(view.illumination).clip(0)
    brightness *= 1 - SULCUS_SHADOW * (sulcal_depth + 0.3).clip(0, 1) * is_cortex
    for layer, sample in sampler.sample_layers(layers):
        if sample.labels is not None:
            labels = raster.build_image(layer.get_visible_labels(sample) * is_cortex)
            brightness[find_edges(labels)[raster.is_covered]] *= BORDER_BRIGHTNESS
    channels = [(channel * brightness).clip(0, 255).astype(np.uint8) for channel in colors.T]
    return np.dstack([*map(raster.build_image, channels), raster.is_covered * np.uint8(255)])


def _smooth_cortex_mask(hemisphere: Hemisphere) -> FloatArray:
    """Average `is_cortex` over neighbouring vertices, so that the medial wall's edge is not jagged."""
    values, corners = hemisphere.is_cortex.astype(float), hemisphere.faces.ravel()
    for _ in range(3):
        values = np.bincount(corners, values[hemisphere.faces].mean(axis=1).repeat(3)) / np.bincount(corners)
    return values
