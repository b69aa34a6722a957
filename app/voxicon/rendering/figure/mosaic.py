"""The slices layout: parallel slices of the template with the layers over them."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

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
from voxicon.rendering.figure.planes import BOUNDS, build_coordinates, get_size_mm, project_points
from voxicon.rendering.figure.settings import Figure
from voxicon.rendering.layers.colors import ColorArray
from voxicon.rendering.layers.slices import (
    AXIS_NAMES,
    PLANES,
    Plane,
    load_template_background,
    render_slice,
    select_mosaic_positions,
)
from voxicon.rendering.layers.values import Layer

DEFAULT_SLICE_COUNT = 12
MAX_FOCUS_DISTANCE_MM = 3
EDGE_MARGIN_MM = 10  # slices nearer to the edge of the field of view show almost no brain
MIN_MIDLINE_DISTANCE_MM = 4


def build_mosaic_grid(layers: Sequence[Layer], figure: Figure) -> PanelGrid:
    plane = PLANES[figure.axis]
    positions = figure.positions or _select_positions(layers, plane)
    panels = [
        Panel(get_size_mm(plane), partial(_draw_slice, layers, plane, position)) for position in positions
    ]
    labels = np.array([sample_factors(layers, build_coordinates(plane, position)) for position in positions])
    # The fewest columns for each number of rows, so that the last row is as full as possible.
    column_counts = sorted(
        {math.ceil(len(panels) / rows) for rows in range(1, len(panels) + 1)}, reverse=True
    )
    return PanelGrid(panels, column_counts, 11 if plane.through == 0 else 8.5, 1.3, list_factors(labels))


def _select_positions(layers: Sequence[Layer], plane: Plane) -> Sequence[float]:
    positions = select_mosaic_positions(layers, plane, DEFAULT_SLICE_COUNT)
    if plane.through != 0:
        low, high = BOUNDS[plane.through].tolist()
        return sorted({min(max(mm, low + EDGE_MARGIN_MM), high - EDGE_MARGIN_MM) for mm in positions})
    # A slice in the longitudinal fissure shows no cortex, and belongs to neither side.
    return sorted({math.copysign(max(abs(x), MIN_MIDLINE_DISTANCE_MM), x) for x in positions})


def _draw_slice(layers: Sequence[Layer], plane: Plane, position: float, canvas: Canvas, rect: Rect) -> None:
    size, background = compute_raster_size(get_size_mm(plane), rect), load_template_background()
    coordinates = build_coordinates(plane, position, size)

    def render_rows(rows: slice) -> ColorArray:
        band = [mm[rows] if axis == plane.up else mm for axis, mm in enumerate(coordinates)]
        return render_slice(background, layers, band)

    canvas.draw_image(render_in_bands(render_rows, size), rect)
    foci, colors = list_foci(layers)
    is_near = np.abs(foci[:, plane.through] - position) <= MAX_FOCUS_DISTANCE_MM
    draw_foci(canvas, project_points(plane, foci[is_near]), colors[is_near], rect)
    draw_factor_numbers(canvas, sample_factors(layers, build_coordinates(plane, position)), rect)
    if plane.through == 0:
        draw_side_letters(canvas, rect, "L" if position < 0 else "R" if position > 0 else "", "")
    else:
        draw_side_letters(canvas, rect, "L", "R")
    caption = f"{AXIS_NAMES[plane.through]} = {position + 0:g}".replace("-", "−")
    canvas.draw_text(
        caption, rect.left + rect.width / 2, rect.bottom + 0.6 * canvas.text_size, align="center"
    )
