"""The Cube view: the corner cube of the view state's layers."""

from dataclasses import replace
from functools import partial

from PyQt6.QtCore import QPointF, Qt
from PyQt6.QtGui import QAction, QPainter, QPixmap

from atlas_core.model.atlas import Atlas
from voxicon.gui.panels.viewport.toolbar import CubeToolbar
from voxicon.gui.state.session import Session
from voxicon.gui.state.view_state import ViewState
from voxicon.gui.widgets.color_bar import format_value
from voxicon.gui.widgets.controls import create_action, create_single_shot_timer
from voxicon.gui.widgets.interaction_overlay import HoverLabel, create_factor_label
from voxicon.gui.widgets.scene_view import SceneView
from voxicon.rendering.cube.annotations import paint_annotations, paint_caption
from voxicon.rendering.cube.look import DARK_SCHEME, Look
from voxicon.rendering.cube.orbit import VIEWS, Orbit, Projection
from voxicon.rendering.layers.values import FociLayer
lazy from voxicon.gui.widgets.scene_canvas import SceneCanvas
lazy from voxicon.rendering.cube.geometry import SceneBuilder, SceneGeometry
lazy from voxicon.rendering.cube.picking import PickResult, pick_voxel
lazy from voxicon.rendering.cube.scene import CubeScene

REDRAW_DELAY_MS = 20
MAX_TEXT_SIZE_MM = 11.5  # larger tick labels would not fit in the margin of a small view


