"""The settings of an experiment, their limits, and their JSON file."""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from numbers import Integral, Real
from pathlib import Path
from typing import Any, Final, Literal

from atlas_core import __version__
from atlas_core.errors import VoxiconError, check_range
from atlas_core.io.atomic import write_atomically

SOURCE_NAMES = ("task", "transient", "motion", "function")
NOISE_NAMES = ("correlated", "white", "scanner")
DEFAULT_SWEEP_SNRS = (0.1, 0.15, 0.25, 0.4, 0.6, 0.88, 1.3, 2.0)
DEFAULT_SWEEP_ORDERS = (2, 3, 4, 6, 10, 15, 20)
HYBRID_SWEEP_ORDERS = (4, 6, 10, 15, 20, 30, 40)  # a measured run has many components of its own
FWHM_UNITS = ("voxels", "mm")
AUTO: Final = "auto"
DATA_DEPENDENT: Any = None  # replaced from `get_data_defaults`
IN_MEMORY_RUN_NAME = "in-memory image"

INTEGER_RANGES = {
    "size": (16, 256),
    "volumes": (10, 1500),
    "order": (2, 60),
    "trials": (1, 1000),
    "seed": (0, 2**31 - 1),
}
TR_RANGE = (0.1, 10)
SNR_RANGE = (0.001, 1000)
FWHM_RANGE = (0, 16)
WEIGHT_RANGE = (0, 1000)
MAX_SNRS, MAX_FWHMS, MAX_SWEEP_VALUES = 12, 8, 30
MAX_SYNTHETIC_VALUES, MAX_HYBRID_VALUES = 25_000_000, 200_000_000  # analysed voxels times volumes
MAX_FITS = 100_000
MIN_DURATION_SECONDS = 20
MAX_FILE_BYTES = 100_000


@dataclass(frozen=True)
class Settings:
    """The settings of an ICA experiment. The defaults are the paper's preset.

    Parameters
    ----------
    size : int
        Voxels along each side of the synthetic slice. Hybrid data ignores it.
    volumes : int, optional
        Number of volumes. The default is 100, or the whole run for hybrid data.
    tr : float, optional
        Repetition time in seconds, by default 2. Hybrid data takes it from the run's header, and requires
        it here if the header has none.
    snrs : sequence of float
        SD of the mixed sources over SD of the noise, before smoothing.
    fwhms : sequence of float, optional
        Widths of the Gaussian smoothing, in `fwhm_unit`. The default is 0, 2 and 4 voxels, or 0, 4 and 8 mm.
    noise_mix : sequence of 3 float
        Relative variances of the correlated, white and scanner noise. Hybrid data ignores it.
    amplitudes : sequence of 4 float
        Relative SDs of the task, transient, motion and function sources; 0 removes a source.
    order : int or "auto", optional
        Number of components. "auto" estimates it in each trial. The default is 4, or "auto" for hybrid data.
    trials : int
        Number of trials of each condition.
    seed : int
        Seed of all random numbers.
    sweep_snrs : sequence of float
        More SNRs, for curves of the scores against the SNR.
    real_run : str, Path or nibabel image, optional
        A 4D fMRI run. Its background voxels supply the scanner noise, unless `hybrid` is set.
    hybrid : bool
        Add 3D sources to `real_run`, and analyse it within a brain mask.
    sweep_orders : sequence of int
        More model orders, fitted at the lowest of `snrs`, for curves of the scores against the order.
    fwhm_unit : {"voxels", "mm"}, optional
        The default is "voxels", or "mm" for hybrid data.

    Raises
    ------
    VoxiconError
        If a value is outside its limits.
    """

    size: int = 64
    volumes: int | None = None
    tr: float = DATA_DEPENDENT  # stays None for hybrid data, until `create_simulation` reads the header
    snrs: Sequence[float] = (0.75, 0.88)
    fwhms: Sequence[float] = DATA_DEPENDENT
    noise_mix: Sequence[float] = (1.0, 1.0, 1.0)
    amplitudes: Sequence[float] = (1.0, 1.0, 1.0, 1.0)
    order: int | Literal["auto"] = DATA_DEPENDENT
    trials: int = 20
    seed: int = 0
    sweep_snrs: Sequence[float] = ()
    real_run: Any = None  # a Path after validation, or a nibabel image
    hybrid: bool = False
    sweep_orders: Sequence[int] = ()
    fwhm_unit: str = DATA_DEPENDENT

    def __post_init__(self) -> None:
        if not isinstance(self.hybrid, bool):
            raise VoxiconError(f"hybrid must be true or false, but is {self.hybrid!r}.")
        defaults = get_data_defaults(hybrid=self.hybrid, fwhm_unit=self.fwhm_unit)
        self._set_fields({name: value for name, value in defaults.items() if getattr(self, name) is None})
        if self.volumes is not None:
            self._set_fields({"volumes": _validate_integer("volumes", self.volumes)})
        if self.tr is not None:
            self._set_fields({"tr": _validate_number("TR", self.tr, TR_RANGE)})
        self._set_fields(
            {
                **{name: _validate_integer(name, getattr(self, name)) for name in ("size", "trials", "seed")},
                "order": AUTO if self.order == AUTO else self._validate_order(self.order),
                "snrs": _validate_levels("SNR", self.snrs, SNR_RANGE, 1, MAX_SNRS),
                "fwhms": _validate_levels("FWHM", self.fwhms, FWHM_RANGE, 1, MAX_FWHMS),
                "sweep_snrs": _validate_levels("sweep SNR", self.sweep_snrs, SNR_RANGE, 0, MAX_SWEEP_VALUES),
                "sweep_orders": self._validate_sweep_orders(),
                "noise_mix": _validate_weights("noise mix", self.noise_mix, NOISE_NAMES, 1),
                "amplitudes": _validate_weights("amplitude", self.amplitudes, SOURCE_NAMES, 2),
                "real_run": _validate_run(self.real_run),
            }
        )
        self._check_consistency()

    @property
    def all_snrs(self) -> tuple[float, ...]:
        return tuple(sorted({*self.snrs, *self.sweep_snrs}))

    @property
    def fit_count(self) -> int:
        return 4 * len(self.fwhms) * (len(self.all_snrs) + len(self.sweep_orders)) * self.trials

    def _set_fields(self, values: Mapping[str, object]) -> None:
        for name, value in values.items():
            object.__setattr__(self, name, value)

    def _validate_order(self, order: Any) -> int:
        if isinstance(order, str):
            raise VoxiconError(f"The model order must be an integer or {AUTO!r}, but is {order!r}.")
        if self.volumes and isinstance(order, Real) and not order < self.volumes:
            raise VoxiconError(
                f"The model order must be below the number of volumes ({self.volumes}), but is {order}."
            )
        return _validate_integer("order", order)

    def _validate_sweep_orders(self) -> tuple[int, ...]:
        orders = _validate_levels(
            "sweep order", self.sweep_orders, INTEGER_RANGES["order"], 0, MAX_SWEEP_VALUES
        )
        return tuple(self._validate_order(int(order) if order.is_integer() else order) for order in orders)

    def _check_consistency(self) -> None:
        if self.fwhm_unit not in FWHM_UNITS:
            raise VoxiconError(f"fwhm_unit must be {' or '.join(FWHM_UNITS)}, but is {self.fwhm_unit!r}.")
        if self.hybrid and self.real_run is None:
            raise VoxiconError("Hybrid data needs a real run to add the sources to.")
        if self.fit_count > MAX_FITS:
            raise VoxiconError(f"These settings request {self.fit_count:,} fits; the limit is {MAX_FITS:,}.")
        if self.volumes and not self.hybrid:
            check_run_dimensions(self.size**2, self.volumes, self.tr, MAX_SYNTHETIC_VALUES)


