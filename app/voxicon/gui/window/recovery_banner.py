"""The banner that offers to recover the autosaved atlases after a crash."""

from PyQt6.QtCore import QFileInfo

from voxicon.gui.state.session import Session
from voxicon.gui.widgets.dialogs import ask_confirmation
from voxicon.gui.widgets.message_banner import MessageBanner
from voxicon.gui.window.recovery import Autosaver, acquire_orphaned_files


class RecoveryBanner(MessageBanner):
    """A file that is neither recovered nor discarded is offered again at the next launch."""

    def __init__(self, session: Session, autosaver: Autosaver) -> None:
        super().__init__(horizontal=True)
        self._session, self._autosaver = session, autosaver
        self._files = acquire_orphaned_files()
        self.recover = self.add_link("Recover", self._recover_atlases)
        self.discard = self.add_link("Discard", self._discard_atlases)
        self._update_message()

    def shut_down(self) -> None:
        for recovery_file in self._files:
            recovery_file.release_lock()

    def _format_file_count(self) -> str:
        return "an unsaved atlas" if len(self._files) == 1 else f"{len(self._files)} unsaved atlases"

    def _update_message(self) -> None:
        if not self._files:
            self.set_message("")
            return
        timestamp = QFileInfo(str(self._files[-1].path)).lastModified().toString("d MMMM 'at' HH:mm")
        self.set_message(
            f"Voxicon closed unexpectedly, with {self._format_file_count()} from {timestamp}. "
            "Your stop-word edits and run settings have been restored."
        )

    def _recover_atlases(self) -> None:
        """Open the files one after another, each as a run."""
        if not self._session.confirm_open():
            return
        recovery_file = self._files.pop(0)
        self._files.append(recovery_file)  # if it is unreadable, the next attempt starts with the others

        def handle_recovery() -> None:
            if recovery_file in self._files:  # not discarded while it was read
                self._files.remove(recovery_file)
                self._autosaver.adopt_recovery_file(recovery_file)
            self._update_message()
            if self._files:
                self._recover_atlases()

        self._session.open_atlas(recovery_file.path, on_recovered=handle_recovery)

    def _discard_atlases(self) -> None:
        if ask_confirmation(self, f"Delete the only copy of {self._format_file_count()}?", "Delete"):
            while self._files:
                self._files.pop().delete_file()
            self._update_message()
