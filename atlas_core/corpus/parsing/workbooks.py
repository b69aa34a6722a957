"""XLSX, XLS and ODS workbooks as rows of text cells."""

import io
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from itertools import islice
from typing import Any

lazy import python_calamine as calamine
lazy from lxml import etree

from atlas_core.corpus.limits import (
    MAX_ARTICLES,
    MAX_COLUMNS,
    MAX_FILE_BYTES,
    MAX_FOCI,
    MAX_WORKSHEET_CELLS,
    check_limit,
)
from atlas_core.corpus.parsing.excel_sizes import count_xls_cells, count_xlsx_cells
from atlas_core.corpus.parsing.files import InputFile
from atlas_core.corpus.parsing.sheets import Row, Sheet, create_sheet
from atlas_core.errors import VoxiconError
lazy from atlas_core.memory import check_memory, get_available_memory

type MergedRange = tuple[int, int, int]  # the first row, last row and first column, from 0

CELL_UNIT = "cells between its first and last used ones"
OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"
ODS_MIME_TYPE = b"application/vnd.oasis.opendocument.spreadsheet"
ODS_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
ODS_ROWS_REPEATED = f"{ODS_TABLE}number-rows-repeated"
ODS_COLUMNS_REPEATED = f"{ODS_TABLE}number-columns-repeated"
ODS_ROWS_SPANNED = f"{ODS_TABLE}number-rows-spanned"
# python-calamine aborts the process if an allocation fails, so memory is checked first.
BYTES_PER_ODS_CELL, BYTES_PER_XLS_CELL, BYTES_PER_XLSX_CELL = 100, 64, 40
ODS_TEXT_COPY_COUNT = 3


def is_workbook(file: InputFile) -> bool:
    return file.data.startswith(OLE_SIGNATURE) or "xl/workbook.xml" in file.zip_members or _is_ods(file)


def read_worksheets(file: InputFile) -> list[Sheet]:
    """Return every worksheet, hidden ones included. The cells of each are parsed on first use."""
    with file.wrap_parser_errors("workbook"):
        ods_ranges = _scan_ods_sheets(file) if _is_ods(file) else None
        if ods_ranges is None:
            _check_excel_size(file)
        try:
            workbook = calamine.CalamineWorkbook.from_filelike(io.BytesIO(file.data))
        except calamine.CalamineError as error:
            if not file.data.startswith(OLE_SIGNATURE):
                raise
            raise VoxiconError(
                f"{file.name} is a corrupt or password-protected workbook, or another kind of Office file. "
                "Save the table as XLSX or CSV, without a password."
            ) from error

    @cache
    def load_worksheet(title: str) -> Any:
        try:
            return workbook.get_sheet_by_name(title, load_merged_cells=ods_ranges is None)
        except calamine.CalamineError as error:
            if "Cell limit" in str(error):
                check_limit(MAX_WORKSHEET_CELLS, MAX_WORKSHEET_CELLS + 1, CELL_UNIT, file.name)
            raise

    return [
        create_sheet(
            file,
            sheet.name,
            _iter_rows(load_worksheet, sheet.name, ods_ranges, file),
            check_article_count=partial(_check_article_count, load_worksheet, sheet.name, file),
            is_hidden=sheet.visible != calamine.SheetVisibleEnum.Visible,
        )
        for sheet in workbook.sheets_metadata
        if sheet.typ == calamine.SheetTypeEnum.WorkSheet
    ]


def _is_ods(file: InputFile) -> bool:
    if "mimetype" not in file.zip_members or "content.xml" not in file.zip_members:
        return False
    with file.wrap_parser_errors("workbook"), zipfile.ZipFile(io.BytesIO(file.data)) as archive:
        return archive.read("mimetype").startswith(ODS_MIME_TYPE)


def _check_excel_size(file: InputFile) -> None:
    if file.data.startswith(OLE_SIGNATURE):  # every sheet is loaded on opening
        cell_count, bytes_per_cell = count_xls_cells(file.data), BYTES_PER_XLS_CELL
    elif get_available_memory() < BYTES_PER_XLSX_CELL * MAX_WORKSHEET_CELLS:  # otherwise any sheet fits
        cell_count, bytes_per_cell = count_xlsx_cells(file.data), BYTES_PER_XLSX_CELL
    else:
        return
    check_limit(MAX_WORKSHEET_CELLS, cell_count, CELL_UNIT, file.name)
    check_memory(bytes_per_cell * cell_count, f"Reading {file.name}")


