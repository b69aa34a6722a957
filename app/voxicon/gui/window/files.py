"""The File menu's atlas actions, and the dispatch of opened files by type."""

from collections.abc import Sequence
from pathlib import Path

from PyQt6.QtCore import QObject
from PyQt6.QtWidgets import QWidget

from atlas_core.io.image_formats import is_map_path, remove_paired_data_files
from voxicon.gui.panels.corpus.actions import CorpusActions
from voxicon.gui.panels.layers.loading import LayerLoader, is_atlas_path
from voxicon.gui.panels.queries.actions import QueryActions
from voxicon.gui.state.session import Session
from voxicon.gui.widgets import dialogs
from voxicon.gui.widgets.controls import create_action
from voxicon.gui.window.recent import RecentMenu
from voxicon.gui.window.unsaved_changes import ATLAS_FILE_FILTER, UnsavedChangesGuard

MAX_DROPPED_LAYER_COUNT = 8


class FileActions(QObject):
    def __init__(
        self,
        session: Session,
        unsaved: UnsavedChangesGuard,
        corpus: CorpusActions,
        query_actions: QueryActions,
        layer_loader: LayerLoader,
        window: QWidget,
    ) -> None:
        super().__init__(window)
        self._session, self._unsaved, self._corpus, self._query_actions = (
            session,
            unsaved,
            corpus,
            query_actions,
        )
        self._window, self._layer_loader = window, layer_loader
        self._pending_corpus_paths: list[Path] = []
        self.add_layer = layer_loader.add_action
        self._pending_maps: list[Path] = []
        self.open_atlas = create_action(self, "&Open Atlas…", self._select_atlas_file, "Ctrl+O")
        self.save = create_action(self, "&Save Atlas", lambda: self._save_document(prompt=False), "Ctrl+S")
        self.save_as = create_action(
            self, "Save Atlas &As…", lambda: self._save_document(prompt=True), "Ctrl+Shift+S"
        )
        self.recent = RecentMenu(self.open_paths, window)
        session.opened.connect(self.recent.add_entry)
        session.opened.connect(self._show_opened_foci)
        session.atlas_changed.connect(self._handle_atlas_change)
        self._handle_atlas_change()

    def open_paths(self, paths: Sequence[Path]) -> None:
        """Open a single atlas, add maps as layers and decode them, and merge the rest into a corpus."""
        paths = remove_paired_data_files(paths)
        maps = [path for path in paths if is_map_path(path)]
        other_paths = [path for path in paths if path not in maps]
        is_atlas = len(other_paths) == 1 and is_atlas_path(other_paths[0])
        if is_atlas:
            if not self._session.confirm_open():
                return
            self._session.open_atlas(other_paths[0])
        elif other_paths:
            self._pending_corpus_paths = other_paths
            self._corpus.open_paths(other_paths)
        if len(maps) <= MAX_DROPPED_LAYER_COUNT:  # otherwise Decode shows the map of its selected row
            self._layer_loader.add_files(maps, ask_kind=len(maps) > 1)  # Decode asks about a single map
        self._pending_maps = maps
        if not is_atlas:
            self._handle_atlas_change()

    def _show_opened_foci(self, paths: list[Path]) -> None:
        if paths == self._pending_corpus_paths:
            self._pending_corpus_paths = []
            self._layer_loader.add_corpus_layer()
            corpus = self._session.corpus
            if corpus is not None and len(corpus.foci) and not corpus.has_text.any():
                self._query_actions.decode_panel.open_corpus(corpus)  # no atlas can be built without text

    def _handle_atlas_change(self) -> None:
        has_atlas = self._session.atlas is not None
        for action in (self.save, self.save_as):
            action.setEnabled(has_atlas)
        if has_atlas and self._pending_maps:
            paths, self._pending_maps = self._pending_maps, []
            self._query_actions.decode_panel.open_paths(paths)

    def _select_atlas_file(self) -> None:
        if path := dialogs.ask_open_file(
            self._window, "Open Atlas", "atlas", f"{ATLAS_FILE_FILTER};;All files (*)"
        ):
            self.open_paths([path])

    def _save_document(self, *, prompt: bool) -> None:
        assert self._session.document is not None
        self._unsaved.save_document(self._session.document, prompt=prompt)