def get_data_defaults(*, hybrid: bool, fwhm_unit: str | None = None) -> dict[str, Any]:
    """Return the defaults that differ between synthetic and hybrid data."""
    fwhm_unit = fwhm_unit or ("mm" if hybrid else "voxels")
    return {
        "volumes": None if hybrid else 100,
        "tr": None if hybrid else 2.0,
        "order": AUTO if hybrid else 4,
        "fwhms": (0.0, 4.0, 8.0) if fwhm_unit == "mm" else (0.0, 2.0, 4.0),
        "fwhm_unit": fwhm_unit,
    }


def list_default_sweep_orders(volume_count: int | None, *, hybrid: bool) -> tuple[int, ...]:
    orders = HYBRID_SWEEP_ORDERS if hybrid else DEFAULT_SWEEP_ORDERS
    return tuple(order for order in orders if volume_count is None or order < volume_count)


def check_run_dimensions(voxel_count: int, volume_count: int, tr: float, max_value_count: int) -> None:
    if voxel_count * volume_count > max_value_count:
        raise VoxiconError(
            f"{voxel_count:,} voxels in {volume_count:,} volumes make {voxel_count * volume_count:,} values; "
            f"the limit is {max_value_count:,}. Lower the image size or the number of volumes."
        )
    if volume_count * tr < MIN_DURATION_SECONDS:
        raise VoxiconError(
            f"{volume_count} volumes at a TR of {tr:g} s last {volume_count * tr:g} s, "
            f"but a haemodynamic response needs at least {MIN_DURATION_SECONDS} s."
        )


def get_field_values(settings: Settings) -> dict[str, Any]:
    """Like `asdict`, but without copying an in-memory run."""
    return {field.name: getattr(settings, field.name) for field in fields(settings)}


