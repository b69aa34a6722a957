"""Comparison of two parcellations: matched factors, splits, merges and changed voxels."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
lazy from nibabel import Nifti1Image

from atlas_core.anatomy import Volume
from atlas_core.arrays import IntArray
from atlas_core.errors import VoxiconError
from atlas_core.io.table_output import save_table
from atlas_core.model.factors.matching import count_overlaps, match_overlaps
from atlas_core.model.grid import create_bounding_grid
from atlas_core.progress import Progress, ignore_progress
from atlas_core.query.parcellation import Parcellation, ParcellationSource, read_parcellation

SPACING_RANGE = (2.0, 12.0)  # mm, of the grid on which labels are compared
MIN_CONTAINED_FRACTION = 0.5  # a factor is a part of another if more than this fraction lies inside it
MIN_RELATIVE_PART_SIZE = 0.1  # of the largest part; smaller ones are slivers at the edge of the common voxels


@dataclass(frozen=True)
class MatchedFactors:
    factor_a: int
    factor_b: int
    dice: float  # within the commonly labelled voxels
    name_a: str
    name_b: str
    words_a: tuple[str, ...]
    words_b: tuple[str, ...]


@dataclass(frozen=True)
class FactorPart:
    factor: int
    name: str
    share: float  # the fraction of the containing factor that this part covers


@dataclass(frozen=True)
class FactorDivision:
    """A factor of one parcellation that contains two or more factors of the other."""

    factor: int
    name: str
    parts: tuple[FactorPart, ...]  # by descending share


@dataclass(frozen=True, eq=False)
class Comparison:
    """The result of `compare_atlases`."""

    name_a: str
    name_b: str
    agreement: float
    common_volume_mm3: float
    matches: tuple[MatchedFactors, ...]
    unmatched_a: tuple[int, ...]
    unmatched_b: tuple[int, ...]
    splits: tuple[FactorDivision, ...]
    merges: tuple[FactorDivision, ...]
    changed: Volume

    def to_nifti(self) -> Nifti1Image:
        """Return the map that is 1 at the commonly labelled voxels whose labels are not matched."""
        return self.changed.to_nifti()

    def to_json(self) -> dict[str, Any]:
        records = {name: list(map(asdict, getattr(self, name))) for name in ("matches", "splits", "merges")}
        return {name: value for name, value in vars(self).items() if name != "changed"} | records


def compare_atlases(
    a: ParcellationSource, b: ParcellationSource, progress: Progress = ignore_progress
) -> Comparison:
    """Match the factors of two atlases one to one, within the voxels that both label.

    Parameters
    ----------
    a, b : Atlas, str, Path or nibabel image
        An atlas, a .voxicon file, or a 3D image of integer labels in MNI space. Grids and masks may differ:
        labels are compared on the finer grid, but no finer than 2 mm.
    progress : callable, optional
        Receives the stage name and the completed fraction.

    Returns
    -------
    Comparison
        `agreement` is the fraction of the common voxels with matched labels, and `common_volume_mm3` their
        volume. `matches` has `factor_a`, `factor_b`, `dice`, and both names and word lists. `splits` lists
        the factors of `a` that contain several of `b`, and `merges` the reverse; each has `factor`, `name`
        and `parts`. `unmatched_a` and `unmatched_b` are factor numbers. `to_nifti()` maps the changes.

    Raises
    ------
    VoxiconError
        If an input is unreadable or not a label image of at most 2,000 labels, or no voxel is in both.
    """
    progress("Reading the labels", 0)
    first, second = read_parcellation(a), read_parcellation(b)
    progress("Comparing", 0.5)
    grid = create_bounding_grid(
        float(np.clip(min(first.spacing, second.spacing), *SPACING_RANGE)), whole_brain=True
    )
    labels_a, labels_b = first.sample_parcels(grid.centres), second.sample_parcels(grid.centres)
    overlaps = count_overlaps(labels_a, labels_b, (len(first.numbers), len(second.numbers)))
    if not overlaps.any():
        raise VoxiconError(
            f"{first.name} and {second.name} label no common voxel. Check their masks, and that both are in "
            "MNI space."
        )
    sizes_a, sizes_b = overlaps.sum(axis=1), overlaps.sum(axis=0)
    # Factors outside the common voxels are excluded, so that none is matched in place of one inside.
    present_a, present_b = np.flatnonzero(sizes_a), np.flatnonzero(sizes_b)
    rows, columns = match_overlaps(overlaps[np.ix_(present_a, present_b)])
    rows, columns = present_a[rows], present_b[columns]
    has_overlap = overlaps[rows, columns] > 0  # the assignment also pairs the leftover factors
    rows, columns = rows[has_overlap], columns[has_overlap]
    expected_b = np.zeros(len(sizes_a) + 1, int)
    expected_b[rows + 1] = columns + 1
    is_changed = (labels_a > 0) & (labels_b > 0) & (expected_b[labels_a] != labels_b)
    return Comparison(
        name_a=first.name,
        name_b=second.name,
        agreement=float(overlaps[rows, columns].sum() / overlaps.sum()),
        common_volume_mm3=float(overlaps.sum() * grid.spacing**3),
        matches=tuple(
            MatchedFactors(
                factor_a=first.numbers[row],
                factor_b=second.numbers[column],
                dice=float(2 * overlaps[row, column] / (sizes_a[row] + sizes_b[column])),
                name_a=first.names[row],
                name_b=second.names[column],
                words_a=first.words[row],
                words_b=second.words[column],
            )
            for row, column in zip(rows, columns, strict=True)
        ),
        unmatched_a=tuple(np.delete(first.numbers, rows).tolist()),
        unmatched_b=tuple(np.delete(second.numbers, columns).tolist()),
        splits=_find_divisions(overlaps, first, second),
        merges=_find_divisions(overlaps.T, second, first),
        changed=grid.to_volume(is_changed.astype(np.uint8)),
    )


def save_comparison(comparison: Comparison, path: Path | str, *, overwrite: bool = False) -> None:
    """Write the matched factors of a comparison as a table.

    Parameters
    ----------
    comparison : Comparison
    path : str or Path
        A name that ends in .csv or .tsv.
    overwrite : bool
        Whether an existing file may be replaced.
    """
    header = (
        "factor_a",
        "factor_b",
        "dice",
        "name_a",
        "name_b",
        "words_a",
        "words_b",
        "a_splits_into",
        "b_merges",
    )
    splits, merges = (
        {division.factor: " ".join(str(part.factor) for part in division.parts) for division in divisions}
        for divisions in (comparison.splits, comparison.merges)
    )
    rows = (
        (
            *(match.factor_a, match.factor_b, round(match.dice, 4), match.name_a, match.name_b),
            *(", ".join(match.words_a), ", ".join(match.words_b)),
            *(splits.get(match.factor_a, ""), merges.get(match.factor_b, "")),
        )
        for match in comparison.matches
    )
    save_table(path, header, rows, overwrite=overwrite)


def format_agreement(comparison: Comparison) -> str:
    volume_cm3 = comparison.common_volume_mm3 / 1000
    return f"Agreement: {comparison.agreement:.0%} of {volume_cm3:,.0f} cm³ labelled by both"


def list_divisions(comparison: Comparison) -> list[tuple[str, str, str, float]]:
    """Return "split" or "merge", the containing factor, the part and its share, for every part."""
    return [
        (kind, f"{side}{division.factor} {division.name}", f"{other}{part.factor} {part.name}", part.share)
        for kind, side, other, divisions in (
            ("split", "A", "B", comparison.splits),
            ("merge", "B", "A", comparison.merges),
        )
        for division in divisions
        for part in division.parts
    ]


def _find_divisions(
    overlaps: IntArray, outer: Parcellation, inner: Parcellation
) -> tuple[FactorDivision, ...]:
    """Return the parcels of `outer` (rows) that contain two or more parcels of `inner` (columns)."""
    is_part = overlaps > MIN_CONTAINED_FRACTION * overlaps.sum(axis=0)
    is_part &= overlaps >= MIN_RELATIVE_PART_SIZE * (overlaps * is_part).max(axis=1, keepdims=True)
    divisions = []
    for row in np.flatnonzero(is_part.sum(axis=1) >= 2):
        shares = overlaps[row] / overlaps[row].sum()
        columns = [column for column in np.argsort(-shares, kind="stable") if is_part[row, column]]
        parts = (FactorPart(inner.numbers[i], inner.names[i], float(shares[i])) for i in columns)
        divisions.append(FactorDivision(outer.numbers[row], outer.names[row], tuple(parts)))
    return tuple(divisions)
