"""The panel that lists the articles behind the cursor, the peaks, a factor or a word."""

from PyQt6.QtWidgets import QComboBox

from atlas_core.model.atlas import Atlas
from atlas_core.progress import Progress
from atlas_core.query.evidence import Contribution, Evidence, find_evidence, find_peak_evidence
from atlas_core.query.evidence_output import save_evidence
from atlas_core.query.lookup import format_point
from atlas_core.query.term_suggestions import complete_term
from voxicon.gui.panels.download_offer import DownloadOffer
from voxicon.gui.panels.queries.query_panel import TABLE_FILE_FILTERS, QueryPanel
from voxicon.gui.state.literature import create_literature_loader
from voxicon.gui.state.session import Session
from voxicon.gui.state.view_state import ViewState
from voxicon.gui.widgets.factor_chip import CHIP_SIZE, create_factor_chip
from voxicon.gui.widgets.factories import create_button, create_row_layout
from voxicon.gui.widgets.links import open_article_url
from voxicon.gui.widgets.record_table import RecordTable
from voxicon.gui.widgets.table_rows import Column, Rows
from voxicon.gui.widgets.term_edit import TermEdit
from voxicon.gui.widgets.text import ElidedLabel, create_plain_text_label

MAX_LISTED_ARTICLES = 200
CURSOR_INDEX, PEAKS_INDEX = 0, 1  # in the target list, where factor k has the index PEAKS_INDEX + k
PEAK_COLUMN, DISTANCE_COLUMN = 0, 5
FILE_FILTERS = f"{TABLE_FILE_FILTERS};;RIS references (*.ris);;BibTeX references (*.bib)"


