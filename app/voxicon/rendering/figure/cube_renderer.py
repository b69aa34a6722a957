"""Runs the process that renders cubes. VTK crashes without OpenGL, and blocks its thread with it."""

import pickle
import re
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Self

from atlas_core.errors import Cancelled, VoxiconError
from atlas_core.memory import get_available_memory
from atlas_core.progress import Progress
from voxicon.rendering.figure.cube_protocol import (
    CONTEXT_READY_MESSAGE,
    ERROR_PREFIX,
    NO_OPENGL_MESSAGE,
    REQUEST_NAME,
    RESULT_NAME,
    CubeImage,
    CubeRequest,
)

LOG_NAME = "log"
POLL_INTERVAL_SECONDS = 0.01
EXPECTED_RENDER_SECONDS = 1.5
RENDER_TIMEOUT_SECONDS = 300
# Mapping VTK and a software OpenGL driver takes this much address space. With less, they fail in many ways.
DRIVER_BYTES = 2.5e9
MEMORY_ERROR_PATTERN = re.compile(
    r"MemoryError|bad_alloc|out.of.memory|allocate|failed to map segment", re.IGNORECASE
)
KILLED_STATUS = -9  # SIGKILL, which the kernel sends when memory runs out


class CubeRenderer:
    """Starts the process on demand, and reuses it until `close`. Any thread may call its methods."""

    def __init__(self) -> None:
        self._lock, self._resources = threading.Lock(), ExitStack()
        self._running: tuple[subprocess.Popen[bytes], Path] | None = None
        self._is_closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def preload(self) -> None:
        """Start the process, so that it loads its libraries while the caller does other work."""
        with suppress(OSError):  # `render_cube` tries again, and raises
            self._start_process()

    def render_cube(self, request: CubeRequest, progress: Progress) -> CubeImage:
        """If `progress` raises, the request is withdrawn and the process keeps running."""
        process, root = self._start_process()
        with tempfile.TemporaryDirectory(dir=root, ignore_cleanup_errors=True) as name:
            directory = Path(name)
            (directory / REQUEST_NAME).write_bytes(pickle.dumps(request))
            assert process.stdin is not None
            with suppress(OSError):  # the process has exited, and its log has the cause
                process.stdin.write(f"{directory.name}\n".encode())
            _wait_for_result(process, directory / RESULT_NAME, root / LOG_NAME, progress)
            image: CubeImage = pickle.loads((directory / RESULT_NAME).read_bytes())
            return image

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            self._resources.close()

    def _start_process(self) -> tuple[subprocess.Popen[bytes], Path]:
        """Return the process and its directory. A process that has exited is replaced."""
        with self._lock:
            if self._is_closed:
                raise Cancelled
            if self._running is None or self._running[0].poll() is not None:
                self._resources.close()
                directory = tempfile.TemporaryDirectory(prefix="voxicon-figure-", ignore_cleanup_errors=True)
                root = Path(self._resources.enter_context(directory))
                isolation = "-I" if sys.flags.isolated else "-P"
                with (root / LOG_NAME).open("wb") as log:
                    process = subprocess.Popen(
                        [sys.executable, isolation, "-m", f"{__package__}.cube_process", root],
                        bufsize=0,
                        stdin=subprocess.PIPE,
                        stdout=log,
                        stderr=log,
                        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
                    )
                self._resources.enter_context(process)
                self._resources.callback(process.kill)
                self._running = process, root
            return self._running


def _wait_for_result(
    process: subprocess.Popen[bytes], path: Path, log_path: Path, progress: Progress
) -> None:
    start_time = time.monotonic()
    while not path.exists():
        if (status := process.poll()) is not None:
            cause = describe_failure(status, log_path.read_text(errors="replace"), get_available_memory())
            raise VoxiconError(f"The figure could not be drawn: {cause}")
        if (seconds := time.monotonic() - start_time) > RENDER_TIMEOUT_SECONDS:
            process.kill()
            raise VoxiconError(f"Drawing the figure timed out after {RENDER_TIMEOUT_SECONDS} seconds.")
        progress("Drawing the figure", seconds / (seconds + EXPECTED_RENDER_SECONDS))
        time.sleep(POLL_INTERVAL_SECONDS)


def describe_failure(status: int, log: str, available_bytes: float) -> str:
    """Return the cause of a failed render, from the process's exit `status` and output."""
    if status == KILLED_STATUS or MEMORY_ERROR_PATTERN.search(log):
        return "there is not enough free memory. Reduce the figure's size, or close other programs."
    has_context = CONTEXT_READY_MESSAGE in log
    if available_bytes < DRIVER_BYTES and (status != 1 or NO_OPENGL_MESSAGE in log):
        return (
            f"the renderer stopped, most likely because only {available_bytes / 1e9:.1f} GB of memory "
            "is available. Reduce the figure's size, or use another layout."
        )
    if status == 1 and (lines := log.strip().splitlines()):
        messages = [line for line in lines if line.startswith(ERROR_PREFIX)]  # among the driver's warnings
        return (messages or lines)[-1].removeprefix(ERROR_PREFIX)
    if has_context:
        return f"its process crashed (status {status}). Reduce the figure's size, or use another layout."
    return f"its process crashed (status {status}), most likely because {NO_OPENGL_MESSAGE}"
