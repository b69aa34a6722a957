import io
import pickle
import subprocess
import sys
from dataclasses import replace
from xml.etree import ElementTree

import nibabel as nib
import numpy as np
import pytest
from matplotlib.path import Path as PolygonPath
from PIL import Image

from atlas_core.errors import VoxiconError, VoxiconWarning
from atlas_core.progress import ignore_progress
from atlas_core.query.decode.inputs import read_decoding_input
from tests.figures import SVG_TEXT, create_asymmetric_image, read_svg_texts
from tests.images import apply_primary_colors
from voxicon import api
from voxicon.rendering.decoding_layer import create_input_layer
from voxicon.rendering.figure.cube_protocol import CONTEXT_READY_MESSAGE
from voxicon.rendering.figure.cube_renderer import describe_failure
from voxicon.rendering.figure.layers import read_map_layer
from voxicon.rendering.figure.output import render_atlas, render_layers
from voxicon.rendering.figure.rasterizer import rasterize_mesh
from voxicon.rendering.fonts import find_font_family


def find_color_columns(path, channel):
    """Return the x fraction of each pixel in which red (0) or blue (2) dominates."""
    rgb = np.asarray(Image.open(path)).astype(int)
    return np.nonzero(rgb[..., channel] - rgb[..., 2 - channel] > 55)[1] / rgb.shape[1]


@pytest.mark.parametrize(
    ("settings", "x_step"),
    [
        ({"layout": "surface"}, 4),
        ({"layout": "surface", "inflated": False}, -4),
        ({"layout": "slices", "plane": "coronal", "positions": (-22,)}, 4),
        ({"layout": "slices", "plane": "coronal", "positions": (-22,)}, -4),
        ({"layout": "cube", "look": api.Look(orbit=api.Orbit.named("back"))}, -4),
    ],
)
def test_left_hemisphere_is_on_the_left(settings, x_step, tmp_path):
    figure = api.Figure(400, None, legend=False, threshold=3, **settings)
    api.save_figure(None, tmp_path / "a.png", figure, image=create_asymmetric_image(x_step))
    positive, negative = (find_color_columns(tmp_path / "a.png", channel) for channel in (0, 2))
    assert len(positive) > 50 and len(negative) > 50
    assert positive.max() < 0.5 < negative.min()


def test_glass_panels_show_each_hemisphere_on_its_side(tmp_path):
    figure = api.Figure(800, None, legend=False, layout="glass", threshold=3)
    api.save_figure(None, tmp_path / "a.png", figure, image=create_asymmetric_image(-4))
    # The two lateral views, then the halves of the coronal and of the axial view.
    edges = np.array([0, 186, 372, 448, 524, 600, 676]) / 676
    positive, negative = (
        np.histogram(find_color_columns(tmp_path / "a.png", channel), edges)[0] for channel in (0, 2)
    )
    assert (positive > 0).tolist() == (negative == 0).tolist() == [True, False] * 3


@pytest.mark.parametrize("layout", ["cube", "surface", "slices", "glass"])
def test_svg_keeps_names_and_side_letters_as_text(layout, synthetic_atlas):
    name = r"$\alpha$ <b>Ωμέγα"
    atlas = replace(synthetic_atlas, custom_names={1: name})
    figure = api.Figure.from_preset("two-column", dpi=72, layout=layout, title="A & B")
    texts = read_svg_texts(render_atlas(atlas, figure, file_format="svg"))
    assert {name, "A & B", "L", "R", "1", "2", "3"} <= {text for text, _ in texts}
    assert min(x for text, x in texts if text == "L") < min(x for text, x in texts if text == "R")


def test_legend_marks_tentative_names(synthetic_atlas):
    atlas = replace(synthetic_atlas, word_p=np.ones_like(synthetic_atlas.word_p))
    svg = render_atlas(atlas, api.Figure(600, None, layout="glass"), file_format="svg")
    elements = [
        element for element in ElementTree.fromstring(svg).iter(SVG_TEXT) if "tentative" in element.text
    ]
    assert len(elements) == 3 and all("italic" in element.get("style") for element in elements)


