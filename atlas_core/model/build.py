"""The pipeline that builds an atlas from a corpus."""

from dataclasses import replace

import numpy as np

from atlas_core import __version__
from atlas_core.arrays import FloatArray
from atlas_core.corpus.corpus import Corpus
from atlas_core.errors import VoxiconError
from atlas_core.memory import check_memory
from atlas_core.model.atlas import Atlas, Provenance
from atlas_core.model.cost import MAX_CACHED_Y_BYTES, MAX_CACHED_Z_BYTES, create_volume_basis, estimate_cost
from atlas_core.model.coverage import count_nearby_articles, find_covered_voxels
from atlas_core.model.factors.factorization import Factorization
from atlas_core.model.factors.factorize import ErrorCallback, factorize
from atlas_core.model.factors.refine import refine_voxel_weights, select_fit_stride
from atlas_core.model.factors.word_effects import build_focus_matrix, fit_word_effects
from atlas_core.model.grid import create_brain_grid
from atlas_core.model.inputs import BuildCache, FitInputs, prepare_fit_inputs
from atlas_core.model.palette import get_factor_colors
from atlas_core.model.reliability import add_reliability
from atlas_core.model.settings import BuildSettings
from atlas_core.model.terms.fit import fit_term_model
from atlas_core.model.volume_basis import VolumeBasis
from atlas_core.model.volumes import compute_word_volumes
from atlas_core.parallel import limit_blas_threads
from atlas_core.progress import Progress, ignore_progress, scale_progress, split_progress


@limit_blas_threads()
def build_atlas(
    corpus: Corpus,
    settings: BuildSettings | None = None,
    progress: Progress = ignore_progress,
    *,
    cache: BuildCache | None = None,
    watch: ErrorCallback | None = None,
    term_model: bool = True,
) -> Atlas:
    """Build an atlas from a corpus. The same corpus and settings give the same atlas.

    Parameters
    ----------
    corpus : Corpus
    settings : BuildSettings, optional
        The default is the poster's method.
    progress : callable, optional
        Receives the stage name and the completed fraction. It raises `Cancelled` to cancel.
    cache : BuildCache, optional
        Reuses the steps whose inputs are unchanged since the previous build. It changes no result.
    watch : callable, optional
        Receives the restart index, the step index and the relative error during the factorization.
    term_model : bool
        If false, only the factorization is fitted: no term model, name test or stability.

    Returns
    -------
    Atlas

    Raises
    ------
    VoxiconError
        If no article or word is usable, K exceeds their number, or memory is insufficient.
    """
    settings = settings or BuildSettings()
    if not term_model:
        return _fit_factors(corpus, settings, progress, cache, watch)
    cache = cache or BuildCache()
    factor_progress, term_progress, reliability_progress = split_progress(progress, [1, 2, 3])
    atlas = _fit_factors(corpus, settings, factor_progress, cache, watch)
    return add_reliability(add_term_model(atlas, term_progress, cache), reliability_progress, cache)


def add_term_model(
    atlas: Atlas, progress: Progress = ignore_progress, cache: BuildCache | None = None
) -> Atlas:
    """Fit a term model to the corpus of an atlas, with the atlas's filter and stop words.

    Parameters
    ----------
    atlas : Atlas
    progress : callable, optional
    cache : BuildCache, optional

    Returns
    -------
    Atlas
        A copy with `term_model` set, or `atlas` itself if it has a term model or has no corpus.
    """
    if atlas.term_model is not None or atlas.corpus is None:
        return atlas
    return replace(atlas, term_model=fit_term_model(atlas.corpus, atlas.settings, progress, cache))


