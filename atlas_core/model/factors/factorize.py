"""Seeded restarts of either solver."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from atlas_core.arrays import FloatArray, IntArray
from atlas_core.model.factors.factorization import (
    Factorization,
    StepCallback,
    compute_inner_product,
    create_factorization,
)
from atlas_core.model.factors.fast_solver import FastSolver
from atlas_core.model.factors.lee_seung import fit_lee_seung
from atlas_core.model.factors.nnls import run_hals_sweeps, solve_nnls
from atlas_core.model.settings import Solver
from atlas_core.parallel import limit_blas_threads, multiply_matrices
from atlas_core.progress import Progress, ignore_progress, scale_progress

# Receives the restart index, the step index and the lowest relative error of that restart so far.
ErrorCallback = Callable[[int, int, float], None]
STARTS_PROGRESS = 0.6  # the fraction of the fast solver's progress that precedes the final convergence
MAX_FIT_WORDS = 8000  # the remaining words change H less than another seed does


class FactorizationResult(NamedTuple):
    best: Factorization
    restart_errors: tuple[float, ...]


class _StepReporter:
    """Forwards the steps of every restart to the progress and error callbacks."""

    def __init__(self, progress: Progress, on_error: ErrorCallback | None) -> None:
        self._progress, self._on_error = progress, on_error
        self._last_points: dict[int, tuple[int, float]] = {}

    def create_callback(self, restart: int, stage: str, start: float, end: float) -> StepCallback:
        """Return a callback that continues the curve of `restart`, for progress from `start` to `end`."""
        first_step = self._last_points.get(restart, (-1, 0))[0] + 1

        def report_step(step: int, fraction: float, error: float | None) -> None:
            self._progress(stage, start + (end - start) * fraction)
            if error is not None and self._on_error:
                error = min(error, self._last_points.get(restart, (0, error))[1])
                self._last_points[restart] = first_step + step, error
                self._on_error(restart, first_step + step, error)

        return report_step


@limit_blas_threads()
def factorize(
    matrix: FloatArray,
    factor_count: int,
    restart_count: int = 1,
    seed: int = 0,
    solver: Solver = "fast",
    progress: Progress = ignore_progress,
    on_error: ErrorCallback | None = None,
    step_scale: float = 1,
    overwrite: bool = False,
) -> FactorizationResult:
    """Factorize a non-zero float32 `matrix`. `step_scale` scales the fast solver's step counts.

    With `overwrite`, `matrix` is rescaled in place, which saves a copy.
    """
    progress("Factorizing", 0.0)
    if solver == "fast" and len(matrix) > MAX_FIT_WORDS:
        energies = np.vecdot(matrix, matrix).astype(float)
        rows = np.sort(np.argsort(-energies, kind="stable")[:MAX_FIT_WORDS])
        fit_progress = scale_progress(progress, 0, 0.8)
        result = factorize(
            matrix[rows], factor_count, restart_count, seed, solver, fit_progress, on_error, step_scale, True
        )
        return _solve_remaining_words(matrix, energies, rows, result, scale_progress(progress, 0.8, 1))
    scale = np.float32(np.sqrt(compute_inner_product(matrix, matrix) / matrix.size))
    matrix = np.divide(matrix, scale, out=matrix if overwrite else None)
    rngs = np.random.default_rng(seed).spawn(restart_count + 1)[1:]
    reporter = _StepReporter(progress, on_error)
    span = (STARTS_PROGRESS if solver == "fast" else 1) / restart_count
    callbacks = [
        reporter.create_callback(
            i, f"Factorizing, restart {i + 1} of {restart_count}", i * span, (i + 1) * span
        )
        for i in range(restart_count)
    ]
    starts = zip(rngs, callbacks, strict=True)
    if solver == "fast":
        fast = FastSolver(matrix, factor_count, step_scale=step_scale, is_plotted=on_error is not None)
        fits = [fast.fit_start(rng, callback) for rng, callback in starts]
        index = int(np.argmin([fit.error for fit in fits]))
        best = fast.finish(fits[index], reporter.create_callback(index, "Converging", STARTS_PROGRESS, 1))
        errors = [best.error if fit is fits[index] else fast.measure_error(fit.voxel_weights) for fit in fits]
    else:
        fits = [fit_lee_seung(matrix, factor_count, rng, callback) for rng, callback in starts]
        best, errors = min(fits, key=lambda fit: fit.error), [fit.error for fit in fits]
    progress("Factorizing", 1.0)
    return FactorizationResult(
        Factorization(best.word_weights, best.voxel_weights * scale, best.error), tuple(errors)
    )


def _solve_remaining_words(
    matrix: FloatArray, energies: FloatArray, rows: IntArray, result: FactorizationResult, progress: Progress
) -> FactorizationResult:
    """Extend `result`, a fit of `matrix[rows]`, to every row of `matrix`. H stays fixed."""
    voxels = result.best.voxel_weights
    cross = multiply_matrices(voxels, matrix.T)
    progress("Solving rare words", 0.3)
    words = solve_nnls(voxels, cross)
    run_hals_sweeps(words, voxels @ voxels.T, cross, 2)
    words[:, rows] = result.best.word_weights
    progress("Solving rare words", 0.7)
    best = create_factorization(matrix, float(energies.sum()), words, voxels)
    # The other restarts are assumed to leave the same residual in the remaining words.
    excess = (np.square(result.restart_errors) - result.best.error**2) * energies[rows].sum() / energies.sum()
    progress("Solving rare words", 1.0)
    return FactorizationResult(best, tuple(np.sqrt(best.error**2 + excess).tolist()))
