"""The panel that looks up a table of peaks."""

from dataclasses import replace
from pathlib import Path

from PyQt6.QtCore import QPoint, QSignalBlocker
from PyQt6.QtWidgets import QComboBox, QHBoxLayout, QMenu, QPlainTextEdit, QSizePolicy

from atlas_core.corpus.errors import PEAK_ROLES, AmbiguousColumnsError, MissingSpaceError
from atlas_core.corpus.load import Source
from atlas_core.corpus.peaks import list_sheet_titles, parse_peaks, read_peaks
from atlas_core.errors import VoxiconError
from atlas_core.progress import Progress
from atlas_core.query.lookup import format_point
from atlas_core.query.peak_table import PeakTable, format_top_words, read_peak_table, save_peak_table
from atlas_core.region_names import format_region_name
from voxicon.gui.panels.queries.query_panel import QueryPanel
from voxicon.gui.panels.word_menu import WordMenu, connect_word_clicks
from voxicon.gui.state.session import Session
from voxicon.gui.state.view_state import ViewState
from voxicon.gui.widgets.dialogs import ask_open_file
from voxicon.gui.widgets.factories import create_button
from voxicon.gui.widgets.menus import show_popup_menu
from voxicon.gui.widgets.record_table import RecordTable
from voxicon.gui.widgets.table_rows import Column, Rows
from voxicon.gui.widgets.text import ElidedLabel, format_tooltip
lazy from voxicon.gui.widgets.import_dialogs import show_import_dialog

PLACEHOLDER_TEXT = (
    "Paste coordinates, one peak to a line, or cells from a spreadsheet:\n-38, -22, 56\nFFA 42 -50 -20"
)
MAX_BANNER_PROBLEMS, MAX_TOOLTIP_PROBLEMS = 2, 30


