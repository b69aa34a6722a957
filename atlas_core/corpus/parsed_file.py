"""The result of reading one file, before files are joined and foci are converted to MNI."""

from array import array
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np

from atlas_core.arrays import BoolArray, FloatArray, IntArray, Point
from atlas_core.corpus.corpus import Article, Corpus, WordCounts
from atlas_core.corpus.limits import MAX_ARTICLES, MAX_FOCI, MAX_PROBLEMS, check_limit
from atlas_core.corpus.parsing.axis_order import MNI_ORDER, convert_to_mni_order
from atlas_core.corpus.parsing.declared_space import DeclaredSpace
from atlas_core.corpus.parsing.files import InputFile
from atlas_core.corpus.parsing.units import check_not_metres, check_not_voxel_indices
from atlas_core.corpus.report import INVALID_ROWS, REORDERED_FOCI, UNMATCHED_TEXTS, ImportReport, Problem
from atlas_core.spaces import Space

# "studies" records become articles. "texts" records are merged into articles, and reported if unmatched.
# "catalogue" records are merged by PMID, and discarded if unmatched.
Kind = Literal["studies", "texts", "catalogue"]
PROGRESS_INTERVAL = 4096


def _create_empty_indices() -> IntArray:
    return np.empty(0, np.int64)


@dataclass(frozen=True, eq=False)
class ParsedFile:
    """Fields shared with Corpus have the same meaning, but experiments and foci need not be sorted."""

    path: Path
    name: str
    kind: Kind
    articles: Sequence[Article]
    locate_article: Callable[[int], str]
    article_ids: Sequence[str] = ()  # identifiers that are local to the user's tables
    article_spaces: Sequence[DeclaredSpace] = ()  # these apply to the articles' foci in other files
    experiment_article: IntArray = field(default_factory=_create_empty_indices)
    experiment_labels: Sequence[str] = ()
    experiment_subjects: IntArray = field(default_factory=_create_empty_indices)
    focus_experiment: IntArray = field(default_factory=_create_empty_indices)
    points: FloatArray = field(default_factory=lambda: np.empty((0, 3)))
    focus_spaces: IntArray = field(default_factory=_create_empty_indices)  # DeclaredSpace values
    locate_focus: Callable[[int], str] = str
    space: Space | None = None  # the user's option, for points with no declared space
    word_counts: WordCounts | None = None
    report: ImportReport = field(default_factory=ImportReport)
    selected_roles: frozenset[str] = frozenset()  # the roles whose column the user selected
    has_sheets: bool = False
    source_corpus: Corpus | None = None  # set if the file contains an assembled corpus


def convert_corpus_to_parsed_files(corpus: Corpus, path: Path, name: str) -> list[ParsedFile]:
    """Convert `corpus` for joining with other files. Its unmatched texts are matched again."""
    report = corpus.report
    studies = ParsedFile(
        path=path,
        name=name,
        kind="studies",
        articles=corpus.articles,
        locate_article=lambda index: f"{name}, article {index + 1}",
        experiment_article=corpus.experiment_article,
        experiment_labels=corpus.experiment_labels,
        experiment_subjects=corpus.experiment_subjects,
        focus_experiment=corpus.focus_experiment,
        points=corpus.foci,
        focus_spaces=np.full(len(corpus.foci), DeclaredSpace.MNI, np.int8),
        locate_focus=lambda index: f"{name}, focus {index + 1}",
        word_counts=corpus.word_counts,
        report=report,
        source_corpus=corpus,
    )
    if not corpus.unmatched_texts:
        return [studies if len(corpus.foci) or corpus.word_counts else replace(studies, kind="texts")]
    locations = [problem.where for problem in report.problems if problem.is_unmatched_text]
    locations += [name] * len(corpus.unmatched_texts)
    other_problems = tuple(problem for problem in report.problems if not problem.is_unmatched_text)
    return [
        replace(
            studies,
            report=replace(report, problems=other_problems, counts={**report.counts, UNMATCHED_TEXTS: 0}),
        ),
        ParsedFile(path, name, "texts", corpus.unmatched_texts, locations.__getitem__, source_corpus=corpus),
    ]


