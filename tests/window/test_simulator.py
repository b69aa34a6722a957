import shutil
from functools import partial

import nibabel as nib
import numpy as np
import pytest
from PyQt6.QtCore import QLocale, QPoint, Qt
from PyQt6.QtGui import QColor, QPalette
from PyQt6.QtWidgets import QApplication, QFileDialog, QMessageBox

from atlas_core.errors import VoxiconError
from atlas_core.ica.components import inspect_components
from atlas_core.ica.conditions import Condition
from atlas_core.ica.experiment import run_experiment
from atlas_core.ica.settings import Settings, load_settings
from voxicon.gui.simulator import run_panel, state
from voxicon.gui.simulator.fields import format_numbers, parse_numbers
from voxicon.gui.simulator.settings_panel import HYBRID, SYNTHETIC
from voxicon.gui.simulator.tab import SimulatorTab
from voxicon.gui.state.jobs import JobRunner
from voxicon.rendering.charts.style import METHOD_COLORS
from voxicon.rendering.experiment_export import export_experiment

SMALL = Settings(size=24, volumes=40, fwhms=(0, 2), trials=3)
TIMEOUT_MS = 60_000
LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def tab(qtbot):
    tab = SimulatorTab()
    qtbot.addWidget(tab)
    tab.resize(1366, 680)
    yield tab
    tab.hide()
    JobRunner.stop_all_jobs()


@pytest.fixture
def wait_until(qtbot):
    return lambda condition: qtbot.waitUntil(lambda: bool(condition()), timeout=TIMEOUT_MS)


@pytest.fixture
def queue_dialog_paths(monkeypatch):
    """Queue the paths that the next file dialogs return."""
    answers = []
    for chooser in ("getOpenFileName", "getSaveFileName"):
        monkeypatch.setattr(QFileDialog, chooser, lambda *_: (str(answers.pop(0)), ""))
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(answers.pop(0)))
    monkeypatch.setattr(run_panel, "ask_output_directory", lambda *_: answers.pop(0))
    return lambda *paths: answers.extend(paths)


def run_small_experiment(tab, wait_until):
    tab.state.replace_settings(SMALL)
    tab.run_panel.run_button.click()
    wait_until(lambda: tab.state.experiment)
    return tab.state.experiment


def test_the_sources_and_the_data_show_before_any_run_and_follow_the_palette(tab, wait_until):
    tab.show()
    page = tab.data
    wait_until(lambda: page.chart.up_to_date and not page.volume.image.isNull())
    assert list(page.chart.chart_image.regions) == ["task", "transient", "motion", "function"]
    assert "synthetic" in page.noise.text()
    assert tab.run_panel.run_button.text() == "Run the paper's preset"
    assert (tab.width(), tab.height()) == (1366, 680)

    page.slider.setValue(70)
    greys = [[page.volume.image.pixelColor(x, 63 - y).red() for y in range(64)] for x in range(64)]
    assert np.corrcoef(np.ravel(greys), tab.state.preview.generate_run(0.75, 1)[70].ravel())[0, 1] > 0.97
    assert page.time.text() == "Volume 71 of 100, at 140 s"

    tab.setPalette(QPalette(QColor("#202020")))
    wait_until(lambda: page.chart.up_to_date)
    assert page.chart.chart_image.image.pixelColor(0, 0).lightness() < 60


