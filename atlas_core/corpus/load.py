"""Loads files and directories into one corpus."""

import gc
import importlib
import os
import pkgutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from types import ModuleType

from atlas_core.corpus import readers
from atlas_core.corpus.assemble import assemble_corpus
from atlas_core.corpus.corpus import Corpus
from atlas_core.corpus.edit import join_replacing_label_text
from atlas_core.corpus.errors import UnknownFormatError
from atlas_core.corpus.limits import MAX_FILES, MAX_FOCI, check_limit
from atlas_core.corpus.parsed_file import ParsedFile, convert_corpus_to_parsed_files
from atlas_core.corpus.parsing.files import InputFile, create_input_file
from atlas_core.corpus.parsing.sheet_selection import check_selections_used
from atlas_core.corpus.report import Problem
from atlas_core.errors import VoxiconError
from atlas_core.parallel import limit_blas_threads
from atlas_core.progress import Progress, ignore_progress, scale_progress
from atlas_core.spaces import Space

PathLike = str | os.PathLike[str]
MAX_DIRECTORY_DEPTH = 4


@dataclass(frozen=True)
class Source:
    """A corpus file or directory with its own options, which override those of `load_corpus`.

    Parameters
    ----------
    path : str or Path
        The file or directory. If it lies in a directory that is also loaded, the options apply there.
    space : {"mni", "talairach"}, optional
        The space of coordinates for which the file declares none.
    columns : mapping of str to str, optional
        The column name for each role, such as ``{"x": "Target X"}``.
    sheet : str, optional
        The name or 1-based number of the only sheet to read.
    """

    path: PathLike
    space: Space | None = None
    columns: Mapping[str, str] | None = None
    sheet: str | None = None


@contextmanager
def _pause_garbage_collection() -> Iterator[None]:
    """Skip the collections that a corpus's many acyclic objects would trigger. Each stalls every thread."""
    # Only a call that disables the collector enables it, so overlapping loads cannot leave it off.
    if was_enabled := gc.isenabled():
        gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@limit_blas_threads()
@_pause_garbage_collection()
def load_corpus(
    paths: PathLike | Source | Sequence[PathLike | Source],
    *,
    space: Space | None = None,
    columns: Mapping[str, str] | None = None,
    sheet: str | None = None,
    onto: Corpus | None = None,
    progress: Progress = ignore_progress,
) -> Corpus:
    """Read files and directories, each recognized by its content, and join them into one corpus.

    Parameters
    ----------
    paths : str, Path, Source, or a sequence of these
        The files and directories to read.
    space : {"mni", "talairach"}, optional
        The space of coordinates for which a file declares none. It never overrides a declared space.
    columns : mapping of str to str, optional
        The column name for each role, such as "x" or "study"; "" means that the role has no column.
        ``{"coordinates": "all"}`` reads every set of coordinate columns.
    sheet : str, optional
        The name or 1-based number of the only sheet to read. By default, every visible sheet is read.
    onto : Corpus, optional
        A corpus to which the files are added.
    progress : callable, optional
        Called as ``progress(stage, fraction)``.

    Returns
    -------
    Corpus
        The articles, with `foci` of shape (n_foci, 3) in MNI mm, and the import `report`.

    Raises
    ------
    VoxiconError
        If a file cannot be read, or if `space` or `columns` is required and missing.
    """
    provided = [paths] if isinstance(paths, str | os.PathLike | Source) else paths
    sources = [source if isinstance(source, Source) else Source(source) for source in provided]
    if not sources:
        raise VoxiconError("paths must contain at least one file or directory.")
    files = [
        create_input_file(
            source.path,
            source.space or space,
            {**(columns or {}), **(source.columns or {})},
            source.sheet or sheet,
        )
        for source in sources
    ]
    progress = _make_monotonic(progress)
    loader = _FileLoader({file.path.resolve(): file for file in files})
    for index, file in enumerate(files):
        file_progress = scale_progress(progress, 0.8 * index / len(files), 0.8 * (index + 1) / len(files))
        loader.read_path(replace(file, progress=file_progress))
    check_selections_used(files, loader.parsed_files)

    outermost = [
        file.name
        for path, file in loader.requested_files.items()
        if loader.requested_files.keys().isdisjoint(path.parents)
    ]
    names = [onto.name, *outermost] if onto else outermost
    name = " + ".join(names) if len(names) <= 3 else f"{names[0]} and {len(names) - 1} more"

    def join_files(existing_corpus: Corpus | None) -> Corpus:
        parsed_files = (
            convert_corpus_to_parsed_files(existing_corpus, Path(), existing_corpus.name)
            if existing_corpus
            else []
        )
        return assemble_corpus(name, parsed_files + loader.parsed_files, scale_progress(progress, 0.8, 1))

    corpus = join_replacing_label_text(onto, join_files) if onto else join_files(None)
    if not corpus.articles:
        first = "".join(f" ({where}: {reason})" for where, reason in corpus.report.problems[:1])
        raise VoxiconError(f"{name} holds no usable article{first}.")
    return replace(corpus, report=replace(corpus.report, problems=(*loader.skipped, *corpus.report.problems)))


