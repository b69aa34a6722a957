"""The term model against direct implementations of its formulas, and against real permutations."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse, stats
from scipy.interpolate import BSpline
from sklearn.linear_model import Ridge

from atlas_core.corpus.archive import sample_corpus
from atlas_core.corpus.corpus import WordCounts
from atlas_core.corpus.stop_words import default_stop_words
from atlas_core.corpus.text import count_words
from atlas_core.errors import Cancelled
from atlas_core.model.build import add_term_model, build_atlas
from atlas_core.model.settings import BuildSettings
from atlas_core.model.terms import article_volumes, predictor, vocabulary
from atlas_core.model.terms.calibration import (
    calibrate_z,
    combine_skewness,
    compute_p_values,
    compute_q_values,
    compute_skewness,
)
from atlas_core.model.terms.fit import fit_term_model
from atlas_core.model.terms.text_maps import compute_predicted_map, compute_z_map
from tests.synthetic import create_corpus

SPLINE = BSpline.basis_element([-1.5, -0.5, 0.5, 1.5], extrapolate=False)


@pytest.fixture(scope="module")
def corpus():
    return sample_corpus()


@pytest.fixture(scope="module")
def model(corpus):
    return fit_term_model(corpus)


@pytest.fixture(scope="module")
def term_matrix(corpus):
    return vocabulary.count_terms(count_words(corpus), default_stop_words()).matrix.toarray().astype(float)


@pytest.fixture(scope="module")
def volumes(corpus, model):
    """Y, of shape (articles, voxels)."""
    coefficients = article_volumes.compute_article_coefficients(corpus, model.lattice)
    return model.lattice.evaluate_at_voxels(coefficients.toarray().T).T


def compute_reference_splines(points, knots):
    return np.nan_to_num(SPLINE((points[:, None] - knots.centres) / knots.spacing)).prod(axis=-1)


def compute_reference_z(scores, term_matrix):
    count = len(scores)
    t = stats.zscore(scores.astype(float)).T @ stats.zscore(term_matrix) * np.sqrt(count - 1) / count
    return calibrate_z(t, combine_skewness(stats.skew(scores)[:, None], stats.skew(term_matrix), count))


def draw_voxels(model, count):
    return np.random.default_rng(0).choice(np.flatnonzero(model.voxel_deviations), count, replace=False)


def test_volumes_match_reference_formula(corpus, model, volumes):
    voxels = np.argsort(-volumes[3])[:2000:50]
    foci, knots = corpus.get_article_foci(3), model.lattice.knots
    coefficients = np.tanh(compute_reference_splines(foci, knots).sum(axis=0) / 0.3) / len(foci) ** 0.25
    expected = compute_reference_splines(model.grid.centres[voxels], knots) @ coefficients
    assert volumes[3, voxels] == pytest.approx(expected, abs=1e-5) and expected.max() > 0.1


def test_voxel_z_matches_correlation_of_dense_matrices(model, volumes, term_matrix):
    voxels, terms = draw_voxels(model, 200), model.get_tested_terms()
    errors = model.compute_voxel_z(voxels, terms) - compute_reference_z(
        volumes[:, voxels], term_matrix[:, terms]
    )
    assert errors.std() < 0.06 and abs(errors.mean()) < 0.005 and np.abs(errors).max() < 0.3


@pytest.mark.parametrize("radius", [5, 12, 30])
def test_region_z_matches_article_scores(model, volumes, term_matrix, radius):
    centres = model.grid.centres[np.argsort(-model.voxel_means)[:10_000:250]]
    weights = np.array(
        [np.linalg.norm(model.grid.centres - c, axis=1) <= radius for c in centres], np.float32
    )
    terms = model.get_tested_terms()
    z, expected = (
        model.compute_region_z(weights, terms),
        compute_reference_z(volumes @ weights.T, term_matrix[:, terms]),
    )
    assert np.abs(z - expected).mean() < 0.1
    assert 0.9 < (z / expected)[expected > 2].mean() <= 1
    assert model.compute_region_z(sparse.csr_array(weights), terms) == pytest.approx(z, abs=1e-3)


def test_empty_region_has_zero_z(model):
    assert not model.compute_region_z(np.zeros((1, model.grid.size)), model.get_tested_terms()).any()


def test_tail_matches_real_permutations(model, volumes, term_matrix):
    rng, count = np.random.default_rng(0), model.article_count
    y = stats.zscore(volumes[:, np.argsort(-model.voxel_means)[:12_000:200]])
    x = stats.zscore(term_matrix[:, model.get_tested_terms()[::2]]).astype(np.float32)
    t = np.array([y.T @ x[rng.permutation(count)] for _ in range(400)]) * np.sqrt(count - 1) / count
    skewness = combine_skewness(compute_skewness(y)[:, None], compute_skewness(x), count)
    assert stats.skew(t, axis=None) == pytest.approx(skewness.mean(), rel=0.03)
    z = calibrate_z(t, skewness)
    for level in (0.05, 0.01, 0.001):
        assert 0.15 * level < (z > stats.norm.isf(level)).mean() < level
    assert (t > stats.norm.isf(0.001)).mean() > 0.01  # what the calibration corrects


def test_shuffled_text_is_rarely_significant(corpus):
    words = corpus.word_counts
    order = np.random.default_rng(0).permutation(len(corpus.articles))
    model = fit_term_model(replace(corpus, word_counts=WordCounts(words.vocabulary, words.counts[order])))
    z = model.compute_voxel_z(draw_voxels(model, 2000), model.get_tested_terms())
    assert (compute_q_values(z).min(axis=1) <= 0.05).mean() < 0.05
    # Each abstract makes its own article an outlier among the articles' scores.
    abstracts = vocabulary.count_terms(words, default_stop_words()).matrix[:15].toarray()
    assert sum(compute_q_values(compute_z_map(model, row).values).min() <= 0.05 for row in abstracts) <= 2


@given(st.lists(st.floats(-8, 30), min_size=1, max_size=30), st.booleans())
def test_q_values_match_scipy(values, two_sided):
    z = np.array(values)
    p_values = 2 * stats.norm.sf(np.abs(z)) if two_sided else stats.norm.sf(z)
    assert compute_p_values(z) == pytest.approx(stats.norm.sf(z), rel=1e-4, abs=0)
    expected = stats.false_discovery_control(p_values)
    assert compute_q_values(z, two_sided=two_sided) == pytest.approx(expected, rel=1e-4, abs=0)


def test_contrast_has_unit_null_variance(model, volumes, term_matrix):
    first, second = (model.term_indices[term] for term in ("working memory", "conflict"))
    counts = np.eye(len(model.terms), dtype=np.float32)
    z = compute_z_map(model, counts[first], counts[second]).values
    assert compute_z_map(model, counts[second], counts[first]).values == pytest.approx(-z, abs=1e-4)
    effects = stats.zscore(term_matrix[:, [first, second]]) / np.sqrt(model.article_counts[[first, second]])
    voxels = np.argsort(-model.voxel_means)[:3000:10]
    t = stats.pearsonr(volumes[:, voxels].T, effects @ [1, -1], axis=1).statistic * np.sqrt(len(effects) - 1)
    assert np.corrcoef(z[voxels], t)[0, 1] > 0.99 and 0.8 < z[voxels].std() / t.std() < 1.03


def test_ridge_solver_matches_scikit_learn():
    rng = np.random.default_rng(0)
    design = sparse.random_array((200, 40), density=0.2, format="csr", dtype=np.float32, rng=rng)
    targets = stats.zscore(rng.standard_normal((200, 3), np.float32))
    expected = Ridge(predictor.PENALTY).fit(design.toarray(), targets).coef_.T
    assert predictor._solve_ridge(design, targets) == pytest.approx(expected, abs=1e-4)


def test_terms_are_grouped_and_filtered():
    text = "Faces and a face in the amygdala. Facial stimuli, schizophrenia, smile, fMRI."
    words = count_words(create_corpus([(text, [[(0, 0, 0)]])] * 5 + [("Pitch.", [[(0, 0, 0)]])]))
    counts = vocabulary.count_terms(words, default_stop_words().adding(["smile"]))
    assert dict(zip(counts.terms, counts.categories, strict=True)) == {
        "face": "function",
        "schizophrenia": "disorder",
        "amygdala": "anatomy",
        "fmri": "other",
        "stimuli": "other",
    }
    assert counts.matrix[0, 0] == pytest.approx(1 + np.log(3))


def test_term_limit_drops_general_words_first(monkeypatch, corpus):
    monkeypatch.setattr(vocabulary, "MAX_TERMS", 40)
    counts = vocabulary.count_terms(count_words(corpus), default_stop_words())
    assert len(counts.terms) == 40 and counts.categories.count("other") < 10


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "articles",
    [
        [("pain", [[(40, 0, 0)]])] * 2,
        [("pain", [[(40, 0, 0)]]), ("pain pain", [[(-40, 0, 0)]])],
        [("pain", [[(0, 0, 500)]]), ("pain heat", [[(0, -300, 0)]]), ("heat", [[(200, 0, 0)]])],
        [
            (f"pain {'heat' * (index % 2)}", [[(12.001, 12.001, 12.001 + index * 1e-3)]])
            for index in range(30)
        ],
    ],
    ids=["identical", "two", "outside", "coincident"],
)
def test_degenerate_corpus_has_finite_and_insignificant_results(articles):
    model = fit_term_model(create_corpus(articles))
    z = model.compute_voxel_z(np.arange(model.grid.size), model.get_tested_terms())
    assert np.isfinite(z).all() and z.max() < 1.96
    assert np.isfinite(compute_predicted_map(model, np.ones(len(model.terms), np.float32)).values).all()


def test_add_term_model_matches_default_build(synthetic_corpus, synthetic_atlas):
    atlas = build_atlas(synthetic_corpus, BuildSettings(factors=3, restarts=3), term_model=False)
    assert atlas.term_model is None
    assert np.array_equal(atlas.voxel_weights, synthetic_atlas.voxel_weights)
    added = add_term_model(atlas)
    assert np.array_equal(added.term_model.quantized_maps, synthetic_atlas.term_model.quantized_maps)
    assert add_term_model(added) is added
    assert add_term_model(replace(atlas, corpus=None)).term_model is None


def test_fit_reports_increasing_progress_and_can_be_cancelled(synthetic_corpus):
    fractions = []
    fit_term_model(synthetic_corpus, progress=lambda _, fraction: fractions.append(fraction))
    assert np.diff(fractions).min() > -1e-9 and fractions[-1] == pytest.approx(1)

    def cancel_halfway(_, fraction):
        if fraction > 0.5:
            raise Cancelled

    with pytest.raises(Cancelled):
        fit_term_model(synthetic_corpus, progress=cancel_halfway)
