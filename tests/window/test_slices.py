from dataclasses import replace

import numpy as np
import pytest
from PyQt6.QtCore import QPoint, QPointF, Qt
from PyQt6.QtGui import QImage, QWheelEvent
from PyQt6.QtWidgets import QApplication

from atlas_core.anatomy import Volume
from atlas_core.errors import VoxiconError
from atlas_core.query.lookup import read_place
from tests.images import LEFT_PEAK, RIGHT_TROUGH, apply_primary_colors, create_asymmetric_map
from tests.synthetic import SYSTEMS
from tests.window.driver import add_atlas_run
from voxicon.gui.panels.slices.panel import SlicesPanel
from voxicon.gui.panels.slices.toolbar import SlicesToolbar, parse_positions
from voxicon.gui.widgets.slice_viewer import SliceViewer
from voxicon.rendering.layers.slices import Background, Mosaic
from voxicon.rendering.layers.values import create_map_layer

HAND = SYSTEMS["hand"][0]
LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def panel(qtbot, session, view, synthetic_atlas):
    panel = SlicesPanel(session, view)
    qtbot.addWidget(panel)
    panel.resize(1000, 400)
    panel.show()
    add_atlas_run(session, apply_primary_colors(synthetic_atlas))
    return panel


def get_color(tile, point, ratio=1):
    image = QImage(tile.size() * ratio, QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(ratio)
    tile.render(image)
    position = tile.map_to_widget(point) * ratio
    return np.array(image.pixelColor(int(position.x()), int(position.y())).getRgb()[:3])


def send_wheel(tile, angle, modifiers=Qt.KeyboardModifier.NoModifier):
    arguments = Qt.MouseButton.NoButton, modifiers, Qt.ScrollPhase.NoScrollPhase, False
    QApplication.sendEvent(tile, QWheelEvent(QPointF(), QPointF(), QPoint(), QPoint(0, angle), *arguments))


@pytest.mark.parametrize(("ratio", "smooth"), [(1, False), (2, True)])
def test_color_at_voxel_centre_is_its_factor(panel, session, view, ratio, smooth):
    rng, atlas = np.random.default_rng(ratio), session.atlas
    add_atlas_run(session, atlas := replace(atlas, voxel_weights=rng.random(atlas.voxel_weights.shape)))
    view.set_options(smooth=smooth)
    factors = set()
    for point in [(0, 70, 80), *rng.choice(atlas.grid.centres[atlas.labels > 0], 12)]:
        view.move_cursor(point)
        factor = read_place(session.atlas, point).factor
        colors = [get_color(tile, point, ratio) for tile in panel.tiles]
        painted = ["#{:02x}{:02x}{:02x}".format(*255 * (color > color.min() + 25)) for color in colors]
        assert painted == [atlas.colors[factor - 1] if factor else "#000000"] * 3
        factors.add(factor)
    assert factors == {None, 1, 2, 3}


def test_left_is_left_and_anterior_and_superior_are_up(panel, view, qtbot):
    for tile, signs in zip(panel.tiles, ((0, -1, 1), (-1, 0, 1), (-1, 1, 0)), strict=True):
        view.move_cursor((0, 0, 0))
        qtbot.mouseClick(tile, LEFT, pos=QPoint(tile.width() // 4, tile.height() // 4))
        assert tuple(np.sign(view.cursor)) == signs


def test_asymmetric_map_is_drawn_on_the_correct_sides(panel, view):
    view.move_cursor((0, 0, LEFT_PEAK[2]))
    view.set_layer(create_map_layer("map", "map", create_asymmetric_map(), threshold=3))
    axial, mirrored = panel.tiles[2], np.multiply(LEFT_PEAK, (-1, 1, 1))
    colors = [get_color(axial, point) for point in (LEFT_PEAK, RIGHT_TROUGH, mirrored)]
    assert [int(np.sign(red - blue)) for red, _, blue in colors] == [1, -1, 0]
    assert axial.map_to_widget(LEFT_PEAK).x() < axial.width() / 2


def test_click_selects_millimetre_and_drag_stops_at_the_edge(panel, view, qtbot):
    axial = panel.tiles[2]
    view.move_cursor((0, 0, 13.4))
    qtbot.mousePress(axial, LEFT, pos=axial.map_to_widget((-42, 20, 0)).toPoint())
    assert view.cursor == (-42, 20, 13.4)
    qtbot.mouseMove(axial, axial.map_to_widget((300, -31, 0)).toPoint())
    qtbot.mouseRelease(axial, LEFT)
    assert view.cursor == (77, -31, 13.4)


def test_keys_and_wheel_move_the_cursor(panel, view, qtbot):
    coronal = panel.tiles[1]
    view.move_cursor((0, 0, 0))
    qtbot.keyClick(coronal, Qt.Key.Key_Left)
    qtbot.keyClick(coronal, Qt.Key.Key_Up, Qt.KeyboardModifier.ShiftModifier)
    qtbot.keyClick(coronal, Qt.Key.Key_PageDown)
    assert view.cursor == (-2, -2, 10)
    for _ in range(7):
        send_wheel(coronal, 40)  # a third of a notch, as from a touchpad
    assert view.cursor == (-2, 2, 10)


def test_zoom_and_pan_keep_clicks_and_colors_aligned(panel, view, qtbot):
    axial = panel.tiles[2]
    view.move_cursor(LEFT_PEAK)
    view.set_layer(create_map_layer("map", "map", create_asymmetric_map(), threshold=3))
    before, scale = axial.map_to_widget(LEFT_PEAK), panel.scene.pixels_per_mm
    send_wheel(axial, 720, Qt.KeyboardModifier.ControlModifier)
    assert panel.scene.pixels_per_mm > 2.5 * scale
    assert (axial.map_to_widget(LEFT_PEAK) - before).manhattanLength() < 1

    qtbot.mousePress(axial, Qt.MouseButton.RightButton, pos=QPoint(50, 50))
    qtbot.mouseMove(axial, QPoint(90, 70))
    qtbot.mouseRelease(axial, Qt.MouseButton.RightButton)
    assert (axial.map_to_widget(LEFT_PEAK) - before - QPointF(40, 20)).manhattanLength() < 1
    assert view.cursor == LEFT_PEAK and get_color(axial, LEFT_PEAK)[:2].min() > 200

    view.move_cursor(RIGHT_TROUGH)
    assert axial.rect().contains(axial.map_to_widget(RIGHT_TROUGH).toPoint())
    qtbot.keyClick(axial, Qt.Key.Key_0)
    assert panel.scene.pixels_per_mm == pytest.approx(scale)


def test_mosaic_shows_typed_slices_and_click_selects_that_depth(panel, session, view, qtbot):
    qtbot.addWidget(toolbar := SlicesToolbar(session, view, panel))
    toolbar.layout_combo.activated.emit(toolbar.layout_combo.findText("Axial mosaic"))
    assert len(panel.tiles) == 12
    toolbar.positions.setText("−12, 24 40")
    toolbar.positions.editingFinished.emit()
    assert view.mosaic == Mosaic(2, (-12, 24, 40))
    qtbot.mouseClick(panel.tiles[1], LEFT, pos=panel.tiles[1].map_to_widget(LEFT_PEAK).toPoint())
    assert view.cursor == LEFT_PEAK


@pytest.mark.parametrize("text", ["ten", "nan", "500", "1 " * 41])
def test_invalid_mosaic_positions_raise(text):
    with pytest.raises(VoxiconError, match="z from -72 to 88"):
        parse_positions(text, 2)


def test_hidden_factors_and_unstable_voxels_are_faint(panel, session, view):
    add_atlas_run(session, replace(session.atlas, voxel_stability=np.full(session.atlas.grid.size, 0.25)))
    view.move_cursor(HAND)
    saturation = np.ptp(get_color(panel.tiles[2], HAND))
    view.set_fade_unstable(True)
    assert 0 < np.ptp(get_color(panel.tiles[2], HAND)) < saturation / 3
    view.set_fade_unstable(False)
    view.set_visible_factors(view.visible_factors - {view.cursor_factor})
    assert 0 < np.ptp(get_color(panel.tiles[2], HAND)) < saturation / 3


def test_selected_factor_shows_weights_until_escape(panel, view, qtbot):
    view.move_cursor(HAND)
    view.select_factor(view.cursor_factor)
    assert get_color(panel.tiles[2], HAND)[:2].min() > 180  # yellow
    qtbot.keyClick(panel.tiles[0], Qt.Key.Key_Escape)
    assert view.selected_factor is None


def test_only_foci_near_the_slice_are_drawn(panel, view):
    near, far = (70, 60, 3), (-70, 60, 12)
    view.move_cursor((0, 0, 0))
    view.mark_points("peaks", np.array([near, far], float))
    assert [get_color(panel.tiles[2], point)[0] for point in (near, far)] == [255, 0]


def test_viewer_shows_any_background_without_a_session(qtbot):
    data = np.ones((20, 30, 4))
    data[10:] = 2
    qtbot.addWidget(viewer := SliceViewer())
    viewer.set_background(Background.from_volume(Volume(data, np.diag([3, 3, 5, 1.0]))), oriented=False)
    viewer.cursor_requested.connect(viewer.set_cursor)
    viewer.set_axis(2)
    viewer.resize(300, 300)
    viewer.show()
    (tile,) = viewer.tiles
    assert get_color(tile, (45, 40, 0))[0] == pytest.approx(2 * get_color(tile, (12, 40, 0))[0], abs=2)
    qtbot.mouseClick(tile, LEFT, pos=tile.map_to_widget((45, 60, 0)).toPoint())
    assert viewer.position == (45, 60, 0)