def test_run_click_a_bar_export_and_score(tab, qtbot, wait_until, queue_dialog_paths, tmp_path):
    tab.show()
    experiment = run_small_experiment(tab, wait_until)
    wait_until(lambda: tab.bars.chart.up_to_date)
    assert tab.run_panel.status.text().startswith("Ran 48 fits")
    assert tab.claims.table.item(3, 1).text() == tab.state.results.verdicts[3].verdict

    condition = Condition("F", "C", 2, 0.88)
    bar = tab.bars.chart.get_regions(condition.format_description("voxels"))[0]
    bar_base = QPoint(int(bar.center().x()) + 6, int(bar.bottom()) - 3)
    assert tab.bars.chart.chart_image.image.pixelColor(bar_base).name() == METHOD_COLORS["FC"]
    qtbot.mouseClick(tab.bars.chart, LEFT, pos=bar_base)
    assert tab.pages.currentWidget() is tab.fit
    assert tab.fit.selector.condition == condition
    tab.fit.worst_button.click()
    assert tab.fit.selector.trial.value() == experiment.get_scores(condition).argmax() + 1
    wait_until(lambda: tab.fit.chart.up_to_date)
    chart_image = tab.fit.chart.chart_image
    assert (
        f"KL divergence {experiment.get_scores(condition).max():.3f}"
        in chart_image.factory(chart_image.style).get_suptitle()
    )

    tab.settings_panel.numbers["seed"].setValue(7)
    assert "settings have changed" in tab.run_panel.banner.label.text()
    queue_dialog_paths(tmp_path)
    qtbot.mouseClick(tab.run_panel.export_button, LEFT)
    wait_until(lambda: tab.run_panel.status.text().startswith("Exported"))
    assert load_settings(tmp_path / "settings.json") == SMALL  # those of the run, not of the form
    assert {"bars_kl.png", "bars_kl.svg", "trials.csv"} <= {path.name for path in tmp_path.iterdir()}

    queue_dialog_paths(tmp_path / "true_maps.nii.gz", tmp_path / "run_snr-0.75.nii.gz")
    tab.pages.setCurrentWidget(tab.external_maps)
    tab.external_maps.open_button.click()
    wait_until(lambda: tab.external_maps.chart.up_to_date)
    tab.external_maps.copy_button.click()
    assert QApplication.clipboard().text().splitlines()[3].startswith("motion\t3\t")

    melodic = tmp_path / "sub-01.ica"
    melodic.mkdir()
    shutil.copy(tmp_path / "components.nii.gz", melodic / "melodic_IC.nii.gz")
    queue_dialog_paths(melodic, tmp_path / "run_snr-0.75.nii.gz")
    tab.external_maps.melodic_button.click()
    wait_until(lambda: tab.summary.table.rowCount() == 18)
    cells = [[tab.summary.table.item(row, column).text() for column in (1, 7)] for row in (8, 9)]
    assert cells == [[name, "single result, no error bar"] for name in ("true_maps", "sub-01.ica")]
    tab.pages.setCurrentWidget(tab.bars)
    wait_until(lambda: tab.bars.chart.up_to_date)
    bar = tab.bars.chart.get_regions("true_maps: external result, SNR 0.75")[0]
    qtbot.mouseClick(tab.bars.chart, LEFT, pos=bar.center().toPoint())
    assert tab.pages.currentWidget() is tab.external_maps and tab.external_maps.score.name == "true_maps"
    tab.external_maps.remove_button.click()
    assert tab.summary.table.rowCount() == 17

    tab.run_panel.run_button.click()  # with another seed
    wait_until(lambda: tab.state.experiment is not experiment)
    assert tab.summary.table.rowCount() == 16 and "other data" in tab.external_maps.notes.text()


def test_overwriting_an_export_requires_confirmation(
    tab, wait_until, queue_dialog_paths, tmp_path, monkeypatch
):
    questions = []
    monkeypatch.setattr(
        run_panel, "ask_confirmation", lambda parent, question, action: questions.append(question)
    )
    experiment = run_small_experiment(tab, wait_until)
    export_experiment(experiment, tmp_path, charts=False)
    queue_dialog_paths(tmp_path)
    tab.run_panel.export_button.click()
    wait_until(lambda: questions)
    assert not tab.state.jobs.busy and tab.state.has_unexported_results
    assert not (tmp_path / "components.csv").exists()

    monkeypatch.setattr(run_panel, "ask_confirmation", lambda *_: True)
    monkeypatch.setattr(state, "export_experiment", partial(export_experiment, charts=False))
    queue_dialog_paths(tmp_path)
    tab.run_panel.export_button.click()
    wait_until(lambda: tab.run_panel.status.text().startswith("Exported"))
    assert (tmp_path / "components.csv").exists() and tab.confirm_quit()