class EvidencePanel(QueryPanel):
    def __init__(self, session: Session, view: ViewState) -> None:
        refresh_signals = session.atlas_changed, session.appearance_changed, session.corpus_changed
        super().__init__(session, view, *refresh_signals)
        self.evidence: Evidence | list[Evidence] | None = None
        self._entries: list[Contribution] = []
        self._combo_atlas: Atlas | None = None
        self._queried_peaks: object = None
        self.word = TermEdit(
            "Word", "all words", lambda text: complete_term(session.atlas, text) if session.atlas else []
        )
        self.word.setFixedWidth(150)
        self.target_combo = QComboBox()
        self.target_combo.setAccessibleName("Coordinate, peaks or factor")
        self.target_combo.setIconSize(CHIP_SIZE)
        self.target_combo.setMinimumContentsLength(22)
        self.target_combo.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.summary = ElidedLabel(secondary=True)
        self.table = RecordTable("Articles")
        self.download = DownloadOffer(session)
        self.pubmed_button = create_button("Open in PubMed", self._open_pubmed)

        inputs = create_plain_text_label("Articles behind"), self.word, self.target_combo, self.summary
        self.body.addLayout(create_row_layout(*inputs, stretch_widget=self.summary))
        self.body.addWidget(self.banner)
        self.body.addWidget(self.download.link)
        self.body.addWidget(self.table, 1)
        self.buttons.addWidget(self.pubmed_button)
        self.save_button.setText("Save…")
        self.save_button.setToolTip("As a table, or as RIS or BibTeX for a reference manager")
        self.table.setFocus()
        self.word.terms_edited.connect(self.schedule_refresh)
        self.target_combo.activated.connect(self.refresh)
        self.table.selection_changed.connect(self._mark_article)
        self.table.activated.connect(self._open_pubmed)
        view.cursor_moved.connect(lambda: self._invalidate_target(CURSOR_INDEX))
        view.layers_changed.connect(self._check_peaks)

    def query_evidence(self, factor: int | None, word: str | None) -> None:
        self._populate_target_combo()
        self.target_combo.setCurrentIndex(PEAKS_INDEX + factor if factor else CURSOR_INDEX)
        self.word.setText(word or "")
        self.refresh_and_show()

    def start_query(self) -> None:
        if self.session.atlas is None:
            return
        self._populate_target_combo()
        target, word, cursor = (
            self.target_combo.currentIndex(),
            self.word.text().strip() or None,
            self.view.cursor,
        )
        self._queried_peaks = peaks = self.view.points.get("peaks")
        self.target_combo.setItemText(CURSOR_INDEX, f"at the cursor ({format_point(cursor)})")
        if target == PEAKS_INDEX and peaks is None:
            self.banner.set_message("Paste or open a table in the Peaks tab first.")
            return
        load_index = create_literature_loader(self.session)

        def run_job(progress: Progress) -> Evidence | list[Evidence]:
            index = load_index(progress)
            if target == PEAKS_INDEX and peaks is not None:
                return find_peak_evidence(index, peaks, word=word, progress=progress)
            point, factor = (cursor, None) if target == CURSOR_INDEX else (None, target - PEAKS_INDEX)
            return find_evidence(index, point, factor=factor, word=word, articles=MAX_LISTED_ARTICLES)

        self.jobs.start(run_job, self._show_evidence)

    def clear_result(self) -> None:
        self.evidence = None
        self.summary.setText("")
        self.download.link.hide()
        self._show_rows([])
        self._mark_article()

    def save_result(self) -> None:
        self.save_as(self.evidence, save_evidence, "evidence.csv", FILE_FILTERS)

    def show_failure(self, error: Exception) -> None:
        self.banner.set_message(self.download.explain_error(error))

    def _check_peaks(self) -> None:
        if (peaks := self.view.points.get("peaks")) is not self._queried_peaks:
            self._queried_peaks = peaks
            self._invalidate_target(PEAKS_INDEX)

    def _invalidate_target(self, target: int) -> None:
        if self.target_combo.currentIndex() != target:
            return
        if self.isVisible():
            self.schedule_refresh()
        else:
            self.refresh_when_shown()

    def _populate_target_combo(self) -> None:
        """List the factors. A different fit renumbers them, so the selection resets to the cursor."""
        atlas, previous_atlas = self.session.atlas, self._combo_atlas
        if atlas is None or atlas is previous_atlas:
            return
        is_same_fit = previous_atlas is not None and previous_atlas.voxel_weights is atlas.voxel_weights
        selected = self.target_combo.currentIndex() if is_same_fit else CURSOR_INDEX
        self._combo_atlas = atlas
        self.target_combo.clear()
        self.target_combo.addItems(["", "at every peak of the Peaks tab"])
        for factor, (name, color) in enumerate(zip(atlas.factor_names, atlas.colors, strict=True), start=1):
            self.target_combo.addItem(create_factor_chip(color, factor), f"in {name}")
        self.target_combo.setCurrentIndex(selected)

    def _show_evidence(self, evidence: Evidence | list[Evidence]) -> None:
        self.evidence = evidence
        if isinstance(evidence, Evidence):
            self.summary.setText(evidence.summary)
        else:
            covered_count = sum(bool(result.articles) for result in evidence)
            self.summary.setText(f"{covered_count:,} of {len(evidence):,} peaks have articles.")
        self._show_rows([evidence] if isinstance(evidence, Evidence) else evidence)
        self.save_button.setEnabled(True)

    def _show_rows(self, results: list[Evidence]) -> None:
        self._entries = entries = [entry for result in results for entry in result.articles]
        points = [result.mni for result in results for _ in result.articles]
        columns = (
            Column("Peak", lambda index: format_point(points[index] or ()), 13),
            Column("Share", lambda index: entries[index].share, 9, ".2%"),
            Column("Article", lambda index: entries[index].article.display_name),
            Column("PMID", lambda index: entries[index].article.pmid, 11),
            Column("Nearest focus", lambda index: format_point(entries[index].nearest_focus), 16),
            Column("mm", lambda index: entries[index].distance, 6, ".0f"),
            Column("Year", lambda index: entries[index].article.year, 7, "d"),
        )
        self.table.show_rows(Rows(len(entries), columns))
        self.table.setColumnHidden(PEAK_COLUMN, not isinstance(self.evidence, list))
        self.table.setColumnHidden(DISTANCE_COLUMN, None in points)

    def _get_selected_contribution(self) -> Contribution | None:
        records = self.table.selected_records
        return self._entries[records[0]] if self._entries and records else None

    def _mark_article(self) -> None:
        selected = self._get_selected_contribution()
        self.pubmed_button.setEnabled(bool(selected and selected.url))
        self.view.mark_points("evidence", selected.foci if selected else None)

    def _open_pubmed(self) -> None:
        if selected := self._get_selected_contribution():
            open_article_url(selected.url, self.banner.set_message)
