"""Saves atlases, and asks for confirmation before unsaved changes are discarded."""

import re

from PyQt6.QtCore import QEventLoop, QObject
from PyQt6.QtGui import QAction
from PyQt6.QtWidgets import QWidget

from atlas_core.errors import VoxiconError
from atlas_core.io.atlas_archive import SUFFIX
from atlas_core.model.settings import BuildSettings
from voxicon.gui.panels.corpus.formatting import format_subfield_summary
from voxicon.gui.state.documents import Document
from voxicon.gui.state.saved_settings import SavedSettings, read_settings, record_change
from voxicon.gui.state.session import Session
from voxicon.gui.widgets import dialogs

ATLAS_FILE_FILTER = f"Voxicon atlases (*{SUFFIX})"
SAVE, DISCARD, SAVE_AS, REPLACE = "Save", "Discard", "Save As…", "Replace"


class UnsavedChangesGuard(QObject):
    def __init__(self, session: Session, save_corpus: QAction, window: QWidget) -> None:
        super().__init__(window)
        self._session, self._save_corpus, self._window = session, save_corpus, window
        self._persisted_stop_words = dict(
            session.stop_word_store.entries
        )  # as last written to the settings file
        session.confirm_discard_atlas, session.confirm_discard_corpus = (
            self._confirm_discard_atlas,
            self._confirm_discard_corpus,
        )
        session.confirm_open = lambda: self._confirm_cancel_build("Opening another atlas or corpus", "Open")
        session.settings_edited.connect(self._persist_change)
        session.saved_changed.connect(self._persist_stop_words)

    def restore_settings(self) -> None:
        try:
            settings, stop_words = read_settings()
        except VoxiconError as error:
            dialogs.show_error(self._window, f"{error} Until then, settings and stop words are not saved.")
        else:
            self._persisted_stop_words = dict(stop_words)
            self._session.stop_word_store.entries = dict(stop_words)
            self._session.apply_settings(settings)
            self._session.restore_user_stop_words()

    def save_document(self, document: Document, *, prompt: bool = False) -> None:
        self._wait_for_save()
        path = document.path
        if path is not None and not prompt and document.has_changed_on_disk:
            question = (
                f"{path.name} has changed on disk since it was opened. Saving would discard that version."
            )
            answer = dialogs.ask_choice(self._window, question, [SAVE_AS, REPLACE])
            if answer is None:
                return
            prompt = answer == SAVE_AS
        if prompt or path is None:
            atlas = document.atlas
            words = re.findall(
                r"[\w-]+", f"{atlas.provenance.corpus_name} {format_subfield_summary(atlas.settings)}"
            )
            suggested = str(path or f"{' '.join(words)[:60]} K{atlas.factors}{SUFFIX}")
            path = dialogs.ask_save_file(self._window, "Save Atlas", "atlas", suggested, ATLAS_FILE_FILTER)
        if path is not None:
            self._session.save_atlas(document, path)

    def _confirm_cancel_build(self, action_text: str, button_text: str) -> bool:
        """Return True if no atlas is being fitted, or if the user accepts that the action cancels it."""
        return not self._session.is_building or dialogs.ask_confirmation(
            self._window, f"An atlas is still being fitted. {action_text} cancels the run.", button_text
        )

    def confirm_quit(self) -> bool:
        session = self._session
        if not self._confirm_cancel_build("Quitting", "Quit"):
            return False
        confirmed: list[Document] = []
        # A build may finish while a dialog is open, so the documents are re-read in each iteration.
        while document := next(
            (candidate for candidate in session.list_unsaved_documents() if candidate not in confirmed), None
        ):
            if not self._confirm_discard_atlas(document):
                return False
            confirmed.append(document)
        if session.corpus_unsaved and not self._confirm_discard_corpus():
            return False
        return (
            session.stop_word_store.entries == self._persisted_stop_words
            or self._confirm_discard_stop_words()
        )

    def _confirm_discard_atlas(self, document: Document) -> bool:
        self._wait_for_save()
        if not document.unsaved:
            return True
        atlas = f"atlas of {document.atlas.provenance.corpus_name}"
        if len(self._session.runs.documents) > 1 and document.number:
            atlas += f" ({document.title})"
        subject = f"Your changes to the {atlas} are" if document.saved else f"Your new {atlas} is"
        answer = dialogs.ask_choice(self._window, f"{subject} not saved, and would be lost.", [SAVE, DISCARD])
        if answer == SAVE:
            self.save_document(document)
            self._wait_for_save()
        return answer == DISCARD or not document.unsaved

    def _confirm_discard_corpus(self) -> bool:
        question = "The corpus has text or corrections that are not saved. Save it first?"
        answer = dialogs.ask_choice(self._window, question, [SAVE, DISCARD])
        if answer == SAVE:
            self._save_corpus.trigger()
            self._wait_for_save()
        return answer == DISCARD or not self._session.corpus_unsaved

    def _confirm_discard_stop_words(self) -> bool:
        question = (
            "Your stop-word edits could not be stored with the settings. To keep them, cancel, and export "
            "them from the stop-word editor."
        )
        return dialogs.ask_confirmation(self._window, question, "Quit and Lose Them")

    def _wait_for_save(self) -> None:
        saving = self._session.saving
        if saving.busy:
            loop = QEventLoop()
            saving.busy_changed.connect(loop.quit)
            loop.exec(QEventLoop.ProcessEventsFlag.ExcludeUserInputEvents)

    def _persist_stop_words(self) -> None:
        """Persist edits that moved to another key, as when an edited corpus is saved."""
        if self._session.stop_word_store.entries != self._persisted_stop_words:
            self._persist_change(self._session.settings, self._session.settings)

    def _persist_change(self, before: BuildSettings, after: BuildSettings) -> None:
        # Diffing against the last persisted lists also retries a previous failed write.
        stop_words = dict(self._session.stop_word_store.entries)
        try:
            record_change(SavedSettings(before, self._persisted_stop_words), SavedSettings(after, stop_words))
        except VoxiconError as error:
            self._session.post_status(f"This change lasts only until Voxicon closes. {error}")
        else:
            self._persisted_stop_words = stop_words