class PeaksPanel(QueryPanel):
    def __init__(self, session: Session, view: ViewState) -> None:
        refresh_signals = session.atlas_changed, session.appearance_changed
        super().__init__(session, view, *refresh_signals)
        self.result_table: PeakTable | None = None
        self._source = Source("")  # the path is "" for pasted text
        self._error: MissingSpaceError | AmbiguousColumnsError | None = None
        self._opens_dialog = False  # an opened file's ambiguity opens a dialog once; typing never does
        self.text = QPlainTextEdit()
        self.text.setAccessibleName("Coordinates")
        self.text.setPlaceholderText(PLACEHOLDER_TEXT)
        self.text.setTabChangesFocus(True)
        self.text.setAcceptDrops(False)  # the window handles dropped files
        self.text.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self.space = QComboBox()
        self.space.addItem("MNI", "mni")
        self.space.addItem("Talairach", "talairach")
        self.space.setAccessibleName("Space")
        self.space.setToolTip("The space of coordinates that state none")
        self.sheet = QComboBox()
        self.sheet.setAccessibleName("Sheet")
        self.sheet.setToolTip("The sheet to read. Hidden sheets are read only if selected here.")
        self.sheet.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.sheet.setMinimumContentsLength(9)
        self.choose_button = create_button("Choose…", self._show_import_dialog)
        self.table = RecordTable("Peaks")
        self.table.setSelectionMode(RecordTable.SelectionMode.ExtendedSelection)
        self.count_label = ElidedLabel(secondary=True)

        for view_widget in (self.text, self.table):  # the dock's height decides, so the footer stays visible
            view_widget.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored)
        columns = QHBoxLayout()
        columns.addWidget(self.text, 1)
        columns.addWidget(self.table, 4)
        self.body.addLayout(columns, 1)
        self.body.addWidget(self.banner)
        for widget in (
            self.count_label,
            self.choose_button,
            self.sheet,
            self.space,
            create_button("Open Table…", self._choose_file),
        ):
            self.buttons.addWidget(widget)
        self.sheet.hide()
        self.choose_button.hide()
        self.setAcceptDrops(True)
        self.text.setFocus()
        self.text.textChanged.connect(self._handle_text_change)
        self.space.currentIndexChanged.connect(self._select_space)
        self.sheet.activated.connect(self._select_sheet)
        self.table.selection_changed.connect(self._move_cursor_to_peak)
        self.table.menu_requested.connect(self._show_word_menus)
        connect_word_clicks(session, view, self.table)

    def open_path(self, path: Path) -> None:
        self.text.clear()
        self._set_source(path, f"These peaks are from {path.name}. Paste here to read others.")
        self.refresh_and_show()

    def start_query(self) -> None:
        atlas, source, text = self.session.atlas, self._source, self.text.toPlainText()
        if atlas is None or not (source.path or text.strip()):
            return
        # The default, MNI, is not a selection: a file that mentions Talairach must still be confirmed.
        space = source.space or ("talairach" if self.space.currentData() == "talairach" else None)

        def run_job(progress: Progress) -> tuple[PeakTable | VoxiconError, tuple[str, ...]]:
            sheet_titles: tuple[str, ...] = ()
            try:
                if source.path:
                    sheet_titles = list_sheet_titles(Path(source.path))
                    peaks = read_peaks(Path(source.path), space, columns=source.columns, sheet=source.sheet)
                else:
                    peaks = parse_peaks(text, space, columns=source.columns)
            except VoxiconError as error:
                return error, sheet_titles
            return read_peak_table(atlas, peaks, progress=progress), sheet_titles

        self.jobs.start(run_job, lambda result: self._show_result(*result))

    def clear_result(self) -> None:
        self.result_table = self._error = None
        self.choose_button.hide()
        self.count_label.setText("")
        self.banner.setToolTip("")
        self.table.show_rows(_create_rows(None))
        self.view.mark_points("peaks", None)

    def save_result(self) -> None:
        self.save_as(self.result_table, save_peak_table, "peak_words.csv")

    def _choose_file(self) -> None:
        if path := ask_open_file(self, "Open a Table of Peaks", "map", "All files (*)"):
            self.open_path(path)

    def _handle_text_change(self) -> None:
        self._set_source("", PLACEHOLDER_TEXT)
        self.schedule_refresh()

    def _set_source(self, path: Path | str, placeholder_text: str) -> None:
        self._source, self._opens_dialog = Source(path), bool(path)
        self.sheet.hide()
        self.text.setPlaceholderText(placeholder_text)
        if viewport := self.text.viewport():
            viewport.update()  # Qt repaints only the first line of a changed placeholder

    def _select_space(self) -> None:
        self._source = replace(self._source, space=self.space.currentData())
        self.refresh()

    def _select_sheet(self) -> None:
        self._source = replace(self._source, sheet=self.sheet.currentData(), columns=None)
        self._opens_dialog = True
        self.refresh()

    def _show_import_dialog(self) -> None:
        if self._error:
            show_import_dialog(self._error, [self._source], self, self._accept_sources, PEAK_ROLES)

    def _accept_sources(self, sources: list[Source]) -> None:
        self._source, self._opens_dialog = sources[0], True
        if self._source.space:
            with QSignalBlocker(self.space):
                self.space.setCurrentIndex(self.space.findData(self._source.space))
        self.refresh()

    def _show_result(self, result: PeakTable | VoxiconError, sheet_titles: tuple[str, ...]) -> None:
        self.sheet.clear()
        self.sheet.addItem("All sheets", None)
        for title in sheet_titles:
            self.sheet.addItem(title, title)
        self.sheet.setCurrentIndex(max(0, self.sheet.findData(self._source.sheet)))
        self.sheet.setVisible(len(sheet_titles) > 1)
        opens_dialog, self._opens_dialog = self._opens_dialog, False
        if isinstance(result, PeakTable):
            self._show_table(result)
        elif isinstance(result, MissingSpaceError | AmbiguousColumnsError):
            self._error = result
            subject = "space is" if isinstance(result, MissingSpaceError) else "columns are"
            self.banner.set_message(f"{result.location}: the {subject} ambiguous. Press Choose to select.")
            self.choose_button.show()
            if opens_dialog:
                self._show_import_dialog()
        else:
            self.show_failure(result)

    def _show_table(self, table: PeakTable) -> None:
        self.result_table = table
        self.table.show_rows(_create_rows(table))
        self.table.setColumnHidden(0, not any(table.peaks.labels))
        self.view.mark_points("peaks", table.peaks.mni)
        self.count_label.setText(f"{len(table.results):,} peak{'s' * (len(table.results) != 1)}")
        self.save_button.setEnabled(True)
        lines = [*map(": ".join, table.peaks.problems), *table.peaks.notes]
        overflow_lines = [f"… and {len(lines) - MAX_BANNER_PROBLEMS:,} more."] * (
            len(lines) > MAX_BANNER_PROBLEMS
        )
        self.banner.set_message("\n".join(lines[:MAX_BANNER_PROBLEMS] + overflow_lines))
        self.banner.setToolTip(format_tooltip("\n".join(lines[:MAX_TOOLTIP_PROBLEMS])))

    def _show_word_menus(self, position: QPoint) -> None:
        if self.result_table and len(selected := self.table.selected_records) == 1:
            menu = QMenu(self)
            self.session.atlas_changed.connect(menu.close)
            for entry in self.result_table.results[selected[0]].words:
                menu.addMenu(WordMenu(self.session, self.view, entry.word, menu))
            show_popup_menu(menu, position)

    def _move_cursor_to_peak(self) -> None:
        if self.result_table and len(selected := self.table.selected_records) == 1:
            self.view.move_cursor(self.result_table.results[selected[0]].mni)


def _create_rows(table: PeakTable | None) -> Rows:
    results, labels = (table.results, table.peaks.labels) if table else ((), ())

    def format_region(index: int) -> str:
        return format_region_name(name) if (name := results[index].region) else ""

    def format_words(index: int) -> str:
        return "; ".join(filter(None, (results[index].warning, format_top_words(results[index]))))

    columns = (
        Column("Label", labels.__getitem__, 10),
        Column("MNI", lambda index: format_point(results[index].mni), 13),
        Column("Words", format_words, has_words=True),
        Column("Region", format_region, 19, is_optional=True),
        Column("Factor", lambda index: results[index].factor, 7, "d", is_optional=True),
        Column("Share", lambda index: results[index].share, 7, ".0%", is_optional=True),
    )
    return Rows(len(results), columns, is_muted=lambda index: bool(results[index].warning))
