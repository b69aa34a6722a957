"""Recovery files for unsaved atlases. A file whose lock has no live owner indicates a crash."""

import secrets
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from PyQt6.QtCore import QLockFile, QObject

from atlas_core.directories import get_user_directory
from atlas_core.io.atlas_archive import SUFFIX
from atlas_core.model.atlas import Atlas
from atlas_core.storage.atlas_file import save_atlas
from voxicon.gui.state.documents import Document
from voxicon.gui.state.jobs import JobRunner
from voxicon.gui.state.session import Session
from voxicon.gui.widgets.controls import create_single_shot_timer

AUTOSAVE_DELAY_MS = 300  # lets the new atlas render first


class RecoveryFile:
    """An autosave file, owned by the process that holds its lock file."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.atlas: Atlas | None = None  # the value of the last write, which is not retried if it fails
        self._lock = QLockFile(str(path.with_suffix(".lock")))
        self._lock.setStaleLockTime(0)  # a lock is stale only when its process has exited

    def acquire_lock(self) -> bool:
        with suppress(OSError):
            self.path.parent.mkdir(parents=True, exist_ok=True)
        return self._lock.isLocked() or self._lock.tryLock(0)

    def release_lock(self) -> None:
        self._lock.unlock()

    def delete_file(self) -> None:
        with suppress(OSError):
            self.path.unlink()
        self.release_lock()


def acquire_orphaned_files() -> list[RecoveryFile]:
    """Lock and return the unowned recovery files, oldest first. File names start with a timestamp."""
    files = map(RecoveryFile, sorted(_get_recovery_directory().glob(f"*{SUFFIX}")))
    return [recovery_file for recovery_file in files if recovery_file.acquire_lock()]


class Autosaver(QObject):
    """Writes each unsaved atlas to its own recovery file, until that atlas is saved or removed."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self._files: dict[Document, RecoveryFile] = {}
        self.jobs = JobRunner(self)
        self.jobs.failed.connect(self._report_autosave_failure)
        self._autosave_timer = create_single_shot_timer(self, AUTOSAVE_DELAY_MS, self._update_recovery_files)
        session.saved_changed.connect(self._autosave_timer.start)

    def adopt_recovery_file(self, recovery_file: RecoveryFile) -> None:
        """Reuse the file that the active atlas was recovered from, so that one always exists."""
        document = self._session.document
        assert document is not None
        self._files[document], recovery_file.atlas = recovery_file, document.atlas

    def shut_down(self) -> None:
        self._autosave_timer.stop()
        for recovery_file in self._files.values():
            recovery_file.delete_file()

    def _update_recovery_files(self) -> None:
        if self.jobs.busy:  # a write cannot be cancelled, and two must not race
            self._autosave_timer.start()
            return
        documents = [*self._session.runs.documents, *self._session.documents.values()]
        unsaved_documents = [document for document in documents if document.unsaved]
        for document in self._files.keys() - unsaved_documents:
            self._files.pop(document).delete_file()
        for document in unsaved_documents:
            if document not in self._files:
                # The run's number orders the files of one update, so that recovery restores the list's order.
                name = f"{datetime.now():%Y%m%d-%H%M%S}-{document.number:06}-{secrets.token_hex(4)}{SUFFIX}"
                self._files[document] = RecoveryFile(_get_recovery_directory() / name)
        for document, recovery_file in reversed(self._files.items()):
            if document.atlas is not recovery_file.atlas:
                self._start_write(document.atlas, recovery_file)
                self._autosave_timer.start()  # for the next outdated file
                break

    def _start_write(self, atlas: Atlas, recovery_file: RecoveryFile) -> None:
        recovery_file.atlas, path = atlas, recovery_file.path
        if recovery_file.acquire_lock():
            self.jobs.start(lambda _: save_atlas(atlas, path, overwrite=True), lambda _: None)
        else:
            self._report_autosave_failure(f"Cannot write to {path.parent}.")

    def _report_autosave_failure(self, cause: object) -> None:
        self._session.post_status(f"Save this atlas: it could not be recovered after a crash. {cause}")


def _get_recovery_directory() -> Path:
    return get_user_directory("state") / "recovery"
