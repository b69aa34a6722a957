"""The inputs of the next build: the corpus, the settings and the stop words."""

from dataclasses import fields, replace
from typing import Any

from PyQt6.QtCore import QObject, pyqtSignal

from atlas_core.corpus.corpus import Corpus
from atlas_core.corpus.stop_words import StopWords, default_stop_words
from atlas_core.model.atlas import Atlas
from atlas_core.model.settings import BuildSettings
from voxicon.gui.state.stop_word_edits import StopWordEdits, StopWordStore


class BuildInputs(QObject):
    """Holds frozen values, so a worker's snapshot is a reference. Only its methods emit its signals."""

    corpus_changed = pyqtSignal()
    settings_changed = pyqtSignal()
    settings_edited = pyqtSignal(object, object)  # the settings before and after a user edit
    saved_changed = pyqtSignal()  # the unsaved state, a document path or the list of runs changed

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.corpus: Corpus | None = None
        self.corpus_unsaved = False
        self.settings = BuildSettings()
        self.stop_word_store = StopWordStore()

    @property
    def user_stop_words(self) -> StopWords:
        """The user's lists for the current corpus, retained while an opened atlas's own lists are active."""
        return self.stop_word_store.lists

    def set_corpus(self, corpus: Corpus | None, *, edited: bool = False, extended: bool = False) -> None:
        """Stop-word edits carry over only if `corpus` is the loaded one, `edited` or `extended` by files."""
        is_same_corpus = self.corpus is not None and (edited or extended)
        self.corpus, self.corpus_unsaved = corpus, edited
        if extended or not is_same_corpus:  # an edit keeps its key, because a new fingerprint is slow
            self._select_stop_words(inherit=is_same_corpus)
        self.corpus_changed.emit()
        self.saved_changed.emit()

    def mark_corpus_saved(self, corpus: Corpus | None) -> None:
        if corpus is not None and corpus is self.corpus:
            self.corpus_unsaved = False
            self._select_stop_words(inherit=True)
        self.saved_changed.emit()

    def update_settings(self, **changes: Any) -> None:
        before, after = self.settings, replace(self.settings, **changes)
        if after != before:
            edits = StopWordEdits.from_difference(before.stop_words, after.stop_words)
            self.stop_word_store.apply_edits(edits)
            self.apply_settings(after)
            self.settings_edited.emit(before, after)

    def apply_settings(self, settings: BuildSettings) -> None:
        """Activate `settings` without persisting them for the next launch."""
        self.settings = settings
        self.settings_changed.emit()

    def restore_user_stop_words(self) -> None:
        self.apply_settings(replace(self.settings, stop_words=self.user_stop_words))

    def copy_stop_word_edits(self, key: str) -> None:
        """Apply the edits stored under `key` to the current corpus too."""
        edits = StopWordEdits.from_difference(default_stop_words(), self.stop_word_store.entries[key].lists)
        self.update_settings(stop_words=edits.apply_to(self.settings.stop_words))

    def archive_unassigned_stop_words(self) -> None:
        self.stop_word_store.archive_unassigned()
        self.saved_changed.emit()

    def add_stop_word(self, word: str) -> None:
        self.update_settings(stop_words=self.settings.stop_words.adding([word]))

    def matches_corpus(self, atlas: Atlas) -> bool:
        """Return whether `atlas` was fitted on the loaded corpus."""
        return self.corpus is not None and atlas.is_fitted_on(self.corpus)

    def list_changes_since(self, atlas: Atlas) -> list[str]:
        """Return the inputs that differ from those of `atlas`: "corpus" and BuildSettings field names."""
        atlas_settings = atlas.settings
        if self.settings.factors == atlas.factors:
            atlas_settings = replace(atlas_settings, factors=atlas.factors)  # the resolved automatic K
        names = (field.name for field in fields(atlas_settings))
        changed = [name for name in names if getattr(atlas_settings, name) != getattr(self.settings, name)]
        return changed if self.matches_corpus(atlas) else ["corpus", *changed]

    def _select_stop_words(self, *, inherit: bool = False) -> None:
        if self.corpus is not None:
            self._activate_stop_words(self.corpus.fingerprint, self.corpus.name, inherit=inherit)

    def _activate_stop_words(self, key: str, name: str, *, inherit: bool = False) -> None:
        if key != self.stop_word_store.key:
            self.stop_word_store.select_corpus(key, name, inherit=inherit)
            if not inherit and self.settings.stop_words != self.user_stop_words:
                self.restore_user_stop_words()
