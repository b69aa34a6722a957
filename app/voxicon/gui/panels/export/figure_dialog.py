"""The Export Figure dialog. It keeps the layers and the camera that the view had when it was opened."""

from collections.abc import Callable
from dataclasses import replace

from PyQt6.QtWidgets import QCheckBox, QComboBox, QLineEdit, QSpinBox, QWidget

from atlas_core.errors import VoxiconError
from atlas_core.io.atomic import write_atomically
from atlas_core.model.atlas import Atlas
from atlas_core.progress import Progress
from voxicon.gui.panels.export.base_dialog import ExportDialog
from voxicon.gui.panels.export.figure_form import FigureForm
from voxicon.gui.panels.export.preview import FigurePreview
from voxicon.gui.state.preferences import open_preferences
from voxicon.gui.state.view_state import ViewState
from voxicon.gui.widgets.dialogs import ask_save_file
from voxicon.rendering.cube.look import compute_default_extent
from voxicon.rendering.figure.cube_renderer import CubeRenderer
from voxicon.rendering.figure.layers import decode_layer, get_top_map
from voxicon.rendering.figure.output import get_file_format, render_layers
from voxicon.rendering.figure.settings import FILE_FORMATS, LAYOUTS, MAX_WORD_COUNT, PLANE_NAMES, Figure
from voxicon.rendering.layers.values import ATLAS_KEY, AtlasLayer, Layer, MapLayer
lazy from atlas_core.query.decode.results import Decoding

LAYOUT_TITLES = ("Cube", "Surface, four views", "Slices", "Glass brain")
PREVIEW_SIDE = 1200  # pixels
OPTIONS_WIDTH = 390


