"""The import report: counts, excluded rows and notes."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

# Keys of ImportReport.counts that more than one module uses.
INVALID_ROWS = "damaged rows left out"
OUT_OF_BOUNDS_FOCI = "foci far outside the head, left out"
REPEATED_FOCI = "foci repeated within an experiment, used once"
DUPLICATE_ARTICLE_FOCI = "foci of an article that appears twice, used once"
REORDERED_FOCI = "foci converted from RAI or LPS order"
UNKNOWN_SPACE_FOCI = "foci of unknown space, taken as MNI"
EMPTY_EXPERIMENTS = "experiments with no usable focus"
UNMATCHED_TEXTS = "text records that match no article"
UNMATCHED_REASONS = ("matches no article with foci", "matches no article for certain")


class Problem(NamedTuple):
    where: str  # the file's name, and the line or record
    reason: str

    @property
    def is_unmatched_text(self) -> bool:
        return self.reason.startswith(UNMATCHED_REASONS)


@dataclass(frozen=True)
class ImportReport:
    foci_read: int = 0  # well-formed rows, including repeated and out-of-bounds foci
    problems: tuple[Problem, ...] = ()  # each excluded row, file or unmatched record
    counts: Mapping[str, int] = frozendict()  # such as "foci converted from Talairach"
    notes: tuple[str, ...] = ()  # how the files were interpreted
    converted_studies: tuple[str, ...] = ()  # the names of those with foci converted from Talairach

    def __post_init__(self) -> None:
        object.__setattr__(self, "counts", frozendict(self.counts))

    @property
    def excluded_row_count(self) -> int:
        return sum(
            self.counts.get(key, 0)
            for key in (INVALID_ROWS, OUT_OF_BOUNDS_FOCI, REPEATED_FOCI, DUPLICATE_ARTICLE_FOCI)
        )

    def describe_unknown_spaces(self) -> str:
        """Return a sentence that counts the foci whose space was assumed, or ""."""
        count = self.counts.get(UNKNOWN_SPACE_FOCI)
        return f"The space of {count:,} foci is marked as unknown, and was taken as MNI." if count else ""

    def format_notes(self, max_name_count: int | None = None, separator: str = "; ") -> list[str]:
        """Return `notes`, and a sentence that lists the first `max_name_count` converted studies."""
        if not self.converted_studies:
            return list(self.notes)
        names = self.converted_studies[:max_name_count]
        omitted_count = len(self.converted_studies) - len(names)
        suffix = f"{separator}and {omitted_count:,} more" if omitted_count else ""
        return [*self.notes, f"Converted from Talairach to MNI: {separator.join(names)}{suffix}."]