def test_quitting_asks_about_a_running_experiment_and_unexported_results(open_window, user, wait_until):
    driver = open_window()
    driver.workspace.tabs.setCurrentIndex(1)
    wait_until(lambda: driver.workspace.simulator_page.simulator)
    tab = driver.workspace.simulator_page.simulator
    run_small_experiment(tab, wait_until)
    user.answers = [None, None, "Quit Anyway"]
    assert not driver.window.close() and "not exported" in user.questions[-1]
    tab.settings_panel.numbers["trials"].setValue(1000)
    tab.run_panel.run_button.click()
    assert not driver.window.close() and "still running" in user.questions[-1]
    assert tab.state.is_running
    assert driver.window.close()


def test_typing_auto_estimates_the_order_and_plots_the_criterion(tab, qtbot, wait_until):
    tab.show()
    tab.state.replace_settings(Settings(size=32, volumes=40, fwhms=[2], trials=1, sweep_orders=[2, 5]))
    box = tab.settings_panel.numbers["order"]
    box.selectAll()
    qtbot.keyClicks(box, "auto")
    qtbot.keyClick(box, Qt.Key.Key_Enter)
    assert (tab.state.settings.order, box.text()) == ("auto", "Auto")
    tab.pages.setCurrentWidget(tab.order)
    tab.run_panel.run_button.click()
    wait_until(lambda: tab.order.chart.up_to_date)
    image = tab.order.chart.chart_image
    assert image.factory(image.style).axes[0].get_title() == "FWHM 2 voxels: order 4"
    assert tab.summary.heading.text() == f"Recommendation: {tab.state.results.recommendation.best.code}"
    assert "minimum description length" in tab.summary.methods.toPlainText()

    tab.pages.setCurrentWidget(tab.components)
    tab.components.selector.order.setCurrentText("5")
    browser = tab.components.browser
    wait_until(lambda: browser.table.rowCount() == 5)
    browser.table.selectRow(2)
    browser.threshold.setValue(3)
    (layer,) = browser.viewer.scene.layers
    assert layer.scale.threshold == 3
    assert np.array_equal(layer.volume.data, browser.components.to_nifti().get_fdata()[..., 2])
    assert layer.volume.sample_points(browser.viewer.position) == layer.volume.data.max()


def test_an_oblique_slab_is_shown_in_its_acquired_slices(tab):
    data = np.random.default_rng(0).normal(0, 10, (24, 20, 3, 20))
    data[3:-3, 3:-3] += 1000
    affine = nib.affines.from_matvec(nib.eulerangles.euler2mat(x=0.4) * [-3, 3, 4], [30, -20, 10])
    settings = Settings(
        real_run=nib.Nifti1Image(data, affine), hybrid=True, tr=2, snrs=[1], fwhms=[0], trials=1
    )
    components = inspect_components(run_experiment(settings), restart_count=0)
    tab.components.browser.set_components(components)
    (layer,) = tab.components.browser.viewer.scene.layers
    assert np.allclose(layer.volume.affine[:3, :3], np.diag([-3, 3, 4]))
    assert np.allclose(components.to_nifti().affine, affine)


def test_cancel_keeps_the_earlier_result(tab, qtbot, wait_until):
    previous = run_small_experiment(tab, wait_until)
    tab.settings_panel.numbers["trials"].setValue(1000)
    with qtbot.waitSignal(tab.state.jobs.progressed, timeout=TIMEOUT_MS):
        tab.run_panel.run_button.click()
    assert not tab.run_panel.run_button.isEnabled()
    tab.run_panel.progress.cancel.click()
    JobRunner.stop_all_jobs()
    QApplication.processEvents()
    assert tab.state.experiment is previous
    assert tab.run_panel.run_button.isEnabled()


def test_a_sweep_runs_and_its_chart_can_be_saved(tab, wait_until, queue_dialog_paths, tmp_path):
    tab.state.replace_settings(Settings(size=16, volumes=30, fwhms=[2], trials=1))
    tab.sweep.run_button.click()
    wait_until(lambda: tab.state.experiment)
    assert len(tab.state.experiment.settings.all_snrs) == 9
    queue_dialog_paths(tmp_path / "curves.svg")
    tab.sweep.chart.save_chart_as()
    wait_until((tmp_path / "curves.svg").exists)
    assert "FWHM 2 voxels" in (tmp_path / "curves.svg").read_text(encoding="utf-8")


