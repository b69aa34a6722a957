"""A reference factorization without approximations, for tests and benchmarks."""

import warnings
from typing import NamedTuple

import numpy as np
from sklearn.decomposition import NMF

from atlas_core.model.build import build_atlas
from atlas_core.model.grid import create_brain_grid
from atlas_core.model.inputs import prepare_fit_inputs
from atlas_core.model.volume_basis import VolumeBasis
from atlas_core.model.volumes import compute_word_volumes


class FitErrors(NamedTuple):
    reported: float  # by the build
    true: float  # of the build's W and H against the true Z
    reference: float  # of scikit-learn on the true Z


def compute_exact_z(corpus, settings):
    """Return Z at every voxel, in the identity basis that test_volumes.py checks against the formula."""
    inputs = prepare_fit_inputs(corpus, settings)
    basis = VolumeBasis.create_identity(create_brain_grid(settings.grid, settings.mask), settings.sigma)
    return compute_word_volumes(inputs.matrix, inputs.corpus, basis)


def compute_exact_error(z, w, h):
    blocks = [slice(start, start + 100) for start in range(0, len(z), 100)]
    squared_residual = sum(np.square(z[rows] - w[rows] @ h).sum(dtype=float) for rows in blocks)
    return float(np.sqrt(squared_residual / sum(np.square(z[rows]).sum(dtype=float) for rows in blocks)))


def fit_scikit_learn(z, factor_count, start=(), **options):
    with warnings.catch_warnings(action="ignore"):  # ConvergenceWarning at the default max_iter
        model = NMF(factor_count, init="custom" if start else None, random_state=0, **options)
        return model.fit_transform(z, None, *start), model.components_


def measure_fit_errors(corpus, settings):
    atlas, z = build_atlas(corpus, settings, term_model=False), compute_exact_z(corpus, settings)
    return FitErrors(
        atlas.provenance.relative_error,
        compute_exact_error(z, atlas.word_weights, atlas.voxel_weights),
        compute_exact_error(z, *fit_scikit_learn(z, atlas.factors)),
    )
