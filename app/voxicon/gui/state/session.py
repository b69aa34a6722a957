"""The state that the panels share. This module adds opening and saving to the runs and their inputs."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from PyQt6.QtCore import QObject, pyqtSignal

from atlas_core.errors import VoxiconError
from atlas_core.io.atomic import FileSignature, get_file_signature
from atlas_core.model.atlas import Atlas
from atlas_core.progress import Progress
from atlas_core.storage.atlas_file import load_atlas, save_atlas
from atlas_core.storage.contents import describe_saved_corpus
from voxicon.gui.state.documents import Document, warm_atlas_caches
from voxicon.gui.state.run_state import RunState
from voxicon.gui.state.statistics import list_missing_steps, merge_statistics


class Session(RunState):
    opened = pyqtSignal(list)  # the paths of an atlas or a corpus, for the recent files
    download_requested = pyqtSignal(str)  # "neuroquery" or "neurosynth"
    choose_k_requested = pyqtSignal()

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        # Called before an unsaved corpus is replaced. The window sets it to a confirmation dialog.
        self.confirm_discard_corpus: Callable[[], bool] = lambda: True
        self.confirm_open: Callable[[], bool] = lambda: True  # opening anything cancels a running build

    def record_opened(self, paths: Sequence[Path]) -> None:
        self.opened.emit(list(paths))

    def request_download(self, corpus_name: str) -> None:
        self.download_requested.emit(corpus_name)

    def request_choose_k(self) -> None:
        self.choose_k_requested.emit()

    def open_atlas(self, path: Path, *, on_recovered: Callable[[], object] | None = None) -> None:
        """Load the atlas at `path` with its corpus and settings.

        With `on_recovered`, called on success, `path` is a recovery file and the atlas stays unsaved.
        """

        signature = get_file_signature(path)  # before reading, so that a change during the read is detected

        def run_job(progress: Progress) -> Atlas:
            progress("Opening the atlas", 0.2)
            return warm_atlas_caches(load_atlas(path, fit_missing=False))

        def handle_result(atlas: Atlas) -> None:
            existing = self.runs.find_document(path)
            if existing and existing.unsaved:
                on_disk = existing.saved
                if not self.confirm_discard_atlas(existing) or (
                    existing.saved is not on_disk and existing is self.runs.find_document(path)
                ):
                    return  # cancelled, or saved over `path`, which makes the loaded atlas stale
            if atlas.corpus is not None:
                if self.corpus_unsaved and not self.confirm_discard_corpus():
                    return
                self.set_corpus(atlas.corpus)
                self.apply_settings(atlas.settings)
            if existing := self.runs.find_document(path):
                self.runs.documents.remove(existing)
            document = Document(atlas) if on_recovered else Document(atlas, path, atlas, signature)
            document.pending_steps, document.is_opened = list_missing_steps(atlas), True
            self.add_run(document)
            if on_recovered:
                on_recovered()
            else:
                self.opened.emit([path])

        self.start_load(run_job, handle_result)

    def save_atlas(self, document: Document, path: Path) -> None:
        """Complete the statistics of `document` and write it. The caller has confirmed overwriting `path`."""
        snapshot, steps = document.atlas, document.pending_steps

        def run_job(progress: Progress) -> tuple[Atlas, FileSignature | None]:
            atlas = snapshot
            for step in steps:
                with suppress(VoxiconError):  # the factors are saved even if their statistics fail
                    atlas = warm_atlas_caches(step(atlas, progress, self.cache))
            save_atlas(atlas, path, overwrite=True)
            return atlas, get_file_signature(path)

        def handle_result(result: tuple[Atlas, FileSignature | None]) -> None:
            atlas, signature = result
            document.path, document.saved, document.signature = path, atlas, signature
            if steps:
                document.atlas, document.pending_steps = merge_statistics(document.atlas, atlas), ()
                self._resume_statistics()
                self._handle_statistics(document)
            self.mark_corpus_saved(atlas.corpus)
            self.opened.emit([path])
            self.status_message_posted.emit(f"Saved {path.name}. {describe_saved_corpus(atlas)}".strip())

        self.saving.start(run_job, handle_result)
