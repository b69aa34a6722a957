from dataclasses import replace
from itertools import permutations

import nibabel as nib
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from atlas_core.errors import VoxiconError
from atlas_core.mask import region_mask
from atlas_core.model.build import build_atlas
from atlas_core.model.settings import BuildSettings
from atlas_core.query.compare import compare_atlases
from atlas_core.query.lookup import read_place
from atlas_core.storage.atlas_file import save_atlas
from tests.synthetic import SYSTEMS


def create_label_image(data, spacing=8):
    affine = np.diag([spacing, spacing, spacing, 1.0])
    affine[:3, 3] = -24
    return nib.Nifti1Image(np.asarray(data, np.float32), affine)


@given(st.integers(0, 1000))
def test_agreement_and_dice_match_brute_force(seed):
    a, b = np.random.default_rng(seed).integers(0, 5, (2, 6, 6, 6))
    result = compare_atlases(create_label_image(a), create_label_image(10 * b))
    is_common = (a > 0) & (b > 0)
    a, b = a[is_common], b[is_common]
    expected = max((np.array([0, *order])[a] == b).mean() for order in permutations(range(1, 5)))
    assert result.agreement == pytest.approx(expected)
    assert result.changed.data.sum() == round((1 - expected) * len(a))
    for match in result.matches:
        in_a, in_b = a == match.factor_a, 10 * b == match.factor_b
        assert match.dice == pytest.approx(2 * (in_a & in_b).sum() / (in_a.sum() + in_b.sum()))


def test_split_is_the_reverse_of_a_merge_and_is_mapped_on_its_own_side():
    coarse = np.repeat([1, 1, 1, 2, 2, 2], 36).reshape(6, 6, 6)
    fine = np.repeat([7, 5, 5, 9, 9, 9], 36).reshape(6, 6, 6)
    result = compare_atlases(create_label_image(coarse), create_label_image(fine))
    (split,) = result.splits
    assert (split.factor, [part.factor for part in split.parts]) == (1, [5, 7])
    assert [part.share for part in split.parts] == pytest.approx([2 / 3, 1 / 3])
    assert (result.merges, result.unmatched_a, result.unmatched_b) == ((), (), (7,))
    image = result.to_nifti()
    assert set(nib.affines.apply_affine(image.affine, np.argwhere(image.get_fdata()))[:, 0]) == {-24}
    assert compare_atlases(create_label_image(fine), create_label_image(coarse)).merges == result.splits


def test_atlas_equals_its_renumbered_copy_and_its_flipped_label_image(synthetic_atlas):
    order = [2, 0, 1]
    renumbered = replace(
        synthetic_atlas,
        word_weights=synthetic_atlas.word_weights[:, order],
        voxel_weights=synthetic_atlas.voxel_weights[order],
    )
    image = renumbered.grid.to_volume(renumbered.labels).to_nifti().as_reoriented([[0, -1], [2, 1], [1, 1]])
    for other in (renumbered, image):
        result = compare_atlases(synthetic_atlas, other)
        assert result.agreement == 1 and not result.changed.data.any()
        assert [(match.factor_b, match.dice) for match in result.matches] == [(2, 1), (3, 1), (1, 1)]


def test_label_names_come_from_the_table_beside_the_image(tmp_path):
    path = tmp_path / "networks.nii.gz"
    nib.save(create_label_image(np.repeat([3, 8], 108).reshape(6, 6, 6)), path)
    (tmp_path / "networks.tsv").write_text("index\tname\n8\tDefault\n", encoding="utf-8")
    assert [match.name_b for match in compare_atlases(path, path).matches] == ["label 3", "Default"]


def test_comparison_across_grids_and_masks(synthetic_corpus, synthetic_atlas):
    settings = BuildSettings(factors=2, grid=5, restarts=1, mask=region_mask(["Temporal", "Fusiform"]))
    result = compare_atlases(synthetic_atlas, build_atlas(synthetic_corpus, settings, term_model=False))
    assert result.agreement > 0.95
    assert result.unmatched_a == (read_place(synthetic_atlas, SYSTEMS["hand"][0]).factor,)
    assert all(set(match.words_a[:3]) & set(match.words_b[:3]) for match in result.matches)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (np.full((6, 6, 6), 1.5), "must be integers"),
        (np.full((6, 6, 6), -2), "negative"),
        (np.zeros((6, 6, 6)), "has 0 labels"),
        (np.ones((6, 6, 6, 2)), "2 volumes"),
        (np.arange(13**3).reshape(13, 13, 13), "2,196 labels"),
        (np.pad([[[1]]], ((0, 5),) * 3), "no common voxel"),
    ],
)
def test_invalid_label_image_raises_specific_error(data, cause):
    other = np.pad([[[1]]], ((5, 0),) * 3)
    with pytest.raises(VoxiconError, match=cause):
        compare_atlases(create_label_image(data), create_label_image(other))


def test_command_prints_matches_and_writes_files(synthetic_atlas, cli_json, cli_error, tmp_path):
    path, outputs = tmp_path / "a.voxicon", ("-o", tmp_path / "m.tsv", "--map", tmp_path / "changed.nii.gz")
    save_atlas(synthetic_atlas, path)
    document = cli_json("compare", path, "overview", *outputs)
    assert 0 < document["agreement"] < 1
    assert [match["factor_a"] for match in document["matches"]] == [1, 2, 3] and document["splits"]
    assert len((tmp_path / "m.tsv").read_text(encoding="utf-8").splitlines()) == 4
    assert nib.load(tmp_path / "changed.nii.gz").get_fdata().max() == 1
    assert "already exists" in cli_error("compare", path, path, *outputs[2:])


def test_factors_without_overlap_are_not_matched():
    a, b = (np.repeat(row, 36).reshape(6, 6, 6) for row in ([1, 1, 1, 1, 1, 2], [1, 1, 1, 1, 2, 1]))
    result = compare_atlases(create_label_image(a), create_label_image(b))
    assert [(match.factor_a, match.factor_b) for match in result.matches] == [(1, 1)]
    assert (result.unmatched_a, result.unmatched_b) == ((2,), (2,))
    assert result.agreement == pytest.approx(4 / 6)
