import threading
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

from atlas_core import memory
from atlas_core.corpus.archive import sample_corpus
from atlas_core.corpus.filter import CorpusFilter
from atlas_core.errors import Cancelled, VoxiconError
from atlas_core.mask import region_mask
from atlas_core.model import build, volumes
from atlas_core.model.factors import nnls
from atlas_core.model.inputs import BuildCache
from atlas_core.model.settings import BuildSettings
from atlas_core.query.lookup import read_place
from tests.reference_fit import measure_fit_errors
from tests.synthetic import SYSTEMS, compute_reference_volumes, create_corpus

build_atlas = partial(build.build_atlas, term_model=False)


@pytest.mark.parametrize("settings", [{}, {"solver": "lee-seung"}, {"grid": 3}, {"sigma": 5, "grid": 6}])
def test_synthetic_systems_are_recovered_in_correct_hemisphere(synthetic_corpus, settings):
    atlas = build_atlas(synthetic_corpus, BuildSettings(factors=3, restarts=2, **settings))
    for centre, words in SYSTEMS.values():
        result = read_place(atlas, centre)
        assert {entry.word for entry in result.words[:3]} <= set(words)
        assert atlas.word_labels[atlas.words.index(words[0])] == result.factor
    assert read_place(atlas, (38, -22, 56)).factor is None  # no focus comes near the other hand knob
    assert not {"the", "cortex"} & set(atlas.words)


def test_w_times_h_approximates_reference_z(synthetic_corpus, synthetic_atlas):
    counts = [
        [article.abstract.split(". ").count(word) for word in synthetic_atlas.words]
        for article in synthetic_corpus.articles
    ]
    z = np.sqrt(counts).T @ compute_reference_volumes(synthetic_corpus, synthetic_atlas.grid.centres, 10)
    error = np.linalg.norm(z - synthetic_atlas.word_weights @ synthetic_atlas.voxel_weights) / np.linalg.norm(
        z
    )
    assert synthetic_atlas.provenance.relative_error == pytest.approx(error, rel=1e-3)
    assert error < 0.05


@pytest.mark.parametrize(
    ("article_count", "settings"),
    [
        (60, {"sigma": 10, "grid": 4}),
        (60, {"sigma": 20, "grid": 4, "factors": 30}),
        (60, {"sigma": 6, "grid": 5}),
        (60, {"sigma": 4, "grid": 12}),
        (60, {"sigma": 10, "grid": 2, "factors": 4, "mask": region_mask(["Insula"])}),
        (60, {"sigma": 10, "grid": 12, "factors": 3, "mask": region_mask(["Amygdala"])}),
        (6, {"sigma": 12, "grid": 4, "factors": 2}),
    ],
)
def test_approximations_match_reference_fit(article_count, settings):
    sample = sample_corpus()
    corpus = sample.select_articles(np.arange(len(sample.articles)) < article_count)
    errors = measure_fit_errors(corpus, BuildSettings(restarts=2, **settings))
    assert errors.reported == pytest.approx(errors.true, rel=0.02, abs=2e-3)
    assert errors.true <= 1.02 * errors.reference + 2e-3


@given(st.integers(0, 1000))
def test_rescaling_w_and_h_changes_no_label_share_or_word(synthetic_atlas, seed):
    scale = 10 ** np.random.default_rng(seed).uniform(-3, 3, 3)
    rescaled = replace(
        synthetic_atlas,
        word_weights=synthetic_atlas.word_weights * scale,
        voxel_weights=synthetic_atlas.voxel_weights / scale[:, None],
    )
    np.testing.assert_array_equal(rescaled.labels, synthetic_atlas.labels)
    np.testing.assert_array_equal(rescaled.word_labels, synthetic_atlas.word_labels)
    actual, expected = (read_place(atlas, (-44, -20, 32)) for atlas in (rescaled, synthetic_atlas))
    assert actual.share == pytest.approx(expected.share)
    assert [entry.word for entry in actual.words] == [entry.word for entry in expected.words]


def test_words_are_ranked_by_specificity(synthetic_atlas):
    result = read_place(replace(synthetic_atlas, term_model=None), (-40, -24, 40))
    product = synthetic_atlas.word_weights.astype(float) @ synthetic_atlas.voxel_weights
    conditional, marginal = (
        product[:, result.voxel] / product[:, result.voxel].sum(),
        product.sum(axis=1) / product.sum(),
    )
    for word, score in result.words:
        row = synthetic_atlas.words.index(word)
        assert score == pytest.approx(conditional[row] * np.log(conditional[row] / marginal[row]), rel=1e-3)
    assert len(result.words) >= 4


def test_defaults_estimate_factor_count_and_select_best_restart(synthetic_corpus):
    atlas = build_atlas(synthetic_corpus)
    assert atlas.factors == round((60 / 2) ** 0.5)
    assert (np.diff(atlas.factor_shares) <= 0).all()
    assert len(atlas.provenance.restart_errors) == 5
    assert atlas.provenance.relative_error == min(atlas.provenance.restart_errors)


@pytest.mark.parametrize("grid", [4, 8])
def test_a_small_mask_limits_k(grid):
    corpus, settings = sample_corpus(), BuildSettings(grid=grid, restarts=1, mask=region_mask(["Amygdala"]))
    assert build_atlas(corpus, settings).factors == 1  # both amygdalae fill under 4 cm³
    with pytest.raises(VoxiconError, match="number of voxels in the mask"):
        build_atlas(corpus, replace(settings, factors=80))


