import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from atlas_core.mask import region_mask
from atlas_core.model.build import build_atlas
from tests.images import create_asymmetric_map
from tests.window.driver import add_atlas_run
from voxicon.gui.state.view_state import ViewState
from voxicon.rendering.layers.values import ATLAS_KEY, create_map_layer


@pytest.mark.parametrize("is_connected_first", [True, False])
def test_slots_see_the_new_state_in_any_connection_order(
    qtbot, session, synthetic_corpus, synthetic_atlas, is_connected_first
):
    settings = replace(synthetic_atlas.settings, factors=2, restarts=1, mask=region_mask(["Fusiform_R"]))
    masked, observed = build_atlas(synthetic_corpus, settings, term_model=False), []

    def record_state():
        observed.append((view.visible_factors, view.selected_factor, view.cursor_factor is not None))

    if is_connected_first:
        session.atlas_changed.connect(record_state)
    view = ViewState(session)
    if not is_connected_first:
        session.atlas_changed.connect(record_state)
    add_atlas_run(session, synthetic_atlas, path=Path("first.voxicon"))
    view.select_factor(3)
    with qtbot.waitSignal(view.cursor_moved):
        add_atlas_run(session, masked, path=Path("second.voxicon"))
    assert observed[-1] == ({1, 2}, None, True)


def test_second_foci_layer_gets_another_colormap(view):
    for owner in ("peaks", "evidence"):
        view.mark_points(owner, np.zeros((1, 3)))
    assert len({layer.scale.colormap for layer in view.layers}) == 2


def test_atlas_is_outlined_only_while_a_map_is_visible(session, view, synthetic_atlas):
    add_atlas_run(session, synthetic_atlas)
    layer, states = create_map_layer("map", "map", create_asymmetric_map()), []
    view.layers_changed.connect(lambda: states.append(view.get_layer(ATLAS_KEY).outline_only))
    view.mark_points("peaks", np.zeros((1, 3)))
    view.set_layer(layer)
    view.update_layer("map", visible=False)
    view.update_layer("map", visible=True)
    view.update_layer(ATLAS_KEY, outline_only=False)
    view.update_layer("map", opacity=0.5)
    view.remove_layer("map")
    assert states == [False, True, False, True, False, False, False]


def test_new_fit_keeps_maps_and_removes_term_layers(session, view, synthetic_atlas):
    view.set_layer(create_map_layer("map", "map", create_asymmetric_map()))
    add_atlas_run(session, synthetic_atlas)
    view.set_layer(create_map_layer("term", "hand", create_asymmetric_map(), kind="term"))
    view.move_layer("term", -1)
    view.remove_layer(ATLAS_KEY)
    session.rename_factor(1, "first")
    assert [layer.key for layer in view.layers] == [ATLAS_KEY, "term", "map"]
    assert view.layers[0].atlas.factor_names[0] == "first"
    add_atlas_run(session, replace(synthetic_atlas, voxel_weights=synthetic_atlas.voxel_weights.copy()))
    assert [layer.key for layer in view.layers] == [ATLAS_KEY, "map"]


def test_second_map_gets_another_colormap_and_keeps_it_when_replaced(view):
    for key in ("first", "second", "second"):
        view.set_layer(create_map_layer(key, key, create_asymmetric_map()))
    assert [layer.scale.colormap for layer in view.layers] == ["heat", "green"]


def test_window_and_3d_view_import_neither_scipy_nor_matplotlib():
    script = (
        "import sys, voxicon.gui.window.workspace, voxicon.gui.widgets.scene_canvas;"
        "print(sorted({'scipy', 'matplotlib', 'nibabel'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"
