import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import nnls
from sklearn.decomposition import NMF

from atlas_core.model.factors import factorize as factorize_module
from atlas_core.model.factors.factorize import factorize
from atlas_core.model.factors.lee_seung import apply_multiplicative_update
from atlas_core.model.factors.low_rank import TargetMatrix
from atlas_core.model.factors.matching import match_factors
from atlas_core.model.factors.nnls import DouglasRachfordSolver, run_hals_sweeps
from atlas_core.model.factors.small_factors import enlarge_small_factors


def create_noisy_product(seed, word_count=60, voxel_count=90, factor_count=5, noise=0.3):
    rng = np.random.default_rng(seed)
    w, h = rng.random((word_count, factor_count)) ** 4, rng.random((factor_count, voxel_count)) ** 4
    return (w @ h + noise * (w @ h).mean() * rng.random((word_count, voxel_count))).astype(np.float32), h


def compute_reference_error(matrix, fit):
    return np.linalg.norm(matrix - fit.word_weights.T.astype(float) @ fit.voxel_weights) / np.linalg.norm(
        matrix.astype(float)
    )


@given(st.integers(0, 1000))
def test_lee_seung_update_matches_formula_and_is_monotonic(seed):
    rng = np.random.default_rng(seed)
    z, w, h = rng.random((12, 15)), rng.random((12, 3)), rng.random((3, 15))
    costs = []
    for _ in range(20):
        expected = h * (w.T @ z) / (w.T @ w @ h)
        apply_multiplicative_update(h, w.T @ w, w.T @ z)
        np.testing.assert_allclose(h, expected, atol=1e-11)
        costs.append(np.linalg.norm(z - w @ h))
        apply_multiplicative_update(w.T, h @ h.T, h @ z.T)
        costs.append(np.linalg.norm(z - w @ h))
    assert (np.diff(costs) <= 1e-12).all()


def test_lee_seung_error_decreases_monotonically():
    errors = []
    factorize(
        create_noisy_product(0)[0],
        4,
        solver="lee-seung",
        on_error=lambda restart, step, error: errors.append(error),
    )
    assert len(errors) > 50
    assert (np.diff(errors) < 1e-5).all()


@pytest.mark.parametrize("seed", range(6))
def test_fast_solver_error_is_at_most_lee_seung_and_scikit_learn(seed):
    matrix, _ = create_noisy_product(seed, factor_count=8)
    fast, slow = (factorize(matrix, 8, 2, seed, solver).best.error for solver in ("fast", "lee-seung"))
    peer = NMF(8, max_iter=2000, random_state=0).fit(matrix).reconstruction_err_ / np.linalg.norm(matrix)
    assert fast <= slow
    assert fast <= 1.005 * peer


@pytest.mark.parametrize("solver", ["fast", "lee-seung"])
def test_synthetic_factors_are_recovered(solver):
    matrix, truth = create_noisy_product(1, noise=0.01)
    best = factorize(matrix, 5, 3, solver=solver).best
    assert match_factors(truth, best.voxel_weights)[2].min() > 0.98


@given(
    st.integers(0, 1000),
    st.integers(1, 9),
    st.integers(1, 9),
    st.integers(1, 12),
    st.sampled_from([1e-9, 1, 1e6]),
)
def test_any_shape_rank_and_scale_gives_a_valid_fit_with_its_true_error(seed, words, voxels, factors, scale):
    matrix = create_noisy_product(seed, words, voxels, factor_count=2, noise=seed % 2)[0] * np.float32(scale)
    fit = factorize(matrix, factors, seed=seed).best
    assert fit.word_weights.shape == (factors, words)
    assert fit.word_weights.min() >= 0
    assert fit.voxel_weights.min() >= 0
    assert fit.error == pytest.approx(compute_reference_error(matrix, fit), abs=1e-5)
    rank_one = np.linalg.svd(matrix.astype(float), compute_uv=False)
    assert fit.error <= np.linalg.norm(rank_one[1:]) / np.linalg.norm(rank_one) + 2e-3


