"""The values that pass between the figure and the process that renders its cube."""

from collections.abc import Sequence
from typing import NamedTuple

from atlas_core.arrays import FloatArray
from voxicon.rendering.cube.look import Look
from voxicon.rendering.cube.orbit import Projection
from voxicon.rendering.layers.colors import ColorArray
from voxicon.rendering.layers.values import Layer

REQUEST_NAME, RESULT_NAME = "request", "result"  # the pickle files in a request's directory
ZOOM = 0.94  # leaves space for the labels of the axes
ERROR_PREFIX = "voxicon: "
CONTEXT_READY_MESSAGE = "The OpenGL context is ready."
NO_OPENGL_MESSAGE = (
    "no OpenGL 3.2 driver could be started. On Debian and Ubuntu, install libosmesa6 and libgl1-mesa-dri. "
    "The surface, slices and glass layouts need no OpenGL."
)


class CubeRequest(NamedTuple):
    layers: Sequence[Layer]
    look: Look
    size: tuple[int, int]  # all sizes are in pixels
    text_size: float

    @property
    def projection(self) -> Projection:
        return Projection(self.look.orbit.zoom_by(ZOOM), *self.size)


class TextItem(NamedTuple):
    text: str
    x: float
    y: float  # of the centre
    align: str
    size: float
    color: str
    bold: bool


class CubeImage(NamedTuple):
    pixels: ColorArray  # RGBA, without text
    texts: list[TextItem]
    blob_points: dict[int, FloatArray]  # the vertices of each factor's blob, in MNI mm
