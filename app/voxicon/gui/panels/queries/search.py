"""The panel that shows the map of a text, or the contrast of two."""

import textwrap

from PyQt6.QtWidgets import QVBoxLayout

from atlas_core.progress import Progress
from atlas_core.query.search import Prediction, predict_map
from atlas_core.query.term_suggestions import complete_term
from voxicon.gui.panels.queries.map_panel import MapPanel
from voxicon.gui.panels.word_menu import attach_word_menu
from voxicon.gui.state.session import Session
from voxicon.gui.state.view_state import ViewState
from voxicon.gui.widgets.factories import create_row_layout
from voxicon.gui.widgets.term_edit import TermEdit
from voxicon.gui.widgets.text import ElidedLabel, create_plain_text_label, format_tooltip
from voxicon.gui.widgets.word_bars import Bar, WordBars
from voxicon.rendering.layers.grid_maps import create_grid_map_layer
from voxicon.rendering.layers.values import MapLayer

MAX_LISTED_WORDS = 300


class SearchPanel(MapPanel):
    export_name = "search.nii.gz"

    def __init__(self, session: Session, view: ViewState) -> None:
        super().__init__(session, view, session.atlas_changed)
        self._has_term_model = False
        self.text = TermEdit("Words to search for", "Words, or a pasted abstract", self._list_completions)
        self.versus = TermEdit("Words to contrast with", "optional", self._list_completions)
        self.statistic.addItem("Prediction", ("prediction", None))
        self.statistic.setToolTip(
            format_tooltip(
                "z tests each voxel. Prediction is the best estimate for a whole abstract, with no test."
            )
        )
        self.used = WordBars()
        self.used.setAccessibleName("Words used")
        attach_word_menu(session, view, self.used)
        self.ignored_word_labels = {
            heading: ElidedLabel(secondary=True)
            for heading in ("Versus", "Negated", "Unknown", "Did you mean", "Stop words")
        }

        inputs = create_row_layout(self.text, create_plain_text_label("versus"), self.versus, self.statistic)
        inputs.setStretchFactor(self.text, 2)
        inputs.setStretchFactor(self.versus, 1)
        words = QVBoxLayout()
        words.setSpacing(0)
        words.addWidget(self.used, 1)
        for label in self.ignored_word_labels.values():
            words.addWidget(label)
        results = create_row_layout()
        results.addLayout(words, 2)
        results.addWidget(self.table, 3)
        self.body.addLayout(inputs)
        self.body.addWidget(self.banner)
        self.body.addLayout(results, 1)
        self.buttons.addWidget(self.summary)
        self.setFocusProxy(self.text)
        self.text.setFocus()
        for edit in (self.text, self.versus):
            edit.textChanged.connect(self.schedule_refresh)
            edit.returnPressed.connect(self.refresh)
        session.appearance_changed.connect(self._refresh_for_term_model)

    def search_text(self, text: str) -> None:
        self.text.setText(text)
        self.versus.clear()
        self.refresh_and_show()

    def start_query(self) -> None:
        atlas, text = self.session.atlas, self.text.text()
        self._has_term_model = has_model = atlas is not None and atlas.term_model is not None
        item_index = self.statistic.currentIndex() if has_model else self.statistic.count() - 1
        statistic, fdr = self.statistic.itemData(item_index)
        self.statistic.setVisible(has_model)
        self.versus.setEnabled(statistic == "z")
        versus = self.versus.text() if statistic == "z" and self.versus.text().strip() else None
        if atlas is None or not text.strip():
            return

        def run_job(progress: Progress) -> tuple[Prediction, MapLayer]:
            prediction = predict_map(atlas, text, statistic=statistic, fdr=fdr, versus=versus)
            texts = filter(None, (prediction.used, prediction.versus))
            name = " versus ".join(
                textwrap.shorten(", ".join(words), 30, placeholder=" …") for words in texts
            )
            return prediction, create_grid_map_layer("search", name, prediction)

        self.jobs.start(run_job, lambda result: self._show_prediction(*result))

    def clear_result(self) -> None:
        super().clear_result()
        self.used.set_bars([])
        for label in self.ignored_word_labels.values():
            label.hide()

    def _list_completions(self, prefix: str) -> list[str]:
        return complete_term(self.session.atlas, prefix) if self.session.atlas else []

    def _refresh_for_term_model(self) -> None:
        atlas = self.session.atlas
        if atlas is not None and atlas.term_model is not None and not self._has_term_model:
            self.refresh()

    def _show_prediction(self, prediction: Prediction, layer: MapLayer) -> None:
        lists = prediction.group_words_by_status()
        ranked = sorted(zip(prediction.used, prediction.shares, strict=True), key=lambda pair: -pair[1])
        self.used.set_bars(Bar(word, max(share, 0), f"{share:z.0%} of the map") for word, share in ranked)
        for heading, label in self.ignored_word_labels.items():
            label.setText(f"{heading}: {', '.join(lists.get(heading, ())[:MAX_LISTED_WORDS])}")
            label.setVisible(heading in lists)
        if peaks := self.show_map(prediction, layer):
            self.view.move_cursor(peaks[0].mni)
