from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage

from atlas_core.anatomy import Volume, load_template
from atlas_core.errors import VoxiconError
from atlas_core.query.lookup import read_places
from atlas_core.spaces import apply_affine
from atlas_core.storage.atlas_file import builtin_path, load_atlas
from tests.images import AFFINES, LEFT_PEAK, RIGHT_TROUGH, create_asymmetric_map
from voxicon.rendering.layers.colors import COLORMAPS, ColorScale
from voxicon.rendering.layers.compositing import blend_over, render_points
from voxicon.rendering.layers.projection import project_maximum
from voxicon.rendering.layers.sampling import stack_coordinates
from voxicon.rendering.layers.slices import (
    PLANES,
    load_template_background,
    render_slice,
    select_mosaic_positions,
)
from voxicon.rendering.layers.stencils import PlaneStencil, create_stencil
from voxicon.rendering.layers.values import AtlasLayer, create_foci_layer, create_map_layer


@pytest.fixture(scope="module")
def overview():
    return load_atlas(builtin_path("overview"))


@pytest.mark.parametrize("seed", range(4))
def test_stencil_matches_scipy_for_oblique_affines(seed):
    rng = np.random.default_rng(seed)
    affine = np.vstack([np.column_stack([rng.normal(0, 3, (3, 3)), rng.normal(0, 9, 3)]), [0, 0, 0, 1]])
    volume, indices = Volume(rng.random((5, 6, 7)), affine), rng.uniform(-2, 8, (500, 3))
    for order in (0, 1):
        stencil = create_stencil(volume, tuple(apply_affine(affine, indices).T), smooth=bool(order))
        expected = ndimage.map_coordinates(volume.data, indices.T, order=order, mode="grid-constant")
        assert stencil.interpolate_values(stencil.gather_values(volume.data)) == pytest.approx(
            expected, abs=1e-5
        )


@pytest.mark.parametrize("seed", range(12))
def test_plane_stencil_equals_point_stencil_for_permuted_and_flipped_axes(seed):
    rng, affine = np.random.default_rng(seed), np.eye(4)
    affine[:3, :3] = np.diag(rng.uniform(2, 5, 3) * rng.choice([-1, 1], 3))[rng.permutation(3)]
    affine[:3, 3] = -affine[:3, :3] @ [2, 3, 3]
    volume = Volume(rng.integers(0, 4, (5, 6, 7)), affine)
    coordinates = PLANES[seed % 3].build_coordinates(
        rng.uniform(-3, 3) * (seed % 4), (-25, 20), (-9, 30), (41, 33)
    )
    for smooth in (True, False):
        plane, points = (
            create_stencil(volume, each, smooth=smooth)
            for each in (coordinates, np.broadcast_arrays(*coordinates))
        )
        assert isinstance(plane, PlaneStencil) and not isinstance(points, PlaneStencil)
        for method in ("interpolate_values", "interpolate_nonzero", "select_majority"):
            actual, expected = (
                getattr(each, method)(each.gather_values(volume.data)) for each in (plane, points)
            )
            assert np.allclose(actual, expected, atol=1e-5)


def test_unsmoothed_atlas_labels_equal_lookup(overview):
    coordinates = PLANES[2].build_coordinates(6.3, (-78, 78), (-110, 78), (31, 37))
    results = read_places(overview, stack_coordinates(coordinates).reshape(-1, 3), words=1)
    labels = AtlasLayer(atlas=overview).sample(coordinates, smooth=False).labels
    assert labels.ravel().tolist() == [result.factor or 0 for result in results]


def test_smoothed_atlas_labels_are_exact_at_voxel_centres_and_close_elsewhere(overview):
    layer, centres = AtlasLayer(atlas=overview), overview.grid.centres
    assert np.array_equal(layer.sample(tuple(centres.T)).labels, overview.labels)
    jittered = centres + np.random.default_rng(0).uniform(-0.5, 0.5, centres.shape) * overview.grid.spacing
    assert (layer.sample(tuple(jittered.T)).labels == overview.labels).mean() > 0.9


def test_weak_evidence_is_faint_by_default_and_threshold_hides_it(overview):
    article_counts = np.where(overview.grid.centres[:, 0] < 0, 1, 5000)
    layer = AtlasLayer(atlas=replace(overview, voxel_articles=article_counts))

    def compute_alpha(layer):
        return layer.colorize(layer.sample(tuple(np.array([(-38, -22, 56), (38, -22, 56)]).T)))[:, 3]

    weak, strong = compute_alpha(layer)
    assert 0 < weak < 0.4 * strong
    assert compute_alpha(replace(layer, fade_weak=False)).tolist() == [strong, strong]
    assert compute_alpha(replace(layer, scale=replace(layer.scale, threshold=2))).tolist() == [0, strong]