def test_result_depends_on_the_seed_and_not_on_the_error_callback():
    matrix, _ = create_noisy_product(2)
    default_seed, other_seed = factorize(matrix, 6, 3).best, factorize(matrix, 6, 3, seed=1).best
    plotted = factorize(matrix, 6, 3, on_error=lambda *point: None).best
    np.testing.assert_array_equal(default_seed.voxel_weights, plotted.voxel_weights)
    assert not np.array_equal(default_seed.voxel_weights, other_seed.voxel_weights)


def test_error_curves_decrease_to_the_restart_errors():
    curves = {}
    result = factorize(
        create_noisy_product(3)[0],
        5,
        3,
        on_error=lambda index, *point: curves.setdefault(index, []).append(point),
    )
    for index, expected in enumerate(result.restart_errors):
        steps, errors = np.transpose(curves[index])
        assert (np.diff(steps) > 0).all() and (np.diff(errors) <= 0).all()
        assert errors[-1] == pytest.approx(expected, rel=0.02)


@given(st.integers(0, 1000), st.integers(1, 30))
def test_both_least_squares_solvers_agree_with_scipy(seed, factors):
    rng = np.random.default_rng(seed)
    basis, targets = rng.random((factors, 80), np.float32) ** 3, rng.random((80, 6), np.float32)
    expected = np.array([nnls(basis.T, target)[0] for target in targets.T]).T
    swept = np.zeros((factors, 6), np.float32)
    run_hals_sweeps(swept, basis @ basis.T, basis @ targets, 300)
    np.testing.assert_allclose(swept, expected, atol=1e-3)
    np.testing.assert_allclose(
        DouglasRachfordSolver(basis @ basis.T).solve(basis @ targets, 100), expected, atol=1e-3
    )


def test_small_factor_is_enlarged_without_changing_the_product_much():
    rng = np.random.default_rng(0)
    words = rng.random((3, 40), np.float32) ** 4
    positions = np.linspace(0, 1, 200, dtype=np.float32)
    voxels = np.array([1 - positions, positions, 0.2 * np.exp(-np.square(8 * (positions - 0.5)))])
    matrix = words.T @ voxels
    assert 2 not in (voxels * words.sum(axis=1)[:, None]).argmax(axis=0)
    target = TargetMatrix(None, matrix, float(np.square(matrix).sum()))
    words, voxels = enlarge_small_factors(target, words, voxels, lambda: None)
    assert np.bincount((voxels * words.sum(axis=1)[:, None]).argmax(axis=0), minlength=3).min() >= 10
    assert np.linalg.norm(matrix - words.T @ voxels) < 0.01 * np.linalg.norm(matrix)


@pytest.mark.parametrize("seed", range(3))
def test_words_beyond_the_fitted_ones_are_solved_by_least_squares(monkeypatch, seed):
    matrix = create_noisy_product(seed, word_count=300)[0]
    matrix *= 1e-4 / np.random.default_rng(seed).permutation(np.arange(1, 301, dtype=np.float32))[:, None]
    expected_error = factorize(matrix, 5, 3).best.error
    monkeypatch.setattr(factorize_module, "MAX_FIT_WORDS", 100)
    fit, restart_errors = factorize(matrix, 5, 3)
    assert fit.error == pytest.approx(compute_reference_error(matrix, fit), rel=1e-4)
    assert fit.error == pytest.approx(expected_error, rel=0.02)
    assert pytest.approx(fit.error) in restart_errors
    for word in np.argsort(np.linalg.norm(matrix, axis=1))[:200]:
        residual = np.linalg.norm(matrix[word] - fit.word_weights[:, word] @ fit.voxel_weights)
        assert residual == pytest.approx(nnls(fit.voxel_weights.T, matrix[word])[1], rel=1e-3)
