"""Renders an atlas, a map or a list of layers as a PNG, SVG or PDF figure. It imports neither Qt nor VTK."""

from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path

from atlas_core.errors import VoxiconError
from atlas_core.io.atomic import write_atomically
from atlas_core.memory import check_memory
from atlas_core.model.atlas import Atlas
from atlas_core.progress import Progress, ignore_progress, scale_progress
from voxicon.rendering.figure.cube_renderer import CubeRenderer
from voxicon.rendering.figure.layers import create_atlas_layer, decode_layer, prepare_layers, read_map_layer
from voxicon.rendering.figure.settings import DEFAULT_FIGURE, FILE_FORMATS, Figure
from voxicon.rendering.layers.values import Layer
lazy from atlas_core.io.nifti import ImageSource
lazy from atlas_core.query.decode.results import Decoding
lazy from atlas_core.storage.atlas_file import load_atlas
lazy from voxicon.rendering.figure.composition import compose_figure

BASE_BYTES, BYTES_PER_PIXEL = 500e6, 45


def save_figure(
    atlas: Atlas | None,
    path: Path | str,
    figure: Figure = DEFAULT_FIGURE,
    *,
    image: ImageSource | None = None,
    overwrite: bool = False,
    progress: Progress = ignore_progress,
) -> None:
    """Write a figure of an atlas or of a map. This needs no display.

    Parameters
    ----------
    atlas : Atlas or None
        The atlas to draw or, with `image`, to decode with. None is the detailed built-in atlas.
    path : str or Path
        The output file. Its suffix selects the format: .png, .svg or .pdf.
    figure : Figure
        The size, layout and style.
    image : str, Path or nibabel image, optional
        A statistical map, mask or label image with one volume, drawn in place of the atlas.
    overwrite : bool
        Replace an existing file.
    progress : callable
        Called with a stage name and a fraction. Raise `Cancelled` in it to stop.

    Raises
    ------
    VoxiconError
        If an input is invalid, `path` exists, memory is short, or the cube layout finds no OpenGL driver.
    """
    file_format = get_file_format(path)
    if image is None:
        for name in ("kind", "threshold", "maximum", "colormap", "word_count"):
            if getattr(figure, name) != getattr(DEFAULT_FIGURE, name):
                raise VoxiconError(f"The {name.replace('_', ' ')} applies to a map, but no map was given.")
    with write_atomically(Path(path), overwrite=overwrite) as temporary_path:
        if image is None:
            content = render_atlas(atlas or load_atlas(with_term_model=False), figure, progress, file_format)
        else:
            layer, decoding = read_map_layer(image, figure), None
            if figure.word_count:
                atlas = atlas or load_atlas()
                decoding = decode_layer(atlas, layer, figure.word_count, scale_progress(progress, 0, 0.4))
                progress = scale_progress(progress, 0.4, 1)
            content = render_layers([layer], figure, file_format, decoding, progress)
        temporary_path.write_bytes(content)


def get_file_format(path: Path | str) -> str:
    if (file_format := Path(path).suffix.lower().removeprefix(".")) not in FILE_FORMATS:
        raise VoxiconError(f"A figure's file name must end in .png, .svg or .pdf; got {Path(path).name!r}.")
    return file_format


def render_atlas(
    atlas: Atlas,
    figure: Figure,
    progress: Progress = ignore_progress,
    file_format: str = "png",
    renderer: CubeRenderer | None = None,
) -> bytes:
    return render_layers([create_atlas_layer(atlas, figure)], figure, file_format, None, progress, renderer)


def render_layers(
    layers: Sequence[Layer],
    figure: Figure,
    file_format: str,
    decoding: Decoding | None,
    progress: Progress,
    renderer: CubeRenderer | None = None,
) -> bytes:
    """Return the file that shows `layers`, bottom to top, with a chart of the words of `decoding`."""
    pixel_count = figure.width * (figure.height or figure.width)
    check_memory(BASE_BYTES + BYTES_PER_PIXEL * pixel_count, "The figure", "Reduce its width or height.")
    with nullcontext(renderer) if renderer else CubeRenderer() as cube_renderer:
        if figure.layout == "cube":
            cube_renderer.preload()  # before `compose_figure` imports matplotlib
        canvas = compose_figure(prepare_layers(layers, figure), figure, decoding, cube_renderer, progress)
    progress("Writing the figure", 0.85)
    return canvas.encode_file(file_format)