class FigureDialog(ExportDialog):
    def __init__(self, atlas: Atlas, view: ViewState, parent: QWidget) -> None:
        super().__init__("Export Figure", parent)
        self._atlas = atlas
        self._decodings: dict[MapLayer, Decoding] = {}
        self.content = QComboBox()
        self._layer_lists = _list_contents(view)
        self.content.addItems(title for title, _ in self._layer_lists)
        self.content.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.layout_box = _create_combo_box(LAYOUT_TITLES, LAYOUTS.index(view.view_name))
        self.inflated = QCheckBox("&Inflated")
        self.inflated.setChecked(view.inflated)
        axis = view.mosaic.axis if view.mosaic else view.slice_axis
        self.plane = _create_combo_box(tuple(map(str.capitalize, PLANE_NAMES)), 2 if axis is None else axis)
        self.positions = QLineEdit(" ".join(f"{mm:g}" for mm in view.mosaic.positions) if view.mosaic else "")
        self.positions.setPlaceholderText("Automatic, or mm such as -12 8 40")
        self.word_count = QSpinBox()
        self.word_count.setRange(0, MAX_WORD_COUNT)
        self.word_count.setSpecialValueText("None")
        self.title, self.label = QLineEdit(), QLineEdit()
        self.label.setPlaceholderText("The layer's name")
        saved_format = open_preferences().value("figure/format")
        format_index = FILE_FORMATS.index(saved_format) if saved_format in FILE_FORMATS else 0
        self.file_format = _create_combo_box(tuple(map(str.upper, FILE_FORMATS)), format_index)
        extent = None if view.extent == compute_default_extent(atlas) else view.extent
        self.figure_form = FigureForm(
            replace(view.look, points=(), extent=extent), "figure/preset", "two-column", self
        )
        self.preview, self._preview_renderer = FigurePreview(), CubeRenderer()

        for text, widget in (
            ("&Show", self.content),
            ("La&yout", self.layout_box),
            ("", self.inflated),
            ("Pla&ne", self.plane),
            ("&Positions", self.positions),
            ("Decoded &words", self.word_count),
            ("Colou&r bar label", self.label),
            ("&Title", self.title),
        ):
            self._form.addRow(text, widget)
        self.figure_form.add_rows(self._form)
        self._form.addRow("&Format", self.file_format)
        self._options.setFixedWidth(OPTIONS_WIDTH)
        self._body.addWidget(self.preview, 1)
        self.resize(1100, 600)

        for signal in (
            *(box.currentIndexChanged for box in (self.content, self.layout_box, self.plane)),
            *(box.textChanged for box in (self.positions, self.title, self.label)),
            *(self.inflated.toggled, self.word_count.valueChanged, self.figure_form.changed),
        ):
            signal.connect(self._update_preview)
        self.export.clicked.connect(self._select_file)
        self.finished.connect(self._stop_preview)
        self._update_preview()

    @property
    def _layers(self) -> list[Layer]:
        return self._layer_lists[self.content.currentIndex()][1]

    @property
    def _map_layer(self) -> MapLayer | None:
        return get_top_map(self._layers)

    def _update_preview(self) -> None:
        layout = LAYOUTS[self.layout_box.currentIndex()]
        for widget, is_visible in (
            (self.inflated, layout == "surface"),
            (self.plane, layout == "slices"),
            (self.positions, layout == "slices"),
            (self.word_count, self._map_layer is not None),
            (self.label, self._map_layer is not None),
        ):
            self._form.setRowVisible(widget, is_visible)
        self.figure_form.cursor.setVisible(layout == "cube")
        try:
            figure = self._build_figure()
        except VoxiconError as error:
            self.preview.show_error(error)
            self.export.setEnabled(False)
            return
        self.export.setEnabled(True)
        self.preview.schedule_render(
            self._create_render_job(figure.reduce_size(PREVIEW_SIDE), "png", self._preview_renderer)
        )

    def _stop_preview(self) -> None:
        self.preview.cancel_render()
        self._preview_renderer.close()

    def _build_figure(self) -> Figure:
        layout, has_map = LAYOUTS[self.layout_box.currentIndex()], self._map_layer is not None
        return self.figure_form.build_figure(
            layout=layout,
            title=self.title.text(),
            inflated=self.inflated.isChecked(),
            plane=PLANE_NAMES[self.plane.currentIndex()],
            positions=_parse_positions(self.positions.text()) if layout == "slices" else (),
            label=self.label.text() if has_map and self.label.text() else None,
            word_count=self.word_count.value() if has_map else 0,
        )

    def _create_render_job(
        self, figure: Figure, file_format: str, renderer: CubeRenderer | None = None
    ) -> Callable[[Progress], bytes]:
        atlas, layers, map_layer, decodings = self._atlas, self._layers, self._map_layer, self._decodings

        def render_file(progress: Progress) -> bytes:
            decoding = None
            if map_layer and figure.word_count:
                if map_layer not in decodings:
                    decodings[map_layer] = decode_layer(atlas, map_layer, MAX_WORD_COUNT, progress)
                decoding = replace(
                    decodings[map_layer], words=decodings[map_layer].words[: figure.word_count]
                )
            return render_layers(layers, figure, file_format, decoding, progress, renderer)

        return render_file

    def _select_file(self) -> None:
        figure, suffix = self._build_figure(), FILE_FORMATS[self.file_format.currentIndex()]
        formats = dict.fromkeys((suffix, *FILE_FORMATS))
        filters = ";;".join(f"{name.upper()} (*.{name})" for name in formats)
        if not (path := ask_save_file(self, "Export Figure", "export", f"{figure.layout}.{suffix}", filters)):
            return
        self.figure_form.save_preferences()
        open_preferences().setValue("figure/format", get_file_format(path))
        render_file = self._create_render_job(figure, get_file_format(path))

        def write_file(progress: Progress) -> None:
            with write_atomically(path, overwrite=True) as temporary_path:
                temporary_path.write_bytes(render_file(progress))

        self.preview.cancel_render()
        self._start_export(write_file, path)


def _list_contents(view: ViewState) -> list[tuple[str, list[Layer]]]:
    """Return the choices of what to draw: the visible layers together, then each layer alone."""
    layers = [
        replace(layer, outline_only=False) if isinstance(layer, AtlasLayer) else layer
        for layer in view.layers
    ]
    visible = [layer for layer in layers if layer.visible]
    if any(isinstance(layer, MapLayer) for layer in visible):  # the window then only outlines the atlas
        visible = [layer for layer in visible if layer.key != ATLAS_KEY]
    choices = [(layer.name, [replace(layer, visible=True)]) for layer in layers if [layer] != visible]
    return [(" + ".join(layer.name for layer in visible), visible), *choices] if visible else choices


def _parse_positions(text: str) -> tuple[float, ...]:
    try:
        return tuple(map(float, text.replace("−", "-").replace(",", " ").split()))
    except ValueError:
        raise VoxiconError(f"The positions must be numbers in mm, such as -12 8 40; got {text!r}.") from None


def _create_combo_box(titles: tuple[str, ...], index: int) -> QComboBox:
    box = QComboBox()
    box.addItems(titles)
    box.setCurrentIndex(index)
    return box
