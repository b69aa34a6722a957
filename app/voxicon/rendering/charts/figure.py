"""Helpers shared by the charts. Colours are set per artist, because rcParams are global across threads."""

import math

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import LinearSegmentedColormap, to_hex, to_rgb
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from atlas_core.arrays import IntArray
from atlas_core.ica.conditions import format_smoothing
from atlas_core.ica.score import MEASURES
from atlas_core.ica.score_table import NO_ERROR_BAR
from atlas_core.ica.settings import Settings
from atlas_core.ica.sources import Sources
from voxicon.rendering.charts.style import ChartStyle
from voxicon.rendering.fonts import find_font_family

FONT = "DejaVu Sans"  # ships with matplotlib
TINY, SMALL, NORMAL = 7.5, 8.5, 9.5  # points
MAX_PANEL_COLUMN_COUNT = 4
MAX_LEGEND_COLUMN_COUNT = 6
Box = tuple[float, float, float, float]  # left, top, width and height, as fractions of the figure


def create_figure(style: ChartStyle, title: str) -> Figure:
    figure = Figure((style.width, style.height), style.dpi, facecolor=style.background, layout="constrained")
    FigureCanvasAgg(figure)
    if title:  # it may contain a file name, with dollar signs or characters that FONT lacks
        title, families = resolve_fonts(title)
        figure.suptitle(title, color=style.foreground, size=NORMAL, family=families, parse_math=False)
    return figure


def create_fwhm_panels(
    figure: Figure, style: ChartStyle, settings: Settings, xlabel: str, ylabel: str
) -> list[Axes]:
    """Add one titled panel for each FWHM, with a shared y axis."""
    row_count = math.ceil(len(settings.fwhms) / MAX_PANEL_COLUMN_COUNT)
    column_count = math.ceil(len(settings.fwhms) / row_count)
    panels: list[Axes] = []
    for index, fwhm in enumerate(settings.fwhms):
        axes = figure.add_subplot(row_count, column_count, index + 1, sharey=panels[0] if panels else None)
        style_axes(
            axes, style, format_fwhm_title(fwhm, settings), xlabel, "" if index % column_count else ylabel
        )
        axes.tick_params(labelleft=not index % column_count)
        panels.append(axes)
    return panels


def resolve_fonts(text: str) -> tuple[str, list[str]]:
    """Return `text` with undrawable characters replaced, and the font families that the others need."""
    families = [FONT if character == "\n" else find_font_family(character, (FONT,)) for character in text]
    drawable = (character if family else "\ufffd" for character, family in zip(text, families, strict=True))
    return "".join(drawable), list(dict.fromkeys([FONT, *filter(None, families)]))


def freeze_layout(figure: Figure) -> None:
    """Compute the layout once. Otherwise each `savefig` would draw the figure twice to recompute it."""
    for axis in (axis for axes in figure.axes for axis in (axes.xaxis, axes.yaxis)):
        if not axis.get_label_text():
            axis.set_label_coords(0, 0)  # positioning even an empty label measures every tick label
    if engine := figure.get_layout_engine():
        engine.execute(figure)
    figure.set_layout_engine(None)


def rasterize_figure(figure: Figure) -> tuple[IntArray, dict[str, list[Box]]]:
    """Return the RGBA pixels, and the bounding boxes of the artists that have a gid."""
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    boxes: dict[str, list[Box]] = {}
    for artist in (artist for axes in figure.axes for artist in (axes, *axes.patches)):
        if gid := artist.get_gid():
            box = artist.get_window_extent().transformed(figure.transFigure.inverted())
            boxes.setdefault(gid, []).append((box.x0, 1 - box.y1, box.width, box.height))
    return np.asarray(canvas.buffer_rgba()), boxes


def format_scores_title(settings: Settings, data_label: str, measure: str) -> str:
    name, caption = MEASURES[measure]
    return f"{name}: {caption}\n{format_trial_count(settings)}, model order {settings.order}, {data_label}"


def format_trial_count(settings: Settings) -> str:
    return f"Mean ± SD of {settings.trials} trials" if settings.trials > 1 else f"One trial ({NO_ERROR_BAR})"


def format_fwhm_title(fwhm: float, settings: Settings) -> str:
    title = format_smoothing(fwhm, settings.fwhm_unit)
    return title[0].upper() + title[1:]


def blend_color(style: ChartStyle, fraction: float) -> str:
    """Interpolate from the background colour, at `fraction` 0, to the foreground colour, at 1."""
    red, green, blue = (
        background + fraction * (foreground - background)
        for background, foreground in zip(to_rgb(style.background), to_rgb(style.foreground), strict=True)
    )
    return to_hex((red, green, blue))


def style_axes(axes: Axes, style: ChartStyle, title: str = "", xlabel: str = "", ylabel: str = "") -> None:
    axes.set_facecolor("none")
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color(blend_color(style, 0.4))
    axes.tick_params(
        color=blend_color(style, 0.4), labelcolor=blend_color(style, 0.85), labelsize=SMALL, length=3
    )
    axes.yaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10]))
    axes.set_title(title, color=style.foreground, size=NORMAL, y=1, parse_math=False)
    axes.set_xlabel(xlabel, color=style.foreground, size=SMALL)
    axes.set_ylabel(ylabel, color=style.foreground, size=NORMAL, parse_math=False)


def add_grid(axes: Axes, style: ChartStyle) -> None:
    axes.grid(axis="y", color=blend_color(style, 0.12))
    axes.set_axisbelow(True)


def add_legend(figure: Figure, style: ChartStyle, handles: list[Artist], title: str | None = None) -> None:
    legend = figure.legend(
        handles=handles,
        loc="outside lower center",
        ncols=min(len(handles), MAX_LEGEND_COLUMN_COUNT),
        frameon=False,
        fontsize=NORMAL,
        labelcolor=style.foreground,
        title=title,
        title_fontsize=SMALL,
        columnspacing=1.5,
    )
    legend.get_title().set_color(blend_color(style, 0.75))


def draw_map(
    axes: Axes,
    style: ChartStyle,
    sources: Sources,
    index: int,
    reference: Sources,
    title: str = "",
    ylabel: str = "",
) -> None:
    """Draw map `index` relative to its median, in the peak slice and on the scale of that of `reference`."""
    grid, row, limit = sources.grid, sources.maps[index], np.abs(reference.maps[index]).max()
    reference_row = reference.maps[index] - np.median(reference.maps[index])
    image = grid.extract_slice(row - np.median(row), grid.find_peak_slice(reference_row))
    colors = ["#2166ac", "#4f9fd6", blend_color(style, 0.08), "#ee7a52", "#c4192c"]
    style_axes(axes, style, title, ylabel=ylabel)
    scale = LinearSegmentedColormap.from_list("signed", colors)
    axes.imshow(
        image.T,
        scale,
        vmin=-limit,
        vmax=limit,
        origin="lower",
        aspect=grid.pixel_aspect,
        interpolation="nearest",
    )
    axes.set(xticks=[], yticks=[])
    axes.spines[:].set_visible(False)
