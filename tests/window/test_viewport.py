import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from PyQt6.QtCore import QPoint, QPointF, Qt
from PyQt6.QtWidgets import QWidget

from atlas_core.query.lookup import read_place
from atlas_core.storage.atlas_file import save_atlas
from tests.images import (
    CHANNELS,
    apply_primary_colors,
    convert_to_array,
    find_system_centre,
    get_system_factor,
)
from tests.synthetic import SYSTEMS
from tests.window.driver import add_atlas_run
from voxicon.gui.panels.viewport.panel import Viewport
from voxicon.gui.widgets import scene_view
from voxicon.rendering.cube.orbit import Orbit

LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def viewport(qtbot, session, view, synthetic_atlas):
    add_atlas_run(session, apply_primary_colors(synthetic_atlas))
    viewport = Viewport(session, view)
    qtbot.addWidget(viewport, before_close_func=Viewport.shutdown)
    viewport.resize(560, 420)
    with qtbot.waitSignal(viewport.first_frame_rendered, timeout=30_000):
        viewport.show()
    assert viewport.canvas is not None, viewport.message.text()
    return viewport


def grab_pixels(viewport):
    return convert_to_array(viewport.canvas.gl_widget.grabFramebuffer())


def find_system_position(system, viewport):
    return (
        QPointF(*find_system_centre(system, grab_pixels(viewport))) / viewport.devicePixelRatioF()
    ).toPoint()


def is_system_visible(system, viewport):
    try:
        return bool(find_system_position(system, viewport))
    except AssertionError:
        return False


def assert_in_front_of(system, mni, orbit, atlas):
    """A click on the middle of a blob lands on its near side, within a voxel of the line to its centre."""
    dx, dy, depth = orbit.basis @ np.subtract(mni, SYSTEMS[system][0])
    assert np.hypot(dx, dy) < atlas.grid.spacing and depth > 0
    assert read_place(atlas, mni).factor == get_system_factor(atlas, system)


def test_blobs_render_at_projected_coordinates(viewport, view):
    for orbit in (
        Orbit.named("corner"),
        Orbit.named("back"),
        Orbit.named("top").rotate_by(20, -40).pan_by(9, 5),
    ):
        view.set_orbit(orbit)
        projection = viewport.projection
        for system, (mni, _) in SYSTEMS.items():
            drawn = find_system_position(system, viewport)
            assert (
                np.hypot(*projection.project_to_screen(mni) - [drawn.x(), drawn.y()])
                < 9 * projection.pixels_per_mm
            )
        assert (
            find_system_position("hand", viewport).x()
            < viewport.width() / 2
            < find_system_position("face", viewport).x()
        )


def test_shadows_render_at_wall_projections(qtbot, viewport, view, synthetic_atlas):
    view.set_visible_factors(frozenset([get_system_factor(synthetic_atlas, "hand")]))
    qtbot.waitUntil(lambda: not is_system_visible("face", viewport))
    pixels, projection = grab_pixels(viewport).astype(int), viewport.projection
    for axis in range(3):
        for side in (1, -1):
            point = np.multiply(SYSTEMS["hand"][0], [side, 1, 1]).astype(float)
            point[axis] = projection.orbit.box[0, axis]
            x, y = (projection.project_to_screen(point) * viewport.devicePixelRatioF()).astype(int)
            assert (pixels[y, x, 0] - pixels[y, x, 2] > 50) == (side == 1 or axis == 0)


def test_click_picks_voxel_and_drag_does_not(qtbot, viewport, view, synthetic_atlas):
    face = find_system_position("face", viewport)
    with qtbot.assertNotEmitted(view.cursor_moved):
        qtbot.mousePress(viewport.overlay, LEFT, pos=face)
        for offset in (30, 0):
            qtbot.mouseMove(viewport.overlay, face + QPoint(offset, 0))
        qtbot.mouseRelease(viewport.overlay, LEFT, pos=face)
        qtbot.mouseClick(viewport.overlay, LEFT, pos=QPoint(3, 3))
    qtbot.mouseClick(viewport.overlay, LEFT, pos=face)
    assert_in_front_of("face", view.cursor, viewport.look.orbit, synthetic_atlas)