def test_voxels_with_few_articles_are_faint(synthetic_atlas):
    def measure_saturation(article_count):
        counts = np.full_like(synthetic_atlas.voxel_articles, article_count)
        counts[0] = 1000
        atlas = replace(apply_primary_colors(synthetic_atlas), voxel_articles=counts)
        png = render_atlas(atlas, api.Figure(300, 300, legend=False, layout="slices", positions=(54,)))
        return np.percentile(np.ptp(np.asarray(Image.open(io.BytesIO(png))), axis=-1), 99)

    assert 0 < measure_saturation(1) < 0.5 * measure_saturation(1000)


def test_hidden_factors_are_not_drawn(synthetic_atlas):
    figure = api.Figure(300, 300, legend=False, look=api.Look(factors=frozenset()), layout="surface")
    pixels = np.asarray(Image.open(io.BytesIO(render_atlas(apply_primary_colors(synthetic_atlas), figure))))
    assert np.ptp(pixels, axis=-1).max() < 20


@pytest.mark.parametrize(("preset", "width_mm"), [("one-column", 89), ("two-column", 183)])
def test_pdf_has_preset_width_and_embedded_font(preset, width_mm, tmp_path):
    figure = api.Figure.from_preset(preset, dpi=100, layout="slices", positions=(54,))
    api.save_figure(None, tmp_path / "a.pdf", figure, image=create_asymmetric_image())
    pdf = (tmp_path / "a.pdf").read_bytes()
    assert float(pdf.partition(b"/MediaBox")[2].split()[3]) / 72 * 25.4 == pytest.approx(width_mm, abs=0.2)
    assert b"/FontFile2" in pdf and b"/ToUnicode" in pdf and b"/Type3" not in pdf


def test_command_draws_color_bar_and_decoded_words(tmp_path, cli_json):
    nib.save(create_asymmetric_image(), map_path := tmp_path / "tapping.v2.nii.gz")
    options = "--layout glass --threshold 3.1 --maximum 7 --words 5 --width 700"
    cli_json("figure", "--map", map_path, *options.split(), "-o", tmp_path / "a.svg")
    texts = [text for text, _ in read_svg_texts((tmp_path / "a.svg").read_bytes())]
    assert {"tapping.v2", "≤ −7", "−3.1", "3.1", "≥ 7", "For positive values"} <= set(texts)
    expected = [entry["word"] for entry in cli_json("decode", map_path)["words"][:5]]
    assert [text for text in texts if text in expected] == expected


@pytest.mark.parametrize(
    ("kind", "threshold", "expected_p"),
    [("p", None, 0.05), ("p", 0.01, 0.01), ("1-p", None, 0.05), ("1-p", 0.95, 0.05), ("1-p", 0.01, 0.01)],
)
def test_p_map_shows_exactly_the_voxels_below_the_threshold(kind, threshold, expected_p):
    template = create_asymmetric_image()
    p_values = np.random.default_rng(0).choice(np.arange(0.0005, 1, 0.001), template.shape)
    image = nib.Nifti1Image(p_values if kind == "p" else 1 - p_values, template.affine, template.header)
    with pytest.raises(api.VoxiconError, match="--kind"):
        read_map_layer(image, api.Figure())
    with pytest.warns(VoxiconWarning, match=f"p < {expected_p}"):
        layer = read_map_layer(image, api.Figure(kind=kind, threshold=threshold))
    assert layer.unit == "z"
    assert np.array_equal(layer.scale.select_visible(layer.volume.data), p_values < expected_p)


