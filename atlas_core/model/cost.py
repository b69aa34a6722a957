"""Time and memory estimates for a build."""

import math
from typing import NamedTuple

from atlas_core.model.factors.refine import select_fit_stride
from atlas_core.model.grid import create_brain_grid
from atlas_core.model.inputs import FitInputs
from atlas_core.model.settings import BuildSettings
from atlas_core.model.volume_basis import VolumeBasis
from atlas_core.model.volumes import get_block_size

MAX_CACHED_Y_BYTES = 450_000_000  # Y is cached for reruns with different stop words
MAX_CACHED_Z_BYTES = 300_000_000  # Z is cached for reruns with a different K or seed


class Cost(NamedTuple):
    seconds: float  # on a two-core laptop, within a factor of about two
    memory: float  # bytes, excluding the corpus


def create_volume_basis(settings: BuildSettings) -> VolumeBasis:
    """Return a compressed basis for the fast solver, and the identity basis for Lee-Seung."""
    constructor = VolumeBasis.create_compressed if settings.solver == "fast" else VolumeBasis.create_identity
    return constructor(create_brain_grid(settings.grid, settings.mask), settings.sigma)


def estimate_cost(inputs: FitInputs, settings: BuildSettings) -> Cost:
    basis, factor_count = create_volume_basis(settings), inputs.resolve_factor_count(settings)
    article_count, word_count = inputs.matrix.shape
    fit_voxel_count = basis.grid.downsample(select_fit_stride(basis, factor_count)).size
    volume_seconds = (
        5e-11 * len(inputs.corpus.foci) * math.prod(basis.coefficient_shape)
        + 1e-10 * inputs.matrix.nnz * basis.column_count
    )
    if settings.solver == "fast":
        restart_seconds = 0.03 + 1.5e-3 * factor_count + 1e-11 * word_count * fit_voxel_count * factor_count
    else:
        restart_seconds = word_count * fit_voxel_count * (3e-7 + 2e-8 * factor_count)
    refinement_seconds = 3e-8 * basis.grid.size * factor_count
    value_count = word_count * (basis.column_count + 2 * fit_voxel_count) + factor_count * (
        4 * basis.grid.size + settings.restarts * (word_count + fit_voxel_count)
    )
    block_bytes = 4 * get_block_size(basis) * basis.column_count
    return Cost(
        seconds=0.1
        + volume_seconds
        + (settings.restarts + 3 * (settings.solver == "fast")) * restart_seconds
        + refinement_seconds,
        memory=4 * value_count
        + min(max(MAX_CACHED_Y_BYTES, block_bytes), 4 * article_count * basis.column_count)
        + 100e6,
    )
