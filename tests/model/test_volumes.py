import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

from atlas_core.mask import region_mask
from atlas_core.model import volumes
from atlas_core.model.coverage import count_nearby_articles, find_covered_voxels
from atlas_core.model.grid import create_brain_grid
from atlas_core.model.volume_basis import VolumeBasis
from atlas_core.model.volumes import compute_article_volumes, compute_word_volumes
from tests.synthetic import compute_reference_volumes, create_corpus


def create_random_corpus(seed, article_count=4):
    rng = np.random.default_rng(seed)
    sizes = (rng.integers(1, 7, rng.integers(0, 4)) for _ in range(article_count))
    scattered = [
        ("text", [rng.uniform(-70, 70, (size, 3)) for size in experiment_sizes]) for experiment_sizes in sizes
    ]
    return create_corpus([*scattered, ("text", [[(-40.3, 2.6, 1.1)], [(38, 0, 0), (41, 5, 2)]])])


def compute_relative_distance(actual, expected):
    return np.linalg.norm(actual - expected) / np.linalg.norm(expected)


@given(st.integers(0, 1000), st.floats(4, 20), st.sampled_from([8, 9.5, 12]))
def test_volumes_follow_the_formula(seed, sigma, spacing):
    corpus, grid = create_random_corpus(seed), create_brain_grid(spacing)
    expected = compute_reference_volumes(corpus, grid.centres, sigma)
    actual = compute_article_volumes(corpus, VolumeBasis.create_identity(grid, sigma))
    np.testing.assert_allclose(actual, expected, rtol=1e-4, atol=1e-6 * expected.max())


@pytest.mark.parametrize(("sigma", "spacing"), [(4, 2), (6, 3), (10, 2), (10, 4), (20, 4), (20, 12)])
@pytest.mark.parametrize("regions", [None, ["Insula"]])
def test_compressed_basis_error_is_below_half_a_percent(sigma, spacing, regions):
    corpus, grid = create_random_corpus(1), create_brain_grid(spacing, regions and region_mask(regions))
    basis = VolumeBasis.create_compressed(grid, sigma)
    assert (
        compute_relative_distance(
            basis.decode(compute_article_volumes(corpus, basis)),
            compute_reference_volumes(corpus, grid.centres, sigma),
        )
        < 5e-3
    )


def test_a_coarse_step_samples_the_same_volumes():
    corpus, basis = create_random_corpus(2), VolumeBasis.create_compressed(create_brain_grid(2), 10)
    coarse = basis.decode(compute_article_volumes(corpus, basis), step=4)
    assert (
        compute_relative_distance(coarse, compute_reference_volumes(corpus, create_brain_grid(8).centres, 10))
        < 5e-3
    )


def test_result_is_independent_of_block_size(monkeypatch):
    monkeypatch.setattr(volumes, "BLOCK_BYTES", 1)
    monkeypatch.setattr(volumes, "MIN_BLOCK_ARTICLES", 3)
    monkeypatch.setattr(volumes, "BATCH_VALUES", 1000)
    corpus, grid = create_random_corpus(3, article_count=10), create_brain_grid(8)
    words = np.random.default_rng(0).integers(0, 3, (11, 5)).astype(np.float32)
    actual = compute_word_volumes(csr_array(words), corpus, VolumeBasis.create_identity(grid, 10))
    assert (
        compute_relative_distance(actual, words.T @ compute_reference_volumes(corpus, grid.centres, 10))
        < 1e-5
    )


@pytest.mark.parametrize(("spacing", "voxel_count"), [(8, 2871), (4, 22969), (2, 184076)])
def test_grid_contains_every_aal_voxel_and_is_symmetric(spacing, voxel_count):
    grid = create_brain_grid(spacing)
    assert grid.size == voxel_count
    np.testing.assert_array_equal(grid.axes[0], -grid.axes[0][::-1])
    np.testing.assert_array_equal(grid.find_voxels(grid.centres + 0.4 * spacing), np.arange(voxel_count))


def test_nearby_article_counts_match_brute_force():
    rng = np.random.default_rng(0)
    corpus = create_corpus([("text", [rng.normal((-30, 0, 20), 25, (20, 3))]) for _ in range(300)])
    grid = create_brain_grid(6)
    expected = sum(
        (np.linalg.norm(grid.centres[:, None] - corpus.get_article_foci(article), axis=2) <= 10)
        .any(axis=1)
        .astype(int)
        for article in range(300)
    )
    actual = count_nearby_articles(corpus, grid)
    assert np.corrcoef(actual, expected)[0, 1] > 0.98
    assert actual.sum() == pytest.approx(expected.sum(), rel=0.1)


@pytest.mark.parametrize("sigma", [4, 10, 20])
def test_covered_voxels_are_within_three_sigmas(sigma):
    corpus, grid = create_random_corpus(4), create_brain_grid(6)
    nearest = np.linalg.norm(grid.centres[:, None] - corpus.foci, axis=2).min(axis=1)
    has_coverage = find_covered_voxels(corpus, grid, sigma, count_nearby_articles(corpus, grid))
    np.testing.assert_array_equal(has_coverage, nearest < 3 * sigma)
