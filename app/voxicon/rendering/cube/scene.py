"""The corner cube (Rehm et al. 1998) as a VTK scene. Its text is painted on top, by `annotations`."""

from typing import Any

import numpy as np
from vtkmodules.vtkCommonDataModel import vtkImageData
from vtkmodules.vtkRenderingCore import vtkTexture

from atlas_core.arrays import FloatArray
from atlas_core.model.palette import parse_hex_color
from voxicon.rendering.cube.geometry import SceneGeometry
from voxicon.rendering.cube.look import ColorScheme
from voxicon.rendering.cube.orbit import Projection
from voxicon.rendering.cube.surfaces import Surface
from voxicon.rendering.cube.walls import WALL_SPAN
from voxicon.rendering.meshes import (
    add_actor,
    build_cell_array,
    build_point_mesh,
    build_shaded_mesh,
    set_lights,
    set_parallel_camera,
    to_vtk_array,
)

WALL_BRIGHTNESS = (0.975, 0.945, 1.0)  # normal to x, y and z: distinct shades give the corner depth

# Opacity rises from nearly 0 where the surface faces the viewer to 0.45 at its silhouette.
GLASS_SHADER = """
  float edge = 1.0 - abs(normalVCVSOutput.z);
  gl_FragData[0] = vec4(diffuseColor, 0.03 + 0.42 * edge * edge * edge);
"""


class CubeScene:
    def __init__(self, renderer: Any) -> None:
        self._renderer = renderer
        self._focus_size = 1.0  # mm
        self._translucent_surface: Surface | None = None
        self._brain_surface: Surface | None = None
        set_lights(self._renderer)
        self._walls = [
            add_actor(self._renderer, lighting=False, color=(shade,) * 3) for shade in WALL_BRIGHTNESS
        ]
        self._foci = add_actor(self._renderer, ambient=0.5, diffuse=0.6, render_points_as_spheres=True)
        self._blobs = add_actor(
            self._renderer,
            ambient=0.47,
            diffuse=0.62,
            specular=0.16,
            specular_power=22,
            backface_culling=True,
        )
        self._brain = add_actor(self._renderer, backface_culling=True)
        self._brain.GetShaderProperty().AddFragmentShaderReplacement(
            "//VTK::Light::Impl", True, GLASS_SHADER, False
        )
        # Each actor blends over those before it. VTK's translucent pass is slower, and loses their depth.
        self._renderer.GetCullers().RemoveAllItems()  # they would reorder the actors

    def set_geometry(self, geometry: SceneGeometry, color_scheme: ColorScheme) -> None:
        for actor, pixels in zip(self._walls, geometry.walls, strict=True):
            image = vtkImageData()
            image.SetDimensions((pixels.shape[1], pixels.shape[0], 1))
            image.GetPointData().SetScalars(to_vtk_array(pixels.reshape(-1, 4)))
            texture = actor.GetTexture() or vtkTexture()
            texture.InterpolateOn()
            texture.SetWrap(vtkTexture.ClampToEdge)
            texture.SetInputData(image)
            actor.SetTexture(texture)

        blobs = build_shaded_mesh(geometry.surface)
        blobs.GetPointData().SetScalars(to_vtk_array(geometry.colors))
        self._blobs.GetMapper().SetInputData(blobs)
        self._translucent_surface = geometry.surface if (geometry.colors[:, 3] < 255).any() else None

        if geometry.brain is not self._brain_surface:
            self._brain_surface = geometry.brain
            self._brain.GetMapper().SetInputData(build_shaded_mesh(geometry.brain))
        self._brain.GetProperty().SetColor(*parse_hex_color(color_scheme.glass))

        foci = build_point_mesh(geometry.foci)
        foci.SetVerts(build_cell_array(np.arange(len(geometry.foci))[:, None]))
        self._foci.GetMapper().SetInputData(foci)
        self._foci.GetProperty().SetColor(*geometry.foci_color)
        self._focus_size = float(np.clip(75 / np.sqrt(len(geometry.foci) + 1), 1.0, 3.5))

    def set_camera(self, projection: Projection, *, moving: bool = False) -> None:
        """Position the camera and the walls. `projection` must be in device pixels."""
        orbit, height_mm = projection.orbit, projection.height / projection.pixels_per_mm
        set_parallel_camera(self._renderer, projection.focal_point, orbit.basis, height_mm)
        self._foci.GetProperty().SetPointSize(max(self._focus_size * projection.pixels_per_mm, 1.5))
        if self._translucent_surface:
            _sort_triangles(self._blobs, self._translucent_surface, orbit.basis[2])
        if self._brain_surface and not moving:  # nearest first, so the depth test hides the folds behind
            _sort_triangles(self._brain, self._brain_surface, -orbit.basis[2])
        for axis, actor in enumerate(self._walls):
            corners = orbit.corners[orbit.corners[:, axis] == orbit.box[0, axis]]
            wall = build_point_mesh(corners)
            wall.SetPolys(build_cell_array(np.array([[0, 1, 3], [0, 3, 2]])))
            texture_coordinates = (corners - WALL_SPAN[0]) / (WALL_SPAN[1] - WALL_SPAN[0])
            wall.GetPointData().SetTCoords(
                to_vtk_array(np.delete(texture_coordinates, axis, 1)[:, ::-1].astype(np.float32))
            )
            actor.GetMapper().SetInputData(wall)


def _sort_triangles(actor: Any, surface: Surface, direction: FloatArray) -> None:
    order = np.argsort((surface.points @ direction)[surface.triangles].sum(axis=1))
    actor.GetMapper().GetInput().SetPolys(build_cell_array(surface.triangles[order]))
