"""The OpenGL widget that renders a VTK scene. Importing this loads the 3D libraries, which is slow."""

import re
from collections.abc import Callable

from PyQt6.QtCore import pyqtSignal
from PyQt6.QtGui import QColor, QResizeEvent
from PyQt6.QtWidgets import QWidget
from vtkmodules.vtkRenderingCore import vtkRenderer

from voxicon.gui.widgets.controls import create_single_shot_timer
from voxicon.gui.widgets.render_widget import load_render_widget_class

# Antialiasing is supersampling: Qt scales down a frame that has more pixels than the widget.
# Unlike multisampling, it can be turned off during a drag without compiling another shader.
MAX_PIXELS = 9e6
MAX_SOFTWARE_PIXELS_IDLE = 1.4e6
MAX_SOFTWARE_PIXELS_MOVING = 0.6e6
SOFTWARE_RENDERERS = re.compile("llvmpipe|softpipe|Software Renderer|Basic Render")
IDLE_DELAY_MS = 200


RenderWidget = load_render_widget_class()


class SceneCanvas(QWidget):
    frame_rendered = pyqtSignal()  # a frame with content is on screen

    def __init__(self, parent: QWidget, prepare_frame: Callable[[float, float, bool], None]) -> None:
        """`prepare_frame(width, height, moving)` sets the camera for a frame of that size, in pixels."""
        super().__init__(parent)
        self._prepare_frame = prepare_frame
        self._idle_timer = create_single_shot_timer(self, IDLE_DELAY_MS, self.request_frame)
        self._has_content = False
        self.renderer = vtkRenderer()
        self.gl_widget = RenderWidget(self)
        self._window = self.gl_widget.GetRenderWindow()
        self._window.SetMultiSamples(0)
        self._window.AddRenderer(self.renderer)
        self.gl_widget.setEnabled(False)
        self.gl_widget.frameSwapped.connect(self._handle_frame_swap)
        self.gl_widget.resized.connect(self._restart_idle_timer)

    def show_content(self, background: QColor, *, moving: bool = False) -> None:
        self.renderer.SetBackground(*background.getRgbF()[:3])
        self._has_content = True
        self.request_frame(moving=moving)

    def request_frame(self, *, moving: bool = False) -> None:
        """A `moving` frame is rendered at lower quality, and again in full after IDLE_DELAY_MS."""
        if moving:
            self._restart_idle_timer()
        scale = self.devicePixelRatioF()
        width, height = max(self.width(), 1) * scale, max(self.height(), 1) * scale
        if self.gl_widget.isValid():
            scale = self._compute_render_scale(width * height)
            width, height = round(width * scale), round(height * scale)
            self._window.SetSize(width, height)
        self._prepare_frame(width, height, self._idle_timer.isActive())
        self.gl_widget.update()  # Qt merges update requests, so a fast drag never queues frames

    def shutdown(self) -> None:
        self._idle_timer.stop()
        self.gl_widget.frameSwapped.disconnect(self._handle_frame_swap)
        self.gl_widget.resized.disconnect(self._restart_idle_timer)
        self.gl_widget.close()

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        self.request_frame(moving=True)
        self.gl_widget.setGeometry(self.rect())

    def _restart_idle_timer(self) -> None:
        self._idle_timer.start()

    def _compute_render_scale(self, pixel_count: float) -> float:
        """Return the ratio of rendered pixels to device pixels, along one side."""
        is_software_renderer = SOFTWARE_RENDERERS.search(self._window.GetState().GetRenderer())
        if is_software_renderer and self._idle_timer.isActive():
            return min(1.0, float((MAX_SOFTWARE_PIXELS_MOVING / pixel_count) ** 0.5))
        max_pixels = MAX_SOFTWARE_PIXELS_IDLE if is_software_renderer else MAX_PIXELS
        return min(max(float((max_pixels / pixel_count) ** 0.5), 1.0), 2.0)

    def _handle_frame_swap(self) -> None:
        if self._has_content:
            self.frame_rendered.emit()
