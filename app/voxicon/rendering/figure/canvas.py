"""A matplotlib drawing surface in pixels, with y downwards, that writes PNG, SVG and PDF."""

import io
import threading
import warnings
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any, NamedTuple

import matplotlib.figure
import matplotlib.style
import numpy as np
from matplotlib import font_manager, patheffects
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.transforms import Affine2D
from PIL import Image

from atlas_core.arrays import FloatArray
from atlas_core.errors import emit_warning
from voxicon.rendering.figure.settings import POINTS_PER_INCH, Figure
from voxicon.rendering.fonts import find_font_family
from voxicon.rendering.layers.colors import ColorArray

FONT_FAMILIES = ("Arial", "Liberation Sans", "DejaVu Sans")  # the last ships with matplotlib
RASTER_DPI = 100  # a PNG's pixels do not depend on its stated dpi
MISSING_GLYPH_WIDTH = 1.15  # of the placeholder box, in font sizes
OUTLINE_COLOR = "#141820"
STYLE = {
    "svg.fonttype": "none",  # text stays text
    "pdf.fonttype": 42,  # TrueType, since journals reject Type 3 fonts
    "svg.hashsalt": "voxicon",  # the same figure gives the same bytes
    "text.parse_math": False,  # names come from users' files
    "text.hinting": "none",
}
_STYLE_LOCK = threading.Lock()  # matplotlib's settings are global


class Rect(NamedTuple):
    left: float
    top: float
    width: float
    height: float

    @property
    def right(self) -> float:
        return self.left + self.width

    @property
    def bottom(self) -> float:
        return self.top + self.height


class PixelAlignedImage(Artist):
    """An image with the page's resolution. `imshow` would resample it in floating point, which is slow."""

    def __init__(self, image: Image.Image, left: int, bottom: int) -> None:
        super().__init__()
        self._image, self._origin = image, (left, bottom)

    def draw(self, renderer: RendererBase) -> None:
        x, y = self.get_transform().transform(self._origin) + 1e-3  # Agg truncates the position
        context = renderer.new_gc()
        renderer.draw_image(context, x, y, np.array(self._image.transpose(Image.Transpose.FLIP_TOP_BOTTOM)))
        context.restore()


