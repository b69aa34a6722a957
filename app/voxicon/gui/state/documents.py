"""The open atlases: each one's file state, and the list of the user's runs."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Literal

from atlas_core.corpus.corpus import Corpus
from atlas_core.io.atomic import FileSignature, get_file_signature
from atlas_core.model.atlas import Atlas
from atlas_core.model.inputs import BuildCache
from atlas_core.progress import Progress
from atlas_core.storage.atlas_file import BuiltIn

# Each slot keeps its document, so switching to a built-in atlas does not discard the user's.
Slot = BuiltIn | Literal["own"]
type StatisticsStep = Callable[[Atlas, Progress, BuildCache], Atlas]

MAX_RUN_COUNT = 12


@dataclass(eq=False)
class Document:
    atlas: Atlas
    path: Path | None = None  # None for a built-in atlas, or before the first save
    saved: Atlas | None = None  # the value last read from or written to `path`
    signature: FileSignature | None = None  # of the file at that time
    pending_steps: tuple[StatisticsStep, ...] = ()  # the statistics that the atlas still lacks
    number: int = 0  # in the list of runs, from 1
    is_opened: bool = False  # read from a file, not built in this session

    @property
    def has_changed_on_disk(self) -> bool:
        return self.path is not None and get_file_signature(self.path) not in (None, self.signature)

    @property
    def unsaved(self) -> bool:
        return self.atlas is not self.saved

    @property
    def title(self) -> str:
        return self.path.name if self.path else f"Run {self.number}"


class RunList:
    """The atlases that the user built or opened, oldest first."""

    def __init__(self) -> None:
        self.documents: list[Document] = []
        self._numbers = count(1)

    def add_document(self, document: Document) -> None:
        """Append `document`. Beyond MAX_RUN_COUNT, drop the oldest runs that hold no unsaved work."""
        document.number = next(self._numbers)
        self.documents.append(document)
        removable = [run for run in self.documents[:-1] if not run.unsaved or self.is_superseded(run)]
        for run in removable[: max(0, len(self.documents) - MAX_RUN_COUNT)]:
            self.documents.remove(run)

    def find_document(self, path: Path) -> Document | None:
        return next(
            (run for run in self.documents if run.path and run.path.resolve() == path.resolve()), None
        )

    def is_superseded(self, document: Document) -> bool:
        """Return whether `document` was never saved, and a later build of its corpus has its custom names."""
        atlas = document.atlas
        return document.saved is None and any(
            run.number > document.number
            and not run.is_opened
            and run.atlas.provenance.corpus_name == atlas.provenance.corpus_name
            and set(atlas.custom_names.values()) <= set(run.atlas.custom_names.values())
            for run in self.documents
        )


def warm_atlas_caches(atlas: Atlas) -> Atlas:
    """Compute the cached properties that panels read, on the worker thread."""
    _ = atlas.labels, atlas.factor_names, atlas.factor_stability, atlas.settings.stop_words.stops("brain")
    if atlas.corpus is not None:
        warm_corpus_caches(atlas.corpus)
    return atlas


def warm_corpus_caches(corpus: Corpus) -> Corpus:
    """Compute the cached properties of `corpus`, on the worker thread."""
    _ = corpus.has_text, corpus.fingerprint
    return corpus
