"""Adds the term model, the name test and the stability to an atlas that is already displayed."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PyQt6.QtCore import QObject, pyqtSignal

from atlas_core.errors import VoxiconError
from atlas_core.model.atlas import Atlas
from atlas_core.model.build import add_term_model
from atlas_core.model.inputs import BuildCache
from atlas_core.model.reliability import RELIABILITY_FIELDS, add_reliability
from atlas_core.progress import Progress
from voxicon.gui.state.documents import Document, StatisticsStep, warm_atlas_caches
from voxicon.gui.state.jobs import JobRunner

START_DELAY_SECONDS = 0.2  # the window draws a new atlas before its statistics take every core
STATISTICS_FIELDS = ("term_model", *RELIABILITY_FIELDS)


def list_missing_steps(atlas: Atlas) -> tuple[StatisticsStep, ...]:
    """Return the steps that complete `atlas`. A format 1 file keeps its restart agreement."""
    steps = (add_term_model, atlas.term_model), (add_reliability, atlas.voxel_stability)
    return tuple(step for step, value in steps if value is None and atlas.corpus is not None)


def merge_statistics(atlas: Atlas, source: Atlas) -> Atlas:
    """Return `atlas` with the statistics of `source`, a completed copy of the same fit."""
    if (atlas.colors, atlas.custom_names) == (source.colors, source.custom_names):
        return source  # its caches are warm
    values = {name: getattr(source, name) for name in STATISTICS_FIELDS}
    return replace(atlas, **values)


class StatisticsRunner(QObject):
    """Runs the pending steps of one document, one job per step."""

    step_finished = pyqtSignal(object)  # the document
    failed = pyqtSignal(str)

    def __init__(self, parent: QObject, get_cache: Callable[[], BuildCache]) -> None:
        super().__init__(parent)
        self.jobs = JobRunner(self)
        self._get_cache = get_cache
        self._document: Document | None = None
        self.jobs.failed.connect(self._handle_failure)

    def select_document(self, document: Document | None) -> None:
        """Continue with `document`, or pause if it is None. An interrupted step restarts later."""
        previous, self._document = self._document, document
        if document is None or not document.pending_steps:
            self.jobs.cancel()
            return
        if document is previous and self.jobs.busy:
            return
        step, atlas, cache = document.pending_steps[0], document.atlas, self._get_cache()

        delay = 0 if document is previous else START_DELAY_SECONDS

        def run_step(progress: Progress) -> Atlas:
            time.sleep(delay)
            progress("Starting the statistics", 0)
            return warm_atlas_caches(step(atlas, progress, cache))

        self.jobs.start(run_step, partial(self._finish_step, document))

    def _finish_step(self, document: Document, result: Atlas | None) -> None:
        if result is not None:
            was_saved = not document.unsaved
            document.atlas = merge_statistics(document.atlas, result)
            if was_saved:  # statistics are reproducible, so they are not an edit
                document.saved = document.atlas
        document.pending_steps = document.pending_steps[1:]
        self.select_document(self._document)
        self.step_finished.emit(document)

    def _handle_failure(self, error: VoxiconError) -> None:
        assert self._document is not None
        self._finish_step(self._document, None)
        self.failed.emit(f"Some statistics of this atlas could not be computed. {error}")
