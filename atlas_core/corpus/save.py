"""Writes a corpus as a table or a Sleuth file, in MNI mm, so that `load_corpus` reads it back."""

import io
import re
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

lazy from lxml.etree import SerialisationError
lazy from openpyxl import Workbook
lazy from openpyxl.cell import WriteOnlyCell

from atlas_core.corpus.corpus import Article, Corpus
from atlas_core.corpus.parsing.identifiers import compute_study_key, parse_surname
from atlas_core.corpus.parsing.sleuth_text import SETTING, split_heading
from atlas_core.errors import Cancelled, VoxiconError
from atlas_core.io.atomic import write_atomically
from atlas_core.io.tables import write_table
from atlas_core.progress import Progress, ignore_progress

SUFFIXES = (".csv", ".tsv", ".xlsx", ".txt")
HEADER = ("study_id", "study", "pmid", "doi", "experiment_id", "contrast", "subjects", "x", "y", "z", "space")
# These are written only on an article's first row.
ARTICLE_COLUMNS = ("year", "title", "authors", "journal", "abstract")
MAX_WORKBOOK_ROWS = 1_048_575
MAX_CELL_LENGTH = 32_767
CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")


def save_corpus(
    corpus: Corpus, path: Path | str, overwrite: bool = False, progress: Progress = ignore_progress
) -> None:
    """Save a corpus as a table or a Sleuth file, with its foci in MNI mm.

    Neither format stores word counts, and a Sleuth file stores no abstracts. An experiment whose sample
    size is unknown has no Subjects line in a Sleuth file, and needs one before an ALE analysis.

    Parameters
    ----------
    corpus : Corpus
        The corpus to save.
    path : str or Path
        The suffix selects the format: .csv, .tsv, .xlsx, or .txt for Sleuth.
    overwrite : bool, default False
        Replace an existing file.
    progress : callable, optional
        Called as ``progress(stage, fraction)``.

    Raises
    ------
    VoxiconError
        If the suffix is unknown, the file exists and `overwrite` is false, or it cannot be written.
    """
    path = Path(path)
    suffix = path.suffix.lower()
    if suffix not in SUFFIXES:
        raise VoxiconError(
            f"Cannot save {path.name}: the name must end in .csv, .tsv, .xlsx or .txt (Sleuth)."
        )
    with write_atomically(path, overwrite=overwrite) as staged:
        if suffix == ".txt":
            with staged.open("w", encoding="utf-8", errors="replace") as file:
                file.writelines(f"{line}\n" for line in _iter_sleuth_lines(corpus, progress))
        elif suffix == ".xlsx":
            _write_workbook(staged, corpus, progress)
        else:
            write_table(staged, HEADER + ARTICLE_COLUMNS, _iter_rows(corpus, progress))


def describe_omissions(corpus: Corpus, path: Path | str) -> str:
    """Return a description of the data that the format of `path` cannot store, or ""."""
    is_sleuth = Path(path).suffix.lower() == ".txt"
    unknown_count = int((corpus.experiment_subjects == 0).sum())
    space_note = corpus.report.describe_unknown_spaces()
    sentences = {
        "The file holds no word counts; a saved atlas does.": corpus.word_counts is not None,
        "A Sleuth file holds no abstracts; a table does.": is_sleuth
        and any(article.abstract for article in corpus.articles),
        (
            f"Experiments with an unknown sample size ({unknown_count:,}) have no Subjects line. "
            "GingerALE and NiMARE need one for each experiment, to set the width of its kernel."
        ): is_sleuth and unknown_count > 0,
        f"{space_note} The file declares them as MNI.": bool(space_note),
    }
    return " ".join(sentence for sentence, applies in sentences.items() if applies)


def _iter_experiments(
    corpus: Corpus, progress: Progress
) -> Iterator[tuple[int, int | None, list[list[float]]]]:
    """Yield (article index, experiment index, foci). An article without foci has the experiment None."""
    for article_index in range(len(corpus.articles)):
        progress("Saving the corpus", article_index / len(corpus.articles))
        rows = slice(corpus.focus_starts[article_index], corpus.focus_starts[article_index + 1])
        foci: dict[int | None, list[list[float]]] = {}
        for experiment, point in zip(
            corpus.focus_experiment[rows].tolist(), corpus.foci[rows].tolist(), strict=True
        ):
            foci.setdefault(experiment, []).append([_round_coordinate(value) for value in point])
        for experiment, points in (foci or {None: []}).items():
            yield article_index, experiment, points


def _round_coordinate(value: float) -> float:
    return int(value) if value.is_integer() else round(value, 6)