def test_invalid_settings_show_errors_until_corrected(tab):
    form, panel = tab.settings_panel, tab.run_panel
    form.lists["snrs"].setText("-1")
    assert "SNR must be between" in panel.banner.label.text()
    form.lists["snrs"].setText("<b>")
    form.numbers["volumes"].setValue(20)
    assert "'<b>' is not a number" in panel.banner.label.text()
    form.lists["snrs"].setText("1, 2")
    form.numbers["order"].setValue(30)
    assert "below the number of volumes" in panel.banner.label.text()
    assert not panel.run_button.isEnabled()
    form.numbers["volumes"].setValue(50)
    assert panel.run_button.isEnabled()
    assert tab.state.settings == Settings(volumes=50, order=30, snrs=[1, 2])


def test_settings_are_saved_reset_and_loaded(tab, queue_dialog_paths, tmp_path):
    tab.settings_panel.weights["amplitudes"][2].setValue(0.5)
    queue_dialog_paths(tmp_path / "s.json", tmp_path / "s.json", tmp_path / "absent.json")
    tab.run_panel.save_settings_file()
    tab.run_panel.reset_settings()
    assert tab.settings_panel.weights["amplitudes"][2].value() == 1
    tab.run_panel.load_settings_file()
    assert tab.state.settings == Settings(amplitudes=[1, 1, 0.5, 1])
    assert tab.settings_panel.weights["amplitudes"][2].value() == 0.5
    tab.run_panel.load_settings_file()
    assert "absent.json" in tab.findChild(QMessageBox).text()


def test_a_masked_run_is_refused_for_noise_and_serves_for_hybrid_data(
    tab, wait_until, queue_dialog_paths, tmp_path
):
    data = np.zeros((32, 32, 1, 100), np.float32)
    data[6:26, 6:26] = np.random.default_rng(0).normal(500, 5, (20, 20, 1, 100))
    image = nib.Nifti1Image(data, np.eye(4))
    image.header.set_xyzt_units("mm", "sec")
    nib.save(image, tmp_path / "masked.nii")
    form = tab.settings_panel
    queue_dialog_paths(tmp_path / "masked.nii")
    form.open_button.click()
    wait_until(lambda: "zeroed background" in tab.run_panel.banner.label.text())
    assert not tab.run_panel.run_button.isEnabled()

    form.data_source.activated.emit(HYBRID)
    wait_until(lambda: "hybrid" in tab.data.noise.text())
    assert tab.run_panel.run_button.isEnabled()
    assert (form.numbers["tr"].value(), form.numbers["tr"].isEnabled()) == (1, False)
    assert (form.numbers["order"].text(), form.numbers["volumes"].text()) == ("Auto", "All")

    image.header.set_xyzt_units("mm", "unknown")
    nib.save(image, tmp_path / "no_tr.nii")
    queue_dialog_paths(tmp_path / "no_tr.nii")
    form.open_button.click()
    wait_until(lambda: "no repetition time" in tab.run_panel.banner.label.text())
    assert form.numbers["tr"].text() == "Not set" and not tab.run_panel.run_button.isEnabled()
    form.numbers["tr"].setValue(0.8)
    wait_until(lambda: tab.state.preview)
    assert tab.state.preview.truth.tr == 0.8 and tab.run_panel.run_button.isEnabled()
    form.data_source.activated.emit(SYNTHETIC)
    assert (tab.state.settings, form.numbers["tr"].value()) == (Settings(), 2)
    wait_until(lambda: tab.state.preview.hybrid_run is None)


@pytest.mark.parametrize(
    ("text", "language", "numbers"),
    [
        ("0.75, 0.88", "en", (0.75, 0.88)),
        ("0,2,4", "en", (0, 2, 4)),
        ("0.75,0.88", "de", (0.75, 0.88)),
        ("0,75; 0,88", "de", (0.75, 0.88)),
        ("0,75, 2", "de", (0.75, 2)),
        (" ", "en", ()),
    ],
)
def test_number_lists_are_parsed_by_locale(text, language, numbers):
    locale = QLocale(language)
    assert parse_numbers("SNRs", text, locale) == numbers
    assert parse_numbers("SNRs", format_numbers(numbers), locale) == numbers


def test_ambiguous_comma_is_rejected():
    with pytest.raises(VoxiconError, match="1,5 could be one number or two"):
        parse_numbers("FWHMs", "0 1,5", QLocale("en"))
