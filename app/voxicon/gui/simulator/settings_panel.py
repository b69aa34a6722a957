"""The form for every setting of the experiment."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PyQt6.QtCore import QSignalBlocker
from PyQt6.QtWidgets import (
    QComboBox,
    QGridLayout,
    QHBoxLayout,
    QLabel,
    QLineEdit,
    QPushButton,
    QVBoxLayout,
    QWidget,
)

from atlas_core.errors import VoxiconError
from atlas_core.ica.settings import AUTO, INTEGER_RANGES, NOISE_NAMES, SOURCE_NAMES, TR_RANGE, WEIGHT_RANGE
from voxicon.gui.simulator.fields import (
    IMAGE_FILE_FILTER,
    NumberBox,
    OptionalIntegerBox,
    format_numbers,
    parse_numbers,
)
from voxicon.gui.simulator.state import SimulatorState
from voxicon.gui.widgets.dialogs import ask_open_file
from voxicon.gui.widgets.text import (
    ElidedLabel,
    create_secondary_label,
    create_section_heading,
    format_tooltip,
)

ABOUT = (
    "Mix known sources with noise, then see which ICA pipeline recovers them best. "
    "After Calhoun, Adali and Pearlson."
)
SYNTHETIC, REAL_NOISE, HYBRID = range(3)
DATA_SOURCES = (
    "Synthetic scanner noise",
    "Scanner noise from a real run",
    "Hybrid: add the sources to a real run",
)
FIELDS = {
    "size": ("Image size", "Voxels along each side of the slice"),
    "volumes": ("Volumes", "Volumes to analyse. All, the lowest value, is the whole hybrid run."),
    "tr": ("TR (s)", "Seconds between volumes"),
    "order": ("Model order", "The number of components. Auto, the lowest value, estimates it in each trial."),
    "trials": ("Trials", "Each trial has new Gaussian noise and a new random start"),
    "seed": ("Seed", "The same seed gives the same numbers"),
    "snrs": ("SNRs", "The SD of the signal over that of the noise. Put spaces between values."),
    "fwhms": ("FWHMs", "Widths of the Gaussian smoothing; 0 is none. Put spaces between values."),
    "sweep_snrs": ("Sweep SNRs", "More SNRs, to plot as curves. Leave empty for no sweep."),
    "sweep_orders": ("Sweep orders", "More model orders, to plot as curves. Leave empty for no sweep."),
}


class SettingsPanel(QWidget):
    def __init__(self, state: SimulatorState) -> None:
        super().__init__()
        self._state = state
        self._run_file: Path | None = None
        self.numbers = {name: NumberBox(limits, integer=True) for name, limits in INTEGER_RANGES.items()}
        self.numbers["tr"] = NumberBox((0, TR_RANGE[1]), integer=False, step=0.5)  # 0 stands for None
        self.numbers["tr"].setSpecialValueText("Not set")
        self.numbers["order"] = OptionalIntegerBox(INTEGER_RANGES["order"], "Auto", AUTO)
        self.numbers["volumes"] = OptionalIntegerBox(INTEGER_RANGES["volumes"], "All", None)
        self.lists = {name: QLineEdit() for name in ("snrs", "fwhms", "sweep_snrs", "sweep_orders")}
        for name in ("sweep_snrs", "sweep_orders"):
            self.lists[name].setPlaceholderText("none")
        self.weights = {
            name: [NumberBox(WEIGHT_RANGE, integer=False, step=0.25) for _ in parts]
            for name, parts in (("amplitudes", SOURCE_NAMES), ("noise_mix", NOISE_NAMES))
        }
        self.data_source = QComboBox()
        self.data_source.addItems(DATA_SOURCES)
        self.data_source.setAccessibleName("Where the noise comes from")
        self.data_source.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.run_name = ElidedLabel(secondary=True)
        self.open_button = QPushButton("Open run…")
        self._build_layout()

        for name, box in self.numbers.items():
            box.valueChanged.connect(partial(self._edit_number, name))
        for name, line in self.lists.items():
            line.textChanged.connect(partial(self._edit_list, name))
        for name, boxes in self.weights.items():
            for box in boxes:
                box.valueChanged.connect(partial(self._edit_weights, name))
        self.data_source.activated.connect(self._select_data_source)
        self.open_button.clicked.connect(self._open_run)
        state.settings_replaced.connect(self._show_settings)
        state.preview_changed.connect(self._show_data_source)
        self._show_settings()

    def _build_layout(self) -> None:
        run_row = QHBoxLayout()
        run_row.addWidget(self.run_name, 1)
        run_row.addWidget(self.open_button)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(4)
        layout.addWidget(create_secondary_label(ABOUT, wrap=True))
        layout.addSpacing(8)
        layout.addWidget(create_section_heading("Scan"))
        layout.addLayout(self._create_row("size", "volumes", "tr"))
        layout.addSpacing(8)
        layout.addWidget(create_section_heading("Source amplitudes"))
        layout.addLayout(
            self._create_weights_row("amplitudes", SOURCE_NAMES, "Relative SD of the {} source; 0 removes it")
        )
        layout.addSpacing(8)
        layout.addWidget(create_section_heading("Noise mix"))
        layout.addLayout(
            self._create_weights_row("noise_mix", NOISE_NAMES, "Relative variance of the {} noise")
        )
        layout.addWidget(self.data_source)
        layout.addLayout(run_row)
        layout.addSpacing(4)
        layout.addWidget(create_section_heading("Experiment"))
        layout.addLayout(self._create_row("snrs", "fwhms"))
        layout.addLayout(self._create_row("order", "trials", "seed"))
        layout.addLayout(self._create_row("sweep_snrs", "sweep_orders"))
        layout.addStretch()

    def _create_row(self, *names: str) -> QGridLayout:
        return _create_captioned_row([((self.numbers | self.lists)[name], *FIELDS[name]) for name in names])

    def _create_weights_row(self, name: str, parts: Sequence[str], tooltip: str) -> QGridLayout:
        boxes = zip(self.weights[name], parts, strict=True)
        return _create_captioned_row([(box, part.capitalize(), tooltip.format(part)) for box, part in boxes])

    def _edit_number(self, name: str, value: float) -> None:
        box = self.numbers[name]
        if name == "tr" and not value and self._state.draft["hybrid"]:
            self._state.edit_settings(tr=None)
        elif not isinstance(box, OptionalIntegerBox):
            self._state.edit_settings(**{name: round(value) if name in INTEGER_RANGES else value})
        elif box.get_setting() is None and not self._state.draft["hybrid"]:
            self._state.edit_settings(volumes=VoxiconError("Volumes: All applies only to hybrid data."))
        else:
            self._state.edit_settings(**{name: box.get_setting()})

    def _edit_weights(self, name: str, _: float) -> None:
        self._state.edit_settings(**{name: tuple(box.value() for box in self.weights[name])})

    def _edit_list(self, name: str, text: str) -> None:
        try:
            self._state.edit_settings(**{name: parse_numbers(FIELDS[name][0], text, self.locale())})
        except VoxiconError as error:
            self._state.edit_settings(**{name: error})

    def _select_data_source(self, data_source: int) -> None:
        if data_source == SYNTHETIC:
            self._state.set_real_run(None, hybrid=False)
        elif self._run_file:
            self._state.set_real_run(self._run_file, hybrid=data_source == HYBRID)
        else:
            self._open_run()
        self._show_data_source()

    def _open_run(self) -> None:
        hybrid = self.data_source.currentIndex() == HYBRID
        if path := ask_open_file(self, "Open a 4D fMRI run", "run", IMAGE_FILE_FILTER):
            self._state.set_real_run(path, hybrid=hybrid)

    def _show_settings(self) -> None:
        """Show the draft. A field whose text is invalid keeps that text."""
        values = {
            name: value for name, value in self._state.draft.items() if not isinstance(value, VoxiconError)
        }
        box_values = [
            (box, values[name]) for name, box in self.numbers.items() if name in values.keys() - {"tr"}
        ]
        for name, boxes in self.weights.items():
            box_values += zip(boxes, values[name], strict=True)
        for box, value in box_values:
            with QSignalBlocker(box):
                (box.set_setting if isinstance(box, OptionalIntegerBox) else box.setValue)(value)
        for name in self.lists.keys() & values.keys():
            with QSignalBlocker(self.lists[name]):
                self.lists[name].setText(format_numbers(values[name]))
                self.lists[name].setCursorPosition(0)
        for label in self.findChildren(QLabel):
            if label.buddy() is self.lists["fwhms"]:
                label.setText(f"FWHMs ({values['fwhm_unit']})")
        self._show_data_source()

    def _show_data_source(self) -> None:
        real_run, hybrid, preview = (
            self._state.draft["real_run"],
            self._state.draft["hybrid"],
            self._state.preview,
        )
        self._run_file = real_run or self._run_file
        self.data_source.setCurrentIndex(HYBRID if hybrid else REAL_NOISE if real_run else SYNTHETIC)
        self.run_name.setText(real_run.name if real_run else "No real run in use")
        for box in (self.numbers["size"], *self.weights["noise_mix"]):
            box.setEnabled(not hybrid)
        header_tr = preview.hybrid_run.tr if hybrid and preview and preview.hybrid_run else None
        self.numbers["tr"].setEnabled(header_tr is None)
        if (tr := header_tr or self._state.draft["tr"] or 0) != self.numbers["tr"].value():
            with QSignalBlocker(self.numbers["tr"]):
                self.numbers["tr"].setValue(tr)


def _create_captioned_row(fields: Sequence[tuple[QWidget, str, str]]) -> QGridLayout:
    """Lay out (field, caption, tooltip) in a row, each field under its caption."""
    grid = QGridLayout()
    grid.setHorizontalSpacing(6)
    grid.setVerticalSpacing(1)
    for column, (field, caption, tooltip) in enumerate(fields):
        label = create_secondary_label(caption)
        label.setBuddy(field)
        field.setAccessibleName(caption)
        field.setToolTip(format_tooltip(tooltip))
        grid.addWidget(label, 0, column)
        grid.addWidget(field, 1, column)
        grid.setColumnStretch(column, 1)
    return grid
