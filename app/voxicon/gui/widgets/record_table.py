"""A table for any number of rows: it formats only visible cells, and filters and sorts in a job."""

import re
from functools import partial

import numpy as np
from PyQt6.QtCore import (
    QAbstractTableModel,
    QEvent,
    QItemSelection,
    QItemSelectionModel,
    QModelIndex,
    QPoint,
    Qt,
    pyqtSignal,
)
from PyQt6.QtGui import (
    QContextMenuEvent,
    QGuiApplication,
    QKeyEvent,
    QKeySequence,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
)
from PyQt6.QtWidgets import QHeaderView, QLineEdit, QTableView

from atlas_core.arrays import BoolArray, IntArray
from voxicon.gui.state.jobs import JobRunner
from voxicon.gui.widgets.clipboard import copy_rows
from voxicon.gui.widgets.menus import get_context_menu_target
from voxicon.gui.widgets.table_rows import Rows
from voxicon.gui.widgets.text import SECONDARY_TEXT_ROLE, format_tooltip

Role = Qt.ItemDataRole
ALIGN_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
ALIGN_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
NO_RECORDS = np.empty(0, int)
MAX_CELL_LENGTH = 400  # characters
MIN_STRETCH_WIDTH = 20  # digits
CELL_MARGIN = 3  # pixels, left of the text
# Skips the separators, and a factor's number such as "3" or "A3".
LISTED_WORD = re.compile(r"\b(?![A-Z]\d)[^\W\d_](?:[^,;:()]*\w)?")


class RecordTable(QTableView):
    """Identifies records by their index in Rows, independent of sorting and filtering."""

    rows_updated = pyqtSignal()
    selection_changed = pyqtSignal()
    menu_requested = pyqtSignal(QPoint)  # for the selection, at a position on the screen
    word_clicked = pyqtSignal(str)  # in a column with `has_words`

    def __init__(self, name: str, empty_text: str = "") -> None:
        super().__init__()
        self.empty_text = empty_text
        self.jobs = JobRunner(self)
        self._row_mask: BoolArray | None = None
        self._search = ""
        self._search_box: QLineEdit | None = None
        self._restoring = False
        self._model = _RecordModel(self)
        self.setModel(self._model)
        self.setAccessibleName(name)
        self.setSelectionBehavior(self.SelectionBehavior.SelectRows)
        self.setSelectionMode(self.SelectionMode.SingleSelection)
        self.setTabKeyNavigation(False)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setAlternatingRowColors(True)

        vertical_header, header, scroll_bar = (
            self.verticalHeader(),
            self.horizontalHeader(),
            self.verticalScrollBar(),
        )
        assert vertical_header is not None and header is not None and scroll_bar is not None
        vertical_header.hide()
        vertical_header.setDefaultSectionSize(self.fontMetrics().height() + 6)
        self._header, self._scroll_bar = header, scroll_bar
        # With the table's selection model, the header iterates over every selected row at each repaint.
        header.setSelectionModel(QItemSelectionModel(self._model, self))
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        header.setSortIndicatorShown(True)
        header.setSortIndicatorClearable(True)
        header.sortIndicatorChanged.connect(lambda: self._update_row_order())

    @property
    def records(self) -> IntArray:
        """The indices of the displayed records, from top to bottom."""
        return self._model.records

    @property
    def selection(self) -> IntArray:
        selection = self.selectionModel()
        assert selection is not None
        ranges, is_selected = selection.selection(), np.zeros(len(self.records), bool)
        for index in range(len(ranges)):
            is_selected[ranges[index].top() : ranges[index].bottom() + 1] = True
        return self.records[is_selected]

    @property
    def selected_records(self) -> list[int]:
        records: list[int] = self.selection.tolist()
        return records

    def show_rows(
        self,
        rows: Rows,
        row_mask: BoolArray | None = None,
        *,
        same_records: bool = False,
        keep_scroll_position: bool = False,
    ) -> None:
        """With `same_records`, only cells have changed, so the selection and the scroll position stay."""
        self._row_mask, scroll_position = (
            row_mask,
            self._scroll_bar.value() if same_records or keep_scroll_position else None,
        )
        if same_records:
            self._model.refresh_rows(rows)
        else:
            previous_titles = [column.title for column in self._model.rows.columns]
            self.clearSelection()
            self._model.reset_rows(rows, NO_RECORDS)
            if previous_titles != [column.title for column in rows.columns]:
                self._size_columns()
        self._update_row_order(scroll_position)

    def set_row_mask(self, row_mask: BoolArray | None) -> None:
        self._row_mask = row_mask
        self._update_row_order()

    def set_search_text(self, text: str) -> None:
        self._search = text
        self._update_row_order()

    def attach_search_box(self, box: QLineEdit) -> None:
        self._search_box = box
        box.textChanged.connect(self.set_search_text)

    def select_record(self, record: int) -> None:
        for row in np.flatnonzero(self.records == record).tolist():
            self.setCurrentIndex(self._model.index(row, 0))

    def contextMenuEvent(self, event: QContextMenuEvent | None) -> None:
        assert event is not None
        index, position = get_context_menu_target(self, event)
        if index.isValid() and self.selected_records:
            self.menu_requested.emit(position)

    def mouseReleaseEvent(self, event: QMouseEvent | None) -> None:
        assert event is not None
        super().mouseReleaseEvent(event)
        is_plain_click = event.button() == Qt.MouseButton.LeftButton and not event.modifiers()
        if is_plain_click and len(self.selection) == 1 and (word := self._find_word(event.pos())):
            self.word_clicked.emit(word)

    def selectionChanged(self, selected: QItemSelection, deselected: QItemSelection) -> None:
        super().selectionChanged(selected, deselected)
        if not self._restoring:
            self.selection_changed.emit()

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        if event is not None and event.matches(QKeySequence.StandardKey.Copy):
            columns = self._model.rows.columns
            copy_rows([column.get_cell(record) for column in columns] for record in self.selected_records)
        else:
            super().keyPressEvent(event)

    def keyboardSearch(self, search: str | None) -> None:
        # Qt's keyboard search reads every cell, so typed text is redirected to the search box.
        if self._search_box is not None and search and search.isalnum():
            self._search_box.setFocus()
            self._search_box.insert(search)

    def paintEvent(self, event: QPaintEvent | None) -> None:
        # Painting from Python holds the GIL. Otherwise each call to the model would wait for a running job.
        super().paintEvent(event)
        if not len(self.records) and not self.jobs.busy and (viewport := self.viewport()):
            painter = QPainter(viewport)
            painter.setPen(self.palette().color(SECONDARY_TEXT_ROLE))
            text = "Nothing matches the search." if self._search.strip() else self.empty_text
            area = viewport.rect().adjusted(16, 0, -16, 0)
            painter.drawText(area, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, text)

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        self._fit_optional_columns()

    def event(self, event: QEvent | None) -> bool:
        return super().event(event)  # holds the GIL for key and layout events, as in paintEvent

    def _find_word(self, position: QPoint) -> str | None:
        index = self.indexAt(position)
        if not index.isValid() or not self._model.rows.columns[index.column()].has_words:
            return None
        text, measure_width = index.data(), self.fontMetrics().horizontalAdvance
        x = position.x() - self.visualRect(index).left() - CELL_MARGIN
        for match in LISTED_WORD.finditer(text):
            if measure_width(text[: match.start()]) <= x <= measure_width(text[: match.end()]):
                return match[0]
        return None

    def _size_columns(self) -> None:
        for index, column in enumerate(self._model.rows.columns):
            if column.width:
                self._header.setSectionResizeMode(index, QHeaderView.ResizeMode.Interactive)
                self.setColumnWidth(index, column.width * self.fontMetrics().horizontalAdvance("0"))
            else:
                self._header.setSectionResizeMode(index, QHeaderView.ResizeMode.Stretch)

    def _fit_optional_columns(self) -> None:
        """Show the optional columns from the left, as far as they leave MIN_STRETCH_WIDTH free."""
        columns = list(enumerate(self._model.rows.columns))
        free_width = self.maximumViewportSize().width() / self.fontMetrics().horizontalAdvance("0") - sum(
            column.width
            for index, column in columns
            if not (column.is_optional or self.isColumnHidden(index))
        )
        for index, column in columns:
            if column.is_optional:
                free_width -= column.width
                self.setColumnHidden(index, free_width < MIN_STRETCH_WIDTH)

    def _update_row_order(self, scroll_position: int | None = None) -> None:
        rows, column = self._model.rows, self._header.sortIndicatorSection()
        descending = self._header.sortIndicatorOrder() == Qt.SortOrder.DescendingOrder
        column = column if column < len(rows.columns) else -1
        job = partial(rows.filter_and_sort, self._row_mask, self._search, column, descending)
        self.jobs.start(job, partial(self._apply_row_order, scroll_position))

    def _apply_row_order(self, scroll_position: int | None, records: IntArray) -> None:
        previous_selection = self.selection
        if not len(records) or not np.array_equal(records, self.records):
            self._restoring = True
            self._model.reset_rows(self._model.rows, records)
            self.updateGeometries()
            self._scroll_bar.setValue(0)
            if len(previous_selection) == 1:
                self.select_record(int(previous_selection[0]))
            if scroll_position is not None:
                self._scroll_bar.setValue(scroll_position)
            self._restoring = False
        if not np.array_equal(self.selection, previous_selection):
            self.selection_changed.emit()
        self._fit_optional_columns()
        self.rows_updated.emit()


