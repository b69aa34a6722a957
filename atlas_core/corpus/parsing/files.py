"""An input file's bytes and text, cached and checked against the size limits."""

import gzip
import io
import os
import re
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

lazy import charset_normalizer

from atlas_core.corpus.errors import ROLES
from atlas_core.corpus.limits import MAX_FILE_BYTES, check_limit
from atlas_core.errors import Cancelled, VoxiconError
from atlas_core.progress import Progress, ignore_progress
from atlas_core.spaces import Space, check_space

CHUNK_BYTES = 1 << 22
HEAD_CHARACTERS = 1 << 16
ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "latin_1"]
GZIP_SIGNATURE = b"\x1f\x8b"
ZIP_SIGNATURE = b"PK\x03\x04"
RTF_SIGNATURE = b"{\\rtf"


@dataclass(frozen=True)
class InputFile:
    """A file or directory to read, with the user's options for it."""

    path: Path
    name: str  # the display name in messages and the report
    space: Space | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    progress: Progress = ignore_progress
    sheet: str | None = None

    def create_child(self, path: Path) -> InputFile:
        return replace(self, path=path, name=f"{path.parent.resolve().name}/{path.name}")

    def report_progress(self, fraction: float) -> None:
        self.progress(f"Reading {self.name}", fraction)

    def read_stored_bytes(self) -> bytes:
        """Return the content without decompression. It is empty for a directory."""
        if self.path.is_dir():
            return b""
        try:
            size = self.path.stat().st_size
            check_limit(MAX_FILE_BYTES, size, "bytes", self.name)
            with self.path.open("rb") as file:
                return self._read_stream(file, max(size, CHUNK_BYTES))
        except OSError as error:
            raise VoxiconError(f"Cannot read {self.path}: {error.strerror or error}.") from error

    @cached_property
    def data(self) -> bytes:
        """The content, decompressed if it is gzipped."""
        data = self.read_stored_bytes()
        if not data.startswith(GZIP_SIGNATURE):
            return data
        try:
            return self._read_stream(gzip.GzipFile(fileobj=io.BytesIO(data)), CHUNK_BYTES)
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise VoxiconError(f"{self.name} is a corrupt or truncated gzip file.") from error

    @cached_property
    def text(self) -> str:
        """The decoded content, with LF line endings. Empty for a binary file."""
        text = (
            ""
            if not self.data or self.data.startswith((ZIP_SIGNATURE, RTF_SIGNATURE))
            else decode_text(self.data)
        )
        if b"\0" not in self.data:  # searching the bytes is several times faster
            return text
        head = text[:HEAD_CHARACTERS]
        return "" if 50 * head.count("\0") > len(head) else text.replace("\0", "")

    @cached_property
    def head(self) -> str:
        return self.text[:HEAD_CHARACTERS].lstrip()

    @cached_property
    def zip_members(self) -> list[str]:
        """The member names of a zip file, after checking its uncompressed size. Empty for other files."""
        if not self.data.startswith(ZIP_SIGNATURE):
            return []
        with (
            self.wrap_parser_errors("zip archive or workbook"),
            zipfile.ZipFile(io.BytesIO(self.data)) as archive,
        ):
            uncompressed_size = sum(member.file_size for member in archive.infolist())
            check_limit(MAX_FILE_BYTES, uncompressed_size, "bytes once unpacked", self.name)
            return archive.namelist()

    @contextmanager
    def wrap_parser_errors(self, format_name: str) -> Iterator[None]:
        """Convert any exception from a third-party parser to a VoxiconError that names the file."""
        try:
            yield
        except VoxiconError, Cancelled, KeyboardInterrupt, SystemExit, GeneratorExit:
            raise
        except BaseException as error:  # a panic in a Rust extension does not derive from Exception
            cause = " ".join(str(error).split())[:120] or type(error).__name__
            raise VoxiconError(f"{self.name} is a corrupt or truncated {format_name} ({cause}).") from error

    def _read_stream(self, stream: io.BufferedIOBase, chunk_bytes: int) -> bytes:
        chunks = []
        while chunk := stream.read(chunk_bytes):
            chunks.append(chunk)
            check_limit(MAX_FILE_BYTES, sum(map(len, chunks)), "bytes once unpacked", self.name)
            self.report_progress(0)
        return b"".join(chunks)


def create_input_file(
    path: str | os.PathLike[str],
    space: Space | None = None,
    columns: Mapping[str, str] | None = None,
    sheet: str | None = None,
) -> InputFile:
    """Return an InputFile after validating the user's path and options."""
    path = Path(os.path.expanduser(path))  # noqa: PTH111 (Path.expanduser raises on "~$book.xlsx")
    if not os.path.exists(path):  # noqa: PTH110 (Path.exists raises on a name that is too long)
        raise VoxiconError(f"{path} does not exist.")
    if space is not None:
        check_space(space)
    columns = columns or {}
    if unknown_roles := columns.keys() - ROLES:
        raise VoxiconError(
            f"{min(unknown_roles)!r} is not a role of a column. The roles are {', '.join(ROLES)}."
        )
    sheet = None if sheet is None else str(sheet)
    return InputFile(path, path.name or path.resolve().name, space, columns, sheet=sheet)


def decode_text(data: bytes) -> str:
    # Statistical scoring is unreliable on numbers, so the sample is minimal and validity decides.
    matches = charset_normalizer.from_bytes(
        data, steps=1, chunk_size=1, threshold=1e9, cp_isolation=ENCODINGS, preemptive_behaviour=False
    )
    return normalize_line_endings(str(matches.best() or ""))


def normalize_line_endings(text: str) -> str:
    """Convert line endings to LF, and remove embedded byte-order marks and the DOS end-of-file byte."""
    if "\r" in text:
        has_lone_return = re.search(r"\r(?!\n)", text)  # the substitution is slower than the deletion
        text = re.sub(r"\r(?:\r{0,2}\n)?", "\n", text) if has_lone_return else text.replace("\r", "")
    return text.replace("\ufeff", "").removesuffix("\x1a")