def test_hover_label_and_colors_update_with_session(qtbot, viewport, session, synthetic_atlas):
    hand = get_system_factor(synthetic_atlas, "hand")
    session.rename_factor(hand, "<b>grip</b>")
    viewport.overlay.hovered.emit(QPointF(find_system_position("hand", viewport)))
    assert viewport.overlay.hover_label.text == f"{hand}  <b>grip</b>"
    viewport.overlay.hovered.emit(QPointF(3, 3))
    assert viewport.overlay.hover_label is None

    session.recolor_factor(hand, "#888888")
    qtbot.waitUntil(lambda: not is_system_visible("hand", viewport))


def test_keyboard_rotates_zooms_and_resets_camera(qtbot, viewport):
    start = viewport.look.orbit
    for key in (Qt.Key.Key_Right, Qt.Key.Key_Down, Qt.Key.Key_Plus):
        qtbot.keyClick(viewport.overlay, key)
    orbit = viewport.look.orbit
    assert orbit.azimuth > start.azimuth and orbit.elevation > start.elevation and orbit.zoom > 1
    viewport.menu_actions[0].trigger()
    assert viewport.look.orbit == start
    assert not any(child.acceptDrops() for child in viewport.findChildren(QWidget))


def test_rapid_changes_render_final_state(qtbot, viewport, session, view, synthetic_atlas):
    for extent in (40, 90, 10):
        viewport.toolbar.extent.setValue(extent)
        add_atlas_run(session, replace(apply_primary_colors(synthetic_atlas)))
    viewport.toolbar.foci.click()
    view.select_factor(2)
    view.set_visible_factors(frozenset())
    qtbot.waitUntil(lambda: "0 of 3 factors" in viewport.geometry_on_screen.caption)
    assert "foci in factor 2" in viewport.geometry_on_screen.caption


def test_viewport_shows_error_without_opengl(qtbot, session, view, synthetic_atlas, monkeypatch):
    monkeypatch.setattr(scene_view, "prepare_opengl", lambda parent: False)
    viewport = Viewport(session, view)
    qtbot.addWidget(viewport)
    with qtbot.waitSignal(viewport.first_frame_rendered):
        viewport.show()
    add_atlas_run(session, synthetic_atlas)
    with qtbot.assertNotEmitted(view.cursor_moved):
        qtbot.mouseClick(viewport.overlay, LEFT)
    assert viewport.message.isVisible() and "OpenGL" in viewport.message.text()


@pytest.mark.skipif(
    not (shutil.which("xvfb-run") and shutil.which("xdotool")), reason="needs Xvfb and xdotool"
)
@pytest.mark.parametrize("scale", [1, 1.5, 2])
def test_real_clicks_pick_blob_at_each_scale_factor(synthetic_atlas, tmp_path, scale, pytestconfig):
    save_atlas(apply_primary_colors(synthetic_atlas), tmp_path / "a.voxicon")
    screen = ["xvfb-run", "-a", "-s", "-screen 0 1400x1000x24"]
    stdout = subprocess.check_output(
        [*screen, sys.executable, "-m", "tests.window.real_clicks", tmp_path / "a.voxicon"],
        env=os.environ | {"QT_SCALE_FACTOR": str(scale), "QT_QPA_PLATFORM": "xcb"},
        cwd=pytestconfig.rootpath,
    )
    report = json.loads(stdout.splitlines()[-1])
    assert report["scale"] == scale
    orbit = Orbit(*report["angles"])
    assert orbit.azimuth < Orbit.named("corner").azimuth - 5, "the drag did not turn the cube"
    for system, mni in zip(CHANNELS, report["moves"], strict=True):  # so the drag picked nothing
        assert_in_front_of(system, mni, orbit, synthetic_atlas)
