"""Reads files as layers: images, atlases and foci."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from PyQt6.QtCore import QObject, pyqtSignal
from PyQt6.QtWidgets import QWidget

from atlas_core.arrays import FloatArray
from atlas_core.errors import VoxiconError
from atlas_core.io.atlas_archive import SUFFIX, is_atlas_file
from atlas_core.io.image_formats import IMAGE_PATTERNS, is_map_path
from atlas_core.progress import Progress, ignore_progress, split_progress
from atlas_core.storage.atlas_file import load_atlas
from voxicon.gui.state.jobs import JobRunner
from voxicon.gui.state.session import Session
from voxicon.gui.state.view_state import ViewState
from voxicon.gui.widgets import dialogs
from voxicon.gui.widgets.controls import create_action
from voxicon.rendering.decoding_layer import create_input_layer
from voxicon.rendering.layers.values import (
    AtlasLayer,
    Layer,
    create_foci_layer,
    get_file_key,
)
lazy from atlas_core.corpus.load import load_corpus
lazy from atlas_core.query.decode.inputs import read_decoding_input
lazy from atlas_core.query.decode.kinds import KIND_DESCRIPTIONS, AmbiguousKindError

MAX_LAYER_COUNT = 16
MAX_FOCUS_COUNT = 20_000
CORPUS_KEY = "corpus"
FILE_FILTERS = f"Maps, masks and atlases ({IMAGE_PATTERNS} *.gii *{SUFFIX});;Foci and all other files (*)"


class LayerLoader(QObject):
    layers_added = pyqtSignal()

    def __init__(self, session: Session, view: ViewState, window: QWidget) -> None:
        super().__init__(window)
        self._session, self._view, self._window = session, view, window
        self._pending_paths: dict[Path, str] = {}  # with the kind of each
        self._corpus_foci: FloatArray | None = None  # the array that the layer CORPUS_KEY was made from
        self.jobs = JobRunner(self)
        self.add_action = create_action(
            self,
            "Add &Layer…",
            self._select_files,
            "Ctrl+Shift+L",
            "Show a map, a mask, foci or another atlas.",
        )
        self.jobs.cancelled.connect(self._pending_paths.clear)
        self.jobs.failed.connect(self._handle_failure)
        session.corpus_changed.connect(self._remove_stale_corpus_layer)
        session.atlas_changed.connect(self._hide_fitted_corpus_layer)

    def add_files(self, paths: Sequence[Path], kind: str = "auto", *, ask_kind: bool = True) -> None:
        """Add a layer for each readable file. Errors are reported together, at the end."""
        self._pending_paths |= dict.fromkeys(paths, kind)
        keys = {layer.key for layer in self._view.layers} | set(map(get_file_key, self._pending_paths))
        if len(keys) > MAX_LAYER_COUNT:
            self.jobs.cancel()
            self._handle_failure(
                f"The views hold at most {MAX_LAYER_COUNT} layers; these files would make {len(keys)}."
            )
        elif paths:
            self.jobs.start(
                partial(_read_layers, dict(self._pending_paths)), partial(self._add_layers, ask_kind)
            )

    def add_corpus_layer(self) -> None:
        """Show the foci of the session's corpus, unless there are more than MAX_FOCUS_COUNT."""
        corpus = self._session.corpus
        if corpus is not None and len(corpus.foci) <= MAX_FOCUS_COUNT:
            self._corpus_foci = corpus.foci
            self._view.set_layer(create_foci_layer(CORPUS_KEY, f"Foci of {corpus.name}", corpus.foci))

    def _select_files(self) -> None:
        self.add_files(dialogs.ask_open_files(self._window, "Add Layers", "map", FILE_FILTERS))

    def _add_layers(self, ask_kind: bool, results: dict[Path, Layer | VoxiconError]) -> None:
        self._pending_paths.clear()
        layers = [result for result in results.values() if not isinstance(result, VoxiconError)]
        for layer in layers:
            self._view.set_layer(layer)
            self._view.select_layer(layer.key)
            if isinstance(layer, AtlasLayer):
                self._session.post_status(
                    f"Added {layer.name} as a layer. File > Open Atlas reads its words."
                )
        if layers:
            self.layers_added.emit()
        errors = {path: result for path, result in results.items() if isinstance(result, VoxiconError)}
        if messages := [str(error) for error in errors.values() if not isinstance(error, AmbiguousKindError)]:
            dialogs.show_error(self._window, "\n\n".join(messages))
        for path, error in errors.items():
            if ask_kind and isinstance(error, AmbiguousKindError):
                kinds = {KIND_DESCRIPTIONS[kind]: kind for kind in error.choices}
                if answer := dialogs.ask_choice(self._window, error.question, list(kinds)):
                    self.add_files([path], kinds[answer])

    def _handle_failure(self, error: VoxiconError | str) -> None:
        self._pending_paths.clear()
        dialogs.show_error(self._window, error)

    def _remove_stale_corpus_layer(self) -> None:
        if self._session.corpus is None or self._session.corpus.foci is not self._corpus_foci:
            self._corpus_foci = None
            self._view.remove_layer(CORPUS_KEY)

    def _hide_fitted_corpus_layer(self) -> None:
        """Hide the corpus's foci layer, which would occlude a newly built atlas."""
        if (
            self._corpus_foci is not None
            and self._session.atlas
            and self._session.matches_corpus(self._session.atlas)
        ):
            self._view.update_layer(CORPUS_KEY, visible=False)


def is_atlas_path(path: Path) -> bool:
    return path.suffix.lower() == SUFFIX or is_atlas_file(path)


def read_layer(path: Path, progress: Progress = ignore_progress, kind: str = "auto") -> Layer:
    """Read an image (its first volume), an atlas, or any corpus format as foci."""
    progress(f"Reading {path.name}", 0)
    key = get_file_key(path)
    if is_map_path(path):
        return create_input_layer(key, read_decoding_input(path, kind, first_volume_only=True))
    if is_atlas_path(path):
        atlas = load_atlas(path)
        _ = atlas.labels, atlas.factor_names  # computed here, off the GUI thread
        return AtlasLayer(key=key, name=path.name, atlas=atlas)
    foci = load_corpus(path, progress=progress).foci
    if len(foci) > MAX_FOCUS_COUNT:
        raise VoxiconError(f"A layer holds at most {MAX_FOCUS_COUNT:,} foci; {path.name} has {len(foci):,}.")
    return create_foci_layer(key, path.name, foci)


def _read_layers(kinds: Mapping[Path, str], progress: Progress) -> dict[Path, Layer | VoxiconError]:
    results: dict[Path, Layer | VoxiconError] = {}
    for (path, kind), file_progress in zip(
        kinds.items(), split_progress(progress, [1] * len(kinds)), strict=True
    ):
        try:
            results[path] = read_layer(path, file_progress, kind)
        except VoxiconError as error:
            results[path] = error
    return results
