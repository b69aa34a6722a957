"""The density map of a file of foci."""

from pathlib import Path

import numpy as np

from atlas_core.anatomy import Volume
from atlas_core.arrays import FloatArray
from atlas_core.corpus.corpus import Corpus
from atlas_core.corpus.errors import UnknownFormatError
from atlas_core.corpus.load import load_corpus
from atlas_core.corpus.peaks import read_peaks
from atlas_core.errors import VoxiconError
from atlas_core.model.kernel import compute_axis_gaussians, compute_focus_weights
from atlas_core.parallel import split_into_slices
from atlas_core.progress import Progress
from atlas_core.query.decode.nodes import create_node_lattice
from atlas_core.spaces import Space

SIGMA_MM = 5.0
FOCI_PER_BLOCK = 4000


def read_focus_density(source: Corpus | Path, space: Space | None, progress: Progress) -> tuple[Volume, str]:
    """Return the weighted sum of a Gaussian on each focus, and a sentence that counts the foci."""
    weights: FloatArray
    space_note = ""
    try:
        corpus = source if isinstance(source, Corpus) else load_corpus(source, space=space, progress=progress)
    except UnknownFormatError:
        assert isinstance(source, Path)
        peaks = read_peaks(source, space)  # a plain list, without studies
        foci, weights, problems, origin = peaks.mni, np.ones(len(peaks.mni)), peaks.problems, ""
    else:
        foci, weights, problems = corpus.foci, compute_focus_weights(corpus), corpus.report.problems
        origin = f" from {len(corpus.experiment_article):,} experiments"
        space_note = corpus.report.describe_unknown_spaces()
        if not len(foci):
            raise VoxiconError(f"{corpus.name} has no foci.")
    box = create_node_lattice().box
    density = np.zeros(box.inside.shape, np.float32)
    for block in split_into_slices(len(foci), FOCI_PER_BLOCK):
        progress("Smoothing foci", block.start / len(foci))
        x, y, z = (compute_axis_gaussians(foci[block, i], axis, SIGMA_MM) for i, axis in enumerate(box.axes))
        planes = (y[:, :, None] * z[:, None]).reshape(len(x), -1)
        density += ((x.T * weights[block].astype(np.float32)) @ planes).reshape(density.shape)
    note = f"This is the density of {len(foci):,} foci{origin}, and not ALE inference. {space_note}".strip()
    if problems:
        note += f" The file has {len(problems):,} problem(s), which `voxicon inspect` lists."
    return Volume(density, box.affine), note