class _RecordModel(QAbstractTableModel):
    def __init__(self, table: QTableView) -> None:
        super().__init__(table)
        self.rows, self.records = Rows(0, ()), NO_RECORDS

    def reset_rows(self, rows: Rows, records: IntArray) -> None:
        self.beginResetModel()
        self.rows, self.records = rows, records
        self.endResetModel()

    def refresh_rows(self, rows: Rows) -> None:
        self.rows = rows
        if len(self.records):
            self.dataChanged.emit(self.index(0, 0), self.index(len(self.records) - 1, len(rows.columns) - 1))

    def rowCount(self, parent: QModelIndex | None = None) -> int:
        return 0 if parent is not None and parent.isValid() else len(self.records)

    def columnCount(self, parent: QModelIndex | None = None) -> int:
        return len(self.rows.columns)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> object:
        if orientation == Qt.Orientation.Vertical:
            return None
        if role == Role.TextAlignmentRole:
            return self._get_alignment(section)
        return self.rows.columns[section].title if role == Role.DisplayRole else None

    def data(self, index: QModelIndex, role: int = Role.DisplayRole) -> object:
        if role == Role.DisplayRole:
            return " ".join(self._format_cell(index).split())
        if role == Role.TextAlignmentRole:
            return self._get_alignment(index.column())
        if role == Role.ForegroundRole and self.rows.is_muted(int(self.records[index.row()])):
            return QGuiApplication.palette().color(SECONDARY_TEXT_ROLE)
        return format_tooltip(self._format_cell(index)) if role == Role.ToolTipRole else None

    def _format_cell(self, index: QModelIndex) -> str:
        return self.rows.columns[index.column()].format_cell(int(self.records[index.row()]))[:MAX_CELL_LENGTH]

    def _get_alignment(self, column: int) -> Qt.AlignmentFlag:
        return ALIGN_LEFT if self.rows.columns[column].number_format is None else ALIGN_RIGHT
