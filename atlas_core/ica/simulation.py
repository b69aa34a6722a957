"""The data of an experiment: the true sources, and each trial's run at any SNR."""

from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np

from atlas_core.arrays import FloatArray
from atlas_core.errors import VoxiconError
from atlas_core.ica.grid import VoxelGrid
from atlas_core.ica.measured_run import MeasuredRun, read_measured_run
from atlas_core.ica.noise import generate_rayleigh_noise, mix_noise, sample_background_noise, take_volumes
from atlas_core.ica.settings import INTEGER_RANGES, MAX_HYBRID_VALUES, Settings, check_run_dimensions
from atlas_core.ica.source_maps import create_slice_head, create_slice_maps, create_volume_maps
from atlas_core.ica.sources import Sources, create_true_sources
from atlas_core.memory import check_memory
from atlas_core.progress import Progress, ignore_progress

VOXEL_MM = 3.0
HEAD_LEVEL, AIR_LEVEL = 100.0, 20.0  # the synthetic mean image, in SDs of the noise
SYNTHETIC_BYTES_PER_VALUE, HYBRID_BYTES_PER_VALUE, BYTES_PER_FIT = 48, 24, 2000  # at the peak


class Stream(IntEnum):
    """Independent random streams, so that no result depends on which other conditions are run."""

    SOURCES = 0
    SCANNER = 1
    NOISE = 2
    CLUSTERS = 3
    START = 4


def create_rng(seed: int, stream: Stream, trial: int = 0, restart: int = 0) -> np.random.Generator:
    return np.random.default_rng([seed, stream, trial, restart] if restart else [seed, stream, trial])


@dataclass(frozen=True, eq=False)
class Simulation:
    """Runs are (volumes, voxels of `truth.grid`). Trials count from 1."""

    settings: Settings  # for hybrid data, with the run's TR and number of volumes
    truth: Sources
    noise_label: str
    fixed_noise: FloatArray  # with SD 1: the scanner noise, or the fluctuations of the hybrid run
    mean_image: FloatArray  # x, y, z
    hybrid_run: MeasuredRun | None = None
    noise_sd: float = 1.0  # in the units of `mean_image`

    @property
    def volume_count(self) -> int:
        return len(self.fixed_noise)

    def get_time_shift(self, trial: int) -> int:
        """Return the volume at which a hybrid trial starts, so that trials pair sources and noise anew."""
        if trial == 1 or self.hybrid_run is None:
            return 0
        return int(create_rng(self.settings.seed, Stream.NOISE, trial).integers(self.volume_count))

    def generate_noise(self, trial: int, progress: Progress = ignore_progress) -> FloatArray:
        """Return the total noise of `trial`, with SD 1."""
        if self.hybrid_run:
            return take_volumes(self.fixed_noise, self.get_time_shift(trial), self.volume_count)
        rng = create_rng(self.settings.seed, Stream.NOISE, trial)
        return mix_noise(self.fixed_noise, self.settings.noise_mix, rng, progress)

    def generate_run(self, snr: float, trial: int, progress: Progress = ignore_progress) -> FloatArray:
        """Return the input of the pipelines, before smoothing."""
        run = self.generate_noise(trial, progress)
        run += (snr * self.truth.courses.T).astype(run.dtype) @ self.truth.maps.astype(run.dtype)
        return run

    def generate_scanner_run(self, snr: float) -> FloatArray:
        """Return trial 1 as (x, y, z, volumes) on the mean image. A hybrid run keeps its units."""
        grid = self.truth.grid
        if self.hybrid_run is None:
            return grid.unmask_rows(self.mean_image[grid.mask] + self.generate_run(snr, 1))
        data = self.hybrid_run.data[..., : self.volume_count].copy(order="F")
        for index, weights in enumerate(self.truth.courses.T):
            data[..., index][grid.mask] += snr * self.noise_sd * weights @ self.truth.maps
        return data


def create_simulation(settings: Settings) -> Simulation:
    measured = None if settings.real_run is None else read_measured_run(settings.real_run)
    if measured and settings.hybrid:
        return _create_hybrid_simulation(settings, measured)
    assert settings.volumes is not None
    size, shape = settings.size, (settings.volumes, settings.size**2)
    _check_memory(settings, SYNTHETIC_BYTES_PER_VALUE * shape[0] * shape[1])
    rng = create_rng(settings.seed, Stream.SCANNER)
    if measured:
        measured.require_volume_count(settings.volumes)
        background = measured.extract_background()
        label = f"real scanner noise from {background.shape[1]:,} voxels of {measured.name}"
        scanner = sample_background_noise(background, shape, rng)
    else:
        label, scanner = "synthetic (Rayleigh) scanner noise", generate_rayleigh_noise(shape, rng)
    if not settings.noise_mix[-1]:
        label = "no scanner noise"
    grid = VoxelGrid(np.ones((size, size, 1), bool), np.diag([VOXEL_MM] * 3 + [1.0]))
    mean_image = grid.unmask_rows(np.where(create_slice_head(size), HEAD_LEVEL, AIR_LEVEL))
    return Simulation(
        settings, _create_truth(settings, create_slice_maps(size), grid), label, scanner, mean_image
    )


def _create_hybrid_simulation(settings: Settings, measured: MeasuredRun) -> Simulation:
    volume_count = settings.volumes or min(measured.volume_count, INTEGER_RANGES["volumes"][1])
    measured.require_volume_count(volume_count)
    if not (tr := measured.tr or settings.tr):
        raise VoxiconError(
            f"The header of {measured.name} gives no repetition time, which the sources' time courses "
            "depend on. Set the TR in seconds (--tr)."
        )
    settings = replace(settings, volumes=volume_count, tr=tr)
    grid = measured.brain_grid
    check_run_dimensions(grid.voxel_count, volume_count, settings.tr, MAX_HYBRID_VALUES)
    _check_memory(settings, HYBRID_BYTES_PER_VALUE * grid.voxel_count * volume_count)
    noise = np.empty((volume_count, grid.voxel_count), np.float32)
    for index, volume in enumerate(noise):
        volume[:] = measured.data[..., index][grid.mask]
    noise -= noise.mean(axis=0, dtype=float)
    sd = float(np.sqrt(np.vecdot(noise, noise).sum(dtype=float) / noise.size))
    if sd == 0:
        raise VoxiconError(f"{measured.name} is constant over its first {volume_count} volumes.")
    noise /= sd
    volumes = (
        f"{volume_count} of {measured.volume_count}" if volume_count < measured.volume_count else volume_count
    )
    label = f"real data (hybrid): {grid.voxel_count:,} brain voxels and {volumes} volumes of {measured.name}"
    truth = _create_truth(settings, create_volume_maps(grid), grid)
    return Simulation(settings, truth, label, noise, measured.mean, measured, sd)


def _check_memory(settings: Settings, data_bytes: int) -> None:
    required_bytes = data_bytes + BYTES_PER_FIT * settings.fit_count
    check_memory(required_bytes, "This simulation", "Lower the image size or the number of volumes.")


def _create_truth(settings: Settings, maps: FloatArray, grid: VoxelGrid) -> Sources:
    assert settings.volumes is not None
    rng = create_rng(settings.seed, Stream.SOURCES)
    return create_true_sources(maps, grid, settings.volumes, settings.tr, settings.amplitudes, rng)
