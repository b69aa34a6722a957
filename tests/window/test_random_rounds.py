"""Seeded random operations on every view and docked panel."""

import random
from dataclasses import replace

from PyQt6.QtCore import QObject, QPoint, Qt
from PyQt6.QtTest import QTest

from tests.window.driver import LEFT, add_atlas_run, process_events_for, wait_until
from voxicon.gui.state.view_state import VIEW_NAMES
from voxicon.gui.widgets.record_table import RecordTable
from voxicon.rendering.layers.colors import COLORMAPS
from voxicon.rendering.layers.values import ATLAS_KEY
from voxicon.rendering.surface.camera import PRESETS


def test_random_view_operations_keep_views_consistent(open_window, synthetic_atlas_file, map_file, foci_file):
    driver = open_window(synthetic_atlas_file)
    session, view, tab, rng = driver.session, driver.view, driver.tab, random.Random(0)
    editor, views, queries = tab.layers.editor, tab.views, driver.workspace.query_actions
    add_atlas_run(session, replace(session.atlas, voxel_weights=session.atlas.voxel_weights[::-1].copy()))

    def select_table_row():
        for table in tab.dock.findChildren(RecordTable):
            if table.isVisible() and (row_count := table.model().rowCount()):
                table.setCurrentIndex(table.model().index(rng.randrange(row_count), 0))

    def click_view():
        target = views.current_view
        QTest.mouseClick(
            target, LEFT, pos=QPoint(rng.randrange(target.width()), rng.randrange(target.height()))
        )

    def press_key():
        QTest.keyClick(views.current_view, rng.choice([Qt.Key.Key_Left, Qt.Key.Key_Up, Qt.Key.Key_Plus]))

    operations = [
        click_view,
        press_key,
        lambda: views.buttons[rng.choice(VIEW_NAMES)].click(),
        lambda: tab.dock.show_panel(rng.choice(tab.dock.panel_keys)),
        lambda: tab.side_tabs.select_tab(rng.choice(tab.side_tabs.panel_keys)),
        lambda: driver.drop_paths(rng.choice([map_file, foci_file, synthetic_atlas_file]), target=tab.layers),
        lambda: view.select_layer(rng.choice(view.layers).key),
        lambda: view.update_layer(rng.choice(view.layers).key, visible=rng.random() < 0.7),
        lambda: rng.choice([tab.layers.remove_button, tab.layers.up_button, tab.layers.down_button]).click(),
        lambda: editor.threshold_slider.setValue(rng.randrange(editor.threshold_slider.maximum() + 1)),
        lambda: editor.colormap.activated.emit(rng.randrange(len(COLORMAPS))),
        lambda: editor.sign.isVisible() and editor.sign.activated.emit(rng.randrange(3)),
        lambda: rng.choice([editor.minimum, editor.maximum]).setValue(rng.choice([0, 1, 50])),
        lambda: editor.opacity.setValue(rng.choice([0, 40, 100])),
        lambda: views.surface.toolbar.preset.activated.emit(rng.randrange(len(PRESETS))),
        lambda: views.slices_toolbar.layout_combo.activated.emit(rng.randrange(7)),
        lambda: view.set_options(smooth=rng.random() < 0.5, inflated=rng.random() < 0.5),
        lambda: view.select_factor(rng.choice([None, 1, 3])),
        lambda: session.show_atlas(rng.choice(["overview", "own", "own"])),
        tab.maximise_action.trigger,
        lambda: view.request_search(rng.choice([*session.atlas.words[:3], "pain", "qqq", ""])),
        lambda: view.request_term_map(rng.choice(session.atlas.words)),
        lambda: view.request_evidence(rng.choice([None, 1]), rng.choice([None, session.atlas.words[0]])),
        view.request_coactivation,
        lambda: queries.decode_path(rng.choice([map_file, foci_file])),
        lambda: queries.peaks_panel.open_path(foci_file),
        lambda: tab.dock.get_panel("compare").open_path(synthetic_atlas_file),
        lambda: tab.dock.get_panel("compare").show_changes.toggle(),
        lambda: tab.runs.list.setCurrentRow(rng.randrange(2)),
        select_table_row,
    ]
    for key in tab.dock.panel_keys:
        tab.dock.get_panel(key)
    driver.wait_for_cube()
    wait_until(lambda: views.surface.canvas)
    object_count = len(driver.window.findChildren(QObject))
    for round_number, operation in enumerate(rng.sample(4 * operations, 4 * len(operations))):
        operation()
        process_events_for(rng.choice([0, 0, 5]))
        if round_number % 10 == 9:  # otherwise most jobs are cancelled before they deliver a result
            driver.wait_for_jobs()
        assert tab.layers.layer_list.count() == len(view.layers)
        assert tab.slices.scene.layers == views.slices.scene.layers == view.layers
        assert tab.slices.position == views.slices.position == view.cursor
        assert view.get_layer(ATLAS_KEY).atlas is session.atlas

    view.set_options(mosaic=None, slice_axis=None)
    view.set_view("cube")
    driver.wait_for_jobs()
    maps = [layer for layer in view.layers if layer.visible and hasattr(layer, "volume")]
    wait_until(lambda: [layer for layer, _ in views.cube.geometry_on_screen.maps] == maps)
    process_events_for(20)
    assert len(driver.window.findChildren(QObject)) < object_count + 40 and driver.get_messages() == []