def _fit_factors(
    corpus: Corpus,
    settings: BuildSettings,
    progress: Progress,
    cache: BuildCache | None,
    watch: ErrorCallback | None,
) -> Atlas:
    inputs = prepare_fit_inputs(corpus, settings, scale_progress(progress, 0, 0.05), cache)
    factor_count = inputs.resolve_factor_count(settings)
    check_memory(
        estimate_cost(inputs, settings).memory, "This run", "Choose a coarser grid or a larger sigma."
    )

    grid, basis = create_brain_grid(settings.grid, settings.mask), create_volume_basis(settings)
    usable = inputs.corpus.select_articles(inputs.usable)
    nearby_article_counts = count_nearby_articles(usable, grid)
    has_coverage = find_covered_voxels(usable, grid, settings.sigma, nearby_article_counts)
    if not has_coverage.any():
        region = f"the mask {settings.mask.name}" if settings.mask else "the brain"
        raise VoxiconError(f"No focus of {corpus.name} comes near {region}.")

    step = select_fit_stride(basis, factor_count)
    # A large Z is not cached, so that the solver can rescale it in place, and it is freed after the fit.
    is_large = 4 * len(inputs.words) * basis.column_count > MAX_CACHED_Z_BYTES
    coefficients = _compute_word_coefficients(
        inputs, settings, basis, scale_progress(progress, 0.05, 0.25), None if is_large else cache
    )
    coarse = basis.decode(coefficients, step, scale_progress(progress, 0.25, 0.27))
    fit_progress = scale_progress(progress, 0.27, 0.9 if step > 1 else 1)
    with limit_blas_threads() as pool:  # ADMM uses one thread, so these tasks add little time
        fingerprint = pool.submit(lambda: corpus.fingerprint)
        focus_matrix = pool.submit(build_focus_matrix, usable, grid)
        best, restart_errors = factorize(
            coarse,
            factor_count,
            settings.restarts,
            settings.seed,
            settings.solver,
            fit_progress,
            watch,
            overwrite=is_large and step == 1,
        )
    if step > 1:
        best = refine_voxel_weights(best, coefficients, coarse, basis, scale_progress(progress, 0.9, 1))

    word_weights, voxel_weights = _normalize_factorization(best)
    return Atlas(
        words=inputs.words,
        word_weights=word_weights,
        voxel_weights=voxel_weights,
        word_effects=fit_word_effects(inputs, focus_matrix.result(), voxel_weights),
        grid=grid,
        word_articles=np.bincount(inputs.matrix.indices, minlength=len(inputs.words)).astype(np.int32),
        voxel_articles=nearby_article_counts,
        reached=has_coverage,
        voxel_stability=None,
        settings=settings,
        provenance=Provenance(
            version=__version__,
            corpus_name=corpus.name,
            corpus_fingerprint=fingerprint.result(),
            import_counts={
                **corpus.summary(),
                "problems": len(corpus.report.problems),
                **corpus.report.counts,
            },
            articles=len(usable.articles),
            foci=len(usable.foci),
            relative_error=best.error,
            restart_errors=restart_errors,
            fit_grid=float(settings.grid * step),
        ),
        colors=get_factor_colors(factor_count),
        corpus=corpus,
    )


def _compute_word_coefficients(
    inputs: FitInputs,
    settings: BuildSettings,
    basis: VolumeBasis,
    progress: Progress,
    cache: BuildCache | None,
) -> FloatArray:
    corpus, geometry = inputs.corpus, (settings.sigma, settings.grid, settings.mask, basis.bases is None)
    if cache is None:
        return compute_word_volumes(inputs.matrix, corpus, basis, progress)

    is_cacheable = 4 * len(corpus.articles) * basis.column_count <= MAX_CACHED_Y_BYTES
    cached_blocks: dict[tuple[int, int], FloatArray] = cache.get("Y", (corpus, geometry), dict)
    return cache.get(
        "Z",
        (inputs, geometry),
        lambda: compute_word_volumes(
            inputs.matrix, corpus, basis, progress, cached_blocks if is_cacheable else None
        ),
    )


def _normalize_factorization(fit: Factorization) -> tuple[FloatArray, FloatArray]:
    """Return W with unit column sums and H in the units of Z, sorted by descending share of Z."""
    totals = fit.word_weights.sum(axis=1, keepdims=True)
    order = np.argsort(-totals[:, 0] * fit.voxel_weights.sum(axis=1, dtype=float), kind="stable")
    word_weights = np.divide(fit.word_weights, totals, out=np.zeros_like(fit.word_weights), where=totals > 0)
    voxel_weights = fit.voxel_weights[order]
    voxel_weights *= totals[order]
    return np.ascontiguousarray(word_weights[order].T), voxel_weights
