"""Factor colours, and their transfer between fits."""

from dataclasses import replace
from functools import cache

import numpy as np

from atlas_core.arrays import FloatArray
from atlas_core.model.atlas import Atlas
from atlas_core.model.factors.matching import match_factors
from atlas_core.model.settings import FACTORS_RANGE

# Greys are reserved for anatomy. Each colour has enough contrast on the light and the dark theme.
BASE_COLORS = (
    *("#3d7de0", "#f28522", "#2fa84f", "#e03a3e", "#9257d6"),
    *("#f2cb1d", "#1fc2d6", "#f279b8", "#9c5f35", "#a3d039"),
    *("#12857f", "#c42d91", "#9db9fa", "#f7ab87", "#4a48b8"),
    *("#74dcb0", "#85871f", "#9e2f4f", "#cf9bf0", "#2f6687"),
)
MIN_MATCH_SIMILARITY = 0.5  # cosine similarity of the maps
COMPARED_WORD_COUNT = 10

# Oklab (Ottosson 2020) is a perceptually uniform colour space.
LINEAR_TO_CONES = np.array([[0.4122, 0.5363, 0.0514], [0.2119, 0.6807, 0.1074], [0.0883, 0.2817, 0.6300]])
CONES_TO_OKLAB = np.array([[0.2105, 0.7936, -0.0041], [1.9780, -2.4286, 0.4506], [0.0259, 0.7828, -0.8087]])


def parse_hex_color(color: str) -> FloatArray:
    """Return the RGB components, from 0 to 1, of `color` in the form "#rrggbb"."""
    return np.frombuffer(bytes.fromhex(color[1:]), np.uint8) / 255


def get_factor_colors(count: int) -> tuple[str, ...]:
    return BASE_COLORS[:count] if count <= len(BASE_COLORS) else _generate_palette()[:count]


def transfer_colors(new_atlas: Atlas, old_atlas: Atlas) -> Atlas:
    """Return `new_atlas` with the colours and custom names of the matching factors in `old_atlas`."""
    shared = old_atlas.grid.find_voxels(new_atlas.grid.centres)
    voxels = np.flatnonzero(shared >= 0)
    voxels = voxels[:: len(voxels) // 20_000 + 1]  # the maps are smooth, so a subsample suffices
    matches = match_factors(new_atlas.voxel_weights[:, voxels], old_atlas.voxel_weights[:, shared[voxels]])

    is_same_corpus = new_atlas.provenance.corpus_fingerprint == old_atlas.provenance.corpus_fingerprint
    colors: dict[int, str] = {}
    names: dict[int, str] = {}
    for new, old, similarity in zip(*(part.tolist() for part in matches), strict=True):
        if similarity >= MIN_MATCH_SIMILARITY:
            colors[new] = old_atlas.colors[old]
            name = old_atlas.custom_names.get(old + 1)
            # A name describes words, and another corpus can give the same territory different ones.
            if name and (is_same_corpus or _get_top_words(old_atlas, old) & _get_top_words(new_atlas, new)):
                names[new + 1] = name
    unused_colors = (color for color in _generate_palette() if color not in colors.values())
    assigned_colors = tuple(colors.get(index) or next(unused_colors) for index in range(new_atlas.factors))
    return replace(new_atlas, colors=assigned_colors, custom_names=names)


def _get_top_words(atlas: Atlas, index: int) -> set[str]:
    return set(atlas.factor_words[index][:COMPARED_WORD_COUNT])


@cache
def _generate_palette() -> tuple[str, ...]:
    """Return BASE_COLORS extended by farthest-point sampling in Oklab."""
    levels = np.linspace(24, 248, 15).astype(np.uint8)
    candidates = np.stack(np.meshgrid(levels, levels, levels), axis=-1).reshape(-1, 3)
    oklab = _convert_to_oklab(candidates / 255)
    chroma = np.hypot(oklab[:, 1], oklab[:, 2])
    usable = (oklab[:, 0] > 0.45) & (oklab[:, 0] < 0.87) & (chroma > 0.05) & (chroma < 0.22)
    candidates, oklab = candidates[usable], oklab[usable].T.copy()

    colors = list(BASE_COLORS)
    distances = np.full(len(candidates), np.inf)
    for index in range(FACTORS_RANGE[1]):
        if index == len(colors):
            colors.append("#" + candidates[distances.argmax()].tobytes().hex())
        distances = np.minimum(
            distances,
            np.square(oklab - _convert_to_oklab(parse_hex_color(colors[index]))[:, None]).sum(axis=0),
        )
    return tuple(colors)


def _convert_to_oklab(rgb: FloatArray) -> FloatArray:
    linear = np.where(rgb <= 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)
    oklab: FloatArray = np.cbrt(linear @ LINEAR_TO_CONES.T) @ CONES_TO_OKLAB.T
    return oklab
