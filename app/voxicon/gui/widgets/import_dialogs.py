"""Dialogs that resolve a file's missing coordinate space or ambiguous columns."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QGridLayout,
    QRadioButton,
    QVBoxLayout,
    QWidget,
)

from atlas_core.corpus.errors import ALL_SETS, ROLES, AmbiguousColumnsError, MissingSpaceError
from atlas_core.spaces import Space
from voxicon.gui.widgets.record_table import RecordTable
from voxicon.gui.widgets.table_rows import Column, Rows
from voxicon.gui.widgets.text import (
    create_plain_text_label,
    create_secondary_label,
    create_section_heading,
    format_tooltip,
)
lazy from atlas_core.corpus.load import Source

PICKERS_PER_ROW = 4
ROLE_NAMES = {
    "x": "x",
    "y": "y",
    "z": "z",
    "coordinates": "x y z in one",
    "pmid": "PMID",
    "doi": "DOI",
    "id": "ID",
}


def show_import_dialog(
    error: MissingSpaceError | AmbiguousColumnsError,
    sources: Sequence[Source],
    parent: QWidget,
    on_accept: Callable[[list[Source]], object],
    roles: Iterable[str] = ROLES,
) -> None:
    """Open the dialog for `error`. If it is accepted, call `on_accept` with the updated sources."""
    dialog = (
        SpaceDialog(error, sources, parent)
        if isinstance(error, MissingSpaceError)
        else ColumnsDialog(error, sources, parent, roles)
    )
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.accepted.connect(lambda: on_accept(dialog.get_sources()))
    dialog.open()


class _ImportDialog(QDialog):
    def __init__(self, title: str, file: Path, sources: Sequence[Source], parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self._file, self._sources = file.resolve(), list(sources)
        self.buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        accept_button = self.buttons.addButton("Open", QDialogButtonBox.ButtonRole.AcceptRole)
        assert accept_button is not None
        self.accept_button = accept_button
        accept_button.setDefault(True)
        self.buttons.accepted.connect(self.accept)
        self.buttons.rejected.connect(self.reject)

    def _update_source(self, change: Callable[[Source], Source]) -> list[Source]:
        """Apply `change` to this file's source, adding one if the file is inside a source directory."""
        sources = self._sources.copy()
        for index, source in enumerate(sources):
            if Path(source.path).resolve() == self._file:
                sources[index] = change(source)
                return sources
        directories = [source for source in sources if self._file.is_relative_to(Path(source.path).resolve())]
        return [*sources, change(Source(self._file, directories[-1].space if directories else None))]


class SpaceDialog(_ImportDialog):
    """There is no default space, because a wrong one would silently displace every focus."""

    def __init__(self, error: MissingSpaceError, sources: Sequence[Source], parent: QWidget) -> None:
        super().__init__("MNI or Talairach?", error.file, sources, parent)
        self.mni = QRadioButton("&MNI")
        self.talairach = QRadioButton("&Talairach (converted to MNI on reading)")
        self.for_all = QCheckBox("The &same for every other file that does not say")
        layout = QVBoxLayout(self)
        layout.setSpacing(8)
        layout.setSizeConstraint(layout.SizeConstraint.SetFixedSize)
        layout.addWidget(create_section_heading("Which space are these coordinates in?"))
        layout.addWidget(create_plain_text_label(f"{error.location}: the file does not say.", wrap=True))
        layout.addWidget(
            create_secondary_label("The two differ by up to a centimetre. The articles’ methods say which.")
        )
        if error.hint:
            layout.addWidget(create_secondary_label(error.hint, wrap=True))
        for choice in (self.mni, self.talairach):
            choice.toggled.connect(lambda: self.accept_button.setEnabled(True))
            layout.addWidget(choice)
        layout.addWidget(self.for_all)
        layout.addSpacing(6)
        layout.addWidget(self.buttons)
        self.for_all.setVisible(
            len(sources) > 1 or (bool(sources[0].path) and Path(sources[0].path).is_dir())
        )
        self.accept_button.setEnabled(False)

    def get_sources(self) -> list[Source]:
        space: Space = "mni" if self.mni.isChecked() else "talairach"
        sources = self._update_source(lambda source: replace(source, space=space))
        if self.for_all.isChecked():
            return [replace(source, space=source.space or space) for source in sources]
        return sources