def serialize_settings(settings: Settings) -> dict[str, Any]:
    run = settings.real_run
    if run is not None and not isinstance(run, Path):
        run = run.get_filename() or IN_MEMORY_RUN_NAME
    return {**get_field_values(settings), "real_run": run and str(run)}


def save_settings(settings: Settings, path: Path, *, overwrite: bool = False) -> None:
    with write_atomically(Path(path), overwrite=overwrite) as staged:
        staged.write_text(format_settings_file(settings), encoding="utf-8")


def format_settings_file(settings: Settings, export_directory: Path | None = None) -> str:
    """Return the JSON text. An export is shared, so it gets a relative path to the run, or only its name."""
    document = {"voxicon_version": __version__, **serialize_settings(settings)}
    if export_directory and document["real_run"]:
        run, directory = Path(document["real_run"]).resolve(), export_directory.resolve()
        is_nearby = len(directory.parts) > 3 and run.is_relative_to(directory.parent)
        document["real_run"] = run.relative_to(directory, walk_up=True).as_posix() if is_nearby else run.name
    return json.dumps(document, indent=2) + "\n"


def load_settings(path: Path | str, **overrides: Any) -> Settings:
    """Read a settings file. Missing keys get their defaults; `real_run` is relative to its directory."""
    path = Path(path)
    document = _read_object(path)
    if document.pop("voxicon_version", None):
        document.setdefault("fwhm_unit", "voxels")  # version 1 wrote no unit, and always used voxels
    if overrides.get("hybrid") and not document.get("hybrid"):
        document.pop("tr", None)  # the TR of synthetic data does not describe a measured run
    known = [field.name for field in fields(Settings)]
    if unknown := [name for name in document if name not in known]:
        raise VoxiconError(f"{path}: {unknown[0]!r} is not a setting. The settings are {', '.join(known)}.")
    if isinstance(document.get("real_run"), str):
        document["real_run"] = os.path.normpath(path.parent / document["real_run"])
    try:
        return Settings(**document | overrides)
    except VoxiconError as error:
        raise VoxiconError(f"{path}: {error}") from error


def _read_object(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise VoxiconError(f"{path} is not a settings file: it is over {MAX_FILE_BYTES:,} bytes long.")
        document = json.loads(path.read_bytes())
    except OSError as error:
        raise VoxiconError(f"Cannot read {path}: {error.strerror}.") from error
    except (ValueError, RecursionError) as error:
        raise VoxiconError(f"{path} is not valid JSON: {error}.") from error
    if not isinstance(document, dict):
        raise VoxiconError(f'{path} must hold one JSON object, such as {{"trials": 20}}.')
    return document


def _validate_number(name: str, value: Any, limits: tuple[float, float]) -> float:
    provided: Any = value
    if isinstance(value, bool) or not isinstance(value, Real):
        raise VoxiconError(f"{name} must be a number, but is {value!r}.")
    check_range(name, provided, *limits)
    return float(value) + 0.0  # turns -0.0 into 0.0


def _validate_integer(name: str, value: Any) -> int:
    names = {"size": "image size", "order": "model order", "seed": "seed"}
    label = f"The {names.get(name, f'number of {name}')}"
    number = _validate_number(label, value, INTEGER_RANGES[name])
    if not isinstance(value, Integral) and not number.is_integer():
        raise VoxiconError(f"{label} must be an integer, but is {value}.")
    return int(number)


def _validate_numbers(name: str, values: Any, limits: tuple[float, float]) -> tuple[float, ...]:
    if isinstance(values, str | dict) or not hasattr(values, "__iter__"):
        values = [values]
    return tuple(_validate_number(name, value, limits) for value in values)


def _validate_levels(
    name: str, values: Any, limits: tuple[float, float], min_count: int, max_count: int
) -> tuple[float, ...]:
    # Labels and file names use six significant digits, so levels are rounded to that precision.
    levels = sorted({float(f"{level:g}") for level in _validate_numbers(name, values, limits)})
    check_range(f"The number of {name} values", len(levels), min_count, max_count)
    return tuple(levels)


def _validate_weights(
    name: str, values: Any, parts: Sequence[str], min_nonzero_count: int
) -> tuple[float, ...]:
    weights = _validate_numbers(name, values, WEIGHT_RANGE)
    if len(weights) != len(parts):
        raise VoxiconError(f"Give {len(parts)} {name} values ({', '.join(parts)}), not {len(weights)}.")
    if sum(weight >= 0.001 for weight in weights) < min_nonzero_count:
        raise VoxiconError(f"At least {min_nonzero_count} of the {name} values must be 0.001 or more.")
    return weights


def _validate_run(value: object) -> object:
    if value is None or hasattr(value, "dataobj"):
        return value
    if not isinstance(value, str | Path) or "\0" in str(value):
        raise VoxiconError(f"real_run must be the path of a file or a nibabel image, but is {value!r}.")
    return Path(value).absolute()
