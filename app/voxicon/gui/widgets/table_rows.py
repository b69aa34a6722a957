"""The rows of a RecordTable, with filtering and sorting. Cells are computed on demand."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from atlas_core.arrays import BoolArray, IntArray
from atlas_core.progress import Progress

Cell = str | float | None
SORT_KEY_BYTES = 64
SORT_BATCH_SIZE = 4096


@dataclass(frozen=True)
class Column:
    title: str
    get_cell: Callable[[int], Cell]  # takes a record index
    width: int = 0  # in digits; 0 stretches to the remaining width
    number_format: str | None = None  # for a column of numbers
    get_sort_key: Callable[[int], int] | None = None  # for text that is not sorted alphabetically
    has_words: bool = False  # the cells list terms, which can be clicked
    is_optional: bool = False  # hidden while the stretching column would be too narrow

    def format_cell(self, record: int) -> str:
        cell = self.get_cell(record)
        return "" if cell is None else format(cell, self.number_format or "")


@dataclass(frozen=True, eq=False)
class Rows:
    record_count: int
    columns: Sequence[Column]
    get_search_text: Callable[[int], str] = lambda record: ""
    is_muted: Callable[[int], bool] = lambda record: False

    def filter_and_sort(
        self, row_mask: BoolArray | None, search: str, column: int, descending: bool, progress: Progress
    ) -> IntArray:
        """Return the sorted indices of the records that contain every word of `search`; empty cells last."""
        records = np.arange(self.record_count) if row_mask is None else np.flatnonzero(row_mask)
        for word in search.casefold().split():
            progress("Searching", 0)
            texts = self._search_texts
            records = records[np.array([word in texts[record] for record in records.tolist()], bool)]
        if column < 0 or not len(records):
            return records
        if descending:
            records = records[::-1]  # reversed twice, so that ties keep their order
        keys = _compute_sort_keys(self.columns[column], records, progress)
        order = np.argsort(keys, kind="stable")[:: -1 if descending else 1]
        empty = (np.isnan(keys) if keys.dtype.kind == "f" else keys == b"")[order]
        return np.concatenate([records[order[~empty]], records[order[empty]]])

    @cached_property
    def _search_texts(self) -> list[str]:
        return [self.get_search_text(record).casefold() for record in range(self.record_count)]


def _compute_sort_keys(column: Column, records: IntArray, progress: Progress) -> np.ndarray:
    # NumPy sorts arrays without the GIL, whereas `sorted` would block the GUI thread.
    batches = []
    for start in range(0, len(records), SORT_BATCH_SIZE):
        progress("Sorting", start / len(records))
        cells = map(column.get_sort_key or column.get_cell, records[start : start + SORT_BATCH_SIZE].tolist())
        if column.get_sort_key or column.number_format is not None:
            batches.append(np.array(list(cells), float))
        else:
            # UTF-8 keeps the order of code points. With one dtype, concatenating is a plain copy.
            texts = (str(cell or "")[:SORT_KEY_BYTES].casefold() for cell in cells)
            batches.append(np.array([text.encode(errors="replace") for text in texts], f"S{SORT_KEY_BYTES}"))
    return np.concatenate(batches)