class ColumnsDialog(_ImportDialog):
    def __init__(
        self,
        error: AmbiguousColumnsError,
        sources: Sequence[Source],
        parent: QWidget,
        roles: Iterable[str] = ROLES,
    ) -> None:
        super().__init__("Which Column Is Which?", error.file, sources, parent)
        self._error = error
        self.preview = RecordTable("The first rows")
        self.preview.show_rows(_create_preview_rows(error))
        self.pickers = {role: self._create_picker(role) for role in dict.fromkeys((*error.roles, *roles))}
        self.all_sets = QCheckBox(f"Read &all {error.set_count} sets of coordinates")
        self.only_sheet = QCheckBox("Read &only this sheet")
        self.warning_label = create_secondary_label(wrap=True)
        grid = QGridLayout()
        grid.setHorizontalSpacing(10)
        for index, (role, picker) in enumerate(self.pickers.items()):
            label = (create_section_heading if role in error.roles else create_secondary_label)(
                _format_role(role)
            )
            row_index, column_index = divmod(index, PICKERS_PER_ROW)
            grid.addWidget(label, row_index, 2 * column_index, Qt.AlignmentFlag.AlignRight)
            grid.addWidget(picker, row_index, 2 * column_index + 1)
            grid.setColumnStretch(2 * column_index + 1, 1)

        role_names = ", ".join(map(_format_role, error.roles))
        layout = QVBoxLayout(self)
        layout.addWidget(create_section_heading(f"Choose the column for {role_names}"))
        layout.addWidget(
            create_plain_text_label(
                f"{error.location}: the names and values of the columns do not decide it.", wrap=True
            )
        )
        layout.addWidget(self.preview, 1)
        layout.addSpacing(6)
        layout.addLayout(grid)
        for option, applies in ((self.all_sets, error.set_count > 1), (self.only_sheet, error.sheet_title)):
            layout.addWidget(option)
            option.setVisible(bool(applies))
        self.all_sets.toggled.connect(self._validate_selection)
        layout.addWidget(self.warning_label)
        layout.addWidget(self.buttons)
        self.resize(820, 520)
        next(iter(self.pickers.values())).setFocus()
        self._validate_selection()

    def get_sources(self) -> list[Source]:
        guesses = self._error.guesses
        selected = {
            role: column
            for role, column in self._get_selected_columns().items()
            if role in self._error.roles or column != guesses.get(role, "")
        }
        if self.all_sets.isChecked():
            selected = {role: column for role, column in selected.items() if role not in ("x", "y", "z")}
            selected["coordinates"] = ALL_SETS
        sheet = self._error.sheet_title if self.only_sheet.isChecked() else None
        return self._update_source(
            lambda source: replace(
                source, columns={**(source.columns or {}), **selected}, sheet=sheet or source.sheet
            )
        )

    def _get_selected_columns(self) -> dict[str, str]:
        return {role: picker.currentData() for role, picker in self.pickers.items()}

    def _create_picker(self, role: str) -> QComboBox:
        picker = QComboBox()
        picker.setAccessibleName(ROLES[role])
        picker.setToolTip(format_tooltip(f"The column with {ROLES[role]}"))
        picker.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        picker.addItem("—", "")
        for name in self._error.header:
            picker.addItem(" ".join(name.split())[:60], name)
        picker.setCurrentIndex(max(0, picker.findData(self._error.guesses.get(role, ""))))
        picker.currentIndexChanged.connect(self._validate_selection)
        return picker

    def _validate_selection(self) -> None:
        selected = self._get_selected_columns()
        axes = [selected[axis] for axis in "xyz" if selected[axis]]
        needs_foci = not {"x", "y", "z", "coordinates"}.isdisjoint(self._error.roles) and not selected.get(
            "abstract"
        )
        message = ""
        if len(set(axes)) < len(axes):
            message = "x, y and z need three different columns."
        elif len(axes) < 3 and (axes or needs_foci) and not selected["coordinates"]:
            message = "Choose a column for each of x, y and z."
        for role in ("x", "y", "z", "coordinates"):
            self.pickers[role].setEnabled(not self.all_sets.isChecked())
        message = "" if self.all_sets.isChecked() else message
        self.warning_label.setText(message)
        self.accept_button.setEnabled(not message)


def _format_role(role: str) -> str:
    return ROLE_NAMES.get(role, role.capitalize())


def _create_preview_rows(error: AmbiguousColumnsError) -> Rows:
    def create_column(name: str, cells: Sequence[str]) -> Column:
        return Column(name, cells.__getitem__, min(max(map(len, (name, *cells))), 24) + 5)

    cells = [[line[index] for line in error.preview] for index in range(len(error.header))]
    return Rows(len(error.preview), list(map(create_column, error.header, cells, strict=False)))
