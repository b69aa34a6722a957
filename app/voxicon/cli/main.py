"""Dispatches to a subcommand. Only its module is imported, which minimizes startup time."""

import argparse
import atexit
import gc
import importlib
import importlib.util
import io
import os
import sys
import warnings
from collections.abc import Callable, Sequence
from functools import partial
lazy import difflib
lazy from pathlib import Path

from atlas_core import __version__
from atlas_core.errors import OutputExistsError, VoxiconError, VoxiconWarning
lazy from voxicon.cli.output import print_note
lazy from voxicon.gui.launch import launch_window

# Each is a module of this package with `add_arguments(parser)` and `run_command(arguments)`.
COMMANDS = {
    "inspect": "count what a corpus holds, and list what was left out",
    "build": "build an atlas from a corpus",
    "words": "read the words at one coordinate, or at a table of peaks",
    "export": "write an atlas as NIfTI, tables and a figure",
    "figure": "draw an atlas or a map as a PNG, SVG or PDF figure",
    "decode": "find words for a statistical map or a mask",
    "search": "predict a map from words",
    "evidence": "list the articles behind a coordinate, a table of peaks, a factor or a word",
    "coactivation": "map where else the articles that report a coordinate report foci",
    "compare": "match the factors of two atlases, or of an atlas and a label image",
    "validate": "score choices of K on held-out articles",
    "simulate": "compare ICA pipelines on simulated fMRI data",
    "fetch": "download NeuroStore, NeuroQuery, Neurosynth, or missing abstracts",
    "shortcut": "add Voxicon to the applications menu",
}


def main(argv: Sequence[str] | None = None) -> int:
    command_argv = list(sys.argv[1:] if argv is None else argv)
    # Arrow's default allocator reserves 1 GB of address space, which a cluster's memory limit counts.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    # OpenBLAS's idle threads would spin for 2**26 cycles after NumPy's import, and take cores from ours.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # the terminal's encoding may lack a title's characters
    try:
        if command_argv and command_argv[0] in COMMANDS:
            _run_command(command_argv[0], command_argv[1:])
            sys.stdout.flush()
            return 0
        return _open_window(command_argv)
    except OutputExistsError as error:
        print(f"voxicon: {error} Choose another name, or pass --overwrite.", file=sys.stderr)
    except VoxiconError as error:
        print(f"voxicon: {error}", file=sys.stderr)
    except MemoryError:
        print("voxicon: There is not enough free memory for this.", file=sys.stderr)
    except BrokenPipeError:  # the consumer, such as `head`, closed the pipe
        sys.stdout = None
    except OSError as error:  # such as output that was redirected to a full disk
        sys.stdout = None
        print(f"voxicon: {error}", file=sys.stderr)
    except KeyboardInterrupt:
        print("voxicon: Cancelled.", file=sys.stderr)
        return 130
    return 1


def _run_command(name: str, argv: list[str]) -> None:
    # Commands are short-lived and create few reference cycles; garbage collection would add 10% run time.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    _defer_numpy_submodules()
    command = importlib.import_module(f"voxicon.cli.{name}")
    parser = argparse.ArgumentParser(prog=f"voxicon {name}", description=COMMANDS[name])
    command.add_arguments(parser)
    parser.add_argument("--json", action="store_true", help="print one JSON document")
    with warnings.catch_warnings(action="default", category=VoxiconWarning):
        warnings.showwarning = partial(_show_warning, warnings.showwarning)
        command.run_command(parser.parse_intermixed_args(argv))


def _defer_numpy_submodules() -> None:
    """Load NumPy's test and Fortran tools on first use. SciPy's `from numpy import *` would import them."""
    numpy = importlib.import_module("numpy")
    for name in ("testing", "f2py"):
        spec = None if f"numpy.{name}" in sys.modules else importlib.util.find_spec(f"numpy.{name}")
        if spec and spec.loader:
            spec.loader = importlib.util.LazyLoader(spec.loader)
            sys.modules[spec.name] = module = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(module)
            setattr(numpy, name, module)


def _show_warning(fallback: Callable[..., None], message: Warning | str, *details: object) -> None:
    if isinstance(message, VoxiconWarning):
        print_note(str(message))
    else:
        fallback(message, *details)


def _open_window(argv: list[str]) -> int:
    listing = "\n".join(f"  {name:<14}{summary}" for name, summary in COMMANDS.items())
    parser = argparse.ArgumentParser(
        prog="voxicon",
        usage="voxicon [FILE ...]\n       voxicon COMMAND [options]",
        description="Label every voxel with words for brain function. With no command, opens the window.",
        epilog=f"commands:\n{listing}\n\n`voxicon COMMAND --help` explains one command.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("files", nargs="*", metavar="FILE", help="an atlas or a corpus to open")
    parser.add_argument("--version", action="version", version=f"Voxicon {__version__}")
    files = parser.parse_args(argv).files

    return launch_window([_resolve_path(name) for name in files])


def _resolve_path(name: str) -> Path:
    if os.path.exists(name):  # noqa: PTH110 (Path.exists raises for a name that is too long)
        return Path(name).absolute()
    close_matches = difflib.get_close_matches(name.lower(), COMMANDS, n=1)
    hint = (
        f"Did you mean `voxicon {close_matches[0]}`?"
        if close_matches
        else "`voxicon --help` lists the commands."
    )
    raise VoxiconError(f"{name} is not a file, a directory or a command. {hint}")
