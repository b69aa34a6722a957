import nibabel as nib
import numpy as np
import pytest
from PIL import Image
from PyQt6.QtWidgets import QWidget

from atlas_core.io.nifti import read_image
from tests.figures import create_asymmetric_image, read_svg_texts
from tests.images import apply_primary_colors, convert_to_array, find_system_centre
from tests.window.driver import add_atlas_run
from voxicon.gui.panels.export import directory_dialog, figure_dialog
from voxicon.gui.panels.export.actions import ExportActions
from voxicon.rendering.atlas_export import export_atlas
from voxicon.rendering.cube.orbit import Orbit
from voxicon.rendering.layers.slices import Mosaic
from voxicon.rendering.layers.values import create_foci_layer, create_map_layer

TIMEOUT_MS = 60_000


@pytest.fixture
def window(qtbot, session, view, synthetic_atlas, monkeypatch):
    monkeypatch.setattr(figure_dialog, "PREVIEW_SIDE", 400)
    window = QWidget()
    qtbot.addWidget(window)
    window.exports = ExportActions(session, view, window)
    assert not window.exports.export_nifti.isEnabled()
    add_atlas_run(session, apply_primary_colors(synthetic_atlas))
    return window


def open_figure_dialog(window, width, height):
    window.exports.export_figure.trigger()
    dialog = window.findChild(figure_dialog.FigureDialog)
    dialog.figure_form.preset.setCurrentText("Custom")
    for name, value in {"width": width, "height": height}.items():
        dialog.figure_form.spin_boxes[name].setValue(value)
    return dialog


def test_figure_uses_camera_of_view(qtbot, window, session, view, tmp_path, monkeypatch):
    monkeypatch.setattr(figure_dialog, "ask_save_file", lambda *_: tmp_path / "figure.png")
    view.set_orbit(Orbit.named("front"))
    dialog = open_figure_dialog(window, 600, 500)
    dialog.figure_form.background.setCurrentText("Black")
    dialog.figure_form.legend.setChecked(False)
    dialog.preview.cancel_render()
    with qtbot.waitSignal(session.status_message_posted, timeout=TIMEOUT_MS):
        dialog.export.click()
    image = Image.open(tmp_path / "figure.png")
    assert image.size == (600, 500) and image.getpixel((0, 0)) == (0, 0, 0)
    assert find_system_centre("face", image)[0] < 300 < find_system_centre("hand", image)[0]


def test_preview_and_file_show_visible_layers(qtbot, window, session, view, tmp_path, monkeypatch):
    monkeypatch.setattr(figure_dialog, "ask_save_file", lambda *_: tmp_path / "figure.svg")
    view.set_layer(
        create_map_layer("map", "tapping", read_image(create_asymmetric_image()), threshold=2.5, unit="z")
    )
    view.set_layer(create_foci_layer("peaks", "Peaks", [(30, 20, 54)]))
    view.set_view("slices")
    view.set_options(mosaic=Mosaic(2, (-2.0, 54.0)))
    dialog = open_figure_dialog(window, 900, 450)

    def count_blue_pixels():
        qtbot.waitUntil(lambda: dialog.preview.is_current, timeout=TIMEOUT_MS)
        rgb = convert_to_array(dialog.preview.image).astype(int)[: dialog.preview.image.height() // 2 + 30]
        return np.count_nonzero(rgb[..., 2] - rgb[..., 0] > 90)

    assert count_blue_pixels() > 50
    dialog.positions.setText("54 up")
    assert "numbers in mm" in dialog.preview.message and not dialog.export.isEnabled()
    dialog.positions.setText("54")
    assert count_blue_pixels() == 0

    dialog.word_count.setValue(3)
    with qtbot.waitSignal(session.status_message_posted, timeout=TIMEOUT_MS):
        dialog.export.click()
    texts = {text for text, _ in read_svg_texts((tmp_path / "figure.svg").read_bytes())}
    assert {"z = 54", "tapping (z)", "2.5", "Peaks", "Decoding score"} <= texts


def test_overwriting_export_requires_confirmation(qtbot, window, session, tmp_path, monkeypatch):
    answers, directory = [False, True], tmp_path / "export"
    monkeypatch.setattr(directory_dialog, "ask_output_directory", lambda *_: directory)
    monkeypatch.setattr(directory_dialog, "ask_confirmation", lambda *_: answers.pop(0))
    export_atlas(session.atlas, directory, figure=None)
    previous = (directory / "labels.nii.gz").read_bytes()
    window.exports.export_nifti.trigger()
    dialog = window.findChild(directory_dialog.DirectoryDialog)
    dialog.with_figure.setChecked(False)
    dialog.grid.setCurrentIndex(1)
    dialog.space.setCurrentText("Talairach")
    dialog.export.click()
    qtbot.waitUntil(lambda: answers == [True], timeout=TIMEOUT_MS)
    assert (directory / "labels.nii.gz").read_bytes() == previous

    with qtbot.waitSignal(session.status_message_posted, timeout=TIMEOUT_MS):
        dialog.export.click()
    labels = nib.load(directory / "labels.nii.gz")
    assert labels.shape == (91, 109, 91) and labels.header["sform_code"] == 3


def test_copy_methods_sets_clipboard_text(qapp, window):
    window.exports.copy_methods.trigger()
    assert "K = 3" in qapp.clipboard().text()