def _iter_rows(corpus: Corpus, progress: Progress) -> Iterator[list[object]]:
    previous_article_index = None
    for article_index, experiment, points in _iter_experiments(corpus, progress):
        article = corpus.articles[article_index]
        start: list[object] = [
            article_index + 1,
            _remove_control_characters(article.study),
            article.pmid,
            _remove_control_characters(article.doi),
        ]
        if experiment is None:
            rows = [start + [""] * 7]
        else:
            label, subjects = (
                _remove_control_characters(corpus.experiment_labels[experiment]),
                int(corpus.experiment_subjects[experiment]),
            )
            rows = [[*start, experiment + 1, label, subjects or "n/a", *point, "MNI"] for point in points]
        texts = (article.title, article.authors, article.journal, article.abstract)
        for row in rows:
            yield row + (
                [""] * len(ARTICLE_COLUMNS)
                if previous_article_index == article_index
                else [article.year or "", *map(_remove_control_characters, texts)]
            )
            previous_article_index = article_index


def _remove_control_characters(text: str) -> str:
    return CONTROL_CHARACTERS.sub(" ", text)


def _write_workbook(path: Path, corpus: Corpus, progress: Progress) -> None:
    row_count = len(corpus.foci) + int((corpus.foci_per_article == 0).sum())
    if row_count > MAX_WORKBOOK_ROWS or any(
        len(article.abstract) > MAX_CELL_LENGTH for article in corpus.articles
    ):
        raise VoxiconError(
            f"Cannot save {path.name}: the corpus exceeds XLSX's row or cell size limit. Save it as .csv."
        )
    workbook = Workbook(write_only=True)
    sheet = workbook.create_sheet("Foci")

    def create_cell(value: object) -> object:
        if not (isinstance(value, str) and value.startswith(("=", "#"))):
            return None if value == "" else value
        text = WriteOnlyCell(sheet, value)
        text.data_type = "s"  # otherwise it is stored as a formula or an error value
        return text

    content = io.BytesIO()  # openpyxl leaves a file open after a write error
    try:
        sheet.append(HEADER + ARTICLE_COLUMNS)
        try:
            for row in _iter_rows(corpus, progress):
                sheet.append([create_cell(value) for value in row])
        except Cancelled:
            workbook.save(content)  # only this deletes openpyxl's temporary file
            raise
        workbook.save(content)
    except (OSError, SerialisationError) as error:
        with suppress(OSError, SerialisationError):
            if sheet._writer:
                sheet._writer.close()  # or its finalizer prints a traceback
        raise OSError(f"the temporary directory {tempfile.gettempdir()} is full or unwritable") from error
    path.write_bytes(content.getbuffer())


def _iter_sleuth_lines(corpus: Corpus, progress: Progress) -> Iterator[str]:
    if not len(corpus.foci):
        raise VoxiconError("A Sleuth file lists foci, and this corpus has none.")
    names = _create_unique_names(corpus.articles)
    heading_counts: Counter[str] = Counter()
    yield "// Reference=MNI"
    for article_index, experiment, points in _iter_experiments(corpus, progress):
        if experiment is None:
            continue
        article, study = corpus.articles[article_index], names[article_index]
        heading = f"{study}: {_format_comment(corpus.experiment_labels[experiment])}".strip()
        if SETTING.fullmatch(heading):  # a study named "Title", for example
            heading = f"Article {heading}"
        heading = _make_unique(heading, heading_counts, str.casefold)  # NiMARE overwrites a repeated heading
        settings = {
            "Study": study if split_heading(heading)[0] != study else "",
            "PMID": article.pmid,
            "DOI": article.doi,
            "Title": _format_comment(article.title),
            # NiMARE reads it from the last comment. A substitute for 0 would set a wrong ALE kernel.
            "Subjects": int(corpus.experiment_subjects[experiment]),
        }
        yield f"// {heading}"
        yield from (f"// {name}={value}" for name, value in settings.items() if value)
        yield from ("\t".join(map(str, point)) for point in points)
        yield ""


def _create_unique_names(articles: tuple[Article, ...]) -> list[str]:
    """Return a unique study name for each article, since GingerALE groups experiments by name."""
    names = []
    name_counts: Counter[str] = Counter()
    for number, article in enumerate(articles, 1):
        citation = (
            f"{parse_surname(article.authors).title()}, {article.year}"
            if article.authors and article.year
            else ""
        )
        name = (
            _format_comment(article.study)
            or citation
            or (f"PMID {article.pmid}" if article.pmid else f"Article {number}")
        )
        names.append(_make_unique(name, name_counts, compute_study_key))
    return names


def _make_unique(name: str, use_counts: Counter[str], compute_key: Callable[[str], str]) -> str:
    """Return `name`, with a number appended if its key is in `use_counts`, and record the result there."""
    key, unique_name = compute_key(name), name
    while compute_key(unique_name) in use_counts:
        use_counts[key] += 1
        unique_name = f"{name} ({use_counts[key]})"
    use_counts[compute_key(unique_name)] = 1
    return unique_name


def _format_comment(text: str) -> str:
    """Return `text` on one line, without the double slashes that would start another comment."""
    return re.sub("//+", "/", " ".join(_remove_control_characters(text).split()))
