"""The open atlases: building them, computing their statistics, and selecting the active one."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from PyQt6.QtCore import QObject, pyqtSignal

from atlas_core.model.atlas import Atlas
from atlas_core.model.build import build_atlas
from atlas_core.model.inputs import BuildCache
from atlas_core.model.palette import transfer_colors
from atlas_core.progress import Progress
from atlas_core.storage.atlas_file import builtin_path, load_atlas
from voxicon.gui.state.build_inputs import BuildInputs
from voxicon.gui.state.documents import Document, RunList, Slot, warm_atlas_caches
from voxicon.gui.state.jobs import JobRunner
from voxicon.gui.state.statistics import StatisticsRunner, list_missing_steps


class RunState(BuildInputs):
    atlas_changed = pyqtSignal()  # the active atlas has different factors
    appearance_changed = pyqtSignal()  # same factors; their names, colours or statistics changed
    run_started = pyqtSignal()
    fit_error_reported = pyqtSignal(int, int, float)  # restart, step, relative error
    status_message_posted = pyqtSignal(str)  # text for the status bar

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.documents: dict[Slot, Document] = {}
        self.active_slot: Slot = "own"
        self.runs = RunList()  # the slot "own" holds one of these
        self.cache = BuildCache()
        self.jobs = JobRunner(self)  # loads, downloads and builds, one at a time
        self.is_building = self._is_loading = False
        self.saving = JobRunner(self)
        self.switching = JobRunner(self)
        self._statistics = StatisticsRunner(self, lambda: self.cache)
        self.statistics_jobs = self._statistics.jobs
        self._statistics_callbacks: list[Callable[[], object]] = []
        self._statistics.step_finished.connect(self._handle_statistics)
        self._statistics.failed.connect(self.post_status)
        self.jobs.busy_changed.connect(self._handle_busy_change)
        self.saving.busy_changed.connect(self._resume_statistics)
        # Called before an unsaved atlas is discarded. The window sets it to a confirmation dialog.
        self.confirm_discard_atlas: Callable[[Document], bool] = lambda document: True

    @property
    def document(self) -> Document | None:
        return self.documents.get(self.active_slot)

    @property
    def atlas(self) -> Atlas | None:
        return self.document.atlas if self.document else None

    def post_status(self, text: str) -> None:
        self.status_message_posted.emit(text)

    def add_run(self, document: Document) -> None:
        self.runs.add_document(document)
        self._set_document("own", document)

    def show_run(self, document: Document) -> None:
        if document is not self.document:
            self._set_document("own", document)

    def remove_run(self, document: Document) -> None:
        if document in self.list_unsaved_documents() and not self.confirm_discard_atlas(document):
            return
        remaining = self.runs.documents = [run for run in self.runs.documents if run is not document]
        if document is self.documents.get("own"):
            del self.documents["own"]
            if remaining:
                self.documents["own"] = remaining[-1]
            if self.active_slot == "own":
                self._set_document("own", self.documents.get("own"))
            if self.atlas is None:
                self.show_atlas("overview")
        self._resume_statistics()
        self.saved_changed.emit()

    def list_unsaved_documents(self) -> list[Document]:
        """Return the documents with work that quitting would lose, the user's current one first."""
        earlier_runs = (run for run in reversed(self.runs.documents) if not self.runs.is_superseded(run))
        documents = dict.fromkeys([self.documents.get("own"), *earlier_runs, *self.documents.values()])
        return [document for document in documents if document and document.unsaved]

    def call_after_statistics(self, callback: Callable[[], object]) -> None:
        """Call `callback` once the active atlas has its statistics, unless another is shown first."""
        if self.document and self.document.pending_steps:
            if callback not in self._statistics_callbacks:
                self._statistics_callbacks.append(callback)
            self.post_status("This continues when the atlas's statistics are complete.")
        else:
            callback()

    def show_atlas(self, slot: Slot) -> None:
        self.switching.cancel()
        if slot in self.documents:
            if slot != self.active_slot:
                self._set_document(slot, self.documents[slot])
        elif slot != "own":
            self.switching.start(
                lambda _: warm_atlas_caches(load_atlas(builtin_path(slot))),
                lambda atlas: self._set_document(slot, Document(atlas, saved=atlas)),
            )

    def rename_factor(self, factor: int, name: str) -> None:
        """Set the custom name of `factor`; an empty `name` restores the automatic one."""
        assert self.atlas is not None
        names = {**self.atlas.custom_names, factor: name.strip()}
        names = {number: text for number, text in names.items() if text}
        if names != self.atlas.custom_names:
            self._update_appearance(custom_names=names)

    def recolor_factor(self, factor: int, color: str) -> None:
        assert self.atlas is not None
        colors = self.atlas.colors
        self._update_appearance(colors=(*colors[: factor - 1], color, *colors[factor:]))

    def start_build(self) -> None:
        """Fit the factors and show them. The statistics follow in `statistics_jobs`."""
        corpus, settings, user_document = self.corpus, self.settings, self.documents.get("own")
        assert corpus is not None
        previous_atlas = user_document.atlas if user_document else None

        def report_fit_error(restart: int, step: int, error: float) -> None:
            self.jobs.post_callback(partial(self.fit_error_reported.emit, restart, step, error))

        def run_job(progress: Progress) -> Atlas:
            atlas = build_atlas(
                corpus, settings, progress, cache=self.cache, watch=report_fit_error, term_model=False
            )
            return warm_atlas_caches(transfer_colors(atlas, previous_atlas) if previous_atlas else atlas)

        def handle_result(atlas: Atlas) -> None:
            if user_document and user_document.atlas is not previous_atlas:  # edited during the run
                atlas = transfer_colors(atlas, user_document.atlas)
            self.add_run(Document(atlas, pending_steps=list_missing_steps(atlas)))
            self.post_status(f"Fitted {atlas.factors} factors to {atlas.provenance.articles:,} articles.")

        self.is_building = True
        self.jobs.start(run_job, handle_result)
        self._resume_statistics()
        self.run_started.emit()

    def start_load[Result](
        self, work: Callable[[Progress], Result], on_done: Callable[[Result], object]
    ) -> None:
        """Read files in `jobs`, in place of any build. The statistics pause meanwhile."""
        self.is_building, self._is_loading = False, True
        self.jobs.start(work, on_done)
        self._resume_statistics()

    def _handle_busy_change(self, is_busy: bool) -> None:
        if not is_busy:
            self.is_building = self._is_loading = False
            self._resume_statistics()

    def _resume_statistics(self) -> None:
        """A build or a load needs the processor, and a save computes the statistics, so each pauses them."""
        is_paused = self.is_building or self._is_loading or self.saving.busy
        self._statistics.select_document(None if is_paused else self.documents.get("own"))

    def _handle_statistics(self, document: Document) -> None:
        if document is self.document:
            self.appearance_changed.emit()
        self.saved_changed.emit()
        while self._statistics_callbacks and self.document and not self.document.pending_steps:
            self._statistics_callbacks.pop(0)()

    def _select_stop_words(self, *, inherit: bool = False) -> None:
        """Without a loaded corpus, activate the edits for the corpus of the active atlas."""
        if self.corpus is None and self.atlas is not None:
            provenance = self.atlas.provenance
            self._activate_stop_words(provenance.corpus_fingerprint, provenance.corpus_name, inherit=inherit)
        else:
            super()._select_stop_words(inherit=inherit)

    def _set_document(self, slot: Slot, document: Document | None) -> None:
        self.switching.cancel()
        self._statistics_callbacks.clear()
        self.active_slot = slot
        if document is not None:
            self.documents[slot] = document
        self._resume_statistics()
        if self.corpus is None:
            self._select_stop_words()
        self.atlas_changed.emit()
        self.saved_changed.emit()

    def _update_appearance(self, **changes: Any) -> None:
        document = self.documents[self.active_slot]
        document.atlas = replace(document.atlas, **changes)
        self.appearance_changed.emit()
        self.saved_changed.emit()
