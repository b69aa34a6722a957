"""Jobs that replace the session's corpus. A failed or cancelled job leaves the session unchanged."""

from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

from PyQt6.QtCore import QObject, pyqtSignal
from PyQt6.QtWidgets import QWidget

from atlas_core.corpus.archive import sample_corpus
from atlas_core.corpus.corpus import Corpus
from atlas_core.corpus.edit import use_labels_as_text
from atlas_core.corpus.errors import AmbiguousColumnsError, MissingSpaceError
from atlas_core.errors import VoxiconError
from atlas_core.progress import Progress, scale_progress
from voxicon.gui.panels.corpus.formatting import format_count
from voxicon.gui.state.documents import warm_corpus_caches
from voxicon.gui.state.session import Session
lazy from atlas_core.corpus.load import Source, load_corpus
lazy from atlas_core.fetch.abstracts import fetch_abstracts
lazy from atlas_core.fetch.download import download_corpus
lazy from voxicon.gui.widgets.import_dialogs import show_import_dialog

AmbiguousInputError = MissingSpaceError | AmbiguousColumnsError


class CorpusLoader(QObject):
    report_requested = pyqtSignal()  # the import reported problems

    def __init__(self, session: Session, window: QWidget) -> None:
        super().__init__(window)
        self._session, self._window = session, window
        self._sources: list[Source] = []  # of the loaded corpus; cleared when it is edited
        session.corpus_changed.connect(self._clear_sources)

    def open_paths(self, paths: Sequence[Path]) -> None:
        if paths and self._confirm_replace():
            self._load_sources([Source(path) for path in paths], None, paths)

    def add_paths(self, paths: Sequence[Path]) -> None:
        if not paths:
            return
        # Reload all files if possible: tables can be joined on columns that a Corpus does not retain.
        added = [Source(path) for path in paths]
        if self._sources and all(Path(source.path).exists() for source in self._sources):
            self._load_sources([*self._sources, *added], None)
        else:
            self._load_sources(added, self._session.corpus)

    def open_sample(self) -> None:
        if self._confirm_replace():
            self._session.jobs.start(lambda progress: sample_corpus(), self._set_corpus)

    def download_corpus_by_name(self, name: str) -> None:
        warnings: list[str] = []

        def run_job(progress: Progress) -> Corpus:
            path = download_corpus(name, scale_progress(progress, 0, 0.7), warn=warnings.append)
            return warm_corpus_caches(load_corpus(path, progress=scale_progress(progress, 0.7, 1)))

        def handle_result(corpus: Corpus) -> None:
            self._set_imported_corpus(corpus)
            for warning in warnings:
                self._session.post_status(warning)

        if self._confirm_replace():
            self._session.jobs.start(run_job, handle_result)

    def fetch_abstracts(self) -> None:
        self._add_text(
            lambda corpus, progress: fetch_abstracts(corpus, progress),  # imports on the worker thread
            "Fetched abstracts for {}.",
            "PubMed has no abstract for these PMIDs and DOIs.",
        )

    def use_labels(self, per_experiment: bool = False) -> None:
        self._add_text(
            lambda corpus, progress: use_labels_as_text(corpus, per_experiment),
            "Titles and labels now serve as the text of {}.",
            "The articles without text have no titles or labels either.",
        )

    def _add_text(
        self, change: Callable[[Corpus, Progress], Corpus], success_message: str, failure_message: str
    ) -> None:
        previous_corpus = self._session.corpus
        assert previous_corpus is not None

        def run_job(progress: Progress) -> tuple[Corpus, int]:
            updated_corpus = change(previous_corpus, progress)
            previous_texts = Counter(article.abstract for article in previous_corpus.articles)
            new_texts = Counter(article.abstract for article in updated_corpus.articles if article.abstract)
            if updated_count := (new_texts - previous_texts).total():
                return warm_corpus_caches(updated_corpus), updated_count
            raise VoxiconError(failure_message)

        def handle_result(result: tuple[Corpus, int]) -> None:
            if self._session.corpus is previous_corpus:
                self._session.set_corpus(result[0], edited=True)
                self._session.post_status(success_message.format(format_count(result[1], "article")))
            else:
                # The corpus was edited while the job ran.
                self._add_text(change, success_message, failure_message)

        self._session.jobs.start(run_job, handle_result)

    def _confirm_replace(self) -> bool:
        session = self._session
        return session.confirm_open() and (not session.corpus_unsaved or session.confirm_discard_corpus())

    def _load_sources(
        self, sources: list[Source], base_corpus: Corpus | None, opened_paths: Sequence[Path] = ()
    ) -> None:
        previous_corpus = self._session.corpus

        def run_job(progress: Progress) -> Corpus | AmbiguousInputError:
            try:
                return warm_corpus_caches(load_corpus(sources, onto=base_corpus, progress=progress))
            except (MissingSpaceError, AmbiguousColumnsError) as error:
                return error

        def handle_result(result: Corpus | AmbiguousInputError) -> None:
            was_edited_during_job = self._session.corpus is not previous_corpus
            if was_edited_during_job and not self._confirm_replace():
                return
            if isinstance(result, Corpus):
                is_edited = base_corpus is not None and self._session.corpus_unsaved
                # Only `open_paths` passes opened_paths; `add_paths` extends the loaded corpus.
                self._set_imported_corpus(result, edited=is_edited, extended=not opened_paths)
                self._sources = sources if base_corpus is None else []
                if opened_paths:
                    self._session.record_opened(opened_paths)
            else:
                show_import_dialog(
                    result,
                    sources,
                    self._window,
                    lambda resolved_sources: self._load_sources(resolved_sources, base_corpus, opened_paths),
                )

        self._session.start_load(run_job, handle_result)

    def _set_corpus(self, corpus: Corpus, *, edited: bool = False, extended: bool = False) -> None:
        self._session.set_corpus(corpus, edited=edited, extended=extended)
        articles = format_count(len(corpus.articles), "article")
        hint = " Press Run to build its atlas." if corpus.has_text.any() else ""
        self._session.post_status(f"Opened {corpus.name}: {articles}.{hint}")

    def _set_imported_corpus(self, corpus: Corpus, *, edited: bool = False, extended: bool = False) -> None:
        self._set_corpus(corpus, edited=edited, extended=extended)
        if corpus.report.problems:
            self.report_requested.emit()

    def _clear_sources(self) -> None:
        self._sources = []
