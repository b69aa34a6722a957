"""The articles that contribute most at the cursor."""

from PyQt6.QtCore import QModelIndex, QSize, Qt
from PyQt6.QtWidgets import QListWidget, QListWidgetItem, QVBoxLayout, QWidget

from atlas_core.progress import Progress
from voxicon.gui.panels.download_offer import DownloadOffer
from voxicon.gui.state.jobs import JobRunner
from voxicon.gui.state.literature import create_literature_loader
from voxicon.gui.state.session import Session
from voxicon.gui.state.view_state import ViewState
from voxicon.gui.widgets.controls import create_link_button, create_single_shot_timer
from voxicon.gui.widgets.factories import create_row_layout
from voxicon.gui.widgets.links import open_article_url
from voxicon.gui.widgets.text import ElidedLabel, create_section_heading, format_tooltip
lazy from atlas_core.query.evidence import Contribution

ARTICLE_COUNT = 10
CURSOR_DELAY_MS = 120  # the words are painted first, and a drag starts no job until it pauses
ATLAS_DELAY_MS = 700  # the views draw a new atlas first


class TopArticles(QWidget):
    def __init__(self, session: Session, view: ViewState) -> None:
        super().__init__()
        self._session, self._view = session, view
        self.entries: tuple[Contribution, ...] = ()
        self._is_stale = False
        self.jobs = JobRunner(self)
        self._timer = create_single_shot_timer(self, CURSOR_DELAY_MS, self._start_query)
        self.titles = QListWidget()
        self.titles.setAccessibleName("Top articles")
        self.titles.setFrameShape(QListWidget.Shape.NoFrame)
        self.titles.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.message = ElidedLabel(secondary=True)
        self.download = DownloadOffer(session)
        self.evidence_button = create_link_button("Evidence", view.request_evidence)
        self.evidence_button.setToolTip("List and save all the articles behind this voxel")
        self.coactivation_button = create_link_button("Co-activation", view.request_coactivation)
        self.coactivation_button.setToolTip("Map where else the articles that report this voxel report foci")

        heading = create_section_heading("Articles")
        header = create_row_layout(
            heading, self.evidence_button, self.coactivation_button, stretch_widget=heading
        )
        header.setSpacing(12)
        self._rows = QWidget()
        rows, layout = QVBoxLayout(self._rows), QVBoxLayout(self)
        rows.addWidget(self.titles, 1)
        rows.addWidget(self.message)
        rows.addWidget(self.download.link)
        rows.addStretch()
        layout.addLayout(header)
        layout.addWidget(self._rows)
        for each in (rows, layout):
            each.setContentsMargins(0, 0, 0, 0)
            each.setSpacing(2)
        self._show_message("")

        self.titles.activated.connect(self._open_pubmed)
        self.jobs.failed.connect(self._show_failure)
        view.cursor_moved.connect(lambda: self._invalidate_result(CURSOR_DELAY_MS))
        session.appearance_changed.connect(lambda: self._invalidate_result(CURSOR_DELAY_MS))
        for signal in (session.atlas_changed, session.corpus_changed):
            signal.connect(lambda: self._invalidate_result(ATLAS_DELAY_MS))
        view.first_frame_rendered.connect(lambda: self._invalidate_result(CURSOR_DELAY_MS))
        self._invalidate_result(ATLAS_DELAY_MS)

    def set_row_count(self, row_count: int) -> None:
        self._rows.setFixedHeight(row_count * self._row_height)

    @property
    def _row_height(self) -> int:
        return self.fontMetrics().height() + 4

    def _invalidate_result(self, delay_ms: int) -> None:
        self._is_stale, self.entries = True, ()
        self.titles.clear()
        self._timer.start(delay_ms)

    def _start_query(self) -> None:
        if self._session.atlas is None or self._view.is_first_frame_pending:
            return
        if self.jobs.busy:  # cancelling would discard a partly loaded corpus
            self._timer.start(CURSOR_DELAY_MS)
            return
        self._is_stale = False
        load_index, cursor = create_literature_loader(self._session), self._view.cursor

        def run_job(progress: Progress) -> tuple[Contribution, ...]:
            index = load_index(progress)
            from atlas_core.query.evidence import find_evidence  # eager: a lazy import holds a global lock

            return find_evidence(index, cursor, articles=ARTICLE_COUNT).articles

        self.jobs.start(run_job, self._show_articles)

    def _show_articles(self, entries: tuple[Contribution, ...]) -> None:
        if self._is_stale:
            return
        self.entries = entries
        self.download.link.hide()
        self._show_message("")
        for entry in entries:
            title = " ".join(entry.article.display_name.split())[:300]
            item = QListWidgetItem(title, self.titles)
            item.setSizeHint(QSize(0, self._row_height))
            hint = "\nDouble-click to open it in PubMed." if entry.url else ""
            item.setToolTip(format_tooltip(f"{title}\nA focus {entry.distance:.0f} mm away.{hint}"))

    def _show_failure(self, error: Exception) -> None:
        if not self._is_stale:
            self._show_message(self.download.explain_error(error))

    def _show_message(self, text: str) -> None:
        self.message.setText(text)
        self.message.setVisible(bool(text))
        self.titles.setVisible(not text)

    def _open_pubmed(self, index: QModelIndex) -> None:
        open_article_url(self.entries[index.row()].url, self._session.post_status)
