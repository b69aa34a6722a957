"""A sheet of text cells, and the parser for delimited text."""

import importlib.util
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import chain, islice
from typing import Any, NamedTuple

from atlas_core.corpus.limits import MAX_COLUMNS, MAX_FILE_BYTES, MAX_FOCI, check_limit
from atlas_core.corpus.parsing.column_names import score_header
from atlas_core.corpus.parsing.files import InputFile
from atlas_core.errors import VoxiconError

DELIMITERS = "\t;,| "
HEADER_SEARCH_ROW_COUNT = 60  # of non-empty rows
SAMPLE_ROW_COUNT = 2000
CHUNK_CHARACTERS = 1 << 16
# An empty row, a horizontal rule, or a Markdown code fence.
SEPARATOR_LINE = re.compile(r"[-=_:+;,|\s]*+|```\w*\s*")
SPACE_WITHIN_NAME = re.compile(
    r" (?=[({\[](?:mm|vox|mni|tal|rai|lps)[)}\]])|(?<=brain) (?=region|area)|(?<=cluster) (?=size|index)",
    re.IGNORECASE,
)


class Row(NamedTuple):
    number: int
    cells: list[str]  # stripped of white space; at least one is non-empty


@dataclass(frozen=True)
class Sheet:
    name: str  # the file name, and the title if there is one
    title: str
    _rows: Iterator[Row]
    delimiter: str = ""  # "" in a workbook or HTML table, where cells cannot shift between columns
    text: str = ""  # the source of a delimited sheet
    line_count: int = 0
    is_hidden: bool = False
    captions: tuple[str, ...] = ()  # the text before an HTML table
    footnotes: tuple[str, ...] = ()  # the text after it
    # Of a worksheet: takes the columns that name articles and the number of the header row.
    check_article_count: Callable[[Sequence[int], int], None] | None = None

    @property
    def unit(self) -> str:
        return "line" if self.delimiter else "row"

    @cached_property
    def first_rows(self) -> list[Row]:
        return list(islice(self._rows, SAMPLE_ROW_COUNT))

    @property
    def has_more_rows(self) -> bool:
        return len(self.first_rows) == SAMPLE_ROW_COUNT

    def format_location(self, number: int) -> str:
        return f"{self.name}, {self.unit} {number}"

    def iter_rows(self) -> Iterator[Row]:
        """Yield every row. The rows after `first_rows` can be consumed only once."""
        return chain(self.first_rows, self._rows)


def create_sheet(file: InputFile, title: str, rows: Iterable[Row], **fields: Any) -> Sheet:
    name = f"{file.name}, sheet {title}" if title else file.name
    return Sheet(name, title, _iter_nonempty_rows(rows, name), **fields)


def parse_text_sheet(text: str, file: InputFile) -> Sheet:
    line_count = text.count("\n")
    check_limit(MAX_FOCI, line_count, "lines", file.name)
    head = text[:CHUNK_CHARACTERS]
    delimiter = max(DELIMITERS, key=lambda delimiter: _score_delimiter(head, delimiter))
    rows = _iter_text_rows(text, delimiter, file)
    return create_sheet(file, "", rows, delimiter=delimiter, text=text, line_count=line_count)


def convert_rows_to_lines(rows: Iterable[Row]) -> list[str]:
    """Return `rows` as tab-separated lines, padded with empty lines to preserve the row numbers."""
    lines: list[str] = []
    for number, cells in rows:
        lines += [*[""] * (number - len(lines) - 1), "\t".join(cells)]
    return lines


@cache
def _load_csv_module() -> Any:
    """Return a private instance of the CSV parser, whose field size limit is not the process's."""
    spec = importlib.util.find_spec("_csv")
    assert spec is not None and spec.loader is not None
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.field_size_limit(MAX_FILE_BYTES)  # a cell may contain an article's full text
    return module


def _parse_records(lines: Iterable[str], delimiter: str, strict: bool = False) -> Iterator[list[str]]:
    records: Iterator[list[str]] = _load_csv_module().reader(
        lines, delimiter=delimiter, skipinitialspace=True, strict=strict
    )
    return records


def _score_delimiter(text: str, delimiter: str) -> tuple[int, bool, int]:
    """Score `delimiter` by the column names that it reveals, then by the consistency of row widths."""
    lines = (
        _normalize_spaces(line, delimiter) for line in text.split("\n") if not SEPARATOR_LINE.fullmatch(line)
    )
    rows = list(islice(_parse_records(lines, delimiter), HEADER_SEARCH_ROW_COUNT))
    widths = Counter(len(row) for row in rows if len(row) > 1)
    width, matching_row_count = max(widths.items(), key=lambda item: item[1], default=(0, 0))
    is_consistent = 2 * matching_row_count > len(rows)
    if delimiter == " ":  # prose also contains recognized names
        rows = [row for row in rows if len(row) == width and is_consistent]
    # A delimiter inside a name, as in "x,y,z {mm}", does not occur in the rows below it.
    header_score = max(
        (
            score_header(row)
            for index, row in enumerate(rows)
            if index + 1 == len(rows) or any(len(below) > 1 for below in rows[index + 1 : index + 4])
        ),
        default=0,
    )
    return header_score if header_score > 1 else 0, delimiter != " " and is_consistent, matching_row_count


def _normalize_spaces(line: str, delimiter: str) -> str:
    """In a space-delimited line, collapse runs of spaces and join names such as "x (mm)"."""
    return SPACE_WITHIN_NAME.sub("", " ".join(line.split())) if delimiter == " " else line.strip(" ")


def _iter_text_rows(text: str, delimiter: str, file: InputFile) -> Iterator[Row]:
    record: list[str] = []  # the lines of the current row

    def iter_lines() -> Iterator[str]:
        start = 0
        while start < len(text):
            file.report_progress(start / len(text))
            end = text.find("\n", start + CHUNK_CHARACTERS) + 1 or len(text)
            for line in text[start:end].removesuffix("\n").split("\n"):
                record.append((_normalize_spaces(line, delimiter) if delimiter == " " else line) + "\n")
                yield record[-1]
            start = end

    lines, number, csv_error = iter_lines(), 1, _load_csv_module().Error
    records = _parse_records(lines, delimiter, strict=True)
    while True:
        try:
            cells = next(records, None)
        except csv_error:  # text after a closing quotation mark is tolerated within one line
            cells = next(_parse_records(chain(record.copy(), lines), delimiter))
            if len(record) > 1:
                _check_closed_quotes(record, delimiter, f"{file.name}, line {number}")
        if cells is None:
            return
        if not SEPARATOR_LINE.fullmatch(record[0]):
            yield Row(number, list(map(str.strip, cells)))
        number += len(record)
        record.clear()


def _check_closed_quotes(lines: list[str], delimiter: str, location: str) -> None:
    """Raise VoxiconError if a stray quotation mark has merged `lines` into one cell."""
    padding = re.compile(rf'" +(?={re.escape(delimiter)}|$)')
    unpadded = lines if delimiter == " " else [padding.sub('"', line) for line in lines]
    try:
        list(_parse_records(unpadded, delimiter, strict=True))
    except _load_csv_module().Error as error:
        raise VoxiconError(f"{location}: a quotation mark opens a cell and is not closed.") from error


def _iter_nonempty_rows(rows: Iterable[Row], name: str) -> Iterator[Row]:
    for row in rows:
        if len(row.cells) > MAX_COLUMNS:
            check_limit(MAX_COLUMNS, len(row.cells) if any(row.cells[MAX_COLUMNS:]) else 0, "columns", name)
            del row.cells[MAX_COLUMNS:]
        if any(row.cells):
            yield row
