"""The child process of the cube layout: `python -m MODULE ROOT`.

Each line of its standard input names a directory in ROOT that holds a request. It exits at the end of input.
"""

import gc
import pickle
import sys
from contextlib import suppress
from pathlib import Path

from atlas_core.errors import VoxiconError
from voxicon.rendering.figure.cube_protocol import ERROR_PREFIX, REQUEST_NAME, RESULT_NAME


def main(root: str) -> None:
    gc.set_threshold(200_000)  # imports allocate many objects and little garbage
    try:
        from voxicon.rendering.figure.cube_painting import CubePainter
    except ImportError as error:
        sys.exit(f"{ERROR_PREFIX}a graphics library is missing ({error}).")
    try:
        painter = CubePainter()
        for line in sys.stdin:
            directory = Path(root, line.strip())
            try:
                request = pickle.loads((directory / REQUEST_NAME).read_bytes())
            except FileNotFoundError:  # the directory of a withdrawn request is deleted
                continue
            result, partial_path = pickle.dumps(painter.paint_cube(request)), directory / "partial"
            with suppress(FileNotFoundError):
                partial_path.write_bytes(result)
                partial_path.replace(directory / RESULT_NAME)
    except (VoxiconError, OSError) as error:
        sys.exit(f"{ERROR_PREFIX}{error}")


if __name__ == "__main__":
    main(*sys.argv[1:])
