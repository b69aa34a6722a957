"""The atlas export that the window, the command line and the Python API share."""

from functools import partial
from pathlib import Path

from atlas_core.export.directory import write_export
from atlas_core.model.atlas import Atlas
from atlas_core.progress import Progress, ignore_progress
from atlas_core.spaces import Space
from voxicon.rendering.figure.cube_renderer import CubeRenderer
from voxicon.rendering.figure.output import render_atlas
from voxicon.rendering.figure.settings import DEFAULT_FIGURE, Figure


def export_atlas(
    atlas: Atlas,
    folder: Path | str,
    *,
    standard_grid: bool = False,
    space: Space = "mni",
    figure: Figure | None = DEFAULT_FIGURE,
    overwrite: bool = False,
    progress: Progress = ignore_progress,
) -> list[Path]:
    """Write an atlas as NIfTI images, tables and a figure.

    Parameters
    ----------
    atlas : Atlas
    folder : str or Path
        The output directory, which is created if necessary.
    standard_grid : bool
        Resample the images to 91 x 109 x 91 voxels of 2 mm.
    space : {"mni", "talairach"}
        The coordinate space of the images.
    figure : Figure or None
        The settings of cube.png. With None there is no figure, and neither Qt nor OpenGL is needed.
    overwrite : bool
        Replace an earlier export in `folder`.
    progress : callable
        Called with a stage name and a fraction. Raise `Cancelled` in it to stop.

    Returns
    -------
    list of Path
        The files written.

    Raises
    ------
    VoxiconError
        If `folder` holds an earlier export, or the figure cannot be drawn.
    """
    with CubeRenderer() as renderer:
        if figure:
            figure.check_factors(atlas)
            if figure.layout == "cube":
                renderer.preload()
        return write_export(
            atlas,
            Path(folder),
            standard_grid=standard_grid,
            space=space,
            render_figure=partial(render_atlas, atlas, figure, renderer=renderer) if figure else None,
            overwrite=overwrite,
            progress=progress,
        )
