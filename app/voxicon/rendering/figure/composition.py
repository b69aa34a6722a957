"""Divides a figure among its title, brain panels, colour bars, legend and word chart, and draws them."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from atlas_core.progress import Progress, scale_progress
from voxicon.rendering.figure import legend
from voxicon.rendering.figure.canvas import Canvas, Rect, elide_text
from voxicon.rendering.figure.cube import build_cube_grid
from voxicon.rendering.figure.cube_renderer import CubeRenderer
from voxicon.rendering.figure.mosaic import build_mosaic_grid
from voxicon.rendering.figure.panels import PanelGrid, get_territory_layer
from voxicon.rendering.figure.settings import SIDE_RANGE, Figure
from voxicon.rendering.figure.surface import build_surface_grid
from voxicon.rendering.figure.word_chart import draw_word_chart, measure_word_chart
from voxicon.rendering.layers.values import Layer, MapLayer
lazy from atlas_core.query.decode.results import Decoding
lazy from voxicon.rendering.figure.glass import build_glass_grid

# In font sizes:
MARGIN, TITLE_HEIGHT, CAPTION_HEIGHT = 0.6, 2.2, 1.6
MIN_WIDTH_FOR_SIDEBAR = 60
MAX_SIDEBAR_ENTRY_COUNT = 24  # where the height is free, a longer legend goes below
FAINT_STRENGTH = 0.8


class Block(NamedTuple):
    """A legend, a word chart, the colour bars or a caption."""

    measure_height: Callable[[float], float]  # given a width
    draw: Callable[[Canvas, Rect], None]


def compose_figure(
    layers: Sequence[Layer],
    figure: Figure,
    decoding: Decoding | None,
    renderer: CubeRenderer,
    progress: Progress,
) -> Canvas:
    size = figure.text_size
    grid = _build_grid(layers, figure, renderer, scale_progress(progress, 0, 0.8))
    entries = legend.list_legend_entries(layers, grid.factors) if figure.legend else []
    keys, footers = [], _list_footers(layers, figure, grid)
    if entries:
        keys.append(
            Block(
                partial(legend.measure_legend, entries, text_size=size),
                lambda canvas, area: legend.draw_legend(canvas, entries, area),
            )
        )
    if decoding:
        keys.append(
            Block(
                lambda _: measure_word_chart(decoding, size),
                lambda canvas, area: draw_word_chart(canvas, decoding, area),
            )
        )

    if figure.height is None:
        is_wide = figure.width > MIN_WIDTH_FOR_SIDEBAR * size and len(entries) <= MAX_SIDEBAR_ENTRY_COUNT
        is_wide &= bool(decoding) or figure.layout in ("cube", "surface")
    else:
        is_wide = figure.width > 1.15 * figure.height
    sidebar = keys if is_wide and (decoding or len(entries) > 1 or grid.factors) else []
    below = footers if sidebar else [*footers, *keys]
    margin, top = MARGIN * size, (MARGIN + TITLE_HEIGHT * bool(figure.title)) * size
    divider = figure.width * (1 - (0.32 if len(entries) <= 40 else 0.44) * bool(sidebar))
    main_width, sidebar_width = divider - 2 * margin, figure.width - divider - margin

    below_height = sum(block.measure_height(main_width) for block in below)
    if (height := figure.height) is None:
        sidebar_height = sum(block.measure_height(sidebar_width) for block in sidebar)
        content_height = max(grid.compute_height(main_width, size) + below_height, sidebar_height)
        height = int(np.clip(math.ceil(top + content_height + margin), *SIDE_RANGE))
    available_height = height - top - margin
    if figure.height is not None or height == SIDE_RANGE[1]:
        below_height = min(below_height, 0.45 * available_height)
    main = Rect(margin, top, main_width, available_height - below_height)
    rects = [main] if figure.layout == "cube" else grid.arrange_panels(main, size)
    # The blocks below follow the panels closely, and the two are centred together.
    unused_height = (
        0
        if figure.layout == "cube"
        else max(main.bottom - max(rect.bottom for rect in rects) - (grid.caption_height + 0.5) * size, 0)
    )

    canvas = Canvas(figure, height)
    if figure.title:
        title = elide_text(figure.title, 1.2 * size, figure.width - 2 * margin, bold=True)
        canvas.draw_text(title, margin, margin + 0.7 * size, size=1.2 * size, bold=True)
    for index, (panel, rect) in enumerate(zip(grid.panels, rects, strict=True)):
        progress("Drawing the figure", 0.8 * index / len(rects))
        panel.draw(canvas, rect)
    _draw_blocks(canvas, below, Rect(margin, main.bottom - unused_height, main_width, below_height))
    _draw_blocks(canvas, sidebar, Rect(divider, top, sidebar_width, available_height))
    return canvas


def _build_grid(
    layers: Sequence[Layer], figure: Figure, renderer: CubeRenderer, progress: Progress
) -> PanelGrid:
    match figure.layout:
        case "cube":
            return build_cube_grid(layers, figure, renderer, progress)
        case "surface":
            return build_surface_grid(layers, figure)
        case "slices":
            return build_mosaic_grid(layers, figure)
        case "glass":
            return build_glass_grid(layers, figure)


def _list_footers(layers: Sequence[Layer], figure: Figure, grid: PanelGrid) -> list[Block]:
    """Return the colour bars and the caption, which stay directly below the panels."""
    size, blocks, notes = figure.text_size, [], [grid.caption]
    if figure.legend and (bars := legend.list_color_bars(layers)):
        blocks.append(
            Block(
                lambda _: legend.COLOR_BAR_HEIGHT * size,
                lambda canvas, area: legend.draw_color_bars(canvas, bars, area),
            )
        )
    if figure.legend and (layer := get_territory_layer(layers)):
        strength = layer.atlas.voxel_strength[np.isin(layer.atlas.labels, grid.factors)]
        notes.append(
            "Faint colours: few articles nearby" * bool(layer.fade_weak and (strength < FAINT_STRENGTH).any())
        )
    for map_layer in layers:
        if isinstance(map_layer, MapLayer) and map_layer.scale.threshold > map_layer.peak_value:
            notes.append(f"No value reaches the threshold {map_layer.scale.threshold:.3g}")
    if caption := ". ".join(filter(None, notes)):

        def draw_caption(canvas: Canvas, area: Rect) -> None:
            text, centre = elide_text(caption, 0.9 * size, area.width), area.left + area.width / 2
            canvas.draw_text(
                text,
                centre,
                area.top + 0.6 * size,
                align="center",
                size=0.9 * size,
                color=canvas.colors.secondary_text,
            )

        blocks.append(Block(lambda _: CAPTION_HEIGHT * size, draw_caption))
    return blocks


def _draw_blocks(canvas: Canvas, blocks: Sequence[Block], area: Rect) -> None:
    """Stack `blocks` in `area`, with heights in proportion to those that they need."""
    heights, top = [block.measure_height(area.width) for block in blocks], area.top
    for block, height in zip(blocks, heights, strict=True):
        rect = Rect(area.left, top, area.width, height * area.height / sum(heights))
        block.draw(canvas, rect)
        top = rect.bottom