def test_command_draws_a_piecewise_constant_statistic_with_a_color_bar(tmp_path, cli_json):
    template = create_asymmetric_image()
    parcels = np.indices(template.shape)[1] // 10 + 1.0
    nib.save(nib.Nifti1Image(parcels, template.affine, template.header), path := tmp_path / "t.nii")
    assert read_map_layer(path, api.Figure()).kind == "labels"
    options = "--kind statistic --layout glass --threshold 2 --maximum 5 --width 700"
    cli_json("figure", "--map", path, *options.split(), "-o", tmp_path / "a.svg")
    assert "≥ 5" in [text for text, _ in read_svg_texts((tmp_path / "a.svg").read_bytes())]


def test_layouts_other_than_cube_import_no_graphics_library(tmp_path):
    script = (
        "import sys; from voxicon.cli.main import main\n"
        "assert main(['figure', '--layout', 'glass', '--width', '300', '-o', 'a.pdf']) == 0\n"
        "assert not {'PyQt6', 'vtkmodules', 'pyvista'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)


@pytest.mark.parametrize(
    ("options", "expected_message"),
    [
        ("-o a.jpg", ".png, .svg or .pdf"),
        ("-o a.png --threshold 3", "no map was given"),
        ("-o a.png --map m.nii --threshold -3", "magnitude"),
        ("-o a.png --map m.nii --threshold nan", "magnitude"),
        ("-o a.png --map m.nii --threshold 3 --maximum 2", "above 3"),
        ("-o a.png --map m.nii --words 31", "between 0 and 30"),
        ("-o a.png --map m.nii", "m.nii"),
        ("-o a.png --layout slices --slices 120", "between -70 and 85 mm"),
        ("-o a.png --preset one-column --font-size 40", "font size"),
    ],
)
def test_invalid_options_write_nothing(options, expected_message, tmp_path, monkeypatch, cli_error):
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    assert expected_message in cli_error("figure", *options.split())
    assert not list((tmp_path / "work").iterdir())


def test_existing_file_requires_overwrite(tmp_path):
    (tmp_path / "a.svg").write_text("previous")
    with pytest.raises(VoxiconError, match="exists"):
        api.save_figure(None, tmp_path / "a.svg", image=create_asymmetric_image())
    assert (tmp_path / "a.svg").read_text() == "previous"


@pytest.mark.parametrize(
    ("status", "log", "available_bytes", "expected", "unexpected"),
    [
        (-9, "", 8e9, "memory", "OpenGL"),
        (-6, "terminate called after throwing std::bad_alloc", 8e9, "memory", "OpenGL"),
        (1, "voxicon: a graphics library is missing (failed to map segment).", 8e9, "memory", "library"),
        (-11, "", 1e9, "memory", "OpenGL"),
        (-11, CONTEXT_READY_MESSAGE, 8e9, "crashed", "OpenGL"),
        (-11, "", 8e9, "OpenGL", "memory"),
    ],
)
def test_render_failure_names_its_cause(status, log, available_bytes, expected, unexpected):
    message = describe_failure(status, log, available_bytes)
    assert expected in message and unexpected not in message


@pytest.mark.parametrize("seed", range(3))
def test_rasterizer_matches_painters_algorithm(seed):
    rng = np.random.default_rng(seed)
    triangles = rng.uniform(-5, 45, (12, 3, 2))
    depths = rng.permutation(12)
    points = np.column_stack([triangles.reshape(-1, 2), depths.repeat(3)])
    raster = rasterize_mesh(points, np.arange(36).reshape(12, 3), (40, 30))

    centres = np.stack(np.meshgrid(np.arange(40), np.arange(30)), axis=-1) + 0.5
    expected = np.zeros((30, 40), int)
    for index in np.argsort(depths):
        if np.linalg.det(triangles[index, 1:] - triangles[index, 0]) < 0:
            expected[
                PolygonPath(triangles[index]).contains_points(centres.reshape(-1, 2)).reshape(30, 40)
            ] = index + 1
    assert (raster.build_image(raster.vertices[:, 0] // 3 + 1) != expected).sum() <= 2
    assert np.allclose(raster.interpolate_values(points[:, :2]), centres[raster.is_covered], atol=1e-2)


def test_random_sizes_render_at_exactly_that_size(synthetic_atlas):
    rng = np.random.default_rng(0)
    for layout in ("slices", "glass", "surface"):
        width, height, dpi = map(int, rng.integers([300, 300, 50], [700, 700, 2400]))
        figure = api.Figure(width, height, dpi, "transparent", layout=layout)
        image = Image.open(io.BytesIO(render_atlas(synthetic_atlas, figure)))
        assert image.size == (width, height) and image.getpixel((0, 0))[3] == 0


def test_maximum_below_default_threshold_is_rejected():
    image = create_asymmetric_image()
    threshold = read_map_layer(image, api.Figure()).scale.threshold
    with pytest.raises(VoxiconError, match="must be above the threshold"):
        read_map_layer(image, api.Figure(maximum=threshold / 2))


def test_color_range_is_not_empty_when_peak_rounds_to_threshold():
    source = create_asymmetric_image()
    data = source.get_fdata()
    image = nib.Nifti1Image(data * 3.14 / np.abs(data).max(), source.affine)
    assert read_map_layer(image, api.Figure(threshold=3.1)).scale.maximum == pytest.approx(3.14)


def test_threshold_above_peak_is_stated_in_figure(tmp_path):
    figure = api.Figure(400, None, layout="slices", positions=(0,), threshold=50)
    with pytest.warns(VoxiconWarning, match="threshold 50"):
        api.save_figure(None, tmp_path / "a.svg", figure, image=create_asymmetric_image())
    assert "No value reaches the threshold 50" in dict(read_svg_texts((tmp_path / "a.svg").read_bytes()))


def test_label_replaces_name_of_top_map_only():
    figure = api.Figure(400, None, layout="slices", positions=(0,), label="t")
    layer = read_map_layer(create_asymmetric_image(), figure)
    layers = [replace(layer, key=name, name=name) for name in ("bottom", "top")]
    texts = dict(read_svg_texts(render_layers(layers, figure, "svg", None, ignore_progress)))
    assert texts.keys() & {"bottom", "top", "t"} == {"bottom", "t"}


def test_character_without_font_emits_warning(synthetic_atlas, monkeypatch):
    figure = api.Figure(400, None, layout="slices", positions=(0,), title="記憶")
    monkeypatch.setattr(
        "voxicon.rendering.figure.canvas.find_font_family",
        lambda character, families: (
            None if character in figure.title else find_font_family(character, families)
        ),
    )
    with pytest.warns(VoxiconWarning, match="No installed font has the characters 憶記,"):
        render_atlas(synthetic_atlas, figure)


def test_legend_of_label_image_uses_its_name_table(tmp_path):
    source, path = create_asymmetric_image(), tmp_path / "rois_dseg.nii.gz"
    labels = (source.get_fdata() > 1) + 2 * (source.get_fdata() < -1)
    nib.save(nib.Nifti1Image(labels.astype(np.int16), source.affine), path)
    (tmp_path / "rois_dseg.tsv").write_text("index\tname\n1\tleft motor\n")
    figure = api.Figure(400, None, layout="slices", positions=(0,))
    for layer in (read_map_layer(path, figure), create_input_layer("map", read_decoding_input(path))):
        copy = pickle.loads(pickle.dumps(layer))  # as the cube's process receives it
        texts = dict(read_svg_texts(render_layers([copy], figure, "svg", None, ignore_progress)))
        assert {"left motor", "Label 2"} <= texts.keys()


@pytest.mark.parametrize("layout", ["slices", "surface"])
def test_band_boundaries_leave_no_seam(layout, synthetic_atlas, monkeypatch):
    figure, images = api.Figure(300, 300, layout=layout, positions=(54,)), []
    for pixel_count in (10**9, 4000):
        monkeypatch.setattr("voxicon.rendering.figure.panels.BAND_PIXEL_COUNT", pixel_count)
        images.append(np.asarray(Image.open(io.BytesIO(render_atlas(synthetic_atlas, figure))), int))
    assert (np.abs(images[0] - images[1]).max(axis=-1) > 2).sum() < 10
