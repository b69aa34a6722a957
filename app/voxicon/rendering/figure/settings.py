"""The settings of a figure, and the presets for journal columns."""

import math
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any, Literal, get_args

from atlas_core.errors import VoxiconError, check_range
from atlas_core.model.atlas import Atlas
from voxicon.rendering.cube.look import DARK_SCHEME, LIGHT_SCHEME, ColorScheme, Look
from voxicon.rendering.layers.colors import COLORMAPS

Background = Literal["white", "black", "transparent"]
Layout = Literal["cube", "surface", "slices", "glass"]
PlaneName = Literal["sagittal", "coronal", "axial"]
BACKGROUNDS: tuple[Background, ...] = get_args(Background)
LAYOUTS: tuple[Layout, ...] = get_args(Layout)
PLANE_NAMES: tuple[PlaneName, ...] = get_args(PlaneName)  # in the order of the axes that they cross
FILE_FORMATS = ("png", "svg", "pdf")

SIDE_RANGE = (300, 8000)  # pixels
DPI_RANGE = (50, 2400)
POSITION_RANGES = ((-75, 75), (-108, 75), (-70, 85))  # mm along x, y and z
MAX_SLICE_COUNT = 60
MAX_WORD_COUNT = 30
HEIGHT_PER_WIDTH = 9 / 16
MM_PER_INCH, POINTS_PER_INCH = 25.4, 72
PRESET_WIDTHS_MM = frozendict({"one-column": 89, "two-column": 183})
PRESET_DPI, PRESET_FONT_SIZE = 600, 7
WIDTH_PER_FONT_SIZE = 74  # 7 points in a figure that is 183 mm wide


