"""The jobs that load data and libraries at startup, before they are needed."""

import importlib
from contextlib import suppress

from atlas_core.progress import Progress

# A job that resolves a `lazy import` holds the global import lock throughout, which blocks any import on
# the GUI thread. An eager import locks only its own module.
PRELOADED_MODULES = (
    "atlas_core.corpus.load",
    "scipy.sparse",
    "scipy.ndimage",
    "scipy.spatial",
    "nibabel",
    "pyarrow.csv",
    "atlas_core.query.decode.inputs",
    "atlas_core.query.evidence",
    "scipy.optimize",
)


def import_resource_modules(progress: Progress) -> None:
    """Import NumPy and the readers first, so that two jobs never import them at the same time."""
    importlib.import_module("atlas_core.storage.term_model_file")


def import_workspace(progress: Progress) -> None:
    """Also import the cube's libraries, which would compete with the workspace's first paints for the GIL."""
    importlib.import_module("voxicon.gui.window.workspace")
    with suppress(ImportError):  # the view reports it, and the rest of the window works
        importlib.import_module("voxicon.gui.widgets.scene_canvas")
        importlib.import_module("voxicon.rendering.cube.scene")


def preload_resources(progress: Progress) -> None:
    """Decompress the first frame's data. This releases the GIL, so it overlaps with the imports."""
    from atlas_core.anatomy import load_aal_volume, load_template
    from atlas_core.storage.term_model_file import load_builtin_term_model

    load_template()
    load_builtin_term_model()
    load_aal_volume()


def preload_modules(progress: Progress) -> None:
    """Import PRELOADED_MODULES. Run it after the first frame, since it holds the GIL."""
    for index, name in enumerate(PRELOADED_MODULES):
        progress(f"Importing {name}", index / len(PRELOADED_MODULES))
        importlib.import_module(name)
