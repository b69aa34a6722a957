from dataclasses import replace

import numpy as np
import pytest
import pyvista
from hypothesis import given
from hypothesis import strategies as st

from atlas_core.anatomy import Volume, load_template
from atlas_core.corpus.filter import CorpusFilter
from atlas_core.query.lookup import read_place
from atlas_core.spaces import apply_affine
from atlas_core.storage.atlas_file import builtin_path, load_atlas
from tests.images import (
    AFFINES,
    LEFT_PEAK,
    RIGHT_TROUGH,
    apply_primary_colors,
    create_asymmetric_map,
    find_sign_centre,
    find_system_centre,
    get_system_factor,
)
from tests.synthetic import SYSTEMS
from voxicon.rendering.cube.blobs import BlobCache
from voxicon.rendering.cube.foci import select_visible_foci
from voxicon.rendering.cube.geometry import SceneBuilder
from voxicon.rendering.cube.look import Look
from voxicon.rendering.cube.orbit import VIEWS, Orbit, Projection
from voxicon.rendering.cube.picking import pick_voxel
from voxicon.rendering.cube.sulci import list_visible_sulci, load_sulci
from voxicon.rendering.cube.surfaces import build_brain_surface
from voxicon.rendering.cube.walls import WALL_SPAN
from voxicon.rendering.figure.factor_numbers import compute_number_positions
from voxicon.rendering.layers.values import create_map_layer

orbits = st.builds(Orbit.named("corner").rotate_by, st.floats(0, 360), st.floats(-120, 120))
BRAIN = apply_affine(load_template().affine, np.argwhere(load_template().data[::3, ::3, ::3]) * 3)


@pytest.fixture(scope="module")
def overview():
    return load_atlas(builtin_path("overview"))


def build_polydata(blob):
    return pyvista.PolyData.from_regular_faces(blob.surface.points, blob.surface.triangles)


@given(orbits)
def test_walls_never_occlude_brain(orbit):
    for axis in range(3):
        brain_side = np.sign(BRAIN[:, axis] - orbit.box[0, axis])
        assert (brain_side == brain_side[0]).all()
        assert brain_side[0] * orbit.basis[2, axis] >= 0
    assert np.linalg.det(orbit.basis) == pytest.approx(1), "the picture would be a mirror image"


@pytest.mark.parametrize("view", VIEWS)
def test_named_view_contains_box_and_has_expected_direction(view):
    orbit = Orbit.named(view)
    positions = Projection(orbit, 500, 300).project_to_screen(orbit.corners)
    assert (positions > 0).all() and (positions < [500, 300]).all()
    sides = {
        "left": (0, -1),
        "right": (0, 1),
        "back": (1, -1),
        "front": (1, 1),
        "bottom": (2, -1),
        "top": (2, 1),
    }
    axis, sign = sides.get(view, sides["left"])
    assert orbit.basis[2, axis] * sign > 0.6


@pytest.mark.parametrize("extent", [0.05, 0.2, 1])
def test_blob_is_manifold_and_contains_core_voxels(overview, extent):
    blobs = BlobCache(overview, extent, 3)
    for factor in (1, 7, 17):
        blob, weights = blobs.get_blob(factor), overview.voxel_weights[factor - 1]
        in_factor = overview.labels == factor
        core = in_factor & (weights >= np.quantile(weights[in_factor], 1 - extent))
        assert build_polydata(blob).is_manifold
        assert build_polydata(blob).volume == pytest.approx(core.sum() * overview.grid.spacing**3, rel=0.15)
        inside = pyvista.PolyData(overview.grid.centres[core]).select_interior_points(build_polydata(blob))
        assert inside["selected_points"].mean() > 0.8


def test_single_voxel_core_has_blob(synthetic_atlas):
    blob = BlobCache(synthetic_atlas, 0.001, 3).get_blob(get_system_factor(synthetic_atlas, "hand"))
    assert len(blob.centres) == 1
    assert np.linalg.norm(build_polydata(blob).center - blob.centres[0]) < 6


