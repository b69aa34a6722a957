"""Column-wise parsing of large delimited tables with Arrow. Irregular tables are left to the row parser."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
lazy import pyarrow as pa
lazy from pyarrow import csv

from atlas_core.arrays import BoolArray, FloatArray, IntArray
from atlas_core.corpus.parsing.numbers import parse_number
from atlas_core.corpus.parsing.table import SUMMARY_ROW_LABELS, Table

MIN_LINE_COUNT = 20_000  # below this, importing Arrow takes longer than it saves
BLOCK_BYTES = 1 << 21  # Arrow parses blocks in parallel, and rejects a row that spans three


@dataclass(frozen=True)
class EncodedRows:
    """The lines after a table's sample rows. Each column is a list of distinct cells and an index per row."""

    first_number: int
    dictionaries: list[list[str]]
    indices: list[IntArray]
    points: FloatArray  # (rows, 3), with NaN in the rows that the row parser must see

    @cached_property
    def has_point(self) -> BoolArray:
        return np.asarray(np.isfinite(sum(self.points.T)))

    def group_rows(
        self, key_columns: Sequence[int], is_blank: Callable[[str], bool]
    ) -> tuple[IntArray, IntArray]:
        """Return each group's first row, ascending, and each row's group. A group agrees in `key_columns`.

        A row without a valid point is its own group. If any cell is blank, and so depends on the row above,
        each group is a run of consecutive rows.
        """
        is_invalid = ~self.has_point
        is_start = is_invalid | np.r_[True, is_invalid[:-1]]
        for column in key_columns:
            is_start[1:] |= np.diff(self.indices[column]) != 0
        starts, row_runs = np.flatnonzero(is_start), np.cumsum(is_start) - 1
        if any(any(map(is_blank, self.dictionaries[column])) for column in key_columns):
            return starts, row_runs
        keys = np.where(is_invalid[starts], starts + 1, 0)
        for column in key_columns:
            keys = keys * len(self.dictionaries[column]) + self.indices[column][starts]
            keys = np.unique(keys, return_inverse=True)[1]
        _, first_runs, keys = np.unique(keys, return_index=True, return_inverse=True)
        first_rows, run_groups = np.unique(starts[first_runs][keys], return_inverse=True)
        return first_rows, run_groups[row_runs]

    def get_rows(self, row_indices: IntArray) -> Iterator[tuple[int, list[str]]]:
        """Yield the line number and the cells of each row."""
        columns = (
            map(dictionary.__getitem__, indices[row_indices].tolist())
            for dictionary, indices in zip(self.dictionaries, self.indices, strict=True)
        )
        return zip(
            (self.first_number + row_indices).tolist(),
            map(list, zip(*columns, strict=True)),
            strict=True,
        )


def encode_remaining_rows(table: Table) -> EncodedRows | None:
    """Return the rows after the sample, or None unless each is one line with a cell for every column."""
    text, delimiter = table.sheet.text, table.sheet.delimiter
    if delimiter == " " or table.sheet.line_count < MIN_LINE_COUNT or list(map(len, table.axis_sets)) != [3]:
        return None
    if not table.sheet.has_more_rows:
        return None
    last_row = table.sheet.first_rows[-1]
    if any("\n" in cell for row in table.sample_rows for cell in row.cells):
        return None
    body = _skip_lines(text, last_row.number)
    columns = _read_columns(body, table, range(len(table.names)), skip_invalid_rows=False)
    if not columns or len(columns[0]) != table.sheet.line_count - last_row.number + (not text.endswith("\n")):
        return None
    dictionaries = [[cell.strip(" ") for cell in column.dictionary.to_pylist()] for column in columns]
    # The row parser treats a quotation mark after leading spaces as opening a cell, and Arrow does not.
    if any(cell.startswith('"') or "\n" in cell for dictionary in dictionaries for cell in dictionary):
        return None
    dictionaries = [list(map(str.strip, dictionary)) for dictionary in dictionaries]
    # Arrow's own conversion to NumPy imports pandas, which takes longer than the parsing.
    indices = [np.from_dlpack(column.indices) for column in columns]
    points = np.column_stack(
        [np.array(list(map(parse_number, dictionaries[axis])), float)[indices[axis]] for axis in table.axes]
    )
    points[np.array([cell.lower() in SUMMARY_ROW_LABELS for cell in dictionaries[0]])[indices[0]]] = np.nan
    return EncodedRows(last_row.number + 1, dictionaries, indices, points)


def count_distinct_cells(table: Table, column_indices: Sequence[int], rows: EncodedRows | None) -> int:
    """Return the largest number of distinct non-empty cells in one of the columns, or 0 if Arrow fails."""
    if rows:
        dictionaries = [[*table.get_values(column), *rows.dictionaries[column]] for column in column_indices]
    else:
        body = _skip_lines(table.sheet.text, table.header_row.number if table.has_header else 0)
        columns = _read_columns(body, table, column_indices, skip_invalid_rows=True) if column_indices else []
        dictionaries = [column.dictionary.to_pylist() for column in columns]
    return max((len(set(dictionary) - {""}) for dictionary in dictionaries), default=0)


def _skip_lines(text: str, line_count: int) -> str:
    match = re.match(rf"(?:[^\n]*+\n){{{line_count}}}", text)
    return text[match.end() :] if match else ""


def _read_columns(
    text: str, table: Table, column_indices: Sequence[int], skip_invalid_rows: bool
) -> list[Any]:
    """Return the columns as dictionary arrays, or an empty list if Arrow rejects `text`."""
    names = [str(column) for column in range(len(table.names))]
    try:
        parsed = csv.read_csv(
            pa.BufferReader(text.encode(errors="replace")),
            csv.ReadOptions(column_names=names, block_size=BLOCK_BYTES),
            csv.ParseOptions(
                delimiter=table.sheet.delimiter,
                newlines_in_values=skip_invalid_rows,  # otherwise the caller rejects such a cell
                ignore_empty_lines=False,
                invalid_row_handler=(lambda row: "skip") if skip_invalid_rows else None,
            ),
            csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.dictionary(pa.int32(), pa.string())),
                include_columns=[names[column] for column in column_indices],
            ),
        )
    except pa.ArrowException:
        return []
    return [column.combine_chunks() for column in parsed.columns] if len(parsed) else []
