"""The cube layout: the image from `CubeRenderer`, with its text and factor numbers."""

import importlib
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from atlas_core.progress import Progress
from voxicon.rendering.figure.canvas import Canvas, Rect
from voxicon.rendering.figure.cube_protocol import CubeRequest
from voxicon.rendering.figure.cube_renderer import CubeRenderer
from voxicon.rendering.figure.factor_numbers import compute_number_positions
from voxicon.rendering.figure.panels import NUMBER_SIZE, Panel, PanelGrid, draw_factor_number
from voxicon.rendering.figure.settings import Figure
from voxicon.rendering.layers.values import AtlasLayer, Layer


def build_cube_grid(
    layers: Sequence[Layer], figure: Figure, renderer: CubeRenderer, progress: Progress
) -> PanelGrid:
    atlas_layer = next((layer for layer in layers if isinstance(layer, AtlasLayer)), None)
    factors = (
        sorted(atlas_layer.visible_factors or ()) if atlas_layer and not atlas_layer.outline_only else []
    )
    if factors and figure.legend:  # the factor numbers need it, and the renderer is still starting
        importlib.import_module("scipy.ndimage")
    width, height = figure.look.orbit.span
    return PanelGrid(
        [Panel((width, height), partial(_draw_cube, layers, renderer, progress))], (1,), 0, 0, factors
    )


def _draw_cube(
    layers: Sequence[Layer], renderer: CubeRenderer, progress: Progress, canvas: Canvas, rect: Rect
) -> None:
    figure, rect = canvas.figure, Rect(*map(round, rect))
    request = CubeRequest(
        [_strip_atlas(layer, figure) if isinstance(layer, AtlasLayer) else layer for layer in layers],
        replace(figure.look, dark=figure.ground == "black"),
        (int(rect.width), int(rect.height)),
        canvas.text_size,
    )
    image = renderer.render_cube(request, progress)
    canvas.draw_image(image.pixels, rect)
    if figure.legend:
        size = NUMBER_SIZE * canvas.text_size
        for factor, (x, y) in compute_number_positions(image.blob_points, request.projection, size):
            if 0 < x < rect.width and 0 < y < rect.height:
                draw_factor_number(canvas, factor, rect.left + x, rect.top + y, size)
    for item in image.texts:
        x, y = rect.left + item.x, rect.top + item.y
        canvas.draw_text(item.text, x, y, align=item.align, size=item.size, color=item.color, bold=item.bold)


def _strip_atlas(layer: AtlasLayer, figure: Figure) -> AtlasLayer:
    """Remove the large parts of the atlas that the child process does not need."""
    corpus = layer.atlas.corpus if figure.look.show_foci else None
    return replace(layer, atlas=replace(layer.atlas, corpus=corpus, term_model=None))