def test_factor_without_voxels_has_no_blob(synthetic_atlas):
    atlas = replace(synthetic_atlas, voxel_weights=synthetic_atlas.voxel_weights * [[1], [1], [0]])
    assert [blob.factor for blob in SceneBuilder().build_geometry(atlas, Look()).blobs] == [1, 2]


@pytest.mark.parametrize("system", SYSTEMS)
def test_shadows_match_synthetic_coordinates(synthetic_atlas, system):
    look = Look(factors=frozenset([get_system_factor(synthetic_atlas, system)]))
    for axis, wall in enumerate(
        SceneBuilder().build_geometry(apply_primary_colors(synthetic_atlas), look).walls
    ):
        low, high = np.delete(WALL_SPAN, axis, 1)
        mm = (
            low
            + (high - low)
            * np.array(find_system_centre(system, wall, min_contrast=50))[::-1]
            / wall.shape[:2]
        )
        assert mm == pytest.approx(np.delete(SYSTEMS[system][0], axis), abs=6)


def test_pick_matches_vtk_ray_trace(overview):
    blobs, rng = SceneBuilder().build_geometry(overview, Look()).blobs, np.random.default_rng(0)
    meshes, hit_count = [build_polydata(blob) for blob in blobs], 0
    for _ in range(60):
        orbit = Orbit.named("corner").rotate_by(*rng.uniform(-90, 90, 2)).zoom_by(rng.uniform(1, 2))
        projection = Projection(orbit, 700, 500)
        target = rng.choice(overview.grid.centres)
        eye = target + 300 * orbit.basis[2]
        intersections = [mesh.ray_trace(eye, 2 * target - eye)[0].reshape(-1, 3) for mesh in meshes]
        distances = [np.linalg.norm(points - eye, axis=1).min(initial=np.inf) for points in intersections]
        picked = pick_voxel(overview, blobs, projection, *projection.project_to_screen(target))
        if np.isfinite(min(distances)):
            hit_count += 1
            assert picked.factor == blobs[np.argmin(distances)].factor
            assert read_place(overview, picked.mni).factor == picked.factor
        else:
            assert picked.factor is None and read_place(overview, picked.mni).voxel is not None
    assert hit_count > 20
    assert pick_voxel(overview, blobs, projection, -900, 0) is None


def test_fading_desaturates_only_unstable_voxels(synthetic_atlas):
    unstable_factor = get_system_factor(synthetic_atlas, "face")
    atlas = replace(
        apply_primary_colors(synthetic_atlas),
        voxel_stability=np.where(synthetic_atlas.labels == unstable_factor, 0.2, 1),
    )
    for factor in (1, 2, 3):
        colors = (
            SceneBuilder().build_geometry(atlas, Look(factors=frozenset([factor]), fade_unstable=True)).colors
        )
        saturation = np.ptp(colors[:, :3], axis=1)
        assert saturation.max() < 60 if factor == unstable_factor else saturation.min() > 250


def test_visible_foci_match_selected_factor_and_filter(synthetic_corpus, synthetic_atlas):
    look = Look(selected=get_system_factor(synthetic_atlas, "hand"), show_foci=True)
    foci = select_visible_foci(synthetic_atlas, look)
    expected_count = (np.linalg.norm(synthetic_corpus.foci - SYSTEMS["hand"][0], axis=1) < 25).sum()
    assert 0.7 * expected_count < len(foci) <= expected_count
    assert (np.linalg.norm(foci - SYSTEMS["hand"][0], axis=1) < 25).all()

    settings = replace(synthetic_atlas.settings, filter=CorpusFilter(years=(2010, None)))
    assert 0 < len(select_visible_foci(replace(synthetic_atlas, settings=settings), look)) < len(foci)
    assert not len(select_visible_foci(replace(synthetic_atlas, corpus=None), look))