class Canvas:
    """Drawing calls are recorded, and run by `encode_file` under `STYLE`."""

    def __init__(self, figure: Figure, height: int) -> None:
        self.figure, self.height = figure, height
        self.text_size, self.colors = figure.text_size, figure.color_scheme
        # Each command receives the axes and the number of points in a pixel.
        self._commands: list[Callable[[Axes, float], object]] = []
        self._characters: set[str] = set()

    def draw_image(self, pixels: ColorArray, rect: Rect) -> None:
        """Draw RGBA `pixels`, resampled to the whole pixels of `rect`."""
        left, top, right, bottom = (round(edge) for edge in (rect.left, rect.top, rect.right, rect.bottom))
        right, bottom = max(right, left + 1), max(bottom, top + 1)
        image = Image.fromarray(pixels).resize((right - left, bottom - top), Image.Resampling.BICUBIC)
        self._commands.append(lambda axes, _: axes.add_artist(PixelAlignedImage(image, left, bottom)))

    def draw_text(
        self,
        text: str,
        x: float,
        y: float,
        *,
        align: str = "left",
        size: float | None = None,
        color: str | None = None,
        bold: bool = False,
        italic: bool = False,
        outlined: bool = False,
    ) -> None:
        """Draw one line whose capital letters are centred on `y`."""
        pixel_size = size or self.text_size

        def add_text(axes: Axes, scale: float) -> None:
            font = _select_font(text, pixel_size * scale, bold, italic)
            add_artist = partial(axes.text, x, y + 0.36 * pixel_size, text, ha=align, font=font)
            if outlined:  # a separate artist, because a path effect turns text into paths
                stroke = patheffects.Stroke(linewidth=pixel_size * scale / 5, foreground=OUTLINE_COLOR)
                add_artist(color=OUTLINE_COLOR, path_effects=[stroke])
            add_artist(color=color or self.colors.text)

        if text:
            self._commands.append(add_text)
            self._characters.update(text)

    def draw_rect(self, rect: Rect, fill: str = "none", stroke: str = "none") -> None:
        path = Path.unit_rectangle().transformed(Affine2D().scale(*rect[2:]).translate(*rect[:2]))
        self._draw_path(path, fill, stroke, self.text_size / 16)

    def draw_lines(self, lines: Sequence[FloatArray], stroke: Any, width: float, fill: Any = "none") -> None:
        """Draw polylines of shape (n, 2) as one path."""
        if lines:
            self._draw_path(Path.make_compound_path(*map(Path, lines)), fill, stroke, width)

    def draw_dots(self, centres: FloatArray, radius: float, colors: ColorArray) -> None:
        """Draw outlined dots at `centres` (n, 2), with RGBA `colors` (n, 4)."""

        def add_dots(axes: Axes, scale: float) -> None:
            (x, y), diameter = centres.T, 2 * radius * scale
            axes.scatter(x, y, diameter**2, colors / 255, edgecolors=OUTLINE_COLOR, linewidths=diameter / 9)

        if len(centres):
            self._commands.append(add_dots)

    def _draw_path(self, path: Path, fill: Any, stroke: Any, width: float) -> None:
        create_patch = partial(
            PathPatch, path, facecolor=fill, edgecolor=stroke, joinstyle="round", clip_on=False
        )
        self._commands.append(lambda axes, scale: axes.add_artist(create_patch(linewidth=width * scale)))

    def encode_file(self, file_format: str) -> bytes:
        dpi = RASTER_DPI if file_format == "png" else self.figure.dpi
        missing = sorted(item for item in self._characters if not find_font_family(item, FONT_FAMILIES))
        if missing and file_format != "svg":  # an SVG viewer uses its own fonts
            emit_warning(
                f"No installed font has the characters {''.join(missing):.20}, so they are drawn as boxes. "
                "Install a font that has them, or save the figure as SVG."
            )
        output = io.BytesIO()
        with _STYLE_LOCK, matplotlib.style.context(["default", STYLE]), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")  # reported above
            page = self._build_page(dpi)
            if file_format != "png":
                page.savefig(
                    output,
                    format=file_format,
                    metadata={"Date" if file_format == "svg" else "CreationDate": None},
                )
                return output.getvalue()
            renderer = FigureCanvasAgg(page)
            renderer.draw()
        image = Image.fromarray(np.asarray(renderer.buffer_rgba()))
        if self.figure.ground != "transparent":
            image = image.convert("RGB")  # journals reject an alpha channel
        image.save(output, "PNG", dpi=(self.figure.dpi,) * 2, compress_level=3)
        return output.getvalue()

    def _build_page(self, dpi: int) -> matplotlib.figure.Figure:
        width = self.figure.width
        background = "none" if self.figure.ground == "transparent" else self.figure.ground
        # The addition keeps the size from being rounded down by a pixel.
        page = matplotlib.figure.Figure(
            ((width + 1e-6) / dpi, (self.height + 1e-6) / dpi), dpi, facecolor=background
        )
        axes = page.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(self.height, 0))
        axes.set_axis_off()
        for command in self._commands:
            command(axes, POINTS_PER_INCH / dpi)
        for artist in axes.get_children():
            artist.set_zorder(0)  # equal orders draw in the order of the calls
        return page


def measure_text(text: str, size: float, *, bold: bool = False) -> float:
    """Return the width of `text` in the unit of `size`."""
    # Without kerning, which only narrows text slightly, each character is measured once.
    return size * sum(_measure_character(character, bold) for character in text)


def elide_text(text: str, size: float, max_width: float, *, bold: bool = False) -> str:
    """Return `text` as one printable line, shortened with an ellipsis to fit `max_width`."""
    text = "".join(filter(str.isprintable, " ".join(text[:400].split())))
    while len(text) > 1 and (width := measure_text(text, size, bold=bold)) > max_width + 1e-6:
        text = text[: max(min(int(len(text) * max_width / width), len(text) - 2), 0)].rstrip(" ,") + "…"
    return text


@cache
def _measure_character(character: str, bold: bool) -> float:
    properties = font_manager.FontProperties(
        family=[_select_font_family(character)], weight="bold" if bold else "normal"
    )
    font = font_manager.get_font(font_manager.findfont(properties))
    if not (glyph_index := font.get_char_index(ord(character))):
        return MISSING_GLYPH_WIDTH
    font.set_size(POINTS_PER_INCH, 100)
    return font.load_glyph(glyph_index).linearHoriAdvance / 2**16 / 100


def _select_font(text: str, points: float, bold: bool, italic: bool) -> font_manager.FontProperties:
    return font_manager.FontProperties(
        family=list(dict.fromkeys(map(_select_font_family, f"a{text}"))),
        style="italic" if italic else "normal",
        weight="bold" if bold else "normal",
        size=points,
    )


def _select_font_family(character: str) -> str:
    return find_font_family(character, FONT_FAMILIES) or FONT_FAMILIES[-1]
