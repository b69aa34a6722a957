"""Parses a table's rows of foci, and groups them into studies and experiments."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from operator import itemgetter

import numpy as np

from atlas_core.arrays import Point
from atlas_core.corpus.corpus import Article
from atlas_core.corpus.parsed_file import ParsedFileBuilder
from atlas_core.corpus.parsing.columnar import EncodedRows
from atlas_core.corpus.parsing.declared_space import DeclaredSpace, parse_cell_space
from atlas_core.corpus.parsing.identifiers import compute_study_key, normalize_cell, parse_text
from atlas_core.corpus.parsing.numbers import parse_count
from atlas_core.corpus.parsing.sheets import SEPARATOR_LINE
from atlas_core.corpus.parsing.table import Table, get_summary_reason
from atlas_core.corpus.parsing.table_articles import parse_row_article, unescape_formula
from atlas_core.corpus.parsing.table_roles import IDENTIFYING_ROLES, find_experiment_columns

Cells = tuple[str, ...]
type Focus = tuple[int, Point, DeclaredSpace]  # the experiment index comes first
DITTO_MARKS = frozenset({'"', "''", "“", "”", "〃", "ditto"})
CITATION = re.compile(r"(?:[^\W\d]|[ .,&'(]){1,60}(?:19|20)\d\d[a-z]?\)?")


def _compute_name_key(cell: str) -> str:
    """Return a key that ignores punctuation in citations such as "Roe et al., 2010", but not elsewhere."""
    if cell.isascii() and cell.isdigit():
        return cell
    name = normalize_cell(cell)
    return compute_study_key(name) if CITATION.fullmatch(name) else name


def _compute_label_key(cell: str) -> str:
    """Return a key that ignores letter case and a final period."""
    return cell if cell.isascii() and cell.isdigit() else normalize_cell(cell).casefold().removesuffix(".")


def _is_inherited(cell: str) -> bool:
    return cell in DITTO_MARKS or not parse_text(cell)


def _create_cell_getter(columns: Sequence[int]) -> Callable[[list[str]], Cells]:
    if len(columns) > 1:
        return itemgetter(*columns)
    return (lambda cells: (cells[columns[0]],)) if columns else (lambda cells: ())


def _fill_empty_cells(cells: Sequence[str], defaults: Sequence[str]) -> Cells:
    if all(cells) and len(cells) <= len(defaults):
        return tuple(cells)
    return tuple([cell or default for cell, default in zip(cells, defaults, strict=False)])


@dataclass
class _Study:
    names: Cells  # the normalized identifying cells
    year: str
    cells: Cells
    article_index: int | None = None  # assigned at its first focus

    def matches_names(self, names: Cells, year: str) -> bool:
        if len(names) == 1 and names != self.names:  # the common case of a new study
            return False
        pairs = [(new, old) for new, old in zip(names, self.names, strict=True) if new and old]
        return bool(pairs) and all(new == old for new, old in pairs) and len({year, self.year} - {""}) < 2


class FociRowParser:
    """Parses rows of foci. Within a study, a blank cell inherits the value above it."""

    def __init__(self, table: Table, roles: dict[str, int], builder: ParsedFileBuilder) -> None:
        self.table, self.roles, self.builder = table, roles, builder
        naming = [role for role in IDENTIFYING_ROLES if role in roles] or roles.keys() & {"abstract"}
        self.get_name_cells = _create_cell_getter([roles[role] for role in naming])
        self.get_year_cells = _create_cell_getter([roles[role] for role in roles.keys() & {"year"}])
        keys, self.label_columns = find_experiment_columns(table, roles)
        self.get_key_cells = _create_cell_getter(keys)
        self.state_columns = list({*roles.values(), *keys, *table.order.columns})
        self.has_name_on_every_row = self._has_name_on_every_row()
        self.studies: dict[Cells, _Study] = {}  # keyed by year and all names, and by year and first name
        self.experiments: dict[tuple[int, Cells, str], int] = {}
        # State of the current row.
        self.study = None if naming else _Study((), "", ("",) * len(table.names))
        self.raw_name_cells: tuple[Cells, Cells] | None = None
        self.was_repeated = False  # whether the previous row repeated the name cells
        self.key: Cells = ()
        self.label = ""
        self.subjects = ""
        self.repeats_subjects = False  # whether the previous row's subjects cell was blank
        self.sample_key = ""  # distinguishes experiments that differ only in subject count
        self.space: DeclaredSpace | None = table.space
        self.rejection = ""  # why the last row with a valid point was excluded
        self.heading: tuple[int, list[str]] | None = None  # a row without coordinates, which may name others

    def parse_rows(self, encoded_rows: EncodedRows | None) -> None:
        for row in self.table.iter_rows(sample_only=encoded_rows is not None):
            if focus := self._parse_row(*row):
                self.builder.add_focus(*focus, row[0], self.table.row_order)
        if encoded_rows:
            self._parse_encoded_rows(encoded_rows)
        if self.heading:
            self._report_unused_heading(*self.heading)

    def _parse_encoded_rows(self, rows: EncodedRows) -> None:
        """Parse the first row of each group. The other rows differ from it only in their points."""
        table = self.table
        first_rows, row_groups = rows.group_rows(self.state_columns, _is_inherited)
        group_sizes = np.bincount(row_groups).tolist()
        has_points = rows.has_point[first_rows].tolist()
        results: list[tuple[int, int, bool]] = []  # the experiment or -1, the space, and whether it is RAI
        rejections: dict[int, str] = {}  # by group
        for group, (number, cells) in enumerate(rows.get_rows(first_rows)):
            if not group % 1024:
                table.file.report_progress(group / len(first_rows))
            focus = (
                self._parse_row(number, cells, "")
                if has_points[group]
                else self._parse_irregular_row(number, cells)
            )
            if focus:
                results.append((focus[0], focus[2], table.row_order == "RAI"))
            else:
                results.append((-1, 0, False))
                rejections[group] = self.rejection
            if group_sizes[group] > 1 and not self.was_repeated:
                self.was_repeated = any(self.get_name_cells(self._clear_ditto_marks(cells)))
        experiments, spaces, is_rai = np.array(results).T.take(row_groups, axis=1)
        is_unreported = experiments < 0
        is_unreported[first_rows] = False
        for number, cells in rows.get_rows(np.flatnonzero(is_unreported)):
            reason = rejections[row_groups[number - rows.first_number]]
            self._reject_row(number, self._clear_ditto_marks(cells), reason)
        used = np.flatnonzero(experiments >= 0)
        self.builder.add_foci(
            experiments[used],
            rows.points.take(used, axis=0),
            spaces[used],
            rows.first_number + used,
            is_rai[used] > 0,
        )

    def _parse_irregular_row(self, number: int, cells: list[str]) -> Focus | None:
        if SEPARATOR_LINE.fullmatch("".join(cells)) or cells == self.table.header_row.cells:
            return None
        return self._parse_row(number, cells, get_summary_reason(cells))

    def _parse_row(self, number: int, cells: list[str], reason: str) -> Focus | None:
        """Update the state from a row, and return its focus or report why it has none."""
        table, builder = self.table, self.builder
        if reason:
            self._skip_invalid_row(number, cells, reason)
            return None
        cells = self._clear_ditto_marks(cells)
        point = table.parse_point(number, cells)
        is_blank = point is None and not any(cells[column] for column in table.axes)
        if self.heading and (is_blank or not self._inherits_from_heading(self.heading[1], cells)):
            self._report_unused_heading(*self.heading)
        self.heading = None
        if not self._update_study(cells):
            self._reject_row(number, cells, "names no study")
            return None
        self._update_experiment(cells)
        if is_blank:
            self.heading = number, cells
        elif point is None:
            builder.add_invalid_row(number, " | ".join(cells[column] for column in table.axes))
        elif self.space is None:
            self._reject_row(number, cells, "its space is neither MNI nor Talairach")
        else:
            return self._get_experiment_index(number), point, self.space
        return None

    def _clear_ditto_marks(self, cells: list[str]) -> list[str]:
        if DITTO_MARKS.isdisjoint(cells):
            return cells
        axes = self.table.axes
        return [
            "" if cell in DITTO_MARKS and column not in axes else cell for column, cell in enumerate(cells)
        ]

    def _reject_row(self, number: int, cells: list[str], reason: str) -> None:
        self.builder.add_invalid_row(number, ", ".join(cells), reason)
        self.rejection = reason

    def _skip_invalid_row(self, number: int, cells: list[str], reason: str) -> None:
        """Report an invalid row. If it names another study, later blank cells must not inherit this one."""
        self.builder.add_invalid_row(number, ", ".join(cells), reason)
        names = tuple(map(_compute_name_key, self.get_name_cells(cells)))
        if any(names) and self.study and not self.study.matches_names(names, ""):
            self.study = self.raw_name_cells = None

    def _inherits_from_heading(self, heading: list[str], cells: list[str]) -> bool:
        """Return whether `cells` inherits its study or experiment from the `heading` row."""
        return any(
            any(part(heading)) and not any(part(cells)) for part in (self.get_name_cells, self.get_key_cells)
        )

    def _report_unused_heading(self, number: int, cells: list[str]) -> None:
        """Report a row without coordinates, and retain its article if it has an identifier or a text."""
        article, _ = parse_row_article(self.table, self.roles, cells)
        if self.study and (article.pmid or article.doi or article.abstract or article.title):
            self._get_article_index(self.study, number)
        self.builder.add_problem(number, f"has no coordinates: {' '.join(' '.join(cells).split())[:80]}")

    def _update_study(self, cells: list[str]) -> bool:
        """Update the current study from `cells`, and return whether the row has one."""
        raw_name_cells = self.get_name_cells(cells), self.get_year_cells(cells)
        if not any(raw_name_cells[0]):
            # If the table repeats names on every row, a blank name is missing, not inherited.
            if self.study is None or (self.has_name_on_every_row and self.was_repeated):
                return False
            if (
                self.study.names
                and len({normalize_cell("".join(raw_name_cells[1])), self.study.year} - {""}) > 1
            ):
                self.study = self.raw_name_cells = None  # a different year means a different study
            return self.study is not None
        self.was_repeated = raw_name_cells == self.raw_name_cells
        if self.was_repeated:
            return self.study is not None
        self.raw_name_cells, previous_study = raw_name_cells, self.study
        names, year = (
            tuple(map(_compute_name_key, raw_name_cells[0])),
            normalize_cell("".join(raw_name_cells[1])),
        )
        if not any(names):  # such as "NA"
            self.study = None
            return False
        keys = (year, *names), (year, next(filter(None, names)))
        for study in (previous_study, *map(self.studies.get, keys)):
            if study and study.matches_names(names, year):
                self._complete_study(study, names, year, cells)
                break
        else:
            study = _Study(names, year, tuple(cells))
        self.study = self.studies[keys[0]] = self.studies[keys[1]] = study
        if study is not previous_study:
            self.key, self.space = (), self.table.space
            self.label = self.subjects = self.sample_key = ""
        return True

    def _complete_study(self, study: _Study, names: Cells, year: str, cells: list[str]) -> None:
        """Fill the empty fields of `study` from a later row."""
        study.names, study.year = _fill_empty_cells(study.names, names), study.year or year
        previous_cells, study.cells = study.cells, _fill_empty_cells(study.cells, cells)
        if study.article_index is not None and study.cells != previous_cells:
            self.builder.articles[study.article_index] = parse_row_article(
                self.table, self.roles, study.cells
            )[0]

    def _update_experiment(self, cells: list[str]) -> None:
        key = self.get_key_cells(cells)
        if key != self.key:  # most rows match without normalization
            key = tuple(map(_compute_label_key, key))
        if key != self.key and (all(key) or not self.key or _fill_empty_cells(key, self.key) != self.key):
            self.key, self.sample_key, self.repeats_subjects = key, "", False
            parts = [parse_text(unescape_formula(cells[column])) for column in self.label_columns]
            self.label = parts[0] if len(parts) == 1 else "; ".join(dict.fromkeys(filter(None, parts)))
        if "subjects" in self.roles:
            subjects = cells[self.roles["subjects"]]
            if self.repeats_subjects and self.subjects and subjects not in ("", self.subjects):
                self.sample_key = subjects
            self.subjects, self.repeats_subjects = subjects or self.subjects, not subjects
        if "space" in self.roles and (cell := cells[self.roles["space"]]):
            declared_space = parse_cell_space(cell)
            self.space = self.table.space if declared_space is DeclaredSpace.UNSPECIFIED else declared_space

    def _get_article_index(self, study: _Study, number: int) -> int:
        if study.article_index is None:
            article, id = parse_row_article(self.table, self.roles, study.cells)
            if not study.names:
                article = Article(study=self.table.sheet.title or self.table.file.path.stem)
            study.article_index = self.builder.add_article(article, number, id)
        return study.article_index

    def _get_experiment_index(self, number: int) -> int:
        assert self.study is not None
        key = self._get_article_index(self.study, number), self.key, self.sample_key
        if (index := self.experiments.get(key)) is None:
            index = self.builder.add_experiment(key[0], self.label, parse_count(self.subjects))
            self.experiments[key] = index
        return index

    def _has_name_on_every_row(self) -> bool:
        """Return whether the sample repeats names more often than it leaves them blank."""
        padding = [""] * len(self.table.names)
        names = [self.get_name_cells(row.cells + padding) for row in self.table.sample_rows]
        repeat_count = sum(any(new) and new == old for old, new in pairwise(names))
        return repeat_count > sum(not any(name) for name in names)