@dataclass(frozen=True)
class Figure:
    """The size, layout and style of a figure.

    Parameters
    ----------
    width, height : int
        The size in pixels, from 300 to 8,000. With `height=None`, the height fits the content.
    dpi : int
        Pixels per inch, which sets the printed size.
    ground : {"white", "black", "transparent"}
        The background. Text is dark on a transparent one.
    legend : bool
        Draw the legend of an atlas, or the colour bar of a map.
    look : Look
        The factors and their opacity and extent, and the camera of the cube.
    layout : {"cube", "surface", "slices", "glass"}
        The corner cube, four views of the cortex, a slice mosaic or a glass brain.
    title : str
        Text above the figure.
    font_size : float or None
        In points at `dpi`. With None, the text scales with the figure.
    inflated : bool
        Inflate the surface. If False it is folded.
    plane : {"axial", "coronal", "sagittal"}
        The plane of the slices.
    positions : tuple of float
        The MNI coordinate of each slice in mm, at most 60. By default 12 slices span the data.
    kind : {"auto", "statistic", "p", "1-p", "probability", "labels"}
        What a map's values mean. "auto" infers it, and fails if the values do not tell.
    threshold : float or None
        Hide a map's values of smaller magnitude. By default a thresholded map or a mask is drawn whole,
        and any other map shows its strongest tenth.
    maximum : float or None
        The magnitude at the end of the colour bar. By default the peak, unless that is an outlier.
    colormap : str or None
        "heat", "viridis", "magma", "green", "violet", "cyan", "yellow" or "labels".
    label : str or None
        The text on the colour bar. By default the map's name.
    word_count : int
        Add a bar chart of this many words decoded from the map, at most 30.

    Raises
    ------
    VoxiconError
        If a value is out of range.
    """

    width: int = 3200
    height: int | None = round(width * HEIGHT_PER_WIDTH)
    dpi: int = 300
    ground: Background = "white"
    legend: bool = True
    look: Look = field(default_factory=Look)
    _: KW_ONLY
    layout: Layout = "cube"
    title: str = ""
    font_size: float | None = None
    inflated: bool = True
    plane: PlaneName = "axial"
    positions: tuple[float, ...] = ()
    kind: str = "auto"
    threshold: float | None = None
    maximum: float | None = None
    colormap: str | None = None
    label: str | None = None
    word_count: int = 0

    def __post_init__(self) -> None:
        check_range("The figure's dpi", self.dpi, *DPI_RANGE)
        check_range("The figure's width", self.width, *SIDE_RANGE, " pixels")
        if self.height is not None:
            check_range("The figure's height", self.height, *SIDE_RANGE, " pixels")
        _check_choice("background", self.ground, BACKGROUNDS)
        _check_choice("layout", self.layout, LAYOUTS)
        _check_choice("plane", self.plane, PLANE_NAMES)
        _check_choice("colormap", self.colormap or "heat", tuple(COLORMAPS))
        if self.font_size is not None:
            largest = math.floor(self.width / self.dpi * POINTS_PER_INCH / 2) / 10
            check_range("At this printed width, the font size", self.font_size, 1, largest, " points")
        object.__setattr__(self, "positions", tuple(map(float, self.positions)))
        check_range("The number of slices", len(self.positions), 0, MAX_SLICE_COUNT)
        for position in self.positions:
            check_range(
                f"The position of each {self.plane} slice", position, *POSITION_RANGES[self.axis], " mm"
            )
        check_range("The number of words", self.word_count, 0, MAX_WORD_COUNT)
        if self.threshold is not None and not 0 <= self.threshold < math.inf:
            raise VoxiconError(f"The threshold must be a magnitude of at least 0; got {self.threshold}.")
        if self.maximum is not None and not (self.threshold or 0) < self.maximum < math.inf:
            raise VoxiconError(f"The maximum must be above {self.threshold or 0:g}; got {self.maximum}.")

    @classmethod
    def from_preset(cls, preset: str, **settings: Any) -> Figure:
        """Create a figure with a journal's column width, 7-point text and a height that fits the content.

        Parameters
        ----------
        preset : {"one-column", "two-column"}
            A width of 89 or 183 mm.
        **settings
            Any other field of `Figure`. `dpi` is 600 by default.

        Returns
        -------
        Figure
        """
        _check_choice("preset", preset, tuple(PRESET_WIDTHS_MM))
        dpi = settings.get("dpi", PRESET_DPI)
        width = round(PRESET_WIDTHS_MM[preset] / MM_PER_INCH * dpi)
        return cls(**{"width": width, "height": None, "dpi": dpi, "font_size": PRESET_FONT_SIZE} | settings)

    @property
    def axis(self) -> int:
        """The axis that the slices cross: 0 for x, 1 for y and 2 for z."""
        return PLANE_NAMES.index(self.plane)

    @property
    def color_scheme(self) -> ColorScheme:
        return DARK_SCHEME if self.ground == "black" else LIGHT_SCHEME

    @property
    def text_size(self) -> float:
        """The font size in pixels."""
        if self.font_size:
            return self.font_size * self.dpi / POINTS_PER_INCH
        if self.height is None:
            return self.width / WIDTH_PER_FONT_SIZE
        return min(math.sqrt(self.width * self.height) / 56, self.width / 30, self.height / 20)

    def reduce_size(self, max_side: int) -> Figure:
        """Return a figure of the same proportions whose longer side is about `max_side` pixels, or less."""
        sides = self.width, self.height or self.width
        scale = min(max(max_side / max(sides), SIDE_RANGE[0] / min(sides)), 1)
        width, height = (round(side * scale) for side in sides)
        font_size = self.font_size and self.text_size * scale  # at 72 dpi, a point is a pixel
        return replace(
            self, width=width, height=self.height and height, dpi=POINTS_PER_INCH, font_size=font_size
        )

    def check_factors(self, atlas: Atlas) -> None:
        """Raise VoxiconError if `look` names a factor that `atlas` does not have."""
        for number in (*(self.look.factors or ()), self.look.selected or 1):
            check_range("A factor of the figure", number, 1, atlas.factors)


def _check_choice(name: str, value: str, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise VoxiconError(f"The {name} must be one of {', '.join(choices)}; got {value!r}.")


DEFAULT_FIGURE = Figure()
