"""Solution of H on the requested grid, given W fitted on a downsampled grid."""

import numpy as np

from atlas_core.arrays import FloatArray
from atlas_core.model.factors.factorization import Factorization, compute_inner_product
from atlas_core.model.factors.nnls import DouglasRachfordSolver
from atlas_core.model.volume_basis import VolumeBasis
from atlas_core.parallel import map_parallel, multiply_matrices, split_into_slices
from atlas_core.progress import Progress, scale_progress

# With fewer voxels, W overfits the downsampled grid.
MIN_FIT_VOXELS, FIT_VOXELS_PER_FACTOR = 2000, 25
NNLS_STEP_COUNT = 12
CHUNK_VALUES = 60_000  # a chunk's arrays fit in the CPU cache
PROBE_COUNT = 24


def select_fit_stride(basis: VolumeBasis, factor_count: int) -> int:
    """Return the largest voxel stride, at most sigma in mm, that leaves enough voxels to fit W."""
    min_voxel_count = max(MIN_FIT_VOXELS, FIT_VOXELS_PER_FACTOR * factor_count)
    steps = range(int(basis.sigma / basis.grid.spacing), 1, -1) if basis.bases else ()
    return next((step for step in steps if basis.grid.downsample(step).size >= min_voxel_count), 1)


def refine_voxel_weights(
    fit: Factorization, coefficients: FloatArray, coarse: FloatArray, basis: VolumeBasis, progress: Progress
) -> Factorization:
    """Return `fit` with H solved at every voxel. `coefficients` is Z in `basis`; `coarse` was fitted."""
    gram = fit.word_weights @ fit.word_weights.T
    solver = DouglasRachfordSolver(gram)
    # W'Z, which H replaces chunk by chunk.
    voxels = basis.decode(
        multiply_matrices(fit.word_weights, coefficients), progress=scale_progress(progress, 0, 0.15)
    )
    # |Z - WH|^2 is the part of Z inside the span of W, known through W'Z, plus the part outside.
    whiten = _compute_whitening_matrix(fit.word_weights)
    whitened_gram = (whiten @ gram).astype(np.float32)

    def solve_chunk(chunk: slice) -> tuple[float, float]:
        cross = voxels[:, chunk].copy()
        voxels[:, chunk] = rows = solver.solve(cross, NNLS_STEP_COUNT)
        projected = whiten.astype(np.float32) @ cross
        residual = projected - whitened_gram @ rows
        return compute_inner_product(projected, projected), compute_inner_product(residual, residual)

    chunks = split_into_slices(basis.grid.size, CHUNK_VALUES // len(gram))
    projected, residual = np.sum(
        map_parallel(solve_chunk, chunks, scale_progress(progress, 0.2, 0.95), "Refining the maps"), axis=0
    )
    outside = _estimate_orthogonal_residual(
        (whiten @ fit.word_weights).astype(np.float32), coefficients, coarse, basis
    )
    return Factorization(
        fit.word_weights, voxels, float(np.sqrt((residual + outside) / (projected + outside)))
    )


def _compute_whitening_matrix(rows: FloatArray) -> FloatArray:
    """Return the matrix that maps `rows` to an orthonormal basis of their span."""
    eigenvalues, eigenvectors = np.linalg.eigh(rows.astype(float) @ rows.T)
    retained = eigenvalues > 1e-9 * eigenvalues[-1]
    whitener: FloatArray = (eigenvectors[:, retained] / np.sqrt(eigenvalues[retained])).T
    return whitener


def _estimate_orthogonal_residual(
    span: FloatArray, coefficients: FloatArray, coarse: FloatArray, basis: VolumeBasis
) -> float:
    """Return the squared norm of Z outside `span`, extrapolated from `coarse` by random projections."""
    probes = np.random.default_rng(0).standard_normal((PROBE_COUNT, len(coefficients)), np.float32)
    probes -= probes @ span.T @ span
    on_coarse, projected = np.split(multiply_matrices(np.vstack([probes, span]), coarse), [PROBE_COUNT])
    on_fine = basis.decode(multiply_matrices(probes, coefficients))
    outside = max(compute_inner_product(coarse, coarse) - compute_inner_product(projected, projected), 0)
    return (
        outside * compute_inner_product(on_fine, on_fine) / (compute_inner_product(on_coarse, on_coarse) or 1)
    )
