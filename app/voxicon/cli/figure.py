"""`voxicon figure`: writes a PNG, SVG or PDF figure of an atlas or of a map."""

import argparse
from functools import partial
from pathlib import Path
from typing import Any

from atlas_core.storage.atlas_file import load_atlas
from voxicon.cli.figure_options import add_style_arguments, parse_look
from voxicon.cli.output import print_json, show_progress_bar
from voxicon.rendering.figure.output import save_figure
from voxicon.rendering.figure.settings import LAYOUTS, PLANE_NAMES, PRESET_WIDTHS_MM, Figure
from voxicon.rendering.layers.colors import COLORMAPS

DEFAULT_WORD_COUNT = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_argument = parser.add_argument
    add_argument("--layout", choices=LAYOUTS, default=Figure.layout, help="default: %(default)s")
    add_argument(
        "--atlas", type=Path, metavar="A", help="an atlas file (default: the detailed built-in atlas)"
    )
    add_argument("-o", "--output", type=Path, required=True, metavar="FILE", help="a .png, .svg or .pdf file")
    add_argument("--overwrite", action="store_true", help="replace that file if it exists")

    add_argument = parser.add_argument_group("a map").add_argument
    add_argument(
        "--map", type=Path, help="a statistical map, mask or label image, drawn in place of the atlas"
    )
    add_argument(
        "--kind",
        type=str.lower,
        default=Figure.kind,
        help="what its values mean: statistic, p, 1-p, probability or labels (default: inferred)",
    )
    add_argument(
        "--threshold",
        type=float,
        metavar="T",
        help="hide smaller magnitudes (default: all but the strongest tenth of an unthresholded map)",
    )
    add_argument("--maximum", type=float, metavar="M", help="the magnitude at the end of the colour bar")
    add_argument("--colormap", choices=COLORMAPS, help="of positive values; negative values are blue")
    add_argument("--label", metavar="TEXT", help="of the colour bar (default: the file's name)")
    add_argument(
        "--words",
        type=int,
        nargs="?",
        const=DEFAULT_WORD_COUNT,
        default=0,
        metavar="N",
        help=f"add a bar chart of the decoded words ({DEFAULT_WORD_COUNT} without N)",
    )

    add_argument = parser.add_argument_group("size").add_argument
    add_argument("--preset", choices=PRESET_WIDTHS_MM, help="89 or 183 mm wide, with 7-point text at 600 dpi")
    add_argument("--width", type=int, metavar="PX", help=f"default: {Figure.width}")
    add_argument("--height", type=int, metavar="PX", help="default: fits the content")
    add_argument("--dpi", type=int, help=f"default: {Figure.dpi}")
    add_argument("--font-size", type=float, metavar="PT", help="default: scales with the figure")

    group = parser.add_argument_group("style")
    group.add_argument("--title", default="", metavar="TEXT", help="above the figure")
    group.add_argument("--folded", action="store_true", help="do not inflate the surface")
    group.add_argument(
        "--plane", choices=PLANE_NAMES, default=Figure.plane, help="of the slices (default: axial)"
    )
    group.add_argument(
        "--slices",
        type=float,
        nargs="+",
        default=(),
        metavar="MM",
        help="MNI positions (default: 12 across the data)",
    )
    add_style_arguments(group)


def run_command(arguments: argparse.Namespace) -> None:
    size = {name: getattr(arguments, name) for name in ("width", "height", "dpi", "font_size")}
    settings: dict[str, Any] = {name: value for name, value in size.items() if value is not None} | {
        "ground": arguments.background,
        "legend": not arguments.no_legend,
        "look": parse_look(arguments),
        "inflated": not arguments.folded,
        "positions": arguments.slices,
        "word_count": arguments.words,
    }
    for name in ("layout", "title", "plane", "kind", "threshold", "maximum", "colormap", "label"):
        settings[name] = getattr(arguments, name)
    create_figure = (
        partial(Figure.from_preset, arguments.preset) if arguments.preset else partial(Figure, height=None)
    )
    figure = create_figure(**settings)
    atlas = arguments.atlas and load_atlas(
        arguments.atlas, with_corpus=False, with_term_model=bool(arguments.words)
    )
    with show_progress_bar() as progress:
        save_figure(
            atlas,
            arguments.output,
            figure,
            image=arguments.map,
            overwrite=arguments.overwrite,
            progress=progress,
        )
    if arguments.json:
        print_json({"path": str(arguments.output), "layout": figure.layout})
    else:
        print(arguments.output)