@pytest.mark.parametrize("view", ["corner", "top"])
def test_factor_number_is_positioned_on_its_blob(overview, view):
    blobs, projection = (
        SceneBuilder().build_geometry(overview, Look()).blobs,
        Projection(Orbit.named(view), 2000, 1800),
    )
    positions = compute_number_positions({blob.factor: blob.surface.points for blob in blobs}, projection, 32)
    assert len({factor for factor, _ in positions}) > overview.factors * 0.7
    assert all(
        pick_voxel(overview, blobs, projection, *position).factor == factor for factor, position in positions
    )


@pytest.mark.parametrize("storage", AFFINES)
def test_map_surface_shadows_and_picks_are_at_its_peaks(storage):
    layer = create_map_layer("map", "map", create_asymmetric_map(storage), threshold=3)
    geometry = SceneBuilder().build_geometry(None, Look(), layers=[layer])
    projection = Projection(Orbit.named("top"), 700, 500)
    for sign, peak, amplitude in ((1, LEFT_PEAK, 8), (-1, RIGHT_TROUGH, 6)):
        has_sign = np.sign(geometry.colors[:, 0].astype(int) - geometry.colors[:, 2]) == sign
        radii = np.linalg.norm(geometry.surface.points[has_sign] - peak, axis=1)
        assert np.abs(radii - np.sqrt(200 * np.log(amplitude / 3))).max() < 3.5
        for axis, wall in enumerate(geometry.walls[1:], start=1):
            low, high = np.delete(WALL_SPAN, axis, 1)
            mm = low + (high - low) * np.array(find_sign_centre(sign, wall))[::-1] / wall.shape[:2]
            assert mm == pytest.approx(np.delete(peak, axis), abs=2)
        picked = pick_voxel(None, (), projection, *projection.project_to_screen(peak), geometry.maps)
        assert picked.mni == pytest.approx(peak, abs=3)


@pytest.mark.parametrize("voxel_mm", [1, 2, 4, 8])
def test_single_voxel_map_has_a_surface(voxel_mm):
    data = np.zeros((9, 9, 9))
    data[3, 4, 5] = 1
    layer = create_map_layer("map", "map", Volume(data, np.diag([voxel_mm] * 3 + [1.0])))
    points = SceneBuilder().build_geometry(None, Look(), layers=[layer]).surface.points
    assert points.mean(axis=0) == pytest.approx(np.multiply((3, 4, 5), voxel_mm), abs=3)


def test_weak_evidence_desaturates_blobs_by_default(synthetic_atlas):
    atlas, weak_factor = apply_primary_colors(synthetic_atlas), get_system_factor(synthetic_atlas, "face")
    atlas = replace(atlas, voxel_articles=np.where(atlas.labels == weak_factor, 1, 1000))
    look = Look(factors=frozenset([weak_factor]))
    faint, full = (
        np.ptp(SceneBuilder().build_geometry(atlas, variant).colors[:, :3], axis=1)
        for variant in (look, replace(look, fade_weak=False))
    )
    assert faint.max() < 90 and full.min() > 250


def test_many_factors_default_to_whole_territories():
    atlas = load_atlas(builtin_path("detailed"))
    blobs = SceneBuilder().build_geometry(atlas, Look()).blobs
    assert sum(len(blob.centres) for blob in blobs) == np.count_nonzero(atlas.labels)


def test_sulci_lie_on_the_glass_brain_and_only_the_near_side_is_drawn():
    hull = build_brain_surface(3.0).points
    for point in load_sulci()[0][:, ::8].reshape(-1, 3):
        assert np.linalg.norm(hull - point, axis=1).min() < 5
    polylines = list_visible_sulci(Orbit.named("left").basis[2])
    assert len(polylines) >= 8 and all((polyline[:, 0] < 0).all() for polyline in polylines)
