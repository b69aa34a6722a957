"""Renders the cube with VTK and paints its annotations, with the text kept apart for vector formats."""

import sys
from typing import Any

import numpy as np
from PyQt6.QtCore import QPointF, Qt
from PyQt6.QtGui import QBrush, QFontDatabase, QGuiApplication, QImage, QPainter
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkCommonCore import vtkUnsignedCharArray
from vtkmodules.vtkRenderingCore import vtkRenderer, vtkRenderWindow
from vtkmodules.vtkRenderingOpenGL2 import vtkOpenGLRenderWindow

from atlas_core.errors import VoxiconError
from atlas_core.model.palette import parse_hex_color
from voxicon.rendering.cube.annotations import build_rim_polygon, paint_annotations, paint_caption
from voxicon.rendering.cube.geometry import SceneBuilder, SceneGeometry, select_print_resolution
from voxicon.rendering.cube.look import CAPTION_SEPARATOR, ColorScheme
from voxicon.rendering.cube.orbit import Projection
from voxicon.rendering.cube.scene import CubeScene
from voxicon.rendering.figure.cube_protocol import (
    CONTEXT_READY_MESSAGE,
    NO_OPENGL_MESSAGE,
    CubeImage,
    CubeRequest,
    TextItem,
)
from voxicon.rendering.layers.values import ATLAS_KEY, AtlasLayer

MAX_MULTISAMPLED_PIXEL_COUNT = 16e6


class TextRecordingPainter(QPainter):
    """Records left-aligned and centred text in `texts`, and does not draw it."""

    def __init__(self, image: QImage) -> None:
        super().__init__(image)
        self.texts: list[TextItem] = []

    def drawText(self, *arguments: Any) -> None:  # type: ignore[override]
        target, size = arguments[0], self.font().pixelSize()
        if isinstance(target, QPointF):
            x, y, align = target.x(), target.y() - 0.36 * size, "left"
        else:
            x, y, align = target.center().x(), target.center().y(), "center"
        if self.window().contains(round(x), round(y)):
            self.texts.append(
                TextItem(arguments[-1], x, y, align, size, self.pen().color().name(), self.font().bold())
            )


class CubePainter:
    """Keeps its OpenGL context and compiled shaders between requests."""

    def __init__(self) -> None:
        # Only Linux can be without a display, and only there does Qt find fonts without one.
        platform = ["-platform", "offscreen"] if sys.platform == "linux" else []
        self._application = QGuiApplication(["voxicon", *platform])
        if not QFontDatabase.families():
            raise VoxiconError("no font is installed. On Debian and Ubuntu, install fonts-dejavu-core.")
        self._window, self._renderer = _create_offscreen_window(), vtkRenderer()
        self._window.AddRenderer(self._renderer)
        self._scene = CubeScene(self._renderer)

    def paint_cube(self, request: CubeRequest) -> CubeImage:
        layers, look, (width, height), projection = (
            request.layers,
            request.look,
            request.size,
            request.projection,
        )
        atlas = next(
            (layer.atlas for layer in layers if isinstance(layer, AtlasLayer) and layer.key == ATLAS_KEY),
            None,
        )
        builder = SceneBuilder(select_print_resolution(projection.pixels_per_mm))
        geometry = builder.build_geometry(atlas, look, layers=layers)
        text_size, caption = min(request.text_size, min(width, height) / 36), geometry.caption
        if atlas and geometry.blobs and (extent := look.resolve_extent(atlas)) < 1:
            caption += f"{CAPTION_SEPARATOR}strongest {extent:.0%} of each territory"

        image = QImage(width, height, QImage.Format.Format_ARGB32_Premultiplied)
        if image.isNull():
            raise MemoryError
        image.fill(Qt.GlobalColor.transparent)
        with (painter := TextRecordingPainter(image)):
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            # The walls are behind everything else, so their outline is the edge of the opaque region.
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QBrush(self._render_scene(geometry, look.color_scheme, projection)))
            painter.drawPolygon(build_rim_polygon(projection))
            paint_annotations(painter, projection, look, text_size, layers)
            paint_caption(painter, look, caption, text_size)
        image.convertTo(QImage.Format.Format_RGBA8888)
        data = image.constBits()
        assert data is not None
        pixels = np.frombuffer(data.asstring(image.sizeInBytes()), np.uint8).reshape(height, width, 4)
        return CubeImage(pixels, painter.texts, {blob.factor: blob.surface.points for blob in geometry.blobs})

    def _render_scene(
        self, geometry: SceneGeometry, color_scheme: ColorScheme, projection: Projection
    ) -> QImage:
        width, height = int(projection.width), int(projection.height)
        self._window.SetMultiSamples(4 if width * height < MAX_MULTISAMPLED_PIXEL_COUNT else 0)
        self._window.SetSize(width, height)
        self._renderer.SetBackground(*parse_hex_color(color_scheme.wall))
        self._scene.set_geometry(geometry, color_scheme)
        self._scene.set_camera(projection)
        self._window.Render()
        pixels = vtkUnsignedCharArray()
        self._window.GetRGBACharPixelData(0, 0, width - 1, height - 1, 0, pixels, 0)
        rows = vtk_to_numpy(pixels).reshape(height, -1)[::-1]  # OpenGL's first row is the lowest
        image = QImage(rows.tobytes(), width, height, 4 * width, QImage.Format.Format_RGBX8888)
        return image.convertToFormat(QImage.Format.Format_RGB32)


def _create_offscreen_window() -> Any:
    window = vtkRenderWindow()  # VTK selects the platform's class: X11, EGL, OSMesa, Win32 or Cocoa
    window.OffScreenRenderingOn()
    window.SwapBuffersOff()  # the pixels are read from the back buffer
    if hasattr(window, "SetConnectContextToNSView"):  # macOS would otherwise create a real window
        window.SetConnectContextToNSView(False)
    if not (isinstance(window, vtkOpenGLRenderWindow) and window.SupportsOpenGL()):
        raise VoxiconError(NO_OPENGL_MESSAGE)
    window.SetMultiSamples(0)
    window.Render()  # an outdated driver crashes here
    print(CONTEXT_READY_MESSAGE, flush=True)
    return window