def test_cache_skips_recomputation_and_preserves_result(synthetic_corpus, monkeypatch):
    cache, first = BuildCache(), BuildSettings(factors=3, restarts=1)
    stopped = replace(first, stop_words=first.stop_words.adding(["finger"]))
    reruns = [stopped, replace(stopped, factors=4)]
    others = [
        replace(first, sigma=12),
        replace(first, grid=4),
        replace(first, filter=CorpusFilter("hand or face")),
    ]
    expected = {settings: build_atlas(synthetic_corpus, settings) for settings in reruns + others}

    def check_cached_build(settings):
        atlas = build_atlas(synthetic_corpus, settings, cache=cache)
        assert atlas.words == expected[settings].words
        np.testing.assert_array_equal(atlas.voxel_weights, expected[settings].voxel_weights)

    build_atlas(synthetic_corpus, first, cache=cache)
    with monkeypatch.context() as patch:
        patch.setattr(volumes.VolumeBasis, "encode", None)
        for settings in reruns:
            check_cached_build(settings)
    for settings in others:
        check_cached_build(settings)


def test_progress_is_monotonic_and_cancellable(synthetic_corpus):
    settings, fractions = BuildSettings(factors=3, restarts=2, grid=4), []
    build_atlas(synthetic_corpus, settings, lambda stage, fraction: fractions.append(fraction))
    assert (np.diff(fractions) >= -1e-9).all()
    assert 0.95 < fractions[-1] <= 1
    for limit in (0.1, 0.5, 0.93):

        def cancel(stage, fraction, limit=limit):
            if fraction > limit:
                raise Cancelled

        with pytest.raises(Cancelled):
            build_atlas(synthetic_corpus, settings, cancel)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"sigma": 0.01}, "Sigma must be between 4 and 20 mm"),
        ({"sigma": float("nan")}, "Sigma"),
        ({"grid": 1}, "grid spacing must be between 2 and 12 mm"),
        ({"factors": 0}, "between 1 and 200"),
        ({"factors": 2.5}, "whole number"),
        ({"factors": 61}, "number of usable articles, which is 60"),
        ({"factors": 30}, "number of words"),
        ({"restarts": 0}, "restarts"),
        ({"solver": "quick"}, "fast or lee-seung"),
        ({"filter": CorpusFilter("zebra")}, "No article has 'zebra'"),
        ({"mask": region_mask(["Frontal_Sup_Orb_R"])}, "No focus of planted comes near the mask"),
    ],
)
def test_invalid_settings_raise_specific_error(synthetic_corpus, settings, message):
    with pytest.raises(VoxiconError, match=message):
        build_atlas(synthetic_corpus, BuildSettings(**settings))


@pytest.mark.parametrize(
    ("articles", "message"),
    [
        ([("", [[(0, 0, 0)]]), ("pain", [])], "no usable article"),
        ([("the cortex", [[(0, 0, 0)]])] * 3, "No word is left"),
    ],
)
def test_unusable_corpus_raises_specific_error(articles, message):
    with pytest.raises(VoxiconError, match=message):
        build_atlas(create_corpus(articles))


def test_insufficient_memory_raises_before_build(synthetic_corpus, monkeypatch):
    monkeypatch.setattr(memory, "get_available_memory", lambda: 1_000_000)
    monkeypatch.setattr(volumes.VolumeBasis, "encode", None)
    with pytest.raises(VoxiconError, match="GB of memory"):
        build_atlas(synthetic_corpus)


def test_uncached_large_z_gives_the_same_atlas(synthetic_corpus, monkeypatch):
    settings, cache = BuildSettings(factors=3, restarts=1), BuildCache()
    expected = build_atlas(synthetic_corpus, settings, term_model=False)
    monkeypatch.setattr("atlas_core.model.build.MAX_CACHED_Z_BYTES", 0)
    for _ in range(2):
        atlas = build_atlas(synthetic_corpus, settings, cache=cache, term_model=False)
        np.testing.assert_array_equal(atlas.voxel_weights, expected.voxel_weights)


def test_column_blocks_give_the_same_least_squares_solution(monkeypatch):
    rng = np.random.default_rng(0)
    fixed = rng.random((5, 40), np.float32)
    cross, solutions = fixed @ rng.random((40, nnls.MAX_UNSPLIT_COLUMN_COUNT + 7), np.float32), []
    for column_count in (nnls.MAX_UNSPLIT_COLUMN_COUNT, cross.shape[1]):
        monkeypatch.setattr(nnls, "MAX_UNSPLIT_COLUMN_COUNT", column_count)
        rows = nnls.solve_nnls(fixed, cross)
        solutions.append([rows.copy(), rows])
        nnls.run_hals_sweeps(rows, fixed @ fixed.T, cross, 2)
    np.testing.assert_allclose(*solutions, atol=1e-5)


def test_worker_threads_do_not_sort_sparse_indices(monkeypatch):
    """SciPy sorts indices implicitly, which corrupts a matrix that another thread reads."""
    sort_indices, sorting_threads = csr_array.sort_indices, set()

    def record_thread(matrix):
        sorting_threads.add(threading.current_thread())
        sort_indices(matrix)

    monkeypatch.setattr(csr_array, "sort_indices", record_thread)
    build_atlas(sample_corpus(), BuildSettings(factors=3, restarts=1), term_model=True)
    assert sorting_threads == {threading.current_thread()}