@pytest.mark.parametrize("colormap", COLORMAPS)
@pytest.mark.parametrize(
    ("sign", "expected"),
    [("both", [1, 0, 0, 0, 0, 1, 1]), ("positive", [0] * 5 + [1, 1]), ("negative", [1] + [0] * 6)],
)
def test_threshold_and_sign_decide_transparency(colormap, sign, expected):
    colors = ColorScale(colormap, 2, 5, 2, sign).colorize([-2, -1.9, 0, np.nan, 1.9, 2, np.inf])
    assert (colors[:, 3] // 255).tolist() == expected


def test_range_ends_map_to_colormap_ends():
    colors = ColorScale("viridis", 2, 6).colorize([1, 2, 4, 6, 9])[:, :3].astype(int)
    expected = [[68, 1, 84], [68, 1, 84], [33, 145, 140], [253, 231, 37], [253, 231, 37]]
    assert np.abs(colors - expected).max() <= 1


@pytest.mark.parametrize("changes", [{"colormap": "jet"}, {"threshold": -1}, {"maximum": np.nan}])
def test_invalid_scale_raises(changes):
    with pytest.raises(VoxiconError, match=next(iter(changes))):
        ColorScale(**changes)


@pytest.mark.parametrize("value", [np.nan, 0.0, np.inf, True, np.int8(-128), 1e-30])
def test_constant_map_is_visible_unless_empty(value):
    layer = create_map_layer("map", "map", Volume(np.full((2, 2, 2), value), np.eye(4)))
    alpha = layer.colorize(layer.sample(tuple(np.zeros((3, 1)))))[0, 3]
    assert (alpha == 0) == bool(np.isnan(value) or value == 0)


def test_kind_and_default_threshold_follow_the_values():
    noise = np.random.default_rng(0).normal(size=(20, 20, 20))

    def create_layer(data):
        return create_map_layer("map", "map", Volume(data, np.eye(4)))

    assert create_layer(noise > 1).kind == "mask"
    assert create_layer(np.rint(np.abs(noise) * 10)).kind == "map"
    assert create_layer(noise).scale.threshold == pytest.approx(1.645, abs=0.1)
    thresholded = create_layer(noise * (noise > 2))
    assert np.array_equal(thresholded.scale.select_visible(thresholded.volume.data), noise > 2)


def test_smoothing_keeps_the_volume_and_values_of_a_thresholded_map():
    data = np.pad(np.full((5, 5, 5), 4.0), 3)
    layer = create_map_layer("map", "map", Volume(data, np.eye(4)), kind="map")
    values = layer.sample(np.ix_(*[np.arange(0.125, 10, 0.25)] * 3)).values
    assert values[values != 0] == pytest.approx(4)
    assert np.count_nonzero(values) / 4**3 == pytest.approx(125, rel=0.1)


@pytest.mark.parametrize("storage", AFFINES)
def test_left_and_right_are_preserved_for_any_storage_order(storage):
    layer = create_map_layer("map", "map", create_asymmetric_map(storage), threshold=3)
    points = np.array([LEFT_PEAK, RIGHT_TROUGH, np.multiply(LEFT_PEAK, (-1, 1, 1))])
    colors = render_points([layer], points, np.full((3, 3), 99, np.uint8)).astype(int)
    assert np.sign(colors[:, 0] - colors[:, 2]).tolist() == [1, -1, 0]

    coordinates = PLANES[2].build_coordinates(LEFT_PEAK[2], (-80, 80), (-100, 100), (160, 200))
    image = render_slice(load_template_background(), [layer], coordinates).astype(int)
    rows, columns = np.nonzero(image[..., 0] > image[..., 2] + 50)
    assert (columns.mean() - 79.5, 99.5 - rows.mean()) == pytest.approx(LEFT_PEAK[:2], abs=1)

    values, (x, y) = project_maximum(layer, 2)
    for index, expected in ((values.argmax(), LEFT_PEAK), (values.argmin(), RIGHT_TROUGH)):
        i, j = np.unravel_index(index, values.shape)
        assert (x[i], y[j]) == pytest.approx(expected[:2], abs=2)
    assert values.max() == layer.volume.data.max()


def test_slice_background_matches_the_template():
    coordinates = PLANES[0].build_coordinates(-38, (-60.5, 40.5), (-20.5, 40.5), (101, 61))
    background = load_template_background()
    expected = load_template().sample_points(stack_coordinates(coordinates)) * 255.0 / background.white
    assert np.abs(render_slice(background, [], coordinates)[..., 0] - expected.clip(0, 255)).max() <= 1


def test_blending_matches_the_over_operator():
    lower, upper = np.random.default_rng(0).integers(1, 256, (2, 200, 4)).astype(np.uint8)
    a, b = upper[:, 3:] / 255, lower[:, 3:] / 255
    alpha = a + b * (1 - a)
    expected = np.hstack([(upper[:, :3] * a + lower[:, :3] * b * (1 - a)) / alpha, alpha * 255])
    blend_over(lower, upper)
    assert np.abs(lower - expected).max() < 0.51


def test_foci_threshold_hides_isolated_foci_and_mosaic_spans_the_rest():
    layer = create_foci_layer("foci", "foci", [(0, 0, 10), (0, 0, 18), (50, 0, 60)])
    assert len(layer.visible_points) == 3
    layer = replace(layer, scale=replace(layer.scale, threshold=2))
    assert layer.visible_points[:, 2].tolist() == [10, 18]
    assert select_mosaic_positions([layer], PLANES[2], 3) == (10, 14, 18)
