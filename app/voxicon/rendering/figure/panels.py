"""The panels of a layout, their arrangement in a grid, and the marks that the layouts share."""

import itertools
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from atlas_core.arrays import FloatArray, IntArray
from atlas_core.parallel import map_parallel, split_into_slices
from voxicon.rendering.figure.canvas import Canvas, Rect
from voxicon.rendering.figure.factor_numbers import compute_label_positions
from voxicon.rendering.layers.colors import ColorArray
from voxicon.rendering.layers.sampling import Coordinates
from voxicon.rendering.layers.values import AtlasLayer, FociLayer, Layer

GAP = 0.7  # between panels, in font sizes
NUMBER_SIZE = 0.85
MAX_PIXELS_PER_MM = 9
BAND_PIXEL_COUNT = 130_000  # larger bands overflow the CPU cache, and smaller ones contend for the GIL


class Panel(NamedTuple):
    size: tuple[float, float]  # mm of brain across and down
    draw: Callable[[Canvas, Rect], None]


class PanelGrid(NamedTuple):
    panels: Sequence[Panel]
    column_counts: Sequence[int]  # the allowed arrangements, from the most preferred
    min_panel_width: float  # in font sizes, where the height is free
    caption_height: float  # below each panel, in font sizes
    factors: Sequence[int]  # those that the panels show
    caption: str = ""

    def compute_height(self, width: float, text_size: float) -> float:
        """Return the height at which the preferred arrangement fills `width`."""
        for column_count in self.column_counts:
            if width / column_count >= self.min_panel_width * text_size:
                break
        scale = self._compute_scale(column_count, width, np.inf, text_size)
        return float(np.sum(self._measure_cells(column_count)[1] * scale + self._get_spacing(text_size)[1]))

    def arrange_panels(self, area: Rect, text_size: float) -> list[Rect]:
        """Return each panel's rectangle in the arrangement that draws the brain largest in `area`."""
        scale, column_count = max(
            (self._compute_scale(count, area.width, area.height, text_size), count)
            for count in self.column_counts
        )
        centres = []
        for cells, spacing, start, length in zip(
            self._measure_cells(column_count), self._get_spacing(text_size), area[:2], area[2:], strict=True
        ):
            steps = cells * scale + spacing
            centres.append(start + (length - steps.sum()) / 2 + steps.cumsum() - steps / 2)
        rects = []
        for panel, (y, x) in zip(self.panels, itertools.product(centres[1], centres[0]), strict=False):
            width, height = (scale * length for length in panel.size)
            rects.append(
                Rect(x - width / 2, y - (height + self.caption_height * text_size) / 2, width, height)
            )
        return rects

    def _get_spacing(self, text_size: float) -> tuple[float, float]:
        return GAP * text_size, (GAP + self.caption_height) * text_size

    def _measure_cells(self, column_count: int) -> tuple[FloatArray, FloatArray]:
        """Return the widths of the columns and the heights of the rows, in mm."""
        sizes = np.array([panel.size for panel in self.panels])
        table = np.pad(sizes, ((0, -len(sizes) % column_count), (0, 0))).reshape(-1, column_count, 2)
        return table[..., 0].max(axis=0), table[..., 1].max(axis=1)

    def _compute_scale(self, column_count: int, width: float, height: float, text_size: float) -> float:
        pairs = zip(
            (width, height), self._measure_cells(column_count), self._get_spacing(text_size), strict=True
        )
        return max(
            min(float((length - len(cells) * spacing) / cells.sum()) for length, cells, spacing in pairs),
            0.01,
        )


def compute_raster_size(size_mm: tuple[float, float], rect: Rect) -> tuple[int, int]:
    """Return the size at which to render a panel: twice its pixels, to smooth the edges, within a limit."""
    pixels_per_mm = min(2 * rect.width / size_mm[0], max(rect.width / size_mm[0], 5), MAX_PIXELS_PER_MM)
    return max(round(size_mm[0] * pixels_per_mm), 2), max(round(size_mm[1] * pixels_per_mm), 2)


def render_in_bands(render_rows: Callable[[slice], ColorArray], size: tuple[int, int]) -> ColorArray:
    """Return an image of `size` (width, height), whose bands of rows `render_rows` renders in parallel."""

    def render_band(rows: slice) -> ColorArray:
        overlap = min(rows.start, 1)  # `find_edges` compares each row with the one above
        return render_rows(slice(rows.start - overlap, rows.stop))[overlap:]

    width, height = size
    band_count = math.ceil(width * height / BAND_PIXEL_COUNT)
    return np.concatenate(
        map_parallel(render_band, split_into_slices(height, math.ceil(height / band_count)))
    )


def get_territory_layer(layers: Sequence[Layer]) -> AtlasLayer | None:
    """Return the atlas layer if it is drawn as coloured territories."""
    layer = next((layer for layer in layers if isinstance(layer, AtlasLayer)), None)
    return None if layer is None or layer.outline_only or layer.selected_factor else layer


def sample_factors(layers: Sequence[Layer], coordinates: Coordinates) -> IntArray:
    """Return the number of the territory drawn at each coordinate, or 0."""
    if layer := get_territory_layer(layers):
        return layer.get_visible_labels(layer.sample(coordinates))
    return np.zeros(np.broadcast_shapes(*map(np.shape, coordinates)), int)


def list_factors(labels: IntArray) -> list[int]:
    return [int(factor) for factor in np.unique(labels) if factor]


def draw_factor_numbers(canvas: Canvas, labels: IntArray, rect: Rect) -> None:
    """Number the patches of the image `labels`, which covers `rect`, if the figure has a legend."""
    if canvas.figure.legend:
        size = NUMBER_SIZE * canvas.text_size
        for factor, (x, y) in compute_label_positions(labels.T, rect.width / labels.shape[1], size):
            draw_factor_number(canvas, factor, rect.left + x, rect.top + y, size)


def draw_factor_number(canvas: Canvas, factor: int, x: float, y: float, size: float) -> None:
    canvas.draw_text(str(factor), x, y, align="center", size=size, color="white", bold=True, outlined=True)


def list_foci(layers: Sequence[Layer]) -> tuple[FloatArray, ColorArray]:
    """Return the MNI coordinates and RGBA colours of the foci of all layers."""
    foci = [layer for layer in layers if isinstance(layer, FociLayer)]
    return (
        np.concatenate([np.empty((0, 3)), *(layer.visible_points for layer in foci)]),
        np.concatenate([np.empty((0, 4), np.uint8), *(layer.point_colors for layer in foci)]),
    )


def draw_foci(canvas: Canvas, fractions: FloatArray, colors: ColorArray, rect: Rect) -> None:
    """Draw dots at `fractions` (n, 2) of the width and height of `rect`."""
    is_inside = ((fractions >= 0) & (fractions <= 1)).all(axis=1)
    radius = canvas.text_size * np.clip(3 / np.sqrt(is_inside.sum() + 1), 0.08, 0.25)
    canvas.draw_dots(fractions[is_inside] * rect[2:] + rect[:2], radius, colors[is_inside])


def draw_side_letters(canvas: Canvas, rect: Rect, left: str, right: str) -> None:
    """Draw a letter in each upper corner, where the brain leaves space."""
    # The inset keeps a letter nearer to its own brain than to the next panel's letter.
    y, inset = rect.top + 0.5 * canvas.text_size + 0.02 * rect.height, 0.07 * rect.width
    for letter, x, align in ((left, rect.left + inset, "left"), (right, rect.right - inset, "right")):
        if letter:
            canvas.draw_text(letter, x, y, align=align, bold=True)