class Viewport(SceneView):
    scene_modules = ("voxicon.rendering.cube.scene", "voxicon.rendering.cube.picking")

    def __init__(self, session: Session, view: ViewState) -> None:
        super().__init__("Corner cube", "Drawing the atlas…")
        self._session, self._view = session, view
        self.geometry_on_screen: SceneGeometry | None = None
        self._drawn_inputs: object = None
        self._drawn_fit: object = None
        self._annotations: tuple[tuple[object, str], QPixmap] | None = None
        self._initial_look = Look(dark=self.color_scheme is DARK_SCHEME)
        # The panels repaint for a new atlas first, before the geometry job competes for the GIL.
        self._redraw_timer = create_single_shot_timer(self, REDRAW_DELAY_MS, self.invalidate_scene)
        self.menu_actions = [self._create_view_action(number, name) for number, name in enumerate(VIEWS)]
        self.toolbar = CubeToolbar(session, view, self.menu_actions)

        self.overlay.rotation_requested.connect(lambda *angles: view.set_orbit(view.orbit.rotate_by(*angles)))
        self.overlay.zoom_requested.connect(lambda ratio: view.set_orbit(view.orbit.zoom_by(ratio)))
        self.overlay.pan_requested.connect(self._pan_camera)
        self.overlay.clicked.connect(self._handle_click)
        self.overlay.hovered.connect(self._update_hover_label)
        view.camera_changed.connect(self.update_camera)
        view.cursor_moved.connect(self.overlay.update)
        view.layers_changed.connect(self._handle_change)
        view.options_changed.connect(self._handle_change)

    @property
    def look(self) -> Look:
        """The Look that corresponds to the current view state."""
        return replace(self._view.look, dark=self.color_scheme is DARK_SCHEME)

    @property
    def projection(self) -> Projection:
        """In logical pixels of the overlay."""
        return Projection(self._view.orbit, max(self.overlay.width(), 1), max(self.overlay.height(), 1))

    def preload_data(self) -> None:
        SceneBuilder().build_geometry(None, self._initial_look)

    def create_scene(self, canvas: SceneCanvas) -> None:
        self._builder, self._scene = SceneBuilder(), CubeScene(canvas.renderer)

    def update_scene(self) -> None:
        """A job in progress is left to finish, so the scene follows a slider while it moves."""
        atlas, look = self._session.atlas, replace(self.look, orbit=Look().orbit, cursor=None, points=())
        layers = [layer for layer in self._view.layers if not isinstance(layer, FociLayer)]
        if layers and (look, layers) != self._drawn_inputs:
            job = partial(self._builder.build_geometry, atlas, look, layers=layers)
            self.jobs.start(job, partial(self._show_geometry, atlas, look, (look, layers)))

    def prepare_frame(self, width: float, height: float, moving: bool) -> None:
        self._scene.set_camera(Projection(self._view.orbit, width, height), moving=moving)

    def paint_annotations(self, painter: QPainter) -> None:
        """The annotations take 5 ms to paint, so they are cached until their inputs change."""
        if self.geometry_on_screen is None:
            return
        inputs = self._get_annotation_inputs(), self.geometry_on_screen.caption
        if self._annotations is None or self._annotations[0] != inputs:
            self._annotations = inputs, self._render_annotations(self.geometry_on_screen.caption)
        painter.drawPixmap(0, 0, self._annotations[1])

    def _get_annotation_inputs(self) -> object:
        view = self._view
        foci = [layer for layer in view.layers if isinstance(layer, FociLayer)]
        return self.projection, self.devicePixelRatioF(), self.font(), self.color_scheme, view.cursor, foci

    def _render_annotations(self, caption: str) -> QPixmap:
        projection, view = self.projection, self._view
        look = Look(dark=self.color_scheme is DARK_SCHEME, orbit=view.orbit, cursor=view.cursor)
        size = min(
            0.95 * self.fontInfo().pixelSize(), MAX_TEXT_SIZE_MM * projection.pixels_per_mm / view.orbit.zoom
        )
        pixmap = QPixmap(self.overlay.size() * self.devicePixelRatioF())
        pixmap.setDevicePixelRatio(self.devicePixelRatioF())
        pixmap.fill(Qt.GlobalColor.transparent)
        with QPainter(pixmap) as painter:
            painter.setFont(self.font())
            paint_annotations(painter, projection, look, size, view.layers)
            paint_caption(painter, look, caption, size, right=self.width())
        return pixmap

    def _create_view_action(self, number: int, name: str) -> QAction:
        def show_view() -> None:
            self._view.set_orbit(Orbit.named(name))
            self._view.set_view("cube")

        text = f"From the {name.title()}" if number else "Reset the Cube"
        return create_action(self, text, show_view, f"Alt+{number}")

    def _handle_change(self) -> None:
        if self._annotations and self._annotations[0][0] != self._get_annotation_inputs():
            self.overlay.update()
        geometry = self.geometry_on_screen
        if (
            geometry is not None
            and self._session.atlas
            and self._session.atlas.voxel_weights is not self._drawn_fit
        ):
            self.jobs.cancel()
            self.overlay.set_hover_label(None)
            self._redraw_timer.start()
        else:
            self.invalidate_scene()

    def _show_geometry(
        self, atlas: Atlas | None, look: Look, inputs: object, geometry: SceneGeometry
    ) -> None:
        self._drawn_inputs, self.geometry_on_screen = inputs, geometry
        self._drawn_fit = atlas.voxel_weights if atlas else None
        self._scene.set_geometry(geometry, look.color_scheme)
        self.show_scene(moving=True)

    def _pan_camera(self, dx: float, dy: float) -> None:
        scale = self.projection.pixels_per_mm
        self._view.set_orbit(self._view.orbit.pan_by(dx / scale, dy / scale))

    def _pick_voxel(self, position: QPointF) -> PickResult | None:
        atlas, geometry = self._session.atlas, self.geometry_on_screen
        if geometry is None or (atlas and atlas.voxel_weights is not self._drawn_fit):
            return None
        return pick_voxel(atlas, geometry.blobs, self.projection, position.x(), position.y(), geometry.maps)

    def _handle_click(self, position: QPointF) -> None:
        if picked := self._pick_voxel(position):
            self._view.move_cursor(picked.mni)
            if picked.factor and self._view.show_foci:
                self._view.select_factor(picked.factor)

    def _update_hover_label(self, position: QPointF) -> None:
        picked, atlas, label = self._pick_voxel(position), self._session.atlas, None
        if picked and picked.factor and atlas:
            label = create_factor_label(position, atlas, picked.factor)
        elif picked and (layer := picked.layer):
            value = float(layer.volume.sample_points([picked.mni])[0])
            color = "#" + layer.scale.colorize([value])[0, :3].tobytes().hex()
            label = HoverLabel(position, f"{format_value(value)}  {layer.name}", color)
        self.overlay.set_hover_label(label)
