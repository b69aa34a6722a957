"""The cube's meshes, vertex colours and wall textures. They are built off the GUI thread."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from atlas_core.arrays import FloatArray
from atlas_core.model.atlas import Atlas
from atlas_core.model.palette import parse_hex_color
from atlas_core.parallel import limit_blas_threads, map_parallel
from atlas_core.progress import Progress, ignore_progress
from voxicon.rendering.cube.blobs import Blob, BlobCache
from voxicon.rendering.cube.foci import select_visible_foci
from voxicon.rendering.cube.look import CAPTION_SEPARATOR, MAX_CORE_FACTOR_COUNT, Look
from voxicon.rendering.cube.maps import build_map_surface
from voxicon.rendering.cube.surfaces import Surface, build_brain_surface
from voxicon.rendering.cube.walls import Shadow, render_wall_texture
from voxicon.rendering.layers.colors import LABEL_COLORMAP, ColorArray
from voxicon.rendering.layers.values import ATLAS_KEY, AtlasLayer, Layer, MapLayer

OPACITY_AROUND_FOCI = 0.3
SHADOW_OPACITY, SELECTED_SHADOW_OPACITY = 0.36, 0.8
SLICE_OPACITY = 0.75


class Resolution(NamedTuple):
    triangle_mm: float
    wall_pixel_mm: float


SCREEN_RESOLUTION = Resolution(3.0, 0.55)
PRINT_RESOLUTION = Resolution(1.6, 0.18)


def select_print_resolution(pixels_per_mm: float) -> Resolution:
    """Return PRINT_RESOLUTION, with coarser walls if a small figure could not show their detail."""
    wall_pixel_mm = np.clip(
        round(0.75 / pixels_per_mm, 1), PRINT_RESOLUTION.wall_pixel_mm, SCREEN_RESOLUTION.wall_pixel_mm
    )
    return PRINT_RESOLUTION._replace(wall_pixel_mm=float(wall_pixel_mm))


@dataclass(frozen=True, eq=False)
class SceneGeometry:
    blobs: tuple[Blob, ...]  # of the main atlas
    maps: tuple[tuple[MapLayer, Surface], ...]
    surface: Surface  # all blobs and maps in one mesh, since each actor costs milliseconds in every frame
    colors: ColorArray  # RGBA for each vertex of `surface`
    brain: Surface
    walls: tuple[ColorArray, ...]  # normal to x, y and z
    foci: FloatArray
    foci_color: FloatArray
    caption: str


class SceneBuilder:
    """Builds the cube's geometry, and caches each atlas's blobs until its extent or threshold changes."""

    def __init__(self, resolution: Resolution = SCREEN_RESOLUTION) -> None:
        self._resolution = resolution
        self._caches: dict[str, tuple[tuple[float, float], FloatArray, BlobCache]] = {}

    @limit_blas_threads()
    def build_geometry(
        self,
        atlas: Atlas | None,
        look: Look,
        progress: Progress = ignore_progress,
        layers: Sequence[Layer] = (),
    ) -> SceneGeometry:
        """`look` styles `atlas`. The layer with ATLAS_KEY, if any, adds its visibility and colour scale."""
        atlas_layers = {layer.key: layer for layer in layers if isinstance(layer, AtlasLayer)}
        main_layer = atlas_layers.pop(ATLAS_KEY, None)
        foci: FloatArray = np.empty((0, 3))
        self._caches = {
            key: entry for key, entry in self._caches.items() if key in (ATLAS_KEY, *atlas_layers)
        }
        main_blobs: list[tuple[Blob, FloatArray]] = []
        if atlas is not None:
            foci = select_visible_foci(atlas, look, progress)
            main_layer = replace(
                main_layer or AtlasLayer(atlas=atlas),
                atlas=atlas,
                visible_factors=look.factors,
                selected_factor=look.selected,
                fade_unstable=look.fade_unstable,
                fade_weak=look.fade_weak,
                opacity=min(look.opacity, OPACITY_AROUND_FOCI) if len(foci) else look.opacity,
            )
            main_blobs = self._build_blobs(main_layer, look, progress)
        blobs = main_blobs + [
            pair for layer in atlas_layers.values() for pair in self._build_blobs(layer, look, progress)
        ]

        progress("Building the surfaces of maps", 1)
        map_layers = [layer for layer in layers if isinstance(layer, MapLayer) and layer.visible]
        maps = [build_map_surface(layer, self._resolution.triangle_mm) for layer in map_layers]
        progress("Projecting shadows", 1)
        selected = next((blob for blob, _ in main_blobs if blob.factor == look.selected), None)
        shadow_blobs, wall_layers = blobs, list[AtlasLayer | MapLayer](map_layers)
        if len(blobs) > MAX_CORE_FACTOR_COUNT:  # so many shadows would merge into one patch
            shadow_blobs = [pair for pair in blobs if pair[0] is selected]
            if main_blobs and main_layer and not selected:
                wall_layers.insert(0, replace(main_layer, opacity=SLICE_OPACITY))
        pixel_mm = self._resolution.wall_pixel_mm

        def render_wall(axis: int) -> ColorArray:
            shadows = _list_shadows(shadow_blobs, selected, axis)
            return render_wall_texture(axis, shadows, look.color_scheme, pixel_mm, wall_layers)

        # In the window, more threads would compete with the GUI thread for the GIL.
        is_for_screen = self._resolution == SCREEN_RESOLUTION
        walls = map(render_wall, range(3)) if is_for_screen else map_parallel(render_wall, range(3))
        selected_color = parse_hex_color(atlas.colors[(look.selected or 1) - 1] if atlas else "#000000")
        blob_colors = [(rgba * 255 + 0.5).astype(np.uint8) for _, rgba in blobs]
        return SceneGeometry(
            blobs=tuple(blob for blob, _ in main_blobs),
            maps=tuple((layer, surface) for layer, (surface, _) in zip(map_layers, maps, strict=True)),
            surface=Surface.concatenate_surfaces(
                [blob.surface for blob, _ in blobs] + [part for part, _ in maps]
            ),
            colors=np.concatenate([np.empty((0, 4), np.uint8), *blob_colors, *(rgba for _, rgba in maps)]),
            brain=build_brain_surface(self._resolution.triangle_mm * 1.25),
            walls=tuple(walls),
            foci=foci,
            foci_color=0.8 * selected_color + 0.2 * parse_hex_color(look.color_scheme.text),
            caption=_format_caption(atlas, look, foci, has_slices=len(wall_layers) > len(map_layers)),
        )

    def _build_blobs(
        self, layer: AtlasLayer, look: Look, progress: Progress
    ) -> list[tuple[Blob, FloatArray]]:
        """Return each visible blob of `layer` with its RGBA per vertex, from 0 to 1."""
        factors = replace(look, factors=layer.visible_factors).list_visible_factors(layer.atlas.factors)
        if layer.outline_only:
            factors = [factor for factor in factors if factor == layer.selected_factor]
        if not (layer.visible and factors):
            return []
        cache, blobs = self._get_blob_cache(layer, look.resolve_extent(layer.atlas)), []
        voxel_alpha = layer.compute_voxel_alpha()
        for index, factor in enumerate(factors):
            progress("Building the blobs", index / len(factors))
            if blob := cache.get_blob(factor):
                blobs.append((blob, _compute_vertex_colors(blob, layer, voxel_alpha, look)))
        return blobs

    def _get_blob_cache(self, layer: AtlasLayer, extent: float) -> BlobCache:
        atlas, parameters = layer.atlas, (extent, layer.scale.threshold)
        entry = self._caches.get(layer.key)
        if entry is None or entry[0] != parameters or entry[1] is not atlas.voxel_weights:
            if layer.scale.threshold:
                atlas = replace(
                    atlas, reached=atlas.reached & (atlas.voxel_articles >= layer.scale.threshold)
                )
            # Whole territories have several times the area of cores, so they get larger triangles.
            cache = BlobCache(atlas, extent, self._resolution.triangle_mm * (0.9 + extent / 2))
            self._caches[layer.key] = entry = parameters, layer.atlas.voxel_weights, cache
        return entry[2]


def _compute_vertex_colors(blob: Blob, layer: AtlasLayer, voxel_alpha: FloatArray, look: Look) -> FloatArray:
    """Faint voxels are desaturated rather than translucent, which would need depth sorting in every frame."""
    if layer.scale.colormap == LABEL_COLORMAP:
        rgb = parse_hex_color(layer.atlas.colors[blob.factor - 1])
    else:
        article_counts = blob.interpolate_voxels(layer.atlas.voxel_articles)
        rgb = layer.scale.colorize(article_counts.clip(max(layer.scale.threshold * 1.001, 1e-3)))[:, :3] / 255
    faded, saturation = parse_hex_color(look.color_scheme.faded), blob.interpolate_voxels(voxel_alpha)
    rgb = faded + (rgb - faded) * saturation.clip(0.1, 1)[:, None]
    return np.column_stack([rgb, np.full(len(rgb), layer.opacity)])


def _list_shadows(blobs: list[tuple[Blob, FloatArray]], selected: Blob | None, axis: int) -> list[Shadow]:
    """Return the shadows in drawing order: large before small, and the selected blob's last."""
    return [
        Shadow(
            blob.shadows[axis],
            rgba[:, :3].mean(axis=0),
            SELECTED_SHADOW_OPACITY if blob is selected else SHADOW_OPACITY,
        )
        for blob, rgba in sorted(blobs, key=lambda pair: (pair[0] is selected, -len(pair[0].centres)))
    ]


def _format_caption(atlas: Atlas | None, look: Look, foci: FloatArray, *, has_slices: bool) -> str:
    parts = ["MNI, mm"] + ["walls show slices"] * has_slices
    if atlas and (visible_count := len(look.list_visible_factors(atlas.factors))) < atlas.factors:
        parts.append(f"{visible_count} of {atlas.factors} factors")
    if look.show_foci:
        parts.append(
            f"{len(foci):,} foci in factor {look.selected}" if look.selected else "click a blob for its foci"
        )
    return CAPTION_SEPARATOR.join(parts)
