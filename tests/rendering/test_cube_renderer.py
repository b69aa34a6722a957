import io
import tempfile

import numpy as np
import psutil
import pytest
from PIL import Image

from atlas_core.errors import Cancelled
from atlas_core.storage.atlas_file import builtin_path
from voxicon import api
from voxicon.rendering.cube import geometry
from voxicon.rendering.figure.cube_renderer import CubeRenderer
from voxicon.rendering.figure.layers import create_atlas_layer, prepare_layers
from voxicon.rendering.figure.output import render_atlas


def list_cube_processes():
    return [child for child in psutil.Process().children() if "cube_process" in " ".join(child.cmdline())]


def test_reused_process_draws_the_same_figure_as_a_new_one(synthetic_atlas, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    figure = api.Figure(420, 380)
    other = api.Figure(600, 300, ground="black", look=api.Look(opacity=0.4, orbit=api.Orbit.named("top")))

    def cancel_while_rendering(stage, fraction):
        if fraction > 0:
            raise Cancelled

    with CubeRenderer() as renderer:
        with pytest.raises(Cancelled):
            render_atlas(synthetic_atlas, other, cancel_while_rendering, renderer=renderer)
        [process] = list_cube_processes()
        render_atlas(synthetic_atlas, other, renderer=renderer)
        reused = render_atlas(synthetic_atlas, figure, renderer=renderer)
        assert list_cube_processes() == [process]

        process.kill()
        process.wait()
        restarted = render_atlas(synthetic_atlas, figure, renderer=renderer)
    assert np.array_equal(Image.open(io.BytesIO(reused)), Image.open(io.BytesIO(restarted)))
    assert not list_cube_processes() and not list(tmp_path.iterdir())


def test_walls_of_a_figure_with_many_factors_show_their_territories(monkeypatch):
    monkeypatch.setattr(geometry, "MAX_CORE_FACTOR_COUNT", 0)
    atlas, figure = api.load_atlas(builtin_path("overview")), api.Figure()
    layers = prepare_layers([create_atlas_layer(atlas, figure)], figure)
    scene = geometry.SceneBuilder().build_geometry(atlas, figure.look, layers=layers)
    assert "walls show slices" in scene.caption
    assert all((np.ptp(wall[..., :3], axis=-1) > 40).mean() > 0.03 for wall in scene.walls)