def _make_monotonic(progress: Progress) -> Progress:
    """Wrap `progress` so that the fraction never decreases when a new file starts."""
    max_fraction = 0.0

    def report_progress(stage: str, fraction: float) -> None:
        nonlocal max_fraction
        max_fraction = max(max_fraction, fraction)
        progress(stage, max_fraction)

    return report_progress


@cache
def _import_readers() -> list[ModuleType]:
    names = [f"{readers.__name__}.{module.name}" for module in pkgutil.iter_modules(readers.__path__)]
    return sorted(map(importlib.import_module, names), key=lambda reader: reader.RANK)


def _list_formats() -> str:
    return ", ".join(reader.FORMAT_NAME for reader in reversed(_import_readers()))


def _is_scanned(path: Path) -> bool:
    """Return whether a directory scan opens `path`. Other files may be gigabytes of images."""
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    return path.is_file() and (not suffix or any(suffix in reader.SUFFIXES for reader in _import_readers()))


class _FileLoader:
    """Reads each file once, even if several requested paths contain it."""

    def __init__(self, requested_files: Mapping[Path, InputFile]) -> None:
        self.requested_files = requested_files
        self.visited: set[Path] = set()
        self.parsed_files: list[ParsedFile] = []
        self.skipped: list[Problem] = []
        self.parsed_paths: set[Path] = set()
        self.focus_count = 0

    def read_path(self, file: InputFile, depth: int = 0) -> None:
        path = file.path.resolve()
        if path in self.visited:
            return
        self.visited.add(path)
        if requested_file := self.requested_files.get(path):
            file = replace(
                file, space=requested_file.space, columns=requested_file.columns, sheet=requested_file.sheet
            )
        file.report_progress(0)
        try:
            if reader := next((reader for reader in _import_readers() if reader.matches_format(file)), None):
                self._add_parsed_files(reader.read_file(file), file)
            elif path.is_dir():
                self._read_directory(file, depth)
            else:
                raise UnknownFormatError(_describe_unknown_format(file))
        except OSError as error:
            raise VoxiconError(f"Cannot read {file.path}: {error.strerror or error}.") from error

    def _add_parsed_files(self, parsed_files: list[ParsedFile], file: InputFile) -> None:
        # The database reader also loads adjacent metadata, which may have been requested separately.
        new_files = [
            parsed_file for parsed_file in parsed_files if parsed_file.path.resolve() not in self.parsed_paths
        ]
        self.parsed_paths.update(parsed_file.path.resolve() for parsed_file in new_files)
        for parsed_file in new_files:
            # A reader of a directory does not see the options that were given for a file inside it.
            requested_file = self.requested_files.get(parsed_file.path.resolve(), file)
            self.parsed_files.append(replace(parsed_file, space=requested_file.space or file.space))
        self.focus_count += sum(len(parsed_file.points) for parsed_file in new_files)
        check_limit(MAX_FOCI, self.focus_count, "foci", f"With {file.name}, the corpus")

    def _read_directory(self, directory: InputFile, depth: int) -> None:
        paths = sorted(
            path for path in directory.path.iterdir() if not path.name.startswith((".", "~$", "__"))
        )
        check_limit(MAX_FILES, len(self.visited) + len(paths), "files", directory.name)
        found = any(path.resolve() in self.visited for path in paths)
        for index, path in enumerate(paths):
            file_progress = scale_progress(directory.progress, index / len(paths), (index + 1) / len(paths))
            file = replace(directory.create_child(path), progress=file_progress)
            is_candidate = depth < MAX_DIRECTORY_DEPTH if path.is_dir() else _is_scanned(path)
            try:
                if is_candidate:
                    self.read_path(file, depth + 1)
                    found = True
                    continue
            except UnknownFormatError:
                pass
            if path.resolve() in self.requested_files:
                self.visited.discard(path.resolve())  # it is read, or rejected, as a requested path
            else:
                self.skipped.append(Problem(file.name, "not read: no known format"))
        if not found:
            raise UnknownFormatError(
                f"The directory {directory.name} holds no corpus. Voxicon reads {_list_formats()}."
            )


def _describe_unknown_format(file: InputFile) -> str:
    if not file.data.strip() or (file.text and not file.text.strip()):
        return f"{file.name} is empty."
    if file.zip_members:
        return f"{file.name} is a zip archive, not a workbook. Unpack it, or save it as XLSX or CSV."
    if not file.text:
        return f"{file.name} is in no format that Voxicon reads. If it is text, save it as plain UTF-8."
    return f"{file.name} is in no format that Voxicon reads: {_list_formats()}."
