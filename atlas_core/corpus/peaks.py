"""Reads peaks to look up. Unlike a corpus, they need no studies, and every row is retained in order."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from atlas_core.arrays import FloatArray
from atlas_core.corpus.errors import MissingSpaceError, UnknownFormatError
from atlas_core.corpus.limits import MAX_PEAKS, check_limit
from atlas_core.corpus.parsed_file import ParsedFile, ParsedFileBuilder
from atlas_core.corpus.parsing.afni import DIRECTION, detect_axis_order, has_report_header, parse_afni_rows
from atlas_core.corpus.parsing.axis_order import AXIS_SIGNS, ORDERS_BY_CODE, find_declared_order
from atlas_core.corpus.parsing.column_names import normalize_name
from atlas_core.corpus.parsing.declared_space import (
    TALAIRACH_NAME,
    DeclaredSpace,
    find_space_name,
    parse_cell_space,
    to_declared_space,
)
from atlas_core.corpus.parsing.files import InputFile, create_input_file, normalize_line_endings
from atlas_core.corpus.parsing.html_tables import is_html_table
from atlas_core.corpus.parsing.peak_lists import parse_peak_list
from atlas_core.corpus.parsing.sheet_selection import check_selections_used, parse_sheets, read_sheets
from atlas_core.corpus.parsing.sheets import Sheet, convert_rows_to_lines, parse_text_sheet
from atlas_core.corpus.parsing.sleuth_text import is_sleuth, parse_sleuth_lines
from atlas_core.corpus.parsing.table import Table
from atlas_core.corpus.parsing.workbooks import is_workbook
from atlas_core.corpus.readers import sdm
from atlas_core.corpus.report import REORDERED_FOCI, Problem
from atlas_core.errors import VoxiconError
from atlas_core.spaces import Space, convert_to_mni

LABEL_NAMES = ("label", "name", "region", "brainregion", "area", "roi", "location", "anatomy")
HEAD_LINE_COUNT = 200


@dataclass(frozen=True, eq=False)
class Peaks:
    mni: FloatArray  # (peaks, 3)
    labels: tuple[str, ...]  # "" for a row without a label
    header: tuple[str, ...]  # the names of the non-coordinate columns
    cells: tuple[tuple[str, ...], ...]  # each peak's cells in those columns
    problems: tuple[Problem, ...]  # the excluded rows and sheets
    notes: tuple[str, ...] = ()  # how the file was interpreted


@dataclass(frozen=True)
class _PeakRows:
    """The peaks of one sheet or file, before conversion to MNI."""

    parsed_file: ParsedFile
    header: tuple[str, ...] = ()
    cells: Sequence[tuple[str, ...]] = ()  # may be empty if `header` is
    label_column: int | None = None
    annotations: Sequence[str] = ()  # titles and footnotes
    sheet_title: str = ""


def read_peaks(
    path: Path | str,
    space: Space | None = None,
    *,
    columns: Mapping[str, str] | None = None,
    sheet: str | None = None,
) -> Peaks:
    """Read a table, list, Sleuth file or SDM study. `space` (default MNI) applies where it declares none."""
    file = create_input_file(path, space, columns, sheet)
    if sdm.matches_format(file):
        return _build_peaks(list(map(_label_by_experiment, sdm.read_file(file))), file)
    if not is_workbook(file) and not is_html_table(file):
        return _build_peaks([_parse_text(file.text, file)], file)
    parts, skipped = parse_sheets(file, lambda sheet: _parse_sheet(sheet, file), "coordinates")
    peaks = _build_peaks(parts, file)
    if is_html_table(file) and [part.header[:1] for part in parts] == [("Cluster Index",)] * 2:
        peaks = _drop_repeated_maxima(peaks, len(parts[0].parsed_file.points))
    return replace(peaks, problems=skipped.problems + peaks.problems, notes=skipped.notes + peaks.notes)


def list_sheet_titles(path: Path | str) -> tuple[str, ...]:
    """Return the titles that `sheet` accepts for `path`: none unless it is a workbook or an HTML page."""
    file = create_input_file(path)
    return tuple(sheet.title for sheet in read_sheets(file) if sheet.title)


def parse_peaks(text: str, space: Space | None = None, *, columns: Mapping[str, str] | None = None) -> Peaks:
    """Parse pasted text as `read_peaks` parses a file."""
    file = replace(create_input_file(Path(), space, columns), name="The list")
    return _build_peaks([_parse_text(normalize_line_endings(text), file)], file)


def _drop_repeated_maxima(peaks: Peaks, cluster_count: int) -> Peaks:
    """A FEAT report lists the maximum of each of its clusters again in its table of local maxima."""
    points = list(map(tuple, peaks.mni))
    maxima = set(points[:cluster_count])
    indices = [index for index, point in enumerate(points) if index < cluster_count or point not in maxima]
    mni = peaks.mni[indices]
    mni.flags.writeable = False
    return replace(
        peaks,
        mni=mni,
        labels=tuple(peaks.labels[index] for index in indices),
        cells=tuple(peaks.cells[index] for index in indices),
        notes=(*peaks.notes, "A cluster maximum that is in both tables of the FEAT report was read once."),
    )


def _parse_text(text: str, file: InputFile) -> _PeakRows:
    check_limit(MAX_PEAKS, text.count("\n") - 1, "lines", file.name)
    lines = text.split("\n")
    head = lines[:HEAD_LINE_COUNT]
    if is_sleuth(head):
        return _parse_sleuth(lines, ParsedFileBuilder(file))
    sheet = parse_text_sheet(text, file)
    order = "" if file.columns else detect_axis_order(head)
    is_report = order and has_report_header(head) and any(line.startswith(("#", '"#')) for line in head)
    if not sheet.first_rows:
        raise _create_no_peaks_error(file.name)
    table = None if is_report else _create_table(sheet, file)
    if table is not None and order and not table.axes and _has_direction_names(table):
        if not _has_afni_columns(table, head, order):
            raise table.create_columns_error(("x", "y", "z"), _guess_direction_axes(table))
        table = None
    if table is None:
        return _PeakRows(parse_afni_rows(lines, order, ParsedFileBuilder(file, is_in_mm=True)))
    if not file.columns and not _has_columns(table) and (peak_list := parse_peak_list(lines, file)):
        parsed_file, labels, annotations = peak_list
        if not any(labels):
            return _PeakRows(parsed_file, annotations=annotations)
        return _PeakRows(parsed_file, ("label",), [(label,) for label in labels], 0, annotations)
    return _parse_sheet(sheet, file)


def _has_direction_names(table: Table) -> bool:
    return bool(detect_axis_order([" ".join(table.names)])) or has_report_header([" ".join(table.names)])


def _has_afni_columns(table: Table, head: Sequence[str], order: str) -> bool:
    """Outside AFNI, names such as LR, AP and SI identify the axes and say nothing about their signs."""
    names = " ".join(table.names).lstrip("#").split()
    is_declared = has_report_header(head) or bool(find_declared_order(head))
    return is_declared or (order in ORDERS_BY_CODE.values() and len(names) == 3)


def _guess_direction_axes(table: Table) -> dict[str, int]:
    return {
        "xyz"[AXIS_SIGNS[name[0]][0]]: column
        for column, name in enumerate(table.names)
        if re.fullmatch(DIRECTION, name) and name[0] in AXIS_SIGNS
    }


def _has_columns(table: Table) -> bool:
    """Return whether `table` is more than a plain list. Numbers under other names may not be coordinates."""
    is_delimited = table.sheet.delimiter != " "
    if table.axes:
        return table.has_header or (is_delimited and len(table.names) > 3)
    named_column_count = sum(bool(table.names[column]) for column in table.numeric_columns)
    return table.has_header and (bool(table.candidate_sets) or (is_delimited and named_column_count >= 3))


def _parse_sheet(sheet: Sheet, file: InputFile) -> _PeakRows:
    if not sheet.delimiter and is_sleuth(convert_rows_to_lines(sheet.first_rows[:HEAD_LINE_COUNT])):
        builder = ParsedFileBuilder(file, sheet.name, sheet.unit)
        return replace(
            _parse_sleuth(convert_rows_to_lines(sheet.iter_rows()), builder), sheet_title=sheet.title
        )
    table = _create_table(sheet, file)
    if table.axes:
        return _parse_table(table)
    if table.may_contain_foci or len(table.numeric_columns) >= 3:
        space_guess = dict(zip(["space"], table.find_by_role("space"), strict=False))
        raise table.create_columns_error(("x", "y", "z"), table.guessed_axes | space_guess)
    raise _create_no_peaks_error(sheet.name)


def _create_no_peaks_error(name: str) -> UnknownFormatError:
    return UnknownFormatError(
        f"{name} holds no peaks. Give x, y and z in mm on each line, such as -42, 20, 14."
    )


def _create_table(sheet: Sheet, file: InputFile) -> Table:
    """Select MNI over Talairach columns, and in a table with no header its only three numeric columns."""
    table = Table(sheet, file)
    if table.axes or table.selected_columns.keys() & {"x", "y", "z", "coordinates"}:
        return table
    spaces = [find_space_name(table.get_label(axes)) for axes in table.candidate_sets]
    if len(spaces) == 2 and set(spaces) == {"mni", "talairach"}:
        axes = table.candidate_sets[spaces.index("mni")]
    elif not table.has_header and len(table.numeric_columns) == 3:
        axes = tuple(table.numeric_columns)
    else:
        return table
    roles = ("x", "y", "z") if len(axes) == 3 else ("coordinates",)
    columns = {role: table.header[column] for role, column in zip(roles, axes, strict=True)}
    return Table(sheet, replace(file, columns={**file.columns, **columns}))


def _parse_sleuth(lines: list[str], builder: ParsedFileBuilder) -> _PeakRows:
    return _label_by_experiment(parse_sleuth_lines(lines, builder, default_space="mni"))


def _label_by_experiment(parsed_file: ParsedFile) -> _PeakRows:
    experiments = zip(parsed_file.experiment_article, parsed_file.experiment_labels, strict=True)
    names = [(parsed_file.articles[article].study, label) for article, label in experiments]
    cells = [names[experiment] for experiment in parsed_file.focus_experiment]
    return _PeakRows(parsed_file, ("study", "experiment"), cells, 0)


def _parse_table(table: Table) -> _PeakRows:
    builder = table.create_builder()
    space_column = table.space_column
    coordinate_columns = {column for axes in table.axis_sets for column in axes}
    other_columns = [
        column
        for column in range(len(table.names))
        if column not in coordinate_columns and table.get_values(column)
    ]
    rows, annotations = [], [*table.titles, *table.sheet.footnotes]
    space: DeclaredSpace | None = table.space
    # A space that few rows declare is inherited by the rows below. Otherwise a blank cell is unspecified.
    is_inherited = space_column is not None and 2 * len(table.get_values(space_column)) <= len(
        table.sample_rows
    )
    for number, cells, reason in table.iter_rows():
        point = None if reason else table.parse_point(number, cells)
        if space_column is not None and not reason and (cells[space_column] or not is_inherited):
            space = parse_cell_space(cells[space_column])
        if point is None:
            annotations.append(" ".join(cells).strip())
            builder.add_invalid_row(number, annotations[-1], reason or "not three numbers")
        elif space is None:
            builder.add_invalid_row(number, ", ".join(cells), "its space is neither MNI nor Talairach")
        else:
            row_space = table.space if space is DeclaredSpace.UNSPECIFIED else space
            builder.add_focus(0, point, row_space, number, table.row_order)
            rows.append(tuple(cells[column] for column in other_columns))
            check_limit(MAX_PEAKS, len(rows), "peaks", table.sheet.name)
    label_candidates = [
        *(
            column
            for name in LABEL_NAMES
            for column in other_columns
            if normalize_name(table.names[column]) == name
        ),
        *(column for column in other_columns if column not in (*table.numeric_columns, space_column)),
    ]
    return _PeakRows(
        replace(builder.build_parsed_file(), selected_roles=table.selected_roles),
        tuple(table.header[column] for column in other_columns),
        rows,
        other_columns.index(label_candidates[0]) if label_candidates else None,
        annotations,
        table.sheet.title,
    )


def _convert_to_mni(part: _PeakRows, space: Space | None) -> FloatArray:
    """MNI is not assumed if a title or footnote mentions Talairach."""
    parsed_file = part.parsed_file
    is_unspecified = np.isin(parsed_file.focus_spaces, (DeclaredSpace.UNSPECIFIED, DeclaredSpace.UNKNOWN))
    if (
        is_unspecified.any()
        and not space
        and any(TALAIRACH_NAME.search(text.lower()) for text in part.annotations)
    ):
        raise MissingSpaceError(parsed_file.path, parsed_file.locate_focus(int(is_unspecified.argmax())))
    spaces = np.where(is_unspecified, to_declared_space(space or "mni"), parsed_file.focus_spaces)
    is_talairach = (spaces == DeclaredSpace.TALAIRACH)[:, None]
    return np.where(is_talairach, convert_to_mni(parsed_file.points, "talairach"), parsed_file.points)


def _build_peaks(parts: list[_PeakRows], file: InputFile) -> Peaks:
    """Concatenate `parts`. Peaks from several sheets get a first column with the sheet's title."""
    reports = [part.parsed_file.report for part in parts]
    problems = tuple(problem for report in reports for problem in report.problems)
    check_selections_used(
        [file], [replace(part.parsed_file, has_sheets=bool(part.sheet_title)) for part in parts]
    )
    parts = [part for part in parts if len(part.parsed_file.points)]
    if not parts:
        first_problem = "".join(f" ({location}: {reason})" for location, reason in problems[:1])
        raise VoxiconError(f"{file.name} holds no peaks{first_problem}.")
    mni = np.concatenate([_convert_to_mni(part, file.space) for part in parts])
    check_limit(MAX_PEAKS, len(mni), "peaks", file.name)
    mni.flags.writeable = False

    header = tuple(dict.fromkeys(name for part in parts for name in part.header))
    has_sheet_column = len(parts) > 1 and bool(parts[0].sheet_title)
    labels, rows = [], []
    for part in parts:
        sheet_cells = (part.sheet_title,) * has_sheet_column
        for cells in part.cells or [()] * len(part.parsed_file.points):
            cells_by_name = dict(zip(part.header, cells, strict=True))
            rows.append((*sheet_cells, *(cells_by_name.get(name, "") for name in header)))
            labels.append("".join(sheet_cells) if part.label_column is None else cells[part.label_column])
    notes = [note for report in reports for note in report.notes]
    if reordered_count := sum(report.counts.get(REORDERED_FOCI, 0) for report in reports):
        notes.append(f"{file.name} is in RAI or LPS order: x and y were negated in {reordered_count:,} rows.")
    sheet_header = ("source_sheet" if "sheet" in header else "sheet",) * has_sheet_column
    return Peaks(mni, tuple(labels), sheet_header + header, tuple(rows), problems, tuple(notes))
