"""The used ranges of an Excel workbook, which python-calamine allocates whole, however sparse they are."""

import io
import re
import struct
import zipfile

lazy from openpyxl.utils import column_index_from_string

XLS_DIMENSIONS_RECORD = re.compile(
    rb"\x00\x02\x0e\x00(..\x00\x00..[\x00\x01]\x00.\x00.[\x00\x01])\x00\x00", re.DOTALL
)
XLSX_NONEMPTY_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]{1,3})(\d{1,7})"[^<>]*(?<!/)>')


def count_xls_cells(data: bytes) -> int:
    """Return the total size of the used ranges that the sheets' DIMENSIONS records declare."""
    ranges = (struct.unpack("<IIHH", record) for record in XLS_DIMENSIONS_RECORD.findall(data))
    return sum(max(0, bottom - top) * max(0, right - left) for top, bottom, left, right in ranges)


def count_xlsx_cells(data: bytes) -> int:
    """Return the total size of the ranges from A1 to each sheet's last non-empty row and column."""
    cell_count = 0
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        for name in archive.namelist():
            if name.startswith("xl/worksheets/"):
                columns, row_count = {b"A"}, 0
                for match in XLSX_NONEMPTY_CELL.finditer(archive.read(name)):
                    columns.add(match[1])
                    row_count = max(row_count, int(match[2]))
                cell_count += row_count * max(column_index_from_string(column.decode()) for column in columns)
    return cell_count