def _check_article_count(
    load_worksheet: Callable[[str], Any],
    title: str,
    file: InputFile,
    columns: Sequence[int],
    header_number: int,
) -> None:
    """Raise VoxiconError if one of `columns` has more than MAX_ARTICLES distinct values below the header."""
    with file.wrap_parser_errors("workbook"):
        worksheet = load_worksheet(title)
        last_row, last_column = worksheet.end
        if last_row < MAX_ARTICLES:
            return
        for column in columns:
            file.report_progress(0)
            # A row omits the empty columns at its start, so it is indexed from its end.
            offset, rows = column - last_column - 1, islice(worksheet.iter_rows(), header_number, None)
            values = {row[offset] for row in rows if len(row) >= -offset} - {""}
            check_limit(MAX_ARTICLES, len(values), "articles", f"{file.name}, sheet {title}")


def _iter_rows(
    load_worksheet: Callable[[str], Any],
    title: str,
    ods_ranges: dict[str, list[MergedRange]] | None,
    file: InputFile,
) -> Iterator[Row]:
    """A merged cell's value is repeated in each row that it spans, in its first column."""
    with file.wrap_parser_errors("workbook"):
        worksheet = load_worksheet(title)
        if worksheet.end is None:
            return
        check_limit(MAX_FOCI, worksheet.end[0], "rows", file.name)
        check_limit(MAX_COLUMNS, worksheet.end[1] + 1, "columns", file.name)
        if ods_ranges is None:
            ranges = [(start[0], end[0], start[1]) for start, end in worksheet.merged_cell_ranges or ()]
        else:
            ranges = ods_ranges.get(title, [])
        ranges_by_row = defaultdict(list)
        for first_row, last_row, column in ranges:
            ranges_by_row[first_row].append((last_row, column))
        merged_cells: dict[int, tuple[int, str]] = {}  # by column: the last row, and the value
        for index, values in enumerate(worksheet.iter_rows()):
            if not index % 256:
                file.report_progress(min(1, index / (worksheet.end[0] + 1)))
            is_empty = values.count("") == len(values)
            if is_empty:
                continue
            cells = [""] * (worksheet.end[1] + 1 - len(values)) + list(map(_format_cell, values))
            for column, (last_row, value) in merged_cells.items():
                if index <= last_row:
                    cells[column] = value
            for last_row, column in ranges_by_row.get(index, ()):
                if column < len(cells):
                    merged_cells[column] = last_row, cells[column]
            yield Row(index + 1, cells)


def _format_cell(value: object) -> str:
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value).strip()


def _scan_ods_sheets(file: InputFile) -> dict[str, list[MergedRange]]:
    """Check the size of each sheet, and return the merged ranges by sheet title.

    python-calamine expands repeated cells on opening, and reports merged ranges only for Excel's formats.
    """
    with zipfile.ZipFile(io.BytesIO(file.data)) as archive:
        content = archive.read("content.xml")
    ranges: defaultdict[str, list[MergedRange]] = defaultdict(list)
    title, row_index, width = "", 0, 0
    cell_counts: dict[str, int] = {}  # of the used range, by sheet title
    tags = f"{ODS_TABLE}table", f"{ODS_TABLE}table-row"
    stream, repeated_character_count = io.BytesIO(content), 0
    for event, element in etree.iterparse(stream, ("start", "end"), tag=tags, resolve_entities=False):
        if event == "start" and element.tag == tags[0]:
            title, row_index, width = element.get(f"{ODS_TABLE}name", ""), 0, 0
        elif event == "end" and element.tag == tags[1]:
            if not row_index % 256:
                file.report_progress(stream.tell() / len(content))
            column = used_column_count = 0
            row_repeat_count = int(element.get(ODS_ROWS_REPEATED, 1))
            for cell in element:
                if (row_count := int(cell.get(ODS_ROWS_SPANNED, 1))) > 1:
                    ranges[title].append((row_index, row_index + row_count - 1, column))
                column += (repeat_count := int(cell.get(ODS_COLUMNS_REPEATED, 1)))
                if (copy_count := repeat_count * row_repeat_count) > 1:
                    repeated_character_count += copy_count * sum(map(len, cell.itertext()))
                if len(cell) or any(name.endswith("}value-type") for name in cell.attrib):
                    used_column_count = column
            row_index += row_repeat_count
            element.clear()
            if used_column_count:
                check_limit(MAX_FOCI, row_index, "rows", file.name)
                width = max(width, used_column_count)
                cell_counts[title] = row_index * width
                check_limit(MAX_WORKSHEET_CELLS, cell_counts[title], CELL_UNIT, file.name)
    check_limit(MAX_FILE_BYTES, repeated_character_count, "characters in repeated cells", file.name)
    text_bytes = ODS_TEXT_COPY_COUNT * repeated_character_count
    check_memory(BYTES_PER_ODS_CELL * sum(cell_counts.values()) + text_bytes, f"Reading {file.name}")
    return ranges