class ParsedFileBuilder:
    """Builds a ParsedFile row by row. A `location` is a line number, or a complete description."""

    def __init__(
        self,
        file: InputFile,
        name: str = "",
        unit: str = "line",
        *,
        is_in_mm: bool = False,
        is_table: bool = False,
    ) -> None:
        self.is_in_mm = is_in_mm  # whether the format or the file declares the unit
        self.is_table = is_table  # other formats specify mm, so they need stronger evidence of indices
        self.converted_studies: list[str] = []  # by the reader itself
        self.file, self.name, self.unit = file, name or file.name, unit
        self.articles: list[Article] = []
        self.counts: Counter[str] = Counter()
        self.notes: list[str] = []
        self._problems: list[Problem] = []
        self._article_locations: list[int | str] = []
        self._ids: list[str] = []
        self._article_spaces: list[DeclaredSpace] = []
        self._experiments: list[tuple[int, str, int]] = []
        self._focus_experiment, self._points, self._spaces = array("q"), array("d"), array("b")
        self._focus_lines = array("q")
        self._focus_descriptions: dict[int, str] = {}  # by index, for the foci that have no line number

    def add_article(
        self,
        article: Article,
        location: int | str,
        id: str = "",
        space: DeclaredSpace = DeclaredSpace.UNSPECIFIED,
    ) -> int:
        check_limit(MAX_ARTICLES, len(self.articles) + 1, "articles", self.name)
        self.articles.append(article)
        self._article_locations.append(location)
        self._ids.append(id)
        self._article_spaces.append(space)
        return len(self.articles) - 1

    def add_experiment(self, article: int, label: str = "", subject_count: int = 0) -> int:
        self._experiments.append((article, label, subject_count))
        return len(self._experiments) - 1

    def add_focus(
        self, experiment: int, point: Point, space: DeclaredSpace, location: int | str, order: str = ""
    ) -> None:
        if order and order != MNI_ORDER:
            point = convert_to_mni_order(point, order)
            self.counts[REORDERED_FOCI] += 1
        self._focus_experiment.append(experiment)
        self._points.extend(point)
        self._spaces.append(space)
        if isinstance(location, str):
            self._focus_descriptions[len(self._focus_lines)], location = location, 0
        self._focus_lines.append(location)
        if not len(self._spaces) % PROGRESS_INTERVAL:
            check_limit(MAX_FOCI, len(self._spaces), "foci", self.name)

    def add_foci(
        self,
        experiments: IntArray,
        points: FloatArray,
        spaces: IntArray,
        line_numbers: IntArray,
        is_rai: BoolArray,
    ) -> None:
        """Add many foci, as `add_focus` adds one. Each array has one row for each focus."""
        if is_rai.any():
            points = np.where(is_rai[:, None], points * (-1, -1, 1) + 0.0, points)
            self.counts[REORDERED_FOCI] += int(is_rai.sum())
        targets: list[array[Any]] = [self._focus_experiment, self._points, self._spaces, self._focus_lines]
        for target, values in zip(targets, (experiments, points, spaces, line_numbers), strict=True):
            target.frombytes(np.ascontiguousarray(values, target.typecode).ravel().view(np.uint8).data)

    @property
    def problem_count(self) -> int:
        return len(self._problems)

    def add_problem(self, location: int | str, reason: str) -> None:
        check_limit(MAX_PROBLEMS, len(self._problems) + 1, "damaged rows", self.name)
        self._problems.append(Problem(self.format_location(location), reason))

    def add_invalid_row(
        self, location: int | str, content: object, reason: str = "not three numbers"
    ) -> None:
        self.counts[INVALID_ROWS] += 1
        excerpt = " ".join(str(content)[:400].split())[:80].encode(errors="replace").decode()
        self.add_problem(location, f"left out, {reason}: {excerpt}" if excerpt else f"left out, {reason}")

    def format_location(self, location: int | str) -> str:
        return f"{self.name}, {self.unit} {location}" if isinstance(location, int) else location

    def _locate_focus(self, index: int) -> str:
        return self._focus_descriptions.get(index) or f"{self.name}, {self.unit} {self._focus_lines[index]}"

    def build_parsed_file(self, kind: Kind = "studies") -> ParsedFile:
        points = np.array(self._points).reshape(-1, 3)
        spaces = np.array(self._spaces, np.int8)
        check_not_metres(points, self.name)
        if not self.is_in_mm:
            has_declared_space = bool((spaces != DeclaredSpace.UNSPECIFIED).any())
            check_not_voxel_indices(points, self.name, has_declared_space, self.is_table)
        articles, labels, subjects = zip(*self._experiments, strict=True) if self._experiments else ((),) * 3
        return ParsedFile(
            path=self.file.path,
            name=self.name,
            kind=kind,
            articles=self.articles,
            locate_article=lambda index: self.format_location(self._article_locations[index]),
            article_ids=self._ids,
            article_spaces=self._article_spaces
            if set(self._article_spaces) - {DeclaredSpace.UNSPECIFIED}
            else (),
            experiment_article=np.array(articles, np.int64),
            experiment_labels=labels,
            experiment_subjects=np.array(subjects, np.int64),
            focus_experiment=np.array(self._focus_experiment, np.int64),
            points=points,
            focus_spaces=spaces,
            locate_focus=self._locate_focus,
            space=self.file.space,
            report=ImportReport(
                len(self._spaces),
                tuple(self._problems),
                self.counts,
                tuple(self.notes),
                tuple(self.converted_studies),
            ),
        )
